// Names a stretch of the calling thread's time for a profiler, as an NVTX range in the domain "healfft".
#pragma once

namespace healfft::core {

// Does nothing in a build without CUDA, whose toolkit supplies NVTX.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) noexcept;
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible): only without CUDA
};

}  // namespace healfft::core
