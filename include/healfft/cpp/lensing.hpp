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

  // What Points::restore needs to know of the plan that filled a set.
  [[nodiscard]] int64_t points_format() const { return result_of<int64_t>(healfft_points_format, get()); }
  [[nodiscard]] size_t lens_workspace_size(const Points& points) const {
    return result_of<size_t>(healfft_lens_workspace_size, get(), points.get());
  }

  // This plan has the pixels and spin 1, and `points` are those of the sky's plan.
  void lens_points(healfft_stream stream, const void* potentials, Points& points, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_lens_points(stream, get(), potentials, points.get(), &raw));
  }
  void deflect_derivative(healfft_stream stream, const void* deflection, const void* step, void* motion,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_deflect_derivative(stream, get(), deflection, step, motion, &raw));
  }
  void deflect_derivative_adjoint(healfft_stream stream, const void* deflection, const void* motion, void* step,
                                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_deflect_derivative_adjoint(stream, get(), deflection, motion, step, &raw));
  }
  void shift_spin(healfft_stream stream, int32_t shift, const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_shift_spin(stream, get(), shift, in, out, &raw));
  }
  void rotate_alm_derivative(healfft_stream stream, double x, double y, double z, const void* in, void* out,
                             const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm_derivative(stream, get(), x, y, z, in, out, &raw));
  }
  // These two have no form for host data, which rotate_alm serves.
  void rotate_alm_indirect(healfft_stream stream, const double* psi, const double* theta, const double* phi,
                           const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm_indirect(stream, get(), psi, theta, phi, in, out, &raw));
  }
  void rotate_alm_indirect_adjoint(healfft_stream stream, const double* psi, const double* theta, const double* phi,
                                   const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm_indirect_adjoint(stream, get(), psi, theta, phi, in, out, &raw));
  }

  void lens_points(ConstArray potentials, Points& points, const Call& call = {}) const {
    check_array("potentials", potentials, shapes().alm);
    lens_points(nullptr, potentials.data, points, on_host(call));
  }
  void deflect_derivative(ConstArray deflection, ConstArray step, Array motion, const Call& call = {}) const {
    check_array("deflection", deflection, real_maps(2));
    check_array("step", step, real_maps(2), call.batch, call.in_stride);
    check_array("motion", motion, real_maps(3), call.batch, call.out_stride);
    deflect_derivative(nullptr, deflection.data, step.data, motion.data, on_host(call));
  }
  void deflect_derivative_adjoint(ConstArray deflection, ConstArray motion, Array step, const Call& call = {}) const {
    check_array("deflection", deflection, real_maps(2));
    check_array("motion", motion, real_maps(3), call.batch, call.in_stride);
    check_array("step", step, real_maps(2), call.batch, call.out_stride);
    deflect_derivative_adjoint(nullptr, deflection.data, motion.data, step.data, on_host(call));
  }
  void shift_spin(int32_t shift, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    shift_spin(nullptr, shift, in.data, out.data, on_host(call));
  }
  void rotate_alm_derivative(double x, double y, double z, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    rotate_alm_derivative(nullptr, x, y, z, in.data, out.data, on_host(call));
  }

 private:
  [[nodiscard]] Shape real_maps(int64_t count) const { return shapes().maps.factors().times(count); }
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
