// XLA FFI handlers for the four operators and rotation. A compiled program names its plan by description, never by
// address, so it stays valid in another process and on another device. Users store such programs: the targets' names,
// operands and attributes must keep their meaning.
#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "bad_points.hpp"
#include "description.hpp"
#include "xla/ffi/api/ffi.h"
#include "xla_plans.hpp"

namespace ffi = xla::ffi;

namespace healfft::python {
namespace {

using Options = ffi::Span<const int64_t>;
using Result = ffi::Result<ffi::AnyBuffer>;

constexpr int64_t kRotate = 4;  // ROTATE in healfft._spec, which follows the operators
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

ffi::Error make_plan(const ffi::Dictionary& attributes, int32_t device) {
  const auto description = attributes.get<Options>("description");
  if (!description.has_value()) return unknown_format();
  const Options options = *description;
  PlanSlot& slot = PlanSlot::of(words_of(options), device);
  if (slot.plan() != nullptr) return ffi::Error::Success();  // On a GPU, every run of a program comes here.
  try {
    return to_error(slot.fill(Description(words_of(options), device)));
  } catch (const std::invalid_argument& unreadable) {
    return {ffi::ErrorCode::kInvalidArgument, unreadable.what()};
  }
}

// XLA has no initialise stage on the CPU, but there the plan needs no device, so it is made as the program loads.
ffi::Error plan_on_host(ffi::RemainingArgs, ffi::RemainingRets, ffi::Dictionary attributes) {
  return make_plan(attributes, kHost);
}

// Planning waits for the GPU, which during execution may itself be waiting in a collective.
ffi::Error plan_on_gpu(healfft_stream stream, int32_t device, ffi::RemainingArgs, ffi::RemainingRets,
                       ffi::Dictionary attributes) {
  main_stream = stream;
  return make_plan(attributes, device);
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

  // The program's buffers were sized where it was lowered. Given null, the library borrows its own memory.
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

  healfft_status apply(size_t which) {
    return kOperators[which](stream, plan, in.untyped_data(), out->untyped_data(), &call);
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

const void* data_or_null(const ffi::AnyBuffer& buffer) {
  return buffer.size_bytes() == 0 ? nullptr : buffer.untyped_data();
}

// The further operands are the positions, the rotations and the bytes of the l factors, of which the last two may be
// empty. The further result is the memory of a set, which lasts for this call.
ffi::Error transform_at_points(Job job, size_t which, const ffi::RemainingArgs& operands,
                               const ffi::RemainingRets& results) {
  const auto positions = operands.get<ffi::AnyBuffer>(0);
  const auto rotations = operands.get<ffi::AnyBuffer>(1);
  const auto l_factors = operands.get<ffi::AnyBuffer>(2);
  const auto set_buffer = results.get<ffi::AnyBuffer>(0);
  if (operands.size() != 3 || !positions.has_value() || !rotations.has_value() || !l_factors.has_value() ||
      !set_buffer.has_value())
    return unknown_format();

  const auto count = static_cast<int64_t>(positions->element_count() / 2);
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
  job.call.l_factors = static_cast<const double*>(data_or_null(*l_factors));
  if (const healfft_status status = job.take_workspace(setting_bytes)) return to_error(status);
  healfft_call setting = healfft_default_call();
  setting.workspace = job.call.workspace;
  setting.workspace_bytes = job.call.workspace_bytes;
  const int32_t precision = positions->element_type() == ffi::F32 ? HEALFFT_F32 : HEALFFT_F64;
  if (const healfft_status status =
          set_any_points(job.stream, points, precision, positions->untyped_data(), data_or_null(*rotations), &setting))
    return to_error(status);
  return to_error(job.apply(which));
}

ffi::Error execute(healfft_stream stream, int32_t device, ffi::ScratchAllocator* scratch, ffi::AnyBuffer in,
                   const ffi::RemainingArgs& operands, Result out, Result workspace, const ffi::RemainingRets& results,
                   const ffi::Dictionary& attributes) {
  const auto options = attributes.get<Options>("description");
  const auto which = attributes.get<int64_t>("operator");
  const auto iterations = attributes.get<int64_t>("iterations");
  const auto shape = in.dimensions();
  if (!options.has_value() || !which.has_value() || !iterations.has_value()) return unknown_format();
  if (*which < 0 || *which > kRotate || shape.size() == 0) return unknown_format();
  const healfft_plan* plan = PlanSlot::of(words_of(*options), device).plan();
  if (plan == nullptr) return {ffi::ErrorCode::kInternal, "XLA ran a healfft call without the stage that plans it"};

  Job job{stream, plan, scratch, in, out, workspace};
  job.call.batch = std::accumulate(shape.begin(), shape.end() - 1, int64_t{1}, std::multiplies<>());
  job.call.iterations = *iterations;
  if (*which == kRotate) return rotate(job, attributes);
  return operands.empty() ? transform(job, *which) : transform_at_points(job, *which, operands, results);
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

// Shares a plan that Python made to size the workspace, and that it will never destroy.
extern "C" void healfft_xla_offer(const int64_t* words, size_t count, int32_t device, const healfft_plan* plan) {
  PlanSlot::of({words, count}, device).offer(plan);
}

#pragma GCC visibility pop

}  // namespace healfft::python
