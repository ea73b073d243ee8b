// Calls that must be refused: with a message that names the argument, no output, and a plan that still works.
#include <cmath>

#include "support/checks.h"
#include "support/newer.h"
#include "support/refusal.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Parts = SpoiltCall::Parts;

constexpr Spec kSht = {.nside = 4, .lmax = 8};
constexpr std::array kTransforms = {Op::kForward, Op::kInverse, Op::kForwardAdjoint, Op::kInverseAdjoint, Op::kSolve};
constexpr std::array kArrayCalls = {Op::kForward,        Op::kInverse, Op::kForwardAdjoint,
                                    Op::kInverseAdjoint, Op::kSolve,   Op::kToNested};

void* shifted(const void* pointer, int64_t bytes) {
  return static_cast<std::byte*>(const_cast<void*>(pointer)) + bytes;
}

void expect_field_refused(SpoiltCall& call, int64_t healfft_call::* field, const char* name, int64_t value) {
  EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.fields.*field = value; }, {name, std::to_string(value)}));
}

HEALFFT_SUITE(BadCall, on_both());

TEST_P(BadCall, NullOrMisalignedPointers) {
  const Plan plan(backend(), kSht);
  for (const Op op : kArrayCalls) {
    SpoiltCall call(plan, op);
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.plan = nullptr; }, {"plan", "NULL"}));
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.in = nullptr; }, {call.input_name(), "NULL"}));
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.out = nullptr; }, {call.output_name(), "NULL"}));
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.in = shifted(parts.in, 4); }, {call.input_name()}));
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.out = shifted(parts.out, 1); }, {call.output_name()}));
    EXPECT_TRUE(call.still_works());
  }
}

TEST_P(BadCall, NegativeShortOrOverflowingCounts) {
  const Plan plan(backend(), kSht);
  for (const Op op : kArrayCalls) {
    SpoiltCall call(plan, op);
    for (const int64_t value : {INT64_MIN, -1L, 1L << 61, INT64_MAX}) {
      expect_field_refused(call, &healfft_call::batch, "batch", value);
      expect_field_refused(call, &healfft_call::in_stride, "in_stride", value);
      expect_field_refused(call, &healfft_call::out_stride, "out_stride", value);
    }
    expect_field_refused(call, &healfft_call::in_stride, "in_stride", input_shape(kSht, op).elements() - 1);
    expect_field_refused(call, &healfft_call::out_stride, "out_stride", output_shape(kSht, op).elements() - 1);
    expect_field_refused(call, &healfft_call::iterations, "iterations", -1);
    EXPECT_TRUE(call.still_works());
  }
}

TEST_P(BadCall, UnknownFlagsAndStructSizes) {
  const Plan plan(backend(), kSht);
  for (const Op op : kArrayCalls) {
    SpoiltCall call(plan, op);
    for (const uint32_t flags : {1U << 20U, 1U << 31U}) {
      EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.fields.flags = flags; }, {"flags", std::to_string(flags)}));
    }
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.fields = {}; }, {"struct_size", "0"}));
    const Newer newer(healfft_default_call(), 1);
    EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.call = &newer.known; }, {"call"}, HEALFFT_ERROR_UNSUPPORTED));
    EXPECT_TRUE(call.still_works());
  }
}

TEST_P(BadCall, ShortWorkspace) {
  const Plan plan(backend(), kSht);
  for (const Op op : kTransforms) {
    SpoiltCall call(plan, op);
    for (const size_t bytes : {0, 17}) {
      EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.fields.workspace_bytes = bytes; },
                                  {"workspace_bytes", std::to_string(bytes)}, HEALFFT_ERROR_WORKSPACE_TOO_SMALL));
    }
    EXPECT_TRUE(call.still_works());
  }
}

TEST_P(BadCall, OutputThatOverlapsAnotherArray) {
  const Plan plan(backend(), kSht);
  for (const Op op : kArrayCalls) {
    SpoiltCall call(plan, op);
    const std::vector<std::string> both = {call.input_name(), call.output_name()};
    const int64_t in_bytes = 2 * input_shape(kSht, op).scalars() * 8;
    const int64_t out_bytes = 2 * output_shape(kSht, op).scalars() * 8;
    // One allocation holds both, so that the overlap is all that is wrong.
    Buffer shared(backend(), in_bytes + out_bytes);
    shared.clear();
    for (const auto& starts : {std::array<int64_t, 2>{0, 0}, {0, in_bytes - 8}, {out_bytes - 8, 0}}) {
      const auto overlap = [&](Parts& parts) {
        parts.in = shared.data() + starts[0];
        parts.out = shared.data() + starts[1];
      };
      EXPECT_TRUE(call.is_refused(overlap, both));
    }
    EXPECT_TRUE(shared.is_clear());
    EXPECT_TRUE(call.still_works());
  }
}

