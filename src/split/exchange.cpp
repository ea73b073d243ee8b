#include "src/split/exchange.hpp"

#include <algorithm>

#include "src/base/profiler_range.hpp"
#include "src/base/workspace.hpp"

namespace healfft::core {
namespace {

int64_t field_bytes_of(const PlanSpec& spec, const Geometry* geometry) {
  return geometry == nullptr ? 0 : geometry->mode_field_reals() * static_cast<int64_t>(spec.real_bytes());
}

}  // namespace

Exchange::Exchange(const PlanSpec& spec, const ExchangeLayout& layout, const Geometry* ring_side,
                   const Geometry* order_side, Backend& backend)
    : spec_(spec),
      least_round_fields_(layout.least_round_fields),
      ring_field_bytes_(field_bytes_of(spec, ring_side)),
      order_field_bytes_(field_bytes_of(spec, order_side)) {
  const OrderHome* homes = ring_side == nullptr ? nullptr : backend.upload(layout.homes);
  int64_t written = 0;
  for (const BandLayout& planned : layout.bands) {
    Band& band = bands_.emplace_back(Band{plan_side(layout, planned.ring_side, ring_side, backend),
                                          plan_side(layout, planned.order_side, order_side, backend),
                                          planned.ring_side.own * layout.bytes_per_mode});
    band.ring_side.homes = homes;
    if (band.ring_side.rows.rows > 0) lead_bytes_ = std::max(lead_bytes_, written - band.ring_side.first_byte);
    written = std::max(written, band.order_side.end_byte);
  }
}

Exchange::Side Exchange::plan_side(const ExchangeLayout& layout, const BlockLayout& blocks, const Geometry* geometry,
                                   Backend& backend) {
  Side side;
  side.block_bytes = blocks.others * layout.bytes_per_mode;
  for (const int64_t size : blocks.sizes) {
    side.units.push_back(static_cast<int32_t>(size * layout.bytes_per_mode / kExchangeUnitBytes));
  }
  if (geometry == nullptr || blocks.rings.empty()) return side;

  std::vector<ModeRow> rows;
  int64_t stored = 0;
  for (const int32_t index : blocks.rings) {
    const Ring& ring = geometry->rings()[index];
    rows.push_back({ring.first_mode, ring.columns});
    side.rows = {side.rows.rows + 1, std::max(side.rows.length, ring.columns)};
    stored += ring.columns;
  }
  if (stored != blocks.unpadded) {
    fail(HEALFFT_ERROR_INTERNAL, "a stage stores {} ring modes, but its blocks hold {}", stored, blocks.unpadded);
  }
  side.mode_rows = backend.upload(rows);
  side.block_rows = backend.upload(blocks.rows);
  side.first_byte = rows.front().first * layout.bytes_per_mode;
  side.end_byte = (rows.back().first + rows.back().columns) * layout.bytes_per_mode;
  return side;
}

int64_t Exchange::item_bytes(Side Band::* side) const {
  int64_t bytes = 0;
  for (const Band& band : bands_) bytes += (band.*side).block_bytes;
  return bytes * spec_.real_fields();
}

int32_t Exchange::round_fields(int32_t items) const {
  const int32_t fields = items * spec_.real_fields();
  return std::min(fields, std::max(least_round_fields_, fields / ExchangeLayout::kRounds));
}

// The Legendre stage's rows get ahead field by field if its fields are longer. With several bands, a round also writes
// to the last of its fields while the first has rows to come.
size_t Exchange::ring_modes_offset(int32_t items) const {
  if (ring_field_bytes_ == 0) return 0;
  int64_t bytes = std::max<int64_t>(order_field_bytes_ - ring_field_bytes_, 0) * items * spec_.real_fields();
  if (bands_.size() > 1) bytes += (round_fields(items) - 1) * order_field_bytes_ + lead_bytes_;
  return round_up<size_t>(bytes, kAlignment);
}

size_t Exchange::mode_bytes(int32_t items) const {
  const size_t fields = static_cast<size_t>(items) * spec_.real_fields();
  return std::max(ring_modes_offset(items) + fields * ring_field_bytes_, fields * order_field_bytes_);
}

size_t Exchange::most_round_bytes(int32_t items, bool with_own_block) const {
  int64_t most = 0;
  for (const Band& band : bands_) {
    const int64_t own = with_own_block ? band.own_bytes : 0;
    most = std::max(most, band.ring_side.block_bytes + band.order_side.block_bytes + own);
  }
  return most * round_fields(items);
}

Fields Exchange::fields_at(std::byte* memory, int64_t field_bytes) const {
  return {{memory, spec_.precision}, field_bytes / static_cast<int64_t>(spec_.real_bytes())};
}

void Exchange::cross(const Link& link, bool to_orders, const ExchangeArrays& arrays, int32_t items) const {
  const ProfilerRange range("exchange");
  const Fields ring_modes = fields_at(arrays.modes + ring_modes_offset(items), ring_field_bytes_);
  const Fields order_modes = fields_at(arrays.modes, order_field_bytes_);
  const int32_t total = items * spec_.real_fields();
  const int32_t together = round_fields(items);
  const auto band_count = static_cast<int32_t>(bands_.size());
  const int32_t rounds = ceil_div(total, together) * band_count;
  for (int32_t step = 0; step < rounds; ++step) {
    const int32_t round = to_orders ? step : rounds - 1 - step;
    const Band& band = bands_[round % band_count];
    const int32_t first = round / band_count * together;
    const int32_t fields = std::min(together, total - first);
    std::byte* const order_blocks = arrays.blocks + fields * band.ring_side.block_bytes;
    std::byte* const own_block = order_blocks + fields * band.order_side.block_bytes;
    const SideArrays of_rings{ring_modes.from_item(first), arrays.blocks, own_block};
    const SideArrays of_orders{order_modes.from_item(first), order_blocks, own_block};

    const Side& from = to_orders ? band.ring_side : band.order_side;
    const Side& to = to_orders ? band.order_side : band.ring_side;
    const SideArrays& source = to_orders ? of_rings : of_orders;
    const SideArrays& sink = to_orders ? of_orders : of_rings;
    pack(link, from, source, fields, false);
    link.all_to_all(describe_blocks(from, source.other_blocks, fields, arrays.counts),
                    describe_blocks(to, sink.other_blocks, fields, arrays.counts.subspan(arrays.counts.size() / 2)));
    pack(link, to, sink, fields, true);
  }
}

Blocks Exchange::describe_blocks(const Side& side, void* memory, int32_t fields, std::span<int32_t> counts) {
  const size_t ranks = side.units.size();
  int32_t start = 0;
  for (size_t rank = 0; rank < ranks; ++rank) {
    counts[rank] = fields * side.units[rank];
    counts[ranks + rank] = start;
    start += counts[rank];
  }
  return {memory, counts.data(), counts.data() + ranks};
}

void Exchange::pack(const Link& link, const Side& side, const SideArrays& arrays, int32_t fields, bool unpack) {
  if (side.rows.count() == 0) return;
  const auto block_rows_per_ring = static_cast<int32_t>(side.homes == nullptr ? 1 : side.units.size());
  link.run(PackModes{side.mode_rows, side.rows, arrays.modes, fields, side.homes, side.block_rows, block_rows_per_ring,
                     arrays.other_blocks, arrays.own_block, unpack});
}

}  // namespace healfft::core
