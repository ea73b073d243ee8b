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

  HEALFFT_HD int32_t image(int32_t ring) const {
    return starts_on_pole ? (ring == 0 ? 0 : points - ring) : points - 1 - ring;
  }
  HEALFFT_HD int32_t highest_degree() const { return (points - 1) / 2; }
};

constexpr int32_t kNoColumn = -1;

struct ColumnPair {
  int32_t even = kNoColumn;
  int32_t odd = kNoColumn;
};

// The lines in some ring modes. They are counted through all fields.
struct MeridianModes {
  Meridian meridian;
  const Ring* rings_by_slot;
  int32_t ring_count;
  const ColumnPair* columns;
  int32_t lines_per_field;
  ModeView view;
  int32_t fields;
};

// One of them. Past the last field it is zero, and writes nothing.
template <class T>
class MeridianLine {
 public:
  HEALFFT_HD MeridianLine(const MeridianModes& modes, int32_t line) : modes_(modes) {
    const int32_t field = line / modes.lines_per_field;
    field_ = modes.view.fields[lesser(field, modes.fields - 1)];
    field_.assume<T>();
    if (field < modes.fields) columns_ = modes.columns[line % modes.lines_per_field];
  }

  // The even and the odd column's mode. It is apart from unfold(), so that many loads can be in flight.
  HEALFFT_HD ComplexPair<T> fetch(const Ring& ring) const {
    const auto load = [&](int32_t column) {
      return column == kNoColumn ? Complex<T>{} : field_.load_complex<T>(offset(ring, column));
    };
    return {load(columns_.even), load(is_pole(ring) ? kNoColumn : columns_.odd)};
  }

  // The line at that ring and at its image.
  HEALFFT_HD ComplexPair<T> unfold(ComplexPair<T> fetched) const {
    const Complex<T> even = real_if_zonal(columns_.even, fetched.first);
    const Complex<T> odd = real_if_zonal(columns_.odd, fetched.second);
    return {even + odd, even - odd};
  }

  // The transpose of those two.
  HEALFFT_HD void write(const Ring& ring, ComplexPair<T> values) const {
    const auto store = [&](int32_t column, Complex<T> mode) {
      if (column == kNoColumn) return;
      mode = real_if_zonal(column, mode);
      field_.store_complex(offset(ring, column), mode);
      if (modes_.view.is_by_column() && ring.on_equator) field_.store_complex(offset(ring, column) + 2, mode);
    };
    store(columns_.even, is_pole(ring) ? values.first : values.first + values.second);
    store(columns_.odd, values.first - values.second);
  }

 private:
  HEALFFT_HD bool is_pole(const Ring& ring) const { return modes_.meridian.image(ring.number) == ring.number; }

  HEALFFT_HD int64_t offset(const Ring& ring, int32_t column) const {
    return modes_.view.offset(ring) + int64_t{column} * modes_.view.column_stride();
  }

  HEALFFT_HD Complex<T> real_if_zonal(int32_t column, Complex<T> mode) const {
    return {mode.re, column == 0 && modes_.view.orders.lowest == 0 ? T{0} : mode.im};
  }

  const MeridianModes& modes_;
  RealArray field_;
  ColumnPair columns_;
};

// Some of those lines, each as an array.
// A team owns kLines lines at kRings rings. A warp covers 4 lines by 8 rings at a time, so that it moves whole memory
// sectors on both sides, however the modes are stored.
struct MeridianSlab {
  static constexpr int32_t kLines = 4;
  static constexpr int32_t kRings = 32;

  MeridianModes modes;
  int32_t first_line;
  int32_t line_count;  // it may go past the last field
  void* lines;

  Tasks tasks() const { return {ceil_div(line_count, kLines) * ceil_div(modes.ring_count, kRings)}; }

 protected:
  // Calls visit(line, ring, the array's point there, its image).
  template <class T, class Team, class Visit>
  HEALFFT_HD void for_each_place(Team team, int32_t task, Visit visit) const {
    const int32_t tiles = ceil_div(line_count, kLines);
    team.for_each(kLines * kRings, [&](int32_t i) {
      const int32_t line = task % tiles * kLines + i % kLines;
      const int32_t ring_index = task / tiles * kRings + i / kLines;
      if (line >= line_count || ring_index >= modes.ring_count) return;
      const Ring& ring = modes.rings_by_slot[ring_index];
      Complex<T>* array = static_cast<Complex<T>*>(lines) + int64_t{line} * modes.meridian.points;
      visit(MeridianLine<T>(modes, first_line + line), ring, array[ring.number],
            array[modes.meridian.image(ring.number)]);
    });
  }
};

template <class T>
struct GatherMeridians : MeridianSlab {
  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<T>; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    for_each_place<T>(team, task,
                      [](const MeridianLine<T>& line, const Ring& ring, Complex<T>& point, Complex<T>& image) {
                        const ComplexPair<T> values = line.unfold(line.fetch(ring));
                        point = values.first;
                        image = values.second;
                      });
  }
};

template <class T>
struct ScatterMeridians : MeridianSlab {
  static bool serves(const KernelNeeds& needs) { return needs.precision == kPrecisionOf<T>; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    for_each_place<T>(team, task,
                      [](const MeridianLine<T>& line, const Ring& ring, Complex<T> point, Complex<T> image) {
                        line.write(ring, {point, image});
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
