// Sums and projects series. A tile of nodes writes a chunk of the recurrence to L1, and each track then reads it.
#include <algorithm>
#include <array>
#include <new>

#include "src/base/parallel.hpp"
#include "src/cpu/legendre.hpp"
#include "src/cpu/series_task.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kVectors = 4;  // in a tile: enough independent chains to hide the latency of a multiply-add
constexpr int32_t kMostTracks = SeriesTask::kMostTracks;
constexpr int32_t kSums = 4;  // reals in a PairDouble

// The recurrence at kVectors vectors of consecutive nodes, all of one form.
template <class S>
class Tile {
 public:
  using Vector = typename S::Vector;
  using Chunk = Vector[kChunkSteps][kVectors];
  static constexpr int32_t kNodes = kVectors * S::kWidth;

  // Takes as many nodes from `first_node` on as it can.
  HEALFFT_HD Tile(const Recurrence& recurrence, const Series& series, int32_t first_node)
      : slope_(recurrence.doubles.slope + series.first_step),
        start_chunk_(recurrence.start_chunk + series.first_state + first_node),
        start_state_(recurrence.doubles.start_state + series.first_state + first_node) {
    const bool polar = first_node >= recurrence.first_polar_node;
    intercept_ = (polar ? recurrence.doubles.polar_intercept : recurrence.doubles.intercept) + series.first_step;
    nodes_ = lesser(kNodes, (polar ? series.nodes : lesser(series.nodes, recurrence.first_polar_node)) - first_node);
    for (int32_t i = 0; i < nodes_; ++i) {
      t_[i / S::kWidth][i % S::kWidth] = recurrence.doubles.nodes[first_node + i].t;
      first_chunk_ = lesser<int32_t>(first_chunk_, start_chunk_[i]);
    }
    next_start_ = first_chunk_;
    if (recurrence.has_stiff_node(series, first_node, first_node + nodes_)) stiff_sign_ = polar ? 1 : -1;
  }

  HEALFFT_HD int32_t nodes() const { return nodes_; }
  HEALFFT_HD int32_t first_chunk() const { return first_chunk_; }

  // Chunks come in order, from first_chunk().
  HEALFFT_HD void run(int32_t chunk, Chunk& out) {
    if (chunk == next_start_) start_nodes(chunk);
    if (stiff_sign_ == 0) {
      run_steps<false>(chunk, out);
    } else {
      run_steps<true>(chunk, out);
    }
  }

 private:
  template <bool kStiff>
  HEALFFT_HD void run_steps(int32_t chunk, Chunk& out) {
    const double sign = stiff_sign_;
    const double* slope = slope_ + int64_t{chunk} * kChunkSteps;
    const double* intercept = intercept_ + int64_t{chunk} * kChunkSteps;
    Vector t[kVectors];
    Vector before[kVectors];
    Vector value[kVectors];
    HEALFFT_UNROLL(4)
    for (int32_t v = 0; v < kVectors; ++v) t[v] = t_[v], before[v] = before_[v], value[v] = value_[v];
    HEALFFT_UNROLL(2)
    for (int32_t k = 0; k < kChunkSteps; ++k) {
      const double a = slope[k];
      const double b = intercept[k];
      HEALFFT_UNROLL(4)
      for (int32_t v = 0; v < kVectors; ++v) {
        out[k][v] = value[v];
        take_step<kStiff>(a, b, t[v], sign, before[v], value[v]);
      }
    }
    HEALFFT_UNROLL(4)
    for (int32_t v = 0; v < kVectors; ++v) before_[v] = before[v], value_[v] = value[v];
  }

  HEALFFT_HD void start_nodes(int32_t chunk) {
    next_start_ = kNeverStarts;
    for (int32_t i = 0; i < nodes_; ++i) {
      if (start_chunk_[i] > chunk) next_start_ = lesser<int32_t>(next_start_, start_chunk_[i]);
      if (start_chunk_[i] == chunk) start(i, start_state_[i]);
    }
  }

  HEALFFT_HD void start(int32_t node, StartState<double> state) {
    before_[node / S::kWidth][node % S::kWidth] =
        stiff_sign_ == 0 ? state.before : state.value - stiff_sign_ * state.before;
    value_[node / S::kWidth][node % S::kWidth] = state.value;
  }

  alignas(sizeof(Vector)) Vector t_[kVectors] = {};
  Vector before_[kVectors] = {};  // p[k-1], or d[k] in a stiff tile
  Vector value_[kVectors] = {};
  const double* slope_;
  const double* intercept_ = nullptr;
  const uint16_t* start_chunk_;
  const StartState<double>* start_state_;
  double stiff_sign_ = 0;  // 0 unless the tile runs on differences
  int32_t nodes_ = 0;
  int32_t first_chunk_ = kNeverStarts;
  int32_t next_start_ = kNeverStarts;
};

