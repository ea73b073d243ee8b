// The heavy Legendre kernels on a CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "src/cpu/simd.hpp"
#include "src/legendre/kernels.hpp"

namespace healfft::core {

constexpr int32_t kCpuPanelSinks = 16;

std::unique_ptr<LegendreKernels> make_cpu_legendre_kernels(const Cores& cores);

// Scratch for one thread; a multiple of the widest vector.
size_t projection_scratch_bytes(int32_t nodes);
size_t block_scratch_bytes(const BlockJob& job);
size_t resampling_scratch_bytes(int32_t sources);

void sum_series_on_cpu(const Cores& cores, const SeriesJob& job);
void project_series_on_cpu(const Cores& cores, const SeriesJob& job, std::byte* scratch);
void sum_blocks_on_cpu(const Cores& cores, const BlockJob& job, std::byte* scratch);
void project_blocks_on_cpu(const Cores& cores, const BlockJob& job, std::byte* scratch);
void resample_on_cpu(const Cores& cores, const TransferJob& job, std::byte* scratch);

}  // namespace healfft::core
