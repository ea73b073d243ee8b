// Split transforms give what one process gives.
#include "mpi/split_plan.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

Cases real_field_cases(int64_t nside, int64_t lmax) {
  Cases cases = field_cases(nside, lmax);
  std::erase_if(cases, [](const Case& test_case) { return test_case.spec.is_complex(); });
  return cases;
}

HEALFFT_SUITE(SmallFields, on_both(real_field_cases(8, 20)));

TEST_P(SmallFields, MatchWithAndWithoutIterations) {
  const SplitPlan plan(backend(), spec());
  expect_operators_match_one_process(plan);
  expect_operators_match_one_process(plan, {.batch = 2, .iterations = 2});
}

// nside 1 has two ring pairs, so most of these leave some ranks without rings, without orders, or without either.
HEALFFT_SUITE(
    SmallSizes,
    on_both({{"one_order", {.nside = 1, .lmax = 0}},
             {"three_orders", {.nside = 1, .lmax = 2}},
             {"aliased", unchecked({.nside = 1, .lmax = 90, .field = HEALFFT_FIELD_TQU, .spin = 2})},
             {"low_mmax", {.nside = 7, .lmax = 18, .mmax = 1, .spin = 2}},
             {"odd_nside", {.nside = 13, .lmax = 31, .threads = 2}},
             {"trimmed", {.nside = 40, .lmax = 102, .weights = HEALFFT_WEIGHTS_RING}},
             {"trimmed_spin", {.nside = 32, .lmax = 85, .spin = 2, .strategy = HEALFFT_RINGS_BATCHED}},
             {"real_packed", {.nside = 4, .lmax = 11, .spin = 1, .layout = HEALFFT_ALM_REAL_PACKED}},
             {"nested_dense", {.nside = 4, .lmax = 11, .ordering = HEALFFT_ORDER_NESTED, .layout = HEALFFT_ALM_DENSE}},
             {"xy_l_major",
              {.nside = 3, .lmax = 8, .spin = 2, .ordering = HEALFFT_ORDER_XY, .layout = HEALFFT_ALM_L_MAJOR}},
             {"single", in_single_arithmetic({.nside = 16, .lmax = 40, .spin = 2})},
             {"f32", {.nside = 16, .lmax = 40, .precision = HEALFFT_F32, .layout = HEALFFT_ALM_REAL_PACKED}}}));

TEST_P(SmallSizes, Match) {
  const SplitPlan plan(backend(), spec());
  expect_operators_match_one_process(plan);
  expect_operators_match_one_process(plan, {.iterations = 1, .workspace = Workspace::kNone});
}

HEALFFT_SUITE(SmallOptions,
              on_both({{"scalar", {.nside = 6, .lmax = 14, .layout = HEALFFT_ALM_REAL_PACKED}},
                       {"wind", {.nside = 6, .lmax = 14, .field = HEALFFT_FIELD_WIND, .spin = 1, .radius = 3}},
                       {"tqu_f32",
                        {.nside = 24, .lmax = 60, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"tqu", {.nside = 24, .lmax = 60, .field = HEALFFT_FIELD_TQU, .spin = 2, .batch_hint = 3}}}));

TEST_P(SmallOptions, EveryCallOptionAtOnce) {
  const SplitPlan plan(backend(), spec());
  Call call = {.flags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN,
               .batch = 3,
               .in_gap = 1 + world_rank(),
               .out_gap = 5,
               .iterations = 1,
               .placement = {.misaligned = true},
               .pixel_factors = random_values(spec().pixel_count(), 5),
               .l_factors = random_values(spec().lmax + 1, 6)};
  expect_operators_match_one_process(plan, call);
  expect_operators_match_one_process(plan, world_rank() % 2 == 0 ? from_host(call) : call);

  call.flags = HEALFFT_PIXEL_FACTORS_PER_COMPONENT | HEALFFT_L_FACTORS_PER_COMPONENT;
  call.iterations = 0;
  call.pixel_factors = random_values(map_shape(spec()).scalars(), 7);
  call.l_factors = random_values(coefficient_shape(spec()).components * (spec().lmax + 1), 8);
  expect_operators_match_one_process(plan, call);
}

TEST_P(SmallOptions, CallersOwnSplits) {
  const Plan whole(backend(), spec());
  for (const Split& split : awkward_splits(spec())) {
    const SplitPlan plan(backend(), spec(), split);
    if (split.ring_owner) {
      EXPECT_EQ(plan.rings(), held_by(world_rank(), split.ring_owner, 1, spec().ring_count()));
    }
    if (split.order_owner) {
      EXPECT_EQ(plan.orders(), held_by(world_rank(), split.order_owner, 0, spec().max_order()));
    }
    expect_matches_one_process(plan, whole, Op::kForward, {.batch = 2, .iterations = 1});
    expect_matches_one_process(plan, whole, Op::kInverse);
  }
}

TEST_P(SmallOptions, SameBitsOnEveryRunAndThroughStaging) {
  const SplitPlan plan(backend(), spec());
  const SplitPlan staged(backend(), spec(), {.exchange = HEALFFT_MPI_EXCHANGE_STAGED});
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const Values input = random_input(spec(), op, 2);
    const Values expected = SplitJob(plan, op, input, {.batch = 2}).run();
    EXPECT_TRUE(same_bits(SplitJob(plan, op, input, {.batch = 2, .workspace = Workspace::kNone}).run(), expected));
    EXPECT_TRUE(same_bits(SplitJob(staged, op, input, {.batch = 2}).run(), expected));
  }
}

