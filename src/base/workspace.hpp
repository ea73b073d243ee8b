// One routine both sizes and carves a workspace: it runs once over no memory, then over the real one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

constexpr size_t kAlignment = 256;

class Carver {
 public:
  Carver() = default;
  explicit Carver(void* memory, size_t alignment = kAlignment)
      : start_(static_cast<std::byte*>(memory) + (-reinterpret_cast<uintptr_t>(memory) & (alignment - 1))) {}

  template <class T = std::byte>
  T* take(size_t count) {
    std::byte* block = start_ == nullptr ? nullptr : start_ + used_;
    used_ += round_up(count * sizeof(T), kAlignment);
    return reinterpret_cast<T*>(block);
  }

  // Enough for all that was taken, at any alignment.
  size_t bytes() const { return used_ == 0 ? 0 : used_ + kAlignment; }

 private:
  std::byte* start_ = nullptr;
  size_t used_ = 0;
};

}  // namespace healfft::core
