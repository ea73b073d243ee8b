// Single arithmetic meets its bound on every ring, in any units and for any spectrum. Large and random tests cover it
// too.
#include <algorithm>
#include <cmath>
#include <limits>

#include "reference/grid.h"
#include "reference/operators.h"
#include "support/checks.h"
#include "support/point_list.h"
#include "support/sample_calls.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

Cases in_single(Cases cases) {
  for (Case& test_case : cases) test_case.spec = in_single_arithmetic(test_case.spec);
  return cases;
}

// The CPU runs the code of the default, so one field is enough there.
HEALFFT_SUITE(SmallSingleArithmetic, in_single(on_both({{"plain", {.nside = 4, .lmax = 9}}}, field_cases(16, 21))));

TEST_P(SmallSingleArithmetic, EveryBatchSize) {
  const Plan plan(backend(), spec());
  for (const int64_t batch : {1, 2, 3, 5, 8}) {
    for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_reference(plan, op, bare_call(batch));
  }
  expect_adjoint_pairs(plan);
}

TEST_P(SmallSingleArithmetic, EveryOption) {
  for (const int32_t layout : kLayouts) {
    Spec variant = spec();
    variant.nside = 4;
    variant.lmax = 12;
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : layout;
    variant.transform = layout == HEALFFT_ALM_L_MAJOR ? HEALFFT_TRANSFORM_LEGENDRE : HEALFFT_TRANSFORM_SHT;
    expect_operators_match_reference(Plan(backend(), variant), with_every_option(variant));
  }
}

TEST_P(SmallSingleArithmetic, GridsAndPoints) {
  const Grid awkward = with_any_phi0s(listed_grid(awkward_thetas(), {1, 6, 15}));
  for (const Spec& variant :
       {on_grid(spec(), awkward), on_grid(spec(), named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 23, 44)),
        at_points(spec(), mixed_points(200))}) {
    expect_operators_match_reference(Plan(backend(), variant), with_every_option(variant));
  }
}

TEST_P(SmallSingleArithmetic, SolveInAnyUnits) {
  const Plan plan(backend(), spec());
  for (const double unit : {1e-20, 1.0, 1e20}) {
    const Values alm = scaled(random_alm(spec()), unit);
    Call call = bare_call(1);
    const Values maps = plan.run(Op::kInverse, alm, call);
    call.solve.tolerance = 1e-6;
    call.pixel_factors = scaled(random_values(spec().pixel_count(), 5, 0.9, 1.1), 1 / unit);
    EXPECT_LE(relative_error(plan.run(Op::kSolve, maps, call), alm), 1e-5) << "in units of " << unit;
  }
}

HEALFFT_SUITE(SingleArithmetic, on_both());

TEST_P(SingleArithmetic, FactorsAreRoundedToFloats) {
  const Spec spec = in_single_arithmetic({.nside = 2, .lmax = 7});
  const Plan plan(backend(), spec);
  Call call{.l_factors = {-3e-30, 0, 1e-300, 1 - 1e-12, -0.1, 2e30, 1e-37, 1}};
  const Values map = scaled(random_input(spec, Op::kForward), 1e5);
  const Values plain = plan.run(Op::kForward, map);
  const Values filtered = plan.run(Op::kForward, map, call);
  for (int64_t l = 0; l <= spec.lmax; ++l) {
    const int64_t at = alm_scalar(spec, 0, l, 0);
    EXPECT_FLOAT_EQ(static_cast<float>(filtered[at]), static_cast<float>(call.l_factors[l] * plain[at])) << "l = " << l;
  }
  call.l_factors[1] = std::numeric_limits<double>::quiet_NaN();
  call.l_factors[2] = -std::numeric_limits<double>::infinity();
  const Values spoilt = plan.run(Op::kForward, map, call);
  EXPECT_TRUE(std::isnan(spoilt[alm_scalar(spec, 0, 1, 0)]));
  EXPECT_EQ(spoilt[alm_scalar(spec, 0, 2, 0)], call.l_factors[2] * plain[alm_scalar(spec, 0, 2, 0)]);
}

// Equal terms round the same way each time.
TEST_P(SingleArithmetic, AMillionEqualPointsAddUp) {
  constexpr int64_t kCount = 1 << 20;
  PointList points;
  points.add(1.1, 2.3);
  const Spec one = in_single_arithmetic(at_points({.lmax = 20}, points));
  while (points.size() < kCount) points.add(1.1, 2.3);
  const Values sum = Plan(backend(), at_points(one, points)).run(Op::kInverseAdjoint, Values(kCount, 0.75));
  EXPECT_LE(relative_error(sum, reference::apply(one, Op::kInverseAdjoint, Values{0.75 * kCount})), error_bound(one));
}

