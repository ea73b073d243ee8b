// The functions that need no plan.
#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "reference/harmonics.h"
#include "support/checks.h"
#include "support/plan.h"

namespace healfft_test {
namespace {

int64_t convert(decltype(healfft_ring_to_nested) function, int64_t nside, int64_t pixel) {
  int64_t result = -1;
  check(function(nside, pixel, &result));
  return result;
}

int64_t library_alm_count(const Spec& spec) {
  const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_CPU);
  int64_t count = -1;
  check(healfft_alm_count(&desc, &count));
  return count;
}

int64_t library_alm_index(const Spec& spec, int64_t l, int64_t m) {
  const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_CPU);
  int64_t index = -1;
  check(healfft_alm_index(&desc, l, m, &index));
  return index;
}

TEST(Helpers, CountsPassThirtyTwoBits) {
  int64_t pixels = 0;
  check(healfft_pixel_count(16384, &pixels));
  EXPECT_EQ(pixels, 3221225472);
  EXPECT_EQ(library_alm_count({.lmax = 24575}), 302002176);
  EXPECT_EQ(library_alm_count({.lmax = 8, .mmax = 3}), 30);
  for (const int32_t layout : kLayouts) {
    const Spec spec = {.lmax = HEALFFT_MAX_LMAX, .layout = layout};
    EXPECT_EQ(library_alm_count(spec), coefficient_shape(spec).elements());
    EXPECT_EQ(library_alm_index(spec, spec.lmax, spec.lmax - 1), alm_index(spec, spec.lmax, spec.lmax - 1));
  }
}

TEST(Helpers, RingInfoMatchesTheGrid) {
  for (const int64_t nside : {1, 2, 3, 17, 64, int{HEALFFT_MAX_NSIDE}}) {
    int64_t pixels_so_far = 0;
    for (int64_t number = 1; number < 4 * nside; ++number) {
      const reference::Ring ring = reference::ring_of(nside, number);
      const auto theta = static_cast<double>(2 * std::atan2(ring.sin_half_theta, ring.cos_half_theta));
      healfft_ring info;
      check(healfft_ring_info(nside, number, &info));
      ASSERT_EQ(info.first_pixel, pixels_so_far) << "nside " << nside << ", ring " << number;
      ASSERT_EQ(info.pixel_count, ring.pixel_count) << "nside " << nside << ", ring " << number;
      ASSERT_DOUBLE_EQ(info.theta, theta) << "nside " << nside << ", ring " << number;
      ASSERT_DOUBLE_EQ(info.phi0, static_cast<double>(ring.phi0)) << "nside " << nside << ", ring " << number;
      pixels_so_far += info.pixel_count;
    }
    EXPECT_EQ(pixels_so_far, 12 * nside * nside);
  }
}

TEST(Helpers, PixelNumbersMatchHealpy) {
  struct Pixel {
    int64_t nside;
    int64_t ring;
    int64_t nested;
  };
  for (const auto& [nside, ring, nested] : {Pixel{2, 0, 3},
                                            {2, 13, 0},
                                            {2, 47, 44},
                                            {16, 1504, 1130},
                                            {1024, 5000000, 5993459},
                                            {8192, 805294022, 738199395},
                                            {32768, 5000000000, 7384023036},
                                            {32768, 11897247567, 10215443601}}) {
    EXPECT_EQ(convert(healfft_ring_to_nested, nside, ring), nested);
    EXPECT_EQ(convert(healfft_nested_to_ring, nside, nested), ring);
    EXPECT_EQ(reference::ring_number(nside, HEALFFT_ORDER_NESTED, nested), ring);
  }
}

