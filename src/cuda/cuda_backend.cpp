#include "src/cuda/cuda_backend.hpp"

#include <limits>
#include <string>
#include <vector>

#include "src/cuda/context.hpp"
#include "src/cuda/cufft_library.hpp"
#include "src/cuda/kernel_loader.hpp"
#include "src/cuda/staging.hpp"
#include "src/cuda/status.hpp"

namespace healfft::core {
namespace {

cudaPointerAttributes attributes_of(const void* array) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, array), "look up an array");
  return attributes;
}

std::string why_unusable(cudaError_t result) {
  if (result == cudaSuccess || result == cudaErrorNoDevice) return "no NVIDIA GPU is visible";
  if (result == cudaErrorInitializationError) {
    return formatted("{}, as in a process that was forked after CUDA had started", cudaGetErrorString(result));
  }
  if (result != cudaErrorInsufficientDriver) return cudaGetErrorString(result);
  // CUDA calls a missing driver too old, but gives its version as 0.
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "there is no NVIDIA driver";
  return formatted("the driver runs CUDA {}.{}, and this build of healfft needs a driver for CUDA {} or later",
                   driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
}

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(const PlanSpec& spec) : context_(spec.device), threads_(spec.threads) {}
  CudaBackend(const CudaBackend&) = delete;
  CudaBackend& operator=(const CudaBackend&) = delete;

  ~CudaBackend() override {
    free_tables();
    context_.while_current([&] {
      for (void* memory : pinned_) cudaFreeHost(memory);
      if (planning_stream_ != nullptr) cudaStreamDestroy(planning_stream_);
    });
  }

  // Apart from the constructor, so that the destructor cleans up after a failure.
  void start() {
    const BackendScope scope(*this);
    check(cudaStreamCreateWithFlags(&planning_stream_, cudaStreamNonBlocking), "create a stream");
    pool_ = std::make_unique<MemoryPool>(context_, std::numeric_limits<uint64_t>::max());
    staging_ = Staging::of(context_);
  }

  void enter() const override { context_.push(); }
  void leave() const noexcept override { context_.pop(); }
  int32_t device() const override { return context_.device(); }
  size_t pass_bytes() const override { return 1536 * kMebibyte; }

  std::unique_ptr<KernelLoader> kernel_loader(const PlanSpec& spec) override {
    return make_cuda_kernel_loader(spec, *this, context_);
  }

  std::byte* allocate_pinned(size_t bytes) override {
    void*& memory = pinned_.emplace_back(nullptr);
    check(cudaMallocHost(&memory, bytes), formatted("pin {} bytes of host memory", bytes).c_str());
    return static_cast<std::byte*>(memory);
  }

  healfft_stream planning_stream() const override { return planning_stream_; }

  void check_stream(healfft_stream /*stream*/) const override {}

  void check_can_wait(healfft_stream stream) const override {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &capture), "query the stream");
    require(capture == cudaStreamCaptureStatusNone, "stream = {} is being captured, but this call has to wait for it",
            static_cast<const void*>(stream));
  }

  void check_array(const char* name, const void* array) const override {
    const cudaPointerAttributes attributes = attributes_of(array);
    require(attributes.type != cudaMemoryTypeUnregistered,
            "{} = {} is ordinary host memory, but a CUDA plan needs device, managed or pinned memory, or the flag "
            "HOST_ARRAYS",
            name, array);
    require(attributes.type != cudaMemoryTypeDevice || attributes.device == device(),
            "{} = {} is on device {}, but the plan is on device {}", name, array, attributes.device, device());
  }

  void check_host_array(const char* name, const void* array) const override {
    require(attributes_of(array).type != cudaMemoryTypeDevice, "{} = {} is device memory, but must be host memory here",
            name, array);
  }

  bool needs_staging(const void* array) const override {
    return attributes_of(array).type == cudaMemoryTypeUnregistered;
  }

  void* borrow(healfft_stream stream, size_t bytes) const override {
    if (!pool_->is_stream_ordered())
      fail(HEALFFT_ERROR_UNSUPPORTED, "workspace is NULL, but this device has no stream-ordered allocator");
    return pool_->take(stream, bytes);
  }

  void give_back(healfft_stream stream, void* memory) const noexcept override { pool_->give_back(stream, memory); }

  void* borrow_shared(healfft_stream stream, size_t bytes) const override { return staging_->lend(stream, bytes); }

  void give_back_shared(healfft_stream stream, void* memory) const noexcept override {
    staging_->take_back(stream, memory);
  }

  void wait(healfft_stream stream) const override { check(cudaStreamSynchronize(stream), "finish the stream's work"); }

  void wait_for_device() const noexcept override {
    context_.while_current([] { cudaDeviceSynchronize(); });
  }

  void copy(healfft_stream stream, void* to, const void* from, size_t bytes) const override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy memory");
  }

  void copy_with_host(std::span<const HostCopy> copies) const override { staging_->copy(copies, threads_); }

 private:
  void* allocate_bytes(size_t bytes) const override {
    void* memory = nullptr;
    check_allocation(cudaMalloc(&memory, bytes), bytes);
    return memory;
  }

  void free_bytes(void* memory) const noexcept override {
    context_.while_current([&] { cudaFree(memory); });
  }

  Context context_;
  int32_t threads_;
  cudaStream_t planning_stream_ = nullptr;
  std::unique_ptr<MemoryPool> pool_;
  std::shared_ptr<Staging> staging_;
  std::vector<void*> pinned_;
};

}  // namespace

void check_cuda_available() {
  check_not_forked();
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess || count == 0) {
    cudaGetLastError();
    fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE, "backend = {} (CUDA) has no usable driver or device: {}",
         int{HEALFFT_BACKEND_CUDA}, why_unusable(result));
  }
  note_cuda_started();
  // Even for a plan with no FFT, so that AUTO gives all the plans of a program one back end.
  CufftLibrary::get();
}

std::unique_ptr<Backend> make_cuda_backend(const PlanSpec& spec) {
  auto backend = std::make_unique<CudaBackend>(spec);
  backend->start();
  return backend;
}

}  // namespace healfft::core
