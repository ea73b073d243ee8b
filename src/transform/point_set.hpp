// A set of points, as a call names it.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "kernels/portable/points/sorted_points.hpp"
#include "src/base/error.hpp"
#include "src/transform/plan.hpp"

struct healfft_points {
  const healfft::core::Plan& plan;
  healfft::core::SortedPoints sorted;
  std::span<std::byte> memory = {};
  bool owns_memory = false;
  std::atomic<bool> is_set = false;  // kernels trust its keys, so it is refused until then
};

namespace healfft::core {

inline void require_set(const healfft_points& points) {
  require(points.is_set, "points = {} have not been through healfft_points_set", static_cast<const void*>(&points));
}

// Null unless the plan is a points plan.
inline const SortedPoints* points_of(const Plan& plan, const healfft_call& call) {
  return plan.point_stage() != nullptr && call.points != nullptr ? &call.points->sorted : nullptr;
}

// The plan's shapes, where a points plan's maps have the call's points.
inline Shapes call_shapes(const Plan& plan, const healfft_call& call) {
  Shapes shapes = plan.shapes();
  if (const SortedPoints* points = points_of(plan, call)) {
    shapes.map.component_elements = shapes.forward_input.component_elements = points->count;
  }
  return shapes;
}

}  // namespace healfft::core
