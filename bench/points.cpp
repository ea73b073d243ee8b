// Points, lensing and rotation within the plan's memory space: plain calls with a caller's workspace.
// Names read backend/points/size_tolerance[_options]/operator, such as cuda/points/n2048_l4096_1e-10_spin2/adjoint.
// There is a point for each pixel of that nside. Points in ring order are the baseline of the others.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks.hpp"
#include "support/device.hpp"
#include "support/harness.hpp"

namespace bench {
namespace {

constexpr double kPi = std::numbers::pi;

enum class Spread { kRingOrder, kRandomOrder, kOneSquareDegree };
enum class Operator { kSet, kSynthesis, kAdjoint };

struct Case {
  int32_t digits = 10;  // of the tolerance
  int32_t precision = HEALFFT_F64;
  int32_t field = HEALFFT_FIELD_REAL;
  int32_t spin = 0;
  Spread spread = Spread::kRingOrder;
};

int64_t nside_on(int32_t backend) { return backend == HEALFFT_BACKEND_CUDA ? 2048 : 512; }
int64_t lmax_on(int32_t backend) { return 2 * nside_on(backend); }

using Positions = std::vector<std::array<double, 2>>;

// Each pixel's centre, moved by up to about a pixel, as lensing would.
Positions jittered_centres(int64_t nside, std::mt19937_64& engine) {
  const double reach = 1 / static_cast<double>(nside);
  std::uniform_real_distribution<double> jitter(-reach, reach);
  Positions positions;
  positions.reserve(healfft::pixel_count(nside));
  for (int64_t number = 1; number < 4 * nside; ++number) {
    const healfft_ring ring = healfft::ring_info(nside, number);
    const double step = 2 * kPi / static_cast<double>(ring.pixel_count);
    const double stretch = 1 / std::sin(ring.theta);
    for (int64_t k = 0; k < ring.pixel_count; ++k) {
      const double theta = std::abs(ring.theta + jitter(engine));
      positions.push_back({std::min(theta, 2 * kPi - theta), ring.phi0 + step * k + stretch * jitter(engine)});
    }
  }
  return positions;
}

Positions make_positions(int64_t nside, Spread spread) {
  std::mt19937_64 engine(1);
  if (spread == Spread::kOneSquareDegree) {
    std::uniform_real_distribution<double> within(0, kPi / 180);
    Positions positions(healfft::pixel_count(nside));
    for (auto& position : positions) position = {1.5 + within(engine), 2 + within(engine)};
    return positions;
  }
  Positions positions = jittered_centres(nside, engine);
  if (spread == Spread::kRandomOrder) std::ranges::shuffle(positions, engine);
  return positions;
}

template <class T>
Buffer uploaded(int32_t backend, const std::vector<T>& values) {
  Buffer buffer(backend, values.size() * sizeof(T));
  copy(backend, buffer.data(), values.data(), buffer.size());
  start_backend(backend);  // Waits for the copy.
  return buffer;
}

// Making them takes seconds, so neighbouring benchmarks share the latest.
Buffer positions_on(int32_t backend, Spread spread) {
  static std::pair<int32_t, Spread> latest;
  static Positions positions;
  if (positions.empty() || latest != std::pair(backend, spread)) positions = make_positions(nside_on(backend), spread);
  latest = {backend, spread};
  return uploaded(backend, positions);
}

double* doubles(const Buffer& buffer) { return reinterpret_cast<double*>(buffer.data()); }

healfft_plan_desc with_options(healfft_plan_desc desc, int32_t backend, const Case& c) {
  desc.backend = backend;
  desc.precision = c.precision;
  desc.field = c.field;
  desc.spin = c.spin;
  return desc;
}

const TimedPlan& points_plan(int32_t backend, const Case& c) {
  return shared_plan(with_options(healfft_points_desc(lmax_on(backend), 1 / std::pow(10, c.digits)), backend, c));
}

Buffer random_alm(const healfft::Plan& plan) {
  return Buffer::random(plan.backend(), plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES), plan.desc().precision);
}

size_t value_bytes(const healfft::Plan& plan, const healfft::Points& points) {
  return plan.forward_in_count(points) * (plan.desc().precision == HEALFFT_F32 ? sizeof(float) : sizeof(double));
}

double plan_bytes(const healfft::Plan& plan) { return static_cast<double>(plan.query(HEALFFT_QUERY_PLAN_BYTES)); }

std::string options_of(const Case& c) {
  std::string name;
  if (c.spin != 0) name += c.field == HEALFFT_FIELD_TQU ? "_tqu" : "_spin" + std::to_string(c.spin);
  if (c.precision == HEALFFT_F32) name += "_f32";
  if (c.spread != Spread::kRingOrder) name += c.spread == Spread::kRandomOrder ? "_random" : "_cluster";
  return name;
}

std::string name_of(int32_t backend, const char* family, const Case& c) {
  return backend_name(backend) + "/" + family + "/n" + std::to_string(nside_on(backend)) + "_l" +
         std::to_string(lmax_on(backend)) + "_1e-" + std::to_string(c.digits) + options_of(c);
}

std::string name_of(int32_t backend, const Case& c, Operator op) {
  constexpr std::array kOperators{"/set", "/synthesis", "/adjoint"};
  return name_of(backend, "points", c) + kOperators.at(static_cast<size_t>(op));
}

// The set counts as input or output, so the overhead is the plan and the workspace alone.
Measurement measure_points(int32_t backend, const Case& c, Operator op) {
  const TimedPlan& timed = points_plan(backend, c);
  const healfft::Plan& plan = timed.plan;
  const healfft_stream stream = timed_stream(backend);
  const int64_t count = healfft::pixel_count(nside_on(backend));
  const Buffer positions = positions_on(backend, c.spread);
  const Buffer set(backend, plan.points_size(count));
  healfft::Points points = plan.create_points(count, stream, set.span());
  const Buffer workspace(
      backend, op == Operator::kSet ? plan.points_workspace_size(count) : plan.workspace_size({.points = &points}));
  Measurement result{.pixels = static_cast<double>(count),
                     .plan_seconds = timed.seconds,
                     .overhead_bytes = plan_bytes(plan) + static_cast<double>(workspace.size())};
  if (c.spread != Spread::kRingOrder) {
    result.baseline_seconds = measured_seconds(name_of(backend, {c.digits, c.precision, c.field, c.spin}, op));
  }

  if (op == Operator::kSet) {
    result.seconds = median_seconds(
        backend, [&] { points.set(stream, doubles(positions), nullptr, {.workspace = workspace.span()}); });
    points.check(stream);
    result.bytes = static_cast<double>(positions.size() + set.size());
    return result;
  }
  points.set(stream, doubles(positions));
  const bool to_points = op == Operator::kSynthesis;
  const Buffer in = to_points ? random_alm(plan) : Buffer::random(backend, value_bytes(plan, points), c.precision);
  const Buffer out(backend, to_points ? value_bytes(plan, points) : plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES));
  const healfft::Call call{.workspace = workspace.span(), .points = &points};
  result.seconds = median_seconds(backend, [&] {
    if (to_points) {
      plan.inverse(stream, in.data(), out.data(), call);
    } else {
      plan.inverse_adjoint(stream, in.data(), out.data(), call);
    }
  });
  out.require_written(c.precision);
  result.bytes = static_cast<double>(in.size() + set.size() + out.size());
  return result;
}

