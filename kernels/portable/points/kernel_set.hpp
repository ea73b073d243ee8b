// The light kernels on points.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/points/folding_sweeps.hpp"
#include "kernels/portable/points/placing_sweeps.hpp"
#include "kernels/portable/points/rotated_positions.hpp"

namespace healfft::core {

struct PointKernel
    : OneOf<FindKeys, FillSortedPoints, FindRuns, AddCarries<double>, AddCarries<float>, FoldStrips, RotatedPositions> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
