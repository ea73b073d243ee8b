// A call only enqueues on its stream, so it keeps stream order and can be captured.
#include <atomic>
#include <chrono>
#include <future>

#include "support/checks.h"
#include "support/deflection_job.h"
#include "support/device.h"
#include "support/sample_grids.h"
#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// A producer that runs until the test lets it finish. The time limit only turns a deadlock into a failure.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) : stream_(stream) { check_cuda(cudaLaunchHostFunc(stream, hold, this)); }
  ~Gate() {
    opener_.set_value();
    cudaStreamSynchronize(stream_);
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  bool is_holding() const { return !gave_up_; }

 private:
  static void hold(void* self) {
    auto& gate = *static_cast<Gate*>(self);
    gate.gave_up_ = gate.opened_.wait_for(std::chrono::seconds(10)) == std::future_status::timeout;
  }

  cudaStream_t stream_;
  std::promise<void> opener_;
  std::future<void> opened_ = opener_.get_future();
  std::atomic<bool> gave_up_ = false;
};

void copy_in_order(const Buffer& to, const Buffer& from, cudaStream_t stream) {
  check_cuda(cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDeviceToDevice, stream));
}

Call options_for(const Spec& spec, Op op, Workspace workspace) {
  const bool iterates = spec.transform == HEALFFT_TRANSFORM_SHT && op != Op::kToNested;
  return {.batch = 2, .iterations = iterates ? 1 : 0, .workspace = workspace};
}

// Until the producer's copy runs, the call's input is NaN; so is its output until the call runs.
void expect_stream_order(const Plan& plan, Op op, cudaStream_t stream, Workspace workspace) {
  const Spec& spec = plan.spec();
  const Call call = options_for(spec, op, workspace);
  SCOPED_TRACE(describe(spec, op, call));
  const Values input = random_input(spec, op, call.batch);
  Job job(plan, op, input, call);
  job.input().buffer().clear();
  Array produced(plan.backend(), {spec.precision, std::ssize(input)});
  produced.write(input);
  const Array consumed(plan.backend(), {spec.precision, call.batch * output_shape(spec, op).scalars()});
  {
    const Gate gate(stream);
    copy_in_order(job.input().buffer(), produced.buffer(), stream);
    job.enqueue(stream);
    job.call() = {};  // structs are read before the call returns
    copy_in_order(consumed.buffer(), job.output().buffer(), stream);
    ASSERT_TRUE(gate.is_holding()) << "the call waited for the stream";
  }
  const Values output = consumed.read();
  EXPECT_TRUE(all_finite(output));
  EXPECT_TRUE(same_bits(output, plan.run(op, input, call)));
}

// In the global mode a capture fails if the call synchronises, uses the legacy stream or calls cudaMalloc.
class Graph {
 public:
  template <class AnyJob>
  Graph(AnyJob& job, cudaStream_t stream) {
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const healfft_status status = invoke(job.arguments(stream));
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph_);
    check(status);
    check_cuda(ended);
    check_cuda(cudaGraphInstantiateWithFlags(&executable_, graph_, 0));
  }
  ~Graph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  void launch(cudaStream_t stream) const { check_cuda(cudaGraphLaunch(executable_, stream)); }

  int count_nodes(cudaGraphNodeType wanted) const {
    size_t size = 0;
    check_cuda(cudaGraphGetNodes(graph_, nullptr, &size));
    std::vector<cudaGraphNode_t> nodes(size);
    check_cuda(cudaGraphGetNodes(graph_, nodes.data(), &size));
    int count = 0;
    for (cudaGraphNode_t node : nodes) {
      cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
      check_cuda(cudaGraphNodeGetType(node, &type));
      count += type == wanted ? 1 : 0;
    }
    return count;
  }

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

void expect_graph_replays(const Plan& plan, Op op, Workspace workspace) {
  const Call call = options_for(plan.spec(), op, workspace);
  SCOPED_TRACE(describe(plan.spec(), op, call));
  const Stream stream(plan.backend());
  Values input = random_input(plan.spec(), op, call.batch);
  Job job(plan, op, input, call);
  const Graph graph(job, stream.get());
  EXPECT_TRUE(job.output().buffer().is_clear()) << "work ran outside the capture";
  EXPECT_EQ(graph.count_nodes(cudaGraphNodeTypeMemAlloc), graph.count_nodes(cudaGraphNodeTypeMemFree));
  if (workspace != Workspace::kNone) {
    EXPECT_EQ(graph.count_nodes(cudaGraphNodeTypeMemAlloc), 0);
  }
  for (const uint64_t seed : {2, 3}) {
    input = random_input(plan.spec(), op, call.batch, seed);
    job.set_input(input);
    // This binds the plan's cuFFT handles to another stream and workspace before the replay.
    const Values expected = plan.run(op, input, call);
    graph.launch(stream.get());
    EXPECT_TRUE(same_bits(job.result(stream.get()), expected));
  }
}

