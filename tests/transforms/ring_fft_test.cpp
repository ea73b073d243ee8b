// RING_FFT plans against a direct sum.
#include <set>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr std::array<int32_t, 2> kFields = {HEALFFT_FIELD_REAL, HEALFFT_FIELD_COMPLEX};

Spec ring_fft(int64_t nside, int64_t mmax, int32_t field = HEALFFT_FIELD_REAL) {
  return {.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = nside, .mmax = mmax, .field = field};
}

Cases with_nsides(std::initializer_list<int64_t> nsides) {
  Cases cases;
  for (const int64_t nside : nsides) cases.push_back({"nside" + std::to_string(nside), {.nside = nside}});
  return cases;
}

HEALFFT_SUITE(RingFftSizes,
              on_both(with_nsides({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 32, 64, 100})));

void expect_variants_match_reference(int32_t backend, Spec spec) {
  const Values map = random_input(spec, Op::kForward);
  const Values modes = random_input(spec, Op::kInverse);
  const Values expected_modes = reference::apply(spec, Op::kForward, map);
  const Values expected_map = reference::apply(spec, Op::kInverse, modes);
  for (const int32_t precision : kPrecisions) {
    for (const int32_t strategy : {HEALFFT_RINGS_AUTO, HEALFFT_RINGS_BATCHED}) {
      spec.precision = precision;
      spec.strategy = strategy;
      const Plan plan(backend, spec);
      EXPECT_LE(relative_error(plan.run(Op::kForward, map), expected_modes), error_bound(spec)) << spec;
      EXPECT_LE(relative_error(plan.run(Op::kInverse, modes), expected_map), error_bound(spec)) << spec;
    }
  }
}

// Below, at and beyond the belt's Nyquist frequency, and past two whole periods.
TEST_P(RingFftSizes, MatchDirectSum) {
  const int64_t nside = spec().nside;
  for (const int32_t field : kFields) {
    for (const int64_t mmax : std::set<int64_t>{0, nside, 2 * nside, 8 * nside + 3}) {
      expect_variants_match_reference(backend(), ring_fft(nside, mmax, field));
    }
    expect_adjoint_pairs(Plan(backend(), ring_fft(nside, 3 * nside, field)));
  }
}

Cases each_field_and_precision() {
  Cases cases;
  for (const int32_t field : kFields) {
    const std::string name = field == HEALFFT_FIELD_REAL ? "real" : "complex";
    cases.push_back({name + "_f64", ring_fft(8, 19, field)});
    cases.push_back({name + "_f32", with_precision(ring_fft(8, 19, field), HEALFFT_F32)});
  }
  return cases;
}

HEALFFT_SUITE(RingFft, on_both(each_field_and_precision()));

TEST_P(RingFft, PerLengthStrategyMatchesDirectSum) {
  Spec variant = spec();
  variant.strategy = HEALFFT_RINGS_PER_LENGTH;
  for (variant.nside = 1; variant.nside <= 17; ++variant.nside) {
    variant.mmax = 5 * variant.nside;
    const Plan plan(backend(), variant);
    expect_matches_reference(plan, Op::kForward);
    expect_matches_reference(plan, Op::kInverse);
  }
}

TEST_P(RingFft, EveryNormAndPhaseMatchesDirectSum) {
  Spec variant = spec();
  for (variant.norm = HEALFFT_NORM_NONE; variant.norm <= HEALFFT_NORM_ORTHO; ++variant.norm) {
    for (const int32_t phase : {HEALFFT_PHASE_MERIDIAN, HEALFFT_PHASE_FIRST_PIXEL}) {
      variant.phase = phase;
      for (const int32_t strategy : {HEALFFT_RINGS_AUTO, HEALFFT_RINGS_BATCHED}) {
        variant.strategy = strategy;
        expect_operators_match_reference(Plan(backend(), variant));
      }
      expect_adjoint_pairs(Plan(backend(), variant));
    }
  }
}

TEST_P(RingFft, TakesNestedMapsAndCallOptions) {
  Spec nested = spec();
  nested.ordering = HEALFFT_ORDER_NESTED;
  const Plan plan(backend(), nested);
  expect_operators_match_reference(plan);
  expect_operators_match_reference(plan, {.flags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN,
                                          .batch = 3,
                                          .in_gap = 1,
                                          .out_gap = 3,
                                          .workspace = Workspace::kNone,
                                          .pixel_factors = random_values(nested.pixel_count(), 5)});
}

// An in-place shift between blocks once gave wrong rings at random in another library, from nside 5 up.
HEALFFT_SUITE(RingFftRace, on_both(with_nsides({2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 32, 64, 256})));

void expect_repeatable(const Plan& plan, Op op, View input, const reference::Entries& expected) {
  SCOPED_TRACE(describe(plan.spec(), op));
  Job job(plan, op, input);
  job.enqueue();
  const Values first = job.result();
  EXPECT_LE(relative_error(expected.pick_from(first), expected.values), error_bound(plan.spec()));
  Values repeated(first.size());
  for (int run = 1; run < 50; ++run) {
    job.enqueue();
    job.output().buffer().download(repeated.data());
    ASSERT_TRUE(same_bits(repeated, first)) << "run " << run;
  }
}

// Everything where that is cheap, else some of every ring.
reference::Sample part_to_check(const Spec& spec, Op op) {
  if (spec.nside <= 64) return {};
  if (!reads_maps(op)) return {.pixels_per_ring = 16};
  return {.orders = {spec.is_complex() ? -spec.mmax - 1 : 0, 1, 77, spec.nside, spec.mmax - 1, spec.mmax}};
}

TEST_P(RingFftRace, FiftyRunsGiveTheSameRightBits) {
  for (const int32_t field : kFields) {
    Spec variant = ring_fft(spec().nside, 2 * spec().nside, field);
    for (const Op op : {Op::kForward, Op::kInverse}) {
      const Values input = random_input(variant, op);
      const reference::Entries expected = reference::evaluate(variant, op, input, part_to_check(variant, op));
      for (const int32_t strategy : {HEALFFT_RINGS_AUTO, HEALFFT_RINGS_BATCHED}) {
        variant.strategy = strategy;
        expect_repeatable(Plan(backend(), variant), op, input, expected);
      }
    }
  }
}

}  // namespace
}  // namespace healfft_test
