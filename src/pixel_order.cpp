#include "src/pixel_order.hpp"

#include "kernels/portable/grid.hpp"

namespace healfft::core {
namespace {

// The inverse of spread_bits().
int32_t even_bits(int64_t value, int32_t count) {
  int32_t packed = 0;
  for (int32_t bit = 0; bit < count; ++bit) packed |= static_cast<int32_t>(value >> 2 * bit & 1) << bit;
  return packed;
}

}  // namespace

int64_t ring_to_nested(int32_t order, int64_t pixel) {
  const int32_t nside = 1 << order;
  int32_t ring = 1;
  for (int32_t step = 2 * nside; step > 0; step /= 2) {
    if (ring + step <= ring_count(nside) && ring_first_pixel(nside, ring + step) <= pixel) ring += step;
  }
  return nested_pixel(order, ring, static_cast<int32_t>(pixel - ring_first_pixel(nside, ring)));
}

int64_t nested_to_ring(int32_t order, int64_t pixel) {
  const int32_t nside = 1 << order;
  const auto face = static_cast<int32_t>(pixel >> 2 * order);
  const int32_t x = even_bits(pixel, order);
  const int32_t y = even_bits(pixel >> 1, order);
  const int32_t ring = (face / 4 + 2) * nside - 1 - x - y;
  const int32_t quarter = ring_quarter(nside, ring);
  // In half pixels from the meridian. The equatorial faces are centred on multiples of 90 degrees, the others between.
  const int32_t longitude = (2 * (face % 4) + (face / 4 == 1 ? 0 : 1)) * quarter + x - y;
  return ring_first_pixel(nside, ring) + (longitude + 8 * quarter) / 2 % (4 * quarter);
}

}  // namespace healfft::core
