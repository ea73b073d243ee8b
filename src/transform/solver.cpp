#include "src/transform/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/portable/transform/kernel_set.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/transform/solver_scales.hpp"

namespace healfft::core {
namespace {

// How many roundings of a precision can hide in a gradient.
constexpr double kNoiseMargin = 8;

double ratio_or_zero(double numerator, double denominator) { return numerator == 0 ? 0 : numerator / denominator; }

struct SolverArrays {
  SolverArrays(const TwoStagePlan& plan, healfft_stream stream, const healfft_call& call, Carver& carver)
      : pass{plan, stream, 1, plan.take_arrays(call, 1, carver)} {
    const ItemShape shape = plan.call_shapes(call).map;
    for (WeightedVector* map : {&residual, &image}) {
      map->size = shape.reals();
      map->values = {carver.take(map->size * plan.spec().real_bytes()), plan.spec().precision};
    }
    for (WeightedVector* vector : {&solution, &gradient, &direction}) {
      vector->size = coefficient_vector_size(plan);
      vector->values = {carver.take(vector->size * real_bytes(plan.spec().arithmetic())), plan.spec().arithmetic()};
    }
    tables = carver.take<double>(SolverScales::table_size(plan.spec()) * static_cast<int64_t>(SolverTable::kCount));
    for (const int64_t size : {shape.component_elements, shape.component_reals(), image.size, solution.size}) {
      most_sums = std::max(most_sums, SumSquares<double>{{{}, size}}.rows());
    }
    sums = carver.take<Squares<double>>(most_sums);
  }

  Pass pass;
  WeightedVector residual;
  WeightedVector image;
  WeightedVector solution;
  WeightedVector gradient;
  WeightedVector direction;
  double* tables = nullptr;
  void* sums = nullptr;  // of SumSquares, in either arithmetic
  int32_t most_sums = 0;
};

// Minimises |b - A y|^2 + |E y|^2 for one batch item at a time, in the variables of solver_scales.hpp.
class Solver : SolverArrays {
 public:
  Solver(const TwoStagePlan& plan, healfft_stream stream, const healfft_call& call,
         const healfft_solve_options& options, Carver& carver)
      : SolverArrays(plan, stream, call, carver),
        plan_(plan),
        stream_(stream),
        call_(call),
        options_(options),
        map_shape_(plan.call_shapes(call).map),
        scales_(plan.spec()),
        host_sums_(most_sums * sizeof(Squares<double>)) {
    scale_operator();
  }

  healfft_solve_report solve(int64_t item, RealArray map, const AlmView& alm) {
    scale_data(map);
    load_data(map);
    const double data_norm = norm(residual);
    double gradient_norm = update_gradient(false);
    const double data_gradient_norm = gradient_norm;
    if (options_.warm_start != 0 && data_gradient_norm != 0) {
      plan_.vectors().copy(stream_, scaled(alm, SolverTable::kFromResult), AlmViews::of(view(solution)), 1);
      gradient_norm = restart(map);
    } else {
      combine(0, gradient, 0, solution);
    }

    const double goal = options_.tolerance * data_gradient_norm;
    const double rounding = plan_.spec().precision == Precision::kFloat ? std::numeric_limits<float>::epsilon()
                                                                        : std::numeric_limits<double>::epsilon();
    double residual_norm = norm(residual);
    double operator_norm = ratio_or_zero(data_gradient_norm, data_norm);
    double last_gradient_norm = 0;
    int64_t iterations = 0;
    const auto report = [&](double reachable) -> healfft_solve_report {
      const bool converged = std::isfinite(gradient_norm) && gradient_norm <= std::max(goal, reachable);
      return {iterations, converged ? 1 : 0, ratio_or_zero(residual_norm, data_norm),
              ratio_or_zero(gradient_norm, data_gradient_norm)};
    };
    // Once the gradient is mere rounding noise, more iterations would only amplify it.
    const auto can_improve = [&] {
      return gradient_norm > std::max(goal, rounding * data_gradient_norm) &&
             gradient_norm > kNoiseMargin * rounding * operator_norm * residual_norm;
    };
    tell_monitor(item, report(0));
    while (iterations < options_.max_iterations && can_improve()) {
      combine(1, gradient, iterations == 0 ? 0 : std::pow(gradient_norm / last_gradient_norm, 2), direction);
      const double length = std::pow(gradient_norm / apply_to_direction(), 2);
      operator_norm = std::max(operator_norm, 1 / std::sqrt(length));
      combine(length, direction, 1, solution);
      combine_weighted(-length, image.values, 1, residual);
      residual_norm = norm(residual);
      last_gradient_norm = gradient_norm;
      gradient_norm = update_gradient(true);
      ++iterations;
      tell_monitor(item, report(0));
    }
    const bool was_cut_short = can_improve();

    // The updated residual drifts from the true one, and the report must not.
    if (iterations > 0) {
      gradient_norm = restart(map);
      residual_norm = norm(residual);
    }
    // The rounding of a large solution's image excuses only a gradient that the iterations had finished with.
    const double image_bound = was_cut_short ? 0 : operator_norm * norm(solution);
    const double noise = kNoiseMargin * rounding * operator_norm * std::max(data_norm, image_bound);
    if (!std::isfinite(gradient_norm)) combine(std::numeric_limits<double>::quiet_NaN(), gradient, 0, solution);
    plan_.vectors().copy(stream_, scaled(view(solution), SolverTable::kToResult), AlmViews::of(alm), 1);
    return report(noise);
  }

