// The monopole and dipole of maps on HEALPix.
#include <numbers>

#include "capi/pixel_call.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/pixels/dipoles.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

constexpr int64_t kFitNumbers = 4;

enum class Operation : uint8_t { kFit, kRemove, kFitAdjoint, kRemoveAdjoint };

// Each operation has two or three of the arrays.
struct Arguments {
  int32_t degree;
  double cut;
  double missing_value = 0;
  const void* in = nullptr;
  void* out = nullptr;
  const double* fit = nullptr;
};

healfft_call read_dipole_call(const char* function, const healfft_call* given) {
  const healfft_call call = read_call(given);
  healfft_call unweighted = call;
  unweighted.pixel_factors = nullptr;
  check_plain_call(function, unweighted, HEALFFT_PIXEL_FACTORS_PER_COMPONENT);
  return call;
}

void run(const char* function, healfft_stream stream, const healfft_plan* plan, Operation operation,
         const Arguments& given, const healfft_call* call) {
  const PixelStage& stage = pixel_stage_of(function, plan);
  require(!plan->spec().is_complex(), "plan has a complex field, which {} does not take", function);
  checked_choice("degree", given.degree, 1);
  require(given.cut >= 0 && given.cut <= std::numbers::pi / 2, "cut = {} is outside [0, pi / 2]", given.cut);
  CheckedCall checked(plan->plan(), stream, read_dipole_call(function, call));
  ArrayChecks& arrays = checked.arrays;
  const ItemShape& shape = checked.plan.shapes().map;
  const ItemShape fit_shape = with_elements(plan->plan(), kFitNumbers);
  ArrayIndex from{};
  ArrayIndex to{};
  ArrayIndex fit{};
  if (operation == Operation::kFit) {
    from = arrays.input("maps", given.in, shape);
    fit = arrays.output("fit", given.fit, fit_shape, sizeof(double));
  } else if (operation == Operation::kFitAdjoint) {
    fit = arrays.input("fit", given.fit, fit_shape, sizeof(double));
    to = arrays.output("maps", given.out, shape);
  } else {
    const bool in_place = is_in_place(given.in, given.out, shape, checked.call);
    if (!in_place) from = arrays.input("in", given.in, shape);
    to = arrays.output("out", given.out, shape, 0, in_place ? Access::kUpdate : Access::kWrite);
    if (in_place) from = to;
    fit = arrays.packed_output("fit", given.fit, fit_shape.elements(), sizeof(double));
  }
  const bool is_float = plan->spec().precision == Precision::kFloat;
  const auto bytes = [&](const healfft_call& slice) {
    return dipole_workspace_bytes(stage, shape.components, slice.batch);
  };
  const auto work = [&](const PlacedCall& placed) {
    const healfft_call& slice = placed.call;
    const int64_t fit_stride = operation == Operation::kFit          ? slice.out_stride
                               : operation == Operation::kFitAdjoint ? slice.in_stride
                                                                     : 0;
    DipoleJob job{
        .degree = given.degree,
        .cut = given.cut,
        .missing_value = is_float ? static_cast<float>(given.missing_value) : given.missing_value,
        .is_adjoint = operation == Operation::kFitAdjoint || operation == Operation::kRemoveAdjoint,
        .in = real_fields(plan->spec(), shape, given.in == nullptr ? nullptr : placed.at(from), slice.in_stride),
        .out = real_fields(plan->spec(), shape, given.out == nullptr ? nullptr : placed.at(to), slice.out_stride),
        .fit = real_fields(plan->spec(), fit_shape, placed.at(fit), fit_stride),
        .factors = real_fields(plan->spec(), shape, const_cast<void*>(slice.pixel_factors), 0)};
    job.fit.array.precision = Precision::kDouble;
    job.factors.item_stride = 0;
    if ((slice.flags & HEALFFT_PIXEL_FACTORS_PER_COMPONENT) == 0) job.factors.field_stride = 0;
    const BorrowedWorkspace workspace(plan->backend(), stream, slice, bytes(slice));
    run_dipoles(stage, stream, job, slice.batch, workspace.memory());
  };
  checked.run(work, {.workspace_bytes = bytes});
}

healfft_status profiled_run(const char* function, healfft_stream stream, const healfft_plan* plan, Operation operation,
                            const Arguments& given, const healfft_call* call) {
  return profiled(function, [&] { run(function, stream, plan, operation, given, call); });
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_fit_dipole(healfft_stream stream, const healfft_plan* plan, int32_t degree,
                                                 double cut, double missing_value, const void* maps, double* fit,
                                                 const healfft_call* call) {
  return profiled_run(__func__, stream, plan, Operation::kFit, {degree, cut, missing_value, maps, nullptr, fit}, call);
}

HEALFFT_EXPORT healfft_status healfft_remove_dipole(healfft_stream stream, const healfft_plan* plan, int32_t degree,
                                                    double cut, double missing_value, const void* in, void* out,
                                                    double* fit, const healfft_call* call) {
  return profiled_run(__func__, stream, plan, Operation::kRemove, {degree, cut, missing_value, in, out, fit}, call);
}

HEALFFT_EXPORT healfft_status healfft_fit_dipole_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                         int32_t degree, double cut, const double* fit, void* maps,
                                                         const healfft_call* call) {
  return profiled_run(__func__, stream, plan, Operation::kFitAdjoint,
                      {.degree = degree, .cut = cut, .out = maps, .fit = fit}, call);
}

HEALFFT_EXPORT healfft_status healfft_remove_dipole_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                            int32_t degree, double cut, const void* in, void* out,
                                                            const healfft_call* call) {
  return profiled_run(__func__, stream, plan, Operation::kRemoveAdjoint,
                      {.degree = degree, .cut = cut, .in = in, .out = out}, call);
}

HEALFFT_EXPORT healfft_status healfft_dipole_workspace_size(const healfft_plan* plan, const healfft_call* call,
                                                            size_t* bytes) {
  return guarded([&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    dereference("bytes", bytes) = dipole_workspace_bytes(stage, plan->spec().real_fields(), read_call(call).batch);
  });
}
