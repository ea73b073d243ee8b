/* healfft: ring FFTs and spherical harmonic transforms on HEALPix maps, other grids of rings, and points.
 * The formulas behind every option are in docs/conventions.md. */
#ifndef HEALFFT_HEALFFT_H
#define HEALFFT_HEALFFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The same type as cudaStream_t, without a CUDA header. NULL is the legacy default stream. */
typedef struct CUstream_st* healfft_stream;
typedef struct healfft_plan healfft_plan;
typedef struct healfft_points healfft_points;

/* Larger sizes are refused with INVALID_ARGUMENT. */
enum { HEALFFT_MAX_NSIDE = 32768, HEALFFT_MAX_LMAX = 131072, HEALFFT_MAX_MMAX = 1048576, HEALFFT_MAX_THREADS = 4096 };
enum { HEALFFT_MAX_RINGS = 262144, HEALFFT_MAX_RING_LENGTH = 1048576, HEALFFT_MAX_PHI0 = 1000000 }; /* of a grid */
#define HEALFFT_MAX_PIXELS (INT64_C(1) << 36)
#define HEALFFT_MAX_POINTS (INT64_C(1) << 31)
enum { HEALFFT_MAX_POINTS_LMAX = 32768 }; /* of a POINTS or ROTATION plan */
enum { HEALFFT_MAX_LAPLACIAN_POWER = 16 };
enum { HEALFFT_MAX_COUPLING_LMAX = 32768, HEALFFT_MAX_COUPLING_SPIN = 3, HEALFFT_MAX_COUPLING_FORMS = 4096 };
enum { HEALFFT_MAX_CORRELATED_FIELDS = 4096 };

/* The value of a missing pixel; matched to 1e-5 relative. */
#define HEALFFT_UNSEEN (-1.6375e30)

typedef int32_t healfft_status;
enum {
  HEALFFT_SUCCESS = 0,
  HEALFFT_ERROR_INVALID_ARGUMENT = 1,
  HEALFFT_ERROR_UNSUPPORTED = 2,
  HEALFFT_ERROR_OUT_OF_MEMORY = 3,
  HEALFFT_ERROR_BACKEND_UNAVAILABLE = 4,
  HEALFFT_ERROR_WORKSPACE_TOO_SMALL = 5,
  HEALFFT_ERROR_BACKEND_FAILURE = 6,
  HEALFFT_ERROR_INTERNAL = 7,
  HEALFFT_ERROR_INTERRUPTED = 8
};

enum {
  HEALFFT_TRANSFORM_SHT = 0,      /* map <-> a_lm */
  HEALFFT_TRANSFORM_RING_FFT = 1, /* map <-> Fourier modes of each ring */
  HEALFFT_TRANSFORM_LEGENDRE = 2, /* Fourier modes of each ring <-> a_lm */
  HEALFFT_TRANSFORM_NONE = 3,     /* a quick plan for all but transforms; with no nside or grid it has no maps */
  HEALFFT_TRANSFORM_POINTS = 4,   /* values at any points <-> a_lm; see healfft_points_create */
  HEALFFT_TRANSFORM_ROTATION = 5  /* a_lm -> a_lm; see healfft_rotate_alm */
};
enum {
  HEALFFT_BACKEND_CUDA = 0,
  HEALFFT_BACKEND_CPU = 1,
  HEALFFT_BACKEND_AUTO = 2 /* CUDA if it is available, else the CPU */
};
enum { HEALFFT_F64 = 0, HEALFFT_F32 = 1 }; /* type of the maps and coefficients */
enum {
  HEALFFT_ARITHMETIC_DOUBLE = 0, /* the Legendre sums are in double, whatever the precision */
  HEALFFT_ARITHMETIC_SINGLE = 1  /* a GPU's transforms use no FP64, for errors up to max(4e-6, 1e-8 lmax) */
};
enum {
  HEALFFT_FIELD_REAL = 0,     /* spin 0: one real map; spin > 0: (Q, U) <-> (E, B); m >= 0 */
  HEALFFT_FIELD_COMPLEX = 1,  /* one complex map; both signs of m */
  HEALFFT_FIELD_TQU = 2,      /* (T, Q, U) <-> (T, E, B); spin must be 2 */
  HEALFFT_FIELD_GRADIENT = 3, /* spin > 0: (Q, U) <-> E alone */
  /* These two have spin 1, and maps that point east and north. docs/winds.md has the formulas. */
  HEALFFT_FIELD_WIND = 4,           /* (u, v) <-> (divergence, vorticity) */
  HEALFFT_FIELD_SCALAR_GRADIENT = 5 /* the gradient of a scalar field <-> that field's a_lm */
};
/* XY, for any nside, is [face][y][x]: pixel (face nside + y) nside + x. Its forms name the corner of a face where
 * x = y = 0. Seen from outside the sphere, the y axis is a quarter turn anticlockwise from the x axis, or CLOCKWISE. */
enum {
  HEALFFT_ORDER_RING = 0,
  HEALFFT_ORDER_NESTED = 1, /* nside is a power of two */
  HEALFFT_ORDER_XY = 2,     /* from the south, with the x and y of NESTED */
  HEALFFT_ORDER_XY_EAST = 3,
  HEALFFT_ORDER_XY_NORTH = 4,
  HEALFFT_ORDER_XY_WEST = 5,
  HEALFFT_ORDER_XY_CLOCKWISE = 6,
  HEALFFT_ORDER_XY_EAST_CLOCKWISE = 7,
  HEALFFT_ORDER_XY_NORTH_CLOCKWISE = 8, /* earth2grid's HEALPIX_PAD_XY */
  HEALFFT_ORDER_XY_WEST_CLOCKWISE = 9
};
enum {
  HEALFFT_ALM_DEFAULT = 0,    /* M_MAJOR, or DENSE for a complex field */
  HEALFFT_ALM_M_MAJOR = 1,    /* healpy, ducc */
  HEALFFT_ALM_L_MAJOR = 2,    /* GLASS */
  HEALFFT_ALM_DENSE = 3,      /* [l][m]: s2fft, cuHPX */
  HEALFFT_ALM_REAL_PACKED = 4 /* libsharp, Commander */
};
enum { HEALFFT_WEIGHTS_UNIFORM = 0, HEALFFT_WEIGHTS_RING = 1 };
enum { HEALFFT_NORM_NONE = 0, HEALFFT_NORM_BACKWARD = 1, HEALFFT_NORM_FORWARD = 2, HEALFFT_NORM_ORTHO = 3 };
enum { HEALFFT_PHASE_MERIDIAN = 0, HEALFFT_PHASE_FIRST_PIXEL = 1 }; /* where a ring's longitude is zero */
enum {
  HEALFFT_RINGS_AUTO = 0,       /* the fastest; on a GPU, cap rings that fit are transformed in shared memory */
  HEALFFT_RINGS_PER_LENGTH = 1, /* one FFT plan for each ring length: slow to plan */
  HEALFFT_RINGS_BATCHED = 2     /* every cap ring in a padded FFT batch */
};

/* Every option struct starts with its size and only grows at the end, with no implicit padding.
 * An older, shorter struct is read as if the rest were zero; a newer one is UNSUPPORTED only if it
 * sets a field that this library does not know. Start from the helpers below: all zeros is not the default. */

