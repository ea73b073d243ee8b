// The pixel that holds a point. docs/algorithms.md has the formulas.
//
// On an edge, rounding decides. So each operation here is rounded as in HEALPix's own libraries, and a point near an
// edge is placed a second time, with faithful trigonometry.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/pixels/pixelisation.hpp"

namespace healfft::core {

struct Angles {
  double theta;
  double phi;
};

// From 0 up to, but not at, 4.
HEALFFT_HD double quarter_turns(double phi) {
  const double turned = rounded_product(phi, 2 / std::numbers::pi);
  const double rest = turned - 4 * std::floor(turned / 4);
  return rest >= 0 && rest < 4 ? rest : 0;
}

// A caller's angle is first brought into one turn.
HEALFFT_HD double quarter_turns(Angles at) {
  constexpr double kTurn = 4 * kQuarterTurn;
  const double rest = std::fabs(at.phi) < kTurn ? at.phi : std::fmod(at.phi, kTurn);
  return quarter_turns(rest + static_cast<double>(rest < 0) * kTurn);
}

class PixelSearch {
 public:
  HEALFFT_HD explicit PixelSearch(const PixelNumbers& pixels) : pixels_(pixels) {}

  HEALFFT_HD int64_t find(Angles at) const {
    const bool is_polar = at.theta < 0.01 || at.theta > 3.14159 - 0.01;
    const double quarters = quarter_turns(at);
    const ComplexDouble tilt = quick_phase(at.theta);
    Lines lines = lines_at(tilt.re, is_polar ? tilt.im : kNoSine, quarters);
    if (is_near_edge(lines)) {
      const ComplexDouble again =
          is_polar ? faithful_phase(at.theta) : ComplexDouble{faithful_cosine(at.theta), kNoSine};
      lines = lines_at(again.re, again.im, quarters);
    }
    return pixel_between(lines);
  }

  HEALFFT_HD int64_t find(Vector3 v) const {
    const double level_square = rounded_product(v.x, v.x) + rounded_product(v.y, v.y);
    const double scale = 1 / std::sqrt(level_square + rounded_product(v.z, v.z));
    const double z = rounded_product(v.z, scale);
    const double sine = std::fabs(z) > 0.99 ? std::sqrt(level_square) * scale : kNoSine;
    Lines lines = lines_at(z, sine, quarter_turns(quick_angle(v.y, v.x)));
    if (is_near_edge(lines)) lines = lines_at(z, sine, quarter_turns(faithful_angle(v.y, v.x)));
    return pixel_between(lines);
  }

 private:
  static constexpr double kNoSine = -1;

  // Pixels' edges lie where either of two coordinates is whole.
  struct Lines {
    double first;
    double second;
    double quarters;
    int32_t cap;  // 1 in the north, -1 in the south, and 0 in the belt
  };

  // Near a pole, z has lost digits that the sine still has.
  HEALFFT_HD Lines lines_at(double z, double sine, double quarters) const {
    const double nside = pixels_.nside;
    const double height = std::fabs(z);
    if (height <= 2.0 / 3) {
      const double along = rounded_product(nside, 0.5 + quarters);
      const double up = rounded_product(nside * z, 0.75);
      return {along - up, along + up, quarters, 0};
    }
    const double ring = sine < 0 ? nside * std::sqrt(3 * (1 - height)) : nside * sine / std::sqrt((1 + height) / 3);
    const double across = quarters - std::floor(quarters);
    return {rounded_product(across, ring), rounded_product(1 - across, ring), quarters, z > 0 ? 1 : -1};
  }

  // The quick functions move a coordinate by less than 1e-13 nside.
  HEALFFT_HD bool is_near_edge(const Lines& lines) const {
    const auto gap = [](double line) { return std::fabs(line - std::rint(line)); };
    return lesser(gap(lines.first), gap(lines.second)) < 1e-12 * pixels_.nside;
  }

  HEALFFT_HD int32_t place_in_belt(int32_t first, int32_t second, int32_t ring) const {
    const int32_t nside = pixels_.nside;
    const int32_t j = (first + second - nside + 1 + ((ring - nside) & 1)) >> 1;
    return j < 0 ? j + 4 * nside : j < 4 * nside ? j : j - 4 * nside;
  }

  HEALFFT_HD int64_t pixel_in_belt(int32_t first, int32_t second) const {
    const int32_t nside = pixels_.nside;
    int32_t ring = 2 * nside + first - second;
    if (ring < nside || ring > 3 * nside) {
      // Rounding has put a point on the belt's last ring into a cap. HEALPix's RING numbers then continue the belt's.
      const int64_t continued =
          ring_first_pixel(nside, nside) + int64_t{4} * nside * (ring - nside) + place_in_belt(first, second, ring);
      if (pixels_.order.is_by_ring() && continued >= 0 && continued < pixel_count(nside)) return continued;
      // The point touches a pixel of the cap, unless two faces meet.
      const bool is_northern = ring < nside;
      const int32_t column = lesser(first, second) / nside & 3;
      const int32_t along = lesser(first, second) % nside + 1;
      if (along < nside) {
        return pixels_.number(is_northern ? FacePixel{column, along, nside - along}
                                          : FacePixel{column + 8, along - 1, nside - 1 - along});
      }
      first += is_northern ? 1 : 0;
      second += is_northern ? 0 : 1;
      ring = is_northern ? nside : 3 * nside;
    }
    return pixels_.number(RingPosition{ring, place_in_belt(first, second, ring)});
  }

  // Rounding can put a point one line beyond its cap, so each result is bounded.
  HEALFFT_HD int64_t pixel_between(const Lines& lines) const {
    const int32_t nside = pixels_.nside;
    const auto first = static_cast<int32_t>(lines.first);
    const auto second = static_cast<int32_t>(lines.second);
    if (lines.cap == 0) return pixel_in_belt(first, second);
    if (pixels_.order.is_by_ring()) {
      const int32_t pair = lesser(first + second + 1, nside);
      const int32_t j = lesser(static_cast<int32_t>(lines.quarters * pair), 4 * pair - 1);
      return ring_first_pixel(nside, lines.cap > 0 ? pair : 4 * nside - pair) + j;
    }
    const auto column = static_cast<int32_t>(lines.quarters);
    const int32_t east = lesser(first, nside - 1);
    const int32_t west = lesser(second, nside - 1);
    return pixels_.number(lines.cap > 0 ? FacePixel{column, nside - 1 - west, nside - 1 - east}
                                        : FacePixel{column + 8, east, west});
  }

  const PixelNumbers& pixels_;
};

}  // namespace healfft::core
