// Sizes at which the library resamples, takes orders in slabs and meets underflow, checked on samples of the output.
#include <algorithm>
#include <cmath>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using reference::Entries;
using Numbers = std::vector<int64_t>;

constexpr int64_t kPixelsPerRing = 48;

// The middle of each of `count` equal shares, moved off round numbers.
double share(int64_t index, int64_t count) { return (static_cast<double>(index) + 0.437) / static_cast<double>(count); }

// The rings of evenly spread pixels; or of a grid, whose pixels may be in any order, evenly spread rings.
Numbers uniform_rings(const Spec& spec, int64_t count) {
  Numbers rings;
  int64_t ring = 1;
  for (int64_t i = 0; i < count; ++i) {
    const auto pixel = static_cast<int64_t>(share(i, count) * static_cast<double>(spec.pixel_count()));
    if (spec.grid != nullptr) {
      ring = 1 + static_cast<int64_t>(share(i, count) * static_cast<double>(spec.ring_count()));
    } else {
      while (ring < spec.ring_count() && reference::ring_of(spec, ring + 1).first_pixel <= pixel) ++ring;
    }
    rings.push_back(ring);
  }
  return rings;
}

// The orders of evenly spread coefficients, then the one that is not zero at the poles, and the last.
Numbers uniform_orders(const Spec& spec, int64_t count) {
  Numbers orders;
  for (int64_t i = 0; i < count; ++i) {
    const double fraction = spec.lmax == 0 ? share(i, count) : 1 - std::sqrt(share(i, count));
    const auto m = static_cast<int64_t>(fraction * static_cast<double>(spec.max_order()));
    orders.push_back(spec.is_complex() && i % 2 == 0 ? -m : m);
  }
  orders.insert(orders.end(), {std::abs(spec.spin), spec.max_order()});
  return orders;
}

Numbers first_rings(const Spec& spec) { return {1, 2, 3, spec.ring_count()}; }

// Spins up to 8 change route where sin(theta)^max(|spin|, 2) passes 0.01.
int64_t last_polar_ring(const Spec& spec) {
  int64_t ring = 1;
  while (reference::ring_of(spec, ring + 1).sin_theta() < std::pow(0.01, 1.0 / std::max(std::abs(spec.spin), 2)))
    ++ring;
  return ring;
}

// The reference's time for a ring or an order grows with the size and the components, so it takes fewer of them.
int64_t sample_count(const Spec& spec, int64_t work_for_one) {
  const int64_t work = work_for_one * map_shape(spec).components * (spec.is_complex() ? 2 : 1);
  return std::clamp<int64_t>(40'000'000 / work, 2, 24);
}

struct Group {
  std::string name;
  Entries expected;
  bool is_uniform = false;
};

// Each group must meet the bound by itself, in each item, precision and arithmetic.
void expect_groups_match(const Case& test_case, Op op, View item, const std::vector<Group>& groups) {
  const Values batch = test_case.batch > 1 ? multiples_of(item, test_case.batch) : Values();
  std::vector<Spec> variants{test_case.spec, with_precision(test_case.spec, HEALFFT_F32)};
  if (test_case.backend == HEALFFT_BACKEND_CUDA) variants.push_back(in_single_arithmetic(test_case.spec));
  for (Spec& spec : variants) {
    spec.batch_hint = test_case.batch;
    const Call call = {.batch = test_case.batch};
    SCOPED_TRACE(describe(spec, op, call));
    const Values output = Plan(test_case.backend, spec).run(op, batch.empty() ? item : batch, call);
    EXPECT_TRUE(all_finite(output));
    for (int64_t index = 0; index < call.batch; ++index) {
      for (const auto& [name, expected, is_uniform] : groups) {
        const Values actual = expected.pick_from(piece(output, index, call.batch));
        EXPECT_LE(relative_error(actual, scaled(expected.values, item_factor(index))),
                  is_uniform ? error_bound(spec) : ring_error_bound(spec))
            << name << " of item " << index;
      }
    }
  }
}

Group synthesis_group(const char* name, const Spec& spec, View alm, const Numbers& rings) {
  return {name, reference::evaluate(spec, Op::kInverse, alm, {.rings = rings, .pixels_per_ring = kPixelsPerRing})};
}

