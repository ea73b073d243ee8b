// Rotations of coefficients, and their derivative.
#include <cmath>
#include <utility>

#include "capi/checked_call.hpp"
#include "src/transform/rotation_plan.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

void rotate(const char* function, healfft_stream stream, const healfft_plan* plan, const EulerAngles& angles,
            const void* in, void* out, const healfft_call* call, bool is_adjoint = false) {
  const auto& rotation = dereference("plan", plan).as<RotationPlan>(function, "a ROTATION plan");
  CheckedCall checked(rotation, stream, read_plain_call(function, call, HEALFFT_ACCUMULATE));
  const ArrayIndex psi = checked.arrays.shared("psi", angles.psi.stored, 1, sizeof(double));
  const ArrayIndex theta = checked.arrays.shared("theta", angles.theta.stored, 1, sizeof(double));
  const ArrayIndex phi = checked.arrays.shared("phi", angles.phi.stored, 1, sizeof(double));
  const ItemShape& shape = rotation.shapes().alm;
  const bool in_place = is_in_place(in, out, shape, checked.call);
  const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
  const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
  const auto work = [&](const PlacedCall& placed) {
    const auto place = [&](const Angle& angle, ArrayIndex index) {
      return Angle{is_adjoint ? -angle.factor : angle.factor, placed.at<double>(index)};
    };
    EulerAngles turns{place(angles.psi, psi), place(angles.theta, theta), place(angles.phi, phi)};
    if (is_adjoint) std::swap(turns.psi, turns.phi);
    rotation.rotate(stream, turns, placed.at(in_place ? to : from), placed.at(to), placed.call);
  };
  checked.run(work, {.workspace_bytes = [&](const healfft_call& slice) { return rotation.workspace_bytes(slice); }});
}

Angle stored_angle(const double* angle) { return {angle == nullptr ? 0.0 : 1.0, angle}; }

}  // namespace

HEALFFT_EXPORT healfft_status healfft_rotate_alm(healfft_stream stream, const healfft_plan* plan, double psi,
                                                 double theta, double phi, const void* in, void* out,
                                                 const healfft_call* call) {
  return profiled(__func__, [&] {
    require(std::isfinite(psi) && std::isfinite(theta) && std::isfinite(phi),
            "psi = {}, theta = {} and phi = {} are not all finite", psi, theta, phi);
    rotate("healfft_rotate_alm", stream, plan, {{psi}, {theta}, {phi}}, in, out, call);
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_alm_indirect(healfft_stream stream, const healfft_plan* plan,
                                                          const double* psi, const double* theta, const double* phi,
                                                          const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&] {
    rotate("healfft_rotate_alm_indirect", stream, plan, {stored_angle(psi), stored_angle(theta), stored_angle(phi)}, in,
           out, call);
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_alm_indirect_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                                  const double* psi, const double* theta,
                                                                  const double* phi, const void* in, void* out,
                                                                  const healfft_call* call) {
  return profiled(__func__, [&] {
    rotate("healfft_rotate_alm_indirect_adjoint", stream, plan,
           {stored_angle(psi), stored_angle(theta), stored_angle(phi)}, in, out, call, /*is_adjoint=*/true);
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_alm_derivative(healfft_stream stream, const healfft_plan* plan, double x,
                                                            double y, double z, const void* in, void* out,
                                                            const healfft_call* call) {
  return profiled(__func__, [&] {
    FamilyCall<CoefficientOperations> checked("healfft_rotate_alm_derivative", stream, plan, call, HEALFFT_ACCUMULATE);
    const PlanSpec& spec = plan->spec();
    require(spec.mmax == spec.lmax && spec.orders.empty(),
            "plan has mmax = {} and order_count = {}, but a rotation needs every order up to lmax = {}", spec.mmax,
            spec.orders.size(), spec.lmax);
    require(std::isfinite(x) && std::isfinite(y) && std::isfinite(z), "x = {}, y = {} and z = {} are not all finite", x,
            y, z);
    const ArrayIndex from = checked.arrays.input("in", in, checked.plan.shapes().alm);
    const ArrayIndex to = checked.arrays.output("out", out, checked.plan.shapes().alm);
    checked.run([&](const PlacedCall& placed) {
      checked.operations.turn_at_rate(stream, {x, y, z}, placed.at(from), placed.at(to), placed.call);
    });
  });
}