// Each scalar of random a_lm, times amplitude(l).
template <class Amplitude>
Values shaped_alm(const Spec& spec, Amplitude amplitude) {
  Values alm = random_alm(spec);
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  for (size_t i = 0; i < alm.size(); ++i)
    alm[i] = static_cast<float>(alm[i] * amplitude(static_cast<double>(degrees[i])));
  return alm;
}

// A plateau and a damping tail that falls as far as the CMB's by l = 4096.
double cmb_amplitude(double l) { return l < 2 ? 0 : std::exp(-l / 800) / l; }

Values powers(const Spec& spec, View alm) {
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  const int64_t scalars = coefficient_shape(spec).component_scalars();
  Values sums(coefficient_shape(spec).components * (spec.lmax + 1));
  for (int64_t i = 0; i < std::ssize(alm); ++i) {
    if (degrees[i] >= 0) sums[i / scalars * (spec.lmax + 1) + degrees[i]] += alm[i] * alm[i];
  }
  return sums;
}

Case sized(int64_t nside, int64_t lmax, int32_t spin, int64_t batch_hint = 1) {
  return {"nside" + std::to_string(nside) + "_lmax" + std::to_string(lmax) + "_spin" + std::to_string(spin),
          {.nside = nside, .lmax = lmax, .spin = spin, .batch_hint = batch_hint}};
}

// The bound is tightest at lmax 400. An f64 plan, which the long-double sums vouch for, lets every ring be checked.
HEALFFT_SUITE(LargeSingleArithmetic,
              on_cuda({sized(256, 400, 0),
                       sized(256, 400, 2),
                       sized(256, 400, 3),
                       sized(128, 383, 0, 4),
                       sized(128, 383, 1),
                       sized(1024, 400, 0),
                       sized(512, 1535, 0),
                       sized(512, 1024, 2),
                       sized(512, 1024, 5),
                       sized(1024, 4096, 0),
                       {"gauss", on_grid({.lmax = 399}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 400, 800))},
                       {"cc", on_grid({.lmax = 359}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 721, 1440))},
                       {"cc_spin1",
                        on_grid({.lmax = 719, .spin = 1}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 721, 1440))}}));

TEST_P(LargeSingleArithmetic, EveryRingInAnyUnits) {
  const Spec single = in_single_arithmetic(spec());
  const Plan exact(backend(), spec());
  const Plan plan(backend(), single);
  const auto top = static_cast<double>(spec().lmax - 1);
  for (const Values& alm :
       {shaped_alm(spec(), [](double) { return 1e-20; }), shaped_alm(spec(), [](double) { return 1e20; }),
        shaped_alm(spec(), [](double l) { return 1e-20 * cmb_amplitude(l); }),
        shaped_alm(spec(), [&](double l) { return l < top ? 0 : 1; })}) {
    SCOPED_TRACE(testing::Message() << "a_lm up to " << max_magnitude(alm));
    const Values expected = exact.run(Op::kInverse, alm);
    const Values maps = plan.run(Op::kInverse, alm);
    EXPECT_LE(relative_error(maps, expected), error_bound(single));
    double worst = 0;
    for (int64_t number = 1; number <= spec().ring_count(); ++number) {
      const reference::Ring ring = reference::ring_of(spec(), number);
      const auto pixels_of = [&](View all) { return all.subspan(ring.first_pixel, ring.pixel_count); };
      worst = std::max(worst, relative_error(pixels_of(maps), pixels_of(expected)));
    }
    EXPECT_LE(worst, ring_error_bound(single));
    EXPECT_LE(relative_error(plan.run(Op::kForward, maps), exact.run(Op::kForward, maps)), error_bound(single));
  }
}

TEST_P(LargeSingleArithmetic, SteepSpectraKeepEachDegree) {
  const Plan exact(backend(), spec());
  const Plan plan(backend(), in_single_arithmetic(spec()));
  const Values alm = shaped_alm(spec(), cmb_amplitude);
  const Values expected = powers(spec(), exact.run(Op::kForward, exact.run(Op::kInverse, alm)));
  const Values actual = powers(spec(), plan.run(Op::kForward, plan.run(Op::kInverse, alm)));
  for (int64_t i = 0; i < std::ssize(actual); ++i) {
    const int64_t l = i % (spec().lmax + 1);
    if (l < 2) continue;
    ASSERT_NEAR(actual[i], expected[i], 1e-3 * expected[i]) << "l = " << l;
  }
}

TEST_P(LargeSingleArithmetic, RepeatsItsBits) {
  const Spec single = in_single_arithmetic(spec());
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const Values input = random_input(single, op);
    EXPECT_TRUE(same_bits(Plan(backend(), single).run(op, input), Plan(backend(), single).run(op, input)));
  }
}

}  // namespace
}  // namespace healfft_test
