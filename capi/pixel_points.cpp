// Lists of points on HEALPix: their pixels, the centres of pixels, interpolation and binning.
#include <array>

#include "capi/pixel_call.hpp"
#include "kernels/portable/pixels/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/pixels/interpolation.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

// A caller's coordinates, from their checks to their place in the plan's memory.
class Coordinates {
 public:
  Coordinates(int32_t coordinates, int32_t last_allowed, int32_t precision, const std::array<const void*, 3>& arrays)
      : coordinates_(checked_choice("coordinates", coordinates, last_allowed)),
        precision_(checked_choice("precision", precision, HEALFFT_F32) == HEALFFT_F32 ? Precision::kFloat
                                                                                      : Precision::kDouble),
        arrays_(arrays) {
    if (coordinates == HEALFFT_COORDINATES_PIXEL) precision_ = Precision::kDouble;
    axes_ = coordinates == HEALFFT_COORDINATES_PIXEL ? 1 : coordinates == HEALFFT_COORDINATES_VECTOR ? 3 : 2;
    used_ = arrays[1] == nullptr ? 1 : axes_;
    for (int32_t i = used_; i < 3; ++i) {
      require(arrays.at(i) == nullptr, "{} = {}, but coordinates = {} and second = {} leave it no use", kNames.at(i),
              arrays.at(i), coordinates, arrays[1]);
    }
  }

  // add(name, array, numbers for each point, bytes of a number) gives an ArrayIndex.
  template <class Add>
  void add_arrays(int64_t count, Add add) {
    for (int32_t i = 0; i < used_; ++i) {
      require(arrays_.at(i) != nullptr || count == 0, "{} is NULL", kNames.at(i));
      indices_.at(i) = add(kNames.at(i), arrays_.at(i), axes_ / used_, real_bytes(precision_));
    }
  }

  void add_shared(ArrayChecks& checks, int64_t count) {
    add_arrays(count, [&](const char* name, const void* array, int64_t each, size_t bytes) {
      return checks.shared(name, array, each * count, bytes);
    });
  }

  PointList list(const PlacedCall& placed, int64_t count, int64_t* first_bad, int64_t earlier = 0) const {
    const auto axis = [&](int32_t i) -> RealArray {
      if (i >= axes_ || count == 0) return {};
      return RealArray{placed.at(indices_.at(i % used_)), precision_} + i / used_;
    };
    return {coordinates_, axes_ / used_, count, axis(0), axis(1), axis(2), first_bad, earlier};
  }

 private:
  static constexpr std::array kNames = {"first", "second", "third"};

  int32_t coordinates_;
  Precision precision_;
  std::array<const void*, 3> arrays_;
  int32_t axes_ = 0;
  int32_t used_ = 0;  // arrays
  std::array<ArrayIndex, 3> indices_{};
};

// The word for the first bad point: the caller's; else one of its own, if the call is to refuse such a point.
class BadPoints {
 public:
  BadPoints(const PixelStage& stage, CheckedCall& checked, int64_t* given, int32_t coordinates)
      : stage_(stage),
        plan_(checked.plan),
        coordinates_(coordinates),
        refuses_(given == nullptr &&
                 (plan_.spec().backend == HEALFFT_BACKEND_CPU || is_staged(plan_.spec(), checked.call))),
        index_(checked.arrays.shared("first_bad", refuses_ ? &own_ : given, 1, sizeof own_, Access::kWrite)) {}

  // For each slice of the call. Null if nothing is reported.
  int64_t* start(healfft_stream stream, const PlacedCall& placed) const {
    auto* word = placed.at<int64_t>(index_);
    if (placed.first_item == 0) stage_.kernels().run(stream, ClearFirstBad{word});
    return word;
  }

  // During the call, before anything is written.
  void refuse_now(healfft_stream stream, const int64_t* word) const {
    if (!refuses_) return;
    int64_t index = kNoBadPoint;
    plan_.backend().copy_and_wait(stream, &index, word, sizeof index);
    refuse(index);
  }

  void refuse_afterwards() const { refuse(own_); }

