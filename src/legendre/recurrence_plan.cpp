#include "src/legendre/recurrence_plan.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "kernels/portable/legendre/kernel_set.hpp"
#include "src/legendre/order_groups.hpp"

namespace healfft::core {
namespace {

DoubleDouble split(long double value) {
  const auto high = static_cast<double>(value);
  return {high, static_cast<double>(value - high)};
}

// Nodes are stiff within this many radians of the pole or the equator. At a lower lmax, the equator meets the error
// bound as it is, and its tile is much of the work.
constexpr long double kStiffAngle = 1.0L / 32;
constexpr int32_t kLeastStiffDegreeAtEquator = 1024;

// The smooth solution of g(x) g(x + 1) = x, to 2e-5.
double smooth_root(double x) {
  double product = 1;
  for (; x < 64; x += 2) product *= x / (x + 1);  // NOLINT(bugprone-float-loop-counter): x is a multiple of 1/4
  return product * std::sqrt(x - 0.5);
}

// Neighbouring slopes multiply to 1 / coupling^2. This starts the solution that does not alternate.
double smooth_first_slope(double m, double n) {
  if (n == 0) {
    const double root = smooth_root(m / 2 + 1.25);
    return (2 * m + 3) * root * root / (smooth_root(1) * smooth_root(1.5) * smooth_root(m + 1) * smooth_root(m + 1.5));
  }
  const double l = std::max(m, std::abs(n)) + 1;
  const double root = smooth_root(l);
  return (2 * l - 1) * root * root /
         (smooth_root(l - m) * smooth_root(l + m) * smooth_root(l - n) * smooth_root(l + n));
}

// The first node whose spin fields come from the Wigner family.
int32_t first_wigner_node(const PlanSpec& spec, const std::vector<Latitude>& nodes) {
  if (!has_bands(std::abs(spec.spin), spec.arithmetic())) return 0;
  const double least_sine = least_banded_sine(std::abs(spec.spin));
  const auto banded = [&](const Latitude& node) { return spec.spin == 0 || node.sine() >= least_sine; };
  return static_cast<int32_t>(std::partition_point(nodes.begin(), nodes.end(), banded) - nodes.begin());
}

// Only orders from 4 up are divided by the sine. Beside a pole they are negligible, and the quotient could overflow.
double cosecant_for_members(const PlanSpec& spec, const Latitude& node) {
  const long double least_turning_order = spec.arithmetic() == Precision::kFloat ? 0x1p-8L : 0x1p-16L;
  return (spec.lmax + 1) * node.sine() < least_turning_order ? 0 : static_cast<double>(1 / node.sine());
}

// Collects a family's nodes and series, then has the back end fill its tables.
class RecurrenceBuilder {
 public:
  RecurrenceBuilder(const PlanSpec& spec, const TransferPlan& transfer, int32_t first_node, int32_t sequences)
      : lmax_(spec.lmax),
        arithmetic_(spec.arithmetic()),
        latitudes_(transfer.nodes.begin() + first_node, transfer.nodes.end()),
        node_columns_(transfer.node_columns.begin() + first_node, transfer.node_columns.end()) {
    const int32_t equatorial = count_nodes([](const Latitude& node) { return 2 * node.cosine * node.cosine <= 1; });
    plan_.first_node = first_node;
    plan_.tables.sequences = sequences;
    plan_.tables.node_count = static_cast<int32_t>(latitudes_.size());
    plan_.tables.first_polar_node = (equatorial + kNodeGroup / 2) / kNodeGroup * kNodeGroup;
    if (sequences == 1 && lmax_ >= kLeastStiffDegreeAtEquator)
      plan_.tables.first_easy_node = count_nodes([](const Latitude& node) { return node.cosine < kStiffAngle; });
    plan_.tables.end_easy_node = count_nodes([](const Latitude& node) { return node.sine() >= kStiffAngle; });
    for (int32_t i = 1; i <= 2 * spec.lmax; ++i) {
      log2_factorials_.push_back(log2_factorials_.back() + split(std::log2(static_cast<long double>(i))));
    }
  }

  const std::vector<Series>& series() const { return series_; }
  const std::vector<Node<double>>& nodes() const { return nodes_; }

  // describe(latitude, whether it takes the polar form, its index) gives a Node.
  template <class Describe>
  void add_nodes(Describe describe) {
    for (int32_t i = 0; i < plan_.tables.node_count; ++i) {
      const Latitude& latitude = latitudes_[i];
      nodes_.push_back(describe(latitude, i >= plan_.tables.first_polar_node, i));
      logs_.push_back({split(std::log2(latitude.versine / 2) / 2), split(std::log2(1 - latitude.versine / 2) / 2)});
    }
  }

