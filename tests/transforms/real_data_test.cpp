// The WMAP W-band sky against what the Fortran HEALPix programs made of it. HEALFFT_TEST_DATA names the folder.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numbers>

#include "support/spectra_job.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

constexpr int64_t kLmax = 64;
constexpr Spec kScalar = {.nside = 32, .lmax = kLmax};
constexpr Spec kPolarised = {.nside = 32, .lmax = kLmax, .field = HEALFFT_FIELD_TQU, .spin = 2};

std::string data_folder() {
  const char* folder = std::getenv("HEALFFT_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

std::ifstream open_data(const std::string& name) {
  std::ifstream file(std::filesystem::path(data_folder()) / name, std::ios::binary);
  if (!file) throw std::runtime_error("HEALFFT_TEST_DATA has no " + name);
  return file;
}

Values read_maps(const std::string& name) {
  std::vector<float> maps(3 * kScalar.pixel_count());
  if (!open_data(name).read(reinterpret_cast<char*>(maps.data()), std::ssize(maps) * 4)) {
    throw std::runtime_error(name + " is too short");
  }
  return {maps.begin(), maps.end()};
}

Values read_column(const std::string& name, size_t column = 0, size_t columns = 1) {
  std::ifstream file = open_data(name);
  const Values table(std::istream_iterator<double>(file), {});
  Values values;
  for (size_t i = column; i < table.size(); i += columns) values.push_back(table[i]);
  return values;
}

void subtract_mean_of_seen_temperatures(Values& maps) {
  const std::span temperatures = std::span(maps).first(kScalar.pixel_count());
  const auto is_seen = [](double value) { return value > HEALFFT_UNSEEN / 2; };
  double sum = 0;
  for (const double value : temperatures) sum += is_seen(value) ? value : 0;
  const double mean = sum / static_cast<double>(std::count_if(temperatures.begin(), temperatures.end(), is_seen));
  for (double& value : temperatures) value -= is_seen(value) ? mean : 0;
}

class RealData : public BackendTest {
 protected:
  void SetUp() override {
    if (data_folder().empty()) GTEST_SKIP() << "needs HEALFFT_TEST_DATA";
    BackendTest::SetUp();
  }
};
INSTANTIATE_TEST_SUITE_P(, RealData, testing::ValuesIn(on_both()), case_name);

TEST_P(RealData, TemperatureSpectrum) {
  Values maps = read_maps("wmap_w.f32");
  subtract_mean_of_seen_temperatures(maps);
  const Plan plan(backend(), kScalar);
  const Values alm = plan.run(Op::kForward, piece(maps, 0, 3), {.iterations = 3});
  const Values spectrum = run(plan, {Function::kAlm2cl, alm});
  const Values expected = read_column("cl_w_tt.txt");
  for (int64_t l = 2; l <= kLmax; ++l) EXPECT_NEAR(spectrum[l] / expected.at(l), 1, 1e-6) << "l " << l;
}

TEST_P(RealData, SixSpectraOfTheMaskedSky) {
  Values maps = read_maps("wmap_w_masked.f32");
  subtract_mean_of_seen_temperatures(maps);
  const Plan plan(backend(), kPolarised);
  const Values alm = plan.run(Op::kForward, maps, {.flags = HEALFFT_ZERO_UNSEEN, .iterations = 3});
  const Values spectra = run(plan, {Function::kAlm2cl, alm});
  constexpr std::array kSpectrumOfColumn = {0, 1, 2, 3, 5, 4};  // the file has TB before EB
  for (size_t column = 0; column < kSpectrumOfColumn.size(); ++column) {
    const View spectrum = piece(spectra, kSpectrumOfColumn[column], 6);
    const Values expected = read_column("cl_w_masked_tqu.txt", column, 6);
    EXPECT_LE(max_difference(spectrum, expected), 3e-7 * max_magnitude(expected)) << "column " << column;
  }
}

TEST_P(RealData, SmoothedMaps) {
  const Plan plan(backend(), kPolarised);
  const Call smoothing = {.flags = HEALFFT_L_FACTORS_PER_COMPONENT,
                          .l_factors = run(plan, {.function = Function::kGaussBeam, .fwhm = std::numbers::pi / 18})};
  const Values alm = plan.run(Op::kForward, read_maps("wmap_w.f32"), {.iterations = 3});
  const Values smoothed = plan.run(Op::kInverse, alm, smoothing);
  const Values expected = read_maps("wmap_w_smoothed10deg.f32");
  for (int component = 0; component < 3; ++component) {
    const View map = piece(expected, component, 3);
    EXPECT_LE(max_difference(piece(smoothed, component, 3), map), 2e-7 * max_magnitude(map)) << component;
  }
}

// The adjoint analysis of a_00 = 1 is W Y_00, which shows the weights that a plan really uses.
TEST_P(RealData, RingWeights) {
  for (const int64_t nside : {32, 256}) {
    const Values expected = read_column("ring_weights_n" + std::to_string(nside) + ".txt");
    Values weights(2 * nside);
    check(healfft_ring_weights(nside, weights.data()));
    EXPECT_LE(max_difference(weights, expected), 1e-9) << "nside " << nside;

    const Spec legendre = {.transform = HEALFFT_TRANSFORM_LEGENDRE, .nside = nside, .weights = HEALFFT_WEIGHTS_RING};
    const Values modes = Plan(backend(), legendre).run(Op::kForwardAdjoint, Values{1, 0});
    const double uniform = std::sqrt(4 * std::numbers::pi) / static_cast<double>(legendre.pixel_count());
    for (int64_t ring = 1; ring <= legendre.ring_count(); ++ring) {
      EXPECT_NEAR(modes[2 * (ring - 1)] / uniform - 1, expected[std::min(ring, 4 * nside - ring) - 1], 1e-9);
    }
  }
}

}  // namespace
}  // namespace healfft_test
