# What a machine without fmt, FFTW or nvcc is told, and the fetch of fmt from an archive in SCRATCH.
cmake_minimum_required(VERSION 3.22)
file(REMOVE_RECURSE ${SCRATCH})

# Configures `source` with the further arguments. It must fail with `message`, or succeed if that is empty.
function(expect source message)
  get_filename_component(name ${source} NAME)
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${source} -B ${SCRATCH}/build-${name} -G ${GENERATOR}
                          -DCMAKE_CXX_COMPILER=${CXX} ${ARGN} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
  string(REGEX REPLACE "[ \n]+" " " errors "${errors}")
  if((message AND NOT (failed AND errors MATCHES "${message}")) OR (failed AND NOT message))
    message(FATAL_ERROR "with ${ARGN}: expected '${message}', but got status ${failed} and '${errors}'")
  endif()
endfunction()

file(WRITE ${SCRATCH}/fmt-1.2.3/include/fmt/format.h "constexpr bool kFromArchive = true;\n")
execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf fmt.tar.gz fmt-1.2.3 WORKING_DIRECTORY ${SCRATCH})
file(SHA256 ${SCRATCH}/fmt.tar.gz hash)
string(REPLACE " " %20 url file://${SCRATCH})

# Options add up from one line to the next.
set(fmt_project ${CMAKE_CURRENT_LIST_DIR}/fmt_project)
expect(${fmt_project} "fmt was not found.*libfmt-dev" -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DHEALFFT_FMT_URL=${url}/absent)
expect(${fmt_project} "fetching .*absent failed.*libfmt-dev.*file:///" -DHEALFFT_FETCH_FMT=ON)
expect(${fmt_project} "has the SHA-256 ${hash}, not" -DHEALFFT_FMT_URL=${url}/fmt.tar.gz)
expect(${fmt_project} "" -DHEALFFT_FMT_SHA256=${hash})
execute_process(COMMAND ${CMAKE_COMMAND} --build ${SCRATCH}/build-fmt_project COMMAND_ERROR_IS_FATAL ANY)

get_filename_component(healfft ${CMAKE_CURRENT_LIST_DIR}/../.. ABSOLUTE)
expect(${healfft} "needs FFTW 3.*libfftw3-dev" -DHEALFFT_CUDA=OFF -DFFTW_LIBRARY=OFF)
set(ENV{CUDACXX} ${SCRATCH}/absent/nvcc)
expect(${healfft} "HEALFFT_CUDA is on, but .*absent/nvcc cannot compile" -DHEALFFT_CUDA=ON)
