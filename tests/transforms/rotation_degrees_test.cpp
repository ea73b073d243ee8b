// A rotation treats each degree of each component by itself, whatever the others hold.
#include <cfloat>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <utility>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int64_t kBatch = 2;

// One l of one component. Fields count through the components of the whole batch.
using Degree = std::pair<int64_t, int64_t>;
using Scalars = std::vector<size_t>;

std::map<Degree, Scalars> scalars_by_degree(const Spec& spec, size_t scalars) {
  const std::vector<int64_t> degrees = degrees_of_scalars(spec);
  const int64_t each_field = coefficient_shape(spec).component_scalars();
  std::map<Degree, Scalars> found;
  for (size_t i = 0; i < scalars; ++i) {
    if (const int64_t l = degrees[i % degrees.size()]; l >= 0) found[{i / each_field, l}].push_back(i);
  }
  return found;
}

bool is_f32(const Spec& spec) { return spec.precision == HEALFFT_F32; }

Values with_spectrum(const Spec& spec, Values alm, const std::function<double(int64_t field, int64_t l)>& amplitude) {
  for (const auto& [degree, scalars] : scalars_by_degree(spec, alm.size())) {
    for (const size_t i : scalars) {
      alm[i] *= amplitude(degree.first, degree.second);
      if (is_f32(spec)) alm[i] = static_cast<float>(alm[i]);
    }
  }
  return alm;
}

// Beyond the bound, each scalar may be off by the spacing of denormal numbers.
void expect_each_degree_near(const Spec& spec, const Values& actual, const Values& expected, double bound) {
  const long double spacing = is_f32(spec) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
  for (const auto& [degree, scalars] : scalars_by_degree(spec, actual.size())) {
    long double error = 0;
    long double norm = 0;
    for (const size_t i : scalars) {
      error += std::pow(static_cast<long double>(actual[i]) - expected[i], 2);
      norm += std::pow(static_cast<long double>(expected[i]), 2);
    }
    ASSERT_LE(std::sqrt(error), bound * std::sqrt(norm) + (norm == 0 ? 0 : spacing * std::sqrt(scalars.size())))
        << "field " << degree.first << ", l = " << degree.second << " of " << spec;
  }
}

std::vector<Spec> variants_of(const Spec& spec) {
  std::vector<Spec> variants;
  for (size_t i = 0; i < kLayouts.size(); ++i) {
    variants.push_back(as_rotation(with_precision(spec, kPrecisions.at((i + std::abs(spec.spin)) % 2))));
    variants.back().layout = spec.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(i);
  }
  return variants;
}

HEALFFT_SUITE(SmallRotatedDegrees, on_both(field_cases(0, 12)));

TEST_P(SmallRotatedDegrees, KeepTheBoundFromTheLargestScaleToTheSmallest) {
  for (const Spec& variant : variants_of(spec())) {
    // Either side of each change of scale in the sums of squares, and zero.
    const Values scales = is_f32(variant) ? Values{FLT_MAX / 8, 1e-42, 1, 0, FLT_MIN, 1e20, FLT_TRUE_MIN}
                                          : Values{DBL_MAX / 8, 1e-318, 1,      0,     0x1p300,     DBL_MIN,
                                                   0x1p-300,    1e160,  1e-170, 1e-20, DBL_TRUE_MIN};
    const Values alm = with_spectrum(variant, random_alm(variant, kBatch),
                                     [&](int64_t field, int64_t l) { return scales[(l + 2 * field) % scales.size()]; });
    const Call call{.batch = kBatch};
    expect_each_degree_near(variant, Plan(backend(), variant).run(Op::kRotate, alm, call),
                            reference::apply(variant, Op::kRotate, alm, call), error_bound(variant));
  }
}

