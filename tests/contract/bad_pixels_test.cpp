// Bad points and bad arguments of the functions on pixels.
#include <algorithm>
#include <cmath>

#include "support/checks.h"
#include "support/pixel_call.h"

namespace healfft_test {
namespace {

constexpr int32_t kAngles = HEALFFT_COORDINATES_THETA_PHI;
constexpr int32_t kVector = HEALFFT_COORDINATES_VECTOR;
constexpr int32_t kPixel = HEALFFT_COORDINATES_PIXEL;
constexpr int32_t kBilinear = HEALFFT_INTERPOLATION_BILINEAR;
constexpr int32_t kNearest = HEALFFT_INTERPOLATION_NEAREST;
constexpr int64_t kCount = 3000;
constexpr std::array<int64_t, 3> kBad = {700, 701, 2999};

HEALFFT_SUITE(BadPixels, on_both({{"", pixel_spec(4)}}));

std::vector<Coordinates> spoilt_lists() {
  const std::vector<std::pair<int32_t, Values>> faults = {{kAngles, {-1e-5, 0}},
                                                          {kAngles, {3.1416, 0}},
                                                          {kAngles, {NAN, 0}},
                                                          {kAngles, {1, INFINITY}},
                                                          {HEALFFT_COORDINATES_LON_LAT, {0, 90.01}},
                                                          {kVector, {0, 0, 0}},
                                                          {kVector, {1, NAN, 1}},
                                                          {kVector, {1, 1, -HUGE_VAL}},
                                                          {kPixel, as_bits({192})},
                                                          {kPixel, as_bits({INT64_MIN})}};
  std::vector<Coordinates> lists;
  for (const auto& [kind, fault] : faults) {
    Coordinates points = kind == kPixel ? Coordinates::of_pixels(Integers(kCount, 191))
                                        : Coordinates::random(kCount, kind, HEALFFT_F64, true);
    for (const int64_t index : kBad) std::ranges::copy(fault, &points.numbers[index * points.axes()]);
    lists.push_back(points);
  }
  return lists;
}

template <class T, class IsMarked>
void expect_only_bad_points_marked(const std::vector<T>& results, IsMarked is_marked) {
  EXPECT_EQ(std::ranges::count_if(results, is_marked), std::ssize(kBad));
  for (const int64_t index : kBad) EXPECT_TRUE(is_marked(results[index]));
}

bool is_nan(double value) { return std::isnan(value); }

TEST_P(BadPixels, PointsAreMarkedAndTheFirstIsReported) {
  const Plan plan(backend(), spec());
  const Values map = random_values(192, 1);
  for (const Coordinates& points : spoilt_lists()) {
    for (const Style& style : each_style()) {
      std::array<int64_t, 3> reports{};
      if (points.kind != kPixel) {
        expect_only_bad_points_marked(find_pixels(plan, points, style, &reports[0]), [](int64_t p) { return p == -1; });
        EXPECT_EQ(reports[0], kBad[0]);
      }
      for (int32_t interpolation = points.kind == kPixel ? kNearest : 0; interpolation <= kNearest; ++interpolation) {
        expect_only_bad_points_marked(interpolate(plan, interpolation, points, map, style, &reports[1]), is_nan);
        EXPECT_TRUE(
            std::ranges::all_of(interpolate_adjoint(plan, interpolation, points, {}, style, &reports[2]), is_nan));
        EXPECT_EQ(std::exchange(reports[1], 0), kBad[0]);
        EXPECT_EQ(std::exchange(reports[2], 0), kBad[0]);
      }
    }
  }
}

TEST_P(BadPixels, PixelsHaveNoCentre) {
  const Plan plan(backend(), spec());
  for (const Style& style : each_style()) {
    int64_t first_bad = 0;
    const Values angles = pixel_positions(plan, {0, -1, 192}, 3, {}, style, &first_bad).numbers;
    EXPECT_EQ(first_bad, 1);
    EXPECT_EQ(std::ranges::count_if(angles, is_nan), 4);
  }
  const Integers pixels = {0, 191, 192};
  Values angles(6);
  healfft_call call = healfft_default_call();
  call.flags = HEALFFT_HOST_ARRAYS;
  EXPECT_TRUE(is_refusal(healfft_pixel_positions(nullptr, plan.get(), kAngles, HEALFFT_F64, 3, pixels.data(),
                                                 angles.data(), nullptr, nullptr, nullptr, &call),
                         {"point", "2", "191"}));
}

TEST_P(BadPixels, PointsAreRefusedByIndexAndAnAdjointKeepsItsMaps) {
  const Plan plan(backend(), spec());
  const Values map = random_values(192, 1);
  for (const Coordinates& points : spoilt_lists()) {
    Values maps = map;
    Values values(kCount);
    Integers pixels(kCount);
    const double* at = points.numbers.data();
    healfft_call call = healfft_default_call();
    call.flags = HEALFFT_HOST_ARRAYS;
    EXPECT_TRUE(is_refusal(healfft_find_pixels(nullptr, plan.get(), points.kind, HEALFFT_F64, kCount, at, nullptr,
                                               nullptr, pixels.data(), nullptr, &call),
                           {points.kind == kPixel ? "coordinates" : "700"}));
    EXPECT_TRUE(is_refusal(healfft_interpolate(nullptr, plan.get(), kNearest, points.kind, HEALFFT_F64, kCount, at,
                                               nullptr, nullptr, maps.data(), values.data(), nullptr, &call),
                           {"point", "700"}));
    call.flags |= HEALFFT_ACCUMULATE;
    EXPECT_TRUE(is_refusal(healfft_interpolate_adjoint(nullptr, plan.get(), kNearest, points.kind, HEALFFT_F64, kCount,
                                                       at, nullptr, nullptr, nullptr, maps.data(), nullptr, &call),
                           {"point", "700"}));
    EXPECT_EQ(maps, map);
    if (backend() == HEALFFT_BACKEND_CUDA) {
      EXPECT_TRUE(std::ranges::all_of(interpolate_adjoint(plan, kNearest, points, {}), is_nan));
    }
  }
}

TEST_P(BadPixels, ArgumentsOfPointsAreRefusedByName) {
  const Plan plan(backend(), spec());
  const Plan subset(backend(), {.nside = 4, .lmax = 4, .rings = {1, 2}});
  const Plan no_maps(backend(), pixel_spec(0));
  PixelCall job(plan, {});
  const Array& maps = job.array(192);
  struct Parts {
    const healfft_plan* plan;
    int32_t interpolation;
    int32_t coordinates;
    int32_t precision;
    int64_t count;
    std::array<void*, 3> at;
    void* maps;
    healfft_call call;
  };
  const Parts valid{plan.get(),    kBilinear, kAngles,
                    HEALFFT_F64,   8,         job.place(Coordinates::random(8, kAngles, HEALFFT_F64, false)),
                    address(maps), job.call};
  const auto bin = [&](auto spoil) {
    Parts p = valid;
    spoil(p);
    return healfft_interpolate_adjoint(nullptr, p.plan, p.interpolation, p.coordinates, p.precision, p.count, p.at[0],
                                       p.at[1], p.at[2], nullptr, p.maps, nullptr, &p.call);
  };
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.plan = nullptr; }), {"plan", "NULL"}));
  EXPECT_TRUE(is_refusal(bin([&](Parts& p) { p.plan = subset.get(); }), {"plan", "HEALPix"}));
  EXPECT_TRUE(is_refusal(bin([&](Parts& p) { p.plan = no_maps.get(); }), {"plan", "maps"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.interpolation = 2; }), {"interpolation", "2"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.coordinates = kPixel; }), {"coordinates", "3"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.coordinates = kVector; }), {"third", "NULL"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.precision = 2; }), {"precision", "2"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.count = -1; }), {"count", "-1"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.count = INT64_MAX; }), {"count"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.at[0] = nullptr; }), {"first", "NULL"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.at[2] = p.at[1]; }), {"third"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.at[1] = p.maps; }), {"maps", "overlaps", "second"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.maps = nullptr; }), {"maps", "NULL"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.call.flags = HEALFFT_ZERO_UNSEEN; }), {"flags"}));
  EXPECT_TRUE(is_refusal(bin([](Parts& p) { p.call.pixel_factors = p.at[0]; }), {"pixel_factors"}));
  void* tiny = address(job.array(1));
  EXPECT_TRUE(is_refusal(bin([&](Parts& p) { p.call.workspace = tiny; }), {"workspace_bytes"},
                         HEALFFT_ERROR_WORKSPACE_TOO_SMALL));
  check(bin([](Parts& p) { p.call.batch = 0; }));
  const auto centres = [&](int64_t count, const healfft_call& call) {
    return healfft_pixel_positions(nullptr, plan.get(), kAngles, HEALFFT_F32, count, nullptr, valid.maps, nullptr,
                                   nullptr, nullptr, &call);
  };
  EXPECT_TRUE(is_refusal(centres(193, job.call), {"pixels", "193"}));
  job.call.batch = 2;
  EXPECT_TRUE(is_refusal(centres(1, job.call), {"batch", "2"}));
  EXPECT_TRUE(maps.buffer().is_clear());
}

