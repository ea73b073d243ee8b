#include "src/split/holdings.hpp"

#include <limits>
#include <numeric>

namespace healfft::core {
namespace {

constexpr int64_t kUnclaimed = std::numeric_limits<int64_t>::max();

}  // namespace

Holdings::Holdings(const char* noun, int32_t first, int32_t last, std::span<const int32_t> own,
                   const Transport& transport)
    : noun_(noun),
      first_(first),
      claims_(2 * (last + 1 - first), kUnclaimed),
      lists_(last + 1 - first),
      list_starts_(transport.ranks + 1) {
  for (const int32_t number : own) {
    claims_[2 * (number - first)] = transport.rank;
    claims_[2 * (number - first) + 1] = ~int64_t{transport.rank};
  }
}

// Allocates nothing, so no rank can fail alone.
void Holdings::pool(const Agreement& agreement) {
  agreement.take_minimum(claims_);
  const int32_t end = first_ + static_cast<int32_t>(lists_.size());
  for (int32_t number = first_; number < end; ++number) {
    const int64_t lowest = claims_[2 * (number - first_)];
    const int64_t highest = ~claims_[2 * (number - first_) + 1];
    require(lowest != kUnclaimed, "no rank holds {} {}", noun_, number);
    require(lowest == highest, "both rank {} and rank {} hold {} {}", lowest, highest, noun_, number);
    ++list_starts_[lowest];
  }
  std::partial_sum(list_starts_.begin(), list_starts_.end(), list_starts_.begin());
  for (int32_t number = end - 1; number >= first_; --number) lists_[--list_starts_[owner(number)]] = number;
}

}  // namespace healfft::core
