#include "src/transform/transform_plan.hpp"

#include <algorithm>
#include <utility>

#include "src/base/borrowed_workspace.hpp"

namespace healfft::core {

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
  const WindScale scale = is_analysis(op) ? WindScale::kAnalysis : WindScale::kSynthesis;
  return AlmViews::of(alm_view(plan, alm_side, call, scale)).from_item(first_item);
}

size_t TransformPlan::pass_workspace_bytes(const healfft_call& call, int32_t items) const {
  Carver sizing;
  take_arrays(call, items, sizing);
  return sizing.bytes();
}

size_t TransformPlan::workspace_bytes(const healfft_call& call) const {
  if (call.batch == 0) return 0;
  return pass_workspace_bytes(call, static_cast<int32_t>(std::min<int64_t>(call.batch, items_per_pass(call))));
}

void TransformPlan::apply(Operator op, healfft_stream stream, const void* in, void* out,
                          const healfft_call& call) const {
  const BorrowedWorkspace workspace(backend(), stream, call, workspace_bytes(call));
  const int32_t most = items_per_pass(call);
  for (Operation operation(op, in, out, call); operation.first_item < call.batch; operation.first_item += most) {
    Carver carver(workspace.memory());
    run_pass(stream, operation, static_cast<int32_t>(std::min<int64_t>(call.batch - operation.first_item, most)),
             carver);
  }
}

}  // namespace healfft::core
