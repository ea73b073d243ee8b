// The reference is checked against closed forms before anything is checked against it.
#include <gtest/gtest.h>

#include <cmath>

#include "reference/operators.h"
#include "reference/quadrature.h"
#include "support/sample_grids.h"

namespace healfft_test::reference {
namespace {

Real recurrence_value(int64_t l, int64_t m, int64_t spin, const Ring& ring) {
  Column column(l + 1);
  column[l] = 1;
  return Harmonics(l, m, spin).sum(ring, column).real();
}

TEST(Reference, RecurrenceMatchesWignersSum) {
  for (const int64_t spin : {0, 1, -1, 2, -2, 3, 6, -6, 10, 20, -20}) {
    for (const int64_t number : {1, 3, 4, 8, 10, 15}) {
      const Ring ring = ring_of(4, number);
      for (int64_t l = std::abs(spin); l <= std::abs(spin) + 4; ++l) {
        for (int64_t m = -l; m <= l; ++m) {
          ASSERT_LE(std::abs(recurrence_value(l, m, spin, ring) - closed_form_harmonic(l, m, spin, ring)),
                    l <= 10 ? 1e-16 : 1e-12)
              << "l " << l << ", m " << m << ", spin " << spin << ", ring " << number;
        }
      }
    }
  }
}

// The squares over all m sum to (2l + 1) / 4 pi, so a column lost to underflow would show.
TEST(Reference, HighDegreesObeyTheAdditionTheorem) {
  constexpr int64_t kDegree = 4096;
  Column column(kDegree + 1);
  column[kDegree] = 1;
  const std::array rings = {ring_of(2048, 1), ring_of(2048, 940), ring_of(16, 60)};
  std::array<Real, rings.size()> sums = {};
  for (int64_t m = 0; m <= kDegree; ++m) {
    const Harmonics harmonics(kDegree, m, 0);
    for (size_t r = 0; r < rings.size(); ++r) sums[r] += (m == 0 ? 1 : 2) * std::norm(harmonics.sum(rings[r], column));
  }
  for (const Real sum : sums) EXPECT_LE(std::abs(sum * 4 * kPi / (2 * kDegree + 1) - 1), 1e-12);
}

// The integral of cos(theta)^d sin(theta) is 2 / (d + 1) for even d. So many moments leave the weights no freedom.
TEST(Reference, WeightsIntegratePolynomials) {
  for (const int32_t kind : kNamedKinds) {
    const bool is_gauss = kind == HEALFFT_GRID_GAUSS_LEGENDRE || kind == HEALFFT_GRID_OCTAHEDRAL;
    for (const int64_t count : {2, 3, 4, 5, 16, 31}) {
      const int64_t moments = is_gauss ? 2 * count : count - (kind == HEALFFT_GRID_DRISCOLL_HEALY ? 1 : 0);
      for (int64_t degree = 0; degree < moments; ++degree) {
        Real sum = 0;
        for (int64_t ring = 0; ring < count; ++ring) {
          const Node node = node_of(kind, count, ring);
          sum += node.weight * std::pow(std::cos(node.theta), degree);
        }
        ASSERT_LE(std::abs(sum - (degree % 2 == 0 ? Real(2) / (degree + 1) : 0)), 1e-17)
            << "kind " << kind << ", " << count << " rings, degree " << degree;
      }
    }
  }
}

TEST(Reference, InterpolatedAnalysisUndoesSynthesis) {
  for (const int32_t kind : kInterpolatingKinds) {
    for (const int32_t spin : {0, 1, 2}) {
      const Spec spec = on_grid({.lmax = 12, .spin = spin}, named_grid(kind, fewest_rings(kind, 12), 25));
      const Values alm = random_alm(spec);
      const Values map = reference::apply(spec, Op::kInverse, alm);
      EXPECT_LE(relative_error(reference::apply(spec, Op::kForward, map), alm), 3e-16) << spec;
    }
  }
}

}  // namespace
}  // namespace healfft_test::reference
