#include "src/legendre/lowpass.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <span>
#include <utility>
#include <vector>

#include "kernels/portable/legendre/lowpass_sweeps.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kGreatestSpin = 16;
static_assert(kGreatestSpin < FillWignerTable::kSide, "so that only the first square has reflected orders");
constexpr long double kLeastPolarPhase =
    0.4;  // lmax times the first colatitude; below it, the Wigner table could overflow
constexpr int64_t kMultiplyAddsPerMode = 4 * (kNearRings + 2 * kBoxPoints + 10 * kBoxPoints * kBoxPoints / kLeafRings);
constexpr double kMomentsOverModes = 0.4;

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

int32_t Lowpass::last_unsettled_order(const PlanSpec& spec, const Geometry& geometry) {
  if (spec.ring_weights || spec.lmax > 3 * spec.nside) return spec.mmax;
  const Latitude& belt_edge = geometry.grid().rings[spec.nside - 1].latitude;
  return std::min(spec.mmax, belt_edge.highest_order(spec.lmax, spec.spin));
}

Lowpass::Lowpass(const PlanSpec& spec, const Geometry& geometry, std::unique_ptr<const LowpassKernels> kernels,
                 Backend& backend)
    : spec_(spec),
      geometry_(geometry),
      kernels_(std::move(kernels)),
      mmax_(last_unsettled_order(spec, geometry)),
      columns_(geometry.columns_up_to(mmax_)),
      tree_(plan_lowpass_tree(spec, geometry, columns_, backend)) {
  const WignerTable layout = plan_wigner_layout(backend);
  if (spec.first_spin_field() > 0) scalar_ = plan_wigner_starts(layout, 0, backend);
  if (spec.spin != 0) pair_ = plan_wigner_starts(layout, spec.spin, backend);
}

// What the tables of every spin share.
WignerTable Lowpass::plan_wigner_layout(Backend& backend) const {
  WignerTable table;
  table.lmax = spec_.lmax;
  table.mmax = mmax_;
  table.pairs = static_cast<int32_t>(geometry_.pairs().size());
  int32_t place_count = mmax_ + 2;
  if (geometry_.orders().count <= spec_.mmax) {
    std::vector<int32_t> of_order(mmax_ + 2, -1);
    std::vector<ColumnOrder> of_column;
    place_count = 0;
    for (const int32_t m : std::span(geometry_.order_list()).first(columns_)) {
      if (of_order[m] < 0) of_order[m] = place_count++;
      of_order[m + 1] = place_count++;
      of_column.push_back({m, of_order[m]});
    }
    of_column.resize(of_column.size() + kTileLines);
    table.places = {backend.upload(of_column), backend.upload(of_order)};
  }
  constexpr int32_t kPitchMultiple = 8;
  table.pitch = round_up(place_count, kPitchMultiple);
  table.plane_size = int64_t{table.pitch} * table.pairs;

  const int32_t margin = std::abs(spec_.spin);
  double* couplings = backend.allocate<double>(margin + spec_.lmax + 1) + margin;
  OrderStep* steps = backend.allocate<OrderStep>(margin + spec_.lmax + 1) + margin;
  kernels_->run(backend.planning_stream(), FillOrderSteps{couplings, steps, spec_.lmax, margin});
  table.couplings = couplings;
  table.steps = steps;
  return table;
}

WignerTable Lowpass::plan_wigner_starts(WignerTable table, int32_t spin, Backend& backend) const {
  table.spin = spin;
  table.starts = backend.allocate<WignerRung>(int64_t{table.flights()} * table.pairs * table.planes());
  kernels_->run(backend.planning_stream(), FindWignerStarts{table, tree_.tree.rings, {1, table.pairs}});
  return table;
}

