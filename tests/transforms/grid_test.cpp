// Every kind of plan and call on grids other than HEALPix, against the reference.
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/sample_calls.h"
#include "support/sample_grids.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int64_t kLmax = 12;
constexpr double kPi = std::numbers::pi;

Case grid_case(const char* label, const Grid& grid) { return {label, on_grid({.lmax = kLmax}, grid)}; }

Case coarse_case(const char* label, const Grid& grid) { return {label, unchecked(on_grid({.lmax = kLmax}, grid))}; }

Grid with_phi0(Grid grid, double phi0) {
  grid.phi0 = phi0;
  return grid;
}

Grid with_weights_of_any_sign(Grid grid) {
  for (size_t ring = 0; ring < grid.weights.size(); ++ring) grid.weights[ring] *= static_cast<double>(ring % 3) - 1;
  return grid;
}

// The rings of HEALPix's ring stage, in all but their latitudes.
Grid like_healpix() {
  Grid grid = with_mirror_images(scattered_grid({4, 8, 12, 16, 16, 16, 16}));
  for (int64_t ring = 0; ring < grid.ring_count; ++ring) {
    grid.phi0s.push_back(ring % 7 == 4 ? 0 : kPi / static_cast<double>(grid.lengths[ring]));
  }
  return grid;
}

Cases grid_cases() {
  const Grid gauss = named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 13, 26);
  const Grid pairs = with_mirror_images(scattered_grid({26, 7, 26, 10, 1, 26, 12}));
  Grid reduced = named_grid(HEALFFT_GRID_FEJER_1, 14, 0);
  reduced.lengths = {3, 6, 10, 15, 18, 25, 26, 26, 26, 18, 15, 9, 6, 1};
  return {
      grid_case("gauss", gauss),
      grid_case("cc", named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 14, 26)),
      grid_case("cc_weights", with_phi0(named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 27, 25), -kPi)),
      grid_case("f1", with_phi0(named_grid(HEALFFT_GRID_FEJER_1, 13, 26), kPi / 26)),
      coarse_case("f2", with_phi0(named_grid(HEALFFT_GRID_FEJER_2, 25, 12), 0.3)),
      grid_case("mw", named_grid(HEALFFT_GRID_MCEWEN_WIAUX, 13, 25)),
      grid_case("mw_flipped", with_any_phi0s(named_grid(HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED, 18, 25))),
      grid_case("dh", named_grid(HEALFFT_GRID_DRISCOLL_HEALY, 26, 26)),
      grid_case("octahedral", named_grid(HEALFFT_GRID_OCTAHEDRAL, 14, 0)),
      coarse_case("reduced", reduced),
      grid_case("padded_rows", with_row_step(gauss, 3, 31)),
      grid_case("rows_upside_down", with_row_step(named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 15, 26), 0, -26)),
      grid_case("own_weights", with_weights_of_any_sign(with_random_weights(gauss))),
      grid_case("no_mirrors", with_any_phi0s(scattered_grid({5, 26, 2, 13, 1, 30, 26, 3, 12, 6, 37}))),
      grid_case("pairs", with_any_phi0s(pairs)),
      grid_case("pairs_of_unequal_weights", with_random_weights(pairs)),
      grid_case("like_healpix", like_healpix()),
      grid_case("poles_and_repeats", with_any_phi0s(listed_grid(awkward_thetas(), {7, 1, 7, 26, 7, 4}))),
      grid_case("southern_band", listed_grid(random_values(9, 3, 1.9, 2.3), {26})),
      grid_case("one_ring", with_phi0(listed_grid({2.0}, {25}), -0.4)),
      grid_case("shuffled", with_shuffled_offsets(pairs, 0)),
      grid_case("holes", with_shuffled_offsets(with_any_phi0s(pairs), 4)),
  };
}

Spec with_transform(Spec spec, int32_t transform) {
  spec.transform = transform;
  if (transform == HEALFFT_TRANSFORM_RING_FFT) spec.mmax = 41;  // past the length of most rings
  return spec;
}

