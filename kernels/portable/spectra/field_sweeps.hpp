// Draws, mixtures and spectra of many fields, each of which is one component of a view.
#pragma once

#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/spectra/field_factors.hpp"
#include "kernels/portable/spectra/spectrum_sweeps.hpp"

namespace healfft::core {

// Field j of item number n is the scalar field that a draw gives to the item number 2^32 n + j.
// A team owns one run of one field.
struct DrawUnitFields {
  AlmView alm;
  const uint32_t* keys;  // the halves of the seed and the number, for each item; or null for the next two
  int64_t key_stride;
  uint64_t seed;
  uint64_t first_item;
  int32_t items;

  Tasks tasks() const { return {AlmRun::count(alm.layout), items * alm.fields.components}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const AlmRun run(alm.layout, task);
    if (run.length < 1) return;
    const int32_t item = field / alm.fields.components;
    const int64_t key = item * key_stride;
    const uint64_t own_seed = keys == nullptr ? seed : uint64_t{keys[key + 1]} << 32U | keys[key];
    const uint64_t number =
        ((keys == nullptr ? first_item + item : keys[key + 2]) << 32U) + field % alm.fields.components;
    const RealArray sink = alm.fields[field];
    run.for_each(team, [&](int32_t l, int32_t m, int64_t at) {
      const bool exists = l >= alm.abs_spin && has_order(l, m);
      alm.store(sink, at, m, exists ? unit_draw(alm, own_seed, number, 0, l, m) : ComplexDouble{});
    });
  }
};

// How the next two sweeps cut the (l, m) plane. Neighbouring lanes have neighbouring degrees, which lie together in a
// matrix and in most layouts.
struct FieldTiling {
  int32_t degrees;        // of a task
  int32_t lane_columns;   // that a spectrum's lanes read side by side
  int32_t round_columns;  // that they go through before they put their sums away

  // A warp's lanes, which then share most entries of a matrix.
  static FieldTiling compact() { return {8, 4, 64}; }
  // Long runs of memory in few places at a time, for one core.
  static FieldTiling along_degrees() { return {64, 1, 8}; }

  HEALFFT_HD int32_t lanes() const { return degrees * lane_columns; }
};

// The place of one (l, m) in every field. Any l and column will do: one that is not stored points to a safe place.
struct FieldEntry {
  HEALFFT_HD FieldEntry(const AlmView& alm, int32_t l, int32_t column) {
    const AlmLayout& layout = alm.layout;
    if (l > layout.lmax || column >= stored_orders(layout)) return;
    m = layout.both_signs ? column - layout.mmax : layout.orders.m(column);
    is_stored = layout.kind == HEALFFT_ALM_DENSE || m <= l;
    exists = l >= alm.abs_spin && has_order(l, m);
    has_imaginary = exists && !alm.is_real(m);
    if (is_stored) at = listed_offset(layout, l, m, column);
  }

  // With no branch, so that many loads are in flight together. It means nothing unless the entry exists.
  template <class Real>
  HEALFFT_HD ComplexDouble load(const Real* field) const {
    const double imaginary = field[at + (has_imaginary ? 1 : 0)];
    return {field[at], has_imaginary ? imaginary : 0};
  }

  int64_t at = 0;
  int32_t m = 0;
  bool is_stored = false;
  bool exists = false;
  bool has_imaginary = false;
};

// to_ilm = sum over j of M_ijl from_jlm. A team owns a few degrees of kColumns columns of one item, in every
// field. A lane owns kTogether columns of one l at a time, and sums kRows fields of them at once, from the last fields
// to the first. So if the matrices are lower triangles, `to` may be `from`.
template <class Real>
struct MixFields {
  static constexpr int32_t kResidentBlocks = 4;
  static constexpr int32_t kColumns = 32;
  static constexpr int32_t kTogether = 2;
  static constexpr int32_t kRows = 8;

  AlmView from;
  AlmView to;
  Matrices matrices;
  FieldTiling tiling;
  bool is_lower;
  bool divides;  // by 2l + 1
  int32_t items;

  static bool serves(const KernelNeeds& needs) {
    return needs.precision == kPrecisionOf<Real> && needs.alm_components == 1;
  }

