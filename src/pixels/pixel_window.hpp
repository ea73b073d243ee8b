// HEALPix's pixel windows, from the shapes of its pixels. docs/algorithms.md derives the method.
#pragma once

#include <cstdint>
#include <vector>

namespace healfft::core {

// [2][lmax + 1]: for temperature, then for polarisation.
std::vector<double> pixel_windows(int32_t nside, int32_t lmax);

}  // namespace healfft::core