Cases shared_cases() {
  constexpr int32_t kRingFft = HEALFFT_TRANSFORM_RING_FFT;
  constexpr int32_t kComplex = HEALFFT_FIELD_COMPLEX;
  constexpr int32_t kNested = HEALFFT_ORDER_NESTED;
  return {{"nside256", {.nside = 256, .lmax = 767}},
          {"nside1024", {.nside = 1024, .lmax = 2048}},
          {"nside600", {.nside = 600, .lmax = 1300, .mmax = 1111, .weights = HEALFFT_WEIGHTS_RING}},
          {"nside16_lmax4000", {.nside = 16, .lmax = 4000}},
          {"nside512_lmax4096", {.nside = 512, .lmax = 4096}},
          {"nside256_lmax60", {.nside = 256, .lmax = 60, .field = HEALFFT_FIELD_TQU, .spin = 2}, 2},
          {"batch9", {.nside = 256, .lmax = 512}, 9},
          {"batch3_nested", {.nside = 512, .lmax = 1024, .ordering = kNested, .layout = HEALFFT_ALM_L_MAJOR}, 3},
          {"batch9_xy", {.nside = 200, .lmax = 300, .ordering = HEALFFT_ORDER_XY_NORTH_CLOCKWISE}, 9},
          {"tqu", {.nside = 512, .lmax = 1535, .field = HEALFFT_FIELD_TQU, .spin = 2}},
          {"gradient", {.nside = 512, .lmax = 700, .field = HEALFFT_FIELD_GRADIENT, .spin = 1}},
          {"spin3", {.nside = 512, .lmax = 1024, .spin = 3, .layout = HEALFFT_ALM_REAL_PACKED}},
          {"complex_minus8", {.nside = 256, .lmax = 600, .field = kComplex, .spin = -8}},
          {"spin9", {.nside = 256, .lmax = 767, .spin = 9}},
          {"spin3_underflow", {.nside = 16, .lmax = 2500, .spin = 3}},
          {"spin9_underflow", {.nside = 16, .lmax = 2500, .spin = 9}},
          {"complex_minus2", {.nside = 512, .lmax = 600, .field = kComplex, .spin = -2}},
          {"legendre", {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 512, .lmax = 1024, .spin = 2}},
          {"rings256", {.transform = kRingFft, .nside = 256, .mmax = 1100, .field = kComplex, .ordering = kNested}, 2},
          {"rings600", {.transform = kRingFft, .nside = 600, .mmax = 1200, .strategy = HEALFFT_RINGS_BATCHED}},
          {"rings1024", {.transform = kRingFft, .nside = 1024, .mmax = 2048}}};
}

Cases cuda_cases() {
  return {{"nside2048", {.nside = 2048, .lmax = 4096}},
          {"nside2048_spin2", {.nside = 2048, .lmax = 4096, .spin = 2}},
          {"nside1024_batch3", {.nside = 1024, .lmax = 3071}, 3},
          {"nside1024_spin3", {.nside = 1024, .lmax = 2048, .spin = 3, .ordering = HEALFFT_ORDER_NESTED}},
          {"nside2048_xy", {.nside = 2048, .lmax = 4096, .ordering = HEALFFT_ORDER_XY}},
          {"nside1024_spin9", {.nside = 1024, .lmax = 2048, .spin = 9}},
          {"tqu_batch3", {.nside = 512, .lmax = 1024, .field = HEALFFT_FIELD_TQU, .spin = 2}, 3},
          {"rings2048", {.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 2048, .mmax = 4096}}};
}

Grid gauss_grid(int64_t rings) { return named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, rings, 2 * rings); }
Grid cc_grid(int64_t rings) { return named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, rings, 2 * rings - 2); }
Grid octahedral_grid(int64_t rings) { return named_grid(HEALFFT_GRID_OCTAHEDRAL, rings, 0); }

