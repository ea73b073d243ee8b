#include "src/spectra/correlated_fields.hpp"

#include <algorithm>
#include <limits>

#include "kernels/portable/spectra/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/base/workspace.hpp"
#include "src/spectra/batch_slices.hpp"

namespace healfft::core {
namespace {

FieldTiling tiling_for(const Plan& plan) {
  const bool is_serial = plan.spec().backend == HEALFFT_BACKEND_CPU;
  return is_serial && runs_along_l(plan.geometry().alm_layout()) ? FieldTiling::along_degrees()
                                                                 : FieldTiling::compact();
}

int64_t covariance_count(const healfft_call& call, const healfft_synalm_options& options) {
  return options.spectra_per_item != 0 ? call.batch : std::min<int64_t>(call.batch, 1);
}

}  // namespace

ItemShape CorrelatedFields::alm_shape() const {
  ItemShape shape = plan_.shapes().alm;
  shape.components = count_;
  return shape;
}

AlmView CorrelatedFields::view_of(const Batch& batch, bool per_item) const {
  AlmView view = alm_view(plan_, {}, {});
  view.fields = batch_fields(plan_, alm_shape(), batch);
  if (!per_item) view.fields.item_stride = 0;
  return view;
}

Matrices CorrelatedFields::matrices_of(const Batch& batch, bool per_item) const {
  const int32_t degrees = plan_.spec().lmax + 1;
  return {.data = static_cast<double*>(const_cast<void*>(batch.data)),
          .size = count_,
          .degrees = degrees,
          .item_stride = per_item ? matrix_shape().stride(batch.stride) : 0,
          .row_stride = int64_t{count_} * degrees,
          .column_stride = degrees};
}

void CorrelatedFields::measure_spectra(healfft_stream stream, const void* alm, const void* other, double* spectra,
                                       const healfft_call& call) const {
  const bool is_symmetric = other == nullptr || (other == alm && call.batch == 1);
  const AlmView first = view_of({alm, call.in_stride});
  const AlmView second = is_symmetric ? first : view_of({other}, false);
  const Matrices out = matrices_of({spectra, call.out_stride});
  for_each_slice(call.batch, [&](int64_t item, int32_t items) {
    kernels_.run_in<SumFieldProducts>(plan_.spec().precision, stream, first.from_item(item), second.from_item(item),
                                      out.from_item(item), tiling_for(plan_), is_symmetric, items);
  });
}

void CorrelatedFields::run_mix(healfft_stream stream, const AlmView& from, const AlmView& to, const Matrices& matrices,
                               int64_t batch, bool is_lower, bool divides) const {
  for_each_slice(batch, [&](int64_t item, int32_t items) {
    kernels_.run_in<MixFields>(plan_.spec().precision, stream, from.from_item(item), to.from_item(item),
                               matrices.from_item(item), tiling_for(plan_), is_lower, divides, items);
  });
}

void CorrelatedFields::measure_spectra_adjoint(healfft_stream stream, const double* spectra, const void* other,
                                               void* alm, const healfft_call& call) const {
  run_mix(stream, view_of({other}, false), view_of({alm, call.out_stride}), matrices_of({spectra, call.in_stride}),
          call.batch, /*is_lower=*/false, /*divides=*/true);
}

void CorrelatedFields::mix(healfft_stream stream, bool is_adjoint, const double* matrices, const void* in, void* out,
                           const healfft_call& call) const {
  const Matrices shared = matrices_of({matrices}, false);
  const AlmView to = view_of({out, call.out_stride, (call.flags & HEALFFT_ACCUMULATE) != 0});
  run_mix(stream, view_of({in, call.in_stride}), to, is_adjoint ? shared.transposed() : shared, call.batch,
          /*is_lower=*/false, /*divides=*/false);
}

void CorrelatedFields::factor(healfft_stream stream, const double* covariance, double* factors, int32_t* status,
                              const healfft_call& call) const {
  // An error of one rounding in each entry moves an eigenvalue by at most as many as there are fields.
  const bool is_float = plan_.spec().precision == Precision::kFloat;
  const double slack = is_float ? 2.0 * count_ * std::numeric_limits<float>::epsilon() : 1e-10;
  const Matrices from = matrices_of({covariance, call.in_stride});
  const Matrices to = matrices_of({factors, call.out_stride});
  for_each_slice(call.batch, [&](int64_t item, int32_t items) {
    kernels_.run(stream, FactorCovariance{from.from_item(item), to.from_item(item), slack, items});
    if (status != nullptr) kernels_.run(stream, FindUnfactoredDegree{to.from_item(item), status + item, items});
  });
}

void CorrelatedFields::draw_units(healfft_stream stream, const uint32_t* keys, const healfft_synalm_options& options,
                                  void* alm, const healfft_call& call) const {
  const AlmView out = view_of({alm, call.out_stride});
  const int64_t stride = kKeyShape.stride(call.in_stride);
  const int64_t most = kMaxFields / count_;
  for (int64_t item = 0; item < call.batch; item += most) {
    kernels_.run(stream, DrawUnitFields{out.from_item(item), keys == nullptr ? nullptr : keys + item * stride, stride,
                                        options.seed, static_cast<uint64_t>(options.first_item + item),
                                        static_cast<int32_t>(std::min(most, call.batch - item))});
  }
}

size_t CorrelatedFields::draw_workspace_bytes(const healfft_call& call, const healfft_synalm_options& options) const {
  Carver sizing;
  sizing.take<double>(covariance_count(call, options) * matrix_shape().elements());
  return sizing.bytes();
}

// The factors are lower triangles, so they mix the unit draws in place.
void CorrelatedFields::draw(healfft_stream stream, const double* covariance, void* alm, const healfft_call& call,
                            const healfft_synalm_options& options, int32_t* status) const {
  const BorrowedWorkspace workspace(plan_.backend(), stream, call, draw_workspace_bytes(call, options));
  auto* factors = Carver(workspace.memory()).take<double>(0);
  healfft_call factoring = call;
  factoring.batch = covariance_count(call, options);
  factoring.out_stride = 0;
  factor(stream, covariance, factors, status, factoring);
  draw_units(stream, nullptr, options, alm, call);
  const AlmView out = view_of({alm, call.out_stride});
  run_mix(stream, out, out, matrices_of({factors}, options.spectra_per_item != 0), call.batch, /*is_lower=*/true,
          /*divides=*/false);
}

}  // namespace healfft::core