/* The colatitude of ring j = 0 ... n - 1. */
enum {
  HEALFFT_GRID_LISTED = 0,               /* thetas[j] */
  HEALFFT_GRID_GAUSS_LEGENDRE = 1,       /* the zeros of P_n(cos theta), from north to south */
  HEALFFT_GRID_CLENSHAW_CURTIS = 2,      /* pi j / (n - 1) */
  HEALFFT_GRID_FEJER_1 = 3,              /* pi (j + 1/2) / n */
  HEALFFT_GRID_FEJER_2 = 4,              /* pi (j + 1) / (n + 1) */
  HEALFFT_GRID_MCEWEN_WIAUX = 5,         /* pi (2 j + 1) / (2 n - 1) */
  HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED = 6, /* pi 2 j / (2 n - 1) */
  HEALFFT_GRID_DRISCOLL_HEALY = 7,       /* pi j / n */
  HEALFFT_GRID_OCTAHEDRAL = 8,           /* as Gauss-Legendre, n even, with 20, 24, 28 ... pixels from each pole */
  HEALFFT_GRID_GAUSS_LOBATTO = 9         /* both poles, and the extrema of P_(n-1)(cos theta) */
};
/* How healfft_forward and its adjoint integrate over theta. */
enum {
  HEALFFT_QUADRATURE_AUTO = 0,    /* INTERPOLATED where that is exact and the grid has under 2 lmax + 2 rings */
  HEALFFT_QUADRATURE_WEIGHTS = 1, /* a weight for each ring */
  /* Interpolates each m in theta first, which is exact from half as many rings. For CLENSHAW_CURTIS from lmax + 2
   * rings, and FEJER_1 and both MCEWEN_WIAUX grids from lmax + 1, of one length and with no `weights`. */
  HEALFFT_QUADRATURE_INTERPOLATED = 2
};
/* What a ring of n pixels does with the orders that it cannot tell apart, from n / 2 up. */
enum {
  HEALFFT_ALIASES_FOLDED = 0, /* the exact sums at its pixels */
  HEALFFT_ALIASES_DROPPED = 1 /* as a real FFT: those above n / 2 are 0, and synthesis counts n / 2 once, not twice */
};

/* Rings in place of HEALPix's; docs/grids.md has the rules. Pixel k of ring j lies at longitude
 * phi0_j + 2 pi k / length_j, and is element offsets[j] + k of a map. Pixels that no ring has are holes: never read,
 * and written as 0. Each array is NULL, or ring_count values in host memory, which are copied. */
typedef struct healfft_grid {
  uint32_t struct_size;
  int32_t kind;
  int64_t ring_count;
  int64_t ring_length;    /* of every ring; 0 with `lengths`, and for OCTAHEDRAL */
  double phi0;            /* of every ring; 0 with `phi0s` */
  const double* thetas;   /* LISTED alone, which needs them; from 0 to pi, in any order */
  const int64_t* lengths; /* from 1 */
  const double* phi0s;
  const int64_t* offsets; /* NULL: each ring follows the one before it */
  const double* weights;  /* of each pixel of a ring; NULL: the kind's own, of which LISTED has none */
  int64_t pixel_count;    /* of a map; 0 means that it ends with its last ring */
  int64_t quadrature;
  int64_t aliases;
  const int64_t* mmaxes; /* from 0: a ring drops the orders above its own */
} healfft_grid;

typedef struct healfft_plan_desc {
  uint32_t struct_size;
  int32_t transform;
  int64_t nside;
  int64_t lmax; /* inclusive */
  int64_t mmax; /* inclusive; -1 means lmax */
  int32_t backend;
  int32_t device; /* CUDA ordinal; -1 means the current device */
  int32_t precision;
  int32_t field;
  int32_t spin;
  int32_t ordering;
  int32_t alm_layout;
  int32_t weights;       /* SHT and LEGENDRE: the quadrature of healfft_forward */
  int32_t ring_norm;     /* RING_FFT */
  int32_t ring_phase;    /* RING_FFT */
  int32_t ring_strategy; /* how rings are grouped into FFT batches */
  int32_t threads;       /* of the host, for transforms, copies and planning; 0 means the OpenMP default */
  int64_t batch_hint;    /* the batch size to tune for; any batch size runs */
  /* Subsets: the arrays then hold only these rings and these m. NULL and 0 mean all. Each list is host memory,
   * strictly ascending and not empty, and is copied. */
  const int64_t* rings; /* from 1 to 4 nside - 1; needs RING ordering */
  int64_t ring_count;
  const int64_t* orders; /* from 0 to mmax; not for a COMPLEX field; coefficients are M_MAJOR or REAL_PACKED */
  int64_t order_count;
  /* With WEIGHTS_RING: 2 nside values in host memory, which are copied, in place of those of healfft_ring_weights. */
  const double* ring_weights;
  /* NULL for HEALPix. Else it is copied, nside is 0, and `ordering`, `weights` and `rings` keep their defaults. */
  const healfft_grid* grid;
  /* POINTS: the relative L2 error to allow, from 1e-2 down to 2e-13, or to 1e-6 in F32; 0 means that least one. */
  double tolerance;
  int64_t arithmetic; /* SINGLE needs F32, and is not for a ROTATION */
  /* 1: healfft_forward and its adjoint run even where their result is far from the coefficients, which is on a named
   * grid that is too coarse for QUADRATURE_AUTO, and with iterations on HEALPix above lmax = 4 nside. */
  int64_t unchecked_analysis;
  /* Of the sphere, for WIND, SCALAR_GRADIENT and healfft_laplacian: from 1e-30 to 1e30, or 0, which means 1. */
  double radius;
} healfft_plan_desc;

enum {
  HEALFFT_ACCUMULATE = 1,                  /* add the final result to the output */
  HEALFFT_ZERO_UNSEEN = 2,                 /* read UNSEEN pixels of an input map as 0 */
  HEALFFT_PIXEL_FACTORS_PER_COMPONENT = 4, /* one array for each map component, packed */
  HEALFFT_L_FACTORS_PER_COMPONENT = 8,     /* one array for each coefficient component, packed */
  /* Every array of the call is host memory, of any kind, and the call returns when done; every function with a call
   * takes it. A CUDA plan waits for the stream, moves the batch through the GPU in slices, and ignores `workspace`. */
  HEALFFT_HOST_ARRAYS = 16,
  HEALFFT_COMPLEX_FILTER = 32,   /* healfft_almxfl alone: `fl` holds complex numbers */
  HEALFFT_UNCHECKED_POINTS = 64, /* where a set is filled: only healfft_points_check reports a bad point */
  /* healfft_deflect gives a hole the position (UNSEEN, UNSEEN). healfft_points_set makes a hole of a point whose theta
   * is UNSEEN: its value is never read, and is written as 0. */
  HEALFFT_UNSEEN_HOLES = 128
};

/* What may change from call to call. A NULL healfft_call is healfft_default_call(). */
typedef struct healfft_call {
  uint32_t struct_size;
  uint32_t flags;
  int64_t batch;     /* 0 does nothing */
  int64_t in_stride; /* elements (a complex number is one) from one batch item to the next; 0 means packed */
  int64_t out_stride;
  int64_t iterations; /* SHT: refinement steps of healfft_forward and of its adjoint */
  void* workspace;    /* any alignment and contents; NULL: taken and returned in stream order */
  size_t workspace_bytes;
  const void* pixel_factors;    /* a real of the plan's precision for each of its pixels, in its ordering, or NULL */
  const double* l_factors;      /* lmax + 1 values, or NULL */
  const healfft_points* points; /* of a POINTS plan, whose maps have a pixel for each of them; else NULL */
} healfft_call;

