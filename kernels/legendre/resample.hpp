// Applies a resampling matrix on a GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/portable/legendre/transfer.hpp"

namespace healfft::core {

constexpr int32_t kGpuPanelSinks = 64;
constexpr int32_t kGpuInterleavedSources = 4;  // puts the weights in the order of a warp's lanes

struct ResampleKind {
  Precision precision = Precision::kDouble;
  Precision arithmetic = Precision::kDouble;
  bool tensor_cores = false;
};

// Whether this device runs code with FP64 and TF32 matrix instructions.
cudaError_t probe_for_mma(bool& has_mma);
cudaError_t load_resample_kernels(const ResampleKind& kind);
cudaError_t launch_resample(cudaStream_t stream, const ResampleKind& kind, const TransferJob& job);

}  // namespace healfft::core
