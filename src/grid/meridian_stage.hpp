// The interpolated quadrature, a symmetric matrix on the ring modes of each m. A back end adds its FFTs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/portable/grid/meridians.hpp"
#include "src/base/backend.hpp"
#include "src/grid/geometry.hpp"

namespace healfft::core {

// The convolutions of a grid, and their tables on the host.
class MeridianFilter {
 public:
  MeridianFilter(const Meridian& meridian, int32_t lmax);

  int32_t least_length() const { return 2 * highest_; }
  // One that is quick for any FFT.
  int32_t smooth_length() const;

  template <class T>
  MeridianSpectrum<T> upload_spectrum(int32_t padded_length, Backend& backend) const;
  // Over the length, so that their FFT is the filter of two unscaled FFTs.
  template <class T>
  std::vector<Complex<T>> taps(int32_t padded_length) const;

 private:
  Meridian meridian_;
  int32_t exact_degree_;  // of the Clenshaw-Curtis rule that integrates the interpolant
  int32_t highest_;
};

struct MeridianStageInputs {
  const PlanSpec& spec;
  const Geometry& geometry;
  const Meridian& meridian;
  Backend& backend;
};

class MeridianStage {
 public:
  MeridianStage(const MeridianStageInputs& inputs, LoadedKernels<MeridianKernel> kernels);
  virtual ~MeridianStage() = default;

  size_t scratch_bytes(int32_t fields) const;
  // `from` may be `to`.
  void apply(healfft_stream stream, const ModeView& from, const ModeView& to, int32_t fields, std::byte* scratch) const;
  virtual void describe(Paths& paths) const { paths.interpolates = true; }

 protected:
  // The only numbers of lines that are filtered together, ascending.
  const std::vector<int32_t>& slab_sizes() const { return slab_sizes_; }

 private:
  virtual size_t filter_bytes(int32_t count) const = 0;
  // The lines are in the plan's precision, and are filtered in place.
  virtual void filter(healfft_stream stream, void* lines, int32_t count, std::byte* scratch) const = 0;

  size_t line_bytes() const { return 2 * real_bytes(precision_) * slab_.meridian.points; }
  int32_t slab_size_for(int32_t lines) const;
  template <template <class> class Sweep>
  void move(healfft_stream stream, const MeridianSlab& slab) const;

  Precision precision_;
  LoadedKernels<MeridianKernel> kernels_;
  MeridianSlab slab_{};
  std::vector<int32_t> slab_sizes_;
};

}  // namespace healfft::core