// One PairDouble for each node of a tile.
template <class S>
struct TileSums {
  alignas(sizeof(typename S::Vector)) typename S::Vector reals[kSums][kVectors];

  HEALFFT_HD PairDouble get(int32_t node) const {
    const int32_t v = node / S::kWidth;
    const int32_t lane = node % S::kWidth;
    return {{reals[0][v][lane], reals[1][v][lane]}, {reals[2][v][lane], reals[3][v][lane]}};
  }

  HEALFFT_HD void set(int32_t node, PairDouble pair) {
    const std::array parts{pair.first.re, pair.first.im, pair.second.re, pair.second.im};
    for (int32_t i = 0; i < kSums; ++i) reals[i][node / S::kWidth][node % S::kWidth] = parts[i];
  }
};

// How many of a tile's vectors keep all their sums in registers: 16 of AVX-512's 32, or 8 of 16.
template <class S>
constexpr int32_t kResident = S::kWidth == 8 ? 4 : 2;

template <class S>
HEALFFT_HD void add_chunk(const typename Tile<S>::Chunk& values, const PairDouble* coefficients, TileSums<S>& sums) {
  const auto* reals = reinterpret_cast<const double*>(coefficients);
  for (int32_t first = 0; first < kVectors; first += kResident<S>) {
    typename S::Vector sum[kSums * kResident<S>];
    HEALFFT_UNROLL(16)
    for (int32_t i = 0; i < kSums * kResident<S>; ++i) sum[i] = sums.reals[i % kSums][first + i / kSums];
    HEALFFT_UNROLL(2)
    for (int32_t k = 0; k < kChunkSteps; ++k) {
      HEALFFT_UNROLL(16)
      for (int32_t i = 0; i < kSums * kResident<S>; ++i)
        sum[i] += reals[kSums * k + i % kSums] * values[k][first + i / kSums];
    }
    HEALFFT_UNROLL(16)
    for (int32_t i = 0; i < kSums * kResident<S>; ++i) sums.reals[i % kSums][first + i / kSums] = sum[i];
  }
}

template <class S>
HEALFFT_HD void project_chunk(const typename Tile<S>::Chunk& values, const TileSums<S>& data,
                              typename S::Vector (&totals)[kChunkSteps][kSums]) {
  for (int32_t first = 0; first < kSums; first += kResident<S>) {
    typename S::Vector held[kResident<S> * kVectors];
    HEALFFT_UNROLL(16)
    for (int32_t i = 0; i < kResident<S> * kVectors; ++i) held[i] = data.reals[first + i / kVectors][i % kVectors];
    for (int32_t k = 0; k < kChunkSteps; ++k) {
      typename S::Vector total[kResident<S>];
      HEALFFT_UNROLL(4)
      for (int32_t i = 0; i < kResident<S>; ++i) total[i] = totals[k][first + i];
      HEALFFT_UNROLL(16)
      for (int32_t i = 0; i < kResident<S> * kVectors; ++i) total[i / kVectors] += values[k][i % kVectors] * held[i];
      HEALFFT_UNROLL(4)
      for (int32_t i = 0; i < kResident<S>; ++i) totals[k][first + i] = total[i];
    }
  }
}

template <class T, class S>
HEALFFT_HD void store_tile(const SeriesTask& task, int32_t track, int32_t first_node, int32_t nodes,
                           const TileSums<S>& sums) {
  const NodeValues<T, double> out = task.values<T>(track);
  for (int32_t i = 0; i < nodes; ++i)
    out.store_sums(first_node + i, sums.get(i), NodeFactors<double>::at(task.job, first_node + i));
}

template <class T, class S>
HEALFFT_HD void load_tile(const SeriesTask& task, int32_t track, int32_t first_node, int32_t nodes, TileSums<S>& sums) {
  const NodeValues<T, double> in = task.values<T>(track);
  for (int32_t i = 0; i < nodes; ++i)
    sums.set(i, in.sums_of(first_node + i, in.load(first_node + i), NodeFactors<double>::at(task.job, first_node + i)));
}

