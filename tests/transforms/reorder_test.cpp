// healfft_reorder, and the queries of a plan.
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

// Each scalar is its own position, which a float holds exactly at these sizes.
TEST_P(Reorder, MovesEachPixelToItsPlace) {
  Spec variant = spec();
  for (const int64_t nside : {1, 2, 4, 16, 128}) {
    variant.nside = nside;
    const Call call = {.batch = 3, .in_gap = nside % 3, .out_gap = 5, .placement = {.misaligned = nside == 4}};
    const Shape shape = map_shape(variant);
    const std::vector<int64_t> nested_numbers = reference::nested_numbers(nside);
    Values ring(call.batch * shape.scalars());
    Values nested(ring.size());
    for (int64_t i = 0; i < std::ssize(ring); ++i) {
      const int64_t pixel = i / shape.element_scalars % variant.pixel_count();
      ring[i] = nested[i + (nested_numbers[pixel] - pixel) * shape.element_scalars] = static_cast<double>(i);
    }
    const Plan plan(backend(), variant);
    EXPECT_TRUE(same_bits(plan.run(Op::kToNested, ring, call), nested)) << "nside " << nside;
    EXPECT_TRUE(same_bits(plan.run(Op::kToRing, nested, call), ring)) << "nside " << nside;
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
