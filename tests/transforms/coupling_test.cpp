// Coupling matrices against sums over 3j symbols.
#include "reference/coupling.h"

#include <algorithm>
#include <cmath>

#include "support/checks.h"
#include "support/coupling_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

using Form = healfft_coupling_form;
using Forms = std::vector<Form>;

constexpr double kBound = 1e-11;
constexpr int32_t kBoth = HEALFFT_PARITY_BOTH;
constexpr int32_t kEven = HEALFFT_PARITY_EVEN;
constexpr int32_t kOdd = HEALFFT_PARITY_ODD;

Form form_of(int32_t parity, int32_t spin1, int32_t spin2, int32_t mask_spin1 = 0, int32_t mask_spin2 = 0) {
  return {0, parity, spin1, spin2, mask_spin1, mask_spin2, 0, 0};
}

Form purified(int32_t parity, int32_t spin2, int32_t pure2) { return {0, parity, 2, spin2, 0, 0, 1, pure2}; }

// Each kind of march, and those whose rounding grows fastest.
Forms sample_forms() {
  return {form_of(kBoth, 0, 0),        form_of(kEven, 0, 2),        form_of(kEven, 2, 2),
          form_of(kOdd, 2, 2),         form_of(kEven, 3, 3),        form_of(kOdd, 3, 3),
          form_of(kBoth, 1, 3),        form_of(kOdd, 2, 2, -4, 0),  form_of(kBoth, 3, 3, -6, -6),
          form_of(kBoth, 0, 0, 3, -3), form_of(kEven, 3, 0, -2, 1), purified(kEven, 2, 0)};
}

enum class Mask { kHard, kSmooth, kSymmetric, kCatalogue, kNoise };
constexpr std::array kMasks{Mask::kHard, Mask::kSmooth, Mask::kSymmetric, Mask::kCatalogue, Mask::kNoise};

// The last two change sign.
Values spectrum_of(Mask mask, int64_t lmax) {
  Values spectrum = random_values(lmax + 1, static_cast<uint64_t>(mask) + 1);
  for (int64_t l = 0; l <= lmax; ++l) {
    const double noise = spectrum[l];
    const double slope = std::pow(1.0 + l, -3);
    if (mask == Mask::kHard) spectrum[l] = (1 + noise) * slope;
    if (mask == Mask::kSmooth) spectrum[l] = (1 + noise) * slope / (1 + std::pow(l / 30.0, 6));
    if (mask == Mask::kSymmetric) spectrum[l] = l % 2 == 0 ? slope : 0;
    if (mask == Mask::kCatalogue) spectrum[l] = slope + 1e-6 * noise;
  }
  return spectrum;
}

// The size of the spin-0 elements around one, times what purifying magnifies them by.
double size_around(const Form& form, View spectrum, int64_t l1, int64_t l2) {
  const int64_t reach = 1 + std::max(std::abs(form.mask_spin1), std::abs(form.mask_spin2)) / 2;
  long double size = 0;
  for (int64_t l = std::max<int64_t>(l2 - reach, 0); l <= l2 + reach; ++l)
    size = std::max(size, std::abs(reference::coupling({}, spectrum, l1, l)));
  return static_cast<double>(size) * std::pow(std::max(1.0, (l2 + 1.0) / (l1 + 1.0)), 2 * (form.pure1 + form.pure2));
}

// The worst error of a form's elements at these rows and columns, in units of the size around each.
double worst_error(const Form& form, View spectrum, View matrix, const std::vector<int64_t>& rows,
                   const std::vector<int64_t>& columns) {
  double worst = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; j < columns.size(); ++j) {
      const auto error = static_cast<double>(
          std::abs(matrix[i * columns.size() + j] - reference::coupling(form, spectrum, rows[i], columns[j])));
      const double relative = error == 0 ? 0 : error / size_around(form, spectrum, rows[i], columns[j]);
      if (std::isnan(relative)) return relative;
      worst = std::max(worst, relative);
    }
  }
  return worst;
}

std::vector<int64_t> degrees_to(int64_t lmax) {
  std::vector<int64_t> degrees(lmax + 1);
  for (int64_t l = 0; l <= lmax; ++l) degrees[l] = l;
  return degrees;
}

void expect_every_element(int32_t backend, const CouplingCase& given, View spectrum) {
  const Values matrices = CouplingJob(backend, given, spectrum).run();
  for (int64_t i = 0; i < std::ssize(given.forms); ++i) {
    const Form& form = given.forms[i];
    ASSERT_LE(worst_error(form, spectrum, piece(matrices, i, std::ssize(given.forms)), degrees_to(given.row_lmax),
                          degrees_to(given.column_lmax)),
              1e-13)
        << "form " << i << " with spins " << form.spin1 << ", " << form.spin2 << " and mask spins " << form.mask_spin1
        << ", " << form.mask_spin2 << "; lmax " << given.row_lmax << ", " << given.column_lmax;
  }
}

