// Interpolation at points, the rotation of maps, and their adjoints. Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/portable/pixels/point_list.hpp"
#include "kernels/portable/pixels/real_fields.hpp"
#include "src/pixels/pixel_stage.hpp"

namespace healfft::core {

struct MapsAndValues {
  RealFields maps;
  RealFields values;  // for a rotation, the rotated maps
  int64_t batch;
};

struct MapRotation {
  std::span<const double, 9> matrix;
  int32_t spin;
};

// Of either adjoint, with the pixels of a map as a rotation's points.
size_t binning_workspace_bytes(const PixelStage& stage, int64_t points, int32_t fields_per_item, int64_t batch);

void interpolate(const PixelStage& stage, healfft_stream stream, int32_t interpolation, const PointList& points,
                 const MapsAndValues& arrays);
// If the points have a `first_bad`, they have been through CheckPoints.
void interpolate_adjoint(const PixelStage& stage, healfft_stream stream, int32_t interpolation, PointList points,
                         const MapsAndValues& arrays, void* workspace);

void rotate_map(const PixelStage& stage, healfft_stream stream, const MapRotation& rotation,
                const MapsAndValues& arrays);
void rotate_map_adjoint(const PixelStage& stage, healfft_stream stream, const MapRotation& rotation,
                        const MapsAndValues& arrays, void* workspace);

}  // namespace healfft::core
