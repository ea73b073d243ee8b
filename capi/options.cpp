#include "capi/options.hpp"

#include <bit>
#include <cmath>

#include "capi/barrier.hpp"
#include "capi/sized_struct.hpp"

namespace healfft::capi {
namespace {

using core::PlanSpec;
using core::require;

constexpr uint32_t kKnownFlags = HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN | HEALFFT_PIXEL_FACTORS_PER_COMPONENT |
                                 HEALFFT_L_FACTORS_PER_COMPONENT | HEALFFT_HOST_ARRAYS;

void require_finite_size(const char* name, double value) {
  require(std::isfinite(value) && value >= 0, "{} = {} is not a finite number >= 0", name, value);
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

void require_not_negative(const char* name, int64_t value) { require(value >= 0, "{} = {} is negative", name, value); }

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
  const core::KindFacts kind = spec.facts();
  require(call.iterations == 0 || spec.kind == core::PlanKind::kSht || !kind.has_operators,
          "iterations = {}, but only an SHT iterates", call.iterations);
  require(call.l_factors == nullptr || spec.has(core::ArrayKind::kCoefficients),
          "l_factors = {}, but {} has no coefficients", static_cast<const void*>(call.l_factors), kind.name);
  if (kind.forward_input != core::ArrayKind::kRingModes) return;
  require(call.pixel_factors == nullptr, "pixel_factors = {}, but {} has no map", call.pixel_factors, kind.name);
  require((call.flags & HEALFFT_ZERO_UNSEEN) == 0, "flags = {} has ZERO_UNSEEN, but {} has no map", call.flags,
          kind.name);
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
