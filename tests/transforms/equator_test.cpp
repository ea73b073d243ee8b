// Beside the equator the scalar recurrence is ill-conditioned, and even degrees are differences of much larger values.
// In a whole map those few rings could be wrong unnoticed, so each must meet the bound by itself.
#include <algorithm>

#include "reference/operators.h"
#include "reference/subset.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// On both sides of where the recurrence starts to run on differences.
std::vector<int64_t> rings_beside_equator(const Spec& spec) {
  const int64_t last_stiff = 3 * spec.nside / 64;
  std::vector<int64_t> rings{4 * last_stiff, last_stiff + 1, last_stiff - 1, 10, 3, 2, 1, 0, -1};
  for (int64_t& ring : rings) ring = 2 * spec.nside - ring;
  std::ranges::sort(rings);
  rings.erase(std::unique(rings.begin(), rings.end()), rings.end());
  return rings;
}

Case low_orders(int64_t lmax, int32_t spin) {
  const int64_t nside = std::min<int64_t>(lmax / 2, 16384);
  return {"lmax" + std::to_string(lmax) + "_spin" + std::to_string(spin),
          {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = nside, .lmax = lmax, .mmax = 5, .spin = spin}};
}

Case in_single(const Case& test_case) { return {test_case.label + "_single", in_single_arithmetic(test_case.spec)}; }

HEALFFT_SUITE(LargeEquator,
              on_both({low_orders(1000, 0), low_orders(4096, 0), low_orders(32768, 0), low_orders(32768, 2),
                       low_orders(16384, 3), low_orders(131072, 0)},
                      {in_single(low_orders(400, 0)), in_single(low_orders(4096, 0)), in_single(low_orders(32768, 2)),
                       in_single(low_orders(16384, 3)), in_single(low_orders(131072, 0))}));

TEST_P(LargeEquator, SynthesisOnEachRing) {
  const Values alm = random_input(spec(), Op::kInverse);
  Spec subset = spec();
  subset.rings = rings_beside_equator(spec());
  const Values whole = Plan(backend(), spec()).run(Op::kInverse, alm);
  const Values part =
      reference::embedded(subset, reference::Side::kMap, Plan(backend(), subset).run(Op::kInverse, alm));
  for (const int64_t ring : subset.own_rings()) {
    const reference::Entries expected = reference::evaluate(spec(), Op::kInverse, alm, {.rings = {ring}});
    EXPECT_LE(relative_error(expected.pick_from(whole), expected.values), ring_error_bound(spec())) << "ring " << ring;
    EXPECT_LE(relative_error(expected.pick_from(part), expected.values), ring_error_bound(spec()))
        << "subset, " << ring;
  }
}

TEST_P(LargeEquator, AnalysisOfEachRing) {
  for (const int64_t ring : rings_beside_equator(spec())) {
    Spec subset = spec();
    subset.rings = {ring};
    const Values modes = random_input(subset, Op::kForward);
    const reference::Entries expected = reference::evaluate(
        spec(), Op::kForward, reference::embedded(subset, reference::Side::kMap, modes), {.rings = {ring}});
    const Values alm = Plan(backend(), subset).run(Op::kForward, modes);
    EXPECT_LE(relative_error(expected.pick_from(alm), expected.values), ring_error_bound(spec())) << "ring " << ring;
  }
}

}  // namespace
}  // namespace healfft_test
