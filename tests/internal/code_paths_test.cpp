// Forces, at sizes that the reference can check in full, the paths that large sizes or other hardware would take.
#include "internal/tuned_plan.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

Paths expect_right(int32_t backend, const Spec& spec, const Tuning& tuning, int64_t batch) {
  Call call;
  call.batch = batch;
  // These cases run under compute-sanitizer too, which has to see the true ends of each array.
  call.placement.guarded = false;
  const Plan plan = tuned_plan(backend, spec, tuning);
  expect_operators_match_reference(plan, call);
  return paths_of(plan, static_cast<int32_t>(batch));
}

HEALFFT_SUITE(SmallForcedPath, in_each_arithmetic(field_cases(4, 70)));

TEST_P(SmallForcedPath, Resampling) {
  expect_right(backend(), spec(), {.resample = true}, 1);
  expect_right(backend(), with_precision(spec(), HEALFFT_F32), {.resample = true}, 2);
  expect_adjoint_pairs(tuned_plan(backend(), spec(), {.resample = true}));
}

TEST_P(SmallForcedPath, ResamplingIntoCallersModes) {
  Spec legendre = spec();
  legendre.transform = HEALFFT_TRANSFORM_LEGENDRE;
  expect_right(backend(), legendre, {.resample = true, .slab_bytes = 0}, 1);
  Call misaligned;
  misaligned.placement.misaligned = true;
  for (const int32_t precision : kPrecisions) {
    expect_matches_reference(tuned_plan(backend(), with_precision(legendre, precision), {.resample = true}),
                             Op::kForward, misaligned);
  }
}

TEST_P(SmallForcedPath, SlabsOfColumnsGiveTheSameBits) {
  for (const bool resample : {false, true}) {
    const Plan whole = tuned_plan(backend(), spec(), {.resample = resample});
    const Plan in_slabs = tuned_plan(backend(), spec(), {.resample = resample, .slab_bytes = 0});
    for (const Op op : kOperators) {
      const Values input = random_input(spec(), op);
      EXPECT_EQ(paths_of(whole).slabs, 1);
      EXPECT_TRUE(same_bits(in_slabs.run(op, input), whole.run(op, input))) << describe(spec(), op);
    }
  }
}

TEST_P(SmallForcedPath, OrdersShareSeries) {
  for (const bool resample : {false, true}) {
    const Tuning tuning{.resample = resample, .share_orders = true, .slab_bytes = 0};
    expect_right(backend(), spec(), tuning, resample ? 1 : 3);
    expect_adjoint_pairs(tuned_plan(backend(), spec(), tuning));
  }
  expect_right(backend(), spec(), {.share_orders = true, .tensor_cores = false}, 1);
}

TEST_P(SmallForcedPath, TransposeApartOrInTheShift) {
  Spec weighted = unchecked(spec());
  weighted.weights = HEALFFT_WEIGHTS_RING;
  Call iterating{.batch = 2, .iterations = 1};
  iterating.placement.guarded = false;
  for (const bool fuse : {false, true}) {
    const Tuning tuning{.resample = false, .fuse_transpose = fuse, .slab_bytes = 0};
    expect_operators_match_reference(tuned_plan(backend(), weighted, tuning), iterating);
  }
}

TEST_P(SmallForcedPath, OtherHardware) {
  for (const int64_t batch : {1, 3, 6}) {
    const int32_t widest_simd = batch == 3 ? 4 : 2;
    expect_right(backend(), spec(), {.resample = batch == 6, .tensor_cores = false, .widest_simd = widest_simd}, batch);
  }
}

HEALFFT_SUITE(SmallForcedSize, in_each_arithmetic({{"legendre", {.transform = HEALFFT_TRANSFORM_LEGENDRE}}}));

Spec sized(Spec spec, int64_t nside, int64_t lmax, int64_t mmax, int32_t spin = 0) {
  spec.nside = nside;
  spec.lmax = lmax;
  spec.mmax = mmax;
  spec.spin = spin;
  return spec;
}

// Enough nodes for several tiles and parts, some of them stiff. A small GPU takes the widest tiles.
TEST_P(SmallForcedSize, ManyTiles) {
  for (const int32_t spin : {0, 2, 3, 9}) {
    const Spec legendre = sized(spec(), 280, 140, 7, spin);
    const Paths paths = expect_right(backend(), legendre, {.resample = false, .multiprocessors = 1}, 1);
    EXPECT_TRUE(backend() == HEALFFT_BACKEND_CPU || paths.projection_tiles > 1);
    expect_right(backend(), legendre, {.resample = true, .tensor_cores = false}, 1);
  }
}

