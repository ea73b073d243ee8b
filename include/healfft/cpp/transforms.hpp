// A Plan's transforms, with their points, reordering, rotation and solver.
#ifndef HEALFFT_CPP_TRANSFORMS_HPP
#define HEALFFT_CPP_TRANSFORMS_HPP

#include <healfft/cpp/plan_base.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace healfft::inline api {

namespace detail {

class Transforms : public PlanBase {
 public:
  using PlanBase::PlanBase;

  /** @name Transforms, points and rotation */
  /** @{ */

  /** The result of `solve`: one report for each batch item. */
  using Reports = std::vector<healfft_solve_report>;

  /**
   * Creates a set of `count` points, as healfft_points_create() does. Fill it with Points::set() before you use it.
   *
   * @param memory `points_size(count)` bytes of the plan's memory. With none, the set allocates its own.
   */
  [[nodiscard]] Points create_points(int64_t count, healfft_stream stream = nullptr,
                                     std::span<std::byte> memory = {}) const {
    auto* points =
        result_of<healfft_points*>(healfft_points_create, stream, get(), count, memory.data(), memory.size());
    return {stream, points, static_cast<size_t>(count)};
  }

  /** Analysis, as in healfft_forward(). `in` has `forward_in_count()` elements, and `out` has `forward_out_count()`. */
  void forward(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, input_of(call), out, shapes().output, call);
    forward(nullptr, in.data, out.data, on_host(call));
  }

