#include "src/spectra/lens.hpp"

#include <algorithm>

namespace healfft::core {
namespace {

// The synthesis is over before the points are placed, and the deflection before they are sorted, so they share memory.
struct LensArrays {
  LensArrays(const Lens& lens, void* workspace) {
    const Precision precision = lens.plan.spec().precision;
    const ItemShape& maps = lens.plan.shapes().map;
    const auto sorting_bytes = static_cast<int64_t>(lens.stage.setting_workspace_bytes(maps.component_elements));
    Carver carver(workspace);
    deflection = carver.take(std::max(maps.bytes(precision), sorting_bytes));
    Carver placing = carver;
    positions = placing.take<double>(2 * maps.component_elements);
    rotations = placing.take<double>(maps.component_elements);
    gradient = carver.take(lens.plan.shapes().alm.bytes(precision));
    call.flags = HEALFFT_UNSEEN_HOLES;
    call.batch = 1;
    call.workspace_bytes = lens.plan.workspace_bytes(call);
    call.workspace = carver.take(call.workspace_bytes);
    bytes = std::max(carver.bytes(), placing.bytes());
  }

  healfft_call call{};
  std::byte* gradient = nullptr;
  std::byte* deflection = nullptr;
  double* positions = nullptr;
  double* rotations = nullptr;
  size_t bytes = 0;
};

}  // namespace

size_t Lens::workspace_bytes() const { return LensArrays(*this, nullptr).bytes; }

void Lens::set(healfft_stream stream, const void* potentials, const SortedPoints& points, void* workspace) const {
  const LensArrays arrays(*this, workspace);
  double* rotations = points.phases.data == nullptr ? nullptr : arrays.rotations;
  coefficients.shift_spin(stream, -1, potentials, arrays.gradient, arrays.call);
  plan.apply(Operator::kInverse, stream, arrays.gradient, arrays.deflection, arrays.call);
  maps.deflect(stream, arrays.deflection, arrays.positions, rotations, arrays.call);
  stage.set(stream, points, {arrays.positions}, {rotations}, arrays.deflection, /*unseen_holes=*/true);
}

}  // namespace healfft::core
