#include "src/cuda/staging.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <map>
#include <utility>

#include "src/base/parallel.hpp"
#include "src/base/profiler_range.hpp"
#include "src/cuda/status.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kMostChannels = 16;
constexpr uint64_t kKeptShareOfMemory = 8;  // the pool leaves seven eighths to the program's other libraries

struct Registry {
  std::mutex mutex;
  std::map<uint64_t, std::weak_ptr<Staging>> by_context;
};

// Never destroyed, since a plan may outlast this library's statics.
Registry& registry() {
  static auto* const known = new Registry;
  return *known;
}

uint64_t device_memory_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "query the device's memory");
  return total;
}

}  // namespace

class Staging::Channel {
 public:
  explicit Channel(const Context& context) : context_(context) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  ~Channel() {
    context_.while_current([&] {
      for (const Buffer& buffer : buffers_) {
        if (buffer.arrived != nullptr) cudaEventDestroy(buffer.arrived);
      }
      if (stream_ != nullptr) cudaStreamDestroy(stream_);
      cudaFreeHost(pinned_);
    });
  }

  // Apart from the constructor, so that the destructor cleans up after a failure.
  void open() {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
    check(cudaMallocHost(&pinned_, buffers_.size() * kLargestPiece), "pin host memory for staging");
    auto* next = static_cast<std::byte*>(pinned_);
    for (Buffer& buffer : buffers_) {
      check(cudaEventCreateWithFlags(&buffer.arrived, cudaEventDisableTiming), "create an event");
      buffer.memory = std::exchange(next, next + kLargestPiece);
    }
  }

  // Takes pieces until none is left, so that a thread that is held up delays no other.
  std::exception_ptr serve(std::span<const CopyPiece> pieces, std::atomic<size_t>& taken) noexcept {
    std::exception_ptr failure;
    context_.while_current([&] {
      try {
        for (size_t index = taken++; index < pieces.size(); index = taken++) {
          finish(buffers_[0]);
          start(buffers_[0], pieces[index]);
          std::swap(buffers_[0], buffers_[1]);
        }
        for (Buffer& buffer : buffers_) finish(buffer);
      } catch (...) {
        failure = std::current_exception();
        cudaStreamSynchronize(stream_);
        for (Buffer& buffer : buffers_) buffer.piece = {};
      }
    });
    return failure;
  }

 private:
  struct Buffer {
    std::byte* memory = nullptr;
    cudaEvent_t arrived = nullptr;
    CopyPiece piece;  // on the bus, if it has a copy
  };

  void start(Buffer& buffer, const CopyPiece& piece) const {
    std::byte* device = piece.copy->device + piece.offset;
    const bool uploads = piece.copy->direction == Direction::kUpload;
    if (uploads) piece.copy->host_side(piece.offset, {buffer.memory, piece.bytes});
    check(cudaMemcpyAsync(uploads ? device : buffer.memory, uploads ? buffer.memory : device, piece.bytes,
                          cudaMemcpyDefault, stream_),
          "copy memory");
    check(cudaEventRecord(buffer.arrived, stream_), "record an event");
    buffer.piece = piece;
  }

  static void finish(Buffer& buffer) {
    const CopyPiece piece = std::exchange(buffer.piece, {});
    if (piece.copy == nullptr) return;
    check(cudaEventSynchronize(buffer.arrived), "finish a copy");
    if (piece.copy->direction == Direction::kDownload)
      piece.copy->host_side(piece.offset, {buffer.memory, piece.bytes});
  }

  const Context& context_;
  cudaStream_t stream_ = nullptr;
  void* pinned_ = nullptr;
  std::array<Buffer, 2> buffers_;
};

std::shared_ptr<Staging> Staging::of(const Context& context) {
  std::shared_ptr<Staging> staging;  // before the lock, which its destructor takes
  const std::scoped_lock lock(registry().mutex);
  const auto known = registry().by_context.find(context.id());
  if (known != registry().by_context.end()) staging = known->second.lock();
  if (staging) return staging;
  staging = std::make_shared<Staging>(context.device());
  registry().by_context[context.id()] = staging;
  return staging;
}

Staging::Staging(int32_t device) : context_(device), pool_(context_, device_memory_bytes() / kKeptShareOfMemory) {}

Staging::~Staging() {
  if (is_forked_from_cuda()) return;  // A thread that the child lacks may hold the lock.
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().by_context, [](const auto& entry) { return entry.second.expired(); });
}

void* Staging::lend(cudaStream_t stream, size_t bytes) {
  void* memory = pool_.take(stream, bytes);
  const std::scoped_lock lock(loans_mutex_);
  if (loans_++ == 0) lender_ = shared_from_this();
  return memory;
}

void Staging::take_back(cudaStream_t stream, void* memory) noexcept {
  pool_.give_back(stream, memory);
  const std::scoped_lock lock(loans_mutex_);
  if (--loans_ == 0) lender_.reset();
}

void Staging::copy(std::span<const HostCopy> copies, int32_t threads) {
  const ProfilerRange range("host copy");
  threads = std::min(usable_threads(threads), kMostChannels);
  const std::vector<CopyPiece> pieces = cut_into_pieces(copies, threads);
  const int64_t used = std::min<int64_t>(threads, std::ssize(pieces));
  const std::scoped_lock lock(mutex_);
  while (std::ssize(channels_) < used) {
    auto channel = std::make_unique<Channel>(context_);
    channel->open();
    channels_.push_back(std::move(channel));
  }
  std::atomic<size_t> taken = 0;
  std::array<std::exception_ptr, kMostChannels> failures;
  parallel_for(threads, used, [&](int64_t channel, int32_t /*thread*/) {
    failures.at(channel) = channels_[channel]->serve(pieces, taken);
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  if (taken < pieces.size()) fail(HEALFFT_ERROR_BACKEND_FAILURE, "no thread could enter the plan's context to copy");
}

}  // namespace healfft::core
