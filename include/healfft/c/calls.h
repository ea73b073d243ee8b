/**
 * @file
 * The rules that all functions share, and the options of a call.
 *
 * Most functions have the form `healfft_name(stream, plan, ..., call)`, and return a #healfft_status. They follow these
 * rules unless their own comments say otherwise.
 *
 * **The stream.** With a CUDA plan, a function only enqueues work on `stream`, and does not wait for it. It runs on the
 * plan's device, and leaves your current device and context as they were. A CUDA graph can capture the call. With a CPU
 * plan, `stream` must be NULL, and the function returns when the work is done.
 *
 * **The call.** `call` may be NULL for the defaults. Every function takes `batch`, the two strides and
 * #HEALFFT_HOST_ARRAYS. It refuses any other flag, the factors and `points`, unless its comment names them. It needs a
 * workspace only if its comment names one.
 *
 * **Where arrays are.** Arrays are in *the plan's memory*, unless the call has #HEALFFT_HOST_ARRAYS. For a CUDA plan,
 * that is memory of its device, managed memory or pinned memory. For a CPU plan, it is ordinary memory. The arrays must
 * last until the work is done. Structs are always in host memory, and are read before the function returns.
 *
 * **Shapes.** A comment states the shape of one batch item, as in C: the last index of `[components][pixels]` varies
 * fastest. healfft_array_shape() returns the shapes that a plan has.
 *
 * **Types.** A `void*` array holds numbers of the plan's precision. A complex number is a pair of them, with the real
 * part first. An array must be aligned to its real type, even if it is complex.
 *
 * **Overlap.** Inputs are never written. An output or a workspace must not overlap any other array of the call, and the
 * gaps between strided items count as part of an array. Where a comment says that `out` may be `in`, the two must be
 * the same pointer and have the same stride.
 *
 * **Repeatability.** The same call returns the same bits on every run, whatever the stream, the number of threads or
 * the contents of the workspace. The bits may change with the hardware, the release, the batch size, the item's place
 * in the batch, `batch_hint` and the alignment of the arrays. A NaN never spreads from one batch item to another.
 *
 * **Option structs.** A struct that starts with `struct_size` may gain fields at its end in a later release. Always
 * start from its helper, such as healfft_default_call(), and never from zeros. The library reads an older, shorter
 * struct as if the rest were zero. It accepts a newer one, unless that sets a field which the library does not know.
 */
#ifndef HEALFFT_C_CALLS_H
#define HEALFFT_C_CALLS_H

#include <stddef.h>
#include <stdint.h>

#include "plans.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * A CUDA stream. This is the same type as `cudaStream_t`, declared without a CUDA header. Any stream works, and NULL is
 * the legacy default stream.
 */
typedef struct CUstream_st* healfft_stream;

/** A set of points, sorted for one plan. See healfft_points_create(). */
typedef struct healfft_points healfft_points;

/** The bits of healfft_call::flags. Combine them with `|`. */
enum {
  /** Adds the result to the output, instead of overwriting it. */
  HEALFFT_ACCUMULATE = 1,
  /** Reads each #HEALFFT_UNSEEN pixel of an input map as 0, before `pixel_factors` are applied. */
  HEALFFT_ZERO_UNSEEN = 2,
  /** `pixel_factors` is `[components][pixels]`, so each component of the maps has its own. */
  HEALFFT_PIXEL_FACTORS_PER_COMPONENT = 4,
  /** `l_factors` is `[components][lmax + 1]`, so each component of the coefficients has its own. */
  HEALFFT_L_FACTORS_PER_COMPONENT = 8,
  /**
   * Every array of the call is in host memory, the factors included, and the function returns when the work is done.
   * Every function that has a `call` takes this flag, and a CPU plan ignores it.
   *
   * A CUDA plan waits for the stream, and then moves the batch through the GPU in slices of about 128 MiB, or of one
   * item. So the batch may be larger than the GPU's memory. The plan ignores `workspace`, and takes memory from a pool
   * instead. It refuses an array in device memory, and a stream that is being captured. A set of points stays on the
   * GPU.
   */
  HEALFFT_HOST_ARRAYS = 16,
  /** For healfft_almxfl(): `fl` holds complex numbers. */
  HEALFFT_COMPLEX_FILTER = 32,
  /**
   * For healfft_points_set() and healfft_lens_points(): a bad point does not make the call fail. Only
   * healfft_points_check() reports it.
   */
  HEALFFT_UNCHECKED_POINTS = 64,
  /**
   * Carries the holes of a grid through to a set of points. healfft_deflect() writes #HEALFFT_UNSEEN as both angles of
   * a hole. healfft_points_set() makes a hole of each point that has this value as its colatitude. The value at such a
   * point is never read, and is written as 0.
   */
  HEALFFT_UNSEEN_HOLES = 128
};

