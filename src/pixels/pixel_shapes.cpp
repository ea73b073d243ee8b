#include "src/pixels/pixel_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace healfft::core {
namespace {

using Node = PixelRules::Node;

// Gauss's rule for the mean over the midpoints of `cells` equal parts of [0, 1], which may be infinitely many.
std::vector<Node> gauss_rule(int32_t most_nodes, double cells) {
  const auto size = static_cast<int32_t>(std::min<double>(most_nodes, cells));
  // The monic orthogonal polynomials have p_(k+1) = (x - 1/2) p_k - coupling(k) p_(k-1).
  const auto coupling = [&](double k) { return k * k * (1 - k * k / (cells * cells)) / (4 * (4 * k * k - 1)); };
  std::vector<Node> rule;
  for (int32_t node = 0; node < size; ++node) {
    double x = 0.5;
    double squares = 1;
    for (int32_t bit = 2; bit < std::numeric_limits<double>::digits; ++bit) {
      double before = 0;
      double value = 1;  // of the orthonormal p_k
      int32_t zeros_above = 0;
      squares = 0;
      for (int32_t k = 0; k < size; ++k) {
        squares += value * value;
        const double next = (x - 0.5) * value - std::sqrt(coupling(k)) * before;
        zeros_above += std::signbit(next) != std::signbit(value) ? 1 : 0;
        before = value;
        if (k + 1 < size) value = next / std::sqrt(coupling(k + 1));
      }
      x += std::ldexp(zeros_above > node ? 1 : -1, -bit);
    }
    rule.push_back({x, 1 / squares});
  }
  return rule;
}

// Calls body(number, how many it stands for), for a sum over `count` whole numbers from `first`.
template <class Body>
void sum_over(double first, double count, int32_t order, Body body) {
  for (const Node& node : gauss_rule(order, count)) body(first - 0.5 + count * node.place, count * node.weight);
}

}  // namespace

std::vector<PixelShape> pixel_shapes(int32_t nside, int32_t order) {
  std::vector<PixelShape> shapes;
  const double share = 8 / static_cast<double>(pixel_count(nside));  // four quarters of a ring and of its mirror image
  const auto add_cap_ring = [&](double ring, double rings) {
    sum_over(0, ring, order,
             [&](double j, double pixels) { shapes.push_back({j, ring - 1 - j, rings * pixels * share}); });
  };
  // Shapes change quickly near the pole, so the ranges of rings start short.
  for (int32_t first = 1; first < nside;) {
    const int32_t end = std::min(first == 1 ? order + 1 : 3 * first, nside);
    sum_over(first, end - first, order, [&](double ring, double rings) {
      add_cap_ring(first == 1 || end - first <= order ? std::round(ring) : ring, rings);
    });
    first = end;
  }
  add_cap_ring(nside, 1);
  const auto add_belt_ring = [&](double ring, double rings) {
    shapes.push_back({(ring - 1) / 2, (ring - 1) / 2, rings * nside * share});
  };
  sum_over(nside + 1, nside - 1, order, add_belt_ring);
  add_belt_ring(2 * nside, 0.5);
  return shapes;
}

PixelRules::PixelRules(int32_t nside, int32_t order)
    : nside_(nside), rule_(gauss_rule(order, std::numeric_limits<double>::infinity())) {}

std::vector<EdgePoint> PixelRules::around(const PixelShape& shape) const {
  std::vector<EdgePoint> points;
  ComplexDouble corner{shape.east, shape.west};
  ComplexDouble along{1, 0};
  for (int32_t edge = 0; edge < 4; ++edge, corner = corner + along, along = times_i(along)) {
    for (const Node& node : rule_) points.push_back(point_at(corner + node.place * along, node.weight * along));
  }
  return points;
}

std::vector<InnerPoint> PixelRules::within(const PixelShape& shape) const {
  std::vector<InnerPoint> points;
  const ComplexDouble north{shape.east, shape.west};
  for (const Node& inward : rule_) {
    for (const Node& across : rule_) {
      const ComplexDouble from_tip = inward.place * ComplexDouble{across.place, 1 - across.place};
      for (const ComplexDouble place : {north + from_tip, north + ComplexDouble{1, 1} - from_tip}) {
        points.push_back({point_at(place).position, inward.place * inward.weight * across.weight});
      }
    }
  }
  return points;
}

Vector3 PixelRules::centre(const PixelShape& shape) const {
  return point_at({shape.east + 0.5, shape.west + 0.5}).position;
}

EdgePoint PixelRules::point_at(ComplexDouble place, ComplexDouble step) const {
  const auto [east, west] = (1 / nside_) * place;
  const auto [d_east, d_west] = (1 / nside_) * step;
  const double south = east + west;
  const bool is_cap = south < 1;
  const double depth = is_cap ? south * south / 3 : (2 * south - 1) / 3;  // 1 - z
  const double d_depth = 2 * std::min(south, 1.0) * (d_east + d_west) / 3;
  const double phi = kQuarterTurn * (is_cap ? east / south : (1 + east - west) / 2);
  const double d_phi =
      kQuarterTurn * (is_cap ? (west * d_east - east * d_west) / (south * south) : (d_east - d_west) / 2);
  const double sine = std::sqrt(depth * (2 - depth));
  const ComplexDouble turn{std::cos(phi), std::sin(phi)};
  const ComplexDouble d_level = ComplexDouble{(1 - depth) * d_depth / sine, sine * d_phi} * turn;
  return {{sine * turn.re, sine * turn.im, 1 - depth}, {d_level.re, d_level.im, -d_depth}};
}

}  // namespace healfft::core