  HEALFFT_HD int32_t tiles_in_a_row() const { return ceil_div(matrices.degrees, tiling.degrees); }
  Tasks tasks() const { return {ceil_div(stored_orders(to.layout), int32_t{kColumns}) * tiles_in_a_row(), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t first_degree = task % tiles_in_a_row() * tiling.degrees;
    const int32_t first_column = task / tiles_in_a_row() * kColumns;
    if (to.layout.kind != HEALFFT_ALM_DENSE && first_column >= first_degree + tiling.degrees) return;
    team.for_each(tiling.degrees * kColumns / kTogether, [&](int32_t lane) {
      const int32_t l = first_degree + lane % tiling.degrees;
      const int32_t column = first_column + lane / tiling.degrees * kTogether;
      FieldEntry entries[kTogether] = {{to, l, column}, {to, l, column + 1}};
      if (!entries[0].is_stored) return;
      if (!entries[1].is_stored) entries[1].at = entries[0].at;  // so that it reads nothing of another team's
      for (int32_t first = (matrices.size - 1) / kRows * kRows; first >= 0; first -= kRows) {
        mix_rows(entries, item, l, first);
      }
    });
  }

 private:
  HEALFFT_HD void mix_rows(const FieldEntry (&entries)[kTogether], int32_t item, int32_t l, int32_t first) const {
    const int32_t rows = lesser(int32_t{kRows}, matrices.size - first);
    const int32_t terms = is_lower ? first + rows : matrices.size;
    const Real* field = from.array(item, 0).template at<Real>(0);
    const double* weights = &matrices.at(item, first, 0, l);
    ComplexDouble sums[kRows][kTogether] = {};
    for (int32_t j = 0; j < terms; ++j, field += from.fields.component_stride, weights += matrices.column_stride) {
      const ComplexDouble values[kTogether] = {entries[0].load(field), entries[1].load(field)};
      HEALFFT_UNROLL(8)
      for (int32_t i = 0; i < kRows; ++i) {
        const double weight = i < rows ? weights[i * matrices.row_stride] : 0;
        sums[i][0] = sums[i][0] + weight * values[0];
        sums[i][1] = sums[i][1] + weight * values[1];
      }
    }
    const double scale = divides ? 1.0 / (2 * l + 1) : 1;
    HEALFFT_UNROLL(8)
    for (int32_t i = 0; i < kRows; ++i) {
      RealArray sink = to.fields.array;
      sink.assume<Real>();
      sink = sink + (item * to.fields.item_stride + (first + lesser(i, rows - 1)) * to.fields.component_stride);
      HEALFFT_UNROLL(2)
      for (int32_t k = 0; k < kTogether; ++k) {
        const FieldEntry& entry = entries[k];
        const ComplexDouble value{entry.exists ? scale * sums[i][k].re : 0, entry.exists ? scale * sums[i][k].im : 0};
        if (i < rows && entry.is_stored) to.store(sink, entry.at, entry.m, value);
      }
    }
  }
};

// C_ijl = sum over m of Re(a_ilm conj(b_jlm)) / (2l + 1). A team owns a few degrees of one kSide x kSide block of
// (i, j) of one item. A lane owns one l and some columns of each round, and keeps its sums in the scratch between
// rounds. The blocks of a degree are neighbouring tasks, so all but the first find its coefficients in a cache; the
// highest degrees, which take longest, come first.
template <class Real>
struct SumFieldProducts {
  static constexpr int32_t kResidentBlocks = 4;
  static constexpr int32_t kSide = 4;
  static constexpr int32_t kDegreesInALine = 4;  // of a cache
  static constexpr int32_t kPairs = kSide * kSide;

  AlmView first;
  AlmView second;
  Matrices spectra;
  FieldTiling tiling;
  bool is_symmetric;  // the two views are one, so a block above the diagonal also fills its mirror image
  int32_t items;

  static bool serves(const KernelNeeds& needs) { return MixFields<Real>::serves(needs); }

