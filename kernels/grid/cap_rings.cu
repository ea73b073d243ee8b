// The h complex numbers of a ring (see kernels/portable/grid/ring_shift.hpp) take one Bluestein transform. Where h = 2k
// and the ring is simple, its even and its odd ones each take one of length k instead, and a radix-2 step joins them.
//
// A block owns whole rings, as many of one padded length as it has threads for, so no block needs another's result.
// Each of a ring's t threads owns every t-th point of its convolution; in the shift, bins q and h - q for every t-th q.
// The padded line has to fit in shared memory.
#include "kernels/grid/cap_rings.hpp"

#include "kernels/base/async_copy.cuh"
#include "kernels/grid/shared_fft.cuh"

namespace healfft::core {
namespace {

constexpr int32_t kFewestThreads = 64;
constexpr int32_t kHalfPoints = kFftPoints / 2;
constexpr int32_t kInFlight = 3;  // of the up to 9 rounds of a shift

// The first block of each group, and then their number.
struct GroupBlocks {
  int32_t first[kMostCapGroups + 1] = {};
};

// A thread's part in one ring of one field.
template <class T>
class CapRing {
 public:
  __device__ __forceinline__ CapRing(const CapPlan<T>& plan, const RingJob& job, const CapGroup& group, int32_t block)
      : plan_(plan),
        job_(job),
        threads_(group.threads),
        fft_(work(), plan.twiddles, group.length, place_in_line(block)),
        stash_(work() + shared_fft_size(threads_ * kFftPoints)) {
    const int32_t line = line_of(block);
    ring_ = plan.rings + group.first_ring + line % group.rings;
    field_ = line / group.rings;
    // Spare threads keep the barriers company, on an empty ring.
    chirp_length_ = field_ < job.fields ? ring_->chirp_length : 0;
  }

  __device__ __forceinline__ void forward_by_halves() const {
    read_pixels();
    transform_halves();

    const Ring ring = ring_->ring;
    const RingModes modes = ring_modes(ring);
    const T scale = ring_scale<T>(job_.scale, ring);
    const Complex<T>* roots = plan_.tables.roots + ring_->roots;
    const ModeArray<T> array = modes.as_array<T>();
    const auto extend = [&](int32_t bin, Complex<T> value) {
      array.first != nullptr && !modes.has_aliases(bin) ? array.store(bin, value) : modes.extend(bin, value);
    };
    const auto shift = [&](int32_t q, Complex<T> root) {
      const int32_t low = q == chirp_length_ ? 0 : q;
      const int32_t high = low == 0 ? 0 : chirp_length_ - low;
      const Complex<T> turn = fourth_power(root);
      const ComplexPair<T> spectrum{stash_[low] + conj(turn) * fft_.at(low), stash_[high] + turn * fft_.at(high)};
      const ComplexPair<T> bins = bins_from_spectrum(spectrum, root, ring.shifted, scale);
      extend(q, bins.first);
      if (q != chirp_length_) extend(2 * chirp_length_ - q, bins.second);
    };
    for_each_loaded<kInFlight>(fft_.entry(0), bin_pairs(), threads_, [&](int32_t q) { return roots[q]; }, shift);
  }

