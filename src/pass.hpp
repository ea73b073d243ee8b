// One trip of a few batch items through a plan's stages, with the workspace that it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/views.hpp"

namespace healfft::core {

class Pass {
 public:
  // Takes its arrays from `carver`. `iterating` adds those that refine() needs.
  Pass(const Plan& plan, healfft_stream stream, int32_t items, bool iterating, Carver& carver);

  // The pass's own ring modes. Real RING_FFT and LEGENDRE plans have none: they use the caller's.
  const Fields& modes() const { return modes_; }

  void maps_to_modes(const MapView& maps, const Fields& modes, RingScale scale = RingScale::kNone) const;
  void modes_to_maps(const Fields& modes, const MapView& maps, RingScale scale = RingScale::kNone) const;
  void modes_to_alm(const Fields& modes, const AlmViews& alm, Weighting weighting) const;
  void alm_to_modes(const AlmViews& alm, const Fields& modes, Weighting weighting) const;

  // Between a caller's complex ring modes and modes().
  void split_complex_modes(const Fields& whole) const;
  void merge_complex_modes(const Fields& whole) const;

  // With x0 in first_estimate(), starts at x = x0 and repeats x += x0 - S^T W S x. Overwrites modes().
  // Both analysis and its adjoint are this polynomial in S^T W S, on one side or the other of a single transform.
  AlmViews first_estimate() const;
  AlmViews refine(int64_t iterations) const;

 private:
  void convert_complex_modes(const Fields& whole, bool to_parts) const;

  const Plan& plan_;
  healfft_stream stream_;
  int32_t items_;
  int32_t fields_;
  Fields modes_;
  std::byte* scratch_ = nullptr;
  double* first_estimate_ = nullptr;
  double* estimate_ = nullptr;
};

}  // namespace healfft::core
