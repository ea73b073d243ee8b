/**
 * @file
 * Operations on HEALPix's pixels, with no transform. For a guide, see `docs/pixels.md`.
 *
 * These functions take any plan with maps on all rings of HEALPix. The plan sets the nside, ordering, precision and
 * field. One with #HEALFFT_TRANSFORM_NONE is the quickest to make. They compute in double at either precision.
 *
 * **Lists of points.** Four of the functions take a list of points, as six arguments. `coordinates` is one of the
 * `HEALFFT_COORDINATES_` constants. `precision` is the type of the coordinates, #HEALFFT_F64 or #HEALFFT_F32, whatever
 * the plan's precision. `count` is the number of points. `first`, `second` and `third` are each `[count]`, and hold one
 * coordinate. If `second` is NULL, `first` holds them all, as `[count][2]` or `[count][3]`. An array that is not needed
 * must be NULL. For any other layout or type, use healfft_convert() first.
 *
 * **Bad points.** A point is bad if it lies beyond a pole, has a coordinate that is not finite, is a vector of length
 * 0, or is a pixel that the map does not have. A colatitude up to 4.8e-7 beyond a pole counts as that pole. The result
 * for a bad point is NaN, or the pixel -1, and the other points are not affected. One bad point makes the whole result
 * of an adjoint NaN. The argument `first_bad` decides how you hear of it:
 *
 * - If it points to one `int64_t` in the same memory as the other arrays, the function succeeds. It writes the index of
 *   the first bad point there, or -1.
 * - If it is NULL, with a CPU plan or #HEALFFT_HOST_ARRAYS, the function fails, and the message has that index. An
 *   adjoint then writes nothing.
 * - If it is NULL, with arrays on a GPU, the function succeeds and reports nothing.
 */
#ifndef HEALFFT_C_PIXELS_H
#define HEALFFT_C_PIXELS_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The values of the argument `coordinates`: what `first`, `second` and `third` hold. */
enum {
  /** The colatitude and the longitude, in radians. Any finite longitude is allowed. */
  HEALFFT_COORDINATES_THETA_PHI = 0,
  /** The longitude and the latitude, in degrees. As in healpy, they become radians in the precision of the list. */
  HEALFFT_COORDINATES_LON_LAT = 1,
  /** The x, y and z of a vector of any length. */
  HEALFFT_COORDINATES_VECTOR = 2,
  /** An `int64_t` pixel number in the plan's ordering, in `first`. Only #HEALFFT_INTERPOLATION_NEAREST takes it. */
  HEALFFT_COORDINATES_PIXEL = 3
};

/**
 * Finds the pixel that holds each point, like `ang2pix` and `vec2pix` of healpy.
 *
 * @param coordinates,precision,count,first,second,third The list of points.
 * @param[out] pixels `[count]` pixel numbers, in the plan's ordering.
 * @param[out] first_bad The index of the first bad point, or -1. It may be NULL.
 * @param call The batch must be 1.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double lon[2] = {10, 350}, lat[2] = {89, -89};
 * int64_t pixels[2];
 * healfft_find_pixels(NULL, plan, HEALFFT_COORDINATES_LON_LAT, HEALFFT_F64, 2, lon, lat, NULL,
 *                     pixels, NULL, &call);
 * assert(pixels[0] == 0 && pixels[1] == 47);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_find_pixels(healfft_stream stream, const healfft_plan* plan, int32_t coordinates,
                                   int32_t precision, int64_t count, const void* first, const void* second,
                                   const void* third, int64_t* pixels, int64_t* first_bad, const healfft_call* call);

/**
 * Computes the centre of each pixel, like `pix2ang` and `pix2vec` of healpy.
 *
 * @param coordinates,precision,count The form of the list to write.
 * @param pixels `[count]` pixel numbers in the plan's ordering, or NULL for the pixels `0 ... count - 1`.
 * @param[out] first,second,third The list of centres.
 * @param[out] first_bad The index of the first pixel that the map does not have, or -1. It may be NULL.
 * @param call The batch must be 1.
 */
