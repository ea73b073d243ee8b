// The four operators and the rotation, as docs/conventions.md, grids.md and points.md define them.
// Of the library, this uses only healfft_ring_weights.
#pragma once

#include <limits>

#include "reference/stages.h"
#include "support/call.h"

namespace healfft_test::reference {

// A whole call, with its batch, factors, flags and iterations.
Values apply(const Spec& spec, Op op, View input, const Call& call = {});

// The part of a transform to evaluate; an empty list means all.
struct Sample {
  std::vector<int64_t> rings = {};   // an analysis takes the other rings to be zero
  std::vector<int64_t> orders = {};  // only for operators that read maps
  int64_t pixels_per_ring = std::numeric_limits<int64_t>::max();
};

// One item, with no subsets and no call options.
Entries evaluate(const Spec& spec, Op op, View input, const Sample& sample);

}  // namespace healfft_test::reference