/* Write the defaults into the first `size` bytes: an SHT with CUDA on the current device, in double
 * precision, of one real scalar map in RING order. Exported, so that Fortran and Julia can call them. */
void healfft_plan_desc_init(healfft_plan_desc* desc, size_t size);
void healfft_call_init(healfft_call* call, size_t size);
void healfft_grid_init(healfft_grid* grid, size_t size);

static inline healfft_plan_desc healfft_sht_desc(int64_t nside, int64_t lmax) {
  healfft_plan_desc desc;
  healfft_plan_desc_init(&desc, sizeof desc);
  desc.nside = nside;
  desc.lmax = lmax;
  return desc;
}
static inline healfft_plan_desc healfft_ring_fft_desc(int64_t nside, int64_t mmax) {
  healfft_plan_desc desc = healfft_sht_desc(nside, 0);
  desc.transform = HEALFFT_TRANSFORM_RING_FFT;
  desc.mmax = mmax;
  return desc;
}
static inline healfft_grid healfft_grid_of(int32_t kind, int64_t ring_count, int64_t ring_length) {
  healfft_grid grid;
  healfft_grid_init(&grid, sizeof grid);
  grid.kind = kind;
  grid.ring_count = ring_count;
  grid.ring_length = ring_length;
  return grid;
}
/* `grid` must last until the plan is made. */
static inline healfft_plan_desc healfft_grid_sht_desc(const healfft_grid* grid, int64_t lmax) {
  healfft_plan_desc desc = healfft_sht_desc(0, lmax);
  desc.grid = grid;
  return desc;
}
static inline healfft_plan_desc healfft_points_desc(int64_t lmax, double tolerance) {
  healfft_plan_desc desc = healfft_sht_desc(0, lmax);
  desc.transform = HEALFFT_TRANSFORM_POINTS;
  desc.tolerance = tolerance;
  return desc;
}
static inline healfft_plan_desc healfft_rotation_desc(int64_t lmax) {
  healfft_plan_desc desc = healfft_sht_desc(0, lmax);
  desc.transform = HEALFFT_TRANSFORM_ROTATION;
  return desc;
}
static inline healfft_call healfft_default_call(void) {
  healfft_call call;
  healfft_call_init(&call, sizeof call);
  return call;
}

/* Planning does all that is slow and may block; it must not run during a stream capture.
 * A plan belongs to the context current at its creation if that is on its device, else to the primary one.
 * It never changes: threads and streams may share it, each with its own workspace. */
healfft_status healfft_plan_create(const healfft_plan_desc* desc, healfft_plan** plan);
/* Waits for the device, then frees; so not during a capture, and no graph is replayed after it. Accepts NULL. */
void healfft_plan_destroy(healfft_plan* plan);

enum {
  HEALFFT_QUERY_FORWARD_IN_BYTES = 0, /* one batch item, all components */
  HEALFFT_QUERY_FORWARD_OUT_BYTES = 1,
  HEALFFT_QUERY_PLAN_BYTES = 2,
  HEALFFT_QUERY_DEVICE = 3, /* CUDA ordinal; -1 for a CPU plan */
  HEALFFT_QUERY_FLOPS = 4,  /* floating-point operations of one transform of one item, an estimate */
  HEALFFT_QUERY_BACKEND = 5 /* CUDA or CPU, whichever AUTO chose */
};
healfft_status healfft_plan_query(const healfft_plan* plan, int32_t key, int64_t* value);
/* Enough for any of the four operators, or a rotation, with these call options, whatever the strides and pointers. */
healfft_status healfft_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

/* A plan's memory space, for programs that include no CUDA header and run on either back end. Memory is aligned to 256
 * bytes, is taken and freed in stream order, and serves every plan of the same CUDA context. Free it through any such
 * plan. A size of 0 gives NULL, which healfft_free accepts. */
healfft_status healfft_allocate(healfft_stream stream, const healfft_plan* plan, size_t bytes, void** memory);
healfft_status healfft_free(healfft_stream stream, const healfft_plan* plan, void* memory);
healfft_status healfft_wait(healfft_stream stream, const healfft_plan* plan);
/* Waits for the stream, copies, and returns when done. Each side is host memory of any kind, or the plan's. */
healfft_status healfft_copy(healfft_stream stream, const healfft_plan* plan, const void* in, void* out, size_t bytes);

enum {
  HEALFFT_NUMBER_F64 = 0,
  HEALFFT_NUMBER_F32 = 1,
  HEALFFT_NUMBER_I8 = 2,
  HEALFFT_NUMBER_U8 = 3,
  HEALFFT_NUMBER_I16 = 4,
  HEALFFT_NUMBER_U16 = 5,
  HEALFFT_NUMBER_I32 = 6,
  HEALFFT_NUMBER_U32 = 7,
  HEALFFT_NUMBER_I64 = 8,
  HEALFFT_NUMBER_U64 = 9
};

/* The type of the numbers in the plan's memory. I64 is for integers, such as pixel numbers. */
enum { HEALFFT_PACKED_AS_PLAN = 0, HEALFFT_PACKED_F64 = 1, HEALFFT_PACKED_F32 = 2, HEALFFT_PACKED_I64 = 3 };

/* Numbers as a program holds them, such as a column of a FITS table. */
typedef struct healfft_host_array {
  uint32_t struct_size; /* grows like the structs above */
  int32_t number_type;
  const void* data;    /* at any alignment */
  int64_t count;       /* of a row */
  int64_t byte_stride; /* from one element to the next, of either sign; 0 means packed */
  int32_t is_complex;  /* 1: an element is two numbers, here and in the result */
  int32_t swap_bytes;  /* 1: the byte order is not this machine's */
  const uint8_t* mask; /* NULL, or a byte for each element: where that is not 0, the element reads as `fill` */
  double fill;
  int64_t rows;            /* 0 means 1. The mask and the plan's memory are [rows][count], packed */
  int64_t row_byte_stride; /* from one row to the next, of either sign; 0 repeats the first row */
  int64_t packed_type;
} healfft_host_array;

/* The defaults: packed real doubles with no mask, and UNSEEN as the fill. */
void healfft_host_array_init(healfft_host_array* array, size_t size);
static inline healfft_host_array healfft_host_array_of(int32_t number_type, const void* data, int64_t count) {
  healfft_host_array array;
  healfft_host_array_init(&array, sizeof array);
  array.number_type = number_type;
  array.data = data;
  array.count = count;
  return array;
}

/* Like healfft_copy into the plan's memory, but packs the numbers and gives them the plan's precision on the way. */
healfft_status healfft_convert(healfft_stream stream, const healfft_plan* plan, const healfft_host_array* in,
                               void* out);

/* The way back: writes packed numbers from the plan's memory into out->data, and leaves the bytes between its elements.
 * `out` has no mask, and no two of its elements overlap. Its numbers are F64 or F32, or I64 from PACKED_I64. */
