#include "reference/grid.h"

#include <algorithm>
#include <cmath>

namespace healfft_test::reference {
namespace {

int64_t quarter_length(int64_t nside, int64_t ring) { return std::min({ring, 4 * nside - ring, nside}); }

int64_t pixels_before(int64_t nside, int64_t ring) {
  if (ring <= nside) return 2 * ring * (ring - 1);
  if (ring <= 3 * nside) return 2 * nside * (nside - 1) + 4 * nside * (ring - nside);
  const int64_t k = 4 * nside - ring;
  return 12 * nside * nside - 2 * k * (k + 1);
}

}  // namespace

Ring ring_of(int64_t nside, int64_t ring) {
  const int64_t k = std::min(ring, 4 * nside - ring);
  const int64_t count = 4 * quarter_length(nside, ring);
  const Real depth = k < nside ? Real(k * k) / Real(3 * nside * nside) : Real(2 * k - nside) / Real(3 * nside);
  const Real phi0 = k < nside || (k - nside) % 2 == 0 ? kPi / count : 0;
  const Real near = std::sqrt(depth / 2);  // depth is 1 - |z|
  const Real far = std::sqrt(1 - depth / 2);
  if (ring == k) return {pixels_before(nside, ring), count, phi0, 1 - depth, near, far};
  return {pixels_before(nside, ring), count, phi0, depth - 1, far, near};
}

int64_t nested_to_ring(int64_t nside, int64_t nested_pixel) {
  const int64_t face = nested_pixel / (nside * nside);
  // A face is a diamond. From its southern corner, even bits step north-east and odd bits north-west.
  int64_t north_east = 0;
  int64_t north_west = 0;
  for (int64_t bits = nested_pixel % (nside * nside), step = 1; bits != 0; bits /= 4, step *= 2) {
    north_east += bits % 2 * step;
    north_west += bits / 2 % 2 * step;
  }
  const int64_t row = face / 4;
  const int64_t ring = (row + 2) * nside - 1 - north_east - north_west;
  const int64_t quarter = quarter_length(nside, ring);
  const int64_t face_centre_in_eighths = 2 * (face % 4) + (row == 1 ? 0 : 1);
  const int64_t longitude_in_half_pixels = face_centre_in_eighths * quarter + north_east - north_west;
  return pixels_before(nside, ring) + (longitude_in_half_pixels + 8 * quarter) % (8 * quarter) / 2;
}

std::vector<int64_t> nested_numbers(int64_t nside) {
  std::vector<int64_t> numbers(12 * nside * nside, -1);
  for (int64_t nested = 0; nested < std::ssize(numbers); ++nested) numbers.at(nested_to_ring(nside, nested)) = nested;
  return numbers;
}

}  // namespace healfft_test::reference
