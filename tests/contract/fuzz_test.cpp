// Seeded damage to valid descriptors and calls. Each result must be refused cleanly, or be right.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "reference/operators.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// Tiny or beyond every limit, so that whatever is accepted is quick.
int64_t hostile_count(Random& random) {
  if (random.one_in(2)) return random.between(-2, 4);
  return random.pick<int64_t>({INT64_MIN, -(1L << 32), 1L << 31, (1L << 32) + 2, 1L << 62, INT64_MAX});
}

int32_t hostile_constant(Random& random) {
  return random.one_in(4) ? random.pick({INT32_MIN, 65537, INT32_MAX}) : static_cast<int32_t>(random.between(-2, 5));
}

void damage(Random& random, NumberList& list) {
  std::vector<int64_t> numbers(list.begin(), list.end());
  if (numbers.empty() || random.one_in(2)) numbers.push_back(0);
  numbers.at(random.between(0, std::ssize(numbers) - 1)) = hostile_count(random);
  list = numbers;
}

double hostile_real(Random& random) {
  return random.pick<double>({NAN, INFINITY, -INFINITY, -1e-300, -0.0, 3.1415926535897936, 1e6, -1.1e6, 1e300, 1});
}

// A missing array is first filled with `usual`. The arrays keep their size, which only the caller can know.
template <class T>
void damage(Random& random, int64_t rings, std::vector<T>& array, T usual, T hostile) {
  if (!array.empty() && random.one_in(4)) return array.clear();
  array.resize(rings, usual);
  array.at(random.between(0, rings - 1)) = hostile;
}

void damage(Random& random, Grid& grid) {
  const int64_t rings = grid.ring_count;
  if (rings < 1 || rings > HEALFFT_MAX_RINGS) return;
  const int64_t count = hostile_count(random);
  const double real = hostile_real(random);
  switch (random.between(0, 6)) {
    case 0:
      grid.kind = hostile_constant(random);
      break;
    case 1:
      // Never more rings than the arrays hold, unless that is past the limit.
      grid.ring_count = count > HEALFFT_MAX_RINGS ? count : std::min(count, rings);
      break;
    case 2:
      *random.pick({&grid.ring_length, &grid.quadrature}) = count;
      break;
    case 3:
      grid.phi0 = real;
      break;
    case 4:
      damage(random, rings, *random.pick({&grid.thetas, &grid.phi0s, &grid.weights}), 1.0, real);
      break;
    case 5:
      damage<int64_t>(random, rings, grid.lengths, 3, count);
      break;
    default:
      // A map may have 2^36 pixels, but the test would have to make one.
      const int64_t place = count > 4 ? std::max(count, HEALFFT_MAX_PIXELS + 1) : count;
      if (random.one_in(2)) {
        grid.pixel_count = place;
      } else {
        damage<int64_t>(random, rings, grid.offsets, 0, place);
      }
  }
}

void damage(Random& random, Spec& spec) {
  if (random.one_in(spec.is_at_points() ? 3 : 50)) {
    spec.tolerance = random.one_in(2) ? hostile_real(random) : random.pick({2e-13, 1e-6, 1e-2});
  } else if (spec.grid != nullptr && !random.one_in(4)) {
    Grid grid = spec.grid->fields;
    damage(random, grid);
    spec.grid = kept(grid);
  } else if (random.one_in(6)) {
    damage(random, *random.pick({&spec.rings, &spec.orders}));
  } else if (random.one_in(3)) {
    *random.pick({&spec.nside, &spec.lmax, &spec.mmax, &spec.batch_hint}) = hostile_count(random);
  } else {
    *random.pick({&spec.transform, &spec.precision, &spec.field, &spec.spin, &spec.ordering, &spec.layout,
                  &spec.weights, &spec.norm, &spec.phase, &spec.strategy, &spec.threads}) = hostile_constant(random);
  }
}

// The scale has a floor, since a damaged plan may have a single coefficient, or none.
void expect_result_is_right(const Plan& plan) {
  const Spec& spec = plan.spec();
  const Op op = spec.is_rotation() ? Op::kRotate : Op::kInverse;
  const Values input = random_input(spec, op);
  const Values expected = reference::apply(spec, op, input);
  EXPECT_LE(max_difference(plan.run(op, input), expected), error_bound(spec) * std::max(1.0, max_magnitude(expected)))
      << spec;
}

Spec draw_any_spec(Random& random, int draw) {
  if (draw % 11 > 1) return draw_spec(random);
  if (draw % 11 == 0) return draw_points_spec(random);
  Spec spec = as_rotation(draw_coefficients(random));
  spec.mmax = -1;
  return spec;
}

HEALFFT_SUITE(Fuzz, on_both());

TEST_P(Fuzz, Descriptors) {
  Random random(21);
  int accepted = 0;
  constexpr int kDraws = 1100;
  const PointList* points = kept(mixed_points(20));
  for (int draw = 0; draw < kDraws; ++draw) {
    Spec damaged = draw_any_spec(random, draw);
    damaged.nside = std::min<int64_t>(damaged.nside, 4);
    if (random.one_in(2)) draw_subsets(random, damaged);
    for (int64_t count = random.between(1, 3); count > 0; --count) damage(random, damaged);
    const healfft_plan_desc desc = to_desc(damaged, backend());
    healfft_plan* plan = nullptr;
    const healfft_status status = healfft_plan_create(&desc, &plan);
    if (status != HEALFFT_SUCCESS) {
      ASSERT_TRUE(is_refusal(status, {})) << damaged;
      ASSERT_EQ(plan, nullptr) << damaged;
      continue;
    }
    healfft_plan_destroy(plan);
    ++accepted;
    damaged.points = damaged.is_at_points() ? points : nullptr;
    if (damaged.transform != HEALFFT_TRANSFORM_NONE) expect_result_is_right(Plan(backend(), damaged));
  }
  EXPECT_GT(accepted, kDraws / 20);
  EXPECT_LT(accepted, kDraws / 2);
}

