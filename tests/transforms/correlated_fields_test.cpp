// Spectra, mixtures and draws of many fields, against plain loops. A case's batch is its number of fields.
#include <algorithm>
#include <cmath>

#include "support/checks.h"
#include "support/device.h"
#include "support/plain_call.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

class ManyFields {
 public:
  ManyFields(int32_t backend, Spec spec, int64_t count)
      : plan_(backend, without_transform(spec)), count_(count), degrees_(degrees_of_scalars(plan_.spec())) {
    for (const int64_t m : spec.own_orders()) {
      if (m <= 0 || spec.is_complex() || spec.resolved_layout() == HEALFFT_ALM_REAL_PACKED) continue;
      for (int64_t l = m; l <= spec.lmax; ++l) std::fill_n(weights_.begin() + alm_scalar(spec, 0, l, m), 2, 2);
    }
  }

  const Plan& plan() const { return plan_; }
  double bound() const { return plan_.spec().precision == HEALFFT_F32 ? 2e-7 : 1e-14; }
  ItemKind alm() const { return alm_kind(plan_.spec(), count_); }
  ItemKind matrices() const { return {HEALFFT_F64, count_ * count_ * (plan_.spec().lmax + 1)}; }
  int64_t at(int64_t i, int64_t j, int64_t l) const { return (i * count_ + j) * (plan_.spec().lmax + 1) + l; }

  // With NaN where it is ignored.
  Values random_alm(int64_t batch, uint64_t seed) const {
    Values values = nearest_floats(random_values(batch * alm().scalars, seed));
    for (size_t i = 0; i < values.size(); ++i) values[i] = degrees_[i % degrees_.size()] < 0 ? NAN : values[i];
    return values;
  }

  // Calls body(i, j, l, place in field i, place in field j, how often it counts) for each scalar that has a meaning.
  template <class Body>
  void for_each_product(Body body) const {
    const int64_t size = std::ssize(degrees_);
    for (int64_t pair = 0; pair < count_ * count_; ++pair) {
      const int64_t i = pair / count_;
      const int64_t j = pair % count_;
      for (int64_t k = 0; k < size; ++k) {
        if (degrees_[k] >= 0) body(i, j, degrees_[k], i * size + k, j * size + k, weights_[k]);
      }
    }
  }

  Values spectra_by_loops(View first, View second) const {
    std::vector<long double> sums(matrices().scalars);
    for_each_product([&](int64_t i, int64_t j, int64_t l, int64_t a, int64_t b, long double weight) {
      sums[at(i, j, l)] += weight * first[a] * second[b] / (2 * l + 1);
    });
    return {sums.begin(), sums.end()};
  }

  Values mixed_by_loops(View values, const std::function<double(int64_t, int64_t, int64_t)>& weight) const {
    std::vector<long double> sums(values.size());
    for_each_product([&](int64_t i, int64_t j, int64_t l, int64_t a, int64_t b, long double /*counts*/) {
      sums[a] += static_cast<long double>(weight(i, j, l)) * values[b];
    });
    return {sums.begin(), sums.end()};
  }

  // A A^T with `rank` columns, in very different units.
  Values covariance(int64_t rank, uint64_t seed = 7) const {
    return outer_products(rank,
                          [columns = random_values(matrices().scalars, seed), this](int64_t i, int64_t k, int64_t l) {
                            return std::ldexp(columns[at(i, k, l)], static_cast<int>(i % 3 * 9));
                          });
  }

  Values outer_products(int64_t rank, const std::function<double(int64_t, int64_t, int64_t)>& column) const {
    Values result(matrices().scalars);
    for (int64_t pair = 0; pair < count_ * count_; ++pair) {
      for (int64_t l = 0; l <= plan_.spec().lmax; ++l) {
        for (int64_t k = 0; k < rank; ++k) {
          result[at(0, pair, l)] += column(pair / count_, k, l) * column(pair % count_, k, l);
        }
      }
    }
    return result;
  }

  Values spectra(View values, View other, const Call& call = {}) const {
    const PlainCall plain{alm(), matrices(),
                          [&](const void* in, const void* shared, void* out, healfft_call* raw) {
                            return healfft_cross_spectra(nullptr, plan_.get(), count_, in, shared,
                                                         static_cast<double*>(out), raw);
                          },
                          plan_.spec().precision};
    return plain.run(plan_.backend(), values, other, call);
  }

