// What prepares arrays for a transform or finishes them: other limits, complex filters, weights and missing pixels.
#include <cmath>
#include <complex>
#include <map>

#include "reference/grid.h"
#include "support/checks.h"
#include "support/device.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int64_t kBatch = 3;

// A batch with a gap of one element between its items.
class Operand : public Array {
 public:
  Operand(const Plan& plan, const Shape& shape, const Call& call, int32_t precision, View values = {})
      : Array(plan.backend(), {precision, shape.scalars(), kBatch, shape.element_scalars}, call.placement),
        stride(shape.elements() + 1) {
    if (!values.empty()) write(values);
  }

  template <class T = void>
  T* data() {
    return reinterpret_cast<T*>(buffer().data());
  }

  const int64_t stride;
};

healfft_call call_between(const Operand& in, const Operand& out, uint32_t flags) {
  healfft_call call = healfft_default_call();
  call.flags = flags;
  call.batch = kBatch;
  call.in_stride = in.stride;
  call.out_stride = out.stride;
  return call;
}

// Exact in either precision.
Values small_integers(int64_t count, uint64_t seed) {
  Values values = random_values(count, seed, -99, 99);
  for (double& value : values) value = std::round(value) + 100;
  return values;
}

template <class Visit>
void for_each_coefficient(const Spec& spec, Visit visit) {
  for (int64_t item = 0; item < kBatch; ++item) {
    for (int64_t component = 0; component < coefficient_shape(spec).components; ++component) {
      for (const int64_t m : spec.own_orders()) {
        for (int64_t l = std::abs(m); l <= spec.lmax; ++l) visit(item, component, l, m);
      }
    }
  }
}

int64_t place(const Spec& spec, int64_t item, int64_t component, int64_t l, int64_t m) {
  return item * coefficient_shape(spec).scalars() + alm_scalar(spec, component, l, m);
}

Spec without_tables(Spec spec) {
  spec.transform = HEALFFT_TRANSFORM_NONE;
  return spec;
}

bool is_one_real(const Spec& spec, int64_t m) { return m == 0 && spec.layout == HEALFFT_ALM_REAL_PACKED; }

HEALFFT_SUITE(SmallCoefficients,
              on_both({{"m_major", {.lmax = 9, .mmax = 6, .field = HEALFFT_FIELD_TQU, .spin = 2}},
                       {"l_major", {.lmax = 9, .precision = HEALFFT_F32, .layout = HEALFFT_ALM_L_MAJOR}},
                       {"dense", {.lmax = 9, .mmax = 6, .spin = 1, .layout = HEALFFT_ALM_DENSE}},
                       {"packed", {.lmax = 9, .layout = HEALFFT_ALM_REAL_PACKED}},
                       {"complex", {.lmax = 9, .mmax = 6, .field = HEALFFT_FIELD_COMPLEX}},
                       {"long_columns", {.lmax = 2100, .mmax = 3}}}));

TEST_P(SmallCoefficients, ResizeToThePlansLimits) {
  const Plan plan(backend(), without_tables(spec()));
  for (const auto& [more_degrees, mmax] : {std::pair{0, 6}, {-4, 2}, {-4, -1}, {5, 2}, {5, 12}}) {
    Spec given = spec();
    given.lmax += more_degrees;
    given.mmax = mmax == -1 && given.lmax > 100 ? 1 : mmax;
    const Values input = small_integers(kBatch * coefficient_shape(given).scalars(), 1);
    Values expected(kBatch * coefficient_shape(spec()).scalars());
    for_each_coefficient(spec(), [&](int64_t item, int64_t component, int64_t l, int64_t m) {
      if (l > given.lmax || std::abs(m) > given.max_order()) return;
      std::copy_n(&input[place(given, item, component, l, m)], is_one_real(spec(), m) ? 1 : 2,
                  &expected[place(spec(), item, component, l, m)]);
    });
    for (const Call& options : {Call{}, from_host({})}) {
      Operand in(plan, coefficient_shape(given), options, spec().precision, input);
      Operand out(plan, coefficient_shape(spec()), options, spec().precision);
      const healfft_call call = call_between(in, out, options.flags);
      check(healfft_resize_alm(nullptr, plan.get(), given.lmax, given.mmax, in.data(), out.data(), &call));
      synchronize(backend(), nullptr);
      EXPECT_TRUE(same_bits(out.read(), expected)) << given;
      EXPECT_TRUE(is_refusal(healfft_resize_alm(nullptr, plan.get(), 2, 3, in.data(), out.data(), &call), {"in_mmax"}));
    }
  }
}

