// Rules with equally spaced colatitudes, in time that grows only like their size.
#pragma once

#include <optional>
#include <vector>

#include "kernels/portable/grid/meridians.hpp"
#include "src/base/grid_spec.hpp"
#include "src/grid/latitude.hpp"

namespace healfft::core {

// Only for the kinds whose rings, with their images beyond the poles, are all of a meridian's points.
std::optional<Meridian> meridian_of(const GridSpec& grid);
// From north to south. It integrates the trigonometric interpolant of its points.
std::vector<RulePoint> equiangular_rule(const GridSpec& grid);

}  // namespace healfft::core