  // And the status of one item.
  std::pair<Values, int32_t> factors(View covariance) const {
    int32_t status = -1;
    const PlainCall plain{matrices(), matrices(), [&](const void* in, const void*, void* out, healfft_call* raw) {
                            return healfft_factor_covariance(nullptr, plan_.get(), count_,
                                                             static_cast<const double*>(in), static_cast<double*>(out),
                                                             &status, raw);
                          }};
    Values result = plain.run(plan_.backend(), covariance, {}, from_host({}));
    return {result, status};
  }

  Values draw(View covariances, const healfft_synalm_options& options, const Call& call) const {
    const PlainCall plain{matrices(), alm(), [&](const void* in, const void*, void* out, healfft_call* raw) {
                            if (options.spectra_per_item == 0) raw->in_stride = 0;
                            size_t bytes = 0;
                            check(healfft_draw_fields_workspace_size(plan_.get(), count_, raw, &options, &bytes));
                            const Buffer workspace(plan_.backend(), bytes + 1, {.misaligned = true});
                            raw->workspace = workspace.data();
                            raw->workspace_bytes = bytes;
                            check(healfft_draw_fields(nullptr, plan_.get(), count_, static_cast<const double*>(in), out,
                                                      raw, &options, nullptr));
                            synchronize(plan_.backend(), nullptr);
                            EXPECT_TRUE(workspace.guards_intact());
                            return HEALFFT_SUCCESS;
                          }};
    return plain.run(plan_.backend(), covariances, {}, call);
  }

  // From healfft_synalm, as docs/formats.md numbers them. It gives a GRADIENT field other draws.
  Values unit_draws(uint64_t seed, int64_t item) const {
    healfft_synalm_options options = healfft_default_synalm_options();
    options.seed = seed;
    options.first_item = item << 32;
    const PlainCall plain{
        {HEALFFT_F64, 1}, alm_kind(plan_.spec()), [&](const void*, const void* ones, void* out, healfft_call* raw) {
          return healfft_synalm(nullptr, plan_.get(), static_cast<const double*>(ones), out, raw, &options, nullptr);
        }};
    return plain.run(plan_.backend(), Values(count_), Values(plan_.spec().lmax + 1, 1), {.batch = count_});
  }

 private:
  static Spec without_transform(Spec spec) {
    spec.transform = HEALFFT_TRANSFORM_NONE;
    return spec;
  }

  Plan plan_;
  int64_t count_;
  std::vector<int64_t> degrees_;
  Values weights_ = Values(degrees_.size(), 1);
};

Cases each_kind_of_fields() {
  return {{"one", {.lmax = 0}, 1},
          {"m_major", {.lmax = 70, .mmax = 66}, 5},
          {"many", {.lmax = 3}, 35},
          {"l_major_f32", {.lmax = 9, .precision = HEALFFT_F32, .layout = HEALFFT_ALM_L_MAJOR}, 9},
          {"dense", {.lmax = 8, .mmax = 4, .layout = HEALFFT_ALM_DENSE}, 3},
          {"packed", {.lmax = 8, .layout = HEALFFT_ALM_REAL_PACKED}, 4},
          {"orders", {.lmax = 17, .orders = {1, 2, 9, 17}}, 2},
          {"complex", {.lmax = 35, .mmax = 34, .field = HEALFFT_FIELD_COMPLEX, .spin = -2}, 2}};
}

HEALFFT_SUITE(SmallCorrelatedFields, on_both(each_kind_of_fields()));
HEALFFT_SUITE(LargeCorrelatedFields, on_cuda({{"thirty", {.lmax = 150}, 30}, {"high", {.lmax = 2048}, 3}}));

void expect_spectra_match_loops(const Case& c) {
  const ManyFields fields(c.backend, c.spec, c.batch);
  const Values alm = fields.random_alm(2, 1);
  const Values other = fields.random_alm(1, 2);
  const View last = piece(alm, 1, 2);
  EXPECT_LE(
      relative_error(piece(fields.spectra(alm, {}, strided_calls()[0]), 1, 2), fields.spectra_by_loops(last, last)),
      1e-14);
  EXPECT_LE(
      relative_error(piece(fields.spectra(alm, other, strided_calls()[1]), 1, 2), fields.spectra_by_loops(last, other)),
      1e-14);
}

void expect_draws_are_mixed_units(const Case& c) {
  const ManyFields fields(c.backend, c.spec, c.batch);
  Values covariances = fields.covariance(c.batch);
  const Values second = fields.covariance((c.batch + 1) / 2, 8);
  covariances.insert(covariances.end(), second.begin(), second.end());
  healfft_synalm_options options = healfft_default_synalm_options();
  options.seed = 0x123456789ABCDEF;
  options.first_item = 5;
  for (const int32_t per_item : {0, 1}) {
    options.spectra_per_item = per_item;
    const Values factors = fields.factors(piece(covariances, per_item, 2)).first;
    const Values expected =
        fields.mixed_by_loops(fields.unit_draws(options.seed, 6),
                              [&](int64_t i, int64_t j, int64_t l) { return factors[fields.at(i, j, l)]; });
    EXPECT_LE(relative_error(piece(fields.draw(covariances, options, strided_calls().at(per_item)), 1, 2), expected),
              fields.bound());
  }
}

