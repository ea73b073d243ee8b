#include "src/spectra/coefficient_operations.hpp"

#include <numbers>

#include "kernels/portable/spectra/kernel_set.hpp"
#include "src/spectra/batch_slices.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {
namespace {

bool accumulates(const healfft_call& call) { return (call.flags & HEALFFT_ACCUMULATE) != 0; }

Spectra spectra_of(const Plan& plan, const Batch& batch) {
  return {{const_cast<void*>(batch.data), Precision::kDouble, batch.accumulate},
          plan.shapes().spectra.stride(batch.stride)};
}

template <class Real, int32_t kComponents>
SpectrumKernel sum_products_of(const AlmView& alm, void* other, const Spectra& spectra, int32_t items) {
  if (lists_orders(alm.layout)) return SumProducts<Real, kComponents, true>{alm, other, spectra, items};
  return SumProducts<Real, kComponents>{alm, other, spectra, items};
}

template <class Real>
SpectrumKernel sum_products(const AlmView& alm, void* other, const Spectra& spectra, int32_t items) {
  if (alm.fields.components == 1) return sum_products_of<Real, 1>(alm, other, spectra, items);
  if (alm.fields.components == 2) return sum_products_of<Real, 2>(alm, other, spectra, items);
  return sum_products_of<Real, 3>(alm, other, spectra, items);
}

}  // namespace

void CoefficientOperations::measure_spectra(healfft_stream stream, const void* alm, const void* other, double* cl,
                                            const healfft_call& call) const {
  const AlmView a = alm_view(plan_, {alm, call.in_stride}, {});
  const AlmView b = alm_view(plan_, {other, call.in_stride}, {});
  const Spectra spectra = spectra_of(plan_, {cl, call.out_stride, accumulates(call)});
  const auto make = plan_.spec().precision == Precision::kFloat ? sum_products<float> : sum_products<double>;
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    void* second = other == nullptr ? nullptr : b.from_item(first).fields.array.data;
    kernels_->run(stream, make(a.from_item(first), second, spectra.from_item(first), items));
  });
}

void CoefficientOperations::filter(healfft_stream stream, const void* in, const double* fl, void* out,
                                   const healfft_call& call) const {
  const AlmView from = with_l_factors(plan_, alm_view(plan_, {in, call.in_stride}, {}), fl, call.flags);
  const AlmView to = alm_view(plan_, {out, call.out_stride, accumulates(call)}, {});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, FilterCoefficients{from.from_item(first), to.from_item(first),
                                             (call.flags & HEALFFT_COMPLEX_FILTER) != 0, items});
  });
}

void CoefficientOperations::apply_laplacian(healfft_stream stream, int32_t power, const void* in, void* out,
                                            const healfft_call& call) const {
  const AlmView from = alm_view(plan_, {in, call.in_stride}, {});
  const AlmView to = alm_view(plan_, {out, call.out_stride, accumulates(call)}, {});
  const double curvature = 1 / (plan_.spec().radius * plan_.spec().radius);
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, ApplyLaplacian{from.from_item(first), to.from_item(first), curvature, power, items});
  });
}

ItemShape CoefficientOperations::shape_in(const AlmLayout& layout) const {
  return {plan_.spec().alm_components(), layout.size(), layout.reals_per_element()};
}

void CoefficientOperations::resize(healfft_stream stream, const AlmLayout& in_layout, const void* in, void* out,
                                   const healfft_call& call) const {
  const AlmView to = alm_view(plan_, {out, call.out_stride}, {});
  AlmView from = to;
  from.layout = in_layout;
  from.fields = batch_fields(plan_, shape_in(in_layout), {in, call.in_stride});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, ResizeCoefficients{from.from_item(first), to.from_item(first), items});
  });
}

void CoefficientOperations::fill_gaussian_beam(healfft_stream stream, double fwhm, double* beam,
                                               const healfft_call& call) const {
  const ItemShape& shape = plan_.shapes().beam;
  const Fields rows{{beam}, shape.stride(call.out_stride), shape.component_elements, shape.components};
  const double sigma_squared = fwhm * fwhm / (8 * std::numbers::ln2);
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, FillBeam{alm_view(plan_, {}, {}), sigma_squared, rows.from_item(first), items});
  });
}

void CoefficientOperations::draw(healfft_stream stream, const double* cl, void* alm, const healfft_call& call,
                                 const healfft_synalm_options& options, int32_t* status) const {
  const PlanSpec& spec = plan_.spec();
  const AlmView out = alm_view(plan_, {alm, call.out_stride, accumulates(call)}, {});
  Spectra spectra = spectra_of(plan_, {cl, call.in_stride});
  if (options.spectra_per_item == 0) spectra.item_stride = 0;
  const bool starts_with_e = spec.spin != 0 && !spec.is_complex() && spec.field != HEALFFT_FIELD_TQU;
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    const uint64_t first_item = static_cast<uint64_t>(options.first_item) + static_cast<uint64_t>(first);
    kernels_->run(stream, DrawCoefficients{spectra.from_item(first), out.from_item(first), options.seed, first_item,
                                           starts_with_e ? 1 : 0, items});
  });
  if (status == nullptr || call.batch == 0) return;
  for_each_slice(options.spectra_per_item == 0 ? 1 : call.batch, [&](int64_t first, int32_t sets) {
    kernels_->run(stream, FindBadDegree{spectra.from_item(first), out, status + first, sets});
  });
}

void CoefficientOperations::shift_spin(healfft_stream stream, int32_t shift, const void* in, void* out,
                                       const healfft_call& call) const {
  const AlmView from = alm_view(plan_, {in, call.in_stride}, {});
  const AlmView to = alm_view(plan_, {out, call.out_stride, accumulates(call)}, {});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, ShiftSpin{from.from_item(first), to.from_item(first), shift, items * to.fields.components});
  });
}

void CoefficientOperations::turn_at_rate(healfft_stream stream, const std::array<double, 3>& velocity, const void* in,
                                         void* out, const healfft_call& call) const {
  const AlmView from = alm_view(plan_, {in, call.in_stride}, {});
  const AlmView to = alm_view(plan_, {out, call.out_stride, accumulates(call)}, {});
  for_each_slice(call.batch, [&](int64_t first, int32_t items) {
    kernels_->run(stream, TurnAtRate{from.from_item(first),
                                     to.from_item(first),
                                     {velocity[0], velocity[1]},
                                     velocity[2],
                                     items * to.fields.components});
  });
}

}  // namespace healfft::core
