/**
 * @file
 * Grids of rings other than HEALPix: Gauss-Legendre, equiangular, reduced, or a list of your own.
 *
 * Describe one with healfft_grid_of(), and plan on it with healfft_grid_sht_desc(). healfft_grid_rings() lists its
 * rings and weights. For the number of rings that an exact analysis needs, see `docs/grids.md`.
 *
 * Every function takes a plan on such a grid, unless its comment says that it needs HEALPix. The functions that take
 * an `nside` describe HEALPix alone.
 */
#ifndef HEALFFT_C_GRIDS_H
#define HEALFFT_C_GRIDS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The values of healfft_grid::kind. Each sets the colatitude of ring `j = 0 ... n - 1`, where `n` is the number of
 * rings. All kinds but the first are called named grids. They run from north to south, and have weights of their own.
 */
enum {
  /** `thetas[j]`, from your own list. */
  HEALFFT_GRID_LISTED = 0,
  /** The zeros of the Legendre polynomial `P_n(cos theta)`. */
  HEALFFT_GRID_GAUSS_LEGENDRE = 1,
  /** `pi j / (n - 1)`, which includes both poles. It needs at least 2 rings. */
  HEALFFT_GRID_CLENSHAW_CURTIS = 2,
  /** `pi (j + 1/2) / n`. */
  HEALFFT_GRID_FEJER_1 = 3,
  /** `pi (j + 1) / (n + 1)`. */
  HEALFFT_GRID_FEJER_2 = 4,
  /** `pi (2 j + 1) / (2 n - 1)`, which includes the south pole. */
  HEALFFT_GRID_MCEWEN_WIAUX = 5,
  /** `2 pi j / (2 n - 1)`, which includes the north pole. */
  HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED = 6,
  /** `pi j / n`, which includes the north pole. */
  HEALFFT_GRID_DRISCOLL_HEALY = 7,
  /**
   * The rings of Gauss-Legendre, with 20, 24, 28 ... pixels, counting from each pole. The number of rings must be even.
   * The grid takes neither `ring_length` nor `lengths`.
   */
  HEALFFT_GRID_OCTAHEDRAL = 8,
  /** Both poles, and the extrema of `P_(n-1)(cos theta)`. It needs at least 2 rings. */
  HEALFFT_GRID_GAUSS_LOBATTO = 9
};

/** The values of healfft_grid::quadrature: how healfft_forward() and its adjoint integrate over the colatitude. */
enum {
  /**
   * Interpolates if the grid allows that and has fewer than `2 lmax + 2` rings. Otherwise it uses the weights.
   *
   * With this choice, an analysis refuses a named grid that has too few rings or pixels to be exact, and the message
   * says how many it needs. A grid with your own `weights` is not refused.
   */
  HEALFFT_QUADRATURE_AUTO = 0,
  /** Multiplies each ring by its weight. On a grid that is too coarse, the analysis is then an approximation. */
  HEALFFT_QUADRATURE_WEIGHTS = 1,
  /**
   * Interpolates each order m in the colatitude first. That is exact with half as many rings as the weights need.
   *
   * It needs a Clenshaw-Curtis grid of at least `lmax + 2` rings, or a Fejer 1 or McEwen-Wiaux grid of at least
   * `lmax + 1`. All rings must have the same length, and `weights` must be NULL.
   */
  HEALFFT_QUADRATURE_INTERPOLATED = 2
};

/**
 * The values of healfft_grid::aliases. A ring of `n` pixels cannot tell the order `m` from `n - m`, so these say what
 * it does with the orders from `n / 2` up.
 */
enum {
  /** Sums every order exactly at the ring's pixels, so the high orders alias onto the low ones. */
  HEALFFT_ALIASES_FOLDED = 0,
  /**
   * Acts as a real FFT does: the orders above `n / 2` are 0. In synthesis and its adjoint, the order `n / 2` counts
   * once, not twice. This is the rule of torch-harmonics and anemoi.
   */
  HEALFFT_ALIASES_DROPPED = 1
};

/**
 * A grid of rings. Start from healfft_grid_of().
 *
 * Rings count from 0, in error messages too. Pixel `k` of ring `j` lies at the longitude
 * `phi0s[j] + 2 pi k / lengths[j]`, and is element `offsets[j] + k` of a map. Ring modes and ring statistics have one
 * row for each ring, in the grid's order.
 *
 * Each array is NULL, or has `ring_count` values in host memory. A plan copies the grid and its arrays.
 *
 * An element of a map that belongs to no ring is a *hole*, such as the padding after a row of an image. Holes are never
 * read, in maps or in `pixel_factors`, so they may hold NaN. A transform writes 0 to them, or leaves them alone with
 * #HEALFFT_ACCUMULATE.
 *
 * Two rings count as exact mirror images if they have the same length and weight, and `theta` of one is within 1e-15 of
 * `pi - theta` of the other. Such a pair shares its Legendre sums. A ring that close to its own image is on the
 * equator.
 */
