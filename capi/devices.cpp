// What CUDA reports with no plan.
#include "src/base/devices.hpp"

#include <string>
#include <utility>

#include "capi/barrier.hpp"
#include "capi/options.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

const char* kept(std::string text) {
  thread_local std::string last;
  last = std::move(text);
  return last.c_str();
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_cuda_query(int32_t key, int64_t* value) {
  return guarded([&] {
    int64_t& result = dereference("value", value);
    result = query_cuda(checked_choice("key", key, HEALFFT_CUDA_CURRENT_DEVICE));
  });
}

HEALFFT_EXPORT healfft_status healfft_device_query(int32_t device, int32_t key, int64_t* value) {
  return guarded([&] {
    int64_t& result = dereference("value", value);
    result = query_device(device, checked_choice("key", key, HEALFFT_DEVICE_MEMORY_BYTES));
  });
}

HEALFFT_EXPORT healfft_status healfft_stream_query(healfft_stream stream, int32_t key, int64_t* value) {
  return guarded([&] {
    int64_t& result = dereference("value", value);
    result = query_stream(stream, checked_choice("key", key, HEALFFT_STREAM_IS_BUSY));
  });
}

HEALFFT_EXPORT healfft_status healfft_device_name(int32_t device, const char** name) {
  return guarded([&] {
    const char*& result = dereference("name", name);
    result = kept(device_name(device));
  });
}

HEALFFT_EXPORT healfft_status healfft_cufft_path(const char** path) {
  return guarded([&] {
    const char*& result = dereference("path", path);
    result = kept(cufft_path());
  });
}
