# What a machine is told that lacks a dependency. Further arguments go to CMake.
function(healfft_missing_test name message)
  add_test(NAME missing.${name}
           COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${CMAKE_CURRENT_BINARY_DIR}/${name} -G ${CMAKE_GENERATOR}
                   -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DHEALFFT_MPI=OFF -DHEALFFT_FORTRAN=OFF ${ARGN})
  set_tests_properties(missing.${name} PROPERTIES ENVIRONMENT CUDACXX= PASS_REGULAR_EXPRESSION "CMake Error.*${message}")
endfunction()

healfft_missing_test(fftw "needs FFTW 3.*libfftw3-dev" -DHEALFFT_CUDA=OFF -DFFTW_LIBRARY=OFF)
healfft_missing_test(nvcc "found no nvcc.*CUDAToolkit_ROOT" -DHEALFFT_CUDA=ON -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON)
if(HEALFFT_CPU)
  healfft_missing_test(fmt "libfmt-dev.*HEALFFT_FETCH_FMT" -DHEALFFT_CUDA=OFF -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON
                       -DFFTW_INCLUDE_DIR=${FFTW_INCLUDE_DIR} -DFFTW_LIBRARY=${FFTW_LIBRARY})
endif()
