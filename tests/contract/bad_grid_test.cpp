// Grids, and uses of them, that must be refused with a message that names the cause.
#include <cmath>
#include <functional>
#include <numbers>

#include "support/checks.h"
#include "support/newer.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kUntouched = -77;
constexpr int64_t kInterpolated = HEALFFT_QUADRATURE_INTERPOLATED;

// Pixels 3 and 4 are holes.
Grid valid_grid() {
  return {.ring_count = 3,
          .thetas = {2, 0.5, 1},
          .lengths = {4, 3, 5},
          .phi0s = {0, 1, -1},
          .offsets = {10, 0, 5},
          .weights = {1, 1, 1}};
}

class BadGrid : public BackendTest {
 protected:
  static healfft_plan_desc desc_of(const Grid& grid, const Spec& spec = {.lmax = 4}) {
    return to_desc(on_grid(spec, grid), backend());
  }

  static void expect_plan_refused(const healfft_plan_desc& desc, const Words& words,
                                  healfft_status status = HEALFFT_ERROR_INVALID_ARGUMENT) {
    healfft_plan* plan = nullptr;
    EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &plan), words, status));
    EXPECT_EQ(plan, nullptr);
    healfft_plan_destroy(plan);
    healfft_shape shape{};
    EXPECT_TRUE(is_refusal(healfft_array_shape(&desc, HEALFFT_ARRAY_FORWARD_IN, &shape), words, status));
  }

  // By every function that reads a grid.
  static void expect_refused(const healfft_grid& grid, const Words& words,
                             healfft_status status = HEALFFT_ERROR_INVALID_ARGUMENT) {
    healfft_plan_desc desc = healfft_grid_sht_desc(&grid, 1);
    desc.backend = backend();
    expect_plan_refused(desc, words, status);
    int64_t count = kUntouched;
    healfft_ring ring{.first_pixel = kUntouched, .pixel_count = 0, .theta = 0, .phi0 = 0};
    EXPECT_TRUE(is_refusal(healfft_grid_pixel_count(&grid, &count), words, status));
    ASSERT_EQ(count, kUntouched);  // Or else the next call would write every ring.
    EXPECT_TRUE(is_refusal(healfft_grid_rings(&grid, &ring, nullptr), words, status));
    EXPECT_EQ(ring.first_pixel, kUntouched);
  }

  static void expect_refused(Grid grid, const std::function<void(Grid&)>& spoil, const Words& words) {
    spoil(grid);
    SCOPED_TRACE(grid);
    expect_refused(*kept(grid), words);
  }
};
INSTANTIATE_TEST_SUITE_P(, BadGrid, testing::ValuesIn(on_both()), case_name);

TEST_P(BadGrid, ValuesNameTheirRing) {
  for (const size_t ring : {0, 2}) {
    const std::string name = "ring " + std::to_string(ring);
    for (const double theta : Values{NAN, INFINITY, -INFINITY, -4.8e-7, std::numbers::pi + 4.8e-7, 90}) {
      expect_refused(valid_grid(), [&](Grid& g) { g.thetas[ring] = theta; }, {name, "theta"});
    }
    for (const double phi0 : Values{NAN, INFINITY, -INFINITY, HEALFFT_MAX_PHI0 + 1, -1e300}) {
      expect_refused(valid_grid(), [&](Grid& g) { g.phi0s[ring] = phi0; }, {name, "phi0"});
    }
    for (const double weight : Values{NAN, INFINITY, -INFINITY}) {
      expect_refused(valid_grid(), [&](Grid& g) { g.weights[ring] = weight; }, {name, "weight"});
    }
    for (const int64_t length : {INT64_MIN, -1L, 0L, HEALFFT_MAX_RING_LENGTH + 1L, (1L << 32) + 4, INT64_MAX}) {
      expect_refused(valid_grid(), [&](Grid& g) { g.lengths[ring] = length; },
                     {name, "length", std::to_string(length)});
    }
    for (const int64_t offset : {INT64_MIN, -1L, HEALFFT_MAX_PIXELS - 3, 1L << 62, INT64_MAX - 2, INT64_MAX}) {
      expect_refused(valid_grid(), [&](Grid& g) { g.offsets[ring] = offset; },
                     {name, "offset", std::to_string(offset)});
    }
  }
}

