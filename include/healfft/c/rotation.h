/**
 * @file
 * Rotating coefficients. One plan from healfft_rotation_desc() serves all angles. To rotate maps by interpolation
 * instead, see healfft_rotate_map().
 */
#ifndef HEALFFT_C_ROTATION_H
#define HEALFFT_C_ROTATION_H

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Rotates a field by three Euler angles, like `rotate_alm` of healpy and ducc0.
 *
 * The field turns about the fixed z axis by `psi`, then about the y axis by `theta`, and then about the z axis by
 * `phi`. The angles `(-phi, -theta, -psi)` undo this, and are also its adjoint.
 *
 * Each degree of each component turns by itself. So a degree that is zero stays zero, and a NaN or an infinity spoils
 * only its own degree. A rotation costs about a synthesis and an analysis at `2 lmax^2` points. With `theta` = 0, it
 * only multiplies each coefficient by `exp(-i m (psi + phi))`. If `psi + phi` is 0 too, the result has the bits of the
 * input.
 *
 * A graph keeps the angles that it captured. To change them between replays, use healfft_rotate_alm_indirect().
 *
 * @param plan A rotation plan, of any field and layout.
 * @param psi,theta,phi Any finite angles, in radians.
 * @param in The coefficients, `[components][nalm]`.
 * @param[out] out Coefficients of the same shape. It may be `in`.
 * @param call Takes #HEALFFT_ACCUMULATE and a workspace from healfft_workspace_size().
 *
 * @code
 * healfft_plan_desc desc = healfft_rotation_desc(1);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double complex alm[3] = {[1] = 1};  // a dipole along z
 * healfft_rotate_alm(NULL, plan, 0, acos(0), 0, alm, alm, &call);
 * assert(cabs(alm[1]) < 1e-12 && cabs(alm[2] + sqrt(0.5)) < 1e-12);  // now along x
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_rotate_alm(healfft_stream stream, const healfft_plan* plan, double psi, double theta, double phi,
                                  const void* in, void* out, const healfft_call* call);

/**
 * Like healfft_rotate_alm(), but reads the angles from memory when the work runs. So earlier work on the stream may
 * compute them, and a graph reads them again at each replay.
 *
 * @param plan A rotation plan.
 * @param psi,theta,phi Each points to one angle, in the same memory as the other arrays, or is NULL for 0. An angle
 * that is not finite makes the result NaN. Only a NULL `theta` takes the shortcut for `theta` = 0.
 * @param in The coefficients, `[components][nalm]`.
 * @param[out] out Coefficients of the same shape. It may be `in`.
 * @param call Takes #HEALFFT_ACCUMULATE and a workspace from healfft_workspace_size().
 */
healfft_status healfft_rotate_alm_indirect(healfft_stream stream, const healfft_plan* plan, const double* psi,
                                           const double* theta, const double* phi, const void* in, void* out,
                                           const healfft_call* call);

/**
 * Applies the adjoint of healfft_rotate_alm_indirect(), which is also its inverse. It takes the same plan and call.
 *
 * @param psi,theta,phi The angles of the rotation to undo, as that function takes them.
 * @param in The coefficients, `[components][nalm]`.
 * @param[out] out Coefficients of the same shape. It may be `in`.
 */
healfft_status healfft_rotate_alm_indirect_adjoint(healfft_stream stream, const healfft_plan* plan, const double* psi,
                                                   const double* theta, const double* phi, const void* in, void* out,
                                                   const healfft_call* call);

/**
 * Computes the rate at which coefficients change while the field turns with an angular velocity.
 *
 * To differentiate healfft_rotate_alm() in one angle, apply this function to its result. The velocity is
 * `(sin theta cos phi, sin theta sin phi, cos theta)` for `psi`, `(-sin phi, cos phi, 0)` for `theta`, and `(0, 0, 1)`
 * for `phi`.
 *
 * @param plan Any plan with coefficients that has `mmax` = `lmax` and no list of `orders`.
 * @param x,y,z The angular velocity, which must be finite. The opposite velocity gives the adjoint.
 * @param in The coefficients, `[components][nalm]`.
 * @param[out] out Their rate of change, of the same shape.
 * @param call Takes #HEALFFT_ACCUMULATE.
 */
healfft_status healfft_rotate_alm_derivative(healfft_stream stream, const healfft_plan* plan, double x, double y,
                                             double z, const void* in, void* out, const healfft_call* call);

#ifdef __cplusplus
}
#endif

#endif
