// healfft._native: the C API with addresses as integers, statuses as exceptions and the GIL released. Most of it is
// generated from the header, and module.pyi lists the rest. Python checks shapes and types, and keeps arrays alive.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

#include "owners.hpp"
#include "solver.hpp"
#include "split_plans.hpp"
#include "xla_handlers.hpp"

namespace nb = nanobind;

namespace healfft::python {
namespace {

// An option struct as a class, whose constructor sets fields by name. The others keep the library's defaults.
template <class Struct>
class OptionClass {
 public:
  OptionClass(nb::module_& module, const char* name, void (*write_defaults)(Struct*, size_t)) : class_(module, name) {
    class_.def("__init__", [write_defaults](Struct* options, const nb::kwargs& fields) {
      write_defaults(options, sizeof(Struct));
      if (fields.empty()) return;
      const nb::object given = nb::cast(*options, nb::rv_policy::copy);  // Python cannot use `options` yet.
      for (const auto& [field, value] : fields) nb::setattr(given, field, value);
      *options = nb::cast<Struct>(given);
    });
  }

  template <class Value>
  OptionClass& field(const char* name, Value Struct::* member) {
    if constexpr (std::is_pointer_v<Value>) {
      class_.def_prop_rw(
          name, [member](const Struct& options) { return reinterpret_cast<Address>(options.*member); },
          [member](Struct& options, Address address) { options.*member = reinterpret_cast<Value>(address); });
    } else {
      class_.def_rw(name, member);
    }
    return *this;
  }

 private:
  nb::class_<Struct> class_;
};

template <class Owner>
Address address_in(const Owner& owner) {
  return reinterpret_cast<Address>(owner.get());
}

Reports solve(Address stream, const Handle& plan, Address maps, Address alm, const healfft_call& call,
              const healfft_solve_options& options) {
  return run_solver(healfft_solve, stream, plan, maps, alm, call, options);
}

void require_backend(bool cuda) {
  const WithoutGil released(cuda);
  if (healfft_backend_available(cuda ? HEALFFT_BACKEND_CUDA : HEALFFT_BACKEND_CPU) == 0)
    throw BackendUnavailable(healfft_last_error());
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

  nb::class_<Handle>(module, "Handle")
      .def(nb::init<const Words&, int32_t>())
      .def(nb::init<const healfft_coupling_desc&, int32_t>())
      .def_prop_ro("device", &Handle::device)
      .def_prop_ro("address", address_in<Handle>)
      .def_rw("is_kept", &Handle::is_kept);
  nb::class_<Memory>(module, "Memory")
      .def(nb::init<const Handle&, size_t>(), nb::keep_alive<1, 2>())
      .def_prop_ro("address", address_in<Memory>);
  nb::class_<PointSet>(module, "PointSet")
      .def(nb::init<const Handle&, int64_t, Address, size_t>(), nb::keep_alive<1, 2>())
      .def_prop_ro("address", address_in<PointSet>);

#include "definitions.inc"

  module.def("solve", solve, nb::arg("stream"), nb::arg("plan"), nb::arg("maps"), nb::arg("alm"), nb::arg("call"),
             nb::arg("options"));
  module.def("require_backend", require_backend);
  module.def("grid_values", grid_values);
  module.def("grid_shape", grid_shape);
  module.def("grid_rings", grid_rings);
  module.def("description_values", description_values);
  module.def("address_of", address_of);
  module.def("version", healfft_version);
  define_split_plans(module);
  define_xla(module);
}

}  // namespace
}  // namespace healfft::python

NB_MODULE(_native, module) { healfft::python::define(module); }
