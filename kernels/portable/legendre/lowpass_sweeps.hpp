// The low-pass's light kernels. A call fills the tables in its workspace, so a plan that never iterates holds none.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/double_double.hpp"
#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/ring.hpp"
#include "kernels/portable/legendre/lowpass_tables.hpp"

namespace healfft::core {

// A lane owns one entry. A leaf's tasks are its near rings and then runs of its matrices; a link has one task.
struct FillLowpassMatrices {
  static constexpr int32_t kSpan = LowpassTree::kLinkSize;
  static constexpr int32_t kBasisTasks = LowpassTree::kBasisSize / kSpan;
  static constexpr int32_t kLeafTasks = 1 + 2 * kBasisTasks + kLeafRings * kNearRings / kSpan;
  static_assert(kLeafRings % kBoxPoints == 0, "so that the matrices are whole spans");

  LowpassTree tree;
  bool is_adjoint;
  double points[kBoxPoints];  // Chebyshev's, in half widths from a box's centre

  Tasks tasks() const { return {tree.leaves * kLeafTasks + tree.link_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    if (const int32_t link = task - tree.leaves * kLeafTasks; link >= 0) {
      return team.for_each(
          kSpan, [&](int32_t i) { tree.link_matrix(link)[i] = link_entry(tree.links[link], place(i, kBoxPoints)); });
    }
    const Box& leaf = tree.boxes[task / kLeafTasks];
    LeafTables& tables = tree.leaf_tables[task / kLeafTasks];
    const int32_t run = task % kLeafTasks - 1;
    if (run < 0) {
      team.for_each(kNearRings, [&](int32_t i) { tables.near_rings[i] = near_ring(leaf, i); });
      return team.for_each(kLeafRings, [&](int32_t i) {
        const LowpassRing& ring = tree.rings[lesser(leaf.first_ring + i, leaf.end_ring - 1)];
        tables.own_rings[i] = {2 * ring.cotangent, ring.cosecant, source_factor(ring),
                               (is_adjoint ? ring.weight : ring.length) * (std::numbers::inv_pi / 4)};
        tables.lengths[i] = ring.length;
      });
    }
    team.for_each(kSpan, [&](int32_t i) {
      if (run < kBasisTasks) {
        const Place at = place(run * kSpan + i, kBoxPoints);
        const LowpassRing& ring = tree.rings[lesser(leaf.first_ring + at.source, leaf.end_ring - 1)];
        tree.rings_to_points(task / kLeafTasks)[run * kSpan + i] =
            source_factor(ring) * basis_at_ring(leaf, at.target, at.source);
      } else if (run < 2 * kBasisTasks) {
        const int32_t index = (run - kBasisTasks) * kSpan + i;
        const Place at = place(index, kLeafRings);
        tables.points_to_rings[index] = basis_at_ring(leaf, at.source, at.target);
      } else {
        const int32_t index = (run - 2 * kBasisTasks) * kSpan + i;
        tables.near_matrix[index] = near_entry(leaf, place(index, kLeafRings));
      }
    });
  }

 private:
  struct Place {
    int32_t target;
    int32_t source;
  };

  static HEALFFT_HD Place place(int32_t index, int32_t targets) {
    const int32_t row = index / kSourceGroup;
    return {row % targets, row / targets * kSourceGroup + index % kSourceGroup};
  }

  // The rational function with poles at reach / points that is 1 at one point, and 0 at the others.
  HEALFFT_HD double basis(const Box& box, int32_t point, double from_centre) const {
    const double at = from_centre / box.half_width;
    double numerator = 1;
    double denominator = 1;
    for (int32_t k = 0; k < kBoxPoints; ++k) {
      numerator *= (k == point ? 1 : at - points[k]) * (box.reach - points[point] * points[k]);
      denominator *= (k == point ? 1 : points[point] - points[k]) * (box.reach - at * points[k]);
    }
    return numerator / denominator;
  }

  HEALFFT_HD double basis_at_ring(const Box& leaf, int32_t point, int32_t ring) const {
    if (leaf.first_ring + ring >= leaf.end_ring) return 0;
    const LowpassRing& own = tree.rings[leaf.first_ring + ring];
    return basis(leaf, point, (own.height - leaf.centre) + own.height_rest);
  }

  HEALFFT_HD double source_factor(const LowpassRing& ring) const { return is_adjoint ? ring.length : ring.weight; }

  HEALFFT_HD NearRing near_ring(const Box& leaf, int32_t index) const {
    if (leaf.first_near + index >= leaf.end_near) return {};
    const LowpassRing& ring = tree.rings[leaf.first_near + index];
    return {static_cast<uint32_t>(ring.first_mode - leaf.first_near_mode),
            static_cast<uint32_t>(ring.columns) << NearRing::kPairBits |
                static_cast<uint32_t>(ring.pair - leaf.lowest_near_pair),
            ring.height < 0 ? -ring.sine : ring.sine};
  }

  HEALFFT_HD double near_entry(const Box& leaf, Place at) const {
    const int32_t target = leaf.first_ring + at.target;
    const int32_t source = leaf.first_near + at.source;
    if (target >= leaf.end_ring || source >= leaf.end_near || target == source) return 0;
    const LowpassRing& x = tree.rings[target];
    const LowpassRing& y = tree.rings[source];
    return source_factor(y) / ((x.height - y.height) + (x.height_rest - y.height_rest));
  }

  HEALFFT_HD double link_entry(const BoxLink& link, Place at) const {
    if (link.target_box == tree.root) return 1;
    const Box& target = tree.boxes[link.target_box];
    const Box& source = tree.boxes[link.source_box];
    const double apart = target.centre - source.centre;
    const double x = target.half_width * points[at.target];
    const double y = source.half_width * points[at.source];
    const bool nested = source.first_ring < target.end_ring && target.first_ring < source.end_ring;
    if (!nested) return 1 / (apart + (x - y));
    const bool from_parent = link.source_box > link.target_box;
    return from_parent ? basis(source, at.source, apart + x) : basis(target, at.target, y - apart);
  }
};

// For planning. Both arrays run from m = -margin to lmax, and are addressed by m.
struct FillOrderSteps {
  double* couplings;
  OrderStep* steps;
  int32_t lmax;
  int32_t margin;

