// The two kinds of plan whose ring modes are the caller's.
#pragma once

#include <cstdint>

#include "src/transform/order_side.hpp"
#include "src/transform/ring_side.hpp"
#include "src/transform/transform_plan.hpp"

namespace healfft::core {

class OneStagePlan : public TransformPlan {
 protected:
  explicit OneStagePlan(const PlanSpec& spec);

  // Calls stage(modes) with the caller's. A stage sees complex ones as those of two real fields, in the pass's own.
  template <class Stage>
  void with_real_modes(const Pass& pass, const Batch& modes, int64_t first_item, bool writing, Stage stage) const;

 private:
  LoadedKernels<GridKernel> kernels_;
};

class RingFftPlan final : public OneStagePlan {
 public:
  explicit RingFftPlan(const PlanSpec& spec);

  int64_t flops() const override { return rings_.flops(); }
  Paths paths(int32_t items) const override;
  int32_t items_per_pass(const healfft_call& /*call*/) const override { return items_per_pass_; }
  PassArrays take_arrays(const healfft_call& call, int32_t items, Carver& carver) const override;

 private:
  void run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const override;

  RingSide rings_;
  int32_t items_per_pass_;
};

class LegendrePlan final : public OneStagePlan {
 public:
  explicit LegendrePlan(const PlanSpec& spec);

  int64_t flops() const override { return orders_.flops(); }
  Paths paths(int32_t items) const override;
  int32_t items_per_pass(const healfft_call& /*call*/) const override { return items_per_pass_; }
  PassArrays take_arrays(const healfft_call& call, int32_t items, Carver& carver) const override;

 private:
  void run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const override;

  OrderSide orders_;
  int32_t items_per_pass_;
};

}  // namespace healfft::core
