// Plan-time sweeps that fill the anchors and the rows' states of BlockTables.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/blocks.hpp"

namespace healfft::core {

// Walks each node of each series from its start to the end. A lane takes kNodeGroup nodes, which are all of one form.
struct FillNodeRows {
  using Arithmetic = double;
  static constexpr int32_t kResidentBlocks = 3;

  Recurrence recurrence;
  BlockTables tables;
  RowTasks<32> rows;  // series by groups of nodes

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int32_t index = rows.row(task);
    const Series series = recurrence.series[index];
    // Unless it is inlined, a CPU runs it without its wide vectors.
    rows.for_each(team, task, round_up(series.nodes, kBlockTile) / kNodeGroup,
                  [&](int32_t group) __attribute__((always_inline)) {
                    if (tables.is_stiff_node(group * kNodeGroup)) {
                      walk<true>(index, series, group * kNodeGroup);
                    } else {
                      walk<false>(index, series, group * kNodeGroup);
                    }
                  });
  }

 private:
  struct Nodes {
    double t[kNodeGroup];
    double before[kNodeGroup];
    double value[kNodeGroup];
    int32_t start[kNodeGroup];
  };

  template <bool kStiff>
  HEALFFT_HD void walk(int32_t index, const Series& series, int32_t first_node) const {
    const double sign = tables.t[first_node] < 0 ? 1 : -1;
    const auto start_state = [&](int32_t i) {
      const StartState<double> state = recurrence.doubles.start_state[series.first_state + first_node + i];
      return StartState<double>{kStiff ? state.value - sign * state.before : state.before, state.value};
    };
    Nodes nodes{};
    int32_t first_start = kNeverStarts;
    for (int32_t i = 0; i < kNodeGroup; ++i) {
      const int32_t node = first_node + i;
      nodes.t[i] = tables.t[node];
      nodes.start[i] = node < series.nodes ? recurrence.start_chunk[series.first_state + node] : kNeverStarts;
      first_start = lesser(first_start, nodes.start[i]);
    }

    for (int32_t at = tables.first_segment[index + 1]; at-- > tables.first_segment[index];) {
      const Segment segment = tables.segments[at];
      const bool is_inner = tables.is_inner(segment, first_node);
      const int32_t row = tables.row_of(segment, first_node);
      for (int32_t i = 0; i < kNodeGroup && !is_inner && row < segment.tiles * kBlockTile; ++i) {
        const int32_t start = lesser(nodes.start[i] - segment.first_chunk, kSegmentChunks);
        const bool starts_here = start >= 0 && start < kSegmentChunks;
        tables.starts[segment.first_row + row + i] = static_cast<uint8_t>(greater(start, 0));
        tables.states[segment.first_row + row + i] =
            starts_here ? start_state(i) : StartState<double>{nodes.before[i], nodes.value[i]};
      }
      const int32_t end_chunk = segment.first_chunk + kSegmentChunks;
      for (int32_t chunk = greater(segment.first_chunk, first_start); chunk < end_chunk; ++chunk) {
        for (int32_t i = 0; i < kNodeGroup; ++i) {
          if (nodes.start[i] != chunk) continue;
          const StartState<double> state = start_state(i);
          nodes.before[i] = state.before;
          nodes.value[i] = state.value;
        }
        // No inner node is stiff.
        if (!kStiff && is_inner && (series.chunks - chunk) % tables.chunks() == tables.chunks() / 2) {
          StartState<double>* anchors = tables.anchors + (tables.blocks[segment.block].first_anchor + first_node);
          for (int32_t i = 0; i < kNodeGroup; ++i) anchors[i] = {nodes.value[i] + nodes.before[i], nodes.value[i]};
        }
        run_chunk<kStiff>(nodes, sign, series.first_step + int64_t{chunk} * kChunkSteps);
      }
    }
  }

  template <bool kStiff>
  HEALFFT_HD void run_chunk(Nodes& nodes, double sign, int64_t first_step) const {
    const double* slope = recurrence.doubles.slope + first_step;
    const double* intercept =
        (sign > 0 ? recurrence.doubles.polar_intercept : recurrence.doubles.intercept) + first_step;
    HEALFFT_UNROLL(2)
    for (int32_t step = 0; step < kChunkSteps; ++step) {
      for (int32_t i = 0; i < kNodeGroup; ++i)
        take_step<kStiff>(slope[step], intercept[step], nodes.t[i], sign, nodes.before[i], nodes.value[i]);
    }
  }
};

// Walks each coarse row of each block from the middle, down and up, on differences. A lane takes one row.
struct FillCoarseRows {
  using Arithmetic = double;

  Recurrence recurrence;
  BlockTables tables;
  RowTasks<kBlockTile> rows;  // blocks by coarse rows

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const Segment* lowest = tables.segments + tables.lowest_segment[rows.row(task)];
    const int64_t first_step =
        recurrence.series[lowest->series].first_step + int64_t{lowest->first_chunk} * kChunkSteps;
    rows.for_each(team, task, rows.length, [&](int32_t row) { walk(lowest, first_step, row); });
  }

 private:
  HEALFFT_HD void walk(const Segment* lowest, int64_t first_step, int32_t row) const {
    const double t = tables.t[lowest->first_coarse + row];
    const double sign = t < 0 ? 1 : -1;
    const double* slope = recurrence.doubles.slope + first_step;
    const double* intercept = (t < 0 ? recurrence.doubles.polar_intercept : recurrence.doubles.intercept) + first_step;
    const auto store_if_first = [&](int32_t step, double difference, double value) {
      if (step % kSegmentSteps != 0) return;
      const int64_t at = lowest[-(step / kSegmentSteps)].first_row + row;
      tables.starts[at] = 0;
      tables.states[at] = {sign * (value - difference), value};
    };

    // A is the solution with p[c] = 0 and p[c-1] = 1, and B that with p[c] = 1 and p[c-1] = -1.
    const StartState<double> middle = row % 2 == 0 ? StartState<double>{-sign, 0} : StartState<double>{1 + sign, 1};
    StartState<double> up = middle;
    for (int32_t step = tables.points(); step <= tables.steps - kSegmentSteps; ++step) {
      store_if_first(step, up.before, up.value);
      take_step<true>(slope[step], intercept[step], t, sign, up.before, up.value);
    }
    StartState<double> down = middle;
    for (int32_t step = tables.points() - 1; step >= 0; --step) {
      down.value = sign * (down.value - down.before);
      down.before = sign * (down.before - (slope[step] * t + (intercept[step] - 2 * sign)) * down.value);
      store_if_first(step, down.before, down.value);
    }
  }
};

}  // namespace healfft::core
