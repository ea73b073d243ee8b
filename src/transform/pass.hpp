// One trip of a few batch items through a plan's stages, with the workspace that it needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/transform/views.hpp"

namespace healfft::core {

// Of the ring modes of some items.
size_t mode_bytes(const Plan& plan, int32_t items, ModeStorage storage);

struct PassArrays {
  std::byte* modes = nullptr;
  std::byte* scratch = nullptr;
  std::byte* first_estimate = nullptr;
  std::byte* estimate = nullptr;
  std::byte* refined_modes = nullptr;
  std::byte* fine_maps = nullptr;
  const SortedPoints* points = nullptr;
  ModeStorage storage = ModeStorage::kByRing;

  // The arrays that only an iteration with Legendre passes needs.
  void take_estimates(const Plan& plan, int32_t items, Carver& carver);
};

class Pass {
 public:
  // Takes its arrays from `carver`. Only a points plan has `points`, and its maps are the values there.
  Pass(const Plan& plan, healfft_stream stream, int32_t items, bool iterating, const SortedPoints* points,
       Carver& carver);
  Pass(const Plan& plan, healfft_stream stream, int32_t items, const PassArrays& arrays);

  const Plan& plan() const { return plan_; }

  // The pass's own ring modes. A plan of one stage has them only where the caller's will not do.
  const Fields& modes() const { return modes_; }

  void maps_to_modes(const MapView& maps, const Fields& modes, RingScale scale = RingScale::kNone) const;
  void modes_to_maps(const Fields& modes, const MapView& maps, RingScale scale = RingScale::kNone) const;
  void modes_to_alm(const Fields& modes, const AlmViews& alm, Weighting weighting) const;
  void alm_to_modes(const AlmViews& alm, const Fields& modes, Weighting weighting) const;

  // Between a caller's complex ring modes and modes().
  void split_complex_modes(const Fields& whole) const;
  void merge_complex_modes(const Fields& whole) const;

  // The parts of an iteration; see run_sht().
  AlmViews first_estimate() const;
  AlmViews estimate() const;
  void copy_alm(const AlmViews& from, const AlmViews& to) const;
  // Aliases modes(), with the interpolation that the quadrature may have: the two do not commute.
  void prepare_correction(bool is_adjoint) const;
  // Adds the first estimate to the estimate, or to itself the first time, and subtracts the analysis of modes().
  void correct_estimate(bool first) const;

  // All the iterations, for a plan with a low-pass. From the ring FFT of a map, it gives the modes to analyse; for the
  // adjoint, from a weighted synthesis, those of the map.
  Fields refine_modes(int64_t iterations, bool is_adjoint) const;

 private:
  // What the ring stage reads or writes for these maps.
  MapView ring_maps(const MapView& maps) const;
  bool interpolates(Weighting weighting) const;
  void interpolate(const Fields& from, const Fields& to) const;
  void alias_modes(const Fields& modes) const;
  void convert_complex_modes(const Fields& whole, bool to_parts) const;

  const Plan& plan_;
  healfft_stream stream_;
  int32_t items_;
  int32_t fields_;
  Fields modes_;
  PassArrays arrays_;
};

}  // namespace healfft::core