healfft_status healfft_convert_back(healfft_stream stream, const healfft_plan* plan, const void* in,
                                    const healfft_host_array* out);

/* Structs are host memory, read before the call returns. Without HOST_ARRAYS, arrays are in the plan's memory space and
 * must outlive the work. Inputs are never written; an output whose byte range overlaps another array's is refused.
 * A CUDA plan only enqueues on `stream`: no synchronisation, no planning and, given a workspace, no
 * allocation, so a call can be captured in a graph. It runs on the plan's device and leaves the
 * caller's current device or context as it was. A CPU plan needs a NULL stream and returns when done.
 * Bits may change with hardware, release, batch size, place in the batch, batch_hint and alignment;
 * never from run to run, nor with the stream, the workspace's contents or the thread count. */
healfft_status healfft_forward(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                               const healfft_call* call);
healfft_status healfft_inverse(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                               const healfft_call* call);
healfft_status healfft_forward_adjoint(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                                       const healfft_call* call);
healfft_status healfft_inverse_adjoint(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                                       const healfft_call* call);

/* With A = P S B, b = P map, r = b - A alm, the damping d and the preconditioner D. */
typedef struct healfft_solve_report {
  int64_t iterations;
  int64_t converged;      /* 1 if normal_residual reached the tolerance or the precision's rounding, else 0 */
  double residual;        /* |r| / |b| */
  double normal_residual; /* |D (A^T r - d^2 alm)| / |D A^T b| */
} healfft_solve_report;

enum {
  HEALFFT_PRECONDITIONER_AUTO = 0,    /* DIAGONAL with damping, and for WIND and SCALAR_GRADIENT; else NONE */
  HEALFFT_PRECONDITIONER_NONE = 1,    /* D = 1 */
  HEALFFT_PRECONDITIONER_DIAGONAL = 2 /* D_l = 1 / sqrt(B_l^2 sum(P^2) / 4 pi + d^2) */
};

typedef struct healfft_solve_options {
  uint32_t struct_size; /* grows like the structs above */
  int32_t warm_start;   /* 1: start from the values in `alm`; 0: from zero */
  int64_t max_iterations;
  double tolerance; /* on normal_residual */
  double damping;
  int64_t preconditioner;
  /* NULL, or called on the caller's thread before an item's first iteration and after each. A result other than 0 ends
   * the call with INTERRUPTED: earlier items are then complete, and this one and the rest are untouched. */
  int32_t (*monitor)(void* context, int64_t item, const healfft_solve_report* so_far);
  void* monitor_context;
} healfft_solve_options;

/* The defaults: a cold start, at most 100 iterations, tolerance 1e-10, no damping. */
void healfft_solve_options_init(healfft_solve_options* options, size_t size);
static inline healfft_solve_options healfft_default_solve_options(void) {
  healfft_solve_options options;
  healfft_solve_options_init(&options, sizeof options);
  return options;
}

/* Least squares with an SHT or POINTS plan: the alm that minimises |P (map - S B alm)|^2 + damping^2 |alm|^2, where S
 * is synthesis, P is pixel_factors, B is l_factors, and |alm|^2 sums over both signs of m. The result does not depend
 * on their units. The plan's weights and call->iterations play no part; ACCUMULATE is refused. It waits for `stream`,
 * so it cannot be captured. Not converging is no error: see the report. `options` may be NULL for the defaults.
 * `reports` is host memory, one for each batch item, or NULL. */
healfft_status healfft_solve(healfft_stream stream, const healfft_plan* plan, const void* map, void* alm,
                             const healfft_call* call, const healfft_solve_options* options,
                             healfft_solve_report* reports);
healfft_status healfft_solve_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

/* Points; docs/points.md has the conventions. A POINTS plan has no pixels of its own. healfft_inverse, its adjoint and
 * healfft_solve take a set of points in call->points, and pixel_factors are then weights for the points.
 *
 * A set holds `count` points of one plan, which must outlive it. It lies in `memory`, of the plan's memory space and
 * any alignment; NULL takes and returns memory in stream order. healfft_points_size gives the bytes that it needs, and
 * the workspace of healfft_points_set; either pointer may be NULL. healfft_points_destroy accepts NULL. */
healfft_status healfft_points_size(const healfft_plan* plan, int64_t count, size_t* bytes, size_t* workspace_bytes);
healfft_status healfft_points_create(healfft_stream stream, const healfft_plan* plan, int64_t count, void* memory,
                                     size_t bytes, healfft_points** points);
healfft_status healfft_points_destroy(healfft_stream stream, healfft_points* points);

/* Fills a set, or fills it anew, under the contract of the transforms. `positions` is [count][2], theta then phi.
 * `rotations` is NULL, or an angle psi for each point, where a field of spin s is then multiplied by exp(i s psi). Both
 * are of `precision`, whatever the plan's, and are not needed afterwards. Takes the call's workspace, HOST_ARRAYS and
 * UNSEEN_HOLES.
 *
 * A point is bad if its theta is over 4.8e-7 outside [0, pi], or an angle is not finite. Its value is then NaN, as is
 * the adjoint. healfft_points_check waits for the stream, and names the first bad point in an INVALID_ARGUMENT. With a
 * CPU plan or HOST_ARRAYS, so does healfft_points_set, but for UNCHECKED_POINTS. Less far outside is on the pole. */
healfft_status healfft_points_set(healfft_stream stream, healfft_points* points, int32_t precision,
                                  const void* positions, const void* rotations, const healfft_call* call);
healfft_status healfft_points_check(healfft_stream stream, const healfft_points* points);

/* The bytes of a filled set may be copied to any other memory that is aligned to 16, if its own is. A new set of as
 * many points in that memory is then filled by healfft_points_restore, with no work. It needs the format of the plan
 * that filled the bytes, and gives UNSUPPORTED if its own plan's differs, as it may in another release. */
healfft_status healfft_points_format(const healfft_plan* plan, int64_t* format);
healfft_status healfft_points_restore(healfft_points* points, int64_t format);

/* Lensing: fills a set with the pixels of `plan`, each moved by the gradient of a potential and the curl of another.
 * healfft_inverse at those points then lenses a sky, and holes stay holes. `plan` is an SHT of spin 1, on the set's
 * device, and `potentials` are its coefficients: the potential with FIELD_GRADIENT, and then the curl with FIELD_REAL.
 * The set has a point for each pixel. Takes the call's workspace, HOST_ARRAYS and UNCHECKED_POINTS, and treats bad
 * points as healfft_points_set does. */
healfft_status healfft_lens_points(healfft_stream stream, const healfft_plan* plan, const void* potentials,
                                   healfft_points* points, const healfft_call* call);
healfft_status healfft_lens_workspace_size(const healfft_plan* plan, const healfft_points* points, size_t* bytes);

/* One step of that: moves each pixel of any plan with maps along a great circle. `deflection` is [2][pixels], of the
 * plan's precision and ordering: radians along theta, then along phi, which is what a synthesis of spin 1 gives. The
 * results are those that healfft_points_set takes; `rotations`, whose items are packed, may be NULL. A hole's are 0.
 * Takes the call's batch, strides, HOST_ARRAYS and UNSEEN_HOLES. */
healfft_status healfft_deflect(healfft_stream stream, const healfft_plan* plan, const void* deflection,
                               double* positions, double* rotations, const healfft_call* call);
