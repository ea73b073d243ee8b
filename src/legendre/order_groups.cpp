#include "src/legendre/order_groups.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "kernels/portable/legendre/spin_bands.hpp"

namespace healfft::core {
namespace {

constexpr int32_t kKernelTracks = 4;  // that the fastest kernels take at once
constexpr int32_t kLeastSharingDegree = 256;

// How far from a series' own order a member may lie, if the lowest of them is m.
//
// A member is divided by sin(theta)^distance, which magnifies rounding, and m matters down to sin(theta) = m / lmax.
// A gain of lmax costs no more than the recurrence itself does. Single arithmetic has less to spare under its bound.
int32_t greatest_distance(const PlanSpec& spec, int32_t m) {
  if (m == 0) return 0;
  const double cosecant = static_cast<double>(spec.lmax) / m;
  const int32_t spin = std::abs(spec.spin);
  const double banded_cosecant = std::min(cosecant, 1 / least_banded_sine(spin));
  const double most_gain = spec.arithmetic() == Precision::kFloat ? std::max(spec.lmax / 8, 32) : spec.lmax;
  const auto is_safe = [&](int32_t distance) {
    return std::max(std::pow(cosecant, distance), std::pow(banded_cosecant, distance + spin)) <= most_gain;
  };
  return is_safe(2) ? 2 : (is_safe(1) ? 1 : 0);
}

// A group is what a plan holds of an aligned run of one, two or four orders. Its series depends on the run alone, so
// that a subset rounds as the whole plan does.
std::vector<OrderGroup> groups_of(const PlanSpec& spec, const std::vector<int32_t>& orders, int32_t longest_run) {
  const auto count = static_cast<int32_t>(orders.size());
  std::vector<OrderGroup> groups;
  for (int32_t first = 0; first < count; first += groups.back().members) {
    const int32_t lowest = orders[first];
    const int32_t run = std::min(longest_run, 1 << greatest_distance(spec, lowest / kKernelTracks * kKernelTracks));
    const int32_t limit = std::min(count, round_up(first + 1, kColumnGroup));
    int32_t end = first + 1;
    while (end < limit && orders[end] / run == lowest / run) ++end;
    const int32_t run_first = lowest / run * run;
    const int32_t run_last = std::min(run_first + run - 1, spec.mmax);
    const int32_t m = run_last - run_first >= 2 ? run_first + 1 : run_first;
    const int32_t highest_degree = spec.lmax + std::abs(spec.spin) + run_last - m;
    groups.push_back({first, end - first, m, (highest_degree - m) / 2 + 1});
  }
  return groups;
}

double total_steps(const std::vector<OrderGroup>& groups) {
  return std::accumulate(groups.begin(), groups.end(), 0.0,
                         [](double sum, const OrderGroup& group) { return sum + group.steps; });
}

}  // namespace

std::vector<int32_t> deciding_orders(const PlanSpec& spec, const std::vector<int32_t>& orders) {
  if (!spec.is_split) return orders;
  std::vector<int32_t> all(spec.mmax + 1);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// Just enough to fill the kernels; a batch fills them by itself.
int32_t most_members(const PlanSpec& spec) {
  const int64_t fields = std::min<int64_t>(spec.batch_hint, 2 * kKernelTracks) * spec.real_fields();
  return static_cast<int32_t>(kKernelTracks / std::gcd(fields, kKernelTracks));
}

std::vector<OrderGroup> group_orders(const PlanSpec& spec, const std::vector<int32_t>& orders) {
  const int32_t members = most_members(spec);
  // A step of a kernel costs much the same whether or not its tracks are all used.
  const auto pays = [&](const std::vector<int32_t>& some) {
    return total_steps(groups_of(spec, some, members)) * std::sqrt(members) < total_steps(groups_of(spec, some, 1));
  };
  const bool shares =
      spec.tuning.share_orders.value_or(spec.lmax >= kLeastSharingDegree && pays(deciding_orders(spec, orders)));
  return groups_of(spec, orders, shares ? members : 1);
}

}  // namespace healfft::core
