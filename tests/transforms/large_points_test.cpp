// Points at sizes that users run, against direct sums at a sample of them.
#include <algorithm>
#include <cstring>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// The batch is the number of points.
HEALFFT_SUITE(LargePoints,
              on_both({{"l1400", {.lmax = 1400, .tolerance = 1e-10}, 200000},
                       {"spin2_l700", {.lmax = 700, .spin = 2}, 100000}},
                      {{"scalar", {.lmax = 4096, .tolerance = 1e-10}, 20000000},
                       {"tightest", {.lmax = 4096}, 5000000},
                       {"f32", {.lmax = 4096, .precision = HEALFFT_F32}, 5000000},
                       {"spin2", {.lmax = 4096, .spin = 2, .tolerance = 1e-10}, 5000000},
                       {"spin3", {.lmax = 4096, .spin = 3}, 1000000},
                       {"tqu", {.lmax = 4096, .field = HEALFFT_FIELD_TQU, .spin = 2, .tolerance = 1e-7}, 5000000}}));

// The adjoint of values that are zero elsewhere has a cheap reference; the dot product then covers every point.
TEST_P(LargePoints, MatchSamplesAndAreAdjoint) {
  const PointList sampled = mixed_points(22);
  const PointList rest =
      joined(random_points(GetParam().batch / 2, 2), clustered_points(GetParam().batch / 2, 1, 6.27, 0.02));
  const Spec few = at_points(spec(), sampled);
  const Plan plan(backend(), at_points(spec(), joined(with_rotations(rest), sampled)));
  const int64_t components = map_shape(few).components;

  const Values alm = random_alm(few);
  const Values all = plan.run(Op::kInverse, alm);
  Values picked;
  Values sparse(all.size());
  for (int64_t c = 0; c < components; ++c) {
    const View last = piece(all, c, components).last(sampled.size());
    picked.insert(picked.end(), last.begin(), last.end());
    std::ranges::copy(last, sparse.begin() + (last.data() - all.data()));
  }
  EXPECT_LE(relative_error(picked, reference::apply(few, Op::kInverse, alm)), error_bound(few));

  const int64_t lmax = few.lmax;
  const reference::Entries sums =
      reference::evaluate(few, Op::kInverseAdjoint, picked, {.orders = {0, 1, 2, 3, 77, lmax / 2, lmax - 50, lmax}});
  EXPECT_LE(relative_error(sums.pick_from(plan.run(Op::kInverseAdjoint, sparse)), sums.values), error_bound(few));
  expect_adjoint_pairs(plan);
}

HEALFFT_SUITE(LargePointsMemory, on_both({{"1e10", {.lmax = 4096, .tolerance = 1e-10}}},
                                         {{"1e7", {.lmax = 4096, .tolerance = 1e-7}}, {"tightest", {.lmax = 4096}}}));

TEST_P(LargePointsMemory, IsFourGibibytesAndThirtyTwoBytesAPoint) {
  constexpr int64_t kCount = 12L * 2048 * 2048;
  const Plan plan(backend(), at_points(spec(), {}));
  size_t set_bytes = 0;
  size_t setting_bytes = 0;
  check(healfft_points_size(plan.get(), kCount, &set_bytes, &setting_bytes));
  EXPECT_LE(set_bytes, 32U * kCount);

  healfft_points* points = nullptr;
  check(healfft_points_create(nullptr, plan.get(), kCount, nullptr, 0, &points));
  healfft_call call = healfft_default_call();
  call.points = points;
  size_t call_bytes = 0;
  EXPECT_EQ(healfft_workspace_size(plan.get(), &call, &call_bytes), HEALFFT_SUCCESS);
  check(healfft_points_destroy(nullptr, points));
  EXPECT_LE(plan.query(HEALFFT_QUERY_PLAN_BYTES) + std::max(call_bytes, setting_bytes), size_t{4} << 30U);
}

// Floats, made by copies within the back end's memory.
class RepeatedBlock : public Buffer {
 public:
  RepeatedBlock(int32_t backend, View block, int64_t repeats)
      : Buffer(backend, repeats * block.size() * sizeof(float)) {
    const std::vector<float> floats(block.begin(), block.end());
    copy_bytes(backend, data(), floats.data(), floats.size() * sizeof(float));
    for (size_t filled = floats.size() * sizeof(float); filled < size(); filled *= 2) {
      copy_bytes(backend, data() + filled, data(), std::min(filled, size() - filled));
    }
  }
};

