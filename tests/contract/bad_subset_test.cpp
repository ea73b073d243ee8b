// Lists of rings and orders that must be refused, with a message that names the cause.
#include "support/checks.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Words = std::vector<std::string>;

constexpr int64_t kUntouched = -77;

testing::AssertionResult plan_is_refused(const healfft_plan_desc& desc, const Words& words) {
  healfft_plan* plan = nullptr;
  const healfft_status status = healfft_plan_create(&desc, &plan);
  EXPECT_EQ(plan, nullptr);
  healfft_plan_destroy(plan);
  return is_refusal(status, words);
}

// The helpers for sizes and indices read the orders too.
void expect_orders_refused(const healfft_plan_desc& desc, const Words& words) {
  EXPECT_TRUE(plan_is_refused(desc, words));
  int64_t result = kUntouched;
  EXPECT_TRUE(is_refusal(healfft_alm_count(&desc, &result), words));
  EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 3, 3, &result), words));
  EXPECT_EQ(result, kUntouched);
}

class BadSubset : public BackendTest {
 protected:
  static healfft_plan_desc desc_of(const Spec& spec) { return to_desc(spec, backend()); }
};
INSTANTIATE_TEST_SUITE_P(, BadSubset, testing::ValuesIn(on_both()), case_name);

TEST_P(BadSubset, EntriesOutOfRange) {
  for (const int64_t ring : {INT64_MIN, -1L, 0L, 16L, (1L << 32) + 4, INT64_MAX}) {
    EXPECT_TRUE(plan_is_refused(desc_of({.rings = {ring}}), {"rings[0]", std::to_string(ring)}));
    EXPECT_TRUE(plan_is_refused(desc_of({.rings = {2, ring}}), {"rings[1]", std::to_string(ring)}));
  }
  for (const int64_t m : {INT64_MIN, -1L, 6L, (1L << 32) + 4, INT64_MAX}) {
    expect_orders_refused(desc_of({.lmax = 8, .mmax = 5, .orders = {3, m}}), {"orders[1]", std::to_string(m)});
    EXPECT_TRUE(plan_is_refused(desc_of({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 5, .orders = {m}}),
                                {"orders[0]", std::to_string(m)}));
  }
}

TEST_P(BadSubset, EntriesOutOfOrder) {
  for (const int64_t last : {4, 5}) {
    EXPECT_TRUE(plan_is_refused(desc_of({.rings = {3, 5, last}}), {"rings[2]", std::to_string(last), "ascend"}));
    expect_orders_refused(desc_of({.lmax = 8, .orders = {3, 5, last}}), {"orders[2]", std::to_string(last), "ascend"});
  }
}

TEST_P(BadSubset, CountsThatNoListCanHave) {
  const healfft_plan_desc valid = desc_of({.lmax = 8, .rings = {3}, .orders = {3}});
  for (const int64_t count : {INT64_MIN, -1L, 0L, 16L, (1L << 32) + 1, INT64_MAX}) {
    healfft_plan_desc desc = valid;
    desc.ring_count = count;
    EXPECT_TRUE(plan_is_refused(desc, {"ring_count", std::to_string(count)}));
    desc = valid;
    desc.order_count = count;
    expect_orders_refused(desc, {"order_count", std::to_string(count)});
  }
}

TEST_P(BadSubset, CountsWithoutLists) {
  healfft_plan_desc desc = desc_of({.lmax = 8});
  desc.ring_count = 2;
  EXPECT_TRUE(plan_is_refused(desc, {"rings", "NULL", "ring_count", "2"}));
  desc = desc_of({.lmax = 8});
  desc.order_count = 2;
  expect_orders_refused(desc, {"orders", "NULL", "order_count", "2"});
}

TEST_P(BadSubset, OptionsThatDoNotCombine) {
  EXPECT_TRUE(plan_is_refused(desc_of({.ordering = HEALFFT_ORDER_NESTED, .rings = {3}}), {"ordering", "1", "rings"}));
  for (const int32_t layout : {HEALFFT_ALM_L_MAJOR, HEALFFT_ALM_DENSE}) {
    expect_orders_refused(desc_of({.lmax = 8, .layout = layout, .orders = {3}}),
                          {"alm_layout", std::to_string(layout), "orders"});
  }
  Spec complex = {.lmax = 8, .mmax = 8, .field = HEALFFT_FIELD_COMPLEX, .orders = {3}};
  expect_orders_refused(desc_of(complex), {"field", "COMPLEX", "orders"});
  complex.transform = HEALFFT_TRANSFORM_RING_FFT;
  EXPECT_TRUE(plan_is_refused(desc_of(complex), {"field", "COMPLEX", "orders"}));
}

TEST_P(BadSubset, ReorderingSomeRings) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .rings = {3, 4, 9}});
  for (const Op op : {Op::kToNested, Op::kToRing}) {
    const Values map = random_input(plan.spec(), op);
    Job job(plan, op, map);
    EXPECT_TRUE(is_refusal(invoke(job.arguments()), {"healfft_reorder", "ring_count", "3"}));
    EXPECT_TRUE(job.output().buffer().is_clear());
  }
}

TEST_P(BadSubset, OlderStructsHaveNone) {
  healfft_plan_desc desc = desc_of({.lmax = 8, .rings = {0}, .orders = {-1}});
  desc.struct_size = offsetof(healfft_plan_desc, rings);
  healfft_plan* made = nullptr;
  check(healfft_plan_create(&desc, &made));
  expect_operators_match_reference(Plan(desc_of({.lmax = 8}), made));
}

TEST(BadSubsetIndex, OrdersThatAreAbsent) {
  for (const NumberList& orders : {NumberList{1, 4}, NumberList{0, 1}}) {
    const healfft_plan_desc desc = to_desc({.lmax = 8, .orders = orders}, HEALFFT_BACKEND_CPU);
    int64_t index = kUntouched;
    for (const int64_t m : {orders.front() == 0 ? 2 : 0, 3, 8}) {
      EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 8, m, &index), {"m", std::to_string(m), "orders"}));
    }
    EXPECT_EQ(index, kUntouched);
  }
}

}  // namespace
}  // namespace healfft_test
