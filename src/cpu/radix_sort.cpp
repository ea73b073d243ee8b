// A stable sort, from the lowest digit up. Each thread counts and moves one piece of the list.
#include "src/cpu/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "src/base/parallel.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kMostDigitBits = 12;
constexpr int64_t kShortestPiece = 1 << 16;

using Counts = std::array<uint32_t, 1 << kMostDigitBits>;

int64_t piece_count(const Cores& cores, int64_t count) {
  return std::min<int64_t>(cores.threads, ceil_div(count, kShortestPiece));
}

}  // namespace

size_t radix_sort_scratch_bytes(const Cores& cores, int64_t count) {
  return piece_count(cores, count) * sizeof(Counts);
}

const uint32_t* radix_sort(const Cores& cores, const SortJob& job, std::byte* scratch) {
  const int64_t pieces = piece_count(cores, job.count);
  const int32_t passes = ceil_div(job.key_bits, kMostDigitBits);
  const int32_t digit_bits = ceil_div(job.key_bits, passes);
  auto* counts = reinterpret_cast<Counts*>(scratch);
  for (int32_t pass = 0; pass < passes; ++pass) {
    const int32_t from = pass % 2;
    // Calls visit(element, its digit's count in its piece).
    const auto for_each_element = [&](auto visit) {
      parallel_for(cores.threads, pieces, [&](int64_t piece, int32_t /*thread*/) {
        const int32_t shift = pass * digit_bits;
        const int32_t mask = (1 << digit_bits) - 1;
        const int64_t end = job.count * (piece + 1) / pieces;
        for (int64_t i = job.count * piece / pieces; i < end; ++i)
          visit(i, counts[piece][job.keys[from][i] >> shift & mask]);
      });
    };
    std::fill_n(counts, pieces, Counts{});
    for_each_element([](int64_t /*element*/, uint32_t& count) { ++count; });
    uint32_t before = 0;
    for (int32_t digit = 0; digit < 1 << digit_bits; ++digit) {
      for (int64_t piece = 0; piece < pieces; ++piece) before += std::exchange(counts[piece][digit], before);
    }
    for_each_element([&](int64_t element, uint32_t& next) {
      const uint32_t place = next++;
      job.keys[1 - from][place] = job.keys[from][element];
      job.indices[1 - from][place] = job.indices[from][element];
    });
  }
  return job.indices[passes % 2];
}

}  // namespace healfft::core
