// Calls with HEALFFT_HOST_ARRAYS.
#include <cmath>
#include <thread>

#include "support/checks.h"
#include "support/device.h"
#include "support/draw.h"
#include "support/refusal.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

HEALFFT_SUITE(HostArrayDraws, on_both());

TEST_P(HostArrayDraws, MatchTheReference) {
  Random random(14);
  for (int draw = 0; draw < 90; ++draw) {
    Spec drawn = draw_spec(random);
    if (random.one_in(4)) draw_subsets(random, drawn);
    const Memory memory = random.pick({Memory::kOrdinary, Memory::kOrdinary, Memory::kPinned, Memory::kManaged});
    expect_operators_match_reference(Plan(backend(), drawn), from_host(draw_call(random, drawn), memory));
  }
}

HEALFFT_SUITE(SmallHostArrays,
              on_both({{"tqu", {.nside = 4, .lmax = 9, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"dense_f32", {.nside = 2, .lmax = 5, .precision = HEALFFT_F32, .layout = HEALFFT_ALM_DENSE}}}));

TEST_P(SmallHostArrays, GiveTheBitsOfAPlainCall) {
  const Plan plan(backend(), spec());
  for (const Op op :
       {Op::kForward, Op::kInverse, Op::kForwardAdjoint, Op::kInverseAdjoint, Op::kSolve, Op::kToNested}) {
    const Values input = random_input(spec(), op, 3);
    const Call call{.batch = 3};
    EXPECT_TRUE(same_bits(plan.run(op, input, from_host(call)), plan.run(op, input, call))) << op;
  }
  EXPECT_TRUE(plan.run(Op::kForward, {}, from_host({.batch = 0})).empty());
}

TEST_P(SmallHostArrays, ServeSpectraAndRingStatistics) {
  const Plan plan(backend(), spec());
  for (const Function function : kFunctions) {
    expect_matches_reference(plan, random_call(spec(), function, from_host({.batch = 3, .in_gap = 1, .out_gap = 2})));
  }
  SpectraCall filter = random_call(spec(), Function::kAlmxfl, from_host({.batch = 2}));
  filter.in_place = true;
  expect_matches_reference(plan, filter);
}

TEST_P(SmallHostArrays, AreDoneOnReturn) {
  const Plan plan(backend(), spec());
  const Values map = random_input(spec(), Op::kForward);
  const Stream stream(backend());
  Job job(plan, Op::kForward, map, from_host({}));
  job.enqueue(stream.get());
  EXPECT_TRUE(same_bits(job.output().read(), plan.run(Op::kForward, map)));
}

TEST_P(SmallHostArrays, AnInterruptedSolveKeepsItsEarlierItems) {
  const Plan plan(backend(), spec());
  const Values maps = random_input(spec(), Op::kSolve, 4);
  Call call{.batch = 4, .initial_output = random_alm(spec(), 4)};
  call.solve.warm_start = 1;
  const Values whole = plan.run(Op::kSolve, maps, call);
  call.solve.monitor = [](void*, int64_t item, const healfft_solve_report*) -> int32_t { return item == 2 ? 1 : 0; };
  Job job(plan, Op::kSolve, maps, from_host(call));
  const Values before = job.output().read();
  EXPECT_TRUE(is_refusal(invoke(job.arguments()), {"item", "2"}, HEALFFT_ERROR_INTERRUPTED));
  const Values after = job.result();
  EXPECT_TRUE(same_bits(piece(after, 0, 2), piece(whole, 0, 2)));
  EXPECT_TRUE(same_bits(piece(after, 1, 2), piece(before, 1, 2)));
  EXPECT_GE(job.reports()[1].iterations, 1);
  EXPECT_EQ(job.reports()[2].iterations, -1);
}

TEST_P(SmallHostArrays, AreCheckedLikeAnyOthers) {
  const Plan plan(backend(), spec());
  SpoiltCall call(plan, Op::kForward, from_host({.batch = 2}));
  EXPECT_TRUE(call.is_refused([](auto& parts) { parts.in = nullptr; }, {"in", "NULL"}));
  EXPECT_TRUE(call.is_refused([](auto& parts) { parts.in = parts.out; }, {"overlaps"}));
  if (backend() == HEALFFT_BACKEND_CUDA) {
    const Buffer on_device(backend(), 1 << 16);
    EXPECT_TRUE(call.is_refused([&](auto& parts) { parts.in = on_device.data(); }, {"in", "device"}));
    EXPECT_TRUE(call.is_refused([](auto& parts) { parts.fields.flags = 0; }, {"in", "HOST_ARRAYS"}));
  }
  EXPECT_TRUE(call.still_works());
}

// A batch of several slices, the last of them short, whose copies have many pieces.
HEALFFT_SUITE(LargeHostBatch, on_cuda({{"long_items", {.nside = 512, .lmax = 700}, 11},
                                       {"short_items", {.nside = 8, .lmax = 20, .precision = HEALFFT_F32}, 40'001},
                                       {"one_thread", {.nside = 256, .lmax = 300, .spin = 2, .threads = 1}, 19}}));

TEST_P(LargeHostBatch, MatchesTheDeviceAndRepeatsItself) {
  const Plan plan(backend(), spec());
  const int64_t batch = GetParam().batch;
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const Values input = random_input(spec(), op, batch);
    Call call{.batch = batch, .in_gap = 3, .out_gap = 1, .l_factors = random_values(spec().lmax + 1, 2)};
    if (op == Op::kInverse) {
      call.flags = HEALFFT_ACCUMULATE;
      call.initial_output = random_values(batch * output_shape(spec(), op).scalars(), 3);
    }
    const Values staged = plan.run(op, input, from_host(call));
    EXPECT_LE(relative_error(staged, plan.run(op, input, call)), error_bound(spec()));
    EXPECT_TRUE(same_bits(staged, plan.run(op, input, from_host(call))));
  }
}

TEST_P(LargeHostBatch, DrawsWhatTheDeviceDraws) {
  const Plan plan(backend(), spec());
  for (const int32_t per_item : {0, 1}) {
    SpectraCall call = random_call(spec(), Function::kSynalm, {.batch = 4 * GetParam().batch});
    call.draw.first_item = 5;
    call.draw.spectra_per_item = per_item;
    call.input = random_spectra(spec(), call.input_items());
    call.input[call.input.size() - 1] = NAN;
    const SpectraJob on_device(plan, call);
    call.call = from_host(call.call);
    const SpectraJob staged(plan, call);
    check(invoke(on_device.arguments()));
    check(invoke(staged.arguments()));
    EXPECT_TRUE(same_bits(staged.result(), on_device.result()));
    EXPECT_EQ(staged.status(), on_device.status());
    EXPECT_EQ(staged.status().back(), spec().lmax + 1);
  }
}

HEALFFT_SUITE(SharedPlanHostArrays, on_both({{"", {.nside = 128, .lmax = 64, .threads = 1}}}));

TEST_P(SharedPlanHostArrays, ServeSeveralThreads) {
  const Plan plan(backend(), spec());
  std::array<std::jthread, 4> threads;
  for (uint64_t seed = 0; seed < threads.size(); ++seed) {
    threads.at(seed) = std::jthread([&, seed] {
      const Values alm = random_alm(spec(), 1, seed);
      const Values expected = plan.run(Op::kInverse, alm);
      for (int round = 0; round < 3; ++round)
        EXPECT_TRUE(same_bits(plan.run(Op::kInverse, alm, from_host({})), expected));
    });
  }
}

#ifdef HEALFFT_TEST_CUDA
HEALFFT_SUITE(ExclusiveHostBatch, on_cuda({{"", {.nside = 1024, .lmax = 256}, 24}}));

TEST_P(ExclusiveHostBatch, MayExceedTheFreeMemory) {
  const Plan plan(backend(), spec());
  const int64_t batch = GetParam().batch;
  const Values alm = random_alm(spec());
  const Values expected = plan.run(Op::kInverse, alm);
  const Values input = multiples_of(alm, batch);
  Job job(plan, Op::kInverse, input, from_host({.batch = batch}));
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total));
  const Buffer most_of_it(backend(), free - job.output().buffer().size() / 2);
  job.enqueue();
  const Values last = copy_of(piece(job.result(), batch - 1, batch));
  EXPECT_LE(relative_error(last, scaled(expected, item_factor(batch - 1))), error_bound(spec()));
}
#endif

}  // namespace
}  // namespace healfft_test
