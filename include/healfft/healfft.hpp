// C++20 over the C API: a move-only plan, size-checked host arrays and exceptions. healfft.h states the contract.
#ifndef HEALFFT_HEALFFT_HPP
#define HEALFFT_HEALFFT_HPP

#include <healfft/healfft.h>

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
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
    for (const int64_t** array : {&own.lengths, &own.offsets}) take_over(*array, own.ring_count);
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

// In a plan's memory space, so the host may not be able to read it.
template <class T>
using Memory = std::unique_ptr<T, detail::Free>;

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
inline healfft_call unchecked(const Call& call);
}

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
  // Waits for the stream, and throws if a point is bad.
  void check(healfft_stream stream = nullptr) const { healfft::check(healfft_points_check(stream, get())); }

 private:
  friend class Plan;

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

// healfft_grid with arrays of its own, for designated initialisers: Grid{.ring_length = 360, .thetas = thetas}.
// An empty array is NULL.
struct Grid {
  int32_t kind = HEALFFT_GRID_LISTED;
  int64_t ring_count = 0;  // 0 means the size of `thetas`
  int64_t ring_length = 0;
  double phi0 = 0;
  std::vector<double> thetas = {};
  std::vector<int64_t> lengths = {};
  std::vector<double> phi0s = {};
  std::vector<int64_t> offsets = {};
  std::vector<double> weights = {};
  int64_t pixel_count = 0;
  int64_t quadrature = HEALFFT_QUADRATURE_AUTO;

  // Checks the arrays' sizes. Like a std::string_view, the result points into this object.
  operator healfft_grid() const {
    healfft_grid grid = healfft_grid_of(kind, ring_count != 0 ? ring_count : std::ssize(thetas), ring_length);
    const auto checked = [&](const std::string& name, const auto& array) {
      if (!array.empty() && std::ssize(array) != grid.ring_count) {
        detail::refuse(name + " has " + std::to_string(array.size()) + " elements; the grid has " +
                       std::to_string(grid.ring_count) + " rings");
      }
      return array.empty() ? nullptr : array.data();
    };
    grid.phi0 = phi0;
    grid.thetas = checked("thetas", thetas);
    grid.lengths = checked("lengths", lengths);
    grid.phi0s = checked("phi0s", phi0s);
    grid.offsets = checked("offsets", offsets);
    grid.weights = checked("weights", weights);
    grid.pixel_count = pixel_count;
    grid.quadrature = quadrature;
    return grid;
  }
};

inline int64_t grid_pixel_count(const healfft_grid& grid) {
  return detail::result_of<int64_t>(healfft_grid_pixel_count, &grid);
}
inline std::vector<healfft_ring> grid_rings(const healfft_grid& grid) {
  grid_pixel_count(grid);  // Refuses a bad ring_count before it sizes the vector.
  std::vector<healfft_ring> rings(static_cast<size_t>(grid.ring_count));
  check(healfft_grid_rings(&grid, rings.data(), nullptr));
  return rings;
}
inline std::vector<double> grid_weights(const healfft_grid& grid) {
  grid_pixel_count(grid);  // Likewise.
  std::vector<double> weights(static_cast<size_t>(grid.ring_count));
  check(healfft_grid_rings(&grid, nullptr, weights.data()));
  return weights;
}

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
inline int64_t reorder_pixel(int64_t nside, int32_t in_ordering, int32_t out_ordering, int64_t pixel) {
  return detail::result_of<int64_t>(healfft_reorder_pixel, nside, in_ordering, out_ordering, pixel);
}
inline std::vector<double> ring_weights(int64_t nside) {
  pixel_count(nside);  // Refuses a bad nside before it sizes the vector.
  std::vector<double> weights(static_cast<size_t>(2 * nside));
  check(healfft_ring_weights(nside, weights.data()));
  return weights;
}
// For temperature, then for polarisation.
inline std::vector<double> pixel_window(int64_t nside, int64_t lmax) {
  std::vector<double> windows(2 * static_cast<size_t>(std::clamp<int64_t>(lmax, 0, HEALFFT_MAX_LMAX) + 1));
  check(healfft_pixel_window(nside, lmax, windows.data()));
  return windows;
}
inline int64_t alm_count(const healfft_plan_desc& desc) { return detail::result_of<int64_t>(healfft_alm_count, &desc); }
inline int64_t alm_index(const healfft_plan_desc& desc, int64_t l, int64_t m) {
  return detail::result_of<int64_t>(healfft_alm_index, &desc, l, m);
}
inline healfft_shape array_shape(const healfft_plan_desc& desc, int32_t array) {
  return detail::result_of<healfft_shape>(healfft_array_shape, &desc, array);
}
inline bool backend_available(int32_t backend) { return healfft_backend_available(backend) != 0; }
inline std::string_view status_string(healfft_status status) { return healfft_status_string(status); }
inline std::string_view version() { return healfft_version(); }

