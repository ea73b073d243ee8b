// Synthesis at points and its adjoint, against direct sums.
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/sample_calls.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using std::numbers::pi;

constexpr std::array kDirections = {Op::kInverse, Op::kInverseAdjoint};

// From the loosest to the tightest, which 0 stands for. No window serves a range as short as a decade.
Values tolerances(int32_t precision, int steps_in_a_decade) {
  Values all;
  for (int step = 2 * steps_in_a_decade; step < (precision == HEALFFT_F32 ? 6 : 13) * steps_in_a_decade; ++step) {
    all.push_back(1 / std::pow(10, static_cast<double>(step) / steps_in_a_decade));
  }
  all.push_back(0);
  return all;
}

template <class Body>
void for_each_tolerance(Spec spec, int steps_in_a_decade, Body body) {
  for (const int32_t precision : kPrecisions) {
    for (const double tolerance : tolerances(precision, steps_in_a_decade)) {
      spec.precision = precision;
      spec.tolerance = tolerance;
      body(spec);
    }
  }
}

Cases scalar_and_spin(int64_t lmax) {
  return {{"scalar", {.lmax = lmax}},
          {"spin1", {.lmax = lmax, .spin = 1}},
          {"tqu", {.lmax = lmax, .field = HEALFFT_FIELD_TQU, .spin = 2}}};
}

HEALFFT_SUITE(SmallPoints, on_both(field_cases(0, 13)));

TEST_P(SmallPoints, EveryOption) {
  for (size_t i = 0; i < kLayouts.size(); ++i) {
    const size_t turn = i + std::abs(spec().spin);
    const PointList points = turn / 2 % 2 == 0 ? mixed_points(70) : as_floats(mixed_points(70));
    Spec variant = at_points(with_precision(spec(), kPrecisions.at(turn % 2)), points);
    variant.mmax = i == 0 ? 6 : -1;
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(i);
    variant.strategy = kStrategies.at(turn % 3);
    expect_operators_match_reference(Plan(backend(), variant), with_every_option(variant));
  }
}

TEST_P(SmallPoints, AwkwardPlaces) {
  const PointList points = with_rotations(awkward_points());
  expect_operators_match_reference(Plan(backend(), at_points(spec(), points)), bare_call(3));
  // The float nearest to pi is past the pole.
  expect_operators_match_reference(Plan(backend(), at_points(spec(), as_floats(points))), bare_call(3));
}

TEST_P(SmallPoints, NoPoints) {
  const Plan plan(backend(), at_points(spec(), {}));
  EXPECT_EQ(healfft_points_check(nullptr, plan.points()), HEALFFT_SUCCESS);
  const Values alm = random_alm(plan.spec(), 2);
  for (Call call : {bare_call(2), from_host({.batch = 2})}) {
    EXPECT_TRUE(plan.run(Op::kInverse, alm, call).empty());
    EXPECT_EQ(max_magnitude(plan.run(Op::kInverseAdjoint, {}, call)), 0);
    EXPECT_EQ(max_magnitude(plan.run(Op::kSolve, {}, call)), 0);
    call.flags |= HEALFFT_ACCUMULATE;
    call.initial_output = alm;
    EXPECT_EQ(plan.run(Op::kInverseAdjoint, {}, call), alm);
  }
}

HEALFFT_SUITE(SmallPointSets, on_both(scalar_and_spin(11)));

TEST_P(SmallPointSets, EveryWindow) {
  const Spec base = at_points(spec(), mixed_points(100));
  for (const Op op : kDirections) {
    const Values input = random_input(base, op);
    const Values expected = reference::apply(base, op, input);
    for_each_tolerance(base, 1, [&](const Spec& variant) {
      EXPECT_LE(relative_error(Plan(backend(), variant).run(op, input, bare_call(1)), expected), error_bound(variant))
          << describe(variant, op);
    });
  }
}

// The batch gives a few points enough values for a relative error.
TEST_P(SmallPointSets, AnyCountAndBatch) {
  for (const int64_t count : {1, 2, 7, 8, 9, 31, 33, 129, 257}) {
    Spec variant = at_points(spec(), random_points(count, count));
    variant.batch_hint = count % 2 == 0 ? 8 : 1;
    expect_operators_match_reference(Plan(backend(), variant), bare_call(count < 30 ? 9 : count % 4));
  }
}

// More points share a cell than a run of the adjoint holds, beside rows with none.
TEST_P(SmallPointSets, CoincidentAndClusteredPoints) {
  for (const PointList& points :
       {clustered_points(400, 1, 2, 0), clustered_points(400, 0, 0, 0), clustered_points(400, pi, 2 * pi, 0),
        clustered_points(400, 2, -0.01, 0.02), joined(clustered_points(300, 0.3, 5, 1e-9), random_points(100))}) {
    Spec variant = at_points(spec(), with_rotations(points));
    variant.tolerance = 1e-9;
    expect_operators_match_reference(Plan(backend(), variant), bare_call(4));
  }
}

