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
  SolverArrays(const SolverPlans& plans, const healfft_call& call, Carver& carver)
      : map_shape((plans.of_maps == nullptr ? plans.whole : *plans.of_maps).call_shapes(call).map) {
    const PlanSpec& spec = plans.whole.spec();
    if (plans.of_maps == nullptr) map_shape.component_elements = 0;
    for (WeightedVector* map : {&residual, &image}) {
      map->size = map_shape.reals();
      map->values = {carver.take(map->size * spec.real_bytes()), spec.precision};
    }
    for (WeightedVector* vector : {&solution, &gradient, &direction}) {
      vector->size = plans.of_coefficients == nullptr ? 0 : coefficient_vector_size(*plans.of_coefficients);
      vector->values = {carver.take(vector->size * real_bytes(spec.arithmetic())), spec.arithmetic()};
    }
    tables = carver.take<double>(SolverScales::table_size(spec) * static_cast<int64_t>(SolverTable::kCount));
    for (const int64_t size : {map_shape.component_elements, map_shape.component_reals(), image.size, solution.size}) {
      most_sums = std::max(most_sums, SumSquares<double>{{{}, size}}.rows());
    }
    sums = carver.take<Squares<double>>(most_sums);
  }

  ItemShape map_shape;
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
  Solver(const SolverPlans& plans, const Synthesis& synthesis, const SolveJob& job, Carver& carver)
      : SolverArrays(plans, job.call, carver),
        plans_(plans),
        synthesis_(synthesis),
        spec_(plans.whole.spec()),
        stream_(job.stream),
        call_(job.call),
        options_(job.options),
        scales_(spec_),
        host_sums_(most_sums * sizeof(Squares<double>)) {}

  healfft_solve_report solve(int64_t item, RealArray map, const AlmView& alm) {
    scale_operator();  // For each item, since ranks may cut a batch differently.
    scale_data(map);
    load_data(map);
    const double data_norm = norm(residual);
    double gradient_norm = update_gradient(false);
    const double data_gradient_norm = gradient_norm;
    if (options_.warm_start != 0 && data_gradient_norm != 0) {
      copy(alm, SolverTable::kFromResult, view(solution));
      gradient_norm = restart(map);
    } else {
      combine(0, gradient, 0, solution);
    }

    const double goal = options_.tolerance * data_gradient_norm;
    const double rounding = spec_.precision == Precision::kFloat ? std::numeric_limits<float>::epsilon()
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
    synthesis_.check_ranks();
    if (!std::isfinite(gradient_norm)) combine(std::numeric_limits<double>::quiet_NaN(), gradient, 0, solution);
    copy(view(solution), SolverTable::kToResult, alm);
    return report(noise);
  }

 private:
  void scale_operator() {
    const bool each = call_.l_factors != nullptr && (call_.flags & HEALFFT_L_FACTORS_PER_COMPONENT) != 0;
    std::vector<double> beam(each ? SolverScales::table_size(spec_) : spec_.lmax + 1, 1);
    if (call_.l_factors != nullptr) {
      plans_.whole.backend().copy_and_wait(stream_, beam.data(), call_.l_factors, beam.size() * sizeof(double));
    }
    int64_t pixels = plans_.whole.call_shapes(call_).map.component_elements;
    for (const Hole& hole : plans_.whole.geometry().grid().holes) pixels -= hole.end - hole.first;
    std::vector<long double> squares(map_shape.components, pixels);
    const bool any_weights = synthesis_.total_over_ranks(has_weights() ? 1 : 0) > 0;
    for (int32_t i = 0; i < map_shape.components && any_weights; ++i) {
      squares[i] = synthesis_.total_over_ranks(
          sum_squares({.values = weights_of(i), .size = map_shape.component_elements, .holes = holes()}));
    }
    scales_.set_operator(beam, squares, any_weights, options_);
  }

  void scale_data(RealArray map) {
    data_factor_ = normalising_factor(root_of_total(weighted_squares(map, reads_unseen_as_zero())));
    scales_.set_data_factor(data_factor_);
    plans_.whole.backend().copy_and_wait(stream_, tables, scales_.tables().data(), scales_.tables().size_bytes());
  }

  void tell_monitor(int64_t item, const healfft_solve_report& so_far) const {
    if (options_.monitor == nullptr || options_.monitor(options_.monitor_context, item, &so_far) == 0) return;
    fail(HEALFFT_ERROR_INTERRUPTED, "the monitor stopped item {} after {} iterations", item, so_far.iterations);
  }

  bool reads_unseen_as_zero() const { return (call_.flags & HEALFFT_ZERO_UNSEEN) != 0; }

  bool has_weights() const { return call_.pixel_factors != nullptr && plans_.of_maps != nullptr; }

  RealArray weights_of(int32_t component) const {
    return has_weights() ? map_view(*plans_.of_maps, {}, call_).factors[component] : RealArray{};
  }

  Holes holes() const { return plans_.of_maps == nullptr ? Holes{} : plans_.of_maps->geometry().holes(); }

  WeightedVector weighted(RealArray map, int32_t component, bool zero_unseen) const {
    const int64_t size = map_shape.component_reals();
    return {map + component * size,
            size,
            weights_of(component),
            scales_.weight_factor(),
            map_shape.reals_per_element - 1,
            zero_unseen,
            holes()};
  }

  MapView plain_view(const WeightedVector& map) const {
    healfft_call plain{};
    plain.points = call_.points;
    return plans_.of_maps == nullptr ? MapView{} : map_view(*plans_.of_maps, {map.values.data}, plain);
  }

  AlmView view(const WeightedVector& vector, bool accumulate = false) const {
    if (plans_.of_coefficients == nullptr) return {};
    return coefficient_vector_view(*plans_.of_coefficients, vector.values.data, accumulate);
  }

  AlmViews scaled(const AlmView& alm, SolverTable table) const {
    const double* factors = tables + static_cast<int64_t>(table) * SolverScales::table_size(spec_);
    return AlmViews::of(with_l_factors(plans_.whole, alm, factors, HEALFFT_L_FACTORS_PER_COMPONENT));
  }

  void copy(const AlmView& from, SolverTable table, const AlmView& to) const {
    if (plans_.of_coefficients != nullptr) plans_.vectors.copy(stream_, scaled(from, table), AlmViews::of(to), 1);
  }

  void combine(double x_factor, const WeightedVector& x, double y_factor, const WeightedVector& y) const {
    if (x.size > 0) plans_.vectors.combine(stream_, x_factor, x, y_factor, y.values);
  }

  void combine_weighted(double factor, RealArray map, double y_factor, const WeightedVector& y,
                        bool zero_unseen = false) const {
    for (int32_t i = 0; i < map_shape.components; ++i) {
      combine(factor, weighted(map, i, zero_unseen), y_factor, {y.values + i * map_shape.component_reals()});
    }
  }

  // Of this rank's part, like the next.
  long double sum_squares(const WeightedVector& vector) {
    if (vector.size == 0) return 0;
    return with_real(spec_.arithmetic(), [&]<class Real>(Real /*zero*/) {
      using Row = Squares<Real>;
      const SumSquares<Real> reduction{vector, static_cast<Row*>(sums), 1};
      plans_.vectors.kernels().run(stream_, reduction);
      plans_.whole.backend().copy_and_wait(stream_, host_sums_.data(), sums, reduction.rows() * sizeof(Row));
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
    for (int32_t i = 0; i < map_shape.components; ++i) sum += sum_squares(weighted(map, i, zero_unseen));
    return sum;
  }

  long double root_of_total(long double squares) const { return std::sqrt(synthesis_.total_over_ranks(squares)); }

  double norm(const WeightedVector& vector) { return static_cast<double>(root_of_total(sum_squares(vector))); }

  // residual = b
  void load_data(RealArray map) const { combine_weighted(data_factor_, map, 0, residual, reads_unseen_as_zero()); }

  // image = A vector, but for the weights.
  void synthesize(const WeightedVector& vector) const {
    synthesis_.apply(scaled(view(vector), SolverTable::kGain), plain_view(image));
  }

  // Leaves the direction's image, and returns the norm of A direction and E direction together. Spoils the gradient.
  double apply_to_direction() {
    synthesize(direction);
    long double squares = weighted_squares(image.values, false);
    if (options_.damping > 0) {
      copy(view(direction), SolverTable::kDamping, view(gradient));
      squares += sum_squares(gradient);
    }
    return static_cast<double>(root_of_total(squares));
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
    if (has_weights()) combine_weighted(1, residual.values, 0, image);
    synthesis_.apply_adjoint(plain_view(has_weights() ? image : residual), scaled(view(gradient), SolverTable::kGain));
    if (has_solution && options_.damping > 0) {
      copy(view(solution), SolverTable::kMinusDampingSquared, view(gradient, true));
    }
    return norm(gradient);
  }

  const SolverPlans& plans_;
  const Synthesis& synthesis_;
  const PlanSpec& spec_;
  healfft_stream stream_;
  const healfft_call& call_;
  const healfft_solve_options& options_;
  SolverScales scales_;
  std::vector<std::byte> host_sums_;
  double data_factor_ = 1;
};

class UnsplitSynthesis final : public Synthesis {
 public:
  UnsplitSynthesis(const TwoStagePlan& plan, healfft_stream stream, const healfft_call& call, Carver& carver)
      : plan_(plan), call_(call), pass_{plan, stream, 1, plan.take_arrays(call, 1, carver)} {}

  SolverPlans plans() const { return {plan_, plan_.vectors(), &plan_, &plan_}; }

  void apply(const AlmViews& alm, const MapView& maps) const override { plan_.synthesize(pass_, call_, alm, maps); }

  void apply_adjoint(const MapView& maps, const AlmViews& alm) const override {
    plan_.synthesize_adjoint(pass_, call_, maps, alm);
  }

 private:
  const TwoStagePlan& plan_;
  const healfft_call& call_;
  Pass pass_;
};

}  // namespace

