// Fitting and removing a monopole and a dipole, and the adjoints of both. Arguments have been checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/pixels/real_fields.hpp"
#include "src/pixels/pixel_stage.hpp"

namespace healfft::core {

// The arrays that have data say which of the four it is.
struct DipoleJob {
  int32_t degree;
  double cut;
  double missing_value;
  bool is_adjoint;
  RealFields in = {};
  RealFields out = {};
  RealFields fit = {};  // an input of an adjoint, else a result
  RealFields factors = {};
};

size_t dipole_workspace_bytes(const PixelStage& stage, int32_t fields_per_item, int64_t batch);
void run_dipoles(const PixelStage& stage, healfft_stream stream, const DipoleJob& job, int64_t batch, void* workspace);

}  // namespace healfft::core
