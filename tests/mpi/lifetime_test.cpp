// The ABI, and calls outside MPI's lifetime. This program starts and ends MPI itself.
#include <gtest/gtest.h>
#include <healfft/healfft_mpi.h>

#include <array>
#include <cstring>

#include "support/checks.h"

extern "C" const void* healfft_private_split_interface(const char* version);

namespace healfft_test {
namespace {

TEST(MpiAbi, OptionsAndConstants) {
  using T = healfft_mpi_options;
  EXPECT_TRUE(std::has_unique_object_representations_v<T>) << "implicit padding";
  EXPECT_EQ((std::vector<size_t>{offsetof(T, struct_size), offsetof(T, exchange), offsetof(T, rings),
                                 offsetof(T, ring_count), offsetof(T, orders), offsetof(T, order_count), sizeof(T)}),
            (std::vector<size_t>{0, 4, 8, 16, 24, 32, 40}));
  const T defaults = healfft_mpi_default_options();
  const T expected = {40, 0, nullptr, -1, nullptr, -1};
  EXPECT_EQ(std::memcmp(&defaults, &expected, sizeof(T)), 0);
  EXPECT_EQ((std::vector<int>{HEALFFT_MPI_THIS_RANK, HEALFFT_MPI_EXCHANGE_AUTO, HEALFFT_MPI_EXCHANGE_DIRECT,
                              HEALFFT_MPI_EXCHANGE_STAGED}),
            (std::vector<int>{-1, 0, 1, 2}));
  EXPECT_EQ(
      (std::vector<int>{HEALFFT_MPI_QUERY_RING_COUNT, HEALFFT_MPI_QUERY_ORDER_COUNT, HEALFFT_MPI_QUERY_PIXEL_COUNT,
                        HEALFFT_MPI_QUERY_ALM_COUNT, HEALFFT_MPI_QUERY_SENT_BYTES, HEALFFT_MPI_QUERY_RECEIVED_BYTES,
                        HEALFFT_MPI_QUERY_EXCHANGE, HEALFFT_MPI_QUERY_STAGING_BYTES, HEALFFT_MPI_QUERY_ITEMS_PER_PASS}),
      (std::vector<int>{1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008}));
}

TEST(MpiAbi, AnotherReleaseIsRefused) {
  EXPECT_EQ(healfft_private_split_interface("0.0.1/1"), nullptr);
  EXPECT_NE(std::string(healfft_last_error()).find("libhealfft_mpi is version 0.0.1/1"), std::string::npos);
}

TEST(MpiLifetime, CallsOutsideItAreRefused) {
  healfft_plan_desc desc = healfft_sht_desc(1, 0);
  if (healfft_backend_available(HEALFFT_BACKEND_CPU) == 0) GTEST_SKIP() << "needs a build with HEALFFT_CPU";
  desc.backend = HEALFFT_BACKEND_CPU;
  healfft_mpi_plan* plan = nullptr;
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, nullptr, &plan), {"MPI_Init"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_create_fortran(0, &desc, nullptr, &plan), {"MPI_Init"}));

  MPI_Init(nullptr, nullptr);
  const healfft_status status = healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, nullptr, &plan);
  MPI_Finalize();
  ASSERT_EQ(status, HEALFFT_SUCCESS);

  std::array<double, 12> map{};
  std::array<double, 12> out{};
  EXPECT_TRUE(is_refusal(healfft_mpi_forward(nullptr, plan, map.data(), out.data(), nullptr), {"MPI_Finalize"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_gather_map(nullptr, plan, 0, map.data(), out.data(), nullptr), {"MPI_Finalize"}));
  healfft_mpi_plan* another = nullptr;
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, nullptr, &another), {"MPI_Finalize"}));
  int64_t pixels = 0;
  EXPECT_EQ(healfft_mpi_plan_query(plan, 0, HEALFFT_MPI_QUERY_PIXEL_COUNT, &pixels), HEALFFT_SUCCESS);
  EXPECT_EQ(pixels, 12);
  healfft_mpi_plan_destroy(plan);
}

}  // namespace
}  // namespace healfft_test