// Bins of one degree pick elements out of matrices that would be too large to store.
void expect_samples(int32_t backend, const Forms& forms, Mask mask, int64_t lmax, const std::vector<int64_t>& degrees) {
  CouplingCase given{forms, lmax, lmax, 2 * lmax};
  for (const int64_t l : degrees) given.row_edges.push_back(l);
  given.row_edges.push_back(lmax + 1);
  given.column_edges = given.row_edges;
  given.row_factors.resize(forms.size() * (lmax + 1));
  for (size_t i = 0; i < forms.size(); ++i) {
    for (const int64_t l : degrees) given.row_factors[i * (lmax + 1) + l] = 1;
  }
  given.column_factors = given.row_factors;
  const Values spectrum = spectrum_of(mask, 2 * lmax);
  const Values matrices = CouplingJob(backend, given, spectrum).run();
  for (int64_t i = 0; i < std::ssize(forms); ++i) {
    const double error = worst_error(forms[i], spectrum, piece(matrices, i, std::ssize(forms)), degrees, degrees);
    EXPECT_LE(error, kBound) << "form " << i << ", mask " << static_cast<int>(mask);
  }
}

TEST(Reference, ThreeJSymbolsHaveTheirTabulatedValues) {
  EXPECT_NEAR(reference::three_j(1, 1, 1, -1)[0], std::sqrt(1.0 / 3), 1e-15);
  EXPECT_NEAR(reference::three_j(1, 1, 1, -1)[1], std::sqrt(1.0 / 6), 1e-15);
  EXPECT_NEAR(reference::three_j(2, 2, 0, 0)[2], -std::sqrt(2.0 / 35), 1e-15);
  EXPECT_NEAR(reference::three_j(2, 1, -2, 1)[1], std::sqrt(1.0 / 5), 1e-15);
  EXPECT_NEAR(reference::three_j(3, 2, 1, -2)[3], std::sqrt(2.0 / 35), 1e-15);
}

HEALFFT_SUITE(Coupling, on_both());

TEST_P(Coupling, SmallMatricesOfEverySpinAndParity) {
  Forms forms;
  for (int32_t code = 0; code < 7 * 7 * 7 * 7; ++code) {
    const int32_t spin1 = code % 7 - 3;
    const int32_t spin2 = code / 7 % 7 - 3;
    forms.push_back(form_of(code % 3, spin1, spin2, code / 49 % 7 - 3 - spin1, code / 343 - 3 - spin2));
  }
  for (const int32_t parity : {kBoth, kEven, kOdd}) {
    for (int32_t spin = 0; spin <= 3; ++spin) {
      for (int32_t other = 0; other <= 3; ++other) forms.push_back(form_of(parity, spin, other));
      forms.push_back(purified(parity, spin, 0));
      forms.push_back({0, parity, spin, 2, 0, 0, 0, 1});
    }
    forms.push_back(purified(parity, 2, 1));
  }
  expect_every_element(backend(), {forms, 6, 7, 13}, random_values(14, 1, 0.5, 1));
}

TEST_P(Coupling, SmallShapesAndSpectraOfAnyLength) {
  for (const auto [rows, columns, spectrum] : std::vector<std::array<int64_t, 3>>{
           {0, 0, 0}, {1, 2, 9}, {0, 200, 210}, {225, 3, 150}, {31, 32, 70}, {32, 31, 0}, {64, 40, 17}}) {
    expect_every_element(backend(), {sample_forms(), rows, columns, spectrum}, spectrum_of(Mask::kHard, spectrum));
  }
}

TEST_P(Coupling, TheFullSkyCouplesNothing) {
  constexpr int64_t kSide = 300;
  const Forms forms{form_of(kEven, 2, 2), form_of(kOdd, 2, 2)};
  const Values matrices = CouplingJob(backend(), {forms, kSide - 1, kSide - 1}, Values{4 * std::numbers::pi}).run();
  Values expected(matrices.size());
  for (int64_t l = 2; l < kSide; ++l) expected[l * kSide + l] = 1 / (2.0 * l + 1);
  EXPECT_LE(max_difference(matrices, expected), 1e-16);
  EXPECT_EQ(std::ranges::count(matrices, 0.0), std::ranges::count(expected, 0.0));
}

TEST_P(Coupling, HoldsItsBoundForEveryKindOfMask) {
  for (const Mask mask : kMasks) expect_samples(backend(), sample_forms(), mask, 1500, {0, 3, 40, 777, 1499, 1500});
}

Values binned(const CouplingCase& given, View whole) {
  const auto bin_of = [](const std::vector<int64_t>& edges, int64_t l) {
    if (edges.empty()) return l;
    return l >= edges.back() ? -1 : std::ranges::upper_bound(edges, l) - edges.begin() - 1;
  };
  const int64_t rows = given.row_lmax + 1;
  const int64_t columns = given.column_lmax + 1;
  Values sums(given.forms.size() * given.rows() * given.columns());
  std::vector<int64_t> column_bins = degrees_to(given.column_lmax);
  for (int64_t& l : column_bins) l = bin_of(given.column_edges, l);
  for (int64_t row = 0; row < std::ssize(given.forms) * rows; ++row) {
    const int64_t form = row / rows;
    const int64_t row_bin = bin_of(given.row_edges, row % rows);
    for (int64_t l = 0; l < columns && row_bin >= 0; ++l) {
      if (column_bins[l] < 0) continue;
      sums[(form * given.rows() + row_bin) * given.columns() + column_bins[l]] +=
          given.row_factors[row] * whole[row * columns + l] * given.column_factors[form * columns + l];
    }
  }
  return sums;
}

