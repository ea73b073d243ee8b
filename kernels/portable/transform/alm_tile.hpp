// Walks coefficients in the order of memory, whatever their layout.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/alm_view.hpp"

namespace healfft::core {

HEALFFT_HD bool runs_along_l(const AlmLayout& layout) {
  return layout.kind == HEALFFT_ALM_M_MAJOR || layout.kind == HEALFFT_ALM_REAL_PACKED;
}

HEALFFT_HD int32_t stored_orders(const AlmLayout& layout) {
  return layout.both_signs ? 2 * layout.mmax + 1 : layout.orders.count;
}

// Whether finding a column's m takes a table. Such a layout runs along l, and has only m >= 0.
HEALFFT_HD bool lists_orders(const AlmLayout& layout) { return layout.orders.order_of_column != nullptr; }

// Where (l, m) starts, in reals, if the layout lists no orders. The copy shows the compiler that there is no table.
HEALFFT_HD int64_t plain_offset(const AlmLayout& layout, int32_t l, int32_t m) {
  const AlmLayout plain{layout.kind, layout.lmax, layout.mmax, layout.both_signs, {}};
  return plain.reals_per_element() * plain.index(l, m, m);
}

HEALFFT_HD int64_t listed_offset(const AlmLayout& layout, int32_t l, int32_t m, int32_t column) {
  return layout.reals_per_element() * layout.index(l, m, column);
}

// Whether l >= 0 and |m| <= l. It negates nothing: see greater().
HEALFFT_HD bool has_order(int32_t l, int32_t m) { return l >= 0 && static_cast<uint32_t>(l + m) <= 2U * l; }

// One task's rectangle of (l, m). Its long side runs along memory, which is l or m by layout.
class AlmTile {
 public:
  static constexpr int32_t kAlong = 64;
  static constexpr int32_t kAcross = 16;

  HEALFFT_HD AlmTile(const AlmLayout& layout, int32_t task)
      : layout_(layout), along_l_(runs_along_l(layout)), dense_(layout.kind == HEALFFT_ALM_DENSE) {
    const RowTasks<kAlong> tiles = all(layout);
    const int32_t column = along_l_ ? tiles.row(task) * kAcross : tiles.start(task);
    first_degree_ = along_l_ ? tiles.start(task) : tiles.row(task) * kAcross;
    first_order_ = column - (layout.both_signs ? layout.mmax : 0);
    degrees_ = lesser(along_l_ ? kAlong : kAcross, layout.lmax + 1 - first_degree_);
    orders_ = lesser(along_l_ ? kAcross : kAlong, stored_orders(layout) - column);
  }

  static int32_t count(const AlmLayout& layout) { return all(layout).count(); }

  HEALFFT_HD int32_t first_degree() const { return first_degree_; }
  HEALFFT_HD int32_t degrees() const { return degrees_; }
  HEALFFT_HD bool is_empty() const { return !dense_ && layout_.orders.m(first_order_) >= first_degree_ + degrees_; }

  // Calls body(l, m, its offset in reals) for each stored entry: in a dense layout, for |m| > l too.
  template <class Team, class Body>
  HEALFFT_HD void for_each(Team team, Body body) const {
    if (lists_orders(layout_)) {
      for_each_entry(team, [&](int32_t l, int32_t column) {
        const int32_t m = layout_.orders.m(column);
        if (m <= l) body(l, m, listed_offset(layout_, l, m, column));
      });
    } else {
      for_each_entry(team, [&](int32_t l, int32_t m) { body(l, m, plain_offset(layout_, l, m)); });
    }
  }

 private:
  // No column is above its m, so this leaves out nothing that a listed layout stores.
  template <class Team, class Body>
  HEALFFT_HD void for_each_entry(Team team, Body body) const {
    team.for_each(kAlong * (along_l_ ? orders_ : degrees_), [&](int32_t i) {
      const int32_t along = i % kAlong;
      const int32_t across = i / kAlong;
      const int32_t l = first_degree_ + (along_l_ ? along : across);
      const int32_t m = first_order_ + (along_l_ ? across : along);
      if (along < (along_l_ ? degrees_ : orders_) && (dense_ || m <= l)) body(l, m);
    });
  }

  static HEALFFT_HD RowTasks<kAlong> all(const AlmLayout& layout) {
    if (runs_along_l(layout)) return {ceil_div(stored_orders(layout), kAcross), layout.lmax + 1};
    return {ceil_div(layout.lmax + 1, kAcross), stored_orders(layout)};
  }

  const AlmLayout& layout_;
  bool along_l_;
  bool dense_;
  int32_t first_degree_;
  int32_t first_order_;  // a column, if the layout lists its orders
  int32_t degrees_;
  int32_t orders_;
};

}  // namespace healfft::core
