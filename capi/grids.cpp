#include "capi/grids.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "capi/analysis_checks.hpp"
#include "capi/barrier.hpp"
#include "capi/options.hpp"
#include "capi/sized_struct.hpp"
#include "kernels/portable/base/poles.hpp"
#include "src/grid/described_grid.hpp"
#include "src/grid/equiangular.hpp"

namespace healfft::capi {
namespace {

using core::GridSpec;
using core::require;

int32_t read_ring_count(const healfft_grid& grid) {
  const int32_t fewest = grid.kind == HEALFFT_GRID_CLENSHAW_CURTIS || grid.kind == HEALFFT_GRID_GAUSS_LOBATTO ? 2 : 1;
  const int32_t count = checked_range("grid->ring_count", grid.ring_count, fewest, HEALFFT_MAX_RINGS);
  require(grid.kind != HEALFFT_GRID_OCTAHEDRAL || count % 2 == 0,
          "grid->ring_count = {}, but an OCTAHEDRAL grid has an even number", count);
  return count;
}

void read_thetas(const healfft_grid& grid, GridSpec& spec) {
  if (spec.kind != HEALFFT_GRID_LISTED) {
    require(grid.thetas == nullptr, "grid->kind = {}, but only a LISTED grid takes thetas", spec.kind);
    return;
  }
  require(grid.thetas != nullptr, "grid->thetas is NULL, but the grid is LISTED");
  spec.thetas.assign(grid.thetas, grid.thetas + grid.ring_count);
  for (size_t i = 0; i < spec.thetas.size(); ++i) {
    const double theta = spec.thetas[i] = core::snapped_to_pole(spec.thetas[i]);
    require(theta >= 0 && theta <= std::numbers::pi, "ring {} has theta = {}, outside 0 ... pi", i, theta);
  }
}

void read_lengths(const healfft_grid& grid, int32_t count, GridSpec& spec) {
  if (spec.kind == HEALFFT_GRID_OCTAHEDRAL) {
    require(grid.lengths == nullptr && grid.ring_length == 0,
            "grid->ring_length = {} or lengths is set, but an OCTAHEDRAL grid has its own", grid.ring_length);
    for (int32_t i = 0; i < count; ++i) spec.lengths.push_back(20 + 4 * std::min(i, count - 1 - i));
  } else if (grid.lengths == nullptr) {
    spec.lengths.assign(count, checked_range("grid->ring_length", grid.ring_length, 1, HEALFFT_MAX_RING_LENGTH));
  } else {
    require(grid.ring_length == 0, "grid->ring_length = {}, but lengths is set too", grid.ring_length);
    for (int32_t i = 0; i < count; ++i) {
      const int64_t length = grid.lengths[i];
      require(length >= 1 && length <= HEALFFT_MAX_RING_LENGTH, "ring {} has length = {}, outside 1 ... {}", i, length,
              int{HEALFFT_MAX_RING_LENGTH});
      spec.lengths.push_back(static_cast<int32_t>(length));
    }
  }
}

void read_phi0s(const healfft_grid& grid, GridSpec& spec) {
  require(grid.phi0s == nullptr || grid.phi0 == 0, "grid->phi0 = {}, but phi0s is set too", grid.phi0);
  for (int32_t i = 0; i < spec.ring_count(); ++i) {
    const double phi0 = grid.phi0s == nullptr ? grid.phi0 : grid.phi0s[i];
    require(std::abs(phi0) <= double{HEALFFT_MAX_PHI0}, "ring {0} has phi0 = {1}, outside -{2} ... {2}", i, phi0,
            int{HEALFFT_MAX_PHI0});
    spec.phi0s.push_back(phi0);
  }
}

void read_offsets(const healfft_grid& grid, GridSpec& spec) {
  require(grid.pixel_count >= 0 && grid.pixel_count <= HEALFFT_MAX_PIXELS, "grid->pixel_count = {} is outside 0 ... {}",
          grid.pixel_count, HEALFFT_MAX_PIXELS);
  const int64_t room = grid.pixel_count == 0 ? HEALFFT_MAX_PIXELS : grid.pixel_count;
  spec.pixels = grid.pixel_count;
  int64_t end = 0;
  for (int32_t i = 0; i < spec.ring_count(); ++i) {
    const int64_t offset = grid.offsets == nullptr ? end : grid.offsets[i];
    require(offset >= 0 && offset <= room - spec.lengths[i],
            "ring {} has offset = {} and length = {}, so it lies outside pixels 0 ... {}", i, offset, spec.lengths[i],
            room - 1);
    spec.offsets.push_back(offset);
    end = offset + spec.lengths[i];
    spec.pixels = std::max(spec.pixels, end);
  }
  const std::vector<int32_t> order = core::rings_by_offset(spec);
  for (size_t i = 1; i < order.size(); ++i) {
    const int32_t before = order[i - 1];
    require(spec.offsets[order[i]] >= spec.offsets[before] + spec.lengths[before],
            "ring {} has offset = {}, so it overlaps ring {}, with offset = {} and length = {}", order[i],
            spec.offsets[order[i]], before, spec.offsets[before], spec.lengths[before]);
  }
}

void read_weights(const healfft_grid& grid, GridSpec& spec) {
  if (grid.weights == nullptr) return;
  spec.weights.assign(grid.weights, grid.weights + grid.ring_count);
  for (size_t i = 0; i < spec.weights.size(); ++i) {
    require(std::isfinite(spec.weights[i]), "ring {} has weight = {}, which is not finite", i, spec.weights[i]);
  }
}

void read_order_limits(const healfft_grid& grid, GridSpec& spec) {
  spec.drops_aliases =
      checked_choice("grid->aliases", grid.aliases, HEALFFT_ALIASES_DROPPED) == HEALFFT_ALIASES_DROPPED;
  for (int32_t i = 0; grid.mmaxes != nullptr && i < spec.ring_count(); ++i) {
    const int64_t mmax = grid.mmaxes[i];
    require(mmax >= 0 && mmax <= HEALFFT_MAX_MMAX, "ring {} has mmax = {}, outside 0 ... {}", i, mmax,
            int{HEALFFT_MAX_MMAX});
    spec.mmaxes.push_back(static_cast<int32_t>(mmax));
  }
}

// The first ring whose length is not that of ring 0, or the number of rings.
int32_t first_other_length(const GridSpec& spec) {
  const auto other = std::ranges::find_if(spec.lengths, [&](int32_t length) { return length != spec.lengths[0]; });
  return static_cast<int32_t>(other - spec.lengths.begin());
}

void require_interpolable(const GridSpec& spec) {
  constexpr const char* kAsked = "grid->quadrature = 2 (INTERPOLATED)";
  require(core::meridian_of(spec).has_value(), "{}, but grid->kind = {} takes only weights", kAsked, spec.kind);
  require(spec.weights.empty(), "{}, which takes no weights", kAsked);
  const int32_t other = first_other_length(spec);
  require(other == spec.ring_count(), "{}, but ring {} has another length than ring 0", kAsked, other);
}

int32_t choose_quadrature(const GridSpec& grid, int32_t lmax) {
  const std::optional<core::Meridian> meridian = core::meridian_of(grid);
  if (!meridian || grid.quadrature == HEALFFT_QUADRATURE_WEIGHTS) return HEALFFT_QUADRATURE_WEIGHTS;
  if (grid.quadrature == HEALFFT_QUADRATURE_INTERPOLATED) {
    require(lmax <= meridian->highest_degree(), "lmax = {}, but these {} rings can be INTERPOLATED only up to {}", lmax,
            grid.ring_count(), meridian->highest_degree());
    return HEALFFT_QUADRATURE_INTERPOLATED;
  }
  const bool interpolates = lmax <= meridian->highest_degree() && grid.ring_count() < 2 * lmax + 2 &&
                            grid.weights.empty() && grid.has_one_length();
  return interpolates ? HEALFFT_QUADRATURE_INTERPOLATED : HEALFFT_QUADRATURE_WEIGHTS;
}

}  // namespace

GridSpec read_grid(const healfft_grid* given) {
  const healfft_grid grid = read_struct("grid", given);
  GridSpec spec;
  spec.kind = checked_choice("grid->kind", grid.kind, HEALFFT_GRID_GAUSS_LOBATTO);
  spec.quadrature = checked_range("grid->quadrature", grid.quadrature, 0, HEALFFT_QUADRATURE_INTERPOLATED);
  read_lengths(grid, read_ring_count(grid), spec);
  read_thetas(grid, spec);
  read_phi0s(grid, spec);
  read_offsets(grid, spec);
  read_weights(grid, spec);
  read_order_limits(grid, spec);
  if (spec.quadrature == HEALFFT_QUADRATURE_INTERPOLATED) require_interpolable(spec);
  return spec;
}

void read_plan_grid(const healfft_plan_desc& desc, core::PlanSpec& spec) {
  const auto refuse_unless = [](bool is_default, const char* name, int64_t value) {
    require(is_default, "{} = {} needs HEALPix, but desc has a grid", name, value);
  };
  refuse_unless(desc.nside == 0, "nside", desc.nside);
  refuse_unless(spec.is_by_ring(), "ordering", desc.ordering);
  refuse_unless(!spec.ring_weights, "weights", desc.weights);
  require(desc.rings == nullptr && desc.ring_count == 0, "a list of rings needs HEALPix, but desc has a grid");
  require(desc.ring_weights == nullptr, "ring_weights needs HEALPix, but desc has a grid");
  GridSpec grid = read_grid(desc.grid);
  const bool integrates = spec.has(core::ArrayKind::kCoefficients);
  if (integrates) spec.analysis_fault = fault_of_analysis(spec, grid);
  grid.quadrature = integrates ? choose_quadrature(grid, spec.lmax) : HEALFFT_QUADRATURE_WEIGHTS;
  spec.grid = std::move(grid);
}

void require_healpix(const char* what, const core::PlanSpec& spec) {
  require(!spec.grid, "{} needs HEALPix, but the plan is on another grid", what);
}

}  // namespace healfft::capi

using namespace healfft::capi;
using namespace healfft::core;

HEALFFT_EXPORT void healfft_grid_init(healfft_grid* grid, size_t size) { write_struct(healfft_grid{}, grid, size); }

HEALFFT_EXPORT healfft_status healfft_grid_pixel_count(const healfft_grid* grid, int64_t* count) {
  return guarded([&] { dereference("count", count) = read_grid(grid).pixels; });
}

HEALFFT_EXPORT healfft_status healfft_grid_rings(const healfft_grid* grid, healfft_ring* rings, double* weights) {
  return guarded([&] {
    GridSpec spec = read_grid(grid);
    require(weights == nullptr || spec.has_weights(), "weights is not NULL, but this LISTED grid has none");
    spec.quadrature = HEALFFT_QUADRATURE_WEIGHTS;
    const RingGrid made = described_grid(spec);
    for (int32_t i = 0; i < spec.ring_count(); ++i) {
      const GridRing& ring = made.rings[i];
      const double theta = spec.thetas.empty() ? static_cast<double>(ring.colatitude()) : spec.thetas[i];
      if (rings != nullptr) rings[i] = {ring.first_pixel, ring.length, theta, ring.phi0};
      if (weights != nullptr) weights[i] = ring.weight;
    }
  });
}
