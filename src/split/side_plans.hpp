// A rank's two plans: one for its rings at every order, and one for its orders on every ring.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/spectra/coefficient_operations.hpp"
#include "src/transform/order_side.hpp"
#include "src/transform/ring_side.hpp"

namespace healfft::core {

struct RingSidePlan final : Plan {
  explicit RingSidePlan(const PlanSpec& spec) : Plan(spec), side(*this) {}

  int64_t flops() const override { return side.flops(); }
  size_t scratch_bytes(int32_t items) const { return side.scratch_bytes(items); }

  RingSide side;
};

struct OrderSidePlan final : Plan {
  explicit OrderSidePlan(const PlanSpec& spec) : Plan(spec), side(*this), operations(*this) {}

  int64_t flops() const override { return side.flops(); }
  size_t scratch_bytes(int32_t items) const { return side.scratch_bytes(items, ModeStorage::kByRing); }

  OrderSide side;
  CoefficientOperations operations;
};

}  // namespace healfft::core
