// Plans and calls through the C API. An unexpected status throws, which fails the test with the library's message.
#pragma once

#include <memory>
#include <optional>

#include "support/buffer.h"
#include "support/point_set.h"

namespace healfft_test {

void check(healfft_status status);

class Plan {
 public:
  // Also sets the Spec's points, if it has any.
  Plan(int32_t backend, const Spec& spec);
  explicit Plan(const healfft_plan_desc& desc);
  // Takes over a plan that was made from `desc`.
  Plan(const healfft_plan_desc& desc, healfft_plan* made) : backend_(desc.backend), spec_(to_spec(desc)) {
    plan_.reset(made);
  }

  const healfft_plan* get() const { return plan_.get(); }
  int32_t backend() const { return backend_; }
  const Spec& spec() const { return spec_; }
  int64_t query(int32_t key) const;
  // They may be null.
  void set_points(const PointList* points);
  const healfft_points* points() const { return points_ ? points_->get() : nullptr; }
  void destroy() {
    points_.reset();
    plan_.reset();
  }
  // One whole Job.
  Values run(Op op, View input, const Call& call = {}) const;

 private:
  int32_t backend_;
  Spec spec_;
  std::unique_ptr<healfft_plan, void (*)(healfft_plan*)> plan_{nullptr, healfft_plan_destroy};
  std::unique_ptr<PointSet> points_;
};

// The arguments of any C call that takes arrays, for tests to alter.
struct Arguments {
  Op op;
  healfft_stream stream;
  const healfft_plan* plan;
  const void* in;
  void* out;
  const healfft_call* call;
  const healfft_solve_options* options;
  healfft_solve_report* reports;
  EulerAngles angles = {};
};
healfft_status invoke(const Arguments& arguments);

// A call with its arrays in place. `input` must outlive it.
class Job {
 public:
  Job(const Plan& plan, Op op, View input, const Call& call = {});

  Arguments arguments(healfft_stream stream = nullptr);
  void enqueue(healfft_stream stream = nullptr) { check(invoke(arguments(stream))); }
  // Waits for the stream; throws if an input or any guard was written.
  Values result(healfft_stream stream = nullptr) const;

  void set_input(View input);
  Array& input() { return input_; }
  Array& output() { return output_; }
  healfft_call& call() { return call_; }
  healfft_solve_options& solve_options() { return options_.solve; }
  const std::vector<healfft_solve_report>& reports() const { return reports_; }

 private:
  void add_workspace();

  const healfft_plan* plan_;
  int32_t backend_;
  Op op_;
  Call options_;
  View input_values_;
  Array input_;
  Array output_;
  std::optional<Array> pixel_factors_;
  std::optional<Array> l_factors_;
  std::optional<Buffer> workspace_;
  healfft_call call_ = healfft_default_call();
  std::vector<healfft_solve_report> reports_;
};

}  // namespace healfft_test
