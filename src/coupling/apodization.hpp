// Tapers HEALPix masks towards their zeros. Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/transform/plan.hpp"

namespace healfft::core {

class Apodization {
 public:
  static constexpr const char* kNeeds = "a plan with one real map on all rings of HEALPix";
  static bool suits(const PlanSpec& spec) {
    return spec.has(ArrayKind::kMaps) && spec.nside != 0 && spec.rings.empty() && spec.real_fields() == 1;
  }

  explicit Apodization(Plan& plan) : plan_(plan), kernels_(plan.load(&KernelLoader::load_apodization_kernels)) {}

  size_t workspace_bytes() const;
  // `out` may be `in`.
  void apodize(healfft_stream stream, int32_t taper, double radius, const void* in, void* out,
               const healfft_call& call) const;

 private:
  const Plan& plan_;
  LoadedKernels<ApodizationKernel> kernels_;
};

}  // namespace healfft::core