  __device__ __forceinline__ void inverse_by_halves() const {
    const Ring ring = ring_->ring;
    const RingModes modes = ring_modes(ring);
    const T scale = ring_scale<T>(job_.scale, ring);
    prefetch(reinterpret_cast<const Complex<T>*>(job_.modes.fields[field_].template at<T>(2 * ring.first_mode)),
             chirp_length_ == 0 || job_.modes.is_by_column() ? 0 : ring.columns);
    prefetch(plan_.tables.roots + ring_->roots, chirp_length_);
    prefetch(plan_.tables.chirps + ring_->chirp, chirp_length_);
    prefetch(plan_.tables.filters + ring_->filter, fft_.length());

    // A short ring has more threads than bins, and may have thousands of modes. So neighbouring lanes share a bin.
    const int32_t parts = 1 << (31 - __clz(greater(1, lesser(threads_ / (chirp_length_ + 1), kWarp))));
    const int32_t part = fft_.entry(0) & (parts - 1);
    const uint32_t partners = kWholeWarp >> (kWarp - parts) << (threadIdx.x % kWarp - part);
    const Complex<T>* roots = plan_.tables.roots + ring_->roots;
    const ModeArray<T> array = modes.as_array<T>();
    const auto fetch_plain = [&](int32_t q) {
      return ShiftInputs<T>{array.fetch(q), array.fetch(2 * chirp_length_ - q), roots[q]};
    };
    const auto keep = [&](int32_t q, ComplexPair<T> bins, Complex<T> root) {
      const ComplexPair<T> spectrum = spectrum_from_bins(bins, root, ring.shifted, scale);
      if (q != chirp_length_) stash_[q] = spectrum.first;
      if (q != 0) fft_.at(chirp_length_ - q) = spectrum.second;
    };
    const auto shift_plain = [&](int32_t q, const ShiftInputs<T>& fetched) {
      keep(q, {{fetched.first.re, q == 0 ? 0 : fetched.first.im}, fetched.second}, fetched.root);
    };
    const auto fetch = [&](int32_t q) {
      if (array.first != nullptr) return fetch_plain(q);
      return ShiftInputs<T>{modes.fetch<T>(q), modes.fetch<T>(2 * chirp_length_ - q), roots[q]};
    };
    const auto shift = [&](int32_t q, const ShiftInputs<T>& fetched) {
      ComplexPair<T> bins{modes.fold(q, fetched.first, part, parts),
                          modes.fold(2 * chirp_length_ - q, fetched.second, part, parts)};
      for (int32_t distance = 1; distance < parts; distance *= 2) {
        bins =
            bins + ComplexPair<T>{exchange(partners, bins.first, distance), exchange(partners, bins.second, distance)};
      }
      if (part == 0) keep(q, bins, fetched.root);
    };
    // Jumping over the code for aliases at every bin would stall on fetching instructions.
    if (array.first != nullptr && !modes.has_aliases(2 * chirp_length_)) {
      for_each_loaded<kInFlight>(fft_.entry(0), bin_pairs(), threads_, fetch_plain, shift_plain);
    } else {
      for_each_loaded<kInFlight>(fft_.entry(0) / parts, bin_pairs(), threads_, fetch, shift);
    }
    __syncthreads();

    for_each_loaded<kHalfPoints>(
        fft_.entry(0), chirp_length_, threads_, [&](int32_t n) { return roots[n]; },
        [&](int32_t n, Complex<T> root) {
          const Complex<T> low = stash_[n];
          const Complex<T> high = fft_.at(n);
          fft_.at(n) = conj(low + high);
          stash_[n] = conj((low - high) * fourth_power(root));
        });
    transform_halves();
    write_pixels();
  }

  __device__ __forceinline__ void forward() const {
    const RingLine<T> line = ring_line();
    for (int32_t j = fft_.entry(0); j < chirp_length_; j += threads_) line.read_pixels(j);
    convolve_stash();
    __syncthreads();
    for (int32_t q = fft_.entry(0); chirp_length_ != 0 && q < line.bin_pairs(); q += threads_) line.write_modes(q);
  }

  __device__ __forceinline__ void inverse() const {
    const RingLine<T> line = ring_line();
    for (int32_t q = fft_.entry(0); chirp_length_ != 0 && q < line.bin_pairs(); q += threads_) line.read_modes(q);
    __syncthreads();
    convolve_stash();
    for (int32_t j = fft_.entry(0); j < chirp_length_; j += threads_) line.write_pixels(j);
  }

 private:
  __device__ __forceinline__ RingLine<T> ring_line() const {
    RingJob job = job_;
    job.assume<T>();
    return {job, plan_.tables, *ring_, field_, stash_};
  }

  __device__ __forceinline__ void convolve_stash() const {
    typename SharedFft<T>::Points x;
#pragma unroll
    for (int32_t j = 0; j < kHalfPoints; ++j)
      x[j] = fft_.entry(j) < chirp_length_ ? stash_[fft_.entry(j)] : Complex<T>{};
    fft_.convolve(x, plan_.tables.filters + ring_->filter);
#pragma unroll
    for (int32_t j = 0; j < kHalfPoints; ++j) stash_[fft_.entry(j)] = x[j];
  }

