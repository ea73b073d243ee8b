// Properties that hold for any combination of options, on seeded random draws.
#include "reference/grid.h"
#include "support/checks.h"
#include "support/draw.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int kDraws = 90;

Values to_ring_order(const Spec& spec, View values, int64_t element_scalars) {
  if (spec.ordering == HEALFFT_ORDER_RING) return copy_of(values);
  const std::vector<int64_t> numbers = reference::pixel_numbers(spec.nside, spec.ordering);
  Values result(values.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t pixel = i / element_scalars % spec.pixel_count();
    result[i] = values[i + (numbers[pixel] - pixel) * element_scalars];
  }
  return result;
}

Values to_default_layout(const Spec& spec, const Spec& plain, View alm, int64_t batch) {
  if (spec.resolved_layout() == plain.resolved_layout()) return copy_of(alm);
  const int64_t components = batch * coefficient_shape(spec).components;
  Values result(batch * coefficient_shape(plain).scalars());
  for (int64_t component = 0; component < components; ++component) {
    for (int64_t m = 0; m <= spec.max_order(); ++m) {
      const double factor = spec.layout == HEALFFT_ALM_REAL_PACKED && m > 0 ? 1 / std::numbers::sqrt2 : 1;
      for (int64_t l = m; l <= spec.lmax; ++l) {
        const int64_t from = alm_scalar(spec, component, l, m);
        const int64_t to = alm_scalar(plain, component, l, m);
        result[to] = factor * alm[from];
        if (m > 0) result[to + 1] = factor * alm[from + 1];
      }
    }
  }
  return result;
}

void expect_same_as_plainest(const Plan& plan, const Call& call) {
  const Spec& spec = plan.spec();
  Spec plain = spec;
  plain.ordering = HEALFFT_ORDER_RING;
  plain.layout = HEALFFT_ALM_DEFAULT;
  plain.strategy = HEALFFT_RINGS_AUTO;
  const Plan plain_plan(plan.backend(), plain);
  const Call plain_call = {.flags = call.flags,
                           .batch = call.batch,
                           .iterations = call.iterations,
                           .pixel_factors = to_ring_order(spec, call.pixel_factors, 1),
                           .l_factors = call.l_factors};
  const auto to_plain = [&](View values, bool is_map) {
    return is_map ? to_ring_order(spec, values, map_shape(spec).element_scalars)
                  : to_default_layout(spec, plain, values, call.batch);
  };
  for (const Op op : kOperators) {
    const Values input = random_input(spec, op, call.batch);
    const Values expected = plain_plan.run(op, to_plain(input, reads_maps(op)), plain_call);
    EXPECT_LE(relative_error(to_plain(plan.run(op, input, call), !reads_maps(op)), expected), error_bound(spec, call))
        << describe(spec, op, call);
  }
}

void expect_linear(const Plan& plan, Op op, const Call& call) {
  const Values x = random_input(plan.spec(), op, call.batch, 1);
  const Values y = random_input(plan.spec(), op, call.batch, 2);
  const Values expected = add_scaled(plan.run(op, x, call), -0.7, plan.run(op, y, call));
  EXPECT_LE(relative_error(plan.run(op, add_scaled(x, -0.7, y), call), expected), error_bound(plan.spec(), call))
      << describe(plan.spec(), op, call);
}

HEALFFT_SUITE(Property, on_both());

TEST_P(Property, OperatorsAreAdjoint) {
  Random random(11);
  for (int draw = 0; draw < kDraws; ++draw) {
    const Plan plan(backend(), draw_spec(random));
    expect_adjoint_pairs(plan, draw_linear_call(random, plan.spec()));
  }
}

TEST_P(Property, OperatorsAreLinear) {
  Random random(12);
  for (int draw = 0; draw < kDraws; ++draw) {
    const Plan plan(backend(), draw_spec(random));
    expect_linear(plan, kOperators.at(draw % kOperators.size()), draw_linear_call(random, plan.spec()));
  }
}

TEST_P(Property, LayoutAndOrderingOnlyMoveValues) {
  Random random(13);
  for (int draw = 0; draw < kDraws / 2; ++draw) {
    const Plan plan(backend(), draw_spec(random));
    expect_same_as_plainest(plan, draw_linear_call(random, plan.spec()));
  }
}

TEST_P(Property, OperatorsMatchDirectSum) {
  Random random(14);
  for (int draw = 0; draw < kDraws; ++draw) {
    const Plan plan(backend(), draw_spec(random));
    expect_operators_match_reference(plan, draw_call(random, plan.spec()));
  }
}

}  // namespace
}  // namespace healfft_test
