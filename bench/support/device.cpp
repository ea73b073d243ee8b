#include "support/device.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>
#include <vector>

#ifdef BENCH_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace bench {
namespace {

constexpr int kNanByte = 0xff;
constexpr size_t kRandomBlockReals = 262147;  // A prime, so that no two rings or batch items get the same values.

using Memory = std::unique_ptr<std::byte, void (*)(std::byte*)>;

// What differs between the back ends.
struct Runtime {
  Memory (*allocate_nan)(size_t bytes);
  void (*copy)(void* to, const void* from, size_t bytes);
  void (*wait)();
  double (*seconds)(const Work& work);
  healfft_stream (*stream)();
};

constexpr Runtime kHost{
    .allocate_nan =
        [](size_t bytes) {
          Memory memory(new std::byte[bytes], [](std::byte* data) { delete[] data; });
          std::memset(memory.get(), kNanByte, bytes);
          return memory;
        },
    .copy = [](void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); },
    .wait = [] {},
    .seconds = wall_seconds,
    .stream = []() -> healfft_stream { return nullptr; },
};

#ifdef BENCH_WITH_CUDA
void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

// The stream and events last as long as the process.
struct Queue {
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;

  Queue() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
  }
};

const Queue& queue() {
  static const Queue instance;
  return instance;
}

Memory allocate_nan_on_gpu(size_t bytes) {
  void* address = nullptr;
  check(cudaMalloc(&address, std::max<size_t>(bytes, 1)));
  Memory memory(static_cast<std::byte*>(address), [](std::byte* data) { cudaFree(data); });
  check(cudaMemsetAsync(address, kNanByte, bytes, queue().stream));
  return memory;
}

double event_seconds(const Work& work) {
  check(cudaEventRecord(queue().start, queue().stream));
  work();
  check(cudaEventRecord(queue().stop, queue().stream));
  check(cudaEventSynchronize(queue().stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, queue().start, queue().stop));
  return 1e-3 * milliseconds;
}

constexpr Runtime kCuda{
    .allocate_nan = allocate_nan_on_gpu,
    .copy = [](void* to, const void* from,
               size_t bytes) { check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue().stream)); },
    .wait = [] { check(cudaStreamSynchronize(queue().stream)); },
    .seconds = event_seconds,
    .stream = [] { return queue().stream; },
};
#endif

const Runtime& runtime(int32_t backend) {
  if (backend == HEALFFT_BACKEND_CPU) return kHost;
#ifdef BENCH_WITH_CUDA
  return kCuda;
#else
  throw std::runtime_error("healfft_bench was built without CUDA");
#endif
}

template <class Real>
void fill_random(const Runtime& on, std::span<std::byte> target) {
  std::mt19937_64 engine(target.size());
  std::uniform_real_distribution<Real> uniform(-1, 1);
  std::vector<Real> block(kRandomBlockReals);
  std::ranges::generate(block, [&] { return uniform(engine); });

  size_t filled = std::min(target.size(), block.size() * sizeof(Real));
  on.copy(target.data(), block.data(), filled);
  while (filled < target.size()) {
    const size_t bytes = std::min(filled, target.size() - filled);
    on.copy(target.data() + filled, target.data(), bytes);
    filled += bytes;
  }
  on.wait();
}

template <class Real>
bool ends_are_finite(const Runtime& on, std::span<const std::byte> array) {
  Real first = 0;
  Real last = 0;
  on.copy(&first, array.data(), sizeof(Real));
  on.copy(&last, array.last(sizeof(Real)).data(), sizeof(Real));
  on.wait();
  return std::isfinite(first) && std::isfinite(last);
}

}  // namespace

Buffer::Buffer(int32_t backend, size_t bytes)
    : backend_(backend), size_(bytes), data_(runtime(backend).allocate_nan(bytes)) {}

Buffer Buffer::random(int32_t backend, size_t bytes, int32_t precision) {
  Buffer buffer(backend, bytes);
  (precision == HEALFFT_F32 ? fill_random<float> : fill_random<double>)(runtime(backend), buffer.span());
  return buffer;
}

void Buffer::require_written(int32_t precision) const {
  const auto finite = precision == HEALFFT_F32 ? ends_are_finite<float> : ends_are_finite<double>;
  if (!finite(runtime(backend_), span())) throw std::runtime_error("the output is not finite");
}

std::string backend_name(int32_t backend) { return backend == HEALFFT_BACKEND_CUDA ? "cuda" : "cpu"; }

std::string gpu_name() {
#ifdef BENCH_WITH_CUDA
  int device = 0;
  cudaDeviceProp properties{};
  if (cudaGetDevice(&device) == cudaSuccess && cudaGetDeviceProperties(&properties, device) == cudaSuccess) {
    return properties.name;
  }
#endif
  return "none";
}

void start_backend(int32_t backend) { runtime(backend).wait(); }

healfft_stream timed_stream(int32_t backend) { return runtime(backend).stream(); }

void copy(int32_t backend, void* to, const void* from, size_t bytes) { runtime(backend).copy(to, from, bytes); }

double median_seconds(int32_t backend, const Work& work) { return median_seconds(runtime(backend).seconds, work); }

}  // namespace bench
