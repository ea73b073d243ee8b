// Moves modes between the recurrence's nodes, stored by m, and the rings, stored by ring.
//
// If the nodes are the rings' own latitudes, that is a transpose. Otherwise it is a banded matrix, the same for every
// m, that resamples in latitude. Both directions look alike: sinks are weighted sums of sources.
#pragma once

#include <cstdint>

#include "kernels/portable/base/alm_layout.hpp"
#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/sweep.hpp"

namespace healfft::core {

constexpr int64_t kAbsent = -2;        // even, so that an address made from it is aligned
constexpr int32_t kPanelMultiple = 8;  // sources in one round of a kernel
enum class Weighting : int32_t {
  kNone,
  kQuadrature,
  kCorrection  // minus the ring's length times that, which completes AliasModes in an iteration
};

constexpr int32_t kWeightings = 3;

// A latitude and its mirror image. A source beyond the equator has the two swapped.
struct alignas(16) Site {
  int64_t north;  // offset of column 0 in a field, or kAbsent
  int64_t south;
  int32_t columns;     // higher columns are zero, and not stored
  int32_t padding[3];  // or nvcc would copy the struct's tail byte by byte

  HEALFFT_HD int64_t offset(int32_t hemisphere) const { return hemisphere == 0 ? north : south; }
};

constexpr Site kNoSite{kAbsent, kAbsent, 0, {}};

struct SiteList {
  const Site* sites = nullptr;
  RealTable factors;  // [weighting][parity of m + spin][site]; beyond the pole, odd ones are negated
  int32_t count = 0;  // with the absent sites that pad it

  template <class Real>
  HEALFFT_HD const Real* factors_for(Weighting weighting, int32_t parity) const {
    return factors.as<Real>() + int64_t{2 * static_cast<int32_t>(weighting) + parity} * count;
  }
};

template <class Real>
struct Sink {
  Site site;
  Real factor;
};

// The sources that one tile of sinks needs.
struct Panel {
  int64_t first_weight = 0;  // of [source][sink], unless the back end interleaves sources
  int32_t first_source = 0;
  int32_t sources = 0;  // a multiple of kPanelMultiple
  int32_t columns = 0;  // the most of any sink
};

struct TransferMatrix {
  SiteList sources;
  SiteList sinks;                 // padded to whole tiles
  const Panel* panels = nullptr;  // none for a transpose
  RealTable weights = {};
  RealTable column_factors = {};  // only a points plan has them
};

struct Plane {
  Fields fields;
  int64_t column_stride = 0;
  int32_t first_column = 0;  // the one at a site's offset
  Weighting weighting = Weighting::kNone;

  HEALFFT_HD int64_t offset(int32_t column) const { return (column - first_column) * column_stride; }
};

struct TransferJob {
  TransferMatrix matrix;
  Plane from;
  Plane to;
  Orders orders;
  int32_t fields = 0;
  int32_t first_column = 0;
  int32_t end_column = 0;
  int32_t spin = 0;
  bool to_rings = false;
  bool write_zeros = false;  // the sinks store every column

  template <class Real>
  HEALFFT_HD const Real* source_factors(int32_t m) const {
    return matrix.sources.factors_for<Real>(from.weighting, (m + spin) & 1);
  }

  template <class Real>
  HEALFFT_HD Sink<Real> sink(int32_t index) const {
    return {matrix.sinks.sites[index], matrix.sinks.factors_for<Real>(to.weighting, 0)[index]};
  }

  // Without the source's factor.
  template <class T>
  HEALFFT_HD ComplexPair<T> read(RealArray field, const Site& site, int32_t column) const {
    ComplexPair<T> pair{};
    if (column < lesser(site.columns, end_column)) {
      if (site.north != kAbsent) pair.first = field.load_complex<T>(site.north + from.offset(column));
      if (site.south != kAbsent) pair.second = field.load_complex<T>(site.south + from.offset(column));
    }
    return pair;
  }

