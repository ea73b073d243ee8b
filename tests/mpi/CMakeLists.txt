add_library(healfft_mpi_test_support OBJECT main.cpp split_plan.cpp traffic.cpp)
target_link_libraries(healfft_mpi_test_support PUBLIC healfft_test_support healfft::mpi)
target_compile_options(healfft_mpi_test_support PRIVATE -O1)
healfft_warnings(healfft_mpi_test_support)

healfft_test_program(healfft_mpi_tests grid_test.cpp plan_test.cpp refusal_test.cpp scatter_test.cpp solve_test.cpp
                     spectra_test.cpp traffic_test.cpp transform_test.cpp)
# A program of its own, because it replaces operator new.
healfft_test_program(healfft_mpi_fault_tests memory_test.cpp ../faults/allocation_watch.cpp)
# With its own copy of both libraries, so that it can set what the C API cannot.
healfft_test_program(healfft_mpi_internal_tests paths_test.cpp ${mpi_sources})
target_link_libraries(healfft_mpi_internal_tests PRIVATE healfft_capi healfft_core)
foreach(program healfft_mpi_tests healfft_mpi_fault_tests healfft_mpi_internal_tests)
  target_link_libraries(${program} PRIVATE healfft_mpi_test_support)
endforeach()

healfft_test_program(healfft_mpi_lifetime_tests lifetime_test.cpp)
target_link_libraries(healfft_mpi_lifetime_tests PRIVATE healfft::mpi)

# Usage: healfft_mpi_test(NAME RANKS COMMAND ... [PROPERTIES ...])
function(healfft_mpi_test name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "COMMAND;PROPERTIES")
  add_test(NAME ${name} COMMAND ${healfft_mpirun} ${ranks} ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 PROCESSORS ${ranks} ${test_PROPERTIES})
endfunction()

set(on_gpu PROPERTIES RESOURCE_LOCK gpu ${skip_if_none_ran})
set(tests $<TARGET_FILE:healfft_mpi_tests>)
set(fault_tests $<TARGET_FILE:healfft_mpi_fault_tests>)
set(internal_tests $<TARGET_FILE:healfft_mpi_internal_tests>)
foreach(ranks 1 2 3 5)
  healfft_mpi_test(mpi.cpu.${ranks} ${ranks} COMMAND ${tests} --gtest_filter=*/cpu*)
  healfft_mpi_test(mpi.cuda.${ranks} ${ranks} COMMAND ${tests} --gtest_filter=*/cuda* ${on_gpu})
  healfft_mpi_test(mpi.cpu_internal.${ranks} ${ranks} COMMAND ${internal_tests} --gtest_filter=*/cpu*)
  healfft_mpi_test(mpi.cuda_internal.${ranks} ${ranks} COMMAND ${internal_tests} --gtest_filter=*/cuda* ${on_gpu})
endforeach()
healfft_mpi_test(mpi.cpu_memory 16 COMMAND ${tests} --gtest_filter=SixteenRanks*/cpu*)
healfft_mpi_test(mpi.cuda_memory 16 COMMAND ${tests} --gtest_filter=SixteenRanks*/cuda* ${on_gpu})
healfft_mpi_test(mpi.cpu_faults 2 COMMAND ${fault_tests} --gtest_filter=*/cpu*)
healfft_mpi_test(mpi.cuda_faults 2 COMMAND ${fault_tests} --gtest_filter=*/cuda* ${on_gpu})
healfft_mpi_test(mpi.lifetime 1 COMMAND $<TARGET_FILE:healfft_mpi_lifetime_tests>)

if(HEALFFT_CPU)
  healfft_test_program(healfft_mpi_layout_tests layout_test.cpp)
  target_link_libraries(healfft_mpi_layout_tests PRIVATE healfft_core)
  healfft_test_group(mpi.layout healfft_mpi_layout_tests "*")
endif()

healfft_exports_test(mpi.exported_symbols healfft_mpi exported_symbols.txt)
add_test(NAME mpi.imported_symbols
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check_imports.sh $<TARGET_FILE:healfft> $<TARGET_FILE:healfft_mpi>)
