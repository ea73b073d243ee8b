// The little of CUDA that tests of both back ends need. Failures throw.
#pragma once

#include <healfft/healfft.h>

#include "support/call.h"

#ifdef HEALFFT_TEST_CUDA
#include <cuda_runtime_api.h>
#endif

namespace healfft_test {

// By the tests' own runtime, so that a library that misses a GPU fails instead of skipping.
int gpu_count();

#ifdef HEALFFT_TEST_CUDA
void check_cuda(cudaError_t error);
#endif

// Raw memory that a plan of `backend` can use, aligned to 256 bytes. Copies and fills are done when they return.
void* allocate(int32_t backend, Memory memory, size_t bytes);
void release(int32_t backend, Memory memory, void* pointer) noexcept;
void copy_bytes(int32_t backend, void* to, const void* from, size_t bytes);
void fill_bytes(int32_t backend, Memory memory, void* to, unsigned char value, size_t bytes);
void synchronize(int32_t backend, healfft_stream stream);

// A non-blocking stream, or NULL for the CPU.
class Stream {
 public:
  explicit Stream(int32_t backend);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  healfft_stream get() const { return stream_; }

 private:
  healfft_stream stream_ = nullptr;
};

}  // namespace healfft_test
