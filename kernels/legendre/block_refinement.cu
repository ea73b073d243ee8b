// Step 2 of a sum in blocks, and its transpose.
#include "kernels/base/async_copy.cuh"
#include "kernels/base/mma.cuh"
#include "kernels/legendre/blocks.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kWarps = 4;
constexpr int32_t kResidentWarps = 12;
constexpr int32_t kRuns = 2;  // of 8 outputs, for a warp

__device__ __forceinline__ double2 combined(double2 a, double sign, double2 b) {
  return {a.x + sign * b.x, a.y + sign * b.y};
}

// Applies a MirrorMatrix to each block's values, which are the 16 rows of two products: A and B of 8 columns each.
//
// A warp owns 8 kRuns outputs of one block and group of tracks, and their mirror images. Memory bounds it, so the
// warps of a block of steps first prefetch its input between them.
__global__ void __launch_bounds__(kWarp* kWarps, kResidentWarps / kWarps)
    refine(const MirrorMatrix matrix, const BlockValues in, const BlockValues out) {
  const auto lane = static_cast<int32_t>(threadIdx.x);
  const auto task = static_cast<int32_t>(blockIdx.x * kWarps + threadIdx.y);
  const int32_t shares = ceil_div(matrix.outs, 8 * kRuns);
  if (task >= shares * in.blocks) return;
  const int32_t block = in.first_block + task / shares;
  const auto group = static_cast<int32_t>(blockIdx.y);
  const int32_t first_out = task % shares * 8 * kRuns;
  for (int32_t element = 4 * (task % shares * kWarp + lane); element < BlockValues::kPlanes * in.points;
       element += 4 * shares * kWarp)
    prefetch_line(in.plane(group, block, 0) + element);

  const double2* near = &in.plane(group, block, lane / 8)[lane % 4].reals[lane / 4 % 2];
  const double2* mirrored = near + 2 * (in.points - 1 - 2 * (lane % 4));
  const auto* entries = reinterpret_cast<const double2*>(matrix.entries + matrix.index(first_out + lane / 4, lane % 4));
  const int32_t runs = (matrix.outs - first_out) / 8;
  PairDouble sums[2][kRuns][2] = {};  // [half of the planes][run][parity]
#pragma unroll 1
  for (int32_t first = 0; first < matrix.ins; first += 8) {
    double2 folded[2][2][2];  // [half of the planes][parity][near, far]
#pragma unroll
    for (int32_t i = 0; i < 4; ++i) {
      const int32_t planes = i / 2 * 2 * 4 * in.points;
      const double2 own = __ldg(near + planes + 2 * (first + 4 * (i % 2)));
      const double2 image = __ldg(mirrored + planes - 2 * (first + 4 * (i % 2)));
      folded[i / 2][0][i % 2] = combined(own, 1, image);
      folded[i / 2][1][i % 2] = combined(own, -1, image);
    }
#pragma unroll
    for (int32_t run = 0; run < kRuns; ++run) {
      const int32_t at = kWarp * lesser(run, runs - 1);
      const double2 b_near = __ldg(entries + first * matrix.outs + at);
      const double2 b_far = __ldg(entries + (first + 4) * matrix.outs + at);
#pragma unroll
      for (int32_t half = 0; half < 2; ++half) {
        multiply_add(sums[half][run][0], folded[half][0][0], folded[half][0][1], b_near.x, b_far.x);
        multiply_add(sums[half][run][1], folded[half][1][0], folded[half][1][1], b_near.y, b_far.y);
      }
    }
  }
#pragma unroll
  for (int32_t half = 0; half < 2; ++half) {
    double2* to = &out.plane(group, block, 4 * half + lane / 8)->reals[lane / 4 % 2];
#pragma unroll
    for (int32_t i = 0; i < 2 * kRuns; ++i) {
      if (i / 2 >= runs) continue;
      const auto at_point = [&](const PairDouble& sum) {
        return i % 2 == 0 ? double2{sum.first.re, sum.second.re} : double2{sum.first.im, sum.second.im};
      };
      const double2 even = at_point(sums[half][i / 2][0]);
      const double2 odd = at_point(sums[half][i / 2][1]);
      const int32_t point = first_out + 8 * (i / 2) + 2 * (lane % 4) + i % 2;
      to[2 * point] = combined(even, 1, odd);
      to[2 * (out.points - 1 - point)] = combined(even, -1, odd);
    }
  }
}

}  // namespace

cudaError_t load_block_refinement() { return load(refine); }

cudaError_t launch_block_refinement(cudaStream_t stream, const MirrorMatrix& matrix, const BlockValues& in,
                                    const BlockValues& out, int32_t groups) {
  const int32_t blocks = ceil_div(ceil_div(matrix.outs, 8 * kRuns) * in.blocks, kWarps);
  return launch(refine, dim3(blocks, groups), dim3(kWarp, kWarps), 0, stream, matrix, in, out);
}

}  // namespace healfft::core
