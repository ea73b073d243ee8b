// Square tiles of HEALPix's faces, and the walks that visit one in the order of a map.
//
// A walk gives the Place of each (round, lane) below the tile's side, and each pixel of the tile is one of them. The
// lanes of a round are neighbours in the map, and have their slots in different banks of a GPU's shared memory.
#pragma once

#include <cstdint>

#include "kernels/portable/grid/pixel_order.hpp"

namespace healfft::core {

// Some of HEALPix's rings. The belt is rings nside ... 3 nside.
enum class Zone { kWhole, kBelt, kCaps };

HEALFFT_HD int64_t zone_pixel_count(int32_t nside, Zone zone) {
  const int64_t caps = int64_t{4} * nside * (nside - 1);
  return zone == Zone::kCaps ? caps : pixel_count(nside) - (zone == Zone::kBelt ? caps : 0);
}

// In an array of the zone's rings alone, from north to south.
HEALFFT_HD int64_t zone_first_pixel(int32_t nside, Zone zone, int32_t ring) {
  const int64_t first = ring_first_pixel(nside, ring);
  if (zone == Zone::kBelt) return first - ring_first_pixel(nside, nside);
  return zone == Zone::kCaps && ring > nside ? first - zone_pixel_count(nside, Zone::kBelt) : first;
}

// The part of a tile that is in its face and in the zone. Its own x and y count from its southern corner, and a ring
// is a diagonal, of one x + y.
struct FaceTile {
  int32_t nside;
  Zone zone;
  int32_t side;  // a power of two
  FacePixel corner;
  int32_t width;
  int32_t height;
  int32_t first_diagonal;
  int32_t diagonals;  // the tile is empty unless there are some

  static HEALFFT_HD FaceTile at(int32_t nside, Zone zone, int32_t side, FacePixel corner) {
    const int32_t width = lesser(side, nside - corner.x);
    const int32_t height = lesser(side, nside - corner.y);
    const int32_t corner_ring = ring_position(nside, corner).ring;
    int32_t northmost = corner_ring - (width + height - 2);
    int32_t southmost = corner_ring;
    if (zone == Zone::kBelt) {
      northmost = greater(northmost, nside);
      southmost = lesser(southmost, 3 * nside);
    } else if (zone == Zone::kCaps && corner.face < 4) {
      southmost = lesser(southmost, nside - 1);
    } else if (zone == Zone::kCaps) {
      northmost = greater(northmost, 3 * nside + 1);
    }
    return {nside, zone, side, corner, width, height, corner_ring - southmost, southmost - northmost + 1};
  }

  HEALFFT_HD bool has_diagonal(int32_t diagonal) const {
    return static_cast<uint32_t>(diagonal - first_diagonal) < static_cast<uint32_t>(diagonals);
  }
  HEALFFT_HD bool has(int32_t x, int32_t y) const { return x < width && y < height && has_diagonal(x + y); }
};

// From one pixel of a tile to the next, in some array.
struct TileSteps {
  int32_t x_step;
  int32_t y_step;

  HEALFFT_HD int32_t of(int32_t x, int32_t y) const { return x * x_step + y * y_step; }
  HEALFFT_HD TileSteps transposed() const { return {y_step, x_step}; }
};

// A tile waits in slots of scratch. A diagonal is free of bank conflicts at an even pitch, a column at an odd one, and
// a row at any.
HEALFFT_HD TileSteps slots_between(const PixelOrder& from, const PixelOrder& to, int32_t side) {
  const TileSteps slots{1, from.is_by_ring() || to.is_by_ring() ? side : side + 1};
  return from.xy().is_transposed() || to.xy().is_transposed() ? slots.transposed() : slots;
}

HEALFFT_HD int32_t slot_count(int32_t side) { return side * (side + 1); }

struct Place {
  bool exists;
  int32_t slot;
  int32_t pixel;  // from the walk's origin()
};

// A round is a row of the map.
class XyWalk {
 public:
  HEALFFT_HD XyWalk(const FaceTile& tile, TileSteps slots, const XyOrder& order)
      : tile_(tile), slots_(slots), steps_{order.x_step, order.y_step}, origin_(order.index(tile.corner)) {
    if (!order.is_transposed()) return;
    tile_.width = tile.height;
    tile_.height = tile.width;
    slots_ = slots.transposed();
    steps_ = steps_.transposed();
  }

  HEALFFT_HD int64_t origin() const { return origin_; }
  HEALFFT_HD Place operator()(int32_t round, int32_t lane) const {
    return {tile_.has(lane, round), slots_.of(lane, round), steps_.of(lane, round)};
  }

 private:
  FaceTile tile_;
  TileSteps slots_;
  TileSteps steps_;  // in the map
  int64_t origin_;
};

// The whole tile is one run of the map. A round is a patch of it, so up to four lanes share a bank.
struct NestedWalk {
  const FaceTile& tile;
  TileSteps slots;
  int32_t log2_nside;

  HEALFFT_HD int64_t origin() const { return nested_index(log2_nside, tile.corner); }
  HEALFFT_HD Place operator()(int32_t round, int32_t lane) const {
    const int32_t pixel = round * tile.side + lane;
    const auto x = static_cast<int32_t>(gather_bits(pixel));
    const auto y = static_cast<int32_t>(gather_bits(pixel >> 1));
    return {tile.has(x, y), slots.of(x, y), pixel};
  }
};

// Of a map that has only the zone's rings. Round d is diagonals d and d + side, which have `side` pixels between them.
class RingWalk {
 public:
  static HEALFFT_HD int32_t table_size(int32_t side) { return 2 * side; }

  // Fills `table` with the place of x = 0 on each diagonal.
  template <class Team>
  HEALFFT_HD RingWalk(Team team, const FaceTile& tile, TileSteps slots, int32_t* table)
      : tile_(tile), slots_(slots), table_(table), turn_(tile.corner.face == kFaceOnMeridian ? 4 * tile.nside : 0) {
    const int32_t corner_ring = ring_position(tile.nside, tile.corner).ring;
    origin_ = zone_first_pixel(tile.nside, tile.zone, corner_ring - tile.first_diagonal);
    team.for_each(table_size(tile.side), [&](int32_t diagonal) {
      const int32_t ring = corner_ring - diagonal;
      const FacePixel start{tile.corner.face, tile.corner.x, tile.corner.y + diagonal};
      const int64_t pixel =
          zone_first_pixel(tile.nside, tile.zone, ring) + (longitude_of(tile.nside, ring, start) >> 1);
      table[diagonal] = tile.has_diagonal(diagonal) ? static_cast<int32_t>(pixel - origin_) : 0;
    });
  }

  HEALFFT_HD int64_t origin() const { return origin_; }
  HEALFFT_HD Place operator()(int32_t round, int32_t x) const {
    const int32_t y = (round - x) & (tile_.side - 1);
    const bool is_west_of_centre = tile_.corner.x - tile_.corner.y + x < y;
    return {tile_.has(x, y), slots_.of(x, y), table_[x + y] + x + (is_west_of_centre ? turn_ : 0)};
  }

 private:
  static constexpr int32_t kFaceOnMeridian = 4;  // its western half is at the far end of each ring

  const FaceTile& tile_;
  TileSteps slots_;
  const int32_t* table_;
  int32_t turn_;
  int64_t origin_;
};

}  // namespace healfft::core
