// The Gauss-Legendre rule, in time that grows only like its size.
#pragma once

#include <cstdint>
#include <vector>

#include "src/grid/latitude.hpp"

namespace healfft::core {

// From north to south.
std::vector<RulePoint> gauss_legendre_rule(int32_t count);

}  // namespace healfft::core
