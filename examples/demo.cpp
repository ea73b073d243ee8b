// Synthesises a random sky, analyses it again, and prints the device, the error and the times.
#include <healfft/healfft.hpp>

#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef DEMO_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using Alm = std::vector<std::complex<double>>;

constexpr int64_t kIterations = 3;
constexpr double kLargestError = 1e-5;

template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// A Gaussian sky whose power falls roughly as 1 / l^2.
Alm random_sky(const healfft_plan_desc& desc) {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  Alm alm(healfft::alm_count(desc));
  for (int64_t m = 0; m <= desc.lmax; ++m) {
    const int64_t first = healfft::alm_index(desc, m, m);
    for (int64_t l = m; l <= desc.lmax; ++l) {
      const std::complex<double> draw{normal(engine), m == 0 ? 0 : normal(engine)};
      alm[first + l - m] = draw / static_cast<double>(l + 1);
    }
  }
  return alm;
}

// The two places where the demo can run. The transforms are the same calls in both.
struct Cpu {
  static constexpr int32_t kBackend = HEALFFT_BACKEND_CPU;
  static constexpr int64_t kNside = 256;
  static std::string name() { return "CPU"; }
  static std::shared_ptr<void> allocate(size_t bytes) {
    return {::operator new(bytes), [](void* data) { ::operator delete(data); }};
  }
  static void copy(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }
  static void wait() {}
};

#ifdef DEMO_WITH_CUDA
struct Gpu {
  static constexpr int32_t kBackend = HEALFFT_BACKEND_CUDA;
  static constexpr int64_t kNside = 1024;
  static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
  }
  static std::string name() {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    return properties.name;
  }
  static std::shared_ptr<void> allocate(size_t bytes) {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes));
    return {data, cudaFree};
  }
  static void copy(void* to, const void* from, size_t bytes) { check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }
  static void wait() { check(cudaDeviceSynchronize()); }
};
#endif

double relative_error(const Alm& values, const Alm& truth) {
  double difference = 0;
  double total = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    difference += std::norm(values[i] - truth[i]);
    total += std::norm(truth[i]);
  }
  return std::sqrt(difference / total);
}

// Returns the error of the round trip.
template <class Device>
double run_on() {
  healfft_plan_desc desc = healfft_sht_desc(Device::kNside, 2 * Device::kNside);
  desc.backend = Device::kBackend;
  std::printf("healfft %s on %s: nside %d, lmax %d, double precision\n", healfft_version(), Device::name().c_str(),
              static_cast<int>(desc.nside), static_cast<int>(desc.lmax));

  const Alm sky = random_sky(desc);
  const size_t alm_bytes = sky.size() * sizeof(sky[0]);
  const auto alm = Device::allocate(alm_bytes);
  const auto map = Device::allocate(healfft::pixel_count(desc.nside) * sizeof(double));
  Device::copy(alm.get(), sky.data(), alm_bytes);

  std::unique_ptr<healfft::Plan> plan;
  std::printf("planning               %9.2f ms\n", milliseconds([&] { plan = std::make_unique<healfft::Plan>(desc); }));
  const size_t workspace_bytes = plan->workspace_size({.iterations = kIterations});
  const auto workspace = Device::allocate(workspace_bytes);
  healfft::Call call{.workspace = {static_cast<std::byte*>(workspace.get()), workspace_bytes}};

  const auto warm_milliseconds = [](auto transform) {
    const auto to_completion = [&] {
      transform();
      Device::wait();
    };
    to_completion();
    return milliseconds(to_completion);
  };
  std::printf("synthesis              %9.2f ms\n",
              warm_milliseconds([&] { plan->inverse(nullptr, alm.get(), map.get(), call); }));

  double error = 0;
  for (const int64_t iterations : {int64_t{0}, kIterations}) {
    call.iterations = iterations;
    const double time = warm_milliseconds([&] { plan->forward(nullptr, map.get(), alm.get(), call); });
    Alm recovered(sky.size());
    Device::copy(recovered.data(), alm.get(), alm_bytes);
    error = relative_error(recovered, sky);
    std::printf("analysis, %d iterations %9.2f ms   round-trip error %.1e\n", static_cast<int>(iterations), time,
                error);
  }
  return error;
}

double run() {
#ifdef DEMO_WITH_CUDA
  if (healfft::backend_available(HEALFFT_BACKEND_CUDA)) return run_on<Gpu>();
  std::printf("No GPU: %s\n", healfft_last_error());
#endif
  return run_on<Cpu>();
}

}  // namespace

int main() try {
  if (run() <= kLargestError) return 0;
  std::fprintf(stderr, "The error should be below %g.\n", kLargestError);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
