// Any number of correlated fields.
#include "capi/checked_call.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

CorrelatedFields checked_fields(const char* function, const healfft_plan* plan, int64_t count) {
  const auto& operations = dereference("plan", plan).family<CoefficientOperations>(function);
  require(plan->spec().alm_components() == 1,
          "plan has field = {} and spin = {}, but {} needs coefficients of one component: give E and B as two fields",
          plan->spec().field, plan->spec().spin, function);
  return operations.correlated_fields(checked_range("fields", count, 1, HEALFFT_MAX_CORRELATED_FIELDS));
}

struct FieldsCall : FamilyCall<CoefficientOperations> {
  FieldsCall(const char* function, healfft_stream stream, const healfft_plan* handle, int64_t count,
             const healfft_call* given, uint32_t allowed_flags = 0)
      : FamilyCall(function, stream, handle, given, allowed_flags), fields(checked_fields(function, handle, count)) {}

  const CorrelatedFields fields;
  const ItemShape alm = fields.alm_shape();
  const ItemShape matrices = fields.matrix_shape();
};

healfft_synalm_options read_draw_options(const healfft_synalm_options* given, const healfft_call& call) {
  const healfft_synalm_options options = read_synalm_options(given);
  constexpr int64_t kItemNumbers = int64_t{1} << 31;
  require(options.first_item <= kItemNumbers - call.batch, "first_item = {} and batch = {} pass {} items",
          options.first_item, call.batch, kItemNumbers);
  return options;
}