Cases shared_grid_cases() {
  constexpr int32_t kRingFft = HEALFFT_TRANSFORM_RING_FFT;
  const Grid lengths = with_any_phi0s(scattered_grid(number_range(1, 3000)));
  // Around and past the longest ring that a GPU transforms on chip, with a prime and twice an odd number.
  const Grid long_rings = with_any_phi0s(scattered_grid({8191, 8194, 16383, 16384, 16385, 16388, 20011, 32768, 40002}));
  // A GPU interpolates so many rings in another way.
  const Grid tall = named_grid(HEALFFT_GRID_FEJER_1, 4301, 24, HEALFFT_QUADRATURE_INTERPOLATED);
  return {
      {"gauss1024", on_grid({.lmax = 1023}, gauss_grid(1024))},
      {"cc1025_spin2", on_grid({.lmax = 1023, .spin = 2}, cc_grid(1025))},
      {"cc721_batch3", on_grid({.lmax = 359}, with_row_step(cc_grid(721), 1, -1441)), 3},
      {"mw600_spin3", on_grid({.lmax = 599, .spin = 3}, named_grid(HEALFFT_GRID_MCEWEN_WIAUX, 600, 1199))},
      {"f1_4301", on_grid({.lmax = 1300, .mmax = 11, .spin = 1}, tall)},
      {"octahedral2560", on_grid({.lmax = 1279}, octahedral_grid(2560))},
      {"lengths3000", on_grid({.lmax = 700}, with_shuffled_offsets(lengths, 1))},
      {"long_rings", on_grid({.transform = kRingFft, .mmax = 21000}, with_shuffled_offsets(long_rings, 1))},
      {"long_pairs",
       on_grid({.transform = kRingFft, .mmax = 900, .field = HEALFFT_FIELD_COMPLEX}, with_mirror_images(long_rings)),
       2}};
}

Cases cuda_grid_cases() {
  const Grid band = listed_grid(random_values(1500, 2, 1.7, 2.6), {5400});
  return {{"gauss4096", on_grid({.lmax = 4095}, gauss_grid(4096))},
          {"cc4097", on_grid({.lmax = 4095}, cc_grid(4097))},
          {"cc4321_spin2",
           on_grid({.lmax = 4000, .mmax = 700, .spin = 2}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 4321, 1440))},
          {"gauss512_batch64", on_grid({.lmax = 511}, gauss_grid(512)), 64},
          {"octahedral2560_batch9", on_grid({.lmax = 1279}, octahedral_grid(2560)), 9},
          {"band", on_grid({.lmax = 2500}, with_any_phi0s(band))}};
}

Cases all_cases() {
  Cases cases = on_both(shared_cases(), cuda_cases());
  for (const Case& test_case : on_both(shared_grid_cases(), cuda_grid_cases())) cases.push_back(test_case);
  return cases;
}

HEALFFT_SUITE(Large, all_cases());

TEST_P(Large, SynthesisMatchesSamples) {
  const Values alm = random_input(spec(), Op::kInverse);
  const int64_t count = sample_count(spec(), (spec().lmax + 1) * (spec().max_order() + 1) / 2);
  std::vector<Group> groups = {synthesis_group("uniform rings", spec(), alm, uniform_rings(spec(), count)),
                               synthesis_group("first rings", spec(), alm, first_rings(spec()))};
  groups.front().is_uniform = true;
  if (spec().spin != 0 && std::abs(spec().spin) <= 8) {
    const int64_t ring = last_polar_ring(spec());
    groups.push_back(synthesis_group("last ring before the switch", spec(), alm, {ring}));
    groups.push_back(synthesis_group("first ring after the switch", spec(), alm, {ring + 1}));
  }
  expect_groups_match(GetParam(), Op::kInverse, alm, groups);
}

TEST_P(Large, AnalysisMatchesSamples) {
  const Values map = random_input(spec(), Op::kForward);
  const int64_t count = sample_count(spec(), spec().pixel_count() / 2 + spec().ring_count() * spec().lmax);
  const Entries expected = reference::evaluate(spec(), Op::kForward, map, {.orders = uniform_orders(spec(), count)});
  expect_groups_match(GetParam(), Op::kForward, map, {{"uniform orders", expected, true}});
}

struct PublishedError {
  int64_t nside;
  double synthesis;
  double analysis;
};

// Those that release 0.2.0 published, at lmax = 2 nside.
constexpr std::array<PublishedError, 4> kPublished{{{.nside = 32, .synthesis = 8.5e-16, .analysis = 1.0e-15},
                                                    {.nside = 128, .synthesis = 2.0e-15, .analysis = 2.5e-15},
                                                    {.nside = 512, .synthesis = 7.6e-15, .analysis = 7.4e-15},
                                                    {.nside = 2048, .synthesis = 2.7e-14, .analysis = 2.7e-14}}};

