// Deflection and lensing, against frames that are turned as vectors.
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "reference/rotation.h"
#include "support/checks.h"
#include "support/deflection_job.h"
#include "support/sample_calls.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using reference::dot;
using reference::Frame;
using reference::Real;
using reference::Vector;
using std::numbers::pi;

bool is_hole(const Frame& pixel) { return pixel.out == Vector{}; }

// As vectors, since a longitude and a rotation mean little apart from each other near a pole.
void expect_matches_frames(const Spec& spec, View deflection, const PointList& result) {
  const std::vector<Frame> pixels = reference::pixel_frames(spec);
  const size_t count = pixels.size();
  for (size_t i = 0; i < static_cast<size_t>(result.size()); ++i) {
    SCOPED_TRACE(i);
    const double theta = result.positions[2 * i];
    const double phi = result.positions[2 * i + 1];
    const double psi = result.rotations.empty() ? 0 : result.rotations[i];
    if (is_hole(pixels[i % count])) {
      ASSERT_EQ((Values{theta, phi, psi}), Values(3, 0));
      continue;
    }
    ASSERT_TRUE(theta >= 0 && theta <= pi && phi >= 0 && phi <= 2 * pi) << theta << ", " << phi;
    const double south = deflection[i + i / count * count];
    const double east = deflection[i + i / count * count + count];
    const Frame expected = pixels[i % count].deflected(south, east);
    const Frame actual = Frame::at(theta, phi);
    const double bound = 2e-15 * (1 + std::hypot(south, east));
    ASSERT_LE(reference::distance(actual.out, expected.out), bound);
    if (result.rotations.empty()) continue;
    ASSERT_LE(reference::distance(actual.turned(actual.out, -psi).south, expected.south), bound);
  }
}

// Floats, so that they serve either precision.
Values random_deflection(const Spec& spec, int64_t batch, double size) {
  Values deflection = random_values(2 * batch * spec.pixel_count(), 3, -size, size);
  for (double& part : deflection) part = static_cast<float>(part);
  return with_holes_set(spec, deflection, 1, NAN);
}

Cases each_kind_of_grid() {
  const Grid awkward = with_shuffled_offsets(with_any_phi0s(listed_grid(awkward_thetas(), {5, 1, 12})), 3);
  return {{"ring", {.nside = 5}},
          {"nested", {.nside = 4, .ordering = HEALFFT_ORDER_NESTED}},
          {"xy", {.nside = 5, .ordering = HEALFFT_ORDER_XY_WEST_CLOCKWISE}},
          {"subset", {.nside = 4, .rings = {1, 7, 8, 15}}},
          {"poles", on_grid({}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 9, 16))},
          {"long_rings", on_grid({}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 2, 270))},
          {"holes", on_grid({}, awkward)}};
}

HEALFFT_SUITE(SmallDeflection, on_both(each_kind_of_grid()));

TEST_P(SmallDeflection, FromNoneToSeveralTurns) {
  for (const int32_t precision : kPrecisions) {
    Spec variant = with_precision(spec(), precision);
    variant.transform = HEALFFT_TRANSFORM_NONE;
    const Plan plan(backend(), variant);
    for (const double size : {0.0, 1e-30, 1e-9, 1e-3, 1.0, 20.0}) {
      SCOPED_TRACE(size);
      const Values deflection = random_deflection(variant, 1, size);
      expect_matches_frames(variant, deflection, deflect(plan, deflection, bare_call(1)));
    }
  }
}

TEST_P(SmallDeflection, AnyPlanWithMapsAndEveryOption) {
  std::array variants = {spec(), spec(), spec()};
  variants[0].lmax = variants[0].spin = 2;
  variants[0].field = HEALFFT_FIELD_TQU;
  variants[1].field = HEALFFT_FIELD_COMPLEX;
  variants[1].precision = HEALFFT_F32;
  variants[2].transform = HEALFFT_TRANSFORM_RING_FFT;
  variants[2].mmax = 1;
  const Values deflection = random_deflection(spec(), 3, 0.5);
  const Call strided = {.batch = 3, .in_gap = 1, .out_gap = 3, .placement = {.misaligned = true}};
  for (const Spec& variant : variants) {
    const Plan plan(backend(), variant);
    for (const Call& call : {strided, from_host(strided)}) {
      SCOPED_TRACE(testing::Message() << variant << call);
      const PointList result = deflect(plan, deflection, call);
      expect_matches_frames(variant, deflection, result);

      const DeflectionJob job(plan, deflection, call);
      DeflectionArguments arguments = job.arguments();
      arguments.rotations = nullptr;
      check(invoke(arguments));
      EXPECT_TRUE(same_bits(job.result().positions, result.positions));
      EXPECT_TRUE(job.rotations().buffer().is_clear());
    }
  }
}

