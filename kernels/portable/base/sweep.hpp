// A sweep is a light pass over memory, written once for both back ends. It is a struct with
//
//   Tasks tasks() const;
//   template <class Team> HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const;
//
// Tasks run in any order, so none reads what another writes. A team, which is a warp or one CPU thread, runs a task:
//
//   team.for_each(count, body)   calls body(i) for each i < count, then waits for the whole team
//   team.template gather<kMost>(count, load, body)
//                                the same with body(i, load(i)), for count <= kMost; a warp has all loads in flight
//   team.template gather_square<kRounds>(side, load, body)
//                                likewise over each (round, lane) below side <= kLongestSide, kRounds rounds at a time
//   team.scratch                 Tasks::scratch_bytes of memory that only this team sees
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

constexpr int32_t kMaxFields = 65535;
constexpr int32_t kMaxTeamScratchBytes = 9216;
constexpr int32_t kLongestSide = 32;

struct Tasks {
  int32_t count = 0;
  int32_t fields = 1;
  int32_t scratch_bytes = 0;
};

template <class Job>
concept IsSweep = requires(const Job& job) { job.tasks(); };

struct SerialTeam {
  std::byte* scratch = nullptr;

  template <class Body>
  HEALFFT_HD void for_each(int32_t count, Body body) const {
    for (int32_t i = 0; i < count; ++i) body(i);
  }

  template <int32_t kMost, class Load, class Body>
  HEALFFT_HD void gather(int32_t count, Load load, Body body) const {
    for (int32_t i = 0; i < count; ++i) body(i, load(i));
  }

  template <int32_t kRounds, class Load, class Body>
  HEALFFT_HD void gather_square(int32_t side, Load load, Body body) const {
    for (int32_t round = 0; round < side; ++round) {
      for (int32_t lane = 0; lane < side; ++lane) body(round, lane, load(round, lane));
    }
  }
};

// Cuts each of `rows` rows of up to `length` elements into tasks of kSpan elements.
template <int32_t kSpan>
struct RowTasks {
  int32_t rows = 0;
  int32_t length = 0;

  HEALFFT_HD int32_t per_row() const { return ceil_div(length, kSpan); }
  HEALFFT_HD int32_t count() const { return rows * per_row(); }
  HEALFFT_HD int32_t row(int32_t task) const { return task / per_row(); }
  HEALFFT_HD int32_t start(int32_t task) const { return task % per_row() * kSpan; }

  // Calls body(i) for the task's elements, in a row that has `row_length` of them.
  template <class Team, class Body>
  HEALFFT_HD void for_each(Team team, int32_t task, int32_t row_length, Body body) const {
    const int32_t first = start(task);
    team.for_each(lesser(kSpan, row_length - first), [&](int32_t i) { body(first + i); });
  }
};

}  // namespace healfft::core