HEALFFT_SUITE(SmallGrid, on_both(grid_cases()));

TEST_P(SmallGrid, EveryTransform) {
  for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_RING_FFT, HEALFFT_TRANSFORM_LEGENDRE}) {
    Spec variant = with_transform(spec(), transform);
    expect_operators_match_reference(Plan(backend(), variant), bare_call(1));
    variant.precision = HEALFFT_F32;
    variant.strategy = HEALFFT_RINGS_BATCHED;
    if (transform == HEALFFT_TRANSFORM_RING_FFT) {
      variant.field = HEALFFT_FIELD_COMPLEX;
    } else {
      variant.spin = transform == HEALFFT_TRANSFORM_SHT ? 2 : 3;
    }
    expect_operators_match_reference(Plan(backend(), variant), with_every_option(variant));
  }
}

TEST_P(SmallGrid, RingStatistics) {
  for (const int32_t field : {HEALFFT_FIELD_TQU, HEALFFT_FIELD_COMPLEX}) {
    Spec variant = with_transform(spec(), HEALFFT_TRANSFORM_NONE);
    variant.field = field;
    variant.spin = 2;
    variant.precision = variant.is_complex() ? HEALFFT_F32 : HEALFFT_F64;
    const Plan plan(backend(), variant);
    SpectraCall call = random_call(variant, Function::kRingReduce, {.batch = 2, .placement = {.guarded = false}});
    for (size_t i = 1; i < call.input.size(); i += 3) call.input[i] = HEALFFT_UNSEEN;
    call.input = with_holes_set(variant, call.input, map_shape(variant).element_scalars, NAN);
    call.skip_unseen = 1;
    for (call.statistic = 0; call.statistic <= HEALFFT_REDUCE_SUM_OF_SQUARES; ++call.statistic) {
      expect_matches_reference(plan, call);
    }
  }
}

HEALFFT_SUITE(AnyGrid, on_both(grid_cases()));

TEST_P(AnyGrid, EveryFieldAndSpin) {
  int64_t turn = spec().ring_count();
  for (const Case& field : field_cases(0, 33)) {
    Spec variant = spec();
    variant.field = field.spec.field;
    variant.spin = field.spec.spin;
    variant.layout = variant.is_complex() ? HEALFFT_ALM_DENSE : kLayouts.at(++turn % kLayouts.size());
    if (turn % 3 == 0) variant.transform = HEALFFT_TRANSFORM_LEGENDRE;
    for (const int32_t precision : kPrecisions) {
      const Plan plan(backend(), with_precision(variant, precision));
      expect_operators_match_reference(plan);
      expect_adjoint_pairs(plan);
    }
  }
}

TEST_P(AnyGrid, EveryRingStrategyNormAndPhase) {
  int32_t turn = 0;
  for (const int32_t strategy : kStrategies) {
    for (const int32_t field : {HEALFFT_FIELD_REAL, HEALFFT_FIELD_COMPLEX}) {
      Spec rings = with_transform(spec(), HEALFFT_TRANSFORM_RING_FFT);
      rings.strategy = strategy;
      rings.field = field;
      rings.norm = ++turn % 4;
      rings.phase = turn % 3 == 0 ? HEALFFT_PHASE_FIRST_PIXEL : HEALFFT_PHASE_MERIDIAN;
      if (turn % 4 == 0) rings.mmax = 2;
      const Plan plan(backend(), rings);
      expect_operators_match_reference(plan, {.batch = 2, .in_gap = 1, .out_gap = 3});
      expect_adjoint_pairs(plan);
    }
  }
}

