// Winds, gradients and Laplacians.
#include <cmath>
#include <numbers>

#include "reference/grid.h"
#include "reference/operators.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr double kEarthRadius = 6.37122e6;
constexpr std::array<int32_t, 2> kWindFields = {HEALFFT_FIELD_WIND, HEALFFT_FIELD_SCALAR_GRADIENT};

Spec as_wind(Spec spec, int32_t field, double radius = kEarthRadius) {
  spec.field = field;
  spec.spin = 1;
  spec.radius = radius;
  return spec;
}

// A map of function(latitude, longitude).
template <class Formula>
Values sampled(const Spec& spec, Formula function) {
  Values map(spec.pixel_count());
  for (const int64_t number : spec.own_rings()) {
    const reference::Ring ring = reference::ring_of(spec, number);
    for (int64_t j = 0; j < ring.pixel_count; ++j) {
      map[ring.first_pixel + j] =
          function(static_cast<double>(std::asin(ring.cos_theta)),
                   2 * std::numbers::pi * static_cast<double>(j) / static_cast<double>(ring.pixel_count));
    }
  }
  return map;
}

Values one_after_the_other(Values first, View second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The values of `out` after a Laplacian. With no `initial` ones, it is `in`.
Values laplacian(const Plan& plan, int32_t power, View alm, const Call& options = {}, View initial = {}) {
  const Shape shape = coefficient_shape(plan.spec());
  const ArrayLayout layout = {plan.spec().precision, shape.scalars(), options.batch,
                              options.in_gap * shape.element_scalars};
  const int32_t backend = (options.flags & HEALFFT_HOST_ARRAYS) != 0 ? HEALFFT_BACKEND_CPU : plan.backend();
  Array in(backend, layout);
  Array other(backend, layout);
  Array& out = initial.empty() ? in : other;
  in.write(alm);
  if (!initial.empty()) out.write(initial);
  healfft_call call = healfft_default_call();
  call.flags = options.flags;
  call.batch = options.batch;
  call.in_stride = call.out_stride = shape.elements() + options.in_gap;
  check(healfft_laplacian(nullptr, plan.get(), power, in.buffer().data(), out.buffer().data(), &call));
  check(healfft_wait(nullptr, plan.get()));
  return out.read();
}

HEALFFT_SUITE(SmallWind, on_both());

// f = sin(lat) cos(lat) cos(lon) has degree 2, and g = cos(lat)^3 sin(3 lon) degree 3. Every grid has both poles.
TEST_P(SmallWind, HasTheDerivativesOfCalculus) {
  using std::cos;
  using std::sin;
  const Spec scalar = on_grid({.lmax = 5, .radius = kEarthRadius}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 8, 12));
  const auto map = [&](double factor, auto function) { return scaled(sampled(scalar, function), factor); };
  const Values f = map(1, [](double lat, double lon) { return sin(lat) * cos(lat) * cos(lon); });
  const Values f_east = map(1 / kEarthRadius, [](double lat, double lon) { return -sin(lat) * sin(lon); });
  const Values f_north = map(1 / kEarthRadius, [](double lat, double lon) { return cos(2 * lat) * cos(lon); });
  const Values g = map(1, [](double lat, double lon) { return std::pow(cos(lat), 3) * sin(3 * lon); });
  const Values g_east =
      map(3 / kEarthRadius, [](double lat, double lon) { return cos(lat) * cos(lat) * cos(3 * lon); });
  const Values g_north =
      map(-3 / kEarthRadius, [](double lat, double lon) { return cos(lat) * cos(lat) * sin(lat) * sin(3 * lon); });
  const double curvature = 1 / (kEarthRadius * kEarthRadius);

  const Plan of_scalars(backend(), scalar);
  const Plan of_gradients(backend(), as_wind(scalar, HEALFFT_FIELD_SCALAR_GRADIENT));
  const Values f_lm = of_scalars.run(Op::kForward, f);
  const Values gradient = one_after_the_other(f_east, f_north);
  EXPECT_LE(relative_error(of_gradients.run(Op::kInverse, f_lm), gradient), 1e-14);
  EXPECT_LE(relative_error(of_gradients.run(Op::kForward, gradient), f_lm), 1e-14);
  EXPECT_LE(relative_error(of_scalars.run(Op::kInverse, laplacian(of_scalars, 1, f_lm)), scaled(f, -6 * curvature)),
            1e-14);

  // f is the velocity potential, and g the stream function.
  const Plan of_winds(backend(), as_wind(scalar, HEALFFT_FIELD_WIND));
  const Values wind = one_after_the_other(add_scaled(f_east, -1, g_north), add_scaled(f_north, 1, g_east));
  const Values sources = one_after_the_other(scaled(f, -6 * curvature), scaled(g, -12 * curvature));
  const Values sources_lm = of_scalars.run(Op::kForward, sources, {.batch = 2});
  EXPECT_LE(relative_error(of_winds.run(Op::kForward, wind), sources_lm), 1e-14);
  EXPECT_LE(relative_error(of_winds.run(Op::kInverse, sources_lm), wind), 1e-14);
  EXPECT_LE(relative_error(of_gradients.run(Op::kForward, wind), f_lm), 1e-14);
}

