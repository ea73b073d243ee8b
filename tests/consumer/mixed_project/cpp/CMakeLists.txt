# It asks for no standard: C++20 must come from the target.
enable_language(CXX)
add_executable(cpp_consumer ../../../../examples/power_spectrum.cpp)
target_link_libraries(cpp_consumer PRIVATE healfft::healfft)
