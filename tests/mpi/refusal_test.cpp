// What one rank gets wrong is an error on all of them, and nothing is written.
#include "mpi/split_plan.h"
#include "mpi/traffic.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Words = std::vector<std::string>;

Words with_last_rank(Words words) {
  words.push_back(rank_name(last_rank()));
  return words;
}

// A valid request, in which rank r lists the numbers that leave the remainder r.
struct Request {
  Request(int32_t backend, const Spec& spec) : desc(to_desc(spec, backend)) {
    const Owner cyclic = [](int64_t number) { return static_cast<int>(number % world_size()); };
    rings = held_by(world_rank(), cyclic, 1, spec.ring_count());
    orders = held_by(world_rank(), cyclic, 0, spec.max_order());
    point_at_lists();
  }

  void point_at_lists() {
    options.rings = rings.data();
    options.ring_count = std::ssize(rings);
    options.orders = orders.data();
    options.order_count = std::ssize(orders);
  }

  healfft_plan_desc desc;
  Numbers rings;
  Numbers orders;
  healfft_mpi_options options = healfft_mpi_default_options();
  healfft_mpi_plan* plan = nullptr;
  const healfft_plan_desc* desc_pointer = &desc;
  healfft_mpi_plan** plan_pointer = &plan;
};

class BadSplitPlan : public BackendTest {
 protected:
  // Only the last rank's request is spoilt.
  static void expect_refused(const std::function<void(Request&)>& spoil, const Words& words) {
    Request request(backend(), spec());
    if (world_rank() == last_rank()) spoil(request);
    const TrafficWatch traffic;
    EXPECT_TRUE(is_refusal_everywhere(
        healfft_mpi_plan_create(MPI_COMM_WORLD, request.desc_pointer, &request.options, request.plan_pointer), words));
    EXPECT_EQ(request.plan, nullptr);
    EXPECT_EQ(traffic->open_communicators, 0);
  }

  static void expect_blamed(const std::function<void(Request&)>& spoil, const Words& words) {
    expect_refused(spoil, with_last_rank(words));
  }
};

INSTANTIATE_TEST_SUITE_P(, BadSplitPlan, testing::ValuesIn(on_both({{"spin1", {.nside = 4, .lmax = 11, .spin = 1}}})),
                         case_name);

TEST_P(BadSplitPlan, Descriptions) {
  static constexpr int64_t kOne = 1;
  expect_blamed([](Request& r) { r.desc_pointer = nullptr; }, {"desc", "NULL"});
  expect_blamed([](Request& r) { r.plan_pointer = nullptr; }, {"plan", "NULL"});
  expect_blamed([](Request& r) { r.desc.nside = 0; }, {"nside", "0"});
  expect_blamed([](Request& r) { r.desc.field = HEALFFT_FIELD_COMPLEX; }, {"field", "COMPLEX"});
  expect_blamed([](Request& r) { r.desc.transform = HEALFFT_TRANSFORM_LEGENDRE; }, {"transform", "SHT"});
  expect_blamed([](Request& r) { r.desc.transform = HEALFFT_TRANSFORM_NONE; }, {"transform", "SHT"});
  expect_blamed([](Request& r) { r.desc = healfft_ring_fft_desc(4, 11); }, {"transform", "SHT"});
  expect_blamed([](Request& r) { r.desc = healfft_points_desc(11, 1e-6); }, {"transform", "4", "SHT"});
  expect_blamed([](Request& r) { r.desc = healfft_rotation_desc(11); }, {"transform", "5", "SHT"});
  expect_blamed([](Request& r) { r.desc.tolerance = 1e-6; }, {"tolerance", "POINTS"});
  expect_blamed([](Request& r) { r.desc.rings = &kOne, r.desc.ring_count = 1; }, {"ring_count", "options"});
  expect_blamed([](Request& r) { r.desc.orders = &kOne, r.desc.order_count = 1; }, {"order_count", "options"});
}

TEST_P(BadSplitPlan, Options) {
  expect_blamed([](Request& r) { r.options.struct_size = 0; }, {"struct_size"});
  expect_blamed([](Request& r) { r.options.exchange = 3; }, {"exchange", "3"});
  expect_blamed([](Request& r) { r.options.ring_count = -2; }, {"ring_count"});
  expect_blamed([](Request& r) { r.options.ring_count = -1; }, {"ring_count", "rings"});
  expect_blamed([](Request& r) { r.options.order_count = 13; }, {"order_count", "13"});
  expect_blamed([](Request& r) { r.options.orders = nullptr; }, {"orders", "NULL"});
  expect_blamed([](Request& r) { r.rings.front() = 0; }, {"rings", "0"});
  expect_blamed([](Request& r) { r.orders.back() = 12; }, {"orders", "12"});
  expect_blamed([](Request& r) { r.orders[1] = r.orders[0]; }, {"orders", "ascend"});
}

