// Allocating, freeing, copying and waiting in a plan's memory space.
#include <algorithm>
#include <array>
#include <utility>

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

void require_apart(const char* name, const void* in, size_t in_bytes, const char* out_name, const void* out,
                   size_t out_bytes) {
  const auto from = reinterpret_cast<uintptr_t>(in);
  const auto to = reinterpret_cast<uintptr_t>(out);
  require(from + in_bytes <= to || to + out_bytes <= from, "{} = {} overlaps {} = {}", out_name, out, name, in);
}

bool is_real_type(int32_t number_type) {
  return number_type == HEALFFT_NUMBER_F64 || number_type == HEALFFT_NUMBER_F32;
}

// With its defaults resolved.
healfft_host_array read_host_array(const char* name, const healfft_host_array* given, Precision precision) {
  healfft_host_array array = read_struct(name, given);
  checked_choice("number_type", array.number_type, HEALFFT_NUMBER_U64);
  checked_choice("is_complex", array.is_complex, 1);
  checked_choice("swap_bytes", array.swap_bytes, 1);
  if (checked_choice("packed_type", array.packed_type, HEALFFT_PACKED_I64) == HEALFFT_PACKED_AS_PLAN) {
    array.packed_type = precision == Precision::kFloat ? HEALFFT_PACKED_F32 : HEALFFT_PACKED_F64;
  }
  require(array.packed_type != HEALFFT_PACKED_I64 || (!is_real_type(array.number_type) && array.mask == nullptr),
          "packed_type = {} needs integers and no mask, but number_type = {} and mask = {}", array.packed_type,
          array.number_type, static_cast<const void*>(array.mask));
  require(array.count >= 0, "count = {} is negative", array.count);
  require_fits("count", array.count);
  require(array.rows >= 0, "rows = {} is negative", array.rows);
  array.rows = std::max<int64_t>(array.rows, 1);
  if (array.rows == 1) array.row_byte_stride = 0;
  if (array.byte_stride == 0) array.byte_stride = static_cast<int64_t>(element_bytes(array));
  const int64_t widest = kMostBytes / std::max<int64_t>(array.count, 1);
  require(array.byte_stride <= widest && array.byte_stride >= -widest,
          "count = {} and byte_stride = {} make data larger than any memory", array.count, array.byte_stride);
  const int64_t tallest = kMostBytes / array.rows;
  require(array.rows <= widest && array.row_byte_stride <= tallest && array.row_byte_stride >= -tallest,
          "rows = {} and row_byte_stride = {} make data larger than any memory", array.rows, array.row_byte_stride);
  return array;
}

void require_writable(const healfft_host_array& array) {
  require(array.mask == nullptr, "mask = {}, but an array that is written has none",
          static_cast<const void*>(array.mask));
  require(array.packed_type == HEALFFT_PACKED_I64 ? array.number_type == HEALFFT_NUMBER_I64
                                                  : is_real_type(array.number_type),
          "number_type = {} cannot be written from packed_type = {}", array.number_type, array.packed_type);
  std::array axes{std::pair{std::abs(array.byte_stride), array.count},
                  std::pair{std::abs(array.row_byte_stride), array.rows}};
  std::ranges::sort(axes);
  auto spanned = static_cast<int64_t>(element_bytes(array));
  for (const auto& [stride, count] : axes) {
    require(count <= 1 || array.count == 0 || stride >= spanned,
            "byte_stride = {} and row_byte_stride = {} make elements of out overlap", array.byte_stride,
            array.row_byte_stride);
    spanned += (count - 1) * stride;
  }
}

void convert(const Backend& backend, healfft_stream stream, Direction direction, const healfft_host_array& array,
             void* packed) {
  const char* name = direction == Direction::kUpload ? "out" : "in";
  backend.check_can_wait(stream);
  if (array.count == 0) return backend.wait(stream);
  require(array.data != nullptr, "data is NULL");
  require(packed != nullptr, "{} is NULL", name);
  const size_t alignment = packed_number_bytes(array);
  require(reinterpret_cast<uintptr_t>(packed) % alignment == 0, "{} = {} is not aligned to {} bytes", name, packed,
          alignment);
  backend.check_host_array("data", array.data);
  backend.check_array(name, packed);
  const HostCopy copy = converting_copy(direction, array, packed);
  const int64_t along = (array.count - 1) * array.byte_stride;
  const int64_t down = (array.rows - 1) * array.row_byte_stride;
  require_apart("data",
                static_cast<const std::byte*>(array.data) + std::min<int64_t>(along, 0) + std::min<int64_t>(down, 0),
                std::abs(along) + std::abs(down) + element_bytes(array), name, packed, copy.bytes);
  if (array.mask != nullptr) {
    backend.check_host_array("mask", array.mask);
    require_apart("mask", array.mask, array.rows * array.count, name, packed, copy.bytes);
  }
  backend.wait(stream);
  backend.copy_with_host({&copy, 1});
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
    require_apart("in", in, bytes, "out", out, bytes);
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
    convert(backend, stream, Direction::kUpload, read_host_array("in", in, plan->spec().precision), out);
  });
}

HEALFFT_EXPORT healfft_status healfft_convert_back(healfft_stream stream, const healfft_plan* plan, const void* in,
                                                   const healfft_host_array* out) {
  return on_backend(__func__, stream, plan, [&](const Backend& backend) {
    const healfft_host_array array = read_host_array("out", out, plan->spec().precision);
    require_writable(array);
    convert(backend, stream, Direction::kDownload, array, const_cast<void*>(in));
  });
}
