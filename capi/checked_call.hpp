// What the functions that take a plan and a call share, from their checks to their work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "capi/array_checks.hpp"
#include "capi/options.hpp"
#include "capi/plan_handle.hpp"

namespace healfft::capi {

// How a function works through a staged batch.
struct Slicing {
  std::function<size_t(const healfft_call& slice)> workspace_bytes = nullptr;
  bool one_item_at_a_time = false;
};

// Enters the plan's back end and checks the stream. Give each array to `arrays`, then call run().
class CheckedCall {
 public:
  CheckedCall(const core::Plan& checked_plan, healfft_stream stream, const healfft_call& known_call)
      : plan(checked_plan), call(known_call), arrays(plan, call), scope_(plan.backend()), stream_(stream) {
    plan.backend().check_stream(stream);
  }

  // An input that every batch item reads.
  ArrayIndex shared_input(const char* name, const void* array, int64_t count, size_t element_bytes = sizeof(double)) {
    core::require(array != nullptr || call.batch == 0, "{} is NULL", name);
    return arrays.shared(name, array, count, element_bytes);
  }

  // Calls work(PlacedCall) once, or for each slice of a staged batch.
  template <class Work>
  void run(Work work, const Slicing& slicing = {}) {
    arrays.call_arrays();
    if (!is_staged(plan.spec(), call)) return work(arrays.in_place());
    plan.backend().check_can_wait(stream_);
    if (call.batch == 0) return;
    healfft_call longest = call;
    longest.batch = slicing.one_item_at_a_time ? 1 : core::staged_slice_items(arrays.arrays(), call.batch);
    const size_t workspace = slicing.workspace_bytes == nullptr ? 0 : slicing.workspace_bytes(longest);
    const core::StagedArrays staged(plan.backend(), stream_, arrays.arrays(), call.batch, longest.batch, workspace);
    staged.run([&](int64_t slice) { work(arrays.slice(staged, slice)); });
  }

  const core::Plan& plan;
  const healfft_call call;
  ArrayChecks arrays;

 private:
  core::BackendScope scope_;
  healfft_stream stream_;
};

// See check_plain_call().
inline healfft_call read_plain_call(const char* function, const healfft_call* given, uint32_t allowed_flags = 0) {
  const healfft_call call = read_call(given, allowed_flags);
  check_plain_call(function, call, allowed_flags);
  return call;
}

// A plain call of a function of one family, which refuses a plan that the family does not suit.
template <class Family>
class FamilyCall : public CheckedCall {
 public:
  FamilyCall(const char* function, healfft_stream stream, const healfft_plan* handle, const healfft_call* given,
             uint32_t allowed_flags = 0)
      : FamilyCall(dereference("plan", handle).family<Family>(function), function, stream, handle, given,
                   allowed_flags) {}

  const Family& operations;

 private:
  FamilyCall(const Family& family, const char* function, healfft_stream stream, const healfft_plan* handle,
             const healfft_call* given, uint32_t allowed_flags)
      : CheckedCall(handle->plan(), stream, read_plain_call(function, given, allowed_flags)), operations(family) {}
};

// For a function whose `out` may be its `in`.
inline bool is_in_place(const void* in, const void* out, const core::ItemShape& shape, const healfft_call& call) {
  if (in == nullptr || in != out) return false;
  core::require(shape.stride(call.in_stride) == shape.stride(call.out_stride),
                "in_stride = {} and out_stride = {} differ, but out is in", call.in_stride, call.out_stride);
  return true;
}

}  // namespace healfft::capi
