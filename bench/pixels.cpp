// The operations on pixels. Names read backend/pixels/function/size[_options]. There are as many points as pixels.
// Rows that end in _host take host arrays.
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "benchmarks.hpp"
#include "support/device.hpp"
#include "support/harness.hpp"

namespace bench {
namespace {

struct Variant {
  std::string suffix = {};
  int32_t ordering = HEALFFT_ORDER_RING;
  int32_t field = HEALFFT_FIELD_REAL;
  bool on_host = false;
  bool is_crowded = false;  // every point is in one pixel
};

// The arrays of a call, and the time that it takes.
struct Bench {
  Bench(const healfft::Plan& timed_plan, const Variant& variant)
      : plan(timed_plan),
        space(variant.on_host ? HEALFFT_BACKEND_CPU : plan.desc().backend),
        stream(timed_stream(plan.desc().backend)),
        count(healfft::pixel_count(plan.desc().nside)),
        is_crowded(variant.is_crowded),
        call{.flags = variant.on_host ? uint32_t{HEALFFT_HOST_ARRAYS} : 0},
        in(Buffer::random(space, plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), HEALFFT_F64)),
        out(space, in.size()) {}

  // Uniform on the sphere, and in no order.
  Buffer angles() const {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> uniform(0, is_crowded ? 1e-12 : 1);
    std::vector<double> host(2 * count);
    for (int64_t i = 0; i < count; ++i) {
      host[2 * i] = std::acos(1 - 2 * uniform(random));
      host[2 * i + 1] = 2 * std::numbers::pi * uniform(random);
    }
    Buffer buffer(space, host.size() * sizeof(double));
    copy(space, buffer.data(), host.data(), buffer.size());
    plan.wait(stream);
    return buffer;
  }

  Measurement timed(size_t bytes, const std::function<void()>& work) const {
    const double seconds = median_seconds(space, work);
    out.require_written(HEALFFT_F64);
    return {.seconds = seconds, .pixels = static_cast<double>(count), .bytes = static_cast<double>(bytes)};
  }

  const healfft::Plan& plan;
  int32_t space;
  healfft_stream stream;
  int64_t count;
  bool is_crowded;
  healfft::Call call;
  Buffer in;
  Buffer out;
};

std::span<double> doubles(const Buffer& buffer) {
  return {reinterpret_cast<double*>(buffer.data()), buffer.size() / sizeof(double)};
}

Measurement measure_search(Bench& bench) {
  const Buffer angles = bench.angles();
  return bench.timed(angles.size() + bench.out.size(), [&] {
    bench.plan.find_pixels(bench.stream, {HEALFFT_COORDINATES_THETA_PHI, doubles(angles)},
                           reinterpret_cast<int64_t*>(bench.out.data()), nullptr, bench.call);
  });
}

Measurement measure_centres(Bench& bench, int32_t coordinates) {
  bench.out = Buffer(bench.space, (coordinates == HEALFFT_COORDINATES_VECTOR ? 3 : 2) * bench.in.size());
  return bench.timed(bench.out.size(), [&] {
    bench.plan.pixel_positions(bench.stream, nullptr, {coordinates, doubles(bench.out)}, nullptr, bench.call);
  });
}

Measurement measure_interpolation(Bench& bench, int32_t interpolation, bool is_adjoint) {
  const Buffer angles = bench.angles();
  const healfft::Positions points(HEALFFT_COORDINATES_THETA_PHI, doubles(angles));
  const Buffer workspace(bench.plan.desc().backend, bench.plan.interpolate_workspace_size(bench.count));
  bench.call.workspace = workspace.span();
  return bench.timed(angles.size() + 2 * bench.out.size(), [&] {
    if (is_adjoint) {
      bench.plan.interpolate_adjoint(bench.stream, interpolation, points, bench.in.data(), bench.out.data(), nullptr,
                                     bench.call);
    } else {
      bench.plan.interpolate(bench.stream, interpolation, points, bench.in.data(), bench.out.data(), nullptr,
                             bench.call);
    }
  });
}

Measurement measure_rotation(Bench& bench) {
  constexpr std::array<double, 9> kMatrix = {0.36, 0.48, -0.8, -0.8, 0.6, 0, 0.48, 0.64, 0.6};
  return bench.timed(2 * bench.out.size(), [&] {
    bench.plan.rotate_map(bench.stream, kMatrix, bench.in.data(), bench.out.data(), bench.call);
  });
}

Measurement measure_resize(Bench& bench, int64_t ratio) {
  healfft_plan_desc desc = bench.plan.desc();
  desc.nside /= ratio;
  const healfft::Plan coarse(desc);
  bench.out = Buffer(bench.space, coarse.query(HEALFFT_QUERY_FORWARD_IN_BYTES));
  return bench.timed(bench.in.size() + bench.out.size(), [&] {
    coarse.resize_map(bench.stream, ratio * desc.nside, desc.ordering, HEALFFT_MISSING_SKIPPED, 0, bench.in.data(),
                      bench.out.data(), bench.call);
  });
}

Measurement measure_dipole(Bench& bench) {
  return bench.timed(2 * bench.out.size(), [&] {
    bench.plan.remove_dipole(bench.stream, {.cut = 0.3}, bench.in.data(), bench.out.data(), nullptr, bench.call);
  });
}

}  // namespace

void add_pixel_benchmarks(int32_t backend) {
  const auto add = [=](const std::string& function, const Variant& variant, auto measure, auto... arguments) {
    healfft_plan_desc desc = healfft_sht_desc(backend == HEALFFT_BACKEND_CUDA ? 2048 : 512, 2);
    desc.transform = HEALFFT_TRANSFORM_NONE;
    desc.backend = backend;
    desc.ordering = variant.ordering;
    desc.field = variant.field;
    desc.spin = variant.field == HEALFFT_FIELD_TQU ? 2 : 0;
    add_benchmark(backend_name(backend) + "/pixels/" + function + "/n" + std::to_string(desc.nside) + variant.suffix,
                  [=] {
                    Bench bench(shared_plan(desc).plan, variant);
                    return measure(bench, arguments...);
                  });
  };
  for (const Variant& variant : {Variant{}, {"_nested", HEALFFT_ORDER_NESTED}, {.suffix = "_host", .on_host = true}}) {
    if (variant.on_host && backend == HEALFFT_BACKEND_CPU) continue;
    add("find_pixels", variant, measure_search);
    add("pixel_angles", variant, measure_centres, HEALFFT_COORDINATES_THETA_PHI);
    add("pixel_vectors", variant, measure_centres, HEALFFT_COORDINATES_VECTOR);
    add("interpolate", variant, measure_interpolation, HEALFFT_INTERPOLATION_BILINEAR, false);
    add("interpolate_adjoint", variant, measure_interpolation, HEALFFT_INTERPOLATION_BILINEAR, true);
    add("bin", variant, measure_interpolation, HEALFFT_INTERPOLATION_NEAREST, true);
    add("rotate_map", variant, measure_rotation);
    add("resize_by_4", variant, measure_resize, 4);
    add("resize_by_64", variant, measure_resize, 64);
    add("remove_dipole", variant, measure_dipole);
  }
  add("bin", {.suffix = "_crowded", .is_crowded = true}, measure_interpolation, HEALFFT_INTERPOLATION_NEAREST, true);
  add("rotate_map", {.suffix = "_tqu", .field = HEALFFT_FIELD_TQU}, measure_rotation);
}

}  // namespace bench
