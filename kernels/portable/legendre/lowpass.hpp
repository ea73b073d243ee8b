// The low-pass S S^T between ring modes, in O(rings) for each order; docs/algorithms.md derives it.
//
//   4 pi (S S^T f)(x) = e(x) [(lmax + 1 + m) sum e f + sum' v(y) f(y) / (x - y)] - v(x) sum' e(y) f(y) / (x - y) + d(x)
//   f(x)
//
// e is the Wigner function of degree lmax, v and d follow from it, and sum' leaves out y = x. The sums are a fast
// multipole product over a binary tree of boxes of rings, whose matrices are the same for every order. e f and v f are
// a ring's two charges.
// A line is one order of a scalar field, or of Q + iU or Q - iU. A unit is a scalar field or such a pair.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/legendre/lowpass_tables.hpp"

namespace healfft::core {

constexpr int32_t kTileLines = 32;  // a slab's lines are padded to whole tiles

// What the kernels of one iteration share, for the lines of one slab of columns.
struct LowpassSlab {
  LowpassTree tree;
  WignerTable table;
  // Ring modes: the start of the iteration, the present estimate and the next.
  const void* start = nullptr;
  const void* estimate = nullptr;
  void* next = nullptr;
  Precision precision = Precision::kDouble;
  int64_t unit_stride = 0;   // in reals
  int64_t field_stride = 0;  // from Q to U
  int32_t units = 0;
  bool is_adjoint = false;
  int32_t first_column = 0;
  int32_t lines = 0;
  ComplexDouble* moments = nullptr;  // [unit][slot][point][charge][line]

  HEALFFT_HD int32_t lines_per_column() const { return table.spin == 0 ? 1 : 2; }
  HEALFFT_HD int32_t column_of(int32_t line) const { return first_column + (table.spin == 0 ? line : line / 2); }
  // Of the first charge; that of the second is `lines` further.
  HEALFFT_HD ComplexDouble* moment(int32_t unit, int32_t slot, int32_t point, int32_t line) const {
    return moments + ((int64_t{unit} * tree.slots + slot) * kBoxPoints + point) * 2 * lines + line;
  }
};

struct Line {
  int32_t index = 0;   // in the slab
  int32_t column = 0;  // of the ring modes
  int32_t m = 0;
  int32_t place = 0;           // in a row of the Wigner table
  int32_t plane = 0;           // 0 for Q + iU, 1 for Q - iU
  uint64_t southern_flip = 0;  // a sign bit, if e changes its sign there

  static HEALFFT_HD Line of(const LowpassSlab& slab, int32_t index) {
    const int32_t column = slab.column_of(index);
    const ColumnOrder order = slab.table.order_of(column);
    const uint64_t flip = static_cast<uint64_t>(slab.table.lmax + order.m) << 63U;
    return {index, column, order.m, order.place, index & (slab.lines_per_column() - 1), flip};
  }

  // In integers: on a GPU, any operation on doubles queues behind the tensor cores' work.
  HEALFFT_HD double signed_for(const NearRing& ring, double value) const {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(value) ^
                                 (std::bit_cast<uint64_t>(ring.signed_sine) & southern_flip));
  }
};

struct ReadNow {
  template <class T>
  HEALFFT_HD T operator()(const T* address, bool is_present) const {
    return is_present ? *address : T{};
  }
};

// Each source of a product gives two complex numbers for a line. It does so in two steps, so that a GPU can have many
// loads in flight. The first takes all that it needs from memory through `read`, so that a CPU can prefetch with it.
// These are the points of a box's links, one link after another.
template <class Tile>
struct LinkSource {
  using Fetched = PairDouble;

  const LowpassSlab& slab;
  const Tile& tile;
  int32_t unit;

  template <class Read>
  HEALFFT_HD Fetched fetch(int32_t source, const Line& line, Read read) const {
    const LinkedSlot link = tile.link(source / kBoxPoints);
    const ComplexDouble* moment = slab.moment(unit, link.slot, source % kBoxPoints, line.index);
    const bool is_stored = tile.first_column < link.columns;
    return {read(moment, is_stored), read(moment + slab.lines, is_stored)};
  }

