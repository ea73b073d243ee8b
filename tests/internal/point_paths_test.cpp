// Points with every window that the planner can choose, and on the paths of large sizes or other hardware.
#include <cmath>
#include <map>
#include <numbers>

#include "internal/tuned_plan.h"
#include "reference/operators.h"
#include "src/points/fine_grid.hpp"
#include "support/checks.h"
#include "support/sample_calls.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// For each window, at each precision of its arithmetic, the tightest tolerance that still gets it.
std::vector<Spec> each_window(Spec spec) {
  std::map<std::tuple<int32_t, int32_t, double>, Spec> tightest;
  for (const int32_t precision : kPrecisions) {
    if (spec.is_single() && precision == HEALFFT_F64) continue;
    spec.precision = precision;
    const double least = precision == HEALFFT_F32 ? 1e-6 : 2e-13;
    constexpr int kSteps = 500;
    for (int step = kSteps; step >= 0; --step) {
      spec.tolerance = std::min(1e-2, least * std::pow(1e-2 / least, static_cast<double>(step) / kSteps));
      const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_AUTO);
      const healfft::core::PlanSpec fine = healfft::core::with_fine_grid(healfft::capi::read_plan_desc(&desc));
      const auto window = fine.points.value_or(healfft::core::PointsSpec{}).window;
      tightest[{precision, window.width, window.beta}] = spec;
    }
  }
  std::vector<Spec> specs;
  specs.reserve(tightest.size());
  for (const auto& [window, found] : tightest) specs.push_back(found);
  return specs;
}

HEALFFT_SUITE(SmallPointPaths, in_each_arithmetic({{"scalar", {.lmax = 12}}, {"spin1", {.lmax = 12, .spin = 1}}}));

TEST_P(SmallPointPaths, EveryWindowOnOtherHardware) {
  for (const Spec& variant : each_window(at_points(spec(), mixed_points(60)))) {
    for (const int32_t simd : {2, 4}) {
      const Plan plan = tuned_plan(backend(), variant, {.tensor_cores = simd == 4, .widest_simd = simd});
      expect_operators_match_reference(plan, bare_call(2));
    }
  }
}

TEST_P(SmallPointPaths, SlabsAndSharedOrders) {
  Spec variant = at_points(spec(), mixed_points(60));
  variant.lmax = 70;
  expect_operators_match_reference(tuned_plan(backend(), variant, {.share_orders = true, .slab_bytes = 0}),
                                   bare_call(2));
}

HEALFFT_SUITE(PointWindows, on_both());

// A set may be a single point. The sectoral harmonic has one modulus all along the equator, so each point there has a
// relative error of its own, at any place in a cell. The error peaks a little below the highest frequency.
TEST_P(PointWindows, MeetTheirTightestToleranceAtTheWorstPoint) {
  PointList points;
  for (const double phi : random_values(100, 1, 0, 7)) points.add(std::numbers::pi / 2, phi);
  const Spec base = at_points({.lmax = 216, .field = HEALFFT_FIELD_COMPLEX}, points);
  const Call call = {.batch = 7};
  Values alm;
  Values expected;
  for (int64_t item = 0; item < call.batch; ++item) {
    const int64_t l = base.lmax - 2 * item;
    const Values harmonic = single_alm(base, 0, l, l);
    const Values values = reference::apply(base, Op::kInverse, harmonic);
    alm.insert(alm.end(), harmonic.begin(), harmonic.end());
    expected.insert(expected.end(), values.begin(), values.end());
  }
  const int64_t count = call.batch * points.size();
  for (const Spec& variant : each_window(base)) {
    const Values values = Plan(backend(), variant).run(Op::kInverse, alm, call);
    Values errors;
    for (int64_t i = 0; i < count; ++i) {
      errors.push_back(relative_error(piece(values, i, count), piece(expected, i, count)));
    }
    EXPECT_LE(max_magnitude(errors), error_bound(variant)) << variant;
  }
}

}  // namespace
}  // namespace healfft_test
