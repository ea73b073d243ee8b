#include "src/coupling/apodization.hpp"

#include <cmath>
#include <numbers>

#include "kernels/portable/coupling/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/base/workspace.hpp"

namespace healfft::core {
namespace {

double versine_of(double angle) { return 2 * std::pow(std::sin(angle / 2), 2); }

FindNearestRings carve(int32_t nside, Carver& carver) {
  FindNearestRings search{{nside}, {nullptr, nside}, {nullptr, nside}};
  search.zeros.rings = carver.take<ZeroRing>(ring_count(nside));
  search.zeros.words = carver.take<ZeroWord>(int64_t{ring_count(nside)} * search.zeros.most_words());
  search.stacks.values = carver.take<int32_t>(search.stacks.size());
  search.out.values = carver.take<int32_t>(search.out.size());
  return search;
}

}  // namespace

size_t Apodization::workspace_bytes() const {
  Carver sizer;
  carve(plan_.spec().nside, sizer);
  return sizer.bytes();
}

void Apodization::apodize(healfft_stream stream, int32_t taper, double radius, const void* in, void* out,
                          const healfft_call& call) const {
  if (call.batch == 0) return;
  const PlanSpec& spec = plan_.spec();
  const BorrowedWorkspace workspace(plan_.backend(), stream, call, workspace_bytes());
  Carver carver(workspace.memory());
  const FindNearestRings search = carve(spec.nside, carver);
  const PixelOrder order = PixelOrder::of(spec.ordering, spec.nside);
  const double from_meridian = radius + 2 * std::numbers::pi / search.out.meridians();
  const double reach_from_meridian = from_meridian < std::numbers::pi ? versine_of(from_meridian) : HUGE_VAL;
  const ItemShape& shape = plan_.shapes().map;
  for (int64_t item = 0; item < call.batch; ++item) {
    const RealArray from = RealArray{const_cast<void*>(in), spec.precision} + item * shape.stride(call.in_stride);
    const RealArray to = RealArray{out, spec.precision} + item * shape.stride(call.out_stride);
    kernels_->run(stream, MarkZeros{from, order, search.zeros});
    kernels_->run(stream, LinkZeros{search.zeros});
    kernels_->run(stream, search);
    kernels_->run(stream,
                  TaperMask{search.zeros, search.out, order, from, to, taper, versine_of(radius), reach_from_meridian});
  }
}

}  // namespace healfft::core
