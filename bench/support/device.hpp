// Memory and timing on either back end. Only device.cpp sees CUDA.
#pragma once

#include <healfft/healfft.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "support/timer.hpp"

namespace bench {

// An array in a back end's memory space.
class Buffer {
 public:
  // Starts as NaN in either precision.
  Buffer(int32_t backend, size_t bytes);
  // Reals of `precision`, uniform in [-1, 1). One block repeats, so that gigabytes cost only copies.
  static Buffer random(int32_t backend, size_t bytes, int32_t precision);

  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<std::byte> span() const { return {data(), size_}; }
  // Throws if the first or last real is still NaN: the time of a call that wrote nothing means nothing.
  void require_written(int32_t precision) const;

 private:
  int32_t backend_;
  size_t size_;
  std::unique_ptr<std::byte, void (*)(std::byte*)> data_;
};

// "cuda" or "cpu".
std::string backend_name(int32_t backend);
std::string gpu_name();
// Creates the CUDA context, if it does not exist yet.
void start_backend(int32_t backend);
// The stream that is timed: NULL on the CPU.
healfft_stream timed_stream(int32_t backend);
// Copies in the order of the timed stream. With CUDA, either side may be host memory.
void copy(int32_t backend, void* to, const void* from, size_t bytes);

// With CUDA, `work` enqueues on the timed stream and events time it.
double median_seconds(int32_t backend, const Work& work);

}  // namespace bench
