// What weather models ask of a grid: rings that drop orders, and the Gauss-Lobatto rule.
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "reference/quadrature.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

HEALFFT_SUITE(SmallDroppedOrders, on_both());

TEST_P(SmallDroppedOrders, MatchDirectSumWithAnyOptions) {
  Random random(31);
  for (int draw = 0; draw < 45;) {
    const Spec drawn = draw_spec(random);
    if (drawn.grid == nullptr) continue;
    Grid grid = draw % 3 == 0 ? drawn.grid->fields : dropping_aliases(drawn.grid->fields);
    for (int64_t ring = 0; draw % 3 != 1 && ring < grid.ring_count; ++ring) {
      grid.mmaxes.push_back(random.between(0, drawn.max_order() + 2));
    }
    const Spec limited = on_grid(drawn, grid);
    expect_operators_match_reference(Plan(backend(), limited), draw_call(random, limited));
    ++draw;
  }
}

TEST_P(SmallDroppedOrders, CountThePlacesOfListedOrders) {
  const Grid grid = dropping_aliases(named_grid(HEALFFT_GRID_OCTAHEDRAL, 10, 0));
  const std::vector<int64_t> orders = {1, 4, 10, 11, 14, 19};
  const Spec sht = unchecked(on_grid({.lmax = 40, .orders = orders}, grid));
  expect_operators_match_reference(Plan(backend(), sht), {.batch = 2, .iterations = 1});
  const Spec fft = on_grid({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 19, .orders = orders}, grid);
  expect_operators_match_reference(Plan(backend(), fft), {.flags = HEALFFT_ACCUMULATE, .batch = 2});
}

// An odd count has a ring on the equator, which a GPU stores twice.
TEST_P(SmallDroppedOrders, NeedNoMorePixelsForAnAnalysis) {
  for (const int64_t rings : {16, 17}) {
    const Plan plan(backend(),
                    on_grid({.lmax = 15}, dropping_aliases(named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, rings, 16))));
    expect_operators_match_reference(plan, {.batch = 3, .iterations = 1});
    expect_adjoint_pairs(plan, {.iterations = 2});
  }
}

TEST_P(SmallDroppedOrders, LetARingFftBeUndoneOnEveryRing) {
  const Spec fft = {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 40, .norm = HEALFFT_NORM_FORWARD};
  const Plan plan(backend(),
                  on_grid(fft, dropping_aliases(with_any_phi0s(scattered_grid({1, 2, 3, 6, 7, 16, 20, 33})))));
  const Values map = random_input(plan.spec(), Op::kForward);
  EXPECT_LE(relative_error(plan.run(Op::kInverse, plan.run(Op::kForward, map)), map), 1e-14);
}

TEST_P(SmallDroppedOrders, AreDroppedByTheSolverToo) {
  const Plan plan(backend(), on_grid({.lmax = 15}, dropping_aliases(named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 16, 16))));
  const Values map = random_input(plan.spec(), Op::kForward);
  Call call;
  call.solve.damping = 2;
  const Values alm = plan.run(Op::kSolve, map, call);
  const Values residual = add_scaled(map, -1, reference::apply(plan.spec(), Op::kInverse, alm));
  EXPECT_LE(relative_error(reference::apply(plan.spec(), Op::kInverseAdjoint, residual), scaled(alm, 4)), 1e-8);
}

Cases large_dropping_grids() {
  const Spec reduced = on_grid({.lmax = 191}, dropping_aliases(named_grid(HEALFFT_GRID_OCTAHEDRAL, 192, 0)));
  const Spec square = on_grid({.lmax = 180}, dropping_aliases(named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 181, 180)));
  return {{"o96", reduced, 3},
          {"o96_single", in_single_arithmetic(reduced), 70},
          {"square", square, 3},
          {"square_single", in_single_arithmetic(square), 70}};
}

HEALFFT_SUITE(LargeDroppedOrders, on_cuda(large_dropping_grids()));

TEST_P(LargeDroppedOrders, MatchDirectSum) {
  Spec hinted = spec();
  hinted.batch_hint = GetParam().batch;
  const Plan plan(backend(), hinted);
  for (const Op op : kOperators) {
    const Values item = random_input(hinted, op);
    const Values expected = multiples_of(reference::apply(hinted, op, item), GetParam().batch);
    const Values result = plan.run(op, multiples_of(item, GetParam().batch), {.batch = GetParam().batch});
    EXPECT_LE(relative_error(result, expected), error_bound(hinted)) << op;
  }
}

TEST(DroppedOrders, BadRulesAreRefused) {
  int64_t pixels = 0;
  Grid grid = named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 3, 4);
  for (const int64_t aliases : {int64_t{-1}, int64_t{2}, int64_t{1} << 32}) {
    grid.aliases = aliases;
    EXPECT_TRUE(is_refusal(healfft_grid_pixel_count(kept(grid), &pixels), {"aliases", std::to_string(aliases)}));
  }
  grid.aliases = HEALFFT_ALIASES_FOLDED;
  for (const int64_t mmax : {int64_t{-1}, int64_t{HEALFFT_MAX_MMAX} + 1}) {
    grid.mmaxes = {0, 1, mmax};
    EXPECT_TRUE(is_refusal(healfft_grid_pixel_count(kept(grid), &pixels), {"ring 2", "mmax", std::to_string(mmax)}));
  }
}

TEST(GaussLobatto, HasTheReferencesRingsAndWeights) {
  for (const int64_t count : {2, 3, 4, 5, 32, 33, 64, 181, 721, 10000}) {
    std::vector<healfft_ring> rings(count);
    Values weights(count);
    check(healfft_grid_rings(kept(named_grid(HEALFFT_GRID_GAUSS_LOBATTO, count, 1)), rings.data(), weights.data()));
    for (int64_t j = 0; j < count; j += 1 + j / 4) {
      const reference::Node node = reference::node_of(HEALFFT_GRID_GAUSS_LOBATTO, count, j);
      EXPECT_LE(std::abs(rings[j].theta - node.theta), 3e-16 * node.theta) << j << " of " << count;
      EXPECT_LE(std::abs(weights[j] / (2 * std::numbers::pi * node.weight) - 1), 1e-15) << j << " of " << count;
    }
  }
}

HEALFFT_SUITE(SmallGaussLobatto, on_both());

TEST_P(SmallGaussLobatto, IsExactFromTwoRingsMoreThanLmax) {
  for (const int32_t spin : {0, 1}) {
    const Spec field = {.lmax = 20 + spin, .spin = spin};
    const Plan plan(backend(), on_grid(field, named_grid(HEALFFT_GRID_GAUSS_LOBATTO, field.lmax + 2, 48)));
    expect_operators_match_reference(plan);
    const Values alm = random_alm(plan.spec());
    EXPECT_LE(relative_error(plan.run(Op::kForward, plan.run(Op::kInverse, alm)), alm), 2 * error_bound(field));
    const healfft_plan_desc coarse =
        to_desc(on_grid(field, named_grid(HEALFFT_GRID_GAUSS_LOBATTO, field.lmax + 1, 48)), backend());
    EXPECT_TRUE(is_refusal(healfft_check_analysis(&coarse, 0), {std::to_string(field.lmax + 2)}));
  }
  int64_t pixels = 0;
  EXPECT_TRUE(is_refusal(healfft_grid_pixel_count(kept(named_grid(HEALFFT_GRID_GAUSS_LOBATTO, 1, 4)), &pixels),
                         {"ring_count", "1"}));
}

}  // namespace
}  // namespace healfft_test
