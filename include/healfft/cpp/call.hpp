// The options of one call, and the set of points that it may name.
#ifndef HEALFFT_CPP_CALL_HPP
#define HEALFFT_CPP_CALL_HPP

#include <healfft/cpp/arrays.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

namespace healfft::inline api {

class Points;

/**
 * The options of one call: a healfft_call with its defaults, for designated initialisers such as `{.iterations = 3}`.
 *
 * The workspace and the factors are in the same memory as the call's other arrays. For GPU memory, make a `std::span`
 * from the device pointer and a count. These headers never read through it.
 */
struct Call {
  /** Any of the flags that the operation takes, such as #HEALFFT_ACCUMULATE. */
  uint32_t flags = 0;
  /** The number of items to process. */
  int64_t batch = 1;
  /** The elements from the start of one input item to the start of the next, or 0 for no gaps. */
  int64_t in_stride = 0;
  /** The same for the output. */
  int64_t out_stride = 0;
  /** The number of steps that refine an analysis or its adjoint. */
  int64_t iterations = 0;
  /** Scratch space in the plan's memory. With none, the call allocates its own. */
  std::span<std::byte> workspace = {};
  /**
   * One real number for each pixel or point, or that many for each component with #HEALFFT_PIXEL_FACTORS_PER_COMPONENT.
   */
  ConstArray pixel_factors = {};
  /** `lmax + 1` factors, or that many for each component with #HEALFFT_L_FACTORS_PER_COMPONENT. */
  std::span<const double> l_factors = {};
  /** The points at which a plan for points transforms. */
  const Points* points = nullptr;
};

namespace detail {
class Transforms;
inline healfft_call unchecked(const Call& call);
}  // namespace detail

/**
 * A set of points, from Plan::create_points(). It can be moved but not copied. It is freed on the stream that created
 * it, and must be destroyed before its plan.
 *
 * @code
 * healfft_plan_desc desc = healfft_points_desc(1, 1e-10);  // lmax, tolerance
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * const healfft::Plan plan(desc);
 *
 * healfft::Points points = plan.create_points(2);
 * points.set(std::vector{0.5, 1.0, 2.0, 4.0});  // theta and phi of each
 *
 * const std::vector<std::complex<double>> alm{0, std::sqrt(4 * std::acos(-1) / 3), 0};  // cos(theta)
 * std::vector<double> values(plan.forward_in_count(points));
 * plan.inverse(alm, values, {.points = &points});
 * assert(std::abs(values[1] - std::cos(2.0)) < 1e-9);
 * @endcode
 */
class Points {
 public:
  /** Returns the C handle. It is null after a move, and every operation then throws. */
  [[nodiscard]] healfft_points* get() const noexcept { return handle_.get(); }

  /** Returns the number of points. */
  [[nodiscard]] size_t size() const noexcept { return size_; }

  /** Fills the set on a stream, as healfft_points_set() does. `T` is `float` or `double`. */
  template <detail::Real T>
  void set(healfft_stream stream, const T* positions, const std::type_identity_t<T>* rotations = nullptr,
           const Call& call = {}) {
    fill(stream, std::same_as<T, float>, positions, rotations, call);
  }

  /**
   * Fills the set from host arrays, as healfft_points_set() does. It throws if a point is bad, unless the call has
   * #HEALFFT_UNCHECKED_POINTS.
   *
   * @param positions `2 * size()` floats or doubles: the colatitude and the longitude of each point.
   * @param rotations `size()` numbers of the same type, or `{}`.
   */
  void set(ConstArray positions, ConstArray rotations = {}, Call call = {}) {
    const detail::Shape angles{{positions.type.single, false}, static_cast<int64_t>(size_)};
    detail::check_array("positions", positions, angles.times(2));
    if (rotations.data) detail::check_array("rotations", rotations, angles);
    call.flags |= HEALFFT_HOST_ARRAYS;
    fill(nullptr, positions.type.single, positions.data, rotations.data, call);
  }

  /**
   * Declares that the set's memory holds a copy of a filled set, as healfft_points_restore() does.
   *
   * @param format What Plan::points_format() returned for the plan that filled the original.
   */
  void restore(int64_t format) { healfft::check(healfft_points_restore(get(), format)); }

  /** Waits for the stream, and throws if a point is bad, as healfft_points_check() does. */
  void check(healfft_stream stream = nullptr) const { healfft::check(healfft_points_check(stream, get())); }

 private:
  friend class detail::Transforms;

  struct Destroy {
    healfft_stream stream;
    void operator()(healfft_points* points) const noexcept { healfft_points_destroy(stream, points); }
  };

  Points(healfft_stream stream, healfft_points* points, size_t size) : handle_(points, Destroy{stream}), size_(size) {}

  void fill(healfft_stream stream, bool single, const void* positions, const void* rotations, const Call& call) {
    const healfft_call raw = detail::unchecked(call);
    healfft::check(healfft_points_set(stream, get(), single ? HEALFFT_F32 : HEALFFT_F64, positions, rotations, &raw));
  }

  std::unique_ptr<healfft_points, Destroy> handle_;
  size_t size_;
};

inline healfft_call detail::unchecked(const Call& call) {
  healfft_call raw = healfft_default_call();
  raw.flags = call.flags;
  raw.batch = call.batch;
  raw.in_stride = call.in_stride;
  raw.out_stride = call.out_stride;
  raw.iterations = call.iterations;
  raw.workspace = call.workspace.data();
  raw.workspace_bytes = call.workspace.size();
  raw.pixel_factors = call.pixel_factors.data;
  raw.l_factors = call.l_factors.data();
  raw.points = call.points != nullptr ? call.points->get() : nullptr;
  return raw;
}

}  // namespace healfft::inline api

#endif
