// Subsets of rings and orders on the paths that large sizes take: resampling, slabs and many tiles.
#include "internal/tuned_plan.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// These cases run under compute-sanitizer too, which has to see the true ends of each array.
Call bare_call(int64_t batch) { return {.batch = batch, .placement = {.guarded = false}}; }

Spec with_subsets(Spec spec, NumberList rings, NumberList orders) {
  spec.rings = rings;
  if (!spec.is_complex()) spec.orders = orders;
  return spec;
}

// lmax is large enough that a ring's window misses most of the resampling grid.
constexpr int64_t kLmax = 150;

HEALFFT_SUITE(ForcedSubset, in_each_arithmetic(field_cases(8, kLmax)));

TEST_P(ForcedSubset, Resampling) {
  const std::vector<Spec> subsets = {with_subsets(spec(), number_range(6, 9), number_range(1, kLmax, 4)),
                                     with_subsets(spec(), {1, 16, 21}, number_range(0, kLmax, 7)),
                                     with_subsets(spec(), {16}, number_range(120, kLmax)),
                                     with_subsets(spec(), {30, 31}, number_range(0, 40)),
                                     with_subsets(spec(), {2, 14}, {149})};
  for (size_t i = 0; i < subsets.size(); ++i) {
    for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_LEGENDRE}) {
      Spec subset = with_precision(subsets[i], kPrecisions.at((i + transform / 2) % 2));
      subset.transform = transform;
      const Plan plan = tuned_plan(backend(), subset, {.resample = true});
      expect_matches_reference(plan, Op::kForward);
      expect_matches_reference(plan, Op::kInverse);
      expect_adjoint_pairs(plan);
    }
  }
}

TEST_P(ForcedSubset, SlabsOfColumnsGiveTheSameBits) {
  const Spec subset = with_subsets(spec(), {1, 5, 12, 20, 29}, number_range(1, kLmax, 2));
  for (const bool resample : {false, true}) {
    const Plan whole = tuned_plan(backend(), subset, {.resample = resample, .slab_bytes = size_t{1} << 30});
    const Plan in_slabs = tuned_plan(backend(), subset, {.resample = resample, .slab_bytes = 0});
    for (const Op op : kOperators) {
      const Values input = random_input(subset, op);
      EXPECT_TRUE(same_bits(in_slabs.run(op, input), whole.run(op, input))) << describe(subset, op);
    }
  }
}

Cases spin_routes() {
  return {{"scalar", {.spin = 0}}, {"spin2", {.spin = 2}}, {"spin3", {.spin = 3}}, {"spin9", {.spin = 9}}};
}

// `shape` with the spin, precision and arithmetic of a case.
Spec in_case(const Spec& test_case, Spec shape) {
  shape.spin = test_case.spin;
  return test_case.is_single() ? in_single_arithmetic(shape) : shape;
}

HEALFFT_SUITE(SmallForcedSubset, in_each_arithmetic(spin_routes()));

// Several tiles of rings and of nodes, and a gap between them that no window crosses.
TEST_P(SmallForcedSubset, TwoBands) {
  std::vector<int64_t> rings = number_range(1, 70);
  for (const int64_t ring : number_range(540, 700)) rings.push_back(ring);
  const Spec legendre = in_case(
      spec(),
      {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 280, .lmax = 300, .rings = rings, .orders = {1, 6, 200}});
  for (const bool resample : {false, true}) {
    const Plan plan = tuned_plan(backend(), legendre, {.resample = resample, .multiprocessors = 1});
    expect_matches_reference(plan, Op::kForward, bare_call(1));
    expect_matches_reference(plan, Op::kInverse, bare_call(1));
  }
}

TEST_P(SmallForcedSubset, ResampledSlabsWithIterations) {
  const Spec subset = in_case(spec(), {.lmax = 70, .rings = {1, 6, 8, 13}, .orders = number_range(1, 70, 2)});
  Call call = bare_call(2);
  call.iterations = 1;
  expect_operators_match_reference(tuned_plan(backend(), unchecked(subset), {.resample = true, .slab_bytes = 0}), call);
}

// The nodes near these rings are out of reach of every order, too.
TEST_P(SmallForcedSubset, ResamplingNothing) {
  const Spec subset = in_case(spec(), {.nside = 64, .lmax = 1000, .rings = {1, 254}, .orders = {990, 1000}});
  const Plan plan = tuned_plan(backend(), subset, {.resample = true});
  for (const Op op : kOperators) {
    EXPECT_EQ(max_magnitude(plan.run(op, random_input(subset, op), bare_call(1))), 0) << op;
  }
}

HEALFFT_SUITE(ForcedSubsetCost,
              on_both({{"legendre", {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 1024, .lmax = 2048}}}));

// The weights of resampling and of blocks do not depend on the orders, and whether a subset gets them depends on the
// hardware.
TEST_P(ForcedSubsetCost, TablesFallWithTheRingsAndWithTheOrders) {
  const auto bytes = [](NumberList rings, NumberList orders) {
    const Plan plan = tuned_plan(backend(), with_subsets(spec(), rings, orders), {.resample = false, .block_steps = 0});
    return static_cast<double>(plan.query(HEALFFT_QUERY_PLAN_BYTES));
  };
  const double whole = bytes({}, {});
  const double one_ring = bytes({2048}, {});
  EXPECT_LT(one_ring, whole / 2);
  EXPECT_NEAR((bytes(number_range(1844, 2252), {}) - one_ring) / (whole - one_ring), 0.1, 0.05);

  // Neighbouring orders share their tables, so this tenth comes in runs.
  std::vector<int64_t> orders = number_range(0, 2048);
  std::erase_if(orders, [](int64_t m) { return m / 16 % 10 != 4; });
  EXPECT_NEAR(bytes({}, orders) / whole, 0.1, 0.05);
}

HEALFFT_SUITE(ForcedSparseRings, in_each_arithmetic(spin_routes()));

// Each ring needs the form of the recurrence that suits it, however few nodes lie between the equator and the pole.
TEST_P(ForcedSparseRings, KeepTheirDigitsAtHighDegree) {
  for (const NumberList& rings : {NumberList{4090, 4092, 4094}, NumberList{1, 2500, 3000, 3500, 4000}}) {
    const Spec legendre = in_case(
        spec(), {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 2048, .lmax = 4096, .mmax = 7, .rings = rings});
    for (const bool resample : {false, true}) {
      expect_operators_match_reference(tuned_plan(backend(), legendre, {.resample = resample}));
    }
  }
}

HEALFFT_SUITE(SmallForcedSubsetRings, on_both());

TEST_P(SmallForcedSubsetRings, CapsPartlyOnChip) {
  const Spec subset = {.transform = HEALFFT_TRANSFORM_RING_FFT,
                       .nside = 40,
                       .mmax = 300,
                       .rings = {3, 35, 122, 140, 159},
                       .orders = number_range(5, 300, 7)};
  expect_operators_match_reference(tuned_plan(backend(), subset, {.longest_on_chip = 64}), bare_call(2));
}

}  // namespace
}  // namespace healfft_test
