// The point stage's kernels on a CPU.
#pragma once

#include <memory>

#include "src/cpu/simd.hpp"
#include "src/points/kernels.hpp"

namespace healfft::core {

std::unique_ptr<PointKernels> make_cpu_point_kernels(const Cores& cores);

void gather_on_cpu(const Cores& cores, const InterpolationJob& job, const WindowTable& window);
void spread_on_cpu(const Cores& cores, const InterpolationJob& job, const WindowTable& window);

}  // namespace healfft::core
