// The rings, if any, and orders that a plan holds, where their modes lie, and the shapes of its arrays.
#pragma once

#include <cstdint>
#include <vector>

#include "src/grid/order_list.hpp"
#include "src/grid/ring_grid.hpp"
#include "src/grid/shapes.hpp"

namespace healfft::core {

class Geometry {
 public:
  Geometry(const PlanSpec& spec, RingGrid grid, Backend& backend);

  const RingGrid& grid() const { return grid_; }
  const std::vector<RingPair>& pairs() const { return pairs_; }

  // In the order of grid().rings.
  const std::vector<Ring>& rings() const { return rings_; }
  const Ring* device_rings() const { return device_rings_; }
  int32_t ring_total() const { return static_cast<int32_t>(rings_.size()); }
  const RingAngles* device_angles() const { return device_angles_; }
  int32_t longest_ring() const { return longest_ring_; }
  const Holes& holes() const { return holes_; }
  const PhaseTable& phases() const { return phases_; }

  const std::vector<int32_t>& order_list() const { return order_list_.values(); }
  const AlmLayout& alm_layout() const { return alm_layout_; }
  const Orders& orders() const { return alm_layout_.orders; }
  int32_t columns_up_to(int32_t m) const { return order_list_.columns_up_to(m); }
  // How many of them harmonics up to lmax reach at a latitude.
  int32_t columns_at(const Latitude& latitude) const;
  // Whether a ring has only those.
  bool is_trimmed() const { return is_trimmed_; }

  const Shapes& shapes() const { return shapes_; }

  // Reals in the ring modes of one real field, when they are stored by ring.
  int64_t mode_field_reals() const { return mode_field_reals_; }

 private:
  int32_t spin_;
  int32_t extra_orders_;
  RingGrid grid_;
  std::vector<RingPair> pairs_;
  int32_t longest_ring_;
  OrderList order_list_;
  AlmLayout alm_layout_;
  Shapes shapes_;
  Holes holes_;
  bool is_trimmed_;
  PhaseTable phases_;
  std::vector<Ring> rings_;
  const Ring* device_rings_ = nullptr;
  const RingAngles* device_angles_ = nullptr;
  int64_t mode_field_reals_ = 0;
};

}  // namespace healfft::core
