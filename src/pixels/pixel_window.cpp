// The square of a window is the mean of d^l_ss(gamma) over all pairs of points that share a pixel, where gamma is their
// distance. That is an integral over pairs of points on the pixel's edge, which gives one rule in gamma for every l.
#include "src/pixels/pixel_window.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>

#include "src/pixels/pixel_shapes.hpp"

namespace healfft::core {
namespace {

constexpr double kLongestChord = 2.3;      // times 1 / nside; no pixel is as wide
constexpr int32_t kLastExactDegree = 128;  // times nside; the leading term serves above it
constexpr int32_t kPanelNodes = 8;

// Rules are sized by it. They are the same up to 4 nside, so that a window there does not depend on lmax.
int32_t waves_up_to(int32_t nside, int32_t lmax) { return std::max(4, ceil_div(lmax, nside)); }

struct Distance {
  double gamma;
  double weight;
};

// Collects a long sum over distances, and turns it into a short rule for any f up to the degree waves nside.
class DistanceSum {
 public:
  DistanceSum(int32_t nside, int32_t waves)
      : width_(kLongestChord / (3.0 * waves * nside)), chords_(3 * waves), pairs_(3 * waves) {}

  // The term mu Phi(gamma), where Phi'' = f sin, and Phi and Phi' are 0 at 0.
  void add_chord(double gamma, double mu) { add(chords_, gamma, mu); }
  // The term weight f(gamma).
  void add_pair(double gamma, double weight) { add(pairs_, gamma, weight); }

  std::vector<Distance> rule() const {
    std::array<double, kPanelNodes> nodes{};
    for (int32_t k = 0; k < kPanelNodes; ++k) nodes[k] = (1 - std::cos(std::numbers::pi * (k + 0.5) / kPanelNodes)) / 2;
    std::vector<Distance> distances;
    double longer = 0;  // the sum of mu over the chords beyond a panel
    double reach = 0;   // and of mu times their length from its start, in widths
    for (auto panel = std::ssize(chords_) - 1; panel >= 0; --panel) {
      const Moments& own = chords_[panel];
      Moments plain = pairs_[panel];
      Moments weights{};
      for (int32_t k = 0; k < kPanelNodes; ++k) {
        weights[k] = own[k + 2] / ((k + 1) * (k + 2)) + reach / (k + 1) - longer / (k + 2);
      }
      turn_moments_into_weights(nodes, weights);
      turn_moments_into_weights(nodes, plain);
      for (int32_t k = 0; k < kPanelNodes; ++k) {
        const double gamma = (static_cast<double>(panel) + nodes[k]) * width_;
        distances.push_back({gamma, plain[k] + weights[k] * width_ * width_ * std::sin(gamma)});
      }
      longer += own[0];
      reach += own[1] + longer;
    }
    return distances;
  }

 private:
  using Moments = std::array<double, kPanelNodes + 2>;  // of the place within a panel, from 0 to 1

  void add(std::vector<Moments>& panels, double gamma, double weight) const {
    const double place = gamma / width_;
    const auto panel = static_cast<size_t>(place);
    for (double& moment : panels.at(panel)) {
      moment += weight;
      weight *= place - static_cast<double>(panel);
    }
  }

  // Solves the Vandermonde system in Bjorck and Pereyra's way.
  static void turn_moments_into_weights(std::span<const double> nodes, std::span<double> values) {
    constexpr int32_t kLast = kPanelNodes - 1;
    for (int32_t k = 0; k < kLast; ++k) {
      for (int32_t i = kLast; i > k; --i) values[i] -= nodes[k] * values[i - 1];
    }
    for (int32_t k = kLast - 1; k >= 0; --k) {
      for (int32_t i = k + 1; i <= kLast; ++i) values[i] /= nodes[i] - nodes[i - k - 1];
      for (int32_t i = k; i < kLast; ++i) values[i] -= values[i + 1];
    }
  }

