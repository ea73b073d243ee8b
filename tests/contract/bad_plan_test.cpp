// Descriptors that healfft_plan_create must refuse, with a message that names the field and its value.
#include <future>

#include "support/checks.h"
#include "support/newer.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int32_t kRingFft = HEALFFT_TRANSFORM_RING_FFT;

healfft_status try_to_plan(const healfft_plan_desc* desc) {
  int placeholder = 0;
  auto* plan = reinterpret_cast<healfft_plan*>(&placeholder);
  const healfft_status status = healfft_plan_create(desc, &plan);
  if (status == HEALFFT_SUCCESS) {
    healfft_plan_destroy(plan);
  } else {
    EXPECT_TRUE(plan == nullptr || plan == reinterpret_cast<healfft_plan*>(&placeholder)) << "a plan came back";
  }
  return status;
}

class BadPlan : public BackendTest {
 protected:
  static testing::AssertionResult refuses(const Spec& bad, const std::string& name, int64_t value) {
    const healfft_plan_desc desc = to_desc(bad, backend());
    return is_refusal(try_to_plan(&desc), {name, std::to_string(value)});
  }
};
INSTANTIATE_TEST_SUITE_P(, BadPlan, testing::ValuesIn(on_both()), case_name);

TEST_P(BadPlan, NullArguments) {
  const healfft_plan_desc desc = to_desc({}, backend());
  EXPECT_TRUE(is_refusal(try_to_plan(nullptr), {"desc", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, nullptr), {"plan", "NULL"}));
  healfft_plan_destroy(nullptr);
}

TEST_P(BadPlan, SizesOutOfRange) {
  for (const int64_t nside : {INT64_MIN, -1L, 0L, HEALFFT_MAX_NSIDE + 1L, (1L << 32) + 4, INT64_MAX}) {
    EXPECT_TRUE(refuses({.nside = nside}, "nside", nside));
  }
  for (const int64_t lmax : {INT64_MIN, -1L, HEALFFT_MAX_LMAX + 1L, (1L << 32) + 4, INT64_MAX}) {
    EXPECT_TRUE(refuses({.lmax = lmax}, "lmax", lmax));
  }
  for (const int64_t mmax : {INT64_MIN, -2L, 9L, (1L << 32) + 4, INT64_MAX}) {
    EXPECT_TRUE(refuses({.lmax = 8, .mmax = mmax}, "mmax", mmax));
  }
  for (const int64_t mmax : {-1L, HEALFFT_MAX_MMAX + 1L, INT64_MAX}) {
    EXPECT_TRUE(refuses({.transform = kRingFft, .mmax = mmax}, "mmax", mmax));
  }
  for (const int64_t hint : {INT64_MIN, -1L}) EXPECT_TRUE(refuses({.batch_hint = hint}, "batch_hint", hint));
}

TEST_P(BadPlan, UnknownConstants) {
  struct Field {
    const char* name;
    int32_t healfft_plan_desc::* member;
    int32_t last;
  };
  using Desc = healfft_plan_desc;
  for (const auto& [name, member, last] : {Field{"transform", &Desc::transform, HEALFFT_TRANSFORM_ROTATION},
                                           {"backend", &Desc::backend, HEALFFT_BACKEND_AUTO},
                                           {"precision", &Desc::precision, HEALFFT_F32},
                                           {"field", &Desc::field, HEALFFT_FIELD_SCALAR_GRADIENT},
                                           {"ordering", &Desc::ordering, HEALFFT_ORDER_XY_WEST_CLOCKWISE},
                                           {"alm_layout", &Desc::alm_layout, HEALFFT_ALM_REAL_PACKED},
                                           {"weights", &Desc::weights, HEALFFT_WEIGHTS_RING},
                                           {"ring_norm", &Desc::ring_norm, HEALFFT_NORM_ORTHO},
                                           {"ring_phase", &Desc::ring_phase, HEALFFT_PHASE_FIRST_PIXEL},
                                           {"ring_strategy", &Desc::ring_strategy, HEALFFT_RINGS_BATCHED}}) {
    const bool is_ring_option = std::string(name).starts_with("ring_");
    for (const int32_t value : {INT32_MIN, -1, last + 1, INT32_MAX}) {
      Desc desc = to_desc(is_ring_option ? Spec{.transform = kRingFft, .mmax = 8} : Spec{.lmax = 8}, backend());
      desc.*member = value;
      EXPECT_TRUE(is_refusal(try_to_plan(&desc), {name, std::to_string(value)}));
    }
  }
}

TEST_P(BadPlan, ArithmeticThatThePlanCannotHave) {
  for (const int64_t value : {int64_t{-1}, int64_t{2}, int64_t{1} << 32}) {
    EXPECT_TRUE(refuses({.lmax = 8, .precision = HEALFFT_F32, .arithmetic = value}, "arithmetic", value));
  }
  EXPECT_TRUE(refuses({.lmax = 8, .arithmetic = HEALFFT_ARITHMETIC_SINGLE}, "arithmetic", 1));
  EXPECT_TRUE(refuses(in_single_arithmetic(as_rotation({.lmax = 8})), "arithmetic", 1));
}

