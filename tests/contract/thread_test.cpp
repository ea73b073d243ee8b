// Plans under many threads. SharedPlan uses threads = 1 throughout, since libgomp gives TSan false reports.
#include <functional>
#include <future>
#include <latch>
#include <list>

#include "support/checks.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int kThreads = 8;

void run_in_threads(const std::function<void(int thread)>& work) {
  std::vector<std::future<void>> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.push_back(std::async(std::launch::async, work, thread));
  for (std::future<void>& thread : threads) thread.get();
}

// A call, and the bits that it gave with nothing else running.
struct Task {
  Task(const Plan& plan, Op op, uint64_t seed, const Call& call)
      : input(random_input(plan.spec(), op, call.batch, seed)), job(plan, op, input, call) {
    job.enqueue();
    serial = job.result();
  }

  bool output_is_serial() {
    Values output(serial.size());
    job.output().buffer().download(output.data());
    job.output().buffer().clear();
    return same_bits(output, serial);
  }

  Values input;
  Job job;
  Values serial;
};

Cases shared_plans() {
  return {{"scalar", {.nside = 16, .lmax = 40, .threads = 1}},
          {"tqu", {.nside = 16, .lmax = 20, .field = HEALFFT_FIELD_TQU, .spin = 2, .threads = 1}},
          {"points", at_points({.lmax = 20, .spin = 1, .threads = 1, .tolerance = 1e-6}, mixed_points(500))},
          {"rings",
           {.transform = HEALFFT_TRANSFORM_RING_FFT,
            .nside = 16,
            .mmax = 40,
            .strategy = HEALFFT_RINGS_BATCHED,
            .threads = 1}}};
}

HEALFFT_SUITE(SharedPlan, on_both(shared_plans()));

// Arrays are made beforehand: allocating and freeing them would make the streams take turns.
TEST_P(SharedPlan, EightThreadsGetTheBitsOfASerialRun) {
  constexpr int kTasks = 5;
#ifdef __SANITIZE_THREAD__
  constexpr int kRounds = 3;  // TSan sees a race without waiting for it to do damage.
#else
  constexpr int kRounds = 1000 / kThreads / kTasks;
#endif
  const Plan plan(backend(), spec());
  const std::vector<Op> operators = operators_of(spec());
  std::array<std::list<Task>, kThreads> tasks;
  for (int i = 0; i < kThreads * kTasks; ++i) {
    const Call call = {.batch = 1 + i % 3, .workspace = i % 7 < 4 ? Workspace::kNanFilled : Workspace::kNone};
    tasks.at(i / kTasks).emplace_back(plan, operators.at(i % operators.size()), i, call);
  }
  std::latch start(kThreads);
  run_in_threads([&](int thread) {
    start.arrive_and_wait();
    const Stream stream(backend());
    for (int round = 0; round < kRounds; ++round) {
      for (Task& task : tasks.at(thread)) task.job.enqueue(stream.get());
      synchronize(backend(), stream.get());
      for (Task& task : tasks.at(thread)) ASSERT_TRUE(task.output_is_serial()) << "round " << round;
    }
  });
}

TEST_P(SharedPlan, WorksWhileOtherPlansComeAndGo) {
  const Plan shared(backend(), spec());
  const Op op = operators_of(spec()).front();
  const Values input = random_input(spec(), op);
  const Values serial = shared.run(op, input);
  run_in_threads([&](int thread) {
    const Stream stream(backend());
    for (int round = 0; round < 6; ++round) {
      std::optional<Plan> own;
      if (thread % 2 == 0) own.emplace(backend(), spec());
      Job job(own ? *own : shared, op, input);
      job.enqueue(stream.get());
      ASSERT_TRUE(same_bits(job.result(stream.get()), serial)) << "round " << round;
    }
  });
}

HEALFFT_SUITE(ThreadCount, on_cpu({{"few_rings", unchecked({.nside = 2, .lmax = 9})},
                                   {"scalar", {.nside = 37, .lmax = 100}},
                                   {"tqu", {.nside = 32, .lmax = 70, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                                   {"complex", {.nside = 16, .lmax = 40, .field = HEALFFT_FIELD_COMPLEX, .spin = 3}},
                                   {"resampled", {.nside = 256, .lmax = 60}}}));

TEST_P(ThreadCount, DoesNotChangeTheBits) {
  Spec variant = spec();
  Call call = {.batch = 2, .iterations = 1};
  call.solve.max_iterations = 2;
  for (const Op op : {Op::kForward, Op::kForwardAdjoint, Op::kSolve}) {
    const Values input = random_input(variant, op, call.batch);
    variant.threads = 1;
    const Values serial = Plan(backend(), variant).run(op, input, call);
    EXPECT_TRUE(all_finite(serial));
    for (const int32_t threads : {0, 2, 3, 19}) {
      variant.threads = threads;
      EXPECT_TRUE(same_bits(Plan(backend(), variant).run(op, input, call), serial)) << describe(variant, op, call);
    }
  }
}

}  // namespace
}  // namespace healfft_test
