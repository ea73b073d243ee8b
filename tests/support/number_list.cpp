#include "support/number_list.h"

#include <mutex>
#include <set>

namespace healfft_test {
namespace {

std::span<const int64_t> kept(const std::vector<int64_t>& numbers) {
  static std::mutex mutex;
  static std::set<std::vector<int64_t>> lists;
  const std::scoped_lock lock(mutex);
  return numbers.empty() ? std::span<const int64_t>() : *lists.insert(numbers).first;
}

}  // namespace

NumberList::NumberList(const std::vector<int64_t>& numbers) : std::span<const int64_t>(kept(numbers)) {}

std::vector<int64_t> NumberList::or_range(int64_t first, int64_t last) const {
  return empty() ? number_range(first, last) : std::vector<int64_t>(begin(), end());
}

std::ostream& operator<<(std::ostream& out, const NumberList& list) {
  out << '{';
  for (size_t i = 0; i < list.size(); ++i) out << (i == 0 ? "" : ", ") << list[i];
  return out << '}';
}

std::vector<int64_t> number_range(int64_t first, int64_t last, int64_t step) {
  std::vector<int64_t> numbers;
  for (int64_t number = first; number <= last; number += step) numbers.push_back(number);
  return numbers;
}

}  // namespace healfft_test
