// healfft_synalm: its generator, what a draw depends on, its statistics and its status word.
#include <cmath>

#include "reference/spectra.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr Spec kScalar = {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 20};
constexpr Spec kPolarised = {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 20, .field = HEALFFT_FIELD_TQU, .spin = 2};

// The same TT, EE, BB, TE, EB and TB, or the first few of them, at every l.
Values flat_spectra(const Spec& spec, const Values& levels) {
  Values spectra;
  for (const double level : levels) spectra.insert(spectra.end(), spec.lmax + 1, level);
  return spectra;
}

// The known answers published with Random123.
TEST(Philox, ReferenceGivesTheKnownAnswers) {
  using Words = std::array<uint32_t, 4>;
  EXPECT_EQ(reference::philox({0, 0, 0, 0}, {0, 0}), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(reference::philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(reference::philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

HEALFFT_SUITE(Synalm, on_both());

// Seed 0 and item 0 make a_00 from a zero key and counter. A complex field keeps both deviates.
TEST_P(Synalm, FirstDrawIsPhiloxsKnownAnswer) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .field = HEALFFT_FIELD_COMPLEX});
  const Values alm = run(plan, {Function::kSynalm, {2}});
  EXPECT_NEAR(1 - std::exp(-(alm[0] * alm[0] + alm[1] * alm[1]) / 2), 0x0.e169c58d6627e8d5p0, 1e-15);
  EXPECT_NEAR(1 + std::atan2(alm[1], alm[0]) / (2 * std::acos(-1.0)), 0x0.9b00dbd8bc57ac4cp0, 1e-15);
}

TEST_P(Synalm, ItemNumbersUseAllTheirBits) {
  const Plan plan(backend(), kPolarised);
  SpectraCall call = random_call(kPolarised, Function::kSynalm, {.batch = 3});
  for (const int64_t first_item : {int64_t{0xffffffff}, INT64_MAX}) {
    call.draw.first_item = first_item;
    expect_matches_reference(plan, call);
  }
}

TEST_P(Synalm, ChunksGiveTheBitsOfOneBatch) {
  const Plan plan(backend(), kPolarised);
  SpectraCall call = random_call(kPolarised, Function::kSynalm, {.batch = 4});
  const Values whole = run(plan, call);
  call.call.batch = 2;
  for (const int64_t chunk : {0, 1}) {
    call.draw.first_item = 2 * chunk;
    EXPECT_TRUE(same_bits(run(plan, call), piece(whole, chunk, 2)));
  }
}

TEST_P(Synalm, DrawDoesNotDependOnSizeLayoutOrField) {
  const Values whole =
      run(Plan(backend(), kPolarised), {Function::kSynalm, flat_spectra(kPolarised, {1, 1, 1, 0, 0, 0})});
  const auto expect_part = [&](const Spec& spec, const Values& levels, int64_t first_component) {
    const Values part = run(Plan(backend(), spec), {Function::kSynalm, flat_spectra(spec, levels)});
    for (int64_t component = 0; component < coefficient_shape(spec).components; ++component) {
      for (int64_t l = 2; l <= std::min(spec.lmax, kPolarised.lmax); ++l) {
        for (int64_t m = 0; m <= std::min(l, spec.max_order()); ++m) {
          ASSERT_EQ(part[alm_scalar(spec, component, l, m)],
                    whole[alm_scalar(kPolarised, first_component + component, l, m)])
              << spec << ", l " << l << ", m " << m;
        }
      }
    }
  };
  constexpr int32_t kNone = HEALFFT_TRANSFORM_NONE;
  expect_part({.transform = kNone, .lmax = 90, .layout = HEALFFT_ALM_L_MAJOR}, {1}, 0);
  expect_part({.transform = kNone, .lmax = 11, .mmax = 4, .spin = 2, .layout = HEALFFT_ALM_DENSE}, {1, 1, 0}, 1);
  expect_part({.transform = kNone, .lmax = 20, .field = HEALFFT_FIELD_GRADIENT, .spin = 1}, {1}, 1);
}

TEST_P(Synalm, EachItemMayHaveItsOwnSpectraAndStatus) {
  constexpr int64_t kItems = 9000;  // more than one launch takes
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 2, .spin = 1});
  SpectraCall call = random_call(plan.spec(), Function::kSynalm, {.batch = kItems, .in_gap = 1});
  call.draw.spectra_per_item = 1;
  call.input = random_spectra(plan.spec(), kItems);
  expect_matches_reference(plan, call);

  call.input[9 * (kItems - 2) + 2] = -1;
  const SpectraJob job(plan, call);
  check(invoke(job.arguments()));
  EXPECT_TRUE(all_finite(job.result()));
  std::vector<int32_t> expected(kItems);
  expected[kItems - 2] = 3;
  EXPECT_EQ(job.status(), expected);
}

