// What SHT and points plans share: both sides, and a synthesis that the solver can invert.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "src/transform/order_side.hpp"
#include "src/transform/ring_side.hpp"
#include "src/transform/transform_plan.hpp"
#include "src/transform/vector_algebra.hpp"

namespace healfft::core {

class TwoStagePlan : public TransformPlan {
 public:
  const RingSide& rings() const { return rings_; }
  const OrderSide& orders() const { return orders_; }
  const VectorAlgebra& vectors() const { return vectors_; }

  int64_t flops() const final { return rings_.flops() + orders_.flops(); }

  Paths paths(int32_t items) const override {
    Paths paths;
    rings_.describe(paths);
    orders_.describe(items, paths);
    return paths;
  }

  // The pass has the arrays of take_arrays() for this call.
  virtual void synthesize(const Pass& pass, const healfft_call& call, const AlmViews& alm,
                          const MapView& maps) const = 0;
  virtual void synthesize_adjoint(const Pass& pass, const healfft_call& call, const MapView& maps,
                                  const AlmViews& alm) const = 0;

 protected:
  explicit TwoStagePlan(const PlanSpec& spec) : TransformPlan(spec), rings_(*this), orders_(*this), vectors_(*this) {}

  // The sides take turns in it.
  size_t scratch_bytes(int32_t items, ModeStorage storage) const {
    return std::max(rings_.scratch_bytes(items), orders_.scratch_bytes(items, storage));
  }

 private:
  RingSide rings_;
  OrderSide orders_;
  VectorAlgebra vectors_;
};

}  // namespace healfft::core
