# HEALFFT_FORTRAN, which is on by default where there is a compiler that can build the modules.
if(NOT DEFINED HEALFFT_FORTRAN AND PROJECT_IS_TOP_LEVEL)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    find_package(OpenMP QUIET COMPONENTS Fortran)
  endif()
  if(OpenMP_Fortran_FOUND)
    # A cluster's system compiler may be far older than its C++ one. gfortran gained this late, in version 9.
    include(CheckSourceCompiles)
    check_source_compiles(Fortran "real :: a(2)\nprint *, is_contiguous(a)\nend" healfft_has_fortran SRC_EXT f90)
  endif()
  if(NOT healfft_has_fortran)
    message(STATUS "healfft: no Fortran 2008 compiler with OpenMP found, so HEALFFT_FORTRAN is off")
  endif()
endif()
option(HEALFFT_FORTRAN "Build the Fortran modules" ${healfft_has_fortran})

if(HEALFFT_FORTRAN)
  if(NOT CMAKE_Fortran_COMPILER)
    unset(CMAKE_Fortran_COMPILER CACHE) # Forget an earlier search that failed.
  endif()
  enable_language(Fortran)
endif()
