// healfft_mpi_alm2cl gives every rank the whole spectra.
#include "reference/spectra.h"

#include "mpi/split_plan.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

struct SplitSpectraJob {
  SplitSpectraJob(const SplitPlan& split, const SpectraCall& whole)
      : plan(split),
        first(plan, plan.share_shape(Kind::kAlm), whole.call, whole.call.in_gap),
        second(plan, plan.share_shape(Kind::kAlm), whole.call, whole.call.in_gap),
        cl(plan.backend(),
           {HEALFFT_F64, whole.output_shape(plan.spec()).scalars(), whole.call.batch, whole.call.out_gap},
           whole.call.placement) {
    if (first.pointer() != nullptr) first.write(plan.share_of(Kind::kAlm, whole.input));
    if (second.pointer() != nullptr && !whole.second.empty()) {
      second.write(plan.share_of(Kind::kAlm, whole.second));
      other = second.pointer();
    }
    if (!whole.call.initial_output.empty()) cl.write(whole.call.initial_output);
    call.flags = whole.call.flags;
    call.batch = whole.call.batch;
    call.in_stride = first.stride();
    if (whole.call.out_gap != 0) call.out_stride = whole.output_shape(plan.spec()).scalars() + whole.call.out_gap;
    add_workspace(plan, whole.call, call, workspace);
  }

  healfft_status run() {
    return healfft_mpi_alm2cl(nullptr, plan.get(), first.pointer(), other,
                              reinterpret_cast<double*>(cl.buffer().data()), &call);
  }

  const SplitPlan& plan;
  ShareArray first;
  ShareArray second;
  std::optional<Buffer> workspace;
  Array cl;
  const void* other = nullptr;
  healfft_call call = healfft_default_call();
};

SpectraCall random_spectra_call(const Spec& spec, const Call& call, bool is_cross) {
  SpectraCall whole = random_call(spec, Function::kAlm2cl, call);
  whole.second = is_cross ? random_alm(spec, call.batch, 7) : Values{};
  return whole;
}

void expect_whole_spectra(const SplitPlan& plan, const Call& call, bool is_cross) {
  const SpectraCall whole = random_spectra_call(plan.spec(), call, is_cross);
  SplitSpectraJob job(plan, whole);
  check(job.run());
  const Values spectra = job.cl.read();
  EXPECT_LE(relative_error(spectra, reference::result_of(plan.spec(), whole)),
            plan.spec().precision == HEALFFT_F32 ? 1e-6 : 1e-14)
      << whole;
  EXPECT_TRUE(same_bits(spectra, from_rank(0, spectra)));
}

HEALFFT_SUITE(
    SmallSplitSpectra,
    on_both({{"idle_ranks", {.nside = 1, .lmax = 1}},
             {"tqu", {.nside = 2, .lmax = 70, .mmax = 61, .field = HEALFFT_FIELD_TQU, .spin = 2}},
             {"f32",
              {.nside = 2, .lmax = 9, .precision = HEALFFT_F32, .spin = 1, .layout = HEALFFT_ALM_REAL_PACKED}}}));

TEST_P(SmallSplitSpectra, MatchTheReference) {
  const SplitPlan plan(backend(), spec());
  expect_whole_spectra(plan, {.workspace = Workspace::kNone}, false);
  const Call call = {.flags = HEALFFT_ACCUMULATE, .batch = 3, .in_gap = 2, .out_gap = world_rank() % 3};
  expect_whole_spectra(plan, call, true);
  expect_whole_spectra(plan, world_rank() % 2 == 0 ? from_host(call) : call, true);
}

HEALFFT_SUITE(SmallSpectraBatch, on_both({{"", {.nside = 1, .lmax = 999, .mmax = 1}}}));

TEST_P(SmallSpectraBatch, GoesInSeveralParts) {
  expect_whole_spectra(SplitPlan(backend(), spec()), {.batch = 140, .out_gap = world_rank() % 2}, true);
}

HEALFFT_SUITE(BadSplitSpectra, on_both({{"", {.nside = 1, .lmax = 9}}}));

TEST_P(BadSplitSpectra, ArgumentsThatAreWrongOrDiffer) {
  const SplitPlan plan(backend(), spec());
  const auto expect_blamed = [&](const std::function<void(SplitSpectraJob&)>& spoil, const std::string& word) {
    SplitSpectraJob job(plan, random_spectra_call(spec(), {.batch = 2}, true));
    if (world_rank() == last_rank()) spoil(job);
    EXPECT_TRUE(is_refusal_everywhere(job.run(), {rank_name(last_rank()), word}));
    EXPECT_TRUE(job.cl.buffer().is_clear());
  };
  expect_blamed([](SplitSpectraJob& job) { job.call.flags = HEALFFT_ZERO_UNSEEN; }, "flags");
  expect_blamed([](SplitSpectraJob& job) { job.call.out_stride = 1; }, "out_stride");
  if (world_size() == 1) return;
  expect_blamed([](SplitSpectraJob& job) { job.call.batch = 1; }, "batch");
  expect_blamed([](SplitSpectraJob& job) { job.other = nullptr; }, "other");
}

}  // namespace
}  // namespace healfft_test
