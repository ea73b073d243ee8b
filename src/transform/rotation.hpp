// Rotates coefficients: a synthesis at the turned pixels of a Gauss-Legendre grid, then that grid's exact analysis.
#pragma once

#include <cstddef>

#include "src/transform/plan.hpp"

namespace healfft::core {

struct EulerAngles {
  double psi;
  double theta;
  double phi;
};

class Rotation {
 public:
  // `whole` has the caller's coefficients, and must outlast this.
  explicit Rotation(const Plan& whole);

  size_t plan_bytes() const { return at_points_.backend().plan_bytes() + on_grid_.backend().plan_bytes(); }
  int64_t flops() const { return (at_points_.flops() + on_grid_.flops()) * whole_.shapes().alm.components; }
  size_t workspace_bytes(const healfft_call& call) const;
  void apply(healfft_stream stream, const EulerAngles& angles, const void* in, void* out,
             const healfft_call& call) const;

 private:
  struct Arrays;

  const Plan& whole_;
  Plan at_points_;  // both take one component as an item
  Plan on_grid_;
};

}  // namespace healfft::core
