// Moves modes between the recurrence's nodes, stored by m, and the rings, stored by ring.
//
// If the nodes are the rings' own latitudes, that is a transpose. Otherwise it is a banded matrix, the same for every
// m, that resamples in latitude. Both directions look alike: sinks are weighted sums of sources.
#pragma once

#include <cstdint>

#include "kernels/portable/arrays.hpp"
#include "kernels/portable/team.hpp"

namespace healfft::core {

constexpr int64_t kAbsent = -1;
constexpr int32_t kBandMultiple = 8;

enum class Weighting : int32_t {
  kNone,
  kQuadrature,
  kCorrection  // minus the ring's length times that, which completes AliasModes in an iteration
};

// A latitude and its mirror image. A source beyond the equator has the two swapped; one beyond the pole is mirrored.
struct alignas(16) Site {
  int64_t north = kAbsent;  // offset of column 0 in a field
  int64_t south = kAbsent;
  double quadrature = 1;
  int32_t columns = 0;    // higher columns are zero, and not stored
  uint16_t quarter = 0;   // of a ring's pixels
  uint16_t mirrored = 0;  // the value takes the sign (-1)^(m + spin)

  HEALFFT_HD double weight(Weighting weighting) const {
    if (weighting == Weighting::kNone) return 1;
    return weighting == Weighting::kQuadrature ? quadrature : -4 * quarter * quadrature;
  }
};

// The sources that one tile of sinks needs.
struct Band {
  int64_t first_weight = 0;  // of [source][sink]
  int32_t first_source = 0;
  int32_t sources = 0;  // a multiple of kBandMultiple
  int32_t columns = 0;  // the most of any sink
};

struct TransferMatrix {
  const Site* sources = nullptr;
  const Site* sinks = nullptr;  // padded to whole tiles
  const Band* bands = nullptr;  // none for a transpose
  const double* weights = nullptr;
  int32_t source_count = 0;
  int32_t sink_count = 0;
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
  bool write_zeros = false;  // the sinks store every column

  // Reading and finishing a source are apart, so that its loads can be issued early.
  template <class T>
  HEALFFT_HD ComplexPair<T> read(RealArray field, const Site& site, int32_t column) const {
    ComplexPair<T> pair{};
    if (column < lesser(site.columns, end_column)) {
      if (site.north != kAbsent) pair.first = field.load_complex<T>(site.north + from.offset(column));
      if (site.south != kAbsent) pair.second = field.load_complex<T>(site.south + from.offset(column));
    }
    return pair;
  }

  HEALFFT_HD double source_factor(const Site& site, int32_t m) const {
    const double weight = site.weight(from.weighting);
    return (site.mirrored & (m + spin)) != 0 ? -weight : weight;
  }

  template <class T>
  static HEALFFT_HD Pair64 finish(ComplexPair<T> pair, double factor, int32_t m) {
    if (m == 0) pair.first.im = pair.second.im = 0;
    return {factor * pair.first.template as<double>(), factor * pair.second.template as<double>()};
  }

  HEALFFT_HD Pair64 load(RealArray field, const Site& site, int32_t column) const {
    const int32_t m = orders.m(column);
    return finish(read<double>(field, site, column), source_factor(site, m), m);
  }

  HEALFFT_HD void store(RealArray field, const Site& site, int32_t column, Pair64 pair) const {
    if (column >= site.columns) {
      if (!write_zeros) return;
      pair = {};
    }
    const double weight = site.weight(to.weighting);
    if (site.north != kAbsent) field.store_complex(site.north + to.offset(column), weight * pair.first);
    if (site.south != kAbsent) field.store_complex(site.south + to.offset(column), weight * pair.second);
  }
};

// A task takes kSites sites by up to kColumns columns. A warp covers 4 sites by 8 columns at a time, so that it reads
// and writes whole segments of memory on both sides.
struct TransposeModes {
  static constexpr int32_t kSites = 4;
  static constexpr int32_t kSpan = 8;
  static constexpr int32_t kInFlight = 3;
  static constexpr int32_t kColumns = 6 * kInFlight * kSpan;

  TransferJob job;

  HEALFFT_HD RowTasks<kColumns> rows() const {
    return {ceil_div(job.matrix.sink_count, kSites), job.end_column - job.first_column};
  }
  Tasks tasks() const { return {rows().count(), job.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    team.for_each(kSites * kSpan, [&](int32_t i) {
      const int32_t site = rows().row(task) * kSites + i % kSites;
      const int32_t first_column = job.first_column + rows().start(task) + i / kSites;
      if (job.from.fields.array.single) {
        move<float>(field, site, first_column);
      } else {
        move<double>(field, site, first_column);
      }
    });
  }

 private:
  template <class T>
  HEALFFT_HD void move(int32_t field, int32_t site, int32_t first_column) const {
    RealArray from = job.from.fields[field];
    RealArray to = job.to.fields[field];
    from.assume<T>();
    to.assume<T>();
    const Site source = job.matrix.sources[site];
    const Site sink = job.matrix.sinks[site];
    const int32_t end =
        lesser(first_column + kColumns, job.write_zeros ? job.end_column : lesser(job.end_column, sink.columns));
    for (int32_t first = first_column; first < end; first += kInFlight * kSpan) {
      ComplexPair<T> values[kInFlight];
      HEALFFT_UNROLL(3)
      for (int32_t i = 0; i < kInFlight; ++i) values[i] = job.read<T>(from, source, first + i * kSpan);
      HEALFFT_UNROLL(3)
      for (int32_t i = 0; i < kInFlight; ++i) {
        const int32_t column = first + i * kSpan;
        if (column >= end) break;
        const int32_t m = job.orders.m(column);
        job.store(to, sink, column, TransferJob::finish(values[i], job.source_factor(source, m), m));
      }
    }
  }
};

}  // namespace healfft::core
