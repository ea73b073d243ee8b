// Runs a C function of one batch of inputs, and perhaps an array that the batch shares, on guarded arrays.
#pragma once

#include <functional>

#include "support/plan.h"

namespace healfft_test {

// One item's scalars.
struct ItemKind {
  int32_t precision;
  int64_t scalars;
  int64_t element_scalars = 1;
};

ItemKind alm_kind(const Spec& spec, int64_t fields = 1);

struct PlainCall {
  ItemKind in;
  ItemKind out;
  std::function<healfft_status(const void* in, const void* shared, void* out, healfft_call* call)> function;
  int32_t shared_precision = HEALFFT_F64;

  // Takes the call's flags, batch, gaps, placement and initial output. Throws if an input or any guard was written.
  Values run(int32_t backend, View input, View shared = {}, const Call& call = {}) const;
};

// A batch of 2 with gaps: in the plan's memory and misaligned, and from the host.
std::vector<Call> strided_calls();
// So that they serve either precision.
Values nearest_floats(Values values);

}  // namespace healfft_test