 private:
  void refuse(int64_t index) const {
    if (index == kNoBadPoint) return;
    constexpr std::array kFaults = {"a theta outside [0, pi], or an angle that is not finite",
                                    "a latitude outside [-90, 90], or an angle that is not finite",
                                    "a vector that is 0 or not finite"};
    require(coordinates_ != HEALFFT_COORDINATES_PIXEL, "point {} has a pixel outside 0 ... {}", index,
            stage_.pixels().count() - 1);
    fail(HEALFFT_ERROR_INVALID_ARGUMENT, "point {} has {}", index, kFaults.at(coordinates_));
  }

  const PixelStage& stage_;
  const Plan& plan_;
  int32_t coordinates_;
  int64_t own_ = kNoBadPoint;
  bool refuses_;
  ArrayIndex index_;
};

// A call on one list and no maps. A staged list is a batch of single points, so that its slices go up and down at once.
struct ListCall {
  ListCall(const char* function, healfft_stream stream, const Plan& plan, int64_t count, const healfft_call* given)
      : checked(plan, stream, as_batch(function, plan, checked_count(count), given)),
        item_points(count / checked.call.batch) {}

  static healfft_call as_batch(const char* function, const Plan& plan, int64_t count, const healfft_call* given) {
    healfft_call call = read_plain_call(function, given);
    require(call.batch == 1, "batch = {}, but {} takes one list", call.batch, function);
    call.in_stride = call.out_stride = 0;
    if (is_staged(plan.spec(), call) && count > 0) call.batch = count;
    return call;
  }

  ItemShape shape(int64_t each) const { return {1, each * item_points}; }
  int64_t count(const PlacedCall& placed) const { return placed.call.batch * item_points; }

  CheckedCall checked;
  int64_t item_points;
};

int32_t last_coordinates_for(int32_t interpolation) {
  return checked_choice("interpolation", interpolation, HEALFFT_INTERPOLATION_NEAREST) == HEALFFT_INTERPOLATION_NEAREST
             ? HEALFFT_COORDINATES_PIXEL
             : HEALFFT_COORDINATES_VECTOR;
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_find_pixels(healfft_stream stream, const healfft_plan* plan, int32_t coordinates,
                                                  int32_t precision, int64_t count, const void* first,
                                                  const void* second, const void* third, int64_t* pixels,
                                                  int64_t* first_bad, const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    Coordinates given(coordinates, HEALFFT_COORDINATES_VECTOR, precision, {first, second, third});
    ListCall list(function, stream, plan->plan(), count, call);
    ArrayChecks& arrays = list.checked.arrays;
    given.add_arrays(count, [&](const char* name, const void* array, int64_t each, size_t bytes) {
      return arrays.input(name, array, list.shape(each), bytes);
    });
    const ArrayIndex found = arrays.output("pixels", pixels, list.shape(1), sizeof(int64_t));
    BadPoints bad(stage, list.checked, first_bad, coordinates);
    list.checked.run([&](const PlacedCall& placed) {
      const PointList points = given.list(placed, list.count(placed), bad.start(stream, placed), placed.first_item);
      stage.kernels().run(stream, FindPixels{stage.pixels(), points, placed.at<int64_t>(found)});
    });
    bad.refuse_afterwards();
  });
}

HEALFFT_EXPORT healfft_status healfft_pixel_positions(healfft_stream stream, const healfft_plan* plan,
                                                      int32_t coordinates, int32_t precision, int64_t count,
                                                      const int64_t* pixels, void* first, void* second, void* third,
                                                      int64_t* first_bad, const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    Coordinates wanted(coordinates, HEALFFT_COORDINATES_VECTOR, precision, {first, second, third});
    ListCall list(function, stream, plan->plan(), count, call);
    require(pixels != nullptr || count <= stage.pixels().count(), "pixels is NULL, but count = {} and a map has {}",
            count, stage.pixels().count());
    ArrayChecks& arrays = list.checked.arrays;
    const ArrayIndex from = arrays.input("pixels", pixels, list.shape(pixels == nullptr ? 0 : 1), sizeof(int64_t));
    wanted.add_arrays(count, [&](const char* name, const void* array, int64_t each, size_t bytes) {
      return arrays.output(name, array, list.shape(each), bytes);
    });
    BadPoints bad(stage, list.checked, first_bad, HEALFFT_COORDINATES_PIXEL);
    list.checked.run([&](const PlacedCall& placed) {
      const PointList listed{.coordinates = HEALFFT_COORDINATES_PIXEL,
                             .count = list.count(placed),
                             .first = {placed.at(from)},
                             .first_bad = bad.start(stream, placed),
                             .earlier = placed.first_item};
      stage.kernels().run(stream, FindCentres{stage.pixels(), listed, wanted.list(placed, listed.count, nullptr)});
    });
    bad.refuse_afterwards();
  });
}