// Equal rings have FFT plans for 1, 8 and 64 fields, and for the hint.
TEST_P(AnyGrid, BatchesOfManyFields) {
  for (const auto& [hint, batch, spin] : {std::array{1, 9, 0}, {1, 37, 1}, {5, 11, 0}, {66, 66, 0}}) {
    Spec variant = with_precision(spec(), batch == 9 || batch == 66 ? HEALFFT_F32 : HEALFFT_F64);
    variant.batch_hint = hint;
    variant.spin = spin;
    const Plan plan(backend(), variant);
    const Call call{.batch = batch, .out_gap = batch == 11 ? 1 : 0};
    for (const Op op : kOperators) {
      const Values item = random_input(variant, op);
      EXPECT_LE(relative_error(plan.run(op, multiples_of(item, batch), call),
                               multiples_of(reference::apply(variant, op, item), batch)),
                error_bound(variant))
          << describe(variant, op, call);
    }
  }
}

TEST_P(AnyGrid, IterationsFactorsAndHostArrays) {
  Spec variant = spec();
  variant.field = HEALFFT_FIELD_TQU;
  variant.spin = 2;
  variant.mmax = 7;
  const Plan plan(backend(), variant);
  Call call = with_every_option(variant);
  call.placement.guarded = true;
  call.iterations = 2;
  expect_operators_match_reference(plan, call);
  expect_operators_match_reference(plan, from_host(call));
  call.flags &= ~uint32_t{HEALFFT_ACCUMULATE | HEALFFT_ZERO_UNSEEN};
  expect_operators_match_reference(plan, from_host(call));
  expect_adjoint_pairs(plan, call);
}

TEST_P(AnyGrid, SubsetsOfOrders) {
  for (const int32_t transform : {HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_RING_FFT, HEALFFT_TRANSFORM_LEGENDRE}) {
    for (const NumberList& orders : {NumberList{0, 3, 4, 11}, NumberList{1, 2, 3, 4, 5, 8}}) {
      Spec variant = with_transform(spec(), transform);
      variant.orders = orders;
      if (transform != HEALFFT_TRANSFORM_RING_FFT) variant.spin = static_cast<int32_t>(orders.front());
      const Call call{.batch = 2, .iterations = transform == HEALFFT_TRANSFORM_SHT ? 1 : 0};
      expect_operators_match_reference(Plan(backend(), variant), call);
    }
  }
}

TEST_P(AnyGrid, BitsDependOnNeitherTheRunNorThreadsNorHoles) {
  Spec variant = spec();
  variant.spin = 1;
  variant.threads = 1;
  const Plan first(backend(), variant);
  variant.threads = 3;
  const Plan second(backend(), variant);
  for (const Op op : kOperators) {
    const Values input = random_input(variant, op, 2);
    const Values other_holes = reads_maps(op) ? with_holes_set(variant, input, 1, INFINITY) : input;
    const Values expected = first.run(op, input, {.batch = 2});
    EXPECT_TRUE(same_bits(first.run(op, input, {.batch = 2, .workspace = Workspace::kNone}), expected)) << op;
    EXPECT_TRUE(same_bits(second.run(op, other_holes, {.batch = 2}), expected)) << op;
  }
}

// With damping there is one minimum on any grid, and there A^T (P map - A alm) = d^2 alm.
TEST_P(AnyGrid, TheSolverFindsTheDampedMinimum) {
  constexpr double kDamping = 4;
  for (const int32_t spin : {0, 2}) {
    Spec variant = spec();
    variant.spin = spin;
    const Values map = random_input(variant, Op::kSolve);
    const Call factors{.pixel_factors = random_values(variant.pixel_count(), 5, 0.5, 1.5),
                       .l_factors = random_values(kLmax + 1, 6, 0.7, 1.3)};
    Call call = factors;
    call.pixel_factors = with_holes_set(variant, call.pixel_factors, 1, NAN);
    call.solve.damping = kDamping;
    call.solve.tolerance = 1e-12;
    call.solve.max_iterations = 300;
    const Values alm = Plan(backend(), variant).run(Op::kSolve, with_holes_set(variant, map, 1, NAN), call);

    Values residual = scaled(reference::apply(variant, Op::kInverse, alm, factors), -1);
    for (size_t i = 0; i < map.size(); ++i)
      residual[i] += factors.pixel_factors[i % factors.pixel_factors.size()] * map[i];
    EXPECT_LE(relative_error(reference::apply(variant, Op::kInverseAdjoint, residual, factors),
                             scaled(alm, kDamping * kDamping)),
              1e-10)
        << variant;
  }
}

