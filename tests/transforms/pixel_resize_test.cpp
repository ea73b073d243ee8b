// Changing nside.
#include <cmath>

#include "support/pixel_call.h"

namespace healfft_test {
namespace {

Values resize_map(const Plan& plan, const Spec& from, int32_t missing, double power, View maps,
                  const Style& style = {}) {
  PixelCall job(plan, style);
  const Array& in = job.input(maps, map_shape(from));
  const Array& out = job.output(map_shape(plan.spec()));
  check(job.run([&](healfft_stream stream, const healfft_call* call) {
    return healfft_resize_map(stream, plan.get(), from.nside, from.ordering, missing, power, address(in), address(out),
                              call);
  }));
  return out.read();
}

// For each pixel of the finer map, the pixel of the other that holds its centre.
Integers parents_of(const Spec& fine, const Spec& coarse) {
  const Integers numbers = reference::pixel_numbers(coarse.nside, coarse.ordering);
  Integers parents;
  for (int64_t pixel = 0; pixel < fine.pixel_count(); ++pixel) {
    const auto centre = reference::centre_of(fine.nside, reference::ring_number(fine.nside, fine.ordering, pixel));
    parents.push_back(numbers[reference::pixel_of(coarse.nside, centre)]);
  }
  return parents;
}

HEALFFT_SUITE(PixelResize, on_both(pixel_cases()));

TEST_P(PixelResize, UpAndDownMatchTheReference) {
  const Plan coarse(backend(), spec());
  const int64_t parts = map_shape(spec()).element_scalars;
  const Values small = rounded(random_values(2 * map_shape(spec()).scalars(), 1), spec().precision);
  for (const int64_t ratio : {1, 2, 3, 9, 16, 37}) {
    Spec finer = spec();
    finer.nside *= ratio;
    if (finer.nside > 56) continue;
    finer.ordering = ratio % 3 == 0 || ratio == 37 ? HEALFFT_ORDER_RING : HEALFFT_ORDER_XY_NORTH;
    if (ratio % 2 == 0 && spec().nside <= 8 && 8 % spec().nside == 0) finer.ordering = HEALFFT_ORDER_NESTED;
    SCOPED_TRACE(finer);
    const Plan fine(backend(), finer);
    const Integers parents = parents_of(finer, spec());
    const Values large = rounded(random_values(2 * map_shape(finer).scalars(), 2), spec().precision);
    Values sums(small.size());
    Values copies(large.size());
    for (int64_t i = 0; i < std::ssize(large); ++i) {
      const int64_t field = i / parts / finer.pixel_count();
      const int64_t parent =
          (field * spec().pixel_count() + parents[i / parts % finer.pixel_count()]) * parts + i % parts;
      sums[parent] += large[i];
      copies[i] = small[parent];
    }
    // These two are each other's adjoints.
    for (const Style& style : each_style(2)) {
      EXPECT_LE(relative_error(resize_map(coarse, finer, HEALFFT_MISSING_NONE, -2, large, style), sums),
                pixel_error_bound(spec()));
      EXPECT_EQ(resize_map(fine, spec(), HEALFFT_MISSING_NONE, 0, small, style), copies);
    }
    const Style two{{.batch = 2}};
    const auto side = static_cast<double>(ratio);
    EXPECT_LE(relative_error(resize_map(coarse, finer, HEALFFT_MISSING_SKIPPED, 0, large, two),
                             scaled(sums, 1 / side / side)),
              pixel_error_bound(spec()));
    EXPECT_LE(relative_error(resize_map(fine, spec(), HEALFFT_MISSING_SPREADS, 0.5, small, two),
                             scaled(copies, std::sqrt(side))),
              pixel_error_bound(spec()));
  }
}

HEALFFT_SUITE(PixelResizeMissing, on_both({{"f64", pixel_spec(1, HEALFFT_ORDER_NESTED)},
                                           {"f32", pixel_spec(1, HEALFFT_ORDER_NESTED, HEALFFT_F32)}}));

TEST_P(PixelResizeMissing, FollowsHealpy) {
  const double unseen = rounded({HEALFFT_UNSEEN}, spec().precision)[0];
  const Plan plan(backend(), spec());
  for (const int64_t nside : {2, 32}) {
    const Spec finer = pixel_spec(nside, HEALFFT_ORDER_NESTED, spec().precision);
    const int64_t each = nside * nside;
    Values map(12 * each, 3);
    map[1] = unseen * (1 + 2e-6);
    std::fill_n(&map[each], each, unseen);
    std::fill_n(&map[2 * each], each, NAN);
    map[3 * each + 2] = INFINITY;
    const Values skipped = resize_map(plan, finer, HEALFFT_MISSING_SKIPPED, -2, map);
    EXPECT_EQ(Values(&skipped[0], &skipped[3]), (Values{3.0 * each, unseen, unseen}));
    EXPECT_TRUE(std::isnan(skipped[3]));
    const Values spread = resize_map(plan, finer, HEALFFT_MISSING_SPREADS, 0, map);
    EXPECT_EQ(Values(&spread[0], &spread[5]), (Values{unseen, unseen, unseen, unseen, 3}));
    EXPECT_NEAR(resize_map(plan, finer, HEALFFT_MISSING_NONE, 0, map)[0] * each / unseen, 1, 3e-6);
    const Plan fine(backend(), finer);
    EXPECT_EQ(resize_map(fine, spec(), HEALFFT_MISSING_SKIPPED, 1, spread)[0], unseen);
    EXPECT_EQ(resize_map(fine, spec(), HEALFFT_MISSING_NONE, 1, spread)[0], unseen * nside);
  }
}

HEALFFT_SUITE(LargePixelResize, on_both());

TEST_P(LargePixelResize, SumsOfSumsAreTheSums) {
  const Spec fine = pixel_spec(1024, HEALFFT_ORDER_NESTED);
  Values map = random_values(fine.pixel_count(), 1, -9, 9);
  for (double& value : map) value = std::round(value);
  Values sums(48);
  for (size_t i = 0; i < map.size(); ++i) sums[i >> 18U] += map[i];
  const Plan middle(backend(), pixel_spec(512));
  const Plan coarse(backend(), pixel_spec(2, HEALFFT_ORDER_NESTED));
  EXPECT_EQ(resize_map(coarse, fine, HEALFFT_MISSING_SKIPPED, -2, map), sums);
  EXPECT_EQ(resize_map(coarse, middle.spec(), HEALFFT_MISSING_SKIPPED, -2,
                       resize_map(middle, fine, HEALFFT_MISSING_SKIPPED, -2, map)),
            sums);
}

}  // namespace
}  // namespace healfft_test
