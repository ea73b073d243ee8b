// Views of host arrays, and the checks of their types and sizes.
#ifndef HEALFFT_CPP_ARRAYS_HPP
#define HEALFFT_CPP_ARRAYS_HPP

#include <healfft/cpp/errors.hpp>

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <utility>

namespace healfft::inline api {

namespace detail {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;
template <class T>
concept Complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

struct ElementType {
  bool single = false;
  bool complex = false;

  template <class T>
  static constexpr ElementType of() {
    return {std::same_as<T, float> || std::same_as<T, std::complex<float>>, Complex<T>};
  }
  [[nodiscard]] std::string name() const {
    const std::string real = single ? "float" : "double";
    return complex ? "std::complex<" + real + ">" : real;
  }
  bool operator==(const ElementType&) const = default;
};

// One batch item, all components.
struct Shape {
  static constexpr int64_t kMissing = -1;  // The plan has no such array, which is left for the C API to refuse.

  ElementType type;
  int64_t count = kMissing;
  int64_t components = 1;

  // As the library gives it, for a description that it has accepted.
  static Shape of(const healfft_plan_desc& desc, int32_t array, bool single) {
    healfft_shape shape{};
    const healfft_status status = healfft_array_shape(&desc, array, &shape);
    if (status == HEALFFT_ERROR_INVALID_ARGUMENT) return {};
    check(status);
    return {{single, shape.reals_per_element == 2},
            shape.components * std::max<int64_t>(shape.rows, 1) * shape.columns,
            shape.components};
  }

  [[nodiscard]] size_t size() const noexcept { return count == kMissing ? 0 : static_cast<size_t>(count); }
  [[nodiscard]] Shape times(int64_t n) const { return count == kMissing ? *this : Shape{type, count * n}; }
  // A real for each element of one component, or of all.
  [[nodiscard]] Shape factors(bool per_component = false) const {
    return {{type.single, false}, count == kMissing || per_component ? count : count / components};
  }
};

// A span that remembers its element type at run time, since a plan's precision is not part of its C++ type.
template <class Void>
struct TypedSpan {
  Void* data = nullptr;
  int64_t size = 0;
  ElementType type;

  TypedSpan() = default;
  template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
    requires(Real<T> || Complex<T>) && std::convertible_to<decltype(std::ranges::data(std::declval<Range&>())), Void*>
  TypedSpan(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): a TypedSpan is not a range
      : data(std::ranges::data(range)), size(std::ranges::ssize(range)), type(ElementType::of<T>()) {}
};

// A packed array must fit exactly, which catches a wrong nside or lmax; a strided one may be longer.
template <class Void>
void check_array(const std::string& name, TypedSpan<Void> array, Shape item, int64_t batch = 1, int64_t stride = 0) {
  if (item.count == Shape::kMissing) return;
  if (array.type != item.type) refuse(name + " holds " + array.type.name() + "; the plan needs " + item.type.name());
  if (batch <= 0 || stride < 0) return;  // Nothing runs, or the C API refuses the call.
  const bool fits = stride == 0 ? array.size % batch == 0 && array.size / batch == item.count
                                : array.size >= item.count && (array.size - item.count) / stride >= batch - 1;
  if (fits) return;
  refuse(name + " has " + std::to_string(array.size) + " elements; the call needs " + std::to_string(batch) + " x " +
         std::to_string(item.count) + (stride == 0 ? "" : " at stride " + std::to_string(stride)));
}

// For an array whose element type the compiler has checked.
inline void check_count(const std::string& name, size_t size, Shape item, int64_t batch = 1, int64_t stride = 0) {
  TypedSpan<const void> array;
  array.size = static_cast<int64_t>(size);
  check_array(name, array, {array.type, item.count}, batch, stride);
}

}  // namespace detail

/**
 * A view of an input array. It converts from any contiguous range of `float`, `double` or their `std::complex`, such as
 * a `std::vector`, a `std::array` or a `std::span`. `{}` means no array.
 */
using ConstArray = detail::TypedSpan<const void>;

/** A view of an output array. It converts from the same ranges as ConstArray, if they can be written. */
using Array = detail::TypedSpan<void>;

}  // namespace healfft::inline api

#endif
