#include "support/plan.h"

#include <stdexcept>
#include <string>

#include "support/device.h"
#include "support/sample_calls.h"

namespace healfft_test {
namespace {

ArrayLayout batch_layout(const Spec& spec, const Shape& shape, int64_t batch, int64_t gap) {
  return {spec.precision, shape.scalars(), batch, gap * shape.element_scalars};
}

int64_t stride(const Shape& shape, int64_t gap) { return gap == 0 ? 0 : shape.elements() + gap; }

}  // namespace

void check(healfft_status status) {
  if (status == HEALFFT_SUCCESS) return;
  throw std::runtime_error(std::string(healfft_status_string(status)) + ": " + healfft_last_error());
}

Plan::Plan(const healfft_plan_desc& desc) : backend_(desc.backend), spec_(to_spec(desc)) {
  healfft_plan* plan = nullptr;
  check(healfft_plan_create(&desc, &plan));
  plan_.reset(plan);
}

Plan::Plan(int32_t backend, const Spec& spec) : Plan(to_desc(spec, backend)) { set_points(spec.points); }

void Plan::set_points(const PointList* points) {
  if (points == nullptr) return;
  spec_.points = points;
  points_ = std::make_unique<PointSet>(get(), backend_, *points, bare_call(1));
  check(points_->fill());
}

int64_t Plan::query(int32_t key) const {
  int64_t value = 0;
  check(healfft_plan_query(get(), key, &value));
  return value;
}

Values Plan::run(Op op, View input, const Call& call) const {
  Job job(*this, op, input, call);
  job.enqueue();
  return job.result();
}

healfft_status invoke(const Arguments& arguments) {
  const auto& [op, stream, plan, in, out, call, options, reports, angles] = arguments;
  switch (op) {
    case Op::kForward:
      return healfft_forward(stream, plan, in, out, call);
    case Op::kInverse:
      return healfft_inverse(stream, plan, in, out, call);
    case Op::kForwardAdjoint:
      return healfft_forward_adjoint(stream, plan, in, out, call);
    case Op::kInverseAdjoint:
      return healfft_inverse_adjoint(stream, plan, in, out, call);
    case Op::kSolve:
      return healfft_solve(stream, plan, in, out, call, options, reports);
    case Op::kToNested:
      return healfft_reorder(stream, plan, HEALFFT_ORDER_NESTED, in, out, call);
    case Op::kToRing:
      return healfft_reorder(stream, plan, HEALFFT_ORDER_RING, in, out, call);
    case Op::kRotate:
      return healfft_rotate_alm(stream, plan, angles.psi, angles.theta, angles.phi, in, out, call);
  }
  throw std::logic_error("unknown operation");
}

Job::Job(const Plan& plan, Op op, View input, const Call& call)
    : plan_(plan.get()),
      backend_(plan.backend()),
      op_(op),
      options_(call),
      input_(backend_, batch_layout(plan.spec(), input_shape(plan.spec(), op), call.batch, call.in_gap),
             call.placement),
      output_(backend_, batch_layout(plan.spec(), output_shape(plan.spec(), op), call.batch, call.out_gap),
              call.placement),
      reports_(op == Op::kSolve ? call.batch : 0, {-1, -1, -1, -1}) {
  set_input(input);
  if (!call.initial_output.empty()) output_.write(call.initial_output);
  call_.flags = call.flags;
  call_.batch = call.batch;
  call_.in_stride = stride(input_shape(plan.spec(), op), call.in_gap);
  call_.out_stride = stride(output_shape(plan.spec(), op), call.out_gap);
  call_.iterations = call.iterations;
  call_.points = call.points != nullptr ? call.points : plan.points();
  if (!call.pixel_factors.empty()) {
    pixel_factors_.emplace(backend_, ArrayLayout{plan.spec().precision, std::ssize(call.pixel_factors)},
                           call.placement);
    pixel_factors_->write(call.pixel_factors);
    call_.pixel_factors = pixel_factors_->buffer().data();
  }
  if (!call.l_factors.empty()) {
    l_factors_.emplace(backend_, ArrayLayout{HEALFFT_F64, std::ssize(call.l_factors)}, call.placement);
    l_factors_->write(call.l_factors);
    call_.l_factors = reinterpret_cast<const double*>(l_factors_->buffer().data());
  }
  if (call.workspace != Workspace::kNone && op != Op::kToNested && op != Op::kToRing) add_workspace();
}

void Job::add_workspace() {
  const auto size_of_workspace = op_ == Op::kSolve ? healfft_solve_workspace_size : healfft_workspace_size;
  size_t bytes = 0;
  check(size_of_workspace(plan_, &call_, &bytes));
  workspace_.emplace(backend_, bytes, options_.placement);
  if (options_.workspace == Workspace::kNanFilled) workspace_->clear();
  call_.workspace = workspace_->data();
  call_.workspace_bytes = bytes;
}

void Job::set_input(View input) {
  input_values_ = input;
  input_.write(input);
}

Arguments Job::arguments(healfft_stream stream) {
  return {op_,    stream,          plan_,           input_.buffer().data(), output_.buffer().data(),
          &call_, &options_.solve, reports_.data(), options_.angles};
}

Values Job::result(healfft_stream stream) const {
  synchronize(backend_, stream);
  if (!input_.holds(input_values_)) throw std::runtime_error("the input was written");
  if (pixel_factors_ && !pixel_factors_->holds(options_.pixel_factors)) {
    throw std::runtime_error("pixel_factors was written");
  }
  if (l_factors_ && !l_factors_->holds(options_.l_factors)) throw std::runtime_error("l_factors was written");
  if (workspace_ && !workspace_->guards_intact()) throw std::runtime_error("the workspace was overrun");
  return output_.read();
}

}  // namespace healfft_test
