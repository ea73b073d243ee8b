// The options of one call, with its arrays as host values.
#pragma once

#include <ostream>

#include "support/spec.h"

namespace healfft_test {

enum class Memory { kNative, kManaged, kPinned, kOrdinary };
enum class Workspace { kNanFilled, kUninitialised, kNone };

struct Placement {
  Memory memory = Memory::kNative;
  bool misaligned = false;  // arrays start one real scalar, and the workspace one byte, past an aligned address
  bool guarded = true;      // off where a sanitizer is to see the true ends of each array
};

struct EulerAngles {
  double psi = 0.4;
  double theta = 1.9;
  double phi = -2.7;
};

struct Call {
  uint32_t flags = 0;
  int64_t batch = 1;
  int64_t in_gap = 0;  // elements between batch items
  int64_t out_gap = 0;
  int64_t iterations = 0;
  Workspace workspace = Workspace::kNanFilled;
  Placement placement = {};
  Values pixel_factors = {};
  Values l_factors = {};
  Values initial_output = {};  // empty: NaN
  healfft_solve_options solve = healfft_default_solve_options();
  EulerAngles angles = {};
  const healfft_points* points = nullptr;  // in place of those of the plan's Spec
};

inline Call from_host(Call call, Memory memory = Memory::kOrdinary) {
  call.flags |= HEALFFT_HOST_ARRAYS;
  call.placement.memory = memory;
  return call;
}

inline std::ostream& operator<<(std::ostream& out, const Call& call) {
  return out << "{flags " << call.flags << ", batch " << call.batch << ", gaps " << call.in_gap << " and "
             << call.out_gap << ", iterations " << call.iterations << ", workspace " << static_cast<int>(call.workspace)
             << ", memory " << static_cast<int>(call.placement.memory) << ", misaligned " << call.placement.misaligned
             << ", " << call.pixel_factors.size() << " pixel factors, " << call.l_factors.size() << " l factors}";
}

}  // namespace healfft_test
