// healfft._native: the C API with addresses as integers, statuses as exceptions and the GIL released.
// The Python layer checks shapes and types, and keeps the arrays alive.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <span>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "bad_points.hpp"
#include "description.hpp"
#include "gil.hpp"

namespace nb = nanobind;

namespace healfft::python {
namespace {

using Address = uintptr_t;
using Report = std::tuple<int64_t, bool, double, double>;
// batch, flags, iterations, workspace, its bytes, pixel_factors, l_factors
using Call = std::tuple<int64_t, uint32_t, int64_t, Address, size_t, Address, Address>;
// number_type, data, count, byte_stride, is_complex, swap_bytes, mask, fill
using HostArray = std::tuple<int32_t, Address, int64_t, int64_t, bool, bool, Address, double>;

struct BackendUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : std::bad_alloc {
  explicit OutOfMemory(const char* message) : cause(message) {}
  const char* what() const noexcept override { return cause.what(); }
  std::runtime_error cause;
};

void check(healfft_status status) {
  switch (status) {
    case HEALFFT_SUCCESS:
      return;
    case HEALFFT_ERROR_INVALID_ARGUMENT:
    case HEALFFT_ERROR_WORKSPACE_TOO_SMALL:
      throw std::invalid_argument(healfft_last_error());
    case HEALFFT_ERROR_OUT_OF_MEMORY:
      throw OutOfMemory(healfft_last_error());
    case HEALFFT_ERROR_BACKEND_UNAVAILABLE:
      throw BackendUnavailable(healfft_last_error());
    default:
      throw std::runtime_error(healfft_last_error());
  }
}

template <class T = void>
T* at(Address address) {
  return reinterpret_cast<T*>(address);
}

template <class Function, class... Arguments>
void run_released(bool on_gpu, Function function, Arguments... arguments) {
  const WithoutGil released(on_gpu);
  check(function(arguments...));
}

healfft_call to_call(const Call& given) {
  const auto& [batch, flags, iterations, workspace, workspace_bytes, pixel_factors, l_factors] = given;
  healfft_call call = healfft_default_call();
  call.batch = batch;
  call.flags = flags;
  call.iterations = iterations;
  call.workspace = at(workspace);
  call.workspace_bytes = workspace_bytes;
  call.pixel_factors = at(pixel_factors);
  call.l_factors = at<double>(l_factors);
  return call;
}

// In a plan's memory space, on the default stream.
class Memory {
 public:
  Memory(const healfft_plan* plan, size_t bytes) : plan_(plan) {
    const WithoutGil released(true);
    check(healfft_allocate(nullptr, plan, bytes, &data_));
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { healfft_free(nullptr, plan_, data_); }

  Address address() const { return reinterpret_cast<Address>(data_); }

 private:
  const healfft_plan* plan_;
  void* data_ = nullptr;
};

// In memory that Python owns.
class PointSet {
 public:
  PointSet(const healfft_plan* plan, bool on_gpu, int64_t count, Address memory, size_t bytes) : on_gpu_(on_gpu) {
    check(healfft_points_create(nullptr, plan, count, at(memory), bytes, &points_));
  }
  PointSet(const PointSet&) = delete;
  PointSet& operator=(const PointSet&) = delete;
  ~PointSet() { healfft_points_destroy(nullptr, points_); }

  void set(Address stream, const Call& given, int32_t precision, Address positions, Address rotations) {
    const healfft_call call = to_call(given);
    run_released(on_gpu_, set_any_points, at<CUstream_st>(stream), points_, precision, at(positions), at(rotations),
                 &call);
  }

  void check_points(Address stream) const {
    run_released(on_gpu_, healfft_points_check, at<CUstream_st>(stream), points_);
  }

  // `set` may be null.
  static healfft_call call_with(const PointSet* set, const Call& given) {
    healfft_call call = to_call(given);
    call.points = set == nullptr ? nullptr : set->points_;
    return call;
  }

