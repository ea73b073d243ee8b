// Each stage lists its sweeps and reductions as one set, which a back end loads and runs as a whole.
#pragma once

#include <cstdint>
#include <type_traits>
#include <variant>

#include "kernels/portable/base/precision.hpp"

namespace healfft::core {

// One kernel of a set, with its arguments.
template <class... Jobs>
struct OneOf {
  template <class Job>
    requires(std::is_same_v<Job, Jobs> || ...)
  OneOf(const Job& given) : job(given) {}

  std::variant<Jobs...> job;
};

// What decides which instances of a template a plan can ever run. Such a kernel has `static bool serves(KernelNeeds)`.
struct KernelNeeds {
  Precision precision = Precision::kDouble;
  int32_t real_fields = 1;
  int32_t alm_components = 1;
  int32_t abs_spin = 0;
  bool is_xy = false;
  Precision arithmetic = Precision::kDouble;
};

// A kernel with an instance for each arithmetic names its own in `using Arithmetic`.
template <class Job, class Real>
concept ComputesIn = std::is_same_v<typename Job::Arithmetic, Real>;

template <class Job>
bool is_needed(const KernelNeeds& needs) {
  if (needs.arithmetic == Precision::kFloat ? ComputesIn<Job, double> : ComputesIn<Job, float>) return false;
  if constexpr (requires { Job::serves(needs); }) {
    return Job::serves(needs);
  } else {
    return true;
  }
}

}  // namespace healfft::core
