// A Plan's lensing, and the derivatives of lensing and rotation.
#ifndef HEALFFT_CPP_LENSING_HPP
#define HEALFFT_CPP_LENSING_HPP

#include <healfft/cpp/pixels.hpp>

#include <cstddef>
#include <cstdint>

namespace healfft::inline api {

namespace detail {

class LensingOperations : public PixelOperations {
 public:
  using PixelOperations::PixelOperations;

  /** @name Lensing and derivatives */
  /** @{ */

  /** Returns the number that Points::restore() needs, as healfft_points_format() does. */
  [[nodiscard]] int64_t points_format() const { return result_of<int64_t>(healfft_points_format, get()); }

  /**
   * Fills a set with the lensed pixels of this plan, as healfft_lens_points() does. This plan is an SHT of spin 1.
   *
   * @param potentials This plan's coefficients, `[components][nalm]`.
   * @param points A set of the plan that describes the sky, with one point for each pixel.
   */
  void lens_points(ConstArray potentials, Points& points, const Call& call = {}) const {
    check_array("potentials", potentials, shapes().alm);
    lens_points(nullptr, potentials.data, points, on_host(call));
  }

  /** Calls healfft_lens_points() on a stream. */
  void lens_points(healfft_stream stream, const void* potentials, Points& points, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_lens_points(stream, get(), potentials, points.get(), &raw));
  }

  /**
   * The derivative of `deflect`, as in healfft_deflect_derivative(). `deflection` and `step` are `[2][pixels]` real
   * numbers, and `motion` is `[3][pixels]`. The whole batch shares `deflection`.
   */
  void deflect_derivative(ConstArray deflection, ConstArray step, Array motion, const Call& call = {}) const {
    check_array("deflection", deflection, real_maps(2));
    check_array("step", step, real_maps(2), call.batch, call.in_stride);
    check_array("motion", motion, real_maps(3), call.batch, call.out_stride);
    deflect_derivative(nullptr, deflection.data, step.data, motion.data, on_host(call));
  }

  /** Calls healfft_deflect_derivative() on a stream. */
  void deflect_derivative(healfft_stream stream, const void* deflection, const void* step, void* motion,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_deflect_derivative(stream, get(), deflection, step, motion, &raw));
  }

  /**
   * The adjoint of `deflect_derivative`, as in healfft_deflect_derivative_adjoint(). The arrays have the same shapes.
   */
  void deflect_derivative_adjoint(ConstArray deflection, ConstArray motion, Array step, const Call& call = {}) const {
    check_array("deflection", deflection, real_maps(2));
    check_array("motion", motion, real_maps(3), call.batch, call.in_stride);
    check_array("step", step, real_maps(2), call.batch, call.out_stride);
    deflect_derivative_adjoint(nullptr, deflection.data, motion.data, step.data, on_host(call));
  }

  /** Calls healfft_deflect_derivative_adjoint() on a stream. */
  void deflect_derivative_adjoint(healfft_stream stream, const void* deflection, const void* motion, void* step,
                                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_deflect_derivative_adjoint(stream, get(), deflection, motion, step, &raw));
  }

  /**
   * Computes the coefficients of a field's slope, as healfft_shift_spin() does. Both arrays are `[components][nalm]`.
   */
  void shift_spin(int32_t shift, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    shift_spin(nullptr, shift, in.data, out.data, on_host(call));
  }

  /** Calls healfft_shift_spin() on a stream. */
  void shift_spin(healfft_stream stream, int32_t shift, const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_shift_spin(stream, get(), shift, in, out, &raw));
  }

  /**
   * Computes the rate of change of turning coefficients, as healfft_rotate_alm_derivative() does. Both arrays are
   * `[components][nalm]`.
   */
  void rotate_alm_derivative(double x, double y, double z, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    rotate_alm_derivative(nullptr, x, y, z, in.data, out.data, on_host(call));
  }

  /** Calls healfft_rotate_alm_derivative() on a stream. */
  void rotate_alm_derivative(healfft_stream stream, double x, double y, double z, const void* in, void* out,
                             const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm_derivative(stream, get(), x, y, z, in, out, &raw));
  }

  /** Calls healfft_rotate_alm_indirect() on a stream. For host arrays, use `rotate_alm`. */
  void rotate_alm_indirect(healfft_stream stream, const double* psi, const double* theta, const double* phi,
                           const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm_indirect(stream, get(), psi, theta, phi, in, out, &raw));
  }

  /** Calls healfft_rotate_alm_indirect_adjoint() on a stream. For host arrays, use `rotate_alm`. */
  void rotate_alm_indirect_adjoint(healfft_stream stream, const double* psi, const double* theta, const double* phi,
                                   const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm_indirect_adjoint(stream, get(), psi, theta, phi, in, out, &raw));
  }

  /** Returns the bytes of workspace for `lens_points`, as healfft_lens_workspace_size() does. */
  [[nodiscard]] size_t lens_workspace_size(const Points& points) const {
    return result_of<size_t>(healfft_lens_workspace_size, get(), points.get());
  }

  /** @} */

 private:
  [[nodiscard]] Shape real_maps(int64_t count) const { return shapes().maps.factors().times(count); }
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