  // Before the series that serves it. `distance` is from that series' m.
  void add_column(int32_t distance) {
    const auto column = static_cast<int32_t>(members_.size());
    const auto reached = [&](int32_t columns) { return column < columns; };
    const auto nodes =
        std::partition_point(node_columns_.begin(), node_columns_.end(), reached) - node_columns_.begin();
    members_.push_back({static_cast<int32_t>(series_.size()), distance, static_cast<int32_t>(nodes)});
  }

  // The series starts at sqrt(gain) times the normalised d^l_mn of the lowest l.
  void add_series(const OrderGroup& group, int32_t n, long double gain) {
    const int32_t m = group.m;
    const int32_t nodes = members_[group.first_column].nodes;
    const int32_t chunks = ceil_div(group.steps, kChunkSteps);
    const int32_t l = std::max(m, std::abs(n));
    series_.push_back(
        {steps_, states_, smooth_first_slope(m, n), m, n, l, chunks, nodes, group.first_column, group.members});
    steps_ += int64_t{chunks} * kChunkSteps;
    states_ += round_up(nodes, kNodeGroup);
    plan_.most_steps = std::max(plan_.most_steps, chunks * kChunkSteps);
    plan_.tables.most_members = std::max(plan_.tables.most_members, group.members);
    plan_.node_steps += estimate_node_steps(series_.back());
    plan_.member_steps += group.members * estimate_node_steps(series_.back());
    plan_.first_step.push_back(steps_);

    const DoubleDouble log2_square = split(std::log2(gain * (2 * l + 1) / (4 * std::numbers::pi_v<long double>))) +
                                     log2_factorials_[size_t{2} * l] - log2_factorials_[std::abs(m - n)] -
                                     log2_factorials_[std::abs(m + n)];
    seeds_.push_back({DoubleDouble{0.5} * log2_square, m > n ? parity_sign(m - n) : 1.0});
  }

  RecurrencePlan finish(const LegendreKernels& kernels, Backend& backend) {
    Recurrence& tables = plan_.tables;
    tables.series = backend.upload(series_);
    tables.members = backend.upload(members_);
    plan_.first_series.clear();
    for (const Member& member : members_) plan_.first_series.push_back(member.series);
    plan_.first_series.push_back(static_cast<int32_t>(series_.size()));
    tables.start_chunk = backend.allocate<uint16_t>(states_);
    const bool is_single = arithmetic_ == Precision::kFloat;
    const auto planning_nodes = backend.upload_owned(is_single ? nodes_ : std::vector<Node<double>>{});
    const auto planning_steps = backend.allocate_owned<double>(is_single ? 4 * steps_ : 0);
    if (is_single) {
      tables.doubles = lay_out<double>(planning_nodes.get(), planning_steps.get(), nullptr);
      tables.floats = allocate_reals(single_nodes(), backend);
    } else {
      tables.doubles = allocate_reals(nodes_, backend);
    }
    const auto count = static_cast<int32_t>(series_.size());
    tables.series_count = count;
    const auto seeds = backend.upload_owned(seeds_);
    const auto logs = backend.upload_owned(logs_);
    const int32_t node_groups = ceil_div(tables.node_count, FindRecurrenceStarts::kTogether);
    kernels.run(backend.planning_stream(), FillRecurrenceSteps{tables, {1, count}});
    kernels.run(backend.planning_stream(), FindRecurrenceStarts{tables, seeds.get(), logs.get(), {count, node_groups}});
    backend.wait(backend.planning_stream());
    if (is_single) tables.doubles = {};
    return std::move(plan_);
  }

 private:
  template <class Real>
  RecurrenceReals<Real> lay_out(const Node<Real>* nodes, Real* steps, StartState<Real>* states) const {
    return {nodes, steps, steps + steps_, steps + 2 * steps_, steps + 3 * steps_, states};
  }

  template <class Real>
  RecurrenceReals<Real> allocate_reals(const std::vector<Node<Real>>& nodes, Backend& backend) const {
    return lay_out(backend.upload(nodes), backend.allocate<Real>(4 * steps_),
                   backend.allocate<StartState<Real>>(states_));
  }

  std::vector<Node<float>> single_nodes() const {
    std::vector<Node<float>> rounded;
    for (const Node<double>& node : nodes_) {
      const bool alternates = plan_.tables.alternates_at(static_cast<int32_t>(rounded.size()));
      rounded.push_back({static_cast<float>(alternates ? -node.t : node.t), static_cast<float>(node.odd_factor),
                         static_cast<float>(node.spin_factor), static_cast<float>(node.cosecant)});
    }
    return rounded;
  }

  // From the equator on, for as long as they hold.
  template <class Holds>
  int32_t count_nodes(Holds holds) const {
    return static_cast<int32_t>(std::ranges::partition_point(latitudes_, holds) - latitudes_.begin());
  }

