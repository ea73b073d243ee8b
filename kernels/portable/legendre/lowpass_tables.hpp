// The tree of boxes and the tables that the low-pass reads; lowpass.hpp says what they are for.
#pragma once

#include <cstdint>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

constexpr int32_t kLeafRings = 48;
constexpr int32_t kNearRings = 3 * kLeafRings;
constexpr int32_t kBoxPoints = 16;     // at which a box holds its moments
constexpr int32_t kMostTopBoxes = 16;  // and so the most links of a box
constexpr int32_t kSourceGroup = 8;    // a matrix is [source / 8][target][source % 8], as the tensor cores read it

struct LowpassRing {
  double cotangent = 0;
  double cosecant = 0;
  double weight = 0;
  double height = 0;       // cos(theta)
  double height_rest = 0;  // what rounding took from it
  double sine = 0;
  int64_t first_mode = 0;
  int32_t columns = 0;
  int32_t pair = 0;           // its row of the Wigner table
  int32_t highest_order = 0;  // whatever mmax is
  int32_t length = 0;
};

// What the inner loops need of a ring, in one load. Both offsets are from those of the leaf whose neighbour it is.
struct alignas(16) NearRing {
  static constexpr uint32_t kPairBits = 8;
  static_assert(kNearRings <= 1U << kPairBits);

  uint32_t first_mode = 0;
  uint32_t columns_and_pair = 0;
  double signed_sine = 0;  // negative in the south

  HEALFFT_HD int32_t columns() const { return static_cast<int32_t>(columns_and_pair >> kPairBits); }
  HEALFFT_HD uint32_t pair() const { return columns_and_pair & ((1U << kPairBits) - 1); }
};

// What more the update needs of a leaf's own ring.
struct alignas(16) OwnRing {
  double twice_cotangent = 0;
  double cosecant = 0;
  double source_factor = 0;  // its weight, or for the adjoint its length
  double target_factor = 0;  // the other, over 4 pi
};

// What the update of a leaf reads again for every line. The matrices take in the factor of each source ring. Rings past
// the last have zeros there, and no columns.
struct LeafTables {
  NearRing near_rings[kNearRings];  // first, since the gathering of charges needs no more
  double near_matrix[kLeafRings * kNearRings];
  double points_to_rings[kLeafRings * kBoxPoints];
  OwnRing own_rings[kLeafRings];
  int32_t lengths[kLeafRings];
};

// Moments lie in slots. Each box has one for the charges within it, and above the leaves one for the field of those
// beyond its neighbours. A link adds a matrix times one slot to another.
struct alignas(8) LinkedSlot {
  int32_t slot = 0;
  int32_t columns = 0;  // it holds no higher ones
};

struct BoxLink {
  LinkedSlot source;
  int32_t source_box = 0;
  int32_t target_box = 0;
};

struct BoxLinks {
  int32_t first = 0;
  int32_t count = 0;
};

struct Box {
  double centre = 0;
  double half_width = 0;
  double reach = 0;  // in half widths from the centre: every box but its neighbours lies beyond it
  int64_t first_near_mode = 0;
  int32_t lowest_near_pair = 0;
  int32_t first_ring = 0;
  int32_t end_ring = 0;
  int32_t first_near = 0;  // the rings of it and its neighbours
  int32_t end_near = 0;
  int32_t columns = 0;  // of its widest ring
  int32_t field_slot = 0;
  BoxLinks upward;    // from its children
  BoxLinks downward;  // from its parent's field, and from the charges that are far from it but not from its parent
};

// The plan's lists, and the tables that a call makes from them.
struct LowpassTree {
  static constexpr int32_t kLinkSize = kBoxPoints * kBoxPoints;
  static constexpr int32_t kBasisSize = kBoxPoints * kLeafRings;

  const LowpassRing* rings = nullptr;  // from north to south
  const Box* boxes = nullptr;  // the leaves, each level above, then the root; a box's charges have its index as slot
  const BoxLink* links = nullptr;
  int32_t leaves = 0;  // two to each box of the next level
  int32_t root = 0;    // whose field is the total charge
  int32_t total_slot = 0;
  int32_t link_count = 0;
  int32_t slots = 0;
  LeafTables* leaf_tables = nullptr;
  double* leaf_matrices = nullptr;
  double* link_matrices = nullptr;

  HEALFFT_HD double* rings_to_points(int64_t leaf) const { return leaf_matrices + leaf * kBasisSize; }
  HEALFFT_HD double* link_matrix(int64_t link) const { return link_matrices + link * kLinkSize; }
};

// A column of the ring modes: its order, and the place of e_m in a row of the Wigner table. e_m+1 comes next.
struct alignas(8) ColumnOrder {
  int32_t m = 0;
  int32_t place = 0;
};

// For a plan with some of the orders. Without these tables, a column, its m and its place are one number.
struct WignerPlaces {
  const ColumnOrder* of_column = nullptr;  // padded by a tile
  const int32_t* of_order = nullptr;       // up to mmax + 1; -1 where no column needs it
};

// With b_m = sqrt((lmax - m)(lmax + m + 1)), the step from m to m - 1 is  e_m-1 = slope gain e_m - damping e_m+1.
struct OrderStep {
  alignas(16) double gain;  // 2 / b_m-1
  double damping;           // b_m / b_m-1
};

// The state of that recurrence.
struct alignas(16) WignerRung {
  double value = 0;  // e_m
  double above = 0;  // e_m+1
};

// e_m = (-1)^(m - n) d^lmax_mn at the northern rings, as [n = -spin, spin][pair][place of m]. Spin 0 has one plane.
// A call fills it in flights of orders, each from a start that the plan holds.
struct WignerTable {
  static constexpr int32_t kFlight = 128;

  double* values = nullptr;
  uint32_t pitch = 0;
  int64_t plane_size = 0;
  const double* couplings = nullptr;  // sqrt((lmax - m)(lmax + m + 1)), from m = 0
  int32_t lmax = 0;
  int32_t mmax = 0;
  int32_t spin = 0;
  WignerPlaces places;
  const OrderStep* steps = nullptr;  // addressed by m, like the couplings
  WignerRung* starts = nullptr;      // [flight][pair][n >= 0, n < 0]
  int32_t pairs = 0;

  HEALFFT_HD int32_t planes() const { return spin == 0 ? 1 : 2; }
  HEALFFT_HD int32_t flights() const { return (mmax + 1) / kFlight + 1; }

  static HEALFFT_HD int32_t top_of(int32_t flight, const LowpassRing& ring) {
    return lesser((flight + 1) * kFlight - 1, ring.highest_order);
  }

  HEALFFT_HD WignerRung& start(int32_t n, int32_t flight, const LowpassRing& ring) const {
    return starts[(int64_t{flight} * pairs + ring.pair) * planes() + (n < 0 ? 1 : 0)];
  }

  HEALFFT_HD ColumnOrder order_of(int32_t column) const {
    return places.of_column == nullptr ? ColumnOrder{column, column} : places.of_column[column];
  }

  // Into one row, if the table has that order.
  HEALFFT_HD void store(double* row, int32_t m, double value) const {
    if (m > mmax + 1) return;
    const int32_t place = places.of_order == nullptr ? m : places.of_order[m];
    if (place >= 0) row[place] = value;
  }
};

}  // namespace healfft::core
