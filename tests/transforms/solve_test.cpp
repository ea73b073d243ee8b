// healfft_solve: its answers and its reports, against residuals that the reference computes.
#include <algorithm>
#include <cmath>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

struct Solution {
  Values alm;
  std::vector<healfft_solve_report> reports;
};

Solution solve(const Plan& plan, View maps, const Call& call = {}) {
  Job job(plan, Op::kSolve, maps, call);
  job.enqueue();
  return {job.result(), job.reports()};
}

struct Residuals {
  double plain;
  double normal;
};

Residuals true_residuals(const Spec& spec, View map, View alm, const Call& call = {}) {
  const Call factors = {.flags = call.flags, .pixel_factors = call.pixel_factors, .l_factors = call.l_factors};
  Values b = copy_of(map);
  for (size_t i = 0; i < b.size() && !call.pixel_factors.empty(); ++i) {
    b[i] *= call.pixel_factors[i / map_shape(spec).element_scalars % call.pixel_factors.size()];
  }
  const Values r = add_scaled(b, -1, reference::apply(spec, Op::kInverse, alm, factors));
  const Values normal_r = reference::apply(spec, Op::kInverseAdjoint, r, factors);
  const Values normal_b = reference::apply(spec, Op::kInverseAdjoint, b, factors);
  return {static_cast<double>(std::sqrt(map_product(spec, r, r) / map_product(spec, b, b))),
          static_cast<double>(std::sqrt(coefficient_product(spec, normal_r, normal_r) /
                                        coefficient_product(spec, normal_b, normal_b)))};
}

HEALFFT_SUITE(SolveField, on_both(field_cases(16, 32)));

TEST_P(SolveField, RecoversBandLimitedCoefficients) {
  const Values alm = random_alm(spec(), 2);
  const Values maps = reference::apply(spec(), Op::kInverse, alm, {.batch = 2});
  for (const int32_t precision : kPrecisions) {
    Call call = {.batch = 2, .in_gap = 1, .out_gap = 3};
    if (precision == HEALFFT_F32) call.solve.tolerance = 1e-5;
    const Solution solution = solve(Plan(backend(), with_precision(spec(), precision)), maps, call);
    // At lmax = 2 nside the normal equations have a condition number near 1.
    EXPECT_LE(relative_error(solution.alm, alm), 10 * call.solve.tolerance);
    for (const healfft_solve_report& report : solution.reports) {
      EXPECT_EQ(report.converged, 1);
      EXPECT_GT(report.iterations, 0);
      EXPECT_LT(report.iterations, 20);
      EXPECT_LE(report.normal_residual, call.solve.tolerance);
    }
  }
}

TEST_P(SolveField, MinimisesTheWeightedResidual) {
  Spec variant = spec();
  variant.nside = 4;
  variant.lmax = 8;
  variant.ordering = HEALFFT_ORDER_NESTED;
  if (!variant.is_complex()) variant.layout = kLayouts.at(variant.spin % kLayouts.size());
  const Call call = {
      .flags = HEALFFT_PIXEL_FACTORS_PER_COMPONENT | HEALFFT_L_FACTORS_PER_COMPONENT,
      .pixel_factors = random_values(map_shape(variant).components * variant.pixel_count(), 5, 0.5, 1.5),
      .l_factors = random_values(coefficient_shape(variant).components * (variant.lmax + 1), 6, 0.7, 1.3)};
  const Values map = random_input(variant, Op::kSolve);
  const Solution solution = solve(Plan(backend(), variant), map, call);
  const Residuals residuals = true_residuals(variant, map, solution.alm, call);
  EXPECT_EQ(solution.reports[0].converged, 1);
  EXPECT_LE(residuals.normal, call.solve.tolerance);
  EXPECT_NEAR(solution.reports[0].residual, residuals.plain, 1e-10);
  EXPECT_NEAR(solution.reports[0].normal_residual, residuals.normal, 1e-12);
}

constexpr Spec kPlain = {.nside = 8, .lmax = 20};

HEALFFT_SUITE(Solve, on_both());

