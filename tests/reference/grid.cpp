#include "reference/grid.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>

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

// A face is a diamond. From its centre, in half pixels and in rings.
struct Offset {
  int64_t east;
  int64_t north;
};

// From the southern corner, even bits step north-east and odd bits north-west.
Offset nested_offset(int64_t nside, int64_t within_face) {
  Offset offset{0, 1 - nside};
  for (int64_t bits = within_face, step = 1; bits != 0; bits /= 4, step *= 2) {
    offset.east += (bits % 2 - bits / 2 % 2) * step;
    offset.north += (bits % 2 + bits / 2 % 2) * step;
  }
  return offset;
}

// Looking inwards from the origin, x steps ahead and to the right, unless the form is clockwise, and y to the other
// side.
Offset xy_offset(int64_t nside, int32_t ordering, int64_t within_face) {
  struct Form {
    Offset origin;
    bool clockwise;
  };
  static const std::map<int32_t, Form> forms = {
      {HEALFFT_ORDER_XY, {{0, -1}, false}},      {HEALFFT_ORDER_XY_CLOCKWISE, {{0, -1}, true}},
      {HEALFFT_ORDER_XY_EAST, {{1, 0}, false}},  {HEALFFT_ORDER_XY_EAST_CLOCKWISE, {{1, 0}, true}},
      {HEALFFT_ORDER_XY_NORTH, {{0, 1}, false}}, {HEALFFT_ORDER_XY_NORTH_CLOCKWISE, {{0, 1}, true}},
      {HEALFFT_ORDER_XY_WEST, {{-1, 0}, false}}, {HEALFFT_ORDER_XY_WEST_CLOCKWISE, {{-1, 0}, true}}};
  const auto [origin, clockwise] = forms.at(ordering);
  const int64_t x = within_face % nside;
  const int64_t y = within_face / nside;
  const int64_t outwards = nside - 1 - x - y;
  const int64_t right = clockwise ? y - x : x - y;
  return {outwards * origin.east - right * origin.north, outwards * origin.north + right * origin.east};
}

}  // namespace

Ring ring_of(const Spec& spec, int64_t ring) {
  if (spec.is_at_points()) {
    // The float nearest to pi lies beyond the pole.
    const Real theta = std::min(spec.points->positions.at(2 * ring - 2), std::numbers::pi);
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

int64_t ring_number(int64_t nside, int32_t ordering, int64_t pixel) {
  if (ordering == HEALFFT_ORDER_RING) return pixel;
  const int64_t face = pixel / (nside * nside);
  const int64_t within = pixel % (nside * nside);
  const Offset offset =
      ordering == HEALFFT_ORDER_NESTED ? nested_offset(nside, within) : xy_offset(nside, ordering, within);
  const int64_t row = face / 4;
  const int64_t ring = (row + 1) * nside - offset.north;
  const int64_t quarter = quarter_length(nside, ring);
  const int64_t face_centre_in_eighths = 2 * (face % 4) + (row == 1 ? 0 : 1);
  const int64_t longitude_in_half_pixels = face_centre_in_eighths * quarter + offset.east;
  return pixels_before(nside, ring) + (longitude_in_half_pixels + 8 * quarter) % (8 * quarter) / 2;
}

std::vector<int64_t> pixel_numbers(int64_t nside, int32_t ordering) {
  std::vector<int64_t> numbers(12 * nside * nside, -1);
  for (int64_t pixel = 0; pixel < std::ssize(numbers); ++pixel) numbers.at(ring_number(nside, ordering, pixel)) = pixel;
  return numbers;
}

}  // namespace healfft_test::reference