// The slabs are whole tiles, and about equal.
int32_t Lowpass::slab_columns() const {
  const auto of_modes = static_cast<size_t>(kMomentsOverModes * geometry_.mode_field_reals() * sizeof(double));
  const int32_t columns = std::max(columns_, 1);
  const size_t least = kernels_->slab_bytes() * columns / (mmax_ + 1);  // a rank gets its share
  const size_t bytes = spec_.tuning.slab_bytes.value_or(std::max(least, of_modes));
  const size_t line_bytes = sizeof(PairDouble) * kBoxPoints * tree_.tree.slots;
  const int32_t tiles = ceil_div(columns, kTileLines);
  const auto most = static_cast<int32_t>(std::clamp<size_t>(bytes / line_bytes / kTileLines, 1, tiles));
  return kTileLines * ceil_div(tiles, ceil_div(tiles, most));
}

int32_t Lowpass::slabs() const { return ceil_div(columns_, slab_columns()); }

Lowpass::Arrays Lowpass::take_arrays(int32_t items, Carver& carver) const {
  Arrays arrays;
  LowpassTree& tree = arrays.tree = tree_.tree;
  tree.leaf_tables = carver.take<LeafTables>(tree.leaves);
  tree.leaf_matrices = carver.take<double>(int64_t{tree.leaves} * LowpassTree::kBasisSize);
  tree.link_matrices = carver.take<double>(int64_t{tree.link_count} * LowpassTree::kLinkSize);
  const auto take_values = [&](WignerTable table) {
    if (table.starts != nullptr) table.values = carver.take<double>(table.plane_size * table.planes());
    return table;
  };
  arrays.scalar = take_values(scalar_);
  arrays.pair = take_values(pair_);
  const int64_t fields = int64_t{items} * std::min(spec_.real_fields(), 2);
  arrays.moments = carver.take<ComplexDouble>(2 * fields * tree.slots * kBoxPoints * slab_columns());
  return arrays;
}

void Lowpass::fill_tables(healfft_stream stream, const Arrays& arrays, bool is_adjoint) const {
  FillLowpassMatrices matrices{arrays.tree, is_adjoint, {}};
  for (int32_t k = 0; k < kBoxPoints; ++k) matrices.points[k] = std::cos(std::numbers::pi * (k + 0.5) / kBoxPoints);
  kernels_->run(stream, matrices);
  for (const WignerTable& table : {arrays.scalar, arrays.pair}) {
    if (table.starts == nullptr) continue;
    kernels_->run(stream, FillWignerTable{table, arrays.tree.rings});
  }
}

void Lowpass::run_slab(healfft_stream stream, const LowpassSlab& slab) const {
  const std::vector<int32_t>& starts = tree_.level_starts;
  const auto follow = [&](int32_t first, int32_t end, bool upward) {
    kernels_->follow_links(stream, {slab, first, end - first, upward});
  };
  kernels_->gather_charges(stream, slab);
  for (int32_t level = 2; level < levels(); ++level) follow(starts[level], starts[level + 1], true);
  follow(starts[levels() - 1], slab.tree.root + 1, false);  // The root goes with the top level.
  for (int32_t level = levels() - 2; level > 0; --level) follow(starts[level], starts[level + 1], false);
  kernels_->update_estimate(stream, slab);
}

void Lowpass::iterate(healfft_stream stream, const Arrays& arrays, const Step& step) const {
  const int64_t field_reals = geometry_.mode_field_reals();
  for (const WignerTable& table : {arrays.scalar, arrays.pair}) {
    if (table.starts == nullptr) continue;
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
    for (; slab.first_column < columns_; slab.first_column += slab_columns()) {
      slab.lines =
          round_up(std::min(slab_columns(), columns_ - slab.first_column) * slab.lines_per_column(), kTileLines);
      run_slab(stream, slab);
    }
  }
}

void Lowpass::copy_settled(healfft_stream stream, RealArray from, RealArray to, int32_t fields) const {
  const int32_t settled = geometry_.orders().count - columns_;
  if (settled == 0) return;
  kernels_->run(stream, CopySettledModes{geometry_.device_rings(),
                                         {geometry_.ring_total(), settled},
                                         columns_,
                                         from,
                                         to,
                                         geometry_.mode_field_reals(),
                                         fields});
}

}  // namespace healfft::core
