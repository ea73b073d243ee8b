// The answers of a build without CUDA. src/cuda/devices.cpp has the others.
#ifndef HEALFFT_WITH_CUDA

#include "src/base/devices.hpp"

#include "src/base/error.hpp"

namespace healfft::core {
namespace {

[[noreturn]] void refuse() { fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE, "this build of healfft has no CUDA back end"); }

}  // namespace

int64_t query_cuda(int32_t /*key*/) { refuse(); }
int64_t query_device(int32_t /*device*/, int32_t /*key*/) { refuse(); }
int64_t query_stream(healfft_stream /*stream*/, int32_t /*key*/) { refuse(); }
std::string device_name(int32_t /*device*/) { refuse(); }
std::string cufft_path() { refuse(); }

}  // namespace healfft::core

#endif
