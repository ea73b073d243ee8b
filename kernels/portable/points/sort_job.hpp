// A stable sort of indices by their keys, which goes to and fro between two pairs of arrays.
#pragma once

#include <cstdint>

namespace healfft::core {

struct SortJob {
  int64_t count = 0;
  int32_t key_bits = 0;
  int32_t* keys[2] = {};  // the input is in the first of each
  uint32_t* indices[2] = {};
};

}  // namespace healfft::core
