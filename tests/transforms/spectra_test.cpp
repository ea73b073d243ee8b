// healfft_alm2cl, healfft_almxfl and healfft_gauss_beam, and what all the functions on spectra and rings share.
#include <cmath>
#include <numbers>

#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int32_t kNone = HEALFFT_TRANSFORM_NONE;
constexpr Spec kPolarised = {.transform = kNone, .nside = 8, .lmax = 20, .field = HEALFFT_FIELD_TQU, .spin = 2};

std::vector<Spec> every_storage(Spec spec) {
  std::vector<Spec> specs;
  spec.transform = kNone;
  for (const int32_t layout : kLayouts) {
    if (spec.is_complex() && layout != HEALFFT_ALM_DENSE) continue;
    spec.layout = layout;
    for (const int32_t precision : kPrecisions) specs.push_back(with_precision(spec, precision));
  }
  return specs;
}

SpectraCall cross_call(const Spec& spec, const Call& call = {}) {
  SpectraCall cross = random_call(spec, Function::kAlm2cl, call);
  cross.second = random_call(spec, Function::kAlm2cl, call, 2).input;
  return cross;
}

SpectraCall in_place_call(const Spec& spec, const Call& call) {
  SpectraCall filter = random_call(spec, Function::kAlmxfl, call);
  filter.in_place = true;
  return filter;
}

HEALFFT_SUITE(SmallSpectra, on_both(field_cases(2, 6)));

// No guards, so that a sanitizer sees the true ends of each array.
TEST_P(SmallSpectra, EveryFunction) {
  for (const Spec& variant : every_storage(spec())) {
    const Plan plan(backend(), variant);
    const Call bare = {.batch = 2, .placement = {.guarded = false}};
    for (const Function function : kFunctions) expect_matches_reference(plan, random_call(variant, function, bare));
    expect_matches_reference(plan, cross_call(variant, bare));
  }
}

// lmax 69 needs more than one tile in each direction.
HEALFFT_SUITE(Spectra, on_both(field_cases(1, 69)));

TEST_P(Spectra, EveryLayoutAndOption) {
  const Call awkward = {
      .flags = HEALFFT_ACCUMULATE, .batch = 2, .in_gap = 1, .out_gap = 3, .placement = {.misaligned = true}};
  for (Spec variant : every_storage(spec())) {
    for (const int64_t mmax : {0, 17, 69}) {
      variant.mmax = mmax;
      const Plan plan(backend(), variant);
      for (const Function function : {Function::kAlm2cl, Function::kAlmxfl, Function::kSynalm}) {
        expect_matches_reference(plan, random_call(variant, function, mmax == 17 ? awkward : Call{}));
      }
      if (mmax != 17) continue;
      expect_matches_reference(plan, cross_call(variant, awkward));
      expect_matches_reference(plan, random_call(variant, Function::kGaussBeam, {.batch = 2, .out_gap = 1}));
      expect_matches_reference(
          plan,
          in_place_call(variant, {.flags = HEALFFT_L_FACTORS_PER_COMPONENT, .batch = 2, .in_gap = 1, .out_gap = 1}));
    }
  }
}

// A block has 256 threads, and takes up to 512 orders at a time.
HEALFFT_SUITE(LongSpectra, on_both({{"scalar", {.transform = kNone, .lmax = 1101}},
                                    {"tqu_f32",
                                     {.transform = kNone,
                                      .lmax = 530,
                                      .precision = HEALFFT_F32,
                                      .field = HEALFFT_FIELD_TQU,
                                      .spin = 2,
                                      .layout = HEALFFT_ALM_L_MAJOR}},
                                    {"spin2_packed",
                                     {.transform = kNone, .lmax = 530, .spin = 2, .layout = HEALFFT_ALM_REAL_PACKED}},
                                    {"complex", {.transform = kNone, .lmax = 530, .field = HEALFFT_FIELD_COMPLEX}},
                                    {"highest_lmax", {.transform = kNone, .lmax = HEALFFT_MAX_LMAX, .mmax = 1}}}));

TEST_P(LongSpectra, MatchTheReferenceWithTheSameBitsEachTime) {
  const Plan plan(backend(), spec());
  const SpectraCall call = random_call(spec(), Function::kAlm2cl);
  expect_matches_reference(plan, call);
  expect_matches_reference(plan, random_call(spec(), Function::kAlmxfl));
  const Values first = run(plan, call);
  for (int again = 0; again < 2; ++again) EXPECT_TRUE(same_bits(run(plan, call), first));
}

