// Grids through healfft.hpp: their arrays' sizes, and the plan's own copy.
#include <gtest/gtest.h>
#include <healfft/healfft.hpp>

#include <cmath>
#include <numbers>

#include "refused.h"

namespace {

using Reals = std::vector<double>;
using Integers = std::vector<int64_t>;
using Complexes = std::vector<std::complex<double>>;

healfft_plan_desc cpu_desc() {
  healfft_plan_desc desc = healfft_sht_desc(0, 3);
  desc.backend = HEALFFT_BACKEND_CPU;
  return desc;
}

healfft::Grid listed() {
  return {.thetas = {2, 0.5},
          .lengths = {3, 4},
          .phi0s = {0.1, -2},
          .offsets = {6, 1},
          .weights = {5, 7},
          .pixel_count = 10};
}

TEST(CppGrid, APlanKeepsTheOrdersThatItsRingsDrop) {
  healfft::Grid grid = listed();
  grid.aliases = HEALFFT_ALIASES_DROPPED;
  grid.mmaxes = {3, 0};
  const healfft::Plan plan(cpu_desc(), grid);
  grid.mmaxes[1] = 3;
  EXPECT_EQ(plan.desc().grid->mmaxes[1], 0);
  Complexes alm(plan.forward_out_count());
  alm[healfft::alm_index(plan.desc(), 3, 2)] = 1;
  Reals map(10, 1);
  plan.inverse(alm, map);
  EXPECT_EQ(map, Reals(10, 0));
}

TEST(CppGrid, AnalysisUndoesSynthesisOnAGaussGrid) {
  const healfft::Plan plan(cpu_desc(),
                           healfft::Grid{.kind = HEALFFT_GRID_GAUSS_LEGENDRE, .ring_count = 4, .ring_length = 7});
  Complexes alm(plan.forward_out_count());
  alm[healfft::alm_index(plan.desc(), 3, 2)] = {1, -2};
  Reals map(28);
  Complexes back(alm.size());
  plan.inverse(alm, map);
  plan.forward(map, back, {.pixel_factors = Reals(28, 1)});
  for (size_t i = 0; i < alm.size(); ++i) EXPECT_NEAR(std::abs(back[i] - alm[i]), 0, 1e-14);
  EXPECT_TRUE(refused([&] { plan.forward(Reals(27), back); }, "needs 1 x 28"));
}

TEST(CppGrid, EachFieldReachesTheCStruct) {
  const healfft::Grid owner{
      .kind = HEALFFT_GRID_FEJER_1, .ring_count = 5, .ring_length = 6, .phi0 = 0.5, .quadrature = 2};
  const healfft_grid grid = owner;
  EXPECT_EQ((Integers{grid.kind, grid.ring_count, grid.ring_length, grid.quadrature}), (Integers{3, 5, 6, 2}));
  EXPECT_EQ(grid.phi0, 0.5);
  EXPECT_TRUE(!grid.thetas && !grid.lengths && !grid.phi0s && !grid.offsets && !grid.weights);
}

TEST(CppGrid, TheDescriptorOwnsItsGrid) {
  healfft::Grid owner = listed();
  const healfft_plan_desc desc = cpu_desc();
  auto first = std::make_unique<healfft::Plan>(desc, owner);
  for (Reals* array : {&owner.thetas, &owner.phi0s, &owner.weights}) array->assign(2, 0);
  for (Integers* array : {&owner.lengths, &owner.offsets}) array->assign(2, 0);
  const healfft::Plan plan(std::move(*first));
  first.reset();
  const healfft_grid& grid = *plan.desc().grid;
  EXPECT_EQ((Reals{grid.thetas[1], grid.phi0s[1], grid.weights[1]}), (Reals{0.5, -2, 7}));
  EXPECT_EQ((Integers{grid.lengths[1], grid.offsets[1]}), (Integers{4, 1}));
  EXPECT_EQ(healfft::Plan(plan.desc()).forward_in_count(), 10U);
}

TEST(CppGrid, OlderStructsAreReadOnlyToTheirSize) {
  const healfft::Grid owner = listed();
  healfft_grid grid = owner;
  grid.struct_size = offsetof(healfft_grid, offsets);
  healfft_plan_desc desc = cpu_desc();
  const healfft::Plan plan(desc, grid);
  EXPECT_EQ(plan.forward_in_count(), 7U);
  EXPECT_TRUE(!plan.desc().grid->offsets && !plan.desc().grid->weights);

  desc.nside = 1;
  desc.grid = &grid;
  desc.struct_size = offsetof(healfft_plan_desc, grid);
  EXPECT_EQ(healfft::Plan(desc).desc().grid, nullptr);
  desc.nside = 0;
  EXPECT_EQ(healfft::Plan(desc, owner).forward_in_count(), 10U);
  desc.struct_size = sizeof desc + 8;
  EXPECT_TRUE(refused([&] { const healfft::Plan bad(desc, owner); }, "struct_size"));
}

TEST(CppGrid, ArraysOfTheWrongSizeAreRefused) {
  const auto is_refused = [](auto member, const char* words) {
    healfft::Grid grid = listed();
    grid.ring_count = 2;
    (grid.*member).push_back(1);
    return refused([&] { const healfft::Plan bad(cpu_desc(), grid); }, words);
  };
  EXPECT_TRUE(is_refused(&healfft::Grid::thetas, "thetas has 3 elements; the grid has 2 rings"));
  EXPECT_TRUE(is_refused(&healfft::Grid::lengths, "lengths has 3"));
  EXPECT_TRUE(is_refused(&healfft::Grid::phi0s, "phi0s has 3"));
  EXPECT_TRUE(is_refused(&healfft::Grid::offsets, "offsets has 3"));
  EXPECT_TRUE(is_refused(&healfft::Grid::weights, "weights has 3"));
}

TEST(CppGrid, HelpersReturnTheirResults) {
  EXPECT_EQ(healfft::grid_pixel_count(listed()), 10);
  EXPECT_EQ(healfft::grid_rings(listed()).at(1).first_pixel, 1);
  const Reals weights = healfft::grid_weights(healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, 2, 4));
  ASSERT_EQ(weights.size(), 2U);
  EXPECT_DOUBLE_EQ(weights[1], std::numbers::pi / 2);
  const healfft_grid negative = healfft_grid_of(HEALFFT_GRID_FEJER_1, -1, 4);
  EXPECT_TRUE(refused([&] { healfft::grid_rings(negative); }, "ring_count"));
  EXPECT_TRUE(refused([&] { healfft::grid_weights(negative); }, "ring_count"));
}

TEST(CppGrid, RingStatisticsHaveARowForEachRing) {
  const healfft::Plan plan(cpu_desc(), listed());
  Reals sums(plan.ring_statistics_count());
  plan.ring_reduce(HEALFFT_REDUCE_SUM, false, Reals{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, sums);
  EXPECT_EQ(sums, (Reals{21, 10}));
}

TEST(CppGrid, CallsThatNeedHealpixThrow) {
  const healfft::Plan plan(cpu_desc(), listed());
  Reals out(10);
  EXPECT_TRUE(refused([&] { plan.reorder(HEALFFT_ORDER_NESTED, Reals(10), out); }, "needs HEALPix"));
  EXPECT_TRUE(refused([&] { plan.expand_pixel_weights(Reals(2), out); }, "needs HEALPix"));
}

}  // namespace
