// The functions on coefficients or maps that are no transform.
#include "src/spectra/spectra.hpp"

#include <cmath>

#include "capi/barrier.hpp"
#include "capi/checked_call.hpp"
#include "capi/grids.hpp"
#include "capi/options.hpp"
#include "src/grid/order_list.hpp"
#include "src/spectra/pixels.hpp"
#include "src/spectra/ring_statistics.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

CheckedCall coefficient_call(const char* function, healfft_stream stream, const healfft_plan* plan,
                             const healfft_call* call, uint32_t allowed_flags = 0) {
  const int32_t transform = dereference("plan", plan).spec().transform;
  require(transform != HEALFFT_TRANSFORM_RING_FFT, "plan has transform = {}, but {} needs one with coefficients",
          transform, function);
  return plain_call(function, stream, *plan, call, allowed_flags);
}

// An input that every batch item reads.
ArrayIndex shared_input(CheckedCall& checked, const char* name, const double* array, int64_t count) {
  require(array != nullptr || checked.call.batch == 0, "{} is NULL", name);
  return checked.arrays.shared(name, array, count, sizeof(double));
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_alm2cl(healfft_stream stream, const healfft_plan* plan, const void* alm,
                                             const void* other, double* cl, const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = coefficient_call("healfft_alm2cl", stream, plan, call, HEALFFT_ACCUMULATE);
    const ItemShape& shape = plan->shapes().alm;
    const bool is_cross = other != nullptr && other != alm;
    const ArrayIndex first = checked.arrays.input("alm", alm, shape);
    const ArrayIndex second = is_cross ? checked.arrays.input("other", other, shape) : first;
    const ArrayIndex to = checked.arrays.output("cl", cl, plan->shapes().spectra, sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      measure_spectra(*plan, stream, placed.at(first), is_cross ? placed.at(second) : nullptr, placed.at<double>(to),
                      placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_almxfl(healfft_stream stream, const healfft_plan* plan, const void* in,
                                             const double* fl, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked =
        coefficient_call("healfft_almxfl", stream, plan, call,
                         HEALFFT_ACCUMULATE | HEALFFT_L_FACTORS_PER_COMPONENT | HEALFFT_COMPLEX_FILTER);
    const healfft_call& known = checked.call;
    const ItemShape& shape = plan->shapes().alm;
    const bool in_place = is_in_place(in, out, shape, known);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ItemShape& rows = plan->shapes().beam;
    const int64_t count =
        (known.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0 ? rows.elements() : rows.component_elements;
    const ArrayIndex filter =
        shared_input(checked, "fl", fl, (known.flags & HEALFFT_COMPLEX_FILTER) != 0 ? 2 * count : count);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    checked.run([&](const PlacedCall& placed) {
      filter_coefficients(*plan, stream, placed.at(in_place ? to : from), placed.at<double>(filter), placed.at(to),
                          placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_resize_alm(healfft_stream stream, const healfft_plan* plan, int64_t in_lmax,
                                                 int64_t in_mmax, const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = coefficient_call("healfft_resize_alm", stream, plan, call);
    require(plan->spec().orders.empty(), "plan has order_count = {}, but healfft_resize_alm needs every order",
            plan->spec().orders.size());
    AlmLayout layout = whole_alm_layout(plan->spec());
    layout.lmax = checked_range("in_lmax", in_lmax, 0, HEALFFT_MAX_LMAX);
    layout.mmax = in_mmax == -1 ? layout.lmax : checked_range("in_mmax", in_mmax, 0, layout.lmax);
    layout.orders.count = layout.mmax + 1;
    const ArrayIndex from = checked.arrays.input("in", in, alm_shape(*plan, layout));
    const ArrayIndex to = checked.arrays.output("out", out, plan->shapes().alm);
    checked.run([&](const PlacedCall& placed) {
      resize_coefficients(*plan, stream, layout, placed.at(from), placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_gauss_beam(healfft_stream stream, const healfft_plan* plan, double fwhm,
                                                 double* beam, const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = coefficient_call("healfft_gauss_beam", stream, plan, call);
    require(fwhm >= 0 && std::isfinite(fwhm * fwhm), "fwhm = {} is negative, too large or not a number", fwhm);
    const ArrayIndex to = checked.arrays.output("beam", beam, plan->shapes().beam, sizeof(double));
    checked.run(
        [&](const PlacedCall& placed) { fill_gaussian_beam(*plan, stream, fwhm, placed.at<double>(to), placed.call); });
  });
}

HEALFFT_EXPORT healfft_status healfft_synalm(healfft_stream stream, const healfft_plan* plan, const double* cl,
                                             void* alm, const healfft_call* call, const healfft_synalm_options* options,
                                             int32_t* status) {
  return profiled(__func__, [&] {
    CheckedCall checked = coefficient_call("healfft_synalm", stream, plan, call, HEALFFT_ACCUMULATE);
    const healfft_synalm_options known = read_synalm_options(options);
    const ItemShape& spectra = plan->shapes().spectra;
    const bool per_item = known.spectra_per_item != 0;
    require(per_item || checked.call.in_stride == 0, "in_stride = {}, but with spectra_per_item = 0 all items share cl",
            checked.call.in_stride);
    const ArrayIndex from = per_item ? checked.arrays.input("cl", cl, spectra, sizeof(double))
                                     : shared_input(checked, "cl", cl, spectra.elements());
    const ArrayIndex to = checked.arrays.output("alm", alm, plan->shapes().alm);
    const ArrayIndex words = per_item ? checked.arrays.packed_output("status", status, 1, sizeof *status)
                                      : checked.arrays.shared("status", status, 1, sizeof *status, Access::kWrite);
    checked.run([&](const PlacedCall& placed) {
      healfft_synalm_options slice = known;
      slice.first_item = static_cast<int64_t>(static_cast<uint64_t>(known.first_item) + placed.first_item);
      draw_coefficients(*plan, stream, placed.at<double>(from), placed.at(to), placed.call, slice,
                        placed.at<int32_t>(words));
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_ring_reduce(healfft_stream stream, const healfft_plan* plan, int32_t statistic,
                                                  int32_t skip_unseen, const void* map, void* out,
                                                  const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = map_call("healfft_ring_reduce", stream, plan, call);
    checked_choice("statistic", statistic, HEALFFT_REDUCE_SUM_OF_SQUARES);
    checked_choice("skip_unseen", skip_unseen, 1);
    const ArrayIndex from = checked.arrays.input("map", map, plan->shapes().map);
    const ArrayIndex to = checked.arrays.output("out", out, plan->shapes().ring_statistics, sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      reduce_rings(*plan, stream, statistic, skip_unseen != 0, placed.at(from), placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_mark_unseen(healfft_stream stream, const healfft_plan* plan, const void* map,
                                                  void* out, uint8_t* mask, const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = map_call("healfft_mark_unseen", stream, plan, call);
    const ItemShape& shape = plan->shapes().map;
    const ArrayIndex from = checked.arrays.input("map", map, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, Access::kUpdate);
    const ArrayIndex bytes = checked.arrays.packed_output("mask", mask, shape.reals(), 1);
    checked.run([&](const PlacedCall& placed) {
      mark_unseen(*plan, stream, placed.at(from), placed.at(to), placed.at<uint8_t>(bytes), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_expand_pixel_weights(healfft_stream stream, const healfft_plan* plan,
                                                           const double* table, void* factors,
                                                           const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = map_call("healfft_expand_pixel_weights", stream, plan, call);
    require_healpix("healfft_expand_pixel_weights", plan->spec());
    const ArrayIndex from = checked.arrays.input("table", table, pixel_weight_table_shape(*plan), sizeof(double));
    const ArrayIndex to = checked.arrays.output("factors", factors, pixel_factor_shape(*plan));
    checked.run([&](const PlacedCall& placed) {
      expand_pixel_weights(*plan, stream, placed.at<double>(from), placed.at(to), placed.call);
    });
  });
}
