#include "kernels/base/async_copy.cuh"
#include "kernels/points/interpolate.hpp"
#include "kernels/points/warp_run.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kRowsAhead = 8;

template <class T, int32_t kWidth, int32_t kComponents>
struct Shared {
  RowWeights<T, kWidth> row_weights;
  T column_sums[kWarp][kComponents * kWidth + 1];
  T coming_rows[kRowsAhead][kComponents][kWarp];
};

// A lane's column of the strips, from row() on. Later rows wait in shared memory: moving a register would stall on
// its load.
template <class T, int32_t kWidth, int32_t kComponents>
class SlidingRows {
 public:
  __device__ __forceinline__ SlidingRows(const InterpolationJob& job, int32_t first_row,
                                         T (&coming)[kRowsAhead][kComponents][kWarp])
      : coming_(coming),
        map_(job.fine_maps[job.first_field(static_cast<int32_t>(blockIdx.y))].at<T>(0)),
        map_stride_(job.strips.pixels()),
        cursor_(job.strips, first_row),
        row_(first_row - kWidth) {
#pragma unroll 1
    for (int32_t i = 0; i < kRowsAhead; ++i) fetch((first_row + i) % kRowsAhead);
  }

  __device__ __forceinline__ void slide_to(int32_t row) {
#pragma unroll 1
    for (; row_ < row; ++row_) {
      const uint32_t slot = static_cast<uint32_t>(row_ + kWidth) % kRowsAhead;
      await_copy_groups<kRowsAhead - 1>();
#pragma unroll
      for (int32_t component = 0; component < kComponents; ++component) {
#pragma unroll
        for (int32_t i = 1; i < kWidth; ++i) values_[component][i - 1] = values_[component][i];
        values_[component][kWidth - 1] = coming_[slot][component][threadIdx.x];
      }
      fetch(slot);
    }
  }

  __device__ __forceinline__ T weighted_sum(int32_t component, const T* weights) const {
    T even = weights[0] * values_[component][0];
    T odd = weights[1] * values_[component][1];
#pragma unroll
    for (int32_t i = 2; i < kWidth; i += 2) {
      even += weights[i] * values_[component][i];
      odd += weights[i + 1] * values_[component][i + 1];
    }
    return even + odd;
  }

 private:
  __device__ __forceinline__ void fetch(uint32_t slot) {
    const T* from = map_ + cursor_.pixel(static_cast<int32_t>(threadIdx.x));
#pragma unroll
    for (int32_t i = 0; i < kComponents; ++i) copy_async(&coming_[slot][i][threadIdx.x], from + i * map_stride_);
    end_copy_group();
    cursor_.advance();
  }

  T (&coming_)[kRowsAhead][kComponents][kWarp];
  const T* map_;
  int64_t map_stride_;
  StripCursor cursor_;
  int32_t row_;
  T values_[kComponents][kWidth] = {};
};

// For each point, the lanes sum their columns along theta. The point's own lane then sums those along phi.
template <class T, int32_t kWidth, int32_t kComponents>
__global__ void __launch_bounds__(kWarp* kRunsPerBlock)
    gather(const __grid_constant__ InterpolationJob job, const __grid_constant__ WindowPolynomials<T, kWidth> window) {
  __shared__ Shared<T, kWidth, kComponents> of_warp[kRunsPerBlock];
  auto& shared = of_warp[threadIdx.y];
  const auto index = static_cast<int32_t>(blockIdx.x * kRunsPerBlock + threadIdx.y);
  if (index >= job.points.runs()) return;
  const Run run = job.points.run(index);
  if (run.first_point == run.end_point) return;

  const PointValues<T, kComponents> values(job, static_cast<int32_t>(blockIdx.y));
  SlidingRows<T, kWidth, kComponents> rows(job, job.points.keys[run.first_point], shared.coming_rows);
  for (int64_t first = run.first_point; first < run.end_point; first += kWarp) {
    const LanePoint<T> own(job.points, first, run.end_point);
    T weights[kWidth];
    window.evaluate(own.offsets.re, weights);
    job.apply_pole_signs(own.key, weights);
    shared.row_weights.store(weights);
    __syncwarp();

    own.for_each_point([&](int32_t row) { rows.slide_to(row); },
                       [&](int32_t point, uint32_t cell) {
                         T sums[kComponents];
#pragma unroll
                         for (int32_t i = 0; i < kComponents; ++i)
                           sums[i] = rows.weighted_sum(i, shared.row_weights.of(point));
#pragma unroll
                         for (int32_t i = 0; i < kComponents; ++i) {
                           if (cell < kWidth) shared.column_sums[point][i * kWidth + cell] = sums[i];
                         }
                       });
    __syncwarp();

    if (static_cast<int32_t>(threadIdx.x) >= own.in_warp) break;
    window.evaluate(own.offsets.im, weights);
    T parts[kComponents] = {};
#pragma unroll
    for (int32_t i = 0; i < kComponents * kWidth; ++i) {
      parts[i / kWidth] += weights[i % kWidth] * shared.column_sums[threadIdx.x][i];
    }
    values.store(own.place, parts);
  }
  await_copy_groups<0>();
}

}  // namespace

cudaError_t load_gather_kernels(Precision precision, int32_t width) {
  return with_instance(precision, width, []<class T, class Width>(T, Width) {
    return load(gather<T, Width::value, 1>, gather<T, Width::value, 2>);
  });
}

cudaError_t launch_gather(cudaStream_t stream, const InterpolationJob& job, const WindowTable& window) {
  return with_instance(job.fine_maps.array.precision, job.strips.width, [&]<class T, class Width>(T, Width) {
    return launch_runs(job.components == 1 ? gather<T, Width::value, 1> : gather<T, Width::value, 2>, stream, job,
                       window);
  });
}

}  // namespace healfft::core
