// Allocations of the library fail on the last rank alone.
#include "faults/allocation_watch.h"
#include "mpi/split_plan.h"
#include "support/suite.h"

#ifdef HEALFFT_TEST_CUDA
#include "support/whole_device.h"
#endif

namespace healfft_test {
namespace {

// Returns the number of allocations.
int64_t expect_each_failure_reaches_all(int32_t backend, const std::function<healfft_status()>& action,
                                        const std::function<bool()>& wrote_nothing) {
  const bool is_last = world_rank() == last_rank();
  for (int64_t failing = 0;; ++failing) {
    std::optional<AllocationWatch> watch(std::in_place, is_last ? failing : -1, backend == HEALFFT_BACKEND_CUDA);
    const healfft_status status = action();
    const int64_t attempts = AllocationWatch::attempts();
    const int64_t leaks = AllocationWatch::still_allocated();
    watch.reset();
    EXPECT_EQ(leaks, 0) << "allocation " << failing;
    if (sum_over_ranks(is_last && attempts > failing) == 0) {
      EXPECT_EQ(status, HEALFFT_SUCCESS);
      return failing;
    }
    EXPECT_TRUE(is_refusal_everywhere(status, {rank_name(last_rank()), "memory"}, HEALFFT_ERROR_OUT_OF_MEMORY))
        << "allocation " << failing;
    EXPECT_TRUE(wrote_nothing()) << "allocation " << failing;
  }
}

HEALFFT_SUITE(SplitFaults, on_both({{"scalar", {.nside = 3, .lmax = 5}}}));

TEST_P(SplitFaults, WhilePlanning) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  healfft_mpi_options options = healfft_mpi_default_options();
  options.exchange = HEALFFT_MPI_EXCHANGE_STAGED;
  expect_operators_match_one_process(SplitPlan(backend(), spec()));
  healfft_mpi_plan* plan = nullptr;
  const auto create_and_destroy = [&] {
    const healfft_status status = healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, &options, &plan);
    healfft_mpi_plan_destroy(plan);
    return status;
  };
  EXPECT_GT(expect_each_failure_reaches_all(backend(), create_and_destroy, [&] { return plan == nullptr; }), 50);
}

TEST_P(SplitFaults, DuringACall) {
  const SplitPlan plan(backend(), spec());
  const bool borrows_host_memory = backend() == HEALFFT_BACKEND_CPU;
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const SplitJob job(plan, op, random_input(spec(), op), {.iterations = 1, .workspace = Workspace::kNone});
    EXPECT_EQ(expect_each_failure_reaches_all(
                  backend(), [&] { return invoke(job.arguments()); }, [&] { return job.wrote_nothing(); }),
              borrows_host_memory ? 2 : 1);
  }

  const ShareArray share(plan, plan.share_shape(Kind::kMap), {}, 0);
  ShareArray whole(plan, plan.whole_shape(Kind::kMap), {}, 0);
  whole.write(random_input(spec(), Op::kForward));
  const auto scatter = [&] {
    return healfft_mpi_scatter_map(nullptr, plan.get(), 0, whole.pointer(), share.pointer(), nullptr);
  };
  EXPECT_EQ(expect_each_failure_reaches_all(backend(), scatter, [&] { return share.buffer().is_clear(); }),
            borrows_host_memory ? 1 : 0);
  expect_operators_match_one_process(plan);
}

#ifdef HEALFFT_TEST_CUDA
HEALFFT_SUITE(SplitOnFullDevice, on_cuda({{"scalar", {.nside = 1024, .lmax = 2048}}}));

// The ranks share the GPU, but only the last holds anything, so only it has to borrow a workspace.
TEST_P(SplitOnFullDevice, OneRanksWorkspaceFailsOnAll) {
  if (!environment_flag("HEALFFT_TEST_FILL_GPU"))
    GTEST_SKIP() << "takes all free GPU memory: set HEALFFT_TEST_FILL_GPU=1";
  const Owner last = [](int64_t) { return last_rank(); };
  const SplitPlan plan(backend(), spec(), {last, last});
  const SplitJob job(plan, Op::kForward, random_input(spec(), Op::kForward), {.workspace = Workspace::kNone});
  PMPI_Barrier(MPI_COMM_WORLD);
  {
    const auto taken = world_rank() == last_rank() ? take_nearly_all_memory() : std::vector<Allocation>{};
    EXPECT_TRUE(
        is_refusal_everywhere(invoke(job.arguments()), {rank_name(last_rank()), "bytes"}, HEALFFT_ERROR_OUT_OF_MEMORY));
  }
  PMPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(job.wrote_nothing());
  expect_matches_one_process(plan, Plan(backend(), spec()), Op::kForward, {.workspace = Workspace::kNone});
}
#endif

}  // namespace
}  // namespace healfft_test
