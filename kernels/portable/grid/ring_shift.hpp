// Between a real ring's modes and the complex FFT that does the work.
//
// A ring of n = 2h pixels is transformed as h complex numbers z_j = f_2j + i f_2j+1. Entries q and h - q of their
// spectrum give bins q and h - q of the ring. For an odd n, h = n and z_j = f_j, and entry q gives bin q. An awkward h
// goes through Bluestein's identity,
//   Z_q = c_q sum_j (z_j c_j) conj(c_q-j),   c_j = exp(-i pi j^2 / h),
// as a padded convolution; the inverse transform is then the forward one between two conjugations.
#pragma once

#include <cstdint>

#include "kernels/portable/grid/map_view.hpp"
#include "kernels/portable/grid/ring_modes.hpp"

namespace healfft::core {

// A ring with its places in the RingTables, which rings of one length share.
struct FftRing {
  Ring ring;
  int64_t roots = 0;         // h / 2 + 1 values exp(i pi q / n)
  int64_t chirp = 0;         // chirp_length values c_j
  int64_t filter = 0;        // padded_length values: the spectrum of conj(c), over padded_length
  int32_t chirp_length = 0;  // 0 if the ring needs no convolution
  int32_t padded_length = 0;

  // h, and the number of q from 0 to h / 2.
  static HEALFFT_HD int32_t points(int32_t length) { return length % 2 == 0 ? length / 2 : length; }
  static HEALFFT_HD int32_t bin_pairs(int32_t length) { return points(length) / 2 + 1; }
};

template <class T>
struct RingTables {
  Complex<T>* roots = nullptr;
  Complex<T>* chirps = nullptr;
  Complex<T>* filters = nullptr;
};

// What a ring stage is asked to do, in either direction.
struct RingJob {
  MapView maps;
  ModeView modes;
  int32_t fields = 0;
  RingScale scale = RingScale::kNone;

  template <class T>
  HEALFFT_HD void assume() {
    maps.assume<T>();
    modes.fields.array.assume<T>();
  }
};

// Bins q and h - q from the spectrum's entries q and h - q; `root` is exp(i pi q / n).
template <class T>
HEALFFT_HD ComplexPair<T> bins_from_spectrum(ComplexPair<T> spectrum, Complex<T> root, bool shifted, T scale) {
  const T half = T{0.5} * scale;
  const Complex<T> even = half * (spectrum.first + conj(spectrum.second));
  const Complex<T> odd = (half * over_i(conj(root * root))) * (spectrum.first - conj(spectrum.second));
  if (!shifted) return {even + odd, conj(even - odd)};
  return {(even + odd) * conj(root), conj(even - odd) * over_i(root)};
}

template <class T>
HEALFFT_HD ComplexPair<T> spectrum_from_bins(ComplexPair<T> bins, Complex<T> root, bool shifted, T scale) {
  if (shifted) bins = {bins.first * root, bins.second * times_i(conj(root))};
  const Complex<T> even = scale * (bins.first + conj(bins.second));
  const Complex<T> odd = (scale * times_i(root * root)) * (bins.first - conj(bins.second));
  return {even + odd, conj(even - odd)};
}

// What a shift loads for one q: two modes or two entries of the spectrum, and exp(i pi q / n).
template <class T>
struct ShiftInputs {
  Complex<T> first;
  Complex<T> second;
  Complex<T> root;
};

// Moves one ring of one field into and out of `line`, the FFT's array. Nothing here works in place: each method reads
// one array and writes elements of another that no other index writes.
// kSimple promises Ring::is_simple().
template <class T, bool kSimple = false>
class RingLine {
 public:
  HEALFFT_HD RingLine(const RingJob& job, const RingTables<T>& tables, const FftRing& ring, int32_t field,
                      Complex<T>* line)
      : pixels_(job.maps, field, ring.ring),
        modes_(kSimple ? job.modes.without_phases() : job.modes, field, ring.ring),
        line_(line),
        roots_(tables.roots + ring.roots),
        chirp_(tables.chirps + ring.chirp),
        points_(kSimple ? ring.ring.length / 2 : FftRing::points(ring.ring.length)),
        scale_(ring_scale<T>(job.scale, ring.ring)),
        odd_(!kSimple && ring.ring.length % 2 == 1),
        shifted_(ring.ring.shifted),
        chirped_(ring.chirp_length != 0) {}