TEST_P(SmallRotatedDegrees, KeepWhatIsNotFiniteToThemselves) {
  for (const Spec& variant : variants_of(spec())) {
    const Plan plan(backend(), variant);
    const Values alm = random_alm(variant, kBatch);
    const Scalars spoilt = scalars_by_degree(variant, alm.size()).at({0, variant.lmax - 1});
    for (const double theta : {1.0, 0.0}) {
      const Call call{.batch = kBatch, .angles = {.theta = theta}};
      const Values clean = plan.run(Op::kRotate, alm, call);
      for (const double value : Values{NAN, -INFINITY}) {
        Values input = alm;
        input[spoilt[3]] = value;
        Values turned = plan.run(Op::kRotate, input, call);
        EXPECT_FALSE(std::isfinite(turned[spoilt[3]]));
        for (const size_t i : spoilt) {
          EXPECT_TRUE(theta == 0 || std::isnan(turned[i]));
          turned[i] = clean[i];
        }
        expect_each_degree_near(variant, turned, clean, error_bound(variant));
      }
    }
  }
}

TEST_P(SmallRotatedDegrees, TurnAboutZByAPhase) {
  for (const Spec& variant : variants_of(spec())) {
    const Plan plan(backend(), variant);
    const double rounding = is_f32(variant) ? FLT_EPSILON : 4 * DBL_EPSILON;
    Values alm = with_spectrum(variant, random_alm(variant, kBatch),
                               [](int64_t /*field*/, int64_t l) { return std::pow(10, -2 * l); });
    for (const EulerAngles angles : {EulerAngles{0.3, 0, 2.1}, {-0.1, -0.0, 0}, {0x1p30, 0, 1e-9}}) {
      const Call call{.batch = kBatch, .in_gap = 3, .angles = angles};
      expect_each_degree_near(variant, plan.run(Op::kRotate, alm, call),
                              reference::apply(variant, Op::kRotate, alm, call), rounding);
    }
    expect_matches_reference(plan, Op::kRotate, {.flags = HEALFFT_ACCUMULATE, .angles = {0x1p1023, 0, 0x1p1023}});
    alm[scalars_by_degree(variant, alm.size()).at({0, variant.lmax}).back()] = INFINITY;
    for (const double angle : {0.0, 1.7}) {
      EXPECT_TRUE(same_bits(plan.run(Op::kRotate, alm, {.batch = kBatch, .angles = {angle, 0, -angle}}), alm));
    }
  }
}

HEALFFT_SUITE(RotatedDegrees, on_both({{"f64", {.lmax = 128}}, {"f32", {.lmax = 128, .precision = HEALFFT_F32}}}));

// A point source under a beam of 10 degrees, whose amplitude falls by 1e20.
TEST_P(RotatedDegrees, KeepTheBoundUnderABeam) {
  const Spec rotation = as_rotation(spec());
  const double sigma = std::numbers::pi / 18 / std::sqrt(8 * std::numbers::ln2);
  Values source(coefficient_shape(rotation).scalars());
  for (int64_t l = 0; l <= rotation.lmax; ++l) source[alm_scalar(rotation, 0, l, 0)] = 1;
  const Plan plan(backend(), rotation);
  for (const Values& flat : {source, random_alm(rotation)}) {
    const Values alm = with_spectrum(
        rotation, flat, [&](int64_t /*field*/, int64_t l) { return std::exp(-0.5 * sigma * sigma * l * (l + 1)); });
    expect_each_degree_near(rotation, plan.run(Op::kRotate, alm), reference::apply(rotation, Op::kRotate, alm),
                            error_bound(rotation));
  }
}

HEALFFT_SUITE(LargeRotatedDegrees,
              on_both({{"l700", {.lmax = 700}}, {"l700_f32", {.lmax = 700, .precision = HEALFFT_F32}}},
                      {{"l3000", {.lmax = 3000}}, {"l3000_f32", {.lmax = 3000, .precision = HEALFFT_F32}}}));

TEST_P(LargeRotatedDegrees, ComeBackFromASteepSpectrum) {
  const Spec rotation = as_rotation(spec());
  const Plan plan(backend(), rotation);
  const Values alm =
      with_spectrum(rotation, random_alm(rotation), [](int64_t /*field*/, int64_t l) { return std::pow(l + 1, -8); });
  const Values turned = plan.run(Op::kRotate, alm, {.angles = {0.3, 1, -2}});
  EXPECT_GT(relative_error(turned, alm), 1e-4);
  expect_each_degree_near(rotation, plan.run(Op::kRotate, turned, {.angles = {2, -1, -0.3}}), alm,
                          2 * error_bound(rotation));
}

}  // namespace
}  // namespace healfft_test
