// From points to pixels, and back.
#include <cmath>

#include "support/pixel_call.h"

namespace healfft_test {
namespace {

constexpr int32_t kRing = HEALFFT_ORDER_RING;
constexpr int32_t kNested = HEALFFT_ORDER_NESTED;
constexpr std::array<int32_t, 3> kKinds = {HEALFFT_COORDINATES_THETA_PHI, HEALFFT_COORDINATES_LON_LAT,
                                           HEALFFT_COORDINATES_VECTOR};

Cases sizes_and_orders() {
  return {{"nside1", pixel_spec(1, kNested)},
          {"nside2", pixel_spec(2)},
          {"odd", pixel_spec(37)},
          {"nested", pixel_spec(512, kNested, HEALFFT_F32)},
          {"xy", pixel_spec(1000, HEALFFT_ORDER_XY_WEST)},
          {"most_ring", pixel_spec(HEALFFT_MAX_NSIDE - 1)},
          {"most_nested", pixel_spec(HEALFFT_MAX_NSIDE, kNested)},
          {"most_xy", pixel_spec(HEALFFT_MAX_NSIDE, HEALFFT_ORDER_XY_NORTH_CLOCKWISE)},
          {"sht", {.nside = 4, .lmax = 8}}};
}

HEALFFT_SUITE(PixelPositions, on_both(sizes_and_orders()));

void expect_within_pixels(const Spec& spec, const Coordinates& points, const Integers& pixels, double radians) {
  for (int64_t i = 0; i < points.count(); ++i) {
    ASSERT_TRUE(pixels[i] >= 0 && pixels[i] < spec.pixel_count()) << "point " << i;
    const int64_t pixel = reference::ring_number(spec.nside, spec.ordering, pixels[i]);
    ASSERT_LE(reference::distance_from(spec.nside, pixel, points.direction(i)), 1 + radians * spec.nside)
        << "point " << i;
  }
}

TEST_P(PixelPositions, EachPointLiesInItsPixel) {
  const Plan plan(backend(), spec());
  for (const int32_t kind : kKinds) {
    for (const int32_t precision : kPrecisions) {
      SCOPED_TRACE(testing::Message() << "coordinates " << kind << ", precision " << precision);
      Coordinates points = Coordinates::random(2001, kind, precision, false);
      const Integers pixels = find_pixels(plan, points);
      const bool is_single = kind == HEALFFT_COORDINATES_LON_LAT && precision == HEALFFT_F32;
      expect_within_pixels(spec(), points, pixels, is_single ? 3e-6 : 1e-13);
      for (const Style& style : each_style()) {
        points.is_interleaved = !points.is_interleaved;
        int64_t first_bad = 0;
        EXPECT_EQ(find_pixels(plan, points, style, &first_bad), pixels) << style.call;
        EXPECT_EQ(first_bad, -1);
      }
    }
  }
}

TEST_P(PixelPositions, PointsOnEdgesAndSeamsLieInTheirPixels) {
  Coordinates points;
  const auto around = [](double x) { return std::array{std::nextafter(x, -9), x, std::nextafter(x, 9)}; };
  for (const double edge : {0.0, 0.01, std::acos(2.0 / 3), M_PI / 3, M_PI / 2, std::acos(-2.0 / 3), M_PI}) {
    const bool begins_a_cap = std::abs(std::abs(std::cos(edge)) - 2.0 / 3) < 1e-9;
    if (begins_a_cap && spec().ordering == HEALFFT_ORDER_RING) continue;  // See the next test.
    for (const double theta : around(edge)) {
      for (int eighths = -8; eighths <= 8; ++eighths) {
        for (const double phi : around(eighths * M_PI / 4)) points.numbers.insert(points.numbers.end(), {theta, phi});
      }
    }
  }
  expect_within_pixels(spec(), points, find_pixels(Plan(backend(), spec()), points), 1e-13);
}

// These are corners. Rounding puts some of them into a cap, where HEALPix's RING pixel does not touch them:
// python/tests/test_healpy_pixels.py compares those with healpy's.
TEST_P(PixelPositions, PointsWhereTheCapsBeginLieInTheirPixels) {
  if (spec().ordering == HEALFFT_ORDER_RING) GTEST_SKIP() << "RING follows healpy";
  Coordinates points;
  for (const double z : {2.0 / 3, -2.0 / 3}) {
    for (int64_t corner = 0; corner <= 4 * spec().nside; corner += 1 + spec().nside / 100) {
      const double phi = static_cast<double>(corner) * M_PI / 2 / static_cast<double>(spec().nside);
      for (const double nudge : {1 - 3e-16, 1 - 1e-16, 1.0})
        points.numbers.insert(points.numbers.end(), {std::acos(z), phi * nudge});
    }
  }
  expect_within_pixels(spec(), points, find_pixels(Plan(backend(), spec()), points), 1e-13);
}

TEST_P(PixelPositions, CentresMatchTheReferenceAndFindTheirPixels) {
  const Plan plan(backend(), spec());
  const int64_t nside = spec().nside;
  const int64_t last = spec().pixel_count() - 1;
  Integers pixels;
  Random random(2);
  for (int i = 0; i < 300; ++i) {
    const int64_t first = reference::ring_of(nside, random.between(1, 4 * nside - 1)).first_pixel;
    pixels.insert(pixels.end(), {random.between(0, last), first, last - first});
  }
  for (const int32_t kind : kKinds) {
    const Coordinates centres = pixel_positions(plan, pixels, std::ssize(pixels), {kind});
    Values expected;
    for (const int64_t pixel : pixels) {
      const reference::Direction at =
          reference::centre_of(nside, reference::ring_number(nside, spec().ordering, pixel));
      const reference::Real degree = reference::kPi / 180;
      std::array parts = {at.theta, at.phi, 0.0L};
      if (kind == HEALFFT_COORDINATES_LON_LAT) parts = {at.phi / degree, 90 - at.theta / degree};
      if (kind == HEALFFT_COORDINATES_VECTOR) parts = at.vector();
      expected.insert(expected.end(), parts.begin(), parts.begin() + centres.axes());
    }
    EXPECT_LE(max_difference(centres.numbers, expected), kind == HEALFFT_COORDINATES_LON_LAT ? 2e-13 : 3e-15);
    EXPECT_EQ(find_pixels(plan, centres), pixels);
    bool is_interleaved = false;
    for (const Style& style : each_style()) {
      is_interleaved = !is_interleaved;
      for (const int32_t precision : kPrecisions) {
        const Coordinates again =
            pixel_positions(plan, pixels, std::ssize(pixels), {kind, precision, is_interleaved}, style);
        EXPECT_TRUE(same_bits(again.numbers, rounded(centres.numbers, precision))) << style.call;
      }
    }
  }
}

HEALFFT_SUITE(PixelEdges, on_both());

// Of healpy 1.20.1's pixels p_i: the sum of (2 i + 1) p_i, modulo 2^64.
struct HealpySum {
  int64_t nside;
  int32_t ordering;
  uint64_t sum;
};

void expect_sums(int32_t backend, const Coordinates& points, const std::vector<HealpySum>& sums) {
  for (const HealpySum& healpy : sums) {
    const Integers pixels = find_pixels(Plan(backend, pixel_spec(healpy.nside, healpy.ordering)), points);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < pixels.size(); ++i) sum += (2 * i + 1) * pixels[i];
    EXPECT_EQ(sum, healpy.sum) << "nside " << healpy.nside;
  }
}

TEST_P(PixelEdges, QuarterDegreesHaveHealpysPixels) {
  Coordinates points{HEALFFT_COORDINATES_LON_LAT};
  for (int lat = -360; lat <= 360; ++lat) {
    for (int lon = -40; lon <= 1440; ++lon) {
      points.numbers.push_back(lon / 4.0);
      points.numbers.push_back(lat / 4.0);
    }
  }
  expect_sums(backend(), points,
              {{1, kRing, 4156877727954U},
               {6, kRing, 146491078351635U},
               {64, kNested, 19977991287425829U},
               {360, kRing, 527063734455895855U},
               {2048, kRing, 17057348274257476865U},
               {32768, kNested, 16833332312374492560U}});
}

TEST_P(PixelEdges, WholeVectorsHaveHealpysPixels) {
  Coordinates points{HEALFFT_COORDINATES_VECTOR};
  for (int i = 0; i < 25 * 25 * 25; ++i) {
    const std::array parts = {i / 625 - 12, i / 25 % 25 - 12, i % 25 - 12};
    if (parts != std::array{0, 0, 0}) points.numbers.insert(points.numbers.end(), parts.begin(), parts.end());
  }
  expect_sums(backend(), points,
              {{3, kRing, 13014731652U}, {64, kNested, 5881587002592U}, {2048, kRing, 6140034896523048U}});
}

HEALFFT_SUITE(LargePixelList, on_both());

// From the host, a GPU takes this in three slices.
TEST_P(LargePixelList, EveryPixelThereAndBack) {
  const Plan plan(backend(), pixel_spec(900));
  const int64_t count = plan.spec().pixel_count();
  const Style style{from_host({})};
  Coordinates centres = pixel_positions(plan, {}, count, {}, style);
  centres.numbers[2 * (count - 5)] = centres.numbers[2 * (count / 2)] = 4;
  int64_t first_bad = 0;
  const Integers pixels = find_pixels(plan, centres, style, &first_bad);
  EXPECT_EQ(first_bad, count / 2);
  int64_t wrong = 0;
  for (int64_t i = 0; i < count; ++i) wrong += pixels[i] == (i == count / 2 || i == count - 5 ? -1 : i) ? 0 : 1;
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace healfft_test
