// The light kernels of the Legendre stage.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/legendre/batch_packing.hpp"
#include "kernels/portable/legendre/block_sweeps.hpp"
#include "kernels/portable/legendre/packing_sweeps.hpp"
#include "kernels/portable/legendre/recurrence_sweeps.hpp"
#include "kernels/portable/legendre/transfer.hpp"

namespace healfft::core {

template <class... Real>
using LegendreSweeps =
    OneOf<FillRecurrenceSteps, FindRecurrenceStarts, FillNodeRows, FillCoarseRows, PackBatch, UnpackBatch,
          PackCoefficients<double, 2, kSpinAboveTwo>, UnpackCoefficients<double, 2, kSpinAboveTwo>,
          PackCoefficients<Real, 1, 0>..., PackCoefficients<Real, 2, 0>..., PackCoefficients<Real, 2, 1>...,
          PackCoefficients<Real, 2, 2>..., UnpackCoefficients<Real, 1, 0>..., UnpackCoefficients<Real, 2, 0>...,
          UnpackCoefficients<Real, 2, 1>..., UnpackCoefficients<Real, 2, 2>..., PackWigner<Real>...,
          MixWignerValues<Real>..., TransposeModes<Real>..., ClearUnreachedValues<Real>...>;

struct LegendreKernel : LegendreSweeps<double, float> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