TEST_P(SmallWind, MatchesDirectSumWithAnyOptions) {
  Random random(30);
  for (int draw = 0; draw < 40; ++draw) {
    const Spec drawn = draw % 5 == 4 ? draw_points_spec(random) : draw_spec(random);
    if (drawn.transform == HEALFFT_TRANSFORM_RING_FFT) continue;
    Spec wind = as_wind(drawn, kWindFields.at(draw % 2), random.pick({0.0, 0.3, 17.0}));
    if (random.one_in(4)) draw_subsets(random, wind);
    expect_operators_match_reference(Plan(backend(), wind), draw_call(random, wind));
  }
}

TEST_P(SmallWind, IsSolvedForAsQuicklyAsAnyField) {
  for (const int32_t field : kWindFields) {
    const Plan plan(backend(), as_wind({.nside = 8, .lmax = 15}, field));
    const Values alm = random_alm(plan.spec());
    const Call call = {.l_factors = random_values(16, 3, 0.5, 1.5)};
    const Values maps = reference::apply(plan.spec(), Op::kInverse, alm, call);
    Job job(plan, Op::kSolve, maps, call);
    job.enqueue();
    EXPECT_LE(relative_error(job.result(), alm), 1e-8);
    EXPECT_LE(job.reports()[0].iterations, 12);
  }
}

TEST_P(SmallWind, DampingActsOnTheStoredCoefficients) {
  for (const int32_t field : kWindFields) {
    const Plan plan(backend(), as_wind({.nside = 4, .lmax = 9}, field, 2.5));
    const Values maps = random_input(plan.spec(), Op::kForward);
    Call call;
    call.solve.damping = 3;
    const Values alm = plan.run(Op::kSolve, maps, call);
    const Values residual = add_scaled(maps, -1, reference::apply(plan.spec(), Op::kInverse, alm));
    EXPECT_LE(relative_error(reference::apply(plan.spec(), Op::kInverseAdjoint, residual), scaled(alm, 9)), 1e-8);
  }
}

TEST_P(SmallWind, CoefficientsRotateAsScalars) {
  for (const int32_t field : kWindFields) {
    expect_operators_match_reference(Plan(backend(), as_rotation(as_wind({.lmax = 7}, field))));
  }
}

HEALFFT_SUITE(SmallLaplacian, on_both(field_cases(1, 9)));

