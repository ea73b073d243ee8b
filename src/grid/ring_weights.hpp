// Quadrature weights that make the sum over rings exact for low even degrees; see docs/algorithms.md.
#pragma once

#include <cstdint>
#include <vector>

namespace healfft::core {

// w for the 2 nside ring pairs, from the pole to the equator. A pixel's weight is (1 + w) 4 pi / npix.
// The bits do not depend on the number of threads.
std::vector<double> ring_weights(int32_t nside, int32_t threads = 0);

}  // namespace healfft::core
