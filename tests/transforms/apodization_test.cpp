// Apodisation against a search of all zeros.
#include <algorithm>
#include <cmath>

#include "reference/coupling.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

enum class Footprint { kNoZeros, kOneZero, kPoints, kHalf, kDiscs, kIsland, kBand };

// In RING order. What is kept has random weights, and some zeros are negative.
Values mask_of(Footprint shape, int64_t nside, uint64_t seed) {
  Random random(seed);
  Values mask = random_values(12 * nside * nside, seed, 0.5, 1.5);
  std::vector<std::array<double, 4>> discs(shape == Footprint::kDiscs ? 12 : 1);
  for (auto& disc : discs) {
    const double z = random.uniform(-1, 1);
    disc = {z, std::sqrt(1 - z * z), random.uniform(0, 7), std::cos(random.uniform(0.02, 0.3))};
  }
  for (int64_t number = 1; number < 4 * nside; ++number) {
    const reference::Ring ring = reference::ring_of(nside, number);
    const auto z = static_cast<double>(ring.cos_theta);
    const auto sine = static_cast<double>(ring.sin_theta());
    for (int64_t j = 0; j < ring.pixel_count; ++j) {
      const auto cosine = [&](const auto& disc) {
        return disc[0] * z + disc[1] * sine * std::cos(static_cast<double>(ring.phi(j)) - disc[2]);
      };
      bool is_zero =
          (shape == Footprint::kPoints && random.one_in(20 * nside)) || (shape == Footprint::kHalf && random.one_in(2));
      if (shape == Footprint::kIsland) is_zero = cosine(discs[0]) < 0.7;
      if (shape == Footprint::kBand) is_zero = std::abs(cosine(discs[0])) < 0.05;
      if (shape == Footprint::kDiscs)
        is_zero = std::ranges::any_of(discs, [&](const auto& d) { return cosine(d) > d[3]; });
      if (is_zero) mask[ring.first_pixel + j] = j % 3 == 0 ? -1 : 0;
    }
  }
  if (shape == Footprint::kOneZero) mask[random.between(0, std::ssize(mask) - 1)] = 0;
  return mask;
}

Values apodized(const Plan& plan, int32_t taper, double radius, View masks, const Call& options = {},
                bool in_place = false) {
  const ArrayLayout layout{plan.spec().precision, std::ssize(masks) / options.batch, options.batch, options.in_gap};
  Array in(plan.backend(), layout, options.placement);
  Array other(plan.backend(), layout, options.placement);
  Array& out = in_place ? in : other;
  in.write(masks);
  healfft_call call = healfft_default_call();
  call.flags = options.flags;
  call.batch = options.batch;
  call.in_stride = call.out_stride = layout.item_scalars + layout.gap_scalars;
  check(healfft_apodize_workspace_size(plan.get(), &call, &call.workspace_bytes));
  Buffer workspace(plan.backend(), call.workspace_bytes, options.placement);
  workspace.clear();
  if (options.workspace != Workspace::kNone) call.workspace = workspace.data();
  check(healfft_apodize(nullptr, plan.get(), taper, radius, in.buffer().data(), out.buffer().data(), &call));
  synchronize(plan.backend(), nullptr);
  EXPECT_TRUE(workspace.guards_intact());
  EXPECT_TRUE(in_place || in.holds(masks));
  return out.read();
}

void expect_matches_search(const Plan& plan, Footprint shape, const std::vector<double>& radii, int64_t stride = 1) {
  const int64_t nside = plan.spec().nside;
  const Values mask = mask_of(shape, nside, nside + static_cast<uint64_t>(shape));
  const reference::NearestZero nearest(nside, mask);
  Values versines;
  for (int64_t i = 0; i < std::ssize(mask); i += stride)
    versines.push_back(mask[i] > 0 ? nearest.versine(i) : HUGE_VAL);
  int32_t taper = HEALFFT_TAPER_C1;
  for (const double radius : radii) {
    const Values result = apodized(plan, taper, radius, mask);
    Values actual;
    Values expected;
    for (int64_t i = 0; i < std::ssize(mask); i += stride) {
      actual.push_back(result[i]);
      expected.push_back(mask[i] * static_cast<double>(reference::taper(taper, radius, versines[i / stride])));
    }
    EXPECT_LE(max_difference(actual, expected), 1e-14 / std::max(radius, 0.01))
        << "nside " << nside << ", shape " << static_cast<int>(shape) << ", radius " << radius;
    taper = 1 - taper;
  }
}

HEALFFT_SUITE(Apodization, on_both());

TEST_P(Apodization, SmallMasksOfEveryShape) {
  for (const int64_t nside : {1, 2, 3, 8, 9, 21, 32}) {
    const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .nside = nside});
    for (int32_t shape = 0; shape <= static_cast<int32_t>(Footprint::kBand); ++shape)
      expect_matches_search(plan, static_cast<Footprint>(shape), {0, 0.04, 0.2, 0.9, 2, std::numbers::pi});
  }
}

TEST_P(Apodization, FindsZerosThatAreManyRingsAway) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .nside = 160});
  for (const Footprint shape : {Footprint::kPoints, Footprint::kDiscs, Footprint::kBand})
    expect_matches_search(plan, shape, {0.05, 1.5}, 11);
}

TEST_P(Apodization, TakesEveryOrderingPrecisionAndKindOfCall) {
  constexpr int64_t kNside = 16;
  Values masks = mask_of(Footprint::kDiscs, kNside, 1);
  const Values second = mask_of(Footprint::kPoints, kNside, 2);
  const Plan by_ring(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .nside = kNside});
  Values expected = apodized(by_ring, HEALFFT_TAPER_C2, 0.3, masks);
  for (const double value : apodized(by_ring, HEALFFT_TAPER_C2, 0.3, second)) expected.push_back(value);
  masks.insert(masks.end(), second.begin(), second.end());
  const Call strided{.batch = 2, .in_gap = 3, .placement = {.misaligned = true}};
  for (const int32_t ordering : {HEALFFT_ORDER_RING, HEALFFT_ORDER_NESTED, HEALFFT_ORDER_XY_NORTH_CLOCKWISE}) {
    const std::vector<int64_t> numbers = reference::pixel_numbers(kNside, ordering);
    const auto reordered = [&](const Values& maps) {
      Values result(maps.size());
      for (size_t i = 0; i < maps.size(); ++i) result[i - i % numbers.size() + numbers[i % numbers.size()]] = maps[i];
      return result;
    };
    for (const int32_t precision : {HEALFFT_F64, HEALFFT_F32}) {
      const Plan plan(backend(), {.nside = kNside, .lmax = 4, .precision = precision, .ordering = ordering});
      for (const Call& call : {strided, from_host(strided), Call{.batch = 2, .workspace = Workspace::kNone}}) {
        for (const bool in_place : {false, true}) {
          const Values result = apodized(plan, HEALFFT_TAPER_C2, 0.3, reordered(masks), call, in_place);
          EXPECT_LE(max_difference(result, reordered(expected)), precision == HEALFFT_F32 ? 2e-7 : 0) << call;
        }
      }
    }
  }
}

HEALFFT_SUITE(LargeApodization, on_cuda());

TEST_P(LargeApodization, MatchesASearchAtSomePixels) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .nside = 1024});
  for (const Footprint shape : {Footprint::kPoints, Footprint::kBand})
    expect_matches_search(plan, shape, {0.02, 0.5}, 3001);
}

}  // namespace
}  // namespace healfft_test
