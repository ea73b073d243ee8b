// The order in which an SHT's operators use its two sides, whether one plan has both or ranks share them. Each sequence
// is written from the order side, and reaches the rings through `sides`:
//
//   on_orders(work)              calls work(order side, pass), if there is such a side here
//   modes()                      the memory of that pass's modes
//   read_maps(operation)         leaves the ring FFT of the maps in modes()
//   write_maps(modes, operation) the way back, from any modes of the order side
//   alias(modes, mmax)           RingSide::alias, for any modes of the order side
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "src/base/profiler_range.hpp"
#include "src/transform/iteration.hpp"
#include "src/transform/order_side.hpp"
#include "src/transform/transform_plan.hpp"

namespace healfft::core {

constexpr int32_t kEveryOrder = std::numeric_limits<int32_t>::max();

// refine() works on modes() between the two sides, and returns where it leaves the modes.
template <class Sides, class Refine>
void run_sht(const Sides& sides, const Operation& operation, Refine refine) {
  const Weighting weighting = weighting_of(operation.op);
  if (runs_forward(operation.op)) {
    sides.read_maps(operation);
    std::byte* modes = refine();
    sides.on_orders([&](const OrderSide& orders, const Pass& pass) {
      orders.to_alm(pass, pass.modes_at(modes), operation.alm(pass.plan), weighting);
    });
  } else {
    sides.on_orders([&](const OrderSide& orders, const Pass& pass) {
      orders.to_modes(pass, operation.alm(pass.plan), pass.modes(), weighting);
    });
    sides.write_maps(refine(), operation);
  }
}

// An operator with no iterations.
template <class Sides>
void run_sht(const Sides& sides, const Operation& operation) {
  run_sht(sides, operation, [&] { return sides.modes(); });
}

// An analysis, or its adjoint, whose iterations run between ring modes.
template <class Sides>
void iterate_with_lowpass(const Sides& sides, const Operation& operation, const LowpassIteration& iteration) {
  const bool is_adjoint = !runs_forward(operation.op);
  run_sht(sides, operation, [&] {
    const ProfilerRange range("low-pass");
    sides.on_orders([&](const OrderSide& /*orders*/, const Pass& pass) { iteration.start(pass, is_adjoint); });
    if (is_adjoint) sides.alias(sides.modes(), iteration.mmax);
    std::byte* estimate = sides.modes();
    for (int64_t left = operation.call.iterations; left > 0; --left) {
      std::byte* next = left % 2 == 1 ? iteration.refined_modes : iteration.spare_modes;
      sides.on_orders(
          [&](const OrderSide& /*orders*/, const Pass& pass) { iteration.step(pass, estimate, next, is_adjoint); });
      if (left > 1 || !is_adjoint) sides.alias(next, iteration.mmax);  // The inverse FFT does the last fold itself.
      estimate = next;
    }
    sides.on_orders([&](const OrderSide& /*orders*/, const Pass& pass) { iteration.finish(pass); });
    return estimate;
  });
}

// The same with two Legendre passes for each iteration. It starts at x = x0 and repeats x += x0 - S^T W S x. Both
// analysis and its adjoint are this polynomial in S^T W S, on one side or the other of a single transform.
template <class Sides>
void iterate_with_legendre_passes(const Sides& sides, const Operation& operation, const LegendreIteration& iteration) {
  const bool is_adjoint = !runs_forward(operation.op);
  if (!is_adjoint) sides.read_maps(operation);
  sides.on_orders([&](const OrderSide& orders, const Pass& pass) {
    if (is_adjoint) return iteration.copy(pass, operation.alm(pass.plan), iteration.first(pass));
    orders.to_alm(pass, pass.modes(), iteration.first(pass), Weighting::kQuadrature);
  });
  for (int64_t step = 0; step < operation.call.iterations; ++step) {
    // The interpolation that the quadrature may have does not commute with aliasing.
    sides.on_orders([&](const OrderSide& orders, const Pass& pass) {
      orders.to_modes(pass, step == 0 ? iteration.first(pass) : iteration.latest(pass), pass.modes(), Weighting::kNone);
      if (is_adjoint) orders.interpolate(pass, pass.modes(), pass.modes());
    });
    sides.alias(sides.modes(), kEveryOrder);
    sides.on_orders([&](const OrderSide& orders, const Pass& pass) {
      if (!is_adjoint) orders.interpolate(pass, pass.modes(), pass.modes());
      iteration.correct(orders, pass, step == 0);
    });
  }
  sides.on_orders([&](const OrderSide& orders, const Pass& pass) {
    if (!is_adjoint) return iteration.copy(pass, iteration.latest(pass), operation.alm(pass.plan));
    orders.to_modes(pass, iteration.latest(pass), pass.modes(), Weighting::kQuadrature);
  });
  if (is_adjoint) sides.write_maps(sides.modes(), operation);
}

}  // namespace healfft::core
