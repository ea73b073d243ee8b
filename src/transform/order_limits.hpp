// A grid's rules on which orders each ring keeps: ALIASES_DROPPED and `mmaxes`. They act on ring modes, next to the
// FFT.
#pragma once

#include <cstdint>

#include "src/transform/pass.hpp"

namespace healfft::core {

struct LimitedRing;

class OrderLimits {
 public:
  OrderLimits(Plan& plan, const Kernels<GridKernel>& kernels);

  bool change_any_mode() const { return ring_count_ > 0; }

  // Does nothing unless they change a mode. If the plan owns its modes, `to` is `from`, and only changes are written.
  void apply(const Pass& pass, const Fields& from, const Fields& to, Weighting weighting) const;

 private:
  const Kernels<GridKernel>& kernels_;
  const LimitedRing* rings_ = nullptr;
  int32_t ring_count_ = 0;
  int32_t most_columns_ = 0;
};

}  // namespace healfft::core
