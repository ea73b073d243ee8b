// Checks a call's arrays before anything is written: strides, alignment, memory space and overlap.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "src/base/staged_arrays.hpp"
#include "src/transform/plan.hpp"

namespace healfft::capi {

// Whether the call's arrays have to be copied to the device and back.
inline bool is_staged(const core::PlanSpec& spec, const healfft_call& call) {
  return (call.flags & HEALFFT_HOST_ARRAYS) != 0 && spec.backend != HEALFFT_BACKEND_CPU;
}

// An array's place among those of its call.
enum class ArrayIndex : uint8_t {};
enum class Access : uint8_t { kRead, kWrite, kUpdate };

// The work that a call's arrays are ready for, with their addresses in the plan's memory.
struct PlacedCall {
  healfft_call call;
  int64_t first_item;  // of the caller's batch
  core::Addresses addresses;

  template <class T = void>
  T* at(ArrayIndex index) const {
    return static_cast<T*>(addresses.at(static_cast<size_t>(index)));
  }
};

// Use it inside a BackendScope. Each method checks one array, by itself and against those before it.
class ArrayChecks {
 public:
  ArrayChecks(const core::Plan& plan, const healfft_call& call)
      : ArrayChecks(plan.spec(), plan.backend(), plan.call_shapes(call).map, call) {}
  ArrayChecks(const core::PlanSpec& spec, const core::Backend& backend, const core::ItemShape& map_shape,
              const healfft_call& call)
      : spec_(spec), backend_(backend), map_shape_(map_shape), call_(call) {}

  // The call's batch, at its in_stride or out_stride. Reals have the plan's precision unless `real_bytes` says
  // otherwise. An array whose items are empty is ignored. An output is also read under ACCUMULATE.
  ArrayIndex input(const char* name, const void* array, const core::ItemShape& shape, size_t real_bytes = 0);
  ArrayIndex output(const char* name, const void* array, const core::ItemShape& shape, size_t real_bytes = 0,
                    Access access = Access::kWrite);

  // Arrays that may be null: one that serves the whole batch, and an output with packed items.
  ArrayIndex shared(const char* name, const void* array, int64_t count, size_t element_bytes,
                    Access access = Access::kRead);
  ArrayIndex packed_output(const char* name, const void* array, int64_t item_count, size_t element_bytes);

  // The call's factors, points and workspace.
  void call_arrays();

  const core::CallArrays& arrays() const { return arrays_; }
  // The whole call, where its arrays are; or a slice of it, where they are staged.
  PlacedCall in_place() const;
  PlacedCall slice(const core::StagedArrays& staged, int64_t slice) const;

 private:
  struct Range {
    const char* name;
    uintptr_t begin;
    uintptr_t end;
  };

  ArrayIndex batch(const char* name, const void* array, const char* stride_name, int64_t stride,
                   const core::ItemShape& shape, size_t real_bytes, Access access);
  ArrayIndex add(const char* name, const void* array, size_t item_bytes, size_t pitch, size_t alignment, Access access);

  const core::PlanSpec& spec_;
  const core::Backend& backend_;
  core::ItemShape map_shape_;
  const healfft_call& call_;
  core::CallArrays arrays_{};
  std::array<Range, core::kMostCallArrays> ranges_{};
  size_t count_ = 0;
  ArrayIndex pixel_factors_{};
  ArrayIndex l_factors_{};
};

}  // namespace healfft::capi
