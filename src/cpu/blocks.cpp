// Sums and projects series in blocks. A task is one series for kBlockTracks tracks, and each of its steps is a product
// of some matrix with rows of kBlockColumns reals.
#include <algorithm>
#include <cstring>

#include "src/base/parallel.hpp"
#include "src/base/workspace.hpp"
#include "src/cpu/legendre.hpp"
#include "src/cpu/series_task.hpp"

namespace healfft::core {
namespace {

struct alignas(kWidestSimd * sizeof(double)) Row {
  PairDouble tracks[kBlockTracks];

  friend HEALFFT_HD Row combined(const Row& a, double sign, const Row& b) {
    Row sum;
    for (int32_t i = 0; i < kBlockTracks; ++i) sum.tracks[i] = a.tracks[i] + sign * b.tracks[i];
    return sum;
  }
};

// out[i] += left(i, j) right[j], summed over j < depth, for i < count, which is a multiple of 8.
template <class S, class Left>
HEALFFT_HD void add_product(int32_t count, int32_t depth, Left left, const Row* right, Row* out) {
  using Vector = typename S::Vector;
  constexpr int32_t kRows = S::kWidth == 8 ? 8 : 4;  // with two vectors each, half of the registers
  for (int32_t first = 0; first < count; first += kRows) {
    for (int32_t part = 0; part < kBlockColumns / S::kWidth; part += 2) {
      Vector sum[2 * kRows];
      HEALFFT_UNROLL(16)
      for (int32_t i = 0; i < 2 * kRows; ++i) sum[i] = reinterpret_cast<Vector*>(out + first + i / 2)[part + i % 2];
      HEALFFT_UNROLL(4)
      for (int32_t j = 0; j < depth; ++j) {
        const Vector* own = reinterpret_cast<const Vector*>(right + j) + part;
        HEALFFT_UNROLL(16)
        for (int32_t i = 0; i < 2 * kRows; ++i) sum[i] += left(first + i / 2, j) * own[i % 2];
      }
      HEALFFT_UNROLL(16)
      for (int32_t i = 0; i < 2 * kRows; ++i) reinterpret_cast<Vector*>(out + first + i / 2)[part + i % 2] = sum[i];
    }
  }
}

// A thread's scratch. Coarse rows and samples are [point][A, B].
struct Arrays {
  Row* nodes;
  Row* steps;  // of a segment
  Row* coarse;
  Row* samples;
  Row* folded;  // the next two are for a MirrorMatrix
  Row* halves;

  Arrays(int32_t node_count, int32_t block_steps, Carver& carver)
      : nodes(carver.take<Row>(round_up(node_count, kBlockTile))),
        steps(carver.take<Row>(kSegmentSteps)),
        coarse(carver.take<Row>(block_steps)),
        samples(carver.take<Row>(2 * (block_steps + kSamplesOfANode))),
        folded(carver.take<Row>(block_steps + kSamplesOfANode)),
        halves(carver.take<Row>(block_steps + kSamplesOfANode)) {}
};

template <class S, bool kProjects>
class BlockedSeries {
 public:
  HEALFFT_HD BlockedSeries(const BlockJob& job, const SeriesTask& task, const Arrays& arrays)
      : tables_(job.tables),
        reals_(job.series.recurrence.doubles),
        task_(task),
        series_(task.series()),
        arrays_(arrays) {}

  HEALFFT_HD void run() {
    std::fill_n(arrays_.nodes, round_up(series_.nodes, kBlockTile), Row{});
    if constexpr (kProjects) move_nodes();
    const int32_t index = task_.job.first_series + task_.index;
    for (int32_t count = 0; count < tables_.first_segment[index + 1] - tables_.first_segment[index]; ++count) {
      const Segment& segment = tables_.segments[tables_.first_segment[index] + count];
      const bool has_block = segment.block != Segment::kNoBlock;
      if (has_block && count % tables_.segments_in_block() == 0) begin_block(tables_.blocks[segment.block]);
      run_segment(segment);
      if (has_block && (count + 1) % tables_.segments_in_block() == 0) end_block(tables_.blocks[segment.block]);
    }
    if constexpr (!kProjects) move_nodes();
  }

