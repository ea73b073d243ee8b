// A plan's device-independent options as a list of integers, in the order of the fields of healfft._spec.Spec.
#pragma once

#include <healfft/healfft.h>

#include <array>
#include <cstdint>

namespace healfft::python {

using Description = std::array<int64_t, 15>;

constexpr int32_t kHost = -2;  // in place of a CUDA ordinal, where -1 is the current device

inline healfft_plan_desc plan_desc(const Description& description, int32_t device) {
  const auto& [transform, nside, lmax, mmax, precision, field, spin, ordering, layout, weights, norm, phase, strategy,
               threads, batch_hint] = description;
  healfft_plan_desc desc = healfft_sht_desc(nside, lmax);
  desc.transform = static_cast<int32_t>(transform);
  desc.mmax = mmax;
  desc.backend = device == kHost ? HEALFFT_BACKEND_CPU : HEALFFT_BACKEND_CUDA;
  desc.device = device == kHost ? -1 : device;
  desc.precision = static_cast<int32_t>(precision);
  desc.field = static_cast<int32_t>(field);
  desc.spin = static_cast<int32_t>(spin);
  desc.ordering = static_cast<int32_t>(ordering);
  desc.alm_layout = static_cast<int32_t>(layout);
  desc.weights = static_cast<int32_t>(weights);
  desc.ring_norm = static_cast<int32_t>(norm);
  desc.ring_phase = static_cast<int32_t>(phase);
  desc.ring_strategy = static_cast<int32_t>(strategy);
  desc.threads = static_cast<int32_t>(threads);
  desc.batch_hint = batch_hint;
  return desc;
}

// In the order of healfft._spec.Operator.
inline constexpr std::array kOperators{healfft_forward, healfft_inverse, healfft_forward_adjoint,
                                       healfft_inverse_adjoint};

}  // namespace healfft::python
