#include "src/operators.hpp"

#include <algorithm>
#include <bit>

#include "src/borrowed_workspace.hpp"
#include "src/pass.hpp"

namespace healfft::core {
namespace {

// A call's arrays, named from healfft_forward's point of view whichever way the operator runs.
struct Arrays {
  Batch source;
  Batch target;
};

// healfft_forward and its adjoint carry the quadrature weights, the iterations and the forward norm.
bool is_analysis(Operator op) { return op == Operator::kForward || op == Operator::kForwardAdjoint; }

Weighting weighting_of(Operator op) { return is_analysis(op) ? Weighting::kQuadrature : Weighting::kNone; }

RingScale ring_scale_of(int32_t norm, Operator op) {
  if (norm == HEALFFT_NORM_ORTHO) return RingScale::kInverseRoot;
  return norm == (is_analysis(op) ? HEALFFT_NORM_FORWARD : HEALFFT_NORM_BACKWARD) ? RingScale::kInverse
                                                                                  : RingScale::kNone;
}

void apply_sht(const Pass& pass, const Plan& plan, Operator op, healfft_stream stream, const MapView& maps,
               const AlmViews& alm, int32_t items, int64_t iterations) {
  const bool iterating = is_analysis(op) && iterations > 0;
  if (runs_forward(op)) {
    pass.maps_to_modes(maps, pass.modes());
    pass.modes_to_alm(pass.modes(), iterating ? pass.first_estimate() : alm, weighting_of(op));
    if (iterating) copy_coefficients(plan, stream, pass.refine(iterations), alm, items);
  } else {
    if (iterating) copy_coefficients(plan, stream, alm, pass.first_estimate(), items);
    pass.alm_to_modes(iterating ? pass.refine(iterations) : alm, pass.modes(), weighting_of(op));
    pass.modes_to_maps(pass.modes(), maps);
  }
}

// A single stage sees a caller's complex modes as those of two real fields.
template <class Stage>
void with_real_modes(const Pass& pass, const Plan& plan, const Fields& modes, bool writing, Stage stage) {
  if (!plan.spec().is_complex()) return stage(modes);
  if (!writing) pass.split_complex_modes(modes);
  stage(pass.modes());
  if (writing) pass.merge_complex_modes(modes);
}

void apply_to_items(const Pass& pass, const Plan& plan, Operator op, healfft_stream stream, const Arrays& arrays,
                    const healfft_call& call, int64_t first_item, int32_t items) {
  const bool forward = runs_forward(op);
  const auto maps = [&] {
    MapView view = map_view(plan, arrays.source, call).from_item(first_item);
    view.zero_unseen = forward && (call.flags & HEALFFT_ZERO_UNSEEN) != 0;
    return view;
  };
  const auto alm = [&] { return alm_views(plan, arrays.target, call).from_item(first_item); };
  const auto modes = [&](const Batch& batch) {
    return batch_fields(plan, plan.geometry().mode_shape(), batch).from_item(first_item);
  };

  if (plan.spec().transform == HEALFFT_TRANSFORM_SHT) {
    apply_sht(pass, plan, op, stream, maps(), alm(), items, call.iterations);
  } else if (plan.spec().transform == HEALFFT_TRANSFORM_RING_FFT) {
    const RingScale scale = ring_scale_of(plan.spec().ring_norm, op);
    with_real_modes(pass, plan, modes(arrays.target), forward, [&](const Fields& real) {
      forward ? pass.maps_to_modes(maps(), real, scale) : pass.modes_to_maps(real, maps(), scale);
    });
  } else {
    with_real_modes(pass, plan, modes(arrays.source), !forward, [&](const Fields& real) {
      forward ? pass.modes_to_alm(real, alm(), weighting_of(op)) : pass.alm_to_modes(alm(), real, weighting_of(op));
    });
  }
}

}  // namespace

size_t workspace_bytes(const Plan& plan, const healfft_call& call) {
  if (plan.spec().transform == HEALFFT_TRANSFORM_NONE || call.batch == 0) return 0;
  const auto items = static_cast<int32_t>(std::min<int64_t>(call.batch, plan.items_per_pass()));
  Carver carver;
  const Pass sizing(plan, nullptr, items, call.iterations > 0, carver);
  return carver.bytes();
}

void apply(const Plan& plan, Operator op, healfft_stream stream, const void* in, void* out, const healfft_call& call) {
  const BorrowedWorkspace workspace(plan.backend(), stream, call, workspace_bytes(plan, call));
  const Batch input{in, call.in_stride};
  const Batch output{out, call.out_stride, (call.flags & HEALFFT_ACCUMULATE) != 0};
  const Arrays arrays = runs_forward(op) ? Arrays{input, output} : Arrays{output, input};
  for (int64_t first = 0; first < call.batch; first += plan.items_per_pass()) {
    const auto items = static_cast<int32_t>(std::min<int64_t>(call.batch - first, plan.items_per_pass()));
    Carver carver(workspace.memory());
    const Pass pass(plan, stream, items, call.iterations > 0, carver);
    apply_to_items(pass, plan, op, stream, arrays, call, first, items);
  }
}

void reorder(const Plan& plan, bool to_nested, healfft_stream stream, const void* in, void* out,
             const healfft_call& call) {
  const int32_t order = std::countr_zero(static_cast<uint32_t>(plan.spec().nside));
  MapView from = map_view(plan, {in, call.in_stride}, call);
  MapView to = map_view(plan, {out, call.out_stride}, call);
  from.nested_order = to_nested ? kRingOrdered : order;
  to.nested_order = to_nested ? order : kRingOrdered;
  const int64_t most = kMaxFields / plan.spec().real_fields();
  for (int64_t first = 0; first < call.batch; first += most) {
    copy_maps(plan, stream, from.from_item(first), to.from_item(first),
              static_cast<int32_t>(std::min(call.batch - first, most)));
  }
}

}  // namespace healfft::core
