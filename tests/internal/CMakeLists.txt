# Has its own copy of the library, so that it can set what the C API cannot.
healfft_test_program(healfft_internal_tests code_paths_test.cpp lowpass_test.cpp other_grids_test.cpp
                     point_paths_test.cpp subset_paths_test.cpp)
target_link_libraries(healfft_internal_tests PRIVATE healfft_capi healfft_core)
if(HEALFFT_CUDA)
  target_sources(healfft_internal_tests PRIVATE cufft_library_test.cpp device_memory_test.cpp)
  target_link_options(healfft_internal_tests PRIVATE LINKER:--wrap=cudaMalloc,--wrap=cudaFree
                      LINKER:--wrap=cudaMallocFromPoolAsync)
  healfft_test_group(cufft_library healfft_internal_tests "CufftLibrary.*")
endif()

healfft_test_group(cpu_internal healfft_internal_tests "*/cpu*")
healfft_test_group(cuda_internal healfft_internal_tests "*/cuda*" RESOURCE_LOCK gpu ${skip_if_none_ran})
