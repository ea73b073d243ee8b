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

// healfft_call with its defaults, for designated initialisers: plan.forward(map, alm, {.iterations = 3}).
// The spans are in the same memory as the call's other arrays; this header reads only their addresses and sizes.
struct Call {
  uint32_t flags = 0;
  int64_t batch = 1;
  int64_t in_stride = 0;
  int64_t out_stride = 0;
  int64_t iterations = 0;
  std::span<std::byte> workspace = {};
  ConstArray pixel_factors = {};
  std::span<const double> l_factors = {};
  const Points* points = nullptr;
};

namespace detail {
class Transforms;
inline healfft_call unchecked(const Call& call);
}  // namespace detail

// A set of points, from Plan::create_points. It must go before that plan does, and is freed on the stream that made it.
class Points {
 public:
  // NULL after a move, and then every call throws.
  [[nodiscard]] healfft_points* get() const noexcept { return handle_.get(); }
  [[nodiscard]] size_t size() const noexcept { return size_; }

  // `positions` is theta and phi for each point. `rotations` may be null or {}.
  template <detail::Real T>
  void set(healfft_stream stream, const T* positions, const std::type_identity_t<T>* rotations = nullptr,
           const Call& call = {}) {
    fill(stream, std::same_as<T, float>, positions, rotations, call);
  }
  void set(ConstArray positions, ConstArray rotations = {}, Call call = {}) {
    const detail::Shape angles{{positions.type.single, false}, static_cast<int64_t>(size_)};
    detail::check_array("positions", positions, angles.times(2));
    if (rotations.data) detail::check_array("rotations", rotations, angles);
    call.flags |= HEALFFT_HOST_ARRAYS;
    fill(nullptr, positions.type.single, positions.data, rotations.data, call);
  }
  // For a set whose memory holds a copy of a filled one. `format` is the points_format() of that one's plan.
  void restore(int64_t format) { healfft::check(healfft_points_restore(get(), format)); }
  // Waits for the stream, and throws if a point is bad.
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
