// A colatitude that rounding has taken past a pole is that pole, and one short of it is itself.
#include <cmath>
#include <numbers>

#include "support/checks.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using std::numbers::pi;

constexpr double kFloatPi = std::numbers::pi_v<float>;
const Values kPoles = {0, 0, 0, pi, pi, pi};

Values beyond_poles() { return {-1e-300, pi / 2 - kFloatPi / 2, -4.7e-7, std::nextafter(pi, 4), kFloatPi, pi + 4e-7}; }

PointList points_at(const Values& thetas) {
  PointList points;
  for (const double theta : thetas) points.add(theta, 0.5);
  return points;
}

HEALFFT_SUITE(Poles,
              on_both({{"scalar", {.lmax = 30}}, {"spin1_f32", {.lmax = 30, .precision = HEALFFT_F32, .spin = 1}}}));

TEST_P(Poles, RingsBeyondThemLieOnThem) {
  const Plan beyond(backend(), on_grid(spec(), listed_grid(beyond_poles(), {5})));
  const Plan on(backend(), on_grid(spec(), listed_grid(kPoles, {5})));
  for (const Op op : kOperators) {
    expect_matches_reference(on, op);
    const Values input = random_input(on.spec(), op);
    EXPECT_TRUE(same_bits(beyond.run(op, input), on.run(op, input))) << op;
  }
  std::vector<healfft_ring> rings(kPoles.size());
  check(healfft_grid_rings(beyond.spec().grid, rings.data(), nullptr));
  for (size_t i = 0; i < rings.size(); ++i) EXPECT_EQ(rings[i].theta, kPoles[i]);
}

TEST_P(Poles, PointsBeyondThemLieOnThem) {
  const Plan on(backend(), at_points(spec(), points_at(kPoles)));
  for (const PointList& points : {points_at(beyond_poles()), as_floats(points_at(beyond_poles()))}) {
    const Plan beyond(backend(), at_points(spec(), points));
    EXPECT_EQ(healfft_points_check(nullptr, beyond.points()), HEALFFT_SUCCESS);
    for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) {
      const Values input = random_input(on.spec(), op);
      EXPECT_TRUE(same_bits(beyond.run(op, input), on.run(op, input))) << op;
    }
  }
}

TEST_P(Poles, ThoseJustShortOfThemStay) {
  const Values thetas = {1e-7, 4e-7, pi - 1e-7, pi - 4e-7};
  expect_matches_reference(Plan(backend(), on_grid(spec(), listed_grid(thetas, {5}))), Op::kInverse);
  expect_matches_reference(Plan(backend(), at_points(spec(), points_at(thetas))), Op::kInverse, {.batch = 8});
}

}  // namespace
}  // namespace healfft_test
