/**
 * @file
 * Power spectra, filters, beams and Gaussian skies. For a guide, see `docs/spectra.md`.
 *
 * These functions take any plan with coefficients. One with #HEALFFT_TRANSFORM_NONE and an `nside` of 0 is the quickest
 * to make. They need no workspace, and allocate nothing unless they have #HEALFFT_HOST_ARRAYS.
 *
 * Spectra, filters and beams are doubles at either precision, in rows of `lmax + 1`. The spectra of one batch item are
 * in healpy's order:
 *
 * | components of the coefficients | rows of the spectra |
 * |---|---|
 * | one | its own spectrum |
 * | E, B | EE, BB, EB |
 * | T, E, B | TT, EE, BB, TE, EB, TB |
 *
 * Some stored coefficients carry no information, such as those of E and B below `l = |spin|`. These functions read them
 * as 0, except that healfft_resize_alm() copies them.
 */
#ifndef HEALFFT_C_SPECTRA_H
#define HEALFFT_C_SPECTRA_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Computes power spectra or cross spectra, like `alm2cl` of healpy.
 *
 * The spectrum XY is the sum of `Re(alm^X_lm conj(other^Y_lm))` over both signs of m, divided by `2 l + 1`. So TE takes
 * T from `alm` and E from `other`. Swap the two arguments for ET, BE and BT. The sums are in double.
 *
 * The orders that the plan does not have count as 0, and the divisor stays `2 l + 1`. So the spectra of plans with
 * disjoint lists of `orders` add up to the whole.
 *
 * @param alm The coefficients, `[components][nalm]`.
 * @param other A second batch of coefficients, with the shape and the stride of `alm`. NULL means `alm` itself.
 * @param[out] cl `[spectra][lmax + 1]`.
 * @param call Takes #HEALFFT_ACCUMULATE, with which repeated calls add up the spectra of many skies.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(0, 1);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double complex alm[3] = {2, 1, 2 * I};  // a_00, a_10, a_11
 * double cl[2];
 * healfft_alm2cl(NULL, plan, alm, NULL, cl, &call);
 * assert(fabs(cl[0] - 4) < 1e-13 && fabs(cl[1] - (1 + 2 * 4) / 3.0) < 1e-13);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_alm2cl(healfft_stream stream, const healfft_plan* plan, const void* alm, const void* other,
                              double* cl, const healfft_call* call);

/**
 * Multiplies coefficients by a function of the degree, like `almxfl` of healpy: `out_lm = fl_l in_lm`.
 *
 * Next to a transform, healfft_call::l_factors does the same without another pass over memory.
 *
 * @param in The coefficients, `[components][nalm]`.
 * @param fl `[lmax + 1]`, or `[components][lmax + 1]` with #HEALFFT_L_FACTORS_PER_COMPONENT. The whole batch shares it.
 * With #HEALFFT_COMPLEX_FILTER, each element is a pair of doubles, and a real field keeps only the real part of the
 * product at `m = 0`.
 * @param[out] out Coefficients of the same shape. It may be `in`.
 * @param call Takes those two flags, and #HEALFFT_ACCUMULATE.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(0, 1);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double complex alm[3] = {1, 1, 1};
 * double beam[2];
 * healfft_gauss_beam(NULL, plan, sqrt(8 * log(2)), beam, &call);  // sigma = 1
 * healfft_almxfl(NULL, plan, alm, beam, alm, &call);
 * assert(cabs(alm[0] - 1) < 1e-13 && cabs(alm[2] - exp(-1)) < 1e-13);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_almxfl(healfft_stream stream, const healfft_plan* plan, const void* in, const double* fl,
                              void* out, const healfft_call* call);

/**
 * Applies a power of the Laplacian to each component: `out_lm = (-l (l + 1) / radius^2)^power in_lm`, with the plan's
 * `radius`.
 *
 * @param power 1 for the Laplacian, and more for hyperdiffusion. -1 solves Poisson's equation, which turns vorticity
 * into the stream function. A negative power writes 0 at `l = 0`. The limit is #HEALFFT_MAX_LAPLACIAN_POWER, on both
 * sides of 0.
 * @param in The coefficients, `[components][nalm]`.
 * @param[out] out Coefficients of the same shape. It may be `in`.
 * @param call Takes #HEALFFT_ACCUMULATE.
 */
healfft_status healfft_laplacian(healfft_stream stream, const healfft_plan* plan, int32_t power, const void* in,
                                 void* out, const healfft_call* call);

