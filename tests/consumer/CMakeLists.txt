# The library as its users meet it: the C++ header, the examples and an installed copy.
if(HEALFFT_CPU)
  add_executable(healfft_hpp_tests cpp_grid_test.cpp cpp_header_test.cpp cpp_pixels_test.cpp cpp_points_test.cpp
                                   cpp_spectra_test.cpp cpp_coupling_test.cpp)
  target_link_libraries(healfft_hpp_tests PRIVATE healfft::healfft GTest::gtest_main)
  target_compile_options(healfft_hpp_tests PRIVATE -O0)
  healfft_warnings(healfft_hpp_tests)
  healfft_test_group(cpp_header healfft_hpp_tests "*")
endif()

if(HEALFFT_BUILD_EXAMPLES AND HEALFFT_CPU)
  add_test(NAME example.demo COMMAND healfft_demo)
  add_test(NAME example.first_transform COMMAND first_transform 16)
  set_tests_properties(example.first_transform PROPERTIES PASS_REGULAR_EXPRESSION "6 iterations: error .e-(09|1.)\nwrote")
  add_test(NAME example.masked_skies COMMAND masked_skies)
  add_test(NAME example.shallow_water COMMAND shallow_water 42)
  set_tests_properties(example.shallow_water PROPERTIES PASS_REGULAR_EXPRESSION "from -8\\.1e-05 to 8\\.9e-05.*Wrote")
  add_test(NAME example.power_spectrum COMMAND power_spectrum)
  set_tests_properties(example.power_spectrum PROPERTIES PASS_REGULAR_EXPRESSION "C_1 = 1\\.396263\nC_2 = 0\\.000000")
endif()
if(HEALFFT_BUILD_EXAMPLES AND HEALFFT_CUDA)
  add_test(NAME example.analyse_on_gpu COMMAND analyse_on_gpu)
  set_tests_properties(example.analyse_on_gpu PROPERTIES PASS_REGULAR_EXPRESSION "a_00 = 3\\.544908"
                                                         SKIP_REGULAR_EXPRESSION "[Uu]navailable")
endif()
if(HEALFFT_BUILD_EXAMPLES AND HEALFFT_CPU AND HEALFFT_MPI)
  healfft_mpi_test(example.split_sky 3 COMMAND $<TARGET_FILE:split_sky>
                   PROPERTIES PASS_REGULAR_EXPRESSION "a_10 = 2\\.046653")
endif()

# Compiled here too, so that the project's warnings and clang-tidy see it.
add_library(healfft_consumer_object OBJECT project/consumer.c)
target_link_libraries(healfft_consumer_object PRIVATE healfft::healfft)
if(HEALFFT_MPI)
  target_sources(healfft_consumer_object PRIVATE mpi_project/mpi_consumer.c)
  target_link_libraries(healfft_consumer_object PRIVATE healfft::mpi)
endif()
healfft_warnings(healfft_consumer_object)

# An absolute directory would take the test's installation outside the build tree.
if(IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR} OR IS_ABSOLUTE ${CMAKE_INSTALL_INCLUDEDIR} OR IS_ABSOLUTE ${CMAKE_INSTALL_DOCDIR})
  return()
endif()

set(scratch ${CMAKE_CURRENT_BINARY_DIR}/installed)
set(libdir ${scratch}/prefix/${CMAKE_INSTALL_LIBDIR})
set(here ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME installed.install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --config $<CONFIG>
                                        --prefix ${scratch}/prefix)
add_test(NAME installed.remove COMMAND ${CMAKE_COMMAND} -E rm -rf ${scratch})
set_tests_properties(installed.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(installed.remove PROPERTIES FIXTURES_CLEANUP installed)

add_test(NAME installed.find_package
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${here}/project ${scratch}/find_package
                 --build-generator ${CMAKE_GENERATOR}
                 --build-options -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                 --test-command consumer)
add_test(NAME installed.pkg_config
         COMMAND sh ${here}/pkg_config.sh healfft ${CMAKE_C_COMPILER} ${libdir} ${here}/project/consumer.c
                 ${scratch}/consumer)
add_test(NAME installed.shared_library
         COMMAND sh ${here}/shared_library.sh ${libdir}/libhealfft.so libhealfft.so.${PROJECT_VERSION_MAJOR})
set_tests_properties(installed.find_package installed.pkg_config installed.shared_library
                     PROPERTIES FIXTURES_REQUIRED installed)

if(HEALFFT_CPU)
  add_test(NAME installed.cpp_find_package
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${here}/mixed_project ${scratch}/cpp_find_package
                   --build-generator ${CMAKE_GENERATOR}
                   --build-options -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                                   -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   --test-command cpp/cpp_consumer)
  set_tests_properties(installed.cpp_find_package PROPERTIES FIXTURES_REQUIRED installed)
endif()

if(HEALFFT_MPI)
  add_test(NAME installed.mpi_find_package
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${here}/mpi_project ${scratch}/mpi_find_package
                   --build-generator ${CMAKE_GENERATOR}
                   --build-options -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                                   -DMPI_C_COMPILER=${MPI_C_COMPILER}
                   --test-command ${healfft_mpirun} 2 ${scratch}/mpi_find_package/mpi_consumer)
  add_test(NAME installed.mpi_pkg_config
           COMMAND sh ${here}/pkg_config.sh healfft_mpi ${MPI_C_COMPILER} ${libdir} ${here}/mpi_project/mpi_consumer.c
                   ${scratch}/mpi_consumer ${healfft_mpirun} 2)
  set_tests_properties(installed.mpi_find_package installed.mpi_pkg_config
                       PROPERTIES FIXTURES_REQUIRED installed TIMEOUT 600)
endif()

if(HEALFFT_FORTRAN AND HEALFFT_CPU)
  add_test(NAME installed.fortran_find_package
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${here}/fortran_project ${scratch}/fortran_find_package
                   --build-generator ${CMAKE_GENERATOR}
                   --build-options -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_Fortran_COMPILER=${CMAKE_Fortran_COMPILER}
                   --test-command fortran_consumer)
  add_test(NAME installed.fortran_pkg_config
           COMMAND sh ${here}/pkg_config.sh healfft_fortran ${CMAKE_Fortran_COMPILER} ${libdir}
                   ${PROJECT_SOURCE_DIR}/examples/healpix_arrays.f90 ${scratch}/fortran_consumer)
  set_tests_properties(installed.fortran_find_package installed.fortran_pkg_config
                       PROPERTIES FIXTURES_REQUIRED installed PASS_REGULAR_EXPRESSION "E_53 =  1\\.500000 -2\\.500000")
endif()