TEST_P(Solve, StoppingEarlyIsReportedAndNoError) {
  const Plan plan(backend(), kPlain);
  const Values map = random_input(kPlain, Op::kSolve);
  for (const int64_t limit : {0, 1, 3}) {
    Call call;
    call.solve.max_iterations = limit;
    const Solution solution = solve(plan, map, call);
    const Residuals residuals = true_residuals(kPlain, map, solution.alm);
    EXPECT_EQ(solution.reports[0].converged, 0);
    EXPECT_EQ(solution.reports[0].iterations, limit);
    EXPECT_NEAR(solution.reports[0].residual, residuals.plain, 1e-10);
    EXPECT_NEAR(solution.reports[0].normal_residual, residuals.normal, 1e-10);
  }
}

TEST_P(Solve, ACutSkyInFloatsDoesNotConvergeByRunningOutOfIterations) {
  const Spec spec = with_precision({.nside = 8, .lmax = 16}, HEALFFT_F32);
  Call call = {.pixel_factors = Values(spec.pixel_count(), 0)};
  std::fill_n(call.pixel_factors.begin(), 656, 1);
  call.solve.tolerance = 1e-7;
  const Plan plan(backend(), spec);
  const Values map = random_input(spec, Op::kSolve);
  // By then the solution is large, and the problem is still not solved.
  for (const int64_t limit : {500, 550, 600, 650}) {
    call.solve.max_iterations = limit;
    const healfft_solve_report report = solve(plan, map, call).reports[0];
    EXPECT_EQ(report.iterations, limit);
    EXPECT_TRUE(report.converged == 0 || report.normal_residual < 1e-5) << report.normal_residual;
  }
}

TEST_P(Solve, DoesNotDivergeWhereFixedIterationDoes) {
  const Plan plan(backend(), {.nside = 8, .lmax = 32});
  const Values map = random_input(plan.spec(), Op::kSolve);
  EXPECT_GT(true_residuals(plan.spec(), map, plan.run(Op::kForward, map, {.iterations = 30})).plain, 100);
  double previous = 1;
  for (const int64_t limit : {1, 3, 30}) {
    Call call;
    call.solve.max_iterations = limit;
    const double residual = true_residuals(plan.spec(), map, solve(plan, map, call).alm).plain;
    EXPECT_LT(residual, previous) << limit << " iterations";
    previous = residual;
  }
}

TEST_P(Solve, WarmStartContinuesFromTheGivenCoefficients) {
  const Plan plan(backend(), kPlain);
  const Values map = random_input(kPlain, Op::kSolve);
  const Solution cold = solve(plan, map);
  Call warm = {.initial_output = add_scaled(cold.alm, 1e-7, random_alm(kPlain))};
  warm.solve.warm_start = 1;
  const Solution continued = solve(plan, map, warm);
  EXPECT_EQ(continued.reports[0].converged, 1);
  EXPECT_LT(continued.reports[0].iterations, cold.reports[0].iterations);
  EXPECT_LE(relative_error(continued.alm, cold.alm), 1e-9);

  warm.initial_output = cold.alm;
  warm.solve.tolerance = 1e-8;
  const Solution finished = solve(plan, map, warm);
  EXPECT_EQ(finished.reports[0].converged, 1);
  EXPECT_EQ(finished.reports[0].iterations, 0);
  EXPECT_LE(relative_error(finished.alm, cold.alm), error_bound(kPlain));
}

TEST_P(Solve, BatchItemsConvergeByThemselves) {
  const Plan plan(backend(), kPlain);
  const Values map = random_input(kPlain, Op::kSolve);
  Values maps = multiples_of(map, 4);
  std::fill_n(maps.begin() + std::ssize(map), map.size(), 0);
  maps[2 * map.size() + 5] = std::nan("");
  const Solution solution = solve(plan, maps, {.batch = 4});
  const Values expected = solve(plan, map).alm;
  for (const int item : {0, 3}) {
    EXPECT_EQ(solution.reports[item].converged, 1);
    EXPECT_LE(relative_error(piece(solution.alm, item, 4), scaled(expected, item_factor(item))), 1e-9);
  }
  EXPECT_EQ(solution.reports[1].converged, 1);
  EXPECT_EQ(solution.reports[1].iterations, 0);
  EXPECT_EQ(solution.reports[1].residual, 0);
  EXPECT_EQ(max_magnitude(piece(solution.alm, 1, 4)), 0);
  EXPECT_EQ(solution.reports[2].converged, 0);
}

