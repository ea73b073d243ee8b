// A Plan's functions of pixels: finding, interpolating, resizing, dipoles and tapers.
#ifndef HEALFFT_CPP_PIXELS_HPP
#define HEALFFT_CPP_PIXELS_HPP

#include <healfft/cpp/geometry.hpp>
#include <healfft/cpp/spectra.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>

namespace healfft::inline api {

namespace detail {

template <class Void>
struct PositionSpans {
  // A range for each coordinate, or one that holds them all, point by point.
  PositionSpans(int32_t kind, TypedSpan<Void> given, TypedSpan<Void> next = {}, TypedSpan<Void> last = {})
      : coordinates(kind),
        precision(given.type.single ? HEALFFT_F32 : HEALFFT_F64),
        first(given.data),
        second(next.data),
        third(last.data) {
    if (kind == HEALFFT_COORDINATES_PIXEL) refuse("coordinates = PIXEL needs a range of int64_t");
    const int64_t each = second != nullptr ? 1 : kind == HEALFFT_COORDINATES_VECTOR ? 3 : 2;
    count = given.size / each;
    const Shape shape{{given.type.single, false}, count};
    check_array("first", given, shape.times(each));
    if (second != nullptr) check_array("second", next, shape);
    if (third != nullptr) check_array("third", last, shape);
  }
  explicit PositionSpans(std::span<const int64_t> pixels)
    requires std::is_const_v<Void>
      : count(std::ssize(pixels)), first(pixels.data()) {}

  int32_t coordinates = HEALFFT_COORDINATES_PIXEL;
  int32_t precision = HEALFFT_F64;
  int64_t count = 0;
  Void* first = nullptr;
  Void* second = nullptr;
  Void* third = nullptr;
};

}  // namespace detail

/**
 * A list of points for Plan::find_pixels() and Plan::interpolate(). It is a view, so its ranges must outlive it. They
 * are in the same memory as the call's other arrays.
 *
 * Construct it from one of the `HEALFFT_COORDINATES_` constants and ranges of floats or doubles. Pass one range for
 * each coordinate, or a single range that holds them all, point by point. The constructor checks that their types and
 * sizes agree. For a list of pixel numbers, construct it from a range of `int64_t` alone. Its member `count` is the
 * number of points.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 0);
 * desc.transform = HEALFFT_TRANSFORM_NONE;
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * const healfft::Plan plan(desc);
 *
 * const std::vector<double> ra{10, 350}, dec{89, -89};
 * const healfft::Positions stars(HEALFFT_COORDINATES_LON_LAT, ra, dec);
 * std::vector<int64_t> pixels(2);
 * plan.find_pixels(stars, pixels);
 * assert(pixels[0] == 0 && pixels[1] == 47);
 * @endcode
 */
using Positions = detail::PositionSpans<const void>;

/**
 * A list of points for Plan::pixel_positions() to write. Construct it like Positions, from ranges that can be written.
 */
using PositionsOut = detail::PositionSpans<void>;

/** What Plan::fit_dipole() and its relatives fit, and to which pixels. These are arguments of healfft_fit_dipole(). */
struct DipoleFit {
  /** 1 for a monopole and a dipole, or 0 for a monopole alone. */
  int32_t degree = 1;
  /** The fit leaves out the pixels that are nearer to the equator than this, in radians. */
  double cut = 0;
  /** The value that marks a missing pixel. The adjoints ignore it. */
  double missing_value = HEALFFT_UNSEEN;
};

namespace detail {

class PixelOperations : public SpectraOperations {
 public:
  using SpectraOperations::SpectraOperations;

  /** @name Pixels and masks */
  /** @{ */

  /**
   * Finds the pixel that holds each point, as healfft_find_pixels() does. `pixels` has `at.count` elements. A bad point
   * throws.
   */
  void find_pixels(const Positions& at, std::span<int64_t> pixels, const Call& call = {}) const {
    check_count("pixels", pixels.size(), {{}, at.count});
    find_pixels(nullptr, at, pixels.data(), nullptr, on_host(call));
  }

  /** Calls healfft_find_pixels() on a stream. */
  void find_pixels(healfft_stream stream, const Positions& at, int64_t* pixels, int64_t* first_bad = nullptr,
                   const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_find_pixels(stream, get(), at.coordinates, at.precision, at.count, at.first, at.second, at.third,
                              pixels, first_bad, &raw));
  }

  /**
   * Writes the centre of each pixel to `at`, as healfft_pixel_positions() does. `pixels` has `at.count` elements, or is
   * empty for the pixels from 0 on.
   */
  void pixel_positions(std::span<const int64_t> pixels, const PositionsOut& at, const Call& call = {}) const {
    if (!pixels.empty()) check_count("pixels", pixels.size(), {{}, at.count});
    pixel_positions(nullptr, pixels.empty() ? nullptr : pixels.data(), at, nullptr, on_host(call));
  }

