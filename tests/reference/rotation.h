// Rotation of coefficients by Wigner's D matrices, and of points by products of vectors, in long double.
#pragma once

#include "reference/grid.h"
#include "support/call.h"
#include "support/values.h"

namespace healfft_test::reference {

using Vector = std::array<Real, 3>;

Real dot(const Vector& first, const Vector& second);
Real distance(const Vector& first, const Vector& second);
// first_factor * first + second_factor * second
Vector mix(Real first_factor, const Vector& first, Real second_factor, const Vector& second);

// A point, and the two directions against which a field with spin is measured there.
struct Frame {
  Vector out;
  Vector south;
  Vector east;

  static Frame at(Real theta, Real phi);
  // By the right-hand rule, about a unit vector.
  Frame turned(const Vector& axis, Real angle) const;
  // Carried along the great circle that leaves in this direction, by its length.
  Frame deflected(Real along_theta, Real along_phi) const;
  Real theta() const;
  Real phi() const;
};

// Of each of the plan's pixels, in its ordering. A hole's is zero.
std::vector<Frame> pixel_frames(const Spec& spec);

// Where a rotation takes each point.
PointList rotated(const PointList& points, const EulerAngles& angles);
// One item: out_lm = sum over n of exp(-i m phi) d^l_mn(theta) exp(-i n psi) in_ln.
Values rotated(const Spec& spec, View alm, const EulerAngles& angles);

}  // namespace healfft_test::reference
