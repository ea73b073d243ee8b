/**
 * @file
 * Describing, making and querying plans.
 *
 * A plan holds everything that is slow to set up. Start a healfft_plan_desc from one of the five helpers, such as
 * healfft_sht_desc(), change the fields that you need, and pass it to healfft_plan_create().
 *
 * The field `transform` sets the kind of plan, and so the arrays that it has. Many functions take any *plan with maps*
 * or any *plan with coefficients*:
 *
 * | kind of plan | maps | coefficients | ring modes |
 * |---|---|---|---|
 * | #HEALFFT_TRANSFORM_SHT | yes | yes | no |
 * | #HEALFFT_TRANSFORM_RING_FFT | yes | no | yes |
 * | #HEALFFT_TRANSFORM_LEGENDRE | no | yes | yes |
 * | #HEALFFT_TRANSFORM_NONE | if it has an `nside` or a `grid` | yes | no |
 * | #HEALFFT_TRANSFORM_POINTS | no, but values at points | yes | no |
 * | #HEALFFT_TRANSFORM_ROTATION | no | yes | no |
 *
 * A plan that has neither maps nor ring modes has no rings. Its `nside` must be 0, and its `grid`, `ordering`,
 * `weights`, `ring_weights` and `rings` must keep their defaults.
 */
#ifndef HEALFFT_C_PLANS_H
#define HEALFFT_C_PLANS_H

#include <stddef.h>
#include <stdint.h>

#include "grids.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * A plan, from healfft_plan_create() or healfft_coupling_plan_create(). It never changes, so any number of threads and
 * streams may use it at once, each with its own workspace.
 */
typedef struct healfft_plan healfft_plan;

/** The values of healfft_plan_desc::transform. */
enum {
  /** A spherical harmonic transform, between maps and coefficients. */
  HEALFFT_TRANSFORM_SHT = 0,
  /**
   * An FFT of each ring, between maps and ring modes. The field is real or complex, with spin 0, and `mmax` must be
   * set. The plan takes no `alm_layout`, `weights` or `radius`.
   */
  HEALFFT_TRANSFORM_RING_FFT = 1,
  /** The other half of an SHT, between ring modes and coefficients. Its `ordering` must keep the default. */
  HEALFFT_TRANSFORM_LEGENDRE = 2,
  /**
   * No transform. The plan has the arrays of an SHT but none of its tables, so it is quick to make. Use it for spectra,
   * filters and operations on pixels. With no `nside` and no `grid`, it has coefficients alone.
   */
  HEALFFT_TRANSFORM_NONE = 3,
  /** A transform between coefficients and values at any points. See healfft_points_create(). */
  HEALFFT_TRANSFORM_POINTS = 4,
  /** A rotation of coefficients: see healfft_rotate_alm(). It needs `mmax` = `lmax`, and takes no `orders`. */
  HEALFFT_TRANSFORM_ROTATION = 5
};

/** The values of healfft_plan_desc::backend. */
enum {
  HEALFFT_BACKEND_CUDA = 0, /**< An NVIDIA GPU. Planning fails if there is none. */
  HEALFFT_BACKEND_CPU = 1,  /**< The host's cores. */
  HEALFFT_BACKEND_AUTO = 2  /**< CUDA if it is available, and else the CPU. #HEALFFT_QUERY_BACKEND tells which. */
};

/** Precisions: the values of healfft_plan_desc::precision, and of each argument named `precision`. */
enum {
  HEALFFT_F64 = 0, /**< `double`. */
  HEALFFT_F32 = 1  /**< `float`. */
};

/** The values of healfft_plan_desc::arithmetic. */
enum {
  /** The Legendre sums are in double, even if the arrays are floats. */
  HEALFFT_ARITHMETIC_DOUBLE = 0,
  /**
   * The transforms and the solver use no FP64 on a GPU. This suits cards on which FP64 is slow, and the errors are
   * larger. It needs #HEALFFT_F32, and a rotation plan refuses it. A CPU plan accepts it, and stays in double.
   */
  HEALFFT_ARITHMETIC_SINGLE = 1
};

/**
 * The values of healfft_plan_desc::field. The field sets the *components* of the maps and of the coefficients, which
 * follow each other in one array. All but a complex field have real maps, and store only the orders `m >= 0`.
 */
