// XLA FFI handlers for the four operators, rotation and reordering. A compiled program names its plan by description,
// never by address, so it stays valid in another process and on another device. Users store such programs: the targets'
// names, operands and attributes must keep their meaning.
#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "description.hpp"
#include "xla/ffi/api/ffi.h"
#include "xla_plans.hpp"

namespace ffi = xla::ffi;

namespace healfft::python {
namespace {

using Options = ffi::Span<const int64_t>;
using Result = ffi::Result<ffi::AnyBuffer>;

// ROTATE and REORDER in healfft._spec, which follow the operators.
constexpr int64_t kRotate = 4;
constexpr int64_t kReorder = 5;
static_assert(kRotate == std::ssize(kOperators));

// Of the program that this thread is running: XLA initialises with it, but may run a call on another stream.
thread_local healfft_stream main_stream = nullptr;

ffi::Error to_error(healfft_status status) {
  if (status == HEALFFT_SUCCESS) return ffi::Error::Success();
  const auto code = status == HEALFFT_ERROR_INVALID_ARGUMENT ? ffi::ErrorCode::kInvalidArgument
                    : status == HEALFFT_ERROR_OUT_OF_MEMORY  ? ffi::ErrorCode::kResourceExhausted
                                                             : ffi::ErrorCode::kInternal;
  return {code, healfft_last_error()};
}

ffi::Error unknown_format() {
  return {ffi::ErrorCode::kInvalidArgument, "this program was compiled with another version of healfft"};
}

std::span<const int64_t> words_of(Options options) { return {options.begin(), options.size()}; }

// The caller holds slot.use().
ffi::Error fill_if_empty(PlanSlot& slot, Options description, int32_t device) {
  if (slot.plan() != nullptr) return ffi::Error::Success();  // On a GPU, every run of a program comes here.
  try {
    return to_error(slot.fill(Description(words_of(description), device)));
  } catch (const std::invalid_argument& unreadable) {
    return {ffi::ErrorCode::kInvalidArgument, unreadable.what()};
  }
}

ffi::Error make_plan(const ffi::Dictionary& attributes, int32_t device) {
  const auto description = attributes.get<Options>("description");
  if (!description.has_value()) return unknown_format();
  PlanSlot& slot = PlanSlot::of(words_of(*description), device);
  const auto used = slot.use();
  return fill_if_empty(slot, *description, device);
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

int64_t leading_size(const ffi::AnyBuffer& buffer, size_t axes) {
  const auto shape = buffer.dimensions();
  return std::accumulate(shape.begin(), shape.begin() + axes, int64_t{1}, std::multiplies<>());
}

// Where one of a buffer's equal parts starts. Null if they are empty.
void* part_of(const ffi::AnyBuffer& buffer, int64_t part, int64_t parts) {
  if (buffer.size_bytes() == 0) return nullptr;
  return static_cast<std::byte*>(buffer.untyped_data()) + buffer.size_bytes() / parts * part;
}

// One call. The last axis of `in` and `out` holds one item, and the others are the batch.
struct Job {
  healfft_stream stream;
  const healfft_plan* plan;
  ffi::ScratchAllocator* scratch;  // may be null
  ffi::AnyBuffer in;
  Result out;
  Result workspace;
  healfft_call call = healfft_default_call();

  // A stored program's buffers may be too small. Given null, the library borrows its own memory.
  void* memory(Result buffer, size_t needed) const {
    if (needed <= buffer->size_bytes()) return buffer->untyped_data();
    return scratch == nullptr ? nullptr : scratch->Allocate(needed).value_or(nullptr);
  }

  healfft_status take_workspace(size_t at_least = 0) {
    size_t needed = 0;
    if (const healfft_status status = healfft_workspace_size(plan, &call, &needed)) return status;
    needed = std::max(needed, at_least);
    call.workspace = memory(workspace, needed);
    call.workspace_bytes = call.workspace == nullptr ? 0 : needed;
    return HEALFFT_SUCCESS;
  }

  healfft_status apply(size_t which, int64_t part = 0, int64_t parts = 1) {
    return kOperators[which](stream, plan, part_of(in, part, parts), part_of(*out, part, parts), &call);
  }
};

ffi::Error transform(Job job, size_t which) {
  if (const healfft_status status = job.take_workspace()) return to_error(status);
  return to_error(job.apply(which));
}

ffi::Error rotate(Job job, const ffi::Dictionary& attributes) {
  const auto angles = attributes.get<ffi::Span<const double>>("angles");
  if (!angles.has_value() || angles->size() != 3) return unknown_format();
  if (const healfft_status status = job.take_workspace()) return to_error(status);
  const double* angle = angles->begin();
  return to_error(healfft_rotate_alm(job.stream, job.plan, angle[0], angle[1], angle[2], job.in.untyped_data(),
                                     job.out->untyped_data(), &job.call));
}

ffi::Error reorder(Job job, const ffi::Dictionary& attributes) {
  const auto orderings = attributes.get<Options>("orderings");
  if (!orderings.has_value() || orderings->size() != 2) return unknown_format();
  const auto read = static_cast<int32_t>(orderings->front());
  const auto written = static_cast<int32_t>(orderings->back());
  return to_error(healfft_reorder_between(job.stream, job.plan, read, written, job.in.untyped_data(),
                                          job.out->untyped_data(), &job.call));
}

// The further operands are the positions, the rotations and the bytes of the l factors, of which the last two may be
// empty. The further result is the memory of a set, which lasts for this call. Along the first `mapped_axes` of the
// batch, the points differ. Any other axes before an operand's last hold copies, so that each shard has one.
ffi::Error transform_at_points(Job job, size_t which, const ffi::RemainingArgs& operands,
                               const ffi::RemainingRets& results, const ffi::Dictionary& attributes) {
  const auto positions = operands.get<ffi::AnyBuffer>(0);
  const auto rotations = operands.get<ffi::AnyBuffer>(1);
  const auto l_factors = operands.get<ffi::AnyBuffer>(2);
  const auto set_buffer = results.get<ffi::AnyBuffer>(0);
  if (operands.size() != 3 || !positions.has_value() || !rotations.has_value() || !l_factors.has_value() ||
      !set_buffer.has_value())
    return unknown_format();
  const auto given_axes = attributes.get<int64_t>("mapped_axes");
  const size_t mapped_axes = given_axes.has_value() ? *given_axes : 0;
  if (mapped_axes >= std::min(job.in.dimensions().size(), positions->dimensions().size())) return unknown_format();

  const int64_t sets = leading_size(job.in, mapped_axes);
  job.call.batch /= sets;
  const int64_t count = positions->dimensions().back() / 2;
  size_t bytes = 0;
  size_t setting_bytes = 0;
  if (const healfft_status status = healfft_points_size(job.plan, count, &bytes, &setting_bytes))
    return to_error(status);
  healfft_points* points = nullptr;
  if (const healfft_status status =
          healfft_points_create(job.stream, job.plan, count, job.memory(*set_buffer, bytes), bytes, &points))
    return to_error(status);
  const auto destroy = [&](healfft_points* set) { healfft_points_destroy(job.stream, set); };
  const std::unique_ptr<healfft_points, decltype(destroy)> owner(points, destroy);

  job.call.points = points;
  job.call.l_factors = static_cast<const double*>(part_of(*l_factors, 0, 1));
  if (const healfft_status status = job.take_workspace(setting_bytes)) return to_error(status);
  healfft_call setting = healfft_default_call();
  setting.flags = HEALFFT_UNCHECKED_POINTS;
  setting.workspace = job.call.workspace;
  setting.workspace_bytes = job.call.workspace_bytes;
  const int32_t precision = positions->element_type() == ffi::F32 ? HEALFFT_F32 : HEALFFT_F64;
  for (int64_t set = 0; set < sets; ++set) {
    if (const healfft_status status = healfft_points_set(job.stream, points, precision, part_of(*positions, set, sets),
                                                         part_of(*rotations, set, sets), &setting))
      return to_error(status);
    if (const healfft_status status = job.apply(which, set, sets)) return to_error(status);
  }
  return ffi::Error::Success();
}

ffi::Error execute(healfft_stream stream, int32_t device, ffi::ScratchAllocator* scratch, ffi::AnyBuffer in,
                   const ffi::RemainingArgs& operands, Result out, Result workspace, const ffi::RemainingRets& results,
                   const ffi::Dictionary& attributes) {
  const auto options = attributes.get<Options>("description");
  const auto which = attributes.get<int64_t>("operator");
  const auto iterations = attributes.get<int64_t>("iterations");
  const auto shape = in.dimensions();
  if (!options.has_value() || !which.has_value() || !iterations.has_value()) return unknown_format();
  if (*which < 0 || *which > kReorder || shape.size() == 0) return unknown_format();
  const int64_t batch = leading_size(in, shape.size() - 1);
  if (batch == 0) return ffi::Error::Success();
  PlanSlot& slot = PlanSlot::of(words_of(*options), device);
  const auto used = slot.use();
  // The plan may have been released since the stage that made it.
  if (ffi::Error error = fill_if_empty(slot, *options, device); error.failure()) return error;

  Job job{stream, slot.plan(), scratch, in, out, workspace};
  job.call.batch = batch;
  job.call.iterations = *iterations;
  if (*which == kRotate) return rotate(job, attributes);
  if (*which == kReorder) return reorder(job, attributes);
  return operands.empty() ? transform(job, *which) : transform_at_points(job, *which, operands, results, attributes);
}

ffi::Error execute_on_host(ffi::AnyBuffer in, ffi::RemainingArgs operands, Result out, Result workspace,
                           ffi::RemainingRets results, ffi::Dictionary attributes) {
  return execute(nullptr, kHost, nullptr, in, operands, out, workspace, results, attributes);
}

// XLA holds most of the GPU's memory, so its scratch comes first. But it takes scratch back as the handler returns,
// with the kernels still queued, and orders the reuse only after the main stream.
ffi::Error execute_on_gpu(healfft_stream stream, int32_t device, ffi::ScratchAllocator scratch, ffi::AnyBuffer in,
                          ffi::RemainingArgs operands, Result out, Result workspace, ffi::RemainingRets results,
                          ffi::Dictionary attributes) {
  return execute(stream, device, stream == main_stream ? &scratch : nullptr, in, operands, out, workspace, results,
                 attributes);
}

// For a command buffer, which replays the kernels without the handler, and so can use no scratch. Python lowers to it
// only where the program's buffers are large enough, and where the program keeps its plan from being released.
ffi::Error execute_or_record(healfft_stream stream, int32_t device, ffi::AnyBuffer in, ffi::RemainingArgs operands,
                             Result out, Result workspace, ffi::RemainingRets results, ffi::Dictionary attributes) {
  return execute(stream, device, nullptr, in, operands, out, workspace, results, attributes);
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

}  // namespace

#pragma GCC visibility push(default)

XLA_FFI_DEFINE_HANDLER_SYMBOL(healfft_xla_cpu_plan, plan_on_host, for_planning(ffi::Ffi::BindInstantiate()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(healfft_xla_cpu, execute_on_host, for_execution(ffi::Ffi::Bind()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(healfft_xla_cuda_plan, plan_on_gpu,
                              for_planning(on_gpu<ffi::ExecutionStage::kInitialize>()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(healfft_xla_cuda, execute_on_gpu,
                              for_execution(on_gpu<ffi::ExecutionStage::kExecute>().Ctx<ffi::ScratchAllocator>()));
XLA_FFI_DEFINE_HANDLER_SYMBOL(healfft_xla_cuda_graph, execute_or_record,
                              for_execution(on_gpu<ffi::ExecutionStage::kExecute>()),
                              {ffi::Traits::kCmdBufferCompatible});

// Shares a plan that Python made to size the workspace, and that it keeps until healfft_xla_release drops it.
extern "C" void healfft_xla_lend(const int64_t* words, size_t count, int32_t device, const healfft_plan* plan) {
  PlanSlot::of({words, count}, device).borrow(plan);
}

// Drops the plans of every description that is not needed, on all devices, and counts them.
extern "C" size_t healfft_xla_release(bool (*is_needed)(const int64_t* words, size_t count)) {
  size_t released = 0;
  for (const auto& [words, slot] : PlanSlot::all()) {
    if (!is_needed(words.data(), words.size()) && slot->release()) ++released;
  }
  return released;
}

#pragma GCC visibility pop

}  // namespace healfft::python
