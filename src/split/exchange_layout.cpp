#include "src/split/exchange_layout.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace healfft::core {
namespace {

class BlockLayoutBuilder {
 public:
  explicit BlockLayoutBuilder(int32_t ranks) { layout_.sizes.resize(ranks); }

  // Both ends of a block add its rows by ascending ring, and so agree on their places.
  void add_row(int32_t peer, int32_t columns) {
    layout_.rows.push_back({.offset = layout_.sizes[peer]});
    layout_.sizes[peer] += columns;
    layout_.unpadded += columns;
    peers_.push_back(peer);
  }

  BlockLayout finish(int32_t rank, int64_t unit_modes) {
    for (int64_t& size : layout_.sizes) size = round_up(size, unit_modes);
    layout_.own = std::exchange(layout_.sizes[rank], 0);
    std::vector<int64_t> starts;
    for (const int64_t size : layout_.sizes) {
      starts.push_back(layout_.others);
      layout_.others += size;
    }
    for (size_t i = 0; i < peers_.size(); ++i) {
      BlockRow& row = layout_.rows[i];
      row.own = peers_[i] == rank;
      row.block_start = row.own ? 0 : starts[peers_[i]];
      row.field_stride = row.own ? layout_.own : layout_.sizes[peers_[i]];
    }
    return std::move(layout_);
  }

 private:
  BlockLayout layout_;
  std::vector<int32_t> peers_;
};

// How many of `orders` have modes on a ring of the whole map.
int32_t columns_on(const Ring& whole_ring, std::span<const int32_t> orders) {
  return static_cast<int32_t>(std::lower_bound(orders.begin(), orders.end(), whole_ring.columns) - orders.begin());
}

}  // namespace

ExchangeLayout::ExchangeLayout(const PlanSpec& spec, const Geometry& whole, const Holdings& rings,
                               const Holdings& orders, int32_t rank)
    : item_bytes_per_mode(2 * static_cast<int64_t>(spec.real_bytes()) * spec.real_fields()), homes(spec.mmax + 1) {
  const int32_t ranks = rings.ranks();
  BlockLayoutBuilder by_order(ranks);
  BlockLayoutBuilder by_ring(ranks);
  for (const Ring& ring : whole.rings()) {
    const int32_t owner = rings.owner(ring.number);
    by_ring.add_row(owner, columns_on(ring, orders.of(rank)));
    if (owner != rank) continue;
    for (int32_t peer = 0; peer < ranks; ++peer) by_order.add_row(peer, columns_on(ring, orders.of(peer)));
  }
  const int64_t unit_modes = kExchangeUnitBytes / static_cast<int64_t>(2 * spec.real_bytes());
  ring_side = by_order.finish(rank, unit_modes);
  order_side = by_ring.finish(rank, unit_modes);

  for (int32_t peer = 0; peer < ranks; ++peer) {
    int32_t column = 0;
    for (const int32_t m : orders.of(peer)) homes[m] = {peer, column++};
  }
}

int64_t ExchangeLayout::most_items() const {
  const int64_t units = std::max(ring_side.others, order_side.others) * item_bytes_per_mode / kExchangeUnitBytes;
  return std::numeric_limits<int32_t>::max() / std::max<int64_t>(units, 1);
}

}  // namespace healfft::core
