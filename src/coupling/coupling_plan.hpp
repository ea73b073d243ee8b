// A plan for coupling matrices. It marches a strip of rows at a time, and stores or bins each strip before the next.
#pragma once

#include <array>

#include "kernels/portable/coupling/binning.hpp"
#include "src/base/workspace.hpp"
#include "src/coupling/march_list.hpp"
#include "src/transform/plan.hpp"

namespace healfft::core {

struct CouplingArrays {
  const double* spectra;
  const double* row_factors;  // either may be null
  const double* column_factors;
  void* matrices;
};

class CouplingPlan final : public Plan {
 public:
  CouplingPlan(const PlanSpec& spec, CouplingSpec coupling);

  const CouplingSpec& coupling() const { return coupling_; }
  ItemShape spectra_shape() const { return {coupling_.spectrum_count, coupling_.spectrum_lmax + 1}; }
  ItemShape matrices_shape() const { return {coupling_.form_count(), matrix_elements()}; }

  size_t workspace_bytes(const healfft_call& call) const override;
  void compute(healfft_stream stream, const CouplingArrays& arrays, const healfft_call& call) const;

 private:
  struct Scratch {
    std::array<RowPairs, 2> row_pairs;
    Triangles triangles;
    double* sums_over_l;
    double* totals;  // of binned matrices, where the caller's are floats
  };

  int32_t matrix_elements() const { return coupling_.rows.length() * coupling_.columns.length(); }
  Scratch carve(Carver& carver) const;
  void compute_item(healfft_stream stream, const double* spectra, RealArray matrices, Scratch scratch) const;
  void add_to_bins(healfft_stream stream, int32_t side, const Scratch& scratch, double* totals) const;

  CouplingSpec coupling_;
  LoadedKernels<CouplingKernel> kernels_;
  MarchList list_;
  std::array<Bins, 2> bins_;  // by side
};

}  // namespace healfft::core
