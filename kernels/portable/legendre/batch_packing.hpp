// Packing for a batch of scalar fields in single arithmetic, where each order has its own series. Then entry l - m of a
// series' coefficients has two terms, and so has a_l in the transpose. A lane finds their weights once for many items.
//
// A task takes 32 entries of up to kItems items. They lie along one column, or in a patch of four where the layout
// keeps a degree's orders together, so that both sides move whole sectors of memory.
#pragma once

#include <cstdint>

#include "kernels/portable/legendre/packing_sweeps.hpp"

namespace healfft::core {

struct BatchPacking {
  using Arithmetic = float;
  static constexpr int32_t kLanes = 32;
  static constexpr int32_t kSector = 4;  // complex floats
  static constexpr int32_t kItems = 32;
  static constexpr int32_t kInFlight = 8;  // of those
  static constexpr int32_t kResidentBlocks = 5;

  AlmView alm;
  ScalarCoefficients scalar;
  int32_t items;
  int32_t first_column;
  int32_t end_column;
  int32_t rows;  // of the longest column

  struct Place {
    int32_t column;
    int32_t row;
    int32_t first_order;  // of the patch
  };

  // Even a series with one member may be of another order than that. Then the plan has a ladder.
  static bool suits(Precision arithmetic, const AlmView& alm, const OrderLadder& ladder, int32_t items) {
    return arithmetic == Precision::kFloat && alm.real_fields() == 1 && !alm.is_packed() &&
           ladder.root_products.data == nullptr && items >= kInFlight;
  }
  static bool serves(const KernelNeeds& needs) { return packs_for<1, 0>(needs); }

  HEALFFT_HD int32_t patch_columns() const { return alm.layout.kind == HEALFFT_ALM_M_MAJOR ? 1 : kSector; }
  HEALFFT_HD int32_t patches_across() const { return ceil_div(end_column - first_column, patch_columns()); }
  HEALFFT_HD int32_t patches_down() const { return ceil_div(rows, kLanes / patch_columns()); }
  Tasks tasks() const { return {patches_across() * patches_down(), ceil_div(items, kItems)}; }

  // Neighbouring tasks follow the array that is written.
  HEALFFT_HD Place place(int32_t task, int32_t lane, bool across) const {
    const int32_t columns = patch_columns();
    const int32_t first = first_column + columns * (across ? task % patches_across() : task / patches_down());
    const int32_t down = across ? task / patches_across() : task % patches_down();
    return {first + lane % columns, down * (kLanes / columns) + lane / columns, alm.layout.orders.m(first)};
  }

  HEALFFT_HD Complex<float>* entries(const Series& series, int32_t item, int32_t part = 0) const {
    return &scalar.array.of<float>(series, scalar.field(item), part)->first;
  }
  HEALFFT_HD int64_t entry_stride() const { return 2 * scalar.components * scalar.array.steps; }  // between items

  HEALFFT_HD float scale(const Series& series, int32_t entry) const {
    return scalar.recurrence.floats.scale[series.first_step + entry / 2];
  }
  HEALFFT_HD float factor(int32_t l) const { return alm.factors == nullptr ? 1 : narrowed<float>(alm.factors[l]); }
};

struct PackBatch : BatchPacking {
  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t group) const {
    team.for_each(kLanes, [&](int32_t lane) {
      const Place at = place(task, lane, false);
      if (at.column >= end_column) return;
      // Half of all tasks lie past the end of their series. Most can tell without waiting for its tables.
      if (at.first_order + at.row > alm.layout.lmax + 4 * kChunkSteps) return;
      const Series series = scalar.recurrence.series[scalar.recurrence.members[at.column].series];
      if (at.row >= 2 * kChunkSteps * series.chunks) return;
      if (reinterpret_cast<uintptr_t>(alm.fields.array.data) % sizeof(Complex<float>) == 0 &&
          alm.fields.item_stride % 2 == 0) {
        pack<true>(series, at.column, at.row, group * kItems);
      } else {
        pack<false>(series, at.column, at.row, group * kItems);
      }
    });
  }

 private:
  struct Term {
    const float* first;  // of item 0
    float factor;
    float weight;
    bool has_real;
    bool has_imaginary;