// Each operation has two forms. With arrays: host data, with types and sizes checked; it returns when done.
// With a stream and pointers: the C call as it is.
class Plan {
 public:
  using Reports = std::vector<healfft_solve_report>;

  explicit Plan(const healfft_plan_desc& desc)
      : handle_(detail::result_of<healfft_plan*>(healfft_plan_create, &desc)), desc_(desc), shapes_(desc_) {}
  // On `grid`, which may be a Grid, in place of desc.grid. desc.nside is 0.
  Plan(const healfft_plan_desc& desc, const healfft_grid& grid) : Plan(on_grid(desc, grid)) {}

  // NULL after a move, and then every call throws.
  [[nodiscard]] const healfft_plan* get() const noexcept { return handle_.get(); }
  // Its `rings`, `orders`, `ring_weights` and `grid` point to copies that last as long as this object.
  [[nodiscard]] const healfft_plan_desc& desc() const noexcept { return desc_; }
  // Elements in one batch item of forward's input and output, all components. A POINTS plan's input needs its points.
  [[nodiscard]] size_t forward_in_count() const noexcept { return shapes_.input.size(); }
  [[nodiscard]] size_t forward_in_count(const Points& at) const noexcept {
    return static_cast<size_t>(shapes_.input.components) * at.size();
  }
  [[nodiscard]] size_t forward_out_count() const noexcept { return shapes_.output.size(); }
  // Elements in one batch item of spectra, of a beam and of ring statistics; 0 if the plan has none.
  [[nodiscard]] size_t spectra_count() const noexcept { return shapes_.spectra.size(); }
  [[nodiscard]] size_t beam_count() const noexcept { return shapes_.beam.size(); }
  [[nodiscard]] size_t ring_statistics_count() const noexcept { return shapes_.ring_statistics.size(); }
  [[nodiscard]] int64_t query(int32_t key) const { return detail::result_of<int64_t>(healfft_plan_query, get(), key); }
  // CUDA or CPU, whichever AUTO chose.
  [[nodiscard]] int32_t backend() const { return static_cast<int32_t>(query(HEALFFT_QUERY_BACKEND)); }

  // The memory must go before this plan does, and is freed on the same stream.
  template <class T>
  [[nodiscard]] Memory<T> allocate(size_t count, healfft_stream stream = nullptr) const {
    if (count > SIZE_MAX / sizeof(T)) detail::refuse("count = " + std::to_string(count) + " is larger than any memory");
    void* memory = detail::result_of<void*>(healfft_allocate, stream, get(), count * sizeof(T));
    return {static_cast<T*>(memory), detail::Free{stream, get()}};
  }
  template <class T>
  void copy(healfft_stream stream, const T* in, T* out, size_t count) const {
    check(healfft_copy(stream, get(), in, out, count * sizeof(T)));
  }
  void convert(healfft_stream stream, const healfft_host_array& in, void* out) const {
    check(healfft_convert(stream, get(), &in, out));
  }
  void convert_back(healfft_stream stream, const void* in, const healfft_host_array& out) const {
    check(healfft_convert_back(stream, get(), in, &out));
  }
  void wait(healfft_stream stream = nullptr) const { check(healfft_wait(stream, get())); }