HEALFFT_SUITE(LargeRegression, on_both());

// The bound that the library promises is far looser, so a loss of two digits could hide under it.
TEST_P(LargeRegression, ErrorsStayNearThePublishedOnes) {
  constexpr double kMargin = 4;
  for (const PublishedError& published : kPublished) {
    const Spec spec = {.nside = published.nside, .lmax = 2 * published.nside};
    const Plan plan(backend(), spec);
    const auto error_of = [&](Op op, const reference::Sample& sample) {
      const Values input = random_input(spec, op);
      const Entries expected = reference::evaluate(spec, op, input, sample);
      return relative_error(expected.pick_from(plan.run(op, input)), expected.values);
    };
    EXPECT_LE(error_of(Op::kInverse, {.rings = uniform_rings(spec, 12), .pixels_per_ring = kPixelsPerRing}),
              kMargin * published.synthesis)
        << spec;
    EXPECT_LE(error_of(Op::kForward, {.orders = uniform_orders(spec, 4)}), kMargin * published.analysis) << spec;
  }
}

HEALFFT_SUITE(HugeMap, on_cuda({{"nside8192", {.nside = 8192, .lmax = 8192}}}));

TEST_P(HugeMap, SynthesisMatchesSamples) {
  const Values alm = random_input(spec(), Op::kInverse);
  const Values map = Plan(backend(), spec()).run(Op::kInverse, alm);
  for (const Numbers& rings : {uniform_rings(spec(), 6), first_rings(spec())}) {
    const Entries expected = synthesis_group("", spec(), alm, rings).expected;
    EXPECT_LE(relative_error(expected.pick_from(map), expected.values), error_bound(spec())) << "ring " << rings[0];
  }
}

Cases adjoint_cases() {
  Cases cases = all_cases();
  std::erase_if(cases, [](const Case& test_case) {
    const Spec& spec = test_case.spec;
    // On a GPU the time goes into making and multiplying the maps; on the CPU, into the transforms.
    if (test_case.backend == HEALFFT_BACKEND_CUDA) return test_case.batch * map_shape(spec).scalars() > 60'000'000;
    return spec.nside > 600 || spec.lmax > 1400;
  });
  return cases;
}

HEALFFT_SUITE(LargeAdjoint, adjoint_cases());

// Unlike the samples, this sees every output.
TEST_P(LargeAdjoint, PassesTheDotProductTest) {
  const bool iterates = spec().transform == HEALFFT_TRANSFORM_SHT && spec().nside == 256;
  expect_adjoint_pairs(Plan(backend(), spec()), {.batch = GetParam().batch, .iterations = iterates ? 1 : 0});
}

// The benchmark's cases. A GPU takes a single small map in one slab, so that one is held to the bound only on the CPU.
Cases grid_memory_cases() {
  Cases cases =
      on_both({{"gauss4096", on_grid({.lmax = 4095}, gauss_grid(4096))},
               {"cc4097", on_grid({.lmax = 4095}, cc_grid(4097))},
               {"octahedral2560_batch64", on_grid({.lmax = 1279, .batch_hint = 64}, octahedral_grid(2560)), 64}});
  cases.push_back(on_cpu({{"octahedral2560", on_grid({.lmax = 1279}, octahedral_grid(2560))}}).front());
  return cases;
}

HEALFFT_SUITE(LargeGridMemory, grid_memory_cases());

TEST_P(LargeGridMemory, PlanAndWorkspaceStayNearTheArrays) {
  const Plan plan(backend(), spec());
  healfft_call call = healfft_default_call();
  call.batch = GetParam().batch;
  size_t workspace = 0;
  check(healfft_workspace_size(plan.get(), &call, &workspace));
  const int64_t arrays =
      call.batch * (plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES) + plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES));
  const int64_t overhead = plan.query(HEALFFT_QUERY_PLAN_BYTES) + static_cast<int64_t>(workspace);
  EXPECT_LE(static_cast<double>(overhead) / static_cast<double>(arrays), 2.5);
}

