// kernels/portable/grid/meridians.hpp has the formulas.
#include "kernels/grid/meridian_filter.hpp"

#include "kernels/base/warp_sweep.cuh"
#include "kernels/grid/shared_fft.cuh"

namespace healfft::core {
namespace {

// A block owns the frequencies of one parity in one line, and a thread 16 entries of their convolution.
template <class T>
__global__ void __launch_bounds__(kMostFftThreads) convolve_meridians(const __grid_constant__ MeridianLines<T> batch) {
  const MeridianSpectrum<T>& spectrum = batch.spectrum;
  const auto thread = static_cast<int32_t>(threadIdx.x);
  const auto parity = static_cast<int32_t>(blockIdx.x % 2);
  Complex<T>* line = batch.lines + int64_t{blockIdx.x / 2} * spectrum.points;
  const SharedFft<T> fft(reinterpret_cast<Complex<T>*>(dynamic_shared_memory()), batch.twiddles, spectrum.padded_length,
                         thread);
  typename SharedFft<T>::Points x;
#pragma unroll
  for (int32_t j = 0; j < kFftPoints; ++j) x[j] = spectrum.convolution_entry(line, parity, fft.entry(j));
  fft.template convolve<false>(x, batch.filter);
#pragma unroll
  for (int32_t j = 0; j < kFftPoints; ++j) fft.at(fft.entry(j)) = x[j];
  __syncthreads();
  const int32_t lowest = spectrum.points / 2 + 1 - spectrum.points;
  const auto step = static_cast<int32_t>(2 * blockDim.x);
#pragma unroll 4
  for (int32_t q = lowest + ((lowest + parity) & 1) + 2 * thread; 2 * q <= spectrum.points; q += step) {
    line[q < 0 ? q + spectrum.points : q] = spectrum.spectrum_entry(q, [&](int32_t entry) { return fft.at(entry); });
  }
}

// A warp owns a span of the array that it writes, for one line, and a lane every 32nd entry of it.
template <class T, FilterStep kStep>
struct FilterLines {
  MeridianLines<T> batch;

  HEALFFT_HD RowTasks<256> rows() const {
    return {batch.count, kStep == FilterStep::kUnpad ? batch.spectrum.points : batch.spectrum.padded_length};
  }
  Tasks tasks() const { return {rows().count()}; }

  __device__ __forceinline__ void operator()(WarpTeam team, int32_t task, int32_t /*field*/) const {
    const MeridianSpectrum<T>& spectrum = batch.spectrum;
    const int64_t length = spectrum.padded_length;
    Complex<T>* line = batch.lines + int64_t{rows().row(task)} * spectrum.points;
    Complex<T>* padded = batch.padded + 2 * length * rows().row(task);
    rows().for_each(team, task, rows().length, [&](int32_t i) {
      if constexpr (kStep == FilterStep::kUnpad) {
        const int32_t q = spectrum.frequency(i);
        line[i] = spectrum.spectrum_entry(q, [&](int32_t entry) { return padded[(q & 1) * length + entry]; });
      } else {
        for (int32_t parity = 0; parity < 2; ++parity) {
          Complex<T>& entry = padded[parity * length + i];
          entry = kStep == FilterStep::kPad ? spectrum.convolution_entry(line, parity, i) : batch.filter[i].re * entry;
        }
      }
    });
  }
};

}  // namespace

template <class T>
cudaError_t load_meridian_filter(int32_t shared_bytes) {
  using enum FilterStep;
  const cudaError_t status = load_with_shared_memory(shared_bytes, convolve_meridians<T>);
  if (status != cudaSuccess) return status;
  return load(run_sweep<FilterLines<T, kPad>>, run_sweep<FilterLines<T, kMultiply>>, run_sweep<FilterLines<T, kUnpad>>);
}

template <class T>
cudaError_t launch_filter_step(cudaStream_t stream, FilterStep step, const MeridianLines<T>& batch) {
  using enum FilterStep;
  const int32_t length = batch.spectrum.padded_length;
  switch (step) {
    case kWholeOnChip:
      return launch(convolve_meridians<T>, 2 * batch.count, length / kFftPoints,
                    shared_fft_size(length) * sizeof(Complex<T>), stream, batch);
    case kPad:
      return launch_job(stream, FilterLines<T, kPad>{batch});
    case kMultiply:
      return launch_job(stream, FilterLines<T, kMultiply>{batch});
    default:
      return launch_job(stream, FilterLines<T, kUnpad>{batch});
  }
}

template cudaError_t load_meridian_filter<float>(int32_t);
template cudaError_t load_meridian_filter<double>(int32_t);
template cudaError_t launch_filter_step(cudaStream_t, FilterStep, const MeridianLines<float>&);
template cudaError_t launch_filter_step(cudaStream_t, FilterStep, const MeridianLines<double>&);

}  // namespace healfft::core
