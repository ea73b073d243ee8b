// Forces, on grids other than HEALPix, the paths that large sizes or other hardware would take.
#include "internal/tuned_plan.h"
#include "reference/operators.h"
#include "support/checks.h"
#include "support/sample_calls.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// Enough orders for several slabs. The grids are too coarse for that, to keep the reference quick.
constexpr int64_t kLmax = 70;

Case grid_case(const char* label, const Grid& grid, int32_t spin, int32_t field = HEALFFT_FIELD_REAL) {
  return {label, unchecked(on_grid({.lmax = kLmax, .field = field, .spin = spin}, grid))};
}

// The adjoint of synthesis differs from analysis only in the weights.
void expect_right(int32_t backend, const Spec& spec, const Tuning& tuning, const Call& call = bare_call(1)) {
  const Plan plan = tuned_plan(backend, spec, tuning);
  for (const Op op : {Op::kForward, Op::kForwardAdjoint}) expect_matches_reference(plan, op, call);
  expect_adjoint_pairs(plan);
}

Cases any_grids() {
  const Grid awkward = with_any_phi0s(listed_grid(awkward_thetas(), {7, 1, 12}));
  const Grid pairs =
      with_shuffled_offsets(with_random_weights(with_mirror_images(scattered_grid({9, 6, 20, 6, 1}))), 3);
  return {grid_case("poles", awkward, 0),
          grid_case("poles_spin1", awkward, 1),
          grid_case("poles_tqu", awkward, 2, HEALFFT_FIELD_TQU),
          grid_case("poles_complex_minus3", awkward, -3, HEALFFT_FIELD_COMPLEX),
          grid_case("poles_spin9", awkward, 9),
          grid_case("holes_gradient", pairs, 1, HEALFFT_FIELD_GRADIENT),
          grid_case("southern_band", listed_grid(random_values(9, 3, 1.9, 2.3), {12}), 2),
          grid_case("gauss", named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 21, 12), 0),
          grid_case("cc", named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, kLmax + 2, 12), 0),
          grid_case("mw_spin1", named_grid(HEALFFT_GRID_MCEWEN_WIAUX, kLmax + 1, 7), 1)};
}

HEALFFT_SUITE(SmallForcedGrid, in_each_arithmetic(any_grids()));

TEST_P(SmallForcedGrid, ResamplingAndSharedOrders) {
  for (const bool resample : {false, true}) {
    expect_right(backend(), spec(), {.resample = resample, .share_orders = false});
    expect_right(backend(), spec(), {.resample = resample, .share_orders = true, .slab_bytes = 0});
  }
}

// A shared order is divided by a power of sin(theta).
TEST_P(SmallForcedGrid, SharedOrdersTakeLargeUnits) {
  const double unit = spec().is_single() ? 0x1p66 : 0x1p900;
  const Plan plan = tuned_plan(backend(), spec(), {.resample = false, .share_orders = true});
  for (const Op op : {Op::kForward, Op::kInverse}) {
    const Values input = random_input(spec(), op);
    const Values output = scaled(plan.run(op, scaled(input, unit), bare_call(1)), 1 / unit);
    EXPECT_LE(relative_error(output, reference::apply(spec(), op, input)), error_bound(spec())) << op;
  }
}

TEST_P(SmallForcedGrid, CallersModesOnOtherHardware) {
  Spec legendre = with_precision(spec(), HEALFFT_F32);
  legendre.transform = HEALFFT_TRANSFORM_LEGENDRE;
  expect_right(backend(), legendre, {.resample = true, .slab_bytes = 0, .tensor_cores = false, .widest_simd = 2},
               bare_call(2));
}

// Not so the interpolation of analysis, whose FFT batches change size.
TEST_P(SmallForcedGrid, SlabsOfColumnsGiveTheSameBits) {
  const Plan whole = tuned_plan(backend(), spec(), {});
  const Plan in_slabs = tuned_plan(backend(), spec(), {.slab_bytes = 0});
  for (const Op op : {Op::kInverse, Op::kInverseAdjoint}) {
    const Values input = random_input(spec(), op, 2);
    EXPECT_TRUE(same_bits(in_slabs.run(op, input, {.batch = 2}), whole.run(op, input, {.batch = 2}))) << op;
  }
}

