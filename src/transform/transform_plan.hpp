// The four operators, and what the kinds of plan that have them share. Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/transform/pass.hpp"
#include "src/transform/views.hpp"

namespace healfft::core {

enum class Operator { kForward, kInverse, kForwardAdjoint, kInverseAdjoint };

// Whether the operator reads healfft_forward's input array, rather than writes it.
constexpr bool runs_forward(Operator op) { return op == Operator::kForward || op == Operator::kInverseAdjoint; }

// healfft_forward and its adjoint carry the quadrature weights, the iterations and the forward norm.
constexpr bool is_analysis(Operator op) { return op == Operator::kForward || op == Operator::kForwardAdjoint; }

constexpr Weighting weighting_of(Operator op) { return is_analysis(op) ? Weighting::kQuadrature : Weighting::kNone; }

// A call of an operator, from one batch item on.
struct Operation {
  Operation(Operator which, const void* in, void* out, const healfft_call& options);

  MapView maps(const Plan& plan) const;
  AlmViews alm(const Plan& plan) const;
  Weighting weighting() const { return weighting_of(op); }
  bool iterates() const { return is_analysis(op) && call.iterations > 0; }

  Operator op;
  const healfft_call& call;
  // In a plan of one stage, the ring modes take the place of the array that it lacks.
  Batch map_side;
  Batch alm_side;
  int64_t first_item = 0;
};

// Takes a batch through its stages in passes.
class TransformPlan : public Plan {
 public:
  using Plan::Plan;

  size_t workspace_bytes(const healfft_call& call) const final;
  void apply(Operator op, healfft_stream stream, const void* in, void* out, const healfft_call& call) const;

  virtual int32_t items_per_pass(const healfft_call& call) const = 0;
  // Those of a pass that does not iterate.
  virtual PassArrays take_arrays(const healfft_call& call, int32_t items, Carver& carver) const = 0;

 protected:
  virtual size_t pass_workspace_bytes(const healfft_call& call, int32_t items) const;

 private:
  virtual void run_pass(healfft_stream stream, const Operation& operation, int32_t items, Carver& carver) const = 0;
};

}  // namespace healfft::core