/* Its derivative at one `deflection`, which the batch shares. As that changes by `step`, [2][pixels], each deflected
 * pixel has a `motion`, [3][pixels]: along the two axes that it has carried with it, then the turn of those axes. No
 * point is singular, even on a pole. Both take the call's batch, strides and HOST_ARRAYS. */
healfft_status healfft_deflect_derivative(healfft_stream stream, const healfft_plan* plan, const void* deflection,
                                          const void* step, void* motion, const healfft_call* call);
healfft_status healfft_deflect_derivative_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                  const void* deflection, const void* motion, void* step,
                                                  const healfft_call* call);

/* The slopes of a field of spin s are fields of spin s + 1 and s - 1, and this gives the coefficients of the one with
 * s + shift: out_lm = sqrt((l - shift s)(l + shift s + 1)) in_lm, where `shift` is 1 or -1, and s is 0 for T. Any plan
 * with coefficients serves. It is its own adjoint. Takes the call's batch, strides, ACCUMULATE and HOST_ARRAYS. */
healfft_status healfft_shift_spin(healfft_stream stream, const healfft_plan* plan, int32_t shift, const void* in,
                                  void* out, const healfft_call* call);

/* out = in exp(i spin angle), for `count` complex values and as many real angles, all of the plan's precision. Any plan
 * with maps serves. The batch shares the angles, and -spin gives the adjoint. `out` may be `in`, at the same stride.
 * Takes the call's batch, strides and HOST_ARRAYS. */
healfft_status healfft_rotate_values(healfft_stream stream, const healfft_plan* plan, int32_t spin, int64_t count,
                                     const void* angles, const void* in, void* out, const healfft_call* call);

/* With a ROTATION plan: turns a field about the fixed z axis by psi, then about y by theta, then about z by phi. Each
 * degree of a component turns by itself. (-phi, -theta, -psi) give the inverse, which is also the adjoint. `out` may be
 * `in`, at the same stride. Takes the call's batch, strides, workspace, ACCUMULATE and HOST_ARRAYS. */
healfft_status healfft_rotate_alm(healfft_stream stream, const healfft_plan* plan, double psi, double theta, double phi,
                                  const void* in, void* out, const healfft_call* call);
/* The same and its adjoint, where each angle is one of the call's arrays, or NULL for 0. So earlier work on the stream
 * may compute the angles, and a graph reads them at each replay. One that is not finite gives NaN. */
healfft_status healfft_rotate_alm_indirect(healfft_stream stream, const healfft_plan* plan, const double* psi,
                                           const double* theta, const double* phi, const void* in, void* out,
                                           const healfft_call* call);
healfft_status healfft_rotate_alm_indirect_adjoint(healfft_stream stream, const healfft_plan* plan, const double* psi,
                                                   const double* theta, const double* phi, const void* in, void* out,
                                                   const healfft_call* call);
/* The rate at which coefficients change as the field turns with the angular velocity (x, y, z). The opposite velocity
 * gives the adjoint. Any plan that has every order up to lmax serves. Takes the call's batch, strides, ACCUMULATE and
 * HOST_ARRAYS. */
healfft_status healfft_rotate_alm_derivative(healfft_stream stream, const healfft_plan* plan, double x, double y,
                                             double z, const void* in, void* out, const healfft_call* call);

/* Reads the plan's maps (all components) in one ordering and writes them in another, or in the same; the plan's own
 * plays no part. The plan is on all rings of HEALPix. Takes the call's batch and strides, and refuses its factors and
 * other flags than HOST_ARRAYS. */
healfft_status healfft_reorder_between(healfft_stream stream, const healfft_plan* plan, int32_t in_ordering,
                                       int32_t out_ordering, const void* in, void* out, const healfft_call* call);
/* The same to RING or NESTED, from the other of the two. Refuses a plan in XY order. */
healfft_status healfft_reorder(healfft_stream stream, const healfft_plan* plan, int32_t out_ordering, const void* in,
                               void* out, const healfft_call* call);

/* Operations on pixels; docs/pixels.md has the formulas. These follow the contract of the transforms, and take any plan
 * with maps on all rings of HEALPix, such as one with TRANSFORM_NONE. They take HOST_ARRAYS and, where they have maps,
 * the call's batch and strides. They refuse its other flags and its factors, unless those are named here. */

/* How a list of `count` points is given. Each coordinate has a packed array: `first`, `second` and, for a VECTOR,
 * `third`. If `second` is NULL, `first` holds them all, as [count][2] or [count][3]. An array that is not used is NULL.
 * The numbers are of `precision`, whatever the plan's. */
enum {
  HEALFFT_COORDINATES_THETA_PHI = 0, /* colatitude and longitude, in radians */
  HEALFFT_COORDINATES_LON_LAT = 1,   /* longitude and latitude, in degrees */
  HEALFFT_COORDINATES_VECTOR = 2,    /* x, y and z, of any length */
  HEALFFT_COORDINATES_PIXEL = 3      /* for INTERPOLATION_NEAREST alone: an int64_t in the plan's ordering */
};

/* A point is bad if it lies beyond a pole, has a coordinate that is not finite, is a vector of length 0, or is a pixel
 * that the map lacks. It then gives the pixel -1, or NaN; and all of an adjoint is NaN. `first_bad` is NULL, or one
 * word among the call's arrays, which becomes the index of the first bad point, or -1. If it is NULL, a call with a CPU
 * plan or HOST_ARRAYS names that point in an INVALID_ARGUMENT, and an adjoint then writes nothing. */

/* The pixel that holds each point, in the plan's ordering: healpy's ang2pix and vec2pix. */
healfft_status healfft_find_pixels(healfft_stream stream, const healfft_plan* plan, int32_t coordinates,
                                   int32_t precision, int64_t count, const void* first, const void* second,
                                   const void* third, int64_t* pixels, int64_t* first_bad, const healfft_call* call);
/* The centre of each pixel: healpy's pix2ang and pix2vec. If `pixels` is NULL, they are 0 ... count - 1. */
healfft_status healfft_pixel_positions(healfft_stream stream, const healfft_plan* plan, int32_t coordinates,
                                       int32_t precision, int64_t count, const int64_t* pixels, void* first,
                                       void* second, void* third, int64_t* first_bad, const healfft_call* call);

enum {
  HEALFFT_INTERPOLATION_BILINEAR = 0, /* from two pixels of each of two rings: healpy's get_interp_val */
  HEALFFT_INTERPOLATION_NEAREST = 1   /* the pixel that holds the point; so the adjoint bins weighted points */
};

/* Reads each component of the plan's maps at points that the batch shares. An item of `values` is [components][count],
 * of the type of the maps. UNSEEN is a number like any other. */
healfft_status healfft_interpolate(healfft_stream stream, const healfft_plan* plan, int32_t interpolation,
                                   int32_t coordinates, int32_t precision, int64_t count, const void* first,
                                   const void* second, const void* third, const void* maps, void* values,
                                   int64_t* first_bad, const healfft_call* call);
/* Adds each value to the pixels that healfft_interpolate reads, with the same weights, and in an order that never
 * changes. If `values` is NULL, each real of it is 1. Takes ACCUMULATE and the call's workspace. */
