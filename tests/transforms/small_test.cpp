// Tiny cases that together reach every kernel, for sanitizers.
#include "support/checks.h"
#include "support/sample_calls.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr std::array<int64_t, 5> kBatches = {1, 2, 3, 5, 9};

// nside 16 is the first power of two with a ring on the polar route of spin 1 and 2.
HEALFFT_SUITE(SmallSht, on_both(field_cases(16, 13)));

TEST_P(SmallSht, EveryBatchSize) {
  for (const int32_t precision : kPrecisions) {
    Spec variant = with_precision(spec(), precision);
    variant.batch_hint = precision == HEALFFT_F64 ? 8 : 1;
    const Plan plan(backend(), variant);
    for (const int64_t batch : kBatches) {
      expect_matches_reference(plan, Op::kForward, bare_call(batch));
      expect_matches_reference(plan, Op::kInverse, bare_call(batch));
    }
  }
}

// The period of each option differs from the others', and the spin shifts them, so the cases cover their pairs.
TEST_P(SmallSht, EveryOption) {
  for (size_t i = 0; i < kLayouts.size(); ++i) {
    const size_t turn = i + std::abs(spec().spin);
    Spec variant = with_precision(spec(), kPrecisions.at(turn % 2));
    variant.nside = 4;
    variant.mmax = i == 0 ? 6 : -1;
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(i);
    variant.ordering = turn / 2 % 2 == 0 ? HEALFFT_ORDER_RING : HEALFFT_ORDER_NESTED;
    variant.strategy = kStrategies.at(turn % 3);
    variant.weights = HEALFFT_WEIGHTS_RING;
    expect_operators_match_reference(Plan(backend(), variant), with_every_option(variant));
  }
}

TEST_P(SmallSht, LegendreStage) {
  for (const int32_t precision : kPrecisions) {
    Spec legendre = with_precision(spec(), precision);
    legendre.transform = HEALFFT_TRANSFORM_LEGENDRE;
    legendre.nside = 9;
    expect_operators_match_reference(Plan(backend(), legendre),
                                     precision == HEALFFT_F64 ? with_every_option(legendre) : bare_call(1));
  }
}

HEALFFT_SUITE(SmallRingFft,
              on_both({{"real", {.field = HEALFFT_FIELD_REAL}}, {"complex", {.field = HEALFFT_FIELD_COMPLEX}}}));

TEST_P(SmallRingFft, EveryStrategy) {
  for (const int32_t precision : kPrecisions) {
    for (const int32_t strategy : kStrategies) {
      Spec variant = with_precision(spec(), precision);
      variant.transform = HEALFFT_TRANSFORM_RING_FFT;
      variant.strategy = strategy;
      variant.nside = 3;
      variant.mmax = 14;
      expect_operators_match_reference(Plan(backend(), variant), bare_call(kBatches.at(strategy + 2 * precision)));
      variant.nside = 4;
      variant.mmax = 5;
      variant.ordering = HEALFFT_ORDER_NESTED;
      variant.norm = HEALFFT_NORM_ORTHO;
      variant.phase = HEALFFT_PHASE_FIRST_PIXEL;
      expect_operators_match_reference(Plan(backend(), variant), with_every_option(variant));
    }
  }
}

Cases each_element_type() {
  return {{"tqu_f64", {.lmax = 6, .field = HEALFFT_FIELD_TQU, .spin = 2}},
          {"packed_f32", {.lmax = 6, .precision = HEALFFT_F32, .layout = HEALFFT_ALM_REAL_PACKED}},
          {"complex_f64", {.lmax = 6, .field = HEALFFT_FIELD_COMPLEX}},
          {"complex_f32", {.lmax = 6, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_COMPLEX}}};
}

HEALFFT_SUITE(SmallUtility, on_both(each_element_type()));

TEST_P(SmallUtility, ReorderRoundTrip) {
  const Plan plan(backend(), spec());
  const Values maps = random_input(spec(), Op::kToNested, 3);
  const Values nested = plan.run(Op::kToNested, maps, bare_call(3));
  EXPECT_GT(relative_error(nested, maps), 1);
  EXPECT_LE(relative_error(plan.run(Op::kToRing, nested, bare_call(3)), maps), error_bound(spec()));
}

TEST_P(SmallUtility, SolveFromColdAndWarmStarts) {
  const Plan plan(backend(), spec());
  const Values alm = random_alm(spec(), 2);
  Call call = bare_call(2);
  const Values maps = plan.run(Op::kInverse, alm, call);
  call.solve.tolerance = 1e-5;
  EXPECT_LE(relative_error(plan.run(Op::kSolve, maps, call), alm), 1e-4);
  call.solve.warm_start = 1;
  call.initial_output = scaled(alm, 0.5);
  call.pixel_factors = random_values(spec().pixel_count(), 5, 0.9, 1.1);
  EXPECT_LE(relative_error(plan.run(Op::kSolve, maps, call), alm), 1e-4);
}

}  // namespace
}  // namespace healfft_test
