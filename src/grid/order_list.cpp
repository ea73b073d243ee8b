#include "src/grid/order_list.hpp"

#include <algorithm>
#include <numeric>

namespace healfft::core {

AlmLayout whole_alm_layout(const PlanSpec& spec) {
  return {spec.alm_layout, spec.lmax, spec.mmax, spec.is_complex(), Orders{spec.mmax + 1}};
}

OrderList::OrderList(const PlanSpec& spec) : layout_(whole_alm_layout(spec)), values_(spec.orders) {
  if (values_.empty()) {
    // A complex ring's lowest mode is m = -(mmax + 1), so its real and imaginary parts need one more.
    values_.resize(spec.mmax + (spec.kind == PlanKind::kRingFft && spec.is_complex() ? 2 : 1));
    std::iota(values_.begin(), values_.end(), 0);
  }
  Orders& orders = layout_.orders;
  orders.count = static_cast<int32_t>(values_.size());
  if (values_.back() == orders.count - 1) return;
  columns_.assign(values_.back() + 1, -1);
  sums_.push_back(0);
  for (int32_t column = 0; column < orders.count; ++column) {
    columns_[values_[column]] = column;
    sums_.push_back(sums_.back() + values_[column]);
  }
  orders.table_sum = sums_.back();
  orders.lowest = values_.front();
}

int32_t OrderList::columns_up_to(int32_t m) const {
  return static_cast<int32_t>(std::ranges::upper_bound(values_, m) - values_.begin());
}

AlmLayout OrderList::layout_on_host() const {
  AlmLayout layout = layout_;
  if (columns_.empty()) return layout;
  layout.orders.order_of_column = values_.data();
  layout.orders.column_of_order = columns_.data();
  layout.orders.sum_before_column = sums_.data();
  return layout;
}

AlmLayout OrderList::upload_layout(Backend& backend, int32_t highest_bin) const {
  AlmLayout layout = layout_;
  if (columns_.empty()) return layout;
  layout.orders.order_of_column = backend.upload(values_);
  std::vector<int32_t> columns = columns_;
  if (std::ssize(columns) <= highest_bin) columns.resize(highest_bin + 1, -1);
  layout.orders.column_of_order = backend.upload(columns);
  layout.orders.sum_before_column = backend.upload(sums_);
  return layout;
}

}  // namespace healfft::core
