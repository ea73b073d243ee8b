// An analysis that would be far from the coefficients is refused, and one at the edge of each rule is right.
#include <cstddef>
#include <span>

#include "support/checks.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Words = std::vector<std::string>;

class BadAnalysis : public BackendTest {
 protected:
  // With a plan and without. Synthesis and its adjoint still run, and all four do once the check is off.
  static void expect_refused(const Spec& spec, const Words& words, const Call& call = {}) {
    SCOPED_TRACE(testing::Message() << spec);
    const healfft_plan_desc desc = to_desc(spec, backend());
    EXPECT_TRUE(is_refusal(healfft_check_analysis(&desc, call.iterations), words));
    const Plan plan(desc);
    for (const Op op : {Op::kForward, Op::kForwardAdjoint}) {
      const Values input = random_input(spec, op);
      Call marked = call;
      marked.initial_output = random_values(output_shape(spec, op).scalars(), 5);
      Job job(plan, op, input, marked);
      EXPECT_TRUE(is_refusal(invoke(job.arguments()), words));
      EXPECT_TRUE(same_bits(job.result(), marked.initial_output));
    }
    for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) expect_matches_reference(plan, op, call);
    expect_accepted(unchecked(spec), call);
  }

  static void expect_accepted(const Spec& spec, const Call& call = {}) {
    const healfft_plan_desc desc = to_desc(spec, backend());
    EXPECT_EQ(healfft_check_analysis(&desc, call.iterations), HEALFFT_SUCCESS) << healfft_last_error();
    expect_operators_match_reference(Plan(desc), call);
  }

  static double round_trip_error(const Spec& spec) {
    const Plan plan(backend(), spec);
    const Values alm = random_alm(spec);
    return relative_error(plan.run(Op::kForward, plan.run(Op::kInverse, alm)), alm);
  }
};
INSTANTIATE_TEST_SUITE_P(, BadAnalysis, testing::ValuesIn(on_both()), case_name);

TEST_P(BadAnalysis, OneRingTooFew) {
  for (const int32_t kind : kNamedKinds) {
    for (const int64_t lmax : {5, 6}) {
      const Grid fewest = named_grid(kind, fewest_rings(kind, lmax), 13);
      const Spec enough = on_grid({.lmax = lmax}, fewest);
      EXPECT_LE(round_trip_error(enough), error_bound(enough)) << enough;

      Grid coarse = fewest;
      coarse.ring_count -= kind == HEALFFT_GRID_OCTAHEDRAL ? 2 : 1;
      const Words words = {std::to_string(fewest.ring_count) + " rings", "HEALFFT_QUADRATURE_WEIGHTS"};
      expect_refused(on_grid({.lmax = lmax}, coarse), words);
      expect_refused(on_grid({.transform = HEALFFT_TRANSFORM_LEGENDRE, .lmax = lmax}, coarse), words);
      EXPECT_GT(round_trip_error(unchecked(on_grid({.lmax = lmax}, coarse))), 1e-6);

      expect_accepted(on_grid({.lmax = lmax}, with_random_weights(coarse)));
      coarse.quadrature = HEALFFT_QUADRATURE_WEIGHTS;
      expect_accepted(on_grid({.lmax = lmax}, coarse));
    }
  }
}

TEST_P(BadAnalysis, RingsOfSeveralLengthsNeedAllTheirWeights) {
  for (const int32_t kind : kInterpolatingKinds) {
    const auto reduced = [&](int64_t rings) {
      Grid grid{.kind = kind, .ring_count = rings, .lengths = std::vector<int64_t>(rings, 13)};
      grid.lengths.front() = 16;
      return on_grid({.lmax = 6}, grid);
    };
    expect_refused(reduced(12), {"13 rings"});
    EXPECT_LE(round_trip_error(reduced(13)), error_bound(reduced(13)));
  }
}

TEST_P(BadAnalysis, OnePixelTooFew) {
  for (const int32_t kind : std::span(kNamedKinds).first(7)) {
    const Grid narrow = named_grid(kind, fewest_rings(kind, 6), 12);
    expect_refused(on_grid({.lmax = 6}, narrow), {"13 pixels", "HEALFFT_QUADRATURE_WEIGHTS"});
    // None of these has a mode that aliases.
    for (const Spec& fewer : {Spec{.lmax = 6, .mmax = 5}, Spec{.lmax = 6, .orders = {1, 5}},
                              Spec{.transform = HEALFFT_TRANSFORM_LEGENDRE, .lmax = 6}}) {
      expect_accepted(on_grid(fewer, narrow));
    }
    expect_accepted(on_grid({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 20}, narrow));
  }
  expect_refused(on_grid({.lmax = 6}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 6, 12)), {"7 rings", "13 pixels"});
}

TEST_P(BadAnalysis, IterationsAboveFourNside) {
  expect_accepted({.nside = 4, .lmax = 16}, {.iterations = 1});
  expect_accepted({.nside = 4, .lmax = 17});
  expect_refused({.nside = 4, .lmax = 17}, {"iterations", "17", "16", "healfft_solve", "unchecked_analysis"},
                 {.iterations = 1});
  const Plan plan(backend(), {.nside = 4, .lmax = 17});
  EXPECT_TRUE(all_finite(plan.run(Op::kSolve, random_input(plan.spec(), Op::kSolve), {.iterations = 1})));
}

TEST(CheckAnalysis, GivesEveryRefusalThatNeedsNoArrays) {
  const auto status = [](const Spec& spec, int64_t iterations = 0) {
    const healfft_plan_desc desc = to_desc(spec, HEALFFT_BACKEND_CUDA);  // which need not be there
    return healfft_check_analysis(&desc, iterations);
  };
  EXPECT_TRUE(is_refusal(healfft_check_analysis(nullptr, 0), {"desc", "NULL"}));
  EXPECT_TRUE(is_refusal(status({}, -1), {"iterations", "-1"}));
  EXPECT_TRUE(is_refusal(status({.unchecked_analysis = 2}), {"unchecked_analysis", "2"}));
  EXPECT_TRUE(is_refusal(status({.transform = HEALFFT_TRANSFORM_LEGENDRE}, 1), {"iterations", "SHT"}));
  EXPECT_TRUE(is_refusal(status({.transform = HEALFFT_TRANSFORM_NONE}), {"NONE"}));
  EXPECT_TRUE(is_refusal(status(as_rotation({})), {"ROTATION"}));
  EXPECT_TRUE(is_refusal(status(unchecked({.transform = HEALFFT_TRANSFORM_POINTS})), {"POINTS", "weights"}));
  const Grid listed{.ring_count = 1, .ring_length = 4, .thetas = {1}};
  EXPECT_TRUE(is_refusal(status(unchecked(on_grid({}, listed))), {"weights"}));
}

TEST(CheckAnalysis, ADescriptionOfAnOlderReleaseIsChecked) {
  healfft_plan_desc desc = to_desc(unchecked({.nside = 4, .lmax = 17}), HEALFFT_BACKEND_CPU);
  desc.struct_size = offsetof(healfft_plan_desc, unchecked_analysis);
  EXPECT_TRUE(is_refusal(healfft_check_analysis(&desc, 1), {"diverge"}));
}

}  // namespace
}  // namespace healfft_test
