// HEALPix as a grid of rings, and its pixel numbers.
#pragma once

#include <cstdint>

#include "src/base/plan_spec.hpp"
#include "src/grid/ring_grid.hpp"

namespace healfft::core {

Latitude healpix_latitude(int32_t nside, int32_t ring);

// The rings that `spec` lists, packed in their order. Ring weights take long, so they are uniform unless `weighted`.
RingGrid healpix_grid(const PlanSpec& spec, bool weighted = false);

// One pixel's index in another order.
int64_t reordered_pixel(int32_t nside, const PixelOrder& from, const PixelOrder& to, int64_t pixel);

}  // namespace healfft::core