// Of the blocks of floats that make up the buffer.
double worst_relative_error(int32_t backend, const Buffer& buffer, View expected) {
  constexpr size_t kBlocksAtATime = 4096;
  const size_t block_bytes = expected.size() * sizeof(float);
  std::vector<float> floats(kBlocksAtATime * expected.size());
  Values errors;
  for (size_t done = 0; done < buffer.size(); done += kBlocksAtATime * block_bytes) {
    const size_t bytes = std::min(kBlocksAtATime * block_bytes, buffer.size() - done);
    copy_bytes(backend, floats.data(), buffer.data() + done, bytes);
    for (size_t block = 0; block < bytes / block_bytes; ++block) {
      const float* first = floats.data() + block * expected.size();
      const bool is_new = block == 0 || std::memcmp(first, floats.data(), block_bytes) != 0;
      if (is_new) errors.push_back(relative_error(Values(first, first + expected.size()), expected));
    }
  }
  return max_magnitude(errors);
}

// Each of a few places comes many times, so one small reference serves every point.
void expect_repeated_points_match(int32_t backend, int64_t least_count) {
  const Spec block =
      at_points({.lmax = 20, .precision = HEALFFT_F32, .tolerance = 1e-5}, as_floats(random_points(1009)));
  const int64_t repeats = least_count / block.pixel_count() + 1;
  const int64_t count = repeats * block.pixel_count();
  const Plan plan(backend, block);
  const RepeatedBlock positions(backend, block.points->positions, repeats);
  size_t bytes = 0;
  healfft_call call = healfft_default_call();
  check(healfft_points_size(plan.get(), count, &bytes, &call.workspace_bytes));
  const Buffer memory(backend, bytes);
  healfft_points* made = nullptr;
  check(healfft_points_create(nullptr, plan.get(), count, memory.data(), bytes, &made));
  const std::shared_ptr<healfft_points> points(made, [](healfft_points* set) { healfft_points_destroy(nullptr, set); });
  const auto fill = [&] {
    const Buffer workspace(backend, call.workspace_bytes);
    call.workspace = workspace.data();
    const healfft_status status = healfft_points_set(nullptr, made, HEALFFT_F32, positions.data(), nullptr, &call);
    return status != HEALFFT_SUCCESS ? status : healfft_points_check(nullptr, made);
  };
  check(fill());

  const Values alm = random_alm(block);
  Job synthesis(plan, Op::kInverse, alm, {.points = made});
  Buffer values(backend, count * sizeof(float));
  values.clear();
  Arguments arguments = synthesis.arguments();
  arguments.out = values.data();
  check(invoke(arguments));
  const Values expected = reference::apply(block, Op::kInverse, alm);
  EXPECT_LE(worst_relative_error(backend, values, expected), error_bound(block));

  Job adjoint(plan, Op::kInverseAdjoint, expected, {.points = made});
  arguments = adjoint.arguments();
  arguments.in = values.data();
  check(invoke(arguments));
  const Values sums = scaled(reference::apply(block, Op::kInverseAdjoint, expected), static_cast<double>(repeats));
  EXPECT_LE(relative_error(adjoint.result(), sums), 2 * error_bound(block));  // Its input has the synthesis's error.
  EXPECT_TRUE(memory.guards_intact() && values.guards_intact());

  const float bad = -1;
  copy_bytes(backend, positions.data() + 2 * (count - 2) * sizeof bad, &bad, sizeof bad);
  EXPECT_TRUE(is_refusal(fill(), {"point", std::to_string(count - 2)}));
}

HEALFFT_SUITE(LargePointCount, on_both());
TEST_P(LargePointCount, FiveMillion) { expect_repeated_points_match(backend(), 5000000); }

// Takes about 40 GiB.
HEALFFT_SUITE(HugePointCount, on_cuda());
TEST_P(HugePointCount, PastTwoToTheThirty) { expect_repeated_points_match(backend(), (1L << 30) + 1000000); }

}  // namespace
}  // namespace healfft_test
