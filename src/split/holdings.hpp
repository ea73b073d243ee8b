// Which rank holds each ring, or each order, put together from the ranks' own lists.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "src/split/agreement.hpp"

namespace healfft::core {

class Holdings {
 public:
  // Of the numbers first ... last, this rank holds `own`. `noun` is what a message calls one of them.
  Holdings(const char* noun, int32_t first, int32_t last, std::span<const int32_t> own, const Transport& transport);

  // Collective, and needed before the rest. Throws on every rank unless each number is held exactly once.
  void pool(const Agreement& agreement);

  int32_t ranks() const { return static_cast<int32_t>(list_starts_.size()) - 1; }
  int32_t owner(int32_t number) const { return static_cast<int32_t>(claims_[2 * (number - first_)]); }

  // Ascending.
  std::span<const int32_t> of(int32_t rank) const {
    return std::span(lists_).subspan(list_starts_[rank], list_starts_[rank + 1] - list_starts_[rank]);
  }

 private:
  const char* noun_;
  int32_t first_;
  std::vector<int64_t> claims_;  // for each number, the lowest rank that holds it and the complement of the highest
  std::vector<int32_t> lists_;
  std::vector<int32_t> list_starts_;
};

}  // namespace healfft::core
