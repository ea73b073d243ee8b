// Sums a scalar series in blocks of K steps; docs/algorithms.md derives it.
//
// With c a block's middle step, its sum is  A(t) (p[c] + p[c-1]) + B(t) p[c],  for two polynomials of K / 2 terms. They
// stay small at the block's inner nodes, where all of its steps oscillate. So:
//   1. the recurrence gives A and B at K / 2 coarse points of that interval;
//   2. one matrix refines those to K + 16 samples;
//   3. an inner node weighs 16 samples, and multiplies by its anchor, which is the two stored values of p.
// The other nodes sum the block directly. A projection is the transpose of each step.
//
// Blocks count back from the end of their series, and each has no more inner nodes than the one before it.
#pragma once

#include <cstdint>

#include "kernels/portable/legendre/recurrence.hpp"

namespace healfft::core {

constexpr int32_t kSegmentChunks = 8;
constexpr int32_t kSegmentSteps = kSegmentChunks * kChunkSteps;  // K is a multiple of this
constexpr int32_t kBlockTile = 64;                               // aligned runs of nodes that are inner together
constexpr int32_t kBlockTracks = 4;                              // that go through the three steps together
constexpr int32_t kBlockColumns = 4 * kBlockTracks;              // their reals
constexpr int32_t kSamplesOfANode = 16;
constexpr int32_t kPatchNodes = 32;
constexpr int32_t kPatchMultiple = 4;
constexpr int32_t kLeastPatchSamples = kSamplesOfANode + kPatchMultiple;

// The weights of kPatchNodes nodes, for a run of samples that holds all of theirs. The runs of a block's patches leave
// no sample out.
struct alignas(8) Patch {
  static constexpr int32_t kQuad = 4;

  int32_t first_quad = 0;    // of the weights
  int16_t first_sample = 0;  // even
  int16_t samples = 0;       // a multiple of kPatchMultiple

  // The weights are [node / 4][sample][node % 4]. Two idle samples keep a GPU's loads clear of bank conflicts.
  HEALFFT_HD int32_t pitch() const { return samples + 2; }
  HEALFFT_HD int32_t weight_index(int32_t sample, int32_t node) const {
    return (first_quad + node / kQuad * pitch() + sample) * kQuad + node % kQuad;
  }
};

struct alignas(16) StepBlock {
  int64_t first_anchor = 0;  // where that of node 0 would be
  int32_t first_patch = 0;   // likewise
  int32_t end_inner = 0;
};

// kSegmentSteps steps of a series, and the rows that run through them: the coarse points of its block, once for A and
// once for B, and then the nodes that are not inner. The plan stores each row's state, so segments are independent.
struct alignas(16) Segment {
  static constexpr int32_t kNoBlock = -1;

  int64_t first_row = 0;
  int32_t series = 0;
  int32_t first_chunk = 0;  // negative if the series begins within it
  int32_t block = kNoBlock;
  int32_t first_coarse = 0;  // in BlockTables::t
  int32_t end_inner = 0;
  int32_t tiles = 0;  // of kBlockTile rows
};

// kBlockTile rows of a segment.
struct RowTile {
  int64_t first_row;
  int32_t first;    // node, or row among the coarse ones
  int32_t first_t;  // in BlockTables::t
  bool is_coarse;
  bool is_stiff;
};

// Takes values that are symmetric about the middle of their interval to others that are. With x' the mirror image of x,
//   out[i], out[i]' = sum over j of  even(i, j) (in[j] + in[j]') +- odd(i, j) (in[j] - in[j]').
struct MirrorMatrix {
  const double* entries = nullptr;
  int32_t ins = 0;  // half of them, and a multiple of 8, like the next
  int32_t outs = 0;

  // Of the even entry. The odd one follows it.
  HEALFFT_HD int32_t index(int32_t out, int32_t in) const { return 2 * ((in / 4 * outs + out) * 4 + in % 4); }
};

struct BlockTables {
  int32_t steps = 0;  // K; 0 if the plan sums directly
  int32_t first_inner = 0;
  int32_t end_easy_node = 0;

  const int32_t* first_block = nullptr;    // [series], and the end
  const int32_t* first_segment = nullptr;  // likewise; they too count back from the end
  const StepBlock* blocks = nullptr;
  const Segment* segments = nullptr;
  const int32_t* lowest_segment = nullptr;  // [block]
  const double* t = nullptr;                // of the nodes, then of coarse rows; negative in the polar form

  StartState<double>* anchors = nullptr;  // `before` is p[c] + p[c-1]
  StartState<double>* states = nullptr;   // [row]; `before` is d[k] in a stiff tile
  uint8_t* starts = nullptr;              // [row]: the chunk of its segment that has that state, or kSegmentChunks

  const Patch* patches = nullptr;
  const double* weights = nullptr;
  MirrorMatrix refine;
  MirrorMatrix coarsen;  // its transpose

  HEALFFT_HD int32_t chunks() const { return steps / kChunkSteps; }
  HEALFFT_HD int32_t points() const { return steps / 2; }
  HEALFFT_HD int32_t samples() const { return steps + kSamplesOfANode; }
  HEALFFT_HD int32_t segments_in_block() const { return steps / kSegmentSteps; }

  HEALFFT_HD int32_t coarse_rows(const Segment& segment) const {
    return segment.block == Segment::kNoBlock ? 0 : steps;
  }

  HEALFFT_HD bool is_stiff_node(int32_t node) const {
    return node < first_inner || (node / kBlockTile + 1) * kBlockTile > end_easy_node;
  }

  HEALFFT_HD bool is_inner(const Segment& segment, int32_t node) const {
    return node >= first_inner && node < segment.end_inner;
  }

  // Of a node that is not inner. It may lie past the segment's rows.
  HEALFFT_HD int32_t row_of(const Segment& segment, int32_t node) const {
    return coarse_rows(segment) + (node < first_inner ? node : node - segment.end_inner + first_inner);
  }

  HEALFFT_HD RowTile tile(const Segment& segment, int32_t index) const {
    const int32_t row = index * kBlockTile;
    const int32_t direct = row - coarse_rows(segment);
    if (direct < 0) return {segment.first_row + row, row, segment.first_coarse + row, true, false};
    const int32_t node = direct < first_inner ? direct : direct - first_inner + segment.end_inner;
    return {segment.first_row + row, node, node, false, is_stiff_node(node)};
  }
};

// A SeriesJob of the scalar family in double arithmetic, in blocks.
struct BlockJob {
  SeriesJob series;
  BlockTables tables;
  int32_t first_block = 0;
  int32_t block_count = 0;
  int32_t most_blocks = 0;  // of one series
  int32_t first_segment = 0;
  int32_t segment_count = 0;

  HEALFFT_HD int32_t groups() const { return ceil_div(series.coefficients.tracks, kBlockTracks); }
};

}  // namespace healfft::core
