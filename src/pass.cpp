#include "src/pass.hpp"

namespace healfft::core {

Pass::Pass(const Plan& plan, healfft_stream stream, int32_t items, bool iterating, Carver& carver)
    : plan_(plan), stream_(stream), items_(items), fields_(items * plan.spec().real_fields()) {
  const PlanSpec& spec = plan.spec();
  if (spec.transform == HEALFFT_TRANSFORM_SHT || spec.is_complex()) {
    const int64_t reals = plan.mode_field_reals();
    modes_ = {{carver.take(fields_ * reals * spec.real_bytes()), spec.single}, reals};
  }
  scratch_ = carver.take(plan.stage_scratch_bytes(items));
  if (iterating) {
    first_estimate_ = carver.take<double>(items * coefficient_vector_size(plan));
    estimate_ = carver.take<double>(items * coefficient_vector_size(plan));
  }
}

void Pass::maps_to_modes(const MapView& maps, const Fields& modes, RingScale scale) const {
  plan_.ring_stage()->forward(stream_, {maps, plan_.mode_view(modes), fields_, scale}, scratch_);
}

void Pass::modes_to_maps(const Fields& modes, const MapView& maps, RingScale scale) const {
  plan_.ring_stage()->inverse(stream_, {maps, plan_.mode_view(modes), fields_, scale}, scratch_);
}

void Pass::modes_to_alm(const Fields& modes, const AlmViews& alm, Weighting weighting) const {
  plan_.legendre_stage()->analyze(stream_, {alm, modes, items_, weighting}, scratch_);
}

void Pass::alm_to_modes(const AlmViews& alm, const Fields& modes, Weighting weighting) const {
  plan_.legendre_stage()->synthesize(stream_, {alm, modes, items_, weighting}, scratch_);
}

void Pass::split_complex_modes(const Fields& whole) const { convert_complex_modes(whole, true); }

void Pass::merge_complex_modes(const Fields& whole) const { convert_complex_modes(whole, false); }

void Pass::convert_complex_modes(const Fields& whole, bool to_parts) const {
  const Geometry& geometry = plan_.geometry();
  plan_.backend().run(
      stream_,
      ConvertComplexModes{
          {geometry.ring_total(), geometry.orders().count}, whole, modes_, items_, plan_.spec().mmax + 1, to_parts});
}

AlmViews Pass::first_estimate() const { return coefficient_vector_views(plan_, first_estimate_); }

AlmViews Pass::refine(int64_t iterations) const {
  const Geometry& geometry = plan_.geometry();
  const int64_t size = items_ * coefficient_vector_size(plan_);
  const AliasModes round_trip{
      geometry.device_rings(), {geometry.ring_total(), 2 * plan_.spec().nside + 1}, plan_.mode_view(modes_), fields_};
  double* current = first_estimate_;
  for (int64_t iteration = 0; iteration < iterations; ++iteration) {
    alm_to_modes(coefficient_vector_views(plan_, current), modes_, Weighting::kNone);
    plan_.backend().run(stream_, round_trip);
    const bool first = iteration == 0;
    plan_.backend().run(stream_,
                        CombineVectors{size, first ? 2.0 : 1.0, {first_estimate_}, first ? 0.0 : 1.0, {estimate_}});
    modes_to_alm(modes_, coefficient_vector_views(plan_, estimate_, true), Weighting::kCorrection);
    current = estimate_;
  }
  return coefficient_vector_views(plan_, current);
}

}  // namespace healfft::core
