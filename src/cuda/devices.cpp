#include "src/base/devices.hpp"

#include <dlfcn.h>

#include "src/cuda/context.hpp"
#include "src/cuda/cufft_library.hpp"
#include "src/cuda/driver.hpp"

namespace healfft::core {
namespace {

int driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version), "find the driver's version");
  if (version == 0) fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE, "there is no NVIDIA driver");
  return version;
}

int cufft_version() {
  int version = 0;
  check(CufftLibrary::get().get_version(&version), "give its version");
  return version;
}

// Starts CUDA, so every question about a device or a stream comes here first.
int device_count() {
  check_not_forked();
  int count = 0;
  if (const cudaError_t result = cudaGetDeviceCount(&count); result != cudaSuccess) {
    cudaGetLastError();
    driver_version();  // CUDA calls a missing driver too old.
    fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE, "CUDA cannot start: {}", cudaGetErrorString(result));
  }
  note_cuda_started();
  return count;
}

int current_device() {
  device_count();
  static const auto get_device = driver_function<CUresult (*)(CUdevice*)>("cuCtxGetDevice");
  CUdevice device = 0;
  const CUresult result = get_device(&device);
  if (result == CUDA_ERROR_INVALID_CONTEXT) return 0;
  check_driver(result, "find the current device");
  return device;
}

cudaDeviceProp properties_of(int32_t device) {
  const int count = device_count();
  require(device >= 0 && device < count, "device = {}, but there are {} CUDA devices", device, count);
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "query the device");
  return properties;
}

}  // namespace

int64_t query_cuda(int32_t key) {
  if (key == HEALFFT_CUDA_DRIVER_VERSION) return driver_version();
  if (key == HEALFFT_CUDA_CUFFT_VERSION) return cufft_version();
  return key == HEALFFT_CUDA_DEVICE_COUNT ? device_count() : current_device();
}

int64_t query_device(int32_t device, int32_t key) {
  const cudaDeviceProp properties = properties_of(device);
  return key == HEALFFT_DEVICE_ARCHITECTURE ? 10 * properties.major + properties.minor
                                            : static_cast<int64_t>(properties.totalGlobalMem);
}

// Through the driver, since the runtime would give a thread that has no context one on device 0.
int64_t query_stream(healfft_stream stream, int32_t key) {
  device_count();
  static const auto query = driver_function<CUresult (*)(CUstream)>("cuStreamQuery");
  static const auto is_capturing =
      driver_function<CUresult (*)(CUstream, CUstreamCaptureStatus*)>("cuStreamIsCapturing");
  // A thread with no context has no default stream, so that one counts as idle.
  if (key == HEALFFT_STREAM_IS_BUSY) return query(stream) == CUDA_ERROR_NOT_READY ? 1 : 0;
  if (stream == nullptr) return 0;  // The legacy default stream cannot be captured.
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check_driver(is_capturing(stream, &status), "tell whether the stream is being captured");
  return status == CU_STREAM_CAPTURE_STATUS_NONE ? 0 : 1;
}

std::string device_name(int32_t device) { return properties_of(device).name; }

std::string cufft_path() {
  Dl_info found{};
  dladdr(reinterpret_cast<const void*>(CufftLibrary::get().create), &found);
  return found.dli_fname;
}

}  // namespace healfft::core
