// Subsets at sizes where the library resamples, chunks and meets underflow: samples of the output, and costs.
#include <map>
#include <string>

#include "reference/operators.h"
#include "reference/subset.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// Evenly spread, with the first and the last.
std::vector<int64_t> sample_of(const std::vector<int64_t>& numbers, size_t count) {
  if (numbers.size() <= count) return numbers;
  std::vector<int64_t> sample(count);
  for (size_t i = 0; i < count; ++i) sample[i] = numbers[i * (numbers.size() - 1) / (count - 1)];
  return sample;
}

void expect_sample_matches(const Case& test_case, Op op, const reference::Sample& sample) {
  const Spec& subset = test_case.spec;
  const Values input = random_input(subset, op);
  const reference::Entries expected = reference::evaluate(
      reference::without_subsets(subset), op, reference::embedded(subset, reference::input_side(op), input), sample);
  for (const int32_t precision : kPrecisions) {
    const Plan plan(test_case.backend, with_precision(subset, precision));
    const Values output = plan.run(op, input);
    EXPECT_TRUE(all_finite(output));
    const Values actual = expected.pick_from(reference::embedded(subset, reference::output_side(op), output));
    EXPECT_LE(relative_error(actual, expected.values), error_bound(plan.spec())) << describe(plan.spec(), op);
  }
}

Cases shared_cases() {
  return {
      {"band", {.nside = 512, .lmax = 1024, .rings = number_range(400, 604)}},
      {"polar_band_tqu",
       {.nside = 256, .lmax = 600, .field = HEALFFT_FIELD_TQU, .spin = 2, .rings = number_range(900, 1023)}},
      {"cyclic_orders", {.nside = 512, .lmax = 1024, .spin = 2, .orders = number_range(3, 1024, 5)}},
      {"block_of_orders",
       {.nside = 256, .lmax = 767, .layout = HEALFFT_ALM_REAL_PACKED, .orders = number_range(300, 500)}},
      {"cyclic_rings",
       {.nside = 256, .lmax = 512, .spin = 3, .rings = number_range(2, 1023, 7), .orders = number_range(0, 512, 2)}}};
}

Cases cuda_cases() {
  return {{"band2048", {.nside = 2048, .lmax = 4096, .rings = number_range(3687, 4505)}},
          {"cyclic_orders2048", {.nside = 2048, .lmax = 4096, .orders = number_range(5, 4096, 16)}}};
}

HEALFFT_SUITE(LargeSubset, on_both(shared_cases(), cuda_cases()));

TEST_P(LargeSubset, SynthesisMatchesSamples) {
  expect_sample_matches(GetParam(), Op::kInverse, {.rings = sample_of(spec().own_rings(), 7), .pixels_per_ring = 48});
}

TEST_P(LargeSubset, AnalysisMatchesSamples) {
  expect_sample_matches(GetParam(), Op::kForward,
                        {.rings = spec().own_rings(), .orders = sample_of(spec().own_orders(), 6)});
}

// Unlike the samples, this sees every output.
TEST_P(LargeSubset, PassesTheDotProductTest) { expect_adjoint_pairs(Plan(backend(), spec())); }

using Costs = std::map<std::string, double>;

Costs costs_of(int32_t backend, Spec spec, NumberList rings, NumberList orders) {
  spec.rings = rings;
  spec.orders = orders;
  const Plan plan(backend, spec);
  size_t workspace = 0;
  check(healfft_workspace_size(plan.get(), nullptr, &workspace));
  return {{"flops", plan.query(HEALFFT_QUERY_FLOPS)}, {"workspace", workspace}};
}

// Even one ring needs the recurrence of every order, and one order the FFT of every ring: `least` is that fixed part.
// A tenth may cost more than a tenth of the rest, since the longest rings reach every order and gain less by
// resampling.
void expect_about_a_tenth(const Costs& tenth, const Costs& least, const Costs& whole) {
  for (const auto& [name, fixed] : least) {
    EXPECT_LE(fixed, (name == "flops" ? 0.05 : 0.7) * whole.at(name)) << name;
    const double share = (tenth.at(name) - fixed) / (whole.at(name) - fixed);
    EXPECT_GT(share, 0.02) << name;
    EXPECT_LT(share, 0.25) << name;
  }
}

HEALFFT_SUITE(LargeSubsetCost, on_both({{"sht", {.nside = 1024, .lmax = 2048, .threads = 2}}}));

TEST_P(LargeSubsetCost, FallsWithTheRingsAndWithTheOrders) {
  const auto costs = [](NumberList rings, NumberList orders) { return costs_of(backend(), spec(), rings, orders); };
  const Costs whole = costs({}, {});
  {
    SCOPED_TRACE("a band");
    expect_about_a_tenth(costs(number_range(1844, 2252), {}), costs({2048}, {}), whole);
  }
  SCOPED_TRACE("every tenth order");
  expect_about_a_tenth(costs({}, number_range(0, 2048, 10)), costs({}, {2048}), whole);
}

}  // namespace
}  // namespace healfft_test
