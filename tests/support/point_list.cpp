#include "support/point_list.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <deque>
#include <mutex>
#include <numbers>

#include "support/values.h"

namespace healfft_test {

using std::numbers::pi;

const PointList* kept(const PointList& points) {
  static std::mutex mutex;
  static std::deque<PointList> lists;
  const std::scoped_lock lock(mutex);
  return &lists.emplace_back(points);
}

PointList random_points(int64_t count, uint64_t seed) {
  Random random(seed);
  PointList points;
  for (int64_t i = 0; i < count; ++i) {
    const double theta = std::acos(random.uniform(-1, 1));
    points.add(theta, random.uniform(0, 2 * pi));
  }
  return points;
}

PointList clustered_points(int64_t count, double theta, double phi, double size) {
  const Values steps = random_values(2 * count, 7, 0, size);
  PointList points;
  for (int64_t i = 0; i < count; ++i) points.add(theta + steps[2 * i], phi + steps[2 * i + 1]);
  return points;
}

PointList awkward_points() {
  PointList points;
  for (const double theta : {0.0, -0.0, 1e-300, 1e-9, 0.01, pi / 2, 2.0, pi - 1e-9, std::nextafter(pi, 0.0), pi}) {
    for (const double phi :
         {0.0, 2 * pi, std::nextafter(2 * pi, 7.0), -1e-300, -2.5, pi, 999.9, -1000.1, 1e15, -DBL_MAX}) {
      points.add(theta, phi);
    }
  }
  return points;
}

PointList mixed_points(int64_t random_count) {
  const PointList awkward = awkward_points();
  PointList points = random_points(random_count);
  // Eleven steps take the next latitude and the next longitude.
  for (int64_t i = 0; i < awkward.size(); i += 11) points.add(awkward.positions[2 * i], awkward.positions[2 * i + 1]);
  return with_rotations(points);
}

PointList joined(PointList first, const PointList& second) {
  first.positions.insert(first.positions.end(), second.positions.begin(), second.positions.end());
  first.rotations.insert(first.rotations.end(), second.rotations.begin(), second.rotations.end());
  return first;
}

PointList with_rotations(PointList points, uint64_t seed) {
  points.rotations = random_values(points.size(), seed + 1000, -10, 10);
  return points;
}

PointList as_floats(PointList points) {
  points.precision = HEALFFT_F32;
  for (Values* angles : {&points.positions, &points.rotations}) {
    for (double& angle : *angles) angle = static_cast<float>(std::clamp<double>(angle, -FLT_MAX, FLT_MAX));
  }
  return points;
}

}  // namespace healfft_test
