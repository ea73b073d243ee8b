// The interpolated quadrature with FFTW. A thread takes a whole line, in double whatever the plan's precision.
#pragma once

#include <memory>

#include "src/cpu/simd.hpp"
#include "src/grid/meridian_stage.hpp"

namespace healfft::core {

std::unique_ptr<MeridianStage> make_cpu_meridian_stage(const MeridianStageInputs& inputs, const Cores& cores);

}  // namespace healfft::core
