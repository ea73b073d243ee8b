#include "src/transform/pass.hpp"

#include <algorithm>

#include "kernels/portable/grid/kernel_set.hpp"
#include "kernels/portable/transform/kernel_set.hpp"
#include "src/base/profiler_range.hpp"

namespace healfft::core {
namespace {

// The stages are idle meanwhile, so these lie in their scratch.
struct LowpassScratch {
  LowpassScratch(const Plan& plan, int32_t items, Carver& carver)
      : spare_modes(carver.take(mode_bytes(plan, items, ModeStorage::kByRing))),
        arrays(plan.lowpass()->take_arrays(items, carver)) {}

  std::byte* spare_modes;
  Lowpass::Arrays arrays;
};

PassArrays take_arrays(const Plan& plan, int32_t items, bool iterating, const SortedPoints* points, Carver& carver) {
  const bool with_lowpass = iterating && plan.lowpass() != nullptr;
  PassArrays arrays;
  arrays.storage = with_lowpass ? ModeStorage::kByRing : plan.quickest_storage();
  if (plan.spec().transform == HEALFFT_TRANSFORM_SHT || plan.spec().is_complex() || plan.meridian_stage() != nullptr) {
    arrays.modes = carver.take(mode_bytes(plan, items, arrays.storage));
  }
  size_t scratch_bytes = plan.stage_scratch_bytes(items, arrays.storage);
  if (with_lowpass) {
    Carver sizing;
    const LowpassScratch sized(plan, items, sizing);
    scratch_bytes = std::max(scratch_bytes, sizing.bytes());
    arrays.refined_modes = carver.take(mode_bytes(plan, items, arrays.storage));
  } else if (iterating) {
    arrays.take_estimates(plan, items, carver);
  }
  if (points != nullptr) {
    arrays.points = points;
    arrays.fine_maps = carver.take(plan.point_stage()->fine_map_bytes(items));
    scratch_bytes = std::max(scratch_bytes, plan.point_stage()->spread_scratch_bytes(*points, items));
  }
  arrays.scratch = carver.take(scratch_bytes);
  return arrays;
}

}  // namespace

size_t mode_bytes(const Plan& plan, int32_t items, ModeStorage storage) {
  return plan.mode_field_reals(storage) * items * plan.spec().real_fields() * plan.spec().real_bytes();
}

void PassArrays::take_estimates(const Plan& plan, int32_t items, Carver& carver) {
  const size_t bytes = real_bytes(plan.spec().arithmetic()) * items * coefficient_vector_size(plan);
  first_estimate = carver.take(bytes);
  estimate = carver.take(bytes);
}

Pass::Pass(const Plan& plan, healfft_stream stream, int32_t items, bool iterating, const SortedPoints* points,
           Carver& carver)
    : Pass(plan, stream, items, take_arrays(plan, items, iterating, points, carver)) {}

Pass::Pass(const Plan& plan, healfft_stream stream, int32_t items, const PassArrays& arrays)
    : plan_(plan),
      stream_(stream),
      items_(items),
      fields_(items * plan.spec().real_fields()),
      modes_{{arrays.modes, plan.spec().precision}, plan.mode_field_reals(arrays.storage)},
      arrays_(arrays) {}

MapView Pass::ring_maps(const MapView& maps) const {
  return arrays_.points == nullptr ? maps : plan_.point_stage()->fine_maps(arrays_.fine_maps);
}

void Pass::maps_to_modes(const MapView& maps, const Fields& modes, RingScale scale) const {
  const MapView rings = ring_maps(maps);
  if (arrays_.points != nullptr) {
    const ProfilerRange range("spread");
    plan_.point_stage()->spread(stream_, *arrays_.points, maps, rings, items_, arrays_.scratch);
  }
  const ProfilerRange range("ring forward");
  plan_.ring_stage()->forward(stream_, {rings, plan_.mode_view(modes, arrays_.storage), fields_, scale},
                              arrays_.scratch);
}

void Pass::modes_to_maps(const Fields& modes, const MapView& maps, RingScale scale) const {
  const MapView rings = ring_maps(maps);
  {
    const ProfilerRange range("ring inverse");
    plan_.ring_stage()->inverse(stream_, {rings, plan_.mode_view(modes, arrays_.storage), fields_, scale},
                                arrays_.scratch);
  }
  if (arrays_.points != nullptr) {
    const ProfilerRange range("gather");
    plan_.point_stage()->gather(stream_, *arrays_.points, rings, maps, items_);
  }
  const Holes& holes = plan_.geometry().holes();
  if (holes.count > 0 && !maps.fields.array.accumulate)
    plan_.grid_kernels().run(stream_, ClearHoles{holes, maps, fields_});
}

void Pass::modes_to_alm(const Fields& modes, const AlmViews& alm, Weighting weighting) const {
  const bool interpolating = interpolates(weighting);
  if (interpolating) interpolate(modes, modes_);
  const ProfilerRange range("Legendre analysis");
  plan_.legendre_stage()->analyze(stream_, {alm, interpolating ? modes_ : modes, items_, weighting, arrays_.storage},
                                  arrays_.scratch);
}

void Pass::alm_to_modes(const AlmViews& alm, const Fields& modes, Weighting weighting) const {
  const bool interpolating = interpolates(weighting);
  {
    const ProfilerRange range("Legendre synthesis");
    plan_.legendre_stage()->synthesize(
        stream_, {alm, interpolating ? modes_ : modes, items_, weighting, arrays_.storage}, arrays_.scratch);
  }
  if (interpolating) interpolate(modes_, modes);
}

bool Pass::interpolates(Weighting weighting) const {
  return weighting == Weighting::kQuadrature && plan_.meridian_stage() != nullptr;
}

void Pass::interpolate(const Fields& from, const Fields& to) const {
  const ProfilerRange range("meridian");
  plan_.meridian_stage()->apply(stream_, plan_.mode_view(from, arrays_.storage), plan_.mode_view(to, arrays_.storage),
                                fields_, arrays_.scratch);
}

void Pass::split_complex_modes(const Fields& whole) const { convert_complex_modes(whole, true); }

void Pass::merge_complex_modes(const Fields& whole) const { convert_complex_modes(whole, false); }

void Pass::convert_complex_modes(const Fields& whole, bool to_parts) const {
  const Geometry& geometry = plan_.geometry();
  plan_.grid_kernels().run_in<ConvertComplexModes>(plan_.spec().arithmetic(), stream_,
                                                   RowTasks<kRingSpan>{geometry.ring_total(), geometry.orders().count},
                                                   whole, modes_, items_, plan_.spec().mmax + 1, to_parts);
}

AlmViews Pass::first_estimate() const { return AlmViews::of(coefficient_vector_view(plan_, arrays_.first_estimate)); }

AlmViews Pass::estimate() const { return AlmViews::of(coefficient_vector_view(plan_, arrays_.estimate)); }

void Pass::copy_alm(const AlmViews& from, const AlmViews& to) const {
  copy_coefficients(plan_, stream_, from, to, items_);
}

void Pass::prepare_correction(bool is_adjoint) const {
  const bool interpolating = interpolates(Weighting::kQuadrature);
  if (interpolating && is_adjoint) interpolate(modes_, modes_);
  alias_modes(modes_);
  if (interpolating && !is_adjoint) interpolate(modes_, modes_);
}

void Pass::alias_modes(const Fields& modes) const {
  const ProfilerRange range("aliasing");
  const Geometry& geometry = plan_.geometry();
  plan_.grid_kernels().run_in<AliasModes>(plan_.spec().arithmetic(), stream_, geometry.device_rings(),
                                          RowTasks<kRingSpan>{geometry.ring_total(), geometry.longest_ring() / 2 + 1},
                                          plan_.mode_view(modes, arrays_.storage), fields_);
}

void Pass::correct_estimate(bool first) const {
  const int64_t size = items_ * coefficient_vector_size(plan_);
  const Precision arithmetic = plan_.spec().arithmetic();
  combine_vectors(plan_, stream_, first ? 2 : 1, {{arrays_.first_estimate, arithmetic}, size}, first ? 0 : 1,
                  {arrays_.estimate, arithmetic});
  modes_to_alm(modes_, AlmViews::of(coefficient_vector_view(plan_, arrays_.estimate, true)), Weighting::kCorrection);
}

Fields Pass::refine_modes(int64_t iterations, bool is_adjoint) const {
  const ProfilerRange range("low-pass");
  Carver carver(arrays_.scratch);
  const LowpassScratch scratch(plan_, items_, carver);
  plan_.lowpass()->fill_tables(stream_, scratch.arrays, is_adjoint);
  if (is_adjoint) alias_modes(modes_);
  Fields estimate = modes_;
  for (int64_t left = iterations; left > 0; --left) {
    Fields next = modes_;
    next.array.data = left % 2 == 1 ? arrays_.refined_modes : scratch.spare_modes;
    plan_.lowpass()->iterate(stream_, scratch.arrays, {modes_.array, estimate.array, next.array, items_, is_adjoint});
    if (left > 1 || !is_adjoint) alias_modes(next);  // The inverse ring FFT does the last fold itself.
    estimate = next;
  }
  return estimate;
}

}  // namespace healfft::core