healfft_status healfft_pixel_positions(healfft_stream stream, const healfft_plan* plan, int32_t coordinates,
                                       int32_t precision, int64_t count, const int64_t* pixels, void* first,
                                       void* second, void* third, int64_t* first_bad, const healfft_call* call);

/** The values of the argument `interpolation`. */
enum {
  /**
   * Linear in longitude along the ring on either side of the point, and then linear in colatitude. That uses four
   * pixels. A pole has the mean of its four pixels.
   */
  HEALFFT_INTERPOLATION_BILINEAR = 0,
  /** The value of the pixel that holds the point. The adjoint then bins the points into a map. */
  HEALFFT_INTERPOLATION_NEAREST = 1
};

/**
 * Reads maps at points, like `get_interp_val` of healpy.
 *
 * Each component is read by itself, Q and U too. #HEALFFT_UNSEEN is ordinary data, so it spoils the values next to it.
 * For the exact values of a band-limited field, use healfft_points_create() instead.
 *
 * @param interpolation #HEALFFT_INTERPOLATION_BILINEAR or #HEALFFT_INTERPOLATION_NEAREST.
 * @param coordinates,precision,count,first,second,third The list of points. The whole batch shares it.
 * @param maps `[components][pixels]`.
 * @param[out] values `[components][count]`, of the same type as the maps.
 * @param[out] first_bad The index of the first bad point, or -1. It may be NULL.
 */
healfft_status healfft_interpolate(healfft_stream stream, const healfft_plan* plan, int32_t interpolation,
                                   int32_t coordinates, int32_t precision, int64_t count, const void* first,
                                   const void* second, const void* third, const void* maps, void* values,
                                   int64_t* first_bad, const healfft_call* call);

/**
 * Spreads values at points onto maps: the adjoint of healfft_interpolate(). Use it to bin a catalogue.
 *
 * Each value goes to the pixels that healfft_interpolate() would read, with the same weights. The order of the sums
 * never changes, so neither do their bits.
 *
 * @param interpolation #HEALFFT_INTERPOLATION_BILINEAR or #HEALFFT_INTERPOLATION_NEAREST.
 * @param coordinates,precision,count,first,second,third The list of points. The whole batch shares it.
 * @param values `[components][count]`, of the same type as the maps. With NULL, every real number of it is taken to be
 * 1, which counts the points.
 * @param[out] maps `[components][pixels]`.
 * @param[out] first_bad The index of the first bad point, or -1. It may be NULL.
 * @param call Takes #HEALFFT_ACCUMULATE, to bin a long catalogue in parts, and a workspace from
 * healfft_interpolate_workspace_size().
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double ra[3] = {10, 20, 350}, dec[3] = {89, 88, -89}, weights[3] = {1, 2, 4};
 * double map[48];
 * healfft_interpolate_adjoint(NULL, plan, HEALFFT_INTERPOLATION_NEAREST, HEALFFT_COORDINATES_LON_LAT,
 *                             HEALFFT_F64, 3, ra, dec, NULL, weights, map, NULL, &call);
 * assert(map[0] == 3 && map[1] == 0 && map[47] == 4);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_interpolate_adjoint(healfft_stream stream, const healfft_plan* plan, int32_t interpolation,
                                           int32_t coordinates, int32_t precision, int64_t count, const void* first,
                                           const void* second, const void* third, const void* values, void* maps,
                                           int64_t* first_bad, const healfft_call* call);

/**
 * Computes the size of the workspace for healfft_interpolate_adjoint() or healfft_rotate_map_adjoint(). It is at most
 * 250 MB.
 *
 * @param count The number of points. For a rotation, pass the number of pixels in a map.
 * @param[out] bytes The size.
 */
healfft_status healfft_interpolate_workspace_size(const healfft_plan* plan, int64_t count, const healfft_call* call,
                                                  size_t* bytes);

