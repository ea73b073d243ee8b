#include "src/legendre/legendre_stage.hpp"

#include <algorithm>
#include <cstdlib>

#include "kernels/portable/legendre/kernel_set.hpp"
#include "src/legendre/order_groups.hpp"

namespace healfft::core {
namespace {

// The tables of blocks take some of the slabs' room, so that a plan and its workspace stay within 3.2 times the arrays.
constexpr double kMostMemoryOverArrays = 3.17;
constexpr double kLeastSlabOverArrays = 0.1;

bool is_present(const AlmView& view) { return view.fields.array.data != nullptr; }

bool works_in_modes(const LegendreJob& job) { return job.storage == ModeStorage::kByColumn; }

LegendreJob job_of_size(int32_t items, ModeStorage storage) {
  LegendreJob job;
  job.items = items;
  job.storage = storage;
  return job;
}

// Makes the variant of a packing sweep that suits a view, for `columns` columns of up to `steps` steps.
template <template <class, int32_t, int32_t> class Packer, class... Args>
LegendreKernel packing_sweep(Precision arithmetic, const AlmView& alm, int32_t columns, int32_t steps,
                             const Args&... args) {
  return with_real(arithmetic, [&]<class Real>(Real /*zero*/) -> LegendreKernel {
    if (alm.real_fields() == 1) return Packer<Real, 1, 0>{alm, args..., {columns, steps}};
    switch (packed_spin(alm.abs_spin, arithmetic)) {
      case 0:
        return Packer<Real, 2, 0>{alm, args..., {columns, steps}};
      case 1:
        return Packer<Real, 2, 1>{alm, args..., {columns, steps}};
      case 2:
        return Packer<Real, 2, 2>{alm, args..., {columns, steps}};
      default:
        return Packer<double, 2, kSpinAboveTwo>{alm, args..., {columns, steps}};
    }
  });
}

}  // namespace

AlmViews AlmViews::of(const AlmView& whole) {
  AlmViews views;
  const int32_t first = whole.first_spin_component;
  if (whole.real_fields() != 2) {
    views.scalar = {.fields = whole.fields, .layout = whole.layout, .factors = whole.factors};
  }
  if (whole.real_fields() != 1) {
    views.pair = whole;
    views.pair.fields = whole.fields.select(first, 2);
    views.pair.first_spin_component = 0;
    if (whole.factors != nullptr) views.pair.factors += first * whole.factor_stride;
  }
  return views;
}

AlmViews AlmViews::from_item(int64_t item) const {
  AlmViews views = *this;
  for (AlmView* view : {&views.scalar, &views.pair}) {
    if (is_present(*view)) *view = view->from_item(item);
  }
  return views;
}

LegendreStage::LegendreStage(const PlanSpec& spec, const Geometry& geometry, const KernelLoader& loader,
                             Backend& backend)
    : spec_(spec),
      geometry_(geometry),
      kernels_(loader.load_legendre_kernels()),
      transfer_(plan_transfer(spec, geometry, kernels_->traits(), backend)),
      scalar_(plan_scalar_recurrence(spec, geometry, transfer_, *kernels_, backend)),
      wigner_(plan_wigner_recurrence(spec, geometry, transfer_, *kernels_, backend)),
      plan_bytes_(backend.plan_bytes()) {
  if (transfer_.to_rings.panels != nullptr) kernels_->load_resampling();
  // With kAlignment items, no array is padded, so the order holds for any batch but for the padding.
  const auto bytes = [&](int32_t first) {
    return slab_bytes(first, first + kColumnGroup, job_of_size(kAlignment, quickest_storage()), Use::kSizing);
  };
  for (int32_t first = kColumnGroup; first < geometry.orders().count; first += kColumnGroup) {
    if (bytes(first) > bytes(largest_group_)) largest_group_ = first;
  }
}

int64_t LegendreStage::multiply_adds() const {
  const int32_t fields = spec_.real_fields();
  return 2 * scalar_.node_steps + 6 * wigner_.node_steps +
         fields * (4 * scalar_.member_steps + transfer_.multiply_adds);
}

SeriesJob LegendreStage::lay_out_series(const RecurrencePlan& recurrence, const Slab& slab, const Fields& values,
                                        int32_t fields, Use use, Carver& carver) const {
  const int32_t end_column = std::min(slab.end_column, recurrence.columns());
  if (end_column <= slab.first_column) return {};

  const Recurrence& tables = recurrence.tables;
  const int32_t first_series = recurrence.first_series[slab.first_column];
  const int32_t end_series = recurrence.first_series[end_column];
  StepArray array;
  array.first_step = recurrence.first_step[first_series];
  array.steps = recurrence.first_step[end_series] - array.first_step;
  array.tracks = fields * tables.most_members;
  if (use != Use::kSum && recurrence.blocks.is_empty())
    array.parts = kernels_->projection_parts(tables, use == Use::kSizing ? 1 : fields);
  array.data = carver.take(4 * real_bytes(spec_.arithmetic()) * array.steps * array.tracks * array.parts);

  RealTable weights;
  if (slab.is_in_modes) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only a plan with folded rings works in the modes
    const SiteList& rings = use == Use::kSum ? transfer_.to_rings.sinks : *transfer_.folded_rings;
    weights = with_real(spec_.arithmetic(), [&]<class Real>(Real /*zero*/) {
      return RealTable{rings.factors_for<Real>(slab.values.weighting, 0) + recurrence.first_node};
    });
  }
  return {tables,
          first_series,
          end_series - first_series,
          slab.first_column,
          fields,
          array,
          values,
          slab.values.column_stride,
          values.component_stride,
          weights,
          spec_.first_spin_field()};
}

