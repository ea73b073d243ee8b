// The interpolated quadrature on a GPU: two cuFFT batches, and between them convolutions, on chip where they fit.
#pragma once

#include <memory>

#include "src/cuda/context.hpp"
#include "src/grid/meridian_stage.hpp"

namespace healfft::core {

std::unique_ptr<MeridianStage> make_cuda_meridian_stage(const MeridianStageInputs& inputs, const Context& context);

}  // namespace healfft::core
