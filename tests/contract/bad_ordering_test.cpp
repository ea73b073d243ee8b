// What refuses XY order, and what a reorder between any two orders refuses.
#include "support/checks.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int32_t kNone = HEALFFT_TRANSFORM_NONE;
constexpr int32_t kRing = HEALFFT_ORDER_RING;
constexpr int32_t kNested = HEALFFT_ORDER_NESTED;
constexpr int32_t kXy = HEALFFT_ORDER_XY;
constexpr std::array kUnknown = {INT32_MIN, -1, HEALFFT_ORDER_XY_WEST_CLOCKWISE + 1, INT32_MAX};

Spec on_an_image(const Spec& spec) { return on_grid(spec, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 3, 4)); }

template <class Reorder>
testing::AssertionResult refuses_to_write(const Plan& plan, const std::vector<std::string>& words, Reorder reorder) {
  const Values map = random_input(plan.spec(), Op::kToRing);
  Job job(plan, Op::kToRing, map);
  testing::AssertionResult result = is_refusal(reorder(job.arguments()), words);
  return job.output().buffer().is_clear() ? result : testing::AssertionFailure() << "the output was written";
}

auto between(int32_t from, int32_t to, uint32_t flags = 0) {
  return [=](const Arguments& given) {
    healfft_call call = *given.call;
    call.flags |= flags;
    return healfft_reorder_between(nullptr, given.plan, from, to, given.in, given.out, &call);
  };
}

HEALFFT_SUITE(BadOrdering, on_both());

TEST_P(BadOrdering, PlansWithoutWholeHealpixMaps) {
  for (const Spec& spec :
       {Spec{.transform = HEALFFT_TRANSFORM_LEGENDRE}, Spec{.rings = {3}}, on_an_image({}),
        Spec{.transform = HEALFFT_TRANSFORM_POINTS}, Spec{.transform = HEALFFT_TRANSFORM_ROTATION}}) {
    healfft_plan_desc desc = to_desc(spec, backend());
    healfft_plan* plan = nullptr;
    for (const int32_t ordering : kXyOrderings) {
      desc.ordering = ordering;
      EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &plan), {"ordering"})) << spec;
    }
  }
}

TEST_P(BadOrdering, AReorderThatWouldHaveToGuessItsInput) {
  const auto to = [](int32_t ordering) {
    return [=](const Arguments& given) {
      return healfft_reorder(nullptr, given.plan, ordering, given.in, given.out, given.call);
    };
  };
  const std::vector<std::string> words = {"XY", "healfft_reorder_between"};
  EXPECT_TRUE(refuses_to_write(Plan(backend(), {.transform = kNone}), words, to(kXy)));
  EXPECT_TRUE(refuses_to_write(Plan(backend(), {.transform = kNone, .ordering = kXy}), words, to(kRing)));
}

TEST_P(BadOrdering, AReorderBetweenAnyTwo) {
  const Plan odd(backend(), {.transform = kNone, .nside = 3});
  for (const int32_t ordering : kUnknown) {
    EXPECT_TRUE(refuses_to_write(odd, {"in_ordering", std::to_string(ordering)}, between(ordering, kXy)));
    EXPECT_TRUE(refuses_to_write(odd, {"out_ordering", std::to_string(ordering)}, between(kXy, ordering)));
  }
  EXPECT_TRUE(refuses_to_write(odd, {"nside", "3", "NESTED"}, between(kNested, kXy)));
  EXPECT_TRUE(refuses_to_write(odd, {"nside", "3", "NESTED"}, between(kXy, kNested)));
  EXPECT_TRUE(refuses_to_write(odd, {"flags"}, between(kXy, kRing, HEALFFT_ACCUMULATE)));
  EXPECT_TRUE(refuses_to_write(odd, {"in", "out"}, [](Arguments given) {
    given.in = given.out;
    return between(kXy, kXy)(given);
  }));
  EXPECT_TRUE(refuses_to_write(Plan(backend(), {.transform = kNone, .rings = {3, 4}}),
                               {"healfft_reorder_between", "ring_count"}, between(kRing, kXy)));
  EXPECT_TRUE(refuses_to_write(Plan(backend(), on_an_image({.transform = kNone})),
                               {"healfft_reorder_between", "needs HEALPix"}, between(kRing, kXy)));
}

TEST(BadHelper, ReorderingAPixel) {
  int64_t result = -7;
  for (const int32_t ordering : kUnknown) {
    EXPECT_TRUE(is_refusal(healfft_reorder_pixel(3, ordering, kXy, 0, &result), {"in_ordering"}));
    EXPECT_TRUE(is_refusal(healfft_reorder_pixel(3, kXy, ordering, 0, &result), {"out_ordering"}));
  }
  for (const int64_t pixel : {INT64_MIN, -1L, 108L, INT64_MAX}) {
    EXPECT_TRUE(is_refusal(healfft_reorder_pixel(3, kXy, kRing, pixel, &result), {"in_pixel", std::to_string(pixel)}));
  }
  EXPECT_TRUE(is_refusal(healfft_reorder_pixel(0, kXy, kRing, 0, &result), {"nside", "0"}));
  EXPECT_TRUE(is_refusal(healfft_reorder_pixel(3, kXy, kNested, 0, &result), {"nside", "3", "NESTED"}));
  EXPECT_TRUE(is_refusal(healfft_reorder_pixel(3, kXy, kRing, 0, nullptr), {"out_pixel", "NULL"}));
  EXPECT_EQ(result, -7);
}

}  // namespace
}  // namespace healfft_test
