// The real scalar SHT against a direct sum, over every small size.
#include <set>

#include "support/checks.h"
#include "support/sample_calls.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// One case for each nside, so that a process plans each FFT length once.
Cases each_nside() {
  Cases cases;
  for (int64_t nside = 1; nside <= 100; ++nside) {
    if (nside <= 17 || nside == 32 || nside == 64 || nside == 100) {
      cases.push_back({"nside" + std::to_string(nside), {.nside = nside}});
    }
  }
  return cases;
}

HEALFFT_SUITE(Scalar, on_both(each_nside()));

TEST_P(Scalar, MatchesDirectSum) {
  const int64_t nside = spec().nside;
  for (const int64_t lmax : std::set<int64_t>{0, 1, nside, 3 * nside - 1, 4 * nside, 8 * nside + 3}) {
    expect_both_precisions_match_reference(backend(), {.nside = nside, .lmax = lmax});
  }
  for (const int64_t mmax : {int64_t{0}, nside, 2 * nside + 1}) {
    expect_both_precisions_match_reference(backend(), {.nside = nside, .lmax = 4 * nside + 2, .mmax = mmax});
  }
  expect_both_precisions_match_reference(backend(),
                                         {.nside = nside, .lmax = 3 * nside, .strategy = HEALFFT_RINGS_BATCHED});
  expect_adjoint_pairs(Plan(backend(), {.nside = nside, .lmax = 3 * nside - 1}));
  expect_adjoint_pairs(Plan(backend(), {.nside = nside, .lmax = 8 * nside + 3, .mmax = 5 * nside}));
}

HEALFFT_SUITE(ScalarPacking, on_both());

// A CPU packs 58 steps of 32 items at a time. These orders end just before, at and after the end of a second such run.
TEST_P(ScalarPacking, LongOrdersOfManyItemsInEveryLayout) {
  for (const int32_t layout : kLayouts) {
    for (const int32_t precision : kPrecisions) {
      const Spec variant{.nside = 1, .lmax = 234, .mmax = 4, .precision = precision, .layout = layout};
      const Plan plan(backend(), variant);
      Call call = with_every_option(variant);
      call.batch = 35;
      call.iterations = 0;
      expect_operators_match_reference(plan, call);
    }
  }
}

HEALFFT_SUITE(Legendre, on_both());

TEST_P(Legendre, MatchesDirectSum) {
  for (const int64_t nside : {1, 2, 3, 8, 17, 64}) {
    for (const int64_t lmax : {nside + 1, 3 * nside - 1, 4 * nside + 3}) {
      Spec legendre = {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = nside, .lmax = lmax};
      expect_both_precisions_match_reference(backend(), legendre);
      legendre.mmax = lmax / 2;
      expect_both_precisions_match_reference(backend(), legendre);
      expect_adjoint_pairs(Plan(backend(), legendre));
    }
  }
}

TEST_P(Legendre, ComposesWithRingFftToTheSht) {
  for (const int32_t field : {HEALFFT_FIELD_REAL, HEALFFT_FIELD_COMPLEX}) {
    Spec stage = {.nside = 8, .lmax = 30, .mmax = 21, .field = field, .weights = HEALFFT_WEIGHTS_RING};
    const Plan sht(backend(), stage);
    stage.transform = HEALFFT_TRANSFORM_LEGENDRE;
    const Plan legendre(backend(), stage);
    const Plan rings(backend(), {.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = 8, .mmax = 21, .field = field});
    for (const Op op : kOperators) {
      const Values input = random_input(sht.spec(), op);
      const Values composed =
          reads_maps(op) ? legendre.run(op, rings.run(op, input)) : rings.run(op, legendre.run(op, input));
      EXPECT_LE(relative_error(composed, sht.run(op, input)), error_bound(sht.spec())) << describe(sht.spec(), op);
    }
  }
}

HEALFFT_SUITE(Iterations, on_both());

double round_trip_error(const Plan& plan, int64_t iterations) {
  const Values alm = random_alm(plan.spec());
  return relative_error(plan.run(Op::kForward, plan.run(Op::kInverse, alm), {.iterations = iterations}), alm);
}

TEST_P(Iterations, ReachThePinnedRoundTripErrors) {
  const Plan low(backend(), {.nside = 32, .lmax = 48});
  EXPECT_LE(round_trip_error(low, 0), 2e-2);
  EXPECT_LE(round_trip_error(low, 3), 1e-5);
  EXPECT_LE(round_trip_error(low, 10), 1e-13);
  const Plan middle(backend(), {.nside = 32, .lmax = 64});
  EXPECT_LE(round_trip_error(middle, 0), 3e-2);
  EXPECT_LE(round_trip_error(middle, 3), 1e-4);
  EXPECT_LE(round_trip_error(middle, 10), 1e-10);
  const Plan high(backend(), {.nside = 32, .lmax = 95});
  for (const int64_t iterations : {0, 3, 10}) {
    const double error = round_trip_error(high, iterations);
    EXPECT_GE(error, 0.05) << iterations;
    EXPECT_LE(error, 0.2) << iterations;
  }
}

// A race between rings makes the error grow with each step instead.
TEST_P(Iterations, LowerTheRoundTripError) {
  for (const int64_t nside : {32, 64, 128, 256}) {
    const Plan plan(backend(), {.nside = nside, .lmax = 2 * nside});
    double previous = 1;
    for (const int64_t iterations : {0, 1, 2, 3}) {
      const double error = round_trip_error(plan, iterations);
      EXPECT_LT(error, previous / 2) << "nside " << nside << ", " << iterations << " iterations";
      previous = error;
    }
  }
}

}  // namespace
}  // namespace healfft_test
