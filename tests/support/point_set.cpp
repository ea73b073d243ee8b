#include "support/point_set.h"

#include <stdexcept>

#include "support/device.h"
#include "support/plan.h"

namespace healfft_test {

healfft_status invoke(const SetArguments& arguments) {
  const auto& [stream, points, precision, positions, rotations, call] = arguments;
  return healfft_points_set(stream, points, precision, positions, rotations, &call);
}

PointSet::PointSet(const healfft_plan* plan, int32_t backend, const PointList& list, const Call& call)
    : backend_(backend),
      positions_(backend, {list.precision, std::ssize(list.positions)}, call.placement),
      rotations_(backend, {list.precision, std::ssize(list.rotations)}, call.placement) {
  replace(list);
  call_.flags = call.flags;
  size_t bytes = 0;
  if (call.workspace != Workspace::kNone) {
    check(healfft_points_size(plan, list.size(), &bytes, &call_.workspace_bytes));
    Placement native = call.placement;
    native.memory = Memory::kNative;
    memory_ = std::make_unique<Buffer>(backend, bytes, native);
    workspace_ = std::make_unique<Buffer>(backend, call_.workspace_bytes, native);
    call_.workspace = workspace_->data();
  }
  if (call.workspace == Workspace::kNanFilled) {
    memory_->clear();
    workspace_->clear();
  }
  healfft_points* made = nullptr;
  check(healfft_points_create(nullptr, plan, list.size(), memory_ ? memory_->data() : nullptr, bytes, &made));
  points_.reset(made);
  synchronize(backend, nullptr);
}

SetArguments PointSet::arguments(healfft_stream stream) const {
  const void* rotations = list_.rotations.empty() ? nullptr : rotations_.buffer().data();
  return {stream, get(), list_.precision, positions_.buffer().data(), rotations, call_};
}

healfft_status PointSet::fill() const {
  const healfft_status status = invoke(arguments());
  synchronize(backend_, nullptr);
  if (!positions_.holds(list_.positions) || !rotations_.holds(list_.rotations)) {
    throw std::runtime_error("the positions or the rotations were written");
  }
  if (memory_ && !(memory_->guards_intact() && workspace_->guards_intact())) {
    throw std::runtime_error("the set or its workspace was overrun");
  }
  return status;
}

void PointSet::replace(const PointList& list) {
  list_ = list;
  positions_.write(list.positions);
  rotations_.write(list.rotations);
}

}  // namespace healfft_test
