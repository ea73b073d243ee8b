// The library's plans, memory and sets of points as objects that Python owns, and its statuses as exceptions.
#pragma once

#include <stdexcept>

#include "description.hpp"
#include "gil.hpp"

namespace healfft::python {

using Address = uintptr_t;

struct BackendUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(const char* message) : cause(message) {}
  const char* what() const noexcept override { return cause.what(); }
  std::runtime_error cause;
};

inline void check(healfft_status status) {
  switch (status) {
    case HEALFFT_SUCCESS:
      return;
    case HEALFFT_ERROR_INVALID_ARGUMENT:
    case HEALFFT_ERROR_WORKSPACE_TOO_SMALL:
      throw std::invalid_argument(healfft_last_error());
    case HEALFFT_ERROR_OUT_OF_MEMORY:
      throw OutOfMemory(healfft_last_error());
    case HEALFFT_ERROR_BACKEND_UNAVAILABLE:
      throw BackendUnavailable(healfft_last_error());
    default:
      throw std::runtime_error(healfft_last_error());
  }
}

class Handle {
 public:
  Handle(const Words& words, int32_t device) : device_(device) {
    const Description description(words, device);
    const WithoutGil released(is_on_gpu());
    check(healfft_plan_create(description.desc(), &plan_));
  }
  Handle(healfft_coupling_desc desc, int32_t device) : device_(device) {
    desc.backend = is_on_gpu() ? HEALFFT_BACKEND_CUDA : HEALFFT_BACKEND_CPU;
    desc.device = is_on_gpu() ? device : -1;
    const WithoutGil released(is_on_gpu());
    check(healfft_coupling_plan_create(&desc, &plan_));
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (is_kept) return;
    const WithoutGil released(is_on_gpu());  // It waits for the device, whose work may be waiting for Python.
    healfft_plan_destroy(plan_);
  }

  const healfft_plan* get() const { return plan_; }
  int32_t device() const { return device_; }
  bool is_on_gpu() const { return device_ != kHost; }

  // Then it is never destroyed: graphs and compiled functions may still run while the interpreter shuts down.
  bool is_kept = false;

 private:
  int32_t device_;
  healfft_plan* plan_ = nullptr;
};

// In a plan's memory space, on the default stream.
class Memory {
 public:
  Memory(const Handle& plan, size_t bytes) : plan_(plan.get()) {
    const WithoutGil released(plan.is_on_gpu());
    check(healfft_allocate(nullptr, plan_, bytes, &data_));
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { healfft_free(nullptr, plan_, data_); }

  void* get() const { return data_; }

 private:
  const healfft_plan* plan_;
  void* data_ = nullptr;
};

// In memory that Python owns.
class PointSet {
 public:
  PointSet(const Handle& plan, int64_t count, Address memory, size_t bytes) : is_on_gpu_(plan.is_on_gpu()) {
    check(healfft_points_create(nullptr, plan.get(), count, reinterpret_cast<void*>(memory), bytes, &points_));
  }
  PointSet(const PointSet&) = delete;
  PointSet& operator=(const PointSet&) = delete;
  ~PointSet() { healfft_points_destroy(nullptr, points_); }

  healfft_points* get() const { return points_; }
  bool is_on_gpu() const { return is_on_gpu_; }

 private:
  bool is_on_gpu_;
  healfft_points* points_ = nullptr;
};

}  // namespace healfft::python