Plane LegendreStage::lay_out_values(int32_t first_column, int32_t end_column, const LegendreJob& job,
                                    Carver& carver) const {
  const int32_t components = spec_.real_fields();
  const auto column_stride = static_cast<int64_t>(4 * transfer_.nodes.size());
  const int64_t field_stride =
      column_stride * (works_in_modes(job) ? geometry_.orders().count : end_column - first_column);
  Plane values{{job.modes.array, field_stride * components, field_stride, components}, column_stride, first_column};
  if (!works_in_modes(job)) {
    values.fields.array = {carver.take(field_stride * components * job.items * spec_.real_bytes()), spec_.precision};
  } else if (job.modes.array.data != nullptr) {
    values.fields.array = job.modes.array + first_column * column_stride;
    values.weighting = job.weighting;
  }
  return values;
}

LegendreStage::Slab LegendreStage::lay_out_slab(int32_t first_column, int32_t end_column, const LegendreJob& job,
                                                Use use, Carver& carver) const {
  Slab slab;
  slab.first_column = first_column;
  slab.end_column = end_column;
  slab.is_in_modes = works_in_modes(job);
  const int32_t most_sites = std::max(transfer_.to_nodes.sources.count, transfer_.to_rings.sources.count);
  slab.kernel_scratch = carver.take(kernels_->scratch_bytes(most_sites));
  slab.values = lay_out_values(first_column, end_column, job, carver);

  // The Wigner family's two sequences borrow the values of Q and U, at its own nodes.
  Fields wigner_values = slab.values.fields;
  if (wigner_.columns() > 0 && wigner_values.array.data != nullptr) {
    wigner_values = wigner_values.select(spec_.first_spin_field(), 1);
    wigner_values.array = wigner_values.array + int64_t{4} * wigner_.first_node;
  }
  slab.scalar = lay_out_series(scalar_, slab, slab.values.fields, job.items * spec_.real_fields(), use, carver);
  slab.wigner = lay_out_series(wigner_, slab, wigner_values, job.items, use, carver);
  if (!scalar_.blocks.is_empty() && slab.scalar.series_count > 0)
    slab.block_scratch = carver.take(kernels_->block_bytes(scalar_.blocks.job_of(slab.scalar)));
  return slab;
}

size_t LegendreStage::slab_bytes(int32_t first_column, int32_t end_column, const LegendreJob& job, Use use) const {
  Carver carver;
  lay_out_slab(first_column, std::min(end_column, geometry_.orders().count), job, use, carver);
  return carver.bytes();
}