  HEALFFT_HD RowTasks<32> rows() const { return {1, lmax + 1 + margin}; }
  Tasks tasks() const { return {rows().count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const auto coupling = [&](double m) { return std::sqrt(greater((lmax - m) * (lmax + m + 1), 0.0)); };
    rows().for_each(team, task, rows().length, [&](int32_t i) {
      const int32_t m = i - margin;
      couplings[m] = coupling(m);
      steps[m] = {2 / coupling(m - 1), coupling(m) / coupling(m - 1)};
    });
  }
};

// The recurrence in m, on one northern ring.
class WignerLadder {
 public:
  HEALFFT_HD WignerLadder(const LowpassRing& ring, const OrderStep* steps, int32_t table_spin)
      : spin(table_spin < 0 ? -table_spin : table_spin),
        middle(static_cast<int32_t>(std::lround(spin * ring.height))),
        steps_(steps) {
    const DoubleDouble height{ring.height, ring.height_rest};
    const DoubleDouble sine = square_root((DoubleDouble{1} - height) * (DoubleDouble{1} + height));
    cotangent_ = height / sine;
    cosecant_ = 1 / sine.high;
  }

  // Calls visit(m, rung) from `first` down to `last`.
  template <class Visit>
  HEALFFT_HD void walk(int32_t n, int32_t first, int32_t last, WignerRung rung, Visit visit) const {
    const double offset = -n * cosecant_;
    double order = first;
    HEALFFT_UNROLL(8)
    for (int32_t m = first; m > last; --m, order -= 1) {
      visit(m, rung);
      const OrderStep step = steps_[m];
      const double slope = std::fma(order, cotangent_.high, std::fma(order, cotangent_.low, offset));
      rung = {slope * step.gain * rung.value - step.damping * rung.above, rung.value};
    }
    if (first >= last) visit(last, rung);
  }

  const int32_t spin;  // not negative
  // For n = spin, the recurrence is stable as far as this m = n cos(theta). Beyond it, e_mn = (-1)^(m - n) e_-m,-n.
  const int32_t middle;

 private:
  const OrderStep* steps_;
  DoubleDouble cotangent_;  // in two parts, since one rounding would add up over the orders
  double cosecant_;
};

// For planning. Walks down from a ring's highest order, once to find its scale and once to keep the top rung of each
// flight. A lane owns one northern ring.
struct FindWignerStarts {
  WignerTable table;
  const LowpassRing* rings;
  RowTasks<32> rows;

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    rows.for_each(team, task, rows.length, [&](int32_t index) { find(rings[index]); });
  }

 private:
  // Up to the table's greatest spin, nothing grows from this by enough to overflow its square.
  static constexpr double kSeed = 0x1p-400;

