// The light kernels of the Legendre stage.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/legendre/packing_sweeps.hpp"
#include "kernels/portable/legendre/recurrence_sweeps.hpp"
#include "kernels/portable/legendre/transfer.hpp"

namespace healfft::core {

struct LegendreKernel
    : OneOf<FillRecurrenceSteps, FindRecurrenceStarts, PackCoefficients<1, 0>, PackCoefficients<2, 0>,
            PackCoefficients<2, 1>, PackCoefficients<2, 2>, PackCoefficients<2, kSpinAboveTwo>,
            UnpackCoefficients<1, 0>, UnpackCoefficients<2, 0>, UnpackCoefficients<2, 1>, UnpackCoefficients<2, 2>,
            UnpackCoefficients<2, kSpinAboveTwo>, PackWigner, MixWignerValues, TransposeModes, ClearUnreachedValues> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
