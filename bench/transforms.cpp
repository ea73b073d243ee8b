// Ring FFTs and SHTs within the plan's memory space: plain calls with a caller's workspace.
// Names read backend/transform/size[_options]/operator, such as cuda/sht/n2048_l4096_spin2/synthesis.
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks.hpp"
#include "support/device.hpp"
#include "support/harness.hpp"

namespace bench {
namespace {

// A grid of one of the named kinds.
struct NamedGrid {
  const char* name = nullptr;  // none: HEALPix
  int32_t kind = HEALFFT_GRID_LISTED;
  int64_t rings = 0;
  int64_t length = 0;
};

NamedGrid gauss(int64_t rings, int64_t length) { return {"gauss", HEALFFT_GRID_GAUSS_LEGENDRE, rings, length}; }
NamedGrid clenshaw_curtis(int64_t rings, int64_t length) { return {"cc", HEALFFT_GRID_CLENSHAW_CURTIS, rings, length}; }
NamedGrid octahedral(int64_t rings) { return {"octahedral", HEALFFT_GRID_OCTAHEDRAL, rings, 0}; }

struct Case {
  int32_t transform = HEALFFT_TRANSFORM_SHT;
  NamedGrid grid = {};
  int64_t nside = 2048;      // with a grid, that of its baseline
  int64_t lmax = 2 * nside;  // mmax of a ring FFT
  int32_t precision = HEALFFT_F64;
  int32_t field = HEALFFT_FIELD_REAL;
  int32_t spin = 0;
  int32_t ordering = HEALFFT_ORDER_RING;
  int32_t layout = HEALFFT_ALM_DEFAULT;
  int64_t batch = 1;
  int64_t iterations = 0;
  bool single = false;  // arithmetic
  bool band = false;    // a tenth of the rings, around the equator