  [[nodiscard]] size_t workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_workspace_size, get(), &raw);
  }
  [[nodiscard]] size_t solve_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_solve_workspace_size, get(), &raw);
  }

  // The bytes of a set of `count` points, and of the workspace of Points::set.
  [[nodiscard]] size_t points_size(int64_t count) const {
    size_t bytes = 0;
    check(healfft_points_size(get(), count, &bytes, nullptr));
    return bytes;
  }
  [[nodiscard]] size_t points_workspace_size(int64_t count) const {
    return detail::result_of<size_t>(healfft_points_size, get(), count, nullptr);
  }
  // In `memory`, of the plan's memory space, or else in memory of its own. It serves once Points::set has filled it.
  [[nodiscard]] Points create_points(int64_t count, healfft_stream stream = nullptr,
                                     std::span<std::byte> memory = {}) const {
    auto* points =
        detail::result_of<healfft_points*>(healfft_points_create, stream, get(), count, memory.data(), memory.size());
    return {stream, points, static_cast<size_t>(count)};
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
  void reorder_between(healfft_stream stream, int32_t in_ordering, int32_t out_ordering, const void* in, void* out,
                       const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_reorder_between(stream, get(), in_ordering, out_ordering, in, out, &raw));
  }
  // `rotations` may be null.
  void deflect(healfft_stream stream, const void* deflection, double* positions, double* rotations,
               const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_deflect(stream, get(), deflection, positions, rotations, &raw));
  }
  void rotate_alm(healfft_stream stream, double psi, double theta, double phi, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_rotate_alm(stream, get(), psi, theta, phi, in, out, &raw));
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
    check_host_arrays(in, input_of(call), out, shapes_.output, call);
    forward(nullptr, in.data, out.data, on_host(call));
  }
  void inverse(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.output, out, input_of(call), call);
    inverse(nullptr, in.data, out.data, on_host(call));
  }
  void forward_adjoint(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.output, out, input_of(call), call);
    forward_adjoint(nullptr, in.data, out.data, on_host(call));
  }
  void inverse_adjoint(ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, input_of(call), out, shapes_.output, call);
    inverse_adjoint(nullptr, in.data, out.data, on_host(call));
  }
  void reorder(int32_t out_ordering, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.reordered, out, shapes_.reordered, call);
    reorder(nullptr, out_ordering, in.data, out.data, on_host(call));
  }
  void reorder_between(int32_t in_ordering, int32_t out_ordering, ConstArray in, Array out,
                       const Call& call = {}) const {
    check_host_arrays(in, shapes_.reordered, out, shapes_.reordered, call);
    reorder_between(nullptr, in_ordering, out_ordering, in.data, out.data, on_host(call));
  }
  // `rotations` may be empty.
  void deflect(ConstArray deflection, std::span<double> positions, std::span<double> rotations = {},
               const Call& call = {}) const {
    const detail::Shape angles{detail::ElementType::of<double>(), shapes_.maps.factors().count};
    detail::check_array("deflection", deflection, shapes_.maps.factors().times(2), call.batch, call.in_stride);
    detail::check_array("positions", Array(positions), angles.times(2), call.batch, call.out_stride);
    if (!rotations.empty()) detail::check_array("rotations", Array(rotations), angles, call.batch);
    deflect(nullptr, deflection.data, positions.data(), rotations.empty() ? nullptr : rotations.data(), on_host(call));
  }
  void rotate_alm(double psi, double theta, double phi, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.alm, out, shapes_.alm, call);
    rotate_alm(nullptr, psi, theta, phi, in.data, out.data, on_host(call));
  }
  Reports solve(ConstArray map, Array alm, const Call& call = {},
                const healfft_solve_options& options = healfft_default_solve_options()) const {
    check_host_arrays(map, input_of(call), alm, shapes_.output, call);
    return solve(nullptr, map.data, alm.data, on_host(call), options);
  }

  [[nodiscard]] size_t interpolate_workspace_size(int64_t count, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_interpolate_workspace_size, get(), count, &raw);
  }
  [[nodiscard]] size_t dipole_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_dipole_workspace_size, get(), &raw);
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
    detail::check_count("pixels", pixels.size(), {{}, at.count});
    find_pixels(nullptr, at, pixels.data(), nullptr, on_host(call));
  }
  // `pixels` may be empty, for those from 0 on.
  void pixel_positions(std::span<const int64_t> pixels, const PositionsOut& at, const Call& call = {}) const {
    if (!pixels.empty()) detail::check_count("pixels", pixels.size(), {{}, at.count});
    pixel_positions(nullptr, pixels.empty() ? nullptr : pixels.data(), at, nullptr, on_host(call));
  }
  void interpolate(int32_t interpolation, const Positions& at, ConstArray maps, Array values,
                   const Call& call = {}) const {
    check_host_arrays(maps, shapes_.maps, values, per_component(at.count), call);
    interpolate(nullptr, interpolation, at, maps.data, values.data, nullptr, on_host(call));
  }
  // `values` may be {}, for ones.
  void interpolate_adjoint(int32_t interpolation, const Positions& at, ConstArray values, Array maps,
                           const Call& call = {}) const {
    check_host_arrays(values, values.data ? per_component(at.count) : detail::Shape{}, maps, shapes_.maps, call);
    interpolate_adjoint(nullptr, interpolation, at, values.data, maps.data, nullptr, on_host(call));
  }
  void rotate_map(std::span<const double, 9> matrix, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.maps, out, shapes_.maps, call);
    rotate_map(nullptr, matrix, in.data, out.data, on_host(call));
  }
  void rotate_map_adjoint(std::span<const double, 9> matrix, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.maps, out, shapes_.maps, call);
    rotate_map_adjoint(nullptr, matrix, in.data, out.data, on_host(call));
  }
  void rotate_values(int32_t spin, ConstArray angles, ConstArray in, Array out, const Call& call = {}) const {
    const bool single = desc_.precision == HEALFFT_F32;
    const detail::Shape values{{single, true}, angles.size};
    detail::check_array("angles", angles, values.factors());
    check_host_arrays(in, values, out, values, call);
    rotate_values(nullptr, spin, angles.size, angles.data, in.data, out.data, on_host(call));
  }
  void resize_map(int64_t in_nside, int32_t in_ordering, int32_t missing, double power, ConstArray in, Array out,
                  const Call& call = {}) const {
    check_host_arrays(in, per_component(pixel_count(in_nside)), out, shapes_.maps, call);
    resize_map(nullptr, in_nside, in_ordering, missing, power, in.data, out.data, on_host(call));
  }
  void fit_dipole(const DipoleFit& what, ConstArray maps, std::span<double> fit, const Call& call = {}) const {
    check_host_arrays(maps, shapes_.maps, fit, dipole_shape(), call);
    fit_dipole(nullptr, what, maps.data, fit.data(), on_host(call));
  }
  void remove_dipole(const DipoleFit& what, ConstArray in, Array out, std::span<double> fit = {},
                     const Call& call = {}) const {
    check_host_arrays(in, shapes_.maps, out, shapes_.maps, call);
    if (!fit.empty()) detail::check_count("fit", fit.size(), dipole_shape(), call.batch);
    remove_dipole(nullptr, what, in.data, out.data, fit.empty() ? nullptr : fit.data(), on_host(call));
  }
  void fit_dipole_adjoint(const DipoleFit& what, std::span<const double> fit, Array maps, const Call& call = {}) const {
    check_host_arrays(fit, dipole_shape(), maps, shapes_.maps, call);
    fit_dipole_adjoint(nullptr, what, fit.data(), maps.data, on_host(call));
  }
  void remove_dipole_adjoint(const DipoleFit& what, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.maps, out, shapes_.maps, call);
    remove_dipole_adjoint(nullptr, what, in.data, out.data, on_host(call));
  }

  // `other` is null or {} for the spectra of `alm` itself.
  void alm2cl(healfft_stream stream, const void* alm, const void* other, double* cl, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_alm2cl(stream, get(), alm, other, cl, &raw));
  }
  void almxfl(healfft_stream stream, const void* in, const double* fl, void* out, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_almxfl(stream, get(), in, fl, out, &raw));
  }
  void gauss_beam(healfft_stream stream, double fwhm, double* beam, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_gauss_beam(stream, get(), fwhm, beam, &raw));
  }
  void synalm(healfft_stream stream, const double* cl, void* alm, const Call& call = {},
              const healfft_synalm_options& options = healfft_default_synalm_options(),
              int32_t* status = nullptr) const {
    const healfft_call raw = to_c(call);
    check(healfft_synalm(stream, get(), cl, alm, &raw, &options, status));
  }
  void ring_reduce(healfft_stream stream, int32_t statistic, bool skip_unseen, const void* map, void* out,
                   const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_ring_reduce(stream, get(), statistic, skip_unseen ? 1 : 0, map, out, &raw));
  }
  void resize_alm(healfft_stream stream, int64_t in_lmax, int64_t in_mmax, const void* in, void* out,
                  const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_resize_alm(stream, get(), in_lmax, in_mmax, in, out, &raw));
  }
  void mark_unseen(healfft_stream stream, const void* map, void* out, uint8_t* mask, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_mark_unseen(stream, get(), map, out, mask, &raw));
  }
  void expand_pixel_weights(healfft_stream stream, const double* table, void* factors, const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_expand_pixel_weights(stream, get(), table, factors, &raw));
  }

  void resize_alm(int64_t in_lmax, int64_t in_mmax, ConstArray in, Array out, const Call& call = {}) const {
    healfft_plan_desc limits = desc_;
    limits.lmax = in_lmax;
    limits.mmax = in_mmax;
    check_host_arrays(in, {shapes_.alm.type, alm_count(limits) * shapes_.alm.components}, out, shapes_.alm, call);
    resize_alm(nullptr, in_lmax, in_mmax, in.data, out.data, on_host(call));
  }
  // `mask` may be empty.
  void mark_unseen(ConstArray map, Array out, std::span<uint8_t> mask = {}, const Call& call = {}) const {
    check_host_arrays(map, shapes_.maps, out, shapes_.maps, call);
    if (!mask.empty())
      detail::check_count("mask", mask.size(), shapes_.maps.times(shapes_.maps.type.complex ? 2 : 1), call.batch);
    mark_unseen(nullptr, map.data, out.data, mask.empty() ? nullptr : mask.data(), on_host(call));
  }
  void expand_pixel_weights(std::span<const double> table, Array factors, const Call& call = {}) const {
    detail::check_count("table", table.size(), shapes_.weight_table, call.batch, call.in_stride);
    detail::check_array("factors", factors, shapes_.maps.factors(), call.batch, call.out_stride);
    expand_pixel_weights(nullptr, table.data(), factors.data, on_host(call));
  }
  void alm2cl(ConstArray alm, ConstArray other, std::span<double> cl, const Call& call = {}) const {
    detail::check_array("alm", alm, shapes_.alm, call.batch, call.in_stride);
    if (other.data) detail::check_array("other", other, shapes_.alm, call.batch, call.in_stride);
    detail::check_count("cl", cl.size(), shapes_.spectra, call.batch, call.out_stride);
    alm2cl(nullptr, alm.data, other.data, cl.data(), on_host(call));
  }
  void almxfl(ConstArray in, std::span<const double> fl, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.alm, out, shapes_.alm, call);
    detail::check_count("fl", fl.size(),
                        degree_factors(call).times((call.flags & HEALFFT_COMPLEX_FILTER) != 0 ? 2 : 1));
    almxfl(nullptr, in.data, fl.data(), out.data, on_host(call));
  }
  void gauss_beam(double fwhm, std::span<double> beam, const Call& call = {}) const {
    detail::check_count("beam", beam.size(), shapes_.beam, call.batch, call.out_stride);
    gauss_beam(nullptr, fwhm, beam.data(), on_host(call));
  }
  // Returns the status of each set of spectra.
  std::vector<int32_t> synalm(std::span<const double> cl, Array alm, const Call& call = {},
                              const healfft_synalm_options& options = healfft_default_synalm_options()) const {
    const int64_t sets = options.spectra_per_item != 0 ? std::max<int64_t>(call.batch, 0) : 1;
    detail::check_count("cl", cl.size(), shapes_.spectra, sets, call.in_stride);
    detail::check_array("alm", alm, shapes_.alm, call.batch, call.out_stride);
    std::vector<int32_t> status(static_cast<size_t>(sets));
    synalm(nullptr, cl.data(), alm.data, on_host(call), options, status.data());
    return status;
  }
  // `out` holds int64_t for COUNT, ARGMIN and ARGMAX, and double for the rest.
  template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
    requires std::same_as<T, double> || std::same_as<T, int64_t>
  void ring_reduce(int32_t statistic, bool skip_unseen, ConstArray map, Range&& out, const Call& call = {}) const {
    const bool integers =
        statistic == HEALFFT_REDUCE_COUNT || statistic == HEALFFT_REDUCE_ARGMIN || statistic == HEALFFT_REDUCE_ARGMAX;
    if (integers != std::same_as<T, int64_t>) {
      detail::refuse("statistic " + std::to_string(statistic) + " needs out to hold " +
                     (integers ? "int64_t" : "double"));
    }
    detail::check_array("map", map, shapes_.maps, call.batch, call.in_stride);
    detail::check_count("out", std::ranges::size(out), shapes_.ring_statistics, call.batch, call.out_stride);
    ring_reduce(nullptr, statistic, skip_unseen, map.data, std::ranges::data(out), on_host(call));
  }

  [[nodiscard]] size_t apodize_workspace_size(const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    return detail::result_of<size_t>(healfft_apodize_workspace_size, get(), &raw);
  }
  void apodize(healfft_stream stream, int32_t taper, double radius, const void* in, void* out,
               const Call& call = {}) const {
    const healfft_call raw = to_c(call);
    check(healfft_apodize(stream, get(), taper, radius, in, out, &raw));
  }
  void apodize(int32_t taper, double radius, ConstArray in, Array out, const Call& call = {}) const {
    check_host_arrays(in, shapes_.maps, out, shapes_.maps, call);
    apodize(nullptr, taper, radius, in.data, out.data, on_host(call));
  }

 private:
  struct Destroy {
    void operator()(healfft_plan* plan) const noexcept { healfft_plan_destroy(plan); }
  };

  static healfft_plan_desc on_grid(const healfft_plan_desc& given, const healfft_grid& grid) {
    // The copy would lose a newer struct's fields without a word.
    if (given.struct_size > sizeof given) {
      detail::refuse("desc.struct_size = " + std::to_string(given.struct_size) + " is larger than this header's");
    }
    healfft_plan_desc desc = detail::known_fields(given);
    desc.grid = &grid;
    return desc;
  }

  void apply(decltype(&healfft_forward) op, healfft_stream stream, const void* in, void* out, const Call& call) const {
    const healfft_call raw = to_c(call);
    check(op(stream, get(), in, out, &raw));
  }

  // Forward's input in this call.
  [[nodiscard]] detail::Shape input_of(const Call& call) const {
    detail::Shape input = shapes_.input;
    if (desc_.transform == HEALFFT_TRANSFORM_ROTATION) return {};
    if (desc_.transform != HEALFFT_TRANSFORM_POINTS) return input;
    if (call.points == nullptr) return {};
    input.count = static_cast<int64_t>(forward_in_count(*call.points));
    return input;
  }

  // The maps' type and components, with another length.
  [[nodiscard]] detail::Shape per_component(int64_t count) const {
    if (shapes_.maps.count == detail::Shape::kMissing) return {};
    return {shapes_.maps.type, shapes_.maps.components * count};
  }
  [[nodiscard]] detail::Shape dipole_shape() const {
    return {detail::ElementType::of<double>(), per_component(4).count};
  }

  static Call on_host(Call call) {
    call.flags |= HEALFFT_HOST_ARRAYS;
    return call;
  }

  static void check_host_arrays(ConstArray in, detail::Shape in_item, Array out, detail::Shape out_item,
                                const Call& call) {
    detail::check_array("in", in, in_item, call.batch, call.in_stride);
    detail::check_array("out", out, out_item, call.batch, call.out_stride);
  }

  // Factors that the transform does not take are left for the C API to refuse.
  void check_factors(const Call& call) const {
    if (call.pixel_factors.data) {
      const detail::Shape maps = call.points != nullptr ? input_of(call) : shapes_.maps;
      detail::check_array("pixel_factors", call.pixel_factors,
                          maps.factors((call.flags & HEALFFT_PIXEL_FACTORS_PER_COMPONENT) != 0));
    }
    if (call.l_factors.data()) detail::check_count("l_factors", call.l_factors.size(), degree_factors(call));
  }
  [[nodiscard]] detail::Shape degree_factors(const Call& call) const {
    return shapes_.beam.factors((call.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0);
  }

  [[nodiscard]] healfft_call to_c(const Call& call) const {
    check_factors(call);
    return detail::unchecked(call);
  }

  std::unique_ptr<healfft_plan, Destroy> handle_;
  detail::OwnedDesc desc_;  // after the handle, whose creation checks the lists
  detail::Shapes shapes_;
};

