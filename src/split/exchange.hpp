// Takes ring modes between a rank's two stages, by way of one all-to-all:
//
//   ring stage's modes <-> its blocks <-> Legendre stage's blocks <-> its modes
//
// The block that a rank shares with itself stays where it was packed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "src/split/exchange_layout.hpp"
#include "src/split/link.hpp"

namespace healfft::core {

// The arrays on one side of the all-to-all.
struct SideArrays {
  std::byte* modes = nullptr;
  std::byte* other_blocks = nullptr;
};

struct ExchangeArrays {
  SideArrays ring_side;
  SideArrays order_side;
  std::byte* own_block = nullptr;
};

class Exchange {
 public:
  // A side's geometry is null if the rank holds nothing there.
  Exchange(const PlanSpec& spec, const ExchangeLayout& layout, const Geometry* ring_side, const Geometry* order_side,
           Backend& backend);

  // Of one batch item.
  int64_t ring_side_bytes() const { return ring_side_.item_bytes; }
  int64_t order_side_bytes() const { return order_side_.item_bytes; }
  int64_t own_bytes() const { return own_bytes_; }

  // Collective. `counts` is scratch, with kCountsPerRank values for each rank.
  static constexpr size_t kCountsPerRank = 4;
  void cross(const Link& link, bool to_orders, const ExchangeArrays& arrays, int32_t items,
             std::span<int32_t> counts) const;

 private:
  struct Side {
    const Geometry* geometry = nullptr;
    const OrderHome* homes = nullptr;
    const BlockRow* block_rows = nullptr;
    int32_t block_rows_per_ring = 1;
    int32_t longest_row = 0;
    std::vector<int32_t> item_units;  // for each rank
    int64_t item_bytes = 0;
  };

  static Side plan_side(const ExchangeLayout& layout, const BlockLayout& blocks, const Geometry* geometry,
                        Backend& backend);
  static Blocks describe_blocks(const Side& side, void* memory, int32_t items, std::span<int32_t> counts);
  void pack(const Link& link, const Side& side, const SideArrays& arrays, void* own_block, int32_t items,
            bool unpack) const;

  const PlanSpec& spec_;
  Side ring_side_;
  Side order_side_;
  int64_t own_bytes_;
};

}  // namespace healfft::core
