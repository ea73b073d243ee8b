// Bad points are named and spoil nothing else. Bad arguments are refused by name, and write nothing.
#include <cmath>
#include <numbers>

#include "support/checks.h"
#include "support/deflection_job.h"
#include "support/device.h"
#include "support/refusal.h"
#include "support/sample_calls.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Words = std::vector<std::string>;
using Parts = SpoiltCall::Parts;

constexpr Spec kTqu = {.lmax = 8, .field = HEALFFT_FIELD_TQU, .spin = 2};

const void* after(const void* pointer, size_t bytes) { return static_cast<const std::byte*>(pointer) + bytes; }

// Point 41 has `value` as its theta, phi or rotation; later points are bad too.
PointList spoilt(PointList points, int angle, double value) {
  (angle == 2 ? points.rotations.at(41) : points.positions.at(2 * 41 + angle)) = value;
  for (const int64_t later : {42, 200}) points.positions.at(2 * later) = -1;
  return points;
}

HEALFFT_SUITE(SmallBadPoints, on_both({{"scalar", {.lmax = 8}}, {"tqu_f32", with_precision(kTqu, HEALFFT_F32)}}));

TEST_P(SmallBadPoints, AreNamedAndGiveNan) {
  const Plan plan(backend(), at_points(spec(), mixed_points(290)));
  const PointList& good = *plan.spec().points;
  const Values alm = random_alm(spec());
  const Values clean = plan.run(Op::kInverse, alm);
  const std::vector<int64_t> degrees = degrees_of_scalars(spec());
  PointSet set(plan.get(), backend(), good, bare_call(1));
  const double past_the_pole = std::numbers::pi + 4.8e-7;
  for (const auto& [angle, value] : std::initializer_list<std::pair<int, double>>{{0, NAN},
                                                                                  {0, -4.8e-7},
                                                                                  {0, past_the_pole},
                                                                                  {0, 1e300},
                                                                                  {0, INFINITY},
                                                                                  {1, NAN},
                                                                                  {1, -INFINITY},
                                                                                  {2, NAN},
                                                                                  {2, INFINITY}}) {
    SCOPED_TRACE(testing::Message() << "angle " << angle << " = " << value);
    set.replace(spoilt(good, angle, value));
    const healfft_status status = set.fill();
    EXPECT_TRUE(backend() == HEALFFT_BACKEND_CPU ? is_refusal(status, {"point", "41"})
                                                 : is_refusal(status, {}, HEALFFT_SUCCESS));
    EXPECT_TRUE(is_refusal(healfft_points_check(nullptr, set.get()), {"point", "41"}));

    Call call = bare_call(1);
    call.points = set.get();
    Values values = plan.run(Op::kInverse, alm, call);
    for (size_t first = 0; first < values.size(); first += good.size()) {
      for (const size_t bad : {41, 42, 200}) {
        EXPECT_TRUE(std::isnan(values[first + bad]));
        values[first + bad] = clean[first + bad];
      }
    }
    EXPECT_LE(relative_error(values, clean), error_bound(plan.spec()));
    const Values sums = plan.run(Op::kInverseAdjoint, clean, call);
    for (size_t i = 0; i < sums.size(); ++i) ASSERT_TRUE(degrees[i] < 0 || std::isnan(sums[i])) << i;
  }
  set.replace(good);
  check(set.fill());
  EXPECT_EQ(healfft_points_check(nullptr, set.get()), HEALFFT_SUCCESS);
  EXPECT_TRUE(same_bits(plan.run(Op::kInverse, alm, {.points = set.get()}), clean));
}

TEST_P(SmallBadPoints, FromTheHostOrAsFloatsOrAll) {
  const Plan plan(backend(), at_points(spec(), random_points(300)));
  const float past_the_pole = std::numbers::pi_v<float> + 0x1p-21F;
  const PointList floats = spoilt(as_floats(mixed_points(290)), 0, past_the_pole);
  EXPECT_TRUE(is_refusal(PointSet(plan.get(), backend(), floats, from_host({})).fill(), {"point", "41"}));

  const PointSet set(plan.get(), backend(), clustered_points(300, NAN, 0, 0), from_host({}));
  EXPECT_TRUE(is_refusal(set.fill(), {"point", "0"}));
  for (const double value : plan.run(Op::kInverse, random_alm(spec()), {.points = set.get()}))
    ASSERT_TRUE(std::isnan(value));
}

