#include "src/points/polynomial_fit.hpp"

#include <cmath>
#include <numbers>

namespace healfft::core {

// Newton's divided differences, multiplied out.
std::vector<double> fit_polynomial(int32_t terms, const std::function<long double(long double)>& function) {
  std::vector<long double> places(terms);
  std::vector<long double> values(terms);
  for (int32_t i = 0; i < terms; ++i) {
    places[i] = std::cos(std::numbers::pi_v<long double> * (i + 0.5L) / terms);
    values[i] = function(places[i]);
  }
  for (int32_t order = 1; order < terms; ++order) {
    for (int32_t i = terms - 1; i >= order; --i) {
      values[i] = (values[i] - values[i - 1]) / (places[i] - places[i - order]);
    }
  }
  for (int32_t order = terms - 2; order >= 0; --order) {
    for (int32_t i = order; i < terms - 1; ++i) values[i] -= places[order] * values[i + 1];
  }
  return {values.begin(), values.end()};
}

}  // namespace healfft::core
