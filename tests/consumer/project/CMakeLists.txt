# A user's project: it knows healfft only through the installed package.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(healfft 0.1 REQUIRED) # A project written for the first release must find every later one.
add_executable(consumer consumer.c)
set_target_properties(consumer PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(consumer PRIVATE healfft::healfft)