 private:
  using Vector = typename S::Vector;
  static constexpr int32_t kRun = kPatchNodes;  // rows that go through the recurrence together
  static constexpr int32_t kDepth = 3 * kChunkSteps;
  static constexpr int32_t kChains = 4;  // enough to hide the latency of a multiply-add

  HEALFFT_HD void move_nodes() const {
    with_stored_type<double>(task_.job.values.array, [&]<class T>(T /*zero*/) {
      for (int32_t track = 0; track < task_.tracks; ++track) {
        const NodeValues<T, double> values = task_.template values<T>(track);
        for (int32_t node = 0; node < series_.nodes; ++node) {
          const auto factors = NodeFactors<double>::at(task_.job, node);
          if constexpr (kProjects) {
            arrays_.nodes[node].tracks[track] = values.sums_of(node, values.load(node), factors);
          } else {
            values.store_sums(node, arrays_.nodes[node].tracks[track], factors);
          }
        }
      }
    });
  }

  HEALFFT_HD void begin_block(const StepBlock& block) {
    if constexpr (kProjects) {
      std::fill_n(arrays_.samples, 2 * tables_.samples(), Row{});
      interpolate(block);
      apply(tables_.coarsen, arrays_.samples, arrays_.coarse);
    } else {
      std::fill_n(arrays_.coarse, tables_.steps, Row{});
    }
  }

  HEALFFT_HD void end_block(const StepBlock& block) {
    if constexpr (!kProjects) {
      apply(tables_.refine, arrays_.coarse, arrays_.samples);
      interpolate(block);
    }
  }

  // The one product that differs between the directions: factors_ is [term][row].
  HEALFFT_HD void couple(Row* terms, int32_t count, Row* rows) const {
    if constexpr (kProjects) {
      add_product<S>(count, kRun, [&](int32_t term, int32_t row) { return factors_[term][row]; }, rows, terms);
    } else {
      add_product<S>(kRun, count, [&](int32_t row, int32_t term) { return factors_[term][row]; }, terms, rows);
    }
  }

  HEALFFT_HD void run_segment(const Segment& segment) {
    const auto for_each_coefficient = [&](auto move) {
      for (int32_t track = 0; track < task_.tracks; ++track) {
        PairDouble* stored = task_.coefficients(track, 0);
        for (int32_t k = greater(0, -segment.first_chunk * kChunkSteps); k < kSegmentSteps; ++k)
          move(stored[segment.first_chunk * kChunkSteps + k], arrays_.steps[k].tracks[track]);
      }
    };
    std::fill_n(arrays_.steps, kSegmentSteps, Row{});
    if constexpr (!kProjects) for_each_coefficient([](const PairDouble& stored, PairDouble& own) { own = stored; });
    for (int32_t index = 0; index < segment.tiles; ++index) {
      const RowTile tile = tables_.tile(segment, index);
      for (int32_t offset = 0; offset < kBlockTile; offset += kRun) run_rows(segment, tile, offset);
    }
    if constexpr (kProjects) for_each_coefficient([](PairDouble& stored, const PairDouble& own) { stored = own; });
  }

