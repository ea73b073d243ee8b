// Grids for tests, as parts that combine.
#pragma once

#include <array>

#include "support/values.h"

namespace healfft_test {

inline constexpr std::array<int32_t, 8> kNamedKinds = {HEALFFT_GRID_GAUSS_LEGENDRE, HEALFFT_GRID_CLENSHAW_CURTIS,
                                                       HEALFFT_GRID_FEJER_1,        HEALFFT_GRID_FEJER_2,
                                                       HEALFFT_GRID_MCEWEN_WIAUX,   HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED,
                                                       HEALFFT_GRID_DRISCOLL_HEALY, HEALFFT_GRID_OCTAHEDRAL};
inline constexpr std::array<int32_t, 4> kInterpolatingKinds = {
    HEALFFT_GRID_CLENSHAW_CURTIS, HEALFFT_GRID_FEJER_1, HEALFFT_GRID_MCEWEN_WIAUX, HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED};

// The fewest rings on which analysis is exact: by any quadrature, and by weights.
int64_t fewest_rings(int32_t kind, int64_t lmax);
int64_t fewest_weighted_rings(int32_t kind, int64_t lmax);

// An octahedral grid has its own lengths, and the next even count of rings.
Grid named_grid(int32_t kind, int64_t rings, int64_t length, int64_t quadrature = HEALFFT_QUADRATURE_AUTO);
// Rings that take `lengths` in turn, with random weights near those of equal areas.
Grid listed_grid(const Values& thetas, const std::vector<int64_t>& lengths);
// A ring of each length, at random colatitudes in no order.
Grid scattered_grid(const std::vector<int64_t>& lengths, uint64_t seed = 1);

// A listed grid's rings, and then their images in the same order, so that the two of a pair are far apart.
Grid with_mirror_images(Grid grid);
// 0, half a pixel of either sign, and any angle of up to several turns.
Grid with_any_phi0s(Grid grid, uint64_t seed = 1);
Grid dropping_aliases(Grid grid);
// No two are equal.
Grid with_random_weights(Grid grid, uint64_t seed = 1);
// The rings lie in memory in a random order, with up to `widest_hole` pixels before each and after the last.
Grid with_shuffled_offsets(Grid grid, int64_t widest_hole, uint64_t seed = 1);
// Equal rings at equal steps, like the rows of a wider image. A negative step puts the last ring first.
Grid with_row_step(Grid grid, int64_t first_offset, int64_t step);

// Both poles, repeats, the equator, and rings a hair from them, in no order.
Values awkward_thetas();

// A copy of some maps or pixel factors, with `value` in each hole of the plan's grid.
Values with_holes_set(const Spec& spec, Values pixels, int64_t element_scalars, double value);

}  // namespace healfft_test
