// The driver context that a plan belongs to.
//
// cudaSetDevice would displace a caller's own context, so the plan's is pushed and popped instead.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>

namespace healfft::core {

// CUDA does not survive a fork: once it has started, a child must not call it at all.
void note_cuda_started();
bool is_forked_from_cuda();
void check_not_forked();

class Context {
 public:
  // The current context if it is on `device`, else that device's primary one. -1 is the current device.
  explicit Context(int32_t device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  int32_t device() const { return device_; }
  // No other context of the process ever has it, though one may get the same handle.
  uint64_t id() const;
  int32_t attribute(cudaDeviceAttr which) const;
  void push() const;
  void pop() const noexcept;

  // For clean-up, which has no one to report to: skips the work if the context is gone.
  template <class Work>
  void while_current(Work work) const noexcept {
    if (is_forked_from_cuda() || push_(context_) != CUDA_SUCCESS) return;
    work();
    pop();
  }

 private:
  decltype(&cuCtxPushCurrent) push_;
  decltype(&cuCtxPopCurrent) pop_;
  decltype(&cuDevicePrimaryCtxRelease) release_primary_;
  CUcontext context_ = nullptr;
  int32_t device_;
  bool retained_ = false;
};

}  // namespace healfft::core