// With random coefficients, these give the size and the scale of the CMB's deflection: 3 arcminutes, over degrees.
std::vector<double> potential_factors(int64_t lmax) {
  std::vector<double> factors(lmax + 1);
  for (int64_t l = 1; l <= lmax; ++l) factors[l] = 1.4e-3 / static_cast<double>(l + 40) / std::sqrt(l * (l + 1));
  return factors;
}

// From the coefficients of the potential and of the sky to the lensed HEALPix maps.
Measurement measure_lensing(int32_t backend, const Case& c) {
  const TimedPlan& timed = points_plan(backend, c);
  const healfft::Plan& plan = timed.plan;
  const healfft::Plan gradient(with_options(healfft_sht_desc(nside_on(backend), lmax_on(backend)), backend,
                                            {.precision = c.precision, .field = HEALFFT_FIELD_GRADIENT, .spin = 1}));
  const healfft_stream stream = timed_stream(backend);
  const int64_t count = healfft::pixel_count(nside_on(backend));
  const Buffer potential = random_alm(gradient);
  const Buffer factors = uploaded(backend, potential_factors(lmax_on(backend)));
  gradient.almxfl(stream, potential.data(), doubles(factors), potential.data());
  const Buffer set(backend, plan.points_size(count));
  healfft::Points points = plan.create_points(count, stream, set.span());
  const Buffer alm = random_alm(plan);
  const Buffer maps(backend, value_bytes(plan, points));
  const Buffer workspace(backend,
                         std::max(gradient.lens_workspace_size(points), plan.workspace_size({.points = &points})));

  const double seconds = median_seconds(backend, [&] {
    gradient.lens_points(stream, potential.data(), points, {.workspace = workspace.span()});
    plan.inverse(stream, alm.data(), maps.data(), {.workspace = workspace.span(), .points = &points});
  });
  points.check(stream);
  maps.require_written(c.precision);
  return {
      .seconds = seconds,
      .pixels = static_cast<double>(count),
      .bytes = static_cast<double>(potential.size() + alm.size() + maps.size()),
      .plan_seconds = timed.seconds,
      .overhead_bytes = plan_bytes(plan) + plan_bytes(gradient) + static_cast<double>(workspace.size() + set.size())};
}

