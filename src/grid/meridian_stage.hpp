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
  bool keeps_every_frequency() const { return meridian_.points <= 2 * exact_degree_; }
  // One that is quick for any FFT.
  int32_t smooth_length() const;

  template <class T>
  MeridianSpectrum<T> upload_spectrum(int32_t padded_length, Backend& backend) const;
  // Over the length, so that their FFT is the filter of two unscaled FFTs.
  template <class T>
  std::vector<Complex<T>> taps(int32_t padded_length) const;
  // Likewise, of the convolution that moves a line by half a step. The length is the line's, or at least twice that.
  template <class T>
  std::vector<Complex<T>> half_step_taps(int32_t length) const;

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
  explicit MeridianStage(const MeridianStageInputs& inputs);
  virtual ~MeridianStage() = default;

  virtual size_t scratch_bytes(int32_t fields) const = 0;
  // `from` may be `to`.
  virtual void apply(healfft_stream stream, const ModeView& from, const ModeView& to, int32_t fields,
                     std::byte* scratch) const = 0;
  virtual void describe(Paths& paths) const { paths.interpolates = true; }

 protected:
  int32_t lines_per_field() const { return layout_.lines_per_field; }
  MeridianModes lines_in(const ModeView& modes, int32_t fields) const;

 private:
  MeridianModes layout_{};
};

// Moves slabs of lines into arrays of their own, for a back end's FFTs.
class SlabbedMeridianStage : public MeridianStage {
 public:
  SlabbedMeridianStage(const MeridianStageInputs& inputs, LoadedKernels<MeridianKernel> kernels);

  size_t scratch_bytes(int32_t fields) const final;
  void apply(healfft_stream stream, const ModeView& from, const ModeView& to, int32_t fields,
             std::byte* scratch) const final;

 protected:
  // The only numbers of lines that are filtered together, ascending.
  const std::vector<int32_t>& slab_sizes() const { return slab_sizes_; }

 private:
  virtual size_t filter_bytes(int32_t count) const = 0;
  // The lines are in the plan's precision, and are filtered in place.
  virtual void filter(healfft_stream stream, void* lines, int32_t count, std::byte* scratch) const = 0;

  int32_t slab_size_for(int32_t lines) const;
  template <template <class> class Sweep>
  void move(healfft_stream stream, const MeridianSlab& slab) const;

  Precision precision_;
  size_t line_bytes_;
  LoadedKernels<MeridianKernel> kernels_;
  std::vector<int32_t> slab_sizes_;
};

}  // namespace healfft::core
