cmake_minimum_required(VERSION 3.22...3.25)
project(
  healfft
  VERSION 0.3.0
  DESCRIPTION "Ring FFTs and spherical harmonic transforms on HEALPix maps"
  LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Options)
include(Library)
include(Install)

if(HEALFFT_FORTRAN)
  add_subdirectory(fortran)
endif()
if(HEALFFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(HEALFFT_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(HEALFFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(Unity)
healfft_group_unity_sources(${PROJECT_SOURCE_DIR})
