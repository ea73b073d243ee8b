// Checks the points of a call, and fills a set.
#pragma once

#include <functional>

#include "capi/checked_call.hpp"

namespace healfft::capi {

// A points plan needs a set of its own, and no other plan takes one. That is enough for the size of a workspace.
void check_points(const core::Plan& plan, const healfft_call& call);
// Refuses a set that has not been filled. Accepts null.
void require_set(const healfft_points* points);

// Runs a call whose other arrays have been checked. It refuses bad points if it has waited, unless a flag says not to.
using FillPoints = std::function<void(const PlacedCall& placed, void* workspace)>;
void fill_points(CheckedCall& checked, healfft_stream stream, healfft_points& points, size_t workspace_bytes,
                 const FillPoints& fill);

}  // namespace healfft::capi
