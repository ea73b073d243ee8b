// cuFFT, loaded on first use. Linking it would stop healfft from loading without it, and costs every program its
// start-up.
#pragma once

#include <cufft.h>

namespace healfft::core {

class CufftLibrary {
 public:
  // The dynamic loader searches for `file`. Throws BACKEND_UNAVAILABLE with the loader's reason.
  explicit CufftLibrary(const char* file);

  // The process's own, of the major version that healfft was compiled for. After a failure, the next call tries again.
  static const CufftLibrary& get();

  // At exit, cuFFT's own state may be destroyed before a program's static plans are.
  static bool is_shutting_down();

  decltype(&cufftGetVersion) get_version;
  decltype(&cufftCreate) create;
  decltype(&cufftDestroy) destroy;
  decltype(&cufftSetAutoAllocation) set_auto_allocation;
  decltype(&cufftMakePlanMany64) make_plan_many;
  decltype(&cufftSetStream) set_stream;
  decltype(&cufftSetWorkArea) set_work_area;
  decltype(&cufftExecC2C) execute_float;
  decltype(&cufftExecZ2Z) execute_double;
};

}  // namespace healfft::core