healfft_status healfft_interpolate_adjoint(healfft_stream stream, const healfft_plan* plan, int32_t interpolation,
                                           int32_t coordinates, int32_t precision, int64_t count, const void* first,
                                           const void* second, const void* third, const void* values, void* maps,
                                           int64_t* first_bad, const healfft_call* call);
/* Enough for that, and with the pixels of a map as `count`, for healfft_rotate_map_adjoint. */
healfft_status healfft_interpolate_workspace_size(const healfft_plan* plan, int64_t count, const healfft_call* call,
                                                  size_t* bytes);

/* Turns maps by bilinear interpolation, as healpy's Rotator.rotate_map_pixel does: `out` has at each vector v what `in`
 * has at matrix^T v. A field with spin is also referred to the new meridians. `matrix` is [3][3] in host memory, is
 * read before the call returns, and is a rotation to within 1e-5. The adjoint takes ACCUMULATE and the call's
 * workspace. */
healfft_status healfft_rotate_map(healfft_stream stream, const healfft_plan* plan, const double* matrix, const void* in,
                                  void* out, const healfft_call* call);
healfft_status healfft_rotate_map_adjoint(healfft_stream stream, const healfft_plan* plan, const double* matrix,
                                          const void* in, void* out, const healfft_call* call);

/* What becomes of a pixel if some of those that it covers are UNSEEN. */
enum {
  HEALFFT_MISSING_SKIPPED = 0, /* the mean of the others, or UNSEEN if there are none */
  HEALFFT_MISSING_SPREADS = 1, /* UNSEEN: healpy's `pess` */
  HEALFFT_MISSING_NONE = 2     /* UNSEEN is a number like any other, so the operation is linear */
};

/* Makes the plan's maps from maps of another nside and ordering, as healpy's ud_grade does. One nside divides the
 * other. A pixel is the mean of those that it covers, or the one that covers it, times (nside / in_nside)^power. With
 * MISSING_NONE, the adjoint is the change back, with the power -2 - power. */
healfft_status healfft_resize_map(healfft_stream stream, const healfft_plan* plan, int64_t in_nside,
                                  int32_t in_ordering, int32_t missing, double power, const void* in, void* out,
                                  const healfft_call* call);

/* The least-squares fit of a + d . v to each component of a map that is not complex, where v is a pixel's centre. An
 * item of `fit` is [components][4]: a, then d. `degree` is 1, or 0 for d = 0. The fit leaves out pixels that are nearer
 * to the equator than `cut` radians, and missing ones: those that are not finite, or equal `missing_value`, for which
 * pass UNSEEN, another value or NaN. It is NaN if the rest do not determine it. All four functions take the call's
 * workspace, and pixel_factors as weights, which are not negative, with PIXEL_FACTORS_PER_COMPONENT. */
healfft_status healfft_fit_dipole(healfft_stream stream, const healfft_plan* plan, int32_t degree, double cut,
                                  double missing_value, const void* maps, double* fit, const healfft_call* call);
/* Subtracts that fit from each pixel that is not missing. `out` may be `in`, at the same stride. `fit`, whose items are
 * packed, may be NULL. */
healfft_status healfft_remove_dipole(healfft_stream stream, const healfft_plan* plan, int32_t degree, double cut,
                                     double missing_value, const void* in, void* out, double* fit,
                                     const healfft_call* call);
/* The adjoints, for maps with no missing pixel. */
healfft_status healfft_fit_dipole_adjoint(healfft_stream stream, const healfft_plan* plan, int32_t degree, double cut,
                                          const double* fit, void* maps, const healfft_call* call);
healfft_status healfft_remove_dipole_adjoint(healfft_stream stream, const healfft_plan* plan, int32_t degree,
                                             double cut, const void* in, void* out, const healfft_call* call);
healfft_status healfft_dipole_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

/* Spectra, filters and ring statistics; docs/spectra.md has the formulas. These follow the contract of the transforms
 * and take any plan that has their arrays, such as one with TRANSFORM_NONE. But for healfft_draw_fields, they need no
 * workspace, and allocate only for HOST_ARRAYS. They take the call's batch and strides, and refuse its factors and any
 * flag but that one and those named here.
 *
 * Spectra, filters and beams are doubles at either precision, in rows of lmax + 1. An item with one, two or three
 * coefficient components has the spectra (TT), (EE, BB, EB) or (TT, EE, BB, TE, EB, TB). */

/* cl^XY_l = sum over |m| <= min(l, mmax) of Re(alm^X_lm conj(other^Y_lm)) / (2l + 1). `other` has the stride of `alm`;
 * NULL means `alm` itself. A plan that lists orders sums only those. Takes ACCUMULATE. */
healfft_status healfft_alm2cl(healfft_stream stream, const healfft_plan* plan, const void* alm, const void* other,
                              double* cl, const healfft_call* call);

/* out_lm = fl_l in_lm, with one `fl` for the whole batch. `out` may be `in`, at the same stride.
 * Takes ACCUMULATE, COMPLEX_FILTER, and L_FACTORS_PER_COMPONENT for a row of `fl` for each component. */
healfft_status healfft_almxfl(healfft_stream stream, const healfft_plan* plan, const void* in, const double* fl,
                              void* out, const healfft_call* call);

/* out_lm = (-l (l + 1) / radius^2)^power in_lm in each component, with the plan's radius. A power of -1 solves
 * Poisson's equation; any below 0 gives 0 at l = 0. `out` may be `in`, at the same stride. Takes ACCUMULATE. */
healfft_status healfft_laplacian(healfft_stream stream, const healfft_plan* plan, int32_t power, const void* in,
                                 void* out, const healfft_call* call);

/* Copies coefficients of the plan's field and layout, but with other limits, and puts zeros where `in` has none.
 * in_mmax = -1 means in_lmax. The plan lists no orders. */
healfft_status healfft_resize_alm(healfft_stream stream, const healfft_plan* plan, int64_t in_lmax, int64_t in_mmax,
                                  const void* in, void* out, const healfft_call* call);

/* exp(-(l (l + 1) - s^2) sigma^2 / 2) with sigma = fwhm / sqrt(8 ln 2), in radians: a row for each coefficient
 * component, whose spin is s. It serves as `fl` or l_factors, with L_FACTORS_PER_COMPONENT. */
healfft_status healfft_gauss_beam(healfft_stream stream, const healfft_plan* plan, double fwhm, double* beam,
                                  const healfft_call* call);

typedef struct healfft_synalm_options {
  uint32_t struct_size;     /* grows like the structs above */
  int32_t spectra_per_item; /* 0: the batch shares one set of spectra; 1: each item has its own, at in_stride */
  uint64_t seed;
  int64_t first_item; /* the number of the batch's first item in a longer simulation */
} healfft_synalm_options;

/* The defaults: shared spectra, seed 0, first item 0. */
void healfft_synalm_options_init(healfft_synalm_options* options, size_t size);
static inline healfft_synalm_options healfft_default_synalm_options(void) {
  healfft_synalm_options options;
  healfft_synalm_options_init(&options, sizeof options);
  return options;
}

/* Gaussian coefficients with the spectra `cl`. A draw depends only on the seed, item number, component, l and m.
 * `options` may be NULL for the defaults. `status` is NULL, or one word in the plan's memory space for each set of
 * spectra: it becomes 0, or 1 + the lowest l where the set is not finite and positive semi-definite. Takes ACCUMULATE.
 */