TEST_P(BadGrid, RingsThatOverlapOrPassTheEnd) {
  for (const int64_t offset : {0, 2}) {
    expect_refused(valid_grid(), [&](Grid& g) { g.offsets[2] = offset; }, {"ring 2", "overlaps", "ring 1"});
  }
  for (const int64_t offset : {6, 10, 13}) {
    expect_refused(valid_grid(), [&](Grid& g) { g.offsets[2] = offset; }, {"ring 2", "overlaps", "ring 0"});
  }
  expect_refused(valid_grid(), [](Grid& g) { g.pixel_count = 13; }, {"ring 0", "offset", "10"});
  expect_refused(named_grid(HEALFFT_GRID_FEJER_1, 4, 5), [](Grid& g) { g.pixel_count = 19; }, {"ring 3"});
  expect_refused(*kept(named_grid(HEALFFT_GRID_FEJER_1, 65537, HEALFFT_MAX_RING_LENGTH)), {"ring 65536"});
}

TEST_P(BadGrid, FieldsOutOfRange) {
  const Grid gauss = named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 4, 8);
  for (const int32_t kind : {INT32_MIN, -1, 10, INT32_MAX}) {
    expect_refused(gauss, [&](Grid& g) { g.kind = kind; }, {"kind", std::to_string(kind)});
  }
  for (const int64_t bad : {INT64_MIN, -1L, (1L << 40) + 1, INT64_MAX}) {
    const std::string value = std::to_string(bad);
    expect_refused(valid_grid(), [&](Grid& g) { g.ring_count = bad; }, {"ring_count", value});
    expect_refused(gauss, [&](Grid& g) { g.ring_length = bad; }, {"ring_length", value});
    expect_refused(gauss, [&](Grid& g) { g.pixel_count = bad; }, {"pixel_count", value});
    expect_refused(gauss, [&](Grid& g) { g.quadrature = bad; }, {"quadrature", value});
  }
  expect_refused(gauss, [](Grid& g) { g.ring_count = 0; }, {"ring_count", "0"});
  expect_refused(gauss, [](Grid& g) { g.ring_count = HEALFFT_MAX_RINGS + 1; }, {"ring_count", "262145"});
  expect_refused(gauss, [](Grid& g) { g.ring_length = 0; }, {"ring_length", "0"});
  expect_refused(gauss, [](Grid& g) { g.ring_length = HEALFFT_MAX_RING_LENGTH + 1; }, {"ring_length", "1048577"});
  expect_refused(gauss, [](Grid& g) { g.quadrature = 3; }, {"quadrature", "3"});
  expect_refused(gauss, [](Grid& g) { g.phi0 = NAN; }, {"phi0"});
}

TEST_P(BadGrid, FieldsThatDoNotCombine) {
  const Grid octahedral = named_grid(HEALFFT_GRID_OCTAHEDRAL, 2, 0);
  expect_refused(valid_grid(), [](Grid& g) { g.thetas.clear(); }, {"thetas", "NULL", "LISTED"});
  expect_refused(valid_grid(), [](Grid& g) { g.kind = HEALFFT_GRID_FEJER_1; }, {"thetas", "LISTED"});
  expect_refused(valid_grid(), [](Grid& g) { g.ring_length = 4; }, {"ring_length", "4", "lengths"});
  expect_refused(valid_grid(), [](Grid& g) { g.phi0 = 0.5; }, {"phi0", "phi0s"});
  expect_refused(octahedral, [](Grid& g) { g.ring_count = 3; }, {"ring_count", "3", "OCTAHEDRAL"});
  expect_refused(octahedral, [](Grid& g) { g.ring_length = 20; }, {"ring_length", "OCTAHEDRAL"});
  expect_refused(octahedral, [](Grid& g) { g.lengths = {20, 20}; }, {"lengths", "OCTAHEDRAL"});
  expect_refused(*kept(named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 1, 4)), {"ring_count", "1"});
}

TEST_P(BadGrid, InterpolationThatCannotBeExact) {
  for (const int32_t kind :
       {HEALFFT_GRID_GAUSS_LEGENDRE, HEALFFT_GRID_FEJER_2, HEALFFT_GRID_DRISCOLL_HEALY, HEALFFT_GRID_OCTAHEDRAL}) {
    expect_refused(*kept(named_grid(kind, 20, 9, kInterpolated)), {"INTERPOLATED", "kind"});
  }
  expect_refused(valid_grid(), [](Grid& g) { g.quadrature = kInterpolated; }, {"INTERPOLATED", "kind"});
  for (const int32_t kind : kInterpolatingKinds) {
    expect_refused(*kept(with_random_weights(named_grid(kind, 4, 9, kInterpolated))), {"INTERPOLATED", "weights"});
    expect_refused(named_grid(kind, 4, 0, kInterpolated), [](Grid& g) { g.lengths = {9, 9, 8, 9}; },
                   {"INTERPOLATED", "ring 2"});
    expect_plan_refused(desc_of(named_grid(kind, fewest_rings(kind, 4) - 1, 9, kInterpolated)),
                        {"INTERPOLATED", "lmax", "4", "3"});
  }
}

