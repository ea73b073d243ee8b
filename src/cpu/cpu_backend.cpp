#include "src/cpu/cpu_backend.hpp"

#include <sys/mman.h>

#include <cstring>
#include <memory>
#include <new>

#include "src/base/error.hpp"
#include "src/base/parallel.hpp"
#include "src/base/workspace.hpp"
#include "src/cpu/kernel_loader.hpp"

namespace healfft::core {
namespace {

// A call without a workspace would spend a fifth of its time faulting in small pages. The kernel may decline.
void ask_for_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = 2 * kMebibyte;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) madvise(memory, bytes, MADV_HUGEPAGE);
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const PlanSpec& spec) : threads_(spec.threads) {}
  ~CpuBackend() override { free_tables(); }

  int32_t device() const override { return -1; }
  size_t pass_bytes() const override { return 128 * kMebibyte; }

  std::unique_ptr<KernelLoader> kernel_loader(const PlanSpec& spec) override {
    return make_cpu_kernel_loader(spec, *this);
  }

  std::byte* allocate_pinned(size_t bytes) override { return pinned_.emplace_back(allocate_owned(bytes)).get(); }

  void check_stream(healfft_stream stream) const override {
    require(stream == nullptr, "stream = {}, but a CPU plan needs NULL", static_cast<const void*>(stream));
  }

  void* borrow(healfft_stream /*stream*/, size_t bytes) const override { return allocate_bytes(bytes); }
  void* borrow_shared(healfft_stream stream, size_t bytes) const override { return borrow(stream, bytes); }
  void give_back(healfft_stream /*stream*/, void* memory) const noexcept override { free_bytes(memory); }

  void copy(healfft_stream /*stream*/, void* to, const void* from, size_t bytes) const override {
    std::memcpy(to, from, bytes);
  }

  void copy_with_host(std::span<const HostCopy> copies) const override {
    const int32_t threads = usable_threads(threads_);
    const std::vector<CopyPiece> pieces = cut_into_pieces(copies, threads);
    parallel_for(threads, std::ssize(pieces), [&](int64_t index, int32_t /*thread*/) {
      const CopyPiece& piece = pieces[index];
      piece.copy->host_side(piece.offset, {piece.copy->device + piece.offset, piece.bytes});
    });
  }

 private:
  void* allocate_bytes(size_t bytes) const override try {
    void* memory = ::operator new(bytes, std::align_val_t{kAlignment});
    ask_for_huge_pages(memory, bytes);
    return memory;
  } catch (const std::bad_alloc&) {
    fail(HEALFFT_ERROR_OUT_OF_MEMORY, "out of host memory: cannot allocate {} bytes", bytes);
  }

  void free_bytes(void* memory) const noexcept override { ::operator delete(memory, std::align_val_t{kAlignment}); }

  int32_t threads_;
  std::vector<Owned<>> pinned_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const PlanSpec& spec) { return std::make_unique<CpuBackend>(spec); }

}  // namespace healfft::core