TEST_P(BadSplitPlan, ListsThatDoNotCoverOnce) {
  const Request own(backend(), spec());
  const std::string ring = std::to_string(from_rank(last_rank(), own.rings).back());
  const std::string order = std::to_string(from_rank(last_rank(), own.orders).back());
  expect_refused([](Request& r) { --r.options.ring_count; }, {"no rank holds ring " + ring});
  expect_refused([](Request& r) { --r.options.order_count; }, {"no rank holds order " + order});
  if (world_size() == 1) return;
  expect_blamed([](Request& r) { r.orders.insert(r.orders.begin(), 0), r.point_at_lists(); }, {"rank 0", "order 0"});
  expect_blamed(
      [](Request& r) {
        r.rings.insert(r.rings.begin() + 1, world_size());
        r.point_at_lists();
      },
      {"rank 0", "ring " + std::to_string(world_size())});
}

TEST_P(BadSplitPlan, DescriptionsThatDiffer) {
  if (world_size() == 1) GTEST_SKIP() << "needs two ranks";
  expect_blamed([](Request& r) { r.desc.nside = 5; }, {"nside", "4", "5", "rank 0"});
  expect_blamed([](Request& r) { r.desc.lmax = 12; }, {"lmax", "11", "12"});
  expect_blamed([](Request& r) { r.desc.mmax = 10, r.options.order_count = 1; }, {"mmax", "10", "11"});
  expect_blamed([](Request& r) { r.desc.precision = HEALFFT_F32; }, {"precision"});
  expect_blamed([](Request& r) { r.desc.field = HEALFFT_FIELD_GRADIENT; }, {"field"});
  expect_blamed([](Request& r) { r.desc.spin = 2; }, {"spin"});
  expect_blamed([](Request& r) { r.desc.alm_layout = HEALFFT_ALM_REAL_PACKED; }, {"alm_layout"});
  expect_blamed([](Request& r) { r.desc.ordering = HEALFFT_ORDER_NESTED; }, {"ordering"});
  expect_blamed([](Request& r) { r.desc.weights = HEALFFT_WEIGHTS_RING; }, {"weights"});
  expect_blamed([](Request& r) { r.desc.ring_strategy = HEALFFT_RINGS_BATCHED; }, {"ring_strategy"});
  expect_blamed([](Request& r) { r.desc.batch_hint = 2; }, {"batch_hint"});
  expect_blamed([](Request& r) { r.desc.radius = 2; }, {"radius"});
  expect_blamed([](Request& r) { r.options.rings = nullptr, r.options.ring_count = -1; }, {"ring_count"});
  expect_blamed([](Request& r) { r.options.orders = nullptr, r.options.order_count = -1; }, {"order_count"});
}

class BadSplitCall : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    plan_ = std::make_unique<SplitPlan>(backend(), spec());
    job_ = std::make_unique<SplitJob>(*plan_, Op::kForward, random_input(spec(), Op::kForward, 2),
                                      Call{.batch = 2, .iterations = 1});
  }

  void TearDown() override {
    if (plan_) expect_operators_match_one_process(*plan_);
  }

  // Only the last rank's arguments are spoilt.
  void expect_blamed(const std::function<void(SplitArguments&)>& spoil, const Words& words,
                     healfft_status expected = HEALFFT_ERROR_INVALID_ARGUMENT) {
    SplitArguments arguments = job_->arguments();
    if (world_rank() == last_rank()) spoil(arguments);
    const TrafficWatch traffic;
    EXPECT_TRUE(is_refusal_everywhere(invoke(arguments), with_last_rank(words), expected));
    EXPECT_EQ(traffic->all_to_alls, 0);
    EXPECT_TRUE(job_->wrote_nothing());
  }

  std::unique_ptr<SplitPlan> plan_;
  std::unique_ptr<SplitJob> job_;
};

INSTANTIATE_TEST_SUITE_P(, BadSplitCall, testing::ValuesIn(on_both({{"scalar", {.nside = 4, .lmax = 9}}})), case_name);

TEST_P(BadSplitCall, Arguments) {
  using A = SplitArguments;
  expect_blamed([](A& a) { a.in = nullptr; }, {"in", "NULL"});
  expect_blamed([](A& a) { a.out = nullptr; }, {"out", "NULL"});
  expect_blamed([](A& a) { a.in = a.out; }, {"overlaps"});
  expect_blamed([](A& a) { a.in = static_cast<const char*>(a.in) + 1; }, {"in", "aligned"});
  expect_blamed([](A& a) { a.call.struct_size = 3; }, {"struct_size"});
  expect_blamed([](A& a) { a.call.flags = 64; }, {"flags", "64"});
  expect_blamed([](A& a) { a.call.batch = -1; }, {"batch"});
  expect_blamed([](A& a) { a.call.in_stride = 1; }, {"in_stride"});
  expect_blamed([](A& a) { a.call.pixel_factors = a.out; }, {"pixel_factors", "overlaps"});
  const Plan other(backend(), at_points({}, random_points(3)));
  expect_blamed([&](A& a) { a.call.points = other.points(); }, {"points", "POINTS"});
  expect_blamed([](A& a) { a.call.workspace_bytes = 100; }, {"workspace_bytes"}, HEALFFT_ERROR_WORKSPACE_TOO_SMALL);
}

