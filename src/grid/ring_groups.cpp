#include "src/grid/ring_groups.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "kernels/portable/grid/kernel_set.hpp"
#include "src/grid/xy_buffer.hpp"

namespace healfft::core {
namespace {

// Each new length takes cuFFT up to 200 ms to plan, so short chirps share a few.
constexpr int32_t kShortestChirp = 64;
constexpr int32_t kShortestFineChirp = 512;

struct Method {
  GroupKind kind;
  int32_t length;
  int32_t chirp_length;
};

int32_t power_of_two_from(int32_t least) { return static_cast<int32_t>(std::bit_ceil(static_cast<uint32_t>(least))); }

// A warp takes 512 points, so a length between the powers of two is quicker only if it spares whole warps.
int32_t on_chip_length_from(int32_t least) {
  constexpr int32_t kWarpLength = 512;
  const int32_t whole = power_of_two_from(least);
  for (const int32_t length : {whole / 8 * 5, whole / 4 * 3}) {
    if (length >= least && length % kWarpLength == 0) return length;
  }
  return whole;
}

Method choose_method(const RingStageInputs& inputs, const Ring& ring, OnChipLengths on_chip) {
  const int32_t strategy = inputs.spec.ring_strategy;
  const int32_t points = FftRing::points(ring.length);
  if (inputs.geometry.grid().is_belt_length(ring.length) || strategy == HEALFFT_RINGS_PER_LENGTH) {
    return {GroupKind::kDirect, points, 0};
  }
  const bool halved = ring.is_simple() && points % 2 == 0;
  const int32_t chirp_on_chip = halved ? points / 2 : points;
  const int32_t padded_on_chip = on_chip_length_from(std::max(2 * chirp_on_chip, on_chip.shortest));
  if (strategy == HEALFFT_RINGS_AUTO && padded_on_chip <= on_chip.longest) {
    return {halved ? GroupKind::kHalvedOnChip : GroupKind::kOnChip, padded_on_chip, chirp_on_chip};
  }
  const int32_t padded = std::max(power_of_two_from(2 * points), kShortestChirp);
  const bool three_quarters_will_do = padded >= kShortestFineChirp && padded / 4 * 3 >= 2 * points;
  return {GroupKind::kChirp, three_quarters_will_do ? padded / 4 * 3 : padded, points};
}

struct SortedRing {
  Method method;
  Ring ring;
};

std::vector<SortedRing> sort_rings(const RingStageInputs& inputs, OnChipLengths on_chip) {
  std::vector<SortedRing> sorted;
  for (Ring ring : inputs.geometry.rings()) {
    if (inputs.spec.is_xy()) ring.first_pixel = buffered_first_pixel(inputs.spec.nside, ring.number);
    sorted.push_back({choose_method(inputs, ring, on_chip), ring});
  }
  std::ranges::sort(sorted, {}, [](const SortedRing& entry) {
    return std::tuple(entry.method.kind, entry.method.length, entry.ring.length, entry.ring.first_pixel);
  });
  return sorted;
}

RealArray allocate_table(Backend& backend, int64_t count, Precision precision) {
  return {backend.allocate<std::byte>(count * 2 * real_bytes(precision)), precision};
}

}  // namespace

RingGroups plan_ring_groups(const RingStageInputs& inputs, Precision precision, OnChipLengths on_chip,
                            FilterStorage storage) {
  const auto& [spec, geometry, backend, kernels] = inputs;
  const bool folds_filters = storage == FilterStorage::kFolded;
  RingGroups plan;
  std::vector<FftRing> one_of_each_length;
  int64_t roots = 0;
  int64_t chirps = 0;
  int64_t filters = 0;
  int32_t longest_table = 0;
  for (const auto& [method, ring] : sort_rings(inputs, on_chip)) {
    if (plan.groups.empty() || plan.groups.back().kind != method.kind || plan.groups.back().length != method.length) {
      plan.groups.push_back({method.kind, method.length, static_cast<int32_t>(plan.rings.size()), 0, filters, 0, true});
    } else if (const Ring& last = plan.rings.back().ring; last.first_pixel + last.length != ring.first_pixel) {
      plan.groups.back().contiguous = false;
    }
    RingGroup& group = plan.groups.back();
    group.contiguous = group.contiguous && ring.length % 2 == 0;
    group.is_simple = group.is_simple && ring.is_simple();
    if (group.rings == 0 || one_of_each_length.back().ring.length != ring.length) {
      one_of_each_length.push_back({ring, roots, chirps, filters, method.chirp_length, method.length});
      roots += FftRing::bin_pairs(ring.length);
      longest_table = std::max(longest_table, method.length);
      if (method.kind != GroupKind::kDirect) {
        chirps += method.chirp_length;
        filters += folds_filters ? method.length / 2 + 1 : method.length;
        ++group.filters;
      }
    }
    plan.rings.push_back(one_of_each_length.back());
    plan.rings.back().ring = ring;
    ++group.rings;
  }

  plan.device_rings = backend.upload(plan.rings);
  plan.roots = allocate_table(backend, roots, precision);
  plan.chirps = allocate_table(backend, chirps, precision);
  plan.filters = allocate_table(backend, filters, precision);
  const auto to_fill = backend.upload_owned(one_of_each_length);
  kernels.run(backend.planning_stream(),
              FillRingTables{to_fill.get(),
                             {static_cast<int32_t>(one_of_each_length.size()), longest_table},
                             plan.roots,
                             plan.chirps,
                             plan.filters,
                             folds_filters});
  backend.wait(backend.planning_stream());
  return plan;
}

void RingGroups::describe(Paths& paths) const {
  for (const RingGroup& group : groups) {
    if (group.is_on_chip()) paths.longest_on_chip = std::max(paths.longest_on_chip, group.length);
    if (group.kind == GroupKind::kChirp) ++paths.chirp_groups;
  }
}

}  // namespace healfft::core
