// C++20 over the C API: a move-only plan, size-checked host arrays and exceptions. healfft.h states the contract.
#ifndef HEALFFT_HEALFFT_HPP
#define HEALFFT_HEALFFT_HPP

#include <healfft/healfft.h>

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// The inline namespace keeps these names apart from the library's internal ones at link time.
namespace healfft::inline api {

class Error : public std::runtime_error {
 public:
  Error(healfft_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] healfft_status status() const noexcept { return status_; }

 private:
  healfft_status status_;
};

// Throws Error, with this thread's last message, unless a C call succeeded.
inline void check(healfft_status status) {
  if (status != HEALFFT_SUCCESS) throw Error(status, healfft_last_error());
}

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
  [[nodiscard]] int64_t bytes() const { return int64_t{single ? 4 : 8} * (complex ? 2 : 1); }
  [[nodiscard]] std::string name() const {
    const std::string real = single ? "float" : "double";
    return complex ? "std::complex<" + real + ">" : real;
  }
  bool operator==(const ElementType&) const = default;
};

// One batch item, all components.
struct Shape {
  ElementType type;
  int64_t count = 0;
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

[[noreturn]] inline void refuse(const std::string& message) { throw Error(HEALFFT_ERROR_INVALID_ARGUMENT, message); }

// A packed array must fit exactly, which catches a wrong nside or lmax; a strided one may be longer.
template <class Void>
void check_array(const std::string& name, TypedSpan<Void> array, Shape item, int64_t batch = 1, int64_t stride = 0) {
  if (array.type != item.type) refuse(name + " holds " + array.type.name() + "; the plan needs " + item.type.name());
  if (batch <= 0 || stride < 0) return;  // Nothing runs, or the C API refuses the call.
  const bool fits = stride == 0 ? array.size % item.count == 0 && array.size / item.count == batch
                                : array.size >= item.count && (array.size - item.count) / stride >= batch - 1;
  if (fits) return;
  refuse(name + " has " + std::to_string(array.size) + " elements; the call needs " + std::to_string(batch) + " x " +
         std::to_string(item.count) + (stride == 0 ? "" : " at stride " + std::to_string(stride)));
}

// Calls a C function whose last argument is its result.
template <class Result, class Function, class... Args>
Result result_of(Function function, Args... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}

}  // namespace detail

// Views of any contiguous range of float, double or their std::complex: a std::span, std::vector or std::array.
using ConstArray = detail::TypedSpan<const void>;
using Array = detail::TypedSpan<void>;

// healfft_call with its defaults, for designated initialisers: plan.forward(map, alm, {.iterations = 3}).
// The spans are in the plan's memory space; this header reads only their addresses and sizes.
struct Call {
  uint32_t flags = 0;
  int64_t batch = 1;
  int64_t in_stride = 0;
  int64_t out_stride = 0;
  int64_t iterations = 0;
  std::span<std::byte> workspace = {};
  ConstArray pixel_factors = {};
  std::span<const double> l_factors = {};
};

inline int64_t pixel_count(int64_t nside) { return detail::result_of<int64_t>(healfft_pixel_count, nside); }
inline healfft_ring ring_info(int64_t nside, int64_t ring) {
  return detail::result_of<healfft_ring>(healfft_ring_info, nside, ring);
}
inline int64_t ring_to_nested(int64_t nside, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_ring_to_nested, nside, pixel);
}
inline int64_t nested_to_ring(int64_t nside, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_nested_to_ring, nside, pixel);
}
inline std::vector<double> ring_weights(int64_t nside) {
  pixel_count(nside);  // Refuses a bad nside before it sizes the vector.
  std::vector<double> weights(static_cast<size_t>(2 * nside));
  check(healfft_ring_weights(nside, weights.data()));
  return weights;
}
inline int64_t alm_count(const healfft_plan_desc& desc) { return detail::result_of<int64_t>(healfft_alm_count, &desc); }
inline int64_t alm_index(const healfft_plan_desc& desc, int64_t l, int64_t m) {
  return detail::result_of<int64_t>(healfft_alm_index, &desc, l, m);
}
inline bool backend_available(int32_t backend) { return healfft_backend_available(backend) != 0; }
inline std::string_view status_string(healfft_status status) { return healfft_status_string(status); }
inline std::string_view version() { return healfft_version(); }

// Each operation has two forms. With arrays: host data and a CPU plan, with types and sizes checked.
// With a stream and pointers: the C call as it is, for either back end.
class Plan {
 public:
  using Reports = std::vector<healfft_solve_report>;

  explicit Plan(const healfft_plan_desc& desc)
      : desc_(desc), handle_(detail::result_of<healfft_plan*>(healfft_plan_create, &desc)) {
    const bool single = desc.precision == HEALFFT_F32;
    input_.type = {single, desc.field == HEALFFT_FIELD_COMPLEX || desc.transform == HEALFFT_TRANSFORM_LEGENDRE};
    output_.type = {single, desc.alm_layout != HEALFFT_ALM_REAL_PACKED};
    input_.count = query(HEALFFT_QUERY_FORWARD_IN_BYTES) / input_.type.bytes();
    output_.count = query(HEALFFT_QUERY_FORWARD_OUT_BYTES) / output_.type.bytes();
  }

