// The four operators of every kind of plan, composed from its stages. Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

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
  bool iterates() const { return is_analysis(op) && call.iterations > 0; }

  Operator op;
  const healfft_call& call;
  // In a plan of one stage, the ring modes take the place of the array that it lacks.
  Batch map_side;
  Batch alm_side;
  int64_t first_item = 0;
};

size_t workspace_bytes(const Plan& plan, const healfft_call& call);
void apply(const Plan& plan, Operator op, healfft_stream stream, const void* in, void* out, const healfft_call& call);
void reorder(const Plan& plan, int32_t in_ordering, int32_t out_ordering, healfft_stream stream, const void* in,
             void* out, const healfft_call& call);

}  // namespace healfft::core
