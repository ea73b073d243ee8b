// The nodes and weights of the named grids, and the analyses that they make exact.
#include <cmath>

#include "reference/quadrature.h"
#include "support/checks.h"
#include "support/sample_calls.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using reference::kPi;

struct Listing {
  std::vector<healfft_ring> rings;
  Values weights;
};

Listing listing_of(const Grid& grid) {
  Listing listing{std::vector<healfft_ring>(grid.ring_count), Values(grid.ring_count)};
  check(healfft_grid_rings(kept(grid), listing.rings.data(), listing.weights.data()));
  return listing;
}

// The small angles and weights near a pole must keep their digits too. Only a weight of 0 needs the floor.
void expect_nodes(const Grid& grid, const std::vector<int64_t>& rings, double weight_tolerance) {
  const Listing listing = listing_of(grid);
  for (const int64_t ring : rings) {
    SCOPED_TRACE(testing::Message() << "ring " << ring << " of " << grid);
    const reference::Node node = reference::node_of(grid.kind, grid.ring_count, ring);
    const reference::Real weight = node.weight * 2 * kPi / grid.length_of(ring);
    ASSERT_LE(std::abs(listing.rings[ring].theta - node.theta), 2.3e-16 * node.theta);
    ASSERT_LE(std::abs(listing.weights[ring] - weight), weight_tolerance * weight + 1e-30);
    ASSERT_EQ(listing.rings[ring].pixel_count, grid.length_of(ring));
  }
}

TEST(GridRings, NamedKindsHaveTheirNodesAndWeights) {
  for (const int32_t kind : kNamedKinds) {
    for (const int64_t count : {1, 2, 3, 4, 5, 6, 7, 8, 9, 20, 33, 64, 99, 100, 101, 257}) {
      const Grid grid = named_grid(kind, std::max<int64_t>(count, kind == HEALFFT_GRID_CLENSHAW_CURTIS ? 2 : 1), 11);
      expect_nodes(grid, number_range(0, grid.ring_count - 1), 1e-15);
    }
  }
}

TEST(GridRings, LargeCountsHaveTheirNodesAndWeights) {
  for (const int32_t kind : kNamedKinds) {
    for (const int64_t count : {4096, 21601, int{HEALFFT_MAX_RINGS}}) {
      // So many octahedral rings would pass the limit on pixels.
      if (kind == HEALFFT_GRID_OCTAHEDRAL && count == HEALFFT_MAX_RINGS) continue;
      const Grid grid = named_grid(kind, count, 2);
      const int64_t last = grid.ring_count - 1;
      expect_nodes(grid, {0, 1, 2, 9, 30, 200, last / 3, last / 2, last / 2 + 1, last - 40, last - 1, last}, 1e-13);
    }
  }
}

TEST(GridRings, GivenArraysComeBack) {
  const Grid grid = with_shuffled_offsets(with_any_phi0s(listed_grid(awkward_thetas(), {7, 1, 26})), 3);
  const Listing listing = listing_of(grid);
  EXPECT_EQ(listing.weights, grid.weights);
  for (int64_t j = 0; j < grid.ring_count; ++j) {
    const healfft_ring& ring = listing.rings[j];
    EXPECT_EQ(std::pair(ring.first_pixel, ring.pixel_count), std::pair(grid.offsets[j], grid.lengths[j])) << j;
    EXPECT_NEAR(ring.theta, grid.thetas[j], 5e-16) << j;
    EXPECT_EQ(ring.phi0, grid.phi0s[j]) << j;
  }
}

