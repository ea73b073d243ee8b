#include "src/cpu/reductions.hpp"

#include "src/cpu/parallel.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kRun = 64;  // summing runs, then their sums, keeps the rounding of a long segment small

template <class Job>
void reduce_segment(const Job& job, int32_t item, int32_t row) {
  const int32_t length = job.length(row);
  auto total = Job::identity();
  for (int32_t first = 0; first < length; first += kRun) {
    auto part = Job::identity();
    for (int32_t i = first; i < lesser(first + kRun, length); ++i) part = Job::combine(part, job.load(item, row, i));
    total = Job::combine(total, part);
  }
  job.store(item, row, total);
}

template <class Job>
void reduce_segments(const Cores& cores, const Job& job) {
  parallel_for(cores.threads, int64_t{job.items} * job.rows(), [&](int64_t segment, int32_t /*thread*/) {
    // One compiled body serves the serial and the parallel loop, so both round alike.
    run_simd(lesser(cores.simd_width, 4), [&](auto /*simd*/) {
      reduce_segment(job, static_cast<int32_t>(segment / job.rows()), static_cast<int32_t>(segment % job.rows()));
    });
  });
}

}  // namespace

void reduce_on_cpu(const Cores& cores, const Reduction& reduction) {
  std::visit([&](const auto& job) { reduce_segments(cores, job); }, reduction);
}

}  // namespace healfft::core
