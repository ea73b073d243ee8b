// The fixture that runs a test on each back end. Names end in /cpu or /cuda, then the case's label.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/plan.h"

namespace healfft_test {

struct Case {
  std::string label = {};
  Spec spec = {};
  int64_t batch = 1;
  int32_t backend = HEALFFT_BACKEND_CPU;
};
using Cases = std::vector<Case>;

std::ostream& operator<<(std::ostream& out, const Case& test_case);
std::string case_name(const testing::TestParamInfo<Case>& info);
Cases on_cpu(Cases cases = {{}});
Cases on_cuda(Cases cases = {{}});
Cases on_both(const Cases& cases = {{}}, const Cases& cuda_only = {});

// One case for each field and each route that a spin takes.
Cases field_cases(int64_t nside, int64_t lmax);

bool environment_flag(const char* name);

// Skips where the back end is missing, unless HEALFFT_REQUIRE_GPU=1 asks for it.
class BackendTest : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override;
  static int32_t backend() { return GetParam().backend; }
  static const Spec& spec() { return GetParam().spec; }
};

}  // namespace healfft_test

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a class
#define HEALFFT_SUITE(name, ...)      \
  class name : public BackendTest {}; \
  INSTANTIATE_TEST_SUITE_P(, name, testing::ValuesIn(__VA_ARGS__), case_name)
// NOLINTEND(bugprone-macro-parentheses)
