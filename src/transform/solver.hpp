// Damped least-squares analysis by conjugate gradients on the normal equations (CGLS). Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/transform/two_stage_plan.hpp"

namespace healfft::core {

// The plans that give the solver's arrays their shapes. A rank of a split plan may have no maps, or no coefficients.
struct SolverPlans {
  const Plan& whole;
  const VectorAlgebra& vectors;
  const Plan* of_maps;
  const Plan* of_coefficients;
};

// What the solver inverts, for one item. Ranks make the same calls of it, since only totals steer the solver.
class Synthesis {
 public:
  virtual ~Synthesis() = default;

  virtual void apply(const AlmViews& alm, const MapView& maps) const = 0;
  virtual void apply_adjoint(const MapView& maps, const AlmViews& alm) const = 0;
  virtual long double total_over_ranks(long double own) const { return own; }
  // Throws if another rank has failed.
  virtual void check_ranks() const {}
};

struct SolveJob {
  healfft_stream stream;
  const void* map;
  void* alm;
  const healfft_call& call;
  const healfft_solve_options& options;
  int64_t first_item;             // from which the monitor and `reports` count
  healfft_solve_report* reports;  // may be null
};

// The solver's own part of a workspace, after the synthesis has taken its.
void reserve_solver_arrays(const SolverPlans& plans, const healfft_call& call, Carver& carver);
void solve(const SolverPlans& plans, const Synthesis& synthesis, const SolveJob& job, Carver& carver);

// In one process.
size_t solve_workspace_bytes(const TwoStagePlan& plan, const healfft_call& call);
void solve(const TwoStagePlan& plan, const SolveJob& job);

}  // namespace healfft::core
