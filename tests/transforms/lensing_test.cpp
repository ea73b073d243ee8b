// Deflection, its derivative and lensing, against frames that are turned as vectors.
#include <cmath>
#include <numbers>
#include <numeric>

#include "reference/operators.h"
#include "reference/rotation.h"
#include "support/checks.h"
#include "support/deflection_job.h"
#include "support/device.h"
#include "support/plain_call.h"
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

// How the carried frame moves and turns, by central differences in long double.
Values motions_by_frames(const Spec& spec, View deflection, View steps) {
  constexpr Real kStep = 1e-6L;
  const std::vector<Frame> pixels = reference::pixel_frames(spec);
  const size_t count = pixels.size();
  Values motions(steps.size() / 2 * 3);
  for (size_t i = 0; i < steps.size() / 2; ++i) {
    const size_t item = i / count;
    const size_t pixel = i % count;
    if (is_hole(pixels[pixel])) continue;
    const auto at = [&](Real time) {
      return pixels[pixel].deflected(deflection[pixel] + time * steps[2 * item * count + pixel],
                                     deflection[count + pixel] + time * steps[(2 * item + 1) * count + pixel]);
    };
    const Vector moved = reference::mix(0.5L / kStep, at(kStep).out, -0.5L / kStep, at(-kStep).out);
    const Vector turned = reference::mix(0.5L / kStep, at(kStep).east, -0.5L / kStep, at(-kStep).east);
    motions[3 * item * count + pixel] = static_cast<double>(dot(moved, at(0).south));
    motions[(3 * item + 1) * count + pixel] = static_cast<double>(dot(moved, at(0).east));
    motions[(3 * item + 2) * count + pixel] = static_cast<double>(dot(turned, at(0).south));
  }
  return motions;
}

void expect_derivative_and_adjoint(const Plan& plan, View deflection, const Call& call) {
  const Spec& spec = plan.spec();
  const auto run = [&](auto function, int64_t from, int64_t to, View input) {
    const PlainCall plain{{spec.precision, from * spec.pixel_count()},
                          {spec.precision, to * spec.pixel_count()},
                          [&](const void* in, const void* at, void* out, healfft_call* raw) {
                            return function(nullptr, plan.get(), at, in, out, raw);
                          },
                          spec.precision};
    return plain.run(plan.backend(), with_holes_set(spec, copy_of(input), 1, NAN), deflection, call);
  };
  const Values steps = nearest_floats(random_values(2 * call.batch * spec.pixel_count(), 4));
  const Values weights = nearest_floats(random_values(3 * call.batch * spec.pixel_count(), 5));
  const Values motions = run(healfft_deflect_derivative, 2, 3, steps);
  const Values back = run(healfft_deflect_derivative_adjoint, 3, 2, weights);
  const bool is_float = spec.precision == HEALFFT_F32;
  EXPECT_LE(max_difference(motions, motions_by_frames(spec, deflection, steps)), is_float ? 2e-7 : 1e-11);
  EXPECT_NEAR(std::inner_product(motions.begin(), motions.end(), weights.begin(), 0.0),
              std::inner_product(back.begin(), back.end(), steps.begin(), 0.0), is_float ? 1e-5 : 1e-12);
}