/**
 * Changes the limits of coefficients. It copies those that the input and the plan both have, and writes 0 elsewhere.
 *
 * @param plan A plan with coefficients and no list of `orders`. It describes the output.
 * @param in_lmax The highest degree of the input.
 * @param in_mmax The highest order of the input, or -1 for `in_lmax`.
 * @param in Coefficients with those limits, and with the plan's field, layout and precision.
 * @param[out] out The plan's coefficients, `[components][nalm]`.
 */
healfft_status healfft_resize_alm(healfft_stream stream, const healfft_plan* plan, int64_t in_lmax, int64_t in_mmax,
                                  const void* in, void* out, const healfft_call* call);

/**
 * Computes a Gaussian beam: `exp(-(l (l + 1) - s^2) sigma^2 / 2)`, with `sigma = fwhm / sqrt(8 ln 2)`.
 *
 * `s` is 0 for T, and the plan's spin for the other components. The formula also fills the degrees below `|s|`. To
 * smooth a scalar before you take its gradient, compute the beam with a plan of spin 0.
 *
 * @param fwhm The full width at half maximum, in radians. It must not be negative.
 * @param[out] beam `[components][lmax + 1]`, the same in each batch item. With #HEALFFT_L_FACTORS_PER_COMPONENT, it
 * serves as healfft_call::l_factors, or as the filter of healfft_almxfl().
 */
healfft_status healfft_gauss_beam(healfft_stream stream, const healfft_plan* plan, double fwhm, double* beam,
                                  const healfft_call* call);

/** The options of healfft_synalm() and healfft_draw_fields(). Start from healfft_default_synalm_options(). */
typedef struct healfft_synalm_options {
  /** The size of this struct, which healfft_synalm_options_init() sets. */
  uint32_t struct_size;
  /**
   * With 0, the default, the whole batch shares one set of spectra, and `call->in_stride` must be 0. With 1, each item
   * has its own set.
   */
  int32_t spectra_per_item;
  /** The seed of the random numbers: any 64 bits. The default is 0. */
  uint64_t seed;
  /**
   * The number of the batch's first item, from 0, the default. The later items count up from it. With it, a long
   * simulation can run in several calls and draw the same skies.
   */
  int64_t first_item;
} healfft_synalm_options;

/**
 * Writes the defaults into the options of a draw. This is for languages that cannot call the inline
 * healfft_default_synalm_options().
 *
 * @param[out] options The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_synalm_options_init(healfft_synalm_options* options, size_t size);

/** Returns the default options of a draw: one set of spectra for the batch, the seed 0, and the first item 0. */
static inline healfft_synalm_options healfft_default_synalm_options(void) {
  healfft_synalm_options options;
  healfft_synalm_options_init(&options, sizeof options);
  return options;
}

/**
 * Draws Gaussian coefficients with the given spectra, cross spectra included, like `synalm` of healpy.
 *
 * The random numbers depend only on the seed, the item's number, the component, l and m. So two draws with the same
 * seed and item number are fully correlated, whatever their spectra. Give a signal and its noise different seeds.
 * For the definition of the generator, see `docs/formats.md`.
 *
 * The function succeeds and draws even if the spectra are not a valid covariance. A negative auto spectrum then counts
 * as 0, and a cross spectrum is cut to what the auto spectra allow. A value that is not finite spoils only its own
 * degree. Spectra with E or B are not read below `l = |spin|`.
 *
 * @param cl `[spectra][lmax + 1]`: one set for the batch, or one for each item if `options->spectra_per_item` is 1.
 * @param[out] alm The coefficients, `[components][nalm]`.
 * @param call Takes #HEALFFT_ACCUMULATE.
 * @param options The seed and the item numbers, or NULL for the defaults.
 * @param[out] status NULL, or one number for each set of spectra, in the same memory as the other arrays. It becomes 0
 * if the set is finite and positive semi-definite at every degree. Otherwise it becomes 1 plus the lowest degree at
 * which it is not. The test allows 1e-12 in the correlations, so fully correlated fields and zero spectra pass.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(0, 1);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 * call.batch = 300;
 * healfft_synalm_options options = healfft_default_synalm_options();
 * options.seed = 42;
 *
 * const double cl[2] = {0, 5};
 * double complex alm[300][3];
 * double measured[300][2], mean = 0;
 * int32_t status = -1;
 * healfft_synalm(NULL, plan, cl, alm, &call, &options, &status);
 * healfft_alm2cl(NULL, plan, alm, NULL, &measured[0][0], &call);
 * for (int sky = 0; sky < 300; ++sky) mean += measured[sky][1] / 300;
 * assert(status == 0 && fabs(mean - 5) < 1);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_synalm(healfft_stream stream, const healfft_plan* plan, const double* cl, void* alm,
                              const healfft_call* call, const healfft_synalm_options* options, int32_t* status);

#ifdef __cplusplus
}
#endif

#endif