healfft_status mix_fields(const char* function, bool is_adjoint, healfft_stream stream, const healfft_plan* plan,
                          int64_t fields, const double* matrices, const void* in, void* out, const healfft_call* call) {
  return profiled(function, [&] {
    FieldsCall checked(function, stream, plan, fields, call, HEALFFT_ACCUMULATE);
    const ArrayIndex weights = checked.shared_input("matrices", matrices, checked.matrices.elements());
    const ArrayIndex from = checked.arrays.input("in", in, checked.alm);
    const ArrayIndex to = checked.arrays.output("out", out, checked.alm);
    checked.run([&](const PlacedCall& placed) {
      checked.fields.mix(stream, is_adjoint, placed.at<double>(weights), placed.at(from), placed.at(to), placed.call);
    });
  });
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_cross_spectra(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                                    const void* alm, const void* other, double* spectra,
                                                    const healfft_call* call) {
  return profiled(__func__, [&] {
    FieldsCall checked("healfft_cross_spectra", stream, plan, fields, call);
    const ArrayIndex first = checked.arrays.input("alm", alm, checked.alm);
    const ArrayIndex second = checked.arrays.shared("other", other, checked.alm.reals(), plan->spec().real_bytes());
    const ArrayIndex to = checked.arrays.output("spectra", spectra, checked.matrices, sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      checked.fields.measure_spectra(stream, placed.at(first), placed.at(second), placed.at<double>(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_cross_spectra_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                            int64_t fields, const double* spectra, const void* other,
                                                            void* alm, const healfft_call* call) {
  return profiled(__func__, [&] {
    FieldsCall checked("healfft_cross_spectra_adjoint", stream, plan, fields, call);
    const ArrayIndex from = checked.arrays.input("spectra", spectra, checked.matrices, sizeof(double));
    const ArrayIndex second = checked.shared_input("other", other, checked.alm.reals(), plan->spec().real_bytes());
    const ArrayIndex to = checked.arrays.output("alm", alm, checked.alm);
    checked.run([&](const PlacedCall& placed) {
      checked.fields.measure_spectra_adjoint(stream, placed.at<double>(from), placed.at(second), placed.at(to),
                                             placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_draw_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                                  const double* covariance, void* alm, const healfft_call* call,
                                                  const healfft_synalm_options* options, int32_t* status) {
  return profiled(__func__, [&] {
    FieldsCall checked("healfft_draw_fields", stream, plan, fields, call);
    const healfft_synalm_options known = read_draw_options(options, checked.call);
    const bool per_item = known.spectra_per_item != 0;
    require(per_item || checked.call.in_stride == 0,
            "in_stride = {}, but with spectra_per_item = 0 all items share covariance", checked.call.in_stride);
    const ArrayIndex from = per_item ? checked.arrays.input("covariance", covariance, checked.matrices, sizeof(double))
                                     : checked.shared_input("covariance", covariance, checked.matrices.elements());
    const ArrayIndex to = checked.arrays.output("alm", alm, checked.alm);
    const ArrayIndex words = per_item ? checked.arrays.packed_output("status", status, 1, sizeof *status)
                                      : checked.arrays.shared("status", status, 1, sizeof *status, Access::kWrite);
    const auto work = [&](const PlacedCall& placed) {
      healfft_synalm_options slice = known;
      slice.first_item += placed.first_item;
      checked.fields.draw(stream, placed.at<double>(from), placed.at(to), placed.call, slice,
                          placed.at<int32_t>(words));
    };
    const auto bytes = [&](const healfft_call& slice) { return checked.fields.draw_workspace_bytes(slice, known); };
    checked.run(work, {.workspace_bytes = bytes});
  });
}

HEALFFT_EXPORT healfft_status healfft_draw_fields_workspace_size(const healfft_plan* plan, int64_t fields,
                                                                 const healfft_call* call,
                                                                 const healfft_synalm_options* options, size_t* bytes) {
  return guarded([&] {
    const CorrelatedFields checked = checked_fields("healfft_draw_fields_workspace_size", plan, fields);
    const healfft_call known = read_plain_call("healfft_draw_fields_workspace_size", call);
    const healfft_synalm_options draw = read_draw_options(options, known);
    require(known.batch <= kMostBytes / checked.matrix_shape().bytes(Precision::kDouble) || draw.spectra_per_item == 0,
            "batch = {} makes covariance larger than any memory", known.batch);
    dereference("bytes", bytes) = is_staged(plan->spec(), known) ? 0 : checked.draw_workspace_bytes(known, draw);
  });
}

HEALFFT_EXPORT healfft_status healfft_factor_covariance(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                                        const double* covariance, double* factors, int32_t* status,
                                                        const healfft_call* call) {
  return profiled(__func__, [&] {
    FieldsCall checked("healfft_factor_covariance", stream, plan, fields, call);
    const ArrayIndex from = checked.arrays.input("covariance", covariance, checked.matrices, sizeof(double));
    const ArrayIndex to = checked.arrays.output("factors", factors, checked.matrices, sizeof(double));
    const ArrayIndex words = checked.arrays.packed_output("status", status, 1, sizeof *status);
    checked.run([&](const PlacedCall& placed) {
      checked.fields.factor(stream, placed.at<double>(from), placed.at<double>(to), placed.at<int32_t>(words),
                            placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_draw_unit_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                                       const uint32_t* keys, void* alm, const healfft_call* call) {
  return profiled(__func__, [&] {
    FieldsCall checked("healfft_draw_unit_fields", stream, plan, fields, call);
    const ArrayIndex from = checked.arrays.input("keys", keys, CorrelatedFields::kKeyShape, sizeof *keys);
    const ArrayIndex to = checked.arrays.output("alm", alm, checked.alm);
    checked.run([&](const PlacedCall& placed) {
      checked.fields.draw_units(stream, placed.at<uint32_t>(from), {}, placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_mix_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                                 const double* matrices, const void* in, void* out,
                                                 const healfft_call* call) {
  return mix_fields(__func__, false, stream, plan, fields, matrices, in, out, call);
}

HEALFFT_EXPORT healfft_status healfft_mix_fields_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                         int64_t fields, const double* matrices, const void* in,
                                                         void* out, const healfft_call* call) {
  return mix_fields(__func__, true, stream, plan, fields, matrices, in, out, call);
}
