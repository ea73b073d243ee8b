// Makes the rings of any grid but HEALPix.
#pragma once

#include <cstdint>
#include <vector>

#include "src/base/grid_spec.hpp"
#include "src/grid/ring_grid.hpp"

namespace healfft::core {

// Packed rings of one length, with phi0 = 0, for an analysis by weights.
GridSpec regular_grid(int32_t kind, int32_t rings, int32_t ring_length);

RingGrid described_grid(const GridSpec& spec);
// Their indices, in the order of a map.
std::vector<int32_t> rings_by_offset(const GridSpec& spec);

}  // namespace healfft::core
