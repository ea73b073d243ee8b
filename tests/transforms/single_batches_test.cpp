// In single arithmetic a GPU scales each field of a batch into FP16's range, and packs a batch in a way of its own.
#include <algorithm>
#include <cmath>
#include <limits>

#include "support/checks.h"
#include "support/sample_calls.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int64_t kHint = 64;

HEALFFT_SUITE(SingleBatches, on_cuda({{"healpix", {.nside = 80, .lmax = 150, .batch_hint = kHint}},
                                      {"spin1", {.nside = 40, .lmax = 90, .spin = 1, .batch_hint = kHint}},
                                      {"spin3", {.nside = 40, .lmax = 70, .spin = 3, .batch_hint = kHint}},
                                      {"dense", on_grid({.lmax = 89, .layout = HEALFFT_ALM_DENSE, .batch_hint = kHint},
                                                        named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 90, 180))}}));

// One for each width of a block, with a last group that is part empty.
constexpr int64_t kBatches[] = {3, 7, 15, 35, 61};

double unit_of(int64_t item) { return std::pow(1e10, item % 5 - 2); }

Values in_own_units(Values values, int64_t batch) {
  const int64_t size = std::ssize(values) / batch;
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = static_cast<float>(values[i] * unit_of(i / size));
  return values;
}

void expect_each_item_right(const Spec& single, View actual, View expected, int64_t batch) {
  for (int64_t item = 0; item < batch; ++item) {
    EXPECT_LE(relative_error(piece(actual, item, batch), piece(expected, item, batch)), error_bound(single))
        << "item " << item << " of " << batch;
  }
}

TEST_P(SingleBatches, EachFieldHasItsOwnUnits) {
  const Spec single = in_single_arithmetic(spec());
  const Plan exact(backend(), spec());
  const Plan plan(backend(), single);
  for (const int64_t batch : kBatches) {
    for (const Op op : {Op::kForward, Op::kInverse}) {
      const Values input = in_own_units(random_input(single, op, batch), batch);
      expect_each_item_right(single, plan.run(op, input, {.batch = batch}), exact.run(op, input, {.batch = batch}),
                             batch);
    }
  }
}

// The scale of a sum then changes in each chunk, or never, or once and by much.
TEST_P(SingleBatches, SpectraThatRiseFallAndJump) {
  const Spec single = in_single_arithmetic(spec());
  const Plan exact(backend(), spec());
  const Plan plan(backend(), single);
  const std::vector<int64_t> degrees = degrees_of_scalars(spec());
  const auto size = std::ssize(degrees);
  for (const int64_t batch : {4, 32}) {
    Values alm = random_alm(single, batch);
    for (int64_t i = 0; i < std::ssize(alm); ++i) {
      const double height = static_cast<double>(degrees[i % size]) / static_cast<double>(spec().lmax);
      const double amplitudes[] = {std::pow(1e3, height), std::pow(1e-3, height), height < 0.6 ? 1e-20 : 1e20};
      alm[i] = static_cast<float>(alm[i] * amplitudes[i / size % 3]);
    }
    expect_each_item_right(single, plan.run(Op::kInverse, alm, {.batch = batch}),
                           exact.run(Op::kInverse, alm, {.batch = batch}), batch);
  }
}

TEST_P(SingleBatches, ABadFieldSpoilsNoOther) {
  const Spec single = in_single_arithmetic(spec());
  const Plan plan(backend(), single);
  for (const int64_t batch : {4, 35}) {
    for (const Op op : {Op::kForward, Op::kInverse}) {
      Values input = random_input(single, op, batch);
      const Values clean = plan.run(op, input, {.batch = batch});
      const int64_t size = std::ssize(input) / batch;
      std::fill_n(input.begin(), size, 0.0);
      std::fill_n(input.begin() + size + size / 2, size / 2, std::numeric_limits<double>::quiet_NaN());
      std::fill_n(input.begin() + 2 * size + size / 2, size / 2, std::numeric_limits<double>::infinity());
      const Values spoilt = plan.run(op, input, {.batch = batch});
      EXPECT_EQ(max_magnitude(piece(spoilt, 0, batch)), 0);
      for (const int64_t item : {1, 2}) EXPECT_FALSE(all_finite(piece(spoilt, item, batch)));
      for (int64_t item = 3; item < batch; ++item)
        EXPECT_TRUE(same_bits(piece(spoilt, item, batch), piece(clean, item, batch))) << "item " << item;
    }
  }
}

HEALFFT_SUITE(SingleBatchPacking, on_cuda({{"scalar", {.nside = 10, .lmax = 37, .mmax = 33}},
                                           {"tqu", {.nside = 4, .lmax = 12, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(SingleBatchPacking, EveryLayoutAndOption) {
  for (const int32_t layout : kLayouts) {
    Spec variant = in_single_arithmetic(spec());
    variant.layout = layout;
    const Plan plan(backend(), variant);
    for (Call call : {with_every_option(variant), bare_call(1)}) {
      call.batch = 9;
      expect_operators_match_reference(plan, call);
    }
  }
}

}  // namespace
}  // namespace healfft_test
