// What derivatives at points and of rotations are made of, against differences of the reference; and copied sets.
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "reference/rotation.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/plain_call.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using std::numbers::pi;

// Of the fourth order, so good to about 1e-10.
Values differences(const std::function<Values(double)>& function) {
  constexpr double kStep = 3e-4;
  const Values near = add_scaled(function(kStep), -1, function(-kStep));
  const Values far = add_scaled(function(2 * kStep), -1, function(-2 * kStep));
  return scaled(add_scaled(near, -0.125, far), 2 / (3 * kStep));
}

Values with_nan_where_ignored(const Spec& spec, Values alm) {
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  for (size_t i = 0; i < alm.size(); ++i) alm[i] = degrees[i % degrees.size()] < 0 ? NAN : alm[i];
  return alm;
}

Values shifted(const Plan& plan, int32_t shift, View alm, const Call& call = {}) {
  const PlainCall plain{alm_kind(plan.spec()), alm_kind(plan.spec()),
                        [&](const void* in, const void*, void* out, healfft_call* raw) {
                          return healfft_shift_spin(nullptr, plan.get(), shift, in, out, raw);
                        }};
  return plain.run(plan.backend(), with_nan_where_ignored(plan.spec(), copy_of(alm)), {}, call);
}

HEALFFT_SUITE(SmallLadders, on_both(field_cases(0, 6)));

TEST_P(SmallLadders, AShiftOfSpinFiltersEachComponent) {
  for (size_t i = 0; i < kLayouts.size(); ++i) {
    Spec variant = as_rotation(with_precision(spec(), kPrecisions.at(i / 2)));
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(i);
    const int32_t shift = i % 2 == 0 ? 1 : -1;
    const std::vector<int64_t> degrees = degrees_of_scalars(variant);
    const Values alm = nearest_floats(random_alm(variant, 2));
    Values expected = alm;
    for (size_t at = 0; at < alm.size(); ++at) {
      const auto l = static_cast<double>(degrees[at % degrees.size()]);
      const bool is_t = variant.field == HEALFFT_FIELD_TQU && at % degrees.size() < degrees.size() / 3;
      const double spin = is_t ? 0 : variant.spin;
      expected[at] *= l < 0 ? 0 : std::sqrt(l * (l + 1) - spin * (spin + shift));
    }
    EXPECT_LE(max_difference(shifted(Plan(backend(), variant), shift, alm, strided_calls().at(i % 2)), expected),
              i < 2 ? 1e-14 : 1e-6);
  }
}

TEST_P(SmallLadders, TheRateOfARotationAboutEachAxis) {
  for (size_t i = 0; i < kLayouts.size(); ++i) {
    Spec variant = as_rotation(with_precision(spec(), kPrecisions.at(i == 1 ? 1 : 0)));
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(i);
    const Plan plan(backend(), variant);
    const Values alm = nearest_floats(random_alm(variant));
    const auto turned = [&](double time) {
      const Values about_x = reference::rotated(variant, alm, {pi / 2, 0.3 * time, -pi / 2});
      return reference::rotated(variant, about_x, {0, -0.7 * time, 0.5 * time});
    };
    const PlainCall rate{alm_kind(variant), alm_kind(variant),
                         [&](const void* in, const void*, void* out, healfft_call* raw) {
                           return healfft_rotate_alm_derivative(nullptr, plan.get(), 0.3, -0.7, 0.5, in, out, raw);
                         }};
    const Values batch = with_nan_where_ignored(variant, nearest_floats(multiples_of(alm, 2)));
    EXPECT_LE(
        relative_error(rate.run(backend(), batch, {}, strided_calls().at(i % 2)), multiples_of(differences(turned), 2)),
        1e-7);
  }
}

