// Runs a set of sweeps and reductions, with one thread as a sweep's team or for a reduction's segment.
#pragma once

#include <algorithm>
#include <array>
#include <variant>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/reduction.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "src/base/error.hpp"
#include "src/base/kernels.hpp"
#include "src/base/parallel.hpp"
#include "src/cpu/simd.hpp"

namespace healfft::core {

template <IsSweep Sweep>
void run_job(const Cores& cores, const Sweep& sweep) {
  constexpr int32_t kTasksTogether = 8;  // spreads the cost of dispatch over several short tasks
  const Tasks tasks = sweep.tasks();
  const int64_t bundles = ceil_div(tasks.count, kTasksTogether);
  parallel_for(cores.threads, bundles * tasks.fields, [&](int64_t bundle, int32_t /*thread*/) {
    run_simd_up_to_4(cores.simd_width, [&](auto /*simd*/) {
      alignas(2 * sizeof(double)) std::byte scratch[kMaxTeamScratchBytes];
      const Sweep local = sweep;  // no store can alias a local copy, so its members stay in registers
      const int32_t first = static_cast<int32_t>(bundle % bundles) * kTasksTogether;
      for (int32_t task = first; task < std::min(first + kTasksTogether, tasks.count); ++task) {
        local(SerialTeam{scratch}, task, static_cast<int32_t>(bundle / bundles));
      }
    });
  });
}

template <IsReduction Job>
constexpr int32_t rows_together() {
  if constexpr (requires { Job::kRowsTogether; }) return Job::kRowsTogether;
  return 1;
}

template <IsReduction Job>
void reduce_segments(const Job& job, int32_t item, int32_t first_row) {
  constexpr int32_t kRun = 64;  // summing runs, then their sums, keeps the rounding of a long segment small
  using Values = std::array<decltype(Job::identity()), rows_together<Job>()>;
  const int32_t rows = rows_together<Job>() == 1 ? 1 : std::min(rows_together<Job>(), job.rows() - first_row);
  std::array<int32_t, rows_together<Job>()> lengths{};
  for (int32_t row = 0; row < rows; ++row) lengths[row] = job.length(first_row + row);
  const int32_t longest = std::ranges::max(lengths);
  Values totals;
  totals.fill(Job::identity());
  for (int32_t first = 0; first < longest; first += kRun) {
    Values parts;
    parts.fill(Job::identity());
    for (int32_t i = first; i < lesser(first + kRun, longest); ++i) {
      for (int32_t row = 0; row < rows; ++row) {
        if (i < lengths[row]) parts[row] = Job::combine(parts[row], job.load(item, first_row + row, i));
      }
    }
    for (int32_t row = 0; row < rows; ++row) totals[row] = Job::combine(totals[row], parts[row]);
  }
  for (int32_t row = 0; row < rows; ++row) job.store(item, first_row + row, totals[row]);
}

template <IsReduction Job>
void run_job(const Cores& cores, const Job& job) {
  const int64_t bundles = ceil_div(job.rows(), rows_together<Job>());
  parallel_for(cores.threads, job.items * bundles, [&](int64_t bundle, int32_t /*thread*/) {
    // One compiled body serves the serial and the parallel loop, so both round alike.
    run_simd_up_to_4(cores.simd_width, [&](auto /*simd*/) {
      const Job local = job;
      reduce_segments(local, static_cast<int32_t>(bundle / bundles),
                      static_cast<int32_t>(bundle % bundles) * rows_together<Job>());
    });
  });
}

template <class Kernel, class Interface = Kernels<Kernel>>
class CpuKernels : public Interface {
 public:
  explicit CpuKernels(const Cores& cores) : cores_(cores) {}

  void run(healfft_stream /*stream*/, const Kernel& kernel) const final {
    const auto run_double = [&]<class Job>(const Job& job) {
      if constexpr (ComputesIn<Job, float>) {
        fail(HEALFFT_ERROR_INTERNAL, "a CPU plan ran a kernel of single arithmetic");
      } else {
        run_job(cores_, job);
      }
    };
    std::visit(run_double, kernel.job);
  }

 protected:
  Cores cores_;
};

}  // namespace healfft::core
