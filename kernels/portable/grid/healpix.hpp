// Index maths of the HEALPix grid. Rings are numbered 1 ... 4 nside - 1 from the north pole.
#pragma once

#include <cstdint>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {

HEALFFT_HD int64_t pixel_count(int32_t nside) { return int64_t{12} * nside * nside; }
HEALFFT_HD int32_t ring_count(int32_t nside) { return 4 * nside - 1; }

// The ring's number counted from the nearer pole, which it shares with its mirror image.
HEALFFT_HD int32_t pair_number(int32_t nside, int32_t ring) { return lesser(ring, 4 * nside - ring); }

// A quarter of the ring's pixels.
HEALFFT_HD int32_t ring_quarter(int32_t nside, int32_t ring) { return lesser(pair_number(nside, ring), nside); }

// Whether the first pixel lies half a pixel east of the meridian.
HEALFFT_HD bool ring_is_shifted(int32_t nside, int32_t ring) {
  const int32_t pair = pair_number(nside, ring);
  return pair < nside || (pair - nside) % 2 == 0;
}

HEALFFT_HD int64_t ring_first_pixel(int32_t nside, int32_t ring) {
  const int64_t quarter = ring_quarter(nside, ring);
  if (ring > 3 * nside) return pixel_count(nside) - 2 * quarter * (quarter + 1);
  return 2 * quarter * (quarter - 1) + 4 * quarter * (ring - quarter);
}

// In each of the 12 faces, x steps north-east from the southern corner, and y north-west.
struct FacePixel {
  int32_t face;
  int32_t x;
  int32_t y;
};

// Of pixel j of a ring. over_nside(v) is v / nside, for 0 <= v < 5 nside.
template <class OverNside>
HEALFFT_HD FacePixel face_pixel(int32_t nside, int32_t ring, int32_t j, OverNside over_nside) {
  const int32_t quarter = ring_quarter(nside, ring);
  if (quarter < nside) {
    const int32_t column = int32_t{j >= quarter} + int32_t{j >= 2 * quarter} + int32_t{j >= 3 * quarter};
    const int32_t along = j - column * quarter;
    const bool north = ring < nside;
    return {column + (north ? 0 : 8), north ? nside - quarter + along : along, (north ? nside : quarter) - 1 - along};
  }
  // Coordinates along the two diagonals; each multiple of nside is a face's edge.
  const int32_t longitude = 2 * j + int32_t{ring_is_shifted(nside, ring)};
  const int32_t rising = (longitude + 3 * nside - 1 - ring) >> 1;
  const int32_t falling = (longitude + ring - nside - 1) >> 1;
  const int32_t rising_face = over_nside(rising);
  const int32_t falling_face = over_nside(falling);
  const int32_t face_row = 1 + falling_face - rising_face;
  return {4 * face_row + (lesser(rising_face, falling_face) & 3), rising - rising_face * nside,
          nside - 1 - (falling - falling_face * nside)};
}

HEALFFT_HD FacePixel face_pixel(int32_t nside, int32_t ring, int32_t j) {
  return face_pixel(nside, ring, j, [nside](int32_t v) {
    return int32_t{v >= nside} + int32_t{v >= 2 * nside} + int32_t{v >= 3 * nside} + int32_t{v >= 4 * nside};
  });
}

// In half pixels from the meridian, and negative in the western half of face 4. The equatorial faces are centred on
// multiples of 90 degrees, the others between.
HEALFFT_HD int32_t longitude_of(int32_t nside, int32_t ring, FacePixel pixel) {
  return (2 * (pixel.face % 4) + (pixel.face / 4 == 1 ? 0 : 1)) * ring_quarter(nside, ring) + pixel.x - pixel.y;
}

struct RingPosition {
  int32_t ring;
  int32_t j;
};

// The inverse of face_pixel().
HEALFFT_HD RingPosition ring_position(int32_t nside, FacePixel pixel) {
  const int32_t ring = (pixel.face / 4 + 2) * nside - 1 - pixel.x - pixel.y;
  const int32_t longitude = longitude_of(nside, ring, pixel);
  return {ring, (longitude < 0 ? longitude + 8 * ring_quarter(nside, ring) : longitude) / 2};
}

// Moves bit i of a 16-bit value to bit 2i.
HEALFFT_HD uint32_t spread_bits(uint32_t value) {
  value = (value | value << 8U) & 0x00ff00ffU;
  value = (value | value << 4U) & 0x0f0f0f0fU;
  value = (value | value << 2U) & 0x33333333U;
  return (value | value << 1U) & 0x55555555U;
}

// The inverse of spread_bits(), ignoring the odd bits.
HEALFFT_HD uint32_t gather_bits(uint32_t value) {
  value &= 0x55555555U;
  value = (value | value >> 1U) & 0x33333333U;
  value = (value | value >> 2U) & 0x0f0f0f0fU;
  value = (value | value >> 4U) & 0x00ff00ffU;
  return (value | value >> 8U) & 0x0000ffffU;
}

HEALFFT_HD int64_t nested_index(int32_t log2_nside, FacePixel pixel) {
  return (int64_t{pixel.face} << 2 * log2_nside) + (spread_bits(pixel.x) | spread_bits(pixel.y) << 1U);
}

// The inverse of nested_index().
HEALFFT_HD FacePixel nested_face_pixel(int32_t log2_nside, int64_t nested) {
  const int32_t last = (1 << log2_nside) - 1;
  return {static_cast<int32_t>(nested >> 2 * log2_nside),
          static_cast<int32_t>(gather_bits(static_cast<uint32_t>(nested))) & last,
          static_cast<int32_t>(gather_bits(static_cast<uint32_t>(nested >> 1))) & last};
}

// The NESTED index of pixel j of a ring.
HEALFFT_HD int64_t nested_pixel(int32_t log2_nside, int32_t ring, int32_t j) {
  const auto over_nside = [log2_nside](int32_t v) { return v >> log2_nside; };
  return nested_index(log2_nside, face_pixel(1 << log2_nside, ring, j, over_nside));
}

// The inverse of nested_pixel().
HEALFFT_HD RingPosition ring_position(int32_t log2_nside, int64_t nested) {
  return ring_position(1 << log2_nside, nested_face_pixel(log2_nside, nested));
}

}  // namespace healfft::core