HEALFFT_SUITE(GridEdges, on_both());

TEST_P(GridEdges, EveryLengthFromOne) {
  const Grid grid = with_any_phi0s(scattered_grid(number_range(1, 140)));
  for (const int32_t strategy : {HEALFFT_RINGS_AUTO, HEALFFT_RINGS_BATCHED}) {
    for (const int32_t field : {HEALFFT_FIELD_REAL, HEALFFT_FIELD_COMPLEX}) {
      const Spec rings =
          on_grid({.transform = HEALFFT_TRANSFORM_RING_FFT,
                   .mmax = 75,
                   .field = field,
                   .norm = HEALFFT_NORM_ORTHO,
                   .strategy = strategy},
                  field == HEALFFT_FIELD_REAL ? with_mirror_images(grid) : with_shuffled_offsets(grid, 1));
      for (const int32_t precision : kPrecisions) {
        const Plan plan(backend(), with_precision(rings, precision));
        for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_reference(plan, op);
      }
    }
  }
}

// Many rings of one length take another route than a few do.
TEST_P(GridEdges, EqualRingsOfEachKindOfLength) {
  for (const int64_t length : {1, 2, 3, 4, 6, 31, 62, 127}) {
    for (const int64_t step : {length, length + 1, -length - 2}) {
      const Grid grid =
          with_row_step(with_phi0(named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 41, length), 0.1), length % 3, step);
      expect_operators_match_reference(Plan(backend(), unchecked(on_grid({.lmax = 9}, grid))), {.batch = 2});
    }
  }
}

// m phi0 is up to 4e9, where a product rounded to double is off by 2e-7.
TEST_P(GridEdges, LargeAnglesKeepTheirDigits) {
  Grid grid = scattered_grid({7, 12, 12, 10, 1});
  grid.phi0s = {HEALFFT_MAX_PHI0, -999999.7, 6.2, 1e-300, -2 * kPi};
  expect_operators_match_reference(
      Plan(backend(), on_grid({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 4000}, grid)));
}

TEST_P(GridEdges, RingsOnThePolesAlone) {
  for (const Values& thetas : {Values{0}, Values{kPi}, Values{kPi, 0, 0}}) {
    for (const int32_t spin : {0, 1, 2, 3, 9}) {
      const Plan plan(backend(), on_grid({.lmax = 20, .spin = spin}, with_any_phi0s(listed_grid(thetas, {5}))));
      expect_operators_match_reference(plan);
    }
  }
}

TEST_P(GridEdges, FewestRingsOfEachKind) {
  for (const int32_t kind : kNamedKinds) {
    for (int64_t rings = kind == HEALFFT_GRID_CLENSHAW_CURTIS ? 2 : 1; rings <= 3; ++rings) {
      expect_operators_match_reference(Plan(backend(), unchecked(on_grid({.lmax = 6}, named_grid(kind, rings, 7)))));
    }
  }
}

TEST_P(GridEdges, UnweightedRingsSynthesiseAndSolve) {
  Grid grid = with_shuffled_offsets(listed_grid(random_values(60, 2, 0, kPi), {14, 17}), 2);
  grid.weights.clear();
  const Spec unweighted = on_grid({.lmax = 6}, grid);
  const Plan plan(backend(), unweighted);
  for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) expect_matches_reference(plan, op);
  expect_operators_match_reference(Plan(backend(), with_transform(unweighted, HEALFFT_TRANSFORM_RING_FFT)));

  const Values alm = random_alm(unweighted);
  const Values map = with_holes_set(unweighted, reference::apply(unweighted, Op::kInverse, alm), 1, NAN);
  Job job(plan, Op::kSolve, map);
  job.enqueue();
  EXPECT_LE(relative_error(job.result(), alm), 1e-8);
  EXPECT_EQ(job.reports()[0].converged, 1);
  EXPECT_LE(job.reports()[0].residual, 1e-8);
}

