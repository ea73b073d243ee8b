#include "src/cuda/context.hpp"

#include <pthread.h>

#include "src/cuda/driver.hpp"

namespace healfft::core {
namespace {

bool forked_from_cuda = false;

}  // namespace

void note_cuda_started() {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { forked_from_cuda = true; });
}

bool is_forked_from_cuda() { return forked_from_cuda; }

void check_not_forked() {
  if (!forked_from_cuda) return;
  fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE,
       "CUDA cannot be used in a process that was forked after CUDA had started: use the CPU there, or start the "
       "process afresh, as multiprocessing's 'spawn' does");
}

Context::Context(int32_t device)
    : push_(driver_function<decltype(push_)>("cuCtxPushCurrent")),
      pop_(driver_function<decltype(pop_)>("cuCtxPopCurrent")),
      release_primary_(driver_function<decltype(release_primary_)>("cuDevicePrimaryCtxRelease")),
      device_(device) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "count devices");
  require(device < count, "device = {}, but there are {} CUDA devices", device, count);

  CUdevice current_device = 0;
  check_driver(driver_function<CUresult (*)(CUcontext*)>("cuCtxGetCurrent")(&context_), "find the current context");
  if (context_ != nullptr) {
    check_driver(driver_function<CUresult (*)(CUdevice*)>("cuCtxGetDevice")(&current_device),
                 "find the current device");
  }
  if (device_ == -1) device_ = current_device;
  if (context_ != nullptr && current_device == device_) return;

  check_driver(driver_function<CUresult (*)(CUcontext*, CUdevice)>("cuDevicePrimaryCtxRetain")(&context_, device_),
               "start the device's primary context");
  retained_ = true;
}

Context::~Context() {
  if (retained_ && !forked_from_cuda) release_primary_(device_);
}

uint64_t Context::id() const {
  unsigned long long id = 0;  // NOLINT(google-runtime-int): the driver's type
  check_driver(driver_function<decltype(&cuCtxGetId)>("cuCtxGetId")(context_, &id), "identify the context");
  return id;
}

int32_t Context::attribute(cudaDeviceAttr which) const {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device_), "query the device");
  return value;
}

void Context::push() const {
  check_not_forked();
  check_driver(push_(context_), "enter the plan's context");
}

void Context::pop() const noexcept {
  CUcontext popped = nullptr;
  pop_(&popped);
}

}  // namespace healfft::core
