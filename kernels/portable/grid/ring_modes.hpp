// The Fourier modes F_m of a real ring of n pixels, and how they alias.
//
// The pixels cannot tell m from m + n (but for a sign, if the ring is shifted), nor F_-m from conj(F_m). So each mode
// belongs to one of the bins q = 0 ... n/2, and a thread that owns a bin owns all its modes. A ring with any other
// phi0 has its modes turned to its first pixel as they are read, and back as they are written.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/alm_layout.hpp"
#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/grid/ring.hpp"

namespace healfft::core {

// exp(i m phi0), as the product of a fine entry and a coarse one. Each row serves one phi0.
struct PhaseTable {
  static constexpr int32_t kFine = 64;

  const Complex<double>* doubles = nullptr;
  const Complex<float>* floats = nullptr;  // the same, rounded
  int32_t row_length = 0;

  HEALFFT_HD bool serves(const Ring& ring) const { return doubles != nullptr && ring.phase_row != kNoPhases; }

  HEALFFT_HD PhaseTable from_row(int32_t row) const {
    return {doubles + int64_t{row} * row_length, floats + int64_t{row} * row_length, row_length};
  }

  // In the first row.
  template <class T>
  HEALFFT_HD Complex<T> phase(int32_t m) const {
    if constexpr (kIsSingle<T>) {
      return floats[m % kFine] * floats[kFine + m / kFine];
    } else {
      return doubles[m % kFine] * doubles[kFine + m / kFine];
    }
  }
};

// A field is [ring][column], or else the Legendre stage's own [column][ring pair][north, south]. There the pairs run
// from the equator to the pole, and the equator is stored as both of its pair.
struct ModeView {
  Fields fields;
  Orders orders;
  int32_t pairs = 0;  // of rings, if it is stored by column
  PhaseTable phases = {};

  // Lets the compiler drop that branch.
  HEALFFT_HD ModeView without_phases() const { return {fields, orders, pairs}; }
  HEALFFT_HD bool is_by_column() const { return pairs != 0; }
  HEALFFT_HD int32_t column_stride() const { return is_by_column() ? 4 * pairs : 2; }

  HEALFFT_HD int64_t offset(const Ring& ring) const { return 2 * (is_by_column() ? ring.slot : ring.first_mode); }
};

enum class RingScale : int32_t { kNone, kInverseRoot, kInverse };

template <class T>
HEALFFT_HD T ring_scale(RingScale scale, const Ring& ring) {
  if (scale == RingScale::kNone) return T{1};
  const T length = static_cast<T>(ring.length);
  return T{1} / (scale == RingScale::kInverse ? length : std::sqrt(length));
}

// The modes m < end of one ring.
template <class T>
struct ModeArray {
  Complex<T>* first = nullptr;
  int32_t stride = 0;
  int32_t end = 0;

  HEALFFT_HD Complex<T> fetch(int32_t m) const { return m < end ? first[int64_t{m} * stride] : Complex<T>{}; }
  HEALFFT_HD void store(int32_t m, Complex<T> value) const {
    if (m < end) first[int64_t{m} * stride] = value;
  }
};

class RingModes {
 public:
  HEALFFT_HD RingModes(const ModeView& view, int32_t field, const Ring& ring)
      : row_(view.fields[field] + view.offset(ring)),
        orders_(view.orders),
        phases_(view.phases.serves(ring) ? view.phases.from_row(ring.phase_row) : PhaseTable{}),
        stride_(view.column_stride()),
        end_(ring.columns == 0 ? 0 : view.orders.m(ring.columns - 1) + 1),
        length_(ring.length),
        shifted_(ring.shifted),
        stored_twice_(view.is_by_column() && ring.on_equator) {}

  HEALFFT_HD bool has_aliases(int32_t bin) const { return length_ - bin < end_; }

  // A quicker way to the modes, which is null if it would skip an option.
  template <class T>
  HEALFFT_HD ModeArray<T> as_array() const {
    const bool is_aligned = reinterpret_cast<uintptr_t>(row_.data) % sizeof(Complex<T>) == 0;
    const bool is_plain = is_aligned && !row_.accumulate && orders_.column_of_order == nullptr &&
                          phases_.doubles == nullptr && !stored_twice_;
    return {is_plain ? static_cast<Complex<T>*>(row_.data) : nullptr, stride_ / 2, end_};
  }

  // A bin's lowest mode as it is stored. It is apart from fold(), so that many loads can be in flight.
  // A plan's table of columns covers every bin, even past mmax.
  template <class T>
  HEALFFT_HD Complex<T> fetch(int32_t m) const {
    const int64_t column = orders_.column(m);
    return m >= end_ || column < 0 ? Complex<T>{} : row_.load_complex<T>(column * stride_);
  }

  // The sum over the bin's modes.
  // Threads may split the modes between them: each takes one of `parts` shares, and the shares add up.
  template <class T>
  HEALFFT_HD Complex<T> fold(int32_t bin, Complex<T> fetched, int32_t part = 0, int32_t parts = 1) const {
    if (bin == 0) fetched.im = 0;
    return add_aliases(bin, part == 0 && bin < end_ ? turned(bin, fetched) : Complex<T>{}, part, parts);
  }

  // Writes every mode of the bin, once.
  template <class T>
  HEALFFT_HD void extend(int32_t bin, Complex<T> value) const {
    const bool has_mirror = bin != 0 && 2 * bin != length_;
    for (int32_t m = bin; m < end_; m += length_) {
      store(m, value);
      if (shifted_) value = T{-1} * value;
      const int32_t mirror = m + length_ - 2 * bin;
      if (has_mirror && mirror < end_) store(mirror, conj(value));
    }
  }

 private:
  // A short ring has thousands of aliases.
  template <class T>
  HEALFFT_HD Complex<T> add_aliases(int32_t bin, Complex<T> start, int32_t part, int32_t parts) const {
    if (!has_aliases(bin)) return start;
    LongSum<T, Complex<T>> sum(start);
    for (int32_t turn = part + 1; turn * length_ - bin < end_; turn += parts) {
      const Complex<T> below = turned(turn * length_ - bin, fetch<T>(turn * length_ - bin));
      const Complex<T> above =
          turn * length_ + bin < end_ ? turned(turn * length_ + bin, fetch<T>(turn * length_ + bin)) : Complex<T>{};
      sum.add((shifted_ ? parity_sign<T>(turn) : 1) * (above + conj(below)));
    }
    return sum.total();
  }

  template <class T>
  HEALFFT_HD Complex<T> turned(int32_t m, Complex<T> mode) const {
    return phases_.doubles == nullptr || m == 0 ? mode : mode * phases_.phase<T>(m);
  }

  template <class T>
  HEALFFT_HD void store(int32_t m, Complex<T> value) const {
    const int64_t column = orders_.column(m);
    if (column < 0) return;
    if (phases_.doubles != nullptr) value = value * conj(phases_.phase<T>(m));
    row_.store_complex(column * stride_, value);
    if (stored_twice_) row_.store_complex(column * stride_ + 2, value);
  }

  RealArray row_;
  Orders orders_;
  PhaseTable phases_;
  int32_t stride_;
  int32_t end_;
  int32_t length_;
  bool shifted_;
  bool stored_twice_;
};

}  // namespace healfft::core