TEST_P(Solve, MaskedUnseenPixelsPlayNoPart) {
  const Spec smooth = {.nside = 8, .lmax = 10};
  const Values alm = random_alm(smooth);
  Values map = reference::apply(smooth, Op::kInverse, alm);
  Call call = {.flags = HEALFFT_ZERO_UNSEEN, .pixel_factors = Values(map.size(), 1)};
  for (size_t pixel = 0; pixel < map.size(); pixel += 7) {
    map[pixel] = HEALFFT_UNSEEN;
    call.pixel_factors[pixel] = 0;
  }
  const Plan plan(backend(), smooth);
  EXPECT_LE(relative_error(solve(plan, map, call).alm, alm), 1e-8);

  call.pixel_factors.clear();
  const Values unmasked = solve(plan, map, call).alm;
  for (size_t pixel = 0; pixel < map.size(); pixel += 7) map[pixel] = 0;
  EXPECT_LE(relative_error(unmasked, solve(plan, map).alm), 1e-13);
}

TEST_P(Solve, WeightsIterationsAndWorkspacePlayNoPart) {
  const Values map = random_input(kPlain, Op::kSolve);
  const Values expected = solve(Plan(backend(), kPlain), map).alm;
  Spec weighted = kPlain;
  weighted.weights = HEALFFT_WEIGHTS_RING;
  const Call call = {.iterations = 2, .workspace = Workspace::kNone};
  EXPECT_TRUE(same_bits(solve(Plan(backend(), weighted), map, call).alm, expected));
}

TEST_P(SolveField, APerfectSinglePrecisionFitConvergesByDefault) {
  const Values alm = random_alm(spec());
  const Values map = reference::apply(spec(), Op::kInverse, alm);
  const Plan plan(backend(), with_precision(spec(), HEALFFT_F32));
  for (const Values& weights : {Values{}, random_values(spec().pixel_count(), 3, 0.5, 1.5)}) {
    const Solution solution = solve(plan, map, {.pixel_factors = weights});
    EXPECT_EQ(solution.reports[0].converged, 1);
    EXPECT_LE(relative_error(solution.alm, alm), 2e-6);
  }
}

TEST_P(Solve, AnyUnitsGiveTheSameAnswer) {
  struct Units {
    int32_t precision;
    double map;
    double weights;
    double beam;
  };
  const Spec tqu = {.nside = 8, .lmax = 12, .field = HEALFFT_FIELD_TQU, .spin = 2};
  const Values map = random_input(tqu, Op::kSolve);
  for (const double damping : {0.0, 3.0}) {
    Call plain = {.pixel_factors = random_values(tqu.pixel_count(), 5, 0.5, 1.5),
                  .l_factors = random_values(tqu.lmax + 1, 6, 0.7, 1.3)};
    plain.solve.damping = damping;
    const Values expected = solve(Plan(backend(), tqu), map, plain).alm;
    for (const Units units : std::initializer_list<Units>{{HEALFFT_F32, 1e-20, 1e20, 1},
                                                          {HEALFFT_F32, 1, 1e-25, 1},
                                                          {HEALFFT_F32, 1e-30, 1e-30, 1},
                                                          {HEALFFT_F32, 1e35, 1e35, 1e40},
                                                          {HEALFFT_F32, 1e-30, 1, 1e-60},
                                                          {HEALFFT_F64, 1e-170, 1, 1},
                                                          {HEALFFT_F64, 1e-300, 1e-300, 1},
                                                          {HEALFFT_F64, 1e305, 1e300, 1},
                                                          {HEALFFT_F64, 1, 1e200, 1e-250}}) {
      SCOPED_TRACE(testing::Message() << units.map << " " << units.weights << " " << units.beam << " " << damping);
      Call call = {.pixel_factors = scaled(plain.pixel_factors, units.weights),
                   .l_factors = scaled(plain.l_factors, units.beam)};
      call.solve.damping = damping * units.weights * units.beam;
      const Plan plan(backend(), with_precision(tqu, units.precision));
      for (const int32_t warm_start : {0, 1}) {
        call.solve.warm_start = warm_start;
        const Solution solution = solve(plan, scaled(map, units.map), call);
        EXPECT_EQ(solution.reports[0].converged, 1);
        EXPECT_LE(relative_error(scaled(solution.alm, units.beam / units.map), expected),
                  units.precision == HEALFFT_F32 ? 3e-5 : 1e-9);
        call.initial_output = scaled(solution.alm, 0.9);
      }
    }
  }
}

