// Copies a zone of HEALPix maps between any two orders, and applies the factors, UNSEEN handling and accumulation of
// both views. A view by ring holds the zone's rings alone.
//
// Neighbours in a ring are nside - 1 apart in XY, so a copy by ring would move a memory sector for each pixel. Here a
// team owns a tile of a face, which it reads into its scratch in the order of one map, and writes in that of the other.
// A lane owns one pixel of each round of both walks.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/face_tiles.hpp"
#include "kernels/portable/grid/map_view.hpp"

namespace healfft::core {

struct TileCopy {
  struct End {
    MapView maps;
    int32_t first_field = 0;
  };

  End from;
  End to;
  int32_t fields;
  int32_t nside;
  Zone zone = Zone::kWhole;
};

template <class T>
class CopyTiles {
 public:
  explicit CopyTiles(const TileCopy& copy)
      : copy_(copy),
        side_(lesser(kLongestSide, static_cast<int32_t>(std::bit_ceil(static_cast<uint32_t>(copy.nside))))),
        per_edge_(ceil_div(copy.nside, side_)) {}

  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<T>; }

  Tasks tasks() const {
    const size_t bytes = slot_count(side_) * sizeof(T) + RingWalk::table_size(side_) * sizeof(int32_t);
    return {12 * per_edge_ * per_edge_, copy_.fields, static_cast<int32_t>(bytes)};
  }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const int32_t row = task / per_edge_;
    const FacePixel corner{row / per_edge_, task % per_edge_ * side_, row % per_edge_ * side_};
    const FaceTile tile = FaceTile::at(copy_.nside, copy_.zone, side_, corner);
    if (tile.diagonals <= 0) return;
    move<true>(team, tile, copy_.from.maps, copy_.from.first_field + field);
    move<false>(team, tile, copy_.to.maps, copy_.to.first_field + field);
  }

 private:
  // One field of a view, from a walk's origin. The usual kind has no options to test for each pixel.
  template <bool kHasOptions>
  struct Pixels {
    struct Loaded {
      T value;
      T factor;
    };

    T* values;
    const T* factors;
    int32_t stride;
    bool zero_unseen;
    bool accumulate;

    HEALFFT_HD Pixels(const MapView& maps, int32_t field, int64_t origin)
        : values(maps.fields[field].at<T>(origin * maps.pixel_stride)),
          factors(kHasOptions && maps.factors.array.data != nullptr ? maps.factors[field].at<T>(origin) : nullptr),
          stride(kHasOptions ? maps.pixel_stride : 1),
          zero_unseen(kHasOptions && maps.zero_unseen),
          accumulate(kHasOptions && maps.fields.array.accumulate) {}

    HEALFFT_HD T& value(Place place) const { return values[int64_t{place.pixel * stride}]; }

    HEALFFT_HD Loaded load(Place place, bool with_value) const {
      return {place.exists && with_value ? value(place) : T{0},
              place.exists && factors != nullptr ? factors[place.pixel] : T{0}};
    }

    HEALFFT_HD T scaled(T given, T factor) const { return factors != nullptr ? given * factor : given; }
  };

  template <bool kReading, class Team>
  HEALFFT_HD void move(Team team, const FaceTile& tile, const MapView& maps, int32_t field) const {
    T* held = reinterpret_cast<T*>(team.scratch);
    const TileSteps slots = slots_between(copy_.from.maps.order, copy_.to.maps.order, side_);
    const auto along = [&](const auto& walk) {
      if (maps.has_options() || maps.fields.array.accumulate) {
        move_along<kReading>(team, walk, Pixels<true>(maps, field, walk.origin()), held);
      } else {
        move_along<kReading>(team, walk, Pixels<false>(maps, field, walk.origin()), held);
      }
    };
    if (maps.order.is_xy()) {
      along(XyWalk(tile, slots, maps.order.xy()));
    } else if (maps.order.is_nested()) {
      along(NestedWalk{tile, slots, maps.order.log2_nside()});
    } else {
      along(RingWalk(team, tile, slots, reinterpret_cast<int32_t*>(held + slot_count(side_))));
    }
  }

  template <bool kReading, class Team, class Walk, class Field>
  HEALFFT_HD void move_along(Team team, const Walk& walk, const Field& pixels, T* held) const {
    constexpr int32_t kRoundsInFlight = (kReading ? 64 : 32) / sizeof(T);  // more would spill registers
    team.template gather_square<kRoundsInFlight>(
        side_,
        [&](int32_t round, int32_t lane) { return pixels.load(walk(round, lane), kReading || pixels.accumulate); },
        [&](int32_t round, int32_t lane, typename Field::Loaded loaded) {
          const Place place = walk(round, lane);
          if constexpr (kReading) {
            const bool is_missing = pixels.zero_unseen && is_unseen(loaded.value);
            held[place.slot] = pixels.scaled(is_missing ? T{0} : loaded.value, loaded.factor);
          } else {
            // Only the store is conditional, which spares a warp most branches.
            const T value = pixels.scaled(held[place.slot], loaded.factor);
            const T total = pixels.accumulate ? value + loaded.value : value;
            if (place.exists) pixels.value(place) = total;
          }
        });
  }

  TileCopy copy_;
  int32_t side_;
  int32_t per_edge_;
};

}  // namespace healfft::core
