// Valid calls that are easy to get wrong.
#include <algorithm>
#include <cmath>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/newer.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

Cases each_kind_of_plan() {
  constexpr int32_t kRingFft = HEALFFT_TRANSFORM_RING_FFT;
  return {
      {"scalar", {.nside = 16, .lmax = 20}},
      {"packed_f32", {.nside = 4, .lmax = 10, .precision = HEALFFT_F32, .layout = HEALFFT_ALM_REAL_PACKED}},
      {"tqu", {.nside = 16, .lmax = 20, .field = HEALFFT_FIELD_TQU, .spin = 2, .ordering = HEALFFT_ORDER_NESTED}},
      {"spin3_f32", {.nside = 4, .lmax = 10, .precision = HEALFFT_F32, .spin = 3}},
      {"complex", {.nside = 4, .lmax = 10, .field = HEALFFT_FIELD_COMPLEX, .spin = -1}},
      {"legendre", {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = 4, .lmax = 10}},
      {"rings", {.transform = kRingFft, .nside = 16, .mmax = 32}},
      {"rings_f32", {.transform = kRingFft, .mmax = 8, .precision = HEALFFT_F32, .strategy = HEALFFT_RINGS_BATCHED}},
      {"rings_complex",
       {.transform = kRingFft, .mmax = 8, .field = HEALFFT_FIELD_COMPLEX, .strategy = HEALFFT_RINGS_PER_LENGTH}}};
}

Call with_factors(const Spec& spec, Call call) {
  if (spec.transform != HEALFFT_TRANSFORM_LEGENDRE) call.pixel_factors = random_values(spec.pixel_count(), 5);
  if (spec.transform != HEALFFT_TRANSFORM_RING_FFT) call.l_factors = random_values(spec.lmax + 1, 6);
  return call;
}

HEALFFT_SUITE(Awkward, on_both(each_kind_of_plan()));

TEST_P(Awkward, ArraysAlignedOnlyToTheirScalarAndOddStrides) {
  const Plan plan(backend(), spec());
  expect_operators_match_reference(plan, {.placement = {.misaligned = true}});
  expect_operators_match_reference(plan, {.batch = 4, .in_gap = 1, .out_gap = 1});
  expect_operators_match_reference(
      plan, with_factors(spec(), {.batch = 3, .in_gap = 7, .out_gap = 2, .placement = {.misaligned = true}}));
}

TEST_P(Awkward, NanStaysInItsOwnBatchItem) {
  constexpr int64_t kBatch = 9;
  constexpr int64_t kSpoilt = 2;
  Spec variant = spec();
  variant.batch_hint = kBatch;
  const Plan plan(backend(), variant);
  const Call call = {.batch = kBatch, .iterations = spec().transform == HEALFFT_TRANSFORM_SHT ? 1 : 0};
  for (const Op op : kOperators) {
    Values input = random_input(spec(), op, kBatch);
    const Values clean = plan.run(op, input, call);
    const int64_t scalars = input_shape(spec(), op).scalars();
    std::fill_n(input.begin() + kSpoilt * scalars, scalars, std::nan(""));
    const Values output = plan.run(op, input, call);
    for (int64_t item = 0; item < kBatch; ++item) {
      EXPECT_TRUE(item == kSpoilt ? !all_finite(piece(output, item, kBatch))
                                  : same_bits(piece(output, item, kBatch), piece(clean, item, kBatch)))
          << op << ", item " << item;
    }
  }
}

HEALFFT_SUITE(AwkwardMemory, on_cuda(each_kind_of_plan()));

TEST_P(AwkwardMemory, ManagedAndPinned) {
  const Plan plan(backend(), spec());
  for (const Memory memory : {Memory::kManaged, Memory::kPinned}) {
    // No workspace, which keeps the managed memory to a few kilobytes.
    const Call call =
        with_factors(spec(), {.batch = 2, .workspace = Workspace::kNone, .placement = {.memory = memory}});
    expect_matches_reference(plan, Op::kForward, call);
    expect_matches_reference(plan, Op::kInverse, call);
  }
}

