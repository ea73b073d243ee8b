// Bad arguments to the functions that need no plan.
#include "support/checks.h"

namespace healfft_test {
namespace {

constexpr int64_t kUntouched = -77;

TEST(BadHelper, NsideOutOfRange) {
  for (const int64_t nside : {INT64_MIN, -1L, 0L, 2L * HEALFFT_MAX_NSIDE, 1L << 32, INT64_MAX}) {
    const std::vector<std::string> words = {"nside", std::to_string(nside)};
    int64_t number = kUntouched;
    healfft_ring info = {kUntouched, 0, 0, 0};
    double weight = kUntouched;
    EXPECT_TRUE(is_refusal(healfft_pixel_count(nside, &number), words));
    EXPECT_TRUE(is_refusal(healfft_ring_info(nside, 1, &info), words));
    EXPECT_TRUE(is_refusal(healfft_ring_to_nested(nside, 0, &number), words));
    EXPECT_TRUE(is_refusal(healfft_nested_to_ring(nside, 0, &number), words));
    EXPECT_TRUE(is_refusal(healfft_ring_weights(nside, &weight), words));
    EXPECT_EQ(number, kUntouched);
    EXPECT_EQ(info.first_pixel, kUntouched);
    EXPECT_EQ(weight, kUntouched);
  }
}

TEST(BadHelper, RingOrPixelOutOfRange) {
  healfft_ring info = {kUntouched, 0, 0, 0};
  for (const int64_t ring : {INT64_MIN, 0L, 16L, INT64_MAX}) {
    EXPECT_TRUE(is_refusal(healfft_ring_info(4, ring, &info), {"ring", std::to_string(ring)}));
  }
  int64_t result = kUntouched;
  for (const int64_t pixel : {INT64_MIN, -1L, 192L, INT64_MAX}) {
    EXPECT_TRUE(is_refusal(healfft_ring_to_nested(4, pixel, &result), {"ring_pixel", std::to_string(pixel)}));
    EXPECT_TRUE(is_refusal(healfft_nested_to_ring(4, pixel, &result), {"nested_pixel", std::to_string(pixel)}));
  }
  EXPECT_TRUE(is_refusal(healfft_ring_to_nested(17, 0, &result), {"nside", "17"}));
  EXPECT_TRUE(is_refusal(healfft_nested_to_ring(17, 0, &result), {"nside", "17"}));
  EXPECT_EQ(info.first_pixel, kUntouched);
  EXPECT_EQ(result, kUntouched);
}

TEST(BadHelper, NullPointers) {
  const healfft_plan_desc desc = healfft_sht_desc(4, 8);
  int64_t result = kUntouched;
  EXPECT_TRUE(is_refusal(healfft_pixel_count(4, nullptr), {"count", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_ring_info(4, 1, nullptr), {"info", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_ring_to_nested(4, 0, nullptr), {"nested_pixel", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_nested_to_ring(4, 0, nullptr), {"ring_pixel", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_ring_weights(4, nullptr), {"weights", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_alm_count(nullptr, &result), {"desc", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_alm_count(&desc, nullptr), {"count", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_alm_index(nullptr, 0, 0, &result), {"desc", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 0, 0, nullptr), {"index", "NULL"}));
  EXPECT_EQ(result, kUntouched);
}

void expect_layout_refused(const healfft_plan_desc& desc, const std::vector<std::string>& words) {
  int64_t result = kUntouched;
  EXPECT_TRUE(is_refusal(healfft_alm_count(&desc, &result), words));
  EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 0, 0, &result), words));
  EXPECT_EQ(result, kUntouched);
}

TEST(BadHelper, CoefficientLayoutsThatDoNotExist) {
  const auto desc = [](const Spec& spec) { return to_desc(spec, HEALFFT_BACKEND_CPU); };
  expect_layout_refused({}, {"struct_size", "0"});
  expect_layout_refused(desc({.lmax = -1}), {"lmax", "-1"});
  expect_layout_refused(desc({.lmax = INT64_MAX}), {"lmax", std::to_string(INT64_MAX)});
  expect_layout_refused(desc({.lmax = 8, .mmax = 9}), {"mmax", "9"});
  expect_layout_refused(desc({.field = 99}), {"field", "99"});
  expect_layout_refused(desc({.layout = 5}), {"alm_layout", "5"});
  expect_layout_refused(desc({.field = HEALFFT_FIELD_COMPLEX, .layout = HEALFFT_ALM_M_MAJOR}), {"alm_layout", "1"});
}

TEST(BadHelper, CoefficientsThatDoNotExist) {
  healfft_plan_desc desc = to_desc({.lmax = 8, .mmax = 5}, HEALFFT_BACKEND_CPU);
  int64_t index = kUntouched;
  for (const int64_t l : {INT64_MIN, -1L, 9L, INT64_MAX}) {
    EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, l, 0, &index), {"l", std::to_string(l)}));
  }
  for (const int64_t m : {INT64_MIN, -1L, 6L, INT64_MAX}) {
    EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 8, m, &index), {"m", std::to_string(m)}));
  }
  EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 2, 3, &index), {"m", "3"}));
  desc.field = HEALFFT_FIELD_COMPLEX;
  EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 2, -3, &index), {"m", "-3"}));
  EXPECT_TRUE(is_refusal(healfft_alm_index(&desc, 8, INT64_MIN, &index), {"m", std::to_string(INT64_MIN)}));
  EXPECT_EQ(index, kUntouched);
}

TEST(BadHelper, UnknownBackendIsNotAvailable) {
  EXPECT_EQ(healfft_backend_available(3), 0);
  EXPECT_TRUE(is_refusal(HEALFFT_ERROR_INVALID_ARGUMENT, {"backend", "3"}));
}

}  // namespace
}  // namespace healfft_test
