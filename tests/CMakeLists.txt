find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
if(HEALFFT_UNITY_TESTS)
  set(CMAKE_UNITY_BUILD ON)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp reference/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "_test\\.cpp$")
add_library(healfft_test_support STATIC ${support_sources})
target_include_directories(healfft_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(healfft_test_support PUBLIC healfft::healfft GTest::gtest Threads::Threads ${CMAKE_DL_LIBS})
healfft_warnings(healfft_test_support)
if(HEALFFT_CPU)
  target_compile_definitions(healfft_test_support PUBLIC HEALFFT_TEST_CPU)
endif()
if(HEALFFT_CUDA)
  target_compile_definitions(healfft_test_support PUBLIC HEALFFT_TEST_CUDA)
  target_link_libraries(healfft_test_support PUBLIC CUDA::cudart_static)
endif()

function(healfft_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE healfft_test_support GTest::gtest_main)
  # The time goes into the support library; optimising test bodies would only slow the build.
  target_compile_options(${name} PRIVATE -O0)
  healfft_warnings(${name})
endfunction()

file(GLOB test_sources CONFIGURE_DEPENDS reference/*_test.cpp transforms/*.cpp contract/*.cpp)
if(HEALFFT_CUDA)
  file(GLOB cuda_test_sources CONFIGURE_DEPENDS cuda/*.cpp)
  list(APPEND test_sources ${cuda_test_sources})
endif()
healfft_test_program(healfft_tests ${test_sources})
target_compile_definitions(healfft_tests PRIVATE HEALFFT_PROJECT_VERSION="${PROJECT_VERSION}")

# A program of its own, because it replaces operator new.
healfft_test_program(healfft_fault_tests faults/allocation_watch.cpp faults/host_memory_test.cpp)

# Likewise, because it forks and changes FFTW's settings.
healfft_test_program(healfft_host_tests host/fork_test.cpp)
if(HEALFFT_CPU)
  find_library(FFTW_OMP_LIBRARY fftw3_omp)
endif()
if(FFTW_OMP_LIBRARY)
  target_sources(healfft_host_tests PRIVATE host/fftw_test.cpp)
  target_include_directories(healfft_host_tests SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(healfft_host_tests PRIVATE ${FFTW_OMP_LIBRARY} ${FFTW_LIBRARY})
  target_compile_definitions(healfft_host_tests PRIVATE $<$<BOOL:${HEALFFT_PRIVATE_FFTW}>:HEALFFT_TEST_PRIVATE_FFTW>)
endif()

# A group is one process: starting one for each test would spend most of the time in CUDA's start-up.
function(healfft_test_group name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter})
  # Spinning OpenMP threads make thousands of tiny calls crawl on a busy machine.
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT OMP_WAIT_POLICY=passive ${ARGN})
  # GoogleTest counts a filter that matches nothing as a success.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests")
endfunction()

healfft_test_group(helpers healfft_tests "-*/cpu*:*/cuda*")
healfft_test_group(cpu healfft_tests "*/cpu*-*Large*")
healfft_test_group(cpu_large healfft_tests "*Large*/cpu*")
healfft_test_group(cpu_faults healfft_fault_tests "-*/cuda*")
healfft_test_group(cpu_host healfft_host_tests "*/cpu*")
healfft_test_group(empty_filter_fails healfft_host_tests NoSuchTest WILL_FAIL ON)

# A group counts as skipped if no test passed and the report ends with the skips, so that none failed.
set(skip_if_none_ran SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests\\.\n.  SKIPPED . [0-9]+ tests?, listed below:\n(.  SKIPPED [^\n]*\n)+$")
healfft_test_group(cuda healfft_tests "*/cuda*-*Large*:*Huge*:*Exclusive*" RESOURCE_LOCK gpu ${skip_if_none_ran})
healfft_test_group(cuda_large healfft_tests "*Large*/cuda*" RESOURCE_LOCK gpu ${skip_if_none_ran})
healfft_test_group(cuda_faults healfft_fault_tests "*/cuda*" RESOURCE_LOCK gpu ${skip_if_none_ran})
healfft_test_group(cuda_host healfft_host_tests "*/cuda*" RESOURCE_LOCK gpu ${skip_if_none_ran})
healfft_test_group(cuda_alone healfft_tests "*Huge*:*Exclusive*" RUN_SERIAL ON ${skip_if_none_ran})

function(healfft_exports_test name library pinned)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:${library}>
                                -DPINNED=${CMAKE_CURRENT_SOURCE_DIR}/${pinned} -P
                                ${PROJECT_SOURCE_DIR}/tests/contract/check_exports.cmake)
endfunction()
healfft_exports_test(exported_symbols healfft contract/exported_symbols.txt)
add_test(NAME default_architectures COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/contract/check_architectures.cmake)

if(HEALFFT_MPI)
  # The number of ranks and a command follow.
  set(healfft_mpirun ${CMAKE_COMMAND} -E env MPIEXEC=${MPIEXEC_EXECUTABLE} sh ${CMAKE_CURRENT_SOURCE_DIR}/mpi/mpirun.sh)
  add_subdirectory(mpi)
endif()
if(HEALFFT_FORTRAN)
  add_subdirectory(fortran)
endif()
if(HEALFFT_CUDA)
  add_subdirectory(profiler)
endif()
add_subdirectory(consumer)
add_subdirectory(dependencies)
add_subdirectory(header_examples)
add_subdirectory(internal)
if(HEALFFT_SANITIZED_TESTS)
  add_subdirectory(sanitized)
endif()
