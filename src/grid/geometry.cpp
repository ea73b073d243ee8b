#include "src/grid/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <utility>

namespace healfft::core {
namespace {

constexpr int64_t kModeRowMultiple = 8;  // starts each row on a cache line
// Dividing by the spectrum of a window carries each harmonic some cells nearer to the poles.
constexpr int32_t kDeconvolvedOrders = 32;

bool is_half_a_pixel(const GridRing& ring) {
  const double half = std::numbers::pi / ring.length;
  return std::abs(ring.phi0 - half) <= 2 * std::numeric_limits<double>::epsilon() * half;
}

// The product is exact as two doubles, so a large one loses no digits.
ComplexDouble phase_of(int32_t m, double phi0) {
  const double rounded = m * phi0;
  const double rest = std::fma(m, phi0, -rounded);
  return ComplexDouble{std::cos(rounded), std::sin(rounded)} * ComplexDouble{std::cos(rest), std::sin(rest)};
}

// Gives each ring the row that it needs, if any.
PhaseTable plan_phases(const RingGrid& grid, int32_t highest_order, Backend& backend, std::vector<Ring>& rings) {
  constexpr int32_t kFine = PhaseTable::kFine;
  const int32_t row_length = kFine + highest_order / kFine + 1;
  std::map<double, int32_t> rows;
  std::vector<ComplexDouble> phases;
  for (size_t i = 0; i < rings.size(); ++i) {
    const double phi0 = grid.rings[i].phi0;
    rings[i].shifted = is_half_a_pixel(grid.rings[i]);
    if (phi0 == 0 || rings[i].shifted) continue;
    const auto [row, is_new] = rows.try_emplace(phi0, rows.size());
    rings[i].phase_row = row->second;
    for (int32_t j = 0; is_new && j < row_length; ++j) {
      phases.push_back(phase_of(j < kFine ? j : (j - kFine) * kFine, phi0));
    }
  }
  std::vector<Complex<float>> rounded(phases.size());
  std::ranges::transform(phases, rounded.begin(), &ComplexDouble::as<float>);
  return {backend.upload(phases), backend.upload(rounded), row_length};
}

std::vector<RingAngles> ring_angles(const RingGrid& grid) {
  std::vector<RingAngles> angles;
  angles.reserve(grid.rings.size());
  for (const GridRing& ring : grid.rings) {
    const auto cosine = static_cast<double>(ring.latitude.cosine);
    const bool is_reduced = std::abs(ring.phi0) <= std::numbers::pi;
    angles.push_back({ring.southern ? -cosine : cosine, static_cast<double>(ring.latitude.sine()),
                      is_reduced ? ring.phi0 : std::atan2(std::sin(ring.phi0), std::cos(ring.phi0))});
  }
  return angles;
}

int32_t longest_of(const RingGrid& grid) {
  int32_t longest = 0;
  for (const GridRing& ring : grid.rings) longest = std::max(longest, ring.length);
  return longest;
}

}  // namespace

Geometry::Geometry(const PlanSpec& spec, RingGrid grid, Backend& backend)
    : spin_(spec.spin),
      extra_orders_(spec.points ? kDeconvolvedOrders : 0),
      grid_(std::move(grid)),
      pairs_(pair_rings(grid_)),
      longest_ring_(longest_of(grid_)),
      order_list_(spec),
      alm_layout_(order_list_.upload_layout(backend, longest_ring_ / 2)),
      shapes_(spec, alm_layout_),
      holes_{backend.upload(grid_.holes), static_cast<int32_t>(grid_.holes.size())},
      // An SHT's ring modes are its own, so each ring keeps only those that harmonics reach. But interpolation carries
      // a map's other modes to rings where they count.
      is_trimmed_(spec.owns_modes() && !grid_.interpolated) {
  int64_t modes = 0;
  for (const GridRing& ring : grid_.rings) {
    const int32_t columns = is_trimmed_ ? columns_at(ring.latitude) : orders().count;
    rings_.push_back({.first_pixel = ring.first_pixel,
                      .first_mode = modes,
                      .number = ring.number,
                      .length = ring.length,
                      .columns = columns,
                      .on_equator = ring.is_equator()});
    modes += spec.owns_modes() ? round_up<int64_t>(columns, kModeRowMultiple) : columns;
  }
  for (int32_t i = 0; i < std::ssize(pairs_); ++i) {
    if (pairs_[i].north != kNoRing) rings_[pairs_[i].north].slot = 2 * i;
    if (pairs_[i].south != kNoRing) rings_[pairs_[i].south].slot = 2 * i + 1;
  }
  if (spec.has_ring_ffts() && spec.ring_phase == HEALFFT_PHASE_MERIDIAN) {
    phases_ = plan_phases(grid_, order_list().back(), backend, rings_);
  }
  device_rings_ = backend.upload(rings_);
  if (spec.has(ArrayKind::kMaps)) device_angles_ = backend.upload(ring_angles(grid_));
  mode_field_reals_ = 2 * modes;
}

int32_t Geometry::columns_at(const Latitude& latitude) const {
  return order_list_.columns_up_to(latitude.highest_order(alm_layout_.lmax, spin_) + extra_orders_);
}

}  // namespace healfft::core
