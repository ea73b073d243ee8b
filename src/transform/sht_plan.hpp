// Between maps and coefficients, with iterations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "src/legendre/lowpass.hpp"
#include "src/transform/two_stage_plan.hpp"

namespace healfft::core {

class ShtPlan final : public TwoStagePlan {
 public:
  explicit ShtPlan(const PlanSpec& spec);

  Paths paths(int32_t items) const override;
  int32_t items_per_pass(const healfft_call& /*call*/) const override { return items_per_pass_; }
  PassArrays take_arrays(const healfft_call& call, int32_t items, Carver& carver) const override;
  void synthesize(const Pass& pass, const healfft_call& call, const AlmViews& alm, const MapView& maps) const override;
  void synthesize_adjoint(const Pass& pass, const healfft_call& call, const MapView& maps,
                          const AlmViews& alm) const override;

 private:
  struct LowpassArrays;

  size_t pass_workspace_bytes(const healfft_call& call, int32_t items) const override;
  void run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const override;

  std::unique_ptr<Lowpass> lowpass_;  // null if it iterates with Legendre passes
  int32_t items_per_pass_;
};

}  // namespace healfft::core
