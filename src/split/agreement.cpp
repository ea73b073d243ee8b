#include "src/split/agreement.hpp"

#include <cstdio>
#include <limits>

namespace healfft::core {
namespace {

constexpr int64_t kNobody = std::numeric_limits<int64_t>::max();

// Every settlement has this size, so that ranks in different functions still meet.
constexpr size_t kMostTerms = 10;

void check(Transport::Fault fault) {
  if (fault != nullptr) throw Error(HEALFFT_ERROR_BACKEND_FAILURE, fault);
}

}  // namespace

healfft_status Agreement::note(healfft_status status, const char* message) noexcept {
  if (failure_.status == HEALFFT_SUCCESS) {
    failure_.status = status;
    std::snprintf(failure_.message.data(), failure_.message.size(), "%s", message);
  }
  return status;
}

void Agreement::note(Transport::Fault fault) noexcept {
  if (fault != nullptr) note(HEALFFT_ERROR_BACKEND_FAILURE, fault);
}

void Agreement::take_minimum(std::span<int64_t> values) const {
  check(transport_.minimum(transport_, values.data(), static_cast<int32_t>(values.size())));
}

void Agreement::take_sum(std::span<long double> values) const {
  check(transport_.sum(transport_, values.data(), static_cast<int32_t>(values.size())));
}

void Agreement::settle(std::initializer_list<Term> terms) {
  has_verdict_ = true;
  // The least of the complements is the complement of the greatest.
  std::array<int64_t, 3 + 2 * kMostTerms> bounds{};
  size_t size = 0;
  const auto add = [&](const Term& term) {
    bounds.at(size++) = term.applies ? term.value : kNobody;
    bounds.at(size++) = term.applies ? ~term.value : kNobody;
  };
  const Term function{"function", static_cast<int64_t>(function_)};
  bounds[size++] = failure_.status == HEALFFT_SUCCESS ? kNobody : transport_.rank;
  add(function);
  for (const Term& term : terms) add(term);
  take_minimum(bounds);

  if (const int64_t least = bounds[1], most = ~bounds[2]; least != most) {
    const auto ranks = first_ranks_with(function, least, most);
    fail(HEALFFT_ERROR_INVALID_ARGUMENT, "rank {} called {}, but rank {} called {}", ranks[0],
         name_of(static_cast<Collective>(least)), ranks[1], name_of(static_cast<Collective>(most)));
  }
  if (bounds[0] != kNobody) throw_failure_of(static_cast<int32_t>(bounds[0]));
  size_t next = 3;
  for (const Term& term : terms) {
    const int64_t least = bounds[next++];
    const int64_t most = ~bounds[next++];
    if (least >= most) continue;  // It is greater if the term applies nowhere.
    const auto ranks = first_ranks_with(term, least, most);
    fail(HEALFFT_ERROR_INVALID_ARGUMENT, "{} = {} on rank {}, but {} on rank {}", term.name, least, ranks[0], most,
         ranks[1]);
  }
  has_verdict_ = false;
}

void Agreement::throw_failure_of(int32_t rank) {
  check(transport_.broadcast(transport_, &failure_, sizeof failure_, rank));
  fail(failure_.status, "rank {}: {}", rank, failure_.message.data());
}

std::array<int64_t, 2> Agreement::first_ranks_with(const Term& own, int64_t least, int64_t most) const {
  const auto rank_with = [&](int64_t value) { return own.applies && own.value == value ? transport_.rank : kNobody; };
  std::array<int64_t, 2> ranks{rank_with(least), rank_with(most)};
  take_minimum(ranks);
  return ranks;
}

}  // namespace healfft::core
