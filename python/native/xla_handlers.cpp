// XLA FFI handlers for the four operators. A compiled program names its plan by description, never by address,
// so it stays valid on another device and in JAX's persistent compilation cache.
#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "description.hpp"
#include "xla/ffi/api/ffi.h"

namespace ffi = xla::ffi;

namespace healfft::python {
namespace {

// Plans are never destroyed: nothing tells a handler that the last program to use one has gone.
class Plans {
 public:
  static Plans& instance() {
    static auto* plans = new Plans;
    return *plans;
  }

  void offer(const Description& description, int32_t device, const healfft_plan* plan) {
    const std::scoped_lock lock(mutex_);
    plans_.try_emplace({description, device}, plan);
  }

  healfft_status find_or_create(const Description& description, int32_t device, const healfft_plan*& plan) {
    const std::scoped_lock lock(mutex_);
    auto found = plans_.find({description, device});
    if (found == plans_.end()) {
      const healfft_plan_desc desc = plan_desc(description, device);
      healfft_plan* created = nullptr;
      if (const healfft_status status = healfft_plan_create(&desc, &created); status != HEALFFT_SUCCESS) return status;
      found = plans_.try_emplace({description, device}, created).first;
    }
    plan = found->second;
    return HEALFFT_SUCCESS;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<Description, int32_t>, const healfft_plan*> plans_;
};

ffi::Error to_error(healfft_status status) {
  if (status == HEALFFT_SUCCESS) return ffi::Error::Success();
  const auto code = status == HEALFFT_ERROR_INVALID_ARGUMENT ? ffi::ErrorCode::kInvalidArgument
                    : status == HEALFFT_ERROR_OUT_OF_MEMORY  ? ffi::ErrorCode::kResourceExhausted
                                                             : ffi::ErrorCode::kInternal;
  return {code, healfft_last_error()};
}

// The last axis of `in` and `out` holds one item, and the others are the batch.
ffi::Error transform(healfft_stream stream, int32_t device, ffi::AnyBuffer in, ffi::Result<ffi::AnyBuffer> out,
                     ffi::Result<ffi::AnyBuffer> workspace, ffi::Span<const int64_t> options, int64_t which,
                     int64_t iterations) {
  Description description{};
  const auto shape = in.dimensions();
  if (options.size() != description.size() || which < 0 || which >= std::ssize(kOperators) || shape.size() == 0)
    return {ffi::ErrorCode::kInvalidArgument, "this program was compiled with another version of healfft"};
  std::copy(options.begin(), options.end(), description.begin());

  const healfft_plan* plan = nullptr;
  const healfft_status status = Plans::instance().find_or_create(description, device, plan);
  if (status != HEALFFT_SUCCESS) return to_error(status);

  healfft_call call = healfft_default_call();
  call.batch = std::accumulate(shape.begin(), shape.end() - 1, int64_t{1}, std::multiplies<>());
  call.iterations = iterations;
  call.workspace = workspace->untyped_data();
  call.workspace_bytes = workspace->size_bytes();
  return to_error(kOperators[which](stream, plan, in.untyped_data(), out->untyped_data(), &call));
}

ffi::Error transform_on_host(ffi::AnyBuffer in, ffi::Result<ffi::AnyBuffer> out, ffi::Result<ffi::AnyBuffer> workspace,
                             ffi::Span<const int64_t> options, int64_t which, int64_t iterations) {
  return transform(nullptr, kHost, in, out, workspace, options, which, iterations);
}

template <class Binding>
auto with_operands(Binding binding) {
  return std::move(binding)
      .template Arg<ffi::AnyBuffer>()
      .template Ret<ffi::AnyBuffer>()
      .template Ret<ffi::AnyBuffer>()
      .template Attr<ffi::Span<const int64_t>>("description")
      .template Attr<int64_t>("operator")
      .template Attr<int64_t>("iterations");
}

}  // namespace

#pragma GCC visibility push(default)

XLA_FFI_DEFINE_HANDLER_SYMBOL(healfft_xla_cpu, transform_on_host, with_operands(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(
    healfft_xla_cuda, transform,
    with_operands(ffi::Ffi::Bind().Ctx<ffi::PlatformStream<healfft_stream>>().Ctx<ffi::DeviceOrdinal>()));

// Shares a plan that Python made to size the workspace, and that it will never destroy.
extern "C" void healfft_xla_offer(const int64_t* options, int32_t device, const healfft_plan* plan) {
  Description description{};
  std::copy_n(options, description.size(), description.begin());
  Plans::instance().offer(description, device, plan);
}

#pragma GCC visibility pop

}  // namespace healfft::python