TEST_P(BadGrid, StructsOfOtherSizes) {
  healfft_grid grid = *kept(valid_grid());
  EXPECT_NO_THROW(check(healfft_grid_rings(&grid, nullptr, nullptr)));
  const Newer<healfft_grid> asks_for_more(grid, 1);
  expect_refused(asks_for_more.known, {"grid"}, HEALFFT_ERROR_UNSUPPORTED);
  const Newer<healfft_grid> asks_for_nothing(grid, 0);
  int64_t count = 0;
  check(healfft_grid_pixel_count(&asks_for_nothing.known, &count));
  EXPECT_EQ(count, 14);
  grid.struct_size = offsetof(healfft_grid, offsets);
  check(healfft_grid_pixel_count(&grid, &count));
  EXPECT_EQ(count, 12);
  grid.struct_size = 0;
  expect_refused(grid, {"struct_size", "0"});
}

TEST_P(BadGrid, OlderDescriptorsHaveNone) {
  const healfft_plan_desc healpix = to_desc({.lmax = 8}, backend());
  healfft_plan_desc desc = healpix;
  desc.grid = kept(valid_grid());
  desc.struct_size = offsetof(healfft_plan_desc, grid);
  healfft_plan* made = nullptr;
  check(healfft_plan_create(&desc, &made));
  expect_operators_match_reference(Plan(healpix, made));
}

TEST_P(BadGrid, OptionsThatNeedHealpix) {
  const Values ring_weights(8);
  expect_plan_refused(desc_of(valid_grid(), {.ordering = HEALFFT_ORDER_NESTED}), {"ordering", "needs HEALPix"});
  expect_plan_refused(desc_of(valid_grid(), {.weights = HEALFFT_WEIGHTS_RING}), {"weights", "needs HEALPix"});
  expect_plan_refused(desc_of(valid_grid(), {.rings = {1}}), {"rings", "needs HEALPix"});
  healfft_plan_desc desc = desc_of(valid_grid());
  desc.ring_weights = ring_weights.data();
  expect_plan_refused(desc, {"ring_weights", "needs HEALPix"});
  desc = desc_of(valid_grid());
  desc.nside = 4;
  expect_plan_refused(desc, {"nside", "4", "needs HEALPix"});
}

TEST_P(BadGrid, CallsThatNeedHealpix) {
  // As many pixels as nside 1 has.
  const Plan plan(desc_of(named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 3, 4)));
  const Values map = random_input(plan.spec(), Op::kToNested);
  for (const Op op : {Op::kToNested, Op::kToRing}) {
    Job job(plan, op, map);
    const Arguments arguments = job.arguments();
    EXPECT_TRUE(is_refusal(invoke(arguments), {"healfft_reorder", "needs HEALPix"}));
    EXPECT_TRUE(is_refusal(healfft_expand_pixel_weights(nullptr, plan.get(), static_cast<const double*>(arguments.in),
                                                        arguments.out, nullptr),
                           {"healfft_expand_pixel_weights", "needs HEALPix"}));
    EXPECT_TRUE(job.output().buffer().is_clear());
  }
}

TEST_P(BadGrid, AnalysisWithoutWeights) {
  Grid grid = valid_grid();
  grid.weights.clear();
  for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_LEGENDRE}) {
    const Plan plan(desc_of(grid, {.transform = transform, .lmax = 4}));
    for (const Op op : {Op::kForward, Op::kForwardAdjoint}) {
      const Values input = random_input(plan.spec(), op);
      Job job(plan, op, input);
      EXPECT_TRUE(is_refusal(invoke(job.arguments()), {"grid", "weights"}));
      EXPECT_TRUE(job.output().buffer().is_clear());
    }
  }
  Values weights(3, 7);
  EXPECT_TRUE(is_refusal(healfft_grid_rings(kept(grid), nullptr, weights.data()), {"weights", "LISTED"}));
  EXPECT_EQ(weights, Values(3, 7));
}

TEST(BadGridHelper, NullPointers) {
  int64_t count = 0;
  EXPECT_TRUE(is_refusal(healfft_grid_pixel_count(nullptr, &count), {"grid", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_grid_pixel_count(kept(valid_grid()), nullptr), {"count", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_grid_rings(nullptr, nullptr, nullptr), {"grid", "NULL"}));
}

}  // namespace
}  // namespace healfft_test