  __device__ __forceinline__ Complex<T>* work() const {
    return reinterpret_cast<Complex<T>*>(dynamic_shared_memory()) +
           over(static_cast<int32_t>(threadIdx.x), threads_) * cap_line_size(threads_ * kFftPoints);
  }

  __device__ __forceinline__ int32_t line_of(int32_t block) const {
    return over(static_cast<int32_t>(block * blockDim.x + threadIdx.x), threads_);
  }

  // A line's last warps may idle in the inner passes. Rotating them spreads the work over all of the schedulers.
  __device__ __forceinline__ int32_t place_in_line(int32_t block) const {
    return static_cast<int32_t>((threadIdx.x + kWarp * static_cast<uint32_t>(line_of(block))) & (threads_ - 1));
  }

  __device__ __forceinline__ static int32_t over(int32_t value, int32_t power_of_two) {
    return value >> (__ffs(power_of_two) - 1);
  }

  __device__ __forceinline__ int32_t bin_pairs() const { return chirp_length_ == 0 ? 0 : chirp_length_ + 1; }

  __device__ __forceinline__ static Complex<T> fourth_power(Complex<T> z) {
    const Complex<T> square = z * z;
    return square * square;
  }

  __device__ __forceinline__ RingPixels ring_pixels() const {
    MapView maps = job_.maps;
    maps.assume<T>();
    return {maps, field_, ring_->ring};
  }

  __device__ __forceinline__ RingModes ring_modes(const Ring& ring) const {
    ModeView modes = job_.modes.without_phases();
    modes.fields.array.assume<T>();
    return {modes, field_, ring};
  }

  // Two blocks on a multiprocessor are too few to hide the latency of memory, so what they will need goes to L2 early.
  __device__ __forceinline__ void prefetch(const Complex<T>* array, int32_t count) const {
    constexpr int32_t kPerLine = 128 / sizeof(Complex<T>);
    for (int32_t i = fft_.entry(0) * kPerLine; i < count; i += threads_ * kPerLine) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(array + i));
    }
  }

  // Copies z_2n to fft_.at(n), and z_2n+1 to the stash.
  __device__ __forceinline__ void read_pixels() const {
    const RingPixels pixels = ring_pixels();
    const auto place = [&](int32_t j) { return j % 2 == 0 ? &fft_.at(j / 2) : stash_ + j / 2; };
    if (const Complex<T>* plain = pixels.as_array<T>()) {
      for (int32_t j = fft_.entry(0); j < 2 * chirp_length_; j += threads_) copy_async(place(j), plain + j);
    } else {
      for_each_loaded<4>(
          fft_.entry(0), 2 * chirp_length_, threads_, [&](int32_t j) { return pixels.load_two<T>(j); },
          [&](int32_t j, Complex<T> value) { *place(j) = value; });
    }
    end_copy_group();
    await_copy_groups<0>();
    __syncthreads();
  }

  // The conjugates of z_2n from the stash, and of z_2n+1 from fft_.at(n).
  __device__ __forceinline__ void write_pixels() const {
    const RingPixels pixels = ring_pixels();
    const auto value = [&](int32_t j) { return conj(*(j % 2 == 0 ? stash_ + j / 2 : &fft_.at(j / 2))); };
    if (Complex<T>* plain = pixels.as_array<T>()) {
      for (int32_t j = fft_.entry(0); j < 2 * chirp_length_; j += threads_) plain[j] = value(j);
    } else {
#pragma unroll 1
      for (int32_t j = fft_.entry(0); j < 2 * chirp_length_; j += threads_) pixels.store_two(j, value(j));
    }
  }

