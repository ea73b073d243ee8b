#include "reference/coupling.h"

#include <algorithm>
#include <cmath>

namespace healfft_test::reference {
namespace {

// A purified field has the sum of three symbols that NaMaster defines.
std::vector<Real> field_symbols(int64_t l1, int64_t l2, int32_t spin, int32_t mask_spin, bool is_pure) {
  std::vector<Real> symbols = three_j(l1, l2, spin + mask_spin, -spin);
  if (!is_pure || l1 < 2) return symbols;
  const std::vector<Real> one = three_j(l1, l2, 1, -2);
  const std::vector<Real> two = three_j(l1, l2, 0, -2);
  const auto row = static_cast<Real>(l1);
  for (size_t i = 1; i < symbols.size(); ++i) {
    const auto l = static_cast<Real>(i);
    symbols[i] += 2 * std::sqrt(l * (l + 1) / ((row + 2) * (row - 1))) * one[i] +
                  std::sqrt((l + 2) * (l + 1) * l * (l - 1) / ((row + 2) * (row + 1) * row * (row - 1))) * two[i];
  }
  return symbols;
}

}  // namespace

// Schulten and Gordon's recurrence in l, downwards. It is stable enough for small orders.
std::vector<Real> three_j(int64_t l1, int64_t l2, int64_t m1, int64_t m2) {
  std::vector<Real> symbols(l1 + l2 + 2);
  const int64_t m = -m1 - m2;
  const int64_t lowest = std::max(std::abs(l1 - l2), std::abs(m));
  if (std::abs(m1) <= l1 && std::abs(m2) <= l2) {
    const auto link = [&](int64_t l) {
      return std::sqrt(static_cast<Real>(l * l - (l1 - l2) * (l1 - l2)) *
                       static_cast<Real>((l1 + l2 + 1) * (l1 + l2 + 1) - l * l) * static_cast<Real>(l * l - m * m));
    };
    symbols[l1 + l2] = (l1 - l2 - m) % 2 == 0 ? 1 : -1;
    for (int64_t l = l1 + l2; l > lowest; --l) {
      const auto centre =
          static_cast<Real>((2 * l + 1) * (m * (l2 * (l2 + 1) - l1 * (l1 + 1)) + l * (l + 1) * (m2 - m1)));
      symbols[l - 1] = -(centre * symbols[l] + l * link(l + 1) * symbols[l + 1]) / ((l + 1) * link(l));
    }
    Real total = 0;
    for (int64_t l = lowest; l <= l1 + l2; ++l) total += (2 * l + 1) * symbols[l] * symbols[l];
    const Real norm = std::sqrt(total);
    for (Real& symbol : symbols) symbol /= norm;
  }
  symbols.pop_back();
  return symbols;
}

Real coupling(const healfft_coupling_form& form, View spectrum, int64_t l1, int64_t l2) {
  const std::vector<Real> first = field_symbols(l1, l2, form.spin1, form.mask_spin1, form.pure1 != 0);
  const std::vector<Real> second = field_symbols(l1, l2, form.spin2, form.mask_spin2, form.pure2 != 0);
  Real sum = 0;
  for (int64_t l = 0; l < std::min(std::ssize(first), std::ssize(spectrum)); ++l) {
    const bool is_odd = (l1 + l2 + l) % 2 != 0;
    if (form.parity != (is_odd ? HEALFFT_PARITY_EVEN : HEALFFT_PARITY_ODD))
      sum += (2 * l + 1) * static_cast<Real>(spectrum[l]) * first[l] * second[l];
  }
  return sum / (4 * kPi);
}

NearestZero::NearestZero(int64_t nside, View mask) {
  for (int64_t number = 1; number < 4 * nside; ++number) {
    const Ring ring = ring_of(nside, number);
    for (int64_t j = 0; j < ring.pixel_count; ++j) {
      const auto phi = static_cast<double>(ring.phi(j));
      const auto sine = static_cast<double>(ring.sin_theta());
      centres_.push_back({sine * std::cos(phi), sine * std::sin(phi), static_cast<double>(ring.cos_theta)});
      if (mask[ring.first_pixel + j] <= 0) zeros_.push_back(centres_.back());
    }
  }
}

double NearestZero::versine(int64_t pixel) const {
  const auto [x, y, z] = centres_[pixel];
  double least = HUGE_VAL;
  for (const auto& zero : zeros_) {
    least =
        std::min(least, (zero[0] - x) * (zero[0] - x) + (zero[1] - y) * (zero[1] - y) + (zero[2] - z) * (zero[2] - z));
  }
  return least / 2;
}

Real taper(int32_t kind, Real radius, Real versine) {
  const Real x = std::sqrt(versine / (1 - std::cos(radius)));
  if (!(x < 1)) return 1;
  return kind == HEALFFT_TAPER_C1 ? x - std::sin(2 * kPi * x) / (2 * kPi) : (1 - std::cos(kPi * x)) / 2;
}

}  // namespace healfft_test::reference