TEST_P(BadSplitCall, StreamsAndMemorySpaces) {
  using A = SplitArguments;
  Values host(2 * spec().pixel_count());
  if (backend() == HEALFFT_BACKEND_CPU) {
    expect_blamed([&](A& a) { a.stream = reinterpret_cast<healfft_stream>(host.data()); }, {"stream"});
    return;
  }
#ifdef HEALFFT_TEST_CUDA
  expect_blamed([&](A& a) { a.in = host.data(); }, {"in", "host"});
  const Stream captured(backend());
  check_cuda(cudaStreamBeginCapture(captured.get(), cudaStreamCaptureModeRelaxed));
  expect_blamed([&](A& a) { a.stream = captured.get(); }, {"stream", "captured"});
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamEndCapture(captured.get(), &graph));
  check_cuda(cudaGraphDestroy(graph));
#endif
}

TEST_P(BadSplitCall, IterationsThatDiverge) {
  const Spec beyond = {.nside = 4, .lmax = 17};
  const SplitPlan plan(backend(), beyond);
  for (const Op op : {Op::kForward, Op::kForwardAdjoint}) {
    SplitJob job(plan, op, random_input(beyond, op), Call{.iterations = 1});
    EXPECT_TRUE(is_refusal_everywhere(invoke(job.arguments()), {"diverge", "unchecked_analysis"}));
    EXPECT_TRUE(job.wrote_nothing());
  }
  expect_operators_match_one_process(SplitPlan(backend(), unchecked(beyond)), {.iterations = 1});
}

TEST_P(BadSplitCall, CallsThatDiffer) {
  if (world_size() == 1) GTEST_SKIP() << "needs two ranks";
  using A = SplitArguments;
  expect_blamed([](A& a) { a.call.batch = 1; }, {"batch", "1", "2", "rank 0"});
  expect_blamed([](A& a) { a.call.batch = 0; }, {"batch", "0", "2"});
  expect_blamed([](A& a) { a.call.iterations = 0; }, {"iterations"});
  expect_blamed([](A& a) { a.op = Op::kInverseAdjoint; }, {"healfft_mpi_forward", "healfft_mpi_inverse_adjoint"});

  const A a = job_->arguments();
  const healfft_status status =
      world_rank() == last_rank() ? healfft_mpi_scatter_alm(a.stream, a.plan, 0, nullptr, a.out, nullptr) : invoke(a);
  EXPECT_TRUE(is_refusal_everywhere(status, with_last_rank({"healfft_mpi_forward", "healfft_mpi_scatter_alm"})));
  EXPECT_TRUE(job_->wrote_nothing());
}

TEST_P(BadSplitCall, ScatteringAndGathering) {
  ShareArray whole(*plan_, plan_->whole_shape(Kind::kAlm), {}, 0);
  whole.write(random_alm(spec()));
  const SplitArguments a = job_->arguments();
  const bool is_last = world_rank() == last_rank();
  const auto expect_refused = [&](int root, const void* from, void* share, uint32_t flags, const Words& words) {
    healfft_call call = healfft_default_call();
    call.flags = flags;
    EXPECT_TRUE(is_refusal_everywhere(healfft_mpi_scatter_alm(a.stream, a.plan, root, from, share, &call),
                                      with_last_rank(words)));
    EXPECT_TRUE(job_->wrote_nothing());
  };
  expect_refused(is_last ? world_size() : 0, whole.pointer(), a.out, 0, {"root"});
  expect_refused(last_rank(), nullptr, a.out, 0, {"whole", "NULL"});
  expect_refused(0, whole.pointer(), is_last ? nullptr : a.out, 0, {"share", "NULL"});
  expect_refused(0, whole.pointer(), a.out, is_last ? HEALFFT_ACCUMULATE : 0, {"flags", "healfft_mpi_scatter_alm"});
  if (world_size() > 1) expect_refused(is_last ? 1 : 0, whole.pointer(), a.out, 0, {"root", "rank 0"});
  EXPECT_TRUE(is_refusal_everywhere(healfft_mpi_gather_map(a.stream, a.plan, last_rank(), a.in, nullptr, nullptr),
                                    with_last_rank({"whole", "NULL"})));
}

}  // namespace
}  // namespace healfft_test
