#include "capi/options.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "capi/barrier.hpp"
#include "capi/grids.hpp"
#include "capi/sized_struct.hpp"
#include "src/points/fine_grid.hpp"

namespace healfft::capi {
namespace {

using core::PlanSpec;
using core::require;

constexpr uint32_t kKnownFlags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN | HEALFFT_PIXEL_FACTORS_PER_COMPONENT |
                                 HEALFFT_L_FACTORS_PER_COMPONENT | HEALFFT_HOST_ARRAYS;

void require_not_negative(const char* name, int64_t value) { require(value >= 0, "{} = {} is negative", name, value); }

void require_finite_size(const char* name, double value) {
  require(std::isfinite(value) && value >= 0, "{} = {} is not a finite number >= 0", name, value);
}

void read_degrees(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.lmax = checked_range("lmax", desc.lmax, 0, HEALFFT_MAX_LMAX);
  require(desc.mmax <= desc.lmax, "mmax = {} exceeds lmax = {}", desc.mmax, desc.lmax);
  spec.mmax = desc.mmax == -1 ? spec.lmax : checked_range("mmax", desc.mmax, 0, spec.lmax);
}

void read_field_and_layout(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.field = checked_choice("field", desc.field, HEALFFT_FIELD_GRADIENT);
  spec.alm_layout = checked_choice("alm_layout", desc.alm_layout, HEALFFT_ALM_REAL_PACKED);
  if (spec.alm_layout == HEALFFT_ALM_DEFAULT)
    spec.alm_layout = spec.is_complex() ? HEALFFT_ALM_DENSE : HEALFFT_ALM_M_MAJOR;
  require(!spec.is_complex() || spec.alm_layout == HEALFFT_ALM_DENSE, "alm_layout = {}, but a COMPLEX field is DENSE",
          desc.alm_layout);
}

void read_rings(const healfft_plan_desc& desc, PlanSpec& spec) {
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
}

void read_harmonic_options(const healfft_plan_desc& desc, PlanSpec& spec) {
  read_degrees(desc, spec);
  spec.spin = desc.spin;
  require(spec.spin >= 0 || spec.is_complex(), "spin = {} is negative, which needs a COMPLEX field", spec.spin);
  require(spec.spin >= -spec.lmax && spec.spin <= spec.lmax, "spin = {} exceeds lmax = {}", spec.spin, spec.lmax);
  require(spec.field != HEALFFT_FIELD_TQU || spec.spin == 2, "spin = {}, but a TQU field has spin 2", spec.spin);
  require(spec.field != HEALFFT_FIELD_GRADIENT || spec.spin > 0, "spin = {}, but a GRADIENT field needs spin > 0",
          spec.spin);
  require(spec.ring_norm == HEALFFT_NORM_NONE, "ring_norm = {}, but only a RING_FFT takes one", spec.ring_norm);
  require(spec.ring_phase == HEALFFT_PHASE_MERIDIAN, "ring_phase = {}, but only a RING_FFT takes one", spec.ring_phase);
  require(spec.transform != HEALFFT_TRANSFORM_LEGENDRE || spec.is_by_ring(),
          "ordering = {}, but a LEGENDRE plan has no map", desc.ordering);
}

void read_arithmetic(const healfft_plan_desc& desc, PlanSpec& spec) {
  spec.asks_for_single =
      checked_choice("arithmetic", desc.arithmetic, HEALFFT_ARITHMETIC_SINGLE) == HEALFFT_ARITHMETIC_SINGLE;
  if (!spec.asks_for_single) return;
  require(spec.precision == core::Precision::kFloat, "arithmetic = {} needs precision = {}, which is F32",
          desc.arithmetic, int32_t{HEALFFT_F32});
  require(spec.transform != HEALFFT_TRANSFORM_ROTATION, "arithmetic = {}, but a ROTATION finds its points in double",
          desc.arithmetic);
}

void read_plan_without_rings(const healfft_plan_desc& desc, PlanSpec& spec) {
  const bool is_rotation = spec.transform == HEALFFT_TRANSFORM_ROTATION;
  const bool is_points = spec.transform == HEALFFT_TRANSFORM_POINTS;
  spec.has_coefficients_alone = !is_points;
  const auto refuse_unless = [&](bool is_default, const char* name) {
    require(is_default, "{} is set, but a {} plan has no rings", name,
            is_rotation ? "ROTATION"
            : is_points ? "POINTS"
                        : "NONE");
  };
  refuse_unless(desc.nside == 0, "nside");
  refuse_unless(desc.grid == nullptr, "grid");
  refuse_unless(spec.is_by_ring(), "ordering");
  refuse_unless(!spec.ring_weights, "weights");
  refuse_unless(desc.ring_weights == nullptr, "ring_weights");
  refuse_unless(desc.rings == nullptr && desc.ring_count == 0, "rings");
  if (!is_rotation && !is_points) return;
  checked_range("lmax", desc.lmax, 0, HEALFFT_MAX_POINTS_LMAX);
  if (is_rotation) {
    require(spec.mmax == spec.lmax, "mmax = {}, but a ROTATION mixes every order up to lmax = {}", spec.mmax,
            spec.lmax);
    require(desc.orders == nullptr, "orders is set, but a ROTATION mixes every order");
    return;
  }
  const double tightest = core::tightest_tolerance(spec.precision);
  require(desc.tolerance == 0 || (desc.tolerance >= tightest && desc.tolerance <= core::kLoosestTolerance),
          "tolerance = {} is outside {} ... {}, the range at this precision", desc.tolerance, tightest,
          core::kLoosestTolerance);
  spec.analysis_fault =
      "a POINTS plan has no weights, which healfft_forward and its adjoint need; use healfft_inverse_adjoint or "
      "healfft_solve";
  core::describe_points(std::max(desc.tolerance, tightest), spec);
}

}  // namespace

int32_t checked_range(const char* name, int64_t value, int64_t lowest, int64_t highest) {
  require(value >= lowest && value <= highest, "{} = {} is outside {} ... {}", name, value, lowest, highest);
  return static_cast<int32_t>(value);
}

int32_t checked_choice(const char* name, int64_t value, int32_t last) {
  require(value >= 0 && value <= last, "{} = {} is not a known value", name, value);
  return static_cast<int32_t>(value);
}

int32_t checked_nside(int64_t nside) { return checked_range("nside", nside, 1, HEALFFT_MAX_NSIDE); }

int32_t checked_ordering(const char* name, int32_t ordering) {
  return checked_choice(name, ordering, HEALFFT_ORDER_XY_WEST_CLOCKWISE);
}

void require_orderable(int32_t nside, int32_t ordering) {
  require(ordering != HEALFFT_ORDER_NESTED || std::has_single_bit(static_cast<uint32_t>(nside)),
          "nside = {}, but NESTED ordering needs a power of two", nside);
}

std::vector<int32_t> read_subset(const char* name, const int64_t* list, const char* count_name, int64_t count,
                                 int32_t lowest, int32_t highest) {
  if (list == nullptr) {
    require(count == 0, "{} is NULL, but {} = {}", name, count_name, count);
    return {};
  }
  checked_range(count_name, count, 1, highest - lowest + 1);
  for (int64_t i = 0; i < count; ++i) {
    require(list[i] >= lowest && list[i] <= highest, "{}[{}] = {} is outside {} ... {}", name, i, list[i], lowest,
            highest);
    if (i > 0) require(list[i] > list[i - 1], "{}[{}] = {} does not ascend from {}", name, i, list[i], list[i - 1]);
  }
  return {list, list + count};
}

PlanSpec read_plan_desc(const healfft_plan_desc* given) {
  const healfft_plan_desc desc = read_struct("desc", given);
  PlanSpec spec;
  spec.transform = checked_choice("transform", desc.transform, HEALFFT_TRANSFORM_ROTATION);
  const bool has_rings = spec.transform != HEALFFT_TRANSFORM_POINTS && spec.transform != HEALFFT_TRANSFORM_ROTATION &&
                         (spec.transform != HEALFFT_TRANSFORM_NONE || desc.nside != 0 || desc.grid != nullptr);
  spec.unchecked_analysis = checked_choice("unchecked_analysis", desc.unchecked_analysis, 1) == 1;
  if (has_rings) spec.nside = desc.grid == nullptr ? checked_nside(desc.nside) : 0;
  spec.backend = checked_choice("backend", desc.backend, HEALFFT_BACKEND_AUTO);
  const bool is_f32 = checked_choice("precision", desc.precision, HEALFFT_F32) == HEALFFT_F32;
  spec.precision = is_f32 ? core::Precision::kFloat : core::Precision::kDouble;
  read_arithmetic(desc, spec);
  spec.ordering = checked_ordering("ordering", desc.ordering);
  spec.ring_weights = checked_choice("weights", desc.weights, HEALFFT_WEIGHTS_RING) == HEALFFT_WEIGHTS_RING;
  spec.ring_norm = checked_choice("ring_norm", desc.ring_norm, HEALFFT_NORM_ORTHO);
  spec.ring_phase = checked_choice("ring_phase", desc.ring_phase, HEALFFT_PHASE_FIRST_PIXEL);
  spec.ring_strategy = checked_choice("ring_strategy", desc.ring_strategy, HEALFFT_RINGS_BATCHED);
  spec.threads = checked_range("threads", desc.threads, 0, HEALFFT_MAX_THREADS);
  require(desc.device >= -1, "device = {} is neither an ordinal nor -1", desc.device);
  spec.device = desc.device;
  require_not_negative("batch_hint", desc.batch_hint);
  spec.batch_hint = std::max<int64_t>(desc.batch_hint, 1);
  if (has_rings && desc.grid == nullptr) require_orderable(spec.nside, spec.ordering);
  read_field_and_layout(desc, spec);
  if (spec.transform == HEALFFT_TRANSFORM_RING_FFT) {
    read_ring_fft_options(desc, spec);
  } else {
    read_harmonic_options(desc, spec);
  }
  require(desc.tolerance == 0 || spec.transform == HEALFFT_TRANSFORM_POINTS,
          "tolerance = {}, but only a POINTS plan takes one", desc.tolerance);
  read_orders(desc, spec);
  if (!has_rings) {
    read_plan_without_rings(desc, spec);
  } else if (desc.grid == nullptr) {
    read_given_weights(desc, spec);
    read_rings(desc, spec);
  } else {
    read_plan_grid(desc, spec);
  }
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

healfft_call read_call(const healfft_call* given, uint32_t more_flags) {
  if (given == nullptr) return healfft_default_call();
  const healfft_call call = read_struct("call", given);
  require((call.flags & ~(kKnownFlags | more_flags)) == 0,
          "flags = {} has a bit that is unknown, or not for this function", call.flags);
  require_not_negative("batch", call.batch);
  require_not_negative("in_stride", call.in_stride);
  require_not_negative("out_stride", call.out_stride);
  require_not_negative("iterations", call.iterations);
  return call;
}

healfft_solve_options read_solve_options(const healfft_solve_options* given) {
  if (given == nullptr) return healfft_default_solve_options();
  const healfft_solve_options options = read_struct("options", given);
  checked_choice("warm_start", options.warm_start, 1);
  require_not_negative("max_iterations", options.max_iterations);
  require_finite_size("tolerance", options.tolerance);
  require_finite_size("damping", options.damping);
  checked_range("preconditioner", options.preconditioner, 0, HEALFFT_PRECONDITIONER_DIAGONAL);
  return options;
}

healfft_synalm_options read_synalm_options(const healfft_synalm_options* given) {
  if (given == nullptr) return healfft_default_synalm_options();
  const healfft_synalm_options options = read_struct("options", given);
  checked_choice("spectra_per_item", options.spectra_per_item, 1);
  require_not_negative("first_item", options.first_item);
  return options;
}

void check_call_suits(const PlanSpec& spec, const healfft_call& call) {
  const bool is_ring_fft = spec.transform == HEALFFT_TRANSFORM_RING_FFT;
  const bool is_legendre = spec.transform == HEALFFT_TRANSFORM_LEGENDRE;
  require(call.iterations == 0 || !(is_ring_fft || is_legendre || spec.points),
          "iterations = {}, but only an SHT iterates", call.iterations);
  require(!is_ring_fft || call.l_factors == nullptr, "l_factors = {}, but a RING_FFT has no coefficients",
          static_cast<const void*>(call.l_factors));
  require(!is_legendre || call.pixel_factors == nullptr, "pixel_factors = {}, but a LEGENDRE plan has no map",
          call.pixel_factors);
  require(!is_legendre || (call.flags & HEALFFT_ZERO_UNSEEN) == 0,
          "flags = {} has ZERO_UNSEEN, but a LEGENDRE plan has no map", call.flags);
}

void require_maps(const char* function, const PlanSpec& spec) {
  require(spec.has_maps(), "plan has transform = {} and no maps, which {} needs", spec.described_transform(), function);
}

void check_plain_call(const char* function, const healfft_call& call, uint32_t allowed_flags) {
  require((call.flags & ~(allowed_flags | HEALFFT_HOST_ARRAYS)) == 0, "flags = {} has one that {} does not take",
          call.flags, function);
  require(call.pixel_factors == nullptr, "pixel_factors = {}, but {} takes none", call.pixel_factors, function);
  require(call.l_factors == nullptr, "l_factors = {}, but {} takes none", static_cast<const void*>(call.l_factors),
          function);
  require(call.points == nullptr, "points = {}, but {} takes none", static_cast<const void*>(call.points), function);
}

}  // namespace healfft::capi

HEALFFT_EXPORT void healfft_plan_desc_init(healfft_plan_desc* desc, size_t size) {
  healfft_plan_desc defaults{};
  defaults.mmax = -1;
  defaults.device = -1;
  defaults.batch_hint = 1;
  healfft::capi::write_struct(defaults, desc, size);
}

HEALFFT_EXPORT void healfft_call_init(healfft_call* call, size_t size) {
  healfft_call defaults{};
  defaults.batch = 1;
  healfft::capi::write_struct(defaults, call, size);
}

HEALFFT_EXPORT void healfft_solve_options_init(healfft_solve_options* options, size_t size) {
  healfft_solve_options defaults{};
  defaults.max_iterations = 100;
  defaults.tolerance = 1e-10;
  healfft::capi::write_struct(defaults, options, size);
}

HEALFFT_EXPORT void healfft_synalm_options_init(healfft_synalm_options* options, size_t size) {
  healfft::capi::write_struct(healfft_synalm_options{}, options, size);
}