// Over a million terms the reference's own sums lose digits, so analysis is left to the dot-product test.
HEALFFT_SUITE(LargeGridLimits,
              on_both({{"longest_rings",
                        on_grid({.lmax = 20}, with_any_phi0s(scattered_grid({HEALFFT_MAX_RING_LENGTH, 1048573})))},
                       {"most_rings", on_grid({.lmax = 20, .mmax = 3},
                                              listed_grid(random_values(HEALFFT_MAX_RINGS, 2, 0, 3.14), {2}))}}));

TEST_P(LargeGridLimits, SynthesisMatchesSamplesAndHasItsAdjoint) {
  const Plan plan(backend(), spec());
  const Values alm = random_input(spec(), Op::kInverse);
  const Entries expected = synthesis_group("", spec(), alm, uniform_rings(spec(), 24)).expected;
  EXPECT_LE(relative_error(expected.pick_from(plan.run(Op::kInverse, alm)), expected.values), error_bound(spec()));
  expect_adjoint_pairs(plan);
}

HEALFFT_SUITE(LargeSingle,
              on_both({{"nside16", {.nside = 16, .lmax = 4000}}, {"nside256", {.nside = 256, .lmax = 4000}}},
                      {{"nside1024", {.nside = 1024, .lmax = 4000}}, {"nside2048", {.nside = 2048, .lmax = 4096}}}));

TEST_P(LargeSingle, OrderHalfTheDegree) {
  const Values alm = single_alm(spec(), 0, 4000, 2000);
  expect_groups_match(GetParam(), Op::kInverse, alm,
                      {synthesis_group("uniform rings", spec(), alm, uniform_rings(spec(), 200))});
}

TEST_P(LargeSingle, Zonal) {
  const Values alm = single_alm(spec(), 0, 4000, 0);
  expect_groups_match(GetParam(), Op::kInverse, alm,
                      {synthesis_group("uniform rings", spec(), alm, uniform_rings(spec(), 200)),
                       synthesis_group("first rings", spec(), alm, first_rings(spec()))});
}

HEALFFT_SUITE(LargePolar, on_both({{"nside512", {.nside = 512, .lmax = 1024}},
                                   {"nside512_spin2", {.nside = 512, .lmax = 1024, .spin = 2}}},
                                  {{"nside2048", {.nside = 2048, .lmax = 4096}},
                                   {"nside2048_spin2", {.nside = 2048, .lmax = 4096, .spin = 2}}}));

// In a whole map, these few pixels could be wrong unnoticed.
TEST_P(LargePolar, AnalysisOfTheFirstRingsAlone) {
  const Shape shape = map_shape(spec());
  Values map(shape.scalars());
  Random random(3);
  for (int64_t component = 0; component < shape.components; ++component) {
    for (const int64_t number : first_rings(spec())) {
      const reference::Ring ring = reference::ring_of(spec().nside, number);
      std::generate_n(map.begin() + component * spec().pixel_count() + ring.first_pixel, ring.pixel_count,
                      [&] { return random.uniform(-1, 1); });
    }
  }
  const reference::Sample sample = {.rings = first_rings(spec()), .orders = {0, 1, 2, 3, 4, 5, 6, 7, 8, 13, 100, 999}};
  expect_groups_match(GetParam(), Op::kForward, map,
                      {{"low orders", reference::evaluate(spec(), Op::kForward, map, sample)}});
}

HEALFFT_SUITE(LargeIterations, on_both({{"scalar", {.nside = 512, .lmax = 1024}}},
                                       {{"tqu", {.nside = 512, .lmax = 1024, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                                        {"nside1024", {.nside = 1024, .lmax = 3071}}}));

// Inside a call, a step may skip the ring FFTs; composed here from plain calls, it cannot.
TEST_P(LargeIterations, EqualTheirDefinition) {
  const Plan plan(backend(), spec());
  const Values map = random_input(spec(), Op::kForward);
  const Values first = plan.run(Op::kForward, map);
  const Values residual = add_scaled(map, -1, plan.run(Op::kInverse, first));
  const Values expected = add_scaled(first, 1, plan.run(Op::kForward, residual));
  EXPECT_LE(relative_error(plan.run(Op::kForward, map, {.iterations = 1}), expected), error_bound(spec()));
}

}  // namespace
}  // namespace healfft_test
