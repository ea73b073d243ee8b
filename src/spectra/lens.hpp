// From potentials to the set of points at which a lensed sky is read, for the length of a call.
#pragma once

#include <cstddef>

#include "src/spectra/coefficient_operations.hpp"
#include "src/spectra/map_operations.hpp"
#include "src/transform/points_plan.hpp"
#include "src/transform/sht_plan.hpp"

namespace healfft::core {

// The first three are of one plan of spin 1, which has a pixel for each of the points that `stage` sets.
struct Lens {
  const ShtPlan& plan;
  const CoefficientOperations& coefficients;
  const MapOperations& maps;
  const PointStage& stage;

  size_t workspace_bytes() const;
  void set(healfft_stream stream, const void* potentials, const SortedPoints& points, void* workspace) const;
};

}  // namespace healfft::core
