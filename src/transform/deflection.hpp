// The deflected pixels of a plan's grid.
#pragma once

#include "src/transform/plan.hpp"

namespace healfft::core {

struct DeflectionShapes {
  explicit DeflectionShapes(int64_t pixels) : deflection{2, pixels}, positions{1, 2 * pixels}, rotations{1, pixels} {}

  ItemShape deflection;
  ItemShape positions;  // doubles, like the next
  ItemShape rotations;
};

void deflect(const Plan& plan, healfft_stream stream, const void* deflection, double* positions, double* rotations,
             const healfft_call& call);

}  // namespace healfft::core
