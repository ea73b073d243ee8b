#include "src/cuda/series_launcher.hpp"

#include <algorithm>

#include "src/cuda/status.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kWidestTile = 256;
constexpr int32_t kMostSharingFields = 8;
// For each multiprocessor: the warps that keep it busy, and those that also even out their different lengths.
constexpr int32_t kBusyWarps = 16;
constexpr int32_t kBalancedWarps = 120;

}  // namespace

SeriesLauncher::SeriesLauncher(int32_t multiprocessors, bool tensor_cores)
    : multiprocessors_(multiprocessors), tensor_cores_(tensor_cores) {
  for (int32_t fields = 1; fields <= kMostSharingFields; ++fields) {
    for (const bool small : {false, true}) {
      check(load_series_kernel(sum_kernel(fields, small)), "load the Legendre kernels");
      check(load_series_kernel(projection_kernel(fields, small)), "load the Legendre kernels");
    }
  }
}

// Whether the widest tiles would leave the device short of warps.
bool SeriesLauncher::is_small(const Recurrence& recurrence) const {
  return int64_t{recurrence.series_count} * ceil_div(recurrence.node_count, kWidestTile) <
         kBusyWarps * multiprocessors_;
}

SeriesKernel SeriesLauncher::sum_kernel(int32_t fields, bool small) const {
  return tensor_cores_ && fields > 1 ? tensor_sum_kernel(fields) : vector_sum_kernel(fields, small);
}

SeriesKernel SeriesLauncher::projection_kernel(int32_t fields, bool small) const {
  return tensor_cores_ && fields > 1 ? tensor_projection_kernel(fields) : vector_projection_kernel(fields, small);
}

// More parts even out the load, but each is one more array to write and add up. More fields never get more parts.
int32_t SeriesLauncher::projection_parts(const Recurrence& recurrence, int32_t fields) const {
  const SeriesKernel kernel = projection_kernel(fields, is_small(recurrence));
  const int64_t warps = int64_t{recurrence.series_count} * ceil_div(fields, kernel.fields);
  const int32_t tiles = ceil_div(recurrence.node_count, projection_kernel(1, is_small(recurrence)).nodes);
  const int64_t wanted = ceil_div<int64_t>(kBalancedWarps * multiprocessors_, warps);
  return static_cast<int32_t>(std::min<int64_t>({wanted, tiles, kMostParts}));
}

void SeriesLauncher::sum(cudaStream_t stream, const SeriesJob& job) const {
  const SeriesKernel kernel = sum_kernel(job.coefficients.fields, is_small(job.recurrence));
  check(launch_series(stream, kernel, job, ceil_div(job.recurrence.node_count, kernel.nodes)), "launch a Legendre sum");
}

void SeriesLauncher::project(cudaStream_t stream, const SeriesJob& job) const {
  const SeriesKernel kernel = projection_kernel(job.coefficients.fields, is_small(job.recurrence));
  check(launch_series(stream, kernel, job, job.coefficients.parts), "launch a Legendre projection");
}

}  // namespace healfft::core
