// The arrays and the steps of the two ways to iterate an analysis; sht_sequence.hpp puts the steps in order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/legendre/lowpass.hpp"
#include "src/transform/order_side.hpp"
#include "src/transform/vector_algebra.hpp"

namespace healfft::core {

// The first estimate of the coefficients, and the latest.
struct LegendreIteration {
  static LegendreIteration take(const Plan& plan, const VectorAlgebra& vectors, int32_t items, Carver& carver);

  AlmViews first(const Pass& pass) const;
  AlmViews latest(const Pass& pass) const;
  void copy(const Pass& pass, const AlmViews& from, const AlmViews& to) const;
  // Adds the first estimate to the latest, or to itself the first time, and subtracts the analysis of the pass's modes.
  void correct(const OrderSide& orders, const Pass& pass, bool is_first) const;

  const VectorAlgebra* vectors = nullptr;
  std::byte* first_estimate = nullptr;
  std::byte* latest_estimate = nullptr;
};

// Estimates of the ring modes, which are stored by ring. They alternate, and the last lies in `refined_modes`.
struct LowpassIteration {
  // What it takes from `meanwhile` is free again after the last step.
  static LowpassIteration take(const Plan& plan, const Lowpass& lowpass, int32_t items, Carver& carver,
                               Carver& meanwhile);

  void start(const Pass& pass, bool is_adjoint) const { lowpass->fill_tables(pass.stream, tables, is_adjoint); }
  // Lowpass::iterate, which starts from the pass's modes.
  void step(const Pass& pass, std::byte* estimate, std::byte* next, bool is_adjoint) const;
  // Completes the refined modes with the pass's settled orders.
  void finish(const Pass& pass) const;

  const Lowpass* lowpass = nullptr;
  int32_t mmax = 0;  // of the orders that are not settled
  std::byte* refined_modes = nullptr;
  std::byte* spare_modes = nullptr;
  Lowpass::Arrays tables;
};

}  // namespace healfft::core
