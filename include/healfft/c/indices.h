/**
 * @file
 * The sizes of arrays, and the places of rings, pixels and coefficients in them.
 *
 * These functions need no plan and no back end. All their pointers are in host memory.
 */
#ifndef HEALFFT_C_INDICES_H
#define HEALFFT_C_INDICES_H

#include <stdint.h>

#include "grids.h"
#include "plans.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/** One ring of a map, from healfft_ring_info() or healfft_grid_rings(). */
typedef struct healfft_ring {
  int64_t first_pixel; /**< The index of its first pixel in a map. On HEALPix, that is a map in RING order. */
  int64_t pixel_count; /**< The number of its pixels. */
  double theta;        /**< Its colatitude, in radians. */
  double phi0;         /**< The longitude of its first pixel, in radians. */
} healfft_ring;

/**
 * Computes the number of pixels in a HEALPix map.
 *
 * @param nside HEALPix's resolution, from 1 to #HEALFFT_MAX_NSIDE.
 * @param[out] count `12 nside^2`.
 */
healfft_status healfft_pixel_count(int64_t nside, int64_t* count);

/**
 * Describes one ring of HEALPix.
 *
 * @param nside HEALPix's resolution.
 * @param ring The ring's number, from 1 at the north pole to `4 nside - 1` at the south pole.
 * @param[out] info The ring.
 *
 * @code
 * healfft_ring equator;
 * healfft_ring_info(4, 8, &equator);
 * assert(equator.first_pixel == 88 && equator.pixel_count == 16);
 * @endcode
 */
healfft_status healfft_ring_info(int64_t nside, int64_t ring, healfft_ring* info);

/**
 * Checks a grid, and computes the number of elements in one component of its maps.
 *
 * @param grid The grid.
 * @param[out] count The number of elements, holes included.
 */
healfft_status healfft_grid_pixel_count(const healfft_grid* grid, int64_t* count);

/**
 * Checks a grid, and lists its rings and their weights.
 *
 * @param grid The grid.
 * @param[out] rings `[grid->ring_count]` rings, or NULL.
 * @param[out] weights `[grid->ring_count]` numbers, or NULL: the weight of one pixel of each ring under
 * #HEALFFT_QUADRATURE_WEIGHTS. It must be NULL for a listed grid that has no weights.
 *
 * @code
 * const healfft_grid grid = healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, 2, 4);
 * healfft_ring rings[2];
 * double weights[2];
 * healfft_grid_rings(&grid, rings, weights);
 * assert(fabs(cos(rings[0].theta) - 1 / sqrt(3)) < 1e-14);
 * assert(fabs(8 * weights[0] - 4 * acos(-1)) < 1e-13);  // the 8 pixels share the sphere
 * @endcode
 */
healfft_status healfft_grid_rings(const healfft_grid* grid, healfft_ring* rings, double* weights);

/**
 * Converts the number of a pixel from RING to NESTED order.
 *
 * @param nside HEALPix's resolution, which must be a power of two.
 * @param ring_pixel The number in RING order, from 0.
 * @param[out] nested_pixel The number in NESTED order.
 */
healfft_status healfft_ring_to_nested(int64_t nside, int64_t ring_pixel, int64_t* nested_pixel);

/**
 * Converts the number of a pixel from NESTED to RING order.
 *
 * @param nside HEALPix's resolution, which must be a power of two.
 * @param nested_pixel The number in NESTED order, from 0.
 * @param[out] ring_pixel The number in RING order.
 */
healfft_status healfft_nested_to_ring(int64_t nside, int64_t nested_pixel, int64_t* ring_pixel);

/**
 * Converts the number of a pixel between any two orderings. healfft_reorder_between() does this to whole maps.
 *
 * @param nside HEALPix's resolution.
 * @param in_ordering,out_ordering Two of the `HEALFFT_ORDER_` constants.
 * @param in_pixel The number in `in_ordering`, from 0.
 * @param[out] out_pixel The number in `out_ordering`.
 */
healfft_status healfft_reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering, int64_t in_pixel,
                                     int64_t* out_pixel);

