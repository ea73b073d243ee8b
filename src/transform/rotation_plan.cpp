#include "src/transform/rotation_plan.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/portable/points/kernel_set.hpp"
#include "kernels/portable/transform/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/grid/described_grid.hpp"
#include "src/grid/smooth_numbers.hpp"

namespace healfft::core {
namespace {

PlanSpec component_spec(const Plan& whole, PlanKind kind) {
  PlanSpec spec = whole.spec();
  spec.kind = kind;
  spec.device = whole.backend().device();
  spec.batch_hint = std::min<int64_t>(spec.batch_hint, kMaxFields) * spec.alm_components();
  spec.field = spec.is_complex() ? HEALFFT_FIELD_COMPLEX : HEALFFT_FIELD_REAL;
  spec.spin = 0;
  return spec;
}

PlanSpec points_spec(const Plan& whole) {
  PlanSpec spec = component_spec(whole, PlanKind::kPoints);
  // The rounding of a position alone costs about this much.
  constexpr double kErrorForEachDegree = 2.5e-16;
  spec.tolerance = kErrorForEachDegree * spec.lmax;
  return spec;
}

PlanSpec gauss_spec(const Plan& whole) {
  PlanSpec spec = component_spec(whole, PlanKind::kSht);
  spec.grid = regular_grid(HEALFFT_GRID_GAUSS_LEGENDRE, spec.lmax + 1, 2 * smooth_number_from(spec.lmax + 1, 7));
  return spec;
}

}  // namespace

// The positions and their sort are over before the transforms start, so they share memory.
struct RotationPlan::Arrays {
  Arrays(const RotationPlan& plan, const healfft_call& call, void* workspace)
      : carver(workspace),
        pixels(plan.on_grid_.geometry().grid().pixels),
        points{plan.at_points_, plan.at_points_.stage().take_points(pixels, carver)} {
    const int32_t components = plan.shapes().alm.components;
    const Precision precision = plan.on_grid_.spec().precision;
    const int64_t in_a_pass = plan.at_points_.most_items_per_pass();
    items = std::clamp<int64_t>(in_a_pass / components, 1, call.batch);
    inner.batch = std::min(items * components, in_a_pass);
    inner.points = &points;
    to_unit = carver.take<DegreeScale>(items * components * (plan.spec().lmax + 1));
    from_unit = carver.take<DegreeScale>(items * components * (plan.spec().lmax + 1));
    phases = carver.take<ComplexDouble>(plan.spec().lmax + 1);
    scaled = carver.take(items * plan.shapes().alm.bytes(precision));
    maps = carver.take(inner.batch * plan.on_grid_.shapes().map.bytes(precision));
    Carver setting = carver;
    positions = setting.take<double>(2 * pixels);
    sorting = setting.take(plan.at_points_.stage().setting_workspace_bytes(pixels));
    inner.workspace_bytes = std::max(plan.at_points_.workspace_bytes(inner), plan.on_grid_.workspace_bytes(inner));
    inner.workspace = carver.take(inner.workspace_bytes);
    bytes = std::max(carver.bytes(), setting.bytes());
  }