    template <bool kAligned>
    HEALFFT_HD Complex<float> load(int64_t offset) const {
      return kAligned ? *reinterpret_cast<const Complex<float>*>(first + offset)
                      : Complex<float>{first[offset], first[offset + 1]};
    }
    HEALFFT_HD Complex<float> filtered(Complex<float> loaded) const {
      return {has_real ? factor * loaded.re : 0, has_imaginary ? factor * loaded.im : 0};
    }
  };

  HEALFFT_HD Term term(int32_t column, int32_t m, int32_t l, float weight) const {
    const int32_t stored = lesser(l, alm.layout.lmax);
    return {alm.fields.array.at<float>(2 * alm.layout.index(stored, m, column)), factor(stored), weight, l == stored,
            l == stored && m != 0};
  }

  template <bool kAligned>
  HEALFFT_HD void pack(const Series& series, int32_t column, int32_t entry, int32_t first_item) const {
    const int32_t m = series.m;
    const int32_t l = m + entry;
    const bool even = entry % 2 == 0;
    const Term own = term(column, m, l, scale(series, entry) * (even ? epsilon<float>(l + 1, m) : 1));
    const Term above = term(column, m, even ? l + 2 : l, even ? scale(series, entry) * epsilon<float>(l + 2, m) : 0);
    Complex<float>* out = entries(series, 0) + entry;
    const int32_t end_item = lesser(items, first_item + kItems);
    for (int32_t item = first_item; item < end_item; item += kInFlight) {
      Complex<float> loaded[kInFlight][2];
      HEALFFT_UNROLL(8)
      for (int32_t i = 0; i < kInFlight; ++i) {
        const int64_t offset = lesser(item + i, end_item - 1) * alm.fields.item_stride;
        loaded[i][0] = own.load<kAligned>(offset);
        loaded[i][1] = above.load<kAligned>(offset);
      }
      HEALFFT_UNROLL(8)
      for (int32_t i = 0; i < kInFlight; ++i) {
        const Complex<float> value =
            own.weight * own.filtered(loaded[i][0]) + above.weight * above.filtered(loaded[i][1]);
        if (item + i < end_item) out[(item + i) * entry_stride()] = value;
      }
    }
  }
};

// The adjoint. In a dense layout the rows start at degree 0, to clear those below m.
struct UnpackBatch : BatchPacking {
  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t group) const {
    team.for_each(kLanes, [&](int32_t lane) {
      const bool dense = alm.layout.kind == HEALFFT_ALM_DENSE;
      const Place at = place(task, lane, patch_columns() > 1);
      const int32_t l = dense ? at.row : at.first_order + at.row;
      if (at.column >= end_column || l > alm.layout.lmax) return;
      if (dense || l >= alm.layout.orders.m(at.column)) unpack(at.column, l, group * kItems);
    });
  }

 private:
  HEALFFT_HD void unpack(int32_t column, int32_t l, int32_t first_item) const {
    const Series series = scalar.recurrence.series[scalar.recurrence.members[column].series];
    const int32_t m = series.m;
    const int32_t entry = greater(l - m, 0);
    const bool even = entry % 2 == 0;
    const int32_t below = even && entry > 0 ? entry - 2 : entry;
    const float own_weight = scale(series, entry) * (even ? epsilon<float>(m + entry + 1, m) : 1);
    const float below_weight = below < entry ? scale(series, below) * epsilon<float>(l, m) : 0;
    const float l_factor = l < m ? 0 : factor(l);
    const RealArray out = in_arithmetic<float>(alm.fields.array) + 2 * alm.layout.index(l, m, column);
    const int32_t end_item = lesser(items, first_item + kItems);
    for (int32_t item = first_item; item < end_item; item += kInFlight) {
      Complex<float> values[kInFlight] = {};
      for (int32_t part = 0; part < (l < m ? 0 : scalar.array.parts); ++part) {
        const Complex<float>* in = entries(series, 0, part);
        HEALFFT_UNROLL(8)
        for (int32_t i = 0; i < kInFlight; ++i) {
          const int64_t offset = lesser(item + i, end_item - 1) * entry_stride();
          values[i] = values[i] + (own_weight * in[offset + entry] + below_weight * in[offset + below]);
        }
      }
      HEALFFT_UNROLL(8)
      for (int32_t i = 0; i < kInFlight; ++i) {
        const Complex<float> value{l_factor * values[i].re, m == 0 ? 0 : l_factor * values[i].im};
        if (item + i < end_item) out.store_complex((item + i) * alm.fields.item_stride, value);
      }
    }
  }
};

}  // namespace healfft::core
