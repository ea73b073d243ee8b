// A grid is a list of rings. Nothing after its maker knows which kind of grid it is.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "kernels/portable/grid/holes.hpp"
#include "kernels/portable/grid/meridians.hpp"
#include "kernels/portable/grid/pixel_order.hpp"
#include "kernels/portable/grid/ring.hpp"
#include "src/grid/latitude.hpp"

namespace healfft::core {

constexpr int32_t kNoRing = -1;

struct GridRing {
  Latitude latitude;  // its mirror image's, if it is southern
  bool southern = false;
  int32_t length = 0;
  double phi0 = 0;
  int64_t first_pixel = 0;
  double weight = 0;         // of each pixel in an analysis
  int32_t mirror = kNoRing;  // the index of a ring at the opposite latitude, with the same length and weight
  int32_t number = 0;        // its name in the whole grid

  long double colatitude() const {
    return southern ? std::numbers::pi_v<long double> - latitude.colatitude() : latitude.colatitude();
  }
  bool is_equator() const { return !southern && mirror == kNoRing && latitude.cosine == 0; }
};

struct RingGrid {
  std::vector<GridRing> rings;
  PixelOrder order;
  int64_t pixels = 0;       // in its rings
  std::vector<Hole> holes;  // ascending
  // Whether the latitudes are known to be spread as HEALPix's are: from pole to pole, each with its mirror image.
  bool is_spread = false;
  std::optional<Meridian> interpolated;  // if an analysis interpolates in theta before it applies the weights
  // Facts of the whole grid, so that a subset of it is planned as the whole would be.
  int64_t whole_pixels = 0;
  int32_t whole_pairs = 0;
  std::vector<int32_t> belt_lengths;  // that so many rings share that they get an FFT plan of their own

  bool is_belt_length(int32_t length) const;
};

// The rings with these numbers, which ascend, packed in that order with no holes.
RingGrid subset_of(const RingGrid& whole, std::span<const int32_t> numbers);

// Indices of rings. One may be kNoRing.
struct RingPair {
  int32_t north = kNoRing;
  int32_t south = kNoRing;

  int32_t either() const { return north != kNoRing ? north : south; }
};

// From the equator to the pole.
std::vector<RingPair> pair_rings(const RingGrid& grid);

}  // namespace healfft::core
