// Spectra, filters and ring statistics through healfft.hpp, on host arrays.
#include <gtest/gtest.h>
#include <healfft/healfft.hpp>

#include <array>
#include <numeric>

namespace {

using Alm = std::vector<std::complex<double>>;
using Doubles = std::vector<double>;

healfft::Plan make_plan(int32_t field = HEALFFT_FIELD_TQU, int32_t spin = 2) {
  healfft_plan_desc desc = healfft_sht_desc(1, 4);
  desc.transform = HEALFFT_TRANSFORM_NONE;
  desc.backend = HEALFFT_BACKEND_CPU;
  desc.field = field;
  desc.spin = spin;
  return healfft::Plan(desc);
}

TEST(CppSpectra, CountsFollowTheField) {
  using Counts = std::vector<size_t>;
  const auto counts = [](const healfft::Plan& plan) {
    return Counts{plan.spectra_count(), plan.beam_count(), plan.ring_statistics_count()};
  };
  EXPECT_EQ(counts(make_plan()), (Counts{30, 15, 9}));
  EXPECT_EQ(counts(make_plan(HEALFFT_FIELD_REAL, 0)), (Counts{5, 5, 3}));
  EXPECT_EQ(counts(make_plan(HEALFFT_FIELD_REAL, 1)), (Counts{15, 10, 6}));
  EXPECT_EQ(counts(make_plan(HEALFFT_FIELD_GRADIENT, 1)), (Counts{5, 5, 6}));
  EXPECT_EQ(counts(make_plan(HEALFFT_FIELD_COMPLEX, 0)), (Counts{5, 5, 6}));
}

TEST(CppSpectra, ManyFieldsAreDrawnInOneStepOrInThree) {
  const healfft::Plan plan = make_plan(HEALFFT_FIELD_REAL, 0);
  Doubles covariance(20, 2.0);  // The second field is twice the first.
  std::fill_n(covariance.begin(), 5, 1.0);
  std::fill_n(covariance.begin() + 15, 5, 4.0);
  Alm alm(2 * plan.forward_out_count());
  EXPECT_EQ(plan.draw_fields(2, covariance, alm), std::vector<int32_t>{0});
  Doubles factors(20);
  Alm units(alm.size());
  Alm mixed(alm.size());
  EXPECT_EQ(plan.factor_covariance(2, covariance, factors), std::vector<int32_t>{0});
  plan.draw_unit_fields(2, std::array<uint32_t, 3>{}, units);
  plan.mix_fields(2, factors, units, mixed);
  EXPECT_EQ(mixed, alm);
  plan.mix_fields_adjoint(2, factors, alm, mixed);
  EXPECT_EQ(mixed[3], 5.0 * alm[3]);
  plan.cross_spectra_adjoint(2, factors, alm, mixed);
  EXPECT_EQ(mixed[15], 2.0 * alm[0]);

  Doubles measured(20);
  plan.cross_spectra(2, alm, {}, measured);
  EXPECT_EQ(measured[19], 4 * measured[4]);
  EXPECT_THROW(plan.cross_spectra(3, alm, {}, measured), healfft::Error);
  covariance[2] = -1;
  EXPECT_EQ(plan.draw_fields(2, covariance, alm), std::vector<int32_t>{3});
}

TEST(CppSpectra, ABeamScalesTheSpectraOfADraw) {
  const healfft::Plan plan = make_plan();
  Doubles model(plan.spectra_count());
  std::fill_n(model.begin(), 15, 1.0);
  Alm alm(plan.forward_out_count());
  EXPECT_EQ(plan.synalm(model, alm), std::vector<int32_t>{0});

  Doubles beam(plan.beam_count());
  plan.gauss_beam(0.5, beam);
  Alm smoothed(alm.size());
  plan.almxfl(alm, beam, smoothed, {.flags = HEALFFT_L_FACTORS_PER_COMPONENT});
  Doubles plain(model.size());
  Doubles cross(model.size());
  plan.alm2cl(alm, {}, plain);
  plan.alm2cl(alm, smoothed, cross);
  for (const size_t i : {0, 4, 9, 14}) EXPECT_NEAR(cross[i] / plain[i], beam[i], 1e-15);

  model[3] = -1;
  EXPECT_EQ(plan.synalm(model, alm), std::vector<int32_t>{4});
}

TEST(CppSpectra, RingResultsHaveTheirStatisticsType) {
  const healfft::Plan plan = make_plan(HEALFFT_FIELD_REAL, 0);
  Doubles map(12);
  std::iota(map.begin(), map.end(), 0);
  map[3] = HEALFFT_UNSEEN;
  Doubles means(3);
  std::vector<int64_t> pixels(3);
  plan.ring_reduce(HEALFFT_REDUCE_MEAN, true, map, means);
  plan.ring_reduce(HEALFFT_REDUCE_ARGMIN, false, map, pixels);
  EXPECT_EQ(means, (Doubles{1, 5.5, 9.5}));
  EXPECT_EQ(pixels, (std::vector<int64_t>{3, 4, 8}));
  EXPECT_THROW(plan.ring_reduce(HEALFFT_REDUCE_COUNT, true, map, means), healfft::Error);
  EXPECT_THROW(plan.ring_reduce(HEALFFT_REDUCE_MAX, true, map, pixels), healfft::Error);
}

TEST(CppSpectra, WrongSizesThrow) {
  const healfft::Plan plan = make_plan();
  Alm alm(plan.forward_out_count());
  Doubles cl(plan.spectra_count());
  Doubles too_short(4);
  EXPECT_THROW(plan.alm2cl(alm, {}, too_short), healfft::Error);
  EXPECT_THROW(plan.alm2cl(alm, Alm(3), cl), healfft::Error);
  EXPECT_THROW(plan.almxfl(alm, too_short, alm), healfft::Error);
  EXPECT_THROW(plan.gauss_beam(0.1, too_short), healfft::Error);
  EXPECT_THROW(plan.synalm(too_short, alm), healfft::Error);
  EXPECT_THROW(plan.synalm(cl, alm, {.batch = 2}), healfft::Error);
  EXPECT_THROW(plan.ring_reduce(HEALFFT_REDUCE_SUM, false, Doubles(36), too_short), healfft::Error);
}

}  // namespace
