#include "src/split/exchange_layout.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace healfft::core {
namespace {

constexpr int64_t kLeastRoundBytes = int64_t{2} << 20;
constexpr int64_t kLeastMessageBytes = int64_t{128} << 10;

class BlockLayoutBuilder {
 public:
  explicit BlockLayoutBuilder(int32_t ranks) { layout_.sizes.resize(ranks); }

  void add_ring(int32_t index) { layout_.rings.push_back(index); }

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

// The band of each ring of the whole grid. Those of one rank hold about equal numbers of modes.
std::vector<int32_t> choose_bands(const Geometry& whole, const Holdings& rings, int32_t bands) {
  std::vector<int64_t> totals(rings.ranks());
  for (const Ring& ring : whole.rings()) totals[rings.owner(ring.number)] += ring.columns;
  std::vector<int64_t> before(rings.ranks());
  std::vector<int32_t> band_of_ring;
  band_of_ring.reserve(whole.rings().size());
  for (const Ring& ring : whole.rings()) {
    const int32_t owner = rings.owner(ring.number);
    band_of_ring.push_back(static_cast<int32_t>(before[owner] * bands / totals[owner]));
    before[owner] += ring.columns;
  }
  return band_of_ring;
}

}  // namespace

ExchangeLayout::ExchangeLayout(const PlanSpec& spec, const Geometry& whole, const Holdings& rings,
                               const Holdings& orders, int32_t rank, std::optional<int64_t> least_round_bytes)
    : bytes_per_mode(2 * static_cast<int64_t>(spec.real_bytes())),
      item_fields(spec.real_fields()),
      homes(spec.mmax + 1) {
  const int32_t ranks = rings.ranks();
  const int64_t field_bytes = ceil_div<int64_t>(whole.mode_field_reals() / 2 * bytes_per_mode, ranks);
  const int64_t least = least_round_bytes.value_or(std::max(kLeastRoundBytes, kLeastMessageBytes * ranks));
  const int64_t round_bytes = std::max(least, ceil_div<int64_t>(field_bytes * item_fields, kRounds));
  least_round_fields = static_cast<int32_t>(std::clamp<int64_t>(round_bytes / field_bytes, 1, kMaxFields));
  const auto band_count = static_cast<int32_t>(ceil_div(field_bytes, round_bytes));

  const std::vector<int32_t> band_of_ring = choose_bands(whole, rings, band_count);
  std::vector by_order(band_count, BlockLayoutBuilder(ranks));
  std::vector by_ring(band_count, BlockLayoutBuilder(ranks));
  for (int32_t index = 0, own_index = 0; index < whole.ring_total(); ++index) {
    const Ring& ring = whole.rings()[index];
    const int32_t owner = rings.owner(ring.number);
    const int32_t band = band_of_ring[index];
    by_ring[band].add_ring(index);
    by_ring[band].add_row(owner, columns_on(ring, orders.of(rank)));
    if (owner != rank) continue;
    by_order[band].add_ring(own_index++);
    for (int32_t peer = 0; peer < ranks; ++peer) by_order[band].add_row(peer, columns_on(ring, orders.of(peer)));
  }
  const int64_t unit_modes = kExchangeUnitBytes / bytes_per_mode;
  for (int32_t band = 0; band < band_count; ++band) {
    bands.push_back({by_order[band].finish(rank, unit_modes), by_ring[band].finish(rank, unit_modes)});
  }

  for (int32_t peer = 0; peer < ranks; ++peer) {
    int32_t column = 0;
    for (const int32_t m : orders.of(peer)) homes[m] = {peer, column++};
  }
}

int64_t ExchangeLayout::most_items() const {
  int64_t modes = 0;
  for (const BandLayout& band : bands) modes = std::max({modes, band.ring_side.others, band.order_side.others});
  const int64_t units = modes * item_fields * bytes_per_mode / kExchangeUnitBytes;
  return std::numeric_limits<int32_t>::max() / std::max<int64_t>(units, 1);
}

}  // namespace healfft::core