TEST_P(Solve, GarbageUnderAMaskPlaysNoPart) {
  const Spec smooth = {.nside = 8, .lmax = 10, .precision = HEALFFT_F32};
  const Values alm = random_alm(smooth);
  Values map = scaled(reference::apply(smooth, Op::kInverse, alm), 1e-20);
  Call call = {.pixel_factors = Values(map.size(), 1)};
  for (size_t pixel = 0; pixel < map.size(); pixel += 7) {
    map[pixel] = HEALFFT_UNSEEN;
    call.pixel_factors[pixel] = 0;
  }
  EXPECT_LE(relative_error(solve(Plan(backend(), smooth), map, call).alm, scaled(alm, 1e-20)), 2e-6);
}

TEST_P(Solve, TheMonitorSeesEachIterationAndCanStopTheCall) {
  const Plan plan(backend(), kPlain);
  const Values map = random_input(kPlain, Op::kSolve);
  const Solution alone = solve(plan, map);
  const Values maps = multiples_of(map, 3);
  std::vector<healfft_solve_report> seen;
  Call call = {.batch = 3, .initial_output = Values(3 * alone.alm.size(), 7)};
  call.solve.monitor_context = &seen;
  call.solve.monitor = [](void* context, int64_t item, const healfft_solve_report* so_far) -> int32_t {
    if (item == 0) static_cast<std::vector<healfft_solve_report>*>(context)->push_back(*so_far);
    return item == 1 && so_far->iterations == 2 ? 1 : 0;
  };
  Job job(plan, Op::kSolve, maps, call);
  EXPECT_TRUE(is_refusal(invoke(job.arguments()), {"monitor", "1", "2"}, HEALFFT_ERROR_INTERRUPTED));
  ASSERT_EQ(std::ssize(seen), alone.reports[0].iterations + 1);
  EXPECT_EQ(seen.front().residual, 1);
  EXPECT_NEAR(seen.back().residual, alone.reports[0].residual, 1e-10);
  const Values result = job.result();
  EXPECT_LE(relative_error(piece(result, 0, 3), scaled(alone.alm, item_factor(0))), 1e-9);
  for (const int item : {1, 2}) EXPECT_TRUE(same_bits(piece(result, item, 3), piece(call.initial_output, item, 3)));
}

TEST_P(Solve, OptionsOfTheFirstReleaseStillWork) {
  const Plan plan(backend(), kPlain);
  const Values map = random_input(kPlain, Op::kSolve);
  Call call;
  call.solve.struct_size = 24;
  call.solve.damping = 100;  // past the end of that struct
  EXPECT_TRUE(same_bits(solve(plan, map, call).alm, solve(plan, map).alm));
}

TEST_P(Solve, CallOptionsAndReportsMayBeNull) {
  const Plan plan(backend(), kPlain);
  const Values map = random_input(kPlain, Op::kSolve);
  Job job(plan, Op::kSolve, map);
  check(healfft_solve(nullptr, plan.get(), job.input().buffer().data(), job.output().buffer().data(), nullptr, nullptr,
                      nullptr));
  EXPECT_TRUE(same_bits(job.result(), solve(plan, map).alm));
}

}  // namespace
}  // namespace healfft_test