bool can_reorder(const Spec& spec) { return spec.grid == nullptr && spec.ordering < HEALFFT_ORDER_XY; }

Cases each_route() {
  constexpr int32_t kRingFft = HEALFFT_TRANSFORM_RING_FFT;
  return {
      {"scalar", {.nside = 32, .lmax = 64}},
      {"tqu", {.nside = 16, .lmax = 40, .field = HEALFFT_FIELD_TQU, .spin = 2, .ordering = HEALFFT_ORDER_NESTED}},
      {"complex_f32", {.nside = 16, .lmax = 40, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_COMPLEX, .spin = 3}},
      {"xy", {.nside = 40, .lmax = 40, .ordering = HEALFFT_ORDER_XY}},
      {"single", in_single_arithmetic({.nside = 256, .lmax = 60, .field = HEALFFT_FIELD_TQU, .spin = 2})},
      {"resampled", {.nside = 256, .lmax = 60}},
      {"rings_batched", {.transform = kRingFft, .nside = 32, .mmax = 64, .strategy = HEALFFT_RINGS_BATCHED}},
      {"rings_per_length", {.transform = kRingFft, .nside = 4, .mmax = 9, .strategy = HEALFFT_RINGS_PER_LENGTH}},
      {"gauss", on_grid({.lmax = 40}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 41, 81))},
      {"interpolated", on_grid({.lmax = 40, .spin = 2}, named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 42, 82))},
      {"interpolated_long",
       on_grid({.lmax = 9}, named_grid(HEALFFT_GRID_FEJER_1, 4301, 20, HEALFFT_QUADRATURE_INTERPOLATED))},
      {"octahedral", on_grid({.lmax = 19}, named_grid(HEALFFT_GRID_OCTAHEDRAL, 40, 0))},
      {"holes", on_grid({.lmax = 20, .spin = 1},
                        with_shuffled_offsets(with_any_phi0s(scattered_grid(number_range(1, 40))), 3))}};
}

HEALFFT_SUITE(Streams, on_cuda(each_route()));

TEST_P(Streams, CallReturnsWhileItsProducerStillRuns) {
  const Plan plan(backend(), spec());
  const Stream stream(backend());
  for (const Op op : {Op::kForward, Op::kForwardAdjoint, Op::kToNested}) {
    if (op == Op::kToNested && !can_reorder(spec())) continue;
    expect_stream_order(plan, op, stream.get(), Workspace::kNanFilled);
  }
  for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) expect_stream_order(plan, op, stream.get(), Workspace::kNone);
}

TEST_P(Streams, GraphCapturedOnFirstUseReplaysOnNewData) {
  for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
    for (const Op op : {Op::kForward, Op::kForwardAdjoint})
      expect_graph_replays(Plan(backend(), spec()), op, workspace);
  }
  if (can_reorder(spec())) expect_graph_replays(Plan(backend(), spec()), Op::kToNested, Workspace::kNanFilled);
}

HEALFFT_SUITE(SpectraStreams, on_cuda(field_cases(4, 9)));

TEST_P(SpectraStreams, FirstCallsReturnWhileTheirProducerStillRuns) {
  for (const int32_t precision : kPrecisions) {
    Spec variant = with_precision(spec(), precision);
    variant.transform = HEALFFT_TRANSFORM_NONE;
    const Plan plan(backend(), variant);
    const Stream stream(backend());
    for (const Function function : kFunctions) {
      SpectraCall call = random_call(variant, function);
      if (function == Function::kRingReduce) call.statistic = HEALFFT_REDUCE_MAX;
      SpectraJob job(plan, call);
      {
        const Gate gate(stream.get());
        check(invoke(job.arguments(stream.get())));
        ASSERT_TRUE(gate.is_holding()) << call << " waited for the stream";
      }
      EXPECT_TRUE(same_bits(job.result(stream.get()), run(plan, call))) << call;
    }
  }
}

TEST_P(SpectraStreams, GraphsAllocateNothingAndReplayOnNewData) {
  Spec variant = spec();
  variant.transform = HEALFFT_TRANSFORM_NONE;
  const Plan plan(backend(), variant);
  const Stream stream(backend());
  for (const Function function : kFunctions) {
    SpectraCall call = random_call(variant, function, {.batch = 2});
    SpectraJob job(plan, call);
    const Graph graph(job, stream.get());
    EXPECT_TRUE(job.output().buffer().is_clear()) << call << " ran outside the capture";
    EXPECT_EQ(graph.count_nodes(cudaGraphNodeTypeMemAlloc), 0) << call;
    call.input = random_call(variant, function, call.call, 2).input;
    job.set_input(call.input);
    graph.launch(stream.get());
    EXPECT_TRUE(same_bits(job.result(stream.get()), run(plan, call))) << call;
  }
}