HEALFFT_SUITE(SmallBatches, on_both({{"scalar", {.nside = 2, .lmax = 4}}}));

// The ranks would each choose a different size of pass, and some would stage while the others do not.
TEST_P(SmallBatches, SeveralPasses) {
  const bool stages = world_rank() == 0;
  const SplitPlan plan(backend(), spec(),
                       {.exchange = stages ? HEALFFT_MPI_EXCHANGE_STAGED : HEALFFT_MPI_EXCHANGE_AUTO});
  const Plan whole(backend(), spec());
  const int64_t items = plan.query(HEALFFT_MPI_QUERY_ITEMS_PER_PASS);
  EXPECT_EQ(sum_over_ranks(items), items * world_size());
  expect_matches_one_process(plan, whole, Op::kForward, {.batch = items + 3, .iterations = 1});
  expect_matches_one_process(plan, whole, Op::kInverse, {.batch = items + 3, .out_gap = 1});
}

TEST_P(SmallBatches, AnEmptyOneNeedsNoArrays) {
  const SplitPlan plan(backend(), spec());
  healfft_call call = healfft_default_call();
  call.batch = 0;
  size_t bytes = 1;
  EXPECT_EQ(healfft_mpi_workspace_size(plan.get(), &call, &bytes), HEALFFT_SUCCESS);
  EXPECT_EQ(bytes, 0U);
  EXPECT_EQ(healfft_mpi_forward(nullptr, plan.get(), nullptr, nullptr, &call), HEALFFT_SUCCESS);
  EXPECT_EQ(healfft_mpi_gather_alm(nullptr, plan.get(), 0, nullptr, nullptr, &call), HEALFFT_SUCCESS);
}

// At this lmax neighbouring orders share a series. Blocks of three break up the groups that one process would make.
HEALFFT_SUITE(SharedOrders, on_both({{"scalar", {.nside = 100, .lmax = 262}},
                                     {"tqu", {.nside = 100, .lmax = 262, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(SharedOrders, MatchHoweverTheyAreSplit) {
  const Owner in_threes = [](int64_t m) { return static_cast<int>(m / 3 % world_size()); };
  const Plan whole(backend(), spec());
  for (const Split& split : {Split{}, Split{{}, in_threes}}) {
    const SplitPlan plan(backend(), spec(), split);
    expect_matches_one_process(plan, whole, Op::kForwardAdjoint, {.iterations = 1});
    expect_matches_one_process(plan, whole, Op::kInverseAdjoint);
  }
}

int round_robin(int64_t number) { return static_cast<int>(number % world_size()); }

// Left to itself, a rank would let its orders share series differently from one plan, and so round differently.
HEALFFT_SUITE(SameRounding, on_cpu({{"lmax256", {.nside = 16, .lmax = 256}},
                                    {"low_mmax", {.nside = 16, .lmax = 1000, .mmax = 170}},
                                    {"spin2", {.nside = 16, .lmax = 600, .spin = 2}}}));

TEST_P(SameRounding, GivesTheBitsOfOneProcessInAnySplit) {
  const Values alm = random_input(spec(), Op::kInverse);
  const Values map = Plan(backend(), spec()).run(Op::kInverse, alm);
  for (const Split& split : {Split{}, Split{{}, round_robin}}) {
    const SplitPlan plan(backend(), spec(), split);
    EXPECT_TRUE(same_bits(SplitJob(plan, Op::kInverse, alm).run(), plan.share_of(output_kind(Op::kInverse), map)));
  }
}

// Large enough that the Legendre stage resamples, as layout_test.cpp checks, and goes through its orders in chunks.
HEALFFT_SUITE(Large, on_both({{"nside640", {.nside = 640, .lmax = 1024}}},
                             {{"nside512_tqu", {.nside = 512, .lmax = 1024, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                              {"nside2048", {.nside = 2048, .lmax = 4096}}}));

TEST_P(Large, Matches) {
  const SplitPlan plan(backend(), spec());
  const Plan whole(backend(), spec());
  expect_matches_one_process(plan, whole, Op::kInverse);
  expect_matches_one_process(plan, whole, Op::kForward, {.iterations = backend() == HEALFFT_BACKEND_CUDA ? 1 : 0});
}

// These take the low-pass unasked. With few orders, that is cheap.
HEALFFT_SUITE(LargeIterations,
              on_both({{"scalar", {.nside = 300, .lmax = 1100, .mmax = 90}}},
                      {{"tqu", {.nside = 1024, .lmax = 3071, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(LargeIterations, Match) {
  const SplitPlan plan(backend(), spec());
  const Plan whole(backend(), spec());
  for (const Op op : {Op::kForward, Op::kForwardAdjoint})
    expect_matches_one_process(plan, whole, op, {.iterations = 3});
}

HEALFFT_SUITE(LargeRoundRobin, on_cuda({{"nside2048", {.nside = 2048, .lmax = 6143}}}));

TEST_P(LargeRoundRobin, Matches) {
  const SplitPlan plan(backend(), spec(), {{}, round_robin});
  const Plan whole(backend(), spec());
  for (const Op op : {Op::kInverse, Op::kForward}) expect_matches_one_process(plan, whole, op);
}

}  // namespace
}  // namespace healfft_test