TEST_P(SmallCoefficients, TakeAComplexFilter) {
  const Plan plan(backend(), without_tables(spec()));
  const Shape shape = coefficient_shape(spec());
  const Values input = small_integers(kBatch * shape.scalars(), 1);
  const Values filter = small_integers(2 * shape.components * (spec().lmax + 1), 2);
  Values expected(input.size());
  for_each_coefficient(spec(), [&](int64_t item, int64_t component, int64_t l, int64_t m) {
    if (l < first_degree(spec(), component, m)) return;
    const bool is_real = m == 0 && !spec().is_complex();
    const int64_t at = place(spec(), item, component, l, m);
    const double* factor = &filter[2 * (component * (spec().lmax + 1) + l)];
    const auto product = std::complex(factor[0], factor[1]) * std::complex(input[at], is_real ? 0 : input[at + 1]);
    expected[at] = product.real();
    if (!is_real) expected[at + 1] = product.imag();
  });
  for (const Call& options : {Call{}, from_host({})}) {
    Operand in(plan, shape, options, spec().precision, input);
    Operand out(plan, shape, options, spec().precision);
    Array fl(backend(), {HEALFFT_F64, std::ssize(filter)}, options.placement);
    fl.write(filter);
    const healfft_call call =
        call_between(in, out, options.flags | HEALFFT_COMPLEX_FILTER | HEALFFT_L_FACTORS_PER_COMPONENT);
    check(healfft_almxfl(nullptr, plan.get(), in.data(), reinterpret_cast<double*>(fl.buffer().data()), out.data(),
                         &call));
    synchronize(backend(), nullptr);
    EXPECT_EQ(out.read(), expected);
    EXPECT_TRUE(is_refusal(healfft_resize_alm(nullptr, plan.get(), 2, 2, in.data(), out.data(), &call), {"flags"}));
  }
}

HEALFFT_SUITE(SmallPixels, on_both({{"nside1", {.nside = 1, .lmax = 2}},
                                    {"odd", {.nside = 5, .lmax = 8, .precision = HEALFFT_F32}},
                                    {"even", {.nside = 70, .lmax = 8, .spin = 2}},
                                    {"nested", {.nside = 8, .lmax = 8, .ordering = HEALFFT_ORDER_NESTED}},
                                    {"xy", {.nside = 7, .lmax = 8, .ordering = HEALFFT_ORDER_XY_EAST}},
                                    {"some_rings", {.nside = 6, .lmax = 8, .rings = {2, 7, 12, 21}}}}));

TEST_P(SmallPixels, MarkUnseenAndLeaveTheRest) {
  const Plan plan(backend(), spec());
  Values maps = small_integers(kBatch * map_shape(spec()).scalars(), 1);
  const Values before = small_integers(std::ssize(maps), 2);
  Values expected = before;
  std::vector<uint8_t> expected_mask(maps.size());
  for (size_t i = 0; i < maps.size(); i += 7) {
    maps[i] = static_cast<float>(HEALFFT_UNSEEN);
    maps[i + 1 < maps.size() ? i + 1 : 1] = 1.001 * HEALFFT_UNSEEN;
    expected[i] = HEALFFT_UNSEEN;
    expected_mask[i] = 1;
  }
  for (const Call& options : {Call{}, from_host({})}) {
    Operand in(plan, map_shape(spec()), options, spec().precision, maps);
    Operand out(plan, map_shape(spec()), options, spec().precision, before);
    const Buffer mask(backend(), maps.size(), options.placement);
    const healfft_call call = call_between(in, out, options.flags);
    check(healfft_mark_unseen(nullptr, plan.get(), in.data(), out.data(), reinterpret_cast<uint8_t*>(mask.data()),
                              &call));
    synchronize(backend(), nullptr);
    std::vector<uint8_t> marks(maps.size());
    mask.download(marks.data());
    EXPECT_TRUE(out.holds(expected));
    EXPECT_EQ(marks, expected_mask);
    EXPECT_TRUE(mask.guards_intact());
  }
}