TEST_P(BadCall, FactorsOrWorkspaceThatOverlapWhatIsWritten) {
  const Plan plan(backend(), kSht);
  for (const Op op : kTransforms) {
    SpoiltCall call(plan, op, {.batch = 3});
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.fields.pixel_factors = parts.out; }, {"pixel_factors"}));
    EXPECT_TRUE(
        call.is_refused([](Parts& parts) { parts.fields.l_factors = static_cast<double*>(parts.out); }, {"l_factors"}));
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.out = parts.fields.workspace; }, {"workspace"}));
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.in = parts.fields.workspace; }, {"workspace"}));
    EXPECT_TRUE(call.still_works());
  }
}

void add_pixel_factors(Parts& parts) { parts.fields.pixel_factors = parts.in; }
void add_l_factors(Parts& parts) { parts.fields.l_factors = static_cast<const double*>(parts.in); }

TEST_P(BadCall, OptionsThatTheTransformDoesNotTake) {
  const Plan rings(backend(), {.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 8});
  const Plan legendre(backend(), {.transform = HEALFFT_TRANSFORM_LEGENDRE, .lmax = 8});
  for (const Op op : kOperators) {
    SpoiltCall ring_call(rings, op);
    EXPECT_TRUE(ring_call.is_refused(add_l_factors, {"l_factors"}));
    expect_field_refused(ring_call, &healfft_call::iterations, "iterations", 3);
    EXPECT_TRUE(ring_call.still_works());

    SpoiltCall legendre_call(legendre, op, {.batch = 3});
    EXPECT_TRUE(legendre_call.is_refused(add_pixel_factors, {"pixel_factors"}));
    EXPECT_TRUE(
        legendre_call.is_refused([](Parts& parts) { parts.fields.flags = HEALFFT_ZERO_UNSEEN; }, {"flags", "2"}));
    expect_field_refused(legendre_call, &healfft_call::iterations, "iterations", 3);
    EXPECT_TRUE(legendre_call.still_works());
  }
}

TEST_P(BadCall, PlansOfTheWrongKind) {
  const Plan plan(backend(), kSht);
  const Plan none(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 8});
  for (const Op op : kTransforms) {
    EXPECT_TRUE(SpoiltCall(plan, op).is_refused([&](Parts& parts) { parts.plan = none.get(); }, {"transform"}));
  }
  for (const int32_t transform : {HEALFFT_TRANSFORM_RING_FFT, HEALFFT_TRANSFORM_LEGENDRE}) {
    const Plan stage(backend(), {.transform = transform, .mmax = 0});
    EXPECT_TRUE(
        SpoiltCall(plan, Op::kSolve).is_refused([&](Parts& parts) { parts.plan = stage.get(); }, {"transform"}));
    size_t bytes = 0;
    EXPECT_TRUE(is_refusal(healfft_solve_workspace_size(stage.get(), nullptr, &bytes), {"transform"}));
  }
}

TEST_P(BadCall, SolveOptions) {
  const Plan plan(backend(), kSht);
  SpoiltCall call(plan, Op::kSolve);
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.fields.flags = HEALFFT_ACCUMULATE; }, {"flags", "1"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve = {}; }, {"struct_size", "0"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.warm_start = 2; }, {"warm_start", "2"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.max_iterations = -1; }, {"max_iterations", "-1"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.tolerance = -0.5; }, {"tolerance", "-0.5"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.tolerance = std::nan(""); }, {"tolerance", "nan"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.damping = -2; }, {"damping", "-2"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.damping = HUGE_VAL; }, {"damping", "inf"}));
  EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.solve.preconditioner = 3; }, {"preconditioner", "3"}));
  const Newer newer(healfft_default_solve_options(), 1);
  EXPECT_TRUE(
      call.is_refused([&](Parts& parts) { parts.options = &newer.known; }, {"options"}, HEALFFT_ERROR_UNSUPPORTED));
  EXPECT_TRUE(call.still_works());
}

