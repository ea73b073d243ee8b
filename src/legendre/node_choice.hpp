// Chooses the latitudes at which the recurrence runs, and the length of its blocks.
//
// Each m is a trigonometric polynomial of degree lmax in theta. So a little over lmax equally spaced latitudes
// determine it, and a windowed sinc carries it to the rings. That pays where the rings are many more than lmax.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/grid/geometry.hpp"
#include "src/legendre/kernels.hpp"
#include "src/points/deconvolution.hpp"

namespace healfft::core {

// Latitudes (j + 1/2) pi / (2 size) from the equator, j < size. Positions count these steps from the equator.
struct ResamplingGrid {
  int32_t size = 0;
  double sharpness = 0;  // the error is about exp(-sharpness)
  double half_width = 0;
  std::optional<ResamplingDeconvolution> deconvolution;  // of a points plan, in place of the windowed sinc

  long double position(const Latitude& latitude) const;
  double weight(long double distance) const;
};

struct NodeChoice {
  std::vector<Latitude> nodes;         // from the equator to the pole
  std::optional<ResamplingGrid> grid;  // none if the nodes are the rings' own latitudes
  int32_t block_steps = 0;             // 0 for direct sums
};

// `rings` has the latitudes of the plan's ring pairs, from the equator to the pole.
NodeChoice choose_nodes(const PlanSpec& spec, const LegendreTraits& traits, const Geometry& geometry,
                        const std::vector<Latitude>& rings);

}  // namespace healfft::core
