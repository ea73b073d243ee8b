// What the gather and the spread share. A warp owns one run, and a lane one column of the strips, whose `width`
// current rows it keeps in registers. Points come 32 at a time: each lane works out one point's weights, and then the
// whole warp goes through those points together.
#pragma once

#include "kernels/base/launch.cuh"
#include "kernels/portable/points/interpolation.hpp"

namespace healfft::core {

constexpr int32_t kRunsPerBlock = 2;
static_assert(kStripColumns == kWarp);

// The weights along theta of a warp's points. An odd pitch of whole 16 bytes has no bank conflicts.
template <class T, int32_t kWidth>
class RowWeights {
 public:
  __device__ __forceinline__ void store(const T (&weights)[kWidth]) {
#pragma unroll
    for (int32_t i = 0; i < kWidth; ++i) weights_[threadIdx.x][i] = weights[i];
  }

  __device__ __forceinline__ const T* of(int32_t point) const { return weights_[point]; }

 private:
  static constexpr auto kTogether = static_cast<int32_t>(16 / sizeof(T));
  alignas(16) T weights_[kWarp][(ceil_div(kWidth, kTogether) | 1) * kTogether];
};

// A lane's point. Lanes past the end of the run repeat its last one.
template <class Stored>
struct LanePoint {
  __device__ __forceinline__ LanePoint(const SortedPoints& points, int64_t first, int64_t end)
      : in_warp(static_cast<int32_t>(lesser<int64_t>(kWarp, end - first))),
        place(first + lesser(static_cast<int32_t>(threadIdx.x), in_warp - 1)),
        key(points.keys[place]),
        column(points.columns[place]),
        offsets(points.offsets.at<Complex<Stored>>(0)[place]) {}

  // Calls reach(key) for each key that the warp has, then visit(point, this lane's cell in the point's window) for each
  // point with that key.
  template <class Reach, class Visit>
  __device__ __forceinline__ void for_each_point(Reach reach, Visit visit) const {
    for (int32_t point = 0; point < in_warp;) {
      const int32_t row = __shfl_sync(kWholeWarp, key, point);
      const int32_t end = lesser(__popc(__ballot_sync(kWholeWarp, key <= row)), in_warp);
      reach(row);
#pragma unroll 2
      for (; point < end; ++point) visit(point, threadIdx.x - __shfl_sync(kWholeWarp, column, point));
    }
  }

  int32_t in_warp;
  int64_t place;
  int32_t key;
  uint32_t column;
  Complex<Stored> offsets;
};

// Calls body(Stored{}, width) with both as types.
template <class Body>
cudaError_t with_instance(Precision precision, int32_t width, Body body) {
  if (precision == Precision::kFloat) {
    return with_window_width<kWidestFloatWindow>(width, [&](auto fixed) { return body(float{}, fixed); });
  }
  return with_window_width(width, [&](auto fixed) { return body(double{}, fixed); });
}

template <class Window>
cudaError_t launch_runs(void (*kernel)(InterpolationJob, Window), cudaStream_t stream, const InterpolationJob& job,
                        const WindowTable& window) {
  return launch(kernel, dim3(ceil_div(job.points.runs(), kRunsPerBlock), job.items), dim3(kWarp, kRunsPerBlock), 0,
                stream, job, Window::from(window));
}

}  // namespace healfft::core