// The plan of healfft_coupling_plan_create, with the same two forms of its one operation.
class CouplingPlan {
 public:
  explicit CouplingPlan(const healfft_coupling_desc& given)
      : handle_(detail::result_of<healfft_plan*>(healfft_coupling_plan_create, &given), healfft_plan_destroy) {
    const healfft_coupling_desc desc = detail::known_fields(given);
    const auto length = [](int64_t lmax, int64_t bins) { return bins != 0 ? bins : lmax + 1; };
    spectra_ = {{}, desc.spectrum_count * (desc.spectrum_lmax + 1)};
    row_factors_ = {{}, desc.form_count * (desc.row_lmax + 1)};
    column_factors_ = {{}, desc.form_count * (desc.column_lmax + 1)};
    matrices_ = {
        {desc.precision == HEALFFT_F32, false},
        desc.form_count * length(desc.row_lmax, desc.row_bin_count) * length(desc.column_lmax, desc.column_bin_count)};
  }

  // NULL after a move, and then every call throws.
  [[nodiscard]] const healfft_plan* get() const noexcept { return handle_.get(); }
  // Elements in one batch item.
  [[nodiscard]] size_t spectra_count() const noexcept { return spectra_.size(); }
  [[nodiscard]] size_t matrices_count() const noexcept { return matrices_.size(); }
  [[nodiscard]] size_t workspace_size(const Call& call = {}) const {
    const healfft_call raw = detail::unchecked(call);
    return detail::result_of<size_t>(healfft_workspace_size, get(), &raw);
  }

  // Either array of factors may be null or {}.
  void compute(healfft_stream stream, const double* spectra, const double* row_factors, const double* column_factors,
               void* matrices, const Call& call = {}) const {
    const healfft_call raw = detail::unchecked(call);
    check(healfft_coupling_matrices(stream, get(), spectra, row_factors, column_factors, matrices, &raw));
  }
  void compute(std::span<const double> spectra, std::span<const double> row_factors,
               std::span<const double> column_factors, Array matrices, Call call = {}) const {
    detail::check_count("spectra", spectra.size(), spectra_, call.batch, call.in_stride);
    if (row_factors.data()) detail::check_count("row_factors", row_factors.size(), row_factors_);
    if (column_factors.data()) detail::check_count("column_factors", column_factors.size(), column_factors_);
    detail::check_array("matrices", matrices, matrices_, call.batch, call.out_stride);
    call.flags |= HEALFFT_HOST_ARRAYS;
    compute(nullptr, spectra.data(), row_factors.data(), column_factors.data(), matrices.data, call);
  }

 private:
  std::unique_ptr<healfft_plan, decltype(&healfft_plan_destroy)> handle_;
  detail::Shape spectra_, row_factors_, column_factors_, matrices_;
};

}  // namespace healfft::inline api

#endif
