// Sweeps that go ring by ring.
#pragma once

#include <cstdint>

#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/ring_shift.hpp"

namespace healfft::core {

constexpr int32_t kRingSpan = 256;

// Fills the tables of one ring of each length. The filters still need their FFT.
struct FillRingTables {
  const FftRing* rings;
  RowTasks<kRingSpan> rows;
  RealArray roots;
  RealArray chirps;
  RealArray filters;
  bool folds_filters;  // keeps only their entries 0 ... padded_length / 2

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const FftRing ring = rings[rows.row(task)];
    rows.for_each(team, task, FftRing::bin_pairs(ring.ring.length),
                  [&](int64_t q) { roots.store_complex(2 * (ring.roots + q), half_turns(q, ring.ring.length)); });
    if (ring.chirp_length == 0) return;
    rows.for_each(team, task, ring.padded_length, [&](int64_t j) {
      const int64_t lag = lesser(j, ring.padded_length - j);
      const ComplexDouble tap = lag < ring.chirp_length ? half_turns(lag * lag, ring.chirp_length) : ComplexDouble{};
      if (j < ring.chirp_length) chirps.store_complex(2 * (ring.chirp + j), conj(tap));
      if (folds_filters && j != lag) return;
      filters.store_complex(2 * (ring.filter + j), (1.0 / ring.padded_length) * tap);
    });
  }
};

// Replaces modes by the forward ring FFT of their inverse ring FFT, over the ring's length. That needs no FFT.
// In place, since a bin's modes depend on that bin's modes alone.
template <class Real>
struct AliasModes {
  using Arithmetic = Real;

  const Ring* rings;
  RowTasks<kRingSpan> rows;
  ModeView modes;
  int32_t fields;
  int32_t columns;  // any others are neither read nor written

  Tasks tasks() const { return {rows.count(), fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    Ring ring = rings[rows.row(task)];
    ring.columns = lesser(ring.columns, columns);
    ModeView view = modes;
    view.fields.array = in_arithmetic<Real>(view.fields.array);
    const RingModes row(view, field, ring);
    rows.for_each(team, task, ring.length / 2 + 1, [&](int32_t bin) {
      if (row.has_aliases(bin)) row.extend(bin, row.fold(bin, row.fetch<Real>(bin)));
    });
  }
};

// Between the modes of a complex ring, [ring][2L] for m = -L ... L - 1, and those of its real and imaginary parts.
template <class Real>
struct ConvertComplexModes {
  using Arithmetic = Real;

  RowTasks<kRingSpan> rows;  // the parts' shape
  Fields whole;
  Fields parts;
  int32_t items;
  int32_t half_width;  // L. The parts hold m <= L, or m < L, and then column -L counts as zero
  bool to_parts;

  Tasks tasks() const { return {rows.count(), items}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t item) const {
    const int64_t ring = rows.row(task);
    const RealArray centre = in_arithmetic<Real>(whole[item]) + (4 * ring + 2) * half_width;
    const RealArray real = in_arithmetic<Real>(parts[2 * item]) + 2 * ring * rows.length;
    const RealArray imaginary = in_arithmetic<Real>(parts[2 * item + 1]) + 2 * ring * rows.length;
    rows.for_each(team, task, rows.length, [&](int64_t m) {
      if (to_parts) {
        const Complex<Real> positive = m < half_width ? centre.load_complex<Real>(2 * m) : Complex<Real>{};
        const Complex<Real> negative = conj(centre.load_complex<Real>(-2 * m));
        real.store_complex(2 * m, Real{0.5} * (positive + negative));
        imaginary.store_complex(2 * m, Real{0.5} * over_i(positive - negative));
        return;
      }
      const Complex<Real> of_real = real.load_complex<Real>(2 * m);
      const Complex<Real> of_imaginary = times_i(imaginary.load_complex<Real>(2 * m));
      if (m < half_width) centre.store_complex(2 * m, of_real + of_imaginary);
      if (m > 0) centre.store_complex(-2 * m, conj(of_real - of_imaginary));
      if (m == 0 && rows.length == half_width) centre.store_complex(int64_t{-2} * half_width, Complex<Real>{});
    });
  }
};

}  // namespace healfft::core