TEST_P(BadPixels, ArgumentsOfMapsAreRefusedByName) {
  const Plan plan(backend(), spec());
  PixelCall job(plan, {});
  void* in = address(job.array(12 * 12 * 12));
  const Array& result = job.array(2 * 192);
  void* out = address(result);
  const auto rotate = [&](const Values& matrix, void* to) {
    return healfft_rotate_map(nullptr, plan.get(), matrix.empty() ? nullptr : matrix.data(), in, to, nullptr);
  };
  EXPECT_TRUE(is_refusal(rotate({}, out), {"matrix", "NULL"}));
  EXPECT_TRUE(is_refusal(rotate({1, 0, 0, 0, 1, 0.01, 0, 0, 1}, out), {"matrix", "rotation"}));
  EXPECT_TRUE(is_refusal(rotate({1, 0, 0, 0, NAN, 0, 0, 0, 1}, out), {"matrix", "rotation"}));
  EXPECT_TRUE(is_refusal(rotate({1, 0, 0, 0, 1, 0, 0, 0, -1}, out), {"matrix", "reflection"}));
  EXPECT_TRUE(is_refusal(rotate({1, 0, 0, 0, 1, 0, 0, 0, 1}, in), {"out", "overlaps"}));

  const auto resize = [&](int64_t nside, int32_t ordering, int32_t missing, double power) {
    return healfft_resize_map(nullptr, plan.get(), nside, ordering, missing, power, in, out, nullptr);
  };
  EXPECT_TRUE(is_refusal(resize(0, 0, 0, 0), {"in_nside", "0"}));
  EXPECT_TRUE(is_refusal(resize(6, 0, 0, 0), {"in_nside", "6", "divides"}));
  EXPECT_TRUE(is_refusal(resize(12, HEALFFT_ORDER_NESTED, 0, 0), {"12", "NESTED"}));
  EXPECT_TRUE(is_refusal(resize(8, 10, 0, 0), {"in_ordering", "10"}));
  EXPECT_TRUE(is_refusal(resize(8, 0, 3, 0), {"missing", "3"}));
  EXPECT_TRUE(is_refusal(resize(8, 0, 0, NAN), {"power"}));

  const auto remove = [&](const Plan& of, int32_t degree, double cut) {
    return healfft_remove_dipole(nullptr, of.get(), degree, cut, 0, in, out, nullptr, nullptr);
  };
  EXPECT_TRUE(is_refusal(remove(plan, 2, 0), {"degree", "2"}));
  EXPECT_TRUE(is_refusal(remove(plan, 1, 20), {"cut", "20"}));
  EXPECT_TRUE(is_refusal(remove(plan, 1, NAN), {"cut"}));
  EXPECT_TRUE(is_refusal(remove(Plan(backend(), {.field = HEALFFT_FIELD_COMPLEX}), 1, 0), {"complex"}));
  EXPECT_TRUE(is_refusal(healfft_fit_dipole(nullptr, plan.get(), 1, 0, 0, in, nullptr, nullptr), {"fit", "NULL"}));
  EXPECT_TRUE(
      is_refusal(healfft_rotate_values(nullptr, plan.get(), 2, 4, nullptr, in, out, nullptr), {"angles", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_rotate_values(nullptr, plan.get(), 2, -4, in, in, out, nullptr), {"count", "-4"}));
  EXPECT_TRUE(result.buffer().is_clear());
}

}  // namespace
}  // namespace healfft_test
