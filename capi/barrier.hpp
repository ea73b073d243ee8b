// Where exceptions stop and become a status.
#pragma once

#include "src/base/failure.hpp"
#include "src/base/profiler_range.hpp"

// The library is built with hidden visibility, so its C functions opt out.
#define HEALFFT_EXPORT extern "C" __attribute__((visibility("default")))

namespace healfft::capi {

// Keeps the message for healfft_last_error, without allocating.
healfft_status record_failure(healfft_status status, const char* message) noexcept;

template <class Work>
healfft_status guarded(Work work) noexcept {
  return core::catch_failure(work, record_failure);
}

// For a function that may take long enough to show in a profile.
template <class Work>
healfft_status profiled(const char* function, Work work) noexcept {
  const core::ProfilerRange range(function);
  return guarded(work);
}

template <class T>
T& dereference(const char* name, T* pointer) {
  core::require(pointer != nullptr, "{} is NULL", name);
  return *pointer;
}

}  // namespace healfft::capi