TEST_P(SmallLaplacian, ScalesEachDegreeInEveryLayout) {
  Random random(1);
  for (const int32_t layout : kLayouts) {
    if (spec().is_complex() && layout != HEALFFT_ALM_DENSE) continue;
    for (const int32_t power : {-2, -1, 0, 1, 3}) {
      Spec variant = with_precision(spec(), random.pick({HEALFFT_F64, HEALFFT_F32}));
      variant.transform = HEALFFT_TRANSFORM_NONE;
      variant.layout = layout;
      variant.mmax = random.pick({-1, 4});
      variant.radius = 7;
      const Plan plan(backend(), variant);
      const std::vector<int64_t> degrees = degrees_of_scalars(variant);
      Values alm = random_input(variant, Op::kInverse, 2);
      Values expected(alm.size());
      for (size_t i = 0; i < alm.size(); ++i) {
        const auto l = static_cast<double>(degrees[i % degrees.size()]);
        const bool is_ignored = l < (power == 0 ? 0 : 1);
        expected[i] = is_ignored ? 0 : alm[i] * std::pow(-l * (l + 1) / 49, power);
        if (is_ignored) alm[i] = NAN;
      }
      SCOPED_TRACE(testing::Message() << "power " << power << " of " << variant);
      const double bound = variant.precision == HEALFFT_F32 ? 1e-7 : 1e-15;
      EXPECT_LE(relative_error(laplacian(plan, power, alm, {.batch = 2, .in_gap = 3}), expected), bound);
      const Values initial = random_values(std::ssize(alm), 5);
      const Call adding = {.flags = HEALFFT_ACCUMULATE | HEALFFT_HOST_ARRAYS, .batch = 2};
      EXPECT_LE(relative_error(laplacian(plan, power, alm, adding, initial), add_scaled(initial, 1, expected)), bound);
    }
  }
}

HEALFFT_SUITE(BadWind, on_both());

TEST_P(BadWind, IsRefused) {
  const auto plan_status = [](const Spec& given) {
    const healfft_plan_desc desc = to_desc(given, backend());
    healfft_plan* plan = nullptr;
    return healfft_plan_create(&desc, &plan);
  };
  for (const int32_t field : kWindFields) {
    for (const int32_t spin : {0, 2}) {
      EXPECT_TRUE(is_refusal(plan_status({.lmax = 8, .field = field, .spin = spin}), {"spin", std::to_string(spin)}));
    }
    EXPECT_TRUE(
        is_refusal(plan_status({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 8, .field = field}), {"field"}));
  }
  for (const double radius : {-1.0, 1e-31, 1e31, double{INFINITY}, double{NAN}}) {
    EXPECT_TRUE(is_refusal(plan_status({.lmax = 8, .radius = radius}), {"radius"}));
  }
  EXPECT_TRUE(is_refusal(plan_status({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 8, .radius = 2}), {"radius"}));

  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 1});
  const Buffer alm(backend(), 128);
  for (const int32_t power : {INT32_MIN, -17, 17}) {
    EXPECT_TRUE(is_refusal(healfft_laplacian(nullptr, plan.get(), power, alm.data(), alm.data(), nullptr),
                           {"power", std::to_string(power)}));
  }
  EXPECT_TRUE(
      is_refusal(healfft_laplacian(nullptr, plan.get(), 1, alm.data(), alm.data() + 16, nullptr), {"in", "out"}));
  const Plan ring_fft(backend(), {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 1});
  EXPECT_TRUE(
      is_refusal(healfft_laplacian(nullptr, ring_fft.get(), 1, alm.data(), alm.data(), nullptr), {"coefficients"}));
}

// At these sizes orders share series, and a batch takes the tensor kernels. HEALPix iterates with the low-pass.
Cases large_winds() {
  const Spec gauss =
      on_grid({.lmax = 359, .layout = HEALFFT_ALM_DENSE}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 360, 720));
  return {{"gauss", as_wind(gauss, HEALFFT_FIELD_WIND), 3},
          {"gauss_single", in_single_arithmetic(as_wind(gauss, HEALFFT_FIELD_WIND)), 40},
          {"gradient_single", in_single_arithmetic(as_wind(gauss, HEALFFT_FIELD_SCALAR_GRADIENT)), 40},
          {"healpix", as_wind({.nside = 128, .lmax = 256}, HEALFFT_FIELD_WIND), 2}};
}

HEALFFT_SUITE(LargeWind, on_cuda(large_winds()));

TEST_P(LargeWind, MatchesDirectSum) {
  Spec hinted = spec();
  hinted.batch_hint = GetParam().batch;
  const Plan plan(backend(), hinted);
  for (const Op op : {Op::kInverse, Op::kForward}) {
    const Values item = random_input(hinted, op);
    Call call = {.iterations = hinted.grid == nullptr ? 1 : 0};
    const Values expected = multiples_of(reference::apply(hinted, op, item, call), GetParam().batch);
    call.batch = GetParam().batch;
    EXPECT_LE(relative_error(plan.run(op, multiples_of(item, call.batch), call), expected), error_bound(hinted, call));
  }
}

}  // namespace
}  // namespace healfft_test