/** The options that may change from call to call. Start from healfft_default_call(). */
typedef struct healfft_call {
  /** The size of this struct, which healfft_call_init() sets. */
  uint32_t struct_size;
  /** Any of the flags that the function takes, such as #HEALFFT_HOST_ARRAYS. The default is none. */
  uint32_t flags;
  /** The number of items to process. The default is 1. With 0, the call does nothing. */
  int64_t batch;
  /**
   * The distance from the start of one input item to the start of the next, in elements. A complex number is one
   * element. It is at least the size of an item. The default, 0, means that the items have no gaps between them.
   */
  int64_t in_stride;
  /** The same for the output. */
  int64_t out_stride;
  /**
   * The number of steps that refine the result of healfft_forward() or its adjoint. Only an SHT plan iterates. The
   * default is 0, where healpy's is 3.
   */
  int64_t iterations;
  /**
   * Scratch space in the plan's memory, with any alignment and any contents. Given one, a GPU call allocates nothing.
   * With NULL, the default, a call allocates and frees its own, in stream order.
   */
  void* workspace;
  /**
   * The size of `workspace`. healfft_workspace_size() returns what a transform needs. The other functions that need a
   * workspace each name their own way to size it.
   */
  size_t workspace_bytes;
  /**
   * Factors that multiply the maps, such as a mask, or NULL. They are `[pixels]` real numbers of the plan's precision,
   * in its ordering. A transform applies them to its input or its output, whichever is the maps. The whole batch shares
   * them. A factor of 0 does not clear a NaN.
   */
  const void* pixel_factors;
  /**
   * Factors that multiply the coefficients, such as a beam, or NULL. They are `[lmax + 1]` doubles. A transform applies
   * them to its input or its output, whichever is the coefficients. The whole batch shares them.
   */
  const double* l_factors;
  /** The points at which a plan for points transforms. The whole batch shares them. Other plans need NULL. */
  const healfft_points* points;
} healfft_call;

/**
 * Writes the defaults into a call. This is for languages that cannot call the inline healfft_default_call().
 *
 * @param[out] call The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_call_init(healfft_call* call, size_t size);

/**
 * Returns the default options: a batch of 1, with no flags, iterations, factors or workspace.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 2);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 *
 * const double complex alm[2][6] = {{1}, {3}};  // two skies, each with only a monopole
 * const double beam[3] = {2, 1, 0.5};
 * double maps[2][48];
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 * call.batch = 2;
 * call.l_factors = beam;
 * healfft_inverse(NULL, plan, alm, maps, &call);
 * assert(fabs(maps[1][0] - 3 * 2 / sqrt(4 * acos(-1))) < 1e-13);
 * healfft_plan_destroy(plan);
 * @endcode
 */
static inline healfft_call healfft_default_call(void) {
  healfft_call call;
  healfft_call_init(&call, sizeof call);
  return call;
}

/**
 * Computes the size of the workspace for the four transforms, healfft_rotate_alm() or healfft_coupling_matrices().
 *
 * The size is enough for this batch or a smaller one, whatever the strides and the pointers. It stops growing with the
 * batch, because a large batch runs in several passes. It is 0 for a CUDA plan with #HEALFFT_HOST_ARRAYS.
 *
 * @param call The options of the call to come. A plan for points needs `points`, but the set need not be filled yet.
 * @param[out] bytes The size.
 */
healfft_status healfft_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