  // The walks of the two signs of n overlap in three orders, which ties their scales, and all the squares add up to 1.
  HEALFFT_HD void find(const LowpassRing& ring) const {
    const WignerLadder ladder(ring, table.steps, table.spin);
    struct Squares {
      double outer = 0;
      double overlap = 0;
    };
    const auto measure = [&](int32_t n, int32_t centre) {
      Squares squares;
      ladder.walk(n, ring.highest_order, centre - 1, {kSeed, 0}, [&](int32_t m, WignerRung rung) {
        squares.outer += m > centre + 1 ? rung.value * rung.value : 0;
        squares.overlap += m > centre + 1 ? 0 : rung.value * rung.value;
      });
      return squares;
    };
    const Squares positive = measure(ladder.spin, ladder.middle);
    const Squares negative = ladder.spin == 0 ? positive : measure(-ladder.spin, -ladder.middle);
    const double ratio = positive.overlap / negative.overlap;
    const double seed = kSeed / std::sqrt(positive.outer + positive.overlap + ratio * negative.outer);

    const auto keep_starts = [&](int32_t n, double own_seed) {
      const int32_t last = WignerTable::top_of(0, ring);
      ladder.walk(n, ring.highest_order, last, {own_seed, 0}, [&](int32_t m, WignerRung rung) {
        const int32_t flight = m / WignerTable::kFlight;
        if (flight < table.flights() && m == WignerTable::top_of(flight, ring)) table.start(n, flight, ring) = rung;
      });
    };
    keep_starts(ladder.spin, seed);
    if (ladder.spin != 0) keep_starts(-ladder.spin, seed * std::sqrt(ratio));
  }
};

// A team owns a square of orders and northern rings. A lane walks one ring from the start of that flight, and then
// stores one order of each.
struct FillWignerTable {
  static constexpr int32_t kSide = 32;
  static constexpr int32_t kPitch = kSide + 1;  // against bank conflicts
  static_assert(WignerTable::kFlight % kSide == 0);

  WignerTable table;
  const LowpassRing* rings;

  HEALFFT_HD RowTasks<kSide> rows() const { return {(table.mmax + 1) / kSide + 1, table.pairs}; }
  Tasks tasks() const { return {rows().count(), table.planes(), kSide * kPitch * sizeof(double)}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t plane) const {
    const int32_t bottom = rows().row(task) * kSide;
    const int32_t count = lesser(kSide, table.pairs - rows().start(task));
    const LowpassRing* own = rings + rows().start(task);
    if (bottom > own[count - 1].highest_order + 1) return;
    auto* values = reinterpret_cast<double*>(team.scratch);
    const int32_t n = plane == 0 ? -table.spin : table.spin;
    team.for_each(count, [&](int32_t ring) { walk_down_to(bottom, own[ring], n, values + int64_t{ring} * kPitch); });
    team.for_each(count * kSide, [&](int32_t i) {
      const int32_t ring = i / kSide;
      // The pairs run from the equator.
      const int64_t pair = table.pairs - 1 - (rows().start(task) + ring);
      table.store(table.values + plane * table.plane_size + pair * table.pitch, bottom + i % kSide,
                  values[ring * kPitch + i % kSide]);
    });
  }

 private:
  HEALFFT_HD void walk_down_to(int32_t bottom, const LowpassRing& ring, int32_t n, double* values) const {
    const int32_t flight = bottom / WignerTable::kFlight;
    const int32_t top = WignerTable::top_of(flight, ring);
    for (int32_t m = greater(top + 1, bottom); m < bottom + kSide; ++m) values[m - bottom] = 0;
    if (top < bottom) return;
    const WignerLadder ladder(ring, table.steps, table.spin);
    const int32_t reflected = bottom == 0 && n > 0 ? ladder.middle : 0;
    ladder.walk(n, top, bottom + reflected, table.start(n, flight, ring), [&](int32_t m, WignerRung rung) {
      if (m < bottom + kSide) values[m - bottom] = rung.value;
    });
    if (reflected == 0) return;
    ladder.walk(-n, top, 1 - reflected, table.start(-n, flight, ring), [&](int32_t m, WignerRung rung) {
      if (m <= 0) values[-m] = parity_sign(m + n) * rung.value;
    });
  }
};

// The columns of each ring from `first_column` on. A lane owns one mode.
struct CopySettledModes {
  static constexpr int32_t kSpan = 256;

  const Ring* rings;
  RowTasks<kSpan> rows;
  int32_t first_column;
  RealArray from;
  RealArray to;
  int64_t field_stride;
  int32_t fields;

  Tasks tasks() const { return {rows.count(), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const Ring& ring = rings[rows.row(task)];
    const int32_t first = first_column + rows.start(task);
    if (first >= ring.columns) return;
    const int64_t offset = field * field_stride + 2 * (ring.first_mode + first);
    team.template gather<kSpan>(
        lesser(kSpan, ring.columns - first), [&](int32_t i) { return from.load_complex(offset + 2 * int64_t{i}); },
        [&](int32_t i, ComplexDouble mode) { to.store_complex(offset + 2 * int64_t{i}, mode); });
  }
};

struct LowpassSweep : OneOf<FillLowpassMatrices, FillOrderSteps, FindWignerStarts, FillWignerTable, CopySettledModes> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
