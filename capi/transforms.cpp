// The four operators, the solver and reordering.
#include "capi/analysis_checks.hpp"
#include "capi/barrier.hpp"
#include "capi/checked_call.hpp"
#include "capi/grids.hpp"
#include "capi/options.hpp"
#include "src/transform/operators.hpp"
#include "src/transform/solver.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

void check_points(const Plan& plan, const healfft_call& call) {
  const void* address = call.points;
  if (!plan.spec().points)
    return require(address == nullptr, "points = {}, but only a POINTS plan takes them", address);
  require(&dereference("points", call.points).plan == &plan, "points = {} are another plan's", address);
}

// A set's size is enough for a workspace, but not for a transform.
void require_set_points(const healfft_call& call) {
  if (call.points != nullptr) require_set(*call.points);
}

healfft_call read_call_for(const Plan& plan, const healfft_call* given) {
  const healfft_call call = read_call(given);
  check_call_suits(plan.spec(), call);
  check_points(plan, call);
  return call;
}

healfft_call read_solve_call(const Plan& plan, const healfft_call* given) {
  const int32_t transform = plan.spec().transform;
  require(transform == HEALFFT_TRANSFORM_SHT, "plan has transform = {}, but healfft_solve needs an SHT or POINTS",
          transform);
  const healfft_call call = read_call(given);
  check_points(plan, call);
  require((call.flags & HEALFFT_ACCUMULATE) == 0, "flags = {} has ACCUMULATE, which healfft_solve does not take",
          call.flags);
  return call;
}

healfft_status transform(const char* function, Operator op, healfft_stream stream, const healfft_plan* handle,
                         const void* in, void* out, const healfft_call* given) {
  return profiled(function, [&] {
    const Plan& plan = dereference("plan", handle);
    require(plan.spec().transform != HEALFFT_TRANSFORM_NONE, "plan has transform = {} (NONE), so it cannot transform",
            plan.spec().transform);
    require(!handle->rotation, "plan has transform = {} (ROTATION), which only healfft_rotate_alm takes",
            plan.spec().transform);
    if (is_analysis(op)) check_analysis(plan.spec(), healfft_default_call());
    const healfft_call call = read_call_for(plan, given);
    if (is_analysis(op)) check_analysis(plan.spec(), call);
    require_set_points(call);
    const Shapes shapes = call_shapes(plan, call);
    const ItemShape& in_shape = runs_forward(op) ? shapes.forward_input : shapes.forward_output;
    const ItemShape& out_shape = runs_forward(op) ? shapes.forward_output : shapes.forward_input;

    CheckedCall checked(plan, stream, call);
    const ArrayIndex from = checked.arrays.input("in", in, in_shape);
    const ArrayIndex to = checked.arrays.output("out", out, out_shape);
    checked.run([&](const PlacedCall& placed) { apply(plan, op, stream, placed.at(from), placed.at(to), placed.call); },
                {.workspace_bytes = workspace_bytes});
  });
}

void reorder_maps(const char* function, healfft_stream stream, const Plan& plan, int32_t in_ordering,
                  int32_t out_ordering, const void* in, void* out, const healfft_call* given) {
  const PlanSpec& spec = plan.spec();
  if (spec.transform != HEALFFT_TRANSFORM_LEGENDRE) require_maps(function, spec);
  require_healpix(function, spec);
  require_orderable(spec.nside, checked_ordering("in_ordering", in_ordering));
  require_orderable(spec.nside, checked_ordering("out_ordering", out_ordering));
  require(spec.rings.empty(), "plan has ring_count = {}, but {} needs whole maps", spec.rings.size(), function);
  const healfft_call call = read_call(given);
  check_plain_call(function, call);
  CheckedCall reordering(plan, stream, call);
  const ArrayIndex from = reordering.arrays.input("in", in, plan.shapes().map);
  const ArrayIndex to = reordering.arrays.output("out", out, plan.shapes().map);
  reordering.run([&](const PlacedCall& placed) {
    reorder(plan, in_ordering, out_ordering, stream, placed.at(from), placed.at(to), placed.call);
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
    const Plan& checked = dereference("plan", plan);
    const healfft_call known = read_call_for(checked, call);
    const size_t needed = plan->rotation ? plan->rotation->workspace_bytes(known) : workspace_bytes(checked, known);
    dereference("bytes", bytes) = is_staged(checked.spec(), known) ? 0 : needed;
  });
}

HEALFFT_EXPORT healfft_status healfft_solve(healfft_stream stream, const healfft_plan* plan, const void* map, void* alm,
                                            const healfft_call* call, const healfft_solve_options* options,
                                            healfft_solve_report* reports) {
  return profiled(__func__, [&] {
    const Plan& checked = dereference("plan", plan);
    const healfft_call known_call = read_solve_call(checked, call);
    const healfft_solve_options known_options = read_solve_options(options);
    require_set_points(known_call);
    CheckedCall solving(checked, stream, known_call);
    const ArrayIndex from = solving.arrays.input("map", map, call_shapes(checked, known_call).forward_input);
    const ArrayIndex to = solving.arrays.output("alm", alm, checked.shapes().forward_output, 0,
                                                known_options.warm_start != 0 ? Access::kUpdate : Access::kWrite);
    const auto work = [&](const PlacedCall& placed) {
      checked.backend().check_can_wait(stream);
      if (placed.call.batch == 0) return;
      solve(checked, stream, placed.at(from), placed.at(to), placed.call, known_options, placed.first_item, reports);
    };
    solving.run(work, {.workspace_bytes = solve_workspace_bytes, .one_item_at_a_time = true});
  });
}

HEALFFT_EXPORT healfft_status healfft_solve_workspace_size(const healfft_plan* plan, const healfft_call* call,
                                                           size_t* bytes) {
  return guarded([&] {
    const Plan& checked = dereference("plan", plan);
    const healfft_call known = read_solve_call(checked, call);
    dereference("bytes", bytes) = is_staged(checked.spec(), known) ? 0 : solve_workspace_bytes(checked, known);
  });
}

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
    const Plan& checked = dereference("plan", plan);
    require(checked_ordering("out_ordering", out_ordering) < HEALFFT_ORDER_XY,
            "out_ordering = {} is XY, which needs healfft_reorder_between", out_ordering);
    // Its maps are likely to be XY, which would silently be read as something else.
    require(!checked.spec().is_xy(), "plan has ordering = {}, which is XY and needs healfft_reorder_between",
            checked.spec().ordering);
    const int32_t in_ordering = out_ordering == HEALFFT_ORDER_RING ? HEALFFT_ORDER_NESTED : HEALFFT_ORDER_RING;
    reorder_maps("healfft_reorder", stream, checked, in_ordering, out_ordering, in, out, call);
  });
}
