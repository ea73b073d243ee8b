// Plans that hold some of the rings or orders, against the reference's whole transform with zeros for the rest.
#include <algorithm>
#include <cmath>

#include "reference/operators.h"
#include "reference/subset.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int32_t kRingFft = HEALFFT_TRANSFORM_RING_FFT;
constexpr int32_t kLegendre = HEALFFT_TRANSFORM_LEGENDRE;

// The caps end at rings 7 and 25, and the equator is ring 16.
constexpr int64_t kNside = 8;
constexpr int64_t kLmax = 21;

std::vector<NumberList> ring_lists() {
  return {number_range(5, 13),    // a band from a cap into the belt
          number_range(12, 18),   // no caps, and pairs as well as single rings
          number_range(26, 31),   // no belt, and only the south
          {1, 4, 9, 16, 23, 30},  // scattered
          {6, 21},                // one in each hemisphere, and no pair
          {11},
          {16},
          {31},
          number_range(1, 31)};
}

std::vector<NumberList> order_lists() {
  return {number_range(0, kLmax, 3), number_range(1, kLmax, 4), number_range(6, 12), number_range(0, 4), {0},
          {kLmax - 1, kLmax},        number_range(0, kLmax)};
}

// Each list alone, then some together.
std::vector<Spec> subsets_of(const Spec& whole) {
  std::vector<Spec> specs;
  const auto add = [&](NumberList rings, NumberList orders) {
    specs.push_back(whole);
    specs.back().rings = rings;
    specs.back().orders = orders;
  };
  for (const NumberList& rings : ring_lists()) add(rings, {});
  if (whole.is_complex()) return specs;
  for (const NumberList& orders : order_lists()) add({}, orders);
  for (size_t i = 0; i < 4; ++i) add(ring_lists()[i], order_lists()[i]);
  add({16}, {3});
  return specs;
}

Spec packed_if_real(Spec spec) {
  if (!spec.is_complex()) spec.layout = HEALFFT_ALM_REAL_PACKED;
  return spec;
}

HEALFFT_SUITE(SubsetField, on_both(field_cases(kNside, kLmax)));

TEST_P(SubsetField, ShtMatchesReference) {
  for (const Spec& subset : subsets_of(spec())) expect_both_precisions_match_reference(backend(), subset);
  for (const Spec& subset : subsets_of(packed_if_real(spec()))) {
    if (!subset.orders.empty()) expect_both_precisions_match_reference(backend(), subset);
  }
}

TEST_P(SubsetField, LegendreMatchesReference) {
  Spec legendre = spec();
  legendre.transform = kLegendre;
  for (const Spec& subset : subsets_of(legendre)) expect_both_precisions_match_reference(backend(), subset);
}

TEST_P(SubsetField, CallOptionsMatchReference) {
  Random random(31);
  for (Spec subset : subsets_of(spec())) {
    if (random.one_in(2)) subset = packed_if_real(subset);
    subset.weights = HEALFFT_WEIGHTS_RING;
    Call call = draw_call(random, subset);
    call.batch = std::min<int64_t>(call.batch, 3);
    const Plan plan(backend(), subset);
    expect_matches_reference(plan, random.pick({Op::kForward, Op::kForwardAdjoint}), call);
  }
}

TEST_P(SubsetField, OperatorsAreAdjoint) {
  Random random(32);
  for (Spec subset : subsets_of(spec())) {
    if (random.one_in(3)) subset.transform = kLegendre;
    expect_adjoint_pairs(Plan(backend(), subset), draw_linear_call(random, subset));
  }
}

// Conjugate gradients keep to the subset's own normal equations, whether or not these have one solution.
TEST_P(SubsetField, SolveMinimisesTheResidualOfItsOwnRings) {
  Spec subset = spec();
  subset.lmax = 7;
  subset.rings = number_range(2, 30, 2);
  if (!subset.is_complex()) subset.orders = {1, 2, 5};
  const Values map = random_input(subset, Op::kSolve);
  const Plan plan(backend(), subset);
  Job job(plan, Op::kSolve, map);
  job.enqueue();
  const Values residual = add_scaled(map, -1, reference::apply(subset, Op::kInverse, job.result()));
  const auto gradient_norm = [&](View values) {
    const Values gradient = reference::apply(subset, Op::kInverseAdjoint, values);
    return static_cast<double>(std::sqrt(coefficient_product(subset, gradient, gradient)));
  };
  const healfft_solve_report report = job.reports()[0];
  EXPECT_EQ(report.converged, 1);
  EXPECT_LE(gradient_norm(residual) / gradient_norm(map), job.solve_options().tolerance);
  EXPECT_NEAR(report.normal_residual, gradient_norm(residual) / gradient_norm(map), 1e-12);
  EXPECT_NEAR(report.residual, std::sqrt(map_product(subset, residual, residual) / map_product(subset, map, map)),
              1e-10);
}

Cases real_field_cases() {
  Cases cases = field_cases(16, 100);
  std::erase_if(cases, [](const Case& test_case) { return test_case.spec.is_complex(); });
  return cases;
}

HEALFFT_SUITE(SubsetRealField, on_both(real_field_cases()));

