// A reduction runs over ragged segments, one for each row of each batch item, and is written once for both back ends.
// It is a struct with
//
//   using Value;
//   int32_t items;                         at most kMaxReductionItems
//   int32_t rows() const;
//   int32_t length(row) const;             elements in the segment: maybe none, and fewer than 2^kSegmentBits
//   Value load(item, row, i) const;        element i, made on the spot
//   static Value identity();
//   static Value combine(Value, Value);    commutative
//   void store(item, row, Value) const;    takes the segment's result
//   static constexpr kRowsTogether;        optional: neighbouring rows that a core reads in step, since they share
//   memory
#pragma once

#include <cstdint>

#include "healfft/healfft.h"

namespace healfft::core {

constexpr int32_t kSegmentBits = 20;
constexpr int32_t kMaxReductionItems = 4096;  // keeps the segments of one launch below 2^31
static_assert(2 * HEALFFT_MAX_LMAX + 1 < 1 << kSegmentBits && HEALFFT_MAX_RING_LENGTH / 4 < 1 << kSegmentBits);
static_assert(int64_t{kMaxReductionItems} * HEALFFT_MAX_RINGS < int64_t{1} << 31);

template <class Job>
concept IsReduction = requires { Job::identity(); };

}  // namespace healfft::core
