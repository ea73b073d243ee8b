# A user's project with no language but Fortran: it knows healfft only through the installed package.
cmake_minimum_required(VERSION 3.22)
project(fortran_consumer LANGUAGES Fortran)

find_package(healfft 0.1 REQUIRED COMPONENTS fortran OPTIONAL_COMPONENTS mpi)
add_executable(fortran_consumer ../../../examples/healpix_arrays.f90)
target_link_libraries(fortran_consumer PRIVATE healfft::fortran)

if(healfft_mpi_FOUND)
  add_executable(fortran_mpi_consumer ../../fortran/checks.f90 ../../fortran/split_test.f90)
  target_link_libraries(fortran_mpi_consumer PRIVATE healfft::fortran healfft::mpi)
endif()