// The scale has the same floor, since the orders may barely reach the rings.
TEST_P(Fuzz, Subsets) {
  Random random(23);
  for (int draw = 0; draw < 300; ++draw) {
    Spec subset = draw_spec(random);
    draw_subsets(random, subset);
    const Op op = kOperators.at(draw % kOperators.size());
    const Call call = draw_linear_call(random, subset);
    const Values input = random_input(subset, op, call.batch);
    const Values expected = reference::apply(subset, op, input, call);
    EXPECT_LE(max_difference(Plan(backend(), subset).run(op, input, call), expected),
              error_bound(subset, call) * std::max(1.0, max_magnitude(expected)))
        << describe(subset, op, call);
  }
}

// Every change is one that no plan accepts, for a batch of two or more.
void damage(Random& random, Arguments& arguments, healfft_call& call) {
  const auto impossible = random.pick<int64_t>({INT64_MIN, -(1L << 32), -1, 1L << 62, INT64_MAX});
  switch (random.between(0, 7)) {
    case 0:
      *random.pick({&call.batch, &call.in_stride, &call.out_stride}) = impossible;
      break;
    case 1:
      *random.pick({&call.in_stride, &call.out_stride}) = 1;
      break;
    case 2:
      call.iterations = std::min<int64_t>(impossible, -1);
      break;
    case 3:
      call.flags |= 1U << random.between(16, 31);
      break;
    case 4:
      call.struct_size = random.between(0, 3);
      break;
    case 5:
      arguments.in = random.pick<const void*>({nullptr, arguments.op == Op::kRotate ? nullptr : arguments.out});
      break;
    case 6:
      arguments.out = nullptr;
      break;
    default:
      arguments.plan = nullptr;
  }
}

TEST_P(Fuzz, Calls) {
  Random random(22);
  for (int draw = 0; draw < 55; ++draw) {
    const Plan plan(backend(), draw_any_spec(random, draw));
    const std::vector<Op> operators = operators_of(plan.spec());
    const Op op = operators.at(draw % operators.size());
    Call valid = draw_linear_call(random, plan.spec());
    valid.batch = std::max<int64_t>(valid.batch, 2);
    SCOPED_TRACE(describe(plan.spec(), op, valid));
    const Values input = random_input(plan.spec(), op, valid.batch);
    Job job(plan, op, input, valid);
    for (int attempt = 0; attempt < 50; ++attempt) {
      healfft_call call = job.call();
      Arguments arguments = job.arguments();
      arguments.call = &call;
      for (int64_t count = random.between(1, 3); count > 0; --count) damage(random, arguments, call);
      const healfft_status status = invoke(arguments);
      ASSERT_TRUE(status == HEALFFT_ERROR_INVALID_ARGUMENT || status == HEALFFT_ERROR_WORKSPACE_TOO_SMALL)
          << "attempt " << attempt << ", status " << status << ": " << healfft_last_error();
    }
    EXPECT_TRUE(job.output().buffer().is_clear());
    job.enqueue();
    EXPECT_LE(relative_error(job.result(), reference::apply(plan.spec(), op, input, valid)),
              error_bound(plan.spec(), valid));
  }
}

// Any bits at all as a position: the first bad point is named, the bad ones are NaN, and the others are right.
TEST_P(Fuzz, Positions) {
  Random random(24);
  for (int draw = 0; draw < 30; ++draw) {
    const Plan plan(backend(), draw_points_spec(random));
    Values angles = random_points(plan.spec().pixel_count(), draw).positions;
    for (int change = 0; change < 12; ++change) {
      const auto bits = static_cast<uint64_t>(random.between(0, UINT32_MAX)) << 32U;
      const double angle = random.one_in(2) ? hostile_real(random) : std::bit_cast<double>(bits);
      angles.at(random.between(0, std::ssize(angles) - 1)) = angle;
    }
    angles.back() = NAN;
    PointList usable;
    std::vector<bool> is_bad;
    for (size_t i = 0; i < angles.size(); i += 2) {
      const double theta = std::clamp(angles[i], 0.0, std::numbers::pi);
      const bool is_good = std::abs(angles[i] - theta) <= 0x1p-21 && std::isfinite(angles[i + 1]);
      is_bad.push_back(!is_good);
      is_good ? usable.add(theta, angles[i + 1]) : usable.add(1, 1);
    }
    const PointSet set(plan.get(), backend(), {angles}, from_host({}));
    ASSERT_TRUE(is_refusal(set.fill(), {"point", std::to_string(std::ranges::find(is_bad, true) - is_bad.begin())}));

    const Spec spec = at_points(plan.spec(), usable);
    const Values alm = random_alm(spec);
    const Values expected = reference::apply(spec, Op::kInverse, alm);
    Values values = plan.run(Op::kInverse, alm, {.points = set.get()});
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(std::isnan(values[i]), is_bad[i / map_shape(spec).element_scalars % is_bad.size()]) << spec;
      if (std::isnan(values[i])) values[i] = expected[i];
    }
    EXPECT_LE(relative_error(values, expected), error_bound(spec)) << spec;
  }
}

}  // namespace
}  // namespace healfft_test
