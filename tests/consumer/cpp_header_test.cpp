// What healfft.hpp adds to the C API: ownership, exceptions, size checks, and passing each option to the right place.
#include <healfft/healfft.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <utility>

#include "refused.h"

namespace {

using Reals = std::vector<double>;
using Complexes = std::vector<std::complex<double>>;

constexpr int64_t kNside = 4;
constexpr int64_t kLmax = 6;
constexpr size_t kPixels = 192;
constexpr size_t kAlms = 28;

static_assert(!std::is_copy_constructible_v<healfft::Plan> && !std::is_copy_assignable_v<healfft::Plan>);
static_assert(std::is_nothrow_move_constructible_v<healfft::Plan> && std::is_nothrow_move_assignable_v<healfft::Plan>);
static_assert(std::is_convertible_v<std::span<const float>, healfft::ConstArray>);
static_assert(!std::is_convertible_v<const Reals&, healfft::Array>);
static_assert(!std::is_convertible_v<std::vector<int>&, healfft::ConstArray>);

healfft_plan_desc cpu_desc() {
  healfft_plan_desc desc = healfft_sht_desc(kNside, kLmax);
  desc.backend = HEALFFT_BACKEND_CPU;
  return desc;
}

Reals random_reals(size_t count) {
  std::mt19937_64 engine(count);
  std::normal_distribution<double> normal;
  Reals values(count);
  for (double& value : values) value = normal(engine);
  return values;
}

class CppHeader : public testing::Test {
 protected:
  healfft::Plan plan{cpu_desc()};
  Reals map = random_reals(kPixels);
  Complexes alm = Complexes(kAlms);
};

TEST_F(CppHeader, AnalysesSpansInBothPrecisions) {
  const double a00 = std::sqrt(4 * std::numbers::pi);
  const Reals ones(plan.forward_in_count(), 1);
  plan.forward(std::span(ones), std::span(alm));
  EXPECT_NEAR(alm[0].real(), a00, 1e-14);

  healfft_plan_desc desc = cpu_desc();
  desc.precision = HEALFFT_F32;
  std::vector<std::complex<float>> single(plan.forward_out_count());
  healfft::Plan(desc).forward(std::vector<float>(kPixels, 1), single);
  EXPECT_NEAR(single[0].real(), a00, 1e-6);
}

TEST_F(CppHeader, OperatorsGiveTheBitsOfTheCCalls) {
  const Reals pixel_factors = random_reals(kPixels);
  const Reals l_factors = random_reals(kLmax + 1);
  const healfft::Call call{.flags = HEALFFT_ACCUMULATE,
                           .batch = 2,
                           .in_stride = 200,
                           .out_stride = 210,
                           .iterations = 2,
                           .pixel_factors = pixel_factors,
                           .l_factors = l_factors};
  healfft_call raw = healfft_default_call();
  raw.flags = HEALFFT_ACCUMULATE;
  raw.batch = 2;
  raw.in_stride = 200;
  raw.out_stride = 210;
  raw.iterations = 2;
  raw.pixel_factors = pixel_factors.data();
  raw.l_factors = l_factors.data();

  const Reals maps = random_reals(420);
  const Complexes alms(420, {0.5, -2});
  const auto expect_same = [&](auto c_function, const auto& in, auto out, auto member) {
    auto expected = out;
    healfft::check(c_function(nullptr, plan.get(), in.data(), expected.data(), &raw));
    member(in, out);
    EXPECT_EQ(out, expected);
  };
  expect_same(healfft_forward, maps, alms, [&](auto& in, auto& out) { plan.forward(in, out, call); });
  expect_same(healfft_inverse, alms, maps, [&](auto& in, auto& out) { plan.inverse(in, out, call); });
  expect_same(healfft_forward_adjoint, alms, maps, [&](auto& in, auto& out) { plan.forward_adjoint(in, out, call); });
  expect_same(healfft_inverse_adjoint, maps, alms, [&](auto& in, auto& out) { plan.inverse_adjoint(in, out, call); });
}

TEST_F(CppHeader, MovingHandsThePlanOver) {
  const healfft_plan* handle = plan.get();
  healfft::Plan other(std::move(plan));
  EXPECT_EQ(other.get(), handle);
  EXPECT_TRUE(refused([&] { plan.forward(map, alm); }, "plan"));
  plan = std::move(other);
  EXPECT_NO_THROW(plan.forward(map, alm));
}

TEST_F(CppHeader, FailuresOfTheCApiThrow) {
  healfft_plan_desc desc = cpu_desc();
  desc.nside = -3;
  EXPECT_TRUE(refused([&] { const healfft::Plan bad(desc); }, "nside"));
  EXPECT_TRUE(refused([&] { plan.forward(map, alm, {.batch = -1}); }, "batch"));
  EXPECT_TRUE(refused([&] { healfft::ring_weights(-1); }, "nside"));
}

TEST_F(CppHeader, UsesTheCallersWorkspace) {
  std::vector<std::byte> workspace(plan.workspace_size());
  EXPECT_NO_THROW(plan.forward(map, alm, {.workspace = workspace}));
  EXPECT_TRUE(refused([&] { plan.forward(map, alm, {.workspace = std::span(workspace).first(1)}); }, "workspace",
                      HEALFFT_ERROR_WORKSPACE_TOO_SMALL));
}

TEST_F(CppHeader, WrongArraysAreRefusedBeforeAnythingIsWritten) {
  EXPECT_TRUE(refused([&] { plan.forward(Reals(kPixels - 1), alm); }, "in has 191"));
  EXPECT_TRUE(refused([&] { plan.forward(Reals(kPixels + 1), alm); }, "in has 193"));
  EXPECT_TRUE(refused([&] { plan.forward(map, std::span(alm).first(3)); }, "out has 3"));
  EXPECT_TRUE(refused([&] { plan.forward(map, alm, {.batch = 2}); }, "2 x 192"));
  EXPECT_TRUE(refused([&] { plan.forward(Reals(391), alm, {.batch = 2, .in_stride = 200}); }, "stride 200"));
  EXPECT_TRUE(refused([&] { plan.forward(map, alm, {.batch = 3, .in_stride = std::numeric_limits<int64_t>::max()}); },
                      "in has 192"));
  EXPECT_TRUE(refused([&] { plan.forward(std::vector<float>(kPixels), alm); }, "in holds float"));
  EXPECT_TRUE(refused([&] { plan.inverse(map, alm); }, "needs std::complex<double>"));
  EXPECT_TRUE(refused([&] { plan.forward(map, alm, {.pixel_factors = Reals(5)}); }, "pixel_factors has 5"));
  EXPECT_TRUE(refused([&] { plan.forward(map, alm, {.l_factors = Reals(kLmax)}); }, "l_factors has 6"));
  EXPECT_EQ(alm, Complexes(kAlms));
}

TEST_F(CppHeader, ShapesFollowTheFieldAndTheLayout) {
  healfft_plan_desc desc = cpu_desc();
  desc.field = HEALFFT_FIELD_TQU;
  desc.spin = 2;
  desc.alm_layout = HEALFFT_ALM_REAL_PACKED;
  const Reals maps = random_reals(3 * kPixels);
  Reals packed(3 * (kLmax + 1) * (kLmax + 1));
  const Reals beams(3 * (kLmax + 1), 1);
  const uint32_t per_component = HEALFFT_PIXEL_FACTORS_PER_COMPONENT | HEALFFT_L_FACTORS_PER_COMPONENT;
  EXPECT_NO_THROW(
      healfft::Plan(desc).forward(maps, packed, {.flags = per_component, .pixel_factors = maps, .l_factors = beams}));

  desc = cpu_desc();
  desc.transform = HEALFFT_TRANSFORM_LEGENDRE;
  EXPECT_NO_THROW(healfft::Plan(desc).forward(Complexes((4 * kNside - 1) * (kLmax + 1)), alm));

  desc = cpu_desc();
  desc.field = HEALFFT_FIELD_COMPLEX;
  Complexes dense((kLmax + 1) * (2 * kLmax + 1));
  EXPECT_NO_THROW(healfft::Plan(desc).forward(Complexes(kPixels), dense));
}

// Rings 2, 8 and 15 have 8, 16 and 4 pixels; orders 1 and 4 have 6 and 3 degrees.
healfft::Plan subset_plan() {
  const std::vector<int64_t> rings = {2, 8, 15};
  const std::vector<int64_t> orders = {1, 4};
  healfft_plan_desc desc = cpu_desc();
  desc.spin = 1;
  desc.rings = rings.data();
  desc.ring_count = std::ssize(rings);
  desc.orders = orders.data();
  desc.order_count = std::ssize(orders);
  return healfft::Plan(desc);
}

TEST_F(CppHeader, ShapesFollowTheSubsets) {
  const healfft::Plan subset = subset_plan();
  EXPECT_EQ(subset.forward_in_count(), 2 * 28U);
  EXPECT_EQ(subset.forward_out_count(), 2 * 9U);
  EXPECT_EQ(subset.ring_statistics_count(), 2 * 3U);
  const Reals maps = random_reals(56);
  Complexes alms(18);
  Reals sums(6);
  const uint32_t per_component = HEALFFT_PIXEL_FACTORS_PER_COMPONENT | HEALFFT_L_FACTORS_PER_COMPONENT;
  EXPECT_NO_THROW(subset.forward(maps, alms, {.pixel_factors = Reals(28), .l_factors = Reals(7)}));
  EXPECT_NO_THROW(subset.forward(maps, alms, {.flags = per_component, .pixel_factors = maps, .l_factors = Reals(14)}));
  EXPECT_NO_THROW(subset.ring_reduce(HEALFFT_REDUCE_SUM, false, maps, sums));
  EXPECT_TRUE(refused([&] { subset.forward(maps, alms, {.pixel_factors = map}); }, "needs 1 x 28"));
  EXPECT_TRUE(refused([&] { subset.forward(Reals(2 * kPixels), alms); }, "needs 1 x 56"));
}

TEST_F(CppHeader, TheDescriptorOwnsItsLists) {
  const auto expect_lists = [](const healfft_plan_desc& desc) {
    EXPECT_EQ(std::vector(desc.rings, desc.rings + desc.ring_count), (std::vector<int64_t>{2, 8, 15}));
    EXPECT_EQ(healfft::alm_count(desc), 9);
    EXPECT_EQ(healfft::alm_index(desc, 5, 4), 7);
  };
  plan = subset_plan();
  expect_lists(plan.desc());
  expect_lists(healfft::Plan(std::move(plan)).desc());
  expect_lists(plan.desc());  // NOLINT(bugprone-use-after-move): the plan that took the handle has gone
}

TEST_F(CppHeader, ListsAreReadOnlyWhereTheCApiAcceptsThem) {
  const int64_t ring = 2;
  healfft_plan_desc desc = cpu_desc();
  desc.rings = &ring;
  desc.ring_count = -1;
  EXPECT_TRUE(refused([&] { const healfft::Plan bad(desc); }, "ring_count"));
  desc.struct_size = offsetof(healfft_plan_desc, rings);
  EXPECT_EQ(healfft::Plan(desc).ring_statistics_count(), 15U);
}

TEST_F(CppHeader, SolveRecoversABandLimitedMap) {
  Complexes truth(kAlms);
  truth[healfft::alm_index(plan.desc(), 5, 2)] = {1, -2};
  plan.inverse(truth, map);
  std::vector<std::byte> workspace(plan.solve_workspace_size());
  const auto reports = plan.solve(map, alm, {.workspace = workspace});
  ASSERT_EQ(reports.size(), 1U);
  EXPECT_EQ(reports[0].converged, 1);
  for (size_t i = 0; i < kAlms; ++i) EXPECT_NEAR(std::abs(alm[i] - truth[i]), 0, 1e-8);

  healfft_solve_options options = healfft_default_solve_options();
  options.max_iterations = 1;
  EXPECT_EQ(plan.solve(map, alm, {}, options)[0].iterations, 1);
}

TEST_F(CppHeader, ReorderAgreesWithTheIndexHelpers) {
  Reals nested(kPixels);
  plan.reorder(HEALFFT_ORDER_NESTED, map, nested);
  for (int64_t pixel = 0; pixel < healfft::pixel_count(kNside); ++pixel) {
    EXPECT_EQ(nested[healfft::ring_to_nested(kNside, pixel)], map[pixel]);
    EXPECT_EQ(map[healfft::nested_to_ring(kNside, pixel)], nested[pixel]);
  }
  Reals xy(kPixels);
  plan.reorder_between(HEALFFT_ORDER_NESTED, HEALFFT_ORDER_XY_EAST, nested, xy);
  for (int64_t pixel = 0; pixel < healfft::pixel_count(kNside); ++pixel) {
    EXPECT_EQ(xy[healfft::reorder_pixel(kNside, HEALFFT_ORDER_RING, HEALFFT_ORDER_XY_EAST, pixel)], map[pixel]);
  }
}

TEST_F(CppHeader, ALegendrePlanReordersWholeMaps) {
  healfft_plan_desc desc = cpu_desc();
  desc.transform = HEALFFT_TRANSFORM_LEGENDRE;
  desc.lmax = 2;
  const healfft::Plan legendre(desc);
  const Complexes modes(legendre.forward_in_count());
  Complexes out = modes;
  EXPECT_TRUE(refused([&] { legendre.reorder(HEALFFT_ORDER_NESTED, modes, out); }, "needs double"));
  Reals too_short(2 * modes.size());
  EXPECT_TRUE(refused([&] { legendre.reorder_between(0, HEALFFT_ORDER_XY, map, too_short); }, "1 x 192"));

  Reals nested(kPixels);
  legendre.reorder(HEALFFT_ORDER_NESTED, map, nested);
  for (int64_t pixel = 0; pixel < healfft::pixel_count(kNside); ++pixel) {
    EXPECT_EQ(nested[healfft::ring_to_nested(kNside, pixel)], map[pixel]);
  }
  // No other function of maps takes it, whatever the arrays' sizes.
  EXPECT_TRUE(refused([&] { legendre.mark_unseen(modes, out); }, "with maps"));
  EXPECT_TRUE(refused([&] { legendre.ring_reduce(HEALFFT_REDUCE_SUM, false, modes, nested); }, "with maps"));
  EXPECT_TRUE(refused([&] { legendre.deflect(map, nested); }, "with maps"));
  EXPECT_TRUE(refused([&] { legendre.expand_pixel_weights(map, nested); }, "with maps"));
}

TEST_F(CppHeader, APlanOfCoefficientsAloneHasTheirSizes) {
  healfft_plan_desc desc = cpu_desc();
  desc.transform = HEALFFT_TRANSFORM_NONE;
  desc.nside = 0;
  const healfft::Plan alone(desc);
  EXPECT_EQ(alone.forward_in_count() + alone.ring_statistics_count(), 0U);
  Reals cl(alone.spectra_count());
  alone.alm2cl(Complexes(alone.forward_out_count(), 2), {}, cl);
  EXPECT_EQ(cl, Reals(kLmax + 1, 4));
  EXPECT_TRUE(refused([&] { alone.alm2cl(Complexes(kAlms - 1), {}, cl); }, "1 x 28"));
}

TEST_F(CppHeader, HelpersReturnTheirResults) {
  EXPECT_EQ(healfft::alm_count(plan.desc()), 28);
  EXPECT_EQ(healfft::ring_info(kNside, 2).first_pixel, 4);
  EXPECT_EQ(healfft::ring_weights(kNside).size(), 8U);
  EXPECT_EQ(plan.query(HEALFFT_QUERY_DEVICE), -1);
  EXPECT_TRUE(healfft::backend_available(HEALFFT_BACKEND_CPU));
  EXPECT_EQ(healfft::version(), healfft_version());
  EXPECT_EQ(healfft::status_string(HEALFFT_SUCCESS), healfft_status_string(HEALFFT_SUCCESS));
}

TEST_F(CppHeader, OneProgramServesEitherBackend) {
  healfft_plan_desc desc = healfft_sht_desc(kNside, kLmax);
  desc.backend = HEALFFT_BACKEND_AUTO;
  const healfft::Plan chosen(desc);
  const bool has_gpu = healfft::backend_available(HEALFFT_BACKEND_CUDA);
  EXPECT_EQ(chosen.backend(), has_gpu ? HEALFFT_BACKEND_CUDA : HEALFFT_BACKEND_CPU);

  const std::vector<float> narrow(map.size(), 3);
  const auto pixels = chosen.allocate<double>(map.size());
  const auto coefficients = chosen.allocate<std::complex<double>>(alm.size());
  chosen.convert(nullptr, healfft_host_array_of(HEALFFT_NUMBER_F32, narrow.data(), std::ssize(narrow)), pixels.get());
  chosen.forward(nullptr, pixels.get(), coefficients.get());
  chosen.wait();
  chosen.copy(nullptr, coefficients.get(), alm.data(), alm.size());
  EXPECT_NEAR(alm[0].real(), 6 * std::sqrt(std::numbers::pi), 1e-13);

  std::vector<std::complex<double>> from_host(alm.size());
  chosen.forward(std::vector<double>(map.size(), 3), from_host);
  EXPECT_EQ(from_host, alm);
}

TEST_F(CppHeader, ChecksTheArraysOfResizingMarkingAndWeights) {
  healfft_plan_desc desc = healfft_sht_desc(kNside, kLmax);
  desc.backend = HEALFFT_BACKEND_AUTO;
  const healfft::Plan chosen(desc);
  const std::vector<std::complex<double>> low = {1, 2, {3, 4}};
  chosen.resize_alm(1, -1, low, alm);
  EXPECT_EQ(alm[kLmax + 1], low[2]);
  EXPECT_TRUE(refused([&] { chosen.resize_alm(2, -1, low, alm); }, "3 elements"));

  std::vector<double> factors(map.size());
  std::vector<uint8_t> mask(map.size());
  chosen.expand_pixel_weights(std::vector<double>((3 * kNside + 1) * (kNside + 1) / 4, 0.5), factors);
  map[7] = HEALFFT_UNSEEN;
  chosen.mark_unseen(map, factors, mask);
  EXPECT_EQ(std::pair(factors[6], factors[7]), std::pair(1.5, HEALFFT_UNSEEN));
  EXPECT_EQ(mask[7], 1);
  EXPECT_TRUE(refused([&] { chosen.expand_pixel_weights(map, factors); }, "table"));
  EXPECT_TRUE(refused([&] { chosen.mark_unseen(map, factors, std::span(mask).first(3)); }, "mask"));
}

}  // namespace
