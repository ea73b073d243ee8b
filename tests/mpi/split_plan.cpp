#include "mpi/split_plan.h"

#include <cmath>
#include <stdexcept>

#include "reference/grid.h"
#include "support/checks.h"

namespace healfft_test {
namespace {

healfft_mpi_plan* create(int32_t backend, const Spec& spec, const Split& split, MPI_Comm comm) {
  healfft_mpi_options options = healfft_mpi_default_options();
  options.exchange = split.exchange;
  Numbers rings;
  Numbers orders;
  if (split.ring_owner) {
    rings = held_by(world_rank(), split.ring_owner, first_ring(spec), first_ring(spec) + spec.ring_count() - 1);
    options.rings = rings.data();
    options.ring_count = std::ssize(rings);
  }
  if (split.order_owner) {
    orders = held_by(world_rank(), split.order_owner, 0, spec.max_order());
    options.orders = orders.data();
    options.order_count = std::ssize(orders);
  }
  const healfft_plan_desc desc = to_desc(spec, backend);
  healfft_mpi_plan* plan = nullptr;
  check(healfft_mpi_plan_create(comm, &desc, &options, &plan));
  return plan;
}

}  // namespace

double error_over_ranks(View actual, View expected) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
    norm += expected[i] * expected[i];
  }
  error = sum_over_ranks(error);
  norm = sum_over_ranks(norm);
  return error == 0 ? 0 : std::sqrt(error / norm);
}

std::vector<Split> awkward_splits(const Spec& spec) {
  const int ranks = world_size();
  const int64_t pole_ring = first_ring(spec);
  const int64_t rings = spec.ring_count();
  const int64_t orders = spec.max_order() + 1;
  const Owner scattered = [=](int64_t number) { return static_cast<int>(Random(number).between(0, ranks - 1)); };
  const Owner bands = [=](int64_t ring) { return static_cast<int>((ring - pole_ring) * ranks / rings); };
  const Owner blocks = [=](int64_t m) { return static_cast<int>(m * ranks / orders); };
  const Owner first = [](int64_t) { return 0; };
  const Owner last = [](int64_t) { return last_rank(); };
  // The highest order does not reach the polar ring, so the last rank's block with itself is empty.
  const Owner pole = [=](int64_t ring) { return ring == pole_ring ? last_rank() : 0; };
  const Owner highest = [=](int64_t m) { return m == orders - 1 ? last_rank() : 0; };
  return {{scattered, scattered}, {bands, blocks}, {first, last}, {pole, highest}, {bands, {}}, {{}, blocks}};
}

Numbers held_by(int rank, const Owner& owner, int64_t first, int64_t last) {
  Numbers numbers;
  for (int64_t number = first; number <= last; ++number) {
    if (owner(number) == rank) numbers.push_back(number);
  }
  return numbers;
}

SplitPlan::SplitPlan(int32_t backend, const Spec& spec, const Split& split, MPI_Comm comm)
    : SplitPlan(backend, spec, create(backend, spec, split, comm)) {}

SplitPlan::SplitPlan(int32_t backend, const Spec& spec, healfft_mpi_plan* made) : backend_(backend), spec_(spec) {
  plan_.reset(made);
}

int64_t SplitPlan::query(int32_t key, int rank) const {
  int64_t value = 0;
  check(healfft_mpi_plan_query(get(), rank, key, &value));
  return value;
}

Numbers SplitPlan::rings(int rank) const {
  Numbers list(query(HEALFFT_MPI_QUERY_RING_COUNT, rank));
  check(healfft_mpi_plan_rings(get(), rank, list.data(), std::ssize(list)));
  return list;
}

Numbers SplitPlan::orders(int rank) const {
  Numbers list(query(HEALFFT_MPI_QUERY_ORDER_COUNT, rank));
  check(healfft_mpi_plan_orders(get(), rank, list.data(), std::ssize(list)));
  return list;
}

Numbers SplitPlan::places(Kind kind) const {
  Numbers places;
  if (kind == Kind::kMap) {
    const bool is_by_ring = spec_.ordering == HEALFFT_ORDER_RING;
    const Numbers reordered = is_by_ring ? Numbers{} : reference::pixel_numbers(spec_.nside, spec_.ordering);
    for (const int64_t number : rings()) {
      const reference::Ring ring = reference::ring_of(spec_, number + 1 - first_ring(spec_));
      for (int64_t pixel = ring.first_pixel; pixel < ring.first_pixel + ring.pixel_count; ++pixel) {
        places.push_back(is_by_ring ? pixel : reordered[pixel]);
      }
    }
    return places;
  }
  for (const int64_t m : orders()) {
    for (int64_t l = m; l <= spec_.lmax; ++l) {
      places.push_back(alm_scalar(spec_, 0, l, m));
      if (m > 0 || spec_.layout != HEALFFT_ALM_REAL_PACKED) places.push_back(places.back() + 1);
    }
  }
  return places;
}

Shape SplitPlan::whole_shape(Kind kind) const {
  return kind == Kind::kMap ? map_shape(spec_) : coefficient_shape(spec_);
}

Shape SplitPlan::share_shape(Kind kind) const {
  Shape shape = whole_shape(kind);
  shape.component_elements = std::ssize(places(kind)) / shape.element_scalars;
  return shape;
}

Values SplitPlan::share_of(Kind kind, View whole) const {
  const Numbers own = places(kind);
  Values share;
  for (; !whole.empty(); whole = whole.subspan(whole_shape(kind).component_scalars())) {
    for (const int64_t place : own) share.push_back(whole[place]);
  }
  return share;
}