Measurement measure_rotation(int32_t backend, const Case& c) {
  const TimedPlan& timed = shared_plan(with_options(healfft_rotation_desc(lmax_on(backend)), backend, c));
  const healfft::Plan& plan = timed.plan;
  const Buffer in = random_alm(plan);
  const Buffer out(backend, in.size());
  const Buffer workspace(backend, plan.workspace_size());
  const double seconds = median_seconds(backend, [&] {
    plan.rotate_alm(timed_stream(backend), 0.3, 1.1, 2.5, in.data(), out.data(), {.workspace = workspace.span()});
  });
  out.require_written(c.precision);
  return {.seconds = seconds,
          .bytes = static_cast<double>(in.size() + out.size()),
          .plan_seconds = timed.seconds,
          .overhead_bytes = plan_bytes(plan) + static_cast<double>(workspace.size())};
}

}  // namespace

void add_point_benchmarks(int32_t backend) {
  for (const Spread spread : {Spread::kRingOrder, Spread::kRandomOrder, Spread::kOneSquareDegree}) {
    for (Case c : {Case{}, {.digits = 7}, {.spin = 2}, {.digits = 5, .precision = HEALFFT_F32}}) {
      c.spread = spread;
      for (const Operator op : {Operator::kSet, Operator::kSynthesis, Operator::kAdjoint}) {
        add_benchmark(name_of(backend, c, op), [=] { return measure_points(backend, c, op); });
      }
    }
  }
  for (const Case& c : {Case{7, HEALFFT_F64, HEALFFT_FIELD_TQU, 2}, {5, HEALFFT_F32, HEALFFT_FIELD_TQU, 2}}) {
    add_benchmark(name_of(backend, "lensing", c), [=] { return measure_lensing(backend, c); });
  }
  for (const Case& c : {Case{}, {.precision = HEALFFT_F32}, {.field = HEALFFT_FIELD_TQU, .spin = 2}}) {
    add_benchmark(backend_name(backend) + "/rotate_alm/l" + std::to_string(lmax_on(backend)) + options_of(c),
                  [=] { return measure_rotation(backend, c); });
  }
}

}  // namespace bench
