// The host's one parallel loop.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

namespace healfft::core {

// For work that gains nothing from more threads than the process has CPUs. A request of 0 is OpenMP's default.
inline int32_t usable_threads(int32_t requested) {
  return std::min(requested > 0 ? requested : omp_get_max_threads(), omp_get_num_procs());
}

// Calls work(0) on this thread, and work(1) to work(threads - 1) on those others that come in time to help.
void share_work(int32_t threads, const std::function<void(int32_t)>& work);

// Calls body(task, thread) for each task, with thread < threads. A task's result must not depend on its thread,
// and body must neither throw nor allocate.
template <class Body>
void parallel_for(int32_t threads, int64_t tasks, Body body) {
  const auto used = static_cast<int32_t>(std::min<int64_t>(threads, tasks));
  if (used <= 1) {
    for (int64_t task = 0; task < tasks; ++task) body(task, 0);
    return;
  }
  // Runs of tasks keep neighbours on one core, and still leave enough runs to even out the load.
  constexpr int64_t kRunsPerThread = 16;
  const int64_t run = std::max<int64_t>(1, tasks / (kRunsPerThread * used));
  std::atomic<int64_t> taken = 0;
  const auto work = [&](int32_t thread) {
    for (int64_t first = taken.fetch_add(run); first < tasks; first = taken.fetch_add(run)) {
      for (int64_t task = first; task < std::min(first + run, tasks); ++task) body(task, thread);
    }
  };
  share_work(used, std::cref(work));
}

}  // namespace healfft::core
