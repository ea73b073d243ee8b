// Sizes, offsets and constants that compiled programs and other languages rely on. These may grow, never change.
#include <gtest/gtest.h>
#include <healfft/healfft.h>

#include <cstring>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

namespace {

using Offsets = std::vector<size_t>;

void expect_counting_from_zero(const std::vector<int>& constants) {
  for (size_t i = 0; i < constants.size(); ++i) EXPECT_EQ(constants[i], static_cast<int>(i));
}

TEST(Abi, PlanDescLayout) {
  using T = healfft_plan_desc;
  EXPECT_EQ(sizeof(T), 168U);
  EXPECT_EQ((Offsets{offsetof(T, struct_size),   offsetof(T, transform),    offsetof(T, nside),
                     offsetof(T, lmax),          offsetof(T, mmax),         offsetof(T, backend),
                     offsetof(T, device),        offsetof(T, precision),    offsetof(T, field),
                     offsetof(T, spin),          offsetof(T, ordering),     offsetof(T, alm_layout),
                     offsetof(T, weights),       offsetof(T, ring_norm),    offsetof(T, ring_phase),
                     offsetof(T, ring_strategy), offsetof(T, threads),      offsetof(T, batch_hint),
                     offsetof(T, rings),         offsetof(T, ring_count),   offsetof(T, orders),
                     offsetof(T, order_count),   offsetof(T, ring_weights), offsetof(T, grid),
                     offsetof(T, tolerance),     offsetof(T, arithmetic),   offsetof(T, unchecked_analysis),
                     offsetof(T, radius)}),
            (Offsets{0,  4,  8,  16, 24, 32, 36,  40,  44,  48,  52,  56,  60,  64,
                     68, 72, 76, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160}));
}

TEST(Abi, GridLayout) {
  using T = healfft_grid;
  EXPECT_EQ(sizeof(T), 104U);
  EXPECT_EQ((Offsets{offsetof(T, struct_size), offsetof(T, kind), offsetof(T, ring_count), offsetof(T, ring_length),
                     offsetof(T, phi0), offsetof(T, thetas), offsetof(T, lengths), offsetof(T, phi0s),
                     offsetof(T, offsets), offsetof(T, weights), offsetof(T, pixel_count), offsetof(T, quadrature),
                     offsetof(T, aliases), offsetof(T, mmaxes)}),
            (Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96}));
}

TEST(Abi, CallLayout) {
  using T = healfft_call;
  EXPECT_EQ(sizeof(T), 80U);
  EXPECT_TRUE(std::has_unique_object_representations_v<T>) << "implicit padding";
  EXPECT_EQ(
      (Offsets{offsetof(T, struct_size), offsetof(T, flags), offsetof(T, batch), offsetof(T, in_stride),
               offsetof(T, out_stride), offsetof(T, iterations), offsetof(T, workspace), offsetof(T, workspace_bytes),
               offsetof(T, pixel_factors), offsetof(T, l_factors), offsetof(T, points)}),
      (Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72}));
}

TEST(Abi, SolveOptionsLayout) {
  using T = healfft_solve_options;
  EXPECT_EQ(sizeof(T), 56U);
  EXPECT_EQ(
      (Offsets{offsetof(T, struct_size), offsetof(T, warm_start), offsetof(T, max_iterations), offsetof(T, tolerance),
               offsetof(T, damping), offsetof(T, preconditioner), offsetof(T, monitor), offsetof(T, monitor_context)}),
      (Offsets{0, 4, 8, 16, 24, 32, 40, 48}));
}

TEST(Abi, SolveReportLayout) {
  using T = healfft_solve_report;
  EXPECT_EQ(sizeof(T), 32U);
  EXPECT_EQ(
      (Offsets{offsetof(T, iterations), offsetof(T, converged), offsetof(T, residual), offsetof(T, normal_residual)}),
      (Offsets{0, 8, 16, 24}));
}

TEST(Abi, SynalmOptionsLayout) {
  using T = healfft_synalm_options;
  EXPECT_EQ(sizeof(T), 24U);
  EXPECT_EQ(
      (Offsets{offsetof(T, struct_size), offsetof(T, spectra_per_item), offsetof(T, seed), offsetof(T, first_item)}),
      (Offsets{0, 4, 8, 16}));
  const T defaults = healfft_default_synalm_options();
  const T expected = {24, 0, 0, 0};
  EXPECT_EQ(std::memcmp(&defaults, &expected, sizeof defaults), 0);
}

