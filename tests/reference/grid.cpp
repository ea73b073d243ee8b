#include "reference/grid.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "reference/quadrature.h"

namespace healfft_test::reference {
namespace {

int64_t quarter_length(int64_t nside, int64_t ring) { return std::min({ring, 4 * nside - ring, nside}); }

int64_t pixels_before(int64_t nside, int64_t ring) {
  if (ring <= nside) return 2 * ring * (ring - 1);
  if (ring <= 3 * nside) return 2 * nside * (nside - 1) + 4 * nside * (ring - nside);
  const int64_t k = 4 * nside - ring;
  return 12 * nside * nside - 2 * k * (k + 1);
}

// Within two units in the last place of half a pixel, a phi0 means just that.
Real meant_phi0(double phi0, int64_t length) {
  const auto rounded = static_cast<double>(kPi / length);
  return std::abs(phi0 - rounded) <= 2 * (std::nextafter(rounded, 4.0) - rounded) ? kPi / length : phi0;
}

std::vector<Ring> rings_of(const Grid& grid) {
  std::vector<Ring> rings;
  for (int64_t j = 0, next_pixel = 0; j < grid.ring_count; next_pixel += grid.length_of(j++)) {
    const int64_t length = grid.length_of(j);
    const Node node =
        grid.kind == HEALFFT_GRID_LISTED ? Node{grid.thetas[j], 0} : node_of(grid.kind, grid.ring_count, j);
    rings.push_back({.first_pixel = grid.offsets.empty() ? next_pixel : grid.offsets[j],
                     .pixel_count = length,
                     .phi0 = meant_phi0(grid.phi0s.empty() ? grid.phi0 : grid.phi0s[j], length),
                     .cos_theta = std::cos(node.theta),
                     .sin_half_theta = std::sin(node.theta / 2),
                     .cos_half_theta = std::cos(node.theta / 2),
                     .weight = grid.weights.empty() ? node.weight * 2 * kPi / length : grid.weights[j]});
  }
  return rings;
}

}  // namespace

Ring ring_of(const Spec& spec, int64_t ring) {
  if (spec.is_at_points()) {
    const Real theta = spec.points->positions.at(2 * ring - 2);
    return {ring - 1,           1, spec.points->positions.at(2 * ring - 1), std::cos(theta), std::sin(theta / 2),
            std::cos(theta / 2)};
  }
  if (spec.grid == nullptr) return ring_of(spec.nside, ring);
  static std::mutex mutex;
  static std::map<const KeptGrid*, std::vector<Ring>> known;
  const std::scoped_lock lock(mutex);
  std::vector<Ring>& rings = known[spec.grid];
  if (rings.empty()) rings = rings_of(spec.grid->fields);
  return rings.at(ring - 1);
}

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
