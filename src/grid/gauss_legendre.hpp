// The Gauss-Legendre and Gauss-Lobatto rules, in time that grows only like their size.
#pragma once

#include <cstdint>
#include <vector>

#include "src/grid/latitude.hpp"

namespace healfft::core {

// From north to south.
std::vector<RulePoint> gauss_legendre_rule(int32_t count);
// Likewise, for a count of 2 or more.
std::vector<RulePoint> gauss_lobatto_rule(int32_t count);

}  // namespace healfft::core
