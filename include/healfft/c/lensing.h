/**
 * @file
 * Lensing, its separate steps, and their derivatives. For the formulas, see `docs/points.md`.
 *
 * Lensing moves each pixel of a map along a great circle, and evaluates the sky at the new positions.
 * healfft_lens_points() finds those positions from a potential. If the deflection comes from elsewhere, use
 * healfft_deflect() and healfft_points_set() instead.
 */
#ifndef HEALFFT_C_LENSING_H
#define HEALFFT_C_LENSING_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Fills a set of points with the pixels of a map, each moved by the gradient of a lensing potential.
 *
 * healfft_inverse() at those points then returns the lensed map, and healfft_inverse_adjoint() is the adjoint of
 * lensing. The holes of a grid become holes of the set. Bad points are treated as in healfft_points_set().
 *
 * @param plan An SHT plan of spin 1, which sets the pixels and the limits of the potentials. Its field is
 * #HEALFFT_FIELD_GRADIENT, or #HEALFFT_FIELD_REAL if there is a curl potential too.
 * @param potentials The coefficients of `plan`: `[1][nalm]` for the lensing potential, or `[2][nalm]` for that and the
 * curl potential.
 * @param points The set to fill, with one point for each pixel of `plan`. It belongs to the plan for points that
 * describes the sky. The two plans must be on the same device.
 * @param call Takes #HEALFFT_UNCHECKED_POINTS and a workspace from healfft_lens_workspace_size(). The batch must be 1.
 *
 * @code
 * healfft_plan_desc pixels_desc = healfft_sht_desc(2, 1);
 * pixels_desc.field = HEALFFT_FIELD_GRADIENT;
 * pixels_desc.spin = 1;
 * healfft_plan_desc sky_desc = healfft_points_desc(1, 1e-10);
 * pixels_desc.backend = sky_desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan *pixels = NULL, *sky = NULL;
 * healfft_plan_create(&pixels_desc, &pixels);
 * healfft_plan_create(&sky_desc, &sky);
 * healfft_points* points = NULL;
 * healfft_points_create(NULL, sky, 48, NULL, 0, &points);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double unit = sqrt(4 * acos(-1) / 3);              // a_10 of cos(theta)
 * const double complex potential[3] = {[1] = 0.1 * unit};  // moves the equator north by 0.1
 * healfft_lens_points(NULL, pixels, potential, points, &call);
 *
 * const double complex alm[3] = {[1] = unit};
 * double lensed[48];
 * call.points = points;
 * healfft_inverse(NULL, sky, alm, lensed, &call);
 * assert(fabs(lensed[20] - sin(0.1)) < 1e-9);  // a pixel on the equator
 *
 * healfft_points_destroy(NULL, points);
 * healfft_plan_destroy(sky);
 * healfft_plan_destroy(pixels);
 * @endcode
 */
healfft_status healfft_lens_points(healfft_stream stream, const healfft_plan* plan, const void* potentials,
                                   healfft_points* points, const healfft_call* call);

/**
 * Computes the size of the workspace for healfft_lens_points().
 *
 * @param plan The SHT plan of that call.
 * @param points The set that it will fill.
 * @param[out] bytes The size.
 */
healfft_status healfft_lens_workspace_size(const healfft_plan* plan, const healfft_points* points, size_t* bytes);

/**
 * Moves each pixel along a great circle, and writes the two arrays that healfft_points_set() takes.
 *
 * All three arrays follow the order of the plan's pixels. A deflection may have any size. One that is not finite makes
 * a bad point. A hole of a grid gets 0 for all three angles, which is the north pole. To keep it a hole, pass
 * #HEALFFT_UNSEEN_HOLES both to this function and to healfft_points_set().
 *
 * @param plan Any plan with maps.
 * @param deflection `[2][pixels]` real numbers: the deflection in radians towards the south, and then towards the east.
 * A synthesis of spin 1 returns this.
 * @param[out] positions `[pixels][2]`: the new colatitude and longitude.
 * @param[out] rotations `[pixels]`: the angle that refers Q and U at the new position to the pixel's own axes. Pass
 * NULL if the sky has no spin. Its batch items have no gaps, whatever `out_stride` is.
 * @param call Takes #HEALFFT_UNSEEN_HOLES.
 */
healfft_status healfft_deflect(healfft_stream stream, const healfft_plan* plan, const void* deflection,
                               double* positions, double* rotations, const healfft_call* call);

/**
 * Computes the derivative of healfft_deflect(): how each deflected pixel moves as the deflection changes.
 *
 * A deflected pixel carries its two axes with it. The result refers to those axes, so no point is singular, even on a
 * pole.
 *
 * @param plan Any plan with maps.
 * @param deflection `[2][pixels]` real numbers: the deflection at which to differentiate. The whole batch shares it.
 * @param step `[2][pixels]` real numbers: the change of the deflection.
 * @param[out] motion `[3][pixels]` real numbers: how far the point moves along each of its two axes, and then how far
 * those axes turn.
 */
healfft_status healfft_deflect_derivative(healfft_stream stream, const healfft_plan* plan, const void* deflection,
                                          const void* step, void* motion, const healfft_call* call);

/**
 * Applies the adjoint of healfft_deflect_derivative(), which turns a gradient in the motion into one in the deflection.
 *
 * @param plan Any plan with maps.
 * @param deflection `[2][pixels]` real numbers, which the whole batch shares.
 * @param motion `[3][pixels]` real numbers.
 * @param[out] step `[2][pixels]` real numbers.
 */
healfft_status healfft_deflect_derivative_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                  const void* deflection, const void* motion, void* step,
                                                  const healfft_call* call);

/**
 * Computes the coefficients of a field's slope. The slopes of a field of spin `s` are two fields, of spin `s + 1` and
 * `s - 1`.
 *
 * The result is `out_lm = sqrt((l - shift s) (l + shift s + 1)) in_lm`, where `s` is 0 for T and the plan's spin for
 * the other components. The function is its own adjoint.
 *
 * @param plan Any plan with coefficients.
 * @param shift 1 or -1, for the slope of spin `s + shift`.
 * @param in The coefficients, `[components][nalm]`.
 * @param[out] out Coefficients of the same shape.
 * @param call Takes #HEALFFT_ACCUMULATE.
 */
healfft_status healfft_shift_spin(healfft_stream stream, const healfft_plan* plan, int32_t shift, const void* in,
                                  void* out, const healfft_call* call);

/**
 * Turns the axes of values that have spin: `out = in exp(i spin angle)`. Use it for values that were computed without
 * the `rotations` of healfft_points_set().
 *
 * @param plan Any plan with maps. It sets only the device and the precision.
 * @param spin The spin of the values. Its negative gives the adjoint.
 * @param count The number of values.
 * @param angles `[count]` real numbers, in radians. The whole batch shares them.
 * @param in `[count]` complex numbers, such as `Q + iU`.
 * @param[out] out `[count]` complex numbers. It may be `in`.
 */
healfft_status healfft_rotate_values(healfft_stream stream, const healfft_plan* plan, int32_t spin, int64_t count,
                                     const void* angles, const void* in, void* out, const healfft_call* call);

#ifdef __cplusplus
}
#endif

#endif
