#include "faults/allocation_watch.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <new>

namespace healfft_test {
namespace {

// A fixed table, since growing one would call operator new.
struct State {
  bool is_watching;
  bool library_only;
  int64_t failing;
  int64_t attempts;
  size_t live_count;
  std::array<void*, 8192> live;
};
thread_local State state;

bool is_in_library(const void* code) {
  Dl_info info;
  return dladdr(code, &info) != 0 && std::strstr(info.dli_fname, "libhealfft.so") != nullptr;
}

void* allocate(size_t bytes, std::align_val_t alignment, const void* caller) {
  const bool is_watched = state.is_watching && (!state.library_only || is_in_library(caller));
  if (is_watched && state.attempts++ == state.failing) throw std::bad_alloc();
  void* pointer = nullptr;
  if (posix_memalign(&pointer, std::max(static_cast<size_t>(alignment), sizeof pointer), std::max<size_t>(bytes, 1)) !=
      0) {
    throw std::bad_alloc();
  }
  if (is_watched && state.live_count < state.live.size()) state.live[state.live_count++] = pointer;
  return pointer;
}

void release(void* pointer) noexcept {
  void** const end = state.live.data() + state.live_count;
  void** const entry = std::find(state.live.data(), end, pointer);
  if (entry != end) *entry = state.live[--state.live_count];
  std::free(pointer);
}

constexpr std::align_val_t kPlain{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

}  // namespace

AllocationWatch::AllocationWatch(int64_t failing, bool library_only) {
  state = {true, library_only, failing, 0, 0, {}};
}

AllocationWatch::~AllocationWatch() {
  state.is_watching = false;
  state.live_count = 0;
}

int64_t AllocationWatch::attempts() { return state.attempts; }
int64_t AllocationWatch::still_allocated() { return static_cast<int64_t>(state.live_count); }

}  // namespace healfft_test

using healfft_test::allocate;
using healfft_test::kPlain;
using healfft_test::release;

void* operator new(size_t bytes) { return allocate(bytes, kPlain, __builtin_return_address(0)); }
void* operator new[](size_t bytes) { return allocate(bytes, kPlain, __builtin_return_address(0)); }
void* operator new(size_t bytes, std::align_val_t to) { return allocate(bytes, to, __builtin_return_address(0)); }
void* operator new[](size_t bytes, std::align_val_t to) { return allocate(bytes, to, __builtin_return_address(0)); }

void operator delete(void* pointer) noexcept { release(pointer); }
void operator delete[](void* pointer) noexcept { release(pointer); }
void operator delete(void* pointer, size_t) noexcept { release(pointer); }
void operator delete[](void* pointer, size_t) noexcept { release(pointer); }
void operator delete(void* pointer, std::align_val_t) noexcept { release(pointer); }
void operator delete[](void* pointer, std::align_val_t) noexcept { release(pointer); }
void operator delete(void* pointer, size_t, std::align_val_t) noexcept { release(pointer); }
void operator delete[](void* pointer, size_t, std::align_val_t) noexcept { release(pointer); }
