// A list of rings or orders for a Spec.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <span>
#include <vector>

namespace healfft_test {

// The numbers last until the program ends, so a descriptor may outlive the Spec that it was made from.
class NumberList : public std::span<const int64_t> {
 public:
  constexpr NumberList() = default;
  NumberList(const std::vector<int64_t>& numbers);
  NumberList(std::initializer_list<int64_t> numbers) : NumberList(std::vector<int64_t>(numbers)) {}

  // These numbers; or if there are none, first ... last.
  std::vector<int64_t> or_range(int64_t first, int64_t last) const;
};

std::ostream& operator<<(std::ostream& out, const NumberList& list);

// first, first + step, ... up to last.
std::vector<int64_t> number_range(int64_t first, int64_t last, int64_t step = 1);

}  // namespace healfft_test
