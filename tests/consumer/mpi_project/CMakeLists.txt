# A user's MPI project: it knows healfft only through the installed package.
cmake_minimum_required(VERSION 3.22)
project(mpi_consumer LANGUAGES C)

find_package(healfft 0.1 REQUIRED COMPONENTS mpi)
add_executable(mpi_consumer mpi_consumer.c)
set_target_properties(mpi_consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(mpi_consumer PRIVATE healfft::mpi)