  HEALFFT_HD void run_rows(const Segment& segment, const RowTile& tile, int32_t offset) {
    const uint8_t* starts = tables_.starts + tile.first_row + offset;
    const StartState<double>* states = tables_.states + tile.first_row + offset;
    Row* rows = (tile.is_coarse ? arrays_.coarse : arrays_.nodes) + tile.first + offset;
    const auto [first_start, last_start] = std::minmax_element(starts, starts + kRun);
    std::copy_n(tables_.t + tile.first_t + offset, kRun, t_);
    std::fill_n(before_, kRun, 0.0);
    std::fill_n(value_, kRun, 0.0);
    int32_t waiting = 0;  // steps in factors_
    for (int32_t chunk = *first_start; chunk < kSegmentChunks; ++chunk) {
      for (int32_t row = 0; row < kRun && chunk <= *last_start; ++row) {
        if (starts[row] != chunk) continue;
        before_[row] = states[row].before;
        value_[row] = states[row].value;
      }
      const int64_t first_step = series_.first_step + int64_t{segment.first_chunk + chunk} * kChunkSteps;
      for (int32_t row = 0; row < kRun; row += kChains * S::kWidth) {
        if (tile.is_stiff) {
          run_chunk<true>(first_step, row, waiting);
        } else {
          run_chunk<false>(first_step, row, waiting);
        }
      }
      waiting += kChunkSteps;
      if (waiting < kDepth && chunk + 1 < kSegmentChunks) continue;
      couple(arrays_.steps + ((chunk + 1) * kChunkSteps - waiting), waiting, rows);
      waiting = 0;
    }
  }

  template <bool kStiff>
  HEALFFT_HD void run_chunk(int64_t first_step, int32_t first_row, int32_t first_term) {
    const auto vectors = [&](double* reals) { return reinterpret_cast<Vector*>(reals + first_row); };
    const double* slope = reals_.slope + first_step;
    const double* intercept[kChains];
    double sign[kChains];
    Vector t[kChains];
    Vector before[kChains];
    Vector value[kChains];
    HEALFFT_UNROLL(4)
    for (int32_t v = 0; v < kChains; ++v) {
      t[v] = vectors(t_)[v], before[v] = vectors(before_)[v], value[v] = vectors(value_)[v];
      sign[v] = t[v][0] < 0 ? 1 : -1;
      intercept[v] = (t[v][0] < 0 ? reals_.polar_intercept : reals_.intercept) + first_step;
    }
    HEALFFT_UNROLL(2)
    for (int32_t k = 0; k < kChunkSteps; ++k) {
      HEALFFT_UNROLL(4)
      for (int32_t v = 0; v < kChains; ++v) {
        vectors(factors_[first_term + k])[v] = value[v];
        take_step<kStiff>(slope[k], intercept[v][k], t[v], sign[v], before[v], value[v]);
      }
    }
    HEALFFT_UNROLL(4)
    for (int32_t v = 0; v < kChains; ++v) vectors(before_)[v] = before[v], vectors(value_)[v] = value[v];
  }

  HEALFFT_HD void apply(const MirrorMatrix& matrix, const Row* in, Row* out) const {
    for (const int32_t polynomial : {0, 1}) {
      for (const int32_t parity : {0, 1}) {
        for (int32_t j = 0; j < matrix.ins; ++j) {
          const Row& mirrored = in[2 * (2 * matrix.ins - 1 - j) + polynomial];
          arrays_.folded[j] = combined(in[2 * j + polynomial], parity_sign(parity), mirrored);
        }
        Row* half = arrays_.halves + int64_t{parity} * matrix.outs;
        std::fill_n(half, matrix.outs, Row{});
        constexpr int32_t kStrip = 8;  // of the sum, so that the strides are constants
        for (int32_t first = 0; first < matrix.ins; first += kStrip) {
          const double* near = matrix.entries + matrix.index(0, first) + parity;
          const double* far = matrix.entries + matrix.index(0, first + 4) + parity;
          const auto entry = [&](int32_t i, int32_t j) {
            const double* four = j < 4 ? near : far;  // apart, since GCC 12 with UBSan miscompiles an indexed choice
            return four[8 * i + 2 * (j % 4)];
          };
          add_product<S>(matrix.outs, kStrip, entry, arrays_.folded + first, half);
        }
      }
      for (int32_t i = 0; i < matrix.outs; ++i) {
        const Row& odd = arrays_.halves[matrix.outs + i];
        out[2 * i + polynomial] = combined(arrays_.halves[i], 1, odd);
        out[2 * (2 * matrix.outs - 1 - i) + polynomial] = combined(arrays_.halves[i], -1, odd);
      }
    }
  }

