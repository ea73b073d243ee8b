// Which arrays and functions each kind of plan has, and the plan of coefficients alone.
#include "support/checks.h"
#include "support/sample_grids.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int32_t kNone = HEALFFT_TRANSFORM_NONE;

struct Kind {
  Spec spec;
  std::string name;
  bool has_maps;
  bool has_coefficients;
};

std::vector<Kind> kinds() {
  return {{{}, "SHT", true, true},
          {{.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 3}, "RING_FFT", true, false},
          {{.transform = HEALFFT_TRANSFORM_LEGENDRE}, "LEGENDRE", false, true},
          {{.transform = kNone}, "NONE", true, true},
          {{.transform = kNone, .nside = 0}, "without nside or grid", false, true},
          {{.transform = HEALFFT_TRANSFORM_POINTS}, "POINTS", false, true},
          {as_rotation({}), "ROTATION", false, true}};
}

testing::AssertionResult works_if(bool has_array, healfft_status status, const std::vector<std::string>& words) {
  return has_array ? is_refusal(status, {}, HEALFFT_SUCCESS) : is_refusal(status, words);
}

HEALFFT_SUITE(PlanKinds, on_both());

TEST_P(PlanKinds, ShapesAndFunctionsAgreeOnWhatAPlanHas) {
  healfft_call empty = healfft_default_call();
  empty.batch = 0;
  for (const auto& [spec, name, has_maps, has_coefficients] : kinds()) {
    SCOPED_TRACE(name);
    const healfft_plan_desc desc = to_desc(spec, backend());
    healfft_shape shape{};
    for (const int32_t array : {HEALFFT_ARRAY_MAPS, HEALFFT_ARRAY_RING_STATISTICS, HEALFFT_ARRAY_WEIGHT_TABLE}) {
      EXPECT_TRUE(works_if(has_maps, healfft_array_shape(&desc, array, &shape), {name, "has no maps"}));
    }
    for (const int32_t array : {HEALFFT_ARRAY_COEFFICIENTS, HEALFFT_ARRAY_SPECTRA, HEALFFT_ARRAY_BEAM}) {
      EXPECT_TRUE(works_if(has_coefficients, healfft_array_shape(&desc, array, &shape), {name, "has no coefficients"}));
    }
    const Plan plan(desc);
    EXPECT_TRUE(works_if(has_maps, healfft_mark_unseen(nullptr, plan.get(), nullptr, nullptr, nullptr, &empty),
                         {name, "healfft_mark_unseen", "maps"}));
    EXPECT_TRUE(works_if(has_coefficients, healfft_alm2cl(nullptr, plan.get(), nullptr, nullptr, nullptr, &empty),
                         {name, "healfft_alm2cl", "coefficients"}));
    EXPECT_TRUE(works_if(desc.nside != 0,
                         healfft_reorder(nullptr, plan.get(), HEALFFT_ORDER_RING, nullptr, nullptr, &empty),
                         {name, "healfft_reorder", "maps"}));
  }
}

TEST_P(PlanKinds, CoefficientsAloneServeEveryFunctionOfCoefficients) {
  Cases cases = field_cases(0, 9);
  cases.push_back({"listed", {.nside = 0, .lmax = 9, .precision = HEALFFT_F32, .orders = {0, 4, 9}}});
  for (Case& each : cases) {
    each.spec.transform = kNone;
    const Plan plan(backend(), each.spec);
    EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), 0);
    for (const Function function : {Function::kAlm2cl, Function::kAlmxfl, Function::kGaussBeam, Function::kSynalm}) {
      expect_matches_reference(plan, random_call(plan.spec(), function, {.batch = 2}));
    }
    EXPECT_TRUE(is_refusal(healfft_inverse(nullptr, plan.get(), nullptr, nullptr, nullptr), {"cannot transform"}));
  }
}

TEST(PlanKindShapes, OnlyRingsHaveOptionsOfRingsAndOnlyHealpixATable) {
  const auto status = [](const Spec& spec, int32_t array) {
    const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_CPU);
    healfft_shape shape{};
    return healfft_array_shape(&desc, array, &shape);
  };
  constexpr int32_t kAlm = HEALFFT_ARRAY_COEFFICIENTS;
  EXPECT_EQ(status({.transform = kNone, .nside = 0, .lmax = HEALFFT_MAX_LMAX}, kAlm), HEALFFT_SUCCESS);
  EXPECT_TRUE(is_refusal(status({.transform = kNone, .nside = 0}, HEALFFT_ARRAY_FORWARD_IN), {"has no maps"}));
  EXPECT_TRUE(
      is_refusal(status({.transform = kNone, .nside = 0, .ordering = HEALFFT_ORDER_NESTED}, kAlm), {"ordering"}));
  EXPECT_TRUE(is_refusal(status({.transform = kNone, .nside = 0, .weights = HEALFFT_WEIGHTS_RING}, kAlm), {"weights"}));
  EXPECT_TRUE(is_refusal(status({.transform = kNone, .nside = 0, .rings = {1}}, kAlm), {"rings"}));
  const Spec gauss = on_grid({}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 3, 4));
  EXPECT_TRUE(is_refusal(status(gauss, HEALFFT_ARRAY_WEIGHT_TABLE), {"needs HEALPix"}));
}

}  // namespace
}  // namespace healfft_test
