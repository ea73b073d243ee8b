// Describes arrays to the stages: a caller's, with the call's options, or the library's own plain vectors.
#pragma once

#include <cstdint>

#include "kernels/portable/grid/map_view.hpp"
#include "kernels/portable/legendre/alm_view.hpp"
#include "src/transform/plan.hpp"

namespace healfft::core {

// A caller's batch of items.
struct Batch {
  const void* data = nullptr;
  int64_t stride = 0;  // in elements; 0 means packed
  bool accumulate = false;
};

Fields batch_fields(const PlanSpec& spec, const ItemShape& shape, const Batch& batch);
inline Fields batch_fields(const Plan& plan, const ItemShape& shape, const Batch& batch) {
  return batch_fields(plan.spec(), shape, batch);
}

// Both apply the call's factors.
MapView map_view(const Plan& plan, const Batch& batch, const healfft_call& call);
AlmView alm_view(const Plan& plan, const Batch& batch, const healfft_call& call, WindScale scale = WindScale::kUnit);

// The library's own coefficients are REAL_PACKED, in its arithmetic, so that vector algebra on them is the plain one.
int64_t coefficient_vector_size(const Plan& plan);
AlmView coefficient_vector_view(const Plan& plan, void* vector, bool accumulate = false);

// Multiplies by one function of l, or with L_FACTORS_PER_COMPONENT in `flags` one for each component, on each load and
// store. `factors` may be null.
AlmView with_l_factors(const Plan& plan, AlmView view, const double* factors, uint32_t flags);

}  // namespace healfft::core
