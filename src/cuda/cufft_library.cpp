#include "src/cuda/cufft_library.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include "src/base/error.hpp"

namespace healfft::core {
namespace {

std::atomic<bool> shutting_down = false;

[[noreturn]] void fail_to_load() {
  fail(HEALFFT_ERROR_BACKEND_UNAVAILABLE,
       "backend = {0} (CUDA) cannot load cuFFT: {1}. Add the library folder of a CUDA {2} toolkit to LD_LIBRARY_PATH, "
       "or install healfft's Python package with the extra [cuda{2}]",
       int{HEALFFT_BACKEND_CUDA}, dlerror(), CUDART_VERSION / 1000);
}

template <class Function>
void look_up(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) fail_to_load();
}

}  // namespace

CufftLibrary::CufftLibrary(const char* file) {
  void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) fail_to_load();
  look_up(library, "cufftCreate", create);
  look_up(library, "cufftDestroy", destroy);
  look_up(library, "cufftSetAutoAllocation", set_auto_allocation);
  look_up(library, "cufftMakePlanMany64", make_plan_many);
  look_up(library, "cufftSetStream", set_stream);
  look_up(library, "cufftSetWorkArea", set_work_area);
  look_up(library, "cufftExecC2C", execute_float);
  look_up(library, "cufftExecZ2Z", execute_double);
  look_up(library, "cufftGetVersion", get_version);
  std::atexit([] { shutting_down = true; });  // Registered after cuFFT's destructors, so it runs before them.
}

const CufftLibrary& CufftLibrary::get() {
  static const CufftLibrary library(formatted("libcufft.so.{}", CUFFT_VER_MAJOR).c_str());
  return library;
}

bool CufftLibrary::is_shutting_down() { return shutting_down; }

}  // namespace healfft::core
