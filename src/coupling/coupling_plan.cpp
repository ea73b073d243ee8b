#include "src/coupling/coupling_plan.hpp"

#include <algorithm>
#include <utility>

#include "kernels/portable/coupling/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kSteps = AdvanceMarches::kSteps;
constexpr int64_t kStripBytes = 32 * kMebibyte;  // about a last-level cache
constexpr int32_t kTallestStrip = 8 * kSteps;

// An odd number of cache lines, so that a column does not fall in one set of a cache.
int32_t strip_pitch(int32_t width) { return round_up(width, 16) + 8; }

// The bins that have a degree in [first, end), as the first of them and the one after the last.
std::pair<int32_t, int32_t> bins_between(const std::vector<int32_t>& edges, int32_t first, int32_t end) {
  if (edges.empty()) return {first, end};
  return {std::upper_bound(edges.begin() + 1, edges.end(), first) - (edges.begin() + 1),
          std::lower_bound(edges.begin(), edges.end() - 1, end) - edges.begin()};
}

}  // namespace

CouplingPlan::CouplingPlan(const PlanSpec& spec, CouplingSpec coupling)
    : Plan(spec), coupling_(std::move(coupling)), kernels_(load(&KernelLoader::load_coupling_kernels)) {
  list_ = plan_part([&](const KernelLoader& /*loader*/, Backend& backend) {
    bins_[kUpper] = {backend.upload(coupling_.rows.edges), coupling_.rows.length()};
    bins_[kLower] = {backend.upload(coupling_.columns.edges), coupling_.columns.length()};
    return list_marches(coupling_, backend);
  });
}

CouplingPlan::Scratch CouplingPlan::carve(Carver& carver) const {
  const int32_t forms = coupling_.form_count();
  const int32_t binned_forms = coupling_.is_binned() ? forms : 0;
  const int32_t pitch = strip_pitch(list_.extent.width);
  const int64_t fitting = kStripBytes / (int64_t{sizeof(double)} * pitch * std::max(list_.planes, binned_forms));
  const int32_t tallest = std::min(kTallestStrip, round_up(list_.extent.depth, kSteps));
  const auto rows = static_cast<int32_t>(std::clamp<int64_t>(fitting / kSteps * kSteps, kSteps, tallest));
  const int64_t plane_elements = int64_t{rows} * pitch;
  const int32_t length = list_.extent.end(0);
  const int32_t scales = coupling_.rows.degrees + coupling_.columns.degrees;

  Scratch scratch{};
  for (RowPairs& pairs : scratch.row_pairs)
    pairs = {carver.take<DoubleDouble>(size_t{2} * list_.planes * length), length};
  scratch.triangles = {
      list_.matrices,
      {carver.take<double>(int64_t{forms} * scales), forms, coupling_.rows.degrees, coupling_.columns.degrees},
      {carver.take<double>(list_.planes * plane_elements), rows, pitch}};
  scratch.sums_over_l = carver.take<double>(binned_forms * plane_elements);
  if (spec().precision == Precision::kFloat)
    scratch.totals = carver.take<double>(int64_t{binned_forms} * matrix_elements());
  return scratch;
}

size_t CouplingPlan::workspace_bytes(const healfft_call& /*call*/) const {
  Carver sizer;
  carve(sizer);
  return sizer.bytes();
}

void CouplingPlan::compute(healfft_stream stream, const CouplingArrays& arrays, const healfft_call& call) const {
  if (call.batch == 0) return;
  const BorrowedWorkspace workspace(backend(), stream, call, workspace_bytes(call));
  Carver carver(workspace.memory());
  const Scratch scratch = carve(carver);
  kernels_->run(stream,
                FindScales{list_.matrices, arrays.row_factors, arrays.column_factors, scratch.triangles.scales});
  const RealArray matrices{arrays.matrices, spec().precision};
  for (int64_t item = 0; item < call.batch; ++item) {
    compute_item(stream, arrays.spectra + item * spectra_shape().stride(call.in_stride),
                 matrices + item * matrices_shape().stride(call.out_stride), scratch);
  }
}

void CouplingPlan::compute_item(healfft_stream stream, const double* spectra, RealArray matrices,
                                Scratch scratch) const {
  auto& [rows_in, rows_out] = scratch.row_pairs;
  Strip& strip = scratch.triangles.strip;
  double* totals = matrices.is_float() ? scratch.totals : matrices.at<double>(0);
  const int32_t forms = coupling_.form_count();
  if (coupling_.is_binned()) kernels_->run(stream, CopyTotals{nullptr, {totals}, forms, matrix_elements()});
  for (strip.first_row = 0; strip.first_row < list_.extent.depth; strip.first_row += strip.capacity) {
    strip.end_row = std::min(strip.first_row + strip.capacity, list_.extent.depth);
    for (int32_t l = strip.first_row; l < strip.end_row; l += kSteps) {
      if (l == 0 || (l == kSteps && list_.has_restarts))
        kernels_->run(stream,
                      StartMarches{list_.marches, list_.march_count, spectra, coupling_.spectrum_lmax, rows_in, l});
      kernels_->run(stream,
                    AdvanceMarches{list_.marches, list_.march_count, list_.extent, l, rows_in, rows_out, strip});
      std::swap(rows_in, rows_out);
    }
    if (coupling_.is_binned()) {
      add_to_bins(stream, kUpper, scratch, totals);
      add_to_bins(stream, kLower, scratch, totals);
    } else {
      kernels_->run_in<StoreUpper>(matrices.precision, stream, scratch.triangles, matrices.data);
      kernels_->run_in<StoreLower>(matrices.precision, stream, scratch.triangles, matrices.data);
    }
  }
  if (coupling_.is_binned() && matrices.is_float())
    kernels_->run(stream, CopyTotals{totals, matrices, forms, matrix_elements()});
}

void CouplingPlan::add_to_bins(healfft_stream stream, int32_t side, const Scratch& scratch, double* totals) const {
  const Strip& strip = scratch.triangles.strip;
  const CouplingAxis& axis = side == kUpper ? coupling_.rows : coupling_.columns;
  const auto [first, end] = bins_between(axis.edges, strip.first_row, strip.end_row);
  const BinnedStrip binned{scratch.triangles, side, bins_.at(side), first, end - first, scratch.sums_over_l};
  kernels_->run(stream, SumOverL{binned});
  kernels_->run(stream, SumOverJ{binned, bins_.at(1 - side), totals});
}

}  // namespace healfft::core