// Enough degrees for stiff nodes at the equator, with an easy tile between them and those at the pole.
TEST_P(SmallForcedSize, StiffNodesInEveryKernel) {
  const Spec legendre = sized(spec(), 280, 1030, 1);
  for (const bool tensor_cores : {false, true}) {
    for (const int64_t batch : {1, 2, 3, 4, 8}) {
      const Plan plan =
          tuned_plan(backend(), legendre, {.resample = false, .multiprocessors = 1, .tensor_cores = tensor_cores});
      Call call{.batch = batch};
      call.placement.guarded = false;
      for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_reference(plan, op, call);
    }
  }
}

// Every crew, the larger ones with several tiles for each part.
TEST_P(SmallForcedSize, CrewsOfWarps) {
  for (const int64_t nside : {60, 400, 1100}) {
    const Spec legendre = sized(spec(), nside, 40, 21);
    const Paths shared =
        expect_right(backend(), legendre, {.resample = false, .share_orders = true, .multiprocessors = 1}, 1);
    const Paths batched = expect_right(backend(), legendre, {.resample = false, .multiprocessors = 1}, 2);
    const Paths wide =
        expect_right(backend(), legendre, {.resample = false, .share_orders = true, .multiprocessors = 1}, 2);
    if (!shared.tensor_cores || spec().is_single()) continue;
    EXPECT_EQ(wide.crew, nside == 60 ? 2 : 4);
    EXPECT_EQ(shared.crew, nside == 60 ? 2 : 4);
    EXPECT_EQ(batched.crew, nside == 60 ? 1 : 2);
  }
}

// As on a rank that holds one order of each run of four.
TEST_P(SmallForcedSize, ALoneMemberOfAnotherOrdersSeries) {
  Spec legendre = sized(spec(), 12, 40, 40);
  legendre.orders = {8, 14, 19};
  const Plan plan = tuned_plan(backend(), legendre, {.resample = false, .share_orders = true});
  for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_reference(plan, op, {.batch = 9});
}

// Wide groups of tracks: whole, and with a last one that is more or less than half empty.
TEST_P(SmallForcedSize, WideGroupsOfTracks) {
  for (const int64_t nside : {20, 80}) {
    const Spec legendre = sized(spec(), nside, 70, 3);
    for (const int64_t batch : {16, 27, 29}) expect_right(backend(), legendre, {.resample = false}, batch);
  }
}

HEALFFT_SUITE(SmallForcedSingleSize,
              on_cuda({{"legendre", in_single_arithmetic({.transform = HEALFFT_TRANSFORM_LEGENDRE})}}));

// Two squads share a block. At these orders their tiles start together, or apart, or only one of them ever does.
TEST_P(SmallForcedSingleSize, WideGroupsOfTracksAtManyNodes) {
  Spec legendre = sized(spec(), 580, 300, 300);
  legendre.orders = {1, 150, 290};
  for (const int32_t multiprocessors : {1, 100}) {
    const Plan plan =
        tuned_plan(backend(), legendre, {.resample = false, .share_orders = false, .multiprocessors = multiprocessors});
    Call call{.batch = 61};
    call.placement.guarded = false;
    expect_matches_reference(plan, Op::kForward, call);
    const Paths paths = paths_of(plan, 32);
    EXPECT_TRUE(paths.crew == 8 || !paths.tensor_cores);
  }
}

HEALFFT_SUITE(SmallForcedRings, on_both());

TEST_P(SmallForcedRings, CapsPartlyOnChip) {
  const Spec rings{.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 40, .mmax = 50};
  expect_right(backend(), rings, {.longest_on_chip = 64}, 2);
}

TEST_P(SmallForcedRings, XyCapsPartlyOnChip) {
  const Spec rings{.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 40, .mmax = 50, .ordering = HEALFFT_ORDER_XY_WEST};
  expect_right(backend(), rings, {.longest_on_chip = 64}, 2);
}

TEST_P(SmallForcedRings, NestedBelt) {
  expect_right(backend(),
               {.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 8, .mmax = 5, .ordering = HEALFFT_ORDER_NESTED}, {},
               1);
}

}  // namespace
}  // namespace healfft_test
