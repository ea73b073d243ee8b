// Reads and writes a caller's coefficients. A field kind is a way of packing.
#pragma once

#include <cstdint>
#include <numbers>

#include "kernels/portable/base/alm_layout.hpp"
#include "kernels/portable/base/arithmetic.hpp"
#include "kernels/portable/base/arrays.hpp"

namespace healfft::core {

// How stored coefficients stand for the one or two real fields that the transform sees.
enum class Packing : int32_t {
  kScalar,    // one real field
  kPair,      // E and B
  kGradient,  // E, with B = 0
  kComplex    // f_lm = a + ib at spin 0, and -(E + iB) at any other
};

// Some or all of the components of a batch of coefficients.
struct AlmView {
  Fields fields;  // the stored components
  AlmLayout layout;
  Packing packing = Packing::kScalar;  // of those from first_spin_component on
  int32_t spin = 0;
  int32_t abs_spin = 0;
  const double* factors = nullptr;   // by l
  int32_t factor_stride = 0;         // from one component's factors to the next's
  int32_t first_spin_component = 0;  // 1 where T comes first
  // By l, or null. With these f_l, a stored pair (a, b) stands for E = -f b and B = f a.
  const double* wind_factors = nullptr;

  HEALFFT_HD int32_t real_fields() const { return first_spin_component + (packing == Packing::kScalar ? 1 : 2); }

  // Also the component's lowest degree.
  HEALFFT_HD int32_t spin_of(int32_t component) const { return component < first_spin_component ? 0 : abs_spin; }
  HEALFFT_HD bool is_real(int32_t m) const { return m == 0 && !layout.both_signs; }
  HEALFFT_HD bool is_packed() const { return layout.kind == HEALFFT_ALM_REAL_PACKED; }

  // How often a stored value counts in a sum over both signs of m.
  HEALFFT_HD double multiplicity(int32_t m) const { return m == 0 || layout.both_signs || is_packed() ? 1 : 2; }

  HEALFFT_HD RealArray array(int32_t item, int32_t component) const {
    return fields.array + (item * fields.item_stride + component * fields.component_stride);
  }

  // One value as it is stored, with no factor.
  template <class T = double>
  HEALFFT_HD Complex<T> load(RealArray from, int64_t at, int32_t m) const {
    return is_real(m) ? Complex<T>{from.load<T>(at), 0} : from.load_complex<T>(at);
  }

  template <class Real = double>
  HEALFFT_HD void store(RealArray to, int64_t at, int32_t m, Complex<Real> value) const {
    if (is_real(m) && is_packed()) return to.store(at, value.re);
    to.store_complex(at, Complex<Real>{value.re, is_real(m) ? 0 : value.im});
  }

  AlmView from_item(int64_t item) const {
    AlmView view = *this;
    view.fields = fields.from_item(item);
    return view;
  }
};

// The coefficients of one m of one batch item, in a view of one spin. Parts that the conventions ignore load as zero
// and store as zero.
template <class Real>
class AlmColumn {
 public:
  HEALFFT_HD AlmColumn(const AlmView& view, int32_t item, int32_t column)
      : view_(view),
        first_(in_arithmetic<Real>(view.fields.array) + item * view.fields.item_stride),
        m_(view.layout.orders.m(column)),
        start_(view.layout.reals_per_element() * view.layout.index(m_, m_, column)),
        step_(view.layout.degree_step(m_ + 1, m_)) {}

  HEALFFT_HD int32_t m() const { return m_; }

  // Any l will do: it is zero outside the stored range.
  HEALFFT_HD ComplexPair<Real> load(int32_t l) const {
    if constexpr (kIsSingle<Real>) {
      return decode(l, fetch<float>(l));
    } else {
      return first_.is_float() ? decode(l, fetch<float>(l)) : decode(l, fetch<double>(l));
    }
  }

