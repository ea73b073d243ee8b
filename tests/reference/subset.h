// A subset's arrays as parts of the whole ones. All hold one batch item.
#pragma once

#include "support/values.h"

namespace healfft_test::reference {

// The input or the output of healfft_forward.
enum class Side { kMap, kCoefficients };
inline Side input_side(Op op) { return reads_maps(op) ? Side::kMap : Side::kCoefficients; }
inline Side output_side(Op op) { return reads_maps(op) ? Side::kCoefficients : Side::kMap; }

Spec without_subsets(Spec spec);

// The whole array, with zeros where the subset has nothing.
Values embedded(const Spec& spec, Side side, View own);
Values own_part(const Spec& spec, Side side, View whole);

}  // namespace healfft_test::reference
