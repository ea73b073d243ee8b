// A device's memory and streams. With kernels.hpp, it is all that a back end provides; the rest is written once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/portable/base/arithmetic.hpp"
#include "src/base/host_copy.hpp"
#include "src/base/kernels.hpp"

namespace healfft::core {

constexpr size_t kMebibyte = size_t{1} << 20;

class Backend {
 public:
  struct Free {
    const Backend* backend;
    void operator()(const void* memory) const noexcept { backend->free_bytes(const_cast<void*>(memory)); }
  };
  // Memory of the device. The work that uses it must be done before it goes.
  template <class T = std::byte>
  using Owned = std::unique_ptr<T, Free>;

  virtual ~Backend() = default;

  // Every other call lies between these two; see BackendScope.
  virtual void enter() const {}
  virtual void leave() const noexcept {}

  virtual int32_t device() const = 0;
  // The workspace to aim at when a call takes several batch items at once.
  virtual size_t pass_bytes() const = 0;

  // `spec` and this back end must outlast the loader, and all that it loads.
  virtual std::unique_ptr<KernelLoader> kernel_loader(const PlanSpec& spec) = 0;
  virtual healfft_stream planning_stream() const { return nullptr; }

  template <class T = std::byte>
  Owned<T> allocate_owned(size_t count) const {
    return {count == 0 ? nullptr : static_cast<T*>(allocate_bytes(count * sizeof(T))), Free{this}};
  }

  template <class T>
  Owned<T> upload_owned(const std::vector<T>& host) const {
    Owned<T> memory = allocate_owned<T>(host.size());
    if (memory) copy_and_wait(planning_stream(), memory.get(), host.data(), host.size() * sizeof(T));
    return memory;
  }

  // A plan's tables, which last as long as the back end.
  template <class T>
  T* allocate(size_t count) {
    return keep(allocate_owned<T>(count), count);
  }

  template <class T>
  const T* upload(const std::vector<T>& host) {
    return keep(upload_owned(host), host.size());
  }

  RealTable upload_reals(const std::vector<double>& host, Precision arithmetic) {
    if (arithmetic == Precision::kDouble) return {upload(host)};
    return {upload(std::vector<float>(host.begin(), host.end()))};
  }
  size_t plan_bytes() const { return plan_bytes_; }

  // Host memory that copy() reaches at full speed. It too lasts as long as the back end, but is not in plan_bytes().
  virtual std::byte* allocate_pinned(size_t bytes) = 0;

  // Refuse a stream or an array that this back end cannot use.
  virtual void check_stream(healfft_stream stream) const = 0;
  virtual void check_can_wait(healfft_stream /*stream*/) const {}
  virtual void check_array(const char* /*name*/, const void* /*array*/) const {}
  virtual void check_host_array(const char* /*name*/, const void* /*array*/) const {}
  // Whether it is host memory that kernels cannot reach.
  virtual bool needs_staging(const void* /*array*/) const { return false; }

  // In stream order. The first is from the plan's own pool, and the second from one that plans share.
  virtual void* borrow(healfft_stream stream, size_t bytes) const = 0;
  virtual void* borrow_shared(healfft_stream stream, size_t bytes) const = 0;
  virtual void give_back(healfft_stream stream, void* memory) const noexcept = 0;
  virtual void give_back_shared(healfft_stream stream, void* memory) const noexcept { give_back(stream, memory); }

  virtual void wait(healfft_stream /*stream*/) const {}
  virtual void wait_for_device() const noexcept {}
  // In stream order. Either side may be host memory, and must stay as it is until a wait.
  virtual void copy(healfft_stream stream, void* to, const void* from, size_t bytes) const = 0;

  // In no stream's order, and done on return.
  virtual void copy_with_host(std::span<const HostCopy> copies) const = 0;

  void copy_and_wait(healfft_stream stream, void* to, const void* from, size_t bytes) const {
    copy(stream, to, from, bytes);
    wait(stream);
  }

 protected:
  // For the destructor of a derived class, since this one's could no longer reach free_bytes().
  void free_tables() noexcept { tables_.clear(); }

 private:
  virtual void* allocate_bytes(size_t bytes) const = 0;
  virtual void free_bytes(void* memory) const noexcept = 0;

  template <class T>
  T* keep(Owned<T> memory, size_t count) {
    T* table = memory.get();
    tables_.emplace_back(std::move(memory));
    plan_bytes_ += count * sizeof(T);
    return table;
  }

  std::vector<Owned<void>> tables_;
  size_t plan_bytes_ = 0;
};

class BackendScope {
 public:
  explicit BackendScope(const Backend& backend) : backend_(backend) { backend.enter(); }
  BackendScope(const BackendScope&) = delete;
  BackendScope& operator=(const BackendScope&) = delete;
  ~BackendScope() { backend_.leave(); }

 private:
  const Backend& backend_;
};

}  // namespace healfft::core
