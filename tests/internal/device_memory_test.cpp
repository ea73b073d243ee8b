// Fails each device allocation in turn. The linker sends the library's calls through the wrappers here.
#include "support/checks.h"
#include "support/device.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace {

int64_t allocations_before_failure = -1;  // negative: none fails
int64_t live_allocations = 0;

bool fails_now() {
  if (allocations_before_failure < 0) return false;
  return allocations_before_failure-- == 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses these names
extern "C" {

cudaError_t __real_cudaMalloc(void** memory, size_t bytes);
cudaError_t __real_cudaFree(void* memory);
cudaError_t __real_cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream);

cudaError_t __wrap_cudaMalloc(void** memory, size_t bytes) {
  if (fails_now()) return cudaErrorMemoryAllocation;
  ++live_allocations;
  return __real_cudaMalloc(memory, bytes);
}

cudaError_t __wrap_cudaFree(void* memory) {
  if (memory != nullptr) --live_allocations;
  return __real_cudaFree(memory);
}

cudaError_t __wrap_cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return fails_now() ? cudaErrorMemoryAllocation : __real_cudaMallocFromPoolAsync(memory, bytes, pool, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace healfft_test {
namespace {

HEALFFT_SUITE(
    DeviceMemory,
    on_cuda({{"tqu", {.nside = 8, .lmax = 130, .field = HEALFFT_FIELD_TQU, .spin = 2}},
             {"batched", {.nside = 5, .lmax = 9, .strategy = HEALFFT_RINGS_BATCHED}},
             {"points", at_points({.lmax = 9, .spin = 2}, mixed_points(30))},
             {"rotation", as_rotation({.lmax = 9})},
             {"interpolated",
              on_grid({.lmax = 9, .spin = 2},
                      with_shuffled_offsets(with_any_phi0s(named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 11, 19)), 2))}}));

TEST_P(DeviceMemory, EachPlanningAllocationMayFail) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  const int64_t live_before = live_allocations;
  healfft_plan* plan = nullptr;
  int64_t failures = 0;
  for (;; ++failures) {
    allocations_before_failure = failures;
    const healfft_status status = healfft_plan_create(&desc, &plan);
    const bool failed = allocations_before_failure < 0;
    allocations_before_failure = -1;
    if (!failed) break;
    ASSERT_TRUE(is_refusal(status, {"bytes"}, HEALFFT_ERROR_OUT_OF_MEMORY)) << "allocation " << failures;
    ASSERT_EQ(plan, nullptr);
    ASSERT_EQ(live_allocations, live_before) << "allocation " << failures;
  }
  EXPECT_GT(failures, 10);
  ASSERT_NE(plan, nullptr);
  {
    Plan made(desc, plan);
    made.set_points(spec().points);
    expect_matches_reference(made, operators_of(spec()).front());
  }
  EXPECT_EQ(live_allocations, live_before);
}

TEST_P(DeviceMemory, BorrowingAWorkspaceMayFail) {
  const Plan plan(backend(), spec());
  const Op op = operators_of(spec()).front();
  const Values input = random_input(spec(), op);
  Job job(plan, op, input);
  job.call().workspace = nullptr;
  allocations_before_failure = 0;
  EXPECT_TRUE(is_refusal(invoke(job.arguments()), {"bytes"}, HEALFFT_ERROR_OUT_OF_MEMORY));
  allocations_before_failure = -1;
  synchronize(backend(), nullptr);
  EXPECT_TRUE(job.output().buffer().is_clear());
  expect_matches_reference(plan, op);
}

HEALFFT_SUITE(PointMemory, on_cuda());

TEST_P(PointMemory, ASetAndTheWorkspaceOfItsFillMayFail) {
  const Plan plan(backend(), at_points({.lmax = 9}, mixed_points(30)));
  healfft_points* refused = nullptr;
  allocations_before_failure = 0;
  EXPECT_TRUE(is_refusal(healfft_points_create(nullptr, plan.get(), 30, nullptr, 0, &refused), {"bytes"},
                         HEALFFT_ERROR_OUT_OF_MEMORY));
  allocations_before_failure = -1;
  EXPECT_EQ(refused, nullptr);

  const PointSet set(plan.get(), backend(), *plan.spec().points, {.workspace = Workspace::kNone});
  allocations_before_failure = 0;
  EXPECT_TRUE(is_refusal(invoke(set.arguments()), {"bytes"}, HEALFFT_ERROR_OUT_OF_MEMORY));
  allocations_before_failure = -1;
  check(set.fill());
  expect_operators_match_reference(plan, {.points = set.get()});
}

}  // namespace
}  // namespace healfft_test
