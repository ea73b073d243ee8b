// Rotation of coefficients, against Wigner's matrices and against values at turned points.
#include "reference/rotation.h"

#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/sample_calls.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using std::numbers::pi;

HEALFFT_SUITE(SmallRotation, on_both(field_cases(0, 9)));

TEST_P(SmallRotation, EveryOption) {
  for (size_t i = 0; i < kLayouts.size(); ++i) {
    Spec variant = as_rotation(with_precision(spec(), kPrecisions.at((i + std::abs(spec().spin)) % 2)));
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(i);
    expect_matches_reference(Plan(backend(), variant), Op::kRotate, i < 2 ? bare_call(3) : with_every_option(variant));
  }
}

TEST_P(SmallRotation, EntriesThatMeanNothingAreIgnored) {
  Spec variant = as_rotation(spec());
  variant.layout = HEALFFT_ALM_DENSE;
  const Plan plan(backend(), variant);
  const std::vector<int64_t> degrees = degrees_of_scalars(variant);
  Values alm = random_alm(variant, 2);
  const Values clean = plan.run(Op::kRotate, alm, {.batch = 2});
  for (size_t i = 0; i < alm.size(); ++i) {
    if (degrees[i % degrees.size()] >= 0) continue;
    alm[i] = NAN;
    EXPECT_EQ(clean[i], 0) << i;
  }
  EXPECT_TRUE(same_bits(plan.run(Op::kRotate, alm, {.batch = 2}), clean));
}

TEST_P(SmallRotation, InPlace) {
  const Plan plan(backend(), as_rotation(spec()));
  const Values alm = random_alm(plan.spec(), 3);
  for (Call call : {Call{}, Call{.flags = HEALFFT_ACCUMULATE, .in_gap = 2, .out_gap = 2}, from_host({})}) {
    call.batch = 3;
    call.initial_output = alm;
    Job job(plan, Op::kRotate, alm, call);
    Arguments arguments = job.arguments();
    arguments.in = arguments.out;
    check(invoke(arguments));
    EXPECT_TRUE(same_bits(job.result(), plan.run(Op::kRotate, alm, call))) << call;
  }
}

HEALFFT_SUITE(Rotation, on_both());

// No tilt, a half turn and a quarter turn put the points of the grid on its own lines, and on the poles.
TEST_P(Rotation, AwkwardAngles) {
  for (const int64_t lmax : {8, 21}) {
    const Plan plan(backend(), as_rotation({.lmax = lmax}));
    for (const double theta : {0.0, 1e-200, 1e-9, pi / 2, pi, -pi / 2, 2 * pi, -1e5}) {
      for (const double turn : {0.0, pi / 2, -3e9}) {
        SCOPED_TRACE(testing::Message() << "theta " << theta << ", turn " << turn);
        expect_matches_reference(plan, Op::kRotate, {.angles = {turn, theta, 2 * turn}});
      }
    }
  }
}

TEST_P(Rotation, LmaxFromZero) {
  for (const int64_t lmax : {0, 1, 2, 3, 4, 7, 16, 33, 75}) {
    for (const int32_t precision : kPrecisions) {
      const Plan plan(backend(), as_rotation({.lmax = lmax, .precision = precision}));
      expect_matches_reference(plan, Op::kRotate, {.batch = lmax < 4 ? 8 : 1});
    }
  }
}

TEST_P(Rotation, AnyOptionsMatchWignersMatrices) {
  Random random(32);
  for (int draw = 0; draw < 40; ++draw) {
    Spec variant = as_rotation(draw_coefficients(random));
    variant.mmax = -1;
    const Call call = draw_call(random, variant);
    expect_matches_reference(Plan(backend(), variant), Op::kRotate, draw % 3 == 0 ? from_host(call) : call);
  }
}

TEST_P(Rotation, OppositeAnglesGiveTheInverseAndTheAdjoint) {
  const Spec tqu = as_rotation({.lmax = 150, .field = HEALFFT_FIELD_TQU, .spin = 2});
  const Plan plan(backend(), tqu);
  const Call there = {.angles = {0.3, 1.1, 2.5}};
  const Call back = {.angles = {-2.5, -1.1, -0.3}};
  const Values a = random_alm(tqu, 1, 1);
  const Values b = random_alm(tqu, 1, 2);
  const Values turned = plan.run(Op::kRotate, a, there);
  EXPECT_GT(relative_error(turned, a), 1);
  EXPECT_LE(relative_error(plan.run(Op::kRotate, turned, back), a), 2 * error_bound(tqu));
  const long double difference =
      coefficient_product(tqu, turned, b) - coefficient_product(tqu, a, plan.run(Op::kRotate, b, back));
  EXPECT_LE(std::abs(difference), 2 * error_bound(tqu) * coefficient_product(tqu, a, a));
}

TEST_P(Rotation, BitsDoNotDependOnTheRunTheWorkspaceOrTheThreads) {
  Spec variant = as_rotation({.lmax = 100, .spin = 2, .threads = 1});
  const Values alm = random_alm(variant);
  const Values first = Plan(backend(), variant).run(Op::kRotate, alm);
  EXPECT_TRUE(all_finite(first));
  for (const int32_t threads : {0, 3}) {
    variant.threads = threads;
    EXPECT_TRUE(same_bits(Plan(backend(), variant).run(Op::kRotate, alm, {.workspace = Workspace::kNone}), first));
  }
}

// The batch is the number of points.
HEALFFT_SUITE(LargeRotation,
              on_both({{"l600", {.lmax = 600}, 64}, {"l600_f32", {.lmax = 600, .precision = HEALFFT_F32}, 64}},
                      {{"l4096", {.lmax = 4096}, 32},
                       {"l4096_f32", {.lmax = 4096, .precision = HEALFFT_F32}, 32},
                       {"l1500_complex", {.lmax = 1500, .field = HEALFFT_FIELD_COMPLEX}, 32}}));

TEST_P(LargeRotation, ValuesGoWithTheirPoints) {
  const Plan plan(backend(), as_rotation(spec()));
  const Call call;
  const Values alm = random_alm(spec());
  const Values turned = plan.run(Op::kRotate, alm, call);
  const PointList points = random_points(GetParam().batch);
  const Values before = reference::apply(at_points(spec(), points), Op::kInverse, alm);
  const Values after =
      reference::apply(at_points(spec(), reference::rotated(points, call.angles)), Op::kInverse, turned);
  EXPECT_LE(relative_error(after, before), error_bound(plan.spec()));
  // A few points may miss an error in a small part of the sky, which the way back does not.
  const Call back = {.angles = {-call.angles.phi, -call.angles.theta, -call.angles.psi}};
  EXPECT_LE(relative_error(plan.run(Op::kRotate, turned, back), alm), 2 * error_bound(plan.spec()));
}

}  // namespace
}  // namespace healfft_test
