// Tapers a mask by each pixel's exact distance to its nearest zero; see docs/algorithms.md. That zero is first found
// where rings cross 4 nside meridians, which leaves a pixel between them only a few rings to try.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "healfft/healfft.h"
#include "kernels/portable/coupling/zeros.hpp"

namespace healfft::core {

// A ring's number for each ring of each meridian. Neighbouring meridians lie together, as [group][ring][kGroup].
struct MeridianTable {
  static constexpr int32_t kGroup = 32;

  int32_t* values = nullptr;
  int32_t nside = 0;

  HEALFFT_HD int32_t meridians() const { return 4 * nside; }
  int64_t size() const { return int64_t{round_up(meridians(), kGroup)} * ring_count(nside); }
  HEALFFT_HD double turn(int32_t meridian) const { return static_cast<double>(meridian) / meridians(); }
  HEALFFT_HD int32_t& at(int32_t meridian, int32_t ring) const {
    return values[(int64_t{meridian / kGroup} * ring_count(nside) + ring - 1) * kGroup + meridian % kGroup];
  }
};

// The ring with the nearest zero to each crossing, or 0 if the mask has none. Seen in the plane of a meridian, such a
// zero is a corner of the convex hull of all zeros. A lane builds the hull of one meridian on a stack, from north to
// south, and then unwinds it.
struct FindNearestRings {
  Zeros zeros;
  MeridianTable stacks;
  MeridianTable out;

  HEALFFT_HD RowTasks<MeridianTable::kGroup> spans() const { return {1, out.meridians()}; }
  Tasks tasks() const { return {spans().count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    spans().for_each(team, task, out.meridians(), [&](int32_t meridian) { follow(meridian); });
  }

 private:
  struct Corner {
    int32_t ring = 0;
    double x = 0;
    double z = 0;
  };

  HEALFFT_HD Corner corner(int32_t meridian, int32_t ring) const {
    return {ring, zeros.ring(ring).sine * (1 - zeros.gap(ring, out.turn(meridian))), zeros.ring(ring).z};
  }

  HEALFFT_HD void follow(int32_t meridian) const {
    int32_t size = 0;
    Corner top;
    Corner under;
    const auto pop = [&] {
      top = under;
      if (--size > 1) under = corner(meridian, stacks.at(meridian, size - 1));
    };
    for (int32_t ring = 1; ring <= ring_count(zeros.nside); ++ring) {
      if (zeros.ring(ring).has_zeros == 0) continue;
      const Corner next = corner(meridian, ring);
      while (size > 1 && (top.x - under.x) * (under.z - next.z) <= (next.x - under.x) * (under.z - top.z)) pop();
      stacks.at(meridian, ++size) = ring;
      under = top;
      top = next;
    }
    for (int32_t ring = ring_count(zeros.nside); ring >= 1; --ring) {
      const ZeroRing& here = zeros.ring(ring);
      while (size > 1 && (under.x - top.x) * here.sine + (under.z - top.z) * here.z >= 0) pop();
      out.at(meridian, ring) = top.ring;
    }
  }
};

// out = in f(x), where x^2 = versine of the distance to the nearest zero / `reach`. A lane has one pixel.
struct TaperMask {
  Zeros zeros;
  MeridianTable nearest;
  PixelOrder order;
  RealArray in;
  RealArray out;
  int32_t taper;
  double reach;
  double reach_from_meridian;  // a crossing with a greater versine has no pixel in reach between it and the next

  HEALFFT_HD RowTasks<128> spans() const { return {ring_count(zeros.nside), 4 * zeros.nside}; }
  Tasks tasks() const { return {spans().count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int32_t ring = spans().row(task) + 1;
    const ZeroRing here = zeros.ring(ring);
    const int64_t first_pixel = ring_first_pixel(zeros.nside, ring);
    spans().for_each(team, task, here.length, [&](int32_t j) {
      const int64_t pixel = order.pixel(first_pixel, ring, j);
      double value = in.load(pixel);
      const double least = value > 0 ? least_versine(ring, here, (j + here.shift) / here.length) : reach;
      if (least < reach) value *= factor(std::sqrt(least / reach));
      out.store(pixel, value);
    });
  }

 private:
  HEALFFT_HD double factor(double x) const {
    constexpr double kPi = std::numbers::pi;
    return taper == HEALFFT_TAPER_C1 ? x - std::sin(2 * kPi * x) / (2 * kPi) : (1 - std::cos(kPi * x)) / 2;
  }

  HEALFFT_HD double crossing_versine(int32_t meridian, int32_t ring) const {
    return zeros.versine(zeros.ring(ring), nearest.at(meridian, ring), nearest.turn(meridian));
  }

  // At most `reach`.
  HEALFFT_HD double least_versine(int32_t ring, const ZeroRing& here, double turn) const {
    const double place = turn * nearest.meridians();
    const auto west = static_cast<int32_t>(place);
    const int32_t east = west + 1 == nearest.meridians() ? 0 : west + 1;
    int32_t start = nearest.at(west, ring);
    if (start == 0 || crossing_versine(west, ring) > reach_from_meridian) return reach;
    double least = lesser(reach, zeros.versine(here, start, turn));
    const auto improves = [&](int32_t other) {
      const double versine = zeros.ring(other).has_zeros != 0 ? zeros.versine(here, other, turn) : least;
      if (versine >= least) return false;
      least = versine;
      return true;
    };
    if (const int32_t other = nearest.at(east, ring); other != start && improves(other)) start = other;

    // The pixel's longitude as a sum of the two meridians' directions.
    const double spacing = 2 * std::numbers::pi / nearest.meridians();
    const double of_west = std::sin((west + 1 - place) * spacing) / std::sin(spacing);
    const double of_east = std::sin((place - west) * spacing) / std::sin(spacing);
    const auto is_ring = [&](int32_t number) { return number >= 1 && number <= ring_count(zeros.nside); };
    HEALFFT_UNROLL(1)
    for (int32_t step = -1; step <= 1; step += 2) {
      // The next ring's crossings bound the cosine of the distance to a zero at height z, by offset + slope z.
      double offset = 1;
      double slope = 0;
      if (is_ring(ring + step)) {
        const ZeroRing& next = zeros.ring(ring + step);
        const double ratio = here.sine / next.sine;
        offset = ratio * (of_west * (1 - crossing_versine(west, ring + step)) +
                          of_east * (1 - crossing_versine(east, ring + step)));
        slope = here.z - ratio * (of_west + of_east) * next.z;
      }
      for (int32_t other = start + step; is_ring(other) && offset + slope * zeros.ring(other).z > 1 - least;
           other += step) {
        improves(other);
      }
    }
    return least;
  }
};

}  // namespace healfft::core