TEST(Helpers, PixelNumbersMatchTheReference) {
  for (int64_t nside = 1; nside <= HEALFFT_MAX_NSIDE; nside *= 2) {
    const int64_t step = 1 + 2 * (nside * nside / 5000);
    for (int64_t nested = 12 * nside * nside - 1; nested >= 0; nested -= step) {
      const int64_t ring = reference::ring_number(nside, HEALFFT_ORDER_NESTED, nested);
      ASSERT_EQ(convert(healfft_nested_to_ring, nside, nested), ring) << "nside " << nside;
      ASSERT_EQ(convert(healfft_ring_to_nested, nside, ring), nested) << "nside " << nside;
    }
  }
}

// A square root that is off by one shows at the ends of a ring.
TEST(Helpers, PixelNumbersAreRightAtTheEndsOfEveryRing) {
  constexpr int64_t kNside = HEALFFT_MAX_NSIDE;
  for (int64_t number = 1; number < 4 * kNside; ++number) {
    const reference::Ring ring = reference::ring_of(kNside, number);
    for (const int64_t pixel : {ring.first_pixel, ring.first_pixel + ring.pixel_count - 1}) {
      ASSERT_EQ(reference::ring_number(kNside, HEALFFT_ORDER_NESTED, convert(healfft_ring_to_nested, kNside, pixel)),
                pixel);
    }
  }
}

TEST(Helpers, AlmIndicesMatchTheLayouts) {
  for (const int64_t mmax : {-1, 0, 3}) {
    std::vector<Spec> specs = {{.lmax = 7, .mmax = mmax}, {.lmax = 7, .mmax = mmax, .field = HEALFFT_FIELD_COMPLEX}};
    for (const int32_t layout : kLayouts) specs.push_back({.lmax = 7, .mmax = mmax, .layout = layout});
    for (Spec spec : specs) {
      spec.nside = 0;  // not read
      EXPECT_EQ(library_alm_count(spec), coefficient_shape(spec).component_elements) << spec;
      for (int64_t m = spec.is_complex() ? -spec.max_order() : 0; m <= spec.max_order(); ++m) {
        for (int64_t l = std::abs(m); l <= spec.lmax; ++l) {
          EXPECT_EQ(library_alm_index(spec, l, m), alm_index(spec, l, m)) << spec << ", l " << l << ", m " << m;
        }
      }
    }
  }
}

TEST(Helpers, AlmIndicesHaveThePinnedValues) {
  const auto index_in = [](int32_t layout) {
    return library_alm_index({.lmax = 5, .mmax = 2, .layout = layout}, 4, 2);
  };
  EXPECT_EQ(index_in(HEALFFT_ALM_M_MAJOR), 13);
  EXPECT_EQ(index_in(HEALFFT_ALM_L_MAJOR), 11);
  EXPECT_EQ(index_in(HEALFFT_ALM_DENSE), 14);
  EXPECT_EQ(index_in(HEALFFT_ALM_REAL_PACKED), 20);
  EXPECT_EQ(library_alm_index({.lmax = 5, .mmax = 2, .field = HEALFFT_FIELD_COMPLEX}, 4, -1), 21);
}

