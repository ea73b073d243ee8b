/**
 * @file
 * The largest sizes that the library accepts, and the value of a missing pixel.
 *
 * A larger size is refused before anything is allocated. For the other limits, see `docs/limits.md`.
 */
#ifndef HEALFFT_C_LIMITS_H
#define HEALFFT_C_LIMITS_H

#include <stdint.h>

/** The limits of a healfft_plan_desc. */
enum {
  HEALFFT_MAX_NSIDE = 32768,  /**< The largest `nside`. */
  HEALFFT_MAX_LMAX = 131072,  /**< The largest `lmax`. */
  HEALFFT_MAX_MMAX = 1048576, /**< The largest `mmax` of a ring FFT. In other plans, `mmax` is at most `lmax`. */
  HEALFFT_MAX_THREADS = 4096  /**< The most `threads`. */
};

/** The limits of a healfft_grid. */
enum {
  HEALFFT_MAX_RINGS = 262144,        /**< The most rings. */
  HEALFFT_MAX_RING_LENGTH = 1048576, /**< The most pixels in a ring. */
  HEALFFT_MAX_PHI0 = 1000000         /**< The largest absolute value of a ring's first longitude, in radians. */
};

/** The most elements in one map of a healfft_grid, and the most points in a list for healfft_find_pixels(). */
#define HEALFFT_MAX_PIXELS (INT64_C(1) << 36)
/** The most points in a #healfft_points set. */
#define HEALFFT_MAX_POINTS (INT64_C(1) << 31)

/** The limit of plans for points and for rotation. */
enum { HEALFFT_MAX_POINTS_LMAX = 32768 /**< Their largest `lmax`. */ };

/** The limit of healfft_laplacian(). */
enum { HEALFFT_MAX_LAPLACIAN_POWER = 16 /**< The largest absolute value of `power`. */ };

/** The limits of a healfft_coupling_desc. */
enum {
  HEALFFT_MAX_COUPLING_LMAX = 32768, /**< The largest `row_lmax` and `column_lmax`. */
  HEALFFT_MAX_COUPLING_SPIN = 3,     /**< The largest absolute value of a field's spin, before and after masking. */
  HEALFFT_MAX_COUPLING_FORMS = 4096  /**< The largest `form_count` and `spectrum_count`. */
};

/** The limit of healfft_draw_fields() and the other functions of correlated fields. */
enum { HEALFFT_MAX_CORRELATED_FIELDS = 4096 /**< The most fields. */ };

/**
 * The value that marks a missing pixel, as in HEALPix. Any number within a relative 1e-5 of it counts, so its float
 * does too. A function treats it as ordinary data unless its comment or one of its flags says otherwise.
 */
#define HEALFFT_UNSEEN (-1.6375e30)

#endif
