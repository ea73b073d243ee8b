// The four operators and the solver.
#include "capi/analysis_checks.hpp"
#include "capi/checked_call.hpp"
#include "capi/points.hpp"
#include "src/transform/solver.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

healfft_call read_call_for(const Plan& plan, const healfft_call* given) {
  const healfft_call call = read_call(given);
  check_call_suits(plan.spec(), call);
  check_points(plan, call);
  return call;
}

const TwoStagePlan& plan_to_solve(const healfft_plan* handle) {
  return dereference("plan", handle).as<TwoStagePlan>("healfft_solve", "an SHT or POINTS plan");
}

healfft_call read_solve_call(const Plan& plan, const healfft_call* given) {
  const healfft_call call = read_call(given);
  check_points(plan, call);
  check_solve_call(call);
  return call;
}

healfft_status transform(const char* function, Operator op, healfft_stream stream, const healfft_plan* handle,
                         const void* in, void* out, const healfft_call* given) {
  return profiled(function, [&] {
    require_operators(dereference("plan", handle).spec());
    const auto& plan = handle->as<TransformPlan>(function, "a plan that transforms");
    if (is_analysis(op)) check_analysis(plan.spec(), read_call(given));
    const healfft_call call = read_call_for(plan, given);
    require_set(call.points);
    const Shapes shapes = plan.call_shapes(call);
    const ItemShape& in_shape = runs_forward(op) ? shapes.forward_input : shapes.forward_output;
    const ItemShape& out_shape = runs_forward(op) ? shapes.forward_output : shapes.forward_input;

    CheckedCall checked(plan, stream, call);
    const ArrayIndex from = checked.arrays.input("in", in, in_shape);
    const ArrayIndex to = checked.arrays.output("out", out, out_shape);
    checked.run([&](const PlacedCall& placed) { plan.apply(op, stream, placed.at(from), placed.at(to), placed.call); },
                {.workspace_bytes = [&](const healfft_call& slice) { return plan.workspace_bytes(slice); }});
  });
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_forward(healfft_stream stream, const healfft_plan* plan, const void* in,
                                              void* out, const healfft_call* call) {
  return transform(__func__, Operator::kForward, stream, plan, in, out, call);
}

HEALFFT_EXPORT healfft_status healfft_inverse(healfft_stream stream, const healfft_plan* plan, const void* in,
                                              void* out, const healfft_call* call) {
  return transform(__func__, Operator::kInverse, stream, plan, in, out, call);
}

HEALFFT_EXPORT healfft_status healfft_forward_adjoint(healfft_stream stream, const healfft_plan* plan, const void* in,
                                                      void* out, const healfft_call* call) {
  return transform(__func__, Operator::kForwardAdjoint, stream, plan, in, out, call);
}

HEALFFT_EXPORT healfft_status healfft_inverse_adjoint(healfft_stream stream, const healfft_plan* plan, const void* in,
                                                      void* out, const healfft_call* call) {
  return transform(__func__, Operator::kInverseAdjoint, stream, plan, in, out, call);
}

HEALFFT_EXPORT healfft_status healfft_workspace_size(const healfft_plan* plan, const healfft_call* call,
                                                     size_t* bytes) {
  return guarded([&] {
    const Plan& checked = dereference("plan", plan).plan();
    const healfft_call known = read_call_for(checked, call);
    dereference("bytes", bytes) = is_staged(checked.spec(), known) ? 0 : checked.workspace_bytes(known);
  });
}

HEALFFT_EXPORT healfft_status healfft_solve(healfft_stream stream, const healfft_plan* plan, const void* map, void* alm,
                                            const healfft_call* call, const healfft_solve_options* options,
                                            healfft_solve_report* reports) {
  return profiled(__func__, [&] {
    const TwoStagePlan& checked = plan_to_solve(plan);
    const healfft_call known_call = read_solve_call(checked, call);
    const healfft_solve_options known_options = read_solve_options(options);
    require_set(known_call.points);
    CheckedCall solving(checked, stream, known_call);
    const ArrayIndex from = solving.arrays.input("map", map, checked.call_shapes(known_call).forward_input);
    const ArrayIndex to = solving.arrays.output("alm", alm, checked.shapes().forward_output, 0,
                                                known_options.warm_start != 0 ? Access::kUpdate : Access::kWrite);
    const auto work = [&](const PlacedCall& placed) {
      checked.backend().check_can_wait(stream);
      if (placed.call.batch == 0) return;
      solve(checked, {stream, placed.at(from), placed.at(to), placed.call, known_options, placed.first_item, reports});
    };
    const auto workspace_bytes = [&](const healfft_call& slice) { return solve_workspace_bytes(checked, slice); };
    solving.run(work, {.workspace_bytes = workspace_bytes, .one_item_at_a_time = true});
  });
}

HEALFFT_EXPORT healfft_status healfft_solve_workspace_size(const healfft_plan* plan, const healfft_call* call,
                                                           size_t* bytes) {
  return guarded([&] {
    const TwoStagePlan& checked = plan_to_solve(plan);
    const healfft_call known = read_solve_call(checked, call);
    dereference("bytes", bytes) = is_staged(checked.spec(), known) ? 0 : solve_workspace_bytes(checked, known);
  });
}
