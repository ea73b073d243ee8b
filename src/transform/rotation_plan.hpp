// Rotates coefficients: a synthesis at the turned pixels of a Gauss-Legendre grid, then that grid's exact analysis.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/base/angle.hpp"
#include "src/transform/points_plan.hpp"
#include "src/transform/sht_plan.hpp"

namespace healfft::core {

struct EulerAngles {
  Angle psi;
  Angle theta;
  Angle phi;
};

class RotationPlan final : public Plan {
 public:
  explicit RotationPlan(const PlanSpec& spec);

  size_t plan_bytes() const override { return Plan::plan_bytes() + at_points_.plan_bytes() + on_grid_.plan_bytes(); }
  int64_t flops() const override { return (at_points_.flops() + on_grid_.flops()) * shapes().alm.components; }
  size_t workspace_bytes(const healfft_call& call) const override;

  void rotate(healfft_stream stream, const EulerAngles& angles, const void* in, void* out,
              const healfft_call& call) const;

 private:
  struct Arrays;

  void turn_about_z(healfft_stream stream, const EulerAngles& angles, const AlmView& from, const AlmView& to,
                    const healfft_call& call) const;
  void place_points(healfft_stream stream, const EulerAngles& angles, const Arrays& arrays) const;
  void rotate_items(healfft_stream stream, Angle tilt, const AlmView& from, const AlmView& to, int32_t items,
                    const Arrays& arrays) const;

  LoadedKernels<RotationKernel> kernels_;
  PointsPlan at_points_;  // both take one component as an item
  ShtPlan on_grid_;
};

}  // namespace healfft::core
