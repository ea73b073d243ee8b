// XLA FFI handlers for every operator of healfft/_autodiff/operators.py. A compiled program names its plan by
// description and its C function by name, never by address, so it stays valid in another process and on another device.
// Users store such programs: the targets' names, operands and attributes must keep their meaning.
#include "xla_handlers.hpp"

#include <nanobind/stl/vector.h>

#include <array>
#include <cstddef>
#include <functional>
#include <numeric>
#include <string>

#include "xla/ffi/api/ffi.h"
#include "xla_calls.hpp"
#include "xla_plans.hpp"

namespace ffi = xla::ffi;
namespace nb = nanobind;

namespace healfft::python {
namespace {

using Result = ffi::Result<ffi::AnyBuffer>;

// Of the program that this thread is running: XLA initialises with it, but may run a call on another stream.
thread_local healfft_stream main_stream = nullptr;

template <class Work>
ffi::Error reported(Work work) {
  try {
    work();
    return ffi::Error::Success();
  } catch (const std::invalid_argument& error) {
    return {ffi::ErrorCode::kInvalidArgument, error.what()};
  } catch (const std::bad_alloc& error) {
    return {ffi::ErrorCode::kResourceExhausted, error.what()};
  } catch (const std::exception& error) {
    return {ffi::ErrorCode::kInternal, error.what()};
  }
}

template <class Value>
Value required(const ffi::ErrorOr<Value>& found) {
  if (!found.has_value()) throw UnknownFormat();
  return *found;
}

template <class Value>
Value attribute_or(const ffi::Dictionary& attributes, std::string_view name, Value absent) {
  return attributes.contains(name) ? required(attributes.get<Value>(name)) : absent;
}

std::span<const int64_t> description_in(const ffi::Dictionary& attributes) {
  const auto words = required(attributes.get<ffi::Span<const int64_t>>("description"));
  return {words.begin(), words.size()};
}

ffi::Error make_plan(const ffi::Dictionary& attributes, int32_t device) {
  return reported([&] {
    const auto description = description_in(attributes);
    const auto slot = PlanTable::instance().slot(description, device);
    const auto used = slot->use();
    slot->plan(description, device);
  });
}

// XLA has no initialise stage on the CPU, but there the plan needs no device, so it is made as the program loads.
ffi::Error plan_on_host(ffi::RemainingArgs, ffi::RemainingRets, ffi::Dictionary attributes) {
  return make_plan(attributes, kHost);
}

// Planning waits for the GPU, which during execution may itself be waiting in a collective. Nor can it be captured, and
// XLA runs this stage before it records a command buffer.
ffi::Error plan_on_gpu(healfft_stream stream, int32_t device, ffi::RemainingArgs, ffi::RemainingRets,
                       ffi::Dictionary attributes) {
  main_stream = stream;
  return make_plan(attributes, device);
}

template <class Number>
void append_numbers(std::string& text, const ffi::Dictionary& attributes, std::string_view name) {
  for (const Number number : attribute_or(attributes, name, ffi::Span<const Number>())) {
    std::array<char, 32> digits{};
    text.append(" ").append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
}

// Programs of 0.2.0 and before number their function, and give its numbers in attributes of their own.
std::string numbered_call(const ffi::Dictionary& attributes) {
  constexpr std::array kNames{"forward",         "inverse",    "forward_adjoint",
                              "inverse_adjoint", "rotate_alm", "reorder_between"};
  const auto number = required(attributes.get<int64_t>("operator"));
  if (number < 0 || number >= std::ssize(kNames)) throw UnknownFormat();
  std::string text = kNames[number];
  append_numbers<double>(text, attributes, "angles");
  append_numbers<int64_t>(text, attributes, "orderings");
  return text + " in out";
}

int64_t leading_size(const ffi::AnyBuffer& buffer, size_t axes) {
  const auto shape = buffer.dimensions();
  if (axes >= shape.size()) throw UnknownFormat();
  return std::accumulate(shape.begin(), shape.begin() + axes, int64_t{1}, std::multiplies<>());
}

// Where one of a buffer's equal parts starts. Null if they are empty.
void* part_of(const ffi::AnyBuffer& buffer, int64_t part = 0, int64_t parts = 1) {
  if (buffer.size_bytes() == 0) return nullptr;
  return static_cast<std::byte*>(buffer.untyped_data()) + buffer.size_bytes() / parts * part;
}

// One custom call. The last axis of `in` and `out` holds one item, and the others are the batch. Along its first
// `mapped_axes` the constants differ, so it falls into sets. Any other axes before a constant's last hold copies, so
// that each shard has one. The further result is memory for sorted points or for `first_bad`.
class Job {
 public:
  healfft_stream stream;
  int32_t device;
  ffi::ScratchAllocator* scratch;  // may be null
  ffi::AnyBuffer in;
  ffi::RemainingArgs constants;
  ffi::AnyBuffer out;
  ffi::AnyBuffer workspace;
  ffi::RemainingRets further;
  ffi::Dictionary attributes;

  void run() const {
    const int64_t batch = leading_size(in, in.dimensions().size() - 1);
    if (batch == 0) return;
    // The plan may have been released since the stage that made it. If the cache has dropped it, it must not stay.
    const auto description = description_in(attributes);
    const auto slot = PlanTable::instance().slot(description, device, !attributes.contains("eager"));
    const auto used = slot->use();
    CallArguments arguments{stream, slot->plan(description, device)};
    const int64_t sets = leading_size(in, attribute_or<int64_t>(attributes, "mapped_axes", 0));
    arguments.call.batch = batch / sets;
    arguments.call.iterations = required(attributes.get<int64_t>("iterations"));
    arguments.call.flags = attribute_or<int64_t>(attributes, "flags", 0);
    if (!further.empty()) arguments.first_bad = required(further.get<ffi::AnyBuffer>(0))->untyped_data();

    const auto role = attribute_or<std::string_view>(attributes, "role", constants.empty() ? "" : "sorted_points");
    if (!constants.empty())
      arguments.count = constant(0).dimensions().back() / attribute_or<int64_t>(attributes, "width", 2);
    if (role == "sorted_points") return at_sorted_points(arguments, sets);
    if (role == "packed_points") return at_packed_points(arguments, sets);
    if (role == "batch_of_points") arguments.count = std::exchange(arguments.call.batch, 1);
    if (role == "pixel_factors") arguments.call.pixel_factors = part_of(constant(0));
    take_workspace(arguments);
    for (int64_t set = 0; set < sets; ++set) {
      if (!constants.empty()) arguments.constant = part_of(constant(0), set, sets);
      if (role == "pixel_factors") arguments.call.pixel_factors = arguments.constant;
      apply(arguments, set, sets);
    }
  }

 private:
  ffi::AnyBuffer constant(size_t index) const { return required(constants.get<ffi::AnyBuffer>(index)); }

  // A stored program's buffers may be too small. Given null, the library borrows its own memory.
  void* memory(const ffi::AnyBuffer& buffer, size_t needed) const {
    if (needed <= buffer.size_bytes()) return buffer.untyped_data();
    return scratch == nullptr ? nullptr : scratch->Allocate(needed).value_or(nullptr);
  }

  void take_workspace(CallArguments& arguments, size_t at_least = 0) const {
    const bool is_numbered_transform = attributes.contains("operator") && !attributes.contains("orderings");
    const auto text =
        attribute_or<std::string_view>(attributes, "workspace", is_numbered_transform ? "workspace_size" : "");
    if (text.empty()) return;
    check(CallReader(text, arguments).run());
    const size_t needed = std::max(arguments.bytes, at_least);
    arguments.call.workspace = memory(workspace, needed);
    arguments.call.workspace_bytes = arguments.call.workspace == nullptr ? 0 : needed;
  }

  void apply(CallArguments& arguments, int64_t set, int64_t sets) const {
    arguments.in = part_of(in, set, sets);
    arguments.out = part_of(out, set, sets);
    const std::string numbered = attributes.contains("call") ? "" : numbered_call(attributes);
    check(CallReader(attribute_or<std::string_view>(attributes, "call", numbered), arguments).run());
  }

  auto points_in(const CallArguments& arguments, void* place, size_t bytes) const {
    healfft_points* points = nullptr;
    check(healfft_points_create(stream, arguments.plan, arguments.count, place, bytes, &points));
    const auto destroy = [on = stream](healfft_points* set) { healfft_points_destroy(on, set); };
    return std::unique_ptr<healfft_points, decltype(destroy)>(points, destroy);
  }

  // Calls fill(the set of points, its number, the call that fills it) before the work of each set.
  template <class Fill>
  void sort_and_apply(CallArguments& arguments, int64_t sets, Fill fill) const {
    size_t bytes = 0;
    size_t setting_bytes = 0;
    check(healfft_points_size(arguments.plan, arguments.count, &bytes, &setting_bytes));
    const auto points = points_in(arguments, memory(*required(further.get<ffi::AnyBuffer>(0)), bytes), bytes);
    arguments.call.points = points.get();
    take_workspace(arguments, setting_bytes);
    healfft_call setting = healfft_default_call();
    setting.flags = HEALFFT_UNCHECKED_POINTS;
    setting.workspace = arguments.call.workspace;
    setting.workspace_bytes = arguments.call.workspace_bytes;
    for (int64_t set = 0; set < sets; ++set) {
      check(fill(points.get(), set, setting));
      apply(arguments, set, sets);
    }
  }

  // The constants are the positions and the rotations, which may be empty. Programs of 0.2.0 add the bytes of l
  // factors.
  void at_sorted_points(CallArguments& arguments, int64_t sets) const {
    if (constants.size() > 2) arguments.call.l_factors = static_cast<const double*>(part_of(constant(2)));
    const int32_t precision = constant(0).element_type() == ffi::F32 ? HEALFFT_F32 : HEALFFT_F64;
    sort_and_apply(arguments, sets, [&](healfft_points* points, int64_t set, const healfft_call& setting) {
      return healfft_points_set(stream, points, precision, part_of(constant(0), set, sets),
                                part_of(constant(1), set, sets), &setting);
    });
  }

  // The constant is the packed points of healfft/_ops/points.py. A set that another release sorted may not serve.
  void at_packed_points(CallArguments& arguments, int64_t sets) const {
    constexpr int64_t kPositionBytes = 16;
    constexpr int64_t kPackedBytes = 24;
    constexpr uintptr_t kSetAlignment = 16;
    arguments.count = required(attributes.get<int64_t>("count"));
    const int64_t bytes = constant(0).dimensions().back() * static_cast<int64_t>(sizeof(int32_t));
    const int64_t set_bytes = bytes - kPackedBytes * arguments.count;
    if (set_bytes < 0) throw std::invalid_argument("the words of the points are too few for their shape");
    int64_t format = 0;
    check(healfft_points_format(arguments.plan, &format));
    if (format != required(attributes.get<int64_t>("set_format")) ||
        reinterpret_cast<uintptr_t>(part_of(constant(0))) % kSetAlignment != 0) {
      return sort_and_apply(arguments, sets, [&](healfft_points* points, int64_t set, healfft_call setting) {
        const auto* positions = static_cast<const std::byte*>(part_of(constant(0), set, sets)) + set_bytes;
        setting.flags |= HEALFFT_UNSEEN_HOLES;
        return healfft_points_set(stream, points, HEALFFT_F64, positions, positions + kPositionBytes * arguments.count,
                                  &setting);
      });
    }
    for (int64_t set = 0; set < sets; ++set) {
      const auto points = points_in(arguments, part_of(constant(0), set, sets), set_bytes);
      check(healfft_points_restore(points.get(), format));
      arguments.call.points = points.get();
      if (set == 0) take_workspace(arguments);
      apply(arguments, set, sets);
    }
  }
};

ffi::Error execute(const Job& job) {
  return reported([&] { job.run(); });
}

ffi::Error execute_on_host(ffi::AnyBuffer in, ffi::RemainingArgs constants, Result out, Result workspace,
                           ffi::RemainingRets further, ffi::Dictionary attributes) {
  return execute({nullptr, kHost, nullptr, in, constants, *out, *workspace, further, attributes});
}

// XLA holds most of the GPU's memory, so its scratch comes first. But it takes scratch back as the handler returns,
// with the kernels still queued, and orders the reuse only after the main stream.
ffi::Error execute_on_gpu(healfft_stream stream, int32_t device, ffi::ScratchAllocator scratch, ffi::AnyBuffer in,
                          ffi::RemainingArgs constants, Result out, Result workspace, ffi::RemainingRets further,
                          ffi::Dictionary attributes) {
  ffi::ScratchAllocator* const usable = stream == main_stream ? &scratch : nullptr;
  return execute({stream, device, usable, in, constants, *out, *workspace, further, attributes});
}

// For a command buffer, which replays the kernels without the handler, and so can use no scratch. Python lowers to it
// only where the program's buffers are large enough, and where the program keeps its plan from being released.
ffi::Error execute_or_record(healfft_stream stream, int32_t device, ffi::AnyBuffer in, ffi::RemainingArgs constants,
                             Result out, Result workspace, ffi::RemainingRets further, ffi::Dictionary attributes) {
  return execute({stream, device, nullptr, in, constants, *out, *workspace, further, attributes});
}

template <ffi::ExecutionStage stage>
auto on_gpu() {
  return ffi::Ffi::Bind<stage>().template Ctx<ffi::PlatformStream<healfft_stream>>().template Ctx<ffi::DeviceOrdinal>();
}

template <class Binding>
auto for_planning(Binding binding) {
  return std::move(binding).RemainingArgs().RemainingRets().Attrs();
}

template <class Binding>
auto for_execution(Binding binding) {
  return std::move(binding)
      .template Arg<ffi::AnyBuffer>()
      .RemainingArgs()
      .template Ret<ffi::AnyBuffer>()
      .template Ret<ffi::AnyBuffer>()
      .RemainingRets()
      .Attrs();
}

XLA_FFI_DEFINE_HANDLER(kCpuPlan, plan_on_host, for_planning(ffi::Ffi::BindInstantiate()));
XLA_FFI_DEFINE_HANDLER(kCpu, execute_on_host, for_execution(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER(kCudaPlan, plan_on_gpu, for_planning(on_gpu<ffi::ExecutionStage::kInitialize>()));
XLA_FFI_DEFINE_HANDLER(kCuda, execute_on_gpu,
                       for_execution(on_gpu<ffi::ExecutionStage::kExecute>().Ctx<ffi::ScratchAllocator>()));
XLA_FFI_DEFINE_HANDLER(kCudaGraph, execute_or_record, for_execution(on_gpu<ffi::ExecutionStage::kExecute>()),
                       {ffi::Traits::kCmdBufferCompatible});

// By target, the handler of each stage.
nb::dict handlers() {
  nb::dict targets;
  const auto add = [&](const char* target, const char* stage, XLA_FFI_Handler* plans, XLA_FFI_Handler* executes) {
    nb::dict stages;
    stages[stage] = nb::capsule(reinterpret_cast<void*>(plans));
    stages["execute"] = nb::capsule(reinterpret_cast<void*>(executes));
    targets[target] = stages;
  };
  add("healfft_cpu", "instantiate", kCpuPlan, kCpu);
  add("healfft_cuda", "initialize", kCudaPlan, kCuda);
  add("healfft_cuda_graph", "initialize", kCudaPlan, kCudaGraph);
  return targets;
}

}  // namespace

void define_xla(nb::module_& module) {
  module.def("xla_handlers", handlers);
  module.def("xla_descriptions", [] { return PlanTable::instance().descriptions(); });
  // Shares a plan that Python made to size the workspace, and that it keeps until xla_release.
  module.def("xla_lend", [](const Words& words, const Handle& plan) {
    PlanTable::instance().slot(words, plan.device())->borrow(plan.get());
  });
  module.def("xla_release", [](const Words& words) {
    const WithoutGil released(true);
    return PlanTable::instance().release(words);
  });
}

}  // namespace healfft::python
