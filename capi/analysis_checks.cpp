#include "capi/analysis_checks.hpp"

#include "capi/barrier.hpp"
#include "capi/descriptions.hpp"
#include "capi/options.hpp"
#include "src/grid/equiangular.hpp"

namespace healfft::capi {
namespace {

using core::GridSpec;

// The table of docs/grids.md.
int32_t fewest_exact_rings(const GridSpec& grid, int32_t lmax) {
  if (grid.kind == HEALFFT_GRID_GAUSS_LEGENDRE) return lmax + 1;
  if (grid.kind == HEALFFT_GRID_GAUSS_LOBATTO) return lmax + 2;
  if (grid.kind == HEALFFT_GRID_OCTAHEDRAL) return lmax + 2 - lmax % 2;
  if (grid.kind == HEALFFT_GRID_DRISCOLL_HEALY) return 2 * lmax + 2;
  if (!core::meridian_of(grid) || !grid.has_one_length()) return 2 * lmax + 1;
  return grid.kind == HEALFFT_GRID_CLENSHAW_CURTIS ? lmax + 2 : lmax + 1;
}

}  // namespace

std::string fault_of_analysis(const core::PlanSpec& spec, const GridSpec& grid) {
  if (!grid.has_weights()) {
    return "the plan's grid has no weights, which healfft_forward and its adjoint need; healfft_inverse_adjoint and "
           "healfft_solve need none";
  }
  if (spec.unchecked_analysis || grid.quadrature != HEALFFT_QUADRATURE_AUTO || !grid.weights.empty()) return {};
  std::string needs;
  if (const int32_t rings = fewest_exact_rings(grid, spec.lmax); grid.ring_count() < rings) {
    needs = core::formatted("{} rings for lmax = {}, not {}", rings, spec.lmax, grid.ring_count());
  }
  const int32_t order = spec.orders.empty() ? spec.mmax : spec.orders.back();
  const bool folds_aliases = spec.has(core::ArrayKind::kMaps) && !grid.drops_aliases;
  if (folds_aliases && grid.has_one_length() && grid.lengths.front() <= 2 * order) {
    needs += core::formatted("{}{} pixels a ring for mmax = {}, not {}", needs.empty() ? "" : ", and ", 2 * order + 1,
                             order, grid.lengths.front());
  }
  if (needs.empty()) return {};
  return core::formatted(
      "the grid is too coarse: an exact analysis needs {}. For an approximation, give the grid "
      "HEALFFT_QUADRATURE_WEIGHTS (quadrature=\"weights\" in Python)",
      needs);
}

void require_operators(const core::PlanSpec& spec) {
  const core::KindFacts kind = spec.facts();
  core::require(
      kind.has_operators, "this is {} (transform = {}), {}", kind.name, kind.transform,
      spec.kind == core::PlanKind::kRotation ? "which only healfft_rotate_alm takes" : "so it cannot transform");
}

void check_analysis(const core::PlanSpec& spec, const healfft_call& call) {
  core::require(spec.analysis_fault.empty(), "{}", spec.analysis_fault);
  const bool diverges = spec.kind == core::PlanKind::kSht && spec.nside != 0 && spec.lmax > 4 * spec.nside;
  core::require(
      call.iterations <= 0 || !diverges || spec.unchecked_analysis,
      "iterations = {} diverge at lmax = {}, which is above 4 nside = {}. Use no iterations, or least squares "
      "(healfft_solve), or set unchecked_analysis",
      call.iterations, spec.lmax, 4 * spec.nside);
}

void check_solve_call(const healfft_call& call) {
  core::require((call.flags & HEALFFT_ACCUMULATE) == 0, "flags = {} has ACCUMULATE, which healfft_solve does not take",
                call.flags);
}

}  // namespace healfft::capi

using namespace healfft::capi;
using namespace healfft::core;

HEALFFT_EXPORT healfft_status healfft_check_analysis(const healfft_plan_desc* desc, int64_t iterations) {
  return guarded([&] {
    const PlanSpec spec = read_plan_desc(desc);
    require_operators(spec);
    healfft_call call = healfft_default_call();
    call.iterations = iterations;
    check_analysis(spec, call);
    check_call_suits(spec, read_call(&call));
  });
}
