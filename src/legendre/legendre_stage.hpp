// Between coefficients and ring modes:  coefficients <-> series coefficients <-> node values <-> ring modes.
// The two arrays in the middle are scratch, so the columns go through in slabs that bound their size. Where the nodes
// are the rings, a ring stage that can shift by column takes the node values as its modes, and the last arrow goes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "kernels/portable/legendre/packing_sweeps.hpp"
#include "src/base/workspace.hpp"
#include "src/legendre/recurrence_plan.hpp"

namespace healfft::core {

// An item's coefficients: a scalar field, a pair of fields, or both. A view that is not there has no data.
struct AlmViews {
  AlmView scalar;
  AlmView pair;

  // Splits a view of all the components.
  static AlmViews of(const AlmView& whole);

  AlmViews from_item(int64_t item) const;
};

// By column, the node values are the modes themselves, and analyze() overwrites them.
enum class ModeStorage { kByRing, kByColumn };

struct LegendreJob {
  AlmViews alm;
  Fields modes;
  int32_t items = 0;
  Weighting weighting = Weighting::kNone;  // of the modes
  ModeStorage storage = ModeStorage::kByRing;
};

class LegendreStage {
 public:
  LegendreStage(const PlanSpec& spec, const Geometry& geometry, const KernelLoader& loader, Backend& backend);

  size_t scratch_bytes(int32_t items, ModeStorage storage) const;
  int64_t multiply_adds() const;
  void describe(int32_t items, Paths& paths) const;

  // kByRing always serves too.
  ModeStorage quickest_storage() const {
    return transfer_.folded_rings ? ModeStorage::kByColumn : ModeStorage::kByRing;
  }

  // `scratch` has scratch_bytes(job.items, job.storage).
  void synthesize(healfft_stream stream, const LegendreJob& job, std::byte* scratch) const;
  void analyze(healfft_stream stream, const LegendreJob& job, std::byte* scratch) const;

 private:
  // kSizing takes as many parts as any batch would, so that the scratch of a batch holds a smaller one too.
  enum class Use { kSum, kProjection, kSizing };

  // A range of columns, and its share of the scratch.
  struct Slab {
    int32_t first_column = 0;
    int32_t end_column = 0;
    SeriesJob scalar;
    SeriesJob wigner;
    Plane values;
    bool is_in_modes = false;
    std::byte* kernel_scratch = nullptr;
    std::byte* block_scratch = nullptr;
  };

  Slab lay_out_slab(int32_t first_column, int32_t end_column, const LegendreJob& job, Use use, Carver& carver) const;
  SeriesJob lay_out_series(const RecurrencePlan& recurrence, const Slab& slab, const Fields& values, int32_t fields,
                           Use use, Carver& carver) const;
  Plane lay_out_values(int32_t first_column, int32_t end_column, const LegendreJob& job, Carver& carver) const;
  size_t slab_bytes(int32_t first_column, int32_t end_column, const LegendreJob& job, Use use) const;
  template <class Visit>
  void for_each_slab(const LegendreJob& job, Use use, std::byte* scratch, Visit visit) const;

  ScalarCoefficients scalar_coefficients(const Slab& slab, const AlmView& alm) const;
  WignerCoefficients wigner_coefficients(const Slab& slab) const;
  void sum_scalar(healfft_stream stream, const Slab& slab) const;
  void project_scalar(healfft_stream stream, const Slab& slab) const;
  void pack(healfft_stream stream, const Slab& slab, const AlmView& alm, int32_t items) const;
  void unpack(healfft_stream stream, const Slab& slab, const AlmView& alm, int32_t items) const;
  void transfer(healfft_stream stream, const Slab& slab, const LegendreJob& job, bool to_rings) const;

  const PlanSpec& spec_;
  const Geometry& geometry_;
  std::unique_ptr<const LegendreKernels> kernels_;
  TransferPlan transfer_;
  RecurrencePlan scalar_;
  RecurrencePlan wigner_;
  size_t plan_bytes_;          // with those of the stages that were planned before
  int32_t largest_group_ = 0;  // the first of the kColumnGroup columns that need the most scratch
};

}  // namespace healfft::core
