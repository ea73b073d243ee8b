# Has its own copy of the library, so that it can set what the C API cannot.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(cuda_tests ${CMAKE_CURRENT_SOURCE_DIR}/cufft_library_test.cpp ${CMAKE_CURRENT_SOURCE_DIR}/device_memory_test.cpp)
list(REMOVE_ITEM sources ${cuda_tests})
add_library(healfft_internal_objects OBJECT ${sources})
target_link_libraries(healfft_internal_objects PRIVATE healfft_test_support healfft_core)
target_compile_options(healfft_internal_objects PRIVATE -O0)
healfft_warnings(healfft_internal_objects)

healfft_test_program(healfft_internal_tests $<TARGET_OBJECTS:healfft_internal_objects>)
target_link_libraries(healfft_internal_tests PRIVATE healfft_capi healfft_core)
if(HEALFFT_CUDA)
  target_sources(healfft_internal_tests PRIVATE ${cuda_tests})
  target_link_options(healfft_internal_tests PRIVATE LINKER:--wrap=cudaMalloc,--wrap=cudaFree
                      LINKER:--wrap=cudaMallocFromPoolAsync)
  healfft_test_group(cufft_library healfft_internal_tests "CufftLibrary.*")
endif()

healfft_test_group(cpu_internal healfft_internal_tests "*/cpu*")
healfft_test_group(cuda_internal healfft_internal_tests "*/cuda*" RESOURCE_LOCK gpu ${skip_if_none_ran})
