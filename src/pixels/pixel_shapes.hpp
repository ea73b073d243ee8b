// The shapes of HEALPix's pixels, as quadrature rules: over the pixels of a map, round the edge of one, and within one.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/portable/pixels/pixelisation.hpp"

namespace healfft::core {

// The pixel whose edges lie at `east` and east + 1, and at `west` and west + 1, in steps from the north pole along the
// two sides of a face. Numbers that are not whole give the shapes between those of real pixels.
struct PixelShape {
  double east;
  double west;
  double share;  // of the map's pixels
};

// A mean over these is one over all pixels. It is exact up to nside = order, and converges quickly with it above.
std::vector<PixelShape> pixel_shapes(int32_t nside, int32_t order);

struct EdgePoint {
  Vector3 position;
  Vector3 step;  // the tangent times the point's weight
};

struct InnerPoint {
  Vector3 position;
  double share;  // of the pixel's area
};

// Gauss's rule with `order` points along each edge, and along each side of a pixel's northern and southern halves.
class PixelRules {
 public:
  struct Node {
    double place;
    double weight;
  };

  PixelRules(int32_t nside, int32_t order);

  std::vector<EdgePoint> around(const PixelShape& shape) const;
  std::vector<InnerPoint> within(const PixelShape& shape) const;
  Vector3 centre(const PixelShape& shape) const;

 private:
  // A place and a step are (east, west).
  EdgePoint point_at(ComplexDouble place, ComplexDouble step = {}) const;

  double nside_;
  std::vector<Node> rule_;
};

}  // namespace healfft::core
