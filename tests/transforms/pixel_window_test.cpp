// The pixel windows, which need no plan.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "support/checks.h"
#include "support/pixel_call.h"

namespace healfft_test {
namespace {

Values windows_of(int64_t nside, int64_t lmax) {
  Values windows(2 * (lmax + 1), NAN);
  check(healfft_pixel_window(nside, lmax, windows.data()));
  return windows;
}

// A FITS table of two columns of doubles, whose rows start at the block after its second header.
Values read_table(const std::filesystem::path& path, int64_t rows) {
  constexpr size_t kBlock = 2880;
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const size_t start = (bytes.find("END" + std::string(77, ' '), bytes.find("XTENSION")) / kBlock + 1) * kBlock;
  Values table(2 * rows);
  for (int64_t i = 0; i < 2 * rows; ++i) {
    uint64_t bits = 0;
    for (int64_t byte = 0; byte < 8; ++byte) bits = bits << 8U | static_cast<uint8_t>(bytes.at(start + 8 * i + byte));
    table[i % 2 * rows + i / 2] = std::bit_cast<double>(bits);
  }
  return table;
}

TEST(PixelWindow, MatchesHealpixsTables) {
  const char* folder = std::getenv("HEALFFT_TEST_DATA");
  if (folder == nullptr || *folder == 0) GTEST_SKIP() << "needs HEALFFT_TEST_DATA";
  for (int64_t nside = 2; nside <= 128; nside *= 2) {
    const std::string name = "pixel_window_n" + std::to_string(10000 + nside).substr(1) + ".fits";
    const Values table =
        read_table(std::filesystem::path(folder) / "healpix/pixel_window_functions" / name, 4 * nside + 1);
    EXPECT_LE(max_difference(windows_of(nside, 4 * nside), table), 1e-9) << "nside " << nside;
  }
}

TEST(PixelWindow, MatchesAMeanOverPartsOfPixels) {
  for (const int64_t nside : {1, 2}) {
    const int64_t lmax = 5 * nside;
    const Values windows = windows_of(nside, lmax);
    for (const int32_t spin : {0, 2}) {
      const auto coarse = reference::squared_window(nside, lmax, 8, spin);
      const auto fine = reference::squared_window(nside, lmax, 16, spin);
      for (int64_t l = 0; l <= lmax; ++l) {
        EXPECT_NEAR(std::pow(piece(windows, spin / 2, 2)[l], 2), (4 * fine[l] - coarse[l]) / 3, 1e-4)
            << "nside " << nside << ", spin " << spin << ", l " << l;
      }
    }
  }
}

// A window is nearly a function of (l + 1/2) / nside.
TEST(PixelWindow, AnyNsideFollowsItsNeighbours) {
  const Values known = windows_of(128, 512);
  for (const int64_t ratio : {3, 25, 255}) {
    const Values windows = windows_of(128 * ratio, 512 * ratio);
    for (int64_t l = 0; l < 512; l += 17)
      EXPECT_NEAR(windows[l * ratio + ratio / 2], known[l], 3e-5) << ratio << ", " << l;
  }
}

// By Parseval's theorem, the sum of (2 l + 1) w_l^2 is the number of pixels.
TEST(PixelWindow, HighDegreesHoldTheRestOfThePower) {
  for (const int64_t nside : {1, 3}) {
    const Values windows = windows_of(nside, HEALFFT_MAX_LMAX);
    double sum = 0;
    for (int64_t l = 0; l <= HEALFFT_MAX_LMAX; ++l) sum += (2.0 * l + 1) * windows[l] * windows[l];
    EXPECT_NEAR(sum / (12.0 * nside * nside), 1, 1e-4);
    EXPECT_TRUE(all_finite(windows));
  }
}

TEST(PixelWindow, TakesEverySizeAndRefusesOthers) {
  EXPECT_EQ(windows_of(5, 0), (Values{1, 0}));
  EXPECT_EQ(windows_of(5, 1)[1], windows_of(5, 20)[1]);
  double windows[2] = {};
  EXPECT_TRUE(is_refusal(healfft_pixel_window(0, 0, windows), {"nside", "0"}));
  EXPECT_TRUE(is_refusal(healfft_pixel_window(1, -1, windows), {"lmax", "-1"}));
  EXPECT_TRUE(is_refusal(healfft_pixel_window(1, 0, nullptr), {"windows", "NULL"}));
}

}  // namespace
}  // namespace healfft_test