TEST_P(BadPlan, SpinsThatTheFieldCannotHave) {
  for (const int32_t spin : {INT32_MIN, -1, 9, INT32_MAX})
    EXPECT_TRUE(refuses({.lmax = 8, .spin = spin}, "spin", spin));
  for (const int32_t spin : {INT32_MIN, -9, 9}) {
    EXPECT_TRUE(refuses({.lmax = 8, .field = HEALFFT_FIELD_COMPLEX, .spin = spin}, "spin", spin));
  }
  for (const int32_t spin : {-2, 0, 1, 3}) {
    EXPECT_TRUE(refuses({.lmax = 8, .field = HEALFFT_FIELD_TQU, .spin = spin}, "spin", spin));
  }
  EXPECT_TRUE(refuses({.lmax = 1, .field = HEALFFT_FIELD_TQU, .spin = 2}, "spin", 2));
  for (const int32_t spin : {-1, 0}) {
    EXPECT_TRUE(refuses({.lmax = 8, .field = HEALFFT_FIELD_GRADIENT, .spin = spin}, "spin", spin));
  }
}

TEST_P(BadPlan, OptionsThatDoNotCombine) {
  EXPECT_TRUE(refuses({.nside = 17, .ordering = HEALFFT_ORDER_NESTED}, "nside", 17));
  for (const int32_t layout : {HEALFFT_ALM_M_MAJOR, HEALFFT_ALM_L_MAJOR, HEALFFT_ALM_REAL_PACKED}) {
    EXPECT_TRUE(refuses({.field = HEALFFT_FIELD_COMPLEX, .layout = layout}, "alm_layout", layout));
  }
  for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_LEGENDRE}) {
    EXPECT_TRUE(refuses({.transform = transform, .norm = HEALFFT_NORM_ORTHO}, "ring_norm", 3));
    EXPECT_TRUE(refuses({.transform = transform, .phase = HEALFFT_PHASE_FIRST_PIXEL}, "ring_phase", 1));
  }
  EXPECT_TRUE(refuses({.transform = HEALFFT_TRANSFORM_LEGENDRE, .ordering = HEALFFT_ORDER_NESTED}, "ordering", 1));
  EXPECT_TRUE(refuses({.transform = kRingFft, .mmax = 8, .field = HEALFFT_FIELD_TQU}, "field", 2));
  EXPECT_TRUE(refuses({.transform = kRingFft, .mmax = 8, .field = HEALFFT_FIELD_GRADIENT}, "field", 3));
  EXPECT_TRUE(refuses({.transform = kRingFft, .mmax = 8, .spin = 1}, "spin", 1));
  EXPECT_TRUE(refuses({.transform = kRingFft, .mmax = 8, .layout = HEALFFT_ALM_DENSE}, "alm_layout", 3));
  EXPECT_TRUE(refuses({.transform = kRingFft, .mmax = 8, .weights = HEALFFT_WEIGHTS_RING}, "weights", 1));
}

TEST_P(BadPlan, ThreadsOrDeviceOutOfRange) {
  if (backend() == HEALFFT_BACKEND_CPU) {
    for (const int32_t threads : {-1, HEALFFT_MAX_THREADS + 1}) {
      EXPECT_TRUE(refuses({.threads = threads}, "threads", threads));
    }
    return;
  }
  for (const int32_t device : {-2, 1000, INT32_MAX}) {
    healfft_plan_desc desc = to_desc({}, backend());
    desc.device = device;
    EXPECT_TRUE(is_refusal(try_to_plan(&desc), {"device", std::to_string(device)}));
  }
}

TEST_P(BadPlan, ZeroedOrNewerStruct) {
  const healfft_plan_desc zeroed = {};
  EXPECT_TRUE(is_refusal(try_to_plan(&zeroed), {"struct_size", "0"}));
  const Newer newer(to_desc({}, backend()), uint64_t{1} << 56U);
  EXPECT_TRUE(is_refusal(try_to_plan(&newer.known), {"desc"}, HEALFFT_ERROR_UNSUPPORTED));
}

TEST_P(BadPlan, EachThreadKeepsItsOwnMessage) {
  EXPECT_TRUE(refuses({.nside = -5}, "nside", -5));
  std::async(std::launch::async, [] {
    EXPECT_STREQ(healfft_last_error(), "");
    EXPECT_TRUE(refuses({.lmax = -7}, "lmax", -7));
  }).get();
  EXPECT_TRUE(is_refusal(HEALFFT_ERROR_INVALID_ARGUMENT, {"nside", "-5"}));
}

}  // namespace
}  // namespace healfft_test