enum {
  /** At spin 0, one map and one set of coefficients. At a higher spin, the maps (Q, U) and the coefficients (E, B). */
  HEALFFT_FIELD_REAL = 0,
  /**
   * One complex map, with coefficients for both signs of m. Only this field may have a negative spin. Its layout is
   * always #HEALFFT_ALM_DENSE, and it takes no `orders`.
   */
  HEALFFT_FIELD_COMPLEX = 1,
  /** The maps (T, Q, U) and the coefficients (T, E, B). Set `spin` to 2. */
  HEALFFT_FIELD_TQU = 2,
  /** The maps (Q, U) and the coefficients E alone, with B = 0. It needs a spin above 0. */
  HEALFFT_FIELD_GRADIENT = 3,
  /**
   * The maps (u, v) of an eastward and a northward wind, and the coefficients of its (divergence, vorticity). Set
   * `spin` to 1. For the formulas, see `docs/winds.md`.
   */
  HEALFFT_FIELD_WIND = 4,
  /** The eastward and northward parts of the gradient of a scalar, and that scalar's coefficients. Set `spin` to 1. */
  HEALFFT_FIELD_SCALAR_GRADIENT = 5
};

/**
 * The orderings of HEALPix's pixels: the values of healfft_plan_desc::ordering.
 *
 * An XY map is 12 square images, `[face][y][x]`, at any nside. Each form is named after the corner of a face where
 * `x = y = 0`. Seen from outside the sphere, the y axis is a quarter turn anticlockwise from the x axis, except in the
 * clockwise forms.
 */
enum {
  HEALFFT_ORDER_RING = 0,               /**< Ring by ring, from north to south. */
  HEALFFT_ORDER_NESTED = 1,             /**< HEALPix's nested order. It needs an nside that is a power of two. */
  HEALFFT_ORDER_XY = 2,                 /**< From the southern corner, with the x and y of the nested order. */
  HEALFFT_ORDER_XY_EAST = 3,            /**< From the eastern corner. */
  HEALFFT_ORDER_XY_NORTH = 4,           /**< From the northern corner. */
  HEALFFT_ORDER_XY_WEST = 5,            /**< From the western corner. */
  HEALFFT_ORDER_XY_CLOCKWISE = 6,       /**< From the southern corner, clockwise. */
  HEALFFT_ORDER_XY_EAST_CLOCKWISE = 7,  /**< From the eastern corner, clockwise. */
  HEALFFT_ORDER_XY_NORTH_CLOCKWISE = 8, /**< From the northern corner, clockwise: `HEALPIX_PAD_XY` of earth2grid. */
  HEALFFT_ORDER_XY_WEST_CLOCKWISE = 9   /**< From the western corner, clockwise. */
};

/**
 * The values of healfft_plan_desc::alm_layout. healfft_alm_count() returns the size of one component, and
 * healfft_alm_index() finds a coefficient in it.
 */
enum {
  /** #HEALFFT_ALM_M_MAJOR, or #HEALFFT_ALM_DENSE for a complex field. */
  HEALFFT_ALM_DEFAULT = 0,
  /** For each m, the degrees `l = m ... lmax`, as in healpy and ducc0. */
  HEALFFT_ALM_M_MAJOR = 1,
  /** For each l, the orders `m = 0 ... min(l, mmax)`, as in GLASS. */
  HEALFFT_ALM_L_MAJOR = 2,
  /**
   * A rectangle, as in s2fft and cuHPX. It is `[lmax + 1][mmax + 1]` for a real field. For a complex field it is
   * `[lmax + 1][2 mmax + 1]`, with m in column `mmax + m`.
   */
  HEALFFT_ALM_DENSE = 3,
  /**
   * Real numbers, as in libsharp and Commander. First come the `a_l0`. Then, for each `m > 0` and each l, come the real
   * and imaginary parts, times `sqrt(2)`.
   */
  HEALFFT_ALM_REAL_PACKED = 4
};

/** The values of healfft_plan_desc::weights: the quadrature weight of a HEALPix pixel in an analysis. */
enum {
  HEALFFT_WEIGHTS_UNIFORM = 0, /**< The pixel's area. */
  HEALFFT_WEIGHTS_RING = 1     /**< Its area times `1 + w`, with the w of its ring from healfft_ring_weights(). */
};