TEST(Helpers, ArrayShapesAreThoseOfTheConventions) {
  using Sizes = std::array<int64_t, 4>;
  const auto sizes = [](const Spec& spec, int32_t array) {
    const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_CUDA);  // which need not be there
    healfft_shape shape{};
    check(healfft_array_shape(&desc, array, &shape));
    return Sizes{shape.components, shape.rows, shape.columns, shape.reals_per_element};
  };
  const Spec tqu = {
      .nside = 2, .lmax = 5, .mmax = 2, .field = HEALFFT_FIELD_TQU, .spin = 2, .layout = HEALFFT_ALM_DENSE};
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_FORWARD_IN), (Sizes{3, 0, 48, 1}));
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_FORWARD_OUT), (Sizes{3, 6, 3, 2}));
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_SPECTRA), (Sizes{6, 0, 6, 1}));
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_BEAM), (Sizes{3, 0, 6, 1}));
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_RING_STATISTICS), (Sizes{3, 0, 7, 1}));
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_MAPS), (Sizes{3, 0, 48, 1}));
  EXPECT_EQ(sizes(tqu, HEALFFT_ARRAY_COEFFICIENTS), (Sizes{3, 6, 3, 2}));
  EXPECT_EQ(sizes({.nside = 16}, HEALFFT_ARRAY_WEIGHT_TABLE), (Sizes{1, 0, 208, 1}));

  const Spec rings = {
      .transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 2, .mmax = 4, .field = HEALFFT_FIELD_COMPLEX, .rings = {1, 4}};
  EXPECT_EQ(sizes(rings, HEALFFT_ARRAY_FORWARD_IN), (Sizes{1, 0, 12, 2}));
  EXPECT_EQ(sizes(rings, HEALFFT_ARRAY_FORWARD_OUT), (Sizes{1, 2, 10, 2}));
  EXPECT_EQ(sizes(rings, HEALFFT_ARRAY_RING_STATISTICS), (Sizes{2, 0, 2, 1}));

  const Spec legendre = {.transform = HEALFFT_TRANSFORM_LEGENDRE,
                         .nside = 2,
                         .lmax = 5,
                         .layout = HEALFFT_ALM_REAL_PACKED,
                         .orders = {0, 3}};
  EXPECT_EQ(sizes(legendre, HEALFFT_ARRAY_FORWARD_IN), (Sizes{1, 7, 2, 2}));
  EXPECT_EQ(sizes(legendre, HEALFFT_ARRAY_FORWARD_OUT), (Sizes{1, 0, 12, 1}));

  const auto status = [](const Spec& spec, int32_t array) {
    const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_CPU);
    healfft_shape shape{};
    return healfft_array_shape(&desc, array, &shape);
  };
  EXPECT_TRUE(is_refusal(status(rings, HEALFFT_ARRAY_BEAM), {"array", "coefficients"}));
  EXPECT_TRUE(is_refusal(status(legendre, HEALFFT_ARRAY_RING_STATISTICS), {"array", "maps"}));
  EXPECT_TRUE(is_refusal(status(tqu, -1), {"array", "-1"}));
  EXPECT_TRUE(is_refusal(status({.nside = 0}, HEALFFT_ARRAY_FORWARD_IN), {"nside", "0"}));
}

int64_t exact_degree(int64_t nside) {
  const std::map<int64_t, int64_t> tabulated = {{2, 2},    {4, 8},     {8, 24},    {16, 48},    {32, 100},
                                                {64, 226}, {128, 454}, {256, 768}, {512, 1700}, {1024, 3500}};
  return tabulated.contains(nside) ? tabulated.at(nside) : 2 * (3 * nside / 2);
}

TEST(Helpers, RingWeightsIntegrateZonalHarmonicsExactly) {
  for (const int64_t nside : {1, 2, 3, 4, 5, 8, 16, 17, 32, 64, 100, 128, 256, 512, 600, 1024}) {
    Values weights(2 * nside);
    check(healfft_ring_weights(nside, weights.data()));
    const int64_t lmax = exact_degree(nside);
    const reference::Harmonics harmonics(lmax, 0, 0);
    reference::Column integrals(lmax + 1);
    for (int64_t number = 1; number < 4 * nside; ++number) {
      const reference::Ring ring = reference::ring_of(nside, number);
      const reference::Real weight = 1.0L + weights[std::min(number, 4 * nside - number) - 1];
      harmonics.add_projection(ring, weight * ring.pixel_count / (12 * nside * nside), integrals);
    }
    for (int64_t l = 0; l <= lmax; ++l) {
      const auto integral = static_cast<double>(integrals[l].real() * std::sqrt(4 * reference::kPi));
      ASSERT_NEAR(integral, l == 0 ? 1 : 0, 1e-12) << "nside " << nside << ", l " << l;
    }
  }
}

}  // namespace
}  // namespace healfft_test
