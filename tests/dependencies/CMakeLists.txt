# How the build finds, fetches or asks for what it needs.
add_test(NAME dependencies.nvcc COMMAND ${CMAKE_COMMAND} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/toolkits
                                        -P ${CMAKE_CURRENT_SOURCE_DIR}/check_nvcc.cmake)
add_test(NAME dependencies.missing
         COMMAND ${CMAKE_COMMAND} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/missing -DGENERATOR=${CMAKE_GENERATOR}
                 -DCXX=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_missing.cmake)