ShareArray::ShareArray(const SplitPlan& plan, const Shape& shape, const Call& call, int64_t gap)
    : Array(
          plan.backend(),
          {plan.spec().precision, shape.scalars(), call.batch, shape.scalars() == 0 ? 0 : gap * shape.element_scalars},
          call.placement),
      stride_(gap == 0 ? 0 : shape.elements() + gap) {}

healfft_status invoke(const SplitArguments& arguments) {
  const auto& [op, stream, plan, in, out, call, options, reports] = arguments;
  if (op == Op::kSolve) return healfft_mpi_solve(stream, plan, in, out, &call, &options, reports);
  if (op == Op::kForward) return healfft_mpi_forward(stream, plan, in, out, &call);
  if (op == Op::kInverse) return healfft_mpi_inverse(stream, plan, in, out, &call);
  if (op == Op::kForwardAdjoint) return healfft_mpi_forward_adjoint(stream, plan, in, out, &call);
  return healfft_mpi_inverse_adjoint(stream, plan, in, out, &call);
}

void add_workspace(const SplitPlan& plan, const Call& options, healfft_call& call, std::optional<Buffer>& workspace,
                   Op op) {
  if (options.workspace == Workspace::kNone) return;
  const auto size_of = op == Op::kSolve ? healfft_mpi_solve_workspace_size : healfft_mpi_workspace_size;
  check(size_of(plan.get(), &call, &call.workspace_bytes));
  workspace.emplace(plan.backend(), call.workspace_bytes, options.placement);
  workspace->clear();
  call.workspace = workspace->data();
}

SplitJob::SplitJob(const SplitPlan& plan, Op op, View input, const Call& call)
    : plan_(plan),
      op_(op),
      stream_(plan.backend()),
      input_values_(plan.share_of(input_kind(op), input)),
      input_(plan, plan.share_shape(input_kind(op)), call, call.in_gap),
      output_(plan, plan.share_shape(output_kind(op)), call, call.out_gap),
      options_(call.solve),
      reports_(op == Op::kSolve ? call.batch : 0) {
  if (!input_values_.empty()) input_.write(input_values_);
  if (const Values initial = plan.share_of(output_kind(op), call.initial_output); !initial.empty()) {
    output_.write(initial);
  }
  call_.flags = call.flags;
  call_.batch = call.batch;
  call_.in_stride = input_.stride();
  call_.out_stride = output_.stride();
  call_.iterations = call.iterations;
  if (const Values factors = plan.share_of(Kind::kMap, call.pixel_factors); !factors.empty()) {
    pixel_factors_.emplace(plan.backend(), ArrayLayout{plan.spec().precision, std::ssize(factors)}, call.placement);
    pixel_factors_->write(factors);
    call_.pixel_factors = pixel_factors_->buffer().data();
  }
  if (!call.l_factors.empty()) {
    l_factors_.emplace(plan.backend(), ArrayLayout{HEALFFT_F64, std::ssize(call.l_factors)}, call.placement);
    l_factors_->write(call.l_factors);
    call_.l_factors = reinterpret_cast<const double*>(l_factors_->buffer().data());
  }
  add_workspace(plan, call, call_, workspace_, op);
}

SplitArguments SplitJob::arguments() const {
  return {op_, stream_.get(), plan_.get(), input_.pointer(), output_.pointer(), call_, options_, reports_.data()};
}

Values SplitJob::run() const {
  check(invoke(arguments()));
  Values result = output_.read();
  if (!input_.holds(input_values_)) throw std::runtime_error("the input was written");
  if (workspace_ && !workspace_->guards_intact()) throw std::runtime_error("the workspace was overrun");
  return result;
}

void expect_matches_one_process(const SplitPlan& plan, const Plan& whole, Op op, Call call) {
  const Spec& spec = plan.spec();
  if ((call.flags & HEALFFT_ACCUMULATE) != 0 || call.solve.warm_start != 0) {
    call.initial_output = random_values(call.batch * output_shape(spec, op).scalars(), 99);
  }
  Values input = random_input(spec, op, call.batch);
  if ((call.flags & HEALFFT_ZERO_UNSEEN) != 0 && reads_maps(op)) {
    for (size_t i = 3; i < input.size(); i += 7) input[i] = HEALFFT_UNSEEN;
  }
  const Values actual = SplitJob(plan, op, input, call).run();
  const Values expected = plan.share_of(output_kind(op), whole.run(op, input, call));
  EXPECT_LE(error_over_ranks(actual, expected), spec.precision == HEALFFT_F64 ? 1e-13 : 1e-6)
      << describe(spec, op, call);
}

void expect_operators_match_one_process(const SplitPlan& plan, const Call& call) {
  const Plan whole(plan.backend(), plan.spec());
  for (const Op op : kOperators) expect_matches_one_process(plan, whole, op, call);
}

testing::AssertionResult is_refusal_everywhere(healfft_status status, const std::vector<std::string>& words,
                                               healfft_status expected) {
  const std::string own = healfft_last_error();
  const std::string first = from_rank(0, own);
  const testing::AssertionResult refusal = is_refusal(status, words, expected);
  if (!refusal || own == first) return refusal;
  return testing::AssertionFailure() << '"' << own << "\", but rank 0 has \"" << first << '"';
}

}  // namespace healfft_test