TEST_P(SmallPointSets, SeveralShareAPlanAndAreFilledAnew) {
  const Spec first = at_points(spec(), with_rotations(random_points(150, 1), 1));
  const Spec second = at_points(spec(), with_rotations(clustered_points(150, 2, 6, 1), 2));
  const Plan plan(backend(), first);
  for (const Call& placed :
       {Call{.placement = {.misaligned = true}}, Call{.workspace = Workspace::kNone}, from_host({})}) {
    PointSet set(plan.get(), backend(), *second.points, placed);
    for (const Spec& held : {second, first, second}) {
      set.replace(*held.points);
      check(set.fill());
      set.positions().buffer().clear();  // They are not needed any more.
      for (const Op op : kDirections) {
        const Values input = random_input(held, op);
        const Values output = plan.run(op, input, {.points = set.get()});
        EXPECT_LE(relative_error(output, reference::apply(held, op, input)), error_bound(held)) << op << placed;
        EXPECT_EQ(same_bits(output, plan.run(op, input)), held.points == first.points) << op << placed;
      }
    }
  }
}

TEST_P(SmallPointSets, RotationsGoWithTheFillThatGaveThem) {
  const Spec plain = at_points(spec(), random_points(40));
  const Plan plan(backend(), plain);
  const PointSet set(plan.get(), backend(), with_rotations(*plain.points));
  check(set.fill());
  SetArguments without = set.arguments();
  without.rotations = nullptr;
  check(invoke(without));
  expect_operators_match_reference(plan, {.points = set.get()});
}

TEST_P(SmallPointSets, SolveFindsTheCoefficients) {
  for (const int32_t precision : kPrecisions) {
    Spec variant = at_points(with_precision(spec(), precision), mixed_points(400));
    variant.lmax = 6;
    const Values alm = random_alm(variant, 2);
    Call call = bare_call(2);
    const Values values = reference::apply(variant, Op::kInverse, alm, call);
    call.pixel_factors = random_values(variant.pixel_count(), 5, 0.5, 1.5);
    call.solve.tolerance = precision == HEALFFT_F64 ? 1e-12 : 1e-6;
    EXPECT_LE(relative_error(Plan(backend(), variant).run(Op::kSolve, values, call), alm), 20 * call.solve.tolerance);
  }
}

// At this lmax the fine grid is as coarse as the planner ever makes it, along both axes.
constexpr int64_t kTightLmax = 216;

HEALFFT_SUITE(PointTolerances, on_both({{"scalar", {.lmax = kTightLmax}},
                                        {"spin1", {.lmax = kTightLmax, .spin = 1}},
                                        {"spin2", {.lmax = kTightLmax, .spin = 2}},
                                        {"spin3", {.lmax = kTightLmax, .spin = 3}}}));

Values only_at_lmax(const Spec& spec, Values alm) {
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  for (size_t i = 0; i < alm.size(); ++i) alm[i] = degrees[i] == spec.lmax ? alm[i] : 0;
  return alm;
}

// The window errs most at the highest frequency, which these put along theta, along phi, and in every direction.
TEST_P(PointTolerances, HoldForFlatSpectraAndAtLmax) {
  const Spec base = at_points(spec(), mixed_points(300));
  const std::array inputs = {random_alm(base), only_at_lmax(base, random_alm(base)), single_alm(base, 0, base.lmax, 0),
                             single_alm(base, 0, base.lmax, base.lmax)};
  std::vector<Values> expected;
  expected.reserve(inputs.size());
  for (const Values& alm : inputs) expected.push_back(reference::apply(base, Op::kInverse, alm));
  const Values values = random_input(base, Op::kInverseAdjoint);
  const Values sums = reference::apply(base, Op::kInverseAdjoint, values);
  for_each_tolerance(base, spec().spin == 0 ? 2 : 1, [&](const Spec& variant) {
    SCOPED_TRACE(variant);
    const Plan plan(backend(), variant);
    for (size_t i = 0; i < inputs.size(); ++i) {
      EXPECT_LE(relative_error(plan.run(Op::kInverse, inputs.at(i)), expected[i]), error_bound(variant))
          << "input " << i;
    }
    const Values adjoint = plan.run(Op::kInverseAdjoint, values);
    EXPECT_LE(relative_error(adjoint, sums), error_bound(variant));
    EXPECT_LE(relative_error(only_at_lmax(base, adjoint), only_at_lmax(base, sums)), error_bound(variant));
    expect_adjoint_pairs(plan);
  });
}

HEALFFT_SUITE(Points, on_both());

TEST_P(Points, LmaxFromZero) {
  const Spec base = at_points({}, mixed_points(60));
  for (const int64_t lmax : {0, 1, 2, 3, 4, 5, 8, 17, 33, 64}) {
    for (int32_t spin = 0; spin <= std::min<int64_t>(lmax, 3); ++spin) {
      Spec variant = base;
      variant.lmax = lmax;
      variant.mmax = (lmax + spin) % 3 == 0 ? lmax / 4 : lmax;
      variant.spin = spin;
      variant.tolerance = (lmax + spin) % 2 == 0 ? 0 : 1e-2;
      expect_operators_match_reference(Plan(backend(), variant), {.batch = lmax < 4 ? 8 : 1});
    }
  }
}