// Many points take another path through the sort than a few do.
Cases without_rings() {
  constexpr Spec kTqu = {.lmax = 40, .field = HEALFFT_FIELD_TQU, .spin = 2};
  return {{"scalar_f32", at_points({.lmax = 40, .precision = HEALFFT_F32}, mixed_points(500))},
          {"tqu", at_points(kTqu, mixed_points(30000))},
          {"rotation", as_rotation(kTqu)},
          {"rotation_f32", as_rotation({.lmax = 200, .precision = HEALFFT_F32})}};
}

HEALFFT_SUITE(PointStreams, on_cuda(without_rings()));

TEST_P(PointStreams, CallReturnsWhileItsProducerStillRuns) {
  const Plan plan(backend(), spec());
  const Stream stream(backend());
  for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
    for (const Op op : operators_of(spec())) expect_stream_order(plan, op, stream.get(), workspace);
  }
}

TEST_P(PointStreams, GraphCapturedOnFirstUseReplaysOnNewData) {
  for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
    for (const Op op : operators_of(spec())) expect_graph_replays(Plan(backend(), spec()), op, workspace);
  }
}

// Deflects a grid, sets the points, and takes the synthesis there and its adjoint, with no wait between.
class LensingJob {
 public:
  struct Steps {
    LensingJob& job;
    healfft_stream stream;
  };

  LensingJob(int32_t backend, const Spec& grid, Workspace workspace)
      : grid_(backend, grid),
        sky_(backend, at_points(kSky, random_points(grid.pixel_count()))),
        deflection_(random_values(2 * grid.pixel_count(), 1)),
        alm_(random_alm(kSky)),
        values_(random_input(sky_.spec(), Op::kInverseAdjoint)),
        deflecting_(grid_, deflection_),
        set_(sky_.get(), backend, *sky_.spec().points, {.workspace = workspace}),
        synthesis_(sky_, Op::kInverse, alm_, {.workspace = workspace, .points = set_.get()}),
        adjoint_(sky_, Op::kInverseAdjoint, values_, {.workspace = workspace, .points = set_.get()}) {}

  Steps arguments(healfft_stream stream) { return {*this, stream}; }

  friend healfft_status invoke(const Steps& steps) { return steps.job.enqueue(steps.stream); }

  void change_deflection(uint64_t seed) {
    std::ranges::copy(random_values(std::ssize(deflection_), seed), deflection_.begin());
    deflecting_.deflection().write(deflection_);
  }

  // The same steps one by one, with a plan of their own.
  void expect_results(healfft_stream stream) const {
    EXPECT_EQ(healfft_points_check(stream, set_.get()), HEALFFT_SUCCESS);
    const Plan fresh(sky_.backend(), at_points(kSky, deflect(grid_, deflection_)));
    EXPECT_TRUE(same_bits(synthesis_.result(stream), fresh.run(Op::kInverse, alm_)));
    EXPECT_TRUE(same_bits(adjoint_.result(stream), fresh.run(Op::kInverseAdjoint, values_)));
  }

 private:
  static constexpr Spec kSky = {.lmax = 30, .field = HEALFFT_FIELD_TQU, .spin = 2, .tolerance = 1e-7};

  healfft_status enqueue(healfft_stream stream) {
    const DeflectionArguments deflecting = deflecting_.arguments(stream);
    SetArguments setting = set_.arguments(stream);
    setting.positions = deflecting.positions;
    setting.rotations = deflecting.rotations;
    healfft_status status = invoke(deflecting);
    if (status == HEALFFT_SUCCESS) status = invoke(setting);
    if (status == HEALFFT_SUCCESS) status = invoke(synthesis_.arguments(stream));
    return status == HEALFFT_SUCCESS ? invoke(adjoint_.arguments(stream)) : status;
  }

  Plan grid_;
  Plan sky_;
  Values deflection_;
  Values alm_;
  Values values_;
  DeflectionJob deflecting_;
  PointSet set_;
  Job synthesis_;
  Job adjoint_;
};

HEALFFT_SUITE(LensingStreams,
              on_cuda({{"healpix", {.nside = 64}},
                       {"holes", on_grid({}, with_shuffled_offsets(scattered_grid(number_range(1, 20)), 3))}}));

