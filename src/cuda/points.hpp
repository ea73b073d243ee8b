// The point stage's kernels on a GPU.
#pragma once

#include <memory>

#include "src/base/backend.hpp"
#include "src/points/kernels.hpp"

namespace healfft::core {

std::unique_ptr<PointKernels> make_cuda_point_kernels(const PlanSpec& spec, const Backend& backend);

}  // namespace healfft::core
