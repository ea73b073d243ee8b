// The functions on maps that are no transform.
#include "capi/grids.hpp"
#include "capi/pixel_call.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

void reorder_maps(const char* function, healfft_stream stream, const healfft_plan& plan, int32_t in_ordering,
                  int32_t out_ordering, const void* in, void* out, const healfft_call* call) {
  FamilyCall<Reordering> checked(function, stream, &plan, call);
  const PlanSpec& spec = plan.spec();
  require_healpix(function, spec);
  require_orderable(spec.nside, checked_ordering("in_ordering", in_ordering));
  require_orderable(spec.nside, checked_ordering("out_ordering", out_ordering));
  require(spec.rings.empty(), "plan has ring_count = {}, but {} needs whole maps", spec.rings.size(), function);
  const ArrayIndex from = checked.arrays.input("in", in, checked.plan.shapes().map);
  const ArrayIndex to = checked.arrays.output("out", out, checked.plan.shapes().map);
  checked.run([&](const PlacedCall& placed) {
    checked.operations.reorder(stream, in_ordering, out_ordering, placed.at(from), placed.at(to), placed.call);
  });
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_reorder_between(healfft_stream stream, const healfft_plan* plan,
                                                      int32_t in_ordering, int32_t out_ordering, const void* in,
                                                      void* out, const healfft_call* call) {
  return guarded([&] {
    reorder_maps("healfft_reorder_between", stream, dereference("plan", plan), in_ordering, out_ordering, in, out,
                 call);
  });
}

HEALFFT_EXPORT healfft_status healfft_reorder(healfft_stream stream, const healfft_plan* plan, int32_t out_ordering,
                                              const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    const healfft_plan& checked = dereference("plan", plan);
    require(checked_ordering("out_ordering", out_ordering) < HEALFFT_ORDER_XY,
            "out_ordering = {} is XY, which needs healfft_reorder_between", out_ordering);
    // Its maps are likely to be XY, which would silently be read as something else.
    require(!checked.spec().is_xy(), "plan has ordering = {}, which is XY and needs healfft_reorder_between",
            checked.spec().ordering);
    const int32_t in_ordering = out_ordering == HEALFFT_ORDER_RING ? HEALFFT_ORDER_NESTED : HEALFFT_ORDER_RING;
    reorder_maps("healfft_reorder", stream, checked, in_ordering, out_ordering, in, out, call);
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_values(healfft_stream stream, const healfft_plan* plan, int32_t spin,
                                                    int64_t count, const void* angles, const void* in, void* out,
                                                    const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<MapOperations> checked("healfft_rotate_values", stream, plan, call);
    const ItemShape shape{1, checked_count(count), 2};
    require(angles != nullptr || count == 0, "angles is NULL");
    const ArrayIndex turns = checked.arrays.shared("angles", angles, count, plan->spec().real_bytes());
    const bool in_place = is_in_place(in, out, shape, checked.call);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.rotate_values(stream, spin, shape, placed.at(turns), placed.at(in_place ? to : from),
                                       placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_ring_reduce(healfft_stream stream, const healfft_plan* plan, int32_t statistic,
                                                  int32_t skip_unseen, const void* map, void* out,
                                                  const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<MapOperations> checked("healfft_ring_reduce", stream, plan, call);
    checked_choice("statistic", statistic, HEALFFT_REDUCE_SUM_OF_SQUARES);
    checked_choice("skip_unseen", skip_unseen, 1);
    const ArrayIndex from = checked.arrays.input("map", map, checked.plan.shapes().map);
    const ArrayIndex to = checked.arrays.output("out", out, checked.plan.shapes().ring_statistics, sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      checked.operations.reduce_rings(stream, statistic, skip_unseen != 0, placed.at(from), placed.at(to), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_mark_unseen(healfft_stream stream, const healfft_plan* plan, const void* map,
                                                  void* out, uint8_t* mask, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<MapOperations> checked("healfft_mark_unseen", stream, plan, call);
    const ItemShape& shape = checked.plan.shapes().map;
    const ArrayIndex from = checked.arrays.input("map", map, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, Access::kUpdate);
    const ArrayIndex bytes = checked.arrays.packed_output("mask", mask, shape.reals(), 1);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.mark_unseen(stream, placed.at(from), placed.at(to), placed.at<uint8_t>(bytes), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_expand_pixel_weights(healfft_stream stream, const healfft_plan* plan,
                                                           const double* table, void* factors,
                                                           const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<MapOperations> checked("healfft_expand_pixel_weights", stream, plan, call);
    require_healpix("healfft_expand_pixel_weights", plan->spec());
    const ArrayIndex from = checked.arrays.input("table", table, checked.plan.shapes().weight_table, sizeof(double));
    const ArrayIndex to = checked.arrays.output("factors", factors, checked.operations.pixel_factor_shape());
    checked.run([&](const PlacedCall& placed) {
      checked.operations.expand_pixel_weights(stream, placed.at<double>(from), placed.at(to), placed.call);
    });
  });
}
