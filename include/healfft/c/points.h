/**
 * @file
 * Sets of points, for transforms at any positions on the sphere. For a guide, see `docs/points.md`.
 *
 * Make a plan from healfft_points_desc(), create a set, and fill it with positions. Then pass the set in
 * healfft_call::points to healfft_inverse(), healfft_inverse_adjoint() or healfft_solve(). The points take the place of
 * a map's pixels: the values are `[components][count]`, in the order of your positions. `pixel_factors` then has one
 * weight for each point.
 *
 * Filling writes the set and a transform reads it, so order the two as you would for an array. Any number of threads
 * and streams may read a set at once.
 */
#ifndef HEALFFT_C_POINTS_H
#define HEALFFT_C_POINTS_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Computes the memory that a set of points needs. Use it to supply that memory yourself.
 *
 * @param plan A plan for points.
 * @param count The number of points.
 * @param[out] bytes The size of the set, for healfft_points_create(). It may be NULL.
 * @param[out] workspace_bytes The size of the workspace for healfft_points_set(). It may be NULL.
 */
healfft_status healfft_points_size(const healfft_plan* plan, int64_t count, size_t* bytes, size_t* workspace_bytes);

/**
 * Creates a set of points, with no positions yet. It does not wait for the stream.
 *
 * @param plan A plan for points. It may have many sets, and must outlive them.
 * @param count The number of points, from 0 to #HEALFFT_MAX_POINTS. With none, the adjoint transform returns zeros.
 * @param memory Room for the set in the plan's memory, at any alignment. With NULL, the set allocates its own in stream
 * order, as healfft_allocate() does.
 * @param bytes The size of `memory`, which is at least what healfft_points_size() returns. It is ignored if `memory` is
 * NULL.
 * @param[out] points The new set. Free it with healfft_points_destroy().
 *
 * @code
 * healfft_plan_desc desc = healfft_points_desc(1, 1e-10);  // lmax, tolerance
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double positions[2][2] = {{0.5, 1.0}, {2.0, 4.0}};  // theta, phi
 * healfft_points* points = NULL;
 * healfft_points_create(NULL, plan, 2, NULL, 0, &points);
 * healfft_points_set(NULL, points, HEALFFT_F64, positions, NULL, &call);
 *
 * const double complex alm[3] = {[1] = sqrt(4 * acos(-1) / 3)};  // the field cos(theta)
 * double values[2];
 * call.points = points;
 * healfft_inverse(NULL, plan, alm, values, &call);
 * assert(fabs(values[1] - cos(2.0)) < 1e-9);
 *
 * healfft_points_destroy(NULL, points);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_points_create(healfft_stream stream, const healfft_plan* plan, int64_t count, void* memory,
                                     size_t bytes, healfft_points** points);

/**
 * Destroys a set. If the set allocated its own memory, this frees it in stream order. It does not wait.
 *
 * @param points A set, or NULL.
 */
healfft_status healfft_points_destroy(healfft_stream stream, healfft_points* points);

/**
 * Fills a set with positions, or fills it again with new ones. One fill serves any number of transforms. The two arrays
 * are not needed once the stream has passed this call.
 *
 * A point is *bad* if one of its angles is not finite, or if its colatitude is more than 4.8e-7 outside `[0, pi]`. A
 * colatitude that is outside by less counts as the pole. A synthesis returns NaN at a bad point, and the other points
 * keep their values. The adjoint returns NaN in every coefficient.
 *
 * With a CPU plan or #HEALFFT_HOST_ARRAYS, a bad point makes this function fail with its index, though the set is
 * filled all the same. Otherwise the function does not wait, so it cannot tell: call healfft_points_check().
 *
 * A graph can capture the fill, and replay it on new positions. The set counts as filled from the capture on, so run
 * that graph before any other call reads the set.
 *
 * @param points The set to fill.
 * @param precision The type of both arrays, #HEALFFT_F64 or #HEALFFT_F32, whatever the plan's precision. Prefer
 * doubles: an error in a longitude changes a harmonic by m times as much.
 * @param positions `[count][2]`: the colatitude and the longitude of each point, in radians. Any finite longitude is
 * allowed. Points may come in any order, and may coincide. On a pole, a field with spin takes its limit along the
 * point's meridian.
 * @param rotations NULL, or `[count]` angles psi in radians. A synthesis multiplies `Q + iU`, or a complex field, by
 * `exp(i spin psi)` at each point. The adjoint uses the conjugate.
 * @param call Takes #HEALFFT_UNCHECKED_POINTS, #HEALFFT_UNSEEN_HOLES and a workspace from healfft_points_size(). The
 * batch must be 1.
 */
healfft_status healfft_points_set(healfft_stream stream, healfft_points* points, int32_t precision,
                                  const void* positions, const void* rotations, const healfft_call* call);

/**
 * Waits for the stream, and checks that a set has no bad point. A graph cannot capture it.
 *
 * @param points A filled set.
 * @return #HEALFFT_ERROR_INVALID_ARGUMENT if a point is bad. The message has the lowest such index.
 */
healfft_status healfft_points_check(healfft_stream stream, const healfft_points* points);

/**
 * Reads the number that identifies the format of a plan's sets, for healfft_points_restore(). It changes with the
 * plan's limits, spin, precision and tolerance, and with the release.
 *
 * @param plan A plan for points.
 * @param[out] format The number.
 */
healfft_status healfft_points_format(const healfft_plan* plan, int64_t* format);

/**
 * Declares that a set's memory holds a copy of a filled set, which saves the work of filling it.
 *
 * A set in your own memory is plain bytes, which you may copy, even to another device. The original and the copy must
 * both be aligned to 16 bytes. Create a set with the same number of points on the copy, and call this function. Nothing
 * checks the bytes themselves.
 *
 * @param points The set on the copy.
 * @param format What healfft_points_format() returned for the plan that filled the original.
 * @return #HEALFFT_ERROR_UNSUPPORTED if the plan of `points` has another format. Fill the set in the usual way then.
 */
healfft_status healfft_points_restore(healfft_points* points, int64_t format);

#ifdef __cplusplus
}
#endif

#endif