  template <class Real>
  HEALFFT_HD void store(RealArray field, const Sink<Real>& sink, int32_t hemisphere, int32_t column,
                        Complex<Real> value) const {
    const int64_t offset = sink.site.offset(hemisphere);
    const bool reached = column < sink.site.columns;
    if (offset == kAbsent || column >= end_column || !(reached || write_zeros)) return;
    if (matrix.column_factors.data != nullptr) value = matrix.column_factors.as<Real>()[column] * value;
    value = reached ? sink.factor * value : Complex<Real>{};
    if (column == 0 && orders.lowest == 0) value.im = 0;
    field.store_complex(offset + to.offset(column), value);
  }

  template <class Real>
  HEALFFT_HD void store(RealArray field, const Sink<Real>& sink, int32_t column, ComplexPair<Real> pair) const {
    store(field, sink, 0, column, pair.first);
    store(field, sink, 1, column, pair.second);
  }
};

// What write_zeros does, where the nodes' values are the modes. A team owns a run of one column's nodes.
template <class Real>
struct ClearUnreachedValues {
  using Arithmetic = Real;
  static constexpr int32_t kSpan = 256;

  const Site* nodes;
  Plane values;
  RowTasks<kSpan> rows;
  int32_t fields;

  Tasks tasks() const { return {rows.count(), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const int32_t column = values.first_column + rows.row(task);
    if (column < nodes[lesser(rows.start(task) + kSpan, rows.length) - 1].columns) return;
    const RealArray row = in_arithmetic<Real>(values.fields[field]) + values.offset(column);
    rows.for_each(team, task, rows.length, [&](int32_t node) {
      if (column < nodes[node].columns) return;
      row.store_complex(nodes[node].north, Complex<Real>{});
      row.store_complex(nodes[node].south, Complex<Real>{});
    });
  }
};

constexpr int32_t kTransposedSites = 4;

// A task takes kSites sites by up to kColumns columns. A warp covers 4 sites by 8 columns at a time, so that it reads
// and writes whole segments of memory on both sides.
template <class Real>
struct TransposeModes {
  using Arithmetic = Real;
  static constexpr int32_t kSites = kTransposedSites;
  static constexpr int32_t kSpan = 8;
  static constexpr int32_t kInFlight = 3;
  static constexpr int32_t kColumns = 6 * kInFlight * kSpan;

  TransferJob job;

  HEALFFT_HD RowTasks<kColumns> rows() const {
    return {job.matrix.sinks.count / kSites, job.end_column - job.first_column};
  }
  Tasks tasks() const { return {rows().count(), job.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    team.for_each(kSites * kSpan, [&](int32_t i) {
      const int32_t site = rows().row(task) * kSites + i % kSites;
      const int32_t first_column = job.first_column + rows().start(task) + i / kSites;
      with_stored_type<Real>(job.from.fields.array, [&]<class T>(T /*zero*/) { move<T>(field, site, first_column); });
    });
  }

 private:
  template <class T>
  HEALFFT_HD void move(int32_t field, int32_t site, int32_t first_column) const {
    RealArray from = job.from.fields[field];
    RealArray to = job.to.fields[field];
    from.assume<T>();
    to.assume<T>();
    const Site source = job.matrix.sources.sites[site];
    Sink<Real> sink = job.sink<Real>(site);
    sink.factor *= job.source_factors<Real>(0)[site];  // no site of a transpose lies beyond the pole
    const int32_t end =
        lesser(first_column + kColumns, job.write_zeros ? job.end_column : lesser(job.end_column, sink.site.columns));
    for (int32_t first = first_column; first < end; first += kInFlight * kSpan) {
      ComplexPair<T> values[kInFlight];
      HEALFFT_UNROLL(3)
      for (int32_t i = 0; i < kInFlight; ++i) values[i] = job.read<T>(from, source, first + i * kSpan);
      HEALFFT_UNROLL(3)
      for (int32_t i = 0; i < kInFlight; ++i) {
        job.store(to, sink, first + i * kSpan, values[i].template as<Real>());
      }
    }
  }
};

}  // namespace healfft::core