  double width_;
  std::vector<Moments> chords_;
  std::vector<Moments> pairs_;
};

// Returns the length of the edge.
double add_chords(std::span<const EdgePoint> edge, double share, DistanceSum& chords) {
  double length = 0;
  for (size_t i = 0; i < edge.size(); ++i) {
    length += std::sqrt(dot(edge[i].step, edge[i].step));
    for (const EdgePoint& other : edge.first(i)) {
      const Vector3 normal = cross(edge[i].position, other.position);
      const double sine = std::sqrt(dot(normal, normal));
      chords.add_chord(quick_angle(sine, dot(edge[i].position, other.position)),
                       -2 * share * dot(edge[i].step, normal) * dot(other.step, normal) / (sine * sine * sine));
    }
  }
  return length;
}

// The recurrence carries differences, which keep their digits at small distances.
void add_squares(std::span<const Distance> distances, int32_t spin, std::span<double> squares) {
  struct Term {
    double versine;
    double value;
    double change;
  };
  std::vector<Term> terms;
  for (const auto& [gamma, weight] : distances) {
    terms.push_back({2 * std::pow(std::sin(gamma / 2), 2), weight * std::pow(std::cos(gamma / 2), 2 * spin), 0});
  }
  for (int64_t degree = spin; degree < std::ssize(squares); ++degree) {
    const auto l = static_cast<double>(degree);
    const double scale = (l + 1) / ((l + 1) * (l + 1) - spin * spin);
    const double pull = scale * (2 * l + 1);
    const double kept = degree == spin ? 0 : scale * (l * l - spin * spin) / l;
    double sum = 0;
    for (Term& term : terms) {
      sum += term.value;
      term.change = kept * term.change - pull * term.versine * term.value;
      term.value += term.change;
    }
    squares[degree] += sum;
  }
}

// HEALPix refers Q and U to a pixel's centre. A pair's term then has the factor cos(2 A) too, where A is the area of
// its triangle with the centre. This adds the difference, which falls as nside^-4.
void refer_to_centres(int32_t nside, std::span<double> squares) {
  constexpr int32_t kLastNside = 32;  // where it is 4e-9
  constexpr int32_t kLastWaves = 16;
  if (nside > kLastNside) return;
  const int32_t lmax = std::min(static_cast<int32_t>(squares.size()) - 1, kLastWaves * nside);
  const int32_t waves = waves_up_to(nside, lmax);
  const PixelRules rules(nside, 4 + waves);
  DistanceSum pairs(nside, waves);
  for (const PixelShape& shape : pixel_shapes(nside, 3)) {
    const Vector3 centre = rules.centre(shape);
    const std::vector<InnerPoint> points = rules.within(shape);
    for (size_t i = 0; i < points.size(); ++i) {
      const Vector3 a = points[i].position;
      for (const auto& [b, share] : std::span(points).first(i)) {
        const Vector3 normal = cross(a, b);
        const double tangent = dot(centre, normal) / (1 + dot(a, b) + dot(a, centre) + dot(b, centre));  // of A / 2
        const double sine = 2 * tangent / (1 + tangent * tangent);
        pairs.add_pair(quick_angle(std::sqrt(dot(normal, normal)), dot(a, b)),
                       -4 * sine * sine * shape.share * points[i].share * share);
      }
    }
  }
  add_squares(pairs.rule(), 2, squares.first(lmax + 1));
}

}  // namespace

std::vector<double> pixel_windows(int32_t nside, int32_t lmax) {
  const int32_t last_exact = std::min(lmax, kLastExactDegree * nside);
  const int32_t waves = waves_up_to(nside, last_exact);
  const double area = 4 * std::numbers::pi / static_cast<double>(pixel_count(nside));
  const PixelRules rules(nside, 10 + waves / 2);
  DistanceSum chords(nside, waves);
  double perimeter = 0;
  for (const PixelShape& shape : pixel_shapes(nside, std::min(6 + waves / 2, 16))) {
    perimeter += shape.share * add_chords(rules.around(shape), shape.share / (area * area), chords);
  }
  const std::vector<Distance> distances = chords.rule();
  std::vector<double> windows(2 * (lmax + 1));
  for (const int32_t row : {0, 1}) {
    const std::span squares = std::span(windows).subspan(row * (lmax + 1), lmax + 1);
    add_squares(distances, 2 * row, squares.first(last_exact + 1));
    for (int32_t l = last_exact + 1; l <= lmax; ++l) squares[l] = 2 * perimeter / (area * area * std::pow(l + 0.5, 3));
  }
  refer_to_centres(nside, std::span(windows).last(lmax + 1));
  const double whole = windows[0];  // 1, but for the error of the rule
  for (double& window : windows) window = std::sqrt(window / whole);
  return windows;
}

}  // namespace healfft::core
