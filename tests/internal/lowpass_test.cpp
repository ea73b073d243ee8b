// Iterations between ring modes, against plain ones in long double.
#include <cmath>

#include "internal/tuned_plan.h"
#include "kernels/portable/legendre/lowpass_tables.hpp"
#include "reference/operators.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/draw.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr std::array kIterating = {Op::kForward, Op::kForwardAdjoint};
constexpr Tuning kDeepTree{
    .resample = false, .fuse_transpose = true, .lowpass = true, .leaf_rings = 4, .slab_bytes = 0};

Call iterating(int64_t iterations, int64_t batch = 1) {
  return {.batch = batch, .iterations = iterations, .placement = {.guarded = false}};
}

HEALFFT_SUITE(SmallLowpass,
              on_both({{"scalar", {.nside = 20, .lmax = 40}},
                       {"aliased", {.nside = 18, .lmax = 53, .weights = HEALFFT_WEIGHTS_RING}},
                       {"low_lmax", {.nside = 36, .lmax = 19}},
                       {"low_mmax", {.nside = 40, .lmax = 100, .mmax = 17}},
                       {"spin1", {.nside = 18, .lmax = 37, .spin = 1}},
                       {"tqu", {.nside = 18, .lmax = 45, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"spin3_f32", {.nside = 18, .lmax = 36, .precision = HEALFFT_F32, .spin = 3}},
                       {"spin16", {.nside = 36, .lmax = 19, .spin = 16}},
                       {"spin9_low_mmax", {.nside = 18, .lmax = 40, .mmax = 4, .spin = 9}},
                       {"complex_f32",
                        {.nside = 18, .lmax = 30, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_COMPLEX}},
                       {"negative_spin", {.nside = 18, .lmax = 30, .field = HEALFFT_FIELD_COMPLEX, .spin = -3}}}));

TEST_P(SmallLowpass, MatchesPlainIterations) {
  const Plan deep = tuned_plan(backend(), spec(), kDeepTree);
  const Plan wide = tuned_plan(backend(), spec(), {.resample = true, .lowpass = true, .widest_simd = 4});
  if (!paths_of(deep).lacks_mma) {
    EXPECT_GE(paths_of(deep).lowpass_levels, 2);
    EXPECT_TRUE(paths_of(deep).lowpass_slabs > 1 || spec().max_order() < 32);
  }
  for (const Op op : kIterating) {
    expect_matches_reference(deep, op, iterating(3));
    expect_matches_reference(wide, op, iterating(op == Op::kForward ? 2 : 1, 2));
  }
  expect_adjoint_pairs(deep, iterating(4));
}

TEST_P(SmallLowpass, MatchesOnMapsThatLiveAtThePoles) {
  const Plan plan = tuned_plan(backend(), spec(), kDeepTree);
  const Shape shape = map_shape(spec());
  Values map = random_input(spec(), Op::kForward);
  for (int64_t i = 0; i < std::ssize(map); ++i) {
    const int64_t pixel = i % shape.component_scalars() / shape.element_scalars;
    if (pixel >= 4 && pixel < spec().pixel_count() - 12) map[i] = 0;
  }
  EXPECT_LE(relative_error(plan.run(Op::kForward, map, iterating(3)),
                           reference::apply(spec(), Op::kForward, map, iterating(3))),
            error_bound(spec()));
}

TEST_P(SmallLowpass, KeepsItsBitsAndItsItemsApart) {
  const Plan plan = tuned_plan(backend(), spec(), kDeepTree);
  Values maps = random_input(spec(), Op::kForward, 2);
  const Values clean = plan.run(Op::kForward, maps, iterating(2, 2));
  Tuning one_slab = kDeepTree;
  one_slab.slab_bytes = {};
  Spec one_thread = spec();
  one_thread.threads = 1;
  maps.back() = NAN;
  const Values spoilt = tuned_plan(backend(), one_thread, one_slab)
                            .run(Op::kForward, maps, {.batch = 2, .iterations = 2, .workspace = Workspace::kNone});
  EXPECT_TRUE(same_bits(piece(spoilt, 0, 2), piece(clean, 0, 2)));
  EXPECT_FALSE(all_finite(piece(spoilt, 1, 2)));
}

#ifdef HEALFFT_TEST_CUDA
HEALFFT_SUITE(CapturedLowpass, on_cuda({{"", {.nside = 18, .lmax = 45, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(CapturedLowpass, HoldsOnlyKernelsFromTheFirstCall) {
  const Plan plan = tuned_plan(backend(), spec(), kDeepTree);
  const Values map = random_input(spec(), Op::kForward);
  Job job(plan, Op::kForward, map, iterating(3));
  const Stream stream(backend());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  job.enqueue(stream.get());
  check_cuda(cudaStreamEndCapture(stream.get(), &graph));
  size_t count = 0;
  check_cuda(cudaGraphGetNodes(graph, nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  check_cuda(cudaGraphGetNodes(graph, nodes.data(), &count));
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    check_cuda(cudaGraphNodeGetType(node, &type));
    EXPECT_EQ(type, cudaGraphNodeTypeKernel);
  }
  check_cuda(cudaGraphInstantiate(&runnable, graph));
  check_cuda(cudaGraphLaunch(runnable, stream.get()));
  const Values replayed = job.result(stream.get());
  EXPECT_TRUE(same_bits(replayed, plan.run(Op::kForward, map, iterating(3))));
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
}
#endif

HEALFFT_SUITE(LowpassDraws, on_both());

TEST_P(LowpassDraws, MatchWithEveryOption) {
  Random random(15);
  for (int tried = 0; tried < 40;) {
    Spec drawn = draw_spec(random);
    if (drawn.transform != HEALFFT_TRANSFORM_SHT || drawn.field == HEALFFT_FIELD_GRADIENT ||
        2 * drawn.lmax < drawn.nside || drawn.grid != nullptr || drawn.is_single())
      continue;
    Call call = draw_call(random, drawn);
    call.iterations = random.between(1, 3);
    const Tuning tuning{
        .lowpass = true, .leaf_rings = random.pick({4, healfft::core::kLeafRings}), .widest_simd = random.pick({2, 8})};
    expect_operators_match_reference(tuned_plan(backend(), drawn, tuning), call);
    ++tried;
  }
}

// Against iterations with Legendre passes, which the reference checks at small sizes.
HEALFFT_SUITE(LargeLowpass,
              on_both({{"scalar", {.nside = 512, .lmax = 1535}}, {"spin2", {.nside = 300, .lmax = 700, .spin = 2}}},
                      {{"nside2048", {.nside = 2048, .lmax = 4096}},
                       {"tqu", {.nside = 1024, .lmax = 3071, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"spin5", {.nside = 1000, .lmax = 1100, .spin = 5}}}));

TEST_P(LargeLowpass, AgreesWithLegendrePassesToATenthOfTheBound) {
  const Plan fast = tuned_plan(backend(), spec(), {.resample = true, .lowpass = true});
  const Plan plain = tuned_plan(backend(), spec(), {.resample = true, .lowpass = false});
  const auto expect_agreement = [&](Op op, View input, const char* name) {
    const double error =
        relative_error(fast.run(op, input, {.iterations = 3}), plain.run(op, input, {.iterations = 3}));
    EXPECT_LE(error, error_bound(spec()) / 10) << name;
  };
  Values map = random_input(spec(), Op::kForward);
  expect_agreement(Op::kForward, map, "white");
  expect_agreement(Op::kForwardAdjoint, random_alm(spec()), "adjoint");
  for (int64_t i = 0; i < std::ssize(map); ++i) map[i] *= i % spec().pixel_count() < 12 ? 1 : 0;
  expect_agreement(Op::kForward, map, "pole");
}

// Only the belt holds the orders above 552 here, and up to lmax = 3 nside its uniform weights integrate them exactly.
HEALFFT_SUITE(LargeSettledOrders,
              on_both({{"scalar", {.nside = 192, .lmax = 576}},
                       {"spin2", {.nside = 192, .lmax = 576, .spin = 2}},
                       {"high_lmax", {.nside = 160, .lmax = 576}},
                       {"ring_weights", {.nside = 192, .lmax = 576, .weights = HEALFFT_WEIGHTS_RING}}},
                      {{"tqu", {.nside = 192, .lmax = 576, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(LargeSettledOrders, TakeNoSlabAndAgreeWithLegendrePasses) {
  const Plan fast = tuned_plan(backend(), unchecked(spec()), {.lowpass = true, .slab_bytes = 0});
  const Plan plain = tuned_plan(backend(), unchecked(spec()), {.lowpass = false});
  const bool settles = spec().lmax <= 3 * spec().nside && spec().weights == HEALFFT_WEIGHTS_UNIFORM;
  EXPECT_TRUE(paths_of(fast).lowpass_slabs == (settles ? 18 : 19) || paths_of(fast).lacks_mma);
  for (const Op op : kIterating) {
    const Values input = random_input(spec(), op);
    EXPECT_LE(relative_error(fast.run(op, input, iterating(2)), plain.run(op, input, iterating(2))),
              error_bound(spec()) / 10)
        << op;
  }
}

HEALFFT_SUITE(LargeLowpassPlan,
              on_cuda({{"lmax4096", {.nside = 2048, .lmax = 4096}},
                       {"tqu", {.nside = 2048, .lmax = 6143, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(LargeLowpassPlan, IsChosenAndTakesUnderFiveTimesTheArrays) {
  const Plan plan = tuned_plan(backend(), spec(), {});
  EXPECT_TRUE(paths_of(plan).lowpass_levels > 0 || paths_of(plan).lacks_mma);
  healfft_call call = healfft_default_call();
  call.iterations = 3;
  size_t workspace = 0;
  check(healfft_workspace_size(plan.get(), &call, &workspace));
  EXPECT_LE(plan.query(HEALFFT_QUERY_PLAN_BYTES) + static_cast<int64_t>(workspace),
            5 * (plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES) + plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES)));
}

}  // namespace
}  // namespace healfft_test