TEST_P(Synalm, StatusNamesTheLowestBadDegree) {
  Spec spec = kPolarised;
  spec.lmax = 5000;
  spec.mmax = 0;
  const Plan plan(backend(), spec);
  const auto status_with = [&](const Values& levels, std::initializer_list<int64_t> degrees) {
    Values spectra = flat_spectra(spec, {1, 1, 1, 0, 0, 0});
    for (const int64_t l : degrees) {
      for (int k = 0; k < 6; ++k) spectra[k * (spec.lmax + 1) + l] = levels[k];
    }
    const SpectraJob job(plan, {Function::kSynalm, spectra});
    check(invoke(job.arguments()));
    EXPECT_TRUE(all_finite(job.result()) || !all_finite(levels));
    return job.status().at(0);
  };
  for (const Values& bad : std::vector<Values>{{-1e-30, 1, 1, 0, 0, 0},
                                               {1, 1, -1, 0, 0, 0},
                                               {1e10, 1e-10, 1, 1.000001, 0, 0},
                                               {0, 1, 1, 1e-20, 0, 0},
                                               {1, 1, 1, 0.9, -0.9, 0.9},
                                               {1, 1, 1, 2, 2, 2},
                                               {1, NAN, 1, 0, 0, 0},
                                               {1, 1, 1, 0, NAN, 0},
                                               {INFINITY, 1, 1, 0, 0, 0}}) {
    EXPECT_EQ(status_with(bad, {4500, 4999}), 4501) << testing::PrintToString(bad);
  }
  for (const Values& good :
       std::vector<Values>{{0, 0, 0, 0, 0, 0}, {0, 1, 0, 0, 0, 0}, {2, 3, 0, std::sqrt(6), 0, 0}}) {
    EXPECT_EQ(status_with(good, {7}), 0) << testing::PrintToString(good);
  }
  EXPECT_EQ(status_with({-1, 1, 1, 0, 0, 0}, {0}), 1);
  EXPECT_EQ(status_with({1, -1, -1, 9, 9, 9}, {0, 1}), 0) << "E and B have no l < 2";
}

TEST_P(Synalm, StatusAndOptionsMayBeNull) {
  const Plan plan(backend(), kScalar);
  const SpectraCall call = {Function::kSynalm, random_spectra(kScalar)};
  const SpectraJob job(plan, call);
  const SpectraArguments a = job.arguments();
  check(healfft_synalm(nullptr, a.plan, static_cast<const double*>(a.in), a.out, nullptr, nullptr, nullptr));
  EXPECT_TRUE(same_bits(job.result(), run(plan, call)));
}

TEST_P(Synalm, SingularAndImpossibleSpectraKeepTheirVariances) {
  const Plan plan(backend(), kPolarised);
  const Values unit = run(plan, {Function::kSynalm, flat_spectra(kPolarised, {1, 0, 0, 0, 0, 0})});
  Values copy = copy_of(piece(unit, 0, 3));
  for (const int64_t i : {alm_scalar(kScalar, 0, 0, 0), alm_scalar(kScalar, 0, 1, 0), alm_scalar(kScalar, 0, 1, 1)}) {
    copy[i] = copy[i + 1] = 0;
  }
  for (const double excess : {1, 5}) {
    const Values levels = {2, 3, 7, excess * std::sqrt(6), -excess * std::sqrt(21), -excess * std::sqrt(14)};
    const Values alm = run(plan, {Function::kSynalm, flat_spectra(kPolarised, levels)});
    EXPECT_LE(relative_error(piece(alm, 1, 3), scaled(copy, std::sqrt(3))), 1e-15);
    EXPECT_LE(relative_error(piece(alm, 2, 3), scaled(copy, -std::sqrt(7))), 1e-15);
  }
}

// A measured C_l^ij has variance (C_ii C_jj + C_ij^2) / (2l + 1). The mean over skies tests for bias, and the scatter
// of single skies for the right variance. Each bound is 4 standard deviations.
TEST_P(Synalm, SpectraOfManyDrawsMatchWithinCosmicVariance) {
  constexpr int64_t kSkies = 200;
  Spec spec = kPolarised;
  spec.lmax = 101;
  const Plan plan(backend(), spec);
  const SpectraCall draw = random_call(spec, Function::kSynalm, {.batch = kSkies}, 2026);
  const Values measured = run(plan, {Function::kAlm2cl, run(plan, draw), {}, draw.call});
  const ComponentPairs pairs = spectrum_pairs(spec);
  for (int64_t k = 0; k < 6; ++k) {
    double chi_squared = 0;
    double scatter = 0;
    for (int64_t l = 2; l <= spec.lmax; ++l) {
      const auto input = [&](int64_t spectrum) { return piece(draw.input, spectrum, 6)[l]; };
      const double variance = (input(pairs[k].first) * input(pairs[k].second) + input(k) * input(k)) / (2 * l + 1);
      double sum = 0;
      for (int64_t sky = 0; sky < kSkies; ++sky) {
        const double deviation = piece(measured, 6 * sky + k, 6 * kSkies)[l] - input(k);
        sum += deviation;
        scatter += deviation * deviation / variance;
      }
      chi_squared += sum * sum / (kSkies * variance);
    }
    const double freedom = spec.lmax - 1;
    EXPECT_NEAR(chi_squared, freedom, 4 * std::sqrt(2 * freedom)) << "spectrum " << k;
    // A squared deviation has variance 2 + 12 / (2l + 1) at most, which averages 2.24 here.
    EXPECT_NEAR(scatter, kSkies * freedom, 4 * std::sqrt(2.24 * kSkies * freedom)) << "spectrum " << k;
  }
}

}  // namespace
}  // namespace healfft_test