TEST_P(SmallBadPoints, AreLeftToTheCheckOnRequest) {
  const Plan plan(backend(), at_points(spec(), random_points(300)));
  for (const Call& call : {Call{.flags = HEALFFT_UNCHECKED_POINTS}, from_host({.flags = HEALFFT_UNCHECKED_POINTS})}) {
    const PointSet set(plan.get(), backend(), spoilt(mixed_points(290), 0, 4), call);
    EXPECT_EQ(set.fill(), HEALFFT_SUCCESS);
    EXPECT_TRUE(is_refusal(healfft_points_check(nullptr, set.get()), {"point", "41"}));
    const Values values = plan.run(Op::kInverse, random_alm(spec()), {.points = set.get()});
    EXPECT_TRUE(std::isnan(values.at(41)) && std::isfinite(values.at(40)));
  }
}

class BadPointsCall : public BackendTest {
 protected:
  // Both the plan and its shapes.
  template <class Spoil>
  static void expect_refused(healfft_plan_desc desc, Spoil spoil, const Words& words) {
    desc.backend = backend();
    spoil(desc);
    healfft_plan* plan = nullptr;
    EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &plan), words));
    healfft_plan_destroy(plan);
    healfft_shape shape;
    EXPECT_TRUE(is_refusal(healfft_array_shape(&desc, HEALFFT_ARRAY_FORWARD_OUT, &shape), words));
  }
};
INSTANTIATE_TEST_SUITE_P(, BadPointsCall, testing::ValuesIn(on_both()), case_name);

TEST_P(BadPointsCall, Descriptions) {
  using Desc = healfft_plan_desc;
  static constexpr int64_t kOne = 1;
  const healfft_grid gauss = healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, 9, 17);
  const Values weights(8);
  const Desc points = healfft_points_desc(8, 1e-6);
  const Desc rotation = healfft_rotation_desc(8);
  for (const Desc& valid : {points, rotation}) {
    const std::string kind = valid.transform == HEALFFT_TRANSFORM_POINTS ? "POINTS" : "ROTATION";
    expect_refused(valid, [](Desc& d) { d.nside = 4; }, {"nside", kind});
    expect_refused(valid, [&](Desc& d) { d.grid = &gauss; }, {"grid", kind});
    expect_refused(valid, [](Desc& d) { d.ordering = HEALFFT_ORDER_NESTED; }, {"ordering"});
    expect_refused(valid, [](Desc& d) { d.weights = HEALFFT_WEIGHTS_RING; }, {"weights", kind});
    expect_refused(valid, [&](Desc& d) { d.ring_weights = weights.data(); }, {"ring_weights", kind});
    expect_refused(valid, [](Desc& d) { d.rings = &kOne, d.ring_count = 1; }, {"rings", kind});
    expect_refused(valid, [](Desc& d) { d.ring_norm = HEALFFT_NORM_ORTHO; }, {"ring_norm"});
    expect_refused(valid, [](Desc& d) { d.lmax = HEALFFT_MAX_POINTS_LMAX + 1; }, {"lmax", "32769"});
    expect_refused(valid, [](Desc& d) { d.spin = 9; }, {"spin", "9"});
  }
  for (const double tolerance : Values{NAN, INFINITY, -1e-6, 1.9e-13, 0.011}) {
    expect_refused(points, [&](Desc& d) { d.tolerance = tolerance; }, {"tolerance", "2e-13", "0.01"});
  }
  expect_refused(points, [](Desc& d) { d.precision = HEALFFT_F32, d.tolerance = 9e-7; },
                 {"tolerance", "9e-07", "1e-06"});
  for (const Desc& other : {rotation, healfft_sht_desc(4, 8), healfft_ring_fft_desc(4, 8)}) {
    expect_refused(other, [](Desc& d) { d.tolerance = 1e-6; }, {"tolerance", "POINTS"});
  }
  expect_refused(rotation, [](Desc& d) { d.mmax = 7; }, {"mmax", "7", "ROTATION"});
  expect_refused(rotation, [](Desc& d) { d.orders = &kOne, d.order_count = 1; }, {"orders", "ROTATION"});
}

// Programs built against a header without them may have anything after their structs.
TEST_P(BadPointsCall, OlderStructsHaveNoToleranceAndNoPoints) {
  const Plan other(backend(), at_points(kTqu, random_points(3)));
  healfft_plan_desc desc = to_desc(kTqu, backend());
  desc.struct_size = offsetof(healfft_plan_desc, tolerance);
  desc.tolerance = NAN;
  const Plan plan(desc);
  const Values alm = random_alm(kTqu);
  Job job(plan, Op::kInverse, alm);
  job.call().struct_size = offsetof(healfft_call, points);
  job.call().points = other.points();
  job.enqueue();
  EXPECT_TRUE(same_bits(job.result(), Plan(backend(), kTqu).run(Op::kInverse, alm)));
}

