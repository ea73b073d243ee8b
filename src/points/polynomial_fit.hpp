// Polynomials in place of smooth functions.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace healfft::core {

// The coefficients, from the constant up, of the polynomial that meets `function` at Chebyshev's points in [-1, 1].
std::vector<double> fit_polynomial(int32_t terms, const std::function<long double(long double)>& function);

}  // namespace healfft::core