healfft_status healfft_synalm(healfft_stream stream, const healfft_plan* plan, const double* cl, void* alm,
                              const healfft_call* call, const healfft_synalm_options* options, int32_t* status);

/* Any number of correlated fields, with a plan whose coefficients have one component. An item of coefficients is
 * [fields] of those, and one of matrices, such as spectra or a covariance, is [fields][fields][lmax + 1] doubles. */

/* spectra_ijl = sum over m of Re(alm_ilm conj(other_jlm)) / (2l + 1). `other` is one item, which the batch shares;
 * NULL means each item of `alm` itself. The adjoint, for which it is not NULL, is that in `alm`. */
healfft_status healfft_cross_spectra(healfft_stream stream, const healfft_plan* plan, int64_t fields, const void* alm,
                                     const void* other, double* spectra, const healfft_call* call);
healfft_status healfft_cross_spectra_adjoint(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                             const double* spectra, const void* other, void* alm,
                                             const healfft_call* call);

/* Gaussian fields with a covariance, which may be singular. A draw depends only on the seed, item number, field, l and
 * m. `options` and `status` are those of healfft_synalm, but item numbers are below 2^31. Where a covariance is not
 * finite, symmetric and positive semi-definite, that degree is NaN. Takes the call's workspace. */
healfft_status healfft_draw_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                   const double* covariance, void* alm, const healfft_call* call,
                                   const healfft_synalm_options* options, int32_t* status);
healfft_status healfft_draw_fields_workspace_size(const healfft_plan* plan, int64_t fields, const healfft_call* call,
                                                  const healfft_synalm_options* options, size_t* bytes);

/* Its three steps. The first gives the lower triangle L of L L^T = covariance, or NaN, and a status for each item. */
healfft_status healfft_factor_covariance(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                         const double* covariance, double* factors, int32_t* status,
                                         const healfft_call* call);
/* Independent fields with spectra of 1. An item of `keys` is the low and high halves of a seed, then an item number. */
healfft_status healfft_draw_unit_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                        const uint32_t* keys, void* alm, const healfft_call* call);
/* out_ilm = sum over j of matrices_ijl in_jlm, with one item of `matrices` for the batch. Both take ACCUMULATE. */
healfft_status healfft_mix_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                  const double* matrices, const void* in, void* out, const healfft_call* call);
healfft_status healfft_mix_fields_adjoint(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                          const double* matrices, const void* in, void* out, const healfft_call* call);

/* The type of each result, and its value for a ring whose pixels are all skipped. */
enum {
  HEALFFT_REDUCE_SUM = 0,           /* double; 0 */
  HEALFFT_REDUCE_MEAN = 1,          /* double; UNSEEN */
  HEALFFT_REDUCE_COUNT = 2,         /* int64_t; 0 */
  HEALFFT_REDUCE_MIN = 3,           /* double; UNSEEN */
  HEALFFT_REDUCE_MAX = 4,           /* double; UNSEEN */
  HEALFFT_REDUCE_ARGMIN = 5,        /* int64_t; -1 */
  HEALFFT_REDUCE_ARGMAX = 6,        /* int64_t; -1 */
  HEALFFT_REDUCE_SUM_OF_SQUARES = 7 /* double; 0 */
};

/* One statistic of each of the plan's rings, as [component][ring]; a complex map's real and imaginary parts are two
 * components. `skip_unseen` is 0 or 1. ARGMIN and ARGMAX give an index into the plan's own map, the lowest of a tie.
 * NaN counts as both the least and the greatest value. */
healfft_status healfft_ring_reduce(healfft_stream stream, const healfft_plan* plan, int32_t statistic,
                                   int32_t skip_unseen, const void* map, void* out, const healfft_call* call);

/* Writes UNSEEN into `out` wherever `map` is UNSEEN, and leaves the rest. `mask` is NULL, or a packed byte for each
 * real of the batch, which becomes 1 there and 0 elsewhere. */
healfft_status healfft_mark_unseen(healfft_stream stream, const healfft_plan* plan, const void* map, void* out,
                                   uint8_t* mask, const healfft_call* call);

/* Makes pixel_factors, 1 + w for each pixel of one map component, from the (3 nside + 1)(nside + 1) / 4 values w that
 * HEALPix's files of full weights hold. The plan is on HEALPix. */
healfft_status healfft_expand_pixel_weights(healfft_stream stream, const healfft_plan* plan, const double* table,
                                            void* factors, const healfft_call* call);

/* Masks and their coupling matrices; docs/coupling.md has the formulas. These follow the contract of the transforms. */

/* With x^2 = (1 - cos distance) / (1 - cos radius), for x < 1. */
enum {
  HEALFFT_TAPER_C1 = 0, /* x - sin(2 pi x) / 2 pi, as NaMaster names it */
  HEALFFT_TAPER_C2 = 1  /* (1 - cos(pi x)) / 2 */
};

/* Multiplies each positive pixel by a taper of its distance to the nearest pixel that is 0 or negative. `radius` is
 * from 0 to pi. The plan has one real map on all rings of HEALPix. `out` may be `in`, at the same stride. Takes the
 * call's batch, strides, workspace and HOST_ARRAYS. */
healfft_status healfft_apodize(healfft_stream stream, const healfft_plan* plan, int32_t taper, double radius,
                               const void* in, void* out, const healfft_call* call);
healfft_status healfft_apodize_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

enum { HEALFFT_PARITY_BOTH = 0, HEALFFT_PARITY_EVEN = 1, HEALFFT_PARITY_ODD = 2 }; /* of l1 + l2 + l */

/* The matrix G[l1][l2] = sum over l of (2 l + 1) / 4 pi W_l J1 J2, where W is a spectrum of masks, and each of two
 * fields has the 3j symbol J = (l1 l2 l; spin + mask_spin, -spin, -mask_spin). Neither |spin| nor |spin + mask_spin|
 * exceeds MAX_COUPLING_SPIN. */
typedef struct healfft_coupling_form {
  int32_t spectrum; /* which of an item's spectra is W */
  int32_t parity;   /* the terms that are summed */
  int32_t spin1;
  int32_t spin2;
  int32_t mask_spin1; /* 0 for an ordinary mask */
  int32_t mask_spin2;
  int32_t pure1; /* 1: the field is purified, which needs spin 2 and an ordinary mask */
  int32_t pure2;
} healfft_coupling_form;

/* Its arrays are host memory, and are copied. */
typedef struct healfft_coupling_desc {
  uint32_t struct_size; /* grows like the structs above */
  int32_t backend;      /* this and the next two are as in healfft_plan_desc */
  int32_t device;
  int32_t threads;
  int64_t precision; /* of the matrices */
  int64_t row_lmax;
  int64_t column_lmax;
  int64_t spectrum_lmax; /* W is 0 above it */
  int64_t spectrum_count;
  const healfft_coupling_form* forms;
  int64_t form_count;
  /* NULL and 0, or row_bin_count + 1 ascending degrees up to row_lmax + 1. Row i is then the sum of the rows from
   * row_edges[i] to row_edges[i + 1] - 1. */
  const int64_t* row_edges;
  int64_t row_bin_count;
  const int64_t* column_edges;
  int64_t column_bin_count;
} healfft_coupling_desc;

