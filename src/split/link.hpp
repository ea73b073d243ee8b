// Hands arrays in a back end's memory to the transport: as they are, or through host memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/split/kernel_set.hpp"
#include "src/base/backend.hpp"
#include "src/split/agreement.hpp"

namespace healfft::core {

// Each method is ordered after the stream's work and before its next. Each communicates even after a failure, since
// the other ranks are waiting.
class Link {
 public:
  // `staging` is null, or has room for all the arrays of one method.
  Link(Agreement& agreement, const Backend& backend, const Kernels<SplitKernel>& kernels, healfft_stream stream,
       std::byte* staging)
      : agreement_(agreement), backend_(backend), kernels_(kernels), stream_(stream), staging_(staging) {}

  Agreement& agreement() const { return agreement_; }
  healfft_stream stream() const { return stream_; }

  // For arrays that are in host memory already.
  Link without_staging() const { return {agreement_, backend_, kernels_, stream_, nullptr}; }

  void run(const SplitKernel& sweep) const;
  void all_to_all(Blocks sent, Blocks received) const;
  void send(const void* data, int32_t bytes, int32_t to) const;
  void receive(void* data, int32_t bytes, int32_t from) const;

  // Collective. Waits for the stream, and then for every rank's outcome.
  void finish() const;

 private:
  void copy(void* to, const void* from, size_t bytes) const;
  void wait() const;

  Agreement& agreement_;
  const Backend& backend_;
  const Kernels<SplitKernel>& kernels_;
  healfft_stream stream_;
  std::byte* staging_;
};

}  // namespace healfft::core
