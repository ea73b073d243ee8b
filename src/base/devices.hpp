// What CUDA reports with no plan. None of it starts a context. The keys are those of healfft.h, and are checked.
#pragma once

#include <cstdint>
#include <string>

#include "healfft/healfft.h"

namespace healfft::core {

int64_t query_cuda(int32_t key);
int64_t query_device(int32_t device, int32_t key);
int64_t query_stream(healfft_stream stream, int32_t key);
std::string device_name(int32_t device);
std::string cufft_path();

}  // namespace healfft::core
