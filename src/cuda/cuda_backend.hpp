// The CUDA back end. This header, unlike the others here, needs no CUDA header.
#pragma once

#include <memory>

#include "src/base/backend.hpp"

namespace healfft::core {

// Throws BACKEND_UNAVAILABLE without a driver, a device or cuFFT.
void check_cuda_available();

std::unique_ptr<Backend> make_cuda_backend(const PlanSpec& spec);

}  // namespace healfft::core
