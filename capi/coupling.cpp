// Coupling matrices and apodisation.
#include <cstdlib>
#include <numbers>

#include "capi/checked_call.hpp"
#include "capi/descriptions.hpp"
#include "capi/sized_struct.hpp"
#include "src/coupling/coupling_plan.hpp"
#include "src/transform/backend_choice.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

constexpr const char* kNeedsCouplingPlan = "a plan from healfft_coupling_plan_create";

void check_field(int64_t form, int32_t field, int64_t spin, int64_t mask_spin, int32_t pure) {
  if (std::max(std::abs(spin), std::abs(spin + mask_spin)) > HEALFFT_MAX_COUPLING_SPIN) {
    fail(HEALFFT_ERROR_UNSUPPORTED,
         "forms[{0}] has spin{1} = {2} and mask_spin{1} = {3}, but a field's spin, masked or not, is at most {4} in "
         "size",
         form, field, spin, mask_spin, int32_t{HEALFFT_MAX_COUPLING_SPIN});
  }
  require(pure == 0 || pure == 1, "forms[{}].pure{} = {} is not a known value", form, field, pure);
  require(pure == 0 || (spin == 2 && mask_spin == 0),
          "forms[{0}] has spin{1} = {2} and mask_spin{1} = {3}, but pure{1} needs 2 and 0", form, field, spin,
          mask_spin);
}

std::vector<healfft_coupling_form> read_forms(const healfft_coupling_desc& desc) {
  checked_range("form_count", desc.form_count, 1, HEALFFT_MAX_COUPLING_FORMS);
  require(desc.forms != nullptr, "forms is NULL");
  for (int64_t i = 0; i < desc.form_count; ++i) {
    const healfft_coupling_form& form = desc.forms[i];
    checked_range(formatted("forms[{}].spectrum", i).c_str(), form.spectrum, 0, desc.spectrum_count - 1);
    checked_choice(formatted("forms[{}].parity", i).c_str(), form.parity, HEALFFT_PARITY_ODD);
    check_field(i, 1, form.spin1, form.mask_spin1, form.pure1);
    check_field(i, 2, form.spin2, form.mask_spin2, form.pure2);
  }
  return {desc.forms, desc.forms + desc.form_count};
}

CouplingAxis read_axis(const char* axis, int64_t lmax, const int64_t* edges, int64_t bin_count) {
  const int32_t degrees = checked_range(formatted("{}_lmax", axis).c_str(), lmax, 0, HEALFFT_MAX_COUPLING_LMAX) + 1;
  const std::string name = formatted("{}_edges", axis);
  const std::string count_name = formatted("{}_bin_count", axis);
  const int64_t count = edges == nullptr ? bin_count : checked_range(count_name.c_str(), bin_count, 1, degrees) + 1;
  return {degrees, read_subset(name.c_str(), edges, count_name.c_str(), count, 0, degrees)};
}

CouplingSpec read_coupling(const healfft_coupling_desc& desc) {
  return {read_axis("row", desc.row_lmax, desc.row_edges, desc.row_bin_count),
          read_axis("column", desc.column_lmax, desc.column_edges, desc.column_bin_count),
          checked_range("spectrum_lmax", desc.spectrum_lmax, 0, HEALFFT_MAX_LMAX),
          checked_range("spectrum_count", desc.spectrum_count, 1, HEALFFT_MAX_COUPLING_FORMS), read_forms(desc)};
}

PlanSpec read_how_it_runs(const healfft_coupling_desc& desc) {
  healfft_plan_desc plain = healfft_sht_desc(0, 0);
  plain.transform = HEALFFT_TRANSFORM_NONE;
  plain.backend = desc.backend;
  plain.device = desc.device;
  plain.threads = desc.threads;
  plain.precision = checked_choice("precision", desc.precision, HEALFFT_F32);
  PlanSpec spec = read_plan_desc(&plain);
  spec.kind = PlanKind::kCoupling;
  return spec;
}

}  // namespace

HEALFFT_EXPORT void healfft_coupling_desc_init(healfft_coupling_desc* desc, size_t size) {
  healfft_coupling_desc defaults{};
  defaults.device = -1;
  defaults.spectrum_count = 1;
  write_struct(defaults, desc, size);
}

HEALFFT_EXPORT healfft_status healfft_coupling_plan_create(const healfft_coupling_desc* desc, healfft_plan** plan) {
  return profiled(__func__, [&] {
    healfft_plan*& result = dereference("plan", plan);
    const healfft_coupling_desc known = read_struct("desc", desc);
    PlanSpec spec = read_how_it_runs(known);
    const CouplingSpec coupling = read_coupling(known);
    on_chosen_backend(spec.backend, [&](int32_t chosen) {
      spec.backend = chosen;
      result = new healfft_plan(std::make_unique<CouplingPlan>(spec, coupling));
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_coupling_matrices(healfft_stream stream, const healfft_plan* plan,
                                                        const double* spectra, const double* row_factors,
                                                        const double* column_factors, void* matrices,
                                                        const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const auto& own = dereference("plan", plan).as<CouplingPlan>(function, kNeedsCouplingPlan);
    CheckedCall checked(own, stream, read_plain_call(function, call));
    const auto factors = [&](const char* name, const double* array, const CouplingAxis& axis) {
      return checked.arrays.shared(name, array, int64_t{own.coupling().form_count()} * axis.degrees, sizeof(double));
    };
    const ArrayIndex from = checked.arrays.input("spectra", spectra, own.spectra_shape(), sizeof(double));
    const ArrayIndex rows = factors("row_factors", row_factors, own.coupling().rows);
    const ArrayIndex columns = factors("column_factors", column_factors, own.coupling().columns);
    const ArrayIndex to = checked.arrays.output("matrices", matrices, own.matrices_shape());
    const auto work = [&](const PlacedCall& placed) {
      own.compute(stream, {placed.at<double>(from), placed.at<double>(rows), placed.at<double>(columns), placed.at(to)},
                  placed.call);
    };
    checked.run(work, {[&](const healfft_call& slice) { return own.workspace_bytes(slice); }});
  });
}

HEALFFT_EXPORT healfft_status healfft_apodize(healfft_stream stream, const healfft_plan* plan, int32_t taper,
                                              double radius, const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<Apodization> checked("healfft_apodize", stream, plan, call);
    checked_choice("taper", taper, HEALFFT_TAPER_C2);
    require(radius >= 0 && radius <= std::numbers::pi, "radius = {} is outside 0 ... pi", radius);
    const ItemShape& shape = checked.plan.shapes().map;
    const bool in_place = is_in_place(in, out, shape, checked.call);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    const auto work = [&](const PlacedCall& placed) {
      checked.operations.apodize(stream, taper, radius, placed.at(in_place ? to : from), placed.at(to), placed.call);
    };
    checked.run(work, {[&](const healfft_call& /*slice*/) { return checked.operations.workspace_bytes(); }});
  });
}

HEALFFT_EXPORT healfft_status healfft_apodize_workspace_size(const healfft_plan* plan, const healfft_call* call,
                                                             size_t* bytes) {
  return guarded([&] {
    const auto& family = dereference("plan", plan).family<Apodization>("healfft_apodize");
    const bool staged = is_staged(plan->spec(), read_plain_call("healfft_apodize", call));
    dereference("bytes", bytes) = staged ? 0 : family.workspace_bytes();
  });
}
