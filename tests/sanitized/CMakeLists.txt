# Small tests on instrumented copies of the library, which have the CPU back end alone and the shared FFTW. The tests'
# objects are those of their own programs: the heap is watched all the same, and compiling them again would take minutes.
find_library(FFTW_THREADS_LIBRARY fftw3_threads HINTS ${fftw_folder} REQUIRED)
set(CMAKE_UNITY_BUILD ON)

# No warnings, since instrumented code draws false ones from GCC.
function(healfft_sanitized_library name sanitizers)
  add_library(${name} OBJECT ${core_sources} ${cpu_sources} ${capi_sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${FFTW_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE HEALFFT_WITH_CPU HEALFFT_SHARED_FFTW HEALFFT_MPI_OMIT_MPI_H)
  target_compile_options(${name} PUBLIC -Og -g1 -w -UNDEBUG -fno-omit-frame-pointer -fsanitize=${sanitizers}
                                        -fno-sanitize-recover=all)
  target_link_options(${name} PUBLIC -fsanitize=${sanitizers})
  target_link_libraries(${name} PUBLIC healfft_fmt OpenMP::OpenMP_CXX ${FFTW_THREADS_LIBRARY} ${FFTW_LIBRARY})
endfunction()

# The library's objects come first, so that the linker keeps its instances of templates. Its functions hide those of
# libhealfft.so.
function(healfft_sanitized_program name library)
  add_executable(${name})
  target_sources(${name} PRIVATE $<TARGET_OBJECTS:${library}> ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} healfft_test_support GTest::gtest_main)
endfunction()

healfft_sanitized_library(healfft_asan address,undefined)
healfft_sanitized_program(healfft_asan_tests healfft_asan $<TARGET_OBJECTS:healfft_tests>)
healfft_test_group(asan.small healfft_asan_tests "*Small*-*/cuda*")
healfft_test_group(asan.bad healfft_asan_tests "Bad*-*/cuda*")
healfft_test_group(asan.fuzz healfft_asan_tests "*Fuzz*-*/cuda*")

healfft_sanitized_program(healfft_asan_internal_tests healfft_asan $<TARGET_OBJECTS:healfft_internal_objects>)
healfft_test_group(asan.internal healfft_asan_internal_tests "*Small*/cpu*")

if(FFTW_OMP_LIBRARY)
  healfft_sanitized_program(healfft_asan_host_tests healfft_asan ../host/fftw_test.cpp)
  target_link_libraries(healfft_asan_host_tests PRIVATE ${FFTW_OMP_LIBRARY})
  healfft_test_group(asan.host healfft_asan_host_tests "HostFftw*-*/cuda*")
endif()

if(HEALFFT_MPI)
  healfft_sanitized_program(healfft_asan_mpi_tests healfft_asan ${mpi_sources} $<TARGET_OBJECTS:healfft_mpi_tests>)
  target_link_libraries(healfft_asan_mpi_tests PRIVATE healfft_mpi_test_support)
  foreach(suites Small Bad)
    # Open MPI leaks, from libraries that it unloads before a suppression could name them.
    healfft_mpi_test(asan.mpi.${suites} 3 COMMAND $<TARGET_FILE:healfft_asan_mpi_tests> --gtest_filter=${suites}*/cpu*
                     PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  endforeach()
endif()

# These tests are instrumented too, since TSan must see how their threads wait for each other.
healfft_sanitized_library(healfft_tsan thread)
healfft_sanitized_program(healfft_tsan_tests healfft_tsan ../contract/thread_test.cpp ../transforms/host_arrays_test.cpp)
# Older TSan runtimes cannot start under the wider address randomisation of newer kernels. A container may forbid this.
set(fixed_addresses setarch --addr-no-randomize)
execute_process(COMMAND ${fixed_addresses} true RESULT_VARIABLE is_forbidden ERROR_QUIET)
if(is_forbidden)
  set(fixed_addresses "")
endif()
healfft_test_group(tsan "${fixed_addresses};$<TARGET_FILE:healfft_tsan_tests>" "*SharedPlan*-*/cuda*")