// Only so many rings, each with its mirror image, are nodes as they stand.
Cases mirrored_grids() {
  const Grid listed = with_mirror_images(listed_grid(random_values(150, 4, 0.01, 1.56), {12, 5, 12, 6, 1, 12}));
  Cases cases = {
      grid_case("gauss", with_any_phi0s(named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 301, 12)), 0),
      grid_case("cc_spin1", named_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 301, 7), 1),
      grid_case("f1_interpolated", named_grid(HEALFFT_GRID_FEJER_1, 300, 6, HEALFFT_QUADRATURE_INTERPOLATED), 0),
      grid_case("holes_tqu", with_shuffled_offsets(with_any_phi0s(listed), 2), 2, HEALFFT_FIELD_TQU)};
  for (Case& test_case : cases) test_case.spec.lmax = 17;
  return cases;
}

HEALFFT_SUITE(SmallForcedMirroredGrid, in_each_arithmetic(mirrored_grids()));

TEST_P(SmallForcedMirroredGrid, TransposeApartOrInTheShift) {
  Call iterating = bare_call(2);
  iterating.iterations = 1;
  for (const bool fuse : {false, true}) {
    expect_right(backend(), spec(), {.resample = false, .fuse_transpose = fuse}, iterating);
  }
}

HEALFFT_SUITE(SmallForcedGridSize, on_both());

TEST_P(SmallForcedGridSize, RingsPartlyOnChip) {
  const Grid grid = with_any_phi0s(scattered_grid({1, 2, 7, 16, 30, 31, 33, 62, 64, 65, 66, 68, 127, 130, 132}));
  for (const Grid& rings : {with_shuffled_offsets(grid, 2), with_mirror_images(grid)}) {
    const Spec ring_fft = on_grid({.transform = HEALFFT_TRANSFORM_RING_FFT, .mmax = 70}, rings);
    expect_right(backend(), ring_fft, {.longest_on_chip = 64}, bare_call(2));
  }
}

TEST_P(SmallForcedGridSize, InterpolationOffChip) {
  for (const int32_t kind : kInterpolatingKinds) {
    const Spec spin1 = unchecked(on_grid({.lmax = kLmax, .spin = 1}, named_grid(kind, kLmax + 3, 6)));
    const Tuning tuning{.slab_bytes = kind % 2 == 0 ? std::optional<size_t>(0) : std::nullopt, .longest_on_chip = 64};
    expect_right(backend(), spin1, tuning, bare_call(2));
  }
}

HEALFFT_SUITE(GridPaths, on_cuda());

// The tests through the C API count on these sizes to reach both ways.
TEST_P(GridPaths, ManyRingsAreInterpolatedOffChip) {
  const auto is_on_chip = [](int64_t rings, int64_t lmax) {
    const Spec tall = on_grid({.lmax = lmax, .mmax = 3}, named_grid(HEALFFT_GRID_FEJER_1, rings, 8));
    return paths_of(tuned_plan(backend(), tall, {})).interpolates_on_chip;
  };
  EXPECT_TRUE(is_on_chip(1025, 1023));
  EXPECT_FALSE(is_on_chip(4301, 2200));
}

HEALFFT_SUITE(SmallOnChipLengths, on_cuda({{"f64", {.mmax = 90}}, {"f32", {.mmax = 90, .precision = HEALFFT_F32}}}));

// Each length takes the longest and the shortest ring that it can, with the even/odd split and without.
TEST_P(SmallOnChipLengths, EachIsRightAtBothEndsOfItsRange) {
  Spec ring_fft = spec();
  ring_fft.transform = HEALFFT_TRANSFORM_RING_FFT;
  int64_t before = 512;
  for (const int64_t length : {1024, 1536, 2048, 2560, 3072, 4096, 5120, 6144, 8192}) {
    const Grid grid = scattered_grid({12, 2 * before + 4, 2 * length, before / 2 + 1, length - 2});
    const Plan plan = tuned_plan(backend(), on_grid(ring_fft, grid), {});
    for (const Op op : {Op::kForward, Op::kInverse}) expect_matches_reference(plan, op, bare_call(3));
    const Paths paths = paths_of(plan);
    // A GPU with little shared memory leaves the longest to cuFFT.
    if (length <= 2048 || paths.chirp_groups == 0) {
      EXPECT_EQ(paths.longest_on_chip, length);
    }
    before = length;
  }
}

}  // namespace
}  // namespace healfft_test