  HEALFFT_HD int32_t points() const { return points_; }
  HEALFFT_HD int32_t bin_pairs() const { return points_ / 2 + 1; }

  // j is below the padded length.
  HEALFFT_HD void read_pixels(int32_t j) const {
    Complex<T> value{};
    if (j < points_) value = with_chirp(odd_ ? Complex<T>{pixels_.load<T>(j), 0} : pixels_.load_two<T>(j), j);
    line_[j] = value;
  }

  // q < bin_pairs()
  HEALFFT_HD ShiftInputs<T> fetch_spectrum(int32_t q) const {
    return {line_[q], line_[q == 0 ? 0 : points_ - q], roots_[q]};
  }
  HEALFFT_HD void write_modes(int32_t q) const { write_modes(q, fetch_spectrum(q)); }
  HEALFFT_HD void write_modes(int32_t q, const ShiftInputs<T>& fetched) const {
    if (odd_) {
      Complex<T> bin = scale_ * with_chirp(fetched.first, q);
      if (q == 0) bin.im = 0;
      return modes_.extend(q, shifted_ ? bin * conj(fetched.root) : bin);
    }
    const int32_t mirror = q == 0 ? 0 : points_ - q;
    const ComplexPair<T> spectrum{with_chirp(fetched.first, q), with_chirp(fetched.second, mirror)};
    const ComplexPair<T> bins = bins_from_spectrum(spectrum, fetched.root, shifted_, scale_);
    modes_.extend(q, bins.first);
    if (mirror != q || q == 0) modes_.extend(points_ - q, bins.second);
  }

  // q < bin_pairs()
  HEALFFT_HD ShiftInputs<T> fetch_modes(int32_t q) const {
    return {modes_.fetch<T>(q), odd_ ? Complex<T>{} : modes_.fetch<T>(points_ - q), roots_[q]};
  }
  HEALFFT_HD void read_modes(int32_t q) const { read_modes(q, fetch_modes(q)); }
  HEALFFT_HD void read_modes(int32_t q, const ShiftInputs<T>& fetched) const {
    const int32_t mirror = points_ - q;
    const Complex<T> root = fetched.root;
    ComplexPair<T> spectrum;
    if (odd_) {
      const Complex<T> bin = scale_ * modes_.fold(q, fetched.first);
      spectrum.first = shifted_ ? bin * root : bin;
      spectrum.second = conj(spectrum.first);
    } else {
      spectrum = spectrum_from_bins(ComplexPair<T>{modes_.fold(q, fetched.first), modes_.fold(mirror, fetched.second)},
                                    root, shifted_, scale_);
    }
    line_[q] = chirped_ ? conj(spectrum.first) * chirp_[q] : spectrum.first;
    if (q != 0 && mirror != q) line_[mirror] = chirped_ ? conj(spectrum.second) * chirp_[mirror] : spectrum.second;
  }

  // j counts from the end of the ring's own h entries.
  HEALFFT_HD void clear_padding(int32_t j) const { line_[points_ + j] = {}; }

  // j < h
  HEALFFT_HD void write_pixels(int32_t j) const {
    const Complex<T> value = chirped_ ? conj(line_[j] * chirp_[j]) : line_[j];
    odd_ ? pixels_.store(j, value.re) : pixels_.store_two(j, value);
  }

 private:
  HEALFFT_HD Complex<T> with_chirp(Complex<T> value, int32_t j) const { return chirped_ ? value * chirp_[j] : value; }

  RingPixels pixels_;
  RingModes modes_;
  Complex<T>* line_;
  const Complex<T>* roots_;
  const Complex<T>* chirp_;
  int32_t points_;
  T scale_;
  bool odd_;
  bool shifted_;
  bool chirped_;
};

}  // namespace healfft::core
