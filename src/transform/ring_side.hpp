// The half of a transform that works ring by ring: between maps and ring modes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "src/grid/ring_stage.hpp"
#include "src/transform/order_limits.hpp"
#include "src/transform/pass.hpp"

namespace healfft::core {

class RingSide {
 public:
  explicit RingSide(Plan& plan);

  size_t scratch_bytes(int32_t items) const { return stage_->scratch_bytes(items * plan_.spec().real_fields()); }
  // Of the workspace, for the choice of a pass's items.
  size_t item_bytes() const { return mode_bytes(plan_, 1, ModeStorage::kByRing); }
  int64_t flops() const;
  void describe(Paths& paths) const { stage_->describe(paths); }

  // If so, the next two change the pass's own modes, which a pass must have even if `modes` are the caller's.
  bool drops_orders() const { return limits_.change_any_mode(); }

  // `weighting` is that of the operator, on which the factor of a ring's highest order may depend.
  void to_modes(const Pass& pass, const MapView& maps, const Fields& modes, Weighting weighting = Weighting::kNone,
                RingScale scale = RingScale::kNone) const;
  void to_maps(const Pass& pass, const Fields& modes, const MapView& maps, Weighting weighting = Weighting::kNone,
               RingScale scale = RingScale::kNone) const;
  // In place, what a trip to maps and back would do to the modes, if there were only those up to `mmax`.
  void alias(const Pass& pass, const Fields& modes, int32_t mmax) const;

 private:
  Fields writable(const Pass& pass, const Fields& modes) const;

  const Plan& plan_;
  LoadedKernels<GridKernel> kernels_;
  std::unique_ptr<RingStage> stage_;
  OrderLimits limits_;
};

}  // namespace healfft::core
