// Reordering, and the queries of a plan.
#include "reference/grid.h"
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

Cases each_kind_of_map() {
  constexpr int32_t kNone = HEALFFT_TRANSFORM_NONE;
  return {{"scalar", {.transform = kNone}},
          {"tqu_f32", {.transform = kNone, .lmax = 2, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_TQU, .spin = 2}},
          {"complex", {.transform = kNone, .field = HEALFFT_FIELD_COMPLEX, .ordering = HEALFFT_ORDER_NESTED}},
          {"complex_f32", {.transform = kNone, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_COMPLEX}}};
}

HEALFFT_SUITE(Reorder, on_both(each_kind_of_map()));

// Each scalar is its own position in RING order, which a float holds exactly at these sizes.
Values numbered_maps(const Spec& spec, int32_t ordering, int64_t batch) {
  const Shape shape = map_shape(spec);
  const std::vector<int64_t> numbers = reference::pixel_numbers(spec.nside, ordering);
  Values maps(batch * shape.scalars());
  for (int64_t i = 0; i < std::ssize(maps); ++i) {
    const int64_t pixel = i / shape.element_scalars % std::ssize(numbers);
    maps[i + (numbers[pixel] - pixel) * shape.element_scalars] = static_cast<double>(i);
  }
  return maps;
}

void expect_reorders(const Plan& plan, int32_t from, int32_t to, const Call& call) {
  const Values maps = numbered_maps(plan.spec(), from, call.batch);
  Job job(plan, Op::kToRing, maps, call);
  const Arguments arguments = job.arguments();
  check(healfft_reorder_between(nullptr, plan.get(), from, to, arguments.in, arguments.out, arguments.call));
  EXPECT_TRUE(same_bits(job.result(), numbered_maps(plan.spec(), to, call.batch)))
      << "nside " << plan.spec().nside << ", from " << from << " to " << to;
}

TEST_P(Reorder, MovesEachPixelToItsPlace) {
  Spec variant = spec();
  for (const int64_t nside : {1, 2, 4, 16, 128}) {
    variant.nside = nside;
    const Call call = {.batch = 3, .in_gap = nside % 3, .out_gap = 5, .placement = {.misaligned = nside == 4}};
    const Values ring = numbered_maps(variant, HEALFFT_ORDER_RING, call.batch);
    const Values nested = numbered_maps(variant, HEALFFT_ORDER_NESTED, call.batch);
    const Plan plan(backend(), variant);
    EXPECT_TRUE(same_bits(plan.run(Op::kToNested, ring, call), nested)) << "nside " << nside;
    EXPECT_TRUE(same_bits(plan.run(Op::kToRing, nested, call), ring)) << "nside " << nside;
  }
}

TEST_P(Reorder, BetweenEveryTwoOrderings) {
  Spec variant = spec();
  for (const int64_t nside : {1, 3, 8}) {
    variant.nside = nside;
    variant.ordering = kXyOrderings.at(nside - 1);
    const Plan plan(backend(), variant);
    for (int32_t from = 0; from <= kXyOrderings.back(); ++from) {
      for (int32_t to = 0; to <= kXyOrderings.back(); ++to) {
        if (nside == 3 && (from == HEALFFT_ORDER_NESTED || to == HEALFFT_ORDER_NESTED)) continue;
        const Call call = {.batch = 2, .in_gap = from % 3, .out_gap = to % 4, .placement = {.misaligned = nside == 3}};
        expect_reorders(plan, from, to, (from + to) % 3 == 0 ? from_host(call) : call);
      }
    }
  }
}

// A tile has up to 32 pixels a side.
TEST_P(Reorder, FacesOfSeveralTiles) {
  Spec variant = spec();
  variant.ordering = HEALFFT_ORDER_RING;
  for (const int64_t nside : {33, 64}) {
    variant.nside = nside;
    const Plan plan(backend(), variant);
    const int32_t other = nside == 64 ? HEALFFT_ORDER_NESTED : HEALFFT_ORDER_XY_EAST;
    for (const int32_t ordering : kXyOrderings) {
      expect_reorders(plan, HEALFFT_ORDER_RING, ordering, {});
      expect_reorders(plan, ordering, other, {});
      expect_reorders(plan, other, ordering, {});
      expect_reorders(plan, ordering, HEALFFT_ORDER_RING, {});
    }
  }
}

HEALFFT_SUITE(PlanQuery, on_both());

void expect_queries_match_shapes(const Plan& plan) {
  const Spec& spec = plan.spec();
  SCOPED_TRACE(spec);
  const auto bytes = [&](const Shape& shape) { return shape.scalars() * static_cast<int64_t>(spec.scalar_bytes()); };
  EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), bytes(map_shape(spec)));
  EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES), bytes(coefficient_shape(spec)));
  EXPECT_EQ(plan.query(HEALFFT_QUERY_DEVICE), plan.backend() == HEALFFT_BACKEND_CPU ? -1 : 0);
}

TEST_P(PlanQuery, GivesTheSizesOfTheArrays) {
  for (Case test_case : field_cases(4, 9)) {
    Spec& variant = test_case.spec;
    for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_LEGENDRE, HEALFFT_TRANSFORM_NONE}) {
      variant.transform = transform;
      variant.mmax = 9 - transform;
      variant.precision = transform % 2;
      if (!variant.is_complex()) variant.layout = kLayouts.at((transform + variant.spin) % kLayouts.size());
      expect_queries_match_shapes(Plan(backend(), variant));
    }
  }
  for (const int32_t field : {HEALFFT_FIELD_REAL, HEALFFT_FIELD_COMPLEX}) {
    expect_queries_match_shapes(Plan(backend(), {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 40, .field = field}));
  }
}

TEST_P(PlanQuery, CostsGrowWithTheSize) {
  const Plan lesser(backend(), {.nside = 4, .lmax = 8});
  const Plan greater(backend(), {.nside = 64, .lmax = 128});
  for (const int32_t key : {HEALFFT_QUERY_PLAN_BYTES, HEALFFT_QUERY_FLOPS}) {
    EXPECT_GT(lesser.query(key), 0) << "key " << key;
    EXPECT_GT(greater.query(key), lesser.query(key)) << "key " << key;
  }
}

TEST_P(PlanQuery, SizesAtTheLimitsNeedSixtyFourBits) {
  expect_queries_match_shapes(Plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE,
                                               .nside = HEALFFT_MAX_NSIDE,
                                               .lmax = HEALFFT_MAX_LMAX,
                                               .field = HEALFFT_FIELD_TQU,
                                               .spin = 2}));
}

}  // namespace
}  // namespace healfft_test
