// What a back end provides for the point stage: its sweeps, a sort, and two heavy kernels of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/points/interpolation.hpp"
#include "kernels/portable/points/sort_job.hpp"
#include "src/base/kernels.hpp"

namespace healfft::core {

struct PointKernel;

class PointKernels : public SortingKernels<PointKernel> {
 public:
  virtual void gather(healfft_stream stream, const InterpolationJob& job, const WindowTable& window) const = 0;
  // Writes all of the job's strips and carries.
  virtual void spread(healfft_stream stream, const InterpolationJob& job, const WindowTable& window) const = 0;
};

}  // namespace healfft::core
