#include "src/legendre/lowpass.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <utility>
#include <vector>

#include "kernels/portable/legendre/lowpass_sweeps.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kGreatestSpin = 16;
constexpr long double kLeastPolarPhase =
    0.4;  // lmax times the first colatitude; below it, the Wigner table could overflow
constexpr int64_t kMultiplyAddsPerMode = 4 * (kNearRings + 2 * kBoxPoints + 10 * kBoxPoints * kBoxPoints / kLeafRings);
constexpr double kMomentsOverModes = 0.4;

int32_t step_margin(const PlanSpec& spec) { return std::abs(spec.spin) + FillWignerTable::kTogether; }

}  // namespace

bool Lowpass::suits(const PlanSpec& spec, const Geometry& geometry, int64_t legendre_multiply_adds) {
  const RingGrid& grid = geometry.grid();
  const bool has_every_degree = !spec.is_gradient();
  const int32_t spin = std::abs(spec.spin);
  if (!has_every_degree || spec.arithmetic() != Precision::kDouble || !spec.orders.empty() || !grid.is_spread ||
      spin > kGreatestSpin || spec.lmax < spin + 2 ||
      spec.lmax * grid.rings.front().latitude.colatitude() < kLeastPolarPhase) {
    return false;
  }
  const int64_t own = kMultiplyAddsPerMode * spec.real_fields() * geometry.mode_field_reals() / 2;
  return spec.tuning.lowpass.value_or(own < 2 * legendre_multiply_adds);
}

Lowpass::Lowpass(const PlanSpec& spec, const Geometry& geometry, std::unique_ptr<const LowpassKernels> kernels,
                 Backend& backend)
    : spec_(spec),
      geometry_(geometry),
      kernels_(std::move(kernels)),
      tree_(plan_lowpass_tree(spec, geometry, backend)),
      place_count_(spec.mmax + 2) {
  if (geometry.orders().count <= spec.mmax) place_orders(backend);
}

void Lowpass::place_orders(Backend& backend) {
  std::vector<int32_t> of_order(spec_.mmax + 2, -1);
  std::vector<ColumnOrder> of_column;
  place_count_ = 0;
  for (const int32_t m : geometry_.order_list()) {
    if (of_order[m] < 0) of_order[m] = place_count_++;
    of_order[m + 1] = place_count_++;
    of_column.push_back({m, of_order[m]});
  }
  of_column.resize(of_column.size() + kTileLines);
  places_ = {backend.upload(of_column), backend.upload(of_order)};
}

// The slabs are about equal.
int32_t Lowpass::slab_columns() const {
  const auto of_modes = static_cast<size_t>(kMomentsOverModes * geometry_.mode_field_reals() * sizeof(double));
  const int32_t columns = geometry_.orders().count;
  const size_t least = kernels_->slab_bytes() * columns / (spec_.mmax + 1);  // a rank gets its share
  const size_t bytes = spec_.tuning.slab_bytes.value_or(std::max(least, of_modes));
  const size_t line_bytes = sizeof(PairDouble) * kBoxPoints * tree_.tree.slots;
  const auto most = static_cast<int32_t>(std::clamp<size_t>(bytes / line_bytes, 1, columns));
  return round_up(ceil_div(columns, ceil_div(columns, most)), kTileLines);
}

int32_t Lowpass::slabs() const { return ceil_div(geometry_.orders().count, slab_columns()); }

