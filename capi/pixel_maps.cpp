// Whole maps on HEALPix: rotating them, changing their nside, and their windows.
#include <algorithm>
#include <cmath>

#include "capi/pixel_call.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/pixels/interpolation.hpp"
#include "src/pixels/pixel_window.hpp"
#include "src/pixels/resize.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

MapRotation checked_rotation(const Plan& plan, const double* matrix) {
  constexpr double kTolerance = 1e-5;
  require(matrix != nullptr, "matrix is NULL");
  plan.backend().check_host_array("matrix", matrix);
  const auto row = [&](int32_t i) { return Vector3{matrix[3 * i], matrix[3 * i + 1], matrix[3 * i + 2]}; };
  for (int32_t i = 0; i < 3; ++i) {
    for (int32_t j = 0; j <= i; ++j) {
      require(std::fabs(dot(row(i), row(j)) - (i == j ? 1 : 0)) <= kTolerance,
              "matrix is not a rotation: its rows {} and {} have the product {}", j, i, dot(row(i), row(j)));
    }
  }
  require(dot(row(0), cross(row(1), row(2))) > 0, "matrix is a reflection, not a rotation");
  return {std::span<const double, 9>(matrix, 9), plan.spec().spin};
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_rotate_map(healfft_stream stream, const healfft_plan* plan, const double* matrix,
                                                 const void* in, void* out, const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    CheckedCall checked(plan->plan(), stream, read_plain_call(function, call));
    const MapRotation rotation = checked_rotation(plan->plan(), matrix);
    const ItemShape& shape = checked.plan.shapes().map;
    const ArrayIndex from = checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape);
    checked.run([&](const PlacedCall& placed) {
      rotate_map(stage, stream, rotation,
                 {real_fields(plan->spec(), shape, placed.at(from), placed.call.in_stride),
                  real_fields(plan->spec(), shape, placed.at(to), placed.call.out_stride), placed.call.batch});
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_rotate_map_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                         const double* matrix, const void* in, void* out,
                                                         const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    CheckedCall checked(plan->plan(), stream, read_plain_call(function, call, HEALFFT_ACCUMULATE));
    const MapRotation rotation = checked_rotation(plan->plan(), matrix);
    const ItemShape& shape = checked.plan.shapes().map;
    const ArrayIndex from = checked.arrays.input("in", in, shape);
    const ArrayIndex to = checked.arrays.output("out", out, shape);
    const auto bytes = [&](const healfft_call& slice) {
      return binning_workspace_bytes(stage, shape.component_elements, plan->spec().real_fields(), slice.batch);
    };
    const auto work = [&](const PlacedCall& placed) {
      if (placed.call.batch == 0) return;
      const BorrowedWorkspace workspace(plan->backend(), stream, placed.call, bytes(placed.call));
      rotate_map_adjoint(
          stage, stream, rotation,
          {real_fields(plan->spec(), shape, placed.at(to), placed.call.out_stride, accumulates(placed.call)),
           real_fields(plan->spec(), shape, placed.at(from), placed.call.in_stride), placed.call.batch},
          workspace.memory());
    };
    checked.run(work, {.workspace_bytes = bytes});
  });
}

HEALFFT_EXPORT healfft_status healfft_resize_map(healfft_stream stream, const healfft_plan* plan, int64_t in_nside,
                                                 int32_t in_ordering, int32_t missing, double power, const void* in,
                                                 void* out, const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    const MapResize resize{checked_range("in_nside", in_nside, 1, HEALFFT_MAX_NSIDE),
                           checked_ordering("in_ordering", in_ordering),
                           checked_choice("missing", missing, HEALFFT_MISSING_NONE), power};
    const int64_t nside = stage.pixels().nside;
    require(nside % in_nside == 0 || in_nside % nside == 0,
            "neither of in_nside = {} and the plan's nside = {} divides the other", in_nside, nside);
    require_orderable(resize.in_nside, resize.in_ordering);
    require(std::isfinite(power), "power = {} is not finite", power);
    CheckedCall checked(plan->plan(), stream, read_plain_call(function, call));
    const ItemShape in_shape = with_elements(plan->plan(), pixel_count(resize.in_nside));
    const ArrayIndex from = checked.arrays.input("in", in, in_shape);
    const ArrayIndex to = checked.arrays.output("out", out, checked.plan.shapes().map);
    checked.run([&](const PlacedCall& placed) {
      resize_map(stage, stream, resize, real_fields(plan->spec(), in_shape, placed.at(from), placed.call.in_stride),
                 real_fields(plan->spec(), checked.plan.shapes().map, placed.at(to), placed.call.out_stride),
                 placed.call.batch);
    });
  });
}

HEALFFT_EXPORT healfft_status healfft_pixel_window(int64_t nside, int64_t lmax, double* windows) {
  return profiled(__func__, [&] {
    double* out = &dereference("windows", windows);
    std::ranges::copy(pixel_windows(checked_nside(nside), checked_range("lmax", lmax, 0, HEALFFT_MAX_LMAX)), out);
  });
}