  /** Calls healfft_forward() on a stream. */
  void forward(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_forward, stream, in, out, call);
  }

  /**
   * Synthesis, as in healfft_inverse(). `in` has `forward_out_count()` elements. `out` has `forward_in_count()`, or
   * `forward_in_count(points)` at points.
   */
  void inverse(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().output, out, input_of(call), call);
    inverse(nullptr, in.data, out.data, on_host(call));
  }

  /** Calls healfft_inverse() on a stream. */
  void inverse(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_inverse, stream, in, out, call);
  }

  /** The adjoint of analysis, as in healfft_forward_adjoint(). The arrays are those of `inverse`. */
  void forward_adjoint(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().output, out, input_of(call), call);
    forward_adjoint(nullptr, in.data, out.data, on_host(call));
  }

  /** Calls healfft_forward_adjoint() on a stream. */
  void forward_adjoint(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_forward_adjoint, stream, in, out, call);
  }

  /**
   * The adjoint of synthesis, as in healfft_inverse_adjoint(). `in` has `forward_in_count()` elements, or
   * `forward_in_count(points)` at points. `out` has `forward_out_count()`.
   */
  void inverse_adjoint(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, input_of(call), out, shapes().output, call);
    inverse_adjoint(nullptr, in.data, out.data, on_host(call));
  }

  /** Calls healfft_inverse_adjoint() on a stream. */
  void inverse_adjoint(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_inverse_adjoint, stream, in, out, call);
  }

  /** Converts maps between RING and NESTED order, as healfft_reorder() does. Both arrays are `[components][pixels]`. */
  void reorder(int32_t out_ordering, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().reordered, out, shapes().reordered, call);
    reorder(nullptr, out_ordering, in.data, out.data, on_host(call));
  }

  /** Calls healfft_reorder() on a stream. */
  void reorder(healfft_stream stream, int32_t out_ordering, const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_reorder(stream, get(), out_ordering, in, out, &raw));
  }

  /**
   * Converts maps between any two orderings, as healfft_reorder_between() does. Both arrays are `[components][pixels]`.
   */
  void reorder_between(int32_t in_ordering, int32_t out_ordering, ConstArray in, Array out,
                       const Call& call = {}) const {
    check_host_arrays(in, shapes().reordered, out, shapes().reordered, call);
    reorder_between(nullptr, in_ordering, out_ordering, in.data, out.data, on_host(call));
  }

  /** Calls healfft_reorder_between() on a stream. */
  void reorder_between(healfft_stream stream, int32_t in_ordering, int32_t out_ordering, const void* in, void* out,
                       const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_reorder_between(stream, get(), in_ordering, out_ordering, in, out, &raw));
  }

  /**
   * Moves each pixel along a great circle, as healfft_deflect() does.
   *
   * @param deflection `[2][pixels]` real numbers.
   * @param[out] positions `[pixels][2]`.
   * @param[out] rotations `[pixels]`, or empty.
   */
  void deflect(ConstArray deflection, std::span<double> positions, std::span<double> rotations = {},
               const Call& call = {}) const {
    const Shape angles{ElementType::of<double>(), shapes().maps.factors().count};
    check_array("deflection", deflection, shapes().maps.factors().times(2), call.batch, call.in_stride);
    check_array("positions", Array(positions), angles.times(2), call.batch, call.out_stride);
    if (!rotations.empty()) check_array("rotations", Array(rotations), angles, call.batch);
    deflect(nullptr, deflection.data, positions.data(), rotations.empty() ? nullptr : rotations.data(), on_host(call));
  }

  /** Calls healfft_deflect() on a stream. `rotations` may be null. */
  void deflect(healfft_stream stream, const void* deflection, double* positions, double* rotations,
               const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_deflect(stream, get(), deflection, positions, rotations, &raw));
  }

  /** Rotates coefficients, as healfft_rotate_alm() does. Both arrays are `[components][nalm]`, and may be the same. */
  void rotate_alm(double psi, double theta, double phi, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().alm, out, shapes().alm, call);
    rotate_alm(nullptr, psi, theta, phi, in.data, out.data, on_host(call));
  }

  /** Calls healfft_rotate_alm() on a stream. */
  void rotate_alm(healfft_stream stream, double psi, double theta, double phi, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm(stream, get(), psi, theta, phi, in, out, &raw));
  }

  /**
   * Least-squares analysis, as in healfft_solve(). The arrays are those of `inverse_adjoint`. Returns one report for
   * each batch item.
   */
  Reports solve(ConstArray map, Array alm, const Call& call = {},
                const healfft_solve_options& options = healfft_default_solve_options()) const {
    check_host_arrays(map, input_of(call), alm, shapes().output, call);
    return solve(nullptr, map.data, alm.data, on_host(call), options);
  }

  /** Calls healfft_solve() on a stream, and waits for it. Returns one report for each batch item. */
  Reports solve(healfft_stream stream, const void* map, void* alm, const Call& call = {},
                const healfft_solve_options& options = healfft_default_solve_options()) const {
    const healfft_call raw = to_c(call);
    Reports reports(static_cast<size_t>(std::max<int64_t>(call.batch, 0)));
    check(healfft_solve(stream, get(), map, alm, &raw, &options, reports.data()));
    return reports;
  }

  /** Returns the bytes of workspace for a transform or a rotation, as healfft_workspace_size() does. */
  [[nodiscard]] size_t workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_workspace_size, get(), &raw);
  }

  /** Returns the bytes of workspace for `solve`, as healfft_solve_workspace_size() does. */
  [[nodiscard]] size_t solve_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_solve_workspace_size, get(), &raw);
  }

  /** Returns the bytes that a set of `count` points needs, as healfft_points_size() does. */
  [[nodiscard]] size_t points_size(int64_t count) const {
    size_t bytes = 0;
    check(healfft_points_size(get(), count, &bytes, nullptr));
    return bytes;
  }

  /** Returns the bytes of workspace for filling a set of `count` points, as healfft_points_size() does. */
  [[nodiscard]] size_t points_workspace_size(int64_t count) const {
    return result_of<size_t>(healfft_points_size, get(), count, nullptr);
  }

  /** @} */

 private:
  void apply(decltype(&healfft_forward) op, healfft_stream stream, const void* in, void* out, const Call& call) const {
    const healfft_call raw = to_c(call);
    check(op(stream, get(), in, out, &raw));
  }
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
