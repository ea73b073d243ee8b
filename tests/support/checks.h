// Expectations that many tests share.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/plan.h"

namespace healfft_test {

// What a failure needs to be reproduced.
testing::Message describe(const Spec& spec, Op op, const Call& call = {});

// Each iteration adds two transforms, and each transform may spend the error bound.
double error_bound(const Spec& spec, const Call& call);

// On random input, with NaN in a grid's holes. Under ACCUMULATE the output starts random too.
void expect_matches_reference(const Plan& plan, Op op, Call call = {});
void expect_operators_match_reference(const Plan& plan, const Call& call = {});
// The same in both precisions, at a quarter of the reference's cost: for an SHT or LEGENDRE with
// uniform weights, on HEALPix.
void expect_both_precisions_match_reference(int32_t backend, const Spec& spec);

// The dot-product test for each pair of operators that the plan has.
void expect_adjoint_pairs(const Plan& plan, const Call& call = {});

// `status` is `expected`, and the last error has each of `words` as a whole word.
testing::AssertionResult is_refusal(healfft_status status, const std::vector<std::string>& words,
                                    healfft_status expected = HEALFFT_ERROR_INVALID_ARGUMENT);

}  // namespace healfft_test
