// What RingLine does, as whole loops that the compiler can vectorise, for the rings that hold most pixels.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/portable/grid/ring_shift.hpp"

namespace healfft::core {

// A simple ring with no chirp, whose modes are a run of reals of type T. `bins` has room for h + 1 values.
template <class T>
class PlainRing {
 public:
  PlainRing(const RingJob& job, const RingTables<double>& tables, const FftRing& ring, int32_t field)
      : aliases_(job.modes.without_phases(), field, ring.ring),
        modes_(job.modes.fields[field].at<T>(job.modes.offset(ring.ring))),
        roots_(tables.roots + ring.roots),
        points_(ring.ring.length / 2),
        stored_bins_(std::min(ring.ring.columns, points_ + 1)),
        scale_(ring_scale<double>(job.scale, ring.ring)),
        shifted_(ring.ring.shifted) {}

  void read_modes(ComplexDouble* __restrict bins, ComplexDouble* __restrict spectrum) const {
    std::copy_n(modes_, 2 * stored_bins_, reinterpret_cast<double*>(bins));
    std::fill(bins + stored_bins_, bins + points_ + 1, ComplexDouble{});
    bins[0].im = 0;
    for (int32_t q = points_; q >= 0 && aliases_.has_aliases(q); --q) bins[q] = aliases_.fold(q, bins[q]);
    spectrum[0] = spectrum_from_bins(PairDouble{bins[0], bins[points_]}, roots_[0], shifted_, scale_).first;
    shift(bins, spectrum, [&](PairDouble pair, ComplexDouble root, bool shifted) {
      return spectrum_from_bins(pair, root, shifted, scale_);
    });
  }

  void write_modes(const ComplexDouble* __restrict spectrum, ComplexDouble* __restrict bins) const {
    const PairDouble ends = bins_from_spectrum(PairDouble{spectrum[0], spectrum[0]}, roots_[0], shifted_, scale_);
    bins[0] = ends.first;
    bins[points_] = ends.second;
    shift(spectrum, bins, [&](PairDouble pair, ComplexDouble root, bool shifted) {
      return bins_from_spectrum(pair, root, shifted, scale_);
    });
    std::transform(reinterpret_cast<const double*>(bins), reinterpret_cast<const double*>(bins + stored_bins_), modes_,
                   [](double value) { return static_cast<T>(value); });
    for (int32_t q = points_; q >= 0 && aliases_.has_aliases(q); --q) aliases_.extend(q, bins[q]);
  }

 private:
  // Entries q and h - q of `to` from those of `from`, for 0 < q <= h / 2.
  template <class Formula>
  void shift(const ComplexDouble* __restrict from, ComplexDouble* __restrict to, Formula formula) const {
    const auto all_pairs = [&](bool shifted) {
      for (int32_t q = 1; q < (points_ + 1) / 2; ++q) {
        const auto [low, high] = formula({from[q], from[points_ - q]}, roots_[q], shifted);
        to[q] = {low.re, low.im};  // A copy of the struct would go through the stack.
        to[points_ - q] = {high.re, high.im};
      }
    };
    shifted_ ? all_pairs(true) : all_pairs(false);
    const int32_t middle = points_ / 2;
    if (points_ % 2 == 0) to[middle] = formula({from[middle], from[middle]}, roots_[middle], shifted_).first;
  }

  RingModes aliases_;
  T* modes_;
  const ComplexDouble* roots_;
  int32_t points_;
  int32_t stored_bins_;
  double scale_;
  bool shifted_;
};

}  // namespace healfft::core
