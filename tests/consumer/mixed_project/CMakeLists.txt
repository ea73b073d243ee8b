# A user's C project, in which only one folder enables C++.
cmake_minimum_required(VERSION 3.22)
project(mixed_consumer LANGUAGES C)

find_package(healfft 0.1 REQUIRED)
add_executable(c_consumer ../project/consumer.c)
target_link_libraries(c_consumer PRIVATE healfft::healfft)
add_subdirectory(cpp)