typedef struct healfft_grid {
  /** The size of this struct, which healfft_grid_init() sets. */
  uint32_t struct_size;
  /** Where the rings lie: one of the `HEALFFT_GRID_` constants. The default is #HEALFFT_GRID_LISTED. */
  int32_t kind;
  /** The number of rings, from 1 to #HEALFFT_MAX_RINGS. */
  int64_t ring_count;
  /** The number of pixels in every ring, from 1 to #HEALFFT_MAX_RING_LENGTH. It must be 0 if `lengths` is set. */
  int64_t ring_length;
  /** The longitude of the first pixel of every ring, in radians. It must be 0, the default, if `phi0s` is set. */
  double phi0;
  /**
   * The colatitude of each ring, from 0 to pi. A listed grid needs this array, and a named grid refuses it.
   *
   * The rings may come in any order, lie on a pole, repeat, or cover only a part of the sphere. A value up to 4.8e-7
   * beyond a pole counts as that pole, which allows for a pi that was rounded to a float.
   */
  const double* thetas;
  /**
   * The number of pixels in each ring, in place of `ring_length`. A reduced Gaussian grid is
   * #HEALFFT_GRID_GAUSS_LEGENDRE with this array.
   */
  const int64_t* lengths;
  /**
   * The longitude of the first pixel of each ring, in place of `phi0`. Neither may be further than #HEALFFT_MAX_PHI0
   * from 0. A value within 2 units in the last place of `pi / length` counts as exactly half a pixel.
   */
  const double* phi0s;
  /**
   * The index of each ring's first pixel in a map. Rings may not overlap. With NULL, each ring follows the one before
   * it. Descending offsets describe an image that runs from south to north.
   */
  const int64_t* offsets;
  /**
   * The quadrature weight of one pixel of each ring, of either sign. With NULL, a named grid uses its own weights,
   * which add up to 4 pi over all pixels. A listed grid then has none, so healfft_forward() and its adjoint refuse its
   * SHT and Legendre plans.
   */
  const double* weights;
  /**
   * The number of elements in one component of a map, holes included, up to #HEALFFT_MAX_PIXELS. With 0, the default,
   * the map ends where its last ring does.
   */
  int64_t pixel_count;
  /** One of the `HEALFFT_QUADRATURE_` constants. The default is #HEALFFT_QUADRATURE_AUTO. */
  int64_t quadrature;
  /** #HEALFFT_ALIASES_FOLDED, the default, or #HEALFFT_ALIASES_DROPPED. A Legendre plan ignores it. */
  int64_t aliases;
  /**
   * The highest order that each ring keeps, from 0 to #HEALFFT_MAX_MMAX. A ring drops every `|m|` above its value. This
   * combines with `aliases`. A Legendre plan ignores it.
   */
  const int64_t* mmaxes;
} healfft_grid;

/**
 * Writes the defaults into a grid. This is for languages that cannot call the inline healfft_grid_of().
 *
 * @param[out] grid The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_grid_init(healfft_grid* grid, size_t size);

/**
 * Returns a grid with these three fields, and the defaults for the rest.
 *
 * @param kind One of the `HEALFFT_GRID_` constants.
 * @param ring_count The number of rings.
 * @param ring_length The number of pixels in each ring. Pass 0 for an octahedral grid, or if you will set `lengths`.
 *
 * @code
 * const healfft_grid grid = healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, 5, 9);
 * healfft_plan_desc desc = healfft_grid_sht_desc(&grid, 4);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double complex alm[15] = {[7] = 1 + 2 * I}, again[15];
 * double map[5][9];
 * healfft_inverse(NULL, plan, alm, map, &call);
 * healfft_forward(NULL, plan, map, again, &call);
 * assert(cabs(again[7] - alm[7]) < 1e-13);  // exact on this grid, with no iterations
 * healfft_plan_destroy(plan);
 * @endcode
 */
static inline healfft_grid healfft_grid_of(int32_t kind, int64_t ring_count, int64_t ring_length) {
  healfft_grid grid;
  healfft_grid_init(&grid, sizeof grid);
  grid.kind = kind;
  grid.ring_count = ring_count;
  grid.ring_length = ring_length;
  return grid;
}

#ifdef __cplusplus
}
#endif

#endif
