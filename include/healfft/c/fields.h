/**
 * @file
 * Any number of correlated fields: their spectra, and Gaussian draws of them. For a guide, see `docs/spectra.md`.
 *
 * These functions take any plan whose coefficients have one component, in any layout. So pass T, E and B as three
 * scalar fields, and set the spectra of E and B to 0 below `l = 2`. The argument `fields` runs from 1 to
 * #HEALFFT_MAX_CORRELATED_FIELDS.
 *
 * healfft_draw_fields() is healfft_factor_covariance(), healfft_draw_unit_fields() and healfft_mix_fields() in one
 * call. Call those three yourself to reuse the factors, or to differentiate a draw.
 */
#ifndef HEALFFT_C_FIELDS_H
#define HEALFFT_C_FIELDS_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"
#include "spectra.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Computes the spectra of all pairs of fields.
 *
 * `spectra[i][j][l]` is the sum of `Re(alm[i]_lm conj(other[j]_lm))` over both signs of m, divided by `2 l + 1`.
 *
 * @param fields The number of fields.
 * @param alm The coefficients, `[fields][nalm]`.
 * @param other `[fields][nalm]`, which the whole batch shares. With NULL, each item of `alm` is paired with itself.
 * @param[out] spectra `[fields][fields][lmax + 1]`.
 */
healfft_status healfft_cross_spectra(healfft_stream stream, const healfft_plan* plan, int64_t fields, const void* alm,
                                     const void* other, double* spectra, const healfft_call* call);

/**
 * Applies the adjoint of healfft_cross_spectra(), taken as a linear function of `alm` with `other` held fixed.
 *
 * @param fields The number of fields.
 * @param spectra `[fields][fields][lmax + 1]`.
 * @param other `[fields][nalm]`, which the whole batch shares. It must not be NULL.
 * @param[out] alm The coefficients, `[fields][nalm]`.
 */
healfft_status healfft_cross_spectra_adjoint(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                             const double* spectra, const void* other, void* alm,
                                             const healfft_call* call);

/**
 * Draws Gaussian fields with a given covariance at each degree.
 *
 * The random numbers depend only on the seed, the item's number, the field, l and m. The covariance may be singular, as
 * it is if a field is zero or a copy of another.
 *
 * At each degree, the covariance must be finite, symmetric and positive semi-definite. Its correlations may miss that
 * by 1e-10, or by `2.4e-7 fields` in a plan of floats. At a degree where they miss it by more, every field is NaN, but
 * the function still succeeds.
 *
 * @param fields The number of fields.
 * @param covariance `[fields][fields][lmax + 1]`: one for the batch, or one for each item if
 * `options->spectra_per_item` is 1.
 * @param[out] alm The coefficients, `[fields][nalm]`.
 * @param call Takes a workspace from healfft_draw_fields_workspace_size().
 * @param options The seed and the item numbers, or NULL for the defaults. Item numbers must stay below `2^31`.
 * @param[out] status NULL, or one number for each covariance, in the same memory as the other arrays. It becomes 0, or
 * 1 plus the lowest degree at which the covariance is not valid.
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
 * // At both degrees, the second field is twice the first.
 * const double covariance[2][2][2] = {{{1, 1}, {2, 2}}, {{2, 2}, {4, 4}}};
 * double complex alm[2][3];
 * double spectra[2][2][2];
 * healfft_draw_fields(NULL, plan, 2, &covariance[0][0][0], alm, &call, NULL, NULL);
 * healfft_cross_spectra(NULL, plan, 2, alm, NULL, &spectra[0][0][0], &call);
 * assert(fabs(spectra[0][1][1] / spectra[0][0][1] - 2) < 1e-4);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_draw_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                   const double* covariance, void* alm, const healfft_call* call,
                                   const healfft_synalm_options* options, int32_t* status);

/**
 * Computes the size of the workspace for healfft_draw_fields(), which keeps the factors of the covariance there.
 *
 * @param fields,options Those of the call to come.
 * @param[out] bytes The size.
 */
healfft_status healfft_draw_fields_workspace_size(const healfft_plan* plan, int64_t fields, const healfft_call* call,
                                                  const healfft_synalm_options* options, size_t* bytes);

/**
 * Computes the lower triangular matrix `L` with `L L^T = covariance`, at each degree.
 *
 * @param fields The number of fields.
 * @param covariance `[fields][fields][lmax + 1]`, which must be valid as for healfft_draw_fields().
 * @param[out] factors `L`, of the same shape. It is NaN at a degree where the covariance is not valid.
 * @param[out] status NULL, or one number for each batch item, in the same memory as the other arrays. It becomes 0, or
 * 1 plus the lowest such degree.
 */
healfft_status healfft_factor_covariance(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                         const double* covariance, double* factors, int32_t* status,
                                         const healfft_call* call);

/**
 * Draws independent Gaussian fields whose spectra are 1. The seed is in an array, so a graph can replay the call with a
 * new one.
 *
 * @param fields The number of fields.
 * @param keys `[3]` for each batch item: the low half of the seed, its high half, and the item's number.
 * @param[out] alm The coefficients, `[fields][nalm]`.
 */
healfft_status healfft_draw_unit_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                        const uint32_t* keys, void* alm, const healfft_call* call);

/**
 * Mixes fields with one matrix for each degree: `out[i]_lm` is the sum of `matrices[i][j][l] in[j]_lm` over j.
 *
 * @param fields The number of fields.
 * @param matrices `[fields][fields][lmax + 1]`. The whole batch shares them.
 * @param in The coefficients, `[fields][nalm]`.
 * @param[out] out Coefficients of the same shape.
 * @param call Takes #HEALFFT_ACCUMULATE.
 */
healfft_status healfft_mix_fields(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                  const double* matrices, const void* in, void* out, const healfft_call* call);

/**
 * Applies the adjoint of healfft_mix_fields(), which mixes with the transpose of each matrix.
 *
 * @param fields,matrices,in,out,call As for healfft_mix_fields().
 */
healfft_status healfft_mix_fields_adjoint(healfft_stream stream, const healfft_plan* plan, int64_t fields,
                                          const double* matrices, const void* in, void* out, const healfft_call* call);

#ifdef __cplusplus
}
#endif

#endif
