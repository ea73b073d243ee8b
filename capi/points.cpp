// Sets of points, and the deflection and the rotation that are built on them.
#include <cmath>
#include <memory>

#include "capi/checked_call.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/transform/deflection.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

const PointStage& stage_for(const healfft_plan* plan, int64_t count) {
  const PointStage* stage = dereference("plan", plan).point_stage();
  require(stage != nullptr, "plan has transform = {}, but only a POINTS plan has points", plan->spec().transform);
  require(count >= 0 && count <= HEALFFT_MAX_POINTS, "count = {} is outside 0 ... {}", count, HEALFFT_MAX_POINTS);
  return *stage;
}

size_t set_bytes(const PointStage& stage, int64_t count) {
  Carver sizing;
  stage.take_points(count, sizing);
  return sizing.bytes();
}

// Bad points sort first, in the caller's order.
void refuse_bad_points(healfft_stream stream, const healfft_points& points) {
  if (points.sorted.count == 0) return;
  const Backend& backend = points.plan.backend();
  int32_t key = 0;
  backend.copy_and_wait(stream, &key, points.sorted.keys, sizeof key);
  if (key != kBadPointKey) return;
  uint32_t index = 0;
  backend.copy_and_wait(stream, &index, points.sorted.indices, sizeof index);
  fail(HEALFFT_ERROR_INVALID_ARGUMENT, "point {} has a theta outside [0, pi], or an angle that is not finite", index);
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_points_size(const healfft_plan* plan, int64_t count, size_t* bytes,
                                                  size_t* workspace_bytes) {
  return guarded([&] {
    const PointStage& stage = stage_for(plan, count);
    const BackendScope scope(plan->backend());
    if (workspace_bytes != nullptr) *workspace_bytes = stage.setting_workspace_bytes(count);
    if (bytes != nullptr) *bytes = set_bytes(stage, count);
  });
}

HEALFFT_EXPORT healfft_status healfft_points_create(healfft_stream stream, const healfft_plan* plan, int64_t count,
                                                    void* memory, size_t bytes, healfft_points** points) {
  return profiled(__func__, [&] {
    const PointStage& stage = stage_for(plan, count);
    healfft_points*& result = dereference("points", points);
    const Backend& backend = plan->backend();
    const BackendScope scope(backend);
    backend.check_stream(stream);
    const size_t needed = set_bytes(stage, count);
    if (memory != nullptr) {
      require(bytes >= needed, "bytes = {}, but {} points need {}", bytes, count, needed);
      backend.check_array("memory", memory);
    }
    auto made = std::make_unique<healfft_points>(*plan, SortedPoints{});
    made->owns_memory = memory == nullptr;
    made->memory = {static_cast<std::byte*>(made->owns_memory ? backend.borrow_shared(stream, needed) : memory),
                    needed};
    Carver carver(made->memory.data());
    made->sorted = stage.take_points(count, carver);
    result = made.release();
  });
}

HEALFFT_EXPORT healfft_status healfft_points_destroy(healfft_stream stream, healfft_points* points) {
  return guarded([&] {
    if (points != nullptr && points->owns_memory) {
      const Backend& backend = points->plan.backend();
      const BackendScope scope(backend);
      backend.check_stream(stream);
      backend.give_back_shared(stream, points->memory.data());
    }
    delete points;
  });
}

HEALFFT_EXPORT healfft_status healfft_points_set(healfft_stream stream, healfft_points* points, int32_t precision,
                                                 const void* positions, const void* rotations,
                                                 const healfft_call* call) {
  return profiled(__func__, [&] {
    const Plan& plan = dereference("points", points).plan;
    const bool is_float = checked_choice("precision", precision, HEALFFT_F32) == HEALFFT_F32;
    const Precision given = is_float ? Precision::kFloat : Precision::kDouble;
    const int64_t count = points->sorted.count;
    CheckedCall checked = plain_call("healfft_points_set", stream, plan, call, HEALFFT_UNCHECKED_POINTS);
    require(checked.call.batch == 1, "batch = {}, but healfft_points_set fills one set", checked.call.batch);
    require(positions != nullptr || count == 0, "positions is NULL");
    const ArrayIndex angles = checked.arrays.shared("positions", positions, 2 * count, real_bytes(given));
    const ArrayIndex turns = checked.arrays.shared("rotations", rotations, count, real_bytes(given));
    const bool staged = is_staged(plan.spec(), checked.call);
    if (!staged) checked.arrays.shared("points", points->memory.data(), std::ssize(points->memory), 1, Access::kWrite);
    const size_t bytes = plan.point_stage()->setting_workspace_bytes(count);
    const auto work = [&](const PlacedCall& placed) {
      const BorrowedWorkspace workspace(plan.backend(), stream, placed.call, bytes);
      plan.point_stage()->set(stream, points->sorted, {placed.at(angles), given}, {placed.at(turns), given},
                              workspace.memory());
      points->is_set = true;
    };
    checked.run(work, {.workspace_bytes = [&](const Plan& /*plan*/, const healfft_call& /*call*/) { return bytes; }});
    const bool has_waited = staged || plan.spec().backend == HEALFFT_BACKEND_CPU;
    if (has_waited && (checked.call.flags & HEALFFT_UNCHECKED_POINTS) == 0) refuse_bad_points(stream, *points);
  });
}

HEALFFT_EXPORT healfft_status healfft_points_check(healfft_stream stream, const healfft_points* points) {
  return profiled(__func__, [&] {
    require_set(dereference("points", points));
    const Backend& backend = points->plan.backend();
    const BackendScope scope(backend);
    backend.check_stream(stream);
    backend.check_can_wait(stream);
    refuse_bad_points(stream, *points);
  });
}

HEALFFT_EXPORT healfft_status healfft_deflect(healfft_stream stream, const healfft_plan* plan, const void* deflection,
                                              double* positions, double* rotations, const healfft_call* call) {
  return profiled(__func__, [&] {
    CheckedCall checked = map_call("healfft_deflect", stream, plan, call);
    const DeflectionShapes shapes(plan->shapes().map.component_elements);
    const ArrayIndex from = checked.arrays.input("deflection", deflection, shapes.deflection);
    const ArrayIndex to = checked.arrays.output("positions", positions, shapes.positions, sizeof(double));
    const ArrayIndex turns =
        checked.arrays.packed_output("rotations", rotations, shapes.rotations.elements(), sizeof(double));
    checked.run([&](const PlacedCall& placed) {
      deflect(*plan, stream, placed.at(from), placed.at<double>(to), placed.at<double>(turns), placed.call);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_alm(healfft_stream stream, const healfft_plan* plan, double psi,
                                                 double theta, double phi, const void* in, void* out,
                                                 const healfft_call* call) {
  return profiled(__func__, [&] {
    const std::optional<Rotation>& planned = dereference("plan", plan).rotation;
    if (!planned) {
      fail(HEALFFT_ERROR_INVALID_ARGUMENT, "plan has transform = {}, but healfft_rotate_alm needs a ROTATION",
           plan->spec().described_transform());
    }
    const Rotation& rotation = *planned;
    require(std::isfinite(psi) && std::isfinite(theta) && std::isfinite(phi),
            "psi = {}, theta = {} and phi = {} are not all finite", psi, theta, phi);
    CheckedCall checked = plain_call("healfft_rotate_alm", stream, *plan, call, HEALFFT_ACCUMULATE);
    const ItemShape& shape = plan->shapes().alm;
    const bool in_place = is_in_place(in, out, shape, checked.call);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    const auto work = [&](const PlacedCall& placed) {
      rotation.apply(stream, {psi, theta, phi}, placed.at(in_place ? to : from), placed.at(to), placed.call);
    };
    checked.run(work, {.workspace_bytes = [&](const Plan& /*plan*/, const healfft_call& slice) {
                  return rotation.workspace_bytes(slice);
                }});
  });
}