TEST_P(GridEdges, HolesAreZeroedOrLeftAsTheyWere) {
  const Spec holed = on_grid({.lmax = 6}, with_shuffled_offsets(scattered_grid({8, 5, 8, 6}), 5));
  const Plan plan(backend(), holed);
  const Values alm = random_alm(holed);
  for (Call call : {Call{}, from_host({})}) {
    const Values map = plan.run(Op::kInverse, alm, call);
    EXPECT_TRUE(same_bits(map, with_holes_set(holed, map, 1, 0)));
    call.flags |= HEALFFT_ACCUMULATE;
    call.initial_output = with_holes_set(holed, Values(map.size()), 1, -0.0);  // Adding 0 would change its sign.
    const Values added = plan.run(Op::kInverse, alm, call);
    EXPECT_TRUE(same_bits(added, with_holes_set(holed, added, 1, -0.0)));
    EXPECT_LE(relative_error(added, map), error_bound(holed));
  }
}

TEST_P(GridEdges, MarkingUnseenPassesOverHoles) {
  for (const int32_t field : {HEALFFT_FIELD_TQU, HEALFFT_FIELD_COMPLEX}) {
    const Spec holed = on_grid({.transform = HEALFFT_TRANSFORM_NONE, .lmax = 2, .field = field, .spin = 2},
                               with_shuffled_offsets(scattered_grid({8, 700, 5, 1}), 5));
    const Plan plan(backend(), holed);
    const Shape shape = map_shape(holed);
    const ArrayLayout layout{HEALFFT_F64, shape.scalars()};
    Array map(backend(), layout);
    Array out(backend(), layout);
    const Values unseen(shape.scalars(), HEALFFT_UNSEEN);
    const Buffer mask(backend(), unseen.size(), {});
    map.write(unseen);
    out.write(Values(unseen.size(), 7));
    check(healfft_mark_unseen(nullptr, plan.get(), map.buffer().data(), out.buffer().data(),
                              reinterpret_cast<uint8_t*>(mask.data()), nullptr));
    synchronize(backend(), nullptr);
    EXPECT_EQ(out.read(), with_holes_set(holed, unseen, shape.element_scalars, 7));
    std::vector<uint8_t> marks(unseen.size());
    mask.download(marks.data());
    EXPECT_EQ(Values(marks.begin(), marks.end()),
              with_holes_set(holed, Values(marks.size(), 1), shape.element_scalars, 0));
  }
}

TEST_P(GridEdges, ThePlanCopiesItsGrid) {
  const Grid original = with_shuffled_offsets(with_any_phi0s(scattered_grid({8, 5, 8, 6})), 2);
  const healfft_plan_desc lasting = to_desc(on_grid({.lmax = 6}, original), backend());
  Grid arrays = original;
  healfft_grid grid = *lasting.grid;
  grid.thetas = arrays.thetas.data();
  grid.lengths = arrays.lengths.data();
  grid.phi0s = arrays.phi0s.data();
  grid.offsets = arrays.offsets.data();
  grid.weights = arrays.weights.data();
  healfft_plan_desc desc = lasting;
  desc.grid = &grid;
  healfft_plan* made = nullptr;
  check(healfft_plan_create(&desc, &made));
  for (Values* array : {&arrays.thetas, &arrays.phi0s, &arrays.weights}) array->assign(array->size(), NAN);
  for (auto* array : {&arrays.lengths, &arrays.offsets}) array->assign(array->size(), -1);
  grid = {};
  expect_operators_match_reference(Plan(lasting, made));
}

}  // namespace
}  // namespace healfft_test
