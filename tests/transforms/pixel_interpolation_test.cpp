// Interpolation at points, binning, the rotation of maps, and their adjoints.
#include <sys/mman.h>

#include <cmath>
#include <complex>
#include <map>

#include "support/device.h"
#include "support/pixel_call.h"

namespace healfft_test {
namespace {

using reference::Direction;
using reference::Real;
using reference::Vector;
using Matrix = std::array<double, 9>;

constexpr int32_t kBilinear = HEALFFT_INTERPOLATION_BILINEAR;
constexpr int32_t kNearest = HEALFFT_INTERPOLATION_NEAREST;

// A sparse matrix, with a row for each point and RING numbers as its columns.
struct Rows {
  std::vector<reference::Weights> weights;
  std::vector<std::complex<Real>> turns = {};  // of a spin pair; empty if there are none
};

Rows rows_at(const Spec& spec, int32_t interpolation, const Coordinates& points) {
  Rows rows;
  for (int64_t i = 0; i < points.count(); ++i) {
    rows.weights.push_back(interpolation == kBilinear
                               ? reference::bilinear_weights(spec.nside, points.direction(i))
                               : reference::Weights{{reference::pixel_of(spec.nside, points.direction(i)), 1}});
  }
  return rows;
}

// Applies the matrix, or its adjoint, to a batch.
Values applied(const Spec& spec, const Rows& rows, View in, int64_t batch, bool is_adjoint) {
  const std::vector<int64_t> numbers = reference::pixel_numbers(spec.nside, spec.ordering);
  const int64_t fields = map_shape(spec).components * map_shape(spec).element_scalars;
  const int64_t points = std::ssize(rows.weights);
  std::vector<Real> out(batch * fields * (is_adjoint ? spec.pixel_count() : points));
  for (int64_t field = 0; field < batch * fields; ++field) {
    const auto place = [&](int64_t of, int64_t i, int64_t count) {
      return spec.is_complex() ? 2 * (of / 2 * count + i) + of % 2 : of * count + i;
    };
    const int64_t part = rows.turns.empty() ? -1 : field % fields - (fields - 2);
    for (int64_t point = 0; point < points; ++point) {
      for (const auto& [pixel, weight] : rows.weights[point]) {
        const auto add = [&, pixel = pixel](int64_t of, Real factor) {
          const int64_t row = place(of, point, points);
          const int64_t column = place(field, numbers[pixel], spec.pixel_count());
          out[is_adjoint ? column : row] += factor * in[is_adjoint ? row : column];
        };
        if (part < 0) {
          add(field, weight);
          continue;
        }
        const std::complex<Real> turned = weight * rows.turns[point] * std::complex<Real>(1 - part, part);
        add(field - part, turned.real());
        add(field - part + 1, turned.imag());
      }
    }
  }
  return {out.begin(), out.end()};
}

Values random_batch(const Spec& spec, int64_t elements, int64_t batch, uint64_t seed) {
  const Shape shape = map_shape(spec);
  return rounded(random_values(batch * shape.components * shape.element_scalars * elements, seed), spec.precision);
}

HEALFFT_SUITE(PixelInterpolation, on_both(pixel_cases()));

TEST_P(PixelInterpolation, BothDirectionsMatchTheReference) {
  constexpr int64_t kBatch = 5;
  const Plan plan(backend(), spec());
  const Values maps = random_batch(spec(), spec().pixel_count(), kBatch, 1);
  for (const int32_t interpolation : {kBilinear, kNearest}) {
    for (int32_t kind = 0; kind <= HEALFFT_COORDINATES_VECTOR; ++kind) {
      SCOPED_TRACE(testing::Message() << "interpolation " << interpolation << ", coordinates " << kind);
      const int32_t precision = kind == HEALFFT_COORDINATES_LON_LAT ? HEALFFT_F64 : (interpolation + kind / 2) % 2;
      const Coordinates points = Coordinates::random(1500, kind, precision, kind != interpolation);
      const Rows rows = rows_at(spec(), interpolation, points);
      const Values values = random_batch(spec(), points.count(), kBatch, 2);
      const Values read = interpolate(plan, interpolation, points, maps, {{.batch = kBatch}});
      const Values binned = interpolate_adjoint(plan, interpolation, points, values, {{.batch = kBatch}});
      EXPECT_LE(relative_error(read, applied(spec(), rows, maps, kBatch, false)), pixel_error_bound(spec()));
      EXPECT_LE(relative_error(binned, applied(spec(), rows, values, kBatch, true)), pixel_error_bound(spec()));
      for (const Style& style : each_style(kBatch)) {
        EXPECT_TRUE(same_bits(interpolate(plan, interpolation, points, maps, style), read)) << style.call;
        EXPECT_TRUE(same_bits(interpolate_adjoint(plan, interpolation, points, values, style), binned)) << style.call;
      }
    }
  }
}

TEST_P(PixelInterpolation, CentresGiveTheMapAndPolesTheMeanAroundThem) {
  const Plan plan(backend(), spec());
  const Values map = random_batch(spec(), spec().pixel_count(), 1, 1);
  const Coordinates centres = pixel_positions(plan, {}, spec().pixel_count(), {});
  EXPECT_LE(relative_error(interpolate(plan, kBilinear, centres, map), map), pixel_error_bound(spec()));
  EXPECT_TRUE(same_bits(interpolate(plan, kNearest, centres, map), map));
  const Values at_poles = applied(spec(), rows_at(spec(), kBilinear, {.numbers = {0, 1, M_PI, 2}}), map, 1, false);
  const Coordinates beyond{.numbers = {-1e-7, 3, static_cast<float>(M_PI), 4}};
  EXPECT_LE(max_difference(interpolate(plan, kBilinear, beyond, map), at_poles), pixel_error_bound(spec()));
}

// The runs of one pixel's terms have every length up to several levels of blocks. Small integers add exactly.
TEST_P(PixelInterpolation, BinsCrowdedPixelsAndAccumulates) {
  const Plan plan(backend(), spec());
  Random random(3);
  Integers pixels;
  Rows rows;
  for (int i = 0; i < 20'000; ++i) {
    pixels.push_back(static_cast<int64_t>(std::pow(random.uniform(0, 1), 6) * spec().pixel_count()));
    rows.weights.push_back({{reference::ring_number(spec().nside, spec().ordering, pixels.back()), 1}});
  }
  Values values = random_batch(spec(), std::ssize(pixels), 2, 2);
  for (double& value : values) value = std::round(9 * value);
  const Values sums = applied(spec(), rows, values, 2, true);
  const Values hits = applied(spec(), rows, Values(values.size(), 1), 2, true);
  const Coordinates points = Coordinates::of_pixels(pixels);
  for (Style style : each_style(2, HEALFFT_ACCUMULATE)) {
    style.call.initial_output = sums;
    EXPECT_EQ(interpolate_adjoint(plan, kNearest, points, values, style), scaled(sums, 2)) << style.call;
    EXPECT_EQ(interpolate_adjoint(plan, kNearest, points, {}, style), add_scaled(sums, 1, hits)) << style.call;
  }
  EXPECT_EQ(interpolate(plan, kNearest, points, sums, {{.batch = 2}}), applied(spec(), rows, sums, 2, false));
}

TEST_P(PixelInterpolation, NoPointsGiveEmptyMaps) {
  const Plan plan(backend(), spec());
  const Values zeros(map_shape(spec()).scalars());
  for (const Style& style : each_style()) {
    int64_t first_bad = 0;
    EXPECT_EQ(interpolate_adjoint(plan, kBilinear, {}, {}, style, &first_bad), zeros);
    EXPECT_EQ(std::exchange(first_bad, 0), -1);
    EXPECT_EQ(find_pixels(plan, {}, style, &first_bad), Integers{});
    EXPECT_EQ(first_bad, -1);
  }
}

Vector times(const Matrix& m, const Vector& v, bool is_transposed) {
  Vector product{};
  for (int i = 0; i < 9; ++i)
    product.at(is_transposed ? i % 3 : i / 3) += m.at(i) * v.at(is_transposed ? i / 3 : i % 3);
  return product;
}

// Of the quaternion (2, 4, 5, 6) / 9.
Matrix some_rotation() {
  Matrix matrix = {-41, 16, 68, 64, -23, 44, 28, 76, -1};
  for (double& element : matrix) element /= 81;
  return matrix;
}

Rows rows_of(const Spec& spec, const Matrix& matrix) {
  Rows rows;
  for (int64_t pixel = 0; pixel < spec.pixel_count(); ++pixel) {
    const Direction to = reference::centre_of(spec.nside, reference::ring_number(spec.nside, spec.ordering, pixel));
    const Direction from = Direction::of(times(matrix, to.vector(), true));
    rows.weights.push_back(reference::bilinear_weights(spec.nside, from));
    if (spec.spin == 0) continue;
    const Vector south = times(matrix, Direction{from.theta + reference::kPi / 2, from.phi}.vector(), false);
    const auto along = [&](Direction axis) {
      const Vector v = axis.vector();
      return v[0] * south[0] + v[1] * south[1] + v[2] * south[2];
    };
    const Real angle = std::atan2(along({reference::kPi / 2, to.phi + reference::kPi / 2}),
                                  along({to.theta + reference::kPi / 2, to.phi}));
    rows.turns.push_back(std::polar(1.0L, spec.spin * angle));
  }
  return rows;
}

Values rotate_map(const Plan& plan, const Matrix& matrix, View maps, bool is_adjoint, const Style& style = {}) {
  PixelCall job(plan, style);
  const Array& in = job.input(maps, map_shape(plan.spec()));
  const Array& out = job.output(map_shape(plan.spec()));
  job.add_workspace([&](const healfft_call* call, size_t* bytes) {
    return healfft_interpolate_workspace_size(plan.get(), plan.spec().pixel_count(), call, bytes);
  });
  check(job.run([&](healfft_stream stream, const healfft_call* call) {
    return (is_adjoint ? healfft_rotate_map_adjoint : healfft_rotate_map)(stream, plan.get(), matrix.data(),
                                                                          address(in), address(out), call);
  }));
  return out.read();
}

TEST_P(PixelInterpolation, RotationAndItsAdjointMatchTheReference) {
  const Plan plan(backend(), spec());
  const Rows rows = rows_of(spec(), some_rotation());
  const Values maps = random_batch(spec(), spec().pixel_count(), 2, 1);
  for (const bool is_adjoint : {false, true}) {
    const Values expected = applied(spec(), rows, maps, 2, is_adjoint);
    for (const Style& style : each_style(2)) {
      EXPECT_LE(relative_error(rotate_map(plan, some_rotation(), maps, is_adjoint, style), expected),
                pixel_error_bound(spec()))
          << style.call << ", adjoint " << is_adjoint;
    }
    if (!is_adjoint) continue;
    const Style adding{{.flags = HEALFFT_ACCUMULATE, .batch = 2, .initial_output = maps}};
    EXPECT_LE(relative_error(rotate_map(plan, some_rotation(), maps, true, adding), add_scaled(maps, 1, expected)),
              pixel_error_bound(spec()));
  }
}

HEALFFT_SUITE(PixelRotation, on_both());

// The sign of the turn is that of the transforms: a smooth sky turns as its coefficients do.
TEST_P(PixelRotation, AgreesWithTheRotationOfCoefficients) {
  for (const auto& [field, spin] :
       {std::pair{HEALFFT_FIELD_TQU, 2}, {HEALFFT_FIELD_REAL, 1}, {HEALFFT_FIELD_COMPLEX, -1}}) {
    const Spec sky{.nside = 64, .lmax = 4, .field = field, .spin = spin};
    const Plan plan(backend(), sky);
    const Values alm = random_alm(sky);
    const Values turned = Plan(backend(), as_rotation(sky)).run(Op::kRotate, alm, {.angles = {0, 0.7, 0}});
    const Matrix about_y = {std::cos(0.7), 0, std::sin(0.7), 0, 1, 0, -std::sin(0.7), 0, std::cos(0.7)};
    EXPECT_LE(
        relative_error(rotate_map(plan, about_y, plan.run(Op::kInverse, alm), false), plan.run(Op::kInverse, turned)),
        0.02)
        << "spin " << spin;
  }
}

TEST_P(PixelRotation, ValuesTurnByTheirAngles) {
  constexpr int64_t kCount = 777;
  for (const int32_t precision : kPrecisions) {
    const Plan plan(backend(), pixel_spec(1, HEALFFT_ORDER_RING, precision));
    const Values angles = rounded(random_values(kCount, 1, -9, 9), precision);
    const Values values = rounded(random_values(2 * 2 * kCount, 2), precision);
    Values expected;
    for (int64_t i = 0; i < 2 * kCount; ++i) {
      const auto turned =
          std::complex<Real>(values[2 * i], values[2 * i + 1]) * std::polar(1.0L, -3.0L * angles[i % kCount]);
      expected.insert(expected.end(), {static_cast<double>(turned.real()), static_cast<double>(turned.imag())});
    }
    for (const Style& style : each_style(2)) {
      for (const bool in_place : {false, true}) {
        PixelCall job(plan, style);
        const Array& given = job.array(angles, precision);
        const Array& in = job.input(values, {1, kCount, 2});
        const Array& out = in_place ? in : job.output({1, kCount, 2});
        if (in_place) job.call.out_stride = job.call.in_stride;
        check(job.run([&](healfft_stream stream, const healfft_call* call) {
          return healfft_rotate_values(stream, plan.get(), -3, kCount, address(given), address(in), address(out), call);
        }));
        EXPECT_LE(relative_error(out.read(), expected), precision == HEALFFT_F32 ? 6e-8 : 2e-15) << style.call;
      }
    }
  }
}

HEALFFT_SUITE(LargePixelInterpolation, on_both());

long double product(View a, View b) {
  long double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += static_cast<long double>(a[i]) * b[i];
  return sum;
}

// More points than one sort takes, and a third of them at one place.
TEST_P(LargePixelInterpolation, AdjointsHoldOverSeveralSortsWithTheSameBits) {
  Spec polarised = pixel_spec(320);
  polarised.spin = polarised.lmax = 2;
  const Plan plan(backend(), polarised);
  polarised.threads = 1;
  const Plan serial(backend(), polarised);
  const Values maps = random_values(2 * polarised.pixel_count(), 1, 0, 1);
  for (const int32_t interpolation : {kBilinear, kNearest}) {
    Coordinates points = Coordinates::random(interpolation == kNearest ? 4'300'000 : 1'200'000, 0, HEALFFT_F64, true);
    for (size_t i = 0; i < points.numbers.size(); i += 6) points.numbers[i] = points.numbers[i + 1] = 1;
    const Values values = random_values(2 * points.count(), 2, 0, 1);
    const Values binned = interpolate_adjoint(plan, interpolation, points, values);
    EXPECT_NEAR(product(binned, maps) / product(values, interpolate(plan, interpolation, points, maps)), 1, 1e-14);
    EXPECT_TRUE(same_bits(interpolate_adjoint(serial, interpolation, points, values), binned));
  }
  const Values rotated = rotate_map(plan, some_rotation(), maps, false);
  EXPECT_NEAR(product(rotate_map(plan, some_rotation(), rotated, true), maps) / product(rotated, rotated), 1, 1e-14);
}

// On a CPU, only the pages that are touched take memory.
std::shared_ptr<void> sparse_memory(int32_t backend, size_t bytes) {
  if (backend == HEALFFT_BACKEND_CUDA) {
    return {allocate(backend, Memory::kNative, bytes),
            [=](void* memory) { release(backend, Memory::kNative, memory); }};
  }
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {pages, [=](void* memory) { munmap(memory, bytes); }};
}

// The map has 2.4e9 pixels. Only those that the points touch are ever set or read.
TEST_P(LargePixelInterpolation, PixelsBeyondThirtyOneBits) {
  const Plan plan(backend(), pixel_spec(14000, HEALFFT_ORDER_RING, HEALFFT_F32));
  const Coordinates points = Coordinates::random(60, HEALFFT_COORDINATES_THETA_PHI, HEALFFT_F64, true);
  const Rows rows = rows_at(plan.spec(), kBilinear, points);
  std::map<int64_t, Real> expected;
  for (const reference::Weights& row : rows.weights) {
    for (const auto& [pixel, weight] : row) expected[pixel] += weight;
  }
  const auto map = sparse_memory(backend(), plan.spec().pixel_count() * sizeof(float));
  auto* pixels = static_cast<float*>(map.get());
  for (const auto& [pixel, sum] : expected) fill_bytes(backend(), Memory::kNative, pixels + pixel, 0, sizeof(float));
  PixelCall job(plan, {{.flags = HEALFFT_ACCUMULATE}});
  const void* at = job.place(points)[0];
  const Array& values = job.array(points.count(), HEALFFT_F32);
  check(job.run([&](healfft_stream stream, const healfft_call* call) {
    check(healfft_interpolate_adjoint(stream, plan.get(), kBilinear, points.kind, points.precision, points.count(), at,
                                      nullptr, nullptr, nullptr, pixels, nullptr, call));
    return healfft_interpolate(stream, plan.get(), kBilinear, points.kind, points.precision, points.count(), at,
                               nullptr, nullptr, pixels, address(values), nullptr, nullptr);
  }));
  const Values read = values.read();
  for (int64_t i = 0; i < points.count(); ++i) {
    Real sum = 0;
    for (const auto& [pixel, weight] : rows.weights[i]) sum += weight * expected[pixel];
    EXPECT_NEAR(read[i], sum, 2e-7 * sum) << "point " << i;
  }
}

}  // namespace
}  // namespace healfft_test