void reserve_solver_arrays(const SolverPlans& plans, const healfft_call& call, Carver& carver) {
  const SolverArrays sizing(plans, call, carver);
}

void solve(const SolverPlans& plans, const Synthesis& synthesis, const SolveJob& job, Carver& carver) {
  const healfft_call& call = job.call;
  Solver solver(plans, synthesis, job, carver);
  Fields maps;
  if (plans.of_maps != nullptr) {
    maps = batch_fields(*plans.of_maps, plans.of_maps->call_shapes(call).map, {job.map, call.in_stride});
  }
  AlmView coefficients;
  if (plans.of_coefficients != nullptr) coefficients = alm_view(*plans.of_coefficients, {job.alm, call.out_stride}, {});
  for (int64_t item = 0; item < call.batch; ++item) {
    const healfft_solve_report report =
        solver.solve(job.first_item + item, maps.from_item(item).array, coefficients.from_item(item));
    if (job.reports != nullptr) job.reports[job.first_item + item] = report;
  }
  plans.whole.backend().wait(job.stream);
}

size_t solve_workspace_bytes(const TwoStagePlan& plan, const healfft_call& call) {
  if (call.batch == 0) return 0;
  Carver carver;
  reserve_solver_arrays(UnsplitSynthesis(plan, nullptr, call, carver).plans(), call, carver);
  return carver.bytes();
}

void solve(const TwoStagePlan& plan, const SolveJob& job) {
  const BorrowedWorkspace workspace(plan.backend(), job.stream, job.call, solve_workspace_bytes(plan, job.call));
  Carver carver(workspace.memory());
  const UnsplitSynthesis synthesis(plan, job.stream, job.call, carver);
  solve(synthesis.plans(), synthesis, job, carver);
}

}  // namespace healfft::core