size_t LegendreStage::scratch_bytes(int32_t items, ModeStorage storage) const {
  const LegendreJob job = job_of_size(items, storage);
  const LegendreTraits traits = kernels_->traits();
  const auto pixels = static_cast<double>(geometry_.grid().whole_pixels);
  const double coefficients = (spec_.mmax + 1.0) * (2.0 * spec_.lmax + 2 - spec_.mmax);
  const double arrays = (pixels + coefficients) * sizeof(double);
  double aim = std::max(static_cast<double>(traits.slab_bytes), traits.slab_fraction * arrays);
  // A plan with some of the rings or orders gets that share of it.
  const double share =
      static_cast<double>(geometry_.grid().pixels) / pixels * geometry_.orders().count / (spec_.mmax + 1);
  if (!scalar_.blocks.is_empty()) {
    const auto fields = static_cast<double>(std::min<int64_t>(spec_.batch_hint, 4) * spec_.real_fields());
    const int64_t modes =
        works_in_modes(job) ? 4 * std::ssize(transfer_.nodes) * geometry_.orders().count : geometry_.mode_field_reals();
    const double taken =
        (static_cast<double>(plan_bytes_) / fields + static_cast<double>(modes) * sizeof(double)) / share;
    aim = std::min(aim, std::max(kMostMemoryOverArrays * arrays - taken, kLeastSlabOverArrays * arrays));
  }
  const size_t per_field = spec_.tuning.slab_bytes.value_or(static_cast<size_t>(share * aim));
  constexpr size_t kMostPadding = 4 * kAlignment;
  const size_t smallest = slab_bytes(largest_group_, largest_group_ + kColumnGroup, job, Use::kSizing) + kMostPadding;
  const size_t whole = slab_bytes(0, geometry_.orders().count, job, Use::kSizing);
  return std::min(std::max(per_field * items * spec_.real_fields(), smallest), whole);
}

template <class Visit>
void LegendreStage::for_each_slab(const LegendreJob& job, Use use, std::byte* scratch, Visit visit) const {
  const size_t available = scratch_bytes(job.items, job.storage);
  const int32_t columns = geometry_.orders().count;
  for (int32_t first = 0; first < columns;) {
    // Bisects for the most groups that fit. One always does.
    int32_t fitting = 1;
    for (int32_t most = ceil_div(columns - first, kColumnGroup); fitting < most;) {
      const int32_t middle = ceil_div(fitting + most, 2);
      if (slab_bytes(first, first + middle * kColumnGroup, job, use) <= available) {
        fitting = middle;
      } else {
        most = middle - 1;
      }
    }
    const int32_t end = std::min(columns, first + fitting * kColumnGroup);
    Carver carver(scratch);
    visit(lay_out_slab(first, end, job, use, carver));
    first = end;
  }
}

void LegendreStage::describe(int32_t items, Paths& paths) const {
  paths.resamples = transfer_.to_rings.panels != nullptr;
  paths.shares_orders = scalar_.ladder.root_products.data != nullptr;
  paths.block_steps = scalar_.blocks.tables.steps;
  paths.most_blocks = scalar_.blocks.is_empty() ? 0 : scalar_.blocks.first_block[1];
  const LegendreJob job = job_of_size(items, quickest_storage());
  paths.fuses_transpose = works_in_modes(job);
  for_each_slab(job, Use::kProjection, nullptr, [&](const Slab& /*slab*/) { ++paths.slabs; });
  const bool has_scalar = scalar_.columns() > 0;
  kernels_->describe((has_scalar ? scalar_ : wigner_).tables, has_scalar ? items * spec_.real_fields() : items, paths);
}

ScalarCoefficients LegendreStage::scalar_coefficients(const Slab& slab, const AlmView& alm) const {
  const int32_t first_component = alm.real_fields() == 1 ? 0 : spec_.real_fields() - 2;
  return {scalar_.tables, scalar_.ladder, slab.scalar.coefficients, spec_.real_fields(), first_component};
}

WignerCoefficients LegendreStage::wigner_coefficients(const Slab& slab) const {
  return {wigner_.tables, slab.wigner.coefficients, wigner_.columns()};
}

void LegendreStage::sum_scalar(healfft_stream stream, const Slab& slab) const {
  if (scalar_.blocks.is_empty()) {
    kernels_->sum_series(stream, slab.scalar);
  } else {
    kernels_->sum_blocks(stream, scalar_.blocks.job_of(slab.scalar), slab.block_scratch);
  }
}

void LegendreStage::project_scalar(healfft_stream stream, const Slab& slab) const {
  if (scalar_.blocks.is_empty()) {
    kernels_->project_series(stream, slab.scalar, slab.kernel_scratch);
  } else {
    kernels_->project_blocks(stream, scalar_.blocks.job_of(slab.scalar), slab.block_scratch);
  }
}

