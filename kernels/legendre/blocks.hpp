// Sums and projects series in blocks on a GPU; kernels/portable/legendre/blocks.hpp has the three steps.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/portable/legendre/blocks.hpp"

namespace healfft::core {

// The two polynomials at the coarse points, or their samples: [group of tracks][block][plane][point]. A plane is one
// parity of one track. So the eight lanes that load together read one run of memory.
struct BlockValues {
  static constexpr int32_t kPlanes = 2 * kBlockTracks;

  struct Element {
    double2 reals[2];  // the real and the imaginary part; x is A and y is B
  };

  Element* data = nullptr;
  int32_t points = 0;
  int32_t first_block = 0;
  int32_t blocks = 0;

  HEALFFT_HD Element* plane(int32_t group, int32_t block, int32_t index) const {
    return data + ((int64_t{group} * blocks + (block - first_block)) * kPlanes + index) * points;
  }
};

struct GpuBlockJob : BlockJob {
  BlockValues coarse;
  BlockValues samples;
  int32_t* segment_order = nullptr;  // of a projection
};

cudaError_t load_block_sums();
cudaError_t load_block_refinement();
cudaError_t load_block_spread();
cudaError_t load_segment_projection();

// Step 1, step 2 or its transpose, and step 3 with the direct sums.
cudaError_t launch_coarse_sums(cudaStream_t stream, const GpuBlockJob& job);
cudaError_t launch_block_refinement(cudaStream_t stream, const MirrorMatrix& matrix, const BlockValues& in,
                                    const BlockValues& out, int32_t groups);
cudaError_t launch_node_sums(cudaStream_t stream, const GpuBlockJob& job);

// The transpose of step 3, and that of step 1 with the direct projections.
cudaError_t launch_block_spread(cudaStream_t stream, const GpuBlockJob& job);
cudaError_t launch_segment_projection(cudaStream_t stream, const GpuBlockJob& job);

}  // namespace healfft::core