TEST_P(SmallDeflection, TheDerivativeMovesAndTurnsTheCarriedFrame) {
  for (const int32_t precision : kPrecisions) {
    Spec variant = with_precision(spec(), precision);
    variant.transform = HEALFFT_TRANSFORM_NONE;
    const Plan plan(backend(), variant);
    for (const double size : {0.0, 1e-9, 1e-2, 4.0}) {
      SCOPED_TRACE(size);
      expect_derivative_and_adjoint(plan, random_deflection(variant, 1, size), strided_calls().at(size > 1 ? 1 : 0));
    }
    const std::vector<Frame> pixels = reference::pixel_frames(variant);
    Values onto_a_pole(2 * pixels.size());
    for (size_t i = 0; i < pixels.size(); ++i) onto_a_pole[i] = -static_cast<double>(pixels[i].theta());
    expect_derivative_and_adjoint(plan, precision == HEALFFT_F32 ? nearest_floats(onto_a_pole) : onto_a_pole, {});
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

// The set's own positions are never used.
PointSet unfilled_points(const Plan& sky, int64_t count) { return {sky.get(), sky.backend(), random_points(count)}; }

void lens_points(const Plan& grid, View potentials, const PointSet& set, const Call& call) {
  Array input(grid.backend(), {grid.spec().precision, std::ssize(potentials)}, call.placement);
  input.write(potentials);
  size_t bytes = 0;
  check(healfft_lens_workspace_size(grid.get(), set.get(), &bytes));
  const Buffer workspace(grid.backend(), bytes, {.misaligned = true});
  healfft_call raw = healfft_default_call();
  raw.flags = call.flags;
  raw.workspace = workspace.data();
  raw.workspace_bytes = bytes;
  check(healfft_lens_points(nullptr, grid.get(), input.buffer().data(), set.get(), &raw));
  synchronize(grid.backend(), nullptr);
  EXPECT_TRUE(workspace.guards_intact() && input.holds(potentials));
}

TEST_P(Lensing, OneCallSetsThePointsAndKeepsTheHoles) {
  const Spec sky{.lmax = 9, .field = HEALFFT_FIELD_TQU, .spin = 2};
  const Plan plan(backend(), at_points(sky, random_points(spec().pixel_count())));
  const PointSet set = unfilled_points(plan, spec().pixel_count());
  const Values alm = random_alm(sky);
  const Values maps = random_input(plan.spec(), Op::kInverseAdjoint);
  for (const int32_t field : {HEALFFT_FIELD_REAL, HEALFFT_FIELD_GRADIENT}) {
    Spec grid = spec();
    grid.lmax = 4;
    grid.spin = 1;
    grid.field = field;
    const Values potentials = scaled(random_alm(grid), 0.1);
    lens_points(Plan(backend(), grid), potentials, set, field == HEALFFT_FIELD_REAL ? Call{} : from_host({}));
    const Call to_deflection{.l_factors = {0, std::sqrt(2), std::sqrt(6), std::sqrt(12), std::sqrt(20)}};
    const Values expected =
        lensed_by_frames(sky, grid, reference::apply(grid, Op::kInverse, potentials, to_deflection), alm);
    const Values lensed = plan.run(Op::kInverse, alm, {.points = set.get()});
    EXPECT_LE(relative_error(lensed, expected), error_bound(plan.spec()));
    const Values back = plan.run(Op::kInverseAdjoint, with_holes_set(grid, maps, 1, NAN), {.points = set.get()});
    EXPECT_NEAR(coefficient_product(sky, back, alm), map_product(plan.spec(), lensed, maps), 1e-11);
  }
}

TEST_P(Deflection, RefusalsNameTheirCause) {
  const Plan sky(backend(), {.transform = HEALFFT_TRANSFORM_POINTS, .lmax = 2});
  const Plan grid(backend(), {.nside = 1, .lmax = 1, .field = HEALFFT_FIELD_GRADIENT, .spin = 1});
  const PointSet set = unfilled_points(sky, 12);
  Values potential(6, NAN);
  healfft_call call = healfft_default_call();
  call.flags = HEALFFT_HOST_ARRAYS;
  const auto lens = [&](const Plan& plan, const PointSet& points) {
    return healfft_lens_points(nullptr, plan.get(), potential.data(), points.get(), &call);
  };
  EXPECT_TRUE(is_refusal(lens(grid, set), {"point", "0"}));
  EXPECT_TRUE(is_refusal(lens(sky, set), {"SHT"}));
  EXPECT_TRUE(is_refusal(lens(Plan(backend(), {.nside = 1, .lmax = 1}), set), {"spin", "0"}));
  EXPECT_TRUE(is_refusal(lens(grid, unfilled_points(sky, 13)), {"count", "13", "12"}));
  EXPECT_TRUE(is_refusal(healfft_lens_points(nullptr, grid.get(), nullptr, set.get(), &call), {"potentials"}));
  EXPECT_TRUE(is_refusal(healfft_lens_points(nullptr, grid.get(), potential.data(), nullptr, &call), {"points"}));
  EXPECT_TRUE(
      is_refusal(healfft_deflect_derivative(nullptr, grid.get(), nullptr, &call, &call, &call), {"deflection"}));
  EXPECT_TRUE(is_refusal(healfft_shift_spin(nullptr, grid.get(), 2, nullptr, nullptr, &call), {"shift", "2"}));
  call.batch = 2;
  EXPECT_TRUE(is_refusal(lens(grid, set), {"batch", "2"}));
}

}  // namespace
}  // namespace healfft_test
