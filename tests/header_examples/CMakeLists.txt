# Compiles and runs the examples in the public headers' comments. They need a back end that works on any machine.
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT HEALFFT_CPU OR NOT Python3_FOUND)
  message(STATUS "healfft: the headers' examples are not tested, since that needs Python and the CPU back end")
  return()
endif()

# Usage: healfft_header_examples(TARGET SOURCE_TO_GENERATE LIBRARY PUBLIC_HEADER [PART]...)
function(healfft_header_examples target source library)
  add_custom_command(OUTPUT ${source} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${source} ${ARGN}
                     DEPENDS extract.py ${ARGN} VERBATIM)
  add_executable(${target} main.c ${source})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE ${library} m)
  target_compile_options(${target} PRIVATE -O0)
  healfft_warnings(${target})
  # The generated source does not exist yet when unity groups are chosen, or when clang-tidy reads the commands.
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(headers ${PROJECT_SOURCE_DIR}/include/healfft)
file(GLOB c_parts CONFIGURE_DEPENDS ${headers}/c/*.h)
file(GLOB cpp_parts CONFIGURE_DEPENDS ${headers}/cpp/*.hpp)

healfft_header_examples(healfft_c_examples c_examples.c healfft::healfft ${headers}/healfft.h ${c_parts})
healfft_header_examples(healfft_cpp_examples cpp_examples.cpp healfft::healfft ${headers}/healfft.hpp ${cpp_parts})
add_test(NAME header_examples.c COMMAND healfft_c_examples)
add_test(NAME header_examples.cpp COMMAND healfft_cpp_examples)
set_tests_properties(header_examples.c header_examples.cpp PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

if(HEALFFT_MPI)
  healfft_header_examples(healfft_mpi_examples mpi_examples.c healfft::mpi ${headers}/healfft_mpi.h)
  target_compile_definitions(healfft_mpi_examples PRIVATE EXAMPLES_USE_MPI)
  healfft_mpi_test(header_examples.mpi 2 COMMAND $<TARGET_FILE:healfft_mpi_examples>)
endif()