/** The values of healfft_plan_desc::ring_norm: how the FFT of a ring of `n` pixels is scaled. */
enum {
  HEALFFT_NORM_NONE = 0,     /**< Neither direction is scaled. */
  HEALFFT_NORM_BACKWARD = 1, /**< The inverse transform is divided by `n`. */
  HEALFFT_NORM_FORWARD = 2,  /**< The forward transform is divided by `n`. */
  HEALFFT_NORM_ORTHO = 3     /**< Both are divided by `sqrt(n)`. */
};

/** The values of healfft_plan_desc::ring_phase: where the FFT of a ring takes the longitude to be 0. */
enum {
  HEALFFT_PHASE_MERIDIAN = 0,   /**< On the prime meridian, as in `map2leg` of ducc0. */
  HEALFFT_PHASE_FIRST_PIXEL = 1 /**< At the ring's first pixel, as in `healpix_fft` of s2fft. */
};

/** The values of healfft_plan_desc::ring_strategy: how rings of different lengths are grouped into batches of FFTs. */
enum {
  HEALFFT_RINGS_AUTO = 0,       /**< The fastest way. A GPU uses shared memory for the polar rings that fit. */
  HEALFFT_RINGS_PER_LENGTH = 1, /**< One FFT plan for each length, which makes planning slow. */
  HEALFFT_RINGS_BATCHED = 2     /**< Every polar ring is padded to one of a few lengths. */
};

