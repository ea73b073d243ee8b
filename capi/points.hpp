// Checks the points of a call.
#pragma once

#include "src/transform/plan.hpp"

namespace healfft::capi {

// A points plan needs a set of its own, and no other plan takes one. That is enough for the size of a workspace.
void check_points(const core::Plan& plan, const healfft_call& call);
// Refuses a set that has not been filled. Accepts null.
void require_set(const healfft_points* points);

}  // namespace healfft::capi