HEALFFT_EXPORT healfft_status healfft_interpolate(healfft_stream stream, const healfft_plan* plan,
                                                  int32_t interpolation, int32_t coordinates, int32_t precision,
                                                  int64_t count, const void* first, const void* second,
                                                  const void* third, const void* maps, void* values, int64_t* first_bad,
                                                  const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    Coordinates given(coordinates, last_coordinates_for(interpolation), precision, {first, second, third});
    const ItemShape shape = with_elements(plan->plan(), checked_count(count));
    CheckedCall checked(plan->plan(), stream, read_plain_call(function, call));
    given.add_shared(checked.arrays, count);
    const ArrayIndex from = checked.arrays.input("maps", maps, checked.plan.shapes().map);
    const ArrayIndex to = checked.arrays.output("values", values, shape);
    BadPoints bad(stage, checked, first_bad, coordinates);
    checked.run([&](const PlacedCall& placed) {
      if (placed.call.batch == 0) return;
      interpolate(stage, stream, interpolation, given.list(placed, count, bad.start(stream, placed)),
                  {real_fields(plan->spec(), checked.plan.shapes().map, placed.at(from), placed.call.in_stride),
                   real_fields(plan->spec(), shape, placed.at(to), placed.call.out_stride), placed.call.batch});
    });
    bad.refuse_afterwards();
  });
}

HEALFFT_EXPORT healfft_status healfft_interpolate_adjoint(healfft_stream stream, const healfft_plan* plan,
                                                          int32_t interpolation, int32_t coordinates, int32_t precision,
                                                          int64_t count, const void* first, const void* second,
                                                          const void* third, const void* values, void* maps,
                                                          int64_t* first_bad, const healfft_call* call) {
  return profiled(__func__, [&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    Coordinates given(coordinates, last_coordinates_for(interpolation), precision, {first, second, third});
    checked_count(count);
    const ItemShape shape = with_elements(plan->plan(), values == nullptr ? 0 : count);
    CheckedCall checked(plan->plan(), stream, read_plain_call(function, call, HEALFFT_ACCUMULATE));
    given.add_shared(checked.arrays, count);
    const ArrayIndex from = checked.arrays.input("values", values, shape);
    const ArrayIndex to = checked.arrays.output("maps", maps, checked.plan.shapes().map);
    BadPoints bad(stage, checked, first_bad, coordinates);
    const auto bytes = [&](const healfft_call& slice) {
      return binning_workspace_bytes(stage, count, plan->spec().real_fields(), slice.batch);
    };
    const auto work = [&](const PlacedCall& placed) {
      if (placed.call.batch == 0) return;
      const BorrowedWorkspace workspace(plan->backend(), stream, placed.call, bytes(placed.call));
      const PointList points = given.list(placed, count, bad.start(stream, placed));
      if (placed.first_item == 0 && points.first_bad != nullptr) {
        stage.kernels().run(stream, CheckPoints{stage.pixels(), points});
        bad.refuse_now(stream, points.first_bad);
      }
      interpolate_adjoint(stage, stream, interpolation, points,
                          {real_fields(plan->spec(), checked.plan.shapes().map, placed.at(to), placed.call.out_stride,
                                       accumulates(placed.call)),
                           real_fields(plan->spec(), shape, placed.at(from), placed.call.in_stride), placed.call.batch},
                          workspace.memory());
    };
    checked.run(work, {.workspace_bytes = bytes});
  });
}

HEALFFT_EXPORT healfft_status healfft_interpolate_workspace_size(const healfft_plan* plan, int64_t count,
                                                                 const healfft_call* call, size_t* bytes) {
  return guarded([&, function = __func__] {
    const PixelStage& stage = pixel_stage_of(function, plan);
    const BackendScope scope(plan->backend());
    dereference("bytes", bytes) =
        binning_workspace_bytes(stage, checked_count(count), plan->spec().real_fields(), read_call(call).batch);
  });
}
