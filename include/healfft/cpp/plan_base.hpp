// What every operation of a Plan shares: its handle, description, shapes and memory.
#ifndef HEALFFT_CPP_PLAN_BASE_HPP
#define HEALFFT_CPP_PLAN_BASE_HPP

#include <healfft/cpp/call.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace healfft::inline api {

namespace detail {

struct Shapes {
  explicit Shapes(const healfft_plan_desc& desc) {
    const bool single = desc.precision == HEALFFT_F32;
    input = Shape::of(desc, HEALFFT_ARRAY_FORWARD_IN, single);
    output = Shape::of(desc, HEALFFT_ARRAY_FORWARD_OUT, single);
    maps = Shape::of(desc, HEALFFT_ARRAY_MAPS, single);
    alm = Shape::of(desc, HEALFFT_ARRAY_COEFFICIENTS, single);
    spectra = Shape::of(desc, HEALFFT_ARRAY_SPECTRA, false);
    beam = Shape::of(desc, HEALFFT_ARRAY_BEAM, false);
    ring_statistics = Shape::of(desc, HEALFFT_ARRAY_RING_STATISTICS, false);
    weight_table = Shape::of(desc, HEALFFT_ARRAY_WEIGHT_TABLE, false);
    // A LEGENDRE plan has no maps, but reorders those that its rings would have.
    healfft_plan_desc with_maps = desc;
    if (desc.transform == HEALFFT_TRANSFORM_LEGENDRE) with_maps.transform = HEALFFT_TRANSFORM_NONE;
    reordered = Shape::of(with_maps, HEALFFT_ARRAY_MAPS, single);
  }

  Shape input, output, maps, alm, spectra, beam, ring_statistics, weight_table, reordered;
};

// The fields that an older or newer struct shares with this header's; the rest are zero.
template <class Struct>
Struct known_fields(const Struct& given) {
  Struct known{};
  std::memcpy(&known, &given, std::min<size_t>(given.struct_size, sizeof given));
  known.struct_size = sizeof given;
  return known;
}

// A descriptor that the C API has accepted, with its own copy of the lists and the grid.
// Copies share them and there is no move, so the pointers never dangle.
class OwnedDesc : public healfft_plan_desc {
 public:
  explicit OwnedDesc(const healfft_plan_desc& given) : healfft_plan_desc(known_fields(given)) {
    take_over(rings, ring_count);
    take_over(orders, order_count);
    take_over(ring_weights, 2 * nside);
    if (grid == nullptr) return;
    healfft_grid own = known_fields(*grid);
    for (const double** array : {&own.thetas, &own.phi0s, &own.weights}) take_over(*array, own.ring_count);
    for (const int64_t** array : {&own.lengths, &own.offsets, &own.mmaxes}) take_over(*array, own.ring_count);
    grid = &own;
    take_over(grid, 1);
  }
  OwnedDesc(const OwnedDesc&) = default;
  OwnedDesc& operator=(const OwnedDesc&) = default;

 private:
  template <class T>
  void take_over(const T*& entries, int64_t count) {
    if (entries == nullptr) return;
    const auto copy = std::make_shared<const std::vector<T>>(entries, entries + count);
    copies_->push_back(copy);
    entries = copy->data();
  }

  using Copies = std::vector<std::shared_ptr<const void>>;
  std::shared_ptr<Copies> copies_ = std::make_shared<Copies>();  // Shared, so that moving a Plan cannot throw.
};

struct Free {
  healfft_stream stream = nullptr;
  const healfft_plan* plan = nullptr;
  void operator()(void* memory) const noexcept { healfft_free(stream, plan, memory); }
};

}  // namespace detail

/**
 * An array in a plan's memory, from Plan::allocate(). The host may not be able to read it. It is freed on the stream
 * that allocated it, and must be destroyed before its plan.
 */
template <class T>
using Memory = std::unique_ptr<T, detail::Free>;

namespace detail {

class PlanBase {
 public:
  explicit PlanBase(const healfft_plan_desc& desc)
      : handle_(result_of<healfft_plan*>(healfft_plan_create, &desc)), desc_(desc), shapes_(desc_) {}

  /** @name Handle, sizes and memory */
  /** @{ */

  /** Returns the C handle. It is null after a move, and every operation then throws. */
  [[nodiscard]] const healfft_plan* get() const noexcept { return handle_.get(); }

  /** Returns the plan's description. Its lists and its grid point to copies that last as long as this object. */
  [[nodiscard]] const healfft_plan_desc& desc() const noexcept { return desc_; }

  /**
   * Returns the number of elements in one batch item of the input of `forward`, with all its components. It is 0 for a
   * plan for points.
   */
  [[nodiscard]] size_t forward_in_count() const noexcept { return shapes_.input.size(); }

  /** Returns the number of values that one batch item has at these points, with all its components. */
  [[nodiscard]] size_t forward_in_count(const Points& at) const noexcept {
    return static_cast<size_t>(shapes_.input.components) * at.size();
  }