/**
 * Rotates maps by bilinear interpolation, like `Rotator.rotate_map_pixel` of healpy.
 *
 * At the centre `v` of each pixel, `out` gets the value that `in` has at `matrix^T v`. A field with spin is then
 * multiplied by `exp(i spin alpha)`, which refers it to the new meridians. `alpha` is the angle from the new southward
 * axis to the old one, towards the east.
 *
 * Interpolation smooths a map on the scale of its pixels, but keeps the edge of a mask local. healfft_rotate_alm() is
 * exact.
 *
 * @param matrix `[3][3]`, by rows. It must be a rotation to within 1e-5. It is always in host memory, and is read
 * before the function returns.
 * @param in The maps, `[components][pixels]`.
 * @param[out] out Maps of the same shape.
 */
healfft_status healfft_rotate_map(healfft_stream stream, const healfft_plan* plan, const double* matrix, const void* in,
                                  void* out, const healfft_call* call);

/**
 * Applies the adjoint of healfft_rotate_map(). This is not the inverse rotation.
 *
 * @param matrix The matrix of that rotation, `[3][3]` in host memory.
 * @param in The maps, `[components][pixels]`.
 * @param[out] out Maps of the same shape.
 * @param call Takes #HEALFFT_ACCUMULATE and a workspace from healfft_interpolate_workspace_size().
 */
healfft_status healfft_rotate_map_adjoint(healfft_stream stream, const healfft_plan* plan, const double* matrix,
                                          const void* in, void* out, const healfft_call* call);

/** The values of the argument `missing` of healfft_resize_map(): what a coarse pixel gets if it covers missing ones. */
enum {
  /**
   * The mean of the pixels that are not #HEALFFT_UNSEEN, or that value if no pixel is good. A NaN or an infinity among
   * good pixels makes the mean NaN.
   */
  HEALFFT_MISSING_SKIPPED = 0,
  /** #HEALFFT_UNSEEN, if any of the pixels has that value or is not finite. This is `pess` in healpy. */
  HEALFFT_MISSING_SPREADS = 1,
  /** The plain mean. #HEALFFT_UNSEEN is ordinary data, so the operation is linear. */
  HEALFFT_MISSING_NONE = 2
};

/**
 * Changes the nside and the ordering of maps, like `ud_grade` of healpy. The plan describes the output.
 *
 * A coarser pixel is the mean of those that it covers. A finer pixel is a copy of the one that covers it. Either is
 * then multiplied by `(nside / in_nside)^power`. A copied #HEALFFT_UNSEEN is not scaled, except with
 * #HEALFFT_MISSING_NONE.
 *
 * With #HEALFFT_MISSING_NONE, the adjoint is the change back, with the power `-2 - power`.
 *
 * @param in_nside The nside of the input. One of the two nsides must divide the other. Neither need be a power of two.
 * @param in_ordering The ordering of the input: one of the `HEALFFT_ORDER_` constants.
 * @param missing One of the `HEALFFT_MISSING_` constants.
 * @param power 0 keeps the mean of a map, and -2 keeps its sum.
 * @param in `[components][12 in_nside^2]`, of the same type as the plan's maps.
 * @param[out] out The plan's maps, `[components][pixels]`.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(1, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * const double fine[48] = {1, 2, 6, HEALFFT_UNSEEN};
 * double coarse[12];
 * healfft_resize_map(NULL, plan, 2, HEALFFT_ORDER_NESTED, HEALFFT_MISSING_SKIPPED, 0, fine, coarse, &call);
 * assert(fabs(coarse[0] - 3) < 1e-13);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_resize_map(healfft_stream stream, const healfft_plan* plan, int64_t in_nside,
                                  int32_t in_ordering, int32_t missing, double power, const void* in, void* out,
                                  const healfft_call* call);

/**
 * Fits a monopole and a dipole to each component of a map, like `fit_dipole` and `fit_monopole` of healpy.
 *
 * The fit minimises the sum of `w (map - a - d . v)^2` over the pixels, where `v` is the unit vector of a pixel's
 * centre. It leaves out the pixels in the cut, and the missing ones. It is NaN if too few are left to determine it.
 *
 * @param plan A plan on all rings of HEALPix, whose field is not complex.
 * @param degree 1 for a monopole and a dipole, or 0 for a monopole alone.
 * @param cut From 0 to `pi / 2`. The fit leaves out the pixels that are nearer to the equator than this, in radians.
 * @param missing_value A pixel is missing if it has this value, or is not finite. Pass #HEALFFT_UNSEEN, another number,
 * which is matched exactly, or NaN for none.
 * @param maps `[components][pixels]`.
 * @param[out] fit `[components][4]`: `a`, and then the x, y and z of `d`.
 * @param call Takes `pixel_factors` as the weights `w`, which must not be negative. Without them, each weight is 1. It
 * also takes #HEALFFT_PIXEL_FACTORS_PER_COMPONENT, and a workspace from healfft_dipole_workspace_size().
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 * healfft_call call = healfft_default_call();
 * call.flags = HEALFFT_HOST_ARRAYS;
 *
 * double centres[48][3], map[48], fit[4];
 * healfft_pixel_positions(NULL, plan, HEALFFT_COORDINATES_VECTOR, HEALFFT_F64, 48, NULL,
 *                         centres, NULL, NULL, NULL, &call);
 * for (int p = 0; p < 48; ++p) map[p] = 5 + 2 * centres[p][2];
 * healfft_fit_dipole(NULL, plan, 1, 0, HEALFFT_UNSEEN, map, fit, &call);
 * assert(fabs(fit[0] - 5) < 1e-12 && fabs(fit[3] - 2) < 1e-12);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_fit_dipole(healfft_stream stream, const healfft_plan* plan, int32_t degree, double cut,
                                  double missing_value, const void* maps, double* fit, const healfft_call* call);

/**
 * Subtracts the fit of healfft_fit_dipole() from every pixel that is not missing, those in the cut too. It takes the
 * same plan and call.
 *
 * @param degree,cut,missing_value As for healfft_fit_dipole().
 * @param in The maps, `[components][pixels]`.
 * @param[out] out Maps of the same shape. It may be `in`.
 * @param[out] fit `[components][4]`, or NULL. Its batch items have no gaps, whatever `out_stride` is.
 */
