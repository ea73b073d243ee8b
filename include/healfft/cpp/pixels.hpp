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

// A list of points to read, and one to write. Like a Call's spans, they are in the memory of the call's other arrays.
using Positions = detail::PositionSpans<const void>;
using PositionsOut = detail::PositionSpans<void>;

// What Plan::fit_dipole and its relatives fit, and to which pixels.
struct DipoleFit {
  int32_t degree = 1;
  double cut = 0;
  double missing_value = HEALFFT_UNSEEN;
};

namespace detail {

class PixelOperations : public SpectraOperations {
 public:
  using SpectraOperations::SpectraOperations;

  [[nodiscard]] size_t interpolate_workspace_size(int64_t count, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_interpolate_workspace_size, get(), count, &raw);
  }
  [[nodiscard]] size_t dipole_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_dipole_workspace_size, get(), &raw);
  }

  void find_pixels(healfft_stream stream, const Positions& at, int64_t* pixels, int64_t* first_bad = nullptr,
                   const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_find_pixels(stream, get(), at.coordinates, at.precision, at.count, at.first, at.second, at.third,
                              pixels, first_bad, &raw));
  }
  void pixel_positions(healfft_stream stream, const int64_t* pixels, const PositionsOut& at,
                       int64_t* first_bad = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_pixel_positions(stream, get(), at.coordinates, at.precision, at.count, pixels, at.first, at.second,
                                  at.third, first_bad, &raw));
  }
  void interpolate(healfft_stream stream, int32_t interpolation, const Positions& at, const void* maps, void* values,
                   int64_t* first_bad = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_interpolate(stream, get(), interpolation, at.coordinates, at.precision, at.count, at.first, at.second,
                              at.third, maps, values, first_bad, &raw));
  }
  void interpolate_adjoint(healfft_stream stream, int32_t interpolation, const Positions& at, const void* values,
                           void* maps, int64_t* first_bad = nullptr, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_interpolate_adjoint(stream, get(), interpolation, at.coordinates, at.precision, at.count, at.first,
                                      at.second, at.third, values, maps, first_bad, &raw));
  }
  void rotate_map(healfft_stream stream, std::span<const double, 9> matrix, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_map(stream, get(), matrix.data(), in, out, &raw));
  }
  void rotate_map_adjoint(healfft_stream stream, std::span<const double, 9> matrix, const void* in, void* out,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_map_adjoint(stream, get(), matrix.data(), in, out, &raw));
  }
  void rotate_values(healfft_stream stream, int32_t spin, int64_t count, const void* angles, const void* in, void* out,
                     const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_values(stream, get(), spin, count, angles, in, out, &raw));
  }
  void resize_map(healfft_stream stream, int64_t in_nside, int32_t in_ordering, int32_t missing, double power,
                  const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_resize_map(stream, get(), in_nside, in_ordering, missing, power, in, out, &raw));
  }
  void fit_dipole(healfft_stream stream, const DipoleFit& what, const void* maps, double* fit,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_fit_dipole(stream, get(), what.degree, what.cut, what.missing_value, maps, fit, &raw));
  }
  void remove_dipole(healfft_stream stream, const DipoleFit& what, const void* in, void* out, double* fit = nullptr,
                     const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_remove_dipole(stream, get(), what.degree, what.cut, what.missing_value, in, out, fit, &raw));
  }
  void fit_dipole_adjoint(healfft_stream stream, const DipoleFit& what, const double* fit, void* maps,
                          const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_fit_dipole_adjoint(stream, get(), what.degree, what.cut, fit, maps, &raw));
  }
  void remove_dipole_adjoint(healfft_stream stream, const DipoleFit& what, const void* in, void* out,
                             const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_remove_dipole_adjoint(stream, get(), what.degree, what.cut, in, out, &raw));
  }

  void find_pixels(const Positions& at, std::span<int64_t> pixels, const Call& call = {}) const {
    check_count("pixels", pixels.size(), {{}, at.count});
    find_pixels(nullptr, at, pixels.data(), nullptr, on_host(call));
  }
  // `pixels` may be empty, for those from 0 on.
  void pixel_positions(std::span<const int64_t> pixels, const PositionsOut& at, const Call& call = {}) const {
    if (!pixels.empty()) check_count("pixels", pixels.size(), {{}, at.count});
    pixel_positions(nullptr, pixels.empty() ? nullptr : pixels.data(), at, nullptr, on_host(call));
  }
  void interpolate(int32_t interpolation, const Positions& at, ConstArray maps, Array values,
                   const Call& call = {}) const {
    check_host_arrays(maps, shapes().maps, values, per_component(at.count), call);
    interpolate(nullptr, interpolation, at, maps.data, values.data, nullptr, on_host(call));
  }
  // `values` may be {}, for ones.
  void interpolate_adjoint(int32_t interpolation, const Positions& at, ConstArray values, Array maps,
                           const Call& call = {}) const {
    check_host_arrays(values, values.data ? per_component(at.count) : Shape{}, maps, shapes().maps, call);
    interpolate_adjoint(nullptr, interpolation, at, values.data, maps.data, nullptr, on_host(call));
  }
  void rotate_map(std::span<const double, 9> matrix, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    rotate_map(nullptr, matrix, in.data, out.data, on_host(call));
  }
  void rotate_map_adjoint(std::span<const double, 9> matrix, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    rotate_map_adjoint(nullptr, matrix, in.data, out.data, on_host(call));
  }
  void rotate_values(int32_t spin, ConstArray angles, ConstArray in, Array out, const Call& call = {}) const {
    const bool single = desc().precision == HEALFFT_F32;
    const Shape values{{single, true}, angles.size};
    check_array("angles", angles, values.factors());
    check_host_arrays(in, values, out, values, call);
    rotate_values(nullptr, spin, angles.size, angles.data, in.data, out.data, on_host(call));
  }
  void resize_map(int64_t in_nside, int32_t in_ordering, int32_t missing, double power, ConstArray in, Array out,
                  const Call& call = {}) const {
    check_host_arrays(in, per_component(pixel_count(in_nside)), out, shapes().maps, call);
    resize_map(nullptr, in_nside, in_ordering, missing, power, in.data, out.data, on_host(call));
  }
  void fit_dipole(const DipoleFit& what, ConstArray maps, std::span<double> fit, const Call& call = {}) const {
    check_host_arrays(maps, shapes().maps, fit, dipole_shape(), call);
    fit_dipole(nullptr, what, maps.data, fit.data(), on_host(call));
  }
  void remove_dipole(const DipoleFit& what, ConstArray in, Array out, std::span<double> fit = {},
                     const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    if (!fit.empty()) check_count("fit", fit.size(), dipole_shape(), call.batch);
    remove_dipole(nullptr, what, in.data, out.data, fit.empty() ? nullptr : fit.data(), on_host(call));
  }
  void fit_dipole_adjoint(const DipoleFit& what, std::span<const double> fit, Array maps, const Call& call = {}) const {
    check_host_arrays(fit, dipole_shape(), maps, shapes().maps, call);
    fit_dipole_adjoint(nullptr, what, fit.data(), maps.data, on_host(call));
  }
  void remove_dipole_adjoint(const DipoleFit& what, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    remove_dipole_adjoint(nullptr, what, in.data, out.data, on_host(call));
  }

  [[nodiscard]] size_t apodize_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return result_of<size_t>(healfft_apodize_workspace_size, get(), &raw);
  }
  void apodize(healfft_stream stream, int32_t taper, double radius, const void* in, void* out,
               const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_apodize(stream, get(), taper, radius, in, out, &raw));
  }
  void apodize(int32_t taper, double radius, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes().maps, out, shapes().maps, call);
    apodize(nullptr, taper, radius, in.data, out.data, on_host(call));
  }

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