  /** Calls healfft_pixel_positions() on a stream. `pixels` may be null. */
  void pixel_positions(healfft_stream stream, const int64_t* pixels, const PositionsOut& at,
                       int64_t* first_bad = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_pixel_positions(stream, get(), at.coordinates, at.precision, at.count, pixels, at.first, at.second,
                                  at.third, first_bad, &raw));
  }

  /**
   * Reads maps at points, as healfft_interpolate() does. `maps` is `[components][pixels]`, and `values` is
   * `[components][at.count]`, of the same type. A bad point throws.
   */
  void interpolate(int32_t interpolation, const Positions& at, ConstArray maps, Array values,
                   const Call& call = {}) const {
    check_host_arrays(maps, shapes().maps, values, per_component(at.count), call);
    interpolate(nullptr, interpolation, at, maps.data, values.data, nullptr, on_host(call));
  }

  /** Calls healfft_interpolate() on a stream. */
  void interpolate(healfft_stream stream, int32_t interpolation, const Positions& at, const void* maps, void* values,
                   int64_t* first_bad = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_interpolate(stream, get(), interpolation, at.coordinates, at.precision, at.count, at.first, at.second,
                              at.third, maps, values, first_bad, &raw));
  }

  /**
   * Spreads values at points onto maps, as healfft_interpolate_adjoint() does. The arrays are those of `interpolate`.
   * Pass `{}` as `values` to count the points.
   */
  void interpolate_adjoint(int32_t interpolation, const Positions& at, ConstArray values, Array maps,
                           const Call& call = {}) const {
    check_host_arrays(values, values.data ? per_component(at.count) : Shape{}, maps, shapes().maps, call);
    interpolate_adjoint(nullptr, interpolation, at, values.data, maps.data, nullptr, on_host(call));
  }

  /** Calls healfft_interpolate_adjoint() on a stream. `values` may be null. */
  void interpolate_adjoint(healfft_stream stream, int32_t interpolation, const Positions& at, const void* values,
                           void* maps, int64_t* first_bad = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_interpolate_adjoint(stream, get(), interpolation, at.coordinates, at.precision, at.count, at.first,
                                      at.second, at.third, values, maps, first_bad, &raw));
  }

  /**
   * Rotates maps by interpolation, as healfft_rotate_map() does. `matrix` is by rows, and both arrays are
   * `[components][pixels]`.
   */
  void rotate_map(std::span<const double, 9> matrix, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    rotate_map(nullptr, matrix, in.data, out.data, on_host(call));
  }

  /** Calls healfft_rotate_map() on a stream. `matrix` is in host memory. */
  void rotate_map(healfft_stream stream, std::span<const double, 9> matrix, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_map(stream, get(), matrix.data(), in, out, &raw));
  }

  /** The adjoint of `rotate_map`, as in healfft_rotate_map_adjoint(). It takes the same arrays. */
  void rotate_map_adjoint(std::span<const double, 9> matrix, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    rotate_map_adjoint(nullptr, matrix, in.data, out.data, on_host(call));
  }

  /** Calls healfft_rotate_map_adjoint() on a stream. `matrix` is in host memory. */
  void rotate_map_adjoint(healfft_stream stream, std::span<const double, 9> matrix, const void* in, void* out,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_map_adjoint(stream, get(), matrix.data(), in, out, &raw));
  }

  /**
   * Multiplies complex numbers by `exp(i spin angle)`, as healfft_rotate_values() does. `angles` holds real numbers.
   * `in` and `out` hold as many complex ones, and may be the same array.
   */
  void rotate_values(int32_t spin, ConstArray angles, ConstArray in, Array out, const Call& call = {}) const {
    const bool single = desc().precision == HEALFFT_F32;
    const Shape values{{single, true}, angles.size};
    check_array("angles", angles, values.factors());
    check_host_arrays(in, values, out, values, call);
    rotate_values(nullptr, spin, angles.size, angles.data, in.data, out.data, on_host(call));
  }

  /** Calls healfft_rotate_values() on a stream. */
  void rotate_values(healfft_stream stream, int32_t spin, int64_t count, const void* angles, const void* in, void* out,
                     const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_values(stream, get(), spin, count, angles, in, out, &raw));
  }

  /**
   * Changes the nside and the ordering of maps, as healfft_resize_map() does. `in` is `[components][12 in_nside^2]`,
   * and `out` is `[components][pixels]`.
   */
  void resize_map(int64_t in_nside, int32_t in_ordering, int32_t missing, double power, ConstArray in, Array out,
                  const Call& call = {}) const {
    check_host_arrays(in, per_component(pixel_count(in_nside)), out, shapes().maps, call);
    resize_map(nullptr, in_nside, in_ordering, missing, power, in.data, out.data, on_host(call));
  }

  /** Calls healfft_resize_map() on a stream. */
  void resize_map(healfft_stream stream, int64_t in_nside, int32_t in_ordering, int32_t missing, double power,
                  const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_resize_map(stream, get(), in_nside, in_ordering, missing, power, in, out, &raw));
  }

  /**
   * Fits a monopole and a dipole, as healfft_fit_dipole() does. `maps` is `[components][pixels]`, and `fit` is
   * `[components][4]`.
   */
  void fit_dipole(const DipoleFit& what, ConstArray maps, std::span<double> fit, const Call& call = {}) const {
    check_host_arrays(maps, shapes().maps, fit, dipole_shape(), call);
    fit_dipole(nullptr, what, maps.data, fit.data(), on_host(call));
  }

  /** Calls healfft_fit_dipole() on a stream. */
  void fit_dipole(healfft_stream stream, const DipoleFit& what, const void* maps, double* fit,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_fit_dipole(stream, get(), what.degree, what.cut, what.missing_value, maps, fit, &raw));
  }

  /**
   * Subtracts a monopole and a dipole, as healfft_remove_dipole() does. `in` and `out` are `[components][pixels]`, and
   * may be the same array. `fit` is `[components][4]`, or empty.
   */
  void remove_dipole(const DipoleFit& what, ConstArray in, Array out, std::span<double> fit = {},
                     const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    if (!fit.empty()) check_count("fit", fit.size(), dipole_shape(), call.batch);
    remove_dipole(nullptr, what, in.data, out.data, fit.empty() ? nullptr : fit.data(), on_host(call));
  }

  /** Calls healfft_remove_dipole() on a stream. */
  void remove_dipole(healfft_stream stream, const DipoleFit& what, const void* in, void* out, double* fit = nullptr,
                     const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_remove_dipole(stream, get(), what.degree, what.cut, what.missing_value, in, out, fit, &raw));
  }

  /**
   * The adjoint of `fit_dipole`, as in healfft_fit_dipole_adjoint(). `fit` is `[components][4]`, and `maps` is
   * `[components][pixels]`.
   */
  void fit_dipole_adjoint(const DipoleFit& what, std::span<const double> fit, Array maps, const Call& call = {}) const {
    check_host_arrays(fit, dipole_shape(), maps, shapes().maps, call);
    fit_dipole_adjoint(nullptr, what, fit.data(), maps.data, on_host(call));
  }

  /** Calls healfft_fit_dipole_adjoint() on a stream. */
  void fit_dipole_adjoint(healfft_stream stream, const DipoleFit& what, const double* fit, void* maps,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_fit_dipole_adjoint(stream, get(), what.degree, what.cut, fit, maps, &raw));
  }

  /**
   * The adjoint of `remove_dipole`, as in healfft_remove_dipole_adjoint(). Both arrays are `[components][pixels]`, and
   * may be the same.
   */
  void remove_dipole_adjoint(const DipoleFit& what, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    remove_dipole_adjoint(nullptr, what, in.data, out.data, on_host(call));
  }

  /** Calls healfft_remove_dipole_adjoint() on a stream. */
  void remove_dipole_adjoint(healfft_stream stream, const DipoleFit& what, const void* in, void* out,
                             const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_remove_dipole_adjoint(stream, get(), what.degree, what.cut, in, out, &raw));
  }

  /**
   * Tapers the edges of a mask, as healfft_apodize() does. Both arrays are `[pixels]` real numbers, and may be the
   * same.
   */
  void apodize(int32_t taper, double radius, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    apodize(nullptr, taper, radius, in.data, out.data, on_host(call));
  }

  /** Calls healfft_apodize() on a stream. */
  void apodize(healfft_stream stream, int32_t taper, double radius, const void* in, void* out,
               const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_apodize(stream, get(), taper, radius, in, out, &raw));
  }

  /**
   * Returns the bytes of workspace for `interpolate_adjoint` or `rotate_map_adjoint`, as
   * healfft_interpolate_workspace_size() does.
   */
  [[nodiscard]] size_t interpolate_workspace_size(int64_t count, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_interpolate_workspace_size, get(), count, &raw);
  }

  /** Returns the bytes of workspace for the four operations on dipoles, as healfft_dipole_workspace_size() does. */
  [[nodiscard]] size_t dipole_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_dipole_workspace_size, get(), &raw);
  }

  /** Returns the bytes of workspace for `apodize`, as healfft_apodize_workspace_size() does. */
  [[nodiscard]] size_t apodize_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_apodize_workspace_size, get(), &raw);
  }

  /** @} */

 private:
  // The maps' type and components, with another length.
  [[nodiscard]] Shape per_component(int64_t count) const {
    if (shapes().maps.count == Shape::kMissing) return {};
    return {shapes().maps.type, shapes().maps.components * count};
  }
  [[nodiscard]] Shape dipole_shape() const { return {ElementType::of<double>(), per_component(4).count}; }
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
