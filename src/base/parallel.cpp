// Which threads run a parallel loop. OpenMP's spin for about 10 ms after it, which suits a program whose own loops they
// also run. In any other, such as Python, they would take the cores from the next library's threads, and only the whole
// process can be told not to spin. There, helpers of our own run the loop.
#include "src/base/parallel.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace healfft::core {
namespace {

using Work = std::function<void(int32_t)>;

// Bridges the gap between two loops of a call, or two calls of a loop. A thread spins meanwhile: on a busy machine,
// one yield would cost it a whole time slice.
constexpr std::chrono::microseconds kWakeful{100};

// Under OMP_PROC_BIND the caller is bound to one place, which a new thread would inherit.
cpu_set_t every_place() {
  cpu_set_t cpus{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cpus);
  }
  return cpus;
}

// A thread that lasts as long as the process. It has one employer at a time.
class Helper {
 public:
  Helper() {
    const cpu_set_t cpus = every_place();
    std::thread([this, cpus] {
      if (CPU_COUNT(&cpus) > 0) sched_setaffinity(0, sizeof cpus, &cpus);
      serve();
    }).detach();
  }

  void offer(const Work& work, int32_t thread) {
    work_ = &work;
    thread_ = thread;
    announce(State::kOffered);
  }

  // Withdraws the offer, or waits for the work if it was taken.
  void dismiss() {
    if (!leave_offer_for(State::kIdle)) await(State::kIdle);
  }

 private:
  enum class State { kIdle, kOffered, kWorking };

  [[noreturn]] void serve() {
    while (true) {
      await(State::kOffered);
      if (!leave_offer_for(State::kWorking)) continue;
      (*work_)(thread_);
      announce(State::kIdle);
    }
  }

  bool leave_offer_for(State next) {
    State expected = State::kOffered;
    return state_.compare_exchange_strong(expected, next);
  }

  void announce(State next) {
    {
      const std::scoped_lock lock(mutex_);
      state_ = next;
    }
    changed_.notify_all();
  }

  // Any notice starts a new wakeful spell: an offer that was withdrawn is a sign of more to come.
  void await(State wanted) {
    while (state_ != wanted) {
      const auto bedtime = std::chrono::steady_clock::now() + kWakeful;
      while (std::chrono::steady_clock::now() < bedtime) {
        if (state_ == wanted) return;
      }
      std::unique_lock lock(mutex_);
      if (state_ != wanted) changed_.wait(lock);
    }
  }

  std::atomic<State> state_ = State::kIdle;
  const Work* work_ = nullptr;
  int32_t thread_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

class HelperPool {
 public:
  void share(int32_t threads, const Work& work) {
    std::list<Helper> hired = hire(threads - 1);
    int32_t thread = 0;
    for (Helper& helper : hired) helper.offer(work, ++thread);
    work(0);
    for (Helper& helper : hired) helper.dismiss();
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), hired);
  }

 private:
  std::list<Helper> hire(int32_t count) {
    std::list<Helper> hired;
    const std::scoped_lock lock(mutex_);
    try {
      while (std::ssize(idle_) < count) idle_.emplace_back();
    } catch (const std::exception&) {
      count = static_cast<int32_t>(idle_.size());  // Fewer threads give the same result.
    }
    hired.splice(hired.end(), idle_, idle_.begin(), std::next(idle_.begin(), count));
    return hired;
  }

  std::mutex mutex_;
  std::list<Helper> idle_;
};

HelperPool* pool = new HelperPool;  // Never destroyed, since its threads never end.

// A forked child has neither our helpers nor the OpenMP workers of its one thread, and GNU OpenMP would wait for those
// forever. This is registered at load time, since they may be the workers of the program's own loops.
thread_local bool survived_a_fork = false;
[[maybe_unused]] const int kRegistered = pthread_atfork(nullptr, nullptr, [] {
  survived_a_fork = true;
  pool = new HelperPool;
});

// Whether our OpenMP runtime is among the program's global symbols, as it is if the program was linked to it.
bool program_shares_openmp() {
  static const bool shares =
      dlsym(dlopen(nullptr, RTLD_LAZY), "omp_get_thread_num") == reinterpret_cast<void*>(&omp_get_thread_num);
  return shares;
}

}  // namespace

void share_work(int32_t threads, const Work& work) {
  if (survived_a_fork || !(program_shares_openmp() || omp_in_parallel())) {
    return pool->share(std::min(threads, omp_get_thread_limit()), work);
  }
#pragma omp parallel num_threads(threads)
  work(omp_get_thread_num());
}

}  // namespace healfft::core