TEST_P(SmallCorrelatedFields, Spectra) { expect_spectra_match_loops(GetParam()); }
TEST_P(LargeCorrelatedFields, Spectra) { expect_spectra_match_loops(GetParam()); }
TEST_P(SmallCorrelatedFields, Draws) { expect_draws_are_mixed_units(GetParam()); }
TEST_P(LargeCorrelatedFields, Draws) { expect_draws_are_mixed_units(GetParam()); }

TEST_P(SmallCorrelatedFields, MixturesAndTheAdjointOfSpectra) {
  const int64_t count = GetParam().batch;
  const ManyFields fields(backend(), spec(), count);
  const Values alm = fields.random_alm(2, 1);
  const Values matrices = random_values(2 * fields.matrices().scalars, 3);
  const View last = piece(matrices, 1, 2);
  for (const bool is_adjoint : {false, true}) {
    const PlainCall mix{fields.alm(), fields.alm(),
                        [&](const void* in, const void* shared, void* out, healfft_call* raw) {
                          return (is_adjoint ? healfft_mix_fields_adjoint : healfft_mix_fields)(
                              nullptr, fields.plan().get(), count, static_cast<const double*>(shared), in, out, raw);
                        }};
    const Values expected = fields.mixed_by_loops(piece(alm, 1, 2), [&](int64_t i, int64_t j, int64_t l) {
      return last[is_adjoint ? fields.at(j, i, l) : fields.at(i, j, l)];
    });
    Call call = strided_calls().at(is_adjoint ? 1 : 0);
    call.initial_output = mix.run(backend(), alm, last, call);
    EXPECT_LE(relative_error(piece(call.initial_output, 1, 2), expected), fields.bound());
    call.flags |= HEALFFT_ACCUMULATE;
    EXPECT_LE(relative_error(piece(mix.run(backend(), alm, last, call), 1, 2), scaled(expected, 2)), fields.bound());
  }
  const PlainCall adjoint{fields.matrices(), fields.alm(),
                          [&](const void* in, const void* other, void* out, healfft_call* raw) {
                            return healfft_cross_spectra_adjoint(nullptr, fields.plan().get(), count,
                                                                 static_cast<const double*>(in), other, out, raw);
                          },
                          spec().precision};
  const Values expected = fields.mixed_by_loops(piece(alm, 0, 2), [&](int64_t i, int64_t j, int64_t l) {
    return last[fields.at(i, j, l)] / static_cast<double>(2 * l + 1);
  });
  EXPECT_LE(
      relative_error(piece(adjoint.run(backend(), matrices, piece(alm, 0, 2), strided_calls()[0]), 1, 2), expected),
      fields.bound());
}

HEALFFT_SUITE(SmallCovariance, on_both());

// The worst error of L L^T, as a correlation.
double factoring_error(const ManyFields& fields, int64_t count, View covariance) {
  const auto [factors, status] = fields.factors(covariance);
  EXPECT_EQ(status, 0);
  const Values product = fields.outer_products(
      count, [&, &l_of = factors](int64_t i, int64_t k, int64_t l) { return l_of[fields.at(i, k, l)]; });
  Values errors = add_scaled(product, -1, covariance);
  for (int64_t pair = 0; pair < count * count; ++pair) {
    const int64_t i = pair / count;
    const int64_t j = pair % count;
    for (int64_t l = 0; l <= fields.plan().spec().lmax; ++l) {
      errors[fields.at(i, j, l)] /= std::sqrt(covariance[fields.at(i, i, l)] * covariance[fields.at(j, j, l)]);
      EXPECT_TRUE(j <= i || factors[fields.at(i, j, l)] == 0);
    }
  }
  return max_magnitude(errors);
}

