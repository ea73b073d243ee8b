#include "src/transform/operators.hpp"

#include <algorithm>
#include <utility>

#include "src/base/borrowed_workspace.hpp"
#include "src/grid/xy_buffer.hpp"
#include "src/transform/point_set.hpp"
#include "src/transform/sht_sequence.hpp"

namespace healfft::core {
namespace {

RingScale ring_scale_of(int32_t norm, Operator op) {
  if (norm == HEALFFT_NORM_ORTHO) return RingScale::kInverseRoot;
  return norm == (is_analysis(op) ? HEALFFT_NORM_FORWARD : HEALFFT_NORM_BACKWARD) ? RingScale::kInverse
                                                                                  : RingScale::kNone;
}

// One pass has both stages, so the modes stay where they are.
struct UnsplitSides {
  const Pass& pass;

  template <class Work>
  void on_rings(Work work) const {
    work(pass);
  }
  template <class Work>
  void on_orders(Work work) const {
    work(pass);
  }
  void to_orders() const {}
  void to_rings() const {}
};

// A single stage sees a caller's complex modes as those of two real fields.
template <class Stage>
void with_real_modes(const Pass& pass, const Plan& plan, const Fields& modes, bool writing, Stage stage) {
  if (!plan.spec().is_complex()) return stage(modes);
  if (!writing) pass.split_complex_modes(modes);
  stage(pass.modes());
  if (writing) pass.merge_complex_modes(modes);
}

void analyse_with_lowpass(const Pass& pass, const Operation& operation) {
  const Plan& plan = pass.plan();
  const int64_t iterations = operation.call.iterations;
  if (runs_forward(operation.op)) {
    pass.maps_to_modes(operation.maps(plan), pass.modes());
    pass.modes_to_alm(pass.refine_modes(iterations, false), operation.alm(plan), Weighting::kQuadrature);
  } else {
    pass.alm_to_modes(operation.alm(plan), pass.modes(), Weighting::kQuadrature);
    pass.modes_to_maps(pass.refine_modes(iterations, true), operation.maps(plan));
  }
}

void apply_to_items(const Pass& pass, const Operation& operation) {
  const Plan& plan = pass.plan();
  const bool forward = runs_forward(operation.op);
  const auto modes = [&](const Batch& batch) {
    return batch_fields(plan, plan.shapes().modes, batch).from_item(operation.first_item);
  };

  if (plan.lowpass() != nullptr && operation.iterates()) {
    analyse_with_lowpass(pass, operation);
  } else if (plan.spec().transform == HEALFFT_TRANSFORM_SHT) {
    run_sht(UnsplitSides{pass}, operation);
  } else if (plan.spec().transform == HEALFFT_TRANSFORM_RING_FFT) {
    const MapView maps = operation.maps(plan);
    const RingScale scale = ring_scale_of(plan.spec().ring_norm, operation.op);
    with_real_modes(pass, plan, modes(operation.alm_side), forward, [&](const Fields& real) {
      forward ? pass.maps_to_modes(maps, real, scale) : pass.modes_to_maps(real, maps, scale);
    });
  } else {
    const AlmViews alm = operation.alm(plan);
    const Weighting weighting = weighting_of(operation.op);
    with_real_modes(pass, plan, modes(operation.map_side), !forward, [&](const Fields& real) {
      forward ? pass.modes_to_alm(real, alm, weighting) : pass.alm_to_modes(alm, real, weighting);
    });
  }
}

// The carries of a spread grow with the points, which a plan cannot foresee.
int32_t items_per_pass(const Plan& plan, const healfft_call& call) {
  const SortedPoints* points = points_of(plan, call);
  if (points == nullptr) return plan.items_per_pass();
  const size_t fitting = plan.backend().pass_bytes() / plan.point_stage()->carry_bytes(*points);
  return static_cast<int32_t>(std::clamp<size_t>(fitting, 1, plan.items_per_pass()));
}

}  // namespace

Operation::Operation(Operator which, const void* in, void* out, const healfft_call& options)
    : op(which),
      call(options),
      map_side{in, call.in_stride},
      alm_side{out, call.out_stride, (call.flags & HEALFFT_ACCUMULATE) != 0} {
  if (!runs_forward(op)) std::swap(map_side, alm_side);
}

MapView Operation::maps(const Plan& plan) const {
  MapView view = map_view(plan, map_side, call).from_item(first_item);
  view.zero_unseen = runs_forward(op) && (call.flags & HEALFFT_ZERO_UNSEEN) != 0;
  return view;
}

AlmViews Operation::alm(const Plan& plan) const {
  return AlmViews::of(alm_view(plan, alm_side, call)).from_item(first_item);
}

size_t workspace_bytes(const Plan& plan, const healfft_call& call) {
  if (plan.spec().transform == HEALFFT_TRANSFORM_NONE || call.batch == 0) return 0;
  const auto items = static_cast<int32_t>(std::min<int64_t>(call.batch, items_per_pass(plan, call)));
  const auto bytes = [&](bool iterating) {
    Carver carver;
    const Pass sizing(plan, nullptr, items, iterating, points_of(plan, call), carver);
    return carver.bytes();
  };
  return call.iterations > 0 ? std::max(bytes(false), bytes(true)) : bytes(false);
}

void apply(const Plan& plan, Operator op, healfft_stream stream, const void* in, void* out, const healfft_call& call) {
  const BorrowedWorkspace workspace(plan.backend(), stream, call, workspace_bytes(plan, call));
  const int32_t most = items_per_pass(plan, call);
  for (Operation operation(op, in, out, call); operation.first_item < call.batch; operation.first_item += most) {
    const auto items = static_cast<int32_t>(std::min<int64_t>(call.batch - operation.first_item, most));
    Carver carver(workspace.memory());
    apply_to_items(Pass(plan, stream, items, operation.iterates(), points_of(plan, call), carver), operation);
  }
}

void reorder(const Plan& plan, int32_t in_ordering, int32_t out_ordering, healfft_stream stream, const void* in,
             void* out, const healfft_call& call) {
  MapView from = map_view(plan, {in, call.in_stride}, call);
  MapView to = map_view(plan, {out, call.out_stride}, call);
  const int32_t nside = plan.spec().nside;
  from.order = PixelOrder::of(in_ordering, nside);
  to.order = PixelOrder::of(out_ordering, nside);
  const int64_t most = kMaxFields / plan.spec().real_fields();
  for (int64_t first = 0; first < call.batch; first += most) {
    const auto fields = static_cast<int32_t>(std::min(call.batch - first, most)) * plan.spec().real_fields();
    copy_tiles(plan.grid_kernels(), stream, {{from.from_item(first)}, {to.from_item(first)}, fields, nside});
  }
}

}  // namespace healfft::core
