// Sums in blocks, forced at sizes that the reference can check in full, and where the planner takes them.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "internal/tuned_plan.h"
#include "reference/operators.h"
#include "support/checks.h"
#include "support/sample_grids.h"

namespace healfft_test {
namespace {

Plan plan_in_blocks(int32_t backend, const Spec& spec, Tuning tuning = {}) {
  tuning.block_steps = tuning.block_steps.value_or(128);
  Plan plan = tuned_plan(backend, spec, tuning);
  EXPECT_GT(paths_of(plan).most_blocks, 0) << spec;
  return plan;
}

void expect_both_ways_right(const Plan& plan, int64_t batch = 1) {
  Call call{.batch = batch};
  call.placement.guarded = false;  // compute-sanitizer has to see the true ends of each array
  for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_reference(plan, op, call);
}

// Low orders, and runs whose inner nodes end at every level, down to none.
NumberList some_orders(int64_t lmax) {
  std::vector<int64_t> orders;
  for (const int64_t first : {int64_t{0}, lmax / 6, lmax / 3, lmax / 2, lmax - 3}) {
    for (int64_t m = first / 4 * 4; m < first / 4 * 4 + (first == 0 ? 2 : 4); ++m) orders.push_back(m);
  }
  return orders;
}

Spec legendre(int64_t nside, int64_t lmax, int32_t spin = 0, int32_t field = HEALFFT_FIELD_REAL) {
  return {.transform = HEALFFT_TRANSFORM_LEGENDRE,
          .nside = nside,
          .lmax = lmax,
          .field = field,
          .spin = spin,
          .orders = some_orders(lmax)};
}

HEALFFT_SUITE(SmallBlocks, on_both({{"scalar", legendre(150, 560)}, {"spin2", legendre(110, 540, 2)}},
                                   {{"tqu", legendre(150, 560, 2, HEALFFT_FIELD_TQU)},
                                    {"gradient", legendre(150, 600, 1, HEALFFT_FIELD_GRADIENT)},
                                    {"spin8", legendre(150, 530, 8)}}));

TEST_P(SmallBlocks, MatchTheReference) {
  const Plan plan = plan_in_blocks(backend(), spec(), {.resample = false, .share_orders = true});
  expect_both_ways_right(plan);
  expect_adjoint_pairs(plan, {.batch = 3});
}

TEST_P(SmallBlocks, MatchItWhenResampledInEitherPrecision) {
  for (const int32_t precision : kPrecisions) {
    const Tuning tuning{
        .resample = true, .share_orders = precision == HEALFFT_F32, .widest_simd = precision == HEALFFT_F32 ? 2 : 4};
    expect_both_ways_right(plan_in_blocks(backend(), with_precision(spec(), precision), tuning));
  }
}

// Every order, against the direct sums, which other tests hold to the reference.
void expect_as_direct(int32_t backend, const Spec& spec, Tuning tuning, const Call& call = {}) {
  const Plan blocks = plan_in_blocks(backend, spec, tuning);
  tuning.block_steps = 0;
  const Plan direct = tuned_plan(backend, spec, tuning);
  for (const Op op : {spec.is_at_points() ? Op::kInverseAdjoint : Op::kForward, Op::kInverse}) {
    const Values input = random_input(spec, op, call.batch);
    Call own = call;
    if (op == Op::kInverse) own.iterations = 0;
    EXPECT_LE(relative_error(blocks.run(op, input, own), direct.run(op, input, own)),
              spec.precision == HEALFFT_F32 ? 1e-6 : 5e-14)
        << describe(spec, op, own);
  }
}

HEALFFT_SUITE(BlocksInPlans, on_both());

TEST_P(BlocksInPlans, OfEveryField) {
  for (const Case& field : field_cases(100, 270)) {
    if (!healfft::core::has_bands(std::abs(field.spec.spin), healfft::core::Precision::kDouble)) continue;
    expect_as_direct(backend(), field.spec, {.resample = false});
  }
}

TEST_P(BlocksInPlans, OfBatchesWithShortGroupsOfTracks) {
  for (const int64_t hint : {1, 2, 4}) {
    const Spec spec{
        .nside = 100, .lmax = 300, .mmax = 50, .precision = hint == 2 ? HEALFFT_F32 : HEALFFT_F64, .batch_hint = hint};
    expect_as_direct(backend(), spec, {.resample = false, .fuse_transpose = hint != 4}, {.batch = 3 + hint});
  }
}

TEST_P(BlocksInPlans, ThatWeighAndIterate) {
  const Spec spec{.nside = 128, .lmax = 300, .weights = HEALFFT_WEIGHTS_RING};
  for (const bool fuse : {false, true})
    expect_as_direct(backend(), spec, {.resample = false, .fuse_transpose = fuse, .lowpass = false}, {.iterations = 1});
}

TEST_P(BlocksInPlans, OnOtherGridsAndAtPoints) {
  expect_as_direct(backend(), on_grid({.lmax = 399, .mmax = 90}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 400, 200)),
                   {});
  expect_as_direct(
      backend(), on_grid({.lmax = 383, .mmax = 90, .spin = 1}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 385, 200)), {});
  expect_as_direct(backend(), at_points({.lmax = 400, .mmax = 60, .tolerance = 1e-10}, random_points(50)), {});
}