  HEALFFT_HD int32_t blocks() const { return ceil_div(spectra.size, int32_t{kSide}); }
  Tasks tasks() const {
    return {ceil_div(spectra.degrees, tiling.degrees) * blocks() * blocks(), items,
            kPairs * tiling.lanes() * int32_t{sizeof(double)}};
  }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int32_t top = spectra.degrees - 1 - task / (blocks() * blocks()) * tiling.degrees;
    const int32_t bottom = top + 1 - tiling.degrees;
    const int32_t row = task / blocks() % blocks() * kSide;
    const int32_t column = task % blocks() * kSide;
    if (is_symmetric && column < row) return;
    auto* sums = reinterpret_cast<double*>(team.scratch);  // [pair][lane]
    team.for_each(kPairs * tiling.lanes(), [&](int32_t at) { sums[at] = 0; });

    const AlmLayout& layout = first.layout;
    const int32_t zero_order = layout.both_signs ? layout.mmax : 0;
    const int32_t end = lesser(stored_orders(layout), zero_order + top + 1);  // No column is above its m.
    for (int32_t round = zero_order - lesser(zero_order, top); round < end; round += tiling.round_columns) {
      team.for_each(tiling.lanes(), [&](int32_t lane) {
        const int32_t l = bottom + lane % tiling.degrees;
        const int32_t start = round + lane / tiling.degrees;
        if (l >= 0) add_round(sums + lane, {item, row, column, l}, start, lesser(round + tiling.round_columns, end));
      });
    }

    team.for_each(kPairs * tiling.degrees, [&](int32_t at) {
      const int32_t pair = at / tiling.degrees;
      const int32_t l = bottom + at % tiling.degrees;
      const int32_t i = row + pair / kSide;
      const int32_t j = column + pair % kSide;
      if (l < 0 || i >= spectra.size || j >= spectra.size || (is_symmetric && j < i)) return;
      double sum = 0;
      for (int32_t lane = l - bottom; lane < tiling.lanes(); lane += tiling.degrees) {
        sum += sums[pair * tiling.lanes() + lane];
      }
      spectra.at(item, i, j, l) = sum / (2 * l + 1);
      if (is_symmetric) spectra.at(item, j, i, l) = sum / (2 * l + 1);
    });
  }

 private:
  struct Block {
    int32_t item;
    int32_t row;
    int32_t column;
    int32_t l;
  };

  // Past the last field, a block repeats it.
  HEALFFT_HD const Real* field(const AlmView& alm, int32_t item, int32_t index) const {
    const int64_t component = lesser(index, spectra.size - 1);
    return alm.fields.array.template at<Real>(item * alm.fields.item_stride + component * alm.fields.component_stride);
  }

  HEALFFT_HD void prefetch(const Block& block, int32_t column) const {
    const FieldEntry entry(first, block.l, column);
    HEALFFT_UNROLL(4)
    for (int32_t k = 0; k < kSide; ++k) {
      prefetch_on_cpu(field(first, block.item, block.row + k) + entry.at);
      prefetch_on_cpu(field(second, block.item, block.column + k) + entry.at);
    }
  }

  HEALFFT_HD void add_round(double* sums, const Block& block, int32_t start, int32_t end) const {
    double parts[kPairs] = {};
    for (int32_t column = start; column < end; column += tiling.lane_columns) {
      const FieldEntry entry(first, block.l, column);
      if (!entry.exists) continue;
      if (block.l % kDegreesInALine == 0) prefetch(block, column + tiling.round_columns);
      ComplexDouble a[kSide];
      ComplexDouble b[kSide];
      HEALFFT_UNROLL(4)
      for (int32_t k = 0; k < kSide; ++k) {
        a[k] = first.multiplicity(entry.m) * entry.load(field(first, block.item, block.row + k));
        b[k] = entry.load(field(second, block.item, block.column + k));
      }
      HEALFFT_UNROLL(16)
      for (int32_t pair = 0; pair < kPairs; ++pair) {
        parts[pair] += a[pair / kSide].re * b[pair % kSide].re;
        parts[pair] += a[pair / kSide].im * b[pair % kSide].im;
      }
    }
    HEALFFT_UNROLL(16)
    for (int32_t pair = 0; pair < kPairs; ++pair) sums[pair * tiling.lanes()] += parts[pair];
  }
};

}  // namespace healfft::core
