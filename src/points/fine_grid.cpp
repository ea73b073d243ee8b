#include "src/points/fine_grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "src/grid/described_grid.hpp"
#include "src/grid/smooth_numbers.hpp"
#include "src/points/window.hpp"

namespace healfft::core {
namespace {

constexpr double kPi = std::numbers::pi;
// The resampling passes frequencies up to lmax, and stops those from this multiple of it.
constexpr double kStopBand = 1.2;
constexpr int32_t kLargestFftFactor = 3;

struct Choice {
  double oversampling;
  Window window;
  double error;
};

// From the quickest to the most accurate, for about as many points as a map at that lmax has pixels.
const std::vector<Choice>& choices() {
  static const std::vector<Choice> all = [] {
    std::vector<Choice> listed;
    for (const double oversampling : {1.5, 1.75, 2.0}) {
      for (int32_t width = kNarrowestWindow; width <= kWidestWindow; width += 2) {
        const Window window = window_for(width, oversampling);
        listed.push_back({oversampling, window, window_error(window, oversampling)});
      }
    }
    constexpr double kWidthsForAnArea = 4;
    std::ranges::stable_sort(listed, {}, [](const Choice& choice) {
      return kWidthsForAnArea * choice.oversampling * choice.oversampling + choice.window.width;
    });
    return listed;
  }();
  return all;
}

// The window's gain also enlarges the rounding of the fine grid. Some choice meets the tightest tolerance of each
// precision.
const Choice& choose(double tolerance, Precision precision) {
  const bool is_float = precision == Precision::kFloat;
  const double rounding = is_float ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  return *std::ranges::find_if(choices(), [&](const Choice& choice) {
    const double error = choice.error + 2 * rounding * window_gain(choice.window, kPi / choice.oversampling);
    return error <= tolerance && (!is_float || choice.window.width <= kWidestFloatWindow);
  });
}

}  // namespace

PlanSpec with_fine_grid(PlanSpec spec) {
  const double tolerance = std::max(spec.tolerance, tightest_tolerance(spec.precision));
  const auto& [oversampling, window, error] = choose(tolerance, spec.precision);
  constexpr double kResamplingMargin = 200;
  const double sharpness =
      std::log(kResamplingMargin * window_gain(window, kStopBand * kPi / oversampling) / tolerance);
  // The second term keeps the resampling's window from reaching round both the pole and the equator.
  const double spare = std::max((kStopBand - 1) / 2 * spec.lmax, 2 * sharpness / kPi);
  const auto nodes = static_cast<int32_t>(std::ceil((spec.lmax + spare) / 2));
  const double stop_band = 4 * nodes - spec.lmax;
  const auto half_rings = static_cast<int32_t>(std::ceil(oversampling * stop_band / kStopBand / 2));
  const auto half_length = std::max(static_cast<int32_t>(std::ceil(oversampling * spec.mmax)), kStripColumns / 2);

  spec.grid = regular_grid(HEALFFT_GRID_FEJER_1, std::max(2 * half_rings, kWidestWindow),
                           2 * smooth_number_from(half_length, kLargestFftFactor));
  spec.points = {window, nodes, sharpness};
  return spec;
}

}  // namespace healfft::core
