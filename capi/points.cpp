// Sets of points, and the rotation that is built on them.
#include "capi/points.hpp"

#include <cmath>
#include <memory>

#include "capi/checked_call.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/transform/rotation_plan.hpp"

using namespace healfft::capi;
using namespace healfft::core;

void healfft::capi::check_points(const Plan& plan, const healfft_call& call) {
  const void* address = call.points;
  if (!plan.spec().has(ArrayKind::kValuesAtPoints)) {
    return require(address == nullptr, "points = {}, but only a POINTS plan takes them", address);
  }
  require(&dereference("points", call.points).plan == &plan, "points = {} are another plan's", address);
}

void healfft::capi::require_set(const healfft_points* points) {
  require(points == nullptr || points->is_set, "points = {} have not been through healfft_points_set",
          static_cast<const void*>(points));
}

namespace {

const PointsPlan& plan_for(const healfft_plan* handle, int64_t count) {
  const auto& plan = dereference("plan", handle).as<PointsPlan>("a set of points", "a POINTS plan");
  require(count >= 0 && count <= HEALFFT_MAX_POINTS, "count = {} is outside 0 ... {}", count, HEALFFT_MAX_POINTS);
  return plan;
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
    const PointStage& stage = plan_for(plan, count).stage();
    const BackendScope scope(plan->backend());
    if (workspace_bytes != nullptr) *workspace_bytes = stage.setting_workspace_bytes(count);
    if (bytes != nullptr) *bytes = set_bytes(stage, count);
  });
}

HEALFFT_EXPORT healfft_status healfft_points_create(healfft_stream stream, const healfft_plan* plan, int64_t count,
                                                    void* memory, size_t bytes, healfft_points** points) {
  return profiled(__func__, [&] {
    const PointsPlan& checked = plan_for(plan, count);
    const PointStage& stage = checked.stage();
    healfft_points*& result = dereference("points", points);
    const Backend& backend = plan->backend();
    const BackendScope scope(backend);
    backend.check_stream(stream);
    const size_t needed = set_bytes(stage, count);
    if (memory != nullptr) {
      require(bytes >= needed, "bytes = {}, but {} points need {}", bytes, count, needed);
      backend.check_array("memory", memory);
    }
    auto made = std::make_unique<healfft_points>(checked, SortedPoints{});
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
    const PointsPlan& plan = dereference("points", points).plan;
    const bool is_float = checked_choice("precision", precision, HEALFFT_F32) == HEALFFT_F32;
    const Precision given = is_float ? Precision::kFloat : Precision::kDouble;
    const int64_t count = points->sorted.count;
    CheckedCall checked(plan, stream, read_plain_call("healfft_points_set", call, HEALFFT_UNCHECKED_POINTS));
    require(checked.call.batch == 1, "batch = {}, but healfft_points_set fills one set", checked.call.batch);
    require(positions != nullptr || count == 0, "positions is NULL");
    const ArrayIndex angles = checked.arrays.shared("positions", positions, 2 * count, real_bytes(given));
    const ArrayIndex turns = checked.arrays.shared("rotations", rotations, count, real_bytes(given));
    const bool staged = is_staged(plan.spec(), checked.call);
    if (!staged) checked.arrays.shared("points", points->memory.data(), std::ssize(points->memory), 1, Access::kWrite);
    const size_t bytes = plan.stage().setting_workspace_bytes(count);
    const auto work = [&](const PlacedCall& placed) {
      const BorrowedWorkspace workspace(plan.backend(), stream, placed.call, bytes);
      plan.stage().set(stream, points->sorted, {placed.at(angles), given}, {placed.at(turns), given},
                       workspace.memory());
      points->is_set = true;
    };
    checked.run(work, {.workspace_bytes = [&](const healfft_call& /*call*/) { return bytes; }});
    const bool has_waited = staged || plan.spec().backend == HEALFFT_BACKEND_CPU;
    if (has_waited && (checked.call.flags & HEALFFT_UNCHECKED_POINTS) == 0) refuse_bad_points(stream, *points);
  });
}

HEALFFT_EXPORT healfft_status healfft_points_check(healfft_stream stream, const healfft_points* points) {
  return profiled(__func__, [&] {
    require_set(&dereference("points", points));
    const Backend& backend = points->plan.backend();
    const BackendScope scope(backend);
    backend.check_stream(stream);
    backend.check_can_wait(stream);
    refuse_bad_points(stream, *points);
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_alm(healfft_stream stream, const healfft_plan* plan, double psi,
                                                 double theta, double phi, const void* in, void* out,
                                                 const healfft_call* call) {
  return profiled(__func__, [&] {
    const auto& rotation = dereference("plan", plan).as<RotationPlan>("healfft_rotate_alm", "a ROTATION plan");
    require(std::isfinite(psi) && std::isfinite(theta) && std::isfinite(phi),
            "psi = {}, theta = {} and phi = {} are not all finite", psi, theta, phi);
    CheckedCall checked(rotation, stream, read_plain_call("healfft_rotate_alm", call, HEALFFT_ACCUMULATE));
    const ItemShape& shape = rotation.shapes().alm;
    const bool in_place = is_in_place(in, out, shape, checked.call);
    const ArrayIndex from = in_place ? ArrayIndex{} : checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    const auto work = [&](const PlacedCall& placed) {
      rotation.rotate(stream, {psi, theta, phi}, placed.at(in_place ? to : from), placed.at(to), placed.call);
    };
    checked.run(work, {.workspace_bytes = [&](const healfft_call& slice) { return rotation.workspace_bytes(slice); }});
  });
}
