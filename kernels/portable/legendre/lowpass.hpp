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

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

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
  PairDouble* moments = nullptr;  // [unit][slot][point][line]

  HEALFFT_HD int32_t lines_per_column() const { return table.spin == 0 ? 1 : 2; }
  HEALFFT_HD int32_t column_of(int32_t line) const { return first_column + (table.spin == 0 ? line : line / 2); }
  HEALFFT_HD PairDouble* slot(int32_t unit, int32_t index) const {
    return moments + (int64_t{unit} * tree.slots + index) * kBoxPoints * lines;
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

// Each source of a product gives two complex numbers for a line. It does so in two steps, so that a GPU can have the
// loads of the next sources in flight. These are the points of a box's links, one link after another.
template <class Tile>
struct LinkSource {
  const LowpassSlab& slab;
  const Tile& tile;
  int32_t unit;

  HEALFFT_HD PairDouble fetch(int32_t source, const Line& line) const {
    const LinkedSlot link = tile.link(source / kBoxPoints);
    if (tile.first_column >= link.columns) return {};
    return slab.slot(unit, link.slot)[source % kBoxPoints * slab.lines + line.index];
  }

  static HEALFFT_HD PairDouble finish(const PairDouble& fetched, int32_t /*source*/, const Line& /*line*/) {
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

  HEALFFT_HD Fetched fetch(int32_t source, const Line& line) const {
    const NearRing ring = rings_[source];
    Fetched fetched{};
    if (line.column >= ring.columns()) return fetched;
    fetched.modes[0] = *mode(slab_.estimate, ring, line, 0);
    if constexpr (kPair) fetched.modes[1] = *mode(slab_.estimate, ring, line, 1);
    const double* wigner =
        wigner_of(ring, line, kPair && (line.plane == 1) != (std::bit_cast<int64_t>(ring.signed_sine) < 0));
    fetched.wigner[0] = wigner[0];
    fetched.wigner[1] = wigner[1];
    return fetched;
  }

  HEALFFT_HD PairDouble finish(const Fetched& fetched, int32_t source, const Line& line) const {
    const NearRing& ring = rings_[source];
    const ComplexDouble value = value_of(fetched, line);
    return {line.signed_for(ring, fetched.wigner[0]) * value,
            line.signed_for(ring, fetched.wigner[1]) * ring.signed_sine * value};
  }

  // Of what fetch() reads, for a processor's prefetching.
  std::array<const void*, kPair ? 4 : 2> addresses(int32_t source, const Line& line) const {
    const NearRing ring = rings_[source];
    if constexpr (kPair) {
      return {mode(slab_.estimate, ring, line, 0), mode(slab_.estimate, ring, line, 1), wigner_of(ring, line, false),
              wigner_of(ring, line, true)};
    } else {
      return {mode(slab_.estimate, ring, line, 0), wigner_of(ring, line, false)};
    }
  }

 protected:
  HEALFFT_HD const double* wigner_of(const NearRing& ring, const Line& line, bool second_plane) const {
    const uint32_t row = ring.pair() * slab_.table.pitch;
    return wigner_ + (second_plane ? slab_.table.plane_size : 0) + line.place + row;
  }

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
    RingFactors factors;
  };

  HEALFFT_HD RingTargets(const LowpassSlab& slab, int32_t unit, const Box& leaf, const NearRing* near_rings)
      : Source(slab, unit, leaf, near_rings, leaf.first_ring),
        count(leaf.end_ring - leaf.first_ring),
        own_rings_(slab.tree.rings + leaf.first_ring),
        totals_(slab.slot(unit, slab.tree.total_slot)) {}

  HEALFFT_HD OfLine fetch_line(const Line& line) const {
    const WignerTable& table = this->slab_.table;
    return {totals_[line.index].first, table.couplings[lesser(line.m, table.mmax)]};
  }

  HEALFFT_HD OfTarget fetch_target(int32_t target, const Line& line) const {
    const NearRing ring = this->rings_[target];
    const bool is_stored = line.column < ring.columns();
    return {this->fetch(target, line),
            is_stored ? *this->mode(this->slab_.start, ring, line, line.plane) : Complex<Real>{},
            own_rings_[lesser(target, count - 1)].factors};
  }

  std::array<const void*, 2> target_addresses(int32_t target, const Line& line) const {
    return {this->mode(this->slab_.start, this->rings_[target], line, line.plane),
            this->mode(this->slab_.next, this->rings_[target], line, line.plane)};
  }

  // 4 pi times the line's low-pass.
  HEALFFT_HD ComplexDouble filtered(const OfTarget& at, const OfLine& of, int32_t target, const Line& line,
                                    PairDouble sums) const {
    const LowpassSlab& slab = this->slab_;
    const NearRing& ring = this->rings_[target];
    const double e = line.signed_for(ring, at.own.wigner[0]);
    const double v = of.coupling * ring.signed_sine * line.signed_for(ring, at.own.wigner[1]);
    const double next = v * at.factors.cosecant;
    const double m = line.m;
    const double rank_one = (slab.table.lmax + 1 + m) * e;
    double twice_slope = 2 * m * at.factors.cotangent;
    if constexpr (kPair) twice_slope -= 2 * (2 * line.plane - 1) * slab.table.spin * at.factors.cosecant;
    const double diagonal = rank_one * (slab.table.lmax - m) * e + next * (next - twice_slope * e);
    const double factor = slab.is_adjoint ? at.factors.length : at.factors.weight;
    return rank_one * of.total + e * of.coupling * sums.second - v * sums.first +
           diagonal * factor * Source::value_of(at.own, line);
  }

  // Writes a mode whose fold, over the bin, is that of start + estimate less the low-pass. Of a pair, plane 0 writes Q
  // and plane 1 writes U.
  HEALFFT_HD void update(const OfTarget& at, int32_t target, const Line& line, ComplexDouble own,
                         ComplexDouble partner) const {
    const NearRing ring = this->rings_[target];
    if (target >= count || line.column >= ring.columns()) return;
    if constexpr (kPair) own = line.plane == 0 ? 0.5 * (own + partner) : 0.5 * over_i(partner - own);
    const Complex<Real> estimate = line.plane == 0 ? at.own.modes[0] : at.own.modes[kPair ? 1 : 0];
    // The bin's lowest mode stands for all of them, and the fold counts that at half the length twice.
    const double twice_m = 2.0 * line.m;
    const double share = twice_m < at.factors.length ? 1 : (twice_m == at.factors.length ? 0.5 : 0);
    const double factor = (this->slab_.is_adjoint ? at.factors.weight : at.factors.length) * (std::numbers::inv_pi / 4);
    const ComplexDouble kept = at.start.template as<double>() + estimate.template as<double>();
    *this->mode(this->slab_.next, ring, line, line.plane) = (share * kept - factor * own).template as<Real>();
  }

  const int32_t count;

 private:
  const LowpassRing* own_rings_;
  const PairDouble* totals_;
};

// The three kernels are written over a back end's tile of lines. It has the box's link(i), and a leaf's near_rings and
// near_matrix, which are there after await_tables(). For some targets, Tile::Product<targets>(tile) has
//
//   add(matrix, count, source)   adds the matrix times the first `count` sources, rounded up to whole groups
//   add(matrix, product)         adds the matrix times a product with kBoxPoints targets
//   store(moments)               writes a slot
//   update(targets)              takes the sums through RingTargets
//
// A tile that lies beyond a box's columns neither writes nor reads its slots.

// From the rings of each leaf to its charges' moments.
template <class Real, bool kPair>
struct GatherCharges {
  LowpassSlab slab;

  HEALFFT_HD int32_t first_box() const { return 0; }
  HEALFFT_HD int32_t boxes() const { return slab.tree.leaves; }
  HEALFFT_HD BoxLinks links(const Box& /*box*/) const { return {}; }

  template <class Tile>
  HEALFFT_HD void operator()(const Tile& tile, const Box& box, int32_t leaf, int32_t unit) const {
    typename Tile::template Product<kBoxPoints> moments(tile);
    tile.await_tables();
    moments.add(slab.tree.leaf_tables[leaf].rings_to_points, box.end_ring - box.first_ring,
                RingSource<Real, kPair>(slab, unit, box, tile.near_rings, box.first_ring));
    moments.store(slab.slot(unit, leaf));
  }
};

// One level of the tree, up or down.
struct FollowLinks {
  LowpassSlab slab;
  int32_t first = 0;
  int32_t count = 0;
  bool upward = false;

  HEALFFT_HD int32_t first_box() const { return first; }
  HEALFFT_HD int32_t boxes() const { return count; }
  HEALFFT_HD BoxLinks links(const Box& box) const { return upward ? box.upward : box.downward; }

  template <class Tile>
  HEALFFT_HD void operator()(const Tile& tile, const Box& box, int32_t index, int32_t unit) const {
    typename Tile::template Product<kBoxPoints> moments(tile);
    moments.add(slab.tree.link_matrix(links(box).first), links(box).count * kBoxPoints,
                LinkSource<Tile>{slab, tile, unit});
    moments.store(slab.slot(unit, upward ? index : box.field_slot));
  }
};

// Sums the far field and the near rings at each ring of a leaf, and writes the next estimate.
template <class Real, bool kPair>
struct UpdateEstimate {
  LowpassSlab slab;

  HEALFFT_HD int32_t first_box() const { return 0; }
  HEALFFT_HD int32_t boxes() const { return slab.tree.leaves; }
  HEALFFT_HD BoxLinks links(const Box& box) const { return box.downward; }

  template <class Tile>
  HEALFFT_HD void operator()(const Tile& tile, const Box& box, int32_t leaf, int32_t unit) const {
    typename Tile::template Product<kBoxPoints> far_field(tile);
    far_field.add(slab.tree.link_matrix(box.downward.first), box.downward.count * kBoxPoints,
                  LinkSource<Tile>{slab, tile, unit});
    typename Tile::template Product<kLeafRings> sums(tile);
    sums.add(slab.tree.leaf_tables[leaf].points_to_rings, far_field);
    tile.await_tables();
    sums.add(tile.near_matrix, box.end_near - box.first_near,
             RingSource<Real, kPair>(slab, unit, box, tile.near_rings, box.first_near));
    sums.update(RingTargets<Real, kPair>(slab, unit, box, tile.near_rings));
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
