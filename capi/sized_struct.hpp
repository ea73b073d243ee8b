// Reads and writes the option structs, which start with their size so that they can grow.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "src/base/error.hpp"

namespace healfft::capi {

constexpr uint32_t kLargestStruct = 4096;  // a larger struct_size is surely an uninitialised one

// A shorter struct is read as if the rest were zero; a longer one must leave its rest zero.
template <class Struct>
Struct read_struct(const char* name, const Struct* given) {
  core::require(given != nullptr, "{} is NULL", name);
  uint32_t size = 0;
  std::memcpy(&size, given, sizeof size);
  core::require(size >= 2 * sizeof size && size % sizeof size == 0 && size <= kLargestStruct,
                "{}->struct_size = {}: start from the struct's init function", name, size);
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  for (size_t offset = sizeof(Struct); offset < size; ++offset) {
    if (bytes[offset] == 0) continue;
    core::fail(HEALFFT_ERROR_UNSUPPORTED,
               "{}->struct_size = {} sets a field at byte {}, which healfft {} does not know", name, size, offset,
               HEALFFT_VERSION_STRING);
  }
  Struct known{};
  std::memcpy(&known, given, std::min<size_t>(size, sizeof known));
  return known;
}

template <class Struct>
void write_struct(Struct defaults, Struct* target, size_t size) {
  if (target == nullptr) return;
  defaults.struct_size = static_cast<uint32_t>(size);
  std::memset(target, 0, size);
  std::memcpy(target, &defaults, std::min(size, sizeof defaults));
}

}  // namespace healfft::capi
