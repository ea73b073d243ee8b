// Every field, with each option of a call.
#include <cmath>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

HEALFFT_SUITE(CallOptions, on_both(field_cases(16, 21)));

TEST_P(CallOptions, BatchesWithAnyHintMatchDirectSum) {
  constexpr int64_t kLongest = 17;
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const Values input = random_input(spec(), op, kLongest);
    const Values expected = reference::apply(spec(), op, input, {.batch = kLongest});
    for (const int64_t hint : {1, 4, 16}) {
      Spec variant = with_precision(spec(), hint == 4 ? HEALFFT_F32 : HEALFFT_F64);
      variant.batch_hint = hint;
      const Plan plan(backend(), variant);
      for (const int64_t batch : {2, 3, 4, 5, 8, 9, 17}) {
        const Call call = {.batch = batch, .in_gap = batch % 2 * 3, .out_gap = batch % 3};
        const Values output = plan.run(op, View(input).first(input.size() / kLongest * batch), call);
        EXPECT_LE(relative_error(output, View(expected).first(output.size())), error_bound(variant))
            << describe(variant, op, call);
      }
    }
  }
}

TEST_P(CallOptions, FactorsMatchDirectSum) {
  const int64_t maps = map_shape(spec()).components;
  const int64_t coefficients = coefficient_shape(spec()).components;
  for (const int32_t precision : kPrecisions) {
    Spec variant = with_precision(spec(), precision);
    variant.ordering = precision == HEALFFT_F32 ? HEALFFT_ORDER_RING : HEALFFT_ORDER_NESTED;
    const Plan plan(backend(), variant);
    const auto pixel_factors = [&](int64_t count) { return random_values(count * spec().pixel_count(), 5); };
    const auto l_factors = [&](int64_t count) { return random_values(count * (spec().lmax + 1), 6); };
    expect_operators_match_reference(plan, {.pixel_factors = pixel_factors(1)});
    expect_operators_match_reference(plan, {.l_factors = l_factors(1)});
    expect_operators_match_reference(plan, {.flags = HEALFFT_PIXEL_FACTORS_PER_COMPONENT,
                                            .batch = 2,
                                            .pixel_factors = pixel_factors(maps),
                                            .l_factors = l_factors(1)});
    const Call iterated = {.flags = HEALFFT_L_FACTORS_PER_COMPONENT,
                           .batch = 2,
                           .iterations = 1,
                           .pixel_factors = pixel_factors(1),
                           .l_factors = l_factors(coefficients)};
    expect_operators_match_reference(plan, iterated);
    expect_adjoint_pairs(plan, iterated);
  }
}

TEST_P(CallOptions, FlagsMatchDirectSum) {
  for (const int32_t precision : kPrecisions) {
    const Plan plan(backend(), with_precision(spec(), precision));
    expect_operators_match_reference(plan, {.flags = HEALFFT_ACCUMULATE});
    expect_operators_match_reference(plan, {.flags = HEALFFT_ZERO_UNSEEN});
    expect_operators_match_reference(plan, {.flags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN,
                                            .batch = 2,
                                            .iterations = 1,
                                            .pixel_factors = random_values(spec().pixel_count(), 5)});
  }
}

TEST_P(CallOptions, WorkspaceDoesNotChangeTheBits) {
  const Plan plan(backend(), spec());
  for (const Op op : kOperators) {
    const Values input = random_input(spec(), op, 3);
    Call call = {.batch = 3, .iterations = 1, .workspace = Workspace::kNanFilled};
    const Values expected = plan.run(op, input, call);
    EXPECT_TRUE(all_finite(expected)) << op;
    for (const Workspace workspace : {Workspace::kNone, Workspace::kUninitialised}) {
      call.workspace = workspace;
      EXPECT_TRUE(same_bits(plan.run(op, input, call), expected)) << describe(spec(), op, call);
    }
  }
}

HEALFFT_SUITE(CallDefaults, on_both());

TEST_P(CallDefaults, NullCallIsTheDefaultCall) {
  const Plan plan(backend(), {.nside = 4, .lmax = 9});
  for (const Op op : kOperators) {
    const Values input = random_input(plan.spec(), op);
    Job job(plan, op, input);
    Arguments arguments = job.arguments();
    arguments.call = nullptr;
    check(invoke(arguments));
    EXPECT_TRUE(same_bits(job.result(), plan.run(op, input))) << op;
  }
}

TEST_P(CallDefaults, StrideOfOneItemIsPacked) {
  const Plan plan(backend(), {.nside = 4, .lmax = 9, .spin = 2});
  for (const Op op : kOperators) {
    const Values input = random_input(plan.spec(), op, 3);
    Job job(plan, op, input, {.batch = 3});
    job.call().in_stride = input_shape(plan.spec(), op).elements();
    job.call().out_stride = output_shape(plan.spec(), op).elements();
    job.enqueue();
    EXPECT_TRUE(same_bits(job.result(), plan.run(op, input, {.batch = 3}))) << op;
  }
}

HEALFFT_SUITE(Unseen,
              on_both({{"f64", {.nside = 4, .lmax = 8}}, {"f32", {.nside = 4, .lmax = 8, .precision = HEALFFT_F32}}}));

double monopole_with_pixel(const Plan& plan, double pixel, const Call& call) {
  Values map(192, 1);
  map[7] = pixel;
  return plan.run(Op::kForward, map, call)[0];
}

TEST_P(Unseen, IsMatchedToFiveDigitsAndOnlyWithTheFlag) {
  const Plan plan(backend(), spec());
  const Call flagged = {.flags = HEALFFT_ZERO_UNSEEN};
  for (const double factor : {1 - 0.8e-5, 1.0, 1 + 0.8e-5}) {
    EXPECT_NEAR(monopole_with_pixel(plan, HEALFFT_UNSEEN * factor, flagged), 3.5264446408640993, 1e-5) << factor;
  }
  for (const double factor : {1 - 1.2e-5, 1 + 1.2e-5, -1.0}) {
    EXPECT_GT(std::abs(monopole_with_pixel(plan, HEALFFT_UNSEEN * factor, flagged)), 1e28) << factor;
  }
  EXPECT_LT(monopole_with_pixel(plan, HEALFFT_UNSEEN, {}), -1e28);
}

TEST_P(Unseen, ZeroFactorDoesNotClearNan) {
  Call masked = {.flags = HEALFFT_ZERO_UNSEEN, .pixel_factors = Values(192, 1)};
  masked.pixel_factors[7] = 0;
  EXPECT_TRUE(std::isnan(monopole_with_pixel(Plan(backend(), spec()), std::nan(""), masked)));
}

TEST_P(Unseen, ComplexPixelWithBothPartsUnseenIsZero) {
  Spec complex = spec();
  complex.field = HEALFFT_FIELD_COMPLEX;
  Values map = random_input(complex, Op::kForward);
  map[14] = map[15] = 0;
  const Values expected = reference::apply(complex, Op::kForward, map);
  map[14] = map[15] = HEALFFT_UNSEEN;
  EXPECT_LE(relative_error(Plan(backend(), complex).run(Op::kForward, map, {.flags = HEALFFT_ZERO_UNSEEN}), expected),
            error_bound(complex));
}

}  // namespace
}  // namespace healfft_test
