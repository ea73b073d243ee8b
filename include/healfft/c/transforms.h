/**
 * @file
 * The four transforms, and least-squares analysis. For their formulas, see `docs/conventions.md`.
 *
 * The kind of plan decides what a transform reads and writes:
 *
 * | kind of plan | input of healfft_forward() | its output |
 * |---|---|---|
 * | #HEALFFT_TRANSFORM_SHT | maps | coefficients |
 * | #HEALFFT_TRANSFORM_RING_FFT | maps | ring modes |
 * | #HEALFFT_TRANSFORM_LEGENDRE | ring modes | coefficients |
 * | #HEALFFT_TRANSFORM_POINTS | values at points | coefficients |
 *
 * healfft_inverse_adjoint() goes the same way, and the other two go back. A plan for points has no quadrature, so it
 * takes only healfft_inverse() and its adjoint. With `nalm` from healfft_alm_count(), one batch item of each array is:
 *
 * | array | shape | elements |
 * |---|---|---|
 * | maps | `[components][pixels]` | real, or complex for #HEALFFT_FIELD_COMPLEX |
 * | values at points | `[components][count]` | as for maps |
 * | coefficients | `[components][nalm]` | complex, or real for #HEALFFT_ALM_REAL_PACKED |
 * | ring modes | `[components][rings][mmax + 1]` | complex |
 * | ring modes of a complex field | `[rings][2 (mmax + 1)]`, with m in column `mmax + 1 + m` | complex |
 *
 * All four take every field of healfft_call, with a workspace from healfft_workspace_size(). They take the flags
 * #HEALFFT_ACCUMULATE, #HEALFFT_ZERO_UNSEEN, #HEALFFT_PIXEL_FACTORS_PER_COMPONENT and #HEALFFT_L_FACTORS_PER_COMPONENT.
 * A transform ignores `iterations` and #HEALFFT_ZERO_UNSEEN if it has no use for them, so one call can serve all four.
 *
 * Only an SHT plan accepts `iterations`. A ring FFT refuses `l_factors`. A Legendre plan refuses `pixel_factors` and
 * #HEALFFT_ZERO_UNSEEN.
 */
#ifndef HEALFFT_C_TRANSFORMS_H
#define HEALFFT_C_TRANSFORMS_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Analysis: computes coefficients from maps, like `map2alm` of healpy.
 *
 * HEALPix has no exact quadrature, so the result is an approximation there, which `call->iterations` refines. The
 * function refuses the cases in which it would be far off: see healfft_plan_desc::unchecked_analysis.
 *
 * @param in The maps, or the ring modes for a Legendre plan.
 * @param[out] out The coefficients, or the ring modes for a ring FFT.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(4, 4);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 * call.iterations = 3;
 *
 * double complex alm[15] = {[2] = 1}, again[15];  // a_20 = 1
 * double map[192];
 * healfft_inverse(NULL, plan, alm, map, &call);
 * healfft_forward(NULL, plan, map, again, &call);
 * assert(cabs(again[2] - 1) < 1e-5);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_forward(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                               const healfft_call* call);

/**
 * Synthesis: computes maps from coefficients, like `alm2map` of healpy.
 *
 * @param in The coefficients, or the ring modes for a ring FFT.
 * @param[out] out The maps, the values at `call->points`, or the ring modes for a Legendre plan.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 2);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * desc.field = HEALFFT_FIELD_TQU;
 * desc.spin = 2;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double complex teb[3][6] = {{0}};
 * teb[1][2] = 1;  // E_20
 * double tqu[3][48];
 * healfft_inverse(NULL, plan, teb, tqu, &call);
 * assert(fabs(tqu[1][20] + sqrt(15 / (32 * acos(-1)))) < 1e-13);  // Q on the equator
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_inverse(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                               const healfft_call* call);

/**
 * Applies the adjoint of healfft_forward(), with its weights and its iterations. It refuses the same cases.
 *
 * @param in The coefficients, or the ring modes for a ring FFT.
 * @param[out] out The maps, or the ring modes for a Legendre plan.
 */
healfft_status healfft_forward_adjoint(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                                       const healfft_call* call);

/**
 * Applies the adjoint of healfft_inverse(). This is an analysis with no quadrature weights and no iterations. At
 * points, with weights as `call->pixel_factors`, it computes the coefficients of a catalogue.
 *
 * @param in The maps, the values at `call->points`, or the ring modes for a Legendre plan.
 * @param[out] out The coefficients, or the ring modes for a ring FFT.
 */
healfft_status healfft_inverse_adjoint(healfft_stream stream, const healfft_plan* plan, const void* in, void* out,
                                       const healfft_call* call);

/**
 * Checks whether healfft_forward() and its adjoint would accept a plan, without making it. This needs no back end.
 *
 * @param desc The description of the plan.
 * @param iterations The iterations that the call would have.
 * @return Success, or the failure that they would return, with the same message.
 */
healfft_status healfft_check_analysis(const healfft_plan_desc* desc, int64_t iterations);

/**
 * How healfft_solve() did on one batch item.
 *
 * With the symbols of that function, let `A = P S B`, `b = P map` and `r = b - A alm`. Let `d` be the damping and `D`
 * the preconditioner.
 */