// No harmonic of these orders reaches the first few rings, so those store no modes at all.
TEST_P(SubsetRealField, OnlyHighOrders) {
  for (const int32_t transform : {int32_t{HEALFFT_TRANSFORM_SHT}, kLegendre}) {
    Spec high = spec();
    high.transform = transform;
    high.orders = {90, 93, 100};
    high.rings = {1, 2, 3, 9, 27, 32, 62, 63};
    expect_both_precisions_match_reference(backend(), high);

    high.rings = {1, 2, 63};
    const Plan plan(backend(), unchecked(high));
    for (const Op op : kOperators) {
      const Call call = {.batch = 2, .iterations = transform == kLegendre ? 0 : 1};
      const Values input = random_input(high, op, call.batch);
      EXPECT_LE(max_magnitude(reference::apply(high, op, input, call)), 1e-30);
      EXPECT_EQ(max_magnitude(plan.run(op, input, call)), 0) << describe(high, op, call);
    }
  }
}

HEALFFT_SUITE(SubsetRingFft,
              on_both({{"real", {.transform = kRingFft, .nside = kNside, .mmax = kLmax}},
                       {"complex",
                        {.transform = kRingFft, .nside = kNside, .mmax = kLmax, .field = HEALFFT_FIELD_COMPLEX}}}));

TEST_P(SubsetRingFft, MatchesReference) {
  Random random(33);
  for (Spec subset : subsets_of(spec())) {
    for (const int32_t strategy : kStrategies) {
      subset.strategy = strategy;
      subset.precision = random.pick({HEALFFT_F64, HEALFFT_F32});
      subset.norm = static_cast<int32_t>(random.between(HEALFFT_NORM_NONE, HEALFFT_NORM_ORTHO));
      subset.phase = random.pick({HEALFFT_PHASE_MERIDIAN, HEALFFT_PHASE_FIRST_PIXEL});
      const Plan plan(backend(), subset);
      expect_operators_match_reference(plan, strategy == HEALFFT_RINGS_AUTO ? Call{} : draw_call(random, subset));
      expect_adjoint_pairs(plan);
    }
  }
}

HEALFFT_SUITE(Subset, on_both());

TEST_P(Subset, RingFftOfOrdersFarPastNyquist) {
  const Spec spec = {.transform = kRingFft,
                     .nside = kNside,
                     .mmax = 5000,
                     .rings = {1, 3, 8, 9, 30},
                     .orders = {2, 16, 32, 33, 1024, 4998}};
  expect_operators_match_reference(Plan(backend(), spec));
}

TEST_P(Subset, SolveRecoversItsOwnOrders) {
  const Spec spec = {.nside = kNside,
                     .lmax = 16,
                     .layout = HEALFFT_ALM_REAL_PACKED,
                     .rings = number_range(2, 30),
                     .orders = {0, 3, 4, 16}};
  const Values alm = random_alm(spec, 2);
  const Call call = {.batch = 2, .pixel_factors = random_values(spec.pixel_count(), 5, 0.5, 1.5)};
  const Values maps = reference::apply(spec, Op::kInverse, alm, {.batch = 2});
  EXPECT_LE(relative_error(Plan(backend(), spec).run(Op::kSolve, maps, call), alm), 1e-8);
}

TEST_P(Subset, ArraysHoldOnlyTheSubsets) {
  const auto bytes = [&](int32_t transform) {
    const Plan plan(backend(), {.transform = transform, .lmax = 9, .mmax = 8, .rings = {2, 8, 15}, .orders = {0, 7}});
    return std::pair(plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES));
  };
  constexpr int64_t kMap = 8 * (8 + 16 + 4);
  constexpr int64_t kModes = 16 * 3 * 2;
  constexpr int64_t kAlm = 16 * (10 + 3);
  EXPECT_EQ(bytes(HEALFFT_TRANSFORM_SHT), std::pair(kMap, kAlm));
  EXPECT_EQ(bytes(kRingFft), std::pair(kMap, kModes));
  EXPECT_EQ(bytes(kLegendre), std::pair(kModes, kAlm));
}

TEST_P(Subset, ListsAreCopiedWhilePlanning) {
  const Spec spec = {.lmax = 9, .rings = {2, 8, 13}, .orders = {1, 4}};
  std::vector<int64_t> rings = spec.own_rings();
  std::vector<int64_t> orders = spec.own_orders();
  healfft_plan_desc desc = to_desc(spec, backend());
  desc.rings = rings.data();
  desc.orders = orders.data();
  const Plan plan(desc);
  std::ranges::fill(rings, -1);
  std::ranges::fill(orders, -1);
  expect_operators_match_reference(plan);
}

TEST_P(Subset, ReorderTakesAPlanWithSomeOrders) {
  const Spec spec = {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 9, .orders = {1, 4}};
  const Values map = random_input(spec, Op::kToNested);
  EXPECT_TRUE(same_bits(Plan(backend(), spec).run(Op::kToNested, map),
                        Plan(backend(), reference::without_subsets(spec)).run(Op::kToNested, map)));
}

// For sanitizers: arrays have no guards and the workspace no contents. Ring 1 takes the polar route of spin 1 and 2.
HEALFFT_SUITE(SmallSubset, on_both(field_cases(16, 40)));

TEST_P(SmallSubset, ReadsAndWritesOnlyItsOwnArrays) {
  Spec subset = spec();
  subset.rings = {1, 7, 20, 32, 44, 61};
  if (!subset.is_complex()) subset.orders = {1, 2, 7, 38};
  Call call = {.batch = 3, .iterations = 1, .workspace = Workspace::kUninitialised, .placement = {.guarded = false}};
  expect_operators_match_reference(Plan(backend(), subset), call);

  subset.transform = kLegendre;
  subset.precision = HEALFFT_F32;
  if (!subset.is_complex()) subset.orders = {36, 38, 39};
  call.batch = 1;
  call.iterations = 0;
  expect_operators_match_reference(Plan(backend(), packed_if_real(subset)), call);
}

}  // namespace
}  // namespace healfft_test