  // Replaces the k numbers of the stash by the DFT of those at fft_.at(), and the other way round.
  __device__ __forceinline__ void transform_halves() const {
    typename SharedFft<T>::Points x;
    // The upper half of the points is zero before a convolution, and of no use after it.
    const auto multiply_by_chirp = [&] {
      const Complex<T>* chirp = plan_.tables.chirps + ring_->chirp;
#pragma unroll
      for (int32_t j = 0; j < kHalfPoints; ++j) {
        x[kHalfPoints + j] = fft_.entry(j) < chirp_length_ ? chirp[fft_.entry(j)] : Complex<T>{};
      }
#pragma unroll
      for (int32_t j = 0; j < kHalfPoints; ++j) x[j] = x[j] * x[kHalfPoints + j];
    };
#pragma unroll 1
    for (int32_t half = 0; half < 2; ++half) {
      fft_.template for_each_entry<kHalfPoints>([&](int32_t j, Complex<T>& entry) { x[j] = entry; });
#pragma unroll
      for (int32_t j = 0; j < kHalfPoints; ++j) x[j] = fft_.entry(j) < chirp_length_ ? x[j] : Complex<T>{};
      multiply_by_chirp();
      fft_.convolve(x, plan_.tables.filters + ring_->filter);
      multiply_by_chirp();
      if (half == 0) {
#pragma unroll
        for (int32_t j = 0; j < kHalfPoints; ++j) {
          const Complex<T> second = stash_[fft_.entry(j)];
          stash_[fft_.entry(j)] = x[j];
          x[j] = second;
        }
      }
      fft_.template for_each_entry<kHalfPoints>([&](int32_t j, Complex<T>& entry) { entry = x[j]; });
    }
    __syncthreads();
  }

  const CapPlan<T>& plan_;
  const RingJob& job_;
  int32_t threads_;
  SharedFft<T, true> fft_;
  Complex<T>* stash_;
  const FftRing* ring_;
  int32_t field_;
  int32_t chirp_length_;
};

// Short rings come first: one that folds many modes takes longest.
// The looser bound in single precision trades registers for warps, where the kernel can spare them.
template <class T, bool kHalved, bool kForward>
__global__ void __launch_bounds__(sizeof(T) == 4 && kHalved ? kMostFftThreads * 3 / 2 : kMostFftThreads)
    transform_caps(const __grid_constant__ CapPlan<T> plan, const __grid_constant__ RingJob job,
                   const __grid_constant__ GroupBlocks blocks) {
  const auto block = static_cast<int32_t>(blockIdx.x);
  int32_t group = plan.group_count - 1;
  while (block < blocks.first[group]) --group;
  const CapRing<T> ring(plan, job, plan.groups[group], block - blocks.first[group]);
  if constexpr (kHalved) {
    kForward ? ring.forward_by_halves() : ring.inverse_by_halves();
  } else {
    kForward ? ring.forward() : ring.inverse();
  }
}

template <class T>
auto cap_kernel(const CapPlan<T>& plan, bool forward) {
  if (plan.halved) return forward ? transform_caps<T, true, true> : transform_caps<T, true, false>;
  return forward ? transform_caps<T, false, true> : transform_caps<T, false, false>;
}

}  // namespace

template <class T>
cudaError_t load_cap_kernels(const CapPlan<T>& plan, int32_t shared_bytes) {
  return load_with_shared_memory(shared_bytes, cap_kernel(plan, true), cap_kernel(plan, false));
}

template <class T>
cudaError_t launch_cap_rings(cudaStream_t stream, const CapPlan<T>& plan, const RingJob& job, bool forward) {
  const int32_t threads = greater(kFewestThreads, plan.groups[plan.group_count - 1].threads);
  GroupBlocks blocks;
  for (int32_t i = 0; i < plan.group_count; ++i) {
    const CapGroup& group = plan.groups[i];
    blocks.first[i + 1] = blocks.first[i] + ceil_div(group.rings * job.fields, threads / group.threads);
  }
  return launch(cap_kernel(plan, forward), blocks.first[plan.group_count], threads,
                cap_line_size(threads * kFftPoints) * sizeof(Complex<T>), stream, plan, job, blocks);
}

template cudaError_t load_cap_kernels(const CapPlan<float>&, int32_t);
template cudaError_t load_cap_kernels(const CapPlan<double>&, int32_t);
template cudaError_t launch_cap_rings(cudaStream_t, const CapPlan<float>&, const RingJob&, bool);
template cudaError_t launch_cap_rings(cudaStream_t, const CapPlan<double>&, const RingJob&, bool);

}  // namespace healfft::core