TEST_P(BadPointsCall, SizeCreateAndCheck) {
  const Plan plan(backend(), at_points(kTqu, {}));
  size_t bytes = 0;
  check(healfft_points_size(plan.get(), 10, &bytes, nullptr));
  const Buffer memory(backend(), bytes);
  healfft_points* made = nullptr;
  const auto expect_both_refuse = [&](const healfft_plan* given, int64_t count, const Words& words) {
    size_t untouched = 7;
    EXPECT_TRUE(is_refusal(healfft_points_size(given, count, &untouched, &untouched), words));
    EXPECT_EQ(untouched, 7U);
    EXPECT_TRUE(is_refusal(healfft_points_create(nullptr, given, count, nullptr, 0, &made), words));
  };
  expect_both_refuse(nullptr, 10, {"plan", "NULL"});
  expect_both_refuse(Plan(backend(), kTqu).get(), 10, {"transform", "0", "POINTS"});
  expect_both_refuse(Plan(backend(), as_rotation(kTqu)).get(), 10, {"transform", "5", "POINTS"});
  for (const int64_t count : {INT64_MIN, -1L, HEALFFT_MAX_POINTS + 1, INT64_MAX}) {
    expect_both_refuse(plan.get(), count, {"count", std::to_string(count)});
  }
  EXPECT_TRUE(is_refusal(healfft_points_create(nullptr, plan.get(), 10, nullptr, 0, nullptr), {"points", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_points_create(nullptr, plan.get(), 10, memory.data(), bytes - 1, &made),
                         {"bytes", std::to_string(bytes)}));
  Values host(bytes);
  if (backend() == HEALFFT_BACKEND_CPU) {
    auto* stream = reinterpret_cast<healfft_stream>(host.data());
    EXPECT_TRUE(is_refusal(healfft_points_create(stream, plan.get(), 10, nullptr, 0, &made), {"stream"}));
    EXPECT_TRUE(is_refusal(healfft_points_check(stream, plan.points()), {"stream"}));
  } else {
    EXPECT_TRUE(
        is_refusal(healfft_points_create(nullptr, plan.get(), 10, host.data(), bytes, &made), {"memory", "host"}));
  }
  EXPECT_EQ(made, nullptr);

  check(healfft_points_size(plan.get(), HEALFFT_MAX_POINTS, &bytes, nullptr));
  EXPECT_GT(bytes, static_cast<size_t>(HEALFFT_MAX_POINTS));
  EXPECT_EQ(healfft_points_size(plan.get(), 10, nullptr, nullptr), HEALFFT_SUCCESS);
  EXPECT_EQ(healfft_points_destroy(nullptr, nullptr), HEALFFT_SUCCESS);
  EXPECT_TRUE(is_refusal(healfft_points_check(nullptr, nullptr), {"points", "NULL"}));
  const PointSet unset(plan.get(), backend(), random_points(10));
  EXPECT_TRUE(is_refusal(healfft_points_check(nullptr, unset.get()), {"points", "healfft_points_set"}));
}

TEST_P(BadPointsCall, Set) {
  using Args = SetArguments;
  const Plan plan(backend(), at_points(kTqu, mixed_points(30)));
  PointSet set(plan.get(), backend(), *plan.spec().points);
  const auto refused = [&](const std::function<void(Args&)>& spoil, const Words& words,
                           healfft_status expected = HEALFFT_ERROR_INVALID_ARGUMENT) {
    Args arguments = set.arguments();
    spoil(arguments);
    EXPECT_TRUE(is_refusal(invoke(arguments), words, expected));
    synchronize(backend(), nullptr);
    EXPECT_TRUE(set.memory().is_clear());
    EXPECT_TRUE(is_refusal(healfft_points_check(nullptr, set.get()), {"healfft_points_set"}));
  };
  refused([](Args& a) { a.points = nullptr; }, {"points", "NULL"});
  refused([](Args& a) { a.precision = 2; }, {"precision", "2"});
  refused([](Args& a) { a.positions = nullptr; }, {"positions", "NULL"});
  refused([](Args& a) { a.positions = after(a.positions, 4); }, {"positions", "aligned"});
  refused([](Args& a) { a.rotations = after(a.rotations, 4); }, {"rotations", "aligned"});
  refused([&](Args& a) { a.positions = set.memory().data(); }, {"positions", "points", "overlaps"});
  refused([&](Args& a) { a.call.workspace = set.memory().data(); }, {"workspace", "overlaps"});
  refused([](Args& a) { --a.call.workspace_bytes; }, {"workspace_bytes"}, HEALFFT_ERROR_WORKSPACE_TOO_SMALL);
  refused([](Args& a) { a.call = {}; }, {"struct_size"});
  refused([](Args& a) { a.call.batch = 0; }, {"batch", "0"});
  refused([](Args& a) { a.call.batch = 2; }, {"batch", "2"});
  refused([](Args& a) { a.call.flags = HEALFFT_ACCUMULATE; }, {"flags", "1"});
  refused([](Args& a) { a.call.pixel_factors = a.rotations; }, {"pixel_factors"});
  refused([](Args& a) { a.call.points = a.points; }, {"points"});
  if (backend() == HEALFFT_BACKEND_CUDA) {
    refused([&](Args& a) { a.positions = plan.spec().points->positions.data(); }, {"positions", "host"});
    refused([](Args& a) { a.call.flags = HEALFFT_HOST_ARRAYS; }, {"positions"});
  }
  check(set.fill());
  expect_operators_match_reference(plan, {.points = set.get()});
}

TEST_P(BadPointsCall, Transforms) {
  const Plan plan(backend(), at_points(kTqu, mixed_points(30)));
  const Plan twin(backend(), plan.spec());
  const Plan sht(backend(), kTqu);
  const Plan rotation(backend(), as_rotation(kTqu));
  const PointSet unset(plan.get(), backend(), *plan.spec().points);
  PointSet own(plan.get(), backend(), *plan.spec().points);
  check(own.fill());
  for (const Op op : {Op::kInverse, Op::kInverseAdjoint, Op::kSolve}) {
    SpoiltCall call(plan, op, {.points = own.get()});
    EXPECT_TRUE(call.is_refused([](Parts& p) { p.fields.points = nullptr; }, {"points", "NULL"}));
    EXPECT_TRUE(call.is_refused([](Parts& p) { p.call = nullptr; }, {"points", "NULL"}));
    EXPECT_TRUE(call.is_refused([&](Parts& p) { p.fields.points = twin.points(); }, {"points", "another"}));
    EXPECT_TRUE(call.is_refused([&](Parts& p) { p.fields.points = unset.get(); }, {"points", "healfft_points_set"}));
    EXPECT_TRUE(call.is_refused([&](Parts& p) { p.plan = sht.get(); }, {"points", "POINTS"}));
    EXPECT_TRUE(call.is_refused([&](Parts& p) { p.plan = rotation.get(); }, {"transform", "5"}));
    EXPECT_TRUE(call.is_refused([&](Parts& p) { p.out = own.memory().data(); }, {"overlaps"}));
    EXPECT_TRUE(call.is_refused([](Parts& p) { p.fields.in_stride = p.fields.out_stride = 5; }, {"in_stride", "5"}));
    EXPECT_TRUE(call.is_refused([](Parts& p) { --p.fields.workspace_bytes; }, {"workspace_bytes"},
                                HEALFFT_ERROR_WORKSPACE_TOO_SMALL));
    if (op != Op::kSolve) {
      EXPECT_TRUE(call.is_refused([](Parts& p) { p.fields.iterations = 1; }, {"iterations", "1"}));
      const Op weighted = reads_maps(op) ? Op::kForward : Op::kForwardAdjoint;
      EXPECT_TRUE(call.is_refused([&](Parts& p) { p.op = weighted; }, {"POINTS", "weights"}));
    }
    EXPECT_TRUE(call.still_works());
  }
  size_t bytes = 0;
  for (const auto size : {healfft_workspace_size, healfft_solve_workspace_size}) {
    EXPECT_TRUE(is_refusal(size(plan.get(), nullptr, &bytes), {"points", "NULL"}));
  }
}

TEST_P(BadPointsCall, FunctionsOfMaps) {
  const Plan healpix(backend(), kTqu);
  for (const Spec& without : {at_points(kTqu, random_points(5)), as_rotation(kTqu)}) {
    const Plan plan(backend(), without);
    const Words words = {"transform", std::to_string(without.transform), "maps"};
    EXPECT_TRUE(SpoiltCall(healpix, Op::kToNested).is_refused([&](Parts& p) { p.plan = plan.get(); }, words));
    const SpectraJob job(healpix, random_call(kTqu, Function::kRingReduce));
    SpectraArguments a = job.arguments();
    a.plan = plan.get();
    EXPECT_TRUE(is_refusal(invoke(a), words));
    EXPECT_TRUE(is_refusal(healfft_mark_unseen(nullptr, a.plan, a.in, a.out, nullptr, nullptr), words));
    const auto* table = static_cast<const double*>(a.in);
    EXPECT_TRUE(is_refusal(healfft_expand_pixel_weights(nullptr, a.plan, table, a.out, nullptr), words));
    const healfft_plan_desc desc = to_desc(without, backend());
    healfft_shape shape;
    EXPECT_TRUE(is_refusal(healfft_array_shape(&desc, HEALFFT_ARRAY_RING_STATISTICS, &shape), words));
  }
}

TEST_P(BadPointsCall, Deflect) {
  using Args = DeflectionArguments;
  const Plan plan(backend(), {.nside = 2});
  const Plan points(backend(), at_points({}, random_points(5)));
  const Values deflection = random_values(2 * 96, 1);
  const DeflectionJob job(plan, deflection, {.batch = 2});
  const auto refused = [&](const std::function<void(Args&)>& spoil, const Words& words) {
    Args arguments = job.arguments();
    spoil(arguments);
    EXPECT_TRUE(is_refusal(invoke(arguments), words));
    job.result();
    EXPECT_TRUE(job.positions().buffer().is_clear() && job.rotations().buffer().is_clear());
  };
  refused([](Args& a) { a.plan = nullptr; }, {"plan", "NULL"});
  for (const int32_t transform : {HEALFFT_TRANSFORM_LEGENDRE, HEALFFT_TRANSFORM_POINTS, HEALFFT_TRANSFORM_ROTATION}) {
    const Plan without(backend(), {.transform = transform});
    refused([&](Args& a) { a.plan = without.get(); }, {"transform", std::to_string(transform), "maps"});
  }
  refused([](Args& a) { a.deflection = nullptr; }, {"deflection", "NULL"});
  refused([](Args& a) { a.positions = nullptr; }, {"positions", "NULL"});
  refused([](Args& a) { a.deflection = a.positions; }, {"deflection", "positions", "overlaps"});
  refused([](Args& a) { a.rotations = a.positions + 191; }, {"rotations", "positions", "overlaps"});
  refused([](Args& a) { a.call.in_stride = 95; }, {"in_stride", "95"});
  refused([](Args& a) { a.call.out_stride = 95; }, {"out_stride", "95"});
  refused([](Args& a) { a.call.flags = HEALFFT_ACCUMULATE; }, {"flags", "1"});
  refused([](Args& a) { a.call.pixel_factors = a.deflection; }, {"pixel_factors"});
  refused([&](Args& a) { a.call.points = points.points(); }, {"points"});
}

TEST_P(BadPointsCall, Rotate) {
  const Plan plan(backend(), as_rotation(kTqu));
  const Plan points(backend(), at_points(kTqu, random_points(5)));
  const Plan sht(backend(), kTqu);
  SpoiltCall call(plan, Op::kRotate);
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.plan = nullptr; }, {"plan", "NULL"}));
  EXPECT_TRUE(call.is_refused([&](Parts& p) { p.plan = sht.get(); }, {"transform", "0", "ROTATION"}));
  EXPECT_TRUE(call.is_refused([&](Parts& p) { p.plan = points.get(); }, {"transform", "4", "ROTATION"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.angles.psi = NAN; }, {"psi", "nan"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.angles.theta = INFINITY; }, {"theta", "inf"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.angles.phi = NAN; }, {"phi", "nan"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.in = nullptr; }, {"in", "NULL"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.out = nullptr; }, {"out", "NULL"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.in = after(p.out, 16); }, {"in", "out", "overlaps"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.in = p.out, p.fields.in_stride = 999; }, {"in_stride", "999"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.fields.flags = HEALFFT_ZERO_UNSEEN; }, {"flags", "2"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { p.fields.l_factors = static_cast<const double*>(p.in); }, {"l_factors"}));
  EXPECT_TRUE(call.is_refused([&](Parts& p) { p.fields.points = points.points(); }, {"points"}));
  EXPECT_TRUE(call.is_refused([](Parts& p) { --p.fields.workspace_bytes; }, {"workspace_bytes"},
                              HEALFFT_ERROR_WORKSPACE_TOO_SMALL));
  for (const Op op : kOperators) {
    EXPECT_TRUE(call.is_refused([&](Parts& p) { p.op = op; }, {"ROTATION", "healfft_rotate_alm"}));
  }
  EXPECT_TRUE(call.still_works());
}

}  // namespace
}  // namespace healfft_test