TEST(Abi, HostArrayLayout) {
  using T = healfft_host_array;
  EXPECT_EQ(sizeof(T), 80U);
  EXPECT_EQ((Offsets{offsetof(T, struct_size), offsetof(T, number_type), offsetof(T, data), offsetof(T, count),
                     offsetof(T, byte_stride), offsetof(T, is_complex), offsetof(T, swap_bytes), offsetof(T, mask),
                     offsetof(T, fill), offsetof(T, rows), offsetof(T, row_byte_stride), offsetof(T, packed_type)}),
            (Offsets{0, 4, 8, 16, 24, 32, 36, 40, 48, 56, 64, 72}));
}

TEST(Abi, RingLayout) {
  using T = healfft_ring;
  EXPECT_EQ(sizeof(T), 32U);
  EXPECT_EQ((Offsets{offsetof(T, first_pixel), offsetof(T, pixel_count), offsetof(T, theta), offsetof(T, phi0)}),
            (Offsets{0, 8, 16, 24}));
}

TEST(Abi, Constants) {
  EXPECT_TRUE((std::is_same_v<healfft_status, int32_t>));
  expect_counting_from_zero({HEALFFT_SUCCESS, HEALFFT_ERROR_INVALID_ARGUMENT, HEALFFT_ERROR_UNSUPPORTED,
                             HEALFFT_ERROR_OUT_OF_MEMORY, HEALFFT_ERROR_BACKEND_UNAVAILABLE,
                             HEALFFT_ERROR_WORKSPACE_TOO_SMALL, HEALFFT_ERROR_BACKEND_FAILURE, HEALFFT_ERROR_INTERNAL});
  expect_counting_from_zero({HEALFFT_TRANSFORM_SHT, HEALFFT_TRANSFORM_RING_FFT, HEALFFT_TRANSFORM_LEGENDRE,
                             HEALFFT_TRANSFORM_NONE, HEALFFT_TRANSFORM_POINTS, HEALFFT_TRANSFORM_ROTATION});
  expect_counting_from_zero({HEALFFT_BACKEND_CUDA, HEALFFT_BACKEND_CPU, HEALFFT_BACKEND_AUTO});
  expect_counting_from_zero({HEALFFT_NUMBER_F64, HEALFFT_NUMBER_F32, HEALFFT_NUMBER_I8, HEALFFT_NUMBER_U8,
                             HEALFFT_NUMBER_I16, HEALFFT_NUMBER_U16, HEALFFT_NUMBER_I32, HEALFFT_NUMBER_U32,
                             HEALFFT_NUMBER_I64, HEALFFT_NUMBER_U64});
  expect_counting_from_zero({HEALFFT_F64, HEALFFT_F32});
  expect_counting_from_zero({HEALFFT_FIELD_REAL, HEALFFT_FIELD_COMPLEX, HEALFFT_FIELD_TQU, HEALFFT_FIELD_GRADIENT,
                             HEALFFT_FIELD_WIND, HEALFFT_FIELD_SCALAR_GRADIENT});
  expect_counting_from_zero({HEALFFT_ORDER_RING, HEALFFT_ORDER_NESTED, HEALFFT_ORDER_XY, HEALFFT_ORDER_XY_EAST,
                             HEALFFT_ORDER_XY_NORTH, HEALFFT_ORDER_XY_WEST, HEALFFT_ORDER_XY_CLOCKWISE,
                             HEALFFT_ORDER_XY_EAST_CLOCKWISE, HEALFFT_ORDER_XY_NORTH_CLOCKWISE,
                             HEALFFT_ORDER_XY_WEST_CLOCKWISE});
  expect_counting_from_zero(
      {HEALFFT_ALM_DEFAULT, HEALFFT_ALM_M_MAJOR, HEALFFT_ALM_L_MAJOR, HEALFFT_ALM_DENSE, HEALFFT_ALM_REAL_PACKED});
  expect_counting_from_zero({HEALFFT_WEIGHTS_UNIFORM, HEALFFT_WEIGHTS_RING});
  expect_counting_from_zero({HEALFFT_NORM_NONE, HEALFFT_NORM_BACKWARD, HEALFFT_NORM_FORWARD, HEALFFT_NORM_ORTHO});
  expect_counting_from_zero({HEALFFT_PHASE_MERIDIAN, HEALFFT_PHASE_FIRST_PIXEL});
  expect_counting_from_zero({HEALFFT_RINGS_AUTO, HEALFFT_RINGS_PER_LENGTH, HEALFFT_RINGS_BATCHED});
  expect_counting_from_zero({HEALFFT_GRID_LISTED, HEALFFT_GRID_GAUSS_LEGENDRE, HEALFFT_GRID_CLENSHAW_CURTIS,
                             HEALFFT_GRID_FEJER_1, HEALFFT_GRID_FEJER_2, HEALFFT_GRID_MCEWEN_WIAUX,
                             HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED, HEALFFT_GRID_DRISCOLL_HEALY, HEALFFT_GRID_OCTAHEDRAL,
                             HEALFFT_GRID_GAUSS_LOBATTO});
  expect_counting_from_zero({HEALFFT_ALIASES_FOLDED, HEALFFT_ALIASES_DROPPED});
  expect_counting_from_zero({HEALFFT_QUADRATURE_AUTO, HEALFFT_QUADRATURE_WEIGHTS, HEALFFT_QUADRATURE_INTERPOLATED});
  expect_counting_from_zero({HEALFFT_QUERY_FORWARD_IN_BYTES, HEALFFT_QUERY_FORWARD_OUT_BYTES, HEALFFT_QUERY_PLAN_BYTES,
                             HEALFFT_QUERY_DEVICE, HEALFFT_QUERY_FLOPS, HEALFFT_QUERY_BACKEND});
  expect_counting_from_zero({HEALFFT_REDUCE_SUM, HEALFFT_REDUCE_MEAN, HEALFFT_REDUCE_COUNT, HEALFFT_REDUCE_MIN,
                             HEALFFT_REDUCE_MAX, HEALFFT_REDUCE_ARGMIN, HEALFFT_REDUCE_ARGMAX,
                             HEALFFT_REDUCE_SUM_OF_SQUARES});
  EXPECT_EQ((std::vector<int>{HEALFFT_ACCUMULATE, HEALFFT_ZERO_UNSEEN, HEALFFT_PIXEL_FACTORS_PER_COMPONENT,
                              HEALFFT_L_FACTORS_PER_COMPONENT, HEALFFT_HOST_ARRAYS, HEALFFT_COMPLEX_FILTER,
                              HEALFFT_UNCHECKED_POINTS, HEALFFT_UNSEEN_HOLES}),
            (std::vector<int>{1, 2, 4, 8, 16, 32, 64, 128}));
  expect_counting_from_zero({HEALFFT_ARRAY_FORWARD_IN, HEALFFT_ARRAY_FORWARD_OUT, HEALFFT_ARRAY_SPECTRA,
                             HEALFFT_ARRAY_BEAM, HEALFFT_ARRAY_RING_STATISTICS, HEALFFT_ARRAY_MAPS,
                             HEALFFT_ARRAY_COEFFICIENTS, HEALFFT_ARRAY_WEIGHT_TABLE});
  expect_counting_from_zero({HEALFFT_CUDA_DRIVER_VERSION, HEALFFT_CUDA_CUFFT_VERSION, HEALFFT_CUDA_DEVICE_COUNT,
                             HEALFFT_CUDA_CURRENT_DEVICE});
  expect_counting_from_zero({HEALFFT_DEVICE_ARCHITECTURE, HEALFFT_DEVICE_MEMORY_BYTES});
  expect_counting_from_zero({HEALFFT_STREAM_IS_CAPTURING, HEALFFT_STREAM_IS_BUSY});
  EXPECT_EQ(HEALFFT_UNSEEN, -1.6375e30);
  EXPECT_GE(HEALFFT_MAX_NSIDE, 32768);
  EXPECT_GE(HEALFFT_MAX_LMAX, 131072);
  EXPECT_GE(HEALFFT_MAX_MMAX, 1048576);
  EXPECT_GE(HEALFFT_MAX_THREADS, 4096);
  EXPECT_GE(HEALFFT_MAX_RINGS, 262144);
  EXPECT_GE(HEALFFT_MAX_RING_LENGTH, 1048576);
  EXPECT_GE(HEALFFT_MAX_PHI0, 1000000);
  EXPECT_GE(HEALFFT_MAX_PIXELS, INT64_C(1) << 36);
  EXPECT_GE(HEALFFT_MAX_POINTS, INT64_C(1) << 31);
  EXPECT_GE(HEALFFT_MAX_POINTS_LMAX, 32768);
  EXPECT_GE(HEALFFT_MAX_LAPLACIAN_POWER, 16);
}

