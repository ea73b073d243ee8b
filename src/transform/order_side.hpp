// The half of a transform that works order by order: between ring modes and coefficients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "src/grid/meridian_stage.hpp"
#include "src/transform/pass.hpp"

namespace healfft::core {

class OrderSide {
 public:
  explicit OrderSide(Plan& plan);

  // How it stores ring modes that are the plan's own, unless the low-pass is to work on them.
  ModeStorage quickest_storage() const { return legendre_->quickest_storage(); }
  size_t scratch_bytes(int32_t items, ModeStorage storage) const;
  // Of the workspace, for the choice of a pass's items.
  size_t item_bytes() const;
  int64_t multiply_adds() const { return legendre_->multiply_adds(); }
  int64_t flops() const { return 2 * multiply_adds(); }
  void describe(int32_t items, Paths& paths) const;

  // Whether the quadrature is interpolated. These two then go by way of the pass's own modes to apply it.
  bool interpolates() const { return meridian_ != nullptr; }
  void to_alm(const Pass& pass, const Fields& modes, const AlmViews& alm, Weighting weighting) const;
  void to_modes(const Pass& pass, const AlmViews& alm, const Fields& modes, Weighting weighting) const;
  // Only that interpolation, if there is one. `to` may be `from`.
  void interpolate(const Pass& pass, const Fields& from, const Fields& to) const;

 private:
  const Plan& plan_;
  std::unique_ptr<LegendreStage> legendre_;
  std::unique_ptr<MeridianStage> meridian_;
};

}  // namespace healfft::core