healfft_status healfft_remove_dipole(healfft_stream stream, const healfft_plan* plan, int32_t degree, double cut,
                                     double missing_value, const void* in, void* out, double* fit,
                                     const healfft_call* call);

/**
 * Applies the adjoint of healfft_fit_dipole(), for maps with no missing pixel. It takes the same plan and call. If some
 * pixels are missing, give them the weight 0.
 *
 * @param degree,cut As for healfft_fit_dipole().
 * @param fit `[components][4]`.
 * @param[out] maps `[components][pixels]`.
 */
healfft_status healfft_fit_dipole_adjoint(healfft_stream stream, const healfft_plan* plan, int32_t degree, double cut,
                                          const double* fit, void* maps, const healfft_call* call);

/**
 * Applies the adjoint of healfft_remove_dipole(), for maps with no missing pixel. It takes the same plan and call. The
 * two functions differ only if there is a cut or there are weights.
 *
 * @param degree,cut As for healfft_fit_dipole().
 * @param in The maps, `[components][pixels]`.
 * @param[out] out Maps of the same shape. It may be `in`.
 */
healfft_status healfft_remove_dipole_adjoint(healfft_stream stream, const healfft_plan* plan, int32_t degree,
                                             double cut, const void* in, void* out, const healfft_call* call);

/**
 * Computes the size of the workspace for healfft_fit_dipole(), healfft_remove_dipole() and their adjoints.
 *
 * @param[out] bytes The size.
 */
healfft_status healfft_dipole_workspace_size(const healfft_plan* plan, const healfft_call* call, size_t* bytes);

/**
 * Computes HEALPix's pixel windows, like `pixwin` of healpy. It needs no plan and no file.
 *
 * A window is the factor by which averaging over the pixels scales the coefficients of each degree.
 *
 * @param nside HEALPix's resolution.
 * @param lmax The highest degree.
 * @param[out] windows `[2][lmax + 1]`, in host memory: the window for temperature, and then that for polarisation. The
 * second is 0 below `l = 2`.
 */
healfft_status healfft_pixel_window(int64_t nside, int64_t lmax, double* windows);

#ifdef __cplusplus
}
#endif

#endif
