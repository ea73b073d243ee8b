// Fitting and removing the monopole and dipole.
#include <cmath>

#include "support/pixel_call.h"

namespace healfft_test {
namespace {

using reference::Real;

enum class Step { kFit, kRemove, kRemoveInPlace, kFitAdjoint, kRemoveAdjoint };

struct Problem {
  int32_t degree = 1;
  double cut = 0;
  double missing_value = HEALFFT_UNSEEN;
};

// The removals also give their `fit`, if it is not null.
Values run(const Plan& plan, Step step, const Problem& problem, View input, const Style& style = {},
           Values* fit = nullptr) {
  PixelCall job(plan, style);
  const Shape maps = map_shape(plan.spec());
  const Shape fits{maps.components, 4, 1};
  const Array& in = step == Step::kFitAdjoint ? job.input(input, fits, HEALFFT_F64) : job.input(input, maps);
  const Array& out = step == Step::kFit             ? job.output(fits, HEALFFT_F64)
                     : step == Step::kRemoveInPlace ? in
                                                    : job.output(maps);
  if (step == Step::kRemoveInPlace) job.call.out_stride = job.call.in_stride;
  const Array& removed = job.array(job.call.batch * fits.scalars());
  job.add_workspace(
      [&](const healfft_call* call, size_t* bytes) { return healfft_dipole_workspace_size(plan.get(), call, bytes); });
  check(job.run([&](healfft_stream stream, const healfft_call* call) {
    const auto [degree, cut, missing] = problem;
    switch (step) {
      case Step::kFit:
        return healfft_fit_dipole(stream, plan.get(), degree, cut, missing, address(in), address<double>(out), call);
      case Step::kFitAdjoint:
        return healfft_fit_dipole_adjoint(stream, plan.get(), degree, cut, address<double>(in), address(out), call);
      case Step::kRemoveAdjoint:
        return healfft_remove_dipole_adjoint(stream, plan.get(), degree, cut, address(in), address(out), call);
      default:
        return healfft_remove_dipole(stream, plan.get(), degree, cut, missing, address(in), address(out),
                                     fit == nullptr ? nullptr : address<double>(removed), call);
    }
  }));
  if (fit != nullptr) *fit = removed.read();
  return out.read();
}

std::vector<std::array<Real, 4>> basis_of(const Spec& spec) {
  std::vector<std::array<Real, 4>> basis;
  for (int64_t pixel = 0; pixel < spec.pixel_count(); ++pixel) {
    const auto v = reference::centre_of(spec.nside, reference::ring_number(spec.nside, spec.ordering, pixel)).vector();
    basis.push_back({1, v[0], v[1], v[2]});
  }
  return basis;
}

Cases real_cases() {
  Cases cases = pixel_cases();
  cases.back() = {"xy", pixel_spec(70, HEALFFT_ORDER_XY_WEST)};
  return cases;
}

HEALFFT_SUITE(PixelDipole, on_both(real_cases()));

// The least squares are those whose weighted residual is orthogonal to each function of the fit.
TEST_P(PixelDipole, LeavesAResidualThatTheFitCannotSee) {
  const Plan plan(backend(), spec());
  const auto basis = basis_of(spec());
  const int64_t pixels = spec().pixel_count();
  const int64_t components = map_shape(spec()).components;
  for (const Problem& problem : {Problem{}, Problem{1, 0.3, 0.1}, Problem{0, 0.3}}) {
    Values maps = random_values(2 * components * pixels, 1, 0, 3);
    const std::array missing = {problem.missing_value, std::nan(""), -HUGE_VAL};
    const auto is_missing = [](int64_t i) { return i % 7 == 2; };
    for (int64_t i = 2; i < std::ssize(maps); i += 7) maps[i] = missing.at(i % 3);
    maps = rounded(maps, spec().precision);
    const bool has_weights = problem.cut > 0;
    const bool each = problem.degree == 1;
    const Values weights = rounded(random_values((each ? components : 1) * pixels, 2, 0, 2), spec().precision);
    for (Style style : each_style(2, has_weights && each ? HEALFFT_PIXEL_FACTORS_PER_COMPONENT : 0)) {
      if (has_weights) style.call.pixel_factors = weights;
      SCOPED_TRACE(style.call);
      Values fit;
      const Values rest = run(plan, Step::kRemove, problem, maps, style, &fit);
      EXPECT_TRUE(same_bits(run(plan, Step::kFit, problem, maps, style), fit));
      EXPECT_TRUE(same_bits(run(plan, Step::kRemoveInPlace, problem, maps, style), rest));
      Values expected = maps;
      std::vector<Real> overlaps(fit.size());
      for (int64_t i = 0; i < std::ssize(maps); ++i) {
        if (is_missing(i)) continue;
        const std::array<Real, 4>& at = basis[i % pixels];
        const double* c = &fit[i / pixels * 4];
        const Real residual = maps[i] - (c[0] + c[1] * at[1] + c[2] * at[2] + c[3] * at[3]);
        expected[i] =
            std::abs(rest[i] - residual) < 5 * pixel_error_bound(spec()) ? rest[i] : static_cast<double>(residual);
        if (std::abs(at[3]) < std::sin(problem.cut)) continue;
        const double weight = has_weights ? weights[i % weights.size()] : 1;
        for (int k = 0; k <= 3 * problem.degree; ++k) overlaps[i / pixels * 4 + k] += weight * residual * at.at(k);
      }
      EXPECT_TRUE(same_bits(rest, expected));
      EXPECT_LE(max_magnitude(Values(overlaps.begin(), overlaps.end())), 3e-15 * pixels);
      EXPECT_EQ(fit[1] == 0 && fit[2] == 0 && fit[3] == 0, problem.degree == 0);
    }
  }
}

TEST_P(PixelDipole, AdjointsHold) {
  const Plan plan(backend(), spec());
  const Values maps = rounded(random_values(2 * map_shape(spec()).scalars(), 1, 0, 1), spec().precision);
  const Values other = rounded(add_scaled(maps, 1, random_values(std::ssize(maps), 2, 0, 1)), spec().precision);
  const Values fits = random_values(2 * 4 * map_shape(spec()).components, 3, 0, 1);
  const auto product = [](View a, View b) {
    Real sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += static_cast<Real>(a[i]) * b[i];
    return sum;
  };
  const double bound = spec().precision == HEALFFT_F32 ? 2e-7 : 1e-13;
  for (const int32_t degree : {0, 1}) {
    for (Style style : each_style(2)) {
      style.call.pixel_factors = random_values(spec().pixel_count(), 4, 0.1, 2);
      const auto apply = [&](Step step, View in) { return run(plan, step, {degree, 0.3}, in, style); };
      EXPECT_NEAR(product(apply(Step::kFit, maps), fits) / product(maps, apply(Step::kFitAdjoint, fits)), 1, bound);
      EXPECT_NEAR(product(apply(Step::kRemove, maps), other), product(maps, apply(Step::kRemoveAdjoint, other)),
                  bound * std::ssize(maps));
    }
  }
}

TEST_P(PixelDipole, IsNanIfThePixelsDoNotDetermineIt) {
  const Plan plan(backend(), spec());
  Values maps(map_shape(spec()).scalars(), HEALFFT_UNSEEN);
  EXPECT_TRUE(std::isnan(run(plan, Step::kFit, {0}, maps)[0]));
  maps[1] = maps[5] = maps[10] = 2;
  EXPECT_EQ(run(plan, Step::kFit, {0}, maps)[0], 2);
  EXPECT_TRUE(std::isnan(run(plan, Step::kFit, {1}, maps)[0]));
}

HEALFFT_SUITE(LargePixelDipole, on_both());

TEST_P(LargePixelDipole, RecoversAPureDipole) {
  const Plan plan(backend(), pixel_spec(512, HEALFFT_ORDER_NESTED));
  const Values v = pixel_positions(plan, {}, plan.spec().pixel_count(), {HEALFFT_COORDINATES_VECTOR}).numbers;
  Values map(plan.spec().pixel_count());
  for (size_t i = 0; i < map.size(); ++i) map[i] = 3 + v[3 * i] - 2 * v[3 * i + 1] + 0.5 * v[3 * i + 2];
  Values fit;
  EXPECT_LE(max_magnitude(run(plan, Step::kRemove, {1, 0.5}, map, {}, &fit)), 1e-13);
  EXPECT_LE(max_difference(fit, Values{3, 1, -2, 0.5}), 1e-13);
}

// One launch takes 4096.
TEST_P(LargePixelDipole, ManyMaps) {
  constexpr int64_t kBatch = 5000;
  const Plan plan(backend(), pixel_spec(2));
  const Values map = random_values(48, 1);
  const Values rest = run(plan, Step::kRemove, {}, multiples_of(map, kBatch), {{.batch = kBatch}});
  EXPECT_LE(relative_error(rest, multiples_of(run(plan, Step::kRemove, {}, map), kBatch)), 1e-15);
}

}  // namespace
}  // namespace healfft_test
