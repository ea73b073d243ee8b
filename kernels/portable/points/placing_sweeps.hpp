// From a caller's positions to a sorted set: before the sort, after it, and the runs.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/portable/base/poles.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/map_view.hpp"
#include "kernels/portable/points/sorted_points.hpp"

namespace healfft::core {

// Cuts a list of points into tasks.
struct PointTasks {
  static constexpr int32_t kSpan = 256;

  int64_t count;

  Tasks tasks() const { return {static_cast<int32_t>(ceil_div<int64_t>(count, kSpan))}; }

  template <class Team, class Body>
  HEALFFT_HD void for_each(Team team, int32_t task, Body body) const {
    const int64_t first = int64_t{task} * kSpan;
    team.for_each(static_cast<int32_t>(lesser<int64_t>(kSpan, count - first)), [&](int32_t i) { body(first + i); });
  }
};

struct Placement {
  int32_t key;
  int32_t column;
  ComplexDouble offsets;
  bool is_hole = false;
};

// A caller's (theta, phi), and the rotations that may go with them.
struct Positions {
  RealArray angles;
  RealArray rotations;
  Strips strips;
  bool unseen_holes;

  HEALFFT_HD double rotation(int64_t index) const { return rotations.data == nullptr ? 0 : rotations.load(index); }

  HEALFFT_HD void prefetch(int64_t index) const {
    prefetch_on_cpu((angles + 2 * index).data);
    if (rotations.data != nullptr) prefetch_on_cpu((rotations + index).data);
  }

  HEALFFT_HD Placement place(int64_t index) const {
    constexpr double kPi = std::numbers::pi;
    constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
    auto [theta, phi] = angles.load_complex(2 * index);
    const bool is_hole = unseen_holes && is_unseen(theta);
    if (is_hole) theta = phi = 0;
    theta = snapped_to_pole(theta);
    if (!(theta >= 0 && theta <= kPi && std::isfinite(phi) && (is_hole || std::isfinite(rotation(index))))) {
      return {kBadPointKey, 0, {kNaN, kNaN}};
    }
    constexpr double kLargestPlainPhi = 1000;  // its cell still fits 32 bits
    if (std::fabs(phi) > kLargestPlainPhi) phi = std::atan2(std::sin(phi), std::cos(phi));
    const Cell row = cell(theta, strips.rings, 0.5);
    const Cell column = cell(phi, strips.ring_length / 2, 0);
    int32_t first_column = (column.index + 1 - strips.width / 2) % strips.ring_length;
    if (first_column < 0) first_column += strips.ring_length;
    const int32_t first_row = row.index + 1 - strips.width / 2 + strips.rows_before_pole();
    return {first_column / strips.step() * strips.rows_each() + first_row,
            first_column % strips.step(),
            {row.offset, column.offset},
            is_hole};
  }

 private:
  // The last grid line before a point, and the point's place from there (-1) to the next (1).
  struct Cell {
    int32_t index;
    double offset;
  };

  // Line i is at (i + shift) pi / per_half_turn. Each product is exact as two doubles, so the offset loses no digits.
  static HEALFFT_HD Cell cell(double angle, int32_t per_half_turn, double shift) {
    constexpr double kRestOfInversePi = -1.9678676675182486e-17;
    const double turns = angle * std::numbers::inv_pi;
    const double turns_rest = std::fma(angle, kRestOfInversePi, std::fma(angle, std::numbers::inv_pi, -turns));
    const double index = std::floor(std::fma(turns, per_half_turn, -shift));
    const double from_middle =
        std::fma(turns_rest, per_half_turn, std::fma(turns, per_half_turn, -(index + shift + 0.5)));
    return {static_cast<int32_t>(index), 2 * from_middle};
  }
};

struct FindKeys {
  Positions positions;
  PointTasks points;
  int32_t* keys;
  uint32_t* indices;

  Tasks tasks() const { return points.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    points.for_each(team, task, [&](int64_t index) {
      keys[index] = positions.place(index).key;
      indices[index] = static_cast<uint32_t>(index);
    });
  }
};

// `order` may be the set's own indices.
struct FillSortedPoints {
  Positions positions;
  const uint32_t* order;
  SortedPoints sorted;
  int32_t spin;

  Tasks tasks() const { return PointTasks{sorted.count}.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    PointTasks{sorted.count}.for_each(team, task, [&](int64_t point) { positions.prefetch(order[point]); });
    PointTasks{sorted.count}.for_each(team, task, [&](int64_t point) {
      const uint32_t index = order[point];
      const Placement placement = positions.place(index);
      sorted.keys[point] = placement.key;
      sorted.indices[point] = placement.is_hole ? index | kHoleBit : index;
      sorted.columns[point] = static_cast<uint8_t>(placement.column);
      sorted.offsets.store_complex(2 * point, placement.offsets);
      if (sorted.phases.data == nullptr) return;
      const double angle = placement.is_hole ? 0 : spin * positions.rotation(index);
      sorted.phases.store_complex(2 * point, ComplexDouble{std::cos(angle), std::sin(angle)});
    });
  }
};

// Point i has the place i + keys[i] in the list of points and rows.
struct FindRuns {
  SortedPoints sorted;

  Tasks tasks() const { return PointTasks{sorted.runs() + 1}.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    PointTasks{sorted.runs() + 1}.for_each(team, task, [&](int64_t run) {
      int64_t before = 0;
      for (int64_t most = sorted.count; before < most;) {
        const int64_t middle = (before + most) / 2;
        if (middle + sorted.keys[middle] < run * sorted.run_length) {
          before = middle + 1;
        } else {
          most = middle;
        }
      }
      sorted.run_starts[run] = static_cast<uint32_t>(before);
    });
  }
};

}  // namespace healfft::core
