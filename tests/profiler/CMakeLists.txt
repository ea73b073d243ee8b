# A program of its own, because NVTX looks for a profiler only once.
add_library(healfft_range_recorder SHARED recorder.cpp)
target_include_directories(healfft_range_recorder PRIVATE ..)
target_include_directories(healfft_range_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
healfft_warnings(healfft_range_recorder)

healfft_test_program(healfft_profiler_tests ranges_test.cpp)
target_link_libraries(healfft_profiler_tests PRIVATE healfft_range_recorder)
target_compile_definitions(healfft_profiler_tests PRIVATE HEALFFT_RECORDER_FILE="$<TARGET_FILE:healfft_range_recorder>")
healfft_test_group(cpu_profiler healfft_profiler_tests "*/cpu*")
healfft_test_group(cuda_profiler healfft_profiler_tests "*/cuda*" RESOURCE_LOCK gpu ${skip_if_none_ran})
