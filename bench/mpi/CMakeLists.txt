add_executable(healfft_mpi_bench main.cpp mpi_clock.cpp settings.cpp)
target_link_libraries(healfft_mpi_bench PRIVATE healfft_bench_support healfft::mpi)
healfft_warnings(healfft_mpi_bench)
configure_file(series.sh series.sh COPYONLY)
