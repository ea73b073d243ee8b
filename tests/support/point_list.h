// Points for a Spec.
#pragma once

#include <healfft/healfft.h>

#include <cstdint>
#include <vector>

namespace healfft_test {

struct PointList {
  std::vector<double> positions = {};  // theta, then phi, for each point
  std::vector<double> rotations = {};  // empty: none
  int32_t precision = HEALFFT_F64;

  int64_t size() const { return std::ssize(positions) / 2; }
  void add(double theta, double phi) { positions.insert(positions.end(), {theta, phi}); }
};

// A copy that lasts until the program ends, as a kept grid does.
const PointList* kept(const PointList& points);

// Evenly likely over the sphere.
PointList random_points(int64_t count, uint64_t seed = 1);
// Within `size` radians of theta and of phi from a corner.
PointList clustered_points(int64_t count, double theta, double phi, double size);
// Both poles, a hair from them, the equator and two more latitudes, each at 0, 2 pi, and negative and huge longitudes.
PointList awkward_points();
// Those and random ones, with rotations.
PointList mixed_points(int64_t random_count);

PointList joined(PointList first, const PointList& second);
// Of several turns and either sign.
PointList with_rotations(PointList points, uint64_t seed = 1);
// The nearest floats, or the largest.
PointList as_floats(PointList points);

}  // namespace healfft_test