 private:
  void scale_operator() {
    const PlanSpec& spec = plan_.spec();
    const bool each = call_.l_factors != nullptr && (call_.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0;
    std::vector<double> beam(each ? SolverScales::table_size(spec) : spec.lmax + 1, 1);
    if (call_.l_factors != nullptr) {
      plan_.backend().copy_and_wait(stream_, beam.data(), call_.l_factors, beam.size() * sizeof(double));
    }
    int64_t pixels = map_shape_.component_elements;
    for (const Hole& hole : plan_.geometry().grid().holes) pixels -= hole.end - hole.first;
    std::vector<long double> squares(map_shape_.components, pixels);
    for (int32_t i = 0; i < map_shape_.components && call_.pixel_factors != nullptr; ++i) {
      squares[i] = sum_squares(
          {.values = weights_of(i), .size = map_shape_.component_elements, .holes = plan_.geometry().holes()});
    }
    scales_.set_operator(beam, squares, call_.pixel_factors != nullptr, options_);
  }

  void scale_data(RealArray map) {
    data_factor_ = normalising_factor(std::sqrt(weighted_squares(map, reads_unseen_as_zero())));
    scales_.set_data_factor(data_factor_);
    plan_.backend().copy_and_wait(stream_, tables, scales_.tables().data(), scales_.tables().size_bytes());
  }

  void tell_monitor(int64_t item, const healfft_solve_report& so_far) const {
    if (options_.monitor == nullptr || options_.monitor(options_.monitor_context, item, &so_far) == 0) return;
    fail(HEALFFT_ERROR_INTERRUPTED, "the monitor stopped item {} after {} iterations", item, so_far.iterations);
  }

  bool reads_unseen_as_zero() const { return (call_.flags & HEALFFT_ZERO_UNSEEN) != 0; }

  RealArray weights_of(int32_t component) const { return map_view(plan_, {}, call_).factors[component]; }

  WeightedVector weighted(RealArray map, int32_t component, bool zero_unseen) const {
    const int64_t size = map_shape_.component_reals();
    const RealArray weights = call_.pixel_factors == nullptr ? RealArray{} : weights_of(component);
    return {
        map + component * size,  size, weights, scales_.weight_factor(), map_shape_.reals_per_element - 1, zero_unseen,
        plan_.geometry().holes()};
  }

  MapView plain_view(const WeightedVector& map) const {
    healfft_call plain{};
    plain.points = call_.points;
    return map_view(plan_, {map.values.data}, plain);
  }

  AlmView view(const WeightedVector& vector, bool accumulate = false) const {
    return coefficient_vector_view(plan_, vector.values.data, accumulate);
  }

  AlmViews scaled(const AlmView& alm, SolverTable table) const {
    const double* factors = tables + static_cast<int64_t>(table) * SolverScales::table_size(plan_.spec());
    return AlmViews::of(with_l_factors(plan_, alm, factors, HEALFFT_L_FACTORS_PER_COMPONENT));
  }

  void combine(double x_factor, const WeightedVector& x, double y_factor, const WeightedVector& y) const {
    plan_.vectors().combine(stream_, x_factor, x, y_factor, y.values);
  }

  void combine_weighted(double factor, RealArray map, double y_factor, const WeightedVector& y,
                        bool zero_unseen = false) const {
    for (int32_t i = 0; i < map_shape_.components; ++i) {
      combine(factor, weighted(map, i, zero_unseen), y_factor, {y.values + i * map_shape_.component_reals()});
    }
  }

  long double sum_squares(const WeightedVector& vector) {
    return with_real(plan_.spec().arithmetic(), [&]<class Real>(Real /*zero*/) {
      using Row = Squares<Real>;
      const SumSquares<Real> reduction{vector, static_cast<Row*>(sums), 1};
      plan_.vectors().kernels().run(stream_, reduction);
      plan_.backend().copy_and_wait(stream_, host_sums_.data(), sums, reduction.rows() * sizeof(Row));
      constexpr long double kScale = Row::kScale;
      long double total = 0;
      for (const Row& row : std::span(reinterpret_cast<const Row*>(host_sums_.data()), reduction.rows())) {
        total += row.tiny / (kScale * kScale) + row.ordinary + row.huge * (kScale * kScale);
      }
      return total;
    });
  }

  long double weighted_squares(RealArray map, bool zero_unseen) {
    long double sum = 0;
    for (int32_t i = 0; i < map_shape_.components; ++i) sum += sum_squares(weighted(map, i, zero_unseen));
    return sum;
  }

  double norm(const WeightedVector& vector) { return static_cast<double>(std::sqrt(sum_squares(vector))); }

  // residual = b
  void load_data(RealArray map) const { combine_weighted(data_factor_, map, 0, residual, reads_unseen_as_zero()); }

  // image = A vector, but for the weights.
  void synthesize(const WeightedVector& vector) const {
    plan_.synthesize(pass, call_, scaled(view(vector), SolverTable::kGain), plain_view(image));
  }

  // Leaves the direction's image, and returns the norm of A direction and E direction together. Spoils the gradient.
  double apply_to_direction() {
    synthesize(direction);
    long double squares = weighted_squares(image.values, false);
    if (options_.damping > 0) {
      plan_.vectors().copy(stream_, scaled(view(direction), SolverTable::kDamping), AlmViews::of(view(gradient)), 1);
      squares += sum_squares(gradient);
    }
    return static_cast<double>(std::sqrt(squares));
  }

  // Takes the residual and the gradient afresh from the solution; returns the gradient's norm.
  double restart(RealArray map) {
    load_data(map);
    synthesize(solution);
    combine_weighted(-1, image.values, 1, residual);
    return update_gradient(true);
  }

  // gradient = A^T residual - E^2 solution; returns its norm.
  double update_gradient(bool has_solution) {
    const bool has_weights = call_.pixel_factors != nullptr;
    if (has_weights) combine_weighted(1, residual.values, 0, image);
    plan_.synthesize_adjoint(pass, call_, plain_view(has_weights ? image : residual),
                             scaled(view(gradient), SolverTable::kGain));
    if (has_solution && options_.damping > 0) {
      plan_.vectors().copy(stream_, scaled(view(solution), SolverTable::kMinusDampingSquared),
                           AlmViews::of(view(gradient, true)), 1);
    }
    return norm(gradient);
  }

  const TwoStagePlan& plan_;
  healfft_stream stream_;
  const healfft_call& call_;
  const healfft_solve_options& options_;
  ItemShape map_shape_;
  SolverScales scales_;
  std::vector<std::byte> host_sums_;
  double data_factor_ = 1;
};

}  // namespace

size_t solve_workspace_bytes(const TwoStagePlan& plan, const healfft_call& call) {
  if (call.batch == 0) return 0;
  Carver carver;
  const SolverArrays sizing(plan, nullptr, call, carver);
  return carver.bytes();
}

void solve(const TwoStagePlan& plan, healfft_stream stream, const void* map, void* alm, const healfft_call& call,
           const healfft_solve_options& options, int64_t first_item, healfft_solve_report* reports) {
  const BorrowedWorkspace workspace(plan.backend(), stream, call, solve_workspace_bytes(plan, call));
  Carver carver(workspace.memory());
  Solver solver(plan, stream, call, options, carver);

  const Fields maps = batch_fields(plan, plan.call_shapes(call).map, {map, call.in_stride});
  const AlmView coefficients = alm_view(plan, {alm, call.out_stride}, {});
  for (int64_t item = 0; item < call.batch; ++item) {
    const healfft_solve_report report =
        solver.solve(first_item + item, maps.from_item(item).array, coefficients.from_item(item));
    if (reports != nullptr) reports[first_item + item] = report;
  }
  plan.backend().wait(stream);
}

}  // namespace healfft::core