// Clusters with wide gaps between them, repeated latitudes, and no node near the equator.
TEST_P(BlocksInPlans, OnUnevenLatitudes) {
  Values thetas = random_values(150, 1, 0.3, 0.31);
  for (const double theta : random_values(130, 2, 1.2, 1.21)) thetas.push_back(theta);
  thetas.insert(thetas.end(), 70, 0.9);
  for (const bool has_equator : {false, true}) {
    if (has_equator) thetas.push_back(std::numbers::pi / 2);
    const Spec spec = unchecked(on_grid({.lmax = 530, .mmax = 7}, listed_grid(thetas, {16})));
    expect_both_ways_right(plan_in_blocks(backend(), spec, {.resample = false}));
  }
}

TEST_P(BlocksInPlans, OfEveryLength) {
  for (const int32_t steps : {256, 384, 512}) {
    const Spec spec{.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 200, .lmax = 1100, .mmax = 99};
    expect_as_direct(backend(), spec, {.resample = false, .block_steps = steps});
  }
}

// More than the lanes of a warp.
TEST_P(BlocksInPlans, WithManyInASeries) {
  const Spec spec{.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 300, .lmax = 8500, .mmax = 1};
  const Plan plan = plan_in_blocks(backend(), spec, {.resample = false});
  EXPECT_GT(paths_of(plan).most_blocks, 32);
  expect_both_ways_right(plan);
}

TEST_P(BlocksInPlans, GiveTheSameBitsInSlabsAndOnEachRun) {
  const Spec spec{.nside = 100, .lmax = 400};
  const Plan whole = plan_in_blocks(backend(), spec);
  Spec one_thread = spec;
  one_thread.threads = 1;
  const Plan in_slabs = plan_in_blocks(backend(), one_thread, {.slab_bytes = 0});
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const Values input = random_input(spec, op);
    EXPECT_TRUE(same_bits(in_slabs.run(op, input), whole.run(op, input))) << op;
    EXPECT_TRUE(same_bits(whole.run(op, input), whole.run(op, input))) << op;
  }
}

// A block's error is relative to its largest coefficient, which may lie at either end.
TEST_P(BlocksInPlans, KeepTheDigitsOfSteepSpectra) {
  const Spec spec = legendre(150, 560);
  const Plan plan = plan_in_blocks(backend(), spec, {.resample = false, .share_orders = true});
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  for (const double slope : {-0.5, -0.05, 0.5}) {
    Values alm = random_alm(spec);
    for (size_t i = 0; i < alm.size(); ++i) alm[i] *= std::exp(slope * static_cast<double>(degrees[i]));
    EXPECT_LE(relative_error(plan.run(Op::kInverse, alm), reference::apply(spec, Op::kInverse, alm)), error_bound(spec))
        << slope;
  }
}

