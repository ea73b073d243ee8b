// A change of nside, to that of the stage. Arguments have been checked.
#pragma once

#include <cstdint>

#include "kernels/portable/pixels/real_fields.hpp"
#include "src/pixels/pixel_stage.hpp"

namespace healfft::core {

struct MapResize {
  int32_t in_nside;
  int32_t in_ordering;
  int32_t missing;
  double power;
};

void resize_map(const PixelStage& stage, healfft_stream stream, const MapResize& resize, const RealFields& in,
                const RealFields& out, int64_t batch);

}  // namespace healfft::core
