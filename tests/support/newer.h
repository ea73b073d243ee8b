// An option struct as a later release might declare it.
#pragma once

#include <cstdint>

namespace healfft_test {

template <class Struct>
struct Newer {
  Newer(const Struct& fields, uint64_t value) : known(fields), unknown(value) { known.struct_size = sizeof(Newer); }

  Struct known;
  uint64_t unknown;
};

}  // namespace healfft_test
