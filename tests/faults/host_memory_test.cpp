// Each host allocation of the library fails in turn.
#include <malloc.h>

#include <functional>

#include "faults/allocation_watch.h"
#include "support/checks.h"
#include "support/deflection_job.h"
#include "support/sample_grids.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

struct Outcome {
  healfft_status status;
  int64_t attempts;
  int64_t leaks;
};

using Action = std::function<healfft_status()>;

Outcome watch(int32_t backend, int64_t failing, const Action& action) {
  const AllocationWatch watching(failing, backend == HEALFFT_BACKEND_CUDA);
  const healfft_status status = action();
  return {status, AllocationWatch::attempts(), AllocationWatch::still_allocated()};
}

// Returns the number of allocations.
int64_t expect_each_failure_is_clean(int32_t backend, const Action& action) {
  check(action());
  const Outcome whole = watch(backend, -1, action);
  EXPECT_EQ(whole.status, HEALFFT_SUCCESS);
  EXPECT_EQ(whole.leaks, 0);
  for (int64_t failing = 0; failing < whole.attempts && !testing::Test::HasFailure(); ++failing) {
    const Outcome outcome = watch(backend, failing, action);
    EXPECT_TRUE(is_refusal(outcome.status, {"memory"}, HEALFFT_ERROR_OUT_OF_MEMORY)) << "allocation " << failing;
    EXPECT_EQ(outcome.leaks, 0) << "allocation " << failing;
  }
  return whole.attempts;
}

healfft_status create_and_destroy(const healfft_plan_desc& desc) {
  healfft_plan* plan = nullptr;
  const healfft_status status = healfft_plan_create(&desc, &plan);
  healfft_plan_destroy(plan);
  return status;
}

Cases each_kind_of_plan() {
  return {{"scalar", {.nside = 4, .lmax = 8, .weights = HEALFFT_WEIGHTS_RING}},
          {"tqu", {.nside = 16, .lmax = 8, .field = HEALFFT_FIELD_TQU, .spin = 2, .ordering = HEALFFT_ORDER_NESTED}},
          {"complex", {.nside = 3, .lmax = 6, .field = HEALFFT_FIELD_COMPLEX, .spin = -3}},
          {"subsets", {.lmax = 8, .spin = 2, .rings = {2, 8, 9}, .orders = {1, 2, 5}}},
          {"interpolated", on_grid({.lmax = 6, .spin = 1}, named_grid(HEALFFT_GRID_MCEWEN_WIAUX, 7, 13))},
          {"holes", on_grid({.lmax = 6}, with_shuffled_offsets(named_grid(HEALFFT_GRID_OCTAHEDRAL, 8, 0), 3))},
          {"points", at_points({.lmax = 6, .spin = 1}, mixed_points(30))},
          {"rotation", as_rotation({.lmax = 6, .spin = 2})},
          {"rings", {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 8, .strategy = HEALFFT_RINGS_BATCHED}}};
}

HEALFFT_SUITE(HostFaults, on_both(each_kind_of_plan()));

TEST_P(HostFaults, WhilePlanning) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  EXPECT_GT(expect_each_failure_is_clean(backend(), [&] { return create_and_destroy(desc); }), 0);
  expect_operators_match_reference(Plan(backend(), spec()));
}

TEST_P(HostFaults, DuringACall) {
  const Plan plan(backend(), spec());
  std::vector<Op> operators = operators_of(spec());
  if (operators.size() > 2) operators.resize(2);  // One in each direction.
  if (spec().transform == HEALFFT_TRANSFORM_SHT || spec().is_at_points()) operators.push_back(Op::kSolve);
  for (const Op op : operators) {
    SCOPED_TRACE(op);
    Call call = {.batch = 2, .workspace = Workspace::kNone};
    call.solve.max_iterations = 2;
    const Values input = random_input(spec(), op, call.batch);
    const Values expected = plan.run(op, input, call);
    Job job(plan, op, input, call);
    expect_each_failure_is_clean(backend(), [&] { return invoke(job.arguments()); });
    job.enqueue();
    EXPECT_TRUE(same_bits(job.result(), expected));
  }
}

HEALFFT_SUITE(HostWorkspace, on_cpu());

TEST_P(HostWorkspace, AFailureGivesTheSize) {
  const Plan plan(backend(), {.lmax = 8});
  const Values map = random_input(plan.spec(), Op::kForward);
  Job job(plan, Op::kForward, map, {.workspace = Workspace::kNone});
  size_t bytes = 0;
  check(healfft_workspace_size(plan.get(), nullptr, &bytes));
  const healfft_status status = watch(backend(), 0, [&] { return invoke(job.arguments()); }).status;
  EXPECT_TRUE(is_refusal(status, {std::to_string(bytes), "bytes"}, HEALFFT_ERROR_OUT_OF_MEMORY));
}

TEST_P(HostFaults, SpectraAllocateNothing) {
  const Plan plan(backend(), spec());
  for (const Function function : kFunctions) {
    if (function != Function::kRingReduce && spec().transform == HEALFFT_TRANSFORM_RING_FFT) continue;
    if (function == Function::kRingReduce && (spec().is_at_points() || spec().is_rotation())) continue;
    const SpectraCall call = random_call(spec(), function, {.batch = 2});
    const SpectraJob job(plan, call);
    const SpectraArguments arguments = job.arguments();
    EXPECT_EQ(expect_each_failure_is_clean(backend(), [&] { return invoke(arguments); }), 0) << call;
    EXPECT_TRUE(same_bits(job.result(), run(plan, call))) << call;
  }
}