/**
 * Computes the ring weights that #HEALFFT_WEIGHTS_RING uses. It works at any nside, and reads no file.
 *
 * @param nside HEALPix's resolution.
 * @param[out] weights `[2 nside]` numbers `w`, from the pole to the equator. A pixel's weight is its area times
 * `1 + w`.
 */
healfft_status healfft_ring_weights(int64_t nside, double* weights);

/**
 * Computes the number of elements in one component of coefficients. The other comments call it `nalm`.
 *
 * @param desc A description. Only its `lmax`, `mmax`, `field`, `alm_layout` and `orders` are read.
 * @param[out] count The number of complex elements, or of real ones for #HEALFFT_ALM_REAL_PACKED.
 */
healfft_status healfft_alm_count(const healfft_plan_desc* desc, int64_t* count);

/**
 * Finds one coefficient in a component.
 *
 * @param desc A description, as for healfft_alm_count(). If it lists `orders`, each call reads that whole list.
 * @param l The degree, from 0 to `lmax`.
 * @param m The order, from 0 to `min(l, mmax)`. A complex field has the negative orders too.
 * @param[out] index The index of the element, from 0. For #HEALFFT_ALM_REAL_PACKED, it is that of the real part.
 *
 * @code
 * const healfft_plan_desc desc = healfft_sht_desc(0, 4);
 * int64_t count = 0, index = 0;
 * healfft_alm_count(&desc, &count);
 * healfft_alm_index(&desc, 3, 1, &index);
 * assert(count == 15 && index == 7);
 * @endcode
 */
healfft_status healfft_alm_index(const healfft_plan_desc* desc, int64_t l, int64_t m, int64_t* index);

/** The arrays that healfft_array_shape() describes. */
enum {
  /** The input of healfft_forward(). For values at points, `columns` is 0, since the set decides their number. */
  HEALFFT_ARRAY_FORWARD_IN = 0,
  /** The output of healfft_forward(). */
  HEALFFT_ARRAY_FORWARD_OUT = 1,
  /** The spectra of healfft_alm2cl() and healfft_synalm(), with one component for each spectrum. */
  HEALFFT_ARRAY_SPECTRA = 2,
  /** The beam of healfft_gauss_beam(), and any factors with #HEALFFT_L_FACTORS_PER_COMPONENT. */
  HEALFFT_ARRAY_BEAM = 3,
  /** The output of healfft_ring_reduce(). */
  HEALFFT_ARRAY_RING_STATISTICS = 4,
  /** The maps of a plan with maps. */
  HEALFFT_ARRAY_MAPS = 5,
  /** The coefficients of a plan with coefficients. */
  HEALFFT_ARRAY_COEFFICIENTS = 6,
  /** The table that healfft_expand_pixel_weights() reads. */
  HEALFFT_ARRAY_WEIGHT_TABLE = 7
};

/** The shape of one batch item: `[components][rows][columns]`, or `[components][columns]` if `rows` is 0. */
typedef struct healfft_shape {
  int64_t components;        /**< The number of components, such as 3 for T, Q and U. */
  int64_t rows;              /**< The rings of ring modes, or the degrees of a dense layout. It is 0 in other arrays. */
  int64_t columns;           /**< The length of the last axis. */
  int64_t reals_per_element; /**< 2 if the elements are complex, and 1 if they are real. */
} healfft_shape;

/**
 * Computes the shape of one of a plan's arrays, without making the plan.
 *
 * @param desc The description of the plan. It is checked as healfft_plan_create() would check it.
 * @param array One of the `HEALFFT_ARRAY_` constants. An array that such a plan does not have is refused.
 * @param[out] shape The shape of one batch item.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(16, 32);
 * desc.field = HEALFFT_FIELD_TQU;
 * desc.spin = 2;
 * healfft_shape shape;
 * healfft_array_shape(&desc, HEALFFT_ARRAY_COEFFICIENTS, &shape);
 * assert(shape.components == 3 && shape.columns == 561 && shape.reals_per_element == 2);
 * @endcode
 */
healfft_status healfft_array_shape(const healfft_plan_desc* desc, int32_t array, healfft_shape* shape);

#ifdef __cplusplus
}
#endif

#endif
