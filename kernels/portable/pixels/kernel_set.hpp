// The light kernels on HEALPix's pixels.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/pixels/binning_sweeps.hpp"
#include "kernels/portable/pixels/dipole.hpp"
#include "kernels/portable/pixels/interpolate.hpp"
#include "kernels/portable/pixels/position_sweeps.hpp"
#include "kernels/portable/pixels/resize_sweeps.hpp"
#include "kernels/portable/points/sort_job.hpp"

namespace healfft::core {

struct PixelKernel
    : OneOf<ClearFirstBad, CheckPoints, FindPixels, FindCentres, Interpolate<NearestStencil>,
            Interpolate<BilinearStencil>, Interpolate<RotationStencil>, StartMaps, ListTaps<NearestStencil>,
            ListTaps<BilinearStencil>, ListTaps<RotationStencil>, WeighValues, SumBlocks, AddRuns, ResizeByLanes,
            ResizeByTeams, SumAlongRings, SolveDipoles, SubtractDipoles> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