TEST_P(SmallCovariance, SingularOnesHaveFactors) {
  constexpr int64_t kCount = 33;
  const ManyFields fields(backend(), {.lmax = 9}, kCount);
  EXPECT_LE(factoring_error(fields, kCount, fields.covariance(kCount)), 1e-14);
  for (const int64_t rank : {1, 5, 32}) EXPECT_LE(factoring_error(fields, kCount, fields.covariance(rank)), 2e-10);
  // Overlapping kernels, as in tomography: the eigenvalues fall smoothly through the rounding.
  const Values smooth = fields.outer_products(kCount, [](int64_t i, int64_t k, int64_t l) {
    return std::exp(-std::pow(static_cast<double>(i - k) / static_cast<double>(3 + l), 2));
  });
  EXPECT_LE(factoring_error(fields, kCount, smooth), 2e-10);
  const ManyFields narrow(backend(), {.lmax = 9, .precision = HEALFFT_F32}, kCount);
  EXPECT_LE(factoring_error(narrow, kCount, nearest_floats(smooth)), 1e-5);
  EXPECT_EQ(fields.factors(Values(smooth.size())), std::pair(Values(smooth.size()), 0));
}

TEST_P(SmallCovariance, OneThatIsNoneHasItsDegreeReported) {
  const ManyFields fields(backend(), {.lmax = 3}, 3);
  const auto with = [&](const Values& matrix) {
    Values covariance = fields.covariance(3);
    for (int64_t pair = 0; pair < 9; ++pair) covariance[fields.at(0, pair, 2)] = matrix[pair];
    return fields.factors(covariance);
  };
  EXPECT_EQ(with({4, 0, 2, 0, 0, 0, 2, 0, 1}).second, 0);
  for (const Values& bad : {Values{1, 0, 0, 0, 1, 0, 0, 0, -1e-30}, Values{1, 0.9, 0.9, 0.9, 1, -0.9, 0.9, -0.9, 1},
                            Values{1, 1 + 1e-8, 0, 1 + 1e-8, 1, 0, 0, 0, 1}, Values{0, 1e-9, 0, 1e-9, 1, 0, 0, 0, 1},
                            Values{1, 1, 0, 1, 1, 1e-3, 0, 1e-3, 1}, Values{1, 0, 0, 0.5, 1, 0, 0, 0, 1},
                            Values{1, 0, NAN, 0, 1, 0, 0, 0, 1}, Values{1, 0, 0, 0, INFINITY, 0, 0, 0, 1}}) {
    const auto [factors, status] = with(bad);
    EXPECT_EQ(status, 3) << testing::PrintToString(bad);
    for (size_t i = 0; i < factors.size(); ++i) EXPECT_EQ(std::isnan(factors[i]), i % 4 == 2);
  }
}

TEST_P(SmallCovariance, KeysInThePlansMemoryGiveTheSameUnits) {
  const ManyFields fields(backend(), {.lmax = 5}, 3);
  const std::array<uint32_t, 7> words = {0, 0, 0, 0, 7, 0x80000001, 9};
  Buffer keys(backend(), sizeof words);
  keys.upload(words.data());
  const PlainCall plain{{HEALFFT_F64, 3}, fields.alm(), [&](const void*, const void*, void* out, healfft_call* raw) {
                          return healfft_draw_unit_fields(nullptr, fields.plan().get(), 3,
                                                          reinterpret_cast<const uint32_t*>(keys.data()), out, raw);
                        }};
  EXPECT_LE(relative_error(piece(plain.run(backend(), Values(6), {}, strided_calls()[0]), 1, 2),
                           fields.unit_draws(0x8000000100000007, 9)),
            1e-15);
}

TEST_P(SmallCovariance, RefusalsNameTheirCause) {
  const Plan plan(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 2});
  const Plan pair(backend(), {.transform = HEALFFT_TRANSFORM_NONE, .lmax = 2, .spin = 2});
  const auto measure = [](const Plan& with, int64_t count) {
    return healfft_cross_spectra(nullptr, with.get(), count, nullptr, nullptr, nullptr, nullptr);
  };
  EXPECT_TRUE(is_refusal(measure(pair, 2), {"spin", "2"}));
  EXPECT_TRUE(is_refusal(measure(plan, 0), {"fields", "0"}));
  EXPECT_TRUE(is_refusal(measure(plan, 4097), {"fields", "4097"}));
  EXPECT_TRUE(is_refusal(measure(plan, 2), {"alm"}));
  EXPECT_TRUE(is_refusal(healfft_mix_fields(nullptr, plan.get(), 2, nullptr, nullptr, nullptr, nullptr), {"matrices"}));
  healfft_synalm_options options = healfft_default_synalm_options();
  options.first_item = int64_t{1} << 31;
  EXPECT_TRUE(is_refusal(healfft_draw_fields(nullptr, plan.get(), 2, nullptr, nullptr, nullptr, &options, nullptr),
                         {"first_item"}));
}

}  // namespace
}  // namespace healfft_test