  /** Returns the number of elements in one batch item of the output of `forward`, with all its components. */
  [[nodiscard]] size_t forward_out_count() const noexcept { return shapes_.output.size(); }

  /** Returns one fact about the plan, as healfft_plan_query() does. */
  [[nodiscard]] int64_t query(int32_t key) const { return result_of<int64_t>(healfft_plan_query, get(), key); }

  /** Returns #HEALFFT_BACKEND_CUDA or #HEALFFT_BACKEND_CPU: the back end that the plan runs on. */
  [[nodiscard]] int32_t backend() const { return static_cast<int32_t>(query(HEALFFT_QUERY_BACKEND)); }

  /**
   * Allocates `count` elements in the plan's memory, as healfft_allocate() does. They are not initialised.
   *
   * @code
   * healfft_plan_desc desc = healfft_sht_desc(1, 0);
   * desc.backend = HEALFFT_BACKEND_AUTO;
   * const healfft::Plan plan(desc);
   *
   * const auto alm = plan.allocate<std::complex<double>>(plan.forward_out_count());
   * const auto map = plan.allocate<double>(plan.forward_in_count());
   * const std::complex<double> monopole = std::sqrt(4 * std::acos(-1));
   * plan.copy(nullptr, &monopole, alm.get(), 1);
   * plan.inverse(nullptr, alm.get(), map.get());  // the form with a stream
   *
   * double first_pixel = 0;
   * plan.copy(nullptr, map.get(), &first_pixel, 1);
   * assert(std::abs(first_pixel - 1) < 1e-13);
   * @endcode
   */
  template <class T>
  [[nodiscard]] Memory<T> allocate(size_t count, healfft_stream stream = nullptr) const {
    if (count > SIZE_MAX / sizeof(T)) refuse("count = " + std::to_string(count) + " is larger than any memory");
    void* memory = result_of<void*>(healfft_allocate, stream, get(), count * sizeof(T));
    return {static_cast<T*>(memory), Free{stream, get()}};
  }

  /** Copies `count` elements, not bytes, as healfft_copy() does. It returns when they have arrived. */
  template <class T>
  void copy(healfft_stream stream, const T* in, T* out, size_t count) const {
    check(healfft_copy(stream, get(), in, out, count * sizeof(T)));
  }

  /** Copies and converts numbers from the host into the plan's memory, as healfft_convert() does. */
  void convert(healfft_stream stream, const healfft_host_array& in, void* out) const {
    check(healfft_convert(stream, get(), &in, out));
  }

  /** Copies and converts numbers from the plan's memory to the host, as healfft_convert_back() does. */
  void convert_back(healfft_stream stream, const void* in, const healfft_host_array& out) const {
    check(healfft_convert_back(stream, get(), in, &out));
  }

  /** Waits until all work on the stream is done, as healfft_wait() does. */
  void wait(healfft_stream stream = nullptr) const { check(healfft_wait(stream, get())); }

  /** @} */

 protected:
  [[nodiscard]] const Shapes& shapes() const noexcept { return shapes_; }

  // Forward's input in this call.
  [[nodiscard]] Shape input_of(const Call& call) const {
    Shape input = shapes_.input;
    if (desc_.transform == HEALFFT_TRANSFORM_ROTATION) return {};
    if (desc_.transform != HEALFFT_TRANSFORM_POINTS) return input;
    if (call.points == nullptr) return {};
    input.count = static_cast<int64_t>(forward_in_count(*call.points));
    return input;
  }

  static Call on_host(Call call) {
    call.flags |= HEALFFT_HOST_ARRAYS;
    return call;
  }

  static void check_host_arrays(ConstArray in, Shape in_item, Array out, Shape out_item, const Call& call) {
    check_array("in", in, in_item, call.batch, call.in_stride);
    check_array("out", out, out_item, call.batch, call.out_stride);
  }

  // Factors that the transform does not take are left for the C API to refuse.
  void check_factors(const Call& call) const {
    if (call.pixel_factors.data) {
      const Shape maps = call.points != nullptr ? input_of(call) : shapes_.maps;
      check_array("pixel_factors", call.pixel_factors,
                  maps.factors((call.flags & HEALFFT_PIXEL_FACTORS_PER_COMPONENT) != 0));
    }
    if (call.l_factors.data()) check_count("l_factors", call.l_factors.size(), degree_factors(call));
  }
  [[nodiscard]] Shape degree_factors(const Call& call) const {
    return shapes_.beam.factors((call.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0);
  }

  [[nodiscard]] healfft_call to_c(const Call& call) const {
    check_factors(call);
    return unchecked(call);
  }

 private:
  struct Destroy {
    void operator()(healfft_plan* plan) const noexcept { healfft_plan_destroy(plan); }
  };

  std::unique_ptr<healfft_plan, Destroy> handle_;
  OwnedDesc desc_;  // after the handle, whose creation checks the lists
  Shapes shapes_;
};

}  // namespace detail

}  // namespace healfft::inline api

#endif
