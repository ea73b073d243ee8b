// The interpolated quadrature of an equiangular grid; docs/algorithms.md derives it.
//
// Over the poles, the modes of one m continue as an even or an odd function of theta, by the parity of m + spin. So one
// line of N points around a meridian holds two columns. The quadrature is an FFT of the line, a product with
// |sin(theta)|, and an inverse FFT. That product is a convolution of the even frequencies, and one of the odd ones.
#pragma once

#include <cstdint>

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/ring_modes.hpp"

namespace healfft::core {

// Equally spaced points around a great circle through the poles. The first ones are a grid's rings.
struct Meridian {
  int32_t points = 0;
  bool starts_on_pole = false;  // or half a step from it

  HEALFFT_HD int32_t image(int32_t ring) const { return starts_on_pole ? (points - ring) % points : points - 1 - ring; }
  HEALFFT_HD int32_t highest_degree() const { return (points - 1) / 2; }
};

constexpr int32_t kNoColumn = -1;

struct ColumnPair {
  int32_t even = kNoColumn;
  int32_t odd = kNoColumn;
};

// Some lines, and the modes that they hold. Lines are counted through all fields.
// A team owns kLines lines at kRings rings. A warp covers 4 lines by 8 rings at a time, so that it moves whole memory
// sectors on both sides, however the modes are stored.
struct MeridianSlab {
  static constexpr int32_t kLines = 4;
  static constexpr int32_t kRings = 32;

  Meridian meridian;
  const Ring* rings_by_slot;
  int32_t ring_count;
  const ColumnPair* columns;
  int32_t lines_per_field;
  ModeView modes;
  int32_t fields;
  int32_t first_line;
  int32_t line_count;  // it may go past the last field
  void* lines;

  Tasks tasks() const { return {ceil_div(line_count, kLines) * ceil_div(ring_count, kRings)}; }

 protected:
  // One line at one ring.
  template <class T>
  struct Place {
    Complex<T>* point = nullptr;  // null outside the slab
    Complex<T>* image = nullptr;
    RealArray modes;
    ColumnPair columns;
    bool is_stored_twice = false;
  };

  template <class T>
  HEALFFT_HD Place<T> place(int32_t task, int32_t i) const {
    const int32_t tiles = ceil_div(line_count, kLines);
    const int32_t line = task % tiles * kLines + i % kLines;
    const int32_t index = task / tiles * kRings + i / kLines;
    Place<T> place;
    if (line >= line_count || index >= ring_count) return place;
    const Ring& ring = rings_by_slot[index];
    Complex<T>* start = static_cast<Complex<T>*>(lines) + int64_t{line} * meridian.points;
    place.point = start + ring.number;
    place.image = start + meridian.image(ring.number);
    const int32_t field = (first_line + line) / lines_per_field;
    if (field >= fields) return place;
    place.modes = modes.fields[field] + modes.offset(ring);
    place.modes.template assume<T>();
    place.columns = columns[(first_line + line) % lines_per_field];
    place.is_stored_twice = modes.is_by_column() && ring.on_equator;
    return place;
  }

  template <class T>
  HEALFFT_HD Complex<T> real_if_zonal(int32_t column, Complex<T> mode) const {
    return {mode.re, column == 0 && modes.orders.lowest == 0 ? T{0} : mode.im};
  }
};

template <class T>
struct GatherMeridians : MeridianSlab {
  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<T>; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    team.for_each(kLines * kRings, [&](int32_t i) {
      const Place<T> at = place<T>(task, i);
      if (at.point == nullptr) return;
      const auto load = [&](int32_t column) {
        if (column == kNoColumn) return Complex<T>{};
        return real_if_zonal(column, at.modes.template load_complex<T>(int64_t{column} * modes.column_stride()));
      };
      const Complex<T> even = load(at.columns.even);
      const Complex<T> odd = load(at.point == at.image ? kNoColumn : at.columns.odd);
      *at.point = even + odd;
      *at.image = even - odd;
    });
  }
};

template <class T>
struct ScatterMeridians : MeridianSlab {
  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<T>; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    team.for_each(kLines * kRings, [&](int32_t i) {
      const Place<T> at = place<T>(task, i);
      if (at.point == nullptr) return;
      const auto store = [&](int32_t column, Complex<T> mode) {
        if (column == kNoColumn) return;
        const int64_t offset = int64_t{column} * modes.column_stride();
        at.modes.store_complex(offset, real_if_zonal(column, mode));
        if (at.is_stored_twice) at.modes.store_complex(offset + 2, real_if_zonal(column, mode));
      };
      const Complex<T> point = *at.point;
      const Complex<T> image = *at.image;
      store(at.columns.even, at.point == at.image ? point : point + image);
      store(at.columns.odd, point - image);
    });
  }
};

// Between a line's FFT and its two convolutions. Frequency q is entry floor(q / 2) of the one with its parity, modulo
// the padded length.
template <class T>
struct MeridianSpectrum {
  int32_t points = 0;
  int32_t highest = 0;  // frequency
  int32_t padded_length = 0;
  const Complex<T>* phases = nullptr;  // from an entry of the FFT to the coefficient of q = -highest ... highest

  // Of entry i of the FFT.
  HEALFFT_HD int32_t frequency(int32_t i) const { return 2 * i <= points ? i : i - points; }

  HEALFFT_HD Complex<T> convolution_entry(const Complex<T>* spectrum, int32_t parity, int32_t entry) const {
    const int32_t q = 2 * (2 * entry <= padded_length ? entry : entry - padded_length) + parity;
    if (q > highest || q + highest < 0) return {};
    return spectrum[q < 0 ? q + points : q] * phases[q + highest];
  }

  // convolved(entry) is the result of the convolution that has the parity of q.
  template <class Convolved>
  HEALFFT_HD Complex<T> spectrum_entry(int32_t q, Convolved convolved) const {
    if (q > highest || q + highest < 0) return {};
    const auto term = [&](int32_t k) {
      return convolved((k >> 1) + (k < 0 ? padded_length : 0)) * conj(phases[k + highest]);
    };
    return 2 * q == points ? term(q) + term(q - points) : term(q);
  }
};

}  // namespace healfft::core
