#include "kernels/points/interpolate.hpp"
#include "kernels/points/warp_run.cuh"
#include "kernels/portable/base/arithmetic.hpp"

namespace healfft::core {
namespace {

template <class Real, int32_t kWidth, int32_t kComponents>
struct Shared {
  RowWeights<Real, kWidth> row_weights;
  Real column_values[kWarp][kComponents * kWidth + 1];  // a point's value times each of its weights along phi
};

// A lane's sums in its column of the strips. All of a run's points may share a cell, which is too long a sum for
// a float. So in single arithmetic, each round of points is summed apart and then settles.
template <class Stored, class Real, int32_t kWidth, int32_t kComponents>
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
        column_[component * field_stride_ + int64_t{row_} * kStripColumns] = static_cast<Stored>(total(component, 0));
        shift(sums_[component]);
        if constexpr (kIsSingle<Real>) shift(settled_[component]);
      }
    }
  }

  __device__ __forceinline__ void add(int32_t component, Real value, const Real* weights) {
#pragma unroll
    for (int32_t i = 0; i < kWidth; ++i) sums_[component][i] += value * weights[i];
  }

  __device__ __forceinline__ void end_round() {
#pragma unroll
    for (int32_t i = 0; kIsSingle<Real> && i < kComponents * kWidth; ++i) {
      settled_[i / kWidth][i % kWidth] += sums_[i / kWidth][i % kWidth];
      sums_[i / kWidth][i % kWidth] = 0;
    }
  }

  __device__ __forceinline__ void write_carry(int32_t component, Real* carry) const {
#pragma unroll
    for (int32_t i = 0; i < kWidth; ++i) carry[i * kStripColumns + threadIdx.x] = total(component, i);
  }

 private:
  static __device__ __forceinline__ void shift(Real (&rows)[kWidth]) {
#pragma unroll
    for (int32_t i = 0; i < kWidth; ++i) rows[i] = i + 1 < kWidth ? rows[i + 1] : 0;
  }

  __device__ __forceinline__ Real total(int32_t component, int32_t row) const {
    return kIsSingle<Real> ? settled_[component][row] + sums_[component][row] : sums_[component][row];
  }

  Stored* column_;
  int64_t field_stride_;
  int32_t row_;
  Real sums_[kComponents][kWidth] = {};
  Real settled_[kComponents][kWidth] = {};
};

template <class Stored, class Real, int32_t kWidth, int32_t kComponents>
__global__ void __launch_bounds__(kWarp* kRunsPerBlock)
    spread(const __grid_constant__ InterpolationJob job,
           const __grid_constant__ WindowPolynomials<Real, kWidth> window) {
  __shared__ Shared<Real, kWidth, kComponents> of_warp[kRunsPerBlock];
  auto& shared = of_warp[threadIdx.y];
  const auto index = static_cast<int32_t>(blockIdx.x * kRunsPerBlock + threadIdx.y);
  if (index >= job.points.runs()) return;
  const Run run = job.points.run(index);

  const int32_t first_field = job.first_field(static_cast<int32_t>(blockIdx.y));
  const PointValues<Stored, kComponents> values(job, static_cast<int32_t>(blockIdx.y));
  SlidingSums<Stored, Real, kWidth, kComponents> sums(job, first_field, run.first_row);
  for (int64_t first = run.first_point; first < run.end_point; first += kWarp) {
    const LanePoint<Stored> own(job.points, first, run.end_point);
    Real parts[kComponents];
    values.load(own.place, parts);
    Real weights[kWidth];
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
                           sums.add(i, cell < kWidth ? shared.column_values[point][i * kWidth + cell] : 0,
                                    shared.row_weights.of(point));
                         }
                       });
    sums.end_round();
    __syncwarp();
  }
  sums.slide_to(run.end_row);
#pragma unroll
  for (int32_t i = 0; i < kComponents; ++i) {
    sums.write_carry(i, job.sums.carry<Real>(first_field + i, job.points.runs(), index, kWidth));
  }
}

// Calls body(the kernel of one component, that of two).
template <class Body>
cudaError_t with_kernels(Precision precision, Precision arithmetic, int32_t width, Body body) {
  return with_instance(precision, width, [&]<class T, class Width>(T, Width) {
    if (arithmetic == Precision::kFloat) return body(spread<T, T, Width::value, 1>, spread<T, T, Width::value, 2>);
    return body(spread<T, double, Width::value, 1>, spread<T, double, Width::value, 2>);
  });
}

}  // namespace

cudaError_t load_spread_kernels(Precision precision, Precision arithmetic, int32_t width) {
  return with_kernels(precision, arithmetic, width, [](auto one, auto two) { return load(one, two); });
}

cudaError_t launch_spread(cudaStream_t stream, Precision arithmetic, const InterpolationJob& job,
                          const WindowTable& window) {
  return with_kernels(job.fine_maps.array.precision, arithmetic, job.strips.width, [&](auto one, auto two) {
    return launch_runs(job.components == 1 ? one : two, stream, job, window);
  });
}

}  // namespace healfft::core
