#include "src/points/window.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "src/points/polynomial_fit.hpp"

namespace healfft::core {
namespace {

// I0(2 sqrt(quarter_square)), whose terms are all positive.
long double bessel_i0(long double quarter_square) {
  long double sum = 1;
  long double term = 1;
  for (int32_t k = 1; term > sum * 0x1p-66L; ++k) {
    term *= quarter_square / (k * k);
    sum += term;
  }
  return sum;
}

long double unscaled_value(const Window& window, long double distance) {
  const long double place = 2 * distance / window.width;
  return bessel_i0((1 - place * place) * window.beta * window.beta / 4);
}

// From a point to a cell of its window.
long double distance_to(const Window& window, int32_t cell, long double offset) {
  return cell - (window.width - 1 + offset) / 2;
}

}  // namespace

// With this beta, the spectrum has just stopped falling where the first alias lies.
Window window_for(int32_t width, double oversampling) {
  const double first_alias = width * (1 - 0.5 / oversampling);
  return {width, std::numbers::pi * std::sqrt(first_alias * first_alias - 0.8)};
}

long double window_spectrum(const Window& window, long double frequency) {
  const long double phase = frequency * window.width / 2;
  const long double root = std::sqrt((window.beta - phase) * (window.beta + phase));
  return window.width * std::sinh(root) / (root * unscaled_value(window, 0));
}

double window_gain(const Window& window, double frequency) {
  return static_cast<double>(window_spectrum(window, 0) / window_spectrum(window, frequency));
}

WindowTable window_table(const Window& window) {
  const long double peak = unscaled_value(window, 0);
  WindowTable table{};
  for (int32_t cell = 0; cell < window.width / 2; ++cell) {
    const std::vector<double> fitted = fit_polynomial(window.width + 2, [&](long double offset) {
      return unscaled_value(window, distance_to(window, cell, offset)) / peak;
    });
    for (size_t power = 0; power < fitted.size(); ++power)
      table.coefficients[power / 2][power % 2][cell] = fitted[power];
  }
  return table;
}

double window_error(const Window& window, double oversampling) {
  constexpr int32_t kFrequencies = 48;
  constexpr int32_t kOffsets = 8;  // in half a cell, since the other half mirrors it
  constexpr double kForPeaksBetweenSamples = 1.05;
  const WindowTable table = window_table(window);
  return with_window_width(window.width, [&]<class Width>(Width /*width*/) {
    const auto polynomials = WindowPolynomials<double, Width::value>::from(table);
    std::array<double, kFrequencies + 1> on_one_axis{};
    for (int32_t i = 0; i <= kFrequencies; ++i) {
      // The error has narrow peaks just below the highest frequency, so the samples crowd there.
      const double frequency = std::numbers::pi / oversampling * std::sin(std::numbers::pi / 2 * i / kFrequencies);
      const auto spectrum = static_cast<double>(window_spectrum(window, frequency));
      for (int32_t j = 0; j <= kOffsets; ++j) {
        const double offset = static_cast<double>(j) / kOffsets;
        double weights[Width::value];
        polynomials.evaluate(offset, weights);
        std::complex<double> sum = 0;
        for (int32_t cell = 0; cell < window.width; ++cell) {
          sum += weights[cell] * std::polar(1.0, frequency * static_cast<double>(distance_to(window, cell, offset)));
        }
        on_one_axis[i] = std::max(on_one_axis[i], std::abs(sum / spectrum - 1.0));
      }
    }
    // The errors of the axes add, and a harmonic's two frequencies lie within a circle.
    double worst = 0;
    for (int32_t i = 0; i <= kFrequencies; ++i) {
      for (int32_t j = 0; i + j <= kFrequencies; ++j) {
        worst = std::max(worst, on_one_axis[i] + on_one_axis[j]);
      }
    }
    return kForPeaksBetweenSamples * worst;
  });
}

}  // namespace healfft::core