 private:
  bool on_gpu_;
  healfft_points* points_ = nullptr;
};

class Handle {
 public:
  Handle(const Words& words, int32_t device) : on_gpu_(device != kHost) {
    const Description description(words, device);
    run(healfft_plan_create, description.desc(), &plan_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (kept_) return;
    const WithoutGil released(on_gpu_);  // It waits for the device, whose work may be waiting for Python.
    healfft_plan_destroy(plan_);
  }

  // Graphs and compiled functions may still run while the interpreter shuts down.
  void keep_forever() { kept_ = true; }
  Address address() const { return reinterpret_cast<Address>(plan_); }

  int64_t query(int32_t key) const {
    int64_t value = 0;
    check(healfft_plan_query(plan_, key, &value));
    return value;
  }

  Memory* allocate(size_t bytes) const { return new Memory(plan_, bytes); }
  void wait(Address stream) const { run(healfft_wait, at<CUstream_st>(stream), plan_); }
  void copy(Address in, Address out, size_t bytes) const { run(healfft_copy, nullptr, plan_, at(in), at(out), bytes); }

  void convert(const HostArray& given, Address out) const {
    const auto& [number_type, data, count, byte_stride, is_complex, swap_bytes, mask, fill] = given;
    healfft_host_array array = healfft_host_array_of(number_type, at(data), count);
    array.byte_stride = byte_stride;
    array.is_complex = is_complex ? 1 : 0;
    array.swap_bytes = swap_bytes ? 1 : 0;
    array.mask = at<uint8_t>(mask);
    array.fill = fill;
    run(healfft_convert, nullptr, plan_, &array, at(out));
  }

  std::tuple<size_t, size_t> points_size(int64_t count) const {
    size_t bytes = 0;
    size_t workspace_bytes = 0;
    check(healfft_points_size(plan_, count, &bytes, &workspace_bytes));
    return {bytes, workspace_bytes};
  }

  PointSet* create_points(int64_t count, Address memory, size_t bytes) const {
    return new PointSet(plan_, on_gpu_, count, memory, bytes);
  }

  size_t workspace_size(const Call& given, bool for_solve, const PointSet* points) const {
    const healfft_call call = PointSet::call_with(points, given);
    size_t bytes = 0;
    check((for_solve ? healfft_solve_workspace_size : healfft_workspace_size)(plan_, &call, &bytes));
    return bytes;
  }

  void transform(Address stream, const Call& given, size_t which, Address in, Address out,
                 const PointSet* points) const {
    const healfft_call call = PointSet::call_with(points, given);
    run(kOperators.at(which), at<CUstream_st>(stream), plan_, at(in), at(out), &call);
  }

  std::vector<Report> solve(Address stream, const Call& given, Address map, Address alm, bool warm_start,
                            int64_t max_iterations, double tolerance, double damping, int64_t preconditioner,
                            const PointSet* points) const {
    const healfft_call call = PointSet::call_with(points, given);
    healfft_solve_options options = healfft_default_solve_options();
    options.warm_start = warm_start ? 1 : 0;
    options.max_iterations = max_iterations;
    options.tolerance = tolerance;
    options.damping = damping;
    options.preconditioner = preconditioner;
    options.monitor = [](void* released, int64_t /*item*/, const healfft_solve_report* /*so_far*/) -> int32_t {
      return static_cast<WithoutGil*>(released)->is_interrupted() ? 1 : 0;
    };
    std::vector<healfft_solve_report> reports(call.batch);
    healfft_status status = HEALFFT_SUCCESS;
    {
      WithoutGil released(on_gpu_);
      options.monitor_context = &released;
      status = healfft_solve(at<CUstream_st>(stream), plan_, at(map), at(alm), &call, &options, reports.data());
    }
    if (status == HEALFFT_ERROR_INTERRUPTED) throw nb::python_error();
    check(status);
    std::vector<Report> result;
    result.reserve(reports.size());
    for (const healfft_solve_report& report : reports)
      result.emplace_back(report.iterations, report.converged != 0, report.residual, report.normal_residual);
    return result;
  }

  void deflect(Address stream, const Call& given, Address deflection, Address positions, Address rotations) const {
    const healfft_call call = to_call(given);
    run(healfft_deflect, at<CUstream_st>(stream), plan_, at(deflection), at<double>(positions), at<double>(rotations),
        &call);
  }

  void rotate_alm(Address stream, const Call& given, double psi, double theta, double phi, Address in,
                  Address out) const {
    const healfft_call call = to_call(given);
    run(healfft_rotate_alm, at<CUstream_st>(stream), plan_, psi, theta, phi, at(in), at(out), &call);
  }

  void reorder(Address stream, const Call& given, int32_t in_ordering, int32_t out_ordering, Address in,
               Address out) const {
    const healfft_call call = to_call(given);
    run(healfft_reorder_between, at<CUstream_st>(stream), plan_, in_ordering, out_ordering, at(in), at(out), &call);
  }

  void alm2cl(Address stream, const Call& given, Address alm, Address other, Address cl) const {
    const healfft_call call = to_call(given);
    run(healfft_alm2cl, at<CUstream_st>(stream), plan_, at(alm), at(other), at<double>(cl), &call);
  }

  void almxfl(Address stream, const Call& given, Address in, Address fl, Address out) const {
    const healfft_call call = to_call(given);
    run(healfft_almxfl, at<CUstream_st>(stream), plan_, at(in), at<double>(fl), at(out), &call);
  }

  void resize_alm(Address stream, const Call& given, int64_t lmax, int64_t mmax, Address in, Address out) const {
    const healfft_call call = to_call(given);
    run(healfft_resize_alm, at<CUstream_st>(stream), plan_, lmax, mmax, at(in), at(out), &call);
  }

  void gauss_beam(Address stream, const Call& given, double fwhm, Address beam) const {
    const healfft_call call = to_call(given);
    run(healfft_gauss_beam, at<CUstream_st>(stream), plan_, fwhm, at<double>(beam), &call);
  }

  void synalm(Address stream, const Call& given, Address cl, Address alm, bool spectra_per_item, uint64_t seed,
              int64_t first_item, Address status) const {
    const healfft_call call = to_call(given);
    healfft_synalm_options options = healfft_default_synalm_options();
    options.spectra_per_item = spectra_per_item ? 1 : 0;
    options.seed = seed;
    options.first_item = first_item;
    run(healfft_synalm, at<CUstream_st>(stream), plan_, at<double>(cl), at(alm), &call, &options, at<int32_t>(status));
  }

  void ring_reduce(Address stream, const Call& given, int32_t statistic, bool skip_unseen, Address map,
                   Address out) const {
    const healfft_call call = to_call(given);
    run(healfft_ring_reduce, at<CUstream_st>(stream), plan_, statistic, skip_unseen ? 1 : 0, at(map), at(out), &call);
  }

  void mark_unseen(Address stream, const Call& given, Address map, Address out, Address mask) const {
    const healfft_call call = to_call(given);
    run(healfft_mark_unseen, at<CUstream_st>(stream), plan_, at(map), at(out), at<uint8_t>(mask), &call);
  }

  void expand_pixel_weights(Address stream, const Call& given, Address table, Address factors) const {
    const healfft_call call = to_call(given);
    run(healfft_expand_pixel_weights, at<CUstream_st>(stream), plan_, at<double>(table), at(factors), &call);
  }

 private:
  template <class Function, class... Arguments>
  void run(Function function, Arguments... arguments) const {
    run_released(on_gpu_, function, arguments...);
  }

  bool on_gpu_;
  healfft_plan* plan_ = nullptr;
  bool kept_ = false;
};

void require_backend(bool cuda) {
  const WithoutGil released(cuda);
  if (healfft_backend_available(cuda ? HEALFFT_BACKEND_CUDA : HEALFFT_BACKEND_CPU) == 0)
    throw BackendUnavailable(healfft_last_error());
}

std::tuple<int64_t, int64_t, double, double> ring_info(int64_t nside, int64_t ring) {
  healfft_ring info{};
  check(healfft_ring_info(nside, ring, &info));
  return {info.first_pixel, info.pixel_count, info.theta, info.phi0};
}

GridDescription::Values grid_values(const Words& words) { return GridDescription(words).values(); }

// Checks the grid. A map is an image if its rings were given one length, and fill it with no pixel count stated.
Words grid_shape(const Words& words) {
  const GridDescription description(words);
  const healfft_grid& grid = *description.grid();
  int64_t pixels = 0;
  {
    const WithoutGil released(false);
    check(healfft_grid_pixel_count(&grid, &pixels));
  }
  if (grid.pixel_count == 0 && grid.ring_count * grid.ring_length == pixels) return {grid.ring_count, grid.ring_length};
  return {pixels};
}

// Of a checked grid: its healfft_rings, and its weights if it has any.
std::tuple<nb::bytes, nb::bytes> grid_rings(const Words& words) {
  const GridDescription description(words);
  const healfft_grid& grid = *description.grid();
  std::vector<healfft_ring> rings(grid.ring_count);
  std::vector<double> weights(grid.kind != HEALFFT_GRID_LISTED || grid.weights != nullptr ? rings.size() : 0);
  {
    const WithoutGil released(false);
    check(healfft_grid_rings(&grid, rings.data(), weights.empty() ? nullptr : weights.data()));
  }
  return {nb::bytes(rings.data(), std::span(rings).size_bytes()),
          nb::bytes(weights.data(), std::span(weights).size_bytes())};
}

Description::Values description_values(const Words& words) { return Description(words, kHost).values(); }

std::tuple<int64_t, int64_t, int64_t, int64_t> array_shape(const Words& words, int32_t array) {
  healfft_shape shape{};
  check(healfft_array_shape(Description(words, kHost).desc(), array, &shape));
  return {shape.components, shape.rows, shape.columns, shape.reals_per_element};
}

int64_t alm_index(const Words& words, int64_t l, int64_t m) {
  int64_t index = 0;
  check(healfft_alm_index(Description(words, kHost).desc(), l, m, &index));
  return index;
}

// Ten times as fast as NumPy's .ctypes.data.
Address address_of(nb::handle array) {
  Py_buffer view{};
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
  const auto address = reinterpret_cast<Address>(view.buf);
  PyBuffer_Release(&view);
  return address;
}

void define(nb::module_& module) {
  prepare_for_exit();
  nb::set_leak_warnings(false);  // Cached plans live until the process ends.
  const nb::exception<BackendUnavailable> unavailable(module, "BackendUnavailableError", PyExc_RuntimeError);

  nb::class_<Memory>(module, "Memory").def_prop_ro("address", &Memory::address);

  nb::class_<PointSet>(module, "PointSet").def("set", &PointSet::set).def("check", &PointSet::check_points);

  const auto no_points = nb::arg("points") = nb::none();
  nb::class_<Handle>(module, "Handle")
      .def(nb::init<const Words&, int32_t>())
      .def("keep_forever", &Handle::keep_forever)
      .def_prop_ro("address", &Handle::address)
      .def("query", &Handle::query)
      .def("allocate", &Handle::allocate, nb::rv_policy::take_ownership, nb::keep_alive<0, 1>())
      .def("wait", &Handle::wait)
      .def("copy", &Handle::copy)
      .def("convert", &Handle::convert)
      .def("points_size", &Handle::points_size)
      .def("create_points", &Handle::create_points, nb::rv_policy::take_ownership, nb::keep_alive<0, 1>())
      .def("workspace_size", &Handle::workspace_size, nb::arg(), nb::arg(), no_points)
      .def("transform", &Handle::transform, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), no_points)
      .def("solve", &Handle::solve, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), no_points)
      .def("deflect", &Handle::deflect)
      .def("rotate_alm", &Handle::rotate_alm)
      .def("reorder", &Handle::reorder)
      .def("alm2cl", &Handle::alm2cl)
      .def("almxfl", &Handle::almxfl)
      .def("resize_alm", &Handle::resize_alm)
      .def("gauss_beam", &Handle::gauss_beam)
      .def("synalm", &Handle::synalm)
      .def("ring_reduce", &Handle::ring_reduce)
      .def("mark_unseen", &Handle::mark_unseen)
      .def("expand_pixel_weights", &Handle::expand_pixel_weights);

  module.def("require_backend", require_backend);
  module.def("ring_info", ring_info);
  module.def("grid_values", grid_values);
  module.def("grid_shape", grid_shape);
  module.def("grid_rings", grid_rings);
  module.def("description_values", description_values);
  module.def("array_shape", array_shape);
  module.def("alm_index", alm_index);
  module.def("address_of", address_of);
  module.def("version", healfft_version);
}

}  // namespace
}  // namespace healfft::python

NB_MODULE(_native, module) { healfft::python::define(module); }