  // load() in two halves, so that many fetches can be in flight. T is the type of the stored reals.
  template <class T>
  HEALFFT_HD ComplexPair<T> fetch(int32_t l) const {
    const bool stored = is_stored(l);
    const bool has_imaginary = stored && (m_ != 0 || view_.layout.both_signs);
    const bool has_second = view_.packing == Packing::kPair || view_.packing == Packing::kComplex;
    const T* first = first_.at<T>(offset(stored ? l : m_));
    const T* second = view_.packing == Packing::kPair ? first + view_.fields.component_stride
                                                      : first - (has_second ? int64_t{4} * m_ : 0);
    return {{stored ? first[0] : 0, has_imaginary ? first[1] : 0},
            {has_second && stored ? second[0] : 0, has_second && has_imaginary ? second[1] : 0}};
  }

  template <class T>
  HEALFFT_HD ComplexPair<Real> decode(int32_t l, ComplexPair<T> fetched) const {
    if (!is_stored(l)) return {};
    auto pair = fetched.template as<Real>();
    if (view_.is_packed() && m_ != 0) pair = kRootTwo / 2 * pair;
    if (view_.packing == Packing::kComplex) {
      const Complex<Real> mirrored = parity_sign<Real>(m_) * conj(pair.second);
      const Real half = complex_sign() / 2;
      pair = {half * (pair.first + mirrored), half * over_i(pair.first - mirrored)};
    }
    return turned(filtered(pair, l), l, 1);
  }

  // m <= l <= lmax
  HEALFFT_HD void store(int32_t l, ComplexPair<Real> pair) const {
    write_pair(l, l < view_.abs_spin ? ComplexPair<Real>{} : filtered(turned(pair, l, -1), l));
  }

  // Zeroes the entries l < m, which only a dense layout has.
  template <class Team>
  HEALFFT_HD void clear_unused(Team team) const {
    if (view_.layout.kind == HEALFFT_ALM_DENSE) team.for_each(m_, [&](int32_t l) { write_pair(l, {}); });
  }

 private:
  static constexpr Real kRootTwo = std::numbers::sqrt2_v<Real>;

  // Of (l, m) within a component, in reals.
  HEALFFT_HD int64_t offset(int32_t l) const {
    const AlmLayout& layout = view_.layout;
    return layout.kind == HEALFFT_ALM_L_MAJOR ? 2 * (layout.before_row(l) + m_) : start_ + int64_t{l - m_} * step_;
  }

  HEALFFT_HD bool is_stored(int32_t l) const { return l >= greater(m_, view_.abs_spin) && l <= view_.layout.lmax; }
  HEALFFT_HD RealArray second() const { return first_ + view_.fields.component_stride; }
  HEALFFT_HD Real complex_sign() const { return view_.spin == 0 ? 1 : -1; }

  HEALFFT_HD ComplexPair<Real> filtered(ComplexPair<Real> pair, int32_t l) const {
    if (view_.factors != nullptr) {
      pair = {narrowed<Real>(view_.factors[l]) * pair.first,
              narrowed<Real>(view_.factors[l + view_.factor_stride]) * pair.second};
    }
    if (m_ == 0) pair.first.im = pair.second.im = 0;
    return pair;
  }

  // A sign of -1 gives the transpose.
  HEALFFT_HD ComplexPair<Real> turned(ComplexPair<Real> pair, int32_t l, Real sign) const {
    if (view_.wind_factors == nullptr) return pair;
    const Real factor = sign * narrowed<Real>(view_.wind_factors[l]);
    return {-factor * pair.second, factor * pair.first};
  }

  HEALFFT_HD void write_pair(int32_t l, ComplexPair<Real> pair) const {
    const int64_t at = offset(l);
    if (view_.packing == Packing::kComplex) {
      const Real sign = complex_sign();
      write(first_, at, sign * (pair.first + times_i(pair.second)));
      if (m_ > 0)
        write(first_, at - int64_t{4} * m_, sign * parity_sign<Real>(m_) * conj(pair.first - times_i(pair.second)));
      return;
    }
    write(first_, at, pair.first);
    if (view_.packing == Packing::kPair) write(second(), at, pair.second);
  }

  HEALFFT_HD void write(RealArray array, int64_t at, Complex<Real> value) const {
    view_.store(array, at, m_, view_.is_packed() && m_ != 0 ? kRootTwo * value : value);
  }

  const AlmView& view_;
  RealArray first_;
  int32_t m_;
  int64_t start_;  // offset(m)
  int32_t step_;
};

}  // namespace healfft::core