  Carver carver;
  int64_t pixels;
  healfft_points points;
  int64_t items = 0;  // at a time
  healfft_call inner{};
  DegreeScale* to_unit = nullptr;
  DegreeScale* from_unit = nullptr;
  ComplexDouble* phases = nullptr;
  std::byte* scaled = nullptr;
  std::byte* maps = nullptr;
  double* positions = nullptr;
  std::byte* sorting = nullptr;
  size_t bytes = 0;
};

RotationPlan::RotationPlan(const PlanSpec& spec)
    : Plan(spec),
      kernels_(load(&KernelLoader::load_rotation_kernels)),
      at_points_(points_spec(*this)),
      on_grid_(gauss_spec(*this)) {}

size_t RotationPlan::workspace_bytes(const healfft_call& call) const {
  return call.batch == 0 ? 0 : Arrays(*this, call, nullptr).bytes;
}

void RotationPlan::rotate(healfft_stream stream, const EulerAngles& angles, const void* in, void* out,
                          const healfft_call& call) const {
  if (call.batch == 0) return;
  const AlmView from = alm_view(*this, {in, call.in_stride}, call);
  const AlmView to = alm_view(*this, {out, call.out_stride, (call.flags & HEALFFT_ACCUMULATE) != 0}, call);
  const bool is_tilt_known = angles.theta.stored == nullptr;
  if (is_tilt_known && angles.theta.factor == 0) return turn_about_z(stream, angles, from, to, call);
  const BorrowedWorkspace workspace(backend(), stream, call, workspace_bytes(call));
  const Arrays arrays(*this, call, workspace.memory());
  place_points(stream, angles, arrays);
  // A stored theta may be 0 too, and the kernels then choose the exact turn.
  if (!is_tilt_known) kernels_->run(stream, FillOrderPhases{angles.psi, angles.phi, arrays.phases, spec().lmax + 1});
  for (int64_t item = 0; item < call.batch; item += arrays.items) {
    const auto items = static_cast<int32_t>(std::min(arrays.items, call.batch - item));
    rotate_items(stream, angles.theta, from.from_item(item), to.from_item(item), items, arrays);
    if (is_tilt_known) continue;
    kernels_->run(stream, TurnAboutZ{from.from_item(item), to.from_item(item), arrays.phases,
                                     items * shapes().alm.components, angles.theta});
  }
}

void RotationPlan::turn_about_z(healfft_stream stream, const EulerAngles& angles, const AlmView& from,
                                const AlmView& to, const healfft_call& call) const {
  const int32_t orders = spec().lmax + 1;
  Carver sizing;
  sizing.take<ComplexDouble>(orders);
  const BorrowedWorkspace workspace(backend(), stream, call, sizing.bytes());
  auto* phases = Carver(workspace.memory()).take<ComplexDouble>(orders);
  kernels_->run(stream, FillOrderPhases{angles.psi, angles.phi, phases, orders});
  const int32_t components = shapes().alm.components;
  const int64_t most = kMaxFields / components;
  for (int64_t item = 0; item < call.batch; item += most) {
    const auto fields = static_cast<int32_t>(std::min(most, call.batch - item)) * components;
    kernels_->run(stream, TurnAboutZ{from.from_item(item), to.from_item(item), phases, fields});
  }
}

void RotationPlan::place_points(healfft_stream stream, const EulerAngles& angles, const Arrays& arrays) const {
  const Geometry& grid = on_grid_.geometry();
  const PointStage& stage = at_points_.stage();
  stage.kernels().run(stream, RotatedPositions{grid.device_angles(),
                                               {grid.ring_total(), grid.longest_ring()},
                                               angles.psi,
                                               angles.theta,
                                               angles.phi,
                                               {arrays.positions}});
  stage.set(stream, arrays.points.sorted, {arrays.positions}, {}, arrays.sorting);
}

// The transforms spread their errors over all degrees, so each degree goes through them with a norm near 1.
void RotationPlan::rotate_items(healfft_stream stream, Angle tilt, const AlmView& from, const AlmView& to,
                                int32_t items, const Arrays& arrays) const {
  const int32_t fields = items * shapes().alm.components;
  AlmView scaled = from;
  scaled.fields = batch_fields(on_grid_, shapes().alm, {arrays.scaled});
  kernels_->run(stream, FindDegreeScales{from, arrays.to_unit, arrays.from_unit, fields});
  kernels_->run(stream, ScaleDegrees{from, scaled, arrays.to_unit, fields});
  for (int32_t first = 0; first < fields; first += static_cast<int32_t>(arrays.inner.batch)) {
    healfft_call inner = arrays.inner;
    inner.batch = std::min<int64_t>(inner.batch, fields - first);
    void* components = scaled.fields[first].data;
    at_points_.apply(Operator::kInverse, stream, components, arrays.maps, inner);
    on_grid_.apply(Operator::kForward, stream, arrays.maps, components, inner);
  }
  kernels_->run(stream, ScaleDegrees{scaled, to, arrays.from_unit, fields, tilt});
}

}  // namespace healfft::core