  // NULL after a move, and then every call throws.
  [[nodiscard]] const healfft_plan* get() const noexcept { return handle_.get(); }
  [[nodiscard]] const healfft_plan_desc& desc() const noexcept { return desc_; }
  // Elements in one batch item of forward's input and output, all components.
  [[nodiscard]] size_t forward_in_count() const noexcept { return static_cast<size_t>(input_.count); }
  [[nodiscard]] size_t forward_out_count() const noexcept { return static_cast<size_t>(output_.count); }
  [[nodiscard]] int64_t query(int32_t key) const { return detail::result_of<int64_t>(healfft_plan_query, get(), key); }

  [[nodiscard]] size_t workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_workspace_size, get(), &raw);
  }
  [[nodiscard]] size_t solve_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_solve_workspace_size, get(), &raw);
  }

  void forward(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_forward, stream, in, out, call);
  }
  void inverse(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_inverse, stream, in, out, call);
  }
  void forward_adjoint(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_forward_adjoint, stream, in, out, call);
  }
  void inverse_adjoint(healfft_stream stream, const void* in, void* out, const Call& call = {}) const {
    apply(healfft_inverse_adjoint, stream, in, out, call);
  }
  void reorder(healfft_stream stream, int32_t out_ordering, const void* in, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_reorder(stream, get(), out_ordering, in, out, &raw));
  }
  // Waits for the stream. Returns one report for each batch item.
  Reports solve(healfft_stream stream, const void* map, void* alm, const Call& call = {},
                const healfft_solve_options& options = healfft_default_solve_options()) const {
    const healfft_call raw = to_c(call);
    Reports reports(static_cast<size_t>(std::max<int64_t>(call.batch, 0)));
    check(healfft_solve(stream, get(), map, alm, &raw, &options, reports.data()));
    return reports;
  }

  void forward(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, input_, out, output_, call);
    forward(nullptr, in.data, out.data, call);
  }
  void inverse(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, output_, out, input_, call);
    inverse(nullptr, in.data, out.data, call);
  }
  void forward_adjoint(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, output_, out, input_, call);
    forward_adjoint(nullptr, in.data, out.data, call);
  }
  void inverse_adjoint(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, input_, out, output_, call);
    inverse_adjoint(nullptr, in.data, out.data, call);
  }
  void reorder(int32_t out_ordering, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, input_, out, input_, call);
    reorder(nullptr, out_ordering, in.data, out.data, call);
  }
  Reports solve(ConstArray map, Array alm, const Call& call = {},
                const healfft_solve_options& options = healfft_default_solve_options()) const {
    check_host_arrays(map, input_, alm, output_, call);
    return solve(nullptr, map.data, alm.data, call, options);
  }

 private:
  struct Destroy {
    void operator()(healfft_plan* plan) const noexcept { healfft_plan_destroy(plan); }
  };

  void apply(decltype(&healfft_forward) op, healfft_stream stream, const void* in, void* out, const Call& call) const {
    const healfft_call raw = to_c(call);
    check(op(stream, get(), in, out, &raw));
  }

  void check_host_arrays(ConstArray in, detail::Shape in_item, Array out, detail::Shape out_item,
                         const Call& call) const {
    if (desc_.backend != HEALFFT_BACKEND_CPU) {
      detail::refuse("host arrays need a CPU plan; give a CUDA plan a stream and device pointers");
    }
    detail::check_array("in", in, in_item, call.batch, call.in_stride);
    detail::check_array("out", out, out_item, call.batch, call.out_stride);
  }

  // Factors that the transform does not take are left for the C API to refuse.
  void check_factors(const Call& call) const {
    if (call.pixel_factors.data && desc_.transform != HEALFFT_TRANSFORM_LEGENDRE) {
      const bool per_component = (call.flags & HEALFFT_PIXEL_FACTORS_PER_COMPONENT) != 0;
      const int64_t count = per_component ? input_.count : pixel_count(desc_.nside);
      detail::check_array("pixel_factors", call.pixel_factors, {{input_.type.single, false}, count});
    }
    if (call.l_factors.data() && desc_.transform != HEALFFT_TRANSFORM_RING_FFT) {
      const bool per_component = (call.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0;
      const int64_t count = (desc_.lmax + 1) * (per_component ? output_.count / alm_count(desc_) : 1);
      detail::check_array("l_factors", ConstArray(call.l_factors), {detail::ElementType::of<double>(), count});
    }
  }

  [[nodiscard]] healfft_call to_c(const Call& call) const {
    check_factors(call);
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
    return raw;
  }

  healfft_plan_desc desc_;
  std::unique_ptr<healfft_plan, Destroy> handle_;
  detail::Shape input_;
  detail::Shape output_;
};

}  // namespace healfft::inline api

#endif