  // A node starts near the degree m / sin(theta).
  int64_t estimate_node_steps(const Series& series) const {
    constexpr int32_t kSamples = 16;
    if (series.nodes == 0) return 0;
    double degrees = 0;
    for (int32_t i = 0; i < kSamples; ++i) {
      const auto sine = static_cast<double>(latitudes_[(2 * i + 1) * series.nodes / (2 * kSamples)].sine());
      degrees += std::max(0.0, lmax_ + 1 - series.m / sine);
    }
    return static_cast<int64_t>(degrees / kSamples * series.nodes / (series.n == 0 ? 2 : 1));
  }

  int32_t lmax_;
  Precision arithmetic_;
  std::vector<Latitude> latitudes_;
  std::vector<int32_t> node_columns_;
  std::vector<DoubleDouble> log2_factorials_{DoubleDouble{}};
  std::vector<Node<double>> nodes_;
  std::vector<NodeLogs> logs_;
  std::vector<Member> members_;
  std::vector<Series> series_;
  std::vector<SeriesSeed> seeds_;
  int64_t steps_ = 0;
  int64_t states_ = 0;
  RecurrencePlan plan_;
};

// As far as a pack window can reach past lmax, in a series whose steps are rounded up to whole chunks.
OrderLadder upload_ladder(const PlanSpec& spec, Backend& backend) {
  const int32_t degrees = spec.lmax + 2 * kChunkSteps + 4 * kWidestPackMargin;
  std::vector<double> root_products{0};
  std::vector<double> inverse_roots{0};
  for (int64_t n = 1; n <= int64_t{2} * degrees; ++n)
    root_products.push_back(std::sqrt(static_cast<double>(n * (n - 1))));
  for (int64_t k = 1; k <= degrees; ++k) inverse_roots.push_back(static_cast<double>(1 / std::sqrt(4.0L * k * k - 1)));
  return {backend.upload_reals(root_products, spec.arithmetic()),
          backend.upload_reals(inverse_roots, spec.arithmetic())};
}

}  // namespace

RecurrencePlan plan_scalar_recurrence(const PlanSpec& spec, const Geometry& geometry, const TransferPlan& transfer,
                                      const LegendreKernels& kernels, Backend& backend) {
  const int32_t spin = std::abs(spec.spin);
  if (!has_bands(spin, spec.arithmetic())) return {};

  const int32_t first_wigner = first_wigner_node(spec, transfer.nodes);
  RecurrenceBuilder builder(spec, transfer, 0, 1);
  builder.add_nodes([&](const Latitude& node, bool polar, int32_t index) {
    const long double sine_squared = node.versine * (1 + node.cosine);
    const long double divisor = std::pow(node.sine(), spin);
    return Node<double>{static_cast<double>(polar ? -sine_squared : node.cosine * node.cosine),
                        static_cast<double>(node.cosine), index < first_wigner ? static_cast<double>(1 / divisor) : 0.0,
                        cosecant_for_members(spec, node)};
  });
  const std::vector<int32_t>& orders = geometry.order_list();
  int32_t greatest_distance = 0;
  for (const OrderGroup& group : group_orders(spec, orders)) {
    for (int32_t i = 0; i < group.members; ++i) {
      const int32_t distance = std::abs(orders[group.first_column + i] - group.m);
      greatest_distance = std::max(greatest_distance, distance);
      builder.add_column(distance);
    }
    builder.add_series(group, 0, 2 * group.m + 3);  // p[0] = lambda(m + 1) / x = sqrt(2m + 3) lambda(m)
  }
  RecurrencePlan plan = builder.finish(kernels, backend);
  if (greatest_distance > 0) plan.ladder = upload_ladder(spec, backend);
  plan.blocks = plan_blocks(spec, transfer, plan.tables, builder.series(), builder.nodes(), kernels, backend);
  plan.node_steps -= plan.blocks.spared_steps;
  plan.member_steps -= plan.blocks.spared_member_steps;
  return plan;
}

RecurrencePlan plan_wigner_recurrence(const PlanSpec& spec, const Geometry& geometry, const TransferPlan& transfer,
                                      const LegendreKernels& kernels, Backend& backend) {
  const int32_t first_node = first_wigner_node(spec, transfer.nodes);
  if (first_node == static_cast<int32_t>(transfer.nodes.size())) return {};

  RecurrenceBuilder builder(spec, transfer, first_node, 2);
  builder.add_nodes([](const Latitude& node, bool polar, int32_t /*index*/) {
    return Node<double>{static_cast<double>(polar ? -node.versine : node.cosine), 1, 1};
  });
  for (int32_t column = 0; column < transfer.node_columns[first_node]; ++column) {
    const int32_t m = geometry.order_list()[column];
    builder.add_column(0);
    for (const int32_t n : {-spec.spin, spec.spin})
      builder.add_series({column, 1, m, spec.lmax + 1 - std::max(m, std::abs(n))}, n, 1);
  }
  return builder.finish(kernels, backend);
}

}  // namespace healfft::core