constexpr Spec kSht = {.nside = 4, .lmax = 8};

HEALFFT_SUITE(AwkwardCall, on_both());

TEST_P(AwkwardCall, BatchOfZeroDoesNothing) {
  const Plan plan(backend(), kSht);
  for (const Op op : {Op::kForward, Op::kInverse, Op::kForwardAdjoint, Op::kInverseAdjoint, Op::kSolve, Op::kToRing}) {
    const Values input = random_input(kSht, op);
    Job job(plan, op, input, {.workspace = Workspace::kNone});
    job.call().batch = 0;
    Arguments arguments = job.arguments();
    EXPECT_EQ(invoke(arguments), HEALFFT_SUCCESS) << op;
    arguments.in = arguments.out = nullptr;
    EXPECT_EQ(invoke(arguments), HEALFFT_SUCCESS) << op;
    EXPECT_TRUE(job.output().buffer().is_clear()) << op;
  }
}

// More items than a grid has blocks in y or z.
TEST_P(AwkwardCall, BatchOfOneHundredThousand) {
  constexpr int64_t kBatch = 100'000;
  const Plan plan(backend(), {.nside = 2, .lmax = 3, .threads = 1, .batch_hint = kBatch});
  for (const Op op : {Op::kForward, Op::kInverse, Op::kToNested}) {
    const Values item = random_input(plan.spec(), op);
    const Values expected = op == Op::kToNested ? plan.run(op, item) : reference::apply(plan.spec(), op, item);
    const Values output = plan.run(op, multiples_of(item, kBatch), {.batch = kBatch});
    for (int64_t index = 0; index < kBatch; ++index) {
      ASSERT_LE(relative_error(piece(output, index, kBatch), scaled(expected, item_factor(index))), 1e-14)
          << op << ", item " << index;
    }
  }
}

TEST_P(AwkwardCall, ExtremeBatchHints) {
  for (const int64_t hint : {0L, 1L << 40, INT64_MAX}) {
    expect_operators_match_reference(Plan(backend(), {.nside = 4, .lmax = 8, .batch_hint = hint}), {.batch = 2});
  }
}

TEST_P(AwkwardCall, ArraysThatTouchDoNotOverlap) {
  const Plan plan(backend(), kSht);
  const Values map = random_input(kSht, Op::kForward);
  Values both = map;
  both.resize(map.size() + coefficient_shape(kSht).scalars());
  Array array(backend(), {HEALFFT_F64, std::ssize(both)});
  array.write(both);
  auto* start = reinterpret_cast<double*>(array.buffer().data());
  // The map is its own factors: two inputs may overlap.
  healfft_call call = healfft_default_call();
  call.pixel_factors = start;
  check(healfft_forward(nullptr, plan.get(), start, start + map.size(), &call));
  EXPECT_LE(relative_error(View(array.read()).subspan(map.size()),
                           reference::apply(kSht, Op::kForward, map, {.pixel_factors = map})),
            error_bound(kSht));
}

TEST_P(AwkwardCall, NewerStructsWhoseExtraFieldsAreZero) {
  const Newer desc(to_desc(kSht, backend()), 0);
  const Plan plan(desc.known);
  const Values map = random_input(kSht, Op::kSolve);
  Job job(plan, Op::kSolve, map);
  const Newer call(job.call(), 0);
  const Newer options(job.solve_options(), 0);
  Arguments arguments = job.arguments();
  arguments.call = &call.known;
  arguments.options = &options.known;
  check(invoke(arguments));
  EXPECT_TRUE(same_bits(job.result(), Plan(backend(), kSht).run(Op::kSolve, map)));
}

