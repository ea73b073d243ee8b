// healfft_mpi_solve takes the steps of one process.
#include <algorithm>
#include <cmath>

#include "mpi/split_plan.h"
#include "mpi/traffic.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

Call with_steps(Call call, int64_t steps) {
  call.solve.max_iterations = steps;
  call.solve.tolerance = 0;
  return call;
}

HEALFFT_SUITE(SmallSolve,
              on_both({{"scalar", {.nside = 6, .lmax = 13}},
                       {"idle_ranks", {.nside = 1, .lmax = 2}},
                       {"tqu", {.nside = 4, .lmax = 9, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"gradient_f32",
                        {.nside = 5, .lmax = 9, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_GRADIENT, .spin = 1}},
                       {"holes", on_grid({.lmax = 7, .layout = HEALFFT_ALM_REAL_PACKED},
                                         with_shuffled_offsets(named_grid(HEALFFT_GRID_FEJER_1, 12, 15), 5))}}));

TEST_P(SmallSolve, ConvergesAndGivesEveryRankTheReportOfOneProcess) {
  const SplitPlan plan(backend(), spec());
  const Plan whole(backend(), spec());
  Call call = {.batch = 2};
  call.solve.tolerance = spec().precision == HEALFFT_F32 ? 1e-4 : 1e-9;
  const Values maps = random_input(spec(), Op::kSolve, 2);
  Job alone(whole, Op::kSolve, maps, call);
  alone.enqueue();
  const SplitJob job(plan, Op::kSolve, maps, call);
  EXPECT_LE(error_over_ranks(job.run(), plan.share_of(Kind::kAlm, alone.result())), 10 * call.solve.tolerance);
  for (int64_t item = 0; item < 2; ++item) {
    const healfft_solve_report& report = job.reports()[item];
    EXPECT_EQ(report.converged, 1);
    EXPECT_NEAR(report.iterations, alone.reports()[item].iterations, 1);
    EXPECT_NEAR(report.residual, alone.reports()[item].residual, call.solve.tolerance);
    const Values own = {static_cast<double>(report.iterations), report.residual, report.normal_residual};
    EXPECT_TRUE(same_bits(own, from_rank(0, own)));
  }
}

TEST_P(SmallSolve, MatchesWithEveryOptionInAnySplit) {
  Call call = with_steps({.flags = HEALFFT_ZERO_UNSEEN | HEALFFT_PIXEL_FACTORS_PER_COMPONENT,
                          .batch = 2,
                          .in_gap = world_rank(),
                          .out_gap = 3,
                          .pixel_factors = random_values(map_shape(spec()).scalars(), 5, 5e3, 15e3),
                          .l_factors = random_values(spec().lmax + 1, 6, 0.5, 1.5)},
                         3);
  call.solve.damping = 2e4;
  const Plan whole(backend(), spec());
  for (const Split& split : awkward_splits(spec())) {
    const SplitPlan plan(backend(), spec(), split);
    expect_matches_one_process(plan, whole, Op::kSolve, world_rank() % 2 == 0 ? from_host(call) : call);
  }
  Call warm = with_steps({.workspace = Workspace::kNone}, 2);
  warm.solve.warm_start = 1;
  expect_matches_one_process(SplitPlan(backend(), spec()), whole, Op::kSolve, warm);
}

HEALFFT_SUITE(BadSplitSolve, on_both({{"scalar", {.nside = 4, .lmax = 9}}}));

TEST_P(BadSplitSolve, ANanOnOneRankFailsToConvergeOnAll) {
  const SplitPlan plan(backend(), spec());
  Values map = random_input(spec(), Op::kSolve);
  map.back() = NAN;
  const SplitJob job(plan, Op::kSolve, map);
  EXPECT_FALSE(all_finite(job.run()));
  EXPECT_EQ(job.reports()[0].converged, 0);
}

TEST_P(BadSplitSolve, OneRanksMonitorStopsAllAndEarlierItemsAreComplete) {
  const SplitPlan plan(backend(), spec());
  const Values maps = random_input(spec(), Op::kSolve, 2);
  for (const int64_t steps : {0, 2}) {
    const Call plain = with_steps({.batch = 2}, steps);
    Call call = world_rank() % 2 == 0 ? from_host(plain) : plain;
    if (world_rank() == last_rank()) {
      call.solve.monitor_context = &call;
      call.solve.monitor = [](void* own, int64_t item, const healfft_solve_report* so_far) -> int32_t {
        return item == 1 && so_far->iterations == static_cast<Call*>(own)->solve.max_iterations;
      };
    }
    const SplitJob job(plan, Op::kSolve, maps, call);
    EXPECT_TRUE(
        is_refusal_everywhere(invoke(job.arguments()), {rank_name(last_rank()), "monitor"}, HEALFFT_ERROR_INTERRUPTED));
    const Values stopped = job.output().read();
    EXPECT_TRUE(same_bits(piece(stopped, 0, 2), piece(SplitJob(plan, Op::kSolve, maps, plain).run(), 0, 2)));
    EXPECT_TRUE(std::ranges::all_of(piece(stopped, 1, 2), [](double value) { return std::isnan(value); }));
  }
}

TEST_P(BadSplitSolve, AFailedTransferStopsEveryRank) {
  const SplitPlan plan(backend(), spec());
  const SplitJob job(plan, Op::kSolve, random_input(spec(), Op::kSolve));
  for (const int64_t failing : {0, 3}) {
    const TrafficWatch traffic({.failing_transfer = world_rank() == last_rank() ? failing : -1});
    EXPECT_TRUE(is_refusal_everywhere(invoke(job.arguments()), {rank_name(last_rank()), "MPI_Alltoallv"},
                                      HEALFFT_ERROR_BACKEND_FAILURE));
    EXPECT_EQ(traffic->all_to_alls, failing + 1);
  }
  EXPECT_TRUE(job.wrote_nothing());
}

TEST_P(BadSplitSolve, ArgumentsThatAreWrongOrDiffer) {
  using A = SplitArguments;
  const SplitPlan plan(backend(), spec());
  const SplitJob job(
      plan, Op::kSolve, random_input(spec(), Op::kSolve),
      {.pixel_factors = random_values(spec().pixel_count(), 2), .l_factors = Values(spec().lmax + 1, 2)});
  const auto expect_blamed = [&](const std::function<void(A&)>& spoil, const std::string& word,
                                 healfft_status expected = HEALFFT_ERROR_INVALID_ARGUMENT) {
    A arguments = job.arguments();
    if (world_rank() == last_rank()) spoil(arguments);
    EXPECT_TRUE(is_refusal_everywhere(invoke(arguments), {rank_name(last_rank()), word}, expected));
    EXPECT_TRUE(job.wrote_nothing());
  };
  expect_blamed([](A& a) { a.call.flags = HEALFFT_ACCUMULATE; }, "ACCUMULATE");
  expect_blamed([](A& a) { a.options.damping = -1; }, "damping");
  expect_blamed([](A& a) { a.in = nullptr; }, "map");
  expect_blamed([](A& a) { --a.call.workspace_bytes; }, "workspace_bytes", HEALFFT_ERROR_WORKSPACE_TOO_SMALL);
  if (world_size() == 1) return;
  expect_blamed([](A& a) { a.call.batch = 0; }, "batch");
  expect_blamed([](A& a) { a.options.warm_start = 1; }, "warm_start");
  expect_blamed([](A& a) { a.options.max_iterations = 7; }, "max_iterations");
  expect_blamed([](A& a) { a.options.tolerance = 1e-3; }, "tolerance");
  expect_blamed([](A& a) { a.options.damping = 1; }, "damping");
  expect_blamed([](A& a) { a.options.preconditioner = HEALFFT_PRECONDITIONER_NONE; }, "preconditioner");
  expect_blamed([](A& a) { a.call.pixel_factors = nullptr; }, "pixel_factors");
  expect_blamed([](A& a) { a.call.l_factors = nullptr; }, "l_factors");
  expect_blamed([](A& a) { a.op = Op::kForward; }, "healfft_mpi_solve");
}

HEALFFT_SUITE(LargeSolve, on_cuda({{"spin2", {.nside = 512, .lmax = 1024, .spin = 2}}}));

TEST_P(LargeSolve, Matches) {
  expect_matches_one_process(SplitPlan(backend(), spec()), Plan(backend(), spec()), Op::kSolve, with_steps({}, 3));
}

}  // namespace
}  // namespace healfft_test