/* The defaults: CUDA on the current device, matrices of doubles, one spectrum, and no bins. */
void healfft_coupling_desc_init(healfft_coupling_desc* desc, size_t size);
/* `forms` must last until the plan is made. */
static inline healfft_coupling_desc healfft_coupling_desc_of(int64_t lmax, int64_t spectrum_lmax,
                                                             const healfft_coupling_form* forms, int64_t form_count) {
  healfft_coupling_desc desc;
  healfft_coupling_desc_init(&desc, sizeof desc);
  desc.row_lmax = lmax;
  desc.column_lmax = lmax;
  desc.spectrum_lmax = spectrum_lmax;
  desc.forms = forms;
  desc.form_count = form_count;
  return desc;
}

/* A plan for healfft_coupling_matrices. It also serves healfft_workspace_size, healfft_plan_query and the functions on
 * a plan's memory, and goes with healfft_plan_destroy. */
healfft_status healfft_coupling_plan_create(const healfft_coupling_desc* desc, healfft_plan** plan);

/* An item of `spectra` is [spectrum_count][spectrum_lmax + 1], and one of `matrices` is [form_count][rows][columns].
 * Before any binning, an element is multiplied by row_factors[form][l1] and column_factors[form][l2]. The batch shares
 * those, and either may be NULL. Takes the call's batch, strides, workspace and HOST_ARRAYS. */
healfft_status healfft_coupling_matrices(healfft_stream stream, const healfft_plan* plan, const double* spectra,
                                         const double* row_factors, const double* column_factors, void* matrices,
                                         const healfft_call* call);

/* Sizes and indices. These need no plan, and all their pointers are host memory. */
typedef struct healfft_ring {
  int64_t first_pixel; /* in RING order */
  int64_t pixel_count;
  double theta;
  double phi0; /* longitude of the first pixel */
} healfft_ring;

healfft_status healfft_pixel_count(int64_t nside, int64_t* count);
/* Rings count from 1, at the north pole, to 4 nside - 1. */
healfft_status healfft_ring_info(int64_t nside, int64_t ring, healfft_ring* info);
/* Both check the grid. The second writes ring_count values to each array that is not NULL: the rings, and the weight of
 * a pixel of each under QUADRATURE_WEIGHTS. */
healfft_status healfft_grid_pixel_count(const healfft_grid* grid, int64_t* count);
healfft_status healfft_grid_rings(const healfft_grid* grid, healfft_ring* rings, double* weights);
healfft_status healfft_ring_to_nested(int64_t nside, int64_t ring_pixel, int64_t* nested_pixel);
healfft_status healfft_nested_to_ring(int64_t nside, int64_t nested_pixel, int64_t* ring_pixel);
/* Where healfft_reorder_between puts a pixel. */
healfft_status healfft_reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering, int64_t in_pixel,
                                     int64_t* out_pixel);
/* The 2 nside values w_ring of WEIGHTS_RING, from the pole to the equator. */
healfft_status healfft_ring_weights(int64_t nside, double* weights);
/* HEALPix's pixel windows, as [2][lmax + 1]: for temperature, then for polarisation, which is 0 below l = 2. */
healfft_status healfft_pixel_window(int64_t nside, int64_t lmax, double* windows);
/* Elements in one coefficient component, and where (l, m) is in it. Both read only lmax, mmax, field, alm_layout and
 * the orders. REAL_PACKED counts reals, and the index is that of the real part. */
healfft_status healfft_alm_count(const healfft_plan_desc* desc, int64_t* count);
healfft_status healfft_alm_index(const healfft_plan_desc* desc, int64_t l, int64_t m, int64_t* index);

enum {
  HEALFFT_ARRAY_FORWARD_IN = 0, /* of healfft_forward: maps or ring modes */
  HEALFFT_ARRAY_FORWARD_OUT = 1,
  HEALFFT_ARRAY_SPECTRA = 2,
  HEALFFT_ARRAY_BEAM = 3, /* also l_factors and fl, with L_FACTORS_PER_COMPONENT */
  HEALFFT_ARRAY_RING_STATISTICS = 4,
  HEALFFT_ARRAY_MAPS = 5,         /* of a plan with pixels of its own */
  HEALFFT_ARRAY_COEFFICIENTS = 6, /* of any plan but a RING_FFT */
  HEALFFT_ARRAY_WEIGHT_TABLE = 7  /* the input of healfft_expand_pixel_weights */
};

/* One batch item is [components][rows][columns], or [components][columns] if rows is 0. */
typedef struct healfft_shape {
  int64_t components;
  int64_t rows;
  int64_t columns;
  int64_t reals_per_element; /* 2 for complex numbers, else 1 */
} healfft_shape;

/* Checks `desc` as planning does, but needs no back end. Refuses an array that such a plan does not have.
 * The maps of a POINTS plan have 0 columns. */
healfft_status healfft_array_shape(const healfft_plan_desc* desc, int32_t array, healfft_shape* shape);

/* Likewise gives the refusal that healfft_forward and its adjoint would give to any call with these iterations. */
healfft_status healfft_check_analysis(const healfft_plan_desc* desc, int64_t iterations);

/* What CUDA reports, with no plan. These give BACKEND_UNAVAILABLE if there is no CUDA back end or no usable driver,
 * except that any driver tells its version. A text lasts until the thread asks for another. */
enum {
  HEALFFT_CUDA_DRIVER_VERSION = 0, /* the newest CUDA that it runs: 1000 major + 10 minor */
  HEALFFT_CUDA_CUFFT_VERSION = 1,  /* 1000 major + 100 minor + patch */
  HEALFFT_CUDA_DEVICE_COUNT = 2,
  HEALFFT_CUDA_CURRENT_DEVICE = 3 /* of this thread's context, or 0 if it has none */
};
enum { HEALFFT_DEVICE_ARCHITECTURE = 0 /* 90 for sm_90 */, HEALFFT_DEVICE_MEMORY_BYTES = 1 };
enum { HEALFFT_STREAM_IS_CAPTURING = 0, HEALFFT_STREAM_IS_BUSY = 1 /* not during a capture */ };
healfft_status healfft_cuda_query(int32_t key, int64_t* value);
healfft_status healfft_device_query(int32_t device, int32_t key, int64_t* value);
healfft_status healfft_stream_query(healfft_stream stream, int32_t key, int64_t* value);
healfft_status healfft_device_name(int32_t device, const char** name);
healfft_status healfft_cufft_path(const char** path);

/* 1 or 0; after 0, healfft_last_error says why. */
int32_t healfft_backend_available(int32_t backend);
const char* healfft_status_string(healfft_status status);
/* The cause of this thread's last failure, naming the argument and its value. */
const char* healfft_last_error(void);
const char* healfft_version(void);

#ifdef __cplusplus
}
#endif

/* The version of this header; healfft_version gives that of the loaded library. Before 0.2.0 these were undefined. */
#define HEALFFT_VERSION_MAJOR 0
#define HEALFFT_VERSION_MINOR 2
#define HEALFFT_VERSION_PATCH 0
#define HEALFFT_VERSION_STRING "0.2.0"
/* For #if: 200 is 0.2.0. */
#define HEALFFT_VERSION (10000 * HEALFFT_VERSION_MAJOR + 100 * HEALFFT_VERSION_MINOR + HEALFFT_VERSION_PATCH)

#endif