TEST_P(Points, HighSpins) {
  for (const Spec& high : {Spec{.lmax = 70, .spin = 9}, Spec{.lmax = 70, .spin = 45}, Spec{.lmax = 30, .spin = 30},
                           Spec{.lmax = 70, .field = HEALFFT_FIELD_COMPLEX, .spin = -32}}) {
    expect_operators_match_reference(Plan(backend(), at_points(high, mixed_points(100))));
  }
}

TEST_P(Points, AnyOptionsMatchDirectSumsAndAreAdjoint) {
  Random random(31);
  for (int draw = 0; draw < 100; ++draw) {
    const Plan plan(backend(), draw_points_spec(random));
    const Call call = draw_call(random, plan.spec());
    expect_operators_match_reference(plan, draw % 3 == 0 ? from_host(call) : call);
    expect_adjoint_pairs(plan, draw_linear_call(random, plan.spec()));
  }
}

// The gradient of the cost is zero there. There are fewer points than coefficients, so the damping matters.
TEST_P(Points, DampedSolveMeetsTheNormalEquations) {
  for (const Spec& field : {Spec{.lmax = 9, .spin = 2}, Spec{.lmax = 9, .field = HEALFFT_FIELD_COMPLEX, .spin = -1}}) {
    const Spec variant = at_points(field, mixed_points(50));
    const Values values = random_input(variant, Op::kSolve);
    Call call = {.pixel_factors = random_values(variant.pixel_count(), 5, 0.5, 2),
                 .l_factors = random_values(variant.lmax + 1, 6, 0.2, 1)};
    call.solve.damping = 2;
    call.solve.tolerance = 1e-12;
    const Plan plan(backend(), variant);
    for (const Call& placed : {call, from_host(call)}) {
      const Values alm = plan.run(Op::kSolve, values, placed);
      Values residual = scaled(reference::apply(variant, Op::kInverse, alm, call), -1);
      const size_t scalars = map_shape(variant).element_scalars;
      for (size_t i = 0; i < values.size(); ++i) {
        residual[i] += call.pixel_factors[i / scalars % call.pixel_factors.size()] * values[i];
      }
      EXPECT_LE(relative_error(reference::apply(variant, Op::kInverseAdjoint, residual, call), scaled(alm, 4)), 1e-10);
    }
  }
}

TEST_P(Points, BitsDoNotDependOnTheRunTheWorkspaceOrTheThreads) {
  const PointList points = with_rotations(joined(random_points(40000), clustered_points(40000, 1, 1, 0.01)));
  Spec variant = at_points({.lmax = 40, .field = HEALFFT_FIELD_TQU, .spin = 2, .tolerance = 1e-7}, points);
  for (const Op op : kDirections) {
    const Values input = random_input(variant, op);
    variant.threads = 1;
    const Values first = Plan(backend(), variant).run(op, input);
    EXPECT_TRUE(all_finite(first));
    for (const int32_t threads : {0, 3, 19}) {
      variant.threads = threads;
      const Call call = {.workspace = threads == 3 ? Workspace::kNone : Workspace::kUninitialised};
      EXPECT_TRUE(same_bits(Plan(backend(), variant).run(op, input, call), first)) << describe(variant, op, call);
    }
  }
}

TEST_P(Points, ANanStaysInItsBatchItem) {
  const Plan plan(backend(), at_points({.lmax = 9, .spin = 2}, mixed_points(200)));
  for (const Op op : kDirections) {
    Values input = random_input(plan.spec(), op, 3);
    const Values clean = plan.run(op, input, {.batch = 3});
    input.at(input.size() / 3 + 8) = NAN;
    const Values output = plan.run(op, input, {.batch = 3});
    EXPECT_FALSE(all_finite(piece(output, 1, 3))) << op;
    for (const int64_t item : {0, 2}) EXPECT_TRUE(same_bits(piece(output, item, 3), piece(clean, item, 3))) << op;
  }
}

TEST_P(Points, SpectraTakeSuchPlans) {
  for (const int32_t transform : {HEALFFT_TRANSFORM_POINTS, HEALFFT_TRANSFORM_ROTATION}) {
    const Plan plan(backend(), {.transform = transform, .lmax = 9, .field = HEALFFT_FIELD_TQU, .spin = 2});
    for (const Function function : {Function::kAlm2cl, Function::kAlmxfl, Function::kGaussBeam, Function::kSynalm}) {
      expect_matches_reference(plan, random_call(plan.spec(), function, {.batch = 2}));
    }
    const int64_t alm_bytes = 8 * coefficient_shape(plan.spec()).scalars();
    EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), plan.spec().is_rotation() ? alm_bytes : 0);
    EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES), alm_bytes);
    EXPECT_GT(plan.query(HEALFFT_QUERY_FLOPS), 0);
  }
}

}  // namespace
}  // namespace healfft_test
