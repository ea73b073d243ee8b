#include "src/transform/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "src/grid/described_grid.hpp"
#include "src/grid/healpix_grid.hpp"
#include "src/transform/backend_choice.hpp"

namespace healfft::core {
namespace {

constexpr int64_t kMostItemsPerPass = 4096;
constexpr int64_t kSharingItems = 8;  // more than this gain nothing from sharing a recurrence
static_assert(3 * kMostItemsPerPass <= kMaxFields);

bool has_stage(const PlanSpec& spec, int32_t alone, Stages without) {
  return spec.transform == alone || (spec.transform == HEALFFT_TRANSFORM_SHT && spec.stages != without);
}

bool has_ring_stage(const PlanSpec& spec) { return has_stage(spec, HEALFFT_TRANSFORM_RING_FFT, Stages::kLegendreOnly); }
bool has_legendre_stage(const PlanSpec& spec) { return has_stage(spec, HEALFFT_TRANSFORM_LEGENDRE, Stages::kRingOnly); }

RingGrid grid_of(const PlanSpec& spec) {
  return spec.grid ? described_grid(*spec.grid) : healpix_grid(spec, spec.ring_weights && has_legendre_stage(spec));
}

}  // namespace

Plan::Plan(const PlanSpec& spec) : spec_(spec), backend_(make_backend(spec)) {
  const BackendScope scope(*backend_);
  geometry_ = std::make_unique<Geometry>(spec_, grid_of(spec), *backend_);
  const std::unique_ptr<KernelLoader> loader = backend_->kernel_loader(spec_);
  grid_kernels_ = loader->load_grid_kernels();
  if (has_ring_stage(spec)) ring_stage_ = loader->plan_ring_stage(*geometry_, *grid_kernels_);
  if (has_legendre_stage(spec)) {
    legendre_stage_ = std::make_unique<LegendreStage>(spec_, *geometry_, *loader, *backend_);
    if (spec.transform == HEALFFT_TRANSFORM_SHT) vector_kernels_ = loader->load_vector_kernels();
    if (const auto& meridian = geometry_->grid().interpolated)
      meridian_stage_ = loader->plan_meridian_stage(*geometry_, *meridian);
    if (Lowpass::suits(spec_, *geometry_, legendre_stage_->multiply_adds())) {
      if (auto kernels = loader->load_lowpass_kernels()) {
        lowpass_ = std::make_unique<Lowpass>(spec_, *geometry_, std::move(kernels), *backend_);
      }
    }
  }
  if (spec.transform == HEALFFT_TRANSFORM_ROTATION) vector_kernels_ = loader->load_vector_kernels();
  if (spec.points) point_stage_ = std::make_unique<PointStage>(spec_, loader->load_point_kernels());
  if (spec.stages == Stages::kBoth) {
    if (spec.transform != HEALFFT_TRANSFORM_RING_FFT) spectrum_kernels_ = loader->load_spectrum_kernels();
    if (spec.has_maps()) ring_statistic_kernels_ = loader->load_ring_statistic_kernels();
  }
  items_per_pass_ = choose_items_per_pass();
  backend_->wait(backend_->planning_stream());
}

Plan::~Plan() { backend_->wait_for_device(); }

ModeView Plan::mode_view(const Fields& modes, ModeStorage storage) const {
  const bool by_column = storage == ModeStorage::kByColumn;
  return {modes, geometry_->orders(), by_column ? static_cast<int32_t>(geometry_->pairs().size()) : 0,
          geometry_->phases()};
}

int64_t Plan::mode_field_reals(ModeStorage storage) const {
  const ModeView view = mode_view({}, storage);
  return view.is_by_column() ? int64_t{view.column_stride()} * view.orders.count : geometry_->mode_field_reals();
}

size_t Plan::stage_scratch_bytes(int32_t items, ModeStorage storage) const {
  const int32_t fields = items * spec_.real_fields();
  return std::max({ring_stage_ ? ring_stage_->scratch_bytes(fields) : 0,
                   meridian_stage_ ? meridian_stage_->scratch_bytes(fields) : 0,
                   legendre_stage_ ? legendre_stage_->scratch_bytes(items, storage) : 0});
}

int32_t Plan::choose_items_per_pass() const {
  const size_t mode_bytes = mode_field_reals(quickest_storage()) * spec_.real_fields() * spec_.real_bytes();
  const size_t item_bytes =
      legendre_stage_ ? mode_bytes + legendre_stage_->scratch_bytes(1, quickest_storage()) : mode_bytes;
  const size_t map_bytes = point_stage_ ? 3 * point_stage_->fine_map_bytes(1)  // with the sums of a spread
                                        : geometry_->shapes().map.elements() * spec_.real_bytes();
  auto items = static_cast<int64_t>(backend_->pass_bytes() / std::max(item_bytes, map_bytes));
  items = std::clamp(items, std::min(spec_.batch_hint, kSharingItems), kMostItemsPerPass);
  return static_cast<int32_t>(std::bit_floor(static_cast<uint64_t>(items)));
}

int64_t Plan::flops() const {
  double ring_flops = 0;
  if (ring_stage_) {
    for (const Ring& ring : geometry_->rings()) ring_flops += 2.5 * ring.length * std::log2(ring.length);
  }
  const int64_t legendre_flops = legendre_stage_ ? 2 * legendre_stage_->multiply_adds() : 0;
  return static_cast<int64_t>(ring_flops) * spec_.real_fields() + legendre_flops;
}

Paths Plan::paths(int32_t items) const {
  Paths paths;
  if (ring_stage_) ring_stage_->describe(paths);
  if (legendre_stage_) legendre_stage_->describe(items, paths);
  if (meridian_stage_) meridian_stage_->describe(paths);
  if (lowpass_) {
    paths.lowpass_levels = lowpass_->levels();
    paths.lowpass_slabs = lowpass_->slabs();
  }
  return paths;
}

}  // namespace healfft::core
