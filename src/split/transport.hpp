// How the ranks of a split plan reach each other. It is plain data, because another library fills it in.
#pragma once

#include <cstddef>
#include <cstdint>

namespace healfft::core {

// An all-to-all counts in these, so that 32 bits hold the modes of the largest transform.
constexpr int64_t kExchangeUnitBytes = 512;

// One side of an all-to-all. Both arrays have a number of units for each rank.
struct Blocks {
  void* memory;
  const int32_t* counts;
  const int32_t* starts;
};

struct Transport {
  // Null after a success; else a message that lasts until this thread's next call.
  using Fault = const char*;

  int32_t rank;
  int32_t ranks;
  bool takes_device_memory;
  int64_t handles[2];  // the supplier's own

  // Each blocks, and none throws.
  Fault (*minimum)(const Transport&, int64_t* values, int32_t count);
  Fault (*sum)(const Transport&, long double* values, int32_t count);  // gives every rank the same bits
  Fault (*broadcast)(const Transport&, void* data, int32_t bytes, int32_t root);
  Fault (*all_to_all)(const Transport&, const Blocks& sent, const Blocks& received);
  Fault (*send)(const Transport&, const void* data, int32_t bytes, int32_t to);
  Fault (*receive)(const Transport&, void* data, int32_t bytes, int32_t from);
};

}  // namespace healfft::core
