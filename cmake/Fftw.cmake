# healfft_fftw: FFTW for the CPU back end. A copy that is linked in and hidden shares no planner, wisdom or thread count
# with the host program, so it is the default wherever FFTW's archive can go into a shared library.
include(CheckCSourceCompiles)

function(healfft_can_hide_fftw archive)
  set(CMAKE_REQUIRED_INCLUDES ${FFTW_INCLUDE_DIR})
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs=ALL,-z,text)
  set(CMAKE_REQUIRED_LIBRARIES ${archive} m)
  check_c_source_compiles("#include <fftw3.h>\nint main(void) { return !fftw_plan_dft_1d(1, 0, 0, 1, 0); }"
                          HEALFFT_FFTW_ARCHIVE_LINKS)
endfunction()

get_filename_component(fftw_folder ${FFTW_LIBRARY} DIRECTORY)
healfft_can_hide_fftw(${fftw_folder}/libfftw3.a)
option(HEALFFT_PRIVATE_FFTW "Link a hidden copy of FFTW, not the shared library" ${HEALFFT_FFTW_ARCHIVE_LINKS})

add_library(healfft_fftw INTERFACE)
target_include_directories(healfft_fftw SYSTEM INTERFACE ${FFTW_INCLUDE_DIR})
if(HEALFFT_PRIVATE_FFTW)
  target_link_libraries(healfft_fftw INTERFACE ${fftw_folder}/libfftw3.a m)
else()
  find_library(FFTW_THREADS_LIBRARY fftw3_threads HINTS ${fftw_folder} REQUIRED)
  target_link_libraries(healfft_fftw INTERFACE ${FFTW_THREADS_LIBRARY} ${FFTW_LIBRARY})
  target_compile_definitions(healfft_fftw INTERFACE HEALFFT_SHARED_FFTW)
endif()
