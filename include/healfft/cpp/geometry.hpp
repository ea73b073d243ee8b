// What needs no plan: grids, rings, pixel numbers and the layout of coefficients.
#ifndef HEALFFT_CPP_GEOMETRY_HPP
#define HEALFFT_CPP_GEOMETRY_HPP

#include <healfft/cpp/errors.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

namespace healfft::inline api {

/**
 * A healfft_grid that owns its arrays, for designated initialisers. Each array is empty, or has one value for each
 * ring.
 *
 * @code
 * const healfft::Grid band{.ring_length = 8, .thetas = {1.0, 2.0}};
 * healfft_plan_desc desc = healfft_sht_desc(0, 0);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * const healfft::Plan plan(desc, band);
 * assert(plan.forward_in_count() == 16);
 * @endcode
 */
struct Grid {
  /** Where the rings lie, as in healfft_grid::kind. */
  int32_t kind = HEALFFT_GRID_LISTED;
  /** The number of rings. 0 means the size of `thetas`. */
  int64_t ring_count = 0;
  /** The number of pixels in every ring, or 0 if `lengths` is set. */
  int64_t ring_length = 0;
  /** The longitude of the first pixel of every ring, or 0 if `phi0s` is set. */
  double phi0 = 0;
  /** The colatitude of each ring of a listed grid, as in healfft_grid::thetas. */
  std::vector<double> thetas = {};
  /** The number of pixels in each ring. */
  std::vector<int64_t> lengths = {};
  /** The longitude of the first pixel of each ring. */
  std::vector<double> phi0s = {};
  /** The index of each ring's first pixel in a map, as in healfft_grid::offsets. */
  std::vector<int64_t> offsets = {};
  /** The quadrature weight of one pixel of each ring, as in healfft_grid::weights. */
  std::vector<double> weights = {};
  /** The number of elements in one component of a map. With 0, the map ends where its last ring does. */
  int64_t pixel_count = 0;
  /** How an analysis integrates, as in healfft_grid::quadrature. */
  int64_t quadrature = HEALFFT_QUADRATURE_AUTO;
  /** What a ring does with the orders that it cannot tell apart, as in healfft_grid::aliases. */
  int64_t aliases = HEALFFT_ALIASES_FOLDED;
  /** The highest order that each ring keeps, as in healfft_grid::mmaxes. */
  std::vector<int64_t> mmaxes = {};

  /**
   * Checks the sizes of the arrays, and returns the C struct. That points into this object, so it must not outlive it.
   */
  operator healfft_grid() const {
    healfft_grid grid = healfft_grid_of(kind, ring_count != 0 ? ring_count : std::ssize(thetas), ring_length);
    const auto checked = [&](const std::string& name, const auto& array) {
      if (!array.empty() && std::ssize(array) != grid.ring_count) {
        detail::refuse(name + " has " + std::to_string(array.size()) + " elements; the grid has " +
                       std::to_string(grid.ring_count) + " rings");
      }
      return array.empty() ? nullptr : array.data();
    };
    grid.phi0 = phi0;
    grid.thetas = checked("thetas", thetas);
    grid.lengths = checked("lengths", lengths);
    grid.phi0s = checked("phi0s", phi0s);
    grid.offsets = checked("offsets", offsets);
    grid.weights = checked("weights", weights);
    grid.pixel_count = pixel_count;
    grid.quadrature = quadrature;
    grid.aliases = aliases;
    grid.mmaxes = checked("mmaxes", mmaxes);
    return grid;
  }
};

/** Returns the number of elements in one component of a grid's maps, as healfft_grid_pixel_count() does. */
inline int64_t grid_pixel_count(const healfft_grid& grid) {
  return detail::result_of<int64_t>(healfft_grid_pixel_count, &grid);
}

/** Returns the rings of a grid, as healfft_grid_rings() does. */
inline std::vector<healfft_ring> grid_rings(const healfft_grid& grid) {
  grid_pixel_count(grid);  // Refuses a bad ring_count before it sizes the vector.
  std::vector<healfft_ring> rings(static_cast<size_t>(grid.ring_count));
  check(healfft_grid_rings(&grid, rings.data(), nullptr));
  return rings;
}

/** Returns the weight of one pixel of each ring of a grid, as healfft_grid_rings() does. */
inline std::vector<double> grid_weights(const healfft_grid& grid) {
  grid_pixel_count(grid);  // Likewise.
  std::vector<double> weights(static_cast<size_t>(grid.ring_count));
  check(healfft_grid_rings(&grid, nullptr, weights.data()));
  return weights;
}

/** Returns `12 nside^2`, as healfft_pixel_count() does. */
inline int64_t pixel_count(int64_t nside) { return detail::result_of<int64_t>(healfft_pixel_count, nside); }

/** Returns one ring of HEALPix, as healfft_ring_info() does. Rings count from 1. */
inline healfft_ring ring_info(int64_t nside, int64_t ring) {
  return detail::result_of<healfft_ring>(healfft_ring_info, nside, ring);
}

/** Returns the NESTED number of a pixel in RING order, as healfft_ring_to_nested() does. */
inline int64_t ring_to_nested(int64_t nside, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_ring_to_nested, nside, pixel);
}

/** Returns the RING number of a pixel in NESTED order, as healfft_nested_to_ring() does. */
inline int64_t nested_to_ring(int64_t nside, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_nested_to_ring, nside, pixel);
}

/** Returns the number of a pixel in another ordering, as healfft_reorder_pixel() does. */
inline int64_t reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_reorder_pixel, nside, in_ordering, out_ordering, pixel);
}

/** Returns the `2 nside` numbers of healfft_ring_weights(). */
inline std::vector<double> ring_weights(int64_t nside) {
  pixel_count(nside);  // Refuses a bad nside before it sizes the vector.
  std::vector<double> weights(static_cast<size_t>(2 * nside));
  check(healfft_ring_weights(nside, weights.data()));
  return weights;
}

/**
 * Returns the windows of healfft_pixel_window(): `lmax + 1` numbers for temperature, and then as many for polarisation.
 */
inline std::vector<double> pixel_window(int64_t nside, int64_t lmax) {
  std::vector<double> windows(2 * static_cast<size_t>(std::clamp<int64_t>(lmax, 0, HEALFFT_MAX_LMAX) + 1));
  check(healfft_pixel_window(nside, lmax, windows.data()));
  return windows;
}

/** Returns the number of elements in one component of coefficients, as healfft_alm_count() does. */
inline int64_t alm_count(const healfft_plan_desc& desc) { return detail::result_of<int64_t>(healfft_alm_count, &desc); }

/** Returns the index of one coefficient in a component, as healfft_alm_index() does. */
inline int64_t alm_index(const healfft_plan_desc& desc, int64_t l, int64_t m) {
  return detail::result_of<int64_t>(healfft_alm_index, &desc, l, m);
}

/** Returns the shape of one batch item of an array, as healfft_array_shape() does. */
inline healfft_shape array_shape(const healfft_plan_desc& desc, int32_t array) {
  return detail::result_of<healfft_shape>(healfft_array_shape, &desc, array);
}

}  // namespace healfft::inline api

#endif
