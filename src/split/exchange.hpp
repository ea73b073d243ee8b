// Takes ring modes between a rank's two stages, in place. Each round is one all-to-all:
//
//   ring stage's modes <-> its blocks <-> Legendre stage's blocks <-> its modes
//
// The block that a rank shares with itself stays where it was packed. Both stages store fields, and the rings of each,
// in ascending order, and the ring stage's modes start a little later in the same memory. So rounds that ascend on the
// way to the orders, and descend on the way back, overwrite only what has already left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "src/split/exchange_layout.hpp"
#include "src/split/link.hpp"

namespace healfft::core {

struct ExchangeArrays {
  std::byte* modes = nullptr;  // the Legendre stage's; the ring stage's are ring_modes_offset() further on
  std::byte* blocks = nullptr;
  std::span<int32_t> counts;  // Exchange::kCountsPerRank for each rank
};

class Exchange {
 public:
  static constexpr size_t kCountsPerRank = 4;

  // A side's geometry is null if the rank holds nothing there.
  Exchange(const PlanSpec& spec, const ExchangeLayout& layout, const Geometry* ring_side, const Geometry* order_side,
           Backend& backend);

  // What each side shares with other ranks, for one batch item.
  int64_t ring_side_bytes() const { return item_bytes(&Band::ring_side); }
  int64_t order_side_bytes() const { return item_bytes(&Band::order_side); }

  // Of a pass. None of them falls as the items grow.
  size_t ring_modes_offset(int32_t items) const;
  size_t mode_bytes(int32_t items) const;
  size_t block_bytes(int32_t items) const { return most_round_bytes(items, true); }
  size_t staging_bytes(int32_t items) const { return most_round_bytes(items, false); }

  // Collective.
  void cross(const Link& link, bool to_orders, const ExchangeArrays& arrays, int32_t items) const;

 private:
  // Sizes are of one field.
  struct Side {
    const ModeRow* mode_rows = nullptr;
    RowTasks<1024> rows;
    const OrderHome* homes = nullptr;
    const BlockRow* block_rows = nullptr;
    std::vector<int32_t> units;  // for each rank
    int64_t block_bytes = 0;
    int64_t first_byte = 0;  // of the stage's modes that it has
    int64_t end_byte = 0;
  };

  struct Band {
    Side ring_side;
    Side order_side;
    int64_t own_bytes = 0;
  };

  struct SideArrays {
    Fields modes;
    std::byte* other_blocks;
    std::byte* own_block;
  };

  static Side plan_side(const ExchangeLayout& layout, const BlockLayout& blocks, const Geometry* geometry,
                        Backend& backend);
  static Blocks describe_blocks(const Side& side, void* memory, int32_t fields, std::span<int32_t> counts);
  static void pack(const Link& link, const Side& side, const SideArrays& arrays, int32_t fields, bool unpack);

  int64_t item_bytes(Side Band::* side) const;
  int32_t round_fields(int32_t items) const;
  size_t most_round_bytes(int32_t items, bool with_own_block) const;
  Fields fields_at(std::byte* memory, int64_t field_bytes) const;

  const PlanSpec& spec_;
  int32_t least_round_fields_;
  int64_t ring_field_bytes_;
  int64_t order_field_bytes_;
  std::vector<Band> bands_;
  int64_t lead_bytes_ = 0;  // the furthest that, within a field, the Legendre stage's rows get ahead of the others
};

}  // namespace healfft::core
