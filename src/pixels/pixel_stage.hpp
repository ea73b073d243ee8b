// What a plan on HEALPix holds for the operations on pixels: the latitudes of its rings, and the kernels.
#pragma once

#include <memory>

#include "src/transform/plan.hpp"

namespace healfft::core {

struct Pixelisation;

class PixelStage {
 public:
  static constexpr const char* kNeeds = "a plan with maps on all rings of HEALPix";
  static bool suits(const PlanSpec& spec) { return spec.has(ArrayKind::kMaps) && !spec.grid && spec.rings.empty(); }

  explicit PixelStage(Plan& plan);
  ~PixelStage();

  const Pixelisation& pixels() const { return *pixels_; }
  const SortingKernels<PixelKernel>& kernels() const { return *kernels_; }

 private:
  std::unique_ptr<Pixelisation> pixels_;
  std::unique_ptr<const SortingKernels<PixelKernel>> kernels_;
};

}  // namespace healfft::core
