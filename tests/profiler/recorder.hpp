// A profiler that only writes down NVTX ranges. NVTX loads it from the file that NVTX_INJECTION64_PATH names.
#pragma once

#include <string>

namespace healfft_test {

// The ranges of the domain "healfft" since the last call, as "outer(inner()next())".
std::string take_recorded_ranges();

}  // namespace healfft_test
