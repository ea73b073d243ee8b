/**
 * @file
 * Reordering maps, statistics of their rings, missing pixels and pixel weights.
 *
 * These functions take a plan with maps. One with #HEALFFT_TRANSFORM_NONE is the quickest to make. They need no
 * workspace, and allocate nothing unless they have #HEALFFT_HOST_ARRAYS.
 */
#ifndef HEALFFT_C_MAPS_H
#define HEALFFT_C_MAPS_H

#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Converts HEALPix maps from any ordering to any other, or copies them if the two are the same.
 *
 * @param plan A plan on all rings of HEALPix. Its own ordering plays no part. A Legendre plan serves too, for the maps
 * that its rings would have.
 * @param in_ordering,out_ordering Two of the `HEALFFT_ORDER_` constants.
 * @param in The maps, `[components][pixels]`.
 * @param[out] out Maps of the same shape.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double ring[48] = {7};
 * double images[12][2][2];
 * healfft_reorder_between(NULL, plan, HEALFFT_ORDER_RING, HEALFFT_ORDER_XY, ring, images, &call);
 * assert(images[0][1][1] == 7);  // the northern corner of the first face
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_reorder_between(healfft_stream stream, const healfft_plan* plan, int32_t in_ordering,
                                       int32_t out_ordering, const void* in, void* out, const healfft_call* call);

/**
 * Converts HEALPix maps from NESTED to RING order, or from RING to NESTED.
 *
 * @param plan As for healfft_reorder_between(), but a plan in an XY order is refused.
 * @param out_ordering #HEALFFT_ORDER_RING or #HEALFFT_ORDER_NESTED. The input has the other of the two.
 * @param in The maps, `[components][pixels]`.
 * @param[out] out Maps of the same shape.
 */
healfft_status healfft_reorder(healfft_stream stream, const healfft_plan* plan, int32_t out_ordering, const void* in,
                               void* out, const healfft_call* call);

/**
 * The statistics of healfft_ring_reduce(). Each states the type of its result, and its value for a ring whose pixels
 * are all skipped. A NaN in a ring makes each result of type `double` NaN.
 */
enum {
  /** The sum, as a `double`, or 0. */
  HEALFFT_REDUCE_SUM = 0,
  /** The mean, as a `double`, or #HEALFFT_UNSEEN. */
  HEALFFT_REDUCE_MEAN = 1,
  /** The number of pixels, as an `int64_t`, or 0. A NaN is counted. */
  HEALFFT_REDUCE_COUNT = 2,
  /** The least value, as a `double`, or #HEALFFT_UNSEEN. */
  HEALFFT_REDUCE_MIN = 3,
  /** The greatest value, as a `double`, or #HEALFFT_UNSEEN. */
  HEALFFT_REDUCE_MAX = 4,
  /**
   * The pixel with the least value, as an `int64_t`, or -1. It is an index into one component of the plan's map. A NaN
   * beats every number, and a tie goes to the lowest index.
   */
  HEALFFT_REDUCE_ARGMIN = 5,
  /** The pixel with the greatest value, by the same rules. */
  HEALFFT_REDUCE_ARGMAX = 6,
  /** The sum of the squares, as a `double`, or 0. */
  HEALFFT_REDUCE_SUM_OF_SQUARES = 7
};

/**
 * Computes one statistic of each ring of a map.
 *
 * @param plan Any plan with maps, in any ordering.
 * @param statistic One of the `HEALFFT_REDUCE_` constants.
 * @param skip_unseen 1 to leave out the pixels that are #HEALFFT_UNSEEN, or 0 to treat them as data.
 * @param map The maps, `[components][pixels]`.
 * @param[out] out `[components][rings]`, of the statistic's type, with a column for each ring that the plan has. The
 * real and imaginary parts of a complex map count as two components.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(1, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double map[12] = {1, 2, 6, HEALFFT_UNSEEN};  // three rings of four pixels
 * double means[3];
 * healfft_ring_reduce(NULL, plan, HEALFFT_REDUCE_MEAN, 1, map, means, &call);
 * assert(means[0] == 3 && means[1] == 0);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_ring_reduce(healfft_stream stream, const healfft_plan* plan, int32_t statistic,
                                   int32_t skip_unseen, const void* map, void* out, const healfft_call* call);

/**
 * Copies the missing pixels of one map to another, for example to restore them after smoothing.
 *
 * @param plan Any plan with maps. The holes of a grid are left alone, and get 0 in the mask.
 * @param map The maps that have the missing pixels, `[components][pixels]`.
 * @param[in,out] out Maps of the same shape. They become #HEALFFT_UNSEEN wherever `map` is, and keep their other
 * values.
 * @param[out] mask NULL, or one byte for each real number of the batch, with no gaps between the items. It becomes 1
 * where `map` is missing, and 0 elsewhere.
 */
healfft_status healfft_mark_unseen(healfft_stream stream, const healfft_plan* plan, const void* map, void* out,
                                   uint8_t* mask, const healfft_call* call);

/**
 * Expands one of HEALPix's tables of full pixel weights into a map of factors. Pass the result as
 * healfft_call::pixel_factors to an analysis with uniform weights and no iterations.
 *
 * @param plan Any plan with maps on HEALPix.
 * @param table The `(3 nside + 1) (nside + 1) / 4` weights `w` of the file, with that count rounded down. For each ring
 * from the pole to the equator, they cover the longitudes from 0 to `pi / 4`.
 * @param[out] factors `[pixels]` real numbers: `1 + w` for each pixel, in the plan's ordering.
 */
healfft_status healfft_expand_pixel_weights(healfft_stream stream, const healfft_plan* plan, const double* table,
                                            void* factors, const healfft_call* call);

#ifdef __cplusplus
}
#endif

#endif