typedef struct healfft_solve_report {
  /** The number of iterations that ran. */
  int64_t iterations;
  /**
   * 1 if `normal_residual` reached the tolerance, or the rounding error of the plan's precision. Otherwise 0. That
   * rounding error is about 1e-6 with floats, so an ill-conditioned problem, such as a cut sky, needs doubles.
   */
  int64_t converged;
  /** The relative misfit to the data, `|r| / |b|`. */
  double residual;
  /** The relative residual of the preconditioned normal equations, `|D (A^T r - d^2 alm)| / |D A^T b|`. */
  double normal_residual;
} healfft_solve_report;

/** The values of healfft_solve_options::preconditioner. */
enum {
  /**
   * The diagonal one if there is damping, and for #HEALFFT_FIELD_WIND and #HEALFFT_FIELD_SCALAR_GRADIENT, whose
   * factors of l count as part of `B`. Otherwise none.
   */
  HEALFFT_PRECONDITIONER_AUTO = 0,
  /** None: `D = 1`. */
  HEALFFT_PRECONDITIONER_NONE = 1,
  /**
   * Scales each degree by `D_l = 1 / sqrt(B_l^2 sum(P^2) / (4 pi) + d^2)`. Without damping it speeds up a
   * deconvolution, but if there are several minima, it changes which one is found.
   */
  HEALFFT_PRECONDITIONER_DIAGONAL = 2
};

/** The options of healfft_solve(). Start from healfft_default_solve_options(). */
typedef struct healfft_solve_options {
  /** The size of this struct, which healfft_solve_options_init() sets. */
  uint32_t struct_size;
  /** 1 to start from the values in `alm`. With 0, the default, the solver starts from zero. */
  int32_t warm_start;
  /** The most iterations for each batch item. The default is 100. */
  int64_t max_iterations;
  /** The solver stops when healfft_solve_report::normal_residual falls to this. The default is 1e-10. */
  double tolerance;
  /** The weight of the penalty on the size of the coefficients. It is not negative, and the default is 0. */
  double damping;
  /** One of the `HEALFFT_PRECONDITIONER_` constants. The default is #HEALFFT_PRECONDITIONER_AUTO. */
  int64_t preconditioner;
  /**
   * NULL, or a function that follows the progress. The solver calls it on your thread, before the first iteration of an
   * item and after each iteration. It receives `monitor_context`, the item's index in the batch, and the report so far.
   *
   * It returns 0 to go on. Any other value ends the call with #HEALFFT_ERROR_INTERRUPTED. The earlier items are then
   * complete, and this item and the later ones are untouched.
   */
  int32_t (*monitor)(void* context, int64_t item, const healfft_solve_report* so_far);
  /** The first argument of `monitor`. */
  void* monitor_context;
} healfft_solve_options;

/**
 * Writes the defaults into the solver's options. This is for languages that cannot call the inline
 * healfft_default_solve_options().
 *
 * @param[out] options The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_solve_options_init(healfft_solve_options* options, size_t size);

/** Returns the solver's defaults: a start from zero, at most 100 iterations, a tolerance of 1e-10, and no damping. */
static inline healfft_solve_options healfft_default_solve_options(void) {
  healfft_solve_options options;
  healfft_solve_options_init(&options, sizeof options);
  return options;
}

/**
 * Least-squares analysis: finds the coefficients that minimise `|P (map - S B alm)|^2 + damping^2 |alm|^2`.
 *
 * `S` is synthesis, `P` is `call->pixel_factors` and `B` is `call->l_factors`. `|alm|^2` sums over both signs of m. The
 * result does not depend on the units of any of them. The plan's quadrature weights play no part.
 *
 * With noise and a wide cut, plain least squares fits the noise. Use a Wiener filter then: see `docs/solver.md`.
 *
 * The function waits for the stream, so a graph cannot capture it. Failing to converge is not an error: read
 * healfft_solve_report::converged.
 *
 * @param plan An SHT plan, or a plan for points.
 * @param map The maps, `[components][pixels]`, or the values at `call->points`.
 * @param[out] alm The coefficients, `[components][nalm]`. A warm start reads them first.
 * @param call Takes what the transforms take, but refuses #HEALFFT_ACCUMULATE and ignores `iterations`. Its workspace
 * is that of healfft_solve_workspace_size().
 * @param options The solver's options, or NULL for the defaults.
 * @param[out] reports One report for each batch item, always in host memory, or NULL.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(4, 4);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double complex alm[15] = {[2] = 1}, fitted[15];
 * double map[192], mask[192];
 * healfft_inverse(NULL, plan, alm, map, &call);
 * for (int p = 0; p < 192; ++p) mask[p] = p >= 12;  // leave out the north pole
 *
 * call.pixel_factors = mask;
 * healfft_solve_report report;
 * healfft_solve(NULL, plan, map, fitted, &call, NULL, &report);
 * assert(report.converged && cabs(fitted[2] - 1) < 1e-8);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_solve(healfft_stream stream, const healfft_plan* plan, const void* map, void* alm,
                             const healfft_call* call, const healfft_solve_options* options,
                             healfft_solve_report* reports);

/**
 * Computes the size of the workspace for healfft_solve().
 *
 * @param call The options of the call to come. A plan for points needs `points`, but the set need not be filled yet.
 * @param[out] bytes The size.
 */
healfft_status healfft_solve_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
