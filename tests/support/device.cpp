#include "support/device.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>

namespace healfft_test {

#ifdef HEALFFT_TEST_CUDA
void check_cuda(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}
#endif

int gpu_count() {
#ifdef HEALFFT_TEST_CUDA
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
#endif
  return 0;
}

void* allocate([[maybe_unused]] int32_t backend, [[maybe_unused]] Memory memory, size_t bytes) {
  void* pointer = nullptr;
  bytes = std::max<size_t>(bytes, 1);
#ifdef HEALFFT_TEST_CUDA
  if (backend == HEALFFT_BACKEND_CUDA) {
    if (memory == Memory::kNative) check_cuda(cudaMalloc(&pointer, bytes));
    if (memory == Memory::kManaged) check_cuda(cudaMallocManaged(&pointer, bytes, cudaMemAttachGlobal));
    if (memory == Memory::kPinned) check_cuda(cudaMallocHost(&pointer, bytes));
    return pointer;
  }
#endif
  if (posix_memalign(&pointer, 256, bytes) != 0) throw std::bad_alloc();
  return pointer;
}

void release([[maybe_unused]] int32_t backend, [[maybe_unused]] Memory memory, void* pointer) noexcept {
#ifdef HEALFFT_TEST_CUDA
  if (backend == HEALFFT_BACKEND_CUDA) {
    memory == Memory::kPinned ? cudaFreeHost(pointer) : cudaFree(pointer);
    return;
  }
#endif
  std::free(pointer);
}

void copy_bytes([[maybe_unused]] int32_t backend, void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
#ifdef HEALFFT_TEST_CUDA
  if (backend == HEALFFT_BACKEND_CUDA) {
    check_cuda(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    // A copy from pageable memory may return before it has reached the device.
    synchronize(backend, nullptr);
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

void fill_bytes([[maybe_unused]] int32_t backend, [[maybe_unused]] Memory memory, void* to, unsigned char value,
                size_t bytes) {
  if (bytes == 0) return;
#ifdef HEALFFT_TEST_CUDA
  if (backend == HEALFFT_BACKEND_CUDA && memory != Memory::kPinned) {
    check_cuda(cudaMemset(to, value, bytes));
    synchronize(backend, nullptr);
    return;
  }
#endif
  std::memset(to, value, bytes);
}

void synchronize([[maybe_unused]] int32_t backend, [[maybe_unused]] healfft_stream stream) {
#ifdef HEALFFT_TEST_CUDA
  if (backend == HEALFFT_BACKEND_CUDA) check_cuda(cudaStreamSynchronize(stream));
#endif
}

Stream::Stream([[maybe_unused]] int32_t backend) {
#ifdef HEALFFT_TEST_CUDA
  if (backend == HEALFFT_BACKEND_CUDA) check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
#endif
}

Stream::~Stream() {  // NOLINT(modernize-use-equals-default): empty only without CUDA
#ifdef HEALFFT_TEST_CUDA
  if (stream_ != nullptr) cudaStreamDestroy(stream_);
#endif
}

}  // namespace healfft_test
