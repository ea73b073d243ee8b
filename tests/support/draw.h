// Random valid combinations of options, at sizes that take no time.
#pragma once

#include "support/call.h"
#include "support/values.h"

namespace healfft_test {

// A third of them are on a grid.
Spec draw_spec(Random& random);
// Only what a plan without rings shares with an SHT.
Spec draw_coefficients(Random& random);
// With any tolerance, and perhaps some orders.
Spec draw_points_spec(Random& random);
// Gives it some rings, some orders, both or neither, as far as its options allow.
void draw_subsets(Random& random, Spec& spec);
// Sets neither ACCUMULATE nor ZERO_UNSEEN, so the operators stay linear.
Call draw_linear_call(Random& random, const Spec& spec);
Call draw_call(Random& random, const Spec& spec);

}  // namespace healfft_test
