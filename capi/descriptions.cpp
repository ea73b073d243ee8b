#include "capi/descriptions.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "capi/barrier.hpp"
#include "capi/grids.hpp"
#include "capi/options.hpp"
#include "capi/sized_struct.hpp"
#include "kernels/portable/grid/healpix.hpp"
#include "src/points/fine_grid.hpp"

namespace healfft::capi {
namespace {

using core::PlanKind;
using core::PlanSpec;
using core::require;

PlanKind read_kind(const healfft_plan_desc& desc) {
  constexpr std::array kByTransform{PlanKind::kSht,      PlanKind::kRingFft,
                                    PlanKind::kLegendre, PlanKind::kMapsAndCoefficients,
                                    PlanKind::kPoints,   PlanKind::kRotation};
  const int32_t transform = checked_choice("transform", desc.transform, HEALFFT_TRANSFORM_ROTATION);
  if (transform == HEALFFT_TRANSFORM_NONE && desc.nside == 0 && desc.grid == nullptr) return PlanKind::kCoefficients;
  return kByTransform.at(transform);
}

void read_how_it_runs(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.backend = checked_choice("backend", desc.backend, HEALFFT_BACKEND_AUTO);
  require(desc.device >= -1, "device = {} is neither an ordinal nor -1", desc.device);
  spec.device = desc.device;
  spec.threads = checked_range("threads", desc.threads, 0, HEALFFT_MAX_THREADS);
  const bool is_f32 = checked_choice("precision", desc.precision, HEALFFT_F32) == HEALFFT_F32;
  spec.precision = is_f32 ? core::Precision::kFloat : core::Precision::kDouble;
  spec.asks_for_single =
      checked_choice("arithmetic", desc.arithmetic, HEALFFT_ARITHMETIC_SINGLE) == HEALFFT_ARITHMETIC_SINGLE;
  require(!spec.asks_for_single || is_f32, "arithmetic = {} needs precision = {}, which is F32", desc.arithmetic,
          int32_t{HEALFFT_F32});
  spec.ring_strategy = checked_choice("ring_strategy", desc.ring_strategy, HEALFFT_RINGS_BATCHED);
  require_not_negative("batch_hint", desc.batch_hint);
  spec.batch_hint = std::max<int64_t>(desc.batch_hint, 1);
}

// Each kind then refuses those that it has no use for.
void read_choices(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.ordering = checked_ordering("ordering", desc.ordering);
  spec.ring_weights = checked_choice("weights", desc.weights, HEALFFT_WEIGHTS_RING) == HEALFFT_WEIGHTS_RING;
  spec.ring_norm = checked_choice("ring_norm", desc.ring_norm, HEALFFT_NORM_ORTHO);
  spec.ring_phase = checked_choice("ring_phase", desc.ring_phase, HEALFFT_PHASE_FIRST_PIXEL);
  spec.unchecked_analysis = checked_choice("unchecked_analysis", desc.unchecked_analysis, 1) == 1;
}

void read_degrees(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.lmax = checked_range("lmax", desc.lmax, 0, HEALFFT_MAX_LMAX);
  require(desc.mmax <= desc.lmax, "mmax = {} exceeds lmax = {}", desc.mmax, desc.lmax);
  spec.mmax = desc.mmax == -1 ? spec.lmax : checked_range("mmax", desc.mmax, 0, spec.lmax);
}

void read_field_and_layout(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.field = checked_choice("field", desc.field, HEALFFT_FIELD_SCALAR_GRADIENT);
  spec.alm_layout = checked_choice("alm_layout", desc.alm_layout, HEALFFT_ALM_REAL_PACKED);
  if (spec.alm_layout == HEALFFT_ALM_DEFAULT)
    spec.alm_layout = spec.is_complex() ? HEALFFT_ALM_DENSE : HEALFFT_ALM_M_MAJOR;
  require(!spec.is_complex() || spec.alm_layout == HEALFFT_ALM_DENSE, "alm_layout = {}, but a COMPLEX field is DENSE",
          desc.alm_layout);
}

void read_ring_subset(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.rings = read_subset("rings", desc.rings, "ring_count", desc.ring_count, 1, core::ring_count(spec.nside));
  require(spec.rings.empty() || spec.is_by_ring(), "ordering = {}, but a subset of rings needs RING ordering",
          desc.ordering);
}

void read_orders(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.orders = read_subset("orders", desc.orders, "order_count", desc.order_count, 0, spec.mmax);
  if (spec.orders.empty()) return;
  require(!spec.is_complex(), "field = {}, but a COMPLEX field takes no subset of orders", spec.field);
  require(spec.alm_layout == HEALFFT_ALM_M_MAJOR || spec.alm_layout == HEALFFT_ALM_REAL_PACKED,
          "alm_layout = {}, but a subset of orders needs M_MAJOR or REAL_PACKED", desc.alm_layout);
}

void read_given_weights(const healfft_plan_desc& desc, PlanSpec& spec) {
  if (desc.ring_weights == nullptr) return;
  require(spec.ring_weights, "weights = {}, but ring_weights needs WEIGHTS_RING", desc.weights);
  spec.given_weights.assign(desc.ring_weights, desc.ring_weights + 2 * desc.nside);
  for (size_t i = 0; i < spec.given_weights.size(); ++i) {
    require(std::isfinite(spec.given_weights[i]), "ring_weights[{}] = {} is not finite", i, spec.given_weights[i]);
  }
}

void read_ring_fft_options(const healfft_plan_desc& desc, PlanSpec& spec) {
  checked_range("lmax", desc.lmax, 0, HEALFFT_MAX_LMAX);
  spec.mmax = checked_range("mmax", desc.mmax, 0, HEALFFT_MAX_MMAX);
  require(spec.field == HEALFFT_FIELD_REAL || spec.is_complex(), "field = {}, but a RING_FFT takes REAL or COMPLEX",
          spec.field);
  require(desc.spin == 0, "spin = {}, but a RING_FFT has none", desc.spin);
  require(desc.alm_layout == HEALFFT_ALM_DEFAULT, "alm_layout = {}, but a RING_FFT has no coefficients",
          desc.alm_layout);
  require(!spec.ring_weights, "weights = {}, but a RING_FFT has none", desc.weights);
  require(desc.radius == 0, "radius = {}, but a RING_FFT has none", desc.radius);
}

// Within these limits, a wind's factors are normal floats.
void read_radius(const healfft_plan_desc& desc, PlanSpec& spec) {
  constexpr double kLeast = 1e-30;
  constexpr double kGreatest = 1e30;
  if (desc.radius == 0) return;
  require(desc.radius >= kLeast && desc.radius <= kGreatest, "radius = {} is outside {} ... {}", desc.radius, kLeast,
          kGreatest);
  spec.radius = desc.radius;
}

void read_harmonic_options(const healfft_plan_desc& desc, PlanSpec& spec) {
  read_degrees(desc, spec);
  read_radius(desc, spec);
  spec.spin = desc.spin;
  require(spec.spin >= 0 || spec.is_complex(), "spin = {} is negative, which needs a COMPLEX field", spec.spin);
  require(spec.spin >= -spec.lmax && spec.spin <= spec.lmax, "spin = {} exceeds lmax = {}", spec.spin, spec.lmax);
  require(spec.field != HEALFFT_FIELD_TQU || spec.spin == 2, "spin = {}, but a TQU field has spin 2", spec.spin);
  require(spec.field != HEALFFT_FIELD_GRADIENT || spec.spin > 0, "spin = {}, but a GRADIENT field needs spin > 0",
          spec.spin);
  require(!spec.is_wind() || spec.spin == 1, "spin = {}, but a WIND or SCALAR_GRADIENT field has spin 1", spec.spin);
  require(spec.ring_norm == HEALFFT_NORM_NONE, "ring_norm = {}, but only a RING_FFT takes one", spec.ring_norm);
  require(spec.ring_phase == HEALFFT_PHASE_MERIDIAN, "ring_phase = {}, but only a RING_FFT takes one", spec.ring_phase);
}

void read_rings(const healfft_plan_desc& desc, PlanSpec& spec) {
  if (desc.grid != nullptr) return read_plan_grid(desc, spec);
  spec.nside = checked_nside(desc.nside);
  require_orderable(spec.nside, spec.ordering);
  read_given_weights(desc, spec);
  read_ring_subset(desc, spec);
}

void refuse_rings(const healfft_plan_desc& desc, const PlanSpec& spec) {
  const auto refuse_unless = [&](bool is_default, const char* name) {
    require(is_default, "{} is set, but {} has no rings", name, spec.facts().name);
  };
  refuse_unless(desc.nside == 0, "nside");
  refuse_unless(desc.grid == nullptr, "grid");
  refuse_unless(spec.is_by_ring(), "ordering");
  refuse_unless(!spec.ring_weights, "weights");
  refuse_unless(desc.ring_weights == nullptr, "ring_weights");
  refuse_unless(desc.rings == nullptr && desc.ring_count == 0, "rings");
}

void read_points_options(const healfft_plan_desc& desc, PlanSpec& spec) {
  checked_range("lmax", desc.lmax, 0, HEALFFT_MAX_POINTS_LMAX);
  const double tightest = core::tightest_tolerance(spec.precision);
  require(desc.tolerance == 0 || (desc.tolerance >= tightest && desc.tolerance <= core::kLoosestTolerance),
          "tolerance = {} is outside {} ... {}, the range at this precision", desc.tolerance, tightest,
          core::kLoosestTolerance);
  spec.tolerance = desc.tolerance;
  spec.analysis_fault =
      "a POINTS plan has no weights, which healfft_forward and its adjoint need; use healfft_inverse_adjoint or "
      "healfft_solve";
}

void check_rotation_options(const healfft_plan_desc& desc, const PlanSpec& spec) {
  checked_range("lmax", desc.lmax, 0, HEALFFT_MAX_POINTS_LMAX);
  require(spec.mmax == spec.lmax, "mmax = {}, but a ROTATION mixes every order up to lmax = {}", spec.mmax, spec.lmax);
  require(desc.orders == nullptr, "orders is set, but a ROTATION mixes every order");
  require(!spec.asks_for_single, "arithmetic = {}, but a ROTATION finds its points in double", desc.arithmetic);
}

void read_options_of_kind(const healfft_plan_desc& desc, PlanSpec& spec) {
  switch (spec.kind) {
    case PlanKind::kSht:
    case PlanKind::kRingFft:
      return read_rings(desc, spec);
    case PlanKind::kLegendre:
      require(spec.is_by_ring(), "ordering = {}, but a LEGENDRE plan has no map", desc.ordering);
      return read_rings(desc, spec);
    case PlanKind::kMapsAndCoefficients:
      read_rings(desc, spec);
      spec.ring_weights = false;  // they are slow to compute, and it never analyses
      return;
    case PlanKind::kCoefficients:
    case PlanKind::kCoupling:
      return refuse_rings(desc, spec);
    case PlanKind::kPoints:
      refuse_rings(desc, spec);
      return read_points_options(desc, spec);
    case PlanKind::kRotation:
      refuse_rings(desc, spec);
      return check_rotation_options(desc, spec);
  }
}

}  // namespace

PlanSpec read_plan_desc(const healfft_plan_desc* given) {
  const healfft_plan_desc desc = read_struct("desc", given);
  PlanSpec spec;
  spec.kind = read_kind(desc);
  read_how_it_runs(desc, spec);
  read_choices(desc, spec);
  read_field_and_layout(desc, spec);
  spec.has(core::ArrayKind::kCoefficients) ? read_harmonic_options(desc, spec) : read_ring_fft_options(desc, spec);
  require(desc.tolerance == 0 || spec.kind == PlanKind::kPoints, "tolerance = {}, but only a POINTS plan takes one",
          desc.tolerance);
  read_orders(desc, spec);
  read_options_of_kind(desc, spec);
  return spec;
}

PlanSpec read_alm_desc(const healfft_plan_desc* given) {
  const healfft_plan_desc desc = read_struct("desc", given);
  PlanSpec spec;
  read_field_and_layout(desc, spec);
  read_degrees(desc, spec);
  read_orders(desc, spec);
  return spec;
}

}  // namespace healfft::capi

HEALFFT_EXPORT void healfft_plan_desc_init(healfft_plan_desc* desc, size_t size) {
  healfft_plan_desc defaults{};
  defaults.mmax = -1;
  defaults.device = -1;
  defaults.batch_hint = 1;
  healfft::capi::write_struct(defaults, desc, size);
}