TEST_P(BadCall, Reorder) {
  const Plan plan(backend(), kSht);
  SpoiltCall call(plan, Op::kToRing);
  for (const uint32_t flags : {HEALFFT_ACCUMULATE, HEALFFT_ZERO_UNSEEN}) {
    EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.fields.flags = flags; }, {"flags", std::to_string(flags)}));
  }
  EXPECT_TRUE(call.is_refused(add_pixel_factors, {"pixel_factors"}));
  EXPECT_TRUE(call.is_refused(add_l_factors, {"l_factors"}));
  const Plan odd(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .nside = 3});
  EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.plan = odd.get(); }, {"nside", "3"}));
  EXPECT_TRUE(call.still_works());

  const Values map = random_input(kSht, Op::kToRing);
  Job job(plan, Op::kToRing, map);
  const Arguments arguments = job.arguments();
  for (const int32_t ordering : {-1, 2, 10}) {
    EXPECT_TRUE(is_refusal(healfft_reorder(nullptr, plan.get(), ordering, arguments.in, arguments.out, nullptr),
                           {"out_ordering", std::to_string(ordering)}));
  }
  EXPECT_TRUE(job.output().buffer().is_clear());
}

TEST_P(BadCall, Queries) {
  const Plan plan(backend(), kSht);
  int64_t value = -77;
  EXPECT_TRUE(is_refusal(healfft_plan_query(nullptr, 0, &value), {"plan", "NULL"}));
  EXPECT_TRUE(is_refusal(healfft_plan_query(plan.get(), 0, nullptr), {"value", "NULL"}));
  for (const int32_t key : {-1, 1000}) {
    EXPECT_TRUE(is_refusal(healfft_plan_query(plan.get(), key, &value), {"key", std::to_string(key)}));
  }
  EXPECT_EQ(value, -77);

  for (const auto size_of_workspace : {healfft_workspace_size, healfft_solve_workspace_size}) {
    size_t bytes = 77;
    healfft_call call = {};
    EXPECT_TRUE(is_refusal(size_of_workspace(nullptr, nullptr, &bytes), {"plan", "NULL"}));
    EXPECT_TRUE(is_refusal(size_of_workspace(plan.get(), nullptr, nullptr), {"bytes", "NULL"}));
    EXPECT_TRUE(is_refusal(size_of_workspace(plan.get(), &call, &bytes), {"struct_size", "0"}));
    call = healfft_default_call();
    call.batch = -1;
    EXPECT_TRUE(is_refusal(size_of_workspace(plan.get(), &call, &bytes), {"batch", "-1"}));
    EXPECT_EQ(bytes, 77U);
  }
}

HEALFFT_SUITE(BadStream, on_cpu());

TEST_P(BadStream, HostPlanTakesNone) {
  const Plan plan(backend(), kSht);
  for (const Op op : kArrayCalls) {
    SpoiltCall call(plan, op);
    EXPECT_TRUE(call.is_refused([](Parts& parts) { parts.stream = reinterpret_cast<healfft_stream>(2); }, {"stream"}));
    EXPECT_TRUE(call.still_works());
  }
}

HEALFFT_SUITE(BadPointer, on_cuda());

TEST_P(BadPointer, UnregisteredHostMemory) {
  const Plan plan(backend(), kSht);
  for (const Op op : kArrayCalls) {
    SpoiltCall call(plan, op);
    Values host(1024);
    EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.in = host.data(); }, {call.input_name()}));
    EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.out = host.data(); }, {call.output_name()}));
    if (op == Op::kToNested) continue;
    EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.fields.pixel_factors = host.data(); }, {"pixel_factors"}));
    EXPECT_TRUE(call.is_refused([&](Parts& parts) { parts.fields.l_factors = host.data(); }, {"l_factors"}));
    const auto host_workspace = [&](Parts& parts) {
      host.resize(parts.fields.workspace_bytes / sizeof(double) + 1);
      parts.fields.workspace = host.data();
    };
    EXPECT_TRUE(call.is_refused(host_workspace, {"workspace"}));
    EXPECT_TRUE(call.still_works());
  }
}

}  // namespace
}  // namespace healfft_test