HEALFFT_SUITE(PointFaults, on_both());

TEST_P(PointFaults, WhileMakingAndFillingASet) {
  const Plan plan(backend(), at_points({.lmax = 6, .spin = 1}, mixed_points(30)));
  const PointSet set(plan.get(), backend(), *plan.spec().points, {.workspace = Workspace::kNone});
  const auto make_fill_and_destroy = [&] {
    SetArguments arguments = set.arguments();
    arguments.points = nullptr;
    healfft_status status =
        healfft_points_create(nullptr, plan.get(), plan.spec().pixel_count(), nullptr, 0, &arguments.points);
    if (status == HEALFFT_SUCCESS) status = invoke(arguments);
    if (status == HEALFFT_SUCCESS) status = healfft_points_check(nullptr, arguments.points);
    healfft_points_destroy(nullptr, arguments.points);
    return status;
  };
  EXPECT_GT(expect_each_failure_is_clean(backend(), make_fill_and_destroy), 0);
}

// Half a set would send the kernels out of bounds.
TEST_P(PointFaults, AFailedFillLeavesTheOldPointsOrASetThatIsRefused) {
  const Plan plan(backend(), at_points({.lmax = 6, .spin = 1}, random_points(300)));
  const Values alm = random_alm(plan.spec());
  const Values old_values = plan.run(Op::kInverse, alm);
  PointSet set(plan.get(), backend(), *plan.spec().points, {.workspace = Workspace::kNone});
  Job job(plan, Op::kInverse, alm, {.points = set.get()});
  for (int64_t failing = 0;; ++failing) {
    set.replace(*plan.spec().points);
    check(set.fill());
    set.replace(random_points(300, 2));
    if (watch(backend(), failing, [&] { return invoke(set.arguments()); }).status == HEALFFT_SUCCESS) break;
    const healfft_status status = invoke(job.arguments());
    EXPECT_TRUE(status == HEALFFT_SUCCESS ? testing::AssertionResult(same_bits(job.result(), old_values))
                                          : is_refusal(status, {"healfft_points_set"}))
        << "allocation " << failing;
  }
}

TEST_P(PointFaults, DeflectionAllocatesNothing) {
  const Plan plan(backend(), {.nside = 2});
  const Values deflection = random_values(96, 1);
  const DeflectionJob job(plan, deflection);
  EXPECT_EQ(expect_each_failure_is_clean(backend(), [&] { return invoke(job.arguments()); }), 0);
}

TEST(HelperFaults, IndicesOfSomeOrders) {
  const healfft_plan_desc desc = to_desc({.lmax = 8, .orders = {1, 2, 5}}, HEALFFT_BACKEND_CPU);
  int64_t result = 0;
  EXPECT_GT(expect_each_failure_is_clean(desc.backend, [&] { return healfft_alm_count(&desc, &result); }), 0);
  EXPECT_GT(expect_each_failure_is_clean(desc.backend, [&] { return healfft_alm_index(&desc, 6, 5, &result); }), 0);
}

TEST(HelperFaults, RingWeights) {
  Values weights(16);
  EXPECT_GT(expect_each_failure_is_clean(HEALFFT_BACKEND_CPU, [&] { return healfft_ring_weights(8, weights.data()); }),
            0);
}

HEALFFT_SUITE(Limits, on_both());

// Only the message may be allocated, and no table could take so few allocations.
TEST_P(Limits, AreRefusedBeforeAnyTableIsAllocated) {
  const healfft_plan_desc bad_constant = to_desc({.precision = -1}, backend());
  const int64_t for_a_message = watch(backend(), -1, [&] { return create_and_destroy(bad_constant); }).attempts + 2;
  for (const Spec& spec : {Spec{.nside = HEALFFT_MAX_NSIDE + 1}, Spec{.lmax = HEALFFT_MAX_LMAX + 1},
                           Spec{.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = HEALFFT_MAX_MMAX + 1},
                           Spec{.transform = HEALFFT_TRANSFORM_POINTS, .lmax = HEALFFT_MAX_POINTS_LMAX + 1}}) {
    const healfft_plan_desc desc = to_desc(spec, backend());
    const Outcome outcome = watch(backend(), -1, [&] { return create_and_destroy(desc); });
    EXPECT_EQ(outcome.status, HEALFFT_ERROR_INVALID_ARGUMENT) << spec;
    EXPECT_LE(outcome.attempts, for_a_message) << spec;
  }
}

HEALFFT_SUITE(Cycles, on_cpu());

// The heap's own count also sees FFTW, which does not use operator new.
TEST_P(Cycles, ThousandLeaveHostMemoryFlat) {
  constexpr int kCycles = 1000;
  const Spec small = {.nside = 5, .lmax = 12, .spin = 2, .threads = 1};
  const Values map = random_input(small, Op::kForward);
  const auto run_cycles = [&] {
    for (int cycle = 0; cycle < kCycles; ++cycle) {
      Plan(backend(), small).run(Op::kForward, map, {.workspace = Workspace::kNone});
    }
    return HEALFFT_SUCCESS;
  };
  run_cycles();
  const size_t before = mallinfo2().uordblks;
  EXPECT_EQ(watch(backend(), -1, run_cycles).leaks, 0);
  constexpr size_t kShortestHeapBlock = 32;
  EXPECT_LT(mallinfo2().uordblks, before + kCycles * kShortestHeapBlock);
}

}  // namespace
}  // namespace healfft_test
