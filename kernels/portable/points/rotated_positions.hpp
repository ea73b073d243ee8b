// Where a rotated field takes the value of each pixel of a grid from.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/angle.hpp"
#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/ring.hpp"

namespace healfft::core {

// Undoes three turns: about z by phi, about y by theta, and about z by psi.
struct RotatedPositions {
  static constexpr int32_t kSpan = 256;

  const RingAngles* angles;
  RowTasks<kSpan> rings;  // of one length, packed, with phi0 = 0
  Angle psi;
  Angle theta;
  Angle phi;
  RealArray positions;

  Tasks tasks() const { return {rings.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int32_t ring = rings.row(task);
    const RingAngles at = angles[ring];
    const ComplexDouble undo_psi = conj(psi.phase());
    const ComplexDouble undo_theta = conj(theta.phase());
    const ComplexDouble undo_phi = conj(phi.phase());
    rings.for_each(team, task, rings.length, [&](int32_t j) {
      const ComplexDouble level = at.sine * (half_turns(2 * j, rings.length) * undo_phi);  // x + i y
      const ComplexDouble upright = ComplexDouble{at.cosine, level.re} * undo_theta;       // z + i x
      const ComplexDouble turned = ComplexDouble{upright.im, level.im} * undo_psi;
      const double sine = std::sqrt(turned.re * turned.re + turned.im * turned.im);
      positions.store_complex(2 * (int64_t{ring} * rings.length + j),
                              ComplexDouble{std::atan2(sine, upright.re), std::atan2(turned.im, turned.re)});
    });
  }
};

}  // namespace healfft::core
