#include "split_plans.hpp"

#define HEALFFT_MPI_OMIT_MPI_H
#include <dlfcn.h>
#include <healfft/healfft_mpi.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <optional>
#include <utility>

#include "solver.hpp"

namespace nb = nanobind;

namespace healfft::python {
namespace {

void* loaded(void* found) {
  if (found == nullptr) throw nb::import_error(dlerror());
  return found;
}

// In libhealfft_mpi, or else in the MPI that it links. Call it with the GIL.
template <class Function>
Function* find_function(const char* name) {
  static void* const library = loaded(dlopen("libhealfft_mpi.so.0", RTLD_NOW));
  return reinterpret_cast<Function*>(loaded(dlsym(library, name)));
}

#define HEALFFT_FIND(function) find_function<decltype(function)>(#function)

// It works before MPI has started.
nb::bytes mpi_library_version() {
  constexpr size_t kLongest = 8192;  // MPI_MAX_LIBRARY_VERSION_STRING of MPICH, which has the greatest
  std::array<char, kLongest + 1> text{};
  int length = 0;
  find_function<int(char*, int*)>("MPI_Get_library_version")(text.data(), &length);
  return nb::bytes(text.data());
}

class SplitHandle {
 public:
  SplitHandle(int64_t comm, const Words& words, int32_t device, int32_t exchange, const std::optional<Words>& rings,
              const std::optional<Words>& orders)
      : device_(device), destroy_(HEALFFT_FIND(healfft_mpi_plan_destroy)) {
    const Description description(words, device);
    healfft_mpi_options options;
    HEALFFT_FIND(healfft_mpi_options_init)(&options, sizeof options);
    options.exchange = exchange;
    if (rings) std::tie(options.rings, options.ring_count) = std::tuple(rings->data(), std::ssize(*rings));
    if (orders) std::tie(options.orders, options.order_count) = std::tuple(orders->data(), std::ssize(*orders));
    const auto create = HEALFFT_FIND(healfft_mpi_plan_create_fortran);
    const WithoutGil released(is_on_gpu());
    check(create(comm, description.desc(), &options, &plan_));
  }
  SplitHandle(const SplitHandle&) = delete;
  SplitHandle& operator=(const SplitHandle&) = delete;
  ~SplitHandle() { close(); }

  void close() {
    healfft_mpi_plan* const plan = std::exchange(plan_, nullptr);
    const WithoutGil released(is_on_gpu());
    destroy_(plan);
  }

  const healfft_mpi_plan* get() const { return plan_; }
  bool is_on_gpu() const { return device_ != kHost; }

  int64_t query(int32_t rank, int32_t key) const {
    int64_t value = 0;
    check(HEALFFT_FIND(healfft_mpi_plan_query)(plan_, rank, key, &value));
    return value;
  }

  Words rings(int32_t rank) const {
    return list(HEALFFT_FIND(healfft_mpi_plan_rings), rank, HEALFFT_MPI_QUERY_RING_COUNT);
  }
  Words orders(int32_t rank) const {
    return list(HEALFFT_FIND(healfft_mpi_plan_orders), rank, HEALFFT_MPI_QUERY_ORDER_COUNT);
  }

  size_t workspace_size(const healfft_call& call) const {
    size_t bytes = 0;
    check(HEALFFT_FIND(healfft_mpi_workspace_size)(plan_, &call, &bytes));
    return bytes;
  }

 private:
  Words list(decltype(&healfft_mpi_plan_rings) write, int32_t rank, int32_t count_key) const {
    Words numbers(query(rank, count_key));
    check(write(plan_, rank, numbers.data(), std::ssize(numbers)));
    return numbers;
  }

  int32_t device_;
  decltype(&healfft_mpi_plan_destroy) destroy_;
  healfft_mpi_plan* plan_ = nullptr;
};

template <class Function, class... Arguments>
void run(Function function, Address stream, const SplitHandle& plan, Arguments... arguments) {
  const WithoutGil released(plan.is_on_gpu());
  check(function(reinterpret_cast<healfft_stream>(stream), plan.get(), arguments...));
}

template <class T = void>
T* at(Address address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace

// Each function has the name of the C one, less "healfft_".
void define_split_plans(nb::module_& module) {
  constexpr size_t kPrefix = sizeof "healfft_" - 1;
  nb::class_<SplitHandle>(module, "SplitHandle")
      .def(
          nb::init<int64_t, const Words&, int32_t, int32_t, const std::optional<Words>&, const std::optional<Words>&>(),
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def("close", &SplitHandle::close)
      .def("query", &SplitHandle::query)
      .def("rings", &SplitHandle::rings)
      .def("orders", &SplitHandle::orders)
      .def("workspace_size", &SplitHandle::workspace_size);
  module.def("mpi_library_version", mpi_library_version);
  for (const char* name : {"healfft_mpi_plan_pixel_indices", "healfft_mpi_plan_alm_indices"}) {
    module.def(name + kPrefix, [name](const SplitHandle& plan, int32_t rank, Address indices, int64_t capacity) {
      check(find_function<decltype(healfft_mpi_plan_alm_indices)>(name)(plan.get(), rank, at<int64_t>(indices),
                                                                        capacity));
    });
  }
  for (const char* name :
       {"healfft_mpi_forward", "healfft_mpi_inverse", "healfft_mpi_forward_adjoint", "healfft_mpi_inverse_adjoint"}) {
    module.def(name + kPrefix,
               [name](Address stream, const SplitHandle& plan, Address in, Address out, const healfft_call& call) {
                 run(find_function<decltype(healfft_mpi_forward)>(name), stream, plan, at(in), at(out), &call);
               });
  }
  for (const char* name :
       {"healfft_mpi_scatter_map", "healfft_mpi_gather_map", "healfft_mpi_scatter_alm", "healfft_mpi_gather_alm"}) {
    module.def(name + kPrefix, [name](Address stream, const SplitHandle& plan, int32_t root, Address in, Address out,
                                      const healfft_call& call) {
      run(find_function<decltype(healfft_mpi_scatter_map)>(name), stream, plan, root, at(in), at(out), &call);
    });
  }
  module.def("mpi_alm2cl", [](Address stream, const SplitHandle& plan, Address alm, Address other, Address cl,
                              const healfft_call& call) {
    run(HEALFFT_FIND(healfft_mpi_alm2cl), stream, plan, at(alm), at(other), at<double>(cl), &call);
  });
  module.def(
      "mpi_solve",
      [](Address stream, const SplitHandle& plan, Address maps, Address alm, const healfft_call& call,
         const healfft_solve_options& options) {
        return run_solver(HEALFFT_FIND(healfft_mpi_solve), stream, plan, maps, alm, call, options);
      },
      nb::arg("stream"), nb::arg("plan"), nb::arg("maps"), nb::arg("alm"), nb::arg("call"), nb::arg("options"));
}

}  // namespace healfft::python