TEST_P(AwkwardCall, OlderStructsAreReadAsIfTheRestWereZero) {
  healfft_plan_desc desc = to_desc(kSht, backend());
  desc.struct_size = offsetof(healfft_plan_desc, batch_hint);
  desc.batch_hint = -1;
  const Plan plan(desc);
  const Values map = random_input(kSht, Op::kForward);
  Job job(plan, Op::kForward, map, {.l_factors = Values(9, 2)});
  job.call().struct_size = offsetof(healfft_call, l_factors);
  job.enqueue();
  EXPECT_LE(relative_error(job.result(), reference::apply(kSht, Op::kForward, map)), error_bound(kSht));
}

TEST_P(AwkwardCall, OneWorkspaceServesEveryOperatorAndPlacement) {
  const Plan plan(backend(), {.nside = 4, .lmax = 9, .spin = 2});
  healfft_call sizing = healfft_default_call();
  sizing.batch = 3;
  sizing.iterations = 1;
  size_t bytes = 0;
  check(healfft_workspace_size(plan.get(), &sizing, &bytes));
  const Buffer workspace(backend(), bytes, {.misaligned = true});
  const Call call = with_factors(plan.spec(), {.batch = 3,
                                               .in_gap = 1,
                                               .out_gap = 1,
                                               .iterations = 1,
                                               .workspace = Workspace::kNone,
                                               .placement = {.misaligned = true}});
  for (const Op op : kOperators) {
    const Values input = random_input(plan.spec(), op, 3);
    Job job(plan, op, input, call);
    job.call().workspace = workspace.data();
    job.call().workspace_bytes = bytes;
    job.enqueue();
    EXPECT_TRUE(same_bits(job.result(), plan.run(op, input, call))) << op;
    EXPECT_TRUE(workspace.guards_intact()) << op;
  }
}

HEALFFT_SUITE(Huge, on_cuda());

// Items are picked out on the device: the whole batch would be 17 GB of Values.
TEST_P(Huge, BatchPastTwoToTheThirtyOneElements) {
  const Plan plan(backend(), {.nside = 256, .lmax = 12, .precision = HEALFFT_F32, .batch_hint = 16});
  const int64_t pixels = plan.spec().pixel_count();
  const int64_t straddling_item = (int64_t{1} << 31) / pixels;
  healfft_call call = healfft_default_call();
  call.batch = straddling_item + 3;
  const Values alm = random_alm(plan.spec());
  const Values map = reference::apply(plan.spec(), Op::kInverse, alm);
  Array coefficients(backend(), {HEALFFT_F32, std::ssize(alm), call.batch});
  coefficients.write(multiples_of(alm, call.batch));
  Buffer maps(backend(), call.batch * pixels * sizeof(float));
  maps.clear();

  check(healfft_inverse(nullptr, plan.get(), coefficients.buffer().data(), maps.data(), &call));
  std::vector<float> item(pixels);
  for (const int64_t index : {0L, straddling_item / 4, straddling_item / 2, straddling_item, call.batch - 1}) {
    copy_bytes(backend(), item.data(), maps.data() + index * pixels * sizeof(float), pixels * sizeof(float));
    EXPECT_LE(relative_error(Values(item.begin(), item.end()), scaled(map, item_factor(index))), 1e-6) << index;
  }
  EXPECT_TRUE(maps.guards_intact());

  coefficients.buffer().clear();
  check(healfft_forward(nullptr, plan.get(), maps.data(), coefficients.buffer().data(), &call));
  const Values analysed = coefficients.read();
  const Values expected = reference::apply(plan.spec(), Op::kForward, map);
  for (int64_t index = 0; index < call.batch; ++index) {
    ASSERT_LE(relative_error(piece(analysed, index, call.batch), scaled(expected, item_factor(index))), 1e-6) << index;
  }

  const int64_t last = call.batch - 1;
  call.batch = 2;
  call.in_stride = last * pixels;
  check(healfft_forward(nullptr, plan.get(), maps.data(), coefficients.buffer().data(), &call));
  EXPECT_LE(relative_error(piece(coefficients.read(), 1, last + 1), scaled(expected, item_factor(last))), 1e-6);
}

}  // namespace
}  // namespace healfft_test
