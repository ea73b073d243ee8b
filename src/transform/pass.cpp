#include "src/transform/pass.hpp"

#include <algorithm>
#include <bit>

namespace healfft::core {
namespace {

constexpr int64_t kMostItemsPerPass = 4096;
constexpr int64_t kSharingItems = 8;  // more than this gain nothing from sharing a recurrence
static_assert(3 * kMostItemsPerPass <= kMaxFields);

ModeView mode_view(const Geometry& geometry, const Fields& modes, ModeStorage storage) {
  const bool by_column = storage == ModeStorage::kByColumn;
  return {modes, geometry.orders(), by_column ? static_cast<int32_t>(geometry.pairs().size()) : 0, geometry.phases()};
}

int64_t mode_field_reals(const Geometry& geometry, ModeStorage storage) {
  const ModeView view = mode_view(geometry, {}, storage);
  return view.is_by_column() ? int64_t{view.column_stride()} * view.orders.count : geometry.mode_field_reals();
}

}  // namespace

size_t mode_bytes(const Plan& plan, int32_t items, ModeStorage storage) {
  return mode_field_reals(plan.geometry(), storage) * items * plan.spec().real_fields() * plan.spec().real_bytes();
}

int32_t items_that_fit(const Plan& plan, size_t item_bytes, size_t map_bytes) {
  auto items = static_cast<int64_t>(plan.backend().pass_bytes() / std::max(item_bytes, map_bytes));
  items = std::clamp(items, std::min(plan.spec().batch_hint, kSharingItems), kMostItemsPerPass);
  return static_cast<int32_t>(std::bit_floor(static_cast<uint64_t>(items)));
}

int32_t items_that_fit(const Plan& plan, size_t item_bytes) {
  return items_that_fit(plan, item_bytes, plan.shapes().map.elements() * plan.spec().real_bytes());
}

Fields Pass::modes_at(std::byte* memory) const {
  return {{memory, plan.spec().precision}, mode_field_reals(plan.geometry(), arrays.storage)};
}

ModeView Pass::view_of(const Fields& modes) const { return mode_view(plan.geometry(), modes, arrays.storage); }

}  // namespace healfft::core
