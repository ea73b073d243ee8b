// The kinds of plan, and the arrays that each takes from a caller.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "healfft/healfft.h"

namespace healfft::core {

// The last three are TRANSFORM_NONE: with rings, without them, and for coupling matrices.
enum class PlanKind { kSht, kRingFft, kLegendre, kPoints, kRotation, kMapsAndCoefficients, kCoefficients, kCoupling };

enum class ArrayKind { kNone, kMaps, kValuesAtPoints, kRingModes, kCoefficients };

struct KindFacts {
  int32_t transform;
  const char* name;  // as a message has it
  ArrayKind forward_input;
  ArrayKind forward_output;
  bool has_operators;
};

constexpr KindFacts facts_of(PlanKind kind) {
  using Array = ArrayKind;
  constexpr std::array<KindFacts, 8> kFacts{{
      {HEALFFT_TRANSFORM_SHT, "an SHT plan", Array::kMaps, Array::kCoefficients, true},
      {HEALFFT_TRANSFORM_RING_FFT, "a RING_FFT plan", Array::kMaps, Array::kRingModes, true},
      {HEALFFT_TRANSFORM_LEGENDRE, "a LEGENDRE plan", Array::kRingModes, Array::kCoefficients, true},
      {HEALFFT_TRANSFORM_POINTS, "a POINTS plan", Array::kValuesAtPoints, Array::kCoefficients, true},
      {HEALFFT_TRANSFORM_ROTATION, "a ROTATION plan", Array::kCoefficients, Array::kCoefficients, false},
      {HEALFFT_TRANSFORM_NONE, "a NONE plan", Array::kMaps, Array::kCoefficients, false},
      {HEALFFT_TRANSFORM_NONE, "a NONE plan without nside or grid", Array::kNone, Array::kCoefficients, false},
      {HEALFFT_TRANSFORM_NONE, "a coupling plan", Array::kNone, Array::kNone, false},
  }};
  return kFacts.at(static_cast<size_t>(kind));
}

}  // namespace healfft::core
