// Fixed values that pin signs and scales, whatever the reference does.
#include <cmath>
#include <functional>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr double kPi = std::numbers::pi;

using Formula = std::function<double(const reference::Ring&, double phi)>;

Values map_of(int64_t nside, const Formula& formula) {
  Values map;
  for (int64_t number = 1; number < 4 * nside; ++number) {
    const reference::Ring ring = reference::ring_of(nside, number);
    for (int64_t j = 0; j < ring.pixel_count; ++j) map.push_back(formula(ring, static_cast<double>(ring.phi(j))));
  }
  return map;
}

Values synthesise_one(const Plan& plan, int64_t component, int64_t l, int64_t m) {
  return plan.run(Op::kInverse, single_alm(plan.spec(), component, l, m));
}

HEALFFT_SUITE(Pinned, on_both());

TEST_P(Pinned, MonopoleOfOnes) {
  const Plan plan(backend(), {.nside = 4, .lmax = 8});
  Values map(192, 1);
  EXPECT_NEAR(plan.run(Op::kForward, map)[0], 3.5449077018110318, 1e-14);
  map[7] = HEALFFT_UNSEEN;
  EXPECT_NEAR(plan.run(Op::kForward, map, {.flags = HEALFFT_ZERO_UNSEEN})[0], 3.5264446408640993, 1e-14);
}

TEST_P(Pinned, DipoleHasTheCondonShortleyPhase) {
  const Values expected = map_of(
      4, [](const auto& ring, double phi) { return -std::sqrt(3 / (2 * kPi)) * ring.sin_theta() * std::cos(phi); });
  EXPECT_LE(max_difference(synthesise_one(Plan(backend(), {.nside = 4, .lmax = 8}), 0, 1, 1), expected), 1e-14);
}

TEST_P(Pinned, HighOrdersAlias) {
  const Values map = synthesise_one(Plan(backend(), {.nside = 1, .lmax = 4}), 0, 4, 4);
  for (int pixel = 0; pixel < 12; ++pixel) {
    EXPECT_NEAR(map[pixel], pixel / 4 == 1 ? 0.88506538 : -0.27316833, 1e-8) << "pixel " << pixel;
  }
}

TEST_P(Pinned, ImaginaryZonalCoefficientsGiveAZeroMap) {
  for (const int64_t nside : {1, 2, 3, 8, 17, 64, 256}) {
    for (const int32_t precision : kPrecisions) {
      const Plan plan(backend(), {.nside = nside, .lmax = 2 * nside, .precision = precision});
      Values alm(coefficient_shape(plan.spec()).scalars());
      for (int64_t l = 0; l <= 2 * nside; ++l) alm[alm_scalar(plan.spec(), 0, l, 0) + 1] = 1;
      for (const int64_t batch : {1, 2, 5}) {
        EXPECT_EQ(max_magnitude(plan.run(Op::kInverse, multiples_of(alm, batch), {.batch = batch})), 0)
            << plan.spec() << ", batch " << batch;
      }
    }
  }
}

TEST_P(Pinned, SpinTwoQuadrupole) {
  const Plan plan(backend(), {.nside = 4, .lmax = 8, .spin = 2});
  const Values expected =
      map_of(4, [](const auto& ring, double) { return -std::sqrt(15 / (32 * kPi)) * std::pow(ring.sin_theta(), 2); });
  for (const int component : {0, 1}) {
    const Values maps = synthesise_one(plan, component, 2, 0);
    EXPECT_LE(max_difference(piece(maps, component, 2), expected), 1e-14);
    EXPECT_LE(max_magnitude(piece(maps, 1 - component, 2)), 1e-14);
  }
}

TEST_P(Pinned, SpinOneDipole) {
  const Values maps = synthesise_one(Plan(backend(), {.nside = 4, .lmax = 8, .spin = 1}), 0, 1, 0);
  const Values expected =
      map_of(4, [](const auto& ring, double) { return -std::sqrt(3 / (8 * kPi)) * ring.sin_theta(); });
  EXPECT_LE(max_difference(piece(maps, 0, 2), expected), 1e-14);
  EXPECT_LE(max_magnitude(piece(maps, 1, 2)), 1e-14);
}

