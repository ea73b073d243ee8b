// The adjoint of an interpolation, with one writer for each pixel and a fixed order for each sum.
//
// The taps of some points are listed and sorted by pixel, so that each pixel's terms are a run. Aligned blocks of 16,
// 256 ... terms that lie within one run are summed first. A run is then a few terms and blocks, however long it is.
// In each sweep a team owns a stretch of a list, and a lane one element at a time.
#pragma once

#include <cstdint>

#include "kernels/portable/pixels/real_fields.hpp"
#include "kernels/portable/pixels/stencils.hpp"
#include "kernels/portable/points/placing_sweeps.hpp"

namespace healfft::core {

// What the sums are added to: 0, or what is there under ACCUMULATE; but NaN if a point is bad.
struct StartMaps {
  RealFields maps;
  int64_t pixels;
  int32_t fields;
  const int64_t* first_bad;  // or null

  Tasks tasks() const { return {PointTasks{pixels}.tasks().count, fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const double start = first_bad != nullptr && *first_bad != kNoBadPoint ? kNotANumber : 0;
    if (maps.array.accumulate && start == 0) return;
    const RealArray map = maps[field];
    PointTasks{pixels}.for_each(team, task, [&](int64_t pixel) { map.store(pixel * maps.step, start); });
  }
};

// A key is a pixel's place in a span of the map, or the span's length for a pixel outside it.
struct PixelSpan {
  int64_t first;
  int32_t length;

  HEALFFT_HD int32_t key(int64_t pixel) const {
    return pixel >= first && pixel < first + length ? static_cast<int32_t>(pixel - first) : length;
  }
};

// Tap t of point first_point + i is entry i taps + t.
struct TapList {
  int64_t first_point;
  int32_t points;
  double* weights;       // null if there is one tap, whose weight is 1
  ComplexDouble* turns;  // of each point, or null
};

template <class Stencil>
struct ListTaps {
  Stencil stencil;
  PixelSpan span;
  TapList list;
  int32_t* keys;
  uint32_t* entries;

  Tasks tasks() const { return PointTasks{list.points}.tasks(); }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    PointTasks{list.points}.for_each(team, task, [&](int64_t i) {
      const Taps<Stencil::kTaps> taps = stencil.taps(list.first_point + i);
      HEALFFT_UNROLL(4)
      for (int32_t tap = 0; tap < Stencil::kTaps; ++tap) {
        const int64_t entry = i * Stencil::kTaps + tap;
        keys[entry] = span.key(taps.pixels[tap]);
        entries[entry] = static_cast<uint32_t>(entry);
        if constexpr (Stencil::kTaps > 1) list.weights[entry] = taps.weights[tap];
      }
      if constexpr (Stencil::kTurns) list.turns[i] = taps.turn;
    });
  }
};

// For each field, the terms in sorted order, then the sums of each level of blocks.
struct SortedTerms {
  static constexpr int32_t kLevelBits = 4;

  const int32_t* keys;
  int32_t count;
  int32_t fields;
  double* sums;

  static HEALFFT_HD int64_t size_of_field(int64_t terms) { return terms + terms / ((1 << kLevelBits) - 1); }

  HEALFFT_HD int32_t blocks(int32_t level) const { return count >> level * kLevelBits; }

  HEALFFT_HD double* at(int32_t field, int32_t level) const {
    double* start = sums + field * size_of_field(count);
    for (int32_t lower = 0; lower < level; ++lower) start += blocks(lower);
    return start;
  }

  // Whether a block of that level starts at this term, and lies within its run.
  HEALFFT_HD bool starts_block(int32_t term, int32_t level) const {
    const int32_t last = (1 << level * kLevelBits) - 1;
    return (term & last) == 0 && term + last < count && keys[term + last] == keys[term];
  }
};

struct WeighValues {
  TapList list;
  const uint32_t* entries;  // sorted
  RealFields values;        // with no data if they are all 1
  SortedTerms terms;

  Tasks tasks() const { return {PointTasks{terms.count}.tasks().count, terms.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    const int32_t item = field / values.per_item;
    const int32_t part = field % values.per_item;
    double* out = terms.at(field, 0);
    PointTasks{terms.count}.for_each(team, task, [&](int64_t term) {
      const uint32_t entry = entries[term];
      const uint32_t i = list.weights == nullptr ? entry : entry / 4;
      const double weight = list.weights == nullptr ? 1 : list.weights[entry];
      out[term] = values.array.data == nullptr ? weight : weight * value(item, part, i);
    });
  }

 private:
  HEALFFT_HD double value(int32_t item, int32_t part, uint32_t i) const {
    const auto read = [&](int32_t field) { return values.of(item, field).load((list.first_point + i) * values.step); };
    if (list.turns == nullptr || part < values.first_spin) return read(part);
    const ComplexDouble turned =
        ComplexDouble{read(values.first_spin), read(values.first_spin + 1)} * conj(list.turns[i]);
    return part == values.first_spin ? turned.re : turned.im;
  }
};

struct SumBlocks {
  SortedTerms terms;
  int32_t level;

  Tasks tasks() const { return {PointTasks{terms.blocks(level)}.tasks().count, terms.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    constexpr int32_t kParts = 1 << SortedTerms::kLevelBits;
    const double* parts = terms.at(field, level - 1);
    double* sums = terms.at(field, level);
    PointTasks{terms.blocks(level)}.for_each(team, task, [&](int64_t block) {
      if (!terms.starts_block(static_cast<int32_t>(block) << level * SortedTerms::kLevelBits, level)) return;
      double sum = 0;
      for (int32_t part = 0; part < kParts; ++part) sum += parts[block * kParts + part];
      sums[block] = sum;
    });
  }
};

// The lane that has a run's first term adds the whole run to its pixel.
struct AddRuns {
  SortedTerms terms;
  PixelSpan span;
  RealFields maps;

  Tasks tasks() const { return {PointTasks{terms.count}.tasks().count, terms.fields}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t field) const {
    RealArray map = maps[field];
    map.accumulate = true;
    PointTasks{terms.count}.for_each(team, task, [&](int64_t first) {
      const int32_t key = terms.keys[first];
      if (key == span.length || (first > 0 && terms.keys[first - 1] == key)) return;
      double sum = 0;
      for (auto term = static_cast<int32_t>(first); term < terms.count && terms.keys[term] == key;) {
        int32_t level = 0;
        while (terms.starts_block(term, level + 1)) ++level;
        sum += terms.at(field, level)[term >> level * SortedTerms::kLevelBits];
        term += 1 << level * SortedTerms::kLevelBits;
      }
      map.store((span.first + key) * maps.step, sum);
    });
  }
};

}  // namespace healfft::core
