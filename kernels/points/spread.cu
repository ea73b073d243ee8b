#include "kernels/points/interpolate.hpp"
#include "kernels/points/warp_run.cuh"

namespace healfft::core {
namespace {

template <int32_t kWidth, int32_t kComponents>
struct Shared {
  RowWeights<double, kWidth> row_weights;
  double column_values[kWarp][kComponents * kWidth + 1];  // a point's value times each of its weights along phi
};

// A lane's sums in its column of the strips. They are doubles at either precision, since any number of points may
// share a cell.
template <class Stored, int32_t kWidth, int32_t kComponents>
class SlidingSums {
 public:
  __device__ __forceinline__ SlidingSums(const InterpolationJob& job, int32_t first_field, int32_t first_row)
      : column_(job.sums.strips[first_field].at<Stored>(threadIdx.x)),
        field_stride_(job.sums.strips.item_stride),
        row_(first_row) {}

  // Writes the rows before this one.
  __device__ __forceinline__ void slide_to(int32_t row) {
#pragma unroll 1
    for (; row_ < row; ++row_) {
#pragma unroll
      for (int32_t component = 0; component < kComponents; ++component) {
        column_[component * field_stride_ + int64_t{row_} * kStripColumns] = static_cast<Stored>(sums_[component][0]);
#pragma unroll
        for (int32_t i = 1; i < kWidth; ++i) sums_[component][i - 1] = sums_[component][i];
        sums_[component][kWidth - 1] = 0;
      }
    }
  }

  __device__ __forceinline__ void add(int32_t component, double value, const double* weights) {
#pragma unroll
    for (int32_t i = 0; i < kWidth; ++i) sums_[component][i] += value * weights[i];
  }

  __device__ __forceinline__ void write_carry(int32_t component, double* carry) const {
#pragma unroll
    for (int32_t i = 0; i < kWidth; ++i) carry[i * kStripColumns + threadIdx.x] = sums_[component][i];
  }

 private:
  Stored* column_;
  int64_t field_stride_;
  int32_t row_;
  double sums_[kComponents][kWidth] = {};
};

template <class Stored, int32_t kWidth, int32_t kComponents>
__global__ void __launch_bounds__(kWarp* kRunsPerBlock)
    spread(const __grid_constant__ InterpolationJob job, const __grid_constant__ WindowPolynomials<double, kWidth> window) {
  __shared__ Shared<kWidth, kComponents> of_warp[kRunsPerBlock];
  auto& shared = of_warp[threadIdx.y];
  const auto index = static_cast<int32_t>(blockIdx.x * kRunsPerBlock + threadIdx.y);
  if (index >= job.points.runs()) return;
  const Run run = job.points.run(index);

  const int32_t first_field = job.first_field(static_cast<int32_t>(blockIdx.y));
  const PointValues<Stored, kComponents> values(job, static_cast<int32_t>(blockIdx.y));
  SlidingSums<Stored, kWidth, kComponents> sums(job, first_field, run.first_row);
  for (int64_t first = run.first_point; first < run.end_point; first += kWarp) {
    const LanePoint<Stored> own(job.points, first, run.end_point);
    double parts[kComponents];
    values.load(own.place, parts);
    double weights[kWidth];
    window.evaluate(own.offsets.re, weights);
    job.apply_pole_signs(own.key, weights);
    shared.row_weights.store(weights);
    window.evaluate(own.offsets.im, weights);
#pragma unroll
    for (int32_t i = 0; i < kComponents * kWidth; ++i) {
      shared.column_values[threadIdx.x][i] = parts[i / kWidth] * weights[i % kWidth];
    }
    __syncwarp();

    own.for_each_point([&](int32_t row) { sums.slide_to(row); },
                       [&](int32_t point, uint32_t cell) {
#pragma unroll
                         for (int32_t i = 0; i < kComponents; ++i) {
                           sums.add(i, cell < kWidth ? shared.column_values[point][i * kWidth + cell] : 0, shared.row_weights.of(point));
                         }
                       });
    __syncwarp();
  }
  sums.slide_to(run.end_row);
#pragma unroll
  for (int32_t i = 0; i < kComponents; ++i) {
    sums.write_carry(i, job.sums.carry(first_field + i, job.points.runs(), index, kWidth));
  }
}

}  // namespace

cudaError_t load_spread_kernels(Precision precision, int32_t width) {
  return with_instance(precision, width, []<class T, class Width>(T, Width) {
    return load(spread<T, Width::value, 1>, spread<T, Width::value, 2>);
  });
}

cudaError_t launch_spread(cudaStream_t stream, const InterpolationJob& job, const WindowTable& window) {
  return with_instance(job.fine_maps.array.precision, job.strips.width, [&]<class T, class Width>(T, Width) {
    return launch_runs(job.components == 1 ? spread<T, Width::value, 1> : spread<T, Width::value, 2>, stream, job, window);
  });
}

}  // namespace healfft::core
