// The colatitudes and weights of the named grids, from their definitions, in long double.
#pragma once

#include "reference/grid.h"

namespace healfft_test::reference {

struct Node {
  Real theta;
  Real weight;  // in the integral of f(theta) sin(theta) from 0 to pi
};

// Ring 0 ... count - 1 of a named kind. It takes time in proportion to `count`.
Node node_of(int32_t kind, int64_t count, int64_t ring);

// The rings of an equiangular grid among `points` equal steps around a whole meridian circle.
struct Circle {
  int64_t points;
  int64_t first_half_step;

  int64_t half_steps(int64_t ring) const { return first_half_step + 2 * ring; }
  Real theta(int64_t ring) const { return kPi * half_steps(ring) / points; }
  bool is_pole(int64_t ring) const { return half_steps(ring) % points == 0; }
};
Circle circle_of(int32_t kind, int64_t count);

}  // namespace healfft_test::reference