HEALFFT_SUITE(SpectraValues, on_both());

TEST_P(SpectraValues, SixSpectraComeInHealpysOrder) {
  Values alm(coefficient_shape(kPolarised).scalars());
  alm[alm_scalar(kPolarised, 0, 2, 1)] = 2;
  alm[alm_scalar(kPolarised, 1, 2, 1)] = 3;
  alm[alm_scalar(kPolarised, 2, 2, 1)] = 5;
  const Values spectra = run(Plan(backend(), kPolarised), {Function::kAlm2cl, alm});
  const Values products = {4, 9, 25, 6, 15, 10};
  for (int k = 0; k < 6; ++k) EXPECT_DOUBLE_EQ(piece(spectra, k, 6)[2], 2 * products[k] / 5) << k;
}

TEST_P(SpectraValues, AnArrayMayBeCrossedWithItself) {
  const Plan plan(backend(), kPolarised);
  const SpectraCall call = random_call(kPolarised, Function::kAlm2cl);
  const SpectraJob job(plan, call);
  SpectraArguments arguments = job.arguments();
  arguments.second = arguments.in;
  check(invoke(arguments));
  EXPECT_TRUE(same_bits(job.result(), run(plan, call)));
}

// healpy.gauss_beam(radians(10), 20, pol=True)[20, :3]
TEST_P(SpectraValues, BeamIsHealpys) {
  const Plan plan(backend(), kPolarised);
  const Values beam = run(plan, {.function = Function::kGaussBeam, .fwhm = std::numbers::pi / 18});
  const Values expected = {0.3154961318840269, 0.3189815208241476, 0.3189815208241476};
  for (int k = 0; k < 3; ++k) EXPECT_NEAR(piece(beam, k, 3)[20], expected[k], 1e-15);
  EXPECT_EQ(run(plan, {.function = Function::kGaussBeam, .fwhm = 0}), Values(beam.size(), 1));
}

TEST_P(SpectraValues, NanStaysInItsItemAndDegree) {
  SpectraCall call = random_call(kPolarised, Function::kAlm2cl, {.batch = 2});
  call.input[alm_scalar(kPolarised, 1, 7, 7)] = NAN;
  const Values spectra = run(Plan(backend(), kPolarised), call);
  std::vector<size_t> spoilt;
  for (size_t i = 0; i < spectra.size(); ++i) {
    if (std::isnan(spectra[i])) spoilt.push_back(i);
  }
  EXPECT_EQ(spoilt, (std::vector<size_t>{1 * 21 + 7, 3 * 21 + 7, 4 * 21 + 7}));
}

TEST_P(SpectraValues, AnyPlanWithTheArraysServes) {
  for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_LEGENDRE}) {
    const Plan plan(backend(), {.transform = transform, .lmax = 9});
    expect_matches_reference(plan, random_call(plan.spec(), Function::kAlm2cl));
    expect_matches_reference(plan, random_call(plan.spec(), Function::kSynalm));
  }
  const Plan rings(backend(), {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 3});
  expect_matches_reference(rings, random_call(rings.spec(), Function::kRingReduce));
}

TEST_P(SpectraValues, BatchOfManyLaunches) {
  const Plan plan(backend(), {.transform = kNone, .nside = 1, .lmax = 1});
  const Call call = {.batch = 100000};
  for (const Function function : kFunctions) expect_matches_reference(plan, random_call(plan.spec(), function, call));
  expect_matches_reference(plan, cross_call(plan.spec(), call));
}

HEALFFT_SUITE(SpectraThreads, on_cpu());

TEST_P(SpectraThreads, BitsDoNotDependOnTheCount) {
  Spec spec = kPolarised;
  spec.lmax = 150;
  for (const Function function : kFunctions) {
    const SpectraCall call = random_call(spec, function, {.batch = 2});
    spec.threads = 1;
    const Values serial = run(Plan(backend(), spec), call);
    for (const int32_t threads : {2, 70}) {
      spec.threads = threads;
      EXPECT_TRUE(same_bits(run(Plan(backend(), spec), call), serial)) << call << ", threads " << threads;
    }
  }
}

}  // namespace
}  // namespace healfft_test