  static HEALFFT_HD PairDouble finish(const Fetched& fetched, int32_t /*source*/, const Line& /*line*/) {
    return fetched;
  }
};

// Some of the near rings of a leaf, from `first` on. The second charge lacks v's coupling, which is one for the line.
template <class Real, bool kPair>
class RingSource {
 public:
  static constexpr bool kHasPartner = kPair;  // the neighbouring line, of the other plane

  struct Fetched {
    Complex<Real> modes[kPair ? 2 : 1];
    double wigner[2];  // of m and m + 1, in the north
  };

  HEALFFT_HD RingSource(const LowpassSlab& slab, int32_t unit, const Box& leaf, const NearRing* near_rings,
                        int32_t first)
      : slab_(slab),
        rings_(near_rings + (first - leaf.first_near)),
        first_mode_(unit * (slab.unit_stride / 2) + leaf.first_near_mode),
        wigner_(slab.table.values + int64_t{leaf.lowest_near_pair} * slab.table.pitch) {}

  template <class Read>
  HEALFFT_HD Fetched fetch(int32_t source, const Line& line, Read read) const {
    const NearRing ring = rings_[source];
    const bool is_stored = line.column < ring.columns();
    Fetched fetched;
    fetched.modes[0] = read(mode(slab_.estimate, ring, line, 0), is_stored);
    if constexpr (kPair) fetched.modes[1] = read(mode(slab_.estimate, ring, line, 1), is_stored);
    const bool in_second_plane = kPair && (line.plane == 1) != (std::bit_cast<int64_t>(ring.signed_sine) < 0);
    const uint32_t row = ring.pair() * slab_.table.pitch;
    const double* wigner = wigner_ + (in_second_plane ? slab_.table.plane_size : 0) + line.place + row;
    fetched.wigner[0] = read(wigner, is_stored);
    fetched.wigner[1] = read(wigner + 1, is_stored);
    return fetched;
  }

  HEALFFT_HD PairDouble finish(const Fetched& fetched, int32_t source, const Line& line) const {
    const NearRing& ring = rings_[source];
    const ComplexDouble value = value_of(fetched, line);
    return {line.signed_for(ring, fetched.wigner[0]) * value,
            line.signed_for(ring, fetched.wigner[1]) * ring.signed_sine * value};
  }

 protected:
  HEALFFT_HD Complex<Real>* mode(const void* modes, const NearRing& ring, const Line& line, int32_t field) const {
    const int64_t of_line = first_mode_ + (kPair ? field * (slab_.field_stride / 2) : 0) + line.column;
    return static_cast<Complex<Real>*>(const_cast<void*>(modes)) + of_line + ring.first_mode;
  }

  static HEALFFT_HD ComplexDouble value_of(const Fetched& fetched, const Line& line) {
    const ComplexDouble first = fetched.modes[0].template as<double>();
    if constexpr (kPair) return first + parity_sign(line.plane) * times_i(fetched.modes[1].template as<double>());
    return first;
  }

  const LowpassSlab& slab_;
  const NearRing* rings_;

 private:
  int64_t first_mode_;
  const double* wigner_;
};

// A leaf's own rings, which turn the sums of the charges into the next estimate.
template <class Real, bool kPair>
class RingTargets : public RingSource<Real, kPair> {
  using Source = RingSource<Real, kPair>;

 public:
  struct OfLine {
    ComplexDouble total;  // of all e f
    double coupling;
  };

  struct OfTarget {
    typename Source::Fetched own;
    Complex<Real> start;
  };

  HEALFFT_HD RingTargets(const LowpassSlab& slab, int32_t unit, const Box& leaf, const LeafTables& tables)
      : Source(slab, unit, leaf, tables.near_rings, leaf.first_ring),
        count(leaf.end_ring - leaf.first_ring),
        tables_(tables),
        totals_(slab.moment(unit, slab.tree.total_slot, 0, 0)) {}