TEST_P(SmallDeflection, OntoThePoles) {
  const Plan plan(backend(), spec());
  const std::vector<Frame> pixels = reference::pixel_frames(spec());
  for (const Real pole : {Real(0), reference::kPi}) {
    Values deflection(2 * pixels.size());
    for (size_t i = 0; i < pixels.size(); ++i) deflection[i] = static_cast<double>(pole - pixels[i].theta());
    expect_matches_frames(spec(), deflection, deflect(plan, deflection));
  }
}

HEALFFT_SUITE(Deflection, on_both());

TEST_P(Deflection, OneThatIsNotFiniteMakesABadPoint) {
  const Plan plan(backend(), {.nside = 2});
  const Plan at_any(backend(), {.transform = HEALFFT_TRANSFORM_POINTS});
  for (const double bad : Values{NAN, INFINITY}) {
    Values deflection(96);
    deflection[48 + 17] = bad;
    const PointSet set(at_any.get(), backend(), deflect(plan, deflection), from_host({}));
    EXPECT_TRUE(is_refusal(set.fill(), {"point", "17"}));
  }
}

// With a potential and a curl of cos(theta), as docs/points.md states the signs.
TEST_P(Deflection, SynthesisOfSpinOneGivesTheGradientAndTheCurl) {
  const Plan plan(backend(), {.nside = 2, .lmax = 1, .spin = 1});
  const std::vector<Frame> pixels = reference::pixel_frames(plan.spec());
  for (const int64_t component : {0, 1}) {
    const Values alm = scaled(single_alm(plan.spec(), component, 1, 0), std::sqrt(4 * pi / 3));
    Values expected(2 * pixels.size());
    for (size_t i = 0; i < pixels.size(); ++i) {
      expected[component * pixels.size() + i] = -static_cast<double>(std::sin(pixels[i].theta()));
    }
    EXPECT_LE(relative_error(plan.run(Op::kInverse, alm, {.l_factors = {0, std::numbers::sqrt2}}), expected), 1e-14);
  }
}

// The lensed maps of one field. Its last two components are a tensor of rank `spin`, which is measured at the
// deflected point against the pixel's own two directions, carried there.
Values lensed_by_frames(const Spec& sky, const Spec& grid, View deflection, View alm) {
  std::vector<Frame> frames = reference::pixel_frames(grid);
  const size_t count = frames.size();
  PointList points;
  for (size_t i = 0; i < count; ++i) {
    frames[i] = frames[i].deflected(deflection[i], deflection[count + i]);
    points.add(static_cast<double>(frames[i].theta()), static_cast<double>(frames[i].phi()));
  }
  Values maps = reference::apply(at_points(sky, points), Op::kInverse, alm);
  for (size_t i = 0; i < count; ++i) {
    const Frame local = Frame::at(points.positions[2 * i], points.positions[2 * i + 1]);
    double& q = maps[maps.size() - 2 * count + i];
    double& u = maps[maps.size() - count + i];
    const auto parts = [&](const Vector& v) { return std::pair(dot(v, local.south), dot(v, local.east)); };
    const auto [a, b] = parts(frames[i].south);
    const auto [c, d] = parts(frames[i].east);
    // The vector (Q, U), or the matrix ((Q, U), (U, -Q)).
    const Real new_q = sky.spin == 1 ? q * a + u * b : q * (a * a - b * b) + 2 * u * a * b;
    const Real new_u = sky.spin == 1 ? q * c + u * d : q * (a * c - b * d) + u * (a * d + b * c);
    q = static_cast<double>(new_q);
    u = static_cast<double>(new_u);
  }
  return with_holes_set(grid, maps, 1, 0);
}

HEALFFT_SUITE(Lensing, on_both(each_kind_of_grid()));

TEST_P(Lensing, MatchesCarriedTensorsAndHasItsAdjoint) {
  Spec grid = spec();
  grid.lmax = 6;
  grid.spin = 1;
  const Plan gradient(backend(), grid);
  Call to_deflection;
  for (int l = 0; l <= grid.lmax; ++l) to_deflection.l_factors.push_back(std::sqrt(l * (l + 1)));
  const Call without_holes = {.pixel_factors = with_holes_set(grid, Values(grid.pixel_count(), 1), 1, 0)};
  for (const double size : {1e-4, 0.1}) {  // Arcminutes, and radians.
    const Values potentials = scaled(random_alm(grid), size);
    const PointList points = deflect(gradient, gradient.run(Op::kInverse, potentials, to_deflection));
    const Values deflection = reference::apply(grid, Op::kInverse, potentials, to_deflection);
    for (const Spec& sky : {Spec{.lmax = 15, .field = HEALFFT_FIELD_TQU, .spin = 2}, Spec{.lmax = 15, .spin = 1}}) {
      const Plan plan(backend(), at_points(sky, points));
      const Values alm = random_alm(sky);
      EXPECT_LE(
          relative_error(plan.run(Op::kInverse, alm, without_holes), lensed_by_frames(sky, grid, deflection, alm)),
          error_bound(plan.spec()))
          << "size " << size << ", spin " << sky.spin;
      expect_adjoint_pairs(plan, without_holes);
    }
  }
}

}  // namespace
}  // namespace healfft_test