Case one_run(const char* label, int64_t nside, int64_t lmax, int64_t first, int32_t spin,
             int32_t field = HEALFFT_FIELD_REAL) {
  Spec spec = legendre(nside, lmax, spin, field);
  spec.orders = number_range(first, first + 3);
  return {std::string(label) + std::to_string(first), spec};
}

HEALFFT_SUITE(LargeBlockRings,
              on_both({one_run("m", 512, 1535, 40, 0), one_run("m", 512, 1535, 900, 0),
                       one_run("tqu_m", 512, 1535, 248, 2, HEALFFT_FIELD_TQU)},
                      {one_run("high_m", 2048, 6143, 0, 0), one_run("high_m", 2048, 6143, 80, 0),
                       one_run("high_m", 2048, 6143, 700, 0), one_run("high_m", 2048, 6143, 5000, 0),
                       one_run("high_spin2_m", 2048, 6143, 700, 2), one_run("high_spin8_m", 2048, 6143, 2000, 8),
                       one_run("high_tqu_m", 2048, 6143, 700, 2, HEALFFT_FIELD_TQU)}));

// A run of orders that share a series, on each ring by itself: beside the poles, the equator and every turning point.
TEST_P(LargeBlockRings, EachMeetsTheBound) {
  const Values alm = random_input(spec(), Op::kInverse);
  const Values expected = reference::apply(spec(), Op::kInverse, alm);
  const int64_t rings = map_shape(spec()).components * spec().ring_count();
  const double typical = std::sqrt(static_cast<double>(map_product(spec(), expected, expected)) /
                                   static_cast<double>(2 * expected.size()));
  for (const int32_t steps : {128, 256}) {
    const Values modes =
        plan_in_blocks(backend(), spec(),
                       {.resample = false, .share_orders = !spec().has_order_zero(), .block_steps = steps})
            .run(Op::kInverse, alm);
    double worst = 0;
    for (int64_t ring = 0; ring < rings; ++ring) {
      const View own = piece(expected, ring, rings);
      worst = std::max(worst, max_difference(piece(modes, ring, rings), own) / std::max(max_magnitude(own), typical));
    }
    EXPECT_TRUE(all_finite(modes));
    EXPECT_LE(worst, ring_error_bound(spec())) << steps;
  }
}

HEALFFT_SUITE(LargeBlockChoice,
              on_both({{"lmax3071", {.nside = 1024, .lmax = 3071, .spin = 2}}},
                      {{"lmax4096", {.nside = 2048, .lmax = 4096}},
                       {"lmax6143", {.nside = 2048, .lmax = 6143}},
                       {"lmax6143_spin2", {.nside = 2048, .lmax = 6143, .spin = 2}},
                       {"lmax6143_tqu", {.nside = 2048, .lmax = 6143, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"lmax4096_tqu", {.nside = 2048, .lmax = 4096, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"lmax12287", {.nside = 4096, .lmax = 12287}}}));

TEST_P(LargeBlockChoice, TakesThemWithinTheMemoryBound) {
  const Plan plan = tuned_plan(backend(), spec(), {});
  EXPECT_GT(paths_of(plan).block_steps, 0);
  const auto arrays =
      static_cast<double>(plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES) + plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES));
  for (const int64_t iterations : {0, 3}) {
    healfft_call call = healfft_default_call();
    call.iterations = iterations;
    size_t workspace = 0;
    check(healfft_workspace_size(plan.get(), &call, &workspace));
    EXPECT_LE(static_cast<double>(plan.query(HEALFFT_QUERY_PLAN_BYTES) + workspace) / arrays,
              iterations == 0 ? 3.2 : 5);
  }
}

TEST_P(BlocksInPlans, AreLeftOutWhereTheyDoNotPay) {
  for (const Spec& spec :
       {Spec{.nside = 256, .lmax = 512}, Spec{.nside = 16, .lmax = 4000}, Spec{.nside = 1024, .lmax = 3071, .mmax = 3},
        Spec{.nside = 400, .lmax = 1100, .mmax = 40, .spin = 9}}) {
    EXPECT_EQ(paths_of(tuned_plan(backend(), spec, {})).block_steps, 0) << spec;
  }
}

}  // namespace
}  // namespace healfft_test
