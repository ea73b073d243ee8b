// Plan-time sweeps that fill a Recurrence's tables.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable/base/double_double.hpp"
#include "kernels/portable/base/sweep.hpp"
#include "kernels/portable/legendre/recurrence.hpp"

namespace healfft::core {

// Both families obey  t f[k] = coupling[k] f[k+1] + centre[k] f[k] + coupling[k-1] f[k-1].
// Writing f = scale p, with scale[k+1] = scale[k-1] coupling[k-1] / coupling[k], makes the last factor one.
class ExactSteps {
 public:
  struct Factors {
    DoubleDouble slope;
    DoubleDouble intercept;
    DoubleDouble scale;
  };

  HEALFFT_HD explicit ExactSteps(const Series& series) : series_(series), behind_(ratio(1, series.first_slope)) {}

  HEALFFT_HD Factors next() {
    const Terms here = terms();
    ++step_;
    const DoubleDouble scale = scale_;
    const DoubleDouble slope = scale / behind_;
    scale_ = behind_ / here.coupling;
    behind_ = scale * here.coupling;
    return {slope, DoubleDouble{} - slope * here.centre, scale};
  }

 private:
  struct Terms {
    DoubleDouble coupling;
    DoubleDouble centre;
  };

  static HEALFFT_HD DoubleDouble ratio(double numerator, double denominator) {
    return DoubleDouble{numerator} / DoubleDouble{denominator};
  }

  static HEALFFT_HD DoubleDouble epsilon_squared(double l, double m) { return ratio(l * l - m * m, 4 * l * l - 1); }

  HEALFFT_HD Terms terms() const {
    const double m = series_.m;
    const double n = series_.n;
    if (series_.n == 0) {
      const double l = m + 1 + 2 * step_;
      const DoubleDouble middle = epsilon_squared(l + 1, m);
      return {square_root(middle * epsilon_squared(l + 2, m)), epsilon_squared(l, m) + middle};
    }
    const double l = series_.first_degree + step_ + 1;
    return {square_root(epsilon_squared(l, m) * ratio(l * l - n * n, l * l)), ratio(m * n, l * (l - 1))};
  }

  Series series_;
  int32_t step_ = 0;
  DoubleDouble scale_{1};
  DoubleDouble behind_;  // scale[k-1] coupling[k-1], which equals scale[k+1] coupling[k]
};

// Rounds a sequence so that its errors cancel. At low m and high degree an intercept changes by less than its last bit
// over thousands of steps, and plain rounding would repeat one error in all of them.
template <class Real>
class CarriedRounding {
 public:
  HEALFFT_HD Real operator()(DoubleDouble exact) {
    const DoubleDouble wanted = exact + DoubleDouble{carry_};
    const auto rounded = static_cast<Real>(wanted.high);
    carry_ = (wanted.high - rounded) + wanted.low;
    return rounded;
  }

 private:
  double carry_ = 0;
};

// The start states need the doubles, so it fills those in either arithmetic.
struct FillRecurrenceSteps {
  Recurrence recurrence;
  RowTasks<32> rows;  // one row, of all series

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    rows.for_each(team, task, rows.length, [&](int32_t index) {
      const Series series = recurrence.series[index];
      ExactSteps steps(series);
      const RecurrenceReals<double>& doubles = recurrence.doubles;
      const RecurrenceReals<float>& floats = recurrence.floats;
      const DoubleDouble sign{series.n == 0 ? -1.0 : 1.0};
      CarriedRounding<double> round_double[2];
      CarriedRounding<float> round_float[3];
      for (int64_t at = series.first_step; at < series.first_step + int64_t{series.chunks} * kChunkSteps; ++at) {
        const auto [slope, intercept, scale] = steps.next();
        doubles.slope[at] = slope.high;
        doubles.intercept[at] = round_double[0](intercept);
        doubles.polar_intercept[at] = round_double[1](slope + intercept);
        doubles.scale[at] = scale.high;
        if (floats.slope == nullptr) continue;
        floats.intercept[at] = round_float[0](sign * intercept - DoubleDouble{2});
        floats.polar_intercept[at] = round_float[1](slope + intercept - DoubleDouble{2});
        floats.slope[at] = round_float[2](slope);
        floats.scale[at] = static_cast<float>(scale.high);
      }
    });
  }
};

// p[0] = sign 2^log2_size sin(theta/2)^|m-n| cos(theta/2)^|m+n|. Logarithms keep it from underflowing.
struct SeriesSeed {
  DoubleDouble log2_size;
  double sign;
};

struct NodeLogs {
  DoubleDouble log2_sin_half;
  DoubleDouble log2_cos_half;
};

