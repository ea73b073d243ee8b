#include "src/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "src/borrowed_workspace.hpp"
#include "src/pass.hpp"

namespace healfft::core {
namespace {

double ratio_or_zero(double numerator, double denominator) { return numerator == 0 ? 0 : numerator / denominator; }

// Minimises |b - A x| for one batch item at a time, with A = P S B and b = P map.
class Solver {
 public:
  Solver(const Plan& plan, healfft_stream stream, const healfft_call& call, Carver& carver)
      : plan_(plan),
        stream_(stream),
        call_(call),
        pass_(plan, stream, 1, false, carver),
        residual_(take_map(carver)),
        image_(take_map(carver)),
        solution_(take_coefficients(carver)),
        gradient_(take_coefficients(carver)),
        direction_(take_coefficients(carver)),
        partials_(carver.take<double>(SumSquares::kMaxPartials)) {}

  // `map` applies P; `alm` applies no factors.
  healfft_solve_report solve(const MapView& map, const AlmViews& alm, const healfft_solve_options& options,
                             std::vector<double>& host_partials) const {
    const auto norm = [&](const Vector& vector) { return norm_of(vector, host_partials); };

    load_data(map);
    const double data_norm = norm(residual_);
    double gradient_norm = update_gradient(host_partials);
    const double data_gradient_norm = gradient_norm;
    if (options.warm_start != 0 && data_gradient_norm != 0) {
      copy_coefficients(plan_, stream_, alm, views(solution_), 1);
      subtract_image_of_solution();
      gradient_norm = update_gradient(host_partials);
    } else {
      combine(0, gradient_, 0, solution_);
    }

    const double goal = options.tolerance * data_gradient_norm;
    const double rounding =
        plan_.spec().single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    double residual_norm = norm(residual_);
    double operator_norm = 0;
    double last_gradient_norm = 0;
    int64_t iterations = 0;
    // Once the gradient is mere rounding noise, more steps would only amplify it.
    for (; iterations < options.max_iterations && gradient_norm > std::max(goal, rounding * data_gradient_norm) &&
           gradient_norm > kNoiseMargin * rounding * operator_norm * residual_norm;
         ++iterations) {
      combine(1, gradient_, iterations == 0 ? 0 : std::pow(gradient_norm / last_gradient_norm, 2), direction_);
      synthesize(direction_);
      const double length = std::pow(gradient_norm / norm(image_), 2);
      operator_norm = std::max(operator_norm, 1 / std::sqrt(length));
      combine(length, direction_, 1, solution_);
      combine(-length, image_, 1, residual_);
      residual_norm = norm(residual_);
      last_gradient_norm = gradient_norm;
      gradient_norm = update_gradient(host_partials);
    }

    // The updated residual drifts from the true one, and the report must not.
    if (iterations > 0) {
      load_data(map);
      subtract_image_of_solution();
      residual_norm = norm(residual_);
      gradient_norm = update_gradient(host_partials);
    }
    if (!std::isfinite(gradient_norm)) combine(std::numeric_limits<double>::quiet_NaN(), gradient_, 0, solution_);
    copy_coefficients(plan_, stream_, views(solution_), alm, 1);
    const bool converged = std::isfinite(gradient_norm) && gradient_norm <= goal;
    return {iterations, converged ? 1 : 0, ratio_or_zero(residual_norm, data_norm),
            ratio_or_zero(gradient_norm, data_gradient_norm)};
  }

 private:
  static constexpr double kNoiseMargin = 8;

  struct Vector {
    RealArray array;
    int64_t size;
  };

  Vector take_map(Carver& carver) const {
    const ItemShape& shape = plan_.geometry().map_shape();
    const int64_t size = shape.components * shape.component_reals();
    return {{carver.take(size * plan_.spec().real_bytes()), plan_.spec().single}, size};
  }

  Vector take_coefficients(Carver& carver) const {
    const int64_t size = coefficient_vector_size(plan_);
    return {{carver.take<double>(size)}, size};
  }

  AlmViews views(const Vector& vector) const { return coefficient_vector_views(plan_, vector.array.at<double>(0)); }

  void combine(double x_factor, const Vector& x, double y_factor, const Vector& y) const {
    plan_.backend().run(stream_, CombineVectors{y.size, x_factor, x.array, y_factor, y.array});
  }

  double norm_of(const Vector& vector, std::vector<double>& host_partials) const {
    const SumSquares step{vector.size, vector.array, partials_};
    const int32_t count = step.tasks().count;
    plan_.backend().run(stream_, step);
    plan_.backend().download(stream_, host_partials.data(), partials_, count * sizeof(double));
    return std::sqrt(std::accumulate(host_partials.begin(), host_partials.begin() + count, 0.0));
  }

  // residual = b
  void load_data(const MapView& map) const {
    copy_maps(plan_, stream_, map, map_view(plan_, {residual_.array.data}, {}), 1);
  }

  // image = A vector
  void synthesize(const Vector& vector) const {
    pass_.alm_to_modes(with_l_factors(plan_, views(vector), call_), pass_.modes(), Weighting::kNone);
    pass_.modes_to_maps(pass_.modes(), map_view(plan_, {image_.array.data}, call_));
  }

  void subtract_image_of_solution() const {
    synthesize(solution_);
    combine(-1, image_, 1, residual_);
  }

  // gradient = A^T residual; returns its norm.
  double update_gradient(std::vector<double>& host_partials) const {
    pass_.maps_to_modes(map_view(plan_, {residual_.array.data}, call_), pass_.modes());
    pass_.modes_to_alm(pass_.modes(), with_l_factors(plan_, views(gradient_), call_), Weighting::kNone);
    return norm_of(gradient_, host_partials);
  }

  const Plan& plan_;
  healfft_stream stream_;
  const healfft_call& call_;
  Pass pass_;
  Vector residual_;
  Vector image_;
  Vector solution_;
  Vector gradient_;
  Vector direction_;
  double* partials_;
};

}  // namespace

size_t solve_workspace_bytes(const Plan& plan, const healfft_call& call) {
  if (call.batch == 0) return 0;
  Carver carver;
  const Solver sizing(plan, nullptr, call, carver);
  return carver.bytes();
}

void solve(const Plan& plan, healfft_stream stream, const void* map, void* alm, const healfft_call& call,
           const healfft_solve_options& options, healfft_solve_report* reports) {
  std::vector<double> host_partials(SumSquares::kMaxPartials);
  const BorrowedWorkspace workspace(plan.backend(), stream, call, solve_workspace_bytes(plan, call));
  Carver carver(workspace.memory());
  const Solver solver(plan, stream, call, carver);

  MapView maps = map_view(plan, {map, call.in_stride}, call);
  maps.zero_unseen = (call.flags & HEALFFT_ZERO_UNSEEN) != 0;
  const AlmViews coefficients = alm_views(plan, {alm, call.out_stride}, {});
  for (int64_t item = 0; item < call.batch; ++item) {
    const healfft_solve_report report =
        solver.solve(maps.from_item(item), coefficients.from_item(item), options, host_partials);
    if (reports != nullptr) reports[item] = report;
  }
  plan.backend().wait(stream);
}

}  // namespace healfft::core
