// Points, lensing and rotation through healfft.hpp: known values, and the sizes that it checks.
#include <gtest/gtest.h>
#include <healfft/healfft.hpp>

#include <cmath>
#include <numbers>

#include "refused.h"

namespace {

using Reals = std::vector<double>;
using Complexes = std::vector<std::complex<double>>;
using std::numbers::pi;

healfft::Plan on_cpu(healfft_plan_desc desc, int32_t spin = 0) {
  desc.backend = HEALFFT_BACKEND_CPU;
  desc.spin = spin;
  return healfft::Plan(desc);
}

// Of cos(theta).
Complexes dipole(const healfft::Plan& plan) {
  Complexes alm(plan.forward_out_count());
  alm[healfft::alm_index(plan.desc(), 1, 0)] = std::sqrt(4 * pi / 3);
  return alm;
}

TEST(CppPoints, SynthesisItsAdjointAndTheSolver) {
  const healfft::Plan plan = on_cpu(healfft_points_desc(1, 1e-12));
  const Reals positions = {0, 0, 1, 2, 2, -1, pi, 5, 1.5, 4};
  healfft::Points points = plan.create_points(5);
  points.set(positions);
  points.check();
  Reals values(plan.forward_in_count(points));
  plan.inverse(dipole(plan), values, {.points = &points});
  for (size_t i = 0; i < points.size(); ++i) EXPECT_NEAR(values[i], std::cos(positions[2 * i]), 1e-12);

  Complexes alm(plan.forward_out_count());
  plan.inverse_adjoint(Reals(5, 1), alm, {.pixel_factors = Reals{1, 2, 3, 4, 5}, .points = &points});
  EXPECT_NEAR(alm[0].real(), 15 / std::sqrt(4 * pi), 1e-11);
  EXPECT_EQ(plan.solve(values, alm, {.points = &points}).at(0).converged, 1);
  for (size_t i = 0; i < alm.size(); ++i) EXPECT_NEAR(std::abs(alm[i] - dipole(plan)[i]), 0, 1e-9);
}

TEST(CppPoints, PointersFloatsAndTheCallersMemory) {
  const healfft::Plan plan = on_cpu(healfft_points_desc(1, 0), 1);
  std::vector<std::byte> memory(plan.points_size(1));
  std::vector<std::byte> workspace(plan.points_workspace_size(1));
  healfft::Points points = plan.create_points(1, nullptr, memory);
  const std::vector<float> position = {1, 2};
  const float rotation = 0.5;
  points.set(nullptr, position.data(), &rotation, {.workspace = workspace});
  workspace.resize(plan.workspace_size({.points = &points}));
  Reals values(2);
  plan.inverse(nullptr, dipole(plan).data(), values.data(), {.workspace = workspace, .points = &points});
  EXPECT_NEAR(values[0], -std::sin(1) * std::cos(0.5) / std::numbers::sqrt2, 1e-12);
  EXPECT_NEAR(values[1], -std::sin(1) * std::sin(0.5) / std::numbers::sqrt2, 1e-12);
  EXPECT_TRUE(refused([&] { (void)plan.create_points(1000, nullptr, memory); }, "1000 points need"));
}

TEST(CppPoints, ArraysOfTheWrongSizeOrTypeAreRefused) {
  const healfft::Plan plan = on_cpu(healfft_points_desc(2, 1e-6), 2);
  healfft::Points points = plan.create_points(3);
  EXPECT_TRUE(refused([&] { points.set(Reals(3)); }, "positions has 3 elements; the call needs 1 x 6"));
  EXPECT_TRUE(refused([&] { points.set(Complexes(6)); }, "positions holds std::complex<double>"));
  EXPECT_TRUE(refused([&] { points.set(Reals(6), Reals(2)); }, "rotations has 2"));
  EXPECT_TRUE(refused([&] { points.set(Reals(6), std::vector<float>(3)); }, "rotations holds float"));
  EXPECT_TRUE(refused([&] { points.set(Reals{0, 0, 4, 0, 0, 0}); }, "point 1 "));
  EXPECT_TRUE(refused([&] { points.check(); }, "point 1 "));
  points.set(Reals(6));

  const Complexes alm(plan.forward_out_count());
  Reals values(6);
  EXPECT_TRUE(refused([&] { plan.inverse(alm, std::span(values).first(3), {.points = &points}); }, "needs 1 x 6"));
  EXPECT_TRUE(refused([&] { plan.inverse(alm, values, {.pixel_factors = Reals(6), .points = &points}); }, "1 x 3"));
  EXPECT_TRUE(refused([&] { plan.inverse(alm, values); }, "points is NULL"));
  EXPECT_TRUE(refused([&] { plan.forward_adjoint(alm, values, {.points = &points}); }, "no weights"));
  EXPECT_TRUE(refused([&] { plan.ring_reduce(HEALFFT_REDUCE_SUM, false, values, Reals(1)); }, "with maps"));
  EXPECT_TRUE(refused([&] { plan.deflect(values, values); }, "with maps"));
  EXPECT_EQ(plan.ring_statistics_count(), 0U);
}

TEST(CppPoints, NoPointsAndAMovedSet) {
  const healfft::Plan plan = on_cpu(healfft_points_desc(1, 0));
  healfft::Points first = plan.create_points(0);
  first.set(Reals());
  const healfft::Points points = std::move(first);
  Complexes alm = dipole(plan);
  plan.inverse_adjoint(Reals(), alm, {.points = &points});
  EXPECT_EQ(alm, Complexes(3));
  EXPECT_TRUE(refused([&] { plan.inverse_adjoint(Reals(1), alm, {.points = &points}); }, "needs 1 x 0"));
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the test
  EXPECT_TRUE(refused([&] { first.check(); }, "points is NULL"));
}

TEST(CppPoints, Deflection) {
  const healfft::Plan plan = on_cpu(healfft_sht_desc(1, 0));
  Reals deflection(24);
  std::fill_n(deflection.begin(), 12, 0.25);
  Reals positions(24);
  Reals rotations(12, 1);
  plan.deflect(deflection, positions, rotations);
  const healfft_ring ring = healfft::ring_info(1, 1);
  EXPECT_NEAR(positions[0], ring.theta + 0.25, 1e-15);
  EXPECT_NEAR(positions[1], ring.phi0, 1e-15);
  EXPECT_EQ(rotations, Reals(12));
  EXPECT_TRUE(refused([&] { plan.deflect(Reals(12), positions); }, "deflection has 12"));
  EXPECT_TRUE(refused([&] { plan.deflect(deflection, rotations); }, "positions has 12"));
  EXPECT_TRUE(refused([&] { plan.deflect(deflection, positions, positions); }, "rotations has 24"));
}

// A potential of cos(theta) moves a pixel north by sin(theta).
TEST(CppPoints, LensingAndItsDerivatives) {
  healfft_plan_desc desc = healfft_sht_desc(1, 1);
  desc.field = HEALFFT_FIELD_GRADIENT;
  const healfft::Plan grid = on_cpu(desc, 1);
  const healfft::Plan sky = on_cpu(healfft_points_desc(1, 1e-12));
  std::vector<std::byte> memory(sky.points_size(12));
  healfft::Points original = sky.create_points(12, nullptr, memory);
  std::vector<std::byte> workspace(grid.lens_workspace_size(original));
  grid.lens_points(dipole(grid), original, {.workspace = workspace});
  std::vector<std::byte> copy = memory;
  healfft::Points points = sky.create_points(12, nullptr, copy);
  points.restore(sky.points_format());
  Reals lensed(12);
  sky.inverse(dipole(sky), lensed, {.points = &points});
  EXPECT_NEAR(lensed[4], std::cos(pi / 2 - 1), 1e-12);
  EXPECT_TRUE(refused([&] { grid.lens_points(Complexes(4), points); }, "potentials has 4"));

  Reals motion(36);
  Reals step(24);
  grid.deflect_derivative(Reals(24, 0.5), Reals(24, 1), motion);  // along the deflection itself
  grid.deflect_derivative_adjoint(Reals(24, 0.5), motion, step);
  EXPECT_EQ(step, Reals(24, 1));
  EXPECT_TRUE(refused([&] { grid.deflect_derivative(step, step, lensed); }, "motion has 12"));
  Complexes alm(3);
  sky.shift_spin(1, Complexes(3, 1), alm);
  EXPECT_EQ(alm[2], std::numbers::sqrt2);
  sky.rotate_alm_derivative(0, 0, 2, Complexes(3, 1), alm);
  EXPECT_EQ(alm[2], std::complex<double>(0, -2));
}

// cos(theta) is z, which a quarter turn about y makes x, and then one about z makes y.
TEST(CppPoints, Rotation) {
  const healfft::Plan plan = on_cpu(healfft_rotation_desc(1));
  Complexes alm = dipole(plan);
  plan.rotate_alm(0.7, pi / 2, pi / 2, alm, alm);
  const Complexes y = {0, 0, {0, std::sqrt(2 * pi / 3)}};
  for (size_t i = 0; i < alm.size(); ++i) EXPECT_NEAR(std::abs(alm[i] - y[i]), 0, 1e-12);
  EXPECT_EQ(plan.forward_in_count(), 3U);
  const double half_turn = pi;
  plan.rotate_alm_indirect(nullptr, &half_turn, nullptr, nullptr, y.data(), alm.data());
  EXPECT_NEAR(std::abs(alm[2] + y[2]), 0, 1e-15);
  plan.rotate_alm_indirect_adjoint(nullptr, &half_turn, nullptr, nullptr, alm.data(), alm.data());
  EXPECT_NEAR(std::abs(alm[2] - y[2]), 0, 1e-15);
  EXPECT_TRUE(refused([&] { plan.rotate_alm(0, 0, 0, Complexes(4), alm); }, "needs 1 x 3"));
  EXPECT_TRUE(refused([&] { plan.inverse(y, alm); }, "ROTATION"));
}

}  // namespace
