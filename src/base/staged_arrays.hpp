// The device's copies of a call's host arrays, for a slice of its batch at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "src/base/backend.hpp"
#include "src/base/workspace.hpp"

namespace healfft::core {

struct CallArray {
  void* data = nullptr;
  size_t item_bytes = 0;  // 0 if the call does not use it
  size_t pitch = 0;       // bytes from one item to the next; 0 if the whole batch shares one
  bool is_read = false;
  bool is_written = false;
};

constexpr size_t kMostCallArrays = 9;
using CallArrays = std::array<CallArray, kMostCallArrays>;
using Addresses = std::array<void*, kMostCallArrays>;

class StagedArrays {
 public:
  static constexpr int64_t kNoSlice = -1;

  // Takes its memory, then waits for the stream. Neighbouring slices have memory of their own.
  StagedArrays(const Backend& backend, healfft_stream stream, const CallArrays& arrays, int64_t batch,
               int64_t slice_items, size_t workspace_bytes);

  int64_t slices() const { return ceil_div(batch_, slice_items_); }
  int64_t first_item(int64_t slice) const { return slice * slice_items_; }
  int64_t items(int64_t slice) const { return std::min(slice_items_, batch_ - first_item(slice)); }
  const Addresses& addresses(int64_t slice) const { return addresses_.at(slice % 2); }
  std::span<std::byte> workspace() const { return workspace_; }

  // Either slice may lie outside the batch, and is then left out.
  void upload_and_download(int64_t uploaded, int64_t downloaded) const;

  // Runs `enqueue` for each slice, while the next is uploaded and the last downloaded.
  void run(const std::function<void(int64_t slice)>& enqueue) const;

 private:
  struct GiveBack {
    const Backend* backend;
    healfft_stream stream;
    void operator()(void* memory) const noexcept;
  };

  void carve(Carver& carver, size_t workspace_bytes);
  void add_copies(Direction direction, int64_t slice, std::vector<HostCopy>& copies) const;

  const Backend& backend_;
  healfft_stream stream_;
  CallArrays arrays_;
  int64_t batch_;
  int64_t slice_items_;
  std::unique_ptr<void, GiveBack> memory_;
  std::array<Addresses, 2> addresses_{};
  std::span<std::byte> workspace_;
};

// Enough items for a slice's copies to run at full speed. It depends on sizes alone, so the bits of results do too.
int64_t staged_slice_items(const CallArrays& arrays, int64_t batch);

}  // namespace healfft::core
