// Split transforms on grids other than HEALPix.
#include "mpi/split_plan.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// Each has the fewest rings on which analysis is exact.
Cases named_cases() {
  Cases cases;
  for (const int32_t kind : kNamedKinds) {
    const int64_t lmax = kind == HEALFFT_GRID_OCTAHEDRAL ? 9 : 19;
    const Grid grid = named_grid(kind, fewest_rings(kind, lmax), 2 * lmax + 1 + kind % 2);
    cases.push_back({"kind" + std::to_string(kind), on_grid({.lmax = lmax, .spin = kind % 3}, grid)});
  }
  return cases;
}

HEALFFT_SUITE(SmallNamedGrids, on_both(named_cases()));

TEST_P(SmallNamedGrids, MatchAndAnalysisUndoesSynthesis) {
  const SplitPlan plan(backend(), spec());
  expect_operators_match_one_process(plan, {.batch = 2});
  const Values alm = random_alm(spec());
  const Values map = Plan(backend(), spec()).run(Op::kInverse, alm);
  EXPECT_LE(error_over_ranks(SplitJob(plan, Op::kForward, map).run(), plan.share_of(Kind::kAlm, alm)), 1e-13);
}

const Grid kListed = with_any_phi0s(with_mirror_images(scattered_grid({1, 2, 7, 16, 16, 16, 33, 40})));

HEALFFT_SUITE(
    SmallOtherGrids,
    on_both({{"holes", on_grid({.lmax = 14, .field = HEALFFT_FIELD_TQU, .spin = 2}, with_shuffled_offsets(kListed, 9))},
             {"poles", on_grid({.lmax = 11, .precision = HEALFFT_F32}, listed_grid(awkward_thetas(), {5, 24}))},
             {"dropped_aliases", on_grid({.lmax = 14}, dropping_aliases(kListed))},
             {"one_ring", on_grid({.lmax = 6}, scattered_grid({9}))},
             {"interpolated", on_grid({.lmax = 24, .mmax = 17, .spin = 2, .layout = HEALFFT_ALM_REAL_PACKED},
                                      with_any_phi0s(named_grid(HEALFFT_GRID_MCEWEN_WIAUX, 27, 35)))}}));

TEST_P(SmallOtherGrids, MatchWithEveryOptionInAnySplit) {
  const Call call = {.flags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN,
                     .batch = 2,
                     .in_gap = 1,
                     .iterations = 1,
                     .pixel_factors = random_values(spec().pixel_count(), 5),
                     .l_factors = random_values(spec().lmax + 1, 6)};
  expect_operators_match_one_process(SplitPlan(backend(), spec()), call);
  const Plan whole(backend(), spec());
  for (const Split& split : awkward_splits(spec())) {
    const SplitPlan plan(backend(), spec(), split);
    if (split.ring_owner) {
      EXPECT_EQ(plan.rings(), held_by(world_rank(), split.ring_owner, 0, spec().ring_count() - 1));
    }
    EXPECT_EQ(plan.query(HEALFFT_MPI_QUERY_PIXEL_COUNT), plan.share_shape(Kind::kMap).component_elements);
    for (const Op op : {Op::kForward, Op::kForwardAdjoint}) expect_matches_one_process(plan, whole, op);
  }
}

HEALFFT_SUITE(BadSplitGrid, on_both({{"gauss", on_grid({.lmax = 7}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 8, 16))}}));

TEST_P(BadSplitGrid, ARingPastTheLast) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  const int64_t ring = spec().ring_count();
  healfft_mpi_options options = healfft_mpi_default_options();
  options.rings = &ring;
  options.ring_count = 1;
  healfft_mpi_plan* plan = nullptr;
  EXPECT_TRUE(is_refusal_everywhere(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, &options, &plan), {"8", "0 ... 7"}));
}

TEST_P(BadSplitGrid, GridsThatDiffer) {
  if (world_size() == 1) GTEST_SKIP() << "needs two ranks";
  const Grid& same = spec().grid->fields;
  for (const Grid& other :
       {named_grid(HEALFFT_GRID_FEJER_1, 8, 16), named_grid(same.kind, 9, 16), named_grid(same.kind, 8, 17),
        with_any_phi0s(same), with_random_weights(same), with_shuffled_offsets(same, 0), dropping_aliases(same)}) {
    const healfft_plan_desc desc = to_desc(world_rank() == last_rank() ? on_grid(spec(), other) : spec(), backend());
    healfft_mpi_plan* plan = nullptr;
    EXPECT_TRUE(is_refusal_everywhere(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, nullptr, &plan),
                                      {"grid", rank_name(last_rank())}));
  }
}

TEST_P(BadSplitGrid, AnAnalysisThatItIsTooCoarseFor) {
  Spec finer = spec();
  finer.lmax = 8;
  const SplitPlan plan(backend(), finer);
  const SplitJob job(plan, Op::kForward, random_input(finer, Op::kForward));
  EXPECT_TRUE(is_refusal_everywhere(invoke(job.arguments()), {"too coarse"}));
  EXPECT_TRUE(job.wrote_nothing());
}

HEALFFT_SUITE(LargeGrids,
              on_cuda({{"gauss", on_grid({.lmax = 2047}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 2048, 4096))},
                       {"interpolated",
                        on_grid({.lmax = 1023, .spin = 2}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 1025, 2048))},
                       {"octahedral", on_grid({.lmax = 1279}, named_grid(HEALFFT_GRID_OCTAHEDRAL, 2560, 0))}}));

TEST_P(LargeGrids, Match) {
  const SplitPlan plan(backend(), spec());
  const Plan whole(backend(), spec());
  for (const Op op : {Op::kInverse, Op::kForward}) expect_matches_one_process(plan, whole, op);
}

}  // namespace
}  // namespace healfft_test
