# Compiles only against the fmt of check_missing.cmake's archive.
cmake_minimum_required(VERSION 3.22)
project(fmt_user LANGUAGES CXX)

include(../../../cmake/Fmt.cmake)
file(WRITE ${PROJECT_BINARY_DIR}/user.cpp "#include <fmt/format.h>\nstatic_assert(kFromArchive && FMT_HEADER_ONLY, \"\");\n")
add_library(user OBJECT ${PROJECT_BINARY_DIR}/user.cpp)
target_link_libraries(user PRIVATE fmt::fmt-header-only)