TEST_P(SmallLadders, AnglesInThePlansMemoryGiveTheSameBits) {
  const Plan plan(backend(), as_rotation(spec()));
  const Values alm = random_alm(plan.spec(), 2);
  for (const auto& [psi, theta, phi] : {EulerAngles{}, EulerAngles{0.3, 0, 1e11}}) {
    const Call call = strided_calls().at(spec().spin % 2 == 0 ? 0 : 1);
    const auto run = [&, theta = theta, psi = psi, phi = phi](auto function, bool has_theta) {
      const PlainCall plain{alm_kind(plan.spec()), alm_kind(plan.spec()),
                            [&](const void* in, const void* shared, void* out, healfft_call* raw) {
                              const auto* angles = static_cast<const double*>(shared);
                              return function(nullptr, plan.get(), angles, has_theta ? angles + 1 : nullptr, angles + 2,
                                              in, out, raw);
                            }};
      return plain.run(backend(), alm, Values{psi, theta, phi}, call);
    };
    const auto expected = [&](const EulerAngles& angles) {
      return plan.run(Op::kRotate, alm, {.batch = 2, .angles = angles});
    };
    EXPECT_TRUE(same_bits(run(healfft_rotate_alm_indirect, true), expected({psi, theta, phi})));
    EXPECT_TRUE(same_bits(run(healfft_rotate_alm_indirect, false), expected({psi, 0, phi})));
    EXPECT_TRUE(same_bits(run(healfft_rotate_alm_indirect_adjoint, true), expected({-phi, -theta, -psi})));
  }
}

HEALFFT_SUITE(PointDerivatives, on_both());

// As docs/algorithms.md states it.
TEST_P(PointDerivatives, TheSlopeToTheSouthIsHalfTheDifferenceOfTheShiftedFields) {
  const Spec field{.transform = HEALFFT_TRANSFORM_POINTS, .lmax = 5, .spin = 2};
  const Plan plan(backend(), field);
  const Values alm = random_alm(field);
  const auto values = [&](int32_t shift, double step) {
    Spec other = field;
    other.spin += shift;
    const PointList points{{0.4 + step, 1, 2.9 + step, -2}};
    return reference::apply(at_points(other, points), Op::kInverse, shift == 0 ? alm : shifted(plan, shift, alm));
  };
  EXPECT_LE(relative_error(scaled(add_scaled(values(-1, 0), -1, values(1, 0)), 0.5),
                           differences([&](double step) { return values(0, step); })),
            1e-9);
}

TEST_P(PointDerivatives, ARateNeedsEveryOrder) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 3, .mmax = 2});
  EXPECT_TRUE(is_refusal(healfft_rotate_alm_derivative(nullptr, plan.get(), 1, 0, 0, nullptr, nullptr, nullptr),
                         {"mmax", "2"}));
}

HEALFFT_SUITE(CopiedPoints, on_both());

TEST_P(CopiedPoints, ServeAnyPlanOfTheirFormat) {
  const PointList list = mixed_points(200);
  const Spec field = at_points({.lmax = 7, .spin = 2}, list);
  const Plan first(backend(), field);
  const Plan second(backend(), field);
  PointSet original(first.get(), backend(), list);
  check(original.fill());
  const size_t bytes = original.memory().size();
  const Buffer elsewhere(backend(), bytes + 48);
  copy_bytes(backend(), elsewhere.data() + 48, original.memory().data(), bytes);
  int64_t format = 0;
  int64_t other_format = 0;
  check(healfft_points_format(first.get(), &format));
  check(healfft_points_format(Plan(backend(), at_points({.lmax = 7, .spin = 1}, list)).get(), &other_format));

  const auto with_set = [&](std::byte* memory, auto body) {
    healfft_points* points = nullptr;
    check(healfft_points_create(nullptr, second.get(), list.size(), memory, bytes, &points));
    body(points);
    check(healfft_points_destroy(nullptr, points));
  };
  with_set(elsewhere.data() + 48, [&](healfft_points* points) {
    EXPECT_TRUE(is_refusal(healfft_points_restore(points, other_format), {"format"}, HEALFFT_ERROR_UNSUPPORTED));
    check(healfft_points_restore(points, format));
    for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) {
      const Values input = random_input(field, op);
      EXPECT_TRUE(same_bits(second.run(op, input, {.points = points}), first.run(op, input)));
    }
  });
  with_set(elsewhere.data() + 8,
           [&](healfft_points* points) { EXPECT_TRUE(is_refusal(healfft_points_restore(points, format), {"16"})); });
  with_set(nullptr, [&](healfft_points* points) {
    EXPECT_TRUE(is_refusal(healfft_points_restore(points, format), {"memory"}));
  });
}

}  // namespace
}  // namespace healfft_test