TEST(GridRings, CountsAndShapesFollowTheGrid) {
  const Grid gauss = named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 5, 9);
  Grid padded = gauss;
  padded.pixel_count = 50;
  for (const auto& [grid, pixels] : {std::pair<Grid, int64_t>{gauss, 45},
                                     {padded, 50},
                                     {with_row_step(gauss, 2, -10), 51},
                                     {named_grid(HEALFFT_GRID_OCTAHEDRAL, 2560, 0), 6'599'680},
                                     {named_grid(HEALFFT_GRID_FEJER_1, 65536, 1 << 20), HEALFFT_MAX_PIXELS}}) {
    int64_t count = 0;
    check(healfft_grid_pixel_count(kept(grid), &count));
    EXPECT_EQ(count, pixels) << grid;
    healfft_plan_desc desc = to_desc(on_grid({.lmax = 3, .spin = 1}, grid), HEALFFT_BACKEND_CPU);
    const auto shape_of = [&](int32_t array) {
      healfft_shape shape{};
      check(healfft_array_shape(&desc, array, &shape));
      return std::array{shape.components, shape.rows, shape.columns};
    };
    EXPECT_EQ(shape_of(HEALFFT_ARRAY_FORWARD_IN), (std::array<int64_t, 3>{2, 0, pixels}));
    EXPECT_EQ(shape_of(HEALFFT_ARRAY_RING_STATISTICS), (std::array<int64_t, 3>{2, 0, grid.ring_count}));
    desc.transform = HEALFFT_TRANSFORM_LEGENDRE;
    EXPECT_EQ(shape_of(HEALFFT_ARRAY_FORWARD_IN), (std::array<int64_t, 3>{2, grid.ring_count, 4}));
  }
}

double round_trip_error(int32_t backend, const Spec& spec) {
  const Plan plan(backend, spec);
  const Values alm = random_alm(spec);
  return relative_error(plan.run(Op::kForward, plan.run(Op::kInverse, alm)), alm);
}

Cases kind_cases(std::span<const int32_t> kinds) {
  constexpr std::array kLabels = {"", "gauss", "cc", "f1", "f2", "mw", "mw_flipped", "dh"};
  Cases cases;
  for (const int32_t kind : kinds) cases.push_back({kLabels.at(kind), on_grid({}, {.kind = kind})});
  return cases;
}

// The short rings of an octahedral grid alias.
HEALFFT_SUITE(ExactAnalysis, on_both(kind_cases(std::span(kNamedKinds).first(7))));

TEST_P(ExactAnalysis, UndoesSynthesisFromTheFewestRings) {
  const int32_t kind = spec().grid->kind;
  for (const int64_t lmax : {0, 1, 2, 9, 12, 37, 150}) {
    for (const int32_t spin : {0, 1, 2, 3, 9}) {
      if (spin > lmax) continue;
      const Spec fewest =
          on_grid({.lmax = lmax, .spin = spin}, named_grid(kind, fewest_rings(kind, lmax), 2 * lmax + 1));
      EXPECT_LE(round_trip_error(backend(), fewest), error_bound(fewest)) << fewest;
    }
  }
}

TEST_P(ExactAnalysis, StaysExactAtEveryCountOfRings) {
  constexpr int64_t kLmax = 10;
  const int32_t kind = spec().grid->kind;
  const Cases fields = field_cases(0, kLmax);
  for (int64_t rings = fewest_rings(kind, kLmax); rings <= 2 * kLmax + 5; ++rings) {
    Spec exact = on_grid(fields.at(rings % fields.size()).spec, with_any_phi0s(named_grid(kind, rings, 14)));
    exact.mmax = 6;
    for (const int32_t precision : kPrecisions) {
      exact.precision = precision;
      EXPECT_LE(round_trip_error(backend(), exact), error_bound(exact)) << exact;
    }
  }
}

TEST_P(ExactAnalysis, WeightsNeedAllTheirRings) {
  const int32_t kind = spec().grid->kind;
  for (const int64_t lmax : {7, 8}) {
    const int64_t rings = fewest_weighted_rings(kind, lmax);
    const Spec enough = on_grid({.lmax = lmax}, named_grid(kind, rings, 17, HEALFFT_QUADRATURE_WEIGHTS));
    EXPECT_LE(round_trip_error(backend(), enough), error_bound(enough)) << enough;
    const Spec too_few = on_grid({.lmax = lmax}, named_grid(kind, rings - 1, 17, HEALFFT_QUADRATURE_WEIGHTS));
    EXPECT_GT(round_trip_error(backend(), too_few), 1e-6) << too_few;
    expect_operators_match_reference(Plan(backend(), too_few));
  }
}

// Random maps are not band-limited, so these see each term of the definition. At lmax 12, K is 28.
HEALFFT_SUITE(Interpolated, on_both(kind_cases(kInterpolatingKinds)));