  HEALFFT_HD OfLine fetch_line(const Line& line) const {
    const WignerTable& table = this->slab_.table;
    return {totals_[line.index], table.couplings[lesser(line.m, table.mmax)]};
  }

  template <class Read>
  HEALFFT_HD OfTarget fetch_target(int32_t target, const Line& line, Read read) const {
    const NearRing ring = this->rings_[target];
    const bool is_kept = line.column < ring.columns() && 2 * line.m <= tables_.lengths[target];
    return {this->fetch(target, line, read), read(this->mode(this->slab_.start, ring, line, line.plane), is_kept)};
  }

  HEALFFT_HD Complex<Real>* next_mode(int32_t target, const Line& line) const {
    return this->mode(this->slab_.next, this->rings_[target], line, line.plane);
  }

  // 4 pi times the line's low-pass.
  HEALFFT_HD ComplexDouble filtered(const OfTarget& at, const OfLine& of, int32_t target, const Line& line,
                                    PairDouble sums) const {
    const WignerTable& table = this->slab_.table;
    const NearRing& ring = this->rings_[target];
    const OwnRing own = tables_.own_rings[target];
    const double e = line.signed_for(ring, at.own.wigner[0]);
    const double next = of.coupling * line.signed_for(ring, at.own.wigner[1]);
    const double m = line.m;
    double twice_slope = m * own.twice_cotangent;
    if constexpr (kPair) twice_slope -= 2 * (2 * line.plane - 1) * table.spin * own.cosecant;
    const double rank_one = table.lmax + 1 + m;
    const double coupled = of.coupling * e;
    const double v = ring.signed_sine * next;
    const double r = v * own.cosecant;
    const double diagonal = coupled * coupled + r * (r - twice_slope * e);
    return e * (rank_one * of.total) + coupled * sums.second - v * sums.first +
           diagonal * own.source_factor * Source::value_of(at.own, line);
  }

  // Writes a mode whose fold, over the bin, is that of start + estimate less the low-pass. Of a pair, plane 0 writes Q
  // and plane 1 writes U.
  HEALFFT_HD void update(const OfTarget& at, int32_t target, const Line& line, ComplexDouble own,
                         ComplexDouble partner) const {
    if constexpr (kPair) own = line.plane == 0 ? 0.5 * (own + partner) : 0.5 * over_i(partner - own);
    const Complex<Real> estimate = line.plane == 0 ? at.own.modes[0] : at.own.modes[kPair ? 1 : 0];
    // The bin's lowest mode stands for all of them, and the fold counts that at half the length twice.
    const int32_t length = tables_.lengths[target];
    const double share = 2 * line.m < length ? 1 : (2 * line.m == length ? 0.5 : 0);
    const ComplexDouble kept = at.start.template as<double>() + estimate.template as<double>();
    const ComplexDouble next = share * kept - tables_.own_rings[target].target_factor * own;
    if (target < count && line.column < this->rings_[target].columns())
      *next_mode(target, line) = next.template as<Real>();
  }

  const int32_t count;

 private:
  const LeafTables& tables_;
  const ComplexDouble* totals_;
};

// The three kernels are written over a back end's tile of lines, which has its first_column, the box's link(i), and the
// tables of the box's first leaf. For some targets, Tile::Product<targets>(tile) has
//
//   add(matrix, count, source)   adds the matrix times the first `count` sources, rounded up to whole groups
//   add(matrix, product)         adds the matrix times a product with kBoxPoints targets
//   store(unit, slot)            writes its moments
//   update(targets)              takes the sums through RingTargets
//
// A tile that lies beyond a box's columns neither writes nor reads its slots.

// From the rings of two leaves to their charges' moments, and on to their parent's.
template <class Real, bool kPair>
struct GatherCharges {
  LowpassSlab slab;

  HEALFFT_HD int32_t first_box() const { return slab.tree.leaves; }
  HEALFFT_HD int32_t boxes() const { return slab.tree.leaves / 2; }
  HEALFFT_HD int32_t first_leaf(int32_t index) const { return 2 * (index - slab.tree.leaves); }
  HEALFFT_HD BoxLinks links(const Box& /*box*/) const { return {}; }

