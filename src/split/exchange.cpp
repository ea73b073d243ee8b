#include "src/split/exchange.hpp"

#include <algorithm>

#include "src/base/profiler_range.hpp"

namespace healfft::core {

Exchange::Exchange(const PlanSpec& spec, const ExchangeLayout& layout, const Geometry* ring_side,
                   const Geometry* order_side, Backend& backend)
    : spec_(spec),
      ring_side_(plan_side(layout, layout.ring_side, ring_side, backend)),
      order_side_(plan_side(layout, layout.order_side, order_side, backend)),
      own_bytes_(layout.ring_side.own * layout.item_bytes_per_mode) {
  if (ring_side == nullptr) return;
  ring_side_.homes = backend.upload(layout.homes);
  ring_side_.block_rows_per_ring = static_cast<int32_t>(layout.ring_side.sizes.size());
}

Exchange::Side Exchange::plan_side(const ExchangeLayout& layout, const BlockLayout& blocks, const Geometry* geometry,
                                   Backend& backend) {
  Side side;
  side.geometry = geometry;
  side.item_bytes = blocks.others * layout.item_bytes_per_mode;
  for (const int64_t size : blocks.sizes) {
    side.item_units.push_back(static_cast<int32_t>(size * layout.item_bytes_per_mode / kExchangeUnitBytes));
  }
  if (geometry == nullptr) return side;

  side.block_rows = backend.upload(blocks.rows);
  int64_t stored = 0;
  for (const Ring& ring : geometry->rings()) {
    side.longest_row = std::max(side.longest_row, ring.columns);
    stored += ring.columns;
  }
  if (stored != blocks.unpadded) {
    fail(HEALFFT_ERROR_INTERNAL, "a stage stores {} ring modes, but its blocks hold {}", stored, blocks.unpadded);
  }
  return side;
}

void Exchange::cross(const Link& link, bool to_orders, const ExchangeArrays& arrays, int32_t items,
                     std::span<int32_t> counts) const {
  const ProfilerRange range("exchange");
  const Side& from = to_orders ? ring_side_ : order_side_;
  const Side& to = to_orders ? order_side_ : ring_side_;
  const SideArrays& source = to_orders ? arrays.ring_side : arrays.order_side;
  const SideArrays& sink = to_orders ? arrays.order_side : arrays.ring_side;
  pack(link, from, source, arrays.own_block, items, false);
  link.all_to_all(describe_blocks(from, source.other_blocks, items, counts),
                  describe_blocks(to, sink.other_blocks, items, counts.subspan(counts.size() / 2)));
  pack(link, to, sink, arrays.own_block, items, true);
}

Blocks Exchange::describe_blocks(const Side& side, void* memory, int32_t items, std::span<int32_t> counts) {
  const size_t ranks = side.item_units.size();
  int32_t start = 0;
  for (size_t rank = 0; rank < ranks; ++rank) {
    counts[rank] = items * side.item_units[rank];
    counts[ranks + rank] = start;
    start += counts[rank];
  }
  return {memory, counts.data(), counts.data() + ranks};
}

void Exchange::pack(const Link& link, const Side& side, const SideArrays& arrays, void* own_block, int32_t items,
                    bool unpack) const {
  if (side.geometry == nullptr) return;
  const Geometry& geometry = *side.geometry;
  link.run(PackModes{geometry.device_rings(),
                     {geometry.ring_total(), side.longest_row},
                     {{arrays.modes, spec_.precision}, geometry.mode_field_reals()},
                     items * spec_.real_fields(),
                     side.homes,
                     side.block_rows,
                     side.block_rows_per_ring,
                     arrays.other_blocks,
                     own_block,
                     unpack});
}

}  // namespace healfft::core