std::vector<int64_t> random_edges(Random& random, int64_t lmax) {
  std::vector<int64_t> edges{random.pick<int64_t>({0, 2, lmax / 2})};
  const int64_t widest = random.pick<int64_t>({2, 40, lmax});
  do {
    edges.push_back(std::min(edges.back() + random.between(1, widest), lmax + 1));
  } while (edges.back() <= lmax && !random.one_in(2 * lmax / widest));
  return edges;
}

// Each element here is checked against the whole matrix, and some of the whole matrix against the reference.
TEST_P(Coupling, SmallBinsFactorsAndPrecisionsInCombination) {
  Random random(5);
  const Forms forms{form_of(kOdd, 2, 2), form_of(kBoth, 1, 2, 1, -3), form_of(kEven, 0, 0)};
  for (int32_t trial = 0; trial < 16; ++trial) {
    CouplingCase given{forms, random.between(10, 620), random.between(10, 620), random.between(300, 900)};
    const Values spectrum = random_values(given.spectrum_lmax + 1, trial, 0.5, 1);
    const Values whole = CouplingJob(backend(), given, spectrum).run();
    for (int32_t sample = 0; sample < 40; ++sample) {
      const int64_t l1 = random.between(0, given.row_lmax);
      const int64_t l2 = random.between(0, given.column_lmax);
      const int64_t form = sample % 3;
      ASSERT_NEAR(piece(whole, form, 3)[l1 * given.columns() + l2], reference::coupling(forms[form], spectrum, l1, l2),
                  1e-15);
    }
    if (trial % 2 != 0) given.row_edges = random_edges(random, given.row_lmax);
    if (trial / 2 % 2 != 0) given.column_edges = random_edges(random, given.column_lmax);
    given.precision = trial / 4 % 2 != 0 ? HEALFFT_F32 : HEALFFT_F64;
    given.row_factors = random_values(3 * (given.row_lmax + 1), 1);
    given.column_factors = random_values(3 * (given.column_lmax + 1), 2);
    const Values sums = CouplingJob(backend(), given, spectrum, {.placement = {.misaligned = true}}).run();
    EXPECT_LE(relative_error(sums, binned(given, whole)), given.precision == HEALFFT_F32 ? 6e-8 : 1e-13) << trial;
  }
}

TEST_P(Coupling, BitsDependOnlyOnAnItemsOwnSpectrum) {
  CouplingCase given{{form_of(kEven, 2, 2), form_of(kBoth, 0, 1, 1, 0)}, 270, 300, 400};
  given.row_edges = {2, 10, 260, 271};
  const Values spectra = random_values(6 * 401, 3);
  Values expected;
  for (int64_t i = 0; i < 6; ++i) {
    const Values alone = CouplingJob(backend(), given, piece(spectra, i, 6)).run();
    const View wanted = piece(alone, i % 2, 2);
    expected.insert(expected.end(), wanted.begin(), wanted.end());
  }
  given.spectrum_count = 2;
  given.forms[1].spectrum = 1;
  const Call strided{.batch = 3, .in_gap = 5, .out_gap = 3};
  for (const Call& call : {strided, from_host(strided), Call{.batch = 3, .workspace = Workspace::kNone}}) {
    ++given.threads;
    EXPECT_TRUE(same_bits(CouplingJob(backend(), given, spectra, call).run(), expected)) << call;
  }
}

HEALFFT_SUITE(LargeCoupling, on_both());

// The deepest march that does not restart, and one that does beside one that does not.
TEST_P(LargeCoupling, HoldsItsBoundOnEachSideOfARestart) {
  const Forms forms{form_of(kBoth, 3, 0, 0, -3), form_of(kOdd, 0, 1, 3, -4)};
  for (const int64_t lmax : {4095, 4096}) expect_samples(backend(), forms, Mask::kNoise, lmax, {3, 31, 32, 33, lmax});
}

// Rounding grows fastest at spin 3, for a spectrum that does not fall.
TEST_P(LargeCoupling, HoldsItsBoundAtTheLargestLmax) {
  constexpr int64_t kLmax = HEALFFT_MAX_COUPLING_LMAX;
  const std::vector<int64_t> degrees{3, 2000, 15000, 30001, kLmax};
  if (backend() == HEALFFT_BACKEND_CPU) {
    expect_samples(backend(), {form_of(kOdd, 3, 3)}, Mask::kNoise, kLmax, degrees);
  } else {
    for (const Mask mask : kMasks) expect_samples(backend(), sample_forms(), mask, kLmax, degrees);
  }
}

}  // namespace
}  // namespace healfft_test
