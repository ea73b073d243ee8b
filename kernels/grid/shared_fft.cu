#include "kernels/grid/shared_fft.cuh"

namespace healfft::core {
namespace {

// A block owns one filter, and a thread up to 16 of its points.
template <class T>
__global__ void __launch_bounds__(kMostFftThreads)
    transform_filters(Complex<T>* filters, const Complex<T>* twiddles, int32_t length) {
  const SharedFft<T, true> fft(reinterpret_cast<Complex<T>*>(dynamic_shared_memory()), twiddles, length,
                               static_cast<int32_t>(threadIdx.x));
  fft.transform_filter(filters + int64_t{blockIdx.x} * length);
}

}  // namespace

template <class T>
cudaError_t transform_on_chip_filters(cudaStream_t stream, int32_t shared_bytes, const Complex<T>* twiddles,
                                      Complex<T>* filters, int32_t length, int32_t count) {
  const cudaError_t status = load_with_shared_memory(shared_bytes, transform_filters<T>);
  if (status != cudaSuccess) return status;
  return launch(transform_filters<T>, count, fft_threads(length), shared_fft_size(length) * sizeof(Complex<T>), stream,
                filters, twiddles, length);
}

template cudaError_t transform_on_chip_filters(cudaStream_t, int32_t, const Complex<float>*, Complex<float>*, int32_t,
                                               int32_t);
template cudaError_t transform_on_chip_filters(cudaStream_t, int32_t, const Complex<double>*, Complex<double>*, int32_t,
                                               int32_t);

}  // namespace healfft::core
