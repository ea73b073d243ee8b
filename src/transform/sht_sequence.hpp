// The order in which an SHT's operators use its stages, whether one plan has both or ranks share them.
#pragma once

#include <cstdint>

#include "src/transform/operators.hpp"
#include "src/transform/pass.hpp"

namespace healfft::core {

// The stages may have a pass each, so `sides` gives these:
//
//   on_rings(work), on_orders(work)   call work(pass) with the ring stage's pass, or the Legendre stage's, if any
//   to_orders(), to_rings()           take the modes from one of the two to the other
template <class Sides>
void run_sht(const Sides& sides, const Operation& operation) {
  const int64_t iterations = is_analysis(operation.op) ? operation.call.iterations : 0;
  const Weighting weighting = weighting_of(operation.op);

  // With x0 in first_estimate(), starts at x = x0 and repeats x += x0 - S^T W S x, which leaves x in estimate().
  // Both analysis and its adjoint are this polynomial in S^T W S, on one side or the other of a single transform.
  const auto refine = [&] {
    for (int64_t iteration = 0; iteration < iterations; ++iteration) {
      const bool first = iteration == 0;
      sides.on_orders([&](const Pass& pass) {
        pass.alm_to_modes(first ? pass.first_estimate() : pass.estimate(), pass.modes(), Weighting::kNone);
      });
      sides.to_rings();
      sides.on_rings([&](const Pass& pass) { pass.prepare_correction(!runs_forward(operation.op)); });
      sides.to_orders();
      sides.on_orders([&](const Pass& pass) { pass.correct_estimate(first); });
    }
  };

  if (runs_forward(operation.op)) {
    sides.on_rings([&](const Pass& pass) { pass.maps_to_modes(operation.maps(pass.plan()), pass.modes()); });
    sides.to_orders();
    sides.on_orders([&](const Pass& pass) {
      pass.modes_to_alm(pass.modes(), iterations > 0 ? pass.first_estimate() : operation.alm(pass.plan()), weighting);
    });
    refine();
    sides.on_orders([&](const Pass& pass) {
      if (iterations > 0) pass.copy_alm(pass.estimate(), operation.alm(pass.plan()));
    });
  } else {
    sides.on_orders([&](const Pass& pass) {
      if (iterations > 0) pass.copy_alm(operation.alm(pass.plan()), pass.first_estimate());
    });
    refine();
    sides.on_orders([&](const Pass& pass) {
      pass.alm_to_modes(iterations > 0 ? pass.estimate() : operation.alm(pass.plan()), pass.modes(), weighting);
    });
    sides.to_rings();
    sides.on_rings([&](const Pass& pass) { pass.modes_to_maps(pass.modes(), operation.maps(pass.plan())); });
  }
}

}  // namespace healfft::core