void LegendreStage::pack(healfft_stream stream, const Slab& slab, const AlmView& alm, int32_t items) const {
  if (!is_present(alm)) return;
  if (slab.scalar.series_count > 0) {
    const int32_t longest = slab.scalar.first_series;
    const auto steps = static_cast<int32_t>(scalar_.first_step[longest + 1] - scalar_.first_step[longest]);
    const ScalarCoefficients scalar = scalar_coefficients(slab, alm);
    if (BatchPacking::suits(spec_.arithmetic(), alm, scalar_.ladder, items)) {
      kernels_->run(stream, PackBatch{{alm, scalar, items, slab.first_column, slab.end_column, 2 * steps}});
    } else {
      kernels_->run(stream,
                    packing_sweep<PackCoefficients>(spec_.arithmetic(), alm, slab.end_column - slab.first_column, steps,
                                                    scalar, items, slab.first_column));
    }
  }
  if (slab.wigner.series_count > 0 && alm.spin != 0) {
    kernels_->run_in<PackWigner>(spec_.arithmetic(), stream, alm, wigner_coefficients(slab), slab.first_column,
                                 RowTasks<128>{slab.wigner.series_count / 2, wigner_.most_steps});
  }
}

void LegendreStage::unpack(healfft_stream stream, const Slab& slab, const AlmView& alm, int32_t items) const {
  if (!is_present(alm)) return;
  const int32_t most_degrees = spec_.lmax + 1 - geometry_.order_list()[slab.first_column];
  if (BatchPacking::suits(spec_.arithmetic(), alm, scalar_.ladder, items)) {
    const int32_t rows = alm.layout.kind == HEALFFT_ALM_DENSE ? spec_.lmax + 1 : most_degrees;
    return kernels_->run(
        stream, UnpackBatch{{alm, scalar_coefficients(slab, alm), items, slab.first_column, slab.end_column, rows}});
  }
  kernels_->run(stream, packing_sweep<UnpackCoefficients>(spec_.arithmetic(), alm, slab.end_column - slab.first_column,
                                                          ceil_div(most_degrees, 2), scalar_coefficients(slab, alm),
                                                          wigner_coefficients(slab), items, slab.first_column));
}

void LegendreStage::transfer(healfft_stream stream, const Slab& slab, const LegendreJob& job, bool to_rings) const {
  const bool write_zeros = to_rings && !geometry_.is_trimmed();
  if (works_in_modes(job)) {
    const RowTasks<ClearUnreachedValues<double>::kSpan> rows{slab.end_column - slab.first_column,
                                                             static_cast<int32_t>(transfer_.nodes.size())};
    if (write_zeros) {
      kernels_->run_in<ClearUnreachedValues>(spec_.arithmetic(), stream, transfer_.to_rings.sources.sites, slab.values,
                                             rows, job.items * spec_.real_fields());
    }
    return;
  }
  const Plane modes{job.modes, 2, 0, job.weighting};
  TransferJob transfer;
  transfer.matrix = to_rings ? transfer_.to_rings : transfer_.to_nodes;
  transfer.from = to_rings ? slab.values : modes;
  transfer.to = to_rings ? modes : slab.values;
  transfer.orders = geometry_.orders();
  transfer.fields = job.items * spec_.real_fields();
  transfer.first_column = slab.first_column;
  transfer.end_column = slab.end_column;
  transfer.spin = spec_.spin;
  transfer.to_rings = to_rings;
  transfer.write_zeros = write_zeros;
  if (transfer.matrix.panels == nullptr) {
    kernels_->run_in<TransposeModes>(spec_.arithmetic(), stream, transfer);
  } else {
    kernels_->resample(stream, transfer, slab.kernel_scratch);
  }
}

void LegendreStage::synthesize(healfft_stream stream, const LegendreJob& job, std::byte* scratch) const {
  for_each_slab(job, Use::kSum, scratch, [&](const Slab& slab) {
    pack(stream, slab, job.alm.scalar, job.items);
    pack(stream, slab, job.alm.pair, job.items);
    if (slab.scalar.series_count > 0) sum_scalar(stream, slab);
    if (slab.wigner.series_count > 0) {
      kernels_->sum_series(stream, slab.wigner);
      kernels_->run_in<MixWignerValues>(spec_.arithmetic(), stream, slab.wigner, false);
    }
    transfer(stream, slab, job, true);
  });
}

void LegendreStage::analyze(healfft_stream stream, const LegendreJob& job, std::byte* scratch) const {
  for_each_slab(job, Use::kProjection, scratch, [&](const Slab& slab) {
    transfer(stream, slab, job, false);
    if (slab.scalar.series_count > 0) project_scalar(stream, slab);
    if (slab.wigner.series_count > 0) {
      kernels_->run_in<MixWignerValues>(spec_.arithmetic(), stream, slab.wigner, true);
      kernels_->project_series(stream, slab.wigner, slab.kernel_scratch);
    }
    unpack(stream, slab, job.alm.scalar, job.items);
    unpack(stream, slab, job.alm.pair, job.items);
  });
}

}  // namespace healfft::core
