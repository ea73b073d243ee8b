#include "reference/interpolation.h"

#include <algorithm>
#include <cmath>

#include "reference/quadrature.h"

namespace healfft_test::reference {
namespace {

bool is_11_smooth(int64_t number) {
  for (const int64_t prime : {2, 3, 5, 7, 11}) {
    while (number % prime == 0) number /= prime;
  }
  return number == 1;
}

// K
int64_t highest_frequency(const Spec& spec) {
  int64_t half = spec.lmax + 1;
  while (!is_11_smooth(half)) ++half;
  return 2 * half;
}

// cos(k theta) or sin(k theta) on a circle's rings, times a share. A ring also stands for its image, but on a pole.
class Waves {
 public:
  Waves(const Circle& circle, bool counts_images) : circle_(circle), counts_images_(counts_images) {
    for (int64_t i = 0; i < 2 * circle.points; ++i) table_.push_back(std::polar(Real(1), kPi * i / circle.points));
  }

  // Calls visit(k, value) for k = 0 ... count - 1.
  template <class Visit>
  void along_frequencies(int64_t ring, bool is_odd, int64_t count, Visit visit) const {
    const Real share = counts_images_ && !circle_.is_pole(ring) ? 2 : 1;
    const int64_t period = std::ssize(table_);
    for (int64_t k = 0, at = 0; k < count; ++k) {
      visit(k, share * (is_odd ? table_[at].imag() : table_[at].real()));
      at += circle_.half_steps(ring);
      if (at >= period) at -= period;
    }
  }

 private:
  Circle circle_;
  bool counts_images_;
  std::vector<Complex> table_;
};

// The operator is (fine waves) diag(gains) (own waves)^T, so swapping the two gives its adjoint.
void through_series(const Spec& spec, bool from_own, const Modes& from, Modes& to) {
  const Circle own = circle_of(spec.grid->kind, spec.grid->ring_count);
  const int64_t top = highest_frequency(spec);
  const Waves own_waves(own, true);
  const Waves fine_waves(circle_of(HEALFFT_GRID_CLENSHAW_CURTIS, top + 1), false);
  std::vector<Real> gains;
  for (int64_t k = 0; k <= std::min(top, own.points / 2); ++k) {
    gains.push_back(Real(k == 0 || 2 * k == own.points || k == top ? 1 : 2) / own.points);
  }
  for (int64_t component = 0; component < from.components; ++component) {
    for (size_t order = 0; order < from.orders.size(); ++order) {
      const bool is_odd = (from.orders[order] + spec.spin) % 2 != 0;
      std::vector<Complex> series(gains.size());
      for (size_t r = 0; r < from.rings.size(); ++r) {
        const Complex mode = from.at(component, r, order);
        (from_own ? own_waves : fine_waves)
            .along_frequencies(from.rings[r] - 1, is_odd, std::ssize(series),
                               [&](int64_t k, Real wave) { series[k] += wave * mode; });
      }
      for (size_t k = 0; k < series.size(); ++k) series[k] *= gains[k];
      for (size_t r = 0; r < to.rings.size(); ++r) {
        Complex sum = 0;
        (from_own ? fine_waves : own_waves)
            .along_frequencies(to.rings[r] - 1, is_odd, std::ssize(series),
                               [&](int64_t k, Real wave) { sum += wave * series[k]; });
        to.at(component, r, order) += sum;
      }
    }
  }
}

}  // namespace

bool interpolates(const Spec& spec) {
  if (spec.grid == nullptr || spec.transform == HEALFFT_TRANSFORM_RING_FFT) return false;
  const Grid& grid = spec.grid->fields;
  if (grid.quadrature != HEALFFT_QUADRATURE_AUTO) return grid.quadrature == HEALFFT_QUADRATURE_INTERPOLATED;
  const bool has_both_poles = grid.kind == HEALFFT_GRID_CLENSHAW_CURTIS;
  const bool closes_circle = has_both_poles || grid.kind == HEALFFT_GRID_FEJER_1 ||
                             grid.kind == HEALFFT_GRID_MCEWEN_WIAUX || grid.kind == HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED;
  const bool has_one_length = std::ranges::all_of(grid.lengths, [&](int64_t n) { return n == grid.lengths.front(); });
  return closes_circle && has_one_length && grid.weights.empty() &&
         grid.ring_count >= spec.lmax + (has_both_poles ? 2 : 1) && grid.ring_count < 2 * spec.lmax + 2;
}

Spec integration_spec(const Spec& spec) {
  Spec fine = spec;
  fine.grid = kept({.kind = HEALFFT_GRID_CLENSHAW_CURTIS,
                    .ring_count = highest_frequency(spec) + 1,
                    .ring_length = spec.grid->fields.length_of(0),
                    .quadrature = HEALFFT_QUADRATURE_WEIGHTS});
  return fine;
}

void interpolate(const Spec& spec, const Modes& own, Modes& fine) { through_series(spec, true, own, fine); }
void interpolate_adjoint(const Spec& spec, const Modes& fine, Modes& own) { through_series(spec, false, fine, own); }

}  // namespace healfft_test::reference
