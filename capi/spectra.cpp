// The functions on coefficients that are no transform.
#include <cmath>

#include "capi/checked_call.hpp"
#include "src/grid/order_list.hpp"

using namespace healfft::capi;
using namespace healfft::core;

HEALFFT_EXPORT healfft_status healfft_alm2cl(healfft_stream stream, const healfft_plan* plan, const void* alm,
                                             const void* other, double* cl, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_alm2cl", stream, plan, call, HEALFFT_ACCUMULATE);
    const ItemShape& shape = checked.plan.shapes().alm;
    const bool is_cross = other != nullptr && other != alm;
    const ArrayIndex first = checked.arrays.input("alm", alm, shape);
    const ArrayIndex second = is_cross ? checked.arrays.input("other", other, shape) : first;
    const ArrayIndex to = checked.arrays.output("cl", cl, checked.plan.shapes().spectra, sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      checked.operations.measure_spectra(stream, placed.at(first), is_cross ? placed.at(second) : nullptr,
                                         placed.at<double>(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_almxfl(healfft_stream stream, const healfft_plan* plan, const void* in,
                                             const double* fl, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked(
        "healfft_almxfl", stream, plan, call,
        HEALFFT_ACCUMULATE | HEALFFT_L_FACTORS_PER_COMPONENT | HEALFFT_COMPLEX_FILTER);
    const healfft_call& known = checked.call;
    const ItemShape& shape = checked.plan.shapes().alm;
    const bool in_place = is_in_place(in, out, shape, known);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ItemShape& rows = checked.plan.shapes().beam;
    const int64_t count =
        (known.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0 ? rows.elements() : rows.component_elements;
    const ArrayIndex filter =
        checked.shared_input("fl", fl, (known.flags & HEALFFT_COMPLEX_FILTER) != 0 ? 2 * count : count);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.filter(stream, placed.at(in_place ? to : from), placed.at<double>(filter), placed.at(to),
                                placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_laplacian(healfft_stream stream, const healfft_plan* plan, int32_t power,
                                                const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_laplacian", stream, plan, call, HEALFFT_ACCUMULATE);
    checked_range("power", power, -HEALFFT_MAX_LAPLACIAN_POWER, HEALFFT_MAX_LAPLACIAN_POWER);
    const ItemShape& shape = checked.plan.shapes().alm;
    const bool in_place = is_in_place(in, out, shape, checked.call);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.apply_laplacian(stream, power, placed.at(in_place ? to : from), placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_resize_alm(healfft_stream stream, const healfft_plan* plan, int64_t in_lmax,
                                                 int64_t in_mmax, const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_resize_alm", stream, plan, call);
    require(plan->spec().orders.empty(), "plan has order_count = {}, but healfft_resize_alm needs every order",
            plan->spec().orders.size());
    AlmLayout layout = whole_alm_layout(plan->spec());
    layout.lmax = checked_range("in_lmax", in_lmax, 0, HEALFFT_MAX_LMAX);
    layout.mmax = in_mmax == -1 ? layout.lmax : checked_range("in_mmax", in_mmax, 0, layout.lmax);
    layout.orders.count = layout.mmax + 1;
    const ArrayIndex from = checked.arrays.input("in", in, checked.operations.shape_in(layout));
    const ArrayIndex to = checked.arrays.output("out", out, checked.plan.shapes().alm);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.resize(stream, layout, placed.at(from), placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_gauss_beam(healfft_stream stream, const healfft_plan* plan, double fwhm,
                                                 double* beam, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_gauss_beam", stream, plan, call);
    require(fwhm >= 0 && std::isfinite(fwhm * fwhm), "fwhm = {} is negative, too large or not a number", fwhm);
    const ArrayIndex to = checked.arrays.output("beam", beam, checked.plan.shapes().beam, sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      checked.operations.fill_gaussian_beam(stream, fwhm, placed.at<double>(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_synalm(healfft_stream stream, const healfft_plan* plan, const double* cl,
                                             void* alm, const healfft_call* call, const healfft_synalm_options* options,
                                             int32_t* status) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_synalm", stream, plan, call, HEALFFT_ACCUMULATE);
    const healfft_synalm_options known = read_synalm_options(options);
    const ItemShape& spectra = checked.plan.shapes().spectra;
    const bool per_item = known.spectra_per_item != 0;
    require(per_item || checked.call.in_stride == 0, "in_stride = {}, but with spectra_per_item = 0 all items share cl",
            checked.call.in_stride);
    const ArrayIndex from = per_item ? checked.arrays.input("cl", cl, spectra, sizeof(double))
                                     : checked.shared_input("cl", cl, spectra.elements());
    const ArrayIndex to = checked.arrays.output("alm", alm, checked.plan.shapes().alm);
    const ArrayIndex words = per_item ? checked.arrays.packed_output("status", status, 1, sizeof *status)
                                      : checked.arrays.shared("status", status, 1, sizeof *status, Access::kWrite);
    checked.run([&](const PlacedCall& placed) {
      healfft_synalm_options slice = known;
      slice.first_item = static_cast<int64_t>(static_cast<uint64_t>(known.first_item) + placed.first_item);
      checked.operations.draw(stream, placed.at<double>(from), placed.at(to), placed.call, slice,
                              placed.at<int32_t>(words));
    });
  });
}
