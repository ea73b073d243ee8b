// The kernels of coupling matrices, and those of apodisation.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/coupling/binning.hpp"
#include "kernels/portable/coupling/taper.hpp"

namespace healfft::core {

struct CouplingKernel : OneOf<StartMarches, AdvanceMarches, FindScales, StoreUpper<double>, StoreUpper<float>,
                              StoreLower<double>, StoreLower<float>, SumOverL, SumOverJ, CopyTotals> {
  using OneOf::OneOf;
};

struct ApodizationKernel : OneOf<MarkZeros, LinkZeros, FindNearestRings, TaperMask> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