Lowpass::Arrays Lowpass::take_arrays(int32_t items, Carver& carver) const {
  Arrays arrays;
  LowpassTree& tree = arrays.tree = tree_.tree;
  tree.leaf_tables = carver.take<LeafTables>(tree.leaves);
  tree.link_matrices = carver.take<double>(int64_t{tree.link_count} * LowpassTree::kLinkSize);
  arrays.steps = carver.take<OrderStep>(step_margin(spec_) + spec_.lmax + 1);
  arrays.couplings = carver.take<double>(step_margin(spec_) + spec_.lmax + 1);

  const auto take_table = [&](int32_t spin) {
    constexpr int32_t kPitchMultiple = 8;
    const uint32_t pitch = round_up(place_count_, kPitchMultiple);
    const int64_t plane_size = pitch * std::ssize(geometry_.pairs());
    auto* values = carver.take<double>(plane_size * (spin == 0 ? 1 : 2));
    const double* couplings = values == nullptr ? nullptr : arrays.couplings + step_margin(spec_);
    return WignerTable{values, pitch, plane_size, couplings, spec_.lmax, spec_.mmax, spin, places_};
  };
  if (spec_.first_spin_field() > 0) arrays.scalar = take_table(0);
  if (spec_.spin != 0) arrays.pair = take_table(spec_.spin);
  const int64_t fields = int64_t{items} * std::min(spec_.real_fields(), 2);
  arrays.moments = carver.take<PairDouble>(fields * tree.slots * kBoxPoints * slab_columns());
  return arrays;
}

void Lowpass::fill_tables(healfft_stream stream, const Arrays& arrays, bool is_adjoint) const {
  FillLowpassMatrices matrices{arrays.tree, is_adjoint, {}};
  for (int32_t k = 0; k < kBoxPoints; ++k) matrices.points[k] = std::cos(std::numbers::pi * (k + 0.5) / kBoxPoints);
  kernels_->run(stream, matrices);
  const int32_t margin = step_margin(spec_);
  kernels_->run(stream, FillOrderSteps{arrays.couplings + margin, arrays.steps + margin, spec_.lmax, margin});
  for (const WignerTable& table : {arrays.scalar, arrays.pair}) {
    if (table.values == nullptr) continue;
    const RowTasks<8> northern_rings{1, static_cast<int32_t>(geometry_.pairs().size())};
    kernels_->run(stream, FillWignerTable{table, arrays.steps + margin, arrays.tree.rings, northern_rings});
  }
}

void Lowpass::run_slab(healfft_stream stream, const LowpassSlab& slab) const {
  const std::vector<int32_t>& starts = tree_.level_starts;
  const auto follow = [&](int32_t first, int32_t end, bool upward) {
    kernels_->follow_links(stream, {slab, first, end - first, upward});
  };
  kernels_->gather_charges(stream, slab);
  for (int32_t level = 1; level < levels(); ++level) follow(starts[level], starts[level + 1], true);
  follow(starts[std::max(levels() - 1, 1)], slab.tree.root + 1, false);  // The root goes with the top level.
  for (int32_t level = levels() - 2; level > 0; --level) follow(starts[level], starts[level + 1], false);
  kernels_->update_estimate(stream, slab);
}

void Lowpass::iterate(healfft_stream stream, const Arrays& arrays, const Step& step) const {
  const int64_t field_reals = geometry_.mode_field_reals();
  const int32_t columns = geometry_.orders().count;
  for (const WignerTable& table : {arrays.scalar, arrays.pair}) {
    if (table.values == nullptr) continue;
    const int64_t offset = table.spin == 0 ? 0 : spec_.first_spin_field() * field_reals;
    const bool all_scalar = spec_.spin == 0;
    LowpassSlab slab{.tree = arrays.tree,
                     .table = table,
                     .start = (step.start + offset).data,
                     .estimate = (step.estimate + offset).data,
                     .next = (step.next + offset).data,
                     .precision = spec_.precision,
                     .unit_stride = field_reals * (all_scalar ? 1 : spec_.real_fields()),
                     .field_stride = field_reals,
                     .units = step.items * (all_scalar ? spec_.real_fields() : 1),
                     .is_adjoint = step.is_adjoint,
                     .moments = arrays.moments};
    for (; slab.first_column < columns; slab.first_column += slab_columns()) {
      slab.lines =
          round_up(std::min(slab_columns(), columns - slab.first_column) * slab.lines_per_column(), kTileLines);
      run_slab(stream, slab);
    }
  }
}

}  // namespace healfft::core