// Pixels share an entry if the grid's symmetries map one onto the other. Entries go by ring, then by longitude.
std::vector<int64_t> entries_of_pixels(const Spec& spec) {
  std::map<std::pair<int64_t, int64_t>, int64_t> entries;
  const auto key_of = [&](int64_t number, int64_t j) {
    const reference::Ring ring = reference::ring_of(spec.nside, number);
    const auto half_pixels = std::lround(ring.phi0 * ring.pixel_count / reference::kPi) + 2 * j;
    const int64_t quarter = ring.pixel_count / 2;
    return std::pair(std::min(number, 4 * spec.nside - number),
                     std::min(half_pixels % quarter, quarter - half_pixels % quarter));
  };
  for (int64_t number = 1; number <= 2 * spec.nside; ++number) {
    for (int64_t j = 0; j < reference::ring_of(spec.nside, number).pixel_count; ++j) entries[key_of(number, j)] = 0;
  }
  for (int64_t next = 0; auto& entry : entries) entry.second = next++;
  const std::vector<int64_t> numbers = reference::pixel_numbers(spec.nside, spec.ordering);
  std::vector<int64_t> of_pixel(spec.pixel_count());
  int64_t pixel = 0;
  for (const int64_t number : spec.own_rings()) {
    for (int64_t j = 0; j < reference::ring_of(spec.nside, number).pixel_count; ++j, ++pixel) {
      of_pixel[numbers[pixel]] = entries.at(key_of(number, j));
    }
  }
  return of_pixel;
}

TEST_P(SmallPixels, ExpandACompressedTableOfWeights) {
  const Plan plan(backend(), spec());
  const int64_t entries = (3 * spec().nside + 1) * (spec().nside + 1) / 4;
  const Values tables = small_integers(kBatch * entries, 1);
  Values expected;
  for (int64_t item = 0; item < kBatch; ++item) {
    for (const int64_t entry : entries_of_pixels(spec())) expected.push_back(1 + tables.at(item * entries + entry));
  }
  for (const Call& options : {Call{}, from_host({})}) {
    Operand in(plan, {1, entries, 1}, options, HEALFFT_F64, tables);
    Operand out(plan, {1, spec().pixel_count(), 1}, options, spec().precision);
    const healfft_call call = call_between(in, out, options.flags);
    check(healfft_expand_pixel_weights(nullptr, plan.get(), in.data<double>(), out.data(), &call));
    synchronize(backend(), nullptr);
    EXPECT_EQ(out.read(), expected);
  }
}

TEST_P(SmallPixels, GivenRingWeightsActAsPixelFactors) {
  Values weights = random_values(2 * spec().nside, 4, -0.5, 0.5);
  Values factors(spec().pixel_count());
  const std::vector<int64_t> numbers = reference::pixel_numbers(spec().nside, spec().ordering);
  int64_t pixel = 0;
  for (const int64_t number : spec().own_rings()) {
    for (int64_t j = 0; j < reference::ring_of(spec().nside, number).pixel_count; ++j, ++pixel) {
      factors[numbers[pixel]] = 1 + weights[std::min(number, 4 * spec().nside - number) - 1];
    }
  }
  healfft_plan_desc desc = to_desc(spec(), backend());
  desc.ring_weights = weights.data();
  healfft_plan* refused = nullptr;
  EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &refused), {"ring_weights", "WEIGHTS_RING"}));
  desc.weights = HEALFFT_WEIGHTS_RING;
  const Plan weighted(desc);
  weights[1] = NAN;
  EXPECT_TRUE(is_refusal(healfft_plan_create(&desc, &refused), {"finite"}));

  const Values map = random_input(spec(), Op::kForward);
  const Values expected = Plan(backend(), spec()).run(Op::kForward, map, {.pixel_factors = factors});
  EXPECT_LE(relative_error(weighted.run(Op::kForward, map), expected), 2 * error_bound(spec()));
}

}  // namespace
}  // namespace healfft_test
