// f -> w f + H^T w' H f on each line of N points, where the convolution H moves a line by half a step, and w and w' are
// the weights of the points and of those between them. H^T is H and then a whole step back.
//
// A block owns one line, which it reads from the modes and writes to them; a thread owns 16 entries of its
// convolutions.
#include "kernels/grid/meridian_half_steps.hpp"

#include "kernels/grid/shared_fft.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kRingsInFlight = 5;  // a thread has up to 9

template <class T, bool kPadded>
__global__ void __launch_bounds__(kMostFftThreads)
    take_half_steps(const HalfStepTables<T> tables, const __grid_constant__ MeridianModes from,
                    const __grid_constant__ MeridianModes to) {
  constexpr int32_t kUsed = kPadded ? kFftPoints / 2 : kFftPoints;
  const auto line = static_cast<int32_t>(blockIdx.x);
  const auto thread = static_cast<int32_t>(threadIdx.x);
  const int32_t points = from.meridian.points;
  const SharedFft<T> fft(reinterpret_cast<Complex<T>*>(dynamic_shared_memory()), tables.twiddles, tables.length,
                         thread);
  const auto weight = [&](int32_t half_steps) {
    const int32_t k = half_steps + (from.meridian.starts_on_pole ? 0 : 1);
    return tables.weights[k - (k < points ? 0 : (k < 2 * points ? points : k))].re / 2;
  };
  const auto threads = static_cast<int32_t>(blockDim.x);
  // Calls visit(ring, the line there and at its image, their weight).
  const auto for_each_ring = [&](auto visit) {
    const MeridianLine<T> source(from, line);
#pragma unroll 1
    for (int32_t first = thread; first < from.ring_count; first += kRingsInFlight * threads) {
      Ring rings[kRingsInFlight];
      ComplexPair<T> fetched[kRingsInFlight];
      T weights[kRingsInFlight];
#pragma unroll
      for (int32_t i = 0; i < kRingsInFlight; ++i) {
        rings[i] = from.rings_by_slot[first + i * threads < from.ring_count ? first + i * threads : first];
      }
#pragma unroll
      for (int32_t i = 0; i < kRingsInFlight; ++i) {
        fetched[i] = source.fetch(rings[i]);
        weights[i] = weight(2 * rings[i].number);
      }
#pragma unroll
      for (int32_t i = 0; i < kRingsInFlight; ++i) {
        if (first + i * threads < from.ring_count) visit(rings[i], source.unfold(fetched[i]), weights[i]);
      }
    }
  };

  for_each_ring([&](const Ring& ring, ComplexPair<T> values, T /*weight*/) {
    fft.at(ring.number) = values.first;
    fft.at(from.meridian.image(ring.number)) = values.second;
  });
  __syncthreads();
  typename SharedFft<T>::Points x;
#pragma unroll
  for (int32_t j = 0; j < kUsed; ++j) x[j] = fft.entry(j) < points ? fft.at(fft.entry(j)) : Complex<T>{};
#pragma unroll 1
  for (int32_t step = 0;; ++step) {
    fft.template convolve<kPadded>(x, tables.filter);
    if (step == 1) break;
#pragma unroll
    for (int32_t j = 0; j < kUsed; ++j) x[j] = (fft.entry(j) < points ? weight(2 * fft.entry(j) + 1) : 0) * x[j];
  }
#pragma unroll
  for (int32_t j = 0; j < kUsed; ++j) fft.at(fft.entry(j)) = x[j];
  __syncthreads();
  const MeridianLine<T> target(to, line);
  for_each_ring([&](const Ring& ring, ComplexPair<T> values, T own_weight) {
    const auto stepped_back = [&](int32_t point) { return fft.at((point == 0 ? points : point) - 1); };
    const ComplexPair<T> between{stepped_back(ring.number), stepped_back(from.meridian.image(ring.number))};
    target.write(ring, own_weight * values + between);
  });
}

}  // namespace

template <class T>
cudaError_t load_half_steps(int32_t shared_bytes) {
  return load_with_shared_memory(shared_bytes, take_half_steps<T, false>, take_half_steps<T, true>);
}

template <class T>
cudaError_t launch_half_steps(cudaStream_t stream, const HalfStepTables<T>& tables, const MeridianModes& from,
                              const MeridianModes& to) {
  return launch(tables.length == from.meridian.points ? take_half_steps<T, false> : take_half_steps<T, true>,
                from.fields * from.lines_per_field, tables.length / kFftPoints,
                shared_fft_size(tables.length) * sizeof(Complex<T>), stream, tables, from, to);
}

template cudaError_t load_half_steps<float>(int32_t);
template cudaError_t load_half_steps<double>(int32_t);
template cudaError_t launch_half_steps(cudaStream_t, const HalfStepTables<float>&, const MeridianModes&,
                                       const MeridianModes&);
template cudaError_t launch_half_steps(cudaStream_t, const HalfStepTables<double>&, const MeridianModes&,
                                       const MeridianModes&);

}  // namespace healfft::core
