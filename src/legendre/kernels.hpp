// What a back end provides for the Legendre stage: its sweeps, and heavy kernels of its own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/legendre/blocks.hpp"
#include "kernels/portable/legendre/transfer.hpp"
#include "src/base/kernels.hpp"

namespace healfft::core {

struct LegendreKernel;

// What the planner needs to know about them.
struct LegendreTraits {
  int32_t panel_sinks = 0;          // sinks in a panel of a resampling matrix
  int32_t interleaved_sources = 1;  // g: a panel's weights are [source / g][sink / 2][source % g][sink % 2]
  double resampling_cost = 1;       // of one multiply-add there, relative to one in the recurrence
  double shared_sum_cost = 1;       // likewise, in the sums of several tracks
  double block_cost = 1;            // of a step of a row in blocks, relative to one in direct sums
  double block_overhead = 0;        // of a slab in blocks, in multiply-adds
  size_t slab_bytes = 0;            // the scratch to aim at for one field ...
  double slab_fraction = 0;         // ... or this much of its map and coefficients in double, if that is more
  bool shifts_by_column = false;    // whether the ring stage does well on modes that are stored by column
};

class LegendreKernels : public Kernels<LegendreKernel> {
 public:
  virtual LegendreTraits traits() const = 0;
  virtual void describe(const Recurrence& recurrence, int32_t fields, Paths& paths) const = 0;

  // `scratch` has scratch_bytes(most nodes or sources).
  virtual size_t scratch_bytes(int32_t /*sites*/) const { return 0; }
  virtual int32_t projection_parts(const Recurrence& /*recurrence*/, int32_t /*fields*/) const { return 1; }
  virtual void sum_series(healfft_stream stream, const SeriesJob& job) const = 0;
  virtual void project_series(healfft_stream stream, const SeriesJob& job, std::byte* scratch) const = 0;

  // The same in blocks. `scratch` has block_bytes(job), and a projection has one part.
  virtual void load_blocks() const {}
  virtual size_t block_bytes(const BlockJob& job) const = 0;
  virtual void sum_blocks(healfft_stream stream, const BlockJob& job, std::byte* scratch) const = 0;
  virtual void project_blocks(healfft_stream stream, const BlockJob& job, std::byte* scratch) const = 0;

  // Only a plan that resamples loads that kernel.
  virtual void load_resampling() const {}
  virtual void resample(healfft_stream stream, const TransferJob& job, std::byte* scratch) const = 0;
};

}  // namespace healfft::core
