#include "src/transform/rotation.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/portable/points/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/grid/described_grid.hpp"
#include "src/grid/smooth_numbers.hpp"
#include "src/points/fine_grid.hpp"
#include "src/transform/operators.hpp"
#include "src/transform/point_set.hpp"

namespace healfft::core {
namespace {

PlanSpec component_spec(const Plan& whole) {
  PlanSpec spec = whole.spec();
  spec.transform = HEALFFT_TRANSFORM_SHT;
  spec.device = whole.backend().device();
  spec.batch_hint = std::min<int64_t>(spec.batch_hint, kMaxFields) * spec.alm_components();
  spec.field = spec.is_complex() ? HEALFFT_FIELD_COMPLEX : HEALFFT_FIELD_REAL;
  spec.spin = 0;
  spec.nside = 0;
  return spec;
}

PlanSpec points_spec(const Plan& whole) {
  PlanSpec spec = component_spec(whole);
  // The rounding of a position alone costs about this much.
  constexpr double kErrorForEachDegree = 2.5e-16;
  describe_points(std::max(tightest_tolerance(spec.precision), kErrorForEachDegree * spec.lmax), spec);
  return spec;
}

PlanSpec gauss_spec(const Plan& whole) {
  PlanSpec spec = component_spec(whole);
  spec.grid = regular_grid(HEALFFT_GRID_GAUSS_LEGENDRE, spec.lmax + 1, 2 * smooth_number_from(spec.lmax + 1, 7));
  return spec;
}

ComplexDouble phase_of(double angle) { return {std::cos(angle), std::sin(angle)}; }

}  // namespace

// The positions and their sort are over before the transforms start, so they share memory.
struct Rotation::Arrays {
  Arrays(const Rotation& rotation, const healfft_call& call, void* workspace)
      : carver(workspace),
        pixels(rotation.on_grid_.geometry().grid().pixels),
        points{rotation.at_points_, rotation.at_points_.point_stage()->take_points(pixels, carver)} {
    const ItemShape& shape = rotation.whole_.shapes().alm;
    const int64_t in_a_pass = rotation.at_points_.items_per_pass();
    items = std::clamp<int64_t>(in_a_pass / shape.components, 1, call.batch);
    inner.batch = std::min(items * shape.components, in_a_pass);
    inner.points = &points;
    packed = carver.take(items * shape.bytes(rotation.whole_.spec().precision));
    maps = carver.take(inner.batch * rotation.on_grid_.shapes().map.bytes(rotation.whole_.spec().precision));
    Carver setting = carver;
    positions = setting.take<double>(2 * pixels);
    sorting = setting.take(rotation.at_points_.point_stage()->setting_workspace_bytes(pixels));
    inner.workspace_bytes =
        std::max(core::workspace_bytes(rotation.at_points_, inner), core::workspace_bytes(rotation.on_grid_, inner));
    inner.workspace = carver.take(inner.workspace_bytes);
    bytes = std::max(carver.bytes(), setting.bytes());
  }

  Carver carver;
  int64_t pixels;
  healfft_points points;
  int64_t items = 0;  // at a time
  healfft_call inner{};
  std::byte* packed = nullptr;
  std::byte* maps = nullptr;
  double* positions = nullptr;
  std::byte* sorting = nullptr;
  size_t bytes = 0;
};

Rotation::Rotation(const Plan& whole) : whole_(whole), at_points_(points_spec(whole)), on_grid_(gauss_spec(whole)) {}

size_t Rotation::workspace_bytes(const healfft_call& call) const {
  return call.batch == 0 ? 0 : Arrays(*this, call, nullptr).bytes;
}

void Rotation::apply(healfft_stream stream, const EulerAngles& angles, const void* in, void* out,
                     const healfft_call& call) const {
  if (call.batch == 0) return;
  const BorrowedWorkspace workspace(whole_.backend(), stream, call, workspace_bytes(call));
  const Arrays arrays(*this, call, workspace.memory());
  const Geometry& grid = on_grid_.geometry();
  const PointStage& stage = *at_points_.point_stage();
  stage.kernels().run(stream, RotatedPositions{grid.device_angles(),
                                               {grid.ring_total(), grid.longest_ring()},
                                               phase_of(angles.psi),
                                               phase_of(angles.theta),
                                               phase_of(angles.phi),
                                               {arrays.positions}});
  stage.set(stream, arrays.points.sorted, {arrays.positions}, {}, arrays.sorting);

  // The copies drop the degrees below the spin, which a scalar's transforms would keep, and space components evenly.
  const ItemShape& shape = whole_.shapes().alm;
  const AlmViews from = AlmViews::of(alm_view(whole_, {in, call.in_stride}, call));
  const AlmViews to =
      AlmViews::of(alm_view(whole_, {out, call.out_stride, (call.flags & HEALFFT_ACCUMULATE) != 0}, call));
  const AlmViews packed = AlmViews::of(alm_view(whole_, {arrays.packed}, call));
  const size_t component_bytes = shape.component_reals() * whole_.spec().real_bytes();
  for (int64_t item = 0; item < call.batch; item += arrays.items) {
    const auto items = static_cast<int32_t>(std::min(arrays.items, call.batch - item));
    copy_coefficients(whole_, stream, from.from_item(item), packed, items);
    for (int64_t first = 0; first < items * shape.components; first += arrays.inner.batch) {
      healfft_call inner = arrays.inner;
      inner.batch = std::min(inner.batch, items * shape.components - first);
      std::byte* components = arrays.packed + first * component_bytes;
      core::apply(at_points_, Operator::kInverse, stream, components, arrays.maps, inner);
      core::apply(on_grid_, Operator::kForward, stream, arrays.maps, components, inner);
    }
    copy_coefficients(whole_, stream, packed, to.from_item(item), items);
  }
}

}  // namespace healfft::core
