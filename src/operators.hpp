// The four operators of every kind of plan, composed from its stages. Arguments have been checked.
#pragma once

#include <cstddef>

#include "src/plan.hpp"

namespace healfft::core {

enum class Operator { kForward, kInverse, kForwardAdjoint, kInverseAdjoint };

// Whether the operator reads healfft_forward's input array, rather than writes it.
constexpr bool runs_forward(Operator op) { return op == Operator::kForward || op == Operator::kInverseAdjoint; }

size_t workspace_bytes(const Plan& plan, const healfft_call& call);
void apply(const Plan& plan, Operator op, healfft_stream stream, const void* in, void* out, const healfft_call& call);
void reorder(const Plan& plan, bool to_nested, healfft_stream stream, const void* in, void* out,
             const healfft_call& call);

}  // namespace healfft::core