  template <class Tile>
  HEALFFT_HD void operator()(const Tile& tile, const Box& box, int32_t index, int32_t unit) const {
    const LowpassTree& tree = slab.tree;
    typename Tile::template Product<kBoxPoints> of_parent(tile);
    const Box leaves[] = {tree.boxes[first_leaf(index)], tree.boxes[first_leaf(index) + 1]};
    HEALFFT_UNROLL(2)
    for (int32_t child = 0; child < 2; ++child) {
      const int32_t number = first_leaf(index) + child;
      const Box& leaf = leaves[child];
      if (tile.first_column >= leaf.columns) continue;
      typename Tile::template Product<kBoxPoints> moments(tile);
      // The first leaf's near rings include the second's own.
      moments.add(tree.rings_to_points(number), leaf.end_ring - leaf.first_ring,
                  RingSource<Real, kPair>(slab, unit, leaves[0], tile.tables->near_rings, leaf.first_ring));
      moments.store(unit, number);
      of_parent.add(tree.link_matrix(box.upward.first + child), moments);
    }
    of_parent.store(unit, index);
  }
};

// The sum of a box's links.
template <class Tile>
HEALFFT_HD auto follow_links(const Tile& tile, const LowpassSlab& slab, BoxLinks links, int32_t unit) {
  typename Tile::template Product<kBoxPoints> moments(tile);
  moments.add(slab.tree.link_matrix(links.first), links.count * kBoxPoints, LinkSource<Tile>{slab, tile, unit});
  return moments;
}

// One level of the tree, up or down.
struct FollowLinks {
  LowpassSlab slab;
  int32_t first = 0;
  int32_t count = 0;
  bool upward = false;

  HEALFFT_HD int32_t first_box() const { return first; }
  HEALFFT_HD int32_t boxes() const { return count; }
  HEALFFT_HD int32_t first_leaf(int32_t /*index*/) const { return 0; }  // it reads no leaf's tables
  HEALFFT_HD BoxLinks links(const Box& box) const { return upward ? box.upward : box.downward; }

  template <class Tile>
  HEALFFT_HD void operator()(const Tile& tile, const Box& box, int32_t index, int32_t unit) const {
    follow_links(tile, slab, links(box), unit).store(unit, upward ? index : box.field_slot);
  }
};

// Sums the far field and the near rings at each ring of a leaf, and writes the next estimate.
template <class Real, bool kPair>
struct UpdateEstimate {
  LowpassSlab slab;

  HEALFFT_HD int32_t first_box() const { return 0; }
  HEALFFT_HD int32_t boxes() const { return slab.tree.leaves; }
  HEALFFT_HD int32_t first_leaf(int32_t index) const { return index; }
  HEALFFT_HD BoxLinks links(const Box& leaf) const { return leaf.downward; }

  template <class Tile>
  HEALFFT_HD void operator()(const Tile& tile, const Box& leaf, int32_t /*index*/, int32_t unit) const {
    const LeafTables& tables = *tile.tables;
    const auto far_field = follow_links(tile, slab, leaf.downward, unit);
    typename Tile::template Product<kLeafRings> sums(tile);
    sums.add(tables.points_to_rings, far_field);
    sums.add(tables.near_matrix, leaf.end_near - leaf.first_near,
             RingSource<Real, kPair>(slab, unit, leaf, tables.near_rings, leaf.first_near));
    sums.update(RingTargets<Real, kPair>(slab, unit, leaf, tables));
  }
};

// Calls visit(kernel) with the instance that suits the slab.
template <template <class, bool> class Kernel, class Visit>
auto with_instance(const LowpassSlab& slab, Visit visit) {
  if (slab.precision == Precision::kFloat) {
    return slab.table.spin == 0 ? visit(Kernel<float, false>{slab}) : visit(Kernel<float, true>{slab});
  }
  return slab.table.spin == 0 ? visit(Kernel<double, false>{slab}) : visit(Kernel<double, true>{slab});
}

}  // namespace healfft::core
