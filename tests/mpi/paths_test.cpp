// The low-pass, sums in blocks and an exchange in many rounds, forced at sizes where the planner would choose none.
#include "capi/descriptions.hpp"
#include "capi/split_handle.hpp"
#include "mpi/mpi_transport.hpp"
#include "mpi/split_plan.h"
#include "mpi/traffic.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

namespace core = healfft::core;

std::optional<std::vector<int32_t>> own_list(const Owner& owner, int64_t first, int64_t count) {
  if (!owner) return std::nullopt;
  const Numbers numbers = held_by(world_rank(), owner, first, first + count - 1);
  return std::vector<int32_t>(numbers.begin(), numbers.end());
}

SplitPlan forced_plan(int32_t backend, const Spec& spec, const Split& split, const core::Tuning& tuning,
                      std::optional<int64_t> least_round_bytes = 0) {
  const healfft_plan_desc desc = to_desc(spec, backend);
  core::SplitSpec asked{healfft::capi::read_plan_desc(&desc),
                        own_list(split.ring_owner, first_ring(spec), spec.ring_count()),
                        own_list(split.order_owner, 0, spec.max_order() + 1),
                        backend == HEALFFT_BACKEND_CUDA || world_rank() % 2 == 1, least_round_bytes};
  asked.whole.tuning = tuning;
  core::Transport transport{};
  EXPECT_EQ(healfft::mpi::open_transport(MPI_COMM_WORLD, transport), nullptr);
  EXPECT_EQ(healfft::mpi::prepare_all_to_all(transport), nullptr);
  auto made = std::make_unique<healfft_mpi_plan>(transport, asked);
  core::Agreement agreement(transport, core::Collective::kPlanCreate);
  made->complete(agreement);
  return {backend, spec, made.release()};
}

// Or else this GPU has no kernels for it.
bool takes_lowpass_if_it_can(const SplitPlan& plan) {
  if (plan.get()->iterates_with_lowpass()) return true;
  int64_t architecture = 0;
  return plan.backend() == HEALFFT_BACKEND_CUDA &&
         healfft_device_query(0, HEALFFT_DEVICE_ARCHITECTURE, &architecture) == HEALFFT_SUCCESS && architecture < 80;
}

HEALFFT_SUITE(SplitLowpass, on_both({{"aliased", {.nside = 18, .lmax = 53, .weights = HEALFFT_WEIGHTS_RING}},
                                     {"low_mmax", {.nside = 40, .lmax = 100, .mmax = 83}},
                                     {"tqu", {.nside = 18, .lmax = 45, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                                     {"spin3_f32", {.nside = 18, .lmax = 36, .precision = HEALFFT_F32, .spin = 3}},
                                     {"spin9_few_orders", {.nside = 18, .lmax = 40, .mmax = 2, .spin = 9}}}));

constexpr core::Tuning kDeepTree{.lowpass = true, .leaf_rings = 4, .slab_bytes = 0};

TEST_P(SplitLowpass, MatchesPlainIterationsInAnySplit) {
  const Plan whole(backend(), spec());
  for (const Split& split : awkward_splits(spec())) {
    const SplitPlan plan = forced_plan(backend(), spec(), split, kDeepTree);
    EXPECT_TRUE(takes_lowpass_if_it_can(plan));
    expect_matches_one_process(plan, whole, Op::kForward, {.iterations = 2});
    expect_matches_one_process(plan, whole, Op::kForwardAdjoint, {.iterations = 1});
  }
  const SplitPlan plan = forced_plan(backend(), spec(), {}, {.lowpass = true}, std::nullopt);
  EXPECT_TRUE(takes_lowpass_if_it_can(plan));
  expect_operators_match_one_process(plan, {.batch = 3, .iterations = 3});
}

// Iterations leave out the orders above 473 here, which are all that the last rank has in the second split.
HEALFFT_SUITE(SplitSettledOrders, on_both({{"", {.nside = 160, .lmax = 480}}}));

TEST_P(SplitSettledOrders, MatchPlainIterations) {
  const Plan whole(backend(), spec());
  const Owner settled = [](int64_t m) { return m > 473 ? last_rank() : 0; };
  for (const Split& split : {Split{}, Split{{}, settled}}) {
    const SplitPlan plan = forced_plan(backend(), spec(), split, {.lowpass = true}, std::nullopt);
    EXPECT_TRUE(takes_lowpass_if_it_can(plan));
    expect_matches_one_process(plan, whole, split.order_owner ? Op::kForward : Op::kForwardAdjoint, {.iterations = 2});
  }
}

HEALFFT_SUITE(ChosenLowpass, on_both({{"few_orders", {.nside = 300, .lmax = 1100, .mmax = 90}}},
                                     {{"tqu", {.nside = 1024, .lmax = 3071, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

// The sizes of LargeIterations, which could not tell.
TEST_P(ChosenLowpass, IsTakenUnasked) {
  EXPECT_TRUE(takes_lowpass_if_it_can(forced_plan(backend(), spec(), {}, {}, std::nullopt)));
}

HEALFFT_SUITE(SplitBlocks, on_both({{"spin2", {.nside = 100, .lmax = 290, .mmax = 30, .spin = 2}}}));

TEST_P(SplitBlocks, MatchDirectSumsInAnySplit) {
  constexpr core::Tuning kInBlocks{.resample = false, .block_steps = 128};
  const auto table_bytes = [&](const core::Tuning& tuning) {
    return forced_plan(backend(), spec(), {}, tuning).query(HEALFFT_QUERY_PLAN_BYTES, 0);
  };
  EXPECT_GT(table_bytes(kInBlocks), table_bytes({.resample = false, .block_steps = 0}));
  const Plan whole(backend(), spec());
  for (const Split& split : awkward_splits(spec())) {
    const SplitPlan plan = forced_plan(backend(), spec(), split, kInBlocks, std::nullopt);
    for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_one_process(plan, whole, op);
  }
}

HEALFFT_SUITE(
    SplitRounds,
    on_both({{"scalar", {.nside = 12, .lmax = 30}},
             {"few_rings", {.nside = 1, .lmax = 3}},
             {"tqu_f32", {.nside = 9, .lmax = 20, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_TQU, .spin = 2}},
             {"interpolated", on_grid({.lmax = 20, .spin = 1}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 22, 42))}}));

TEST_P(SplitRounds, OverwriteNothingThatIsStillToGo) {
  const Plan whole(backend(), spec());
  std::vector<Split> splits = awkward_splits(spec());
  splits.emplace_back();
  for (const Split& split : splits) {
    const SplitPlan plan = forced_plan(backend(), spec(), split, {});
    expect_matches_one_process(plan, whole, Op::kForward, {.iterations = 1});
    // A round then has several fields, and the last has fewer.
    for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) expect_matches_one_process(plan, whole, op, {.batch = 17});
  }
}

TEST_P(SplitRounds, SendEachModeOnce) {
  const SplitPlan plan = forced_plan(backend(), spec(), {}, {});
  const SplitJob job(plan, Op::kForward, random_input(spec(), Op::kForward));
  const TrafficWatch traffic;
  job.run();
  EXPECT_GE(traffic->all_to_alls, 8);
  EXPECT_LE(traffic->all_to_alls, 9);
  EXPECT_EQ(traffic->sent_bytes, plan.query(HEALFFT_MPI_QUERY_SENT_BYTES));
  EXPECT_EQ(traffic->received_bytes, plan.query(HEALFFT_MPI_QUERY_RECEIVED_BYTES));
}

}  // namespace
}  // namespace healfft_test
