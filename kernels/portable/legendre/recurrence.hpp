// The one recurrence behind every Legendre transform:  p[k+1] = (slope[k] t + intercept[k]) p[k] - p[k-1].
//
// A series is its run for one m. It comes in two families:
//   scalar  t = x^2, and a step covers two degrees: lambda(m + 2k + 1) = x scale[k] p[k]   (Ishioka 2018)
//   Wigner  t = x, and a step covers one: sqrt((2l + 1) / 4 pi) d^l_mn = scale[k] p[k], with l = max(m, |n|) + k
// It is evaluated at nodes: northern latitudes, ordered from the equator to the pole, with x = cos(theta).
// Nodes near the pole use t - 1 and slope + intercept instead, since rounding t would cost them digits.
//
// A scalar series can serve the orders m - 1 ... m + 2, its members: see order_ladder.hpp. A track is one member of one
// field, and all the tracks of a series share its run.
//
// A series starts below the smallest double. The plan walks each node to the chunk of steps where its values begin to
// matter and stores its state there. The node is zero until then, so the hot loops never rescale.
//
// The factor of p[k] nears 2 at the pole, and in the scalar family -2 at the equator. There the nodes are stiff:
// rounding errors would grow like steps^1.5. With that sign, they run the same recurrence on differences, at one more
// operation:
//   d[k+1] = (slope[k] t + (intercept[k] - 2 sign)) p[k] + sign d[k],   p[k+1] = d[k+1] + sign p[k].
//
// In single arithmetic every node does, on q[k] = sign^k p[k], whose recurrence has no sign left in it. There the sign
// is -1 at the scalar family's equatorial nodes, and the tables hold sign t and sign intercept - 2.
#pragma once

#include <cstdint>

#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/arrays.hpp"

namespace healfft::core {

constexpr int32_t kChunkSteps = 16;
constexpr int32_t kNeverStarts = 0xffff;
constexpr int32_t kMostParts = 3;
constexpr int32_t kNodeGroup = 8;  // aligned groups of this many nodes use the same form of t

// One step in double arithmetic, at a node or a vector of them. `before` is p[k-1], or d[k] if kStiff.
template <bool kStiff, class Value>
HEALFFT_HD void take_step(double slope, double intercept, const Value& t, double sign, Value& before, Value& value) {
  if constexpr (kStiff) {
    before = (slope * t + (intercept - 2 * sign)) * value + sign * before;
    value = before + sign * value;
  } else {
    const Value next = (slope * t + intercept) * value - before;
    before = value;
    value = next;
  }
}

struct Series {
  int64_t first_step = 0;   // in the step tables
  int64_t first_state = 0;  // in the start tables
  double first_slope = 0;   // which is free, and chosen to make even and odd steps alike
  int32_t m = 0;
  int32_t n = 0;             // Wigner's second index; 0 in the scalar family
  int32_t first_degree = 0;  // max(m, |n|)
  int32_t chunks = 0;
  int32_t nodes = 0;  // those further from the equator never matter
  int32_t first_column = 0;
  int32_t members = 1;

  HEALFFT_HD int32_t track(int32_t field, int32_t column) const { return field * members + column - first_column; }
};

// How a column is served.
struct alignas(16) Member {
  int32_t series = 0;    // the first, in the Wigner family
  int32_t distance = 0;  // of its m from the series'
  int32_t nodes = 0;     // no more than the series has
};

template <class Real>
struct alignas(16) Node {
  Real t = 0;
  Real odd_factor = 0;   // of a series' second sum: x in the scalar family
  Real spin_factor = 0;  // of both sums, for a spin field
  Real cosecant = 0;     // of both sums, once for each step of a member's distance
};

template <class Real>
struct StartState {
  alignas(2 * sizeof(Real)) Real before;  // p[k-1], or in single arithmetic q[k] - q[k-1]
  Real value;
};

template <class Real>
struct RecurrenceReals {
  const Node<Real>* nodes = nullptr;
  Real* slope = nullptr;  // [step], like the next three
  Real* intercept = nullptr;
  Real* polar_intercept = nullptr;
  Real* scale = nullptr;
  StartState<Real>* start_state = nullptr;  // [series][node]
};

struct Recurrence {
  const Series* series = nullptr;   // in order of m, then of sequence
  const Member* members = nullptr;  // [column]
  RecurrenceReals<double> doubles;  // a plan keeps only those of its arithmetic
  RecurrenceReals<float> floats;
  uint16_t* start_chunk = nullptr;  // [series][node]
  int32_t sequences = 1;            // series for each m: Wigner's n = -spin and n = spin
  int32_t most_members = 1;
  int32_t series_count = 0;
  int32_t node_count = 0;
  int32_t first_polar_node = 0;
  int32_t first_easy_node = 0;  // those outside this range are stiff
  int32_t end_easy_node = 0;

  template <class Real>
  HEALFFT_HD const RecurrenceReals<Real>& reals() const {
    if constexpr (kIsSingle<Real>) {
      return floats;
    } else {
      return doubles;
    }
  }

  HEALFFT_HD bool alternates_at(int32_t node) const { return sequences == 1 && node < first_polar_node; }

  HEALFFT_HD bool has_stiff_node(const Series& of, int32_t first_node, int32_t end_node) const {
    return first_node < first_easy_node || lesser(end_node, of.nodes) > end_easy_node;
  }
};

// Two complex coefficients for each step of a range of series: [part][track][step].
// Projections come in parts, each from some of the nodes, that add up to the result.
struct StepArray {
  void* data = nullptr;  // in the plan's arithmetic
  int64_t first_step = 0;
  int64_t steps = 0;
  int32_t tracks = 0;  // fields times the most members
  int32_t parts = 1;

  template <class Real>
  HEALFFT_HD ComplexPair<Real>* of(const Series& series, int32_t track, int32_t part = 0) const {
    return static_cast<ComplexPair<Real>*>(data) +
           ((int64_t{part} * tracks + track) * steps + (series.first_step - first_step));
  }

  template <class Real>
  HEALFFT_HD ComplexPair<Real> sum_of_parts(const Series& series, int32_t track, int32_t step) const {
    ComplexPair<Real> terms[kMostParts] = {};
    HEALFFT_UNROLL(4)
    for (int32_t part = 0; part < kMostParts; ++part) {
      if (part < parts) terms[part] = of<Real>(series, track, part)[step];
    }
    ComplexPair<Real> sum = terms[0];
    HEALFFT_UNROLL(4)
    for (int32_t part = 1; part < kMostParts; ++part) {
      if (part < parts) sum = sum + terms[part];
    }
    return sum;
  }
};

// Sums a range of series at the nodes, or does the transpose, a projection:
//   (even, odd) = sum over k of p[k] coefficients[k],   (north, south) = factor (even +- odd_factor odd).
struct SeriesJob {
  Recurrence recurrence;
  int32_t first_series = 0;
  int32_t series_count = 0;
  int32_t first_column = 0;
  int32_t fields = 0;
  StepArray coefficients;
  Fields values;                // each field is [column][node][north, south]
  int64_t column_stride = 0;    // of the values
  int64_t sequence_stride = 0;  // likewise
  RealTable weights;            // of each node; none means 1
  int32_t first_spin_component = 0;
};

}  // namespace healfft::core
