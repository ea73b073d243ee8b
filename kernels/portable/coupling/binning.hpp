// Adds a strip of each triangle to binned matrices: first over the bins of l, then over those of j. Each sum has one
// writer and a fixed order.
#pragma once

#include <cstdint>

#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/coupling/triangles.hpp"

namespace healfft::core {

struct Bins {
  const int32_t* edges = nullptr;  // null if each degree is a bin
  int32_t count = 0;

  HEALFFT_HD int32_t edge(int32_t bin) const { return edges == nullptr ? bin : edges[bin]; }
};

// One side of a strip, and the sums over those bins of l that it crosses, as [matrix][strip.capacity][strip.pitch].
struct BinnedStrip {
  Triangles triangles;
  int32_t side;
  Bins l_bins;
  int32_t first_bin;
  int32_t bin_count;
  double* sums;

  HEALFFT_HD double* row(int32_t matrix, int32_t bin) const {
    return sums + (int64_t{matrix} * triangles.strip.capacity + (bin - first_bin)) * triangles.strip.pitch;
  }
};

// A lane sums one bin of l at one j.
struct SumOverL {
  BinnedStrip binned;

  HEALFFT_HD RowTasks<32> spans() const {
    return {binned.bin_count, binned.triangles.end(binned.side) - binned.triangles.strip.first_row};
  }
  Tasks tasks() const { return {spans().count(), binned.triangles.scales.matrix_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t matrix) const {
    const Strip& strip = binned.triangles.strip;
    const MatrixTriangle triangle = binned.triangles.of(matrix, binned.side);
    const int32_t bin = binned.first_bin + spans().row(task);
    const int32_t first = greater(binned.l_bins.edge(bin), strip.first_row);
    const int32_t end = lesser(binned.l_bins.edge(bin + 1), strip.end_row);
    double* sums = binned.row(matrix, bin);
    spans().for_each(team, task, spans().length, [&](int32_t i) {
      const int32_t j = strip.first_row + i;
      double sum = 0;
      for (int32_t l = first; l < lesser(end, j + 1 - binned.side); ++l) sum += triangle.at(l, j);
      sums[j] = sum;
    });
  }
};

// A lane sums one bin of j in one bin of l, and adds that to out[matrix][row bin][column bin].
struct SumOverJ {
  BinnedStrip binned;
  Bins j_bins;
  double* out;

  HEALFFT_HD RowTasks<32> spans() const { return {binned.bin_count, j_bins.count}; }
  Tasks tasks() const { return {spans().count(), binned.triangles.scales.matrix_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t matrix) const {
    const int32_t l_bin = binned.first_bin + spans().row(task);
    const double* sums = binned.row(matrix, l_bin);
    double* totals = out + int64_t{matrix} * binned.l_bins.count * j_bins.count;
    spans().for_each(team, task, j_bins.count, [&](int32_t j_bin) {
      const int32_t first = greater(j_bins.edge(j_bin), binned.triangles.strip.first_row);
      const int32_t end = j_bins.edge(j_bin + 1);
      if (first >= end) return;
      double sum = 0;
      for (int32_t j = first; j < end; ++j) sum += sums[j];
      totals[binned.side == kUpper ? l_bin * j_bins.count + j_bin : j_bin * binned.l_bins.count + l_bin] += sum;
    });
  }
};

// Copies binned matrices to an array of either precision, or clears that if `in` is null.
struct CopyTotals {
  const double* in;
  RealArray out;
  int32_t matrix_count;
  int32_t elements;  // of a matrix

  HEALFFT_HD RowTasks<256> spans() const { return {1, elements}; }
  Tasks tasks() const { return {spans().count(), matrix_count}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t matrix) const {
    const int64_t first = int64_t{matrix} * elements;
    spans().for_each(team, task, elements, [&](int32_t i) { out.store(first + i, in == nullptr ? 0 : in[first + i]); });
  }
};

}  // namespace healfft::core
