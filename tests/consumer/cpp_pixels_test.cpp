// The operations on pixels through healfft.hpp: known values, and the sizes that it checks.
#include <gtest/gtest.h>
#include <healfft/healfft.hpp>

#include <array>

namespace {

using Reals = std::vector<double>;
using Pixels = std::vector<int64_t>;

healfft::Plan plan_of(int64_t nside) {
  healfft_plan_desc desc = healfft_sht_desc(nside, 0);
  desc.transform = HEALFFT_TRANSFORM_NONE;
  desc.backend = HEALFFT_BACKEND_CPU;
  return healfft::Plan(desc);
}

Reals numbered_map() { return {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}; }

TEST(CppPixels, PointsPixelsAndValues) {
  const healfft::Plan plan = plan_of(1);
  const Reals lon = {90, 50, 100};
  const Reals lat = {0, 80, 0};
  const healfft::Positions points(HEALFFT_COORDINATES_LON_LAT, lon, lat);
  Pixels pixels(3);
  plan.find_pixels(points, pixels);
  EXPECT_EQ(pixels, (Pixels{5, 0, 5}));
  std::vector<float> centres(6);
  plan.pixel_positions(pixels, {HEALFFT_COORDINATES_LON_LAT, centres});
  EXPECT_EQ(centres[2], 45);

  Reals values(3);
  plan.interpolate(HEALFFT_INTERPOLATION_BILINEAR, points, numbered_map(), values);
  EXPECT_NEAR(values[2], 5 + 1.0 / 9, 1e-14);
  Reals hits(12);
  plan.interpolate_adjoint(HEALFFT_INTERPOLATION_NEAREST, healfft::Positions(pixels), {}, hits);
  EXPECT_EQ(hits[5], 2);

  Pixels too_few(2);
  EXPECT_THROW(plan.find_pixels(points, too_few), healfft::Error);
  EXPECT_THROW(plan.pixel_positions(too_few, {HEALFFT_COORDINATES_LON_LAT, centres}), healfft::Error);
  EXPECT_THROW(plan.interpolate(HEALFFT_INTERPOLATION_NEAREST, points, numbered_map(), hits), healfft::Error);
  EXPECT_THROW(healfft::Positions(HEALFFT_COORDINATES_LON_LAT, lon), healfft::Error);
  EXPECT_THROW(healfft::Positions(HEALFFT_COORDINATES_LON_LAT, lon, hits), healfft::Error);
}

TEST(CppPixels, WholeMaps) {
  const healfft::Plan plan = plan_of(1);
  const std::array<double, 9> quarter_turn = {0, -1, 0, 1, 0, 0, 0, 0, 1};
  Reals turned(12);
  Reals map(12);
  plan.rotate_map(quarter_turn, numbered_map(), turned);
  EXPECT_NEAR(turned[6], 5, 1e-14);
  plan.rotate_map_adjoint(quarter_turn, turned, map);
  EXPECT_NEAR(map[6], 6, 1e-14);

  Reals fine(48);
  plan_of(2).resize_map(1, HEALFFT_ORDER_RING, HEALFFT_MISSING_SKIPPED, 0, numbered_map(), fine);
  EXPECT_EQ(fine[47], 11);
  EXPECT_THROW(plan.resize_map(4, HEALFFT_ORDER_RING, HEALFFT_MISSING_SKIPPED, 0, fine, map), healfft::Error);

  Reals fit(4);
  plan.fit_dipole({.degree = 0}, numbered_map(), fit);
  EXPECT_EQ(fit[0], 5.5);
  plan.fit_dipole_adjoint({.degree = 0}, fit, map);
  EXPECT_DOUBLE_EQ(map[3], 5.5 / 12);
  plan.remove_dipole({.degree = 0}, numbered_map(), map);
  plan.remove_dipole_adjoint({.degree = 0}, numbered_map(), turned);
  EXPECT_EQ(map[0], -5.5);
  EXPECT_EQ(turned, map);
  EXPECT_THROW(plan.fit_dipole({}, map, turned), healfft::Error);

  std::vector<std::complex<double>> values = {2};
  plan.rotate_values(2, Reals{0.25}, values, values);
  EXPECT_NEAR(std::arg(values[0]), 0.5, 1e-15);
  EXPECT_EQ(healfft::pixel_window(2, 1).size(), 4U);
}

}  // namespace
