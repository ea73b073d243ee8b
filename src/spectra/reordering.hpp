// Moves whole HEALPix maps between any two orderings. Arguments have been checked.
#pragma once

#include <cstdint>

#include "src/transform/plan.hpp"

namespace healfft::core {

// A Legendre plan has no maps of its own, but reorders those of its rings.
class Reordering {
 public:
  static constexpr const char* kNeeds = "a plan with maps";
  static bool suits(const PlanSpec& spec) { return spec.has(ArrayKind::kMaps) || spec.has(ArrayKind::kRingModes); }

  explicit Reordering(Plan& plan) : plan_(plan), kernels_(plan.load(&KernelLoader::load_grid_kernels)) {}

  void reorder(healfft_stream stream, int32_t in_ordering, int32_t out_ordering, const void* in, void* out,
               const healfft_call& call) const;

 private:
  const Plan& plan_;
  LoadedKernels<GridKernel> kernels_;
};

}  // namespace healfft::core