TEST(Abi, Defaults) {
  const healfft_plan_desc desc = healfft_sht_desc(4, 8);
  const healfft_plan_desc expected_desc = {168, 0, 4, 8, -1,      0, -1,      0, 0,       0,       0, 0, 0, 0,
                                           0,   0, 0, 1, nullptr, 0, nullptr, 0, nullptr, nullptr, 0, 0, 0, 0};
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are the point
  EXPECT_EQ(std::memcmp(&desc, &expected_desc, sizeof desc), 0);
  const healfft_call call = healfft_default_call();
  const healfft_call expected_call = {80, 0, 1, 0, 0, 0, nullptr, 0, nullptr, nullptr, nullptr};
  EXPECT_EQ(std::memcmp(&call, &expected_call, sizeof call), 0);
  const healfft_solve_options options = healfft_default_solve_options();
  const healfft_solve_options expected_options = {56, 0, 100, 1e-10, 0, 0, nullptr, nullptr};
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): likewise
  EXPECT_EQ(std::memcmp(&options, &expected_options, sizeof options), 0);
  const healfft_grid grid = healfft_grid_of(HEALFFT_GRID_FEJER_1, 5, 7);
  const healfft_grid expected_grid = {104, 3, 5, 7, 0, nullptr, nullptr, nullptr, nullptr, nullptr, 0, 0, 0, nullptr};
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): likewise
  EXPECT_EQ(std::memcmp(&grid, &expected_grid, sizeof grid), 0);
}

