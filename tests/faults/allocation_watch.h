// Counts, and fails on request, this thread's calls to operator new, which this program replaces.
#pragma once

#include <cstdint>

namespace healfft_test {

struct AllocationWatch {
  // Allocations count from 0; a negative `failing` fails none. With `library_only`, only those made directly by
  // libhealfft are seen: the CUDA libraries allocate too, and need not survive a failure.
  AllocationWatch(int64_t failing, bool library_only);
  ~AllocationWatch();
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;

  static int64_t attempts();
  static int64_t still_allocated();
};

}  // namespace healfft_test
