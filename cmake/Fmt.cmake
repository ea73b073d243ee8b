# healfft_fmt: the headers of the machine's fmt, or with HEALFFT_FETCH_FMT those of a pinned release.
option(HEALFFT_FETCH_FMT "Download fmt if it is not installed" OFF)
set(HEALFFT_FMT_URL https://github.com/fmtlib/fmt/archive/refs/tags/12.2.0.tar.gz CACHE STRING
    "Where HEALFFT_FETCH_FMT gets fmt; file:///path names a local copy")

find_package(fmt 8 QUIET)
if(NOT TARGET fmt::fmt-header-only AND HEALFFT_FETCH_FMT)
  include(FetchContent)
  set(FMT_INSTALL OFF)
  set(FMT_SYSTEM_HEADERS ON)
  FetchContent_Declare(fmt URL ${HEALFFT_FMT_URL}
                       URL_HASH SHA256=8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)
  FetchContent_MakeAvailable(fmt)
elseif(NOT TARGET fmt::fmt-header-only)
  message(FATAL_ERROR "fmt 8 or later was not found. Install libfmt-dev on Debian and Ubuntu, fmt-devel on Fedora, or fmt "
                      "on conda-forge, or let CMake download it, with -DHEALFFT_FETCH_FMT=ON.")
endif()

# Without FMT_HEADER_ONLY, which only src/base/error.cpp sets.
add_library(healfft_fmt INTERFACE)
target_include_directories(healfft_fmt SYSTEM INTERFACE $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