template <class Struct>
void expect_exactly_size_bytes_written(void (*initialise)(Struct*, size_t)) {
  constexpr uint64_t kUntouched = 0xA5A5A5A5A5A5A5A5U;
  for (const size_t size : {sizeof(Struct) - 8, sizeof(Struct), sizeof(Struct) + 16}) {
    std::vector<uint64_t> words(32, kUntouched);
    initialise(reinterpret_cast<Struct*>(words.data()), size);
    uint32_t struct_size = 0;
    std::memcpy(&struct_size, words.data(), sizeof struct_size);
    EXPECT_EQ(struct_size, size);
    for (size_t i = 0; i < words.size(); ++i) {
      EXPECT_EQ(words[i] == kUntouched, 8 * i >= size) << "size " << size << ", word " << i;
      EXPECT_TRUE(8 * i < sizeof(Struct) || 8 * i >= size || words[i] == 0) << "size " << size << ", word " << i;
    }
  }
  initialise(nullptr, sizeof(Struct));
}

TEST(Abi, InitialisersServeOlderAndNewerStructs) {
  expect_exactly_size_bytes_written(healfft_plan_desc_init);
  expect_exactly_size_bytes_written(healfft_call_init);
  expect_exactly_size_bytes_written(healfft_grid_init);
  expect_exactly_size_bytes_written(healfft_host_array_init);
  expect_exactly_size_bytes_written(healfft_solve_options_init);
  expect_exactly_size_bytes_written(healfft_synalm_options_init);
}

TEST(Abi, EachStatusHasItsOwnText) {
  std::set<std::string> texts = {healfft_status_string(-1)};
  for (int status = HEALFFT_SUCCESS; status <= HEALFFT_ERROR_INTERRUPTED; ++status) {
    EXPECT_TRUE(texts.insert(healfft_status_string(status)).second) << status;
  }
  EXPECT_FALSE(texts.contains(""));
  EXPECT_STRNE(healfft_status_string(INT32_MAX), "");
}

TEST(Abi, VersionIsTheProjects) {
  EXPECT_STREQ(healfft_version(), HEALFFT_PROJECT_VERSION);
  EXPECT_STREQ(HEALFFT_VERSION_STRING, HEALFFT_PROJECT_VERSION);
  EXPECT_EQ(std::to_string(HEALFFT_VERSION / 10000) + "." + std::to_string(HEALFFT_VERSION / 100 % 100) + "." +
                std::to_string(HEALFFT_VERSION % 100),
            HEALFFT_PROJECT_VERSION);
}

}  // namespace
