// Lensing, its steps and their derivatives.
#include "capi/points.hpp"
#include "src/spectra/lens.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

Lens checked_lens(const char* function, const healfft_plan* handle, const healfft_points* points) {
  const auto& plan = dereference("plan", handle).as<ShtPlan>(function, "an SHT plan");
  const PointsPlan& sky = dereference("points", points).plan;
  require(
      plan.spec().spin == 1 && (plan.spec().field == HEALFFT_FIELD_GRADIENT || plan.spec().field == HEALFFT_FIELD_REAL),
      "plan has spin = {} and field = {}, but {} needs a GRADIENT or REAL field of spin 1", plan.spec().spin,
      plan.spec().field, function);
  require(plan.backend().device() == sky.backend().device(),
          "plan is on device {}, but points are on {}; -1 is the CPU", plan.backend().device(), sky.backend().device());
  require(points->sorted.count == plan.shapes().map.component_elements, "points has count = {}, but plan has {} pixels",
          points->sorted.count, plan.shapes().map.component_elements);
  return {plan, handle->family<CoefficientOperations>(function), handle->family<MapOperations>(function), sky.stage()};
}

healfft_status deflect_derivative(const char* function, bool is_adjoint, healfft_stream stream,
                                  const healfft_plan* plan, const void* deflection, const void* in, void* out,
                                  const healfft_call* call) {
  return profiled(function, [&] {
    FamilyCall<MapOperations> checked(function, stream, plan, call);
    const DeflectionShapes shapes(checked.plan.shapes().map.component_elements);
    const ArrayIndex at =
        checked.shared_input("deflection", deflection, shapes.deflection.reals(), plan->spec().real_bytes());
    const ArrayIndex from = is_adjoint ? checked.arrays.input("motion", in, shapes.motion)
                                       : checked.arrays.input("step", in, shapes.deflection);
    const ArrayIndex to = is_adjoint ? checked.arrays.output("step", out, shapes.deflection)
                                     : checked.arrays.output("motion", out, shapes.motion);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.deflect_derivative(stream, is_adjoint, placed.at(at), placed.at(from), placed.at(to),
                                            placed.call);
    });
  });
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_lens_points(healfft_stream stream, const healfft_plan* plan,
                                                  const void* potentials, healfft_points* points,
                                                  const healfft_call* call) {
  return profiled(__func__, [&] {
    const Lens lens = checked_lens("healfft_lens_points", plan, points);
    CheckedCall checked(lens.plan, stream, read_plain_call("healfft_lens_points", call, HEALFFT_UNCHECKED_POINTS));
    require(checked.call.batch == 1, "batch = {}, but healfft_lens_points fills one set", checked.call.batch);
    const ArrayIndex from = checked.arrays.input("potentials", potentials, lens.plan.shapes().alm);
    fill_points(checked, stream, *points, lens.workspace_bytes(), [&](const PlacedCall& placed, void* workspace) {
      lens.set(stream, placed.at(from), points->sorted, workspace);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_lens_workspace_size(const healfft_plan* plan, const healfft_points* points,
                                                          size_t* bytes) {
  return guarded([&] {
    const Lens lens = checked_lens("healfft_lens_workspace_size", plan, points);
    const BackendScope scope(plan->backend());
    dereference("bytes", bytes) = lens.workspace_bytes();
  });
}

HEALFFT_EXPORT healfft_status healfft_deflect(healfft_stream stream, const healfft_plan* plan, const void* deflection,
                                              double* positions, double* rotations, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<MapOperations> checked("healfft_deflect", stream, plan, call, HEALFFT_UNSEEN_HOLES);
    const DeflectionShapes shapes(checked.plan.shapes().map.component_elements);
    const ArrayIndex from = checked.arrays.input("deflection", deflection, shapes.deflection);
    const ArrayIndex to = checked.arrays.output("positions", positions, shapes.positions, sizeof(double));
    const ArrayIndex turns =
        checked.arrays.packed_output("rotations", rotations, shapes.rotations.elements(), sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      checked.operations.deflect(stream, placed.at(from), placed.at<double>(to), placed.at<double>(turns), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_deflect_derivative(healfft_stream stream, const healfft_plan* plan,
                                                         const void* deflection, const void* step, void* motion,
                                                         const healfft_call* call) {
  return deflect_derivative(__func__, false, stream, plan, deflection, step, motion, call);
}

HEALFFT_EXPORT healfft_status healfft_deflect_derivative_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                                 const void* deflection, const void* motion, void* step,
                                                                 const healfft_call* call) {
  return deflect_derivative(__func__, true, stream, plan, deflection, motion, step, call);
}

HEALFFT_EXPORT healfft_status healfft_shift_spin(healfft_stream stream, const healfft_plan* plan, int32_t shift,
                                                 const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_shift_spin", stream, plan, call, HEALFFT_ACCUMULATE);
    require(shift == 1 || shift == -1, "shift = {} is neither 1 nor -1", shift);
    const ArrayIndex from = checked.arrays.input("in", in, checked.plan.shapes().alm);
    const ArrayIndex to = checked.arrays.output("out", out, checked.plan.shapes().alm);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.shift_spin(stream, shift, placed.at(from), placed.at(to), placed.call);
    });
  });
}