  HEALFFT_HD void prefetch_weights(const Patch& patch) const {
    for (int32_t i = patch.weight_index(0, 0); i < patch.weight_index(0, kPatchNodes); i += kWidestSimd)
      prefetch_on_cpu(tables_.weights + i);
  }

  HEALFFT_HD void interpolate(const StepBlock& block) {
    constexpr int32_t kLanes = lesser(S::kWidth, Patch::kQuad);
    using Quad = typename Simd<kLanes>::Vector;
    for (int32_t node = tables_.first_inner; node < block.end_inner; node += kPatchNodes) {
      const Patch patch = tables_.patches[block.first_patch + node / kPatchNodes];
      const StartState<double>* anchors = tables_.anchors + (block.first_anchor + node);
      if (node + kPatchNodes < block.end_inner)
        prefetch_weights(tables_.patches[block.first_patch + node / kPatchNodes + 1]);
      for (int32_t i = 0; i < kPatchNodes; ++i) before_[i] = anchors[i].before, value_[i] = anchors[i].value;
      for (int32_t first = 0; first < patch.samples; first += kDepth / 2) {
        const int32_t count = lesser(kDepth / 2, patch.samples - first);
        for (int32_t i = 0; i < kPatchNodes; i += kLanes) {
          const double* weights = tables_.weights + patch.weight_index(first, i);
          const Quad of_a = *reinterpret_cast<Quad*>(before_ + i);
          const Quad of_b = *reinterpret_cast<Quad*>(value_ + i);
          for (int32_t sample = 0; sample < count; ++sample) {
            Quad weight;
            std::memcpy(&weight, weights + int64_t{sample} * Patch::kQuad, sizeof weight);
            *reinterpret_cast<Quad*>(factors_[2 * sample] + i) = weight * of_a;
            *reinterpret_cast<Quad*>(factors_[2 * sample + 1] + i) = weight * of_b;
          }
        }
        couple(arrays_.samples + int64_t{2} * (patch.first_sample + first), 2 * count, arrays_.nodes + node);
      }
    }
  }

  alignas(Row) double factors_[kDepth][kRun];
  double t_[kRun];
  double before_[kRun];
  double value_[kRun];
  const BlockTables& tables_;
  const RecurrenceReals<double>& reals_;
  const SeriesTask& task_;
  const Series& series_;
  Arrays arrays_;
};

template <bool kProjects>
void run_blocks(const Cores& cores, const BlockJob& job, std::byte* scratch) {
  static_assert(SeriesTask::kMostTracks == kBlockTracks);
  const size_t stride = block_scratch_bytes(job);
  parallel_for(cores.threads, SeriesTask::count(job.series), [&](int64_t index, int32_t thread) {
    const SeriesTask task(job.series, index);
    if (task.tracks <= 0) return;
    Carver carver(scratch + thread * stride);
    const Arrays arrays(job.series.recurrence.node_count, job.tables.steps, carver);
    run_simd(cores.simd_width, [&]<class S>(S /*simd*/) { BlockedSeries<S, kProjects>(job, task, arrays).run(); });
  });
}

}  // namespace

size_t block_scratch_bytes(const BlockJob& job) {
  Carver carver;
  [[maybe_unused]] const Arrays arrays(job.series.recurrence.node_count, job.tables.steps, carver);
  return carver.bytes();
}

void sum_blocks_on_cpu(const Cores& cores, const BlockJob& job, std::byte* scratch) {
  run_blocks<false>(cores, job, scratch);
}

void project_blocks_on_cpu(const Cores& cores, const BlockJob& job, std::byte* scratch) {
  run_blocks<true>(cores, job, scratch);
}

}  // namespace healfft::core
