#include "capi/array_checks.hpp"

#include <algorithm>

#include "capi/options.hpp"
#include "src/base/error.hpp"
#include "src/transform/points_plan.hpp"

namespace healfft::capi {

using core::require;

ArrayIndex ArrayChecks::input(const char* name, const void* array, const core::ItemShape& shape, size_t real_bytes) {
  return batch(name, array, "in_stride", call_.in_stride, shape, real_bytes, Access::kRead);
}

ArrayIndex ArrayChecks::output(const char* name, const void* array, const core::ItemShape& shape, size_t real_bytes,
                               Access access) {
  if ((call_.flags & HEALFFT_ACCUMULATE) != 0) access = Access::kUpdate;
  return batch(name, array, "out_stride", call_.out_stride, shape, real_bytes, access);
}

ArrayIndex ArrayChecks::shared(const char* name, const void* array, int64_t count, size_t element_bytes,
                               Access access) {
  return add(name, array, count * element_bytes, 0, element_bytes, access);
}

ArrayIndex ArrayChecks::packed_output(const char* name, const void* array, int64_t item_count, size_t element_bytes) {
  return add(name, array, item_count * element_bytes, item_count * element_bytes, element_bytes, Access::kWrite);
}

ArrayIndex ArrayChecks::batch(const char* name, const void* array, const char* stride_name, int64_t stride,
                              const core::ItemShape& shape, size_t real_bytes, Access access) {
  if (shape.elements() == 0) return add(name, array, 0, 0, 1, access);
  if (real_bytes == 0) real_bytes = spec_.real_bytes();
  const auto element_bytes = static_cast<int64_t>(real_bytes * shape.reals_per_element);
  const int64_t most_elements = kMostBytes / element_bytes;
  require(stride == 0 || stride >= shape.elements(), "{} = {} is shorter than an item of {}, {} elements", stride_name,
          stride, name, shape.elements());
  const int64_t spacing = shape.stride(stride);
  require(spacing <= most_elements && call_.batch <= most_elements / spacing,
          "batch = {} and {} = {} make {} larger than any memory", call_.batch, stride_name, stride, name);
  require(array != nullptr || call_.batch == 0, "{} is NULL", name);
  return add(name, array, shape.elements() * element_bytes, spacing * element_bytes, real_bytes, access);
}

ArrayIndex ArrayChecks::add(const char* name, const void* array, size_t item_bytes, size_t pitch, size_t alignment,
                            Access access) {
  const size_t index = count_++;
  arrays_.at(index).data = const_cast<void*>(array);
  if (array == nullptr || item_bytes == 0 || call_.batch == 0) return static_cast<ArrayIndex>(index);
  const auto begin = reinterpret_cast<uintptr_t>(array);
  const Range range{name, begin, begin + (call_.batch - 1) * pitch + item_bytes};
  require(begin % alignment == 0, "{} = {} is not aligned to {} bytes", name, array, alignment);
  require(range.end > begin, "{} = {} runs past the end of memory", name, array);
  is_staged(spec_, call_) ? backend_.check_host_array(name, array) : backend_.check_array(name, array);
  const bool written = access != Access::kRead;
  for (size_t i = 0; i < index; ++i) {
    const Range& earlier = ranges_.at(i);
    const bool apart = earlier.end <= range.begin || range.end <= earlier.begin;
    require(apart || !(written || arrays_.at(i).is_written), "{} = {} overlaps {} = {:#x}", name, array, earlier.name,
            earlier.begin);
  }
  ranges_.at(index) = range;
  arrays_.at(index) = {const_cast<void*>(array), item_bytes, pitch, access != Access::kWrite, written};
  return static_cast<ArrayIndex>(index);
}

void ArrayChecks::call_arrays() {
  const bool each_map = (call_.flags & HEALFFT_PIXEL_FACTORS_PER_COMPONENT) != 0;
  const bool each_alm = (call_.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0;
  pixel_factors_ = shared("pixel_factors", call_.pixel_factors,
                          each_map ? map_shape_.elements() : map_shape_.component_elements, spec_.real_bytes());
  l_factors_ = shared("l_factors", call_.l_factors, int64_t{spec_.lmax + 1} * (each_alm ? spec_.alm_components() : 1),
                      sizeof(double));
  require(call_.points == nullptr || spec_.has(core::ArrayKind::kValuesAtPoints),
          "points = {}, but only a POINTS plan takes them", static_cast<const void*>(call_.points));
  if (is_staged(spec_, call_)) return;
  if (call_.points != nullptr) shared("points", call_.points->memory.data(), std::ssize(call_.points->memory), 1);
  require(call_.workspace == nullptr || call_.workspace_bytes <= static_cast<size_t>(kMostBytes),
          "workspace_bytes = {} is larger than any memory", call_.workspace_bytes);
  shared("workspace", call_.workspace, static_cast<int64_t>(call_.workspace_bytes), 1, Access::kWrite);
}

PlacedCall ArrayChecks::in_place() const {
  PlacedCall placed{call_, 0, {}};
  std::ranges::transform(arrays_, placed.addresses.begin(), &core::CallArray::data);
  return placed;
}

PlacedCall ArrayChecks::slice(const core::StagedArrays& staged, int64_t slice) const {
  PlacedCall placed{call_, staged.first_item(slice), staged.addresses(slice)};
  placed.call.batch = staged.items(slice);
  placed.call.in_stride = placed.call.out_stride = 0;
  placed.call.pixel_factors = placed.at(pixel_factors_);
  placed.call.l_factors = placed.at<double>(l_factors_);
  placed.call.workspace = staged.workspace().data();
  placed.call.workspace_bytes = staged.workspace().size();
  return placed;
}

}  // namespace healfft::capi
