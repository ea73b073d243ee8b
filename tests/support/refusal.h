// A valid call for a test to spoil, one argument at a time.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "support/plan.h"

namespace healfft_test {

class SpoiltCall {
 public:
  struct Parts : Arguments {
    healfft_call fields;  // what `call` points to
    healfft_solve_options solve;
  };
  using Spoil = std::function<void(Parts&)>;

  SpoiltCall(const Plan& plan, Op op, const Call& call = {.batch = 2});

  // The spoilt call is refused with these words, and writes nothing.
  testing::AssertionResult is_refused(const Spoil& spoil, const std::vector<std::string>& words,
                                      healfft_status expected = HEALFFT_ERROR_INVALID_ARGUMENT);
  // The valid call gives the same bits as it did before any refusal.
  testing::AssertionResult still_works();

  // As the header spells them.
  const char* input_name() const { return op_ == Op::kSolve ? "map" : "in"; }
  const char* output_name() const { return op_ == Op::kSolve ? "alm" : "out"; }

 private:
  Values run_valid_call();

  Op op_;
  int32_t backend_;
  Values input_;
  Job job_;
  Values expected_;
};

}  // namespace healfft_test