/** What to plan. Start from healfft_sht_desc() or another helper, since a struct of zeros is not the default. */
typedef struct healfft_plan_desc {
  /** The size of this struct, which healfft_plan_desc_init() sets. */
  uint32_t struct_size;
  /** The kind of plan: one of the `HEALFFT_TRANSFORM_` constants. The default is #HEALFFT_TRANSFORM_SHT. */
  int32_t transform;
  /**
   * HEALPix's resolution, from 1 to #HEALFFT_MAX_NSIDE. A map has `12 nside^2` pixels. It is 0 with a `grid`, and in a
   * plan that has no rings.
   */
  int64_t nside;
  /**
   * The highest degree l, inclusive, from 0 to #HEALFFT_MAX_LMAX. Plans for points and for rotation allow only
   * #HEALFFT_MAX_POINTS_LMAX. A ring FFT does not use it.
   */
  int64_t lmax;
  /**
   * The highest order m, inclusive, from 0 to `lmax`. The default, -1, means `lmax`. A ring FFT needs a value from 0 to
   * #HEALFFT_MAX_MMAX, which may be above the Nyquist frequency of its rings.
   */
  int64_t mmax;
  /** Where the plan runs: #HEALFFT_BACKEND_CUDA, the default, #HEALFFT_BACKEND_CPU or #HEALFFT_BACKEND_AUTO. */
  int32_t backend;
  /** The CUDA ordinal of the GPU. The default, -1, means the current device. A CPU plan ignores it. */
  int32_t device;
  /** The type of the maps, ring modes and coefficients: #HEALFFT_F64, the default, or #HEALFFT_F32. */
  int32_t precision;
  /** One of the `HEALFFT_FIELD_` constants. The default is #HEALFFT_FIELD_REAL. */
  int32_t field;
  /** The field's spin, from 0, the default, to `lmax`. That of a complex field may go down to `-lmax`. */
  int32_t spin;
  /**
   * The order of the pixels in maps and in `pixel_factors`: one of the `HEALFFT_ORDER_` constants. The default is
   * #HEALFFT_ORDER_RING.
   */
  int32_t ordering;
  /** The order of the coefficients: one of the `HEALFFT_ALM_` constants. The default is #HEALFFT_ALM_DEFAULT. */
  int32_t alm_layout;
  /**
   * The quadrature of healfft_forward() and its adjoint on HEALPix, in an SHT or Legendre plan:
   * #HEALFFT_WEIGHTS_UNIFORM, the default, or #HEALFFT_WEIGHTS_RING.
   */
  int32_t weights;
  /** One of the `HEALFFT_NORM_` constants. Only a ring FFT may change it from #HEALFFT_NORM_NONE. */
  int32_t ring_norm;
  /** One of the `HEALFFT_PHASE_` constants. Only a ring FFT may change it from #HEALFFT_PHASE_MERIDIAN. */
  int32_t ring_phase;
  /** One of the `HEALFFT_RINGS_` constants. The default is #HEALFFT_RINGS_AUTO. */
  int32_t ring_strategy;
  /**
   * The number of host threads, up to #HEALFFT_MAX_THREADS. They run planning, the work of a CPU plan, and the copies
   * between host arrays and a GPU. The default, 0, means as many as OpenMP would use.
   */
  int32_t threads;
  /** The batch size to tune for. The default is 1. A batch of any size still runs. */
  int64_t batch_hint;
  /**
   * A subset of HEALPix's rings, or NULL for all. Maps and ring modes then hold only these rings, with no gaps.
   *
   * It is a strictly ascending list of `ring_count` numbers from 1 to `4 nside - 1`, in host memory. It needs
   * #HEALFFT_ORDER_RING. The Legendre sums of a ring also serve its mirror image, so adding that image costs little.
   */
  const int64_t* rings;
  /** The length of `rings`: at least 1, or 0 if that is NULL. */
  int64_t ring_count;
  /**
   * A subset of the orders m, or NULL for all. Coefficients and ring modes then hold only these orders, with no gaps.
   *
   * It is a strictly ascending list of `order_count` numbers from 0 to `mmax`, in host memory. It needs
   * #HEALFFT_ALM_M_MAJOR or #HEALFFT_ALM_REAL_PACKED, and a field that is not complex. Aligned runs of four orders
   * share their work, so they cost less than scattered orders.
   */
  const int64_t* orders;
  /** The length of `orders`: at least 1, or 0 if that is NULL. */
  int64_t order_count;
  /**
   * Your own ring weights in place of those of healfft_ring_weights(), or NULL. They are `2 nside` finite numbers in
   * host memory, from the pole to the equator. They need #HEALFFT_WEIGHTS_RING.
   */
  const double* ring_weights;
  /**
   * Another grid of rings, or NULL for HEALPix. With a grid, `nside` must be 0, and `ordering`, `weights`,
   * `ring_weights` and `rings` must keep their defaults. Use the grid's own `offsets`, `weights` and `thetas` instead.
   */
  const healfft_grid* grid;
  /**
   * The relative L2 error that a plan for points may make. It runs from 2e-13, or from 1e-6 with #HEALFFT_F32, up to
   * 1e-2. The default, 0, means the smallest. A larger tolerance is quicker. Other plans need 0.
   */
  double tolerance;
  /** #HEALFFT_ARITHMETIC_DOUBLE, the default, or #HEALFFT_ARITHMETIC_SINGLE. */
  int64_t arithmetic;
  /**
   * With 0, the default, healfft_forward() and its adjoint refuse two cases in which the result would be far from the
   * coefficients. One is a named grid that is too coarse for #HEALFFT_QUADRATURE_AUTO. The other is iteration on
   * HEALPix with `lmax` above `4 nside`, which diverges. With 1, both run.
   */
  int64_t unchecked_analysis;
  /**
   * The radius of the sphere, from 1e-30 to 1e30. The default, 0, means 1. It scales #HEALFFT_FIELD_WIND,
   * #HEALFFT_FIELD_SCALAR_GRADIENT and healfft_laplacian().
   */
  double radius;
} healfft_plan_desc;

/**
 * Writes the defaults into a description. This is for languages that cannot call the inline helpers, such as
 * healfft_sht_desc().
 *
 * @param[out] desc The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_plan_desc_init(healfft_plan_desc* desc, size_t size);

/**
 * Returns the description of an SHT on HEALPix. It has the defaults: one real map in RING order, in double precision,
 * on the current CUDA device.
 *
 * @param nside HEALPix's resolution.
 * @param lmax The highest degree.
 */
static inline healfft_plan_desc healfft_sht_desc(int64_t nside, int64_t lmax) {
  healfft_plan_desc desc;
  healfft_plan_desc_init(&desc, sizeof desc);
  desc.nside = nside;
  desc.lmax = lmax;
  return desc;
}