// Finds, for each series and node, the first chunk in which |p| passes kNegligible, and the state on entering it.
struct FindRecurrenceStarts {
  static constexpr int32_t kLog2Negligible = -66;
  static constexpr double kNegligible = 0x1p-66;
  static constexpr double kNegligibleInSingle = 0x1p-33;  // so that a start state is a normal float
  // A value is held as v 2^(-kLevelBits depth). A chunk grows it by less than 2^256 at any lmax that a plan accepts,
  // so v never overflows, and a start state is a normal double.
  static constexpr int32_t kLevelBits = 256;
  static constexpr double kLevel = 0x1p-256;
  static constexpr int32_t kTogether = kNodeGroup;  // independent chains hide the latency of each

  Recurrence recurrence;
  const SeriesSeed* seeds;
  const NodeLogs* logs;
  RowTasks<32> rows;  // series by groups of nodes

  Tasks tasks() const { return {rows.count()}; }

  template <class Team>
  HEALFFT_HD void operator()(Team team, int32_t task, int32_t /*field*/) const {
    const Series series = recurrence.series[rows.row(task)];
    const SeriesSeed seed = seeds[rows.row(task)];
    rows.for_each(team, task, ceil_div(series.nodes, kTogether),
                  [&](int32_t group) { walk(series, seed, group * kTogether); });
  }

 private:
  HEALFFT_HD double first_value(const Series& series, const SeriesSeed& seed, int32_t node, int32_t& depth) const {
    const DoubleDouble log2 = seed.log2_size +
                              DoubleDouble{std::fabs(1.0 * series.m - series.n)} * logs[node].log2_sin_half +
                              DoubleDouble{std::fabs(1.0 * series.m + series.n)} * logs[node].log2_cos_half;
    const auto whole = static_cast<int32_t>(log2.high);
    depth = greater(0, (kLog2Negligible - whole) / kLevelBits);
    return seed.sign * std::ldexp(std::exp2((log2.high - whole) + log2.low), whole + kLevelBits * depth);
  }

  HEALFFT_HD bool is_single() const { return recurrence.floats.start_state != nullptr; }

  HEALFFT_HD void store_state(const Series& series, int32_t node, StartState<double> state) const {
    if (is_single()) {
      const double difference = state.value + (recurrence.alternates_at(node) ? state.before : -state.before);
      recurrence.floats.start_state[series.first_state + node] = {static_cast<float>(difference),
                                                                  static_cast<float>(state.value)};
    } else {
      recurrence.doubles.start_state[series.first_state + node] = state;
    }
  }

  HEALFFT_HD void walk(const Series& series, const SeriesSeed& seed, int32_t first_node) const {
    const double* slope = recurrence.doubles.slope + series.first_step;
    const double* intercept =
        (first_node < recurrence.first_polar_node ? recurrence.doubles.intercept : recurrence.doubles.polar_intercept) +
        series.first_step;
    uint16_t* start_chunk = recurrence.start_chunk + series.first_state + first_node;
    const double negligible = is_single() ? kNegligibleInSingle : kNegligible;

    // A node that has started, or that does not exist, is held at zero.
    double t[kTogether] = {};
    double before[kTogether] = {};
    double value[kTogether] = {};
    int32_t depth[kTogether] = {};
    int32_t waiting = lesser(kTogether, series.nodes - first_node);
    for (int32_t i = 0; i < waiting; ++i) {
      t[i] = recurrence.doubles.nodes[first_node + i].t;
      value[i] = first_value(series, seed, first_node + i, depth[i]);
      start_chunk[i] = kNeverStarts;
      store_state(series, first_node + i, {});
    }

    for (int32_t chunk = 0; chunk < series.chunks && waiting > 0; ++chunk) {
      StartState<double> entry[kTogether];
      for (int32_t i = 0; i < kTogether; ++i) entry[i] = {before[i], value[i]};
      for (int32_t step = chunk * kChunkSteps; step < (chunk + 1) * kChunkSteps; step += 2) {
        for (int32_t i = 0; i < kTogether; ++i) {
          before[i] = (slope[step] * t[i] + intercept[step]) * value[i] - before[i];
          value[i] = (slope[step + 1] * t[i] + intercept[step + 1]) * before[i] - value[i];
        }
      }
      for (int32_t i = 0; i < kTogether; ++i) {
        const int32_t entry_depth = depth[i];
        for (; depth[i] > 0 && std::fabs(value[i]) > kNegligible; --depth[i]) {
          before[i] *= kLevel;
          value[i] *= kLevel;
        }
        if (depth[i] > 0 || greater(std::fabs(before[i]), std::fabs(value[i])) <= negligible) continue;
        const double unit = std::ldexp(1.0, -kLevelBits * entry_depth);
        start_chunk[i] = static_cast<uint16_t>(chunk);
        store_state(series, first_node + i, {unit * entry[i].before, unit * entry[i].value});
        before[i] = value[i] = 0;
        --waiting;
      }
    }
  }
};

}  // namespace healfft::core
