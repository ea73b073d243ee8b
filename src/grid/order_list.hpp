// The orders m that a plan holds, with the tables that index a subset of them.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/base/alm_layout.hpp"
#include "src/base/backend.hpp"

namespace healfft::core {

// Of the orders 0 ... mmax, whatever `spec` lists.
AlmLayout whole_alm_layout(const PlanSpec& spec);

class OrderList {
 public:
  explicit OrderList(const PlanSpec& spec);

  const std::vector<int32_t>& values() const { return values_; }
  int32_t columns_up_to(int32_t m) const;

  // Its tables are this object's, or else copies that the back end keeps.
  AlmLayout layout_on_host() const;
  // The copy also knows that no order from mmax + 1 to `highest_bin` has a column.
  AlmLayout upload_layout(Backend& backend, int32_t highest_bin) const;

 private:
  AlmLayout layout_;  // without tables
  std::vector<int32_t> values_;
  std::vector<int32_t> columns_;  // empty, like the next, if no order is missing
  std::vector<int64_t> sums_;
};

}  // namespace healfft::core