/**
 * Returns the description of an FFT of each ring of HEALPix, with the other defaults of healfft_sht_desc().
 *
 * @param nside HEALPix's resolution.
 * @param mmax The highest order.
 *
 * @code
 * healfft_plan_desc desc = healfft_ring_fft_desc(2, 3);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double map[48];
 * double complex modes[7][4];  // [4 nside - 1][mmax + 1]
 * for (int p = 0; p < 48; ++p) map[p] = 1;
 * healfft_forward(NULL, plan, map, modes, &call);
 * assert(cabs(modes[3][0] - 8) < 1e-13);  // the equator has 8 pixels
 * healfft_plan_destroy(plan);
 * @endcode
 */
static inline healfft_plan_desc healfft_ring_fft_desc(int64_t nside, int64_t mmax) {
  healfft_plan_desc desc = healfft_sht_desc(nside, 0);
  desc.transform = HEALFFT_TRANSFORM_RING_FFT;
  desc.mmax = mmax;
  return desc;
}

/**
 * Returns the description of an SHT on another grid of rings, with the other defaults of healfft_sht_desc().
 *
 * @param grid The grid. The result points to it, so it and its arrays must last until the plan is made.
 * @param lmax The highest degree.
 */
static inline healfft_plan_desc healfft_grid_sht_desc(const healfft_grid* grid, int64_t lmax) {
  healfft_plan_desc desc = healfft_sht_desc(0, lmax);
  desc.grid = grid;
  return desc;
}

/**
 * Returns the description of a plan for values at points, with the other defaults of healfft_sht_desc().
 *
 * @param lmax The highest degree.
 * @param tolerance The relative error to allow, or 0 for the smallest. See healfft_plan_desc::tolerance.
 */
static inline healfft_plan_desc healfft_points_desc(int64_t lmax, double tolerance) {
  healfft_plan_desc desc = healfft_sht_desc(0, lmax);
  desc.transform = HEALFFT_TRANSFORM_POINTS;
  desc.tolerance = tolerance;
  return desc;
}

/**
 * Returns the description of a plan for healfft_rotate_alm(), with the other defaults of healfft_sht_desc().
 *
 * @param lmax The highest degree.
 */
static inline healfft_plan_desc healfft_rotation_desc(int64_t lmax) {
  healfft_plan_desc desc = healfft_sht_desc(0, lmax);
  desc.transform = HEALFFT_TRANSFORM_ROTATION;
  return desc;
}

/**
 * Makes a plan. This does all the slow work and blocks, so do not call it during a stream capture.
 *
 * A CUDA plan belongs to the current context if that is on the plan's device. Otherwise it belongs to the device's
 * primary context.
 *
 * @param desc What to plan. The plan copies it, with its lists and its grid.
 * @param[out] plan The new plan. Free it with healfft_plan_destroy().
 */
healfft_status healfft_plan_create(const healfft_plan_desc* desc, healfft_plan** plan);

/**
 * Waits for the device, and then frees a plan. Do not call it during a stream capture, and do not replay a graph that
 * uses the plan afterwards.
 *
 * @param plan A plan, or NULL. Destroy its sets of points first.
 */
void healfft_plan_destroy(healfft_plan* plan);

/** The keys of healfft_plan_query(). */
enum {
  /**
   * The bytes in one batch item of the input of healfft_forward(), with all its components. It is 0 in a plan for
   * points, and in one that has coefficients alone. In a rotation plan, it is the size of the coefficients.
   */
  HEALFFT_QUERY_FORWARD_IN_BYTES = 0,
  /** The bytes in one batch item of the output of healfft_forward(), with all its components. */
  HEALFFT_QUERY_FORWARD_OUT_BYTES = 1,
  /** The bytes in the plan's own tables. Those of cuFFT and FFTW are not counted. */
  HEALFFT_QUERY_PLAN_BYTES = 2,
  /** The CUDA ordinal of the plan's GPU, or -1 for a CPU plan. */
  HEALFFT_QUERY_DEVICE = 3,
  /** An estimate of the floating-point operations in one transform of one batch item. */
  HEALFFT_QUERY_FLOPS = 4,
  /** #HEALFFT_BACKEND_CUDA or #HEALFFT_BACKEND_CPU: the back end that the plan runs on. */
  HEALFFT_QUERY_BACKEND = 5
};

/**
 * Reads one fact about a plan.
 *
 * @param key One of the `HEALFFT_QUERY_` constants.
 * @param[out] value The fact.
 */
healfft_status healfft_plan_query(const healfft_plan* plan, int32_t key, int64_t* value);

#ifdef __cplusplus
}
#endif

#endif