TEST_P(LensingStreams, StepsReturnWhileTheirProducerStillRuns) {
  for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
    LensingJob job(backend(), spec(), workspace);
    const Stream stream(backend());
    {
      const Gate gate(stream.get());
      check(invoke(job.arguments(stream.get())));
      ASSERT_TRUE(gate.is_holding()) << "a step waited for the stream";
    }
    job.expect_results(stream.get());
  }
}

TEST_P(LensingStreams, OneGraphHoldsEveryStepAndReplaysOnNewPoints) {
  for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
    LensingJob job(backend(), spec(), workspace);
    const Stream stream(backend());
    const Graph graph(job, stream.get());
    EXPECT_EQ(graph.count_nodes(cudaGraphNodeTypeMemAlloc), graph.count_nodes(cudaGraphNodeTypeMemFree));
    EXPECT_TRUE(workspace == Workspace::kNone || graph.count_nodes(cudaGraphNodeTypeMemAlloc) == 0);
    for (const uint64_t seed : {2, 3}) {
      job.change_deflection(seed);
      graph.launch(stream.get());
      job.expect_results(stream.get());
    }
  }
}

constexpr Spec kSht = {.nside = 32, .lmax = 64};

HEALFFT_SUITE(StreamKinds, on_cuda());

TEST_P(StreamKinds, LegacyAndPerThread) {
  const Plan plan(backend(), kSht);
  for (const Workspace workspace : {Workspace::kNanFilled, Workspace::kNone}) {
    for (cudaStream_t stream : {cudaStream_t{nullptr}, cudaStreamLegacy, cudaStreamPerThread}) {
      expect_stream_order(plan, Op::kForward, stream, workspace);
    }
    // The same handle is another stream there.
    std::async(std::launch::async, [&] {
      expect_stream_order(plan, Op::kInverse, cudaStreamPerThread, workspace);
    }).get();
  }
}

TEST_P(StreamKinds, CaptureDoesNotSwallowAnotherThreadsCall) {
  const Plan plan(backend(), kSht);
  const Values map = random_input(kSht, Op::kForward);
  const Values expected = plan.run(Op::kForward, map);
  const Stream capturing(backend());
  const Stream running(backend());
  Job captured(plan, Op::kForward, map);
  Job direct(plan, Op::kForward, map);

  check_cuda(cudaStreamBeginCapture(capturing.get(), cudaStreamCaptureModeThreadLocal));
  EXPECT_EQ(invoke(captured.arguments(capturing.get())), HEALFFT_SUCCESS);
  EXPECT_EQ(std::async(std::launch::async, [&] { return invoke(direct.arguments(running.get())); }).get(),
            HEALFFT_SUCCESS);
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamEndCapture(capturing.get(), &graph));
  check_cuda(cudaGraphDestroy(graph));

  EXPECT_TRUE(same_bits(direct.result(running.get()), expected));
  EXPECT_TRUE(captured.output().buffer().is_clear());
}

TEST_P(StreamKinds, CheckingPointsIsRefusedDuringACapture) {
  const Plan plan(backend(), at_points({.lmax = 4}, random_points(10)));
  const Stream stream(backend());
  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  EXPECT_TRUE(is_refusal(healfft_points_check(stream.get(), plan.points()), {"stream"}));
  cudaGraph_t graph = nullptr;
  check_cuda(cudaStreamEndCapture(stream.get(), &graph));
  check_cuda(cudaGraphDestroy(graph));
}

TEST_P(StreamKinds, SolveFollowsItsProducer) {
  const Plan plan(backend(), kSht);
  const Stream stream(backend());
  const Values alm = random_alm(kSht);
  Job producer(plan, Op::kInverse, alm);
  Array solution(backend(), {HEALFFT_F64, std::ssize(alm)});
  producer.enqueue(stream.get());
  check(healfft_solve(stream.get(), plan.get(), producer.output().buffer().data(), solution.buffer().data(), nullptr,
                      nullptr, nullptr));
  synchronize(backend(), stream.get());
  EXPECT_LE(relative_error(solution.read(), alm), 1e-9);
}

TEST_P(StreamKinds, DestroyingAPlanWaitsForWorkInFlight) {
  Plan plan(backend(), {.nside = 256, .lmax = 512});
  const Stream stream(backend());
  const Values map = random_input(plan.spec(), Op::kForward);
  const Call call = {.iterations = 10, .workspace = Workspace::kNone};
  const Values expected = plan.run(Op::kForward, map, call);
  Job job(plan, Op::kForward, map, call);
  for (int repeat = 0; repeat < 10; ++repeat) job.enqueue(stream.get());
  plan.destroy();
  EXPECT_EQ(cudaStreamQuery(stream.get()), cudaSuccess);
  EXPECT_TRUE(same_bits(job.result(stream.get()), expected));
}

}  // namespace
}  // namespace healfft_test