TEST_P(Interpolated, MatchesItsDefinitionAtAnyCountOfRings) {
  for (const int64_t rings : {14, 15, 17, 25, 26, 27, 28, 29, 30, 57, 58, 211}) {
    for (const int32_t spin : {0, 1}) {
      const Grid grid = named_grid(spec().grid->kind, rings, 9, HEALFFT_QUADRATURE_INTERPOLATED);
      const Plan plan(backend(), on_grid({.lmax = 12, .spin = spin}, grid));
      for (const Op op : {Op::kForward, Op::kForwardAdjoint}) expect_matches_reference(plan, op);
      expect_adjoint_pairs(plan);
    }
  }
}

// A GPU pads the convolutions of every other meridian that keeps all its frequencies.
TEST_P(Interpolated, MeridiansOfAboutAPowerOfTwo) {
  for (const int64_t rings : {256, 257}) {
    const Grid grid = named_grid(spec().grid->kind, rings, 9, HEALFFT_QUADRATURE_INTERPOLATED);
    const Plan plan(backend(), on_grid({.lmax = 130, .mmax = 2}, grid));
    for (const Op op : {Op::kForward, Op::kForwardAdjoint}) expect_matches_reference(plan, op);
  }
}

TEST_P(Interpolated, AutoTakesItOnlyWhereItIsNeededAndExact) {
  const int32_t kind = spec().grid->kind;
  const int64_t fewest = fewest_rings(kind, 12);
  Grid equal_lengths = named_grid(kind, fewest, 0);
  equal_lengths.lengths.assign(fewest, 9);
  Grid two_lengths = equal_lengths;
  two_lengths.lengths.back() = 8;
  for (const Grid& grid : {named_grid(kind, fewest - 1, 9), named_grid(kind, 25, 9), named_grid(kind, 26, 9),
                           with_random_weights(named_grid(kind, fewest, 9)), equal_lengths, two_lengths}) {
    expect_matches_reference(Plan(backend(), unchecked(on_grid({.lmax = 12}, grid))), Op::kForward);
  }
}

HEALFFT_SUITE(SmallInterpolated, on_both(kind_cases(kInterpolatingKinds)));

TEST_P(SmallInterpolated, ManyOrdersRingsAndItems) {
  for (const auto& [rings, lmax, batch] : {std::array{37, 34, 3}, {300, 5, 1}}) {
    const Grid grid = named_grid(spec().grid->kind, rings, 6, HEALFFT_QUADRATURE_INTERPOLATED);
    const Plan plan(backend(), on_grid({.lmax = lmax, .field = HEALFFT_FIELD_TQU, .spin = 2}, grid));
    for (const Op op : {Op::kForward, Op::kForwardAdjoint}) expect_matches_reference(plan, op, bare_call(batch));
  }
}

Case large_case(const char* label, int32_t kind, int64_t lmax, int32_t spin = 0) {
  return {label, on_grid({.lmax = lmax, .spin = spin}, named_grid(kind, fewest_rings(kind, lmax), 2 * lmax + 2))};
}

HEALFFT_SUITE(LargeExactAnalysis,
              on_both({large_case("gauss", HEALFFT_GRID_GAUSS_LEGENDRE, 1023, 2),
                       large_case("cc", HEALFFT_GRID_CLENSHAW_CURTIS, 1023, 2),
                       large_case("f1", HEALFFT_GRID_FEJER_1, 1100), large_case("f2", HEALFFT_GRID_FEJER_2, 600, 1),
                       large_case("mw", HEALFFT_GRID_MCEWEN_WIAUX, 700, 3),
                       large_case("mw_flipped", HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED, 520, 9),
                       large_case("dh", HEALFFT_GRID_DRISCOLL_HEALY, 767)},
                      {large_case("gauss4096", HEALFFT_GRID_GAUSS_LEGENDRE, 4095),
                       large_case("cc4097", HEALFFT_GRID_CLENSHAW_CURTIS, 4095),
                       large_case("f1_4320", HEALFFT_GRID_FEJER_1, 4319, 2)}));

// Unlike samples, this sees every coefficient.
TEST_P(LargeExactAnalysis, UndoesSynthesisFromTheFewestRings) {
  EXPECT_LE(round_trip_error(backend(), spec()), error_bound(spec()));
}

}  // namespace
}  // namespace healfft_test
