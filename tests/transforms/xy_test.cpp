// Transforms of maps in XY order, and its pixel numbers. The random draws try it beside the other options.
#include "reference/grid.h"
#include "reference/operators.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

int64_t reordered(int64_t nside, int32_t from, int32_t to, int64_t pixel) {
  int64_t result = -1;
  check(healfft_reorder_pixel(nside, from, to, pixel, &result));
  return result;
}

// At nside 2, a face's NESTED pixels are its southern, eastern, western and northern corners.
TEST(XyPixels, StartAtTheirCornerAndTurnTheirWay) {
  enum Corner : int64_t { kSouth, kEast, kWest, kNorth };
  struct Form {
    int32_t ordering;
    std::array<int64_t, 4> corners;
  };
  for (const auto& [ordering, corners] : {Form{HEALFFT_ORDER_XY, {kSouth, kEast, kWest, kNorth}},
                                          {HEALFFT_ORDER_XY_EAST, {kEast, kNorth, kSouth, kWest}},
                                          {HEALFFT_ORDER_XY_NORTH, {kNorth, kWest, kEast, kSouth}},
                                          {HEALFFT_ORDER_XY_WEST, {kWest, kSouth, kNorth, kEast}},
                                          {HEALFFT_ORDER_XY_CLOCKWISE, {kSouth, kWest, kEast, kNorth}},
                                          {HEALFFT_ORDER_XY_EAST_CLOCKWISE, {kEast, kSouth, kNorth, kWest}},
                                          {HEALFFT_ORDER_XY_NORTH_CLOCKWISE, {kNorth, kEast, kWest, kSouth}},
                                          {HEALFFT_ORDER_XY_WEST_CLOCKWISE, {kWest, kNorth, kSouth, kEast}}}) {
    for (int64_t pixel = 0; pixel < 48; ++pixel) {
      EXPECT_EQ(reordered(2, ordering, HEALFFT_ORDER_NESTED, pixel), pixel / 4 * 4 + corners.at(pixel % 4))
          << "ordering " << ordering;
    }
  }
}

TEST(XyPixels, MatchTheReferenceAtAnyNside) {
  for (const int64_t nside : {1, 2, 3, 6, 7, 1000, HEALFFT_MAX_NSIDE - 1, int{HEALFFT_MAX_NSIDE}}) {
    const int64_t pixels = 12 * nside * nside;
    for (const int32_t ordering : kXyOrderings) {
      for (int64_t pixel = pixels - 1; pixel >= 0; pixel -= 1 + pixels / 1009) {
        const int64_t ring = reference::ring_number(nside, ordering, pixel);
        ASSERT_EQ(reordered(nside, ordering, HEALFFT_ORDER_RING, pixel), ring) << nside << ", " << ordering;
        ASSERT_EQ(reordered(nside, HEALFFT_ORDER_RING, ordering, ring), pixel) << nside << ", " << ordering;
      }
    }
  }
}

Call with_every_map_option(const Spec& spec) {
  return {.flags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN | HEALFFT_PIXEL_FACTORS_PER_COMPONENT,
          .batch = 2,
          .in_gap = 1,
          .out_gap = 3,
          .placement = {.misaligned = true},
          .pixel_factors = random_values(map_shape(spec).components * spec.pixel_count(), 5, 0.5, 1.5)};
}

HEALFFT_SUITE(SmallXy, on_both({{"real", {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 3}},
                                {"complex",
                                 {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 1, .field = HEALFFT_FIELD_COMPLEX}},
                                {"tqu", {.lmax = 3, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

// A tile has up to 32 pixels a side. nside 1 has no caps.
TEST_P(SmallXy, EveryFormAtSomeSize) {
  constexpr std::array kSides = {33, 1, 12, 32, 3, 16, 2, 40};
  for (size_t i = 0; i < kXyOrderings.size(); ++i) {
    Spec variant = with_precision(spec(), kPrecisions.at((i + spec().field) % 2));
    variant.nside = kSides.at((i + spec().field) % kSides.size());
    variant.ordering = kXyOrderings.at(i);
    const Plan plan(backend(), variant);
    for (const Op op : {Op::kForward, Op::kInverse}) {
      expect_matches_reference(plan, op, {.placement = {.guarded = false}});
      expect_matches_reference(plan, op, with_every_map_option(variant));
    }
  }
}

// A GPU takes a small belt in batches of 8 fields and of 1.
TEST_P(SmallXy, EveryStrategyWithABatch) {
  for (const int32_t strategy : kStrategies) {
    Spec variant = spec();
    variant.nside = 3;
    variant.ordering = HEALFFT_ORDER_XY_NORTH_CLOCKWISE;
    variant.strategy = strategy;
    const Plan plan(backend(), variant);
    Call call = with_every_map_option(variant);
    call.batch = 11;
    expect_operators_match_reference(plan, call);
    expect_operators_match_reference(plan, from_host({.batch = 11}));
  }
}

HEALFFT_SUITE(Xy, on_both());

TEST_P(Xy, ReadsUnseenAsZero) {
  const Spec spec{.nside = 5, .lmax = 6, .ordering = HEALFFT_ORDER_XY_EAST_CLOCKWISE};
  const Plan plan(backend(), spec);
  Values masked = random_input(spec, Op::kForward);
  Values zeroed = masked;
  for (size_t i = 0; i < masked.size(); i += 7) {
    masked[i] = HEALFFT_UNSEEN;
    zeroed[i] = 0;
  }
  EXPECT_LE(relative_error(plan.run(Op::kForward, masked, {.flags = HEALFFT_ZERO_UNSEEN}),
                           reference::apply(spec, Op::kForward, zeroed)),
            error_bound(spec));
}

// Pixel factors that were read in another order would give another minimum.
TEST_P(Xy, SolvesAsRingOrderDoes) {
  const Spec ring{.nside = 6, .lmax = 8};
  Spec xy = ring;
  xy.ordering = HEALFFT_ORDER_XY_WEST;
  const std::vector<int64_t> numbers = reference::pixel_numbers(xy.nside, xy.ordering);
  const auto in_xy = [&](const Values& values) {
    Values result(values.size());
    for (size_t pixel = 0; pixel < values.size(); ++pixel) result[numbers[pixel]] = values[pixel];
    return result;
  };
  const Values map = random_input(ring, Op::kSolve);
  Call call = {.pixel_factors = random_values(ring.pixel_count(), 5, 0.5, 1.5)};
  const Values expected = Plan(backend(), ring).run(Op::kSolve, map, call);
  call.pixel_factors = in_xy(call.pixel_factors);
  EXPECT_LE(relative_error(Plan(backend(), xy).run(Op::kSolve, in_xy(map), call), expected), 10 * call.solve.tolerance);
}

}  // namespace
}  // namespace healfft_test
