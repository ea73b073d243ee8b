// Sets of points.
#include "capi/points.hpp"

#include <memory>

#include "capi/checked_call.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/transform/points_plan.hpp"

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

// Small enough that a copy of a set has its arrays at the same offsets in any ordinary allocation.
constexpr size_t kSetAlignment = 16;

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

void healfft::capi::fill_points(CheckedCall& checked, healfft_stream stream, healfft_points& points,
                                size_t workspace_bytes, const FillPoints& fill) {
  const bool staged = is_staged(checked.plan.spec(), checked.call);
  if (!staged) checked.arrays.shared("points", points.memory.data(), std::ssize(points.memory), 1, Access::kWrite);
  const auto work = [&](const PlacedCall& placed) {
    const BorrowedWorkspace workspace(checked.plan.backend(), stream, placed.call, workspace_bytes);
    fill(placed, workspace.memory());
    points.is_set = true;
  };
  checked.run(work, {.workspace_bytes = [&](const healfft_call& /*call*/) { return workspace_bytes; }});
  const bool has_waited = staged || checked.plan.spec().backend == HEALFFT_BACKEND_CPU;
  if (has_waited && (checked.call.flags & HEALFFT_UNCHECKED_POINTS) == 0) refuse_bad_points(stream, points);
}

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
    Carver carver(made->memory.data(), kSetAlignment);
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
    CheckedCall checked(plan, stream,
                        read_plain_call("healfft_points_set", call, HEALFFT_UNCHECKED_POINTS | HEALFFT_UNSEEN_HOLES));
    require(checked.call.batch == 1, "batch = {}, but healfft_points_set fills one set", checked.call.batch);
    require(positions != nullptr || count == 0, "positions is NULL");
    const ArrayIndex angles = checked.arrays.shared("positions", positions, 2 * count, real_bytes(given));
    const ArrayIndex turns = checked.arrays.shared("rotations", rotations, count, real_bytes(given));
    fill_points(checked, stream, *points, plan.stage().setting_workspace_bytes(count),
                [&](const PlacedCall& placed, void* workspace) {
                  plan.stage().set(stream, points->sorted, {placed.at(angles), given}, {placed.at(turns), given},
                                   workspace, (placed.call.flags & HEALFFT_UNSEEN_HOLES) != 0);
                });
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

HEALFFT_EXPORT healfft_status healfft_points_format(const healfft_plan* plan, int64_t* format) {
  return guarded([&] { dereference("format", format) = plan_for(plan, 0).stage().format(); });
}

HEALFFT_EXPORT healfft_status healfft_points_restore(healfft_points* points, int64_t format) {
  return guarded([&] {
    const void* memory = dereference("points", points).memory.data();
    require(!points->owns_memory, "points lie in the library's memory, so they hold no copy to restore");
    require(reinterpret_cast<uintptr_t>(memory) % kSetAlignment == 0, "memory = {} is not aligned to {} bytes", memory,
            kSetAlignment);
    const int64_t own = points->plan.stage().format();
    if (format != own) fail(HEALFFT_ERROR_UNSUPPORTED, "format = {}, but this plan's sets have {}", format, own);
    points->is_set = true;
  });
}
