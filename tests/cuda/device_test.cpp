// The caller's device, context and pending error are as they were.
#include <dlfcn.h>

#include <future>

#include "support/checks.h"
#include "support/device.h"
#include "support/refusal.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr Spec kSht = {.nside = 16, .lmax = 32};

// Looked up at run time, so that the tests start on a machine with no driver.
template <class... Parameters>
void call_driver(const char* name, Parameters... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver == nullptr ? nullptr : dlsym(driver, name);
  if (function == nullptr || reinterpret_cast<int (*)(Parameters...)>(function)(arguments...) != 0) {
    throw std::runtime_error(std::string(name) + " failed");
  }
}

void* current_context() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

int current_device() {
  int device = -1;
  check_cuda(cudaGetDevice(&device));
  return device;
}

// Runs `work` in a new thread, so that a failure cannot leave a context or device current for later tests.
void in_new_thread(const std::function<void()>& work) { std::async(std::launch::async, work).get(); }

// A context on device 0 that is not the primary one. It is current once made.
std::shared_ptr<void> make_own_context() {
  void* context = nullptr;
  call_driver("cuCtxCreate_v2", &context, 0U, 0);
  return {context, [](void* own) { call_driver("cuCtxDestroy_v2", own); }};
}

HEALFFT_SUITE(Devices, on_cuda());

TEST_P(Devices, PendingErrorStaysTheCallers) {
  const Values map = random_input(kSht, Op::kSolve);
  Plan plan(backend(), kSht);
  Job transform(plan, Op::kForward, map, {.workspace = Workspace::kNone});
  Job solve(plan, Op::kSolve, map);
  Arguments refused = transform.arguments();
  refused.in = map.data();

  ASSERT_EQ(cudaSetDevice(1000), cudaErrorInvalidDevice);
  EXPECT_EQ(healfft_backend_available(backend()), 1);
  Plan(backend(), kSht).destroy();
  transform.enqueue();
  solve.enqueue();
  EXPECT_EQ(invoke(refused), HEALFFT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);

  EXPECT_EQ(invoke(refused), HEALFFT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_TRUE(same_bits(transform.result(), plan.run(Op::kForward, map)));
}

TEST_P(Devices, ThreadWithNoContextIsLeftWithNone) {
  Plan plan(backend(), kSht);
  const Values map = random_input(kSht, Op::kForward);
  const Values expected = plan.run(Op::kForward, map);
  Job job(plan, Op::kForward, map, {.workspace = Workspace::kNone});
  in_new_thread([&] {
    ASSERT_EQ(current_context(), nullptr);
    Plan(backend(), kSht).destroy();
    EXPECT_EQ(current_context(), nullptr) << "after planning";
    job.enqueue();
    EXPECT_EQ(current_context(), nullptr) << "after a call";
    plan.destroy();
    EXPECT_EQ(current_context(), nullptr) << "after destroying";
  });
  EXPECT_TRUE(same_bits(job.result(), expected));
}

TEST_P(Devices, CallersOwnContextStaysCurrent) {
  Plan primary_plan(backend(), kSht);
  const Values map = random_input(kSht, Op::kForward);
  const Values expected = primary_plan.run(Op::kForward, map);
  const Stream primary_stream(backend());
  Job primary_job(primary_plan, Op::kForward, map);
  in_new_thread([&] {
    const std::shared_ptr<void> own = make_own_context();
    primary_job.enqueue(primary_stream.get());
    EXPECT_EQ(current_context(), own.get()) << "after a call to a plan of the primary context";
    primary_plan.destroy();
    EXPECT_EQ(current_context(), own.get()) << "after destroying it";

    // This plan, its arrays and its stream all belong to the caller's context.
    const Plan plan(backend(), kSht);
    EXPECT_EQ(current_context(), own.get()) << "after planning";
    const Stream stream(backend());
    for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
      Job job(plan, Op::kForward, map, {.workspace = workspace});
      job.enqueue(stream.get());
      EXPECT_EQ(current_context(), own.get()) << "after a call";
      EXPECT_TRUE(same_bits(job.result(stream.get()), expected));
    }
  });
  EXPECT_TRUE(same_bits(primary_job.result(primary_stream.get()), expected));
}

TEST_P(Devices, ExplicitOrdinal) {
  healfft_plan_desc desc = to_desc(kSht, backend());
  desc.device = current_device();
  const Plan plan(desc);
  EXPECT_EQ(plan.query(HEALFFT_QUERY_DEVICE), desc.device);
  expect_matches_reference(plan, Op::kForward);
  EXPECT_EQ(current_device(), desc.device);
}

TEST_P(Devices, PlanOnASecondGpu) {
  if (gpu_count() < 2) GTEST_SKIP() << "needs two GPUs";
  in_new_thread([] {
    check_cuda(cudaSetDevice(0));
    healfft_plan_desc desc = to_desc(kSht, backend());
    desc.device = 1;
    const Plan plan(desc);
    EXPECT_EQ(plan.query(HEALFFT_QUERY_DEVICE), 1);
    EXPECT_EQ(current_device(), 0);
    const Buffer on_first_gpu(backend(), 1 << 20);

    check_cuda(cudaSetDevice(1));
    EXPECT_EQ(Plan(backend(), kSht).query(HEALFFT_QUERY_DEVICE), 1);
    expect_operators_match_reference(plan);
    SpoiltCall call(plan, Op::kForward);
    EXPECT_TRUE(call.is_refused([&](SpoiltCall::Parts& parts) { parts.in = on_first_gpu.data(); }, {"in"}));
    EXPECT_TRUE(call.is_refused([&](SpoiltCall::Parts& parts) { parts.out = on_first_gpu.data(); }, {"out"}));
    EXPECT_TRUE(call.still_works());

    const Values map = random_input(kSht, Op::kForward);
    Job job(plan, Op::kForward, map, {.workspace = Workspace::kNone});
    check_cuda(cudaSetDevice(0));
    job.enqueue();
    EXPECT_EQ(current_device(), 0);
    check_cuda(cudaSetDevice(1));
    const Values output = job.result();
    EXPECT_TRUE(same_bits(output, plan.run(Op::kForward, map)));
  });
}

}  // namespace
}  // namespace healfft_test
