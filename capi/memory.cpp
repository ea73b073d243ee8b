// Allocating, freeing, copying and waiting in a plan's memory space.
#include <algorithm>
#include <array>

#include "capi/options.hpp"
#include "capi/plan_handle.hpp"
#include "capi/sized_struct.hpp"
#include "src/base/conversion.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

template <class Work>
healfft_status on_backend(const char* function, healfft_stream stream, const healfft_plan* plan, Work work) {
  return profiled(function, [&] {
    const Backend& backend = dereference("plan", plan).backend();
    const BackendScope scope(backend);
    backend.check_stream(stream);
    work(backend);
  });
}

void require_fits(const char* name, uint64_t size) {
  require(size <= static_cast<uint64_t>(kMostBytes), "{} = {} is larger than any memory", name, size);
}

void require_apart(const char* name, const void* in, size_t in_bytes, const void* out, size_t out_bytes) {
  const auto from = reinterpret_cast<uintptr_t>(in);
  const auto to = reinterpret_cast<uintptr_t>(out);
  require(from + in_bytes <= to || to + out_bytes <= from, "out = {} overlaps {} = {}", out, name, in);
}

healfft_host_array read_host_array(const healfft_host_array* given) {
  healfft_host_array array = read_struct("in", given);
  checked_choice("number_type", array.number_type, HEALFFT_NUMBER_U64);
  checked_choice("is_complex", array.is_complex, 1);
  checked_choice("swap_bytes", array.swap_bytes, 1);
  require(array.count >= 0, "count = {} is negative", array.count);
  require_fits("count", array.count);
  if (array.byte_stride == 0) array.byte_stride = static_cast<int64_t>(element_bytes(array));
  const int64_t widest = kMostBytes / std::max<int64_t>(array.count, 1);
  require(array.byte_stride <= widest && array.byte_stride >= -widest,
          "count = {} and byte_stride = {} make data larger than any memory", array.count, array.byte_stride);
  return array;
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_allocate(healfft_stream stream, const healfft_plan* plan, size_t bytes,
                                               void** memory) {
  return on_backend(__func__, stream, plan, [&](const Backend& backend) {
    void*& result = dereference("memory", memory);
    require_fits("bytes", bytes);
    result = bytes == 0 ? nullptr : backend.borrow_shared(stream, bytes);
  });
}

HEALFFT_EXPORT healfft_status healfft_free(healfft_stream stream, const healfft_plan* plan, void* memory) {
  if (memory == nullptr) return HEALFFT_SUCCESS;
  return on_backend(__func__, stream, plan, [&](const Backend& backend) {
    backend.check_array("memory", memory);
    backend.give_back_shared(stream, memory);
  });
}

HEALFFT_EXPORT healfft_status healfft_wait(healfft_stream stream, const healfft_plan* plan) {
  return on_backend(__func__, stream, plan, [&](const Backend& backend) {
    backend.check_can_wait(stream);
    backend.wait(stream);
  });
}

HEALFFT_EXPORT healfft_status healfft_copy(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                                           size_t bytes) {
  return on_backend(__func__, stream, plan, [&](const Backend& backend) {
    backend.check_can_wait(stream);
    require_fits("bytes", bytes);
    if (bytes == 0) return backend.wait(stream);
    require(in != nullptr, "in is NULL");
    require(out != nullptr, "out is NULL");
    require_apart("in", in, bytes, out, bytes);
    const bool uploads = backend.needs_staging(in);
    const bool downloads = backend.needs_staging(out);
    if (!uploads) backend.check_array("in", in);
    if (!downloads) backend.check_array("out", out);
    if (uploads == downloads) return backend.copy_and_wait(stream, out, in, bytes);
    backend.wait(stream);
    void* source = const_cast<void*>(in);
    backend.copy_with_host(std::array{uploads ? copy_of_rows(Direction::kUpload, source, out, bytes)
                                              : copy_of_rows(Direction::kDownload, out, source, bytes)});
  });
}

HEALFFT_EXPORT void healfft_host_array_init(healfft_host_array* array, size_t size) {
  healfft_host_array defaults{};
  defaults.fill = HEALFFT_UNSEEN;
  write_struct(defaults, array, size);
}

HEALFFT_EXPORT healfft_status healfft_convert(healfft_stream stream, const healfft_plan* plan,
                                              const healfft_host_array* in, void* out) {
  return on_backend(__func__, stream, plan, [&](const Backend& backend) {
    const healfft_host_array array = read_host_array(in);
    backend.check_can_wait(stream);
    if (array.count == 0) return backend.wait(stream);
    require(array.data != nullptr, "data is NULL");
    require(out != nullptr, "out is NULL");
    const size_t alignment = plan->spec().real_bytes();
    require(reinterpret_cast<uintptr_t>(out) % alignment == 0, "out = {} is not aligned to {} bytes", out, alignment);
    backend.check_host_array("data", array.data);
    backend.check_array("out", out);
    const HostCopy upload = converting_upload(array, plan->spec().precision, out);
    const int64_t to_last = (array.count - 1) * array.byte_stride;
    require_apart("data", static_cast<const std::byte*>(array.data) + std::min<int64_t>(to_last, 0),
                  std::abs(to_last) + element_bytes(array), out, upload.bytes);
    if (array.mask != nullptr) {
      backend.check_host_array("mask", array.mask);
      require_apart("mask", array.mask, array.count, out, upload.bytes);
    }
    backend.wait(stream);
    backend.copy_with_host({&upload, 1});
  });
}
