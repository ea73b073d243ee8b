add_library(healfft_fortran_checks STATIC checks.f90)
target_include_directories(healfft_fortran_checks PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(healfft_fortran_checks PUBLIC healfft::fortran)
healfft_warnings(healfft_fortran_checks)

find_package(OpenMP REQUIRED COMPONENTS Fortran)
add_executable(healfft_fortran_tests main.f90 direct_sums.f90 api_test.f90 alm_tools_test.f90 wmap_test.f90)
target_link_libraries(healfft_fortran_tests PRIVATE healfft_fortran_checks OpenMP::OpenMP_Fortran)
target_compile_options(healfft_fortran_tests PRIVATE -O0)
healfft_warnings(healfft_fortran_tests)

function(healfft_fortran_test group backend)
  add_test(NAME fortran.${group}.${backend} COMMAND healfft_fortran_tests ${group} ${backend})
  set_tests_properties(fortran.${group}.${backend} PROPERTIES TIMEOUT 600 ENVIRONMENT OMP_WAIT_POLICY=passive
                                                              SKIP_RETURN_CODE 77 ${ARGN})
endfunction()

foreach(group api alm_tools wmap)
  healfft_fortran_test(${group} cpu)
  healfft_fortran_test(${group} cuda RESOURCE_LOCK gpu)
endforeach()
healfft_fortran_test(no_stat cpu PASS_REGULAR_EXPRESSION "healfft: map2alm: map has shape" FAIL_REGULAR_EXPRESSION FAILED)
healfft_fortran_test(check cpu PASS_REGULAR_EXPRESSION "invalid argument: nside = 0" FAIL_REGULAR_EXPRESSION FAILED)

find_package(Python3 3.10 COMPONENTS Interpreter)
add_test(NAME fortran.header
         COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_header.py ${CMAKE_C_COMPILER}
                 ${CMAKE_Fortran_COMPILER} $<TARGET_PROPERTY:healfft_fortran,Fortran_MODULE_DIRECTORY>)
if(NOT Python3_FOUND)
  set_tests_properties(fortran.header PROPERTIES DISABLED ON)
endif()

if(HEALFFT_MPI AND HEALFFT_CPU)
  find_package(MPI COMPONENTS Fortran)
endif()
if(MPI_Fortran_HAVE_F90_MODULE AND HEALFFT_MPI AND HEALFFT_CPU)
  add_executable(healfft_fortran_mpi_test split_test.f90)
  target_link_libraries(healfft_fortran_mpi_test PRIVATE healfft_fortran_checks healfft::mpi MPI::MPI_Fortran)
  healfft_warnings(healfft_fortran_mpi_test)
  healfft_mpi_test(fortran.mpi 3 COMMAND $<TARGET_FILE:healfft_fortran_mpi_test>)
endif()