  [[nodiscard]] bool is_healpix() const { return grid.name == nullptr; }
  [[nodiscard]] bool is_ring_fft() const { return transform == HEALFFT_TRANSFORM_RING_FFT; }
};

enum class Direction { kToMap, kFromMap };

std::vector<int64_t> band_rings(int64_t nside) {
  const int64_t each_side = nside / 5;
  std::vector<int64_t> rings(2 * each_side + 1);
  std::iota(rings.begin(), rings.end(), 2 * nside - each_side);
  return rings;
}

const TimedPlan& plan_for(int32_t backend, const Case& c) {
  healfft_plan_desc desc = c.is_ring_fft() ? healfft_ring_fft_desc(c.nside, c.lmax) : healfft_sht_desc(c.nside, c.lmax);
  desc.transform = c.transform;
  desc.backend = backend;
  desc.precision = c.precision;
  desc.arithmetic = c.single ? HEALFFT_ARITHMETIC_SINGLE : HEALFFT_ARITHMETIC_DOUBLE;
  desc.field = c.field;
  desc.spin = c.spin;
  desc.ordering = c.ordering;
  desc.alm_layout = c.layout;
  if (c.batch > 1) desc.batch_hint = c.batch;
  const std::vector<int64_t> rings = band_rings(c.nside);
  if (c.band) {
    desc.rings = rings.data();
    desc.ring_count = std::ssize(rings);
  }
  const healfft_grid grid = healfft_grid_of(c.grid.kind, c.grid.rings, c.grid.length);
  if (!c.is_healpix()) {
    desc.nside = 0;
    desc.grid = &grid;
  }
  return shared_plan(desc);
}

int64_t own_pixels(const healfft_plan_desc& desc) {
  if (desc.grid != nullptr) return healfft::grid_pixel_count(*desc.grid);
  int64_t pixels = desc.rings == nullptr ? healfft::pixel_count(desc.nside) : 0;
  for (int64_t i = 0; i < desc.ring_count; ++i) pixels += healfft::ring_info(desc.nside, desc.rings[i]).pixel_count;
  return pixels;
}

std::string size_and_options(const Case& c) {
  std::string name = c.is_healpix() ? "n" : c.grid.name;  // Apart, since GCC 12 warns wrongly about "n" + a temporary.
  name += std::to_string(c.is_healpix() ? c.nside : c.grid.rings);
  if (c.grid.length > 0) name.append("x").append(std::to_string(c.grid.length));
  name.append(c.is_ring_fft() ? "_m" : "_l").append(std::to_string(c.lmax));
  if (c.spin != 0) name += c.field == HEALFFT_FIELD_TQU ? "_tqu" : "_spin" + std::to_string(c.spin);
  if (c.ordering == HEALFFT_ORDER_NESTED) name += "_nested";
  if (c.ordering == HEALFFT_ORDER_XY) name += "_xy";
  if (c.layout == HEALFFT_ALM_DENSE) name += "_dense";
  if (c.band) name += "_band";
  if (c.iterations > 0) name += "_iter" + std::to_string(c.iterations);
  if (c.precision == HEALFFT_F32) name += c.single ? "_single" : "_f32";
  if (c.batch > 1) name += "_x" + std::to_string(c.batch);
  return name;
}

std::string name_of(int32_t backend, const Case& c, Direction direction) {
  const bool to_map = direction == Direction::kToMap;
  const char* transform = c.is_ring_fft()                        ? "/ring_fft/"
                          : c.transform == HEALFFT_TRANSFORM_SHT ? "/sht/"
                                                                 : "/legendre/";
  const char* op = to_map ? "/synthesis" : "/analysis";
  if (c.is_ring_fft()) op = to_map ? "/inverse" : "/forward";
  if (c.iterations > 0 && to_map) op = "/adjoint";
  return backend_name(backend) + transform + size_and_options(c) + op;
}

// For HEALPix, the scalar f64 transform of one map of this size. For a grid, the same transform on HEALPix.
Case baseline_of(Case c) {
  if (c.is_healpix()) return {.transform = c.transform, .nside = c.nside, .lmax = c.lmax};
  c.grid = {};
  return c;
}

Measurement measure(int32_t backend, const Case& c, Direction direction) {
  const bool to_map = direction == Direction::kToMap;
  const TimedPlan& timed = plan_for(backend, c);
  const healfft::Plan& plan = timed.plan;
  const auto batch_bytes = [&](bool map_side) {
    return static_cast<size_t>(c.batch *
                               plan.query(map_side ? HEALFFT_QUERY_FORWARD_IN_BYTES : HEALFFT_QUERY_FORWARD_OUT_BYTES));
  };
  const Buffer in = Buffer::random(backend, batch_bytes(!to_map), c.precision);
  const Buffer out(backend, batch_bytes(to_map));
  healfft::Call call{.batch = c.batch, .iterations = c.iterations};
  const Buffer workspace(backend, plan.workspace_size(call));
  call.workspace = workspace.span();

  const healfft_stream stream = timed_stream(backend);
  const double seconds = median_seconds(backend, [&] {
    if (!to_map) {
      plan.forward(stream, in.data(), out.data(), call);
    } else if (c.iterations > 0) {
      plan.forward_adjoint(stream, in.data(), out.data(), call);  // The one operator towards maps that iterates.
    } else {
      plan.inverse(stream, in.data(), out.data(), call);
    }
  });
  out.require_written(c.precision);

  const std::string baseline = name_of(backend, baseline_of(c), direction);
  return {
      .seconds = seconds,
      .pixels = static_cast<double>(c.batch * own_pixels(plan.desc())),
      .bytes = static_cast<double>(in.size() + out.size()),
      .flops = static_cast<double>(plan.query(HEALFFT_QUERY_FLOPS) * c.batch * (2 * c.iterations + 1)),
      .plan_seconds = timed.seconds,
      .overhead_bytes =
          static_cast<double>(plan.query(HEALFFT_QUERY_PLAN_BYTES)) + static_cast<double>(workspace.size()),
      .baseline_seconds = baseline == name_of(backend, c, direction) ? 0 : measured_seconds(baseline),
  };
}

void add_case(int32_t backend, const Case& c, const std::string& prefix = "") {
  for (const Direction direction : {Direction::kToMap, Direction::kFromMap}) {
    add_benchmark(prefix + name_of(backend, c, direction), [=] { return measure(backend, c, direction); });
  }
}

// The first plan in a process also loads the FFT library and the kernels. The CUDA context is timed apart.
void add_cold_planning(int32_t backend, const Case& c) {
  if (backend == HEALFFT_BACKEND_CUDA) {
    add_benchmark("cuda/cold/context",
                  [=] { return Measurement{.seconds = wall_seconds([=] { start_backend(backend); })}; });
  }
  add_benchmark(backend_name(backend) + "/cold/plan_" + size_and_options(c), [=] {
    const TimedPlan& timed = plan_for(backend, c);
    if (!timed.first_in_process) throw std::runtime_error("another plan came first, so this one is not cold");
    return Measurement{.seconds = timed.seconds, .plan_seconds = timed.seconds};
  });
}

// An FFT library plans each new length slowly, and no two of these rings have the same: 1, 2, 3 ... pixels.
void add_planning_of_distinct_lengths(int32_t backend) {
  constexpr int64_t kRings = 4000;
  constexpr int64_t kLmax = 1999;
  const std::string name = "/plan/lengths" + std::to_string(kRings) + "_l" + std::to_string(kLmax);
  add_benchmark(backend_name(backend) + name, [=] {
    healfft::Grid listed;
    for (int64_t ring = 0; ring < kRings; ++ring) {
      listed.thetas.push_back(std::numbers::pi * (static_cast<double>(ring) + 0.5) / kRings);
      listed.lengths.push_back(ring < kRings / 2 ? 2 * ring + 1 : 2 * (kRings - ring));
    }
    const healfft_grid grid = listed;
    healfft_plan_desc desc = healfft_grid_sht_desc(&grid, kLmax);
    desc.backend = backend;
    const TimedPlan& timed = shared_plan(desc);
    return Measurement{.seconds = timed.seconds, .plan_seconds = timed.seconds};
  });
}

void add_cuda_cases() {
  constexpr int32_t kCuda = HEALFFT_BACKEND_CUDA;
  add_cold_planning(kCuda, {});
  for (const Case& c : std::initializer_list<Case>{
           {},
           {.iterations = 3},
           {.band = true},
           {.spin = 2},
           {.field = HEALFFT_FIELD_TQU, .spin = 2},
           {.spin = 3},
           {.spin = 8},
           {.spin = 9},
           {.ordering = HEALFFT_ORDER_NESTED},
           {.ordering = HEALFFT_ORDER_XY},
           {.precision = HEALFFT_F32},
           {.precision = HEALFFT_F32, .single = true},
           {.precision = HEALFFT_F32, .spin = 2, .single = true},
           {.transform = HEALFFT_TRANSFORM_RING_FFT},
           {.transform = HEALFFT_TRANSFORM_RING_FFT, .precision = HEALFFT_F32},
           {.transform = HEALFFT_TRANSFORM_LEGENDRE},
           {.lmax = 6143},
           {.lmax = 6143, .iterations = 3},
           {.lmax = 6143, .spin = 2},
           {.nside = 4096},
           {.nside = 4096, .lmax = 12287},
           {.nside = 1024},
           {.nside = 256},
           {.nside = 256, .precision = HEALFFT_F32, .batch = 64},
           {.nside = 256, .precision = HEALFFT_F32, .batch = 64, .single = true},
           {.nside = 256, .precision = HEALFFT_F32, .ordering = HEALFFT_ORDER_NESTED, .batch = 64},
           {.nside = 256, .precision = HEALFFT_F32, .ordering = HEALFFT_ORDER_XY, .batch = 64},
           {.nside = 64, .precision = HEALFFT_F32, .batch = 256},
           {.nside = 64, .precision = HEALFFT_F32, .batch = 256, .single = true},
           {.nside = 64, .precision = HEALFFT_F32, .ordering = HEALFFT_ORDER_NESTED, .batch = 256},
           {.nside = 64, .precision = HEALFFT_F32, .ordering = HEALFFT_ORDER_XY, .batch = 256},
           {.grid = gauss(4096, 8192), .lmax = 4095},
           {.grid = clenshaw_curtis(4097, 8192), .lmax = 4095},
           {.nside = 740, .lmax = 1279, .batch = 64},  // within 0.5% of the next one's pixels
           {.grid = octahedral(2560), .nside = 740, .lmax = 1279, .batch = 64},
           {.grid = gauss(512, 1024), .lmax = 511, .precision = HEALFFT_F32, .batch = 64},
           {.grid = clenshaw_curtis(721, 1440), .lmax = 359, .precision = HEALFFT_F32, .batch = 64},
           {.grid = gauss(180, 360),
            .lmax = 179,
            .precision = HEALFFT_F32,
            .layout = HEALFFT_ALM_DENSE,
            .batch = 768,
            .single = true},
       }) {
    add_case(kCuda, c);
  }
  add_case(kCuda, {.grid = octahedral(2560), .lmax = 1279, .precision = HEALFFT_F32, .batch = 400, .single = true},
           "huge/");
  add_case(kCuda, {.nside = 8192, .spin = 2}, "huge/");
  add_case(kCuda, {.nside = 8192, .spin = 2, .iterations = 3}, "huge/");
}

void add_cpu_cases() {
  constexpr int32_t kCpu = HEALFFT_BACKEND_CPU;
  add_cold_planning(kCpu, {.nside = 512});
  for (const int64_t nside : {512, 1024}) {
    add_case(kCpu, {.nside = nside});
    add_case(kCpu, {.nside = nside, .spin = 2});
    add_case(kCpu, {.nside = nside, .ordering = HEALFFT_ORDER_XY});
    add_case(kCpu, {.transform = HEALFFT_TRANSFORM_RING_FFT, .nside = nside});
    add_case(kCpu, {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = nside});
  }
  add_case(kCpu, {.nside = 1024, .band = true});
  add_case(kCpu, {.lmax = 6143}, "huge/");
  add_case(kCpu, {.nside = 64, .precision = HEALFFT_F32, .batch = 256});
  add_case(kCpu, {.grid = gauss(1024, 2048), .lmax = 1023});
  add_case(kCpu, {.grid = clenshaw_curtis(1025, 2048), .lmax = 1023});
}

}  // namespace

void add_transform_benchmarks(int32_t backend) {
  if (backend == HEALFFT_BACKEND_CUDA) {
    add_cuda_cases();
  } else {
    add_cpu_cases();
  }
  add_planning_of_distinct_lengths(backend);
  add_benchmark(backend_name(backend) + "/ceiling/copy", [=] { return copy_ceiling(backend); });
}

}  // namespace bench
