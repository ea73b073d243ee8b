// Fills the low-pass's tables. A call does so in its workspace, so a plan that never iterates holds none of them.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/double_double.hpp"
#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/lowpass_tables.hpp"

namespace healfft::core {

// A lane owns one entry. A leaf's tasks are its near rings and then runs of its matrices; a link has one task.
struct FillLowpassMatrices {
  static constexpr int32_t kSpan = LowpassTree::kLinkSize;
  static constexpr int32_t kBasisTasks = kLeafRings * kBoxPoints / kSpan;
  static constexpr int32_t kLeafTasks = 1 + 2 * kBasisTasks + kLeafRings * kNearRings / kSpan;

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
    if (run < 0) return team.for_each(kNearRings, [&](int32_t i) { tables.near_rings[i] = near_ring(leaf, i); });
    team.for_each(kSpan, [&](int32_t i) {
      if (run < kBasisTasks) {
        const Place at = place(run * kSpan + i, kBoxPoints);
        const int32_t ring = lesser(leaf.first_ring + at.source, leaf.end_ring - 1);
        tables.rings_to_points[run * kSpan + i] = source_factor(ring) * basis_at_ring(leaf, at.target, at.source);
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

  HEALFFT_HD double source_factor(int32_t ring) const {
    return is_adjoint ? tree.rings[ring].factors.length : tree.rings[ring].factors.weight;
  }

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
    return source_factor(source) / ((x.height - y.height) + (x.height_rest - y.height_rest));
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

// With b_m = sqrt((lmax - m)(lmax + m + 1)), the step from m to m - 1 is  e_m-1 = slope gain e_m - damping e_m+1.
struct OrderStep {
  alignas(16) double gain;  // 2 / b_m-1
  double damping;           // b_m / b_m-1
};

// Both arrays run from m = -margin to lmax, and are addressed by m.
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

// Runs the recurrence in m down from a ring's highest order, once to find its scale and once to store it.
// A lane owns one northern ring.
struct FillWignerTable {
  static constexpr int32_t kResidentBlocks = 1;
  static constexpr int32_t kTogether = 8;  // steps that are loaded ahead, so their table needs that much margin

  WignerTable table;
  const OrderStep* steps;
  const LowpassRing* rings;
  RowTasks<8> rows;  // few to a team, since each lane's store takes a transaction of its own

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    rows.for_each(team, task, rows.length, [&](int32_t index) { fill(rings[index]); });
  }

 private:
  // Up to the table's greatest spin, nothing grows from this by enough to overflow its square.
  static constexpr double kSeed = 0x1p-400;

  struct Slopes {
    DoubleDouble cotangent;  // in two parts, since one rounding would add up over the orders
    double cosecant;
  };

  // Calls visit(m, e_m) from the highest order down to `last`.
  template <class Visit>
  HEALFFT_HD void walk(const LowpassRing& ring, const Slopes& slopes, int32_t n, int32_t last, double seed,
                       Visit visit) const {
    const double offset = -n * slopes.cosecant;
    double above = 0;
    double value = seed;
    int32_t m = ring.highest_order;
    double order = m;
    const auto advance = [&](const OrderStep& step) {
      visit(m, value);
      const double slope = std::fma(order, slopes.cotangent.high, std::fma(order, slopes.cotangent.low, offset));
      const double below = slope * step.gain * value - step.damping * above;
      above = value;
      value = below;
      --m;
      order -= 1;
    };
    OrderStep next[kTogether];
    HEALFFT_UNROLL(8)
    for (int32_t i = 0; i < kTogether; ++i) next[i] = steps[m - i];
    while (m - kTogether >= last) {
      HEALFFT_UNROLL(8)
      for (OrderStep& waiting : next) {
        const OrderStep step = waiting;
        waiting = steps[m - kTogether];
        advance(step);
      }
    }
    while (m > last) advance(steps[m]);  // NOLINT(bugprone-infinite-loop): advance lowers m
    visit(m, value);
  }

  // The recurrence is stable as far as m = n cos(theta). Beyond that, e_mn = (-1)^(m - n) e_-m,-n comes from the other
  // sign of n. The two walks overlap in three orders, which ties their scales, and all the squares add up to 1.
  HEALFFT_HD void fill(const LowpassRing& ring) const {
    const DoubleDouble height{ring.height, ring.height_rest};
    const DoubleDouble sine = square_root((DoubleDouble{1} - height) * (DoubleDouble{1} + height));
    const Slopes slopes{height / sine, 1 / sine.high};
    const int32_t spin = table.spin < 0 ? -table.spin : table.spin;
    const auto middle = static_cast<int32_t>(std::lround(spin * ring.height));

    struct Squares {
      double outer = 0;
      double overlap = 0;
    };
    const auto measure = [&](int32_t n, int32_t centre) {
      Squares squares;
      walk(ring, slopes, n, centre - 1, kSeed, [&](int32_t m, double value) {
        squares.outer += m > centre + 1 ? value * value : 0;
        squares.overlap += m > centre + 1 ? 0 : value * value;
      });
      return squares;
    };
    const Squares positive = measure(spin, middle);
    const Squares negative = spin == 0 ? positive : measure(-spin, -middle);
    const double ratio = positive.overlap / negative.overlap;
    const double seed = kSeed / std::sqrt(positive.outer + positive.overlap + ratio * negative.outer);

    double* row = table.values + int64_t{ring.pair} * table.pitch;
    double* of_positive = row + (table.spin > 0 ? table.plane_size : 0);
    double* of_negative = row + (table.spin < 0 ? table.plane_size : 0);
    table.store(of_positive, ring.highest_order + 1, 0);
    table.store(of_negative, ring.highest_order + 1, 0);
    walk(ring, slopes, spin, middle, seed, [&](int32_t m, double value) { table.store(of_positive, m, value); });
    if (spin == 0) return;
    walk(ring, slopes, -spin, middle == 0 ? 0 : 1 - middle, seed * std::sqrt(ratio), [&](int32_t m, double value) {
      if (m >= 0) table.store(of_negative, m, value);
      if (m <= 0 && middle > 0) table.store(of_positive, -m, parity_sign(m + spin) * value);
    });
  }
};

struct LowpassSweep : OneOf<FillLowpassMatrices, FillOrderSteps, FillWignerTable> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
