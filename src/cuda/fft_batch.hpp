// A cuFFT plan for `count` packed complex transforms of one length, which threads and streams may share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "kernels/portable/base/precision.hpp"
#include "src/base/backend.hpp"
#include "src/cuda/context.hpp"
#include "src/cuda/cufft_library.hpp"

namespace healfft::core {

class FftBatch {
 public:
  FftBatch(const Context& context, Precision precision, int32_t length, int64_t count);
  FftBatch(const FftBatch&) = delete;
  FftBatch& operator=(const FftBatch&) = delete;
  ~FftBatch();

  size_t work_bytes() const { return work_bytes_; }

  // `in` may be `out`; otherwise it is left as it was.
  void run(cudaStream_t stream, const void* in, void* out, int direction, void* work) const;

 private:
  const CufftLibrary& cufft_;
  const Context& context_;
  Precision precision_;
  cufftHandle handle_ = 0;
  size_t work_bytes_ = 0;
  mutable std::mutex mutex_;  // the stream and the work area are state of the handle
};

// For planning: replaces `count` packed arrays by their forward FFTs, and waits.
void transform_table(const Backend& backend, const Context& context, Precision precision, void* table, int32_t length,
                     int64_t count);

}  // namespace healfft::core
