// Memory in a back end's space that notices stray writes.
#pragma once

#include "support/call.h"
#include "support/values.h"

namespace healfft_test {

// Bytes between two guards. Guards and cleared bytes are 0xFF, a NaN in either precision, so stray reads show too.
class Buffer {
 public:
  // The contents start uninitialised. `misalignment` applies if the placement asks for it.
  Buffer(int32_t backend, size_t bytes, const Placement& placement = {}, size_t misalignment = 1);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  std::byte* data() const { return base_ + front_; }
  size_t size() const { return size_; }
  void clear();
  void upload(const void* from);
  void download(void* to) const;
  bool is_clear() const { return is_clear(data(), size_); }
  bool guards_intact() const { return is_clear(base_, front_) && is_clear(data() + size_, back_); }

 private:
  bool is_clear(const std::byte* start, size_t bytes) const;

  int32_t backend_;
  Memory memory_;
  size_t back_;
  size_t front_;
  size_t size_;
  std::byte* base_;
};

struct ArrayLayout {
  int32_t precision;
  int64_t item_scalars;
  int64_t batch = 1;
  int64_t gap_scalars = 0;
};

// A strided batch in either precision, seen from the host as packed Values. It starts as NaN.
class Array {
 public:
  Array(int32_t backend, const ArrayLayout& layout, const Placement& placement = {});

  Buffer& buffer() { return buffer_; }
  const Buffer& buffer() const { return buffer_; }
  void write(View values);
  // Throws if a guard or a gap was written.
  Values read() const;
  // Whether the bits are still those that write(values) left.
  bool holds(View values) const;

 private:
  ArrayLayout layout_;
  Buffer buffer_;
};

}  // namespace healfft_test