template <class S>
HEALFFT_HD void sum_one_series(const SeriesTask& task) {
  if (task.tracks <= 0) return;
  const Series& series = task.series();
  alignas(sizeof(typename S::Vector)) typename Tile<S>::Chunk values;
  TileSums<S> sums[kMostTracks];
  for (int32_t node = 0; node < series.nodes;) {
    Tile<S> tile(task.job.recurrence, series, node);
    for (int32_t track = 0; track < task.tracks; ++track) sums[track] = {};
    for (int32_t chunk = tile.first_chunk(); chunk < series.chunks; ++chunk) {
      tile.run(chunk, values);
      for (int32_t track = 0; track < task.tracks; ++track)
        add_chunk<S>(values, task.coefficients(track, chunk), sums[track]);
    }
    for (int32_t track = 0; track < task.tracks; ++track) {
      with_stored_type<double>(task.job.values.array, [&]<class T>(T /*zero*/) {
        store_tile<T>(task, track, node, tile.nodes(), sums[track]);
      });
    }
    node += tile.nodes();
  }
}

// A tile for each kNodes nodes, and one more where the form changes.
template <class S>
constexpr size_t tile_capacity(int32_t nodes) {
  return ceil_div(nodes, Tile<S>::kNodes) + 1;
}

template <class S>
constexpr size_t scratch_for(int32_t nodes) {
  return tile_capacity<S>(nodes) * (sizeof(Tile<S>) + kMostTracks * sizeof(TileSums<S>));
}

// Chunks are the outer loop here, so that lanes are summed once for each step, not once for each tile.
template <class S>
HEALFFT_HD void project_one_series(const SeriesTask& task, std::byte* scratch) {
  if (task.tracks <= 0) return;
  const Series& series = task.series();
  auto* tiles = reinterpret_cast<Tile<S>*>(scratch);
  auto* data = reinterpret_cast<TileSums<S>*>(tiles + tile_capacity<S>(series.nodes));
  int64_t tile_count = 0;
  for (int32_t node = 0; node < series.nodes; node += tiles[tile_count++].nodes()) {
    const Tile<S>& tile = *new (tiles + tile_count) Tile<S>(task.job.recurrence, series, node);
    for (int32_t track = 0; track < task.tracks; ++track) {
      TileSums<S>& sums = *new (data + tile_count * task.tracks + track) TileSums<S>{};
      with_stored_type<double>(task.job.values.array,
                               [&]<class T>(T /*zero*/) { load_tile<T>(task, track, node, tile.nodes(), sums); });
    }
  }

  alignas(sizeof(typename S::Vector)) typename Tile<S>::Chunk values;
  alignas(sizeof(typename S::Vector)) typename S::Vector totals[kMostTracks][kChunkSteps][kSums];
  for (int32_t chunk = 0; chunk < series.chunks; ++chunk) {
    std::memset(totals, 0, task.tracks * sizeof totals[0]);
    for (int64_t i = 0; i < tile_count; ++i) {
      if (tiles[i].first_chunk() > chunk) continue;
      tiles[i].run(chunk, values);
      for (int32_t track = 0; track < task.tracks; ++track)
        project_chunk<S>(values, data[i * task.tracks + track], totals[track]);
    }
    for (int32_t track = 0; track < task.tracks; ++track) {
      auto* out = reinterpret_cast<double*>(task.coefficients(track, chunk));
      for (int32_t i = 0; i < kChunkSteps * kSums; ++i) {
        double sum = 0;
        for (int32_t lane = 0; lane < S::kWidth; ++lane) sum += totals[track][i / kSums][i % kSums][lane];
        out[i] = sum;
      }
    }
  }
}

}  // namespace

size_t projection_scratch_bytes(int32_t nodes) {
  const size_t most = std::max({scratch_for<Simd<2>>(nodes), scratch_for<Simd<4>>(nodes), scratch_for<Simd<8>>(nodes)});
  return round_up(most, kWidestSimd * sizeof(double));
}

void sum_series_on_cpu(const Cores& cores, const SeriesJob& job) {
  parallel_for(cores.threads, SeriesTask::count(job), [&](int64_t task, int32_t /*thread*/) {
    run_simd(cores.simd_width, [&]<class S>(S /*simd*/) { sum_one_series<S>(SeriesTask(job, task)); });
  });
}

void project_series_on_cpu(const Cores& cores, const SeriesJob& job, std::byte* scratch) {
  const size_t stride = projection_scratch_bytes(job.recurrence.node_count);
  parallel_for(cores.threads, SeriesTask::count(job), [&](int64_t task, int32_t thread) {
    run_simd(cores.simd_width,
             [&]<class S>(S /*simd*/) { project_one_series<S>(SeriesTask(job, task), scratch + thread * stride); });
  });
}

}  // namespace healfft::core
