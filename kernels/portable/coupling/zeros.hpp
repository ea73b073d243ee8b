// The zeros of a HEALPix mask as bits, from which the nearest zero of any ring takes a few operations.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/portable/base/arrays.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/grid/pixel_order.hpp"

namespace healfft::core {

// 32 pixels of a ring, and the nearest zero on each side of them. Those count on past the ends of the ring.
struct ZeroWord {
  static constexpr int32_t kPixels = 32;

  uint32_t bits;
  int32_t before;
  int32_t after;
};

HEALFFT_HD int32_t highest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int32_t>(bits));
#else
  return 31 - std::countl_zero(bits);
#endif
}

HEALFFT_HD int32_t lowest_bit(uint32_t bits) { return highest_bit(bits & (~bits + 1)); }

struct ZeroRing {
  double z;
  double sine;   // of theta
  double shift;  // of the first pixel from the meridian, in pixels
  int32_t length;
  int32_t has_zeros;
};

// Rings count from 1, and a longitude is given in turns, from 0 to 1.
struct Zeros {
  int32_t nside = 0;
  ZeroRing* rings = nullptr;
  ZeroWord* words = nullptr;

  HEALFFT_HD int32_t most_words() const { return ceil_div(4 * nside, ZeroWord::kPixels); }
  HEALFFT_HD ZeroRing& ring(int32_t number) const { return rings[number - 1]; }
  HEALFFT_HD ZeroWord* words_of(int32_t number) const { return words + int64_t{number - 1} * most_words(); }

  // 1 - cos of the longitude from `turn` to the nearest zero of a ring that has some.
  HEALFFT_HD double gap(int32_t number, double turn) const {
    const ZeroRing& own = ring(number);
    double place = turn * own.length - own.shift;
    if (place < 0) place += own.length;
    const int32_t j = lesser(static_cast<int32_t>(place), own.length - 1);
    const int32_t start = j & -ZeroWord::kPixels;
    const ZeroWord word = words_of(number)[j / ZeroWord::kPixels];
    const uint32_t later = word.bits & (~uint32_t{1} << (j - start));
    const int32_t west = word.bits == later ? word.before : start + highest_bit(word.bits ^ later);
    const int32_t east = later == 0 ? word.after : start + lowest_bit(later);
    const double sine = std::sin(lesser(place - west, east - place) * std::numbers::pi / own.length);
    return 2 * sine * sine;
  }

  // 1 - cos of the distance to that zero from the point at `turn` on the ring `from`.
  HEALFFT_HD double versine(const ZeroRing& from, int32_t number, double turn) const {
    const ZeroRing& to = ring(number);
    const double rise = to.z - from.z;
    const double run = to.sine - from.sine;
    return (rise * rise + run * run) / 2 + from.sine * to.sine * gap(number, turn);
  }
};

// A lane fills the bits of one word.
struct MarkZeros {
  RealArray mask;
  PixelOrder order;
  Zeros out;

  HEALFFT_HD RowTasks<32> spans() const { return {ring_count(out.nside), out.most_words()}; }
  Tasks tasks() const { return {spans().count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const int32_t ring = spans().row(task) + 1;
    const int32_t length = 4 * ring_quarter(out.nside, ring);
    const int64_t first_pixel = ring_first_pixel(out.nside, ring);
    spans().for_each(team, task, ceil_div(length, ZeroWord::kPixels), [&](int32_t word) {
      const int32_t start = word * ZeroWord::kPixels;
      uint32_t bits = 0;
      for (int32_t i = 0; i < lesser(ZeroWord::kPixels, length - start); ++i) {
        if (mask.load(order.pixel(first_pixel, ring, start + i)) <= 0) bits |= uint32_t{1} << i;
      }
      out.words_of(ring)[word] = {bits, 0, 0};
    });
  }
};

// A lane describes one ring, and gives each of its words the zeros on either side.
struct LinkZeros {
  Zeros zeros;

  HEALFFT_HD RowTasks<32> spans() const { return {1, ring_count(zeros.nside)}; }
  Tasks tasks() const { return {spans().count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    spans().for_each(team, task, spans().length, [&](int32_t i) { link(i + 1); });
  }

 private:
  HEALFFT_HD void link(int32_t ring) const {
    const int32_t nside = zeros.nside;
    const int32_t length = 4 * ring_quarter(nside, ring);
    const int32_t count = ceil_div(length, ZeroWord::kPixels);
    ZeroWord* words = zeros.words_of(ring);
    int32_t first = length;
    int32_t last = -1;
    for (int32_t i = 0; i < count; ++i) {
      if (words[i].bits == 0) continue;
      first = lesser(first, i * ZeroWord::kPixels + lowest_bit(words[i].bits));
      last = i * ZeroWord::kPixels + highest_bit(words[i].bits);
    }
    for (int32_t i = 0, before = last - length; i < count; ++i) {
      words[i].before = before;
      if (words[i].bits != 0) before = i * ZeroWord::kPixels + highest_bit(words[i].bits);
    }
    for (int32_t i = count - 1, after = first + length; i >= 0; --i) {
      words[i].after = after;
      if (words[i].bits != 0) after = i * ZeroWord::kPixels + lowest_bit(words[i].bits);
    }
    const double pair = pair_number(nside, ring);
    const double drop = pair < nside ? pair * pair / (3.0 * nside * nside) : (2 * pair - nside) / (3.0 * nside);
    zeros.ring(ring) = {ring > 2 * nside ? drop - 1 : 1 - drop, std::sqrt(drop * (2 - drop)),
                        ring_is_shifted(nside, ring) ? 0.5 : 0, length, int32_t{last >= 0}};
  }
};

}  // namespace healfft::core
