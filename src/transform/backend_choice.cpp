#include "src/transform/backend_choice.hpp"

#include "src/base/error.hpp"

#ifdef HEALFFT_WITH_CPU
#include "src/cpu/cpu_backend.hpp"
#endif
#ifdef HEALFFT_WITH_CUDA
#include "src/cuda/cuda_backend.hpp"
#endif

namespace healfft::core {

void on_chosen_backend(int32_t backend, const std::function<void(int32_t chosen)>& make) {
  if (backend == HEALFFT_BACKEND_CPU) return make(backend);
  try {
    make(HEALFFT_BACKEND_CUDA);
  } catch ([[maybe_unused]] const Error& error) {
#ifdef HEALFFT_WITH_CPU
    if (error.status() != HEALFFT_ERROR_BACKEND_UNAVAILABLE) throw;
    if (backend == HEALFFT_BACKEND_AUTO) return make(HEALFFT_BACKEND_CPU);
    fail(error.status(), "{}. With HEALFFT_BACKEND_AUTO, such a plan runs on the CPU", error.what());
#else
    throw;
#endif
  }
}

void check_backend_available(int32_t backend) {
#ifdef HEALFFT_WITH_CPU
  if (backend == HEALFFT_BACKEND_CPU) return;
#endif
#ifdef HEALFFT_WITH_CUDA
  if (backend == HEALFFT_BACKEND_CUDA) return check_cuda_available();
#endif
  fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE, "backend = {}: this build of healfft has no {} back end", backend,
       backend == HEALFFT_BACKEND_CPU ? "CPU" : "CUDA");
}

std::unique_ptr<Backend> make_backend(const PlanSpec& spec) {
  check_backend_available(spec.backend);
#ifdef HEALFFT_WITH_CPU
  if (spec.backend == HEALFFT_BACKEND_CPU) return make_cpu_backend(spec);
#endif
#ifdef HEALFFT_WITH_CUDA
  if (spec.backend == HEALFFT_BACKEND_CUDA) return make_cuda_backend(spec);
#endif
  fail(HEALFFT_ERROR_INTERNAL, "backend = {} is available but was not made", spec.backend);
}

}  // namespace healfft::core