// The field is that of a_11 = 1, so E = sqrt(2).
TEST_P(Pinned, GradientOfADipole) {
  const Plan plan(backend(), {.nside = 4, .lmax = 8, .field = HEALFFT_FIELD_GRADIENT, .spin = 1});
  const Values maps = scaled(synthesise_one(plan, 0, 1, 1), std::numbers::sqrt2);
  const double size = std::sqrt(3 / (2 * kPi));
  const Values by_theta =
      map_of(4, [&](const auto& ring, double phi) { return -size * ring.cos_theta * std::cos(phi); });
  const Values by_phi = map_of(4, [&](const auto&, double phi) { return size * std::sin(phi); });
  EXPECT_LE(max_difference(piece(maps, 0, 2), by_theta), 1e-14);
  EXPECT_LE(max_difference(piece(maps, 1, 2), by_phi), 1e-14);
}

// Q + iU for E_lm = 1, which in a real field brings E_{l,-m} = (-1)^m with it.
reference::Complex polarisation(int64_t l, int64_t m, int64_t spin, const reference::Ring& ring, reference::Real phi) {
  reference::Complex sum = reference::closed_form_harmonic(l, m, spin, ring) * std::polar(1.0L, m * phi);
  if (m > 0) {
    sum += (m % 2 == 0 ? 1 : -1) * reference::closed_form_harmonic(l, -m, spin, ring) * std::polar(1.0L, -m * phi);
  }
  return -sum;
}

TEST_P(Pinned, EachSpinHarmonicMatchesItsClosedForm) {
  for (const int32_t spin : {1, 2, 3, 6}) {
    const Plan plan(backend(), {.nside = 4, .lmax = 8, .spin = spin});
    for (int64_t l = spin; l <= 8; ++l) {
      for (int64_t m = 0; m <= l; ++m) {
        SCOPED_TRACE(testing::Message() << "spin " << spin << ", l " << l << ", m " << m);
        const Values maps = synthesise_one(plan, 0, l, m);
        const auto q = [&](const auto& ring, double phi) { return polarisation(l, m, spin, ring, phi).real(); };
        const auto u = [&](const auto& ring, double phi) { return polarisation(l, m, spin, ring, phi).imag(); };
        EXPECT_LE(max_difference(piece(maps, 0, 2), map_of(4, q)), 1e-13);
        EXPECT_LE(max_difference(piece(maps, 1, 2), map_of(4, u)), 1e-13);
      }
    }
  }
}

TEST_P(Pinned, ComplexFieldsAreSumsOfSpinHarmonics) {
  for (const int32_t spin : {0, 2, -1, -3}) {
    const Plan plan(backend(), {.nside = 4, .lmax = 8, .field = HEALFFT_FIELD_COMPLEX, .spin = spin});
    for (const int64_t m : {-5, -2, 0, 1, 4}) {
      const Values map = synthesise_one(plan, 0, 5, m);
      for (const int part : {0, 1}) {
        Values actual;
        for (size_t i = part; i < map.size(); i += 2) actual.push_back(map[i]);
        const Values expected = map_of(4, [&](const auto& ring, double phi) {
          return reference::closed_form_harmonic(5, m, spin, ring) *
                 (part == 0 ? std::cos(m * phi) : std::sin(m * phi));
        });
        EXPECT_LE(max_difference(actual, expected), 1e-13) << "spin " << spin << ", m " << m;
      }
    }
  }
}

TEST_P(Pinned, ModesOfOnesOnTheFirstRing) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 4, .mmax = 17});
  Values map(192);
  std::fill_n(map.begin(), 4, 1);
  Values expected(2 * 15 * 18);
  for (int m = 0; m <= 17; m += 4) expected[2 * m] = m / 4 % 2 == 0 ? 4 : -4;
  EXPECT_LE(max_difference(plan.run(Op::kForward, map), expected), 1e-14);
}

TEST_P(Pinned, LowerMmaxGivesPartOfTheFullResult) {
  const Plan truncated(backend(), {.nside = 8, .lmax = 8, .mmax = 3});
  EXPECT_EQ(truncated.query(HEALFFT_QUERY_FORWARD_OUT_BYTES), 30 * 16);
  const Values map = random_input(truncated.spec(), Op::kForward);
  const Values full = Plan(backend(), {.nside = 8, .lmax = 8}).run(Op::kForward, map);
  EXPECT_LE(relative_error(truncated.run(Op::kForward, map), View(full).first(2 * 30)), 1e-14);
}

}  // namespace
}  // namespace healfft_test
