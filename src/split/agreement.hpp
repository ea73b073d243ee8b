// Gives one collective call the same outcome on every rank.
//
// A rank that threw between two collectives would leave the others waiting in the second. So all that can fail goes
// through attempt(), which only notes the failure, and the rank carries on to the next settle().
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "src/base/failure.hpp"
#include "src/split/collective.hpp"
#include "src/split/transport.hpp"

namespace healfft::core {

class Agreement {
 public:
  // A value that must be the same on every rank to which it applies.
  struct Term {
    const char* name;
    int64_t value;
    bool applies = true;
  };

  Agreement(const Transport& transport, Collective function) : transport_(transport), function_(function) {}

  const Transport& transport() const { return transport_; }

  // Skips the work once this rank has failed.
  template <class Work>
  void attempt(Work work) noexcept {
    if (failure_.status == HEALFFT_SUCCESS) attempt_anyway(work);
  }

  template <class Work>
  void attempt_anyway(Work work) noexcept {
    catch_failure(work, [this](healfft_status status, const char* message) { return note(status, message); });
  }

  // Collective, for work that communicates and may throw anywhere. It must settle before each communication, since a
  // rank that has failed leaves it, and meets the others in their next settlement. Throws what that settlement does.
  template <class Work>
  void attempt_together(Work work) {
    try {
      work();
    } catch (...) {
      if (has_verdict_) throw;
      attempt([] { throw; });
    }
  }

  // Notes the result of a transport's call.
  void note(Transport::Fault fault) noexcept;

  // Collective. Throws the same error on every rank if any has failed, or if their functions or terms differ.
  void settle(std::initializer_list<Term> terms = {});

  // Collective. They replace each value by its least, or its sum, over the ranks.
  void take_minimum(std::span<int64_t> values) const;
  void take_sum(std::span<long double> values) const;

 private:
  struct Failure {
    healfft_status status = HEALFFT_SUCCESS;
    std::array<char, 480> message{};
  };

  healfft_status note(healfft_status status, const char* message) noexcept;
  [[noreturn]] void throw_failure_of(int32_t rank);
  std::array<int64_t, 2> first_ranks_with(const Term& own, int64_t least, int64_t most) const;

  const Transport& transport_;
  Collective function_;
  Failure failure_;
  bool has_verdict_ = false;  // a settlement has thrown, so no rank will come to another
};

}  // namespace healfft::core
