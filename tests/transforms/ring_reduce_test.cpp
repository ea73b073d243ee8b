// healfft_ring_reduce.
#include <cmath>

#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int32_t kNone = HEALFFT_TRANSFORM_NONE;
constexpr int32_t kNested = HEALFFT_ORDER_NESTED;
constexpr std::array<int32_t, 7> kStatistics = {HEALFFT_REDUCE_SUM,   HEALFFT_REDUCE_MEAN, HEALFFT_REDUCE_COUNT,
                                                HEALFFT_REDUCE_MIN,   HEALFFT_REDUCE_MAX,  HEALFFT_REDUCE_ARGMIN,
                                                HEALFFT_REDUCE_ARGMAX};

// A third of the values are UNSEEN, and a few levels make many ties.
SpectraCall masked_call(const Spec& spec, const Call& options) {
  SpectraCall call = random_call(spec, Function::kRingReduce, options);
  call.skip_unseen = 1;
  Random random(7);
  for (double& value : call.input) value = random.one_in(3) ? HEALFFT_UNSEEN : std::round(4 * value) / 4;
  return call;
}

void expect_every_statistic(const Plan& plan, SpectraCall call) {
  for (const int32_t statistic : kStatistics) {
    call.statistic = statistic;
    expect_matches_reference(plan, call);
  }
  call.statistic = HEALFFT_REDUCE_SUM_OF_SQUARES;
  expect_matches_reference(plan, call);
}

HEALFFT_SUITE(
    SmallRingReduce,
    on_both({{"nside1", {.transform = kNone, .nside = 1, .ordering = kNested}},
             {"nside5", {.transform = kNone, .nside = 5}},
             {"tqu_nested",
              {.transform = kNone, .nside = 8, .lmax = 2, .field = HEALFFT_FIELD_TQU, .spin = 2, .ordering = kNested}},
             {"xy", {.transform = kNone, .nside = 5, .ordering = HEALFFT_ORDER_XY_NORTH_CLOCKWISE}},
             {"complex_xy",
              {.transform = kNone, .nside = 6, .field = HEALFFT_FIELD_COMPLEX, .ordering = HEALFFT_ORDER_XY_WEST}},
             {"gradient", {.transform = kNone, .nside = 3, .lmax = 1, .field = HEALFFT_FIELD_GRADIENT, .spin = 1}},
             {"complex", {.transform = kNone, .nside = 4, .field = HEALFFT_FIELD_COMPLEX}}}));

TEST_P(SmallRingReduce, EveryStatistic) {
  for (const int32_t precision : kPrecisions) {
    const Plan plan(backend(), with_precision(spec(), precision));
    expect_every_statistic(plan, random_call(spec(), Function::kRingReduce, {.placement = {.guarded = false}}));
    expect_every_statistic(
        plan, masked_call(spec(), {.batch = 3, .in_gap = 1, .out_gap = 3, .placement = {.misaligned = true}}));
  }
}

// A block has 256 threads, each with four pixels at a time; a whole tile of its loads is 4096 pixels.
HEALFFT_SUITE(LongRingReduce,
              on_both({{"nside270", {.transform = kNone, .nside = 270}},
                       {"nested_f32",
                        {.transform = kNone, .nside = 128, .precision = HEALFFT_F32, .ordering = kNested}}}));

TEST_P(LongRingReduce, MatchesTheReferenceWithTheSameBitsEachTime) {
  const Plan plan(backend(), spec());
  expect_every_statistic(plan, masked_call(spec(), {}));
  const SpectraCall call = {Function::kRingReduce, random_values(spec().pixel_count(), 3)};
  const Values first = run(plan, call);
  for (int again = 0; again < 2; ++again) EXPECT_TRUE(same_bits(run(plan, call), first));
}

HEALFFT_SUITE(LargeRingReduce, on_cuda({{"nside1100", {.transform = kNone, .nside = 1100, .precision = HEALFFT_F32}}}));

TEST_P(LargeRingReduce, RingsOfSeveralTiles) {
  const Plan plan(backend(), spec());
  SpectraCall call = masked_call(spec(), {});
  for (const int32_t statistic : {HEALFFT_REDUCE_MEAN, HEALFFT_REDUCE_ARGMAX}) {
    call.statistic = statistic;
    expect_matches_reference(plan, call);
  }
}

HEALFFT_SUITE(RingReduce, on_both());

// Every statistic of each of the three rings at nside 1.
std::vector<Values> statistics_of(int32_t backend, int32_t precision, const Values& map, int32_t skip_unseen) {
  const Plan plan(backend, {.transform = kNone, .nside = 1, .precision = precision});
  std::vector<Values> rings(3);
  for (const int32_t statistic : kStatistics) {
    const Values results = run(plan, {.function = Function::kRingReduce,
                                      .input = map,
                                      .call = {.initial_output = {7, 7, 7}},
                                      .statistic = statistic,
                                      .skip_unseen = skip_unseen});
    for (int ring = 0; ring < 3; ++ring) rings[ring].push_back(results[ring]);
  }
  return rings;
}

TEST_P(RingReduce, SkippedPixelsAndTies) {
  constexpr double kUnseen = HEALFFT_UNSEEN;
  constexpr double kInfinity = INFINITY;
  const Values map = {kUnseen, kUnseen * (1 + 5e-6), kUnseen, kUnseen, 3, 1, 3, 1, kUnseen, kInfinity, kInfinity,
                      kUnseen};
  for (const int32_t precision : kPrecisions) {
    const std::vector<Values> rings = statistics_of(backend(), precision, map, 1);
    EXPECT_EQ(rings[0], (Values{0, kUnseen, 0, kUnseen, kUnseen, -1, -1}));
    EXPECT_EQ(rings[1], (Values{8, 2, 4, 1, 3, 5, 4}));
    EXPECT_EQ(rings[2], (Values{kInfinity, kInfinity, 2, kInfinity, kInfinity, 9, 9}));
  }
  EXPECT_EQ(statistics_of(backend(), HEALFFT_F64, map, 0)[2],
            (Values{kInfinity, kInfinity, 4, kUnseen, kInfinity, 8, 9}));
}

TEST_P(RingReduce, NanWinsAndStaysInItsRing) {
  const std::vector<Values> rings = statistics_of(backend(), HEALFFT_F64, {1, 2, 3, 4, -9, NAN, 9, NAN, 4, 3, 2, 1}, 1);
  EXPECT_EQ(rings[0], (Values{10, 2.5, 4, 1, 4, 0, 3}));
  EXPECT_EQ(rings[2], (Values{10, 2.5, 4, 1, 4, 11, 8}));
  for (const int32_t statistic : {HEALFFT_REDUCE_SUM, HEALFFT_REDUCE_MEAN, HEALFFT_REDUCE_MIN, HEALFFT_REDUCE_MAX}) {
    EXPECT_TRUE(std::isnan(rings[1][statistic])) << statistic;
  }
  EXPECT_EQ(rings[1][HEALFFT_REDUCE_COUNT], 4);
  EXPECT_EQ(rings[1][HEALFFT_REDUCE_ARGMIN], 5);
  EXPECT_EQ(rings[1][HEALFFT_REDUCE_ARGMAX], 5);
}

TEST_P(RingReduce, FloatsAreSummedInDouble) {
  const Values map = {0x1p30, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0};
  EXPECT_EQ(statistics_of(backend(), HEALFFT_F32, map, 0)[0][HEALFFT_REDUCE_SUM], 0x1p30 + 3);
}

}  // namespace
}  // namespace healfft_test
