// The kernels on coefficients and spectra, and those of ring statistics.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/spectra/field_sweeps.hpp"
#include "kernels/portable/spectra/ladder_sweeps.hpp"
#include "kernels/portable/spectra/laplacian.hpp"
#include "kernels/portable/spectra/ring_reductions.hpp"
#include "kernels/portable/spectra/spectrum_reductions.hpp"
#include "kernels/portable/spectra/spectrum_sweeps.hpp"

namespace healfft::core {

struct SpectrumKernel
    : OneOf<FilterCoefficients, ApplyLaplacian, ResizeCoefficients, FillBeam, DrawCoefficients, FindBadDegree,
            ShiftSpin, TurnAtRate, FactorCovariance, FindUnfactoredDegree, DrawUnitFields, MixFields<double>,
            MixFields<float>, SumFieldProducts<double>, SumFieldProducts<float>, SumProducts<double, 1>,
            SumProducts<double, 2>, SumProducts<double, 3>, SumProducts<float, 1>, SumProducts<float, 2>,
            SumProducts<float, 3>, SumProducts<double, 1, true>, SumProducts<double, 2, true>,
            SumProducts<double, 3, true>, SumProducts<float, 1, true>, SumProducts<float, 2, true>,
            SumProducts<float, 3, true>> {
  using OneOf::OneOf;
};

struct RingStatisticKernel : OneOf<SumRings<double>, SumRings<float>, FindRingExtremes<double>, FindRingExtremes<float>,
                                   SumRings<double, true>, SumRings<float, true>, FindRingExtremes<double, true>,
                                   FindRingExtremes<float, true>> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
