// The blocks of ring modes that one rank shares with each other, and the rounds in which they go.
//
// Each rank's rings are cut into the same number of bands, and a round takes one band of a few fields. So a block holds
// one rank's orders on one band of one rank's rings.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/portable/split/exchange_sweeps.hpp"
#include "src/grid/geometry.hpp"
#include "src/split/holdings.hpp"

namespace healfft::core {

// A rank's blocks of one band, as one of its two stages sees them. Sizes count modes of one field, and are whole
// exchange units.
struct BlockLayout {
  std::vector<int32_t> rings;  // ascending indices into that stage's
  std::vector<BlockRow> rows;
  std::vector<int64_t> sizes;  // for each rank; 0 for this one
  int64_t others = 0;          // their sum
  int64_t own = 0;
  int64_t unpadded = 0;  // the modes in all its rows
};

struct BandLayout {
  BlockLayout ring_side;   // its rings, by the rank that holds the order
  BlockLayout order_side;  // its orders, by the rank that holds the ring
};

struct ExchangeLayout {
  // A large exchange takes about this many rounds, so that its blocks are a small part of a rank's memory.
  static constexpr int32_t kRounds = 8;

  // A rank's round aims at no fewer than `least_round_bytes`, or else at enough for long messages.
  ExchangeLayout(const PlanSpec& spec, const Geometry& whole, const Holdings& rings, const Holdings& orders,
                 int32_t rank, std::optional<int64_t> least_round_bytes = {});

  // The most batch items whose blocks an all-to-all can count.
  int64_t most_items() const;

  int64_t bytes_per_mode;
  int32_t item_fields;
  int32_t least_round_fields;  // like the number of bands, the same on every rank
  std::vector<BandLayout> bands;
  std::vector<OrderHome> homes;
};

}  // namespace healfft::core
