// What a split plan says about itself, and the communicators that it takes.
#include <algorithm>

#include "mpi/split_plan.h"
#include "mpi/traffic.h"
#include "support/checks.h"
#include "support/newer.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

HEALFFT_SUITE(SmallPlan,
              on_both({{"idle_ranks", {.nside = 1, .lmax = 2, .layout = HEALFFT_ALM_REAL_PACKED}},
                       {"tqu",
                        {.nside = 32, .lmax = 90, .precision = HEALFFT_F32, .field = HEALFFT_FIELD_TQU, .spin = 2}}}));

TEST_P(SmallPlan, EveryRankKnowsWhatEachHolds) {
  const SplitPlan plan(backend(), spec());
  Numbers own_values;
  const auto keys = {0, 1, 2, 3, 4, 1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008};
  for (const int32_t key : keys) own_values.push_back(plan.query(key));
  for (int rank = 0; rank < world_size(); ++rank) {
    Numbers values;
    for (const int32_t key : keys) values.push_back(plan.query(key, rank));
    EXPECT_EQ(values, from_rank(rank, own_values));
    EXPECT_EQ(plan.rings(rank), from_rank(rank, plan.rings()));
    EXPECT_EQ(plan.orders(rank), from_rank(rank, plan.orders()));
  }
}

TEST_P(SmallPlan, SizesFollowFromTheLists) {
  const SplitPlan plan(backend(), spec());
  const auto bytes = static_cast<int64_t>(spec().scalar_bytes());
  const Shape map = plan.share_shape(Kind::kMap);
  const Shape alm = plan.share_shape(Kind::kAlm);
  EXPECT_EQ(plan.query(HEALFFT_MPI_QUERY_PIXEL_COUNT), map.component_elements);
  EXPECT_EQ(plan.query(HEALFFT_MPI_QUERY_ALM_COUNT), alm.component_elements);
  EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_IN_BYTES), map.scalars() * bytes);
  EXPECT_EQ(plan.query(HEALFFT_QUERY_FORWARD_OUT_BYTES), alm.scalars() * bytes);
  EXPECT_EQ(sum_over_ranks(map.scalars()), map_shape(spec()).scalars());
  EXPECT_EQ(sum_over_ranks(alm.scalars()), coefficient_shape(spec()).scalars());
  // The estimate for an order as high as lmax is zero, so a rank with orders alone may have either.
  if (map.scalars() > 0 || alm.scalars() == 0) {
    EXPECT_EQ(plan.query(HEALFFT_QUERY_FLOPS) > 0, map.scalars() > 0);
  }
  EXPECT_GT(plan.query(HEALFFT_QUERY_PLAN_BYTES), 0);
  EXPECT_EQ(plan.query(HEALFFT_QUERY_DEVICE), backend() == HEALFFT_BACKEND_CPU ? -1 : 0);
  EXPECT_EQ(sum_over_ranks(plan.query(HEALFFT_MPI_QUERY_SENT_BYTES)),
            sum_over_ranks(plan.query(HEALFFT_MPI_QUERY_RECEIVED_BYTES)));
}

TEST_P(SmallPlan, BadQueriesAreRefusedLocally) {
  const SplitPlan plan(backend(), spec());
  const TrafficWatch traffic;
  int64_t value = -7;
  size_t bytes = 0;
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_query(nullptr, 0, 0, &value), {"plan"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_query(plan.get(), 0, 0, nullptr), {"value"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_query(plan.get(), 0, 1009, &value), {"key", "1009"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_query(plan.get(), -2, 0, &value), {"rank"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_query(plan.get(), world_size(), 0, &value), {"rank"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_rings(plan.get(), 0, &value, std::ssize(plan.rings(0)) - 1), {"capacity"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_orders(plan.get(), 0, nullptr, 1000), {"orders"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_orders(plan.get(), world_size(), &value, 1000), {"rank"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_workspace_size(plan.get(), nullptr, nullptr), {"bytes"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_workspace_size(nullptr, nullptr, &bytes), {"plan"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_forward(nullptr, nullptr, nullptr, nullptr, nullptr), {"plan"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_scatter_map(nullptr, nullptr, 0, nullptr, nullptr, nullptr), {"plan"}));
  EXPECT_EQ(value, -7);
  EXPECT_EQ(traffic->other_calls, 0);
}

HEALFFT_SUITE(SixteenRanks,
              on_both({{"nside2048", {.nside = 2048, .lmax = 4096, .threads = 1}}},
                      {{"gauss", on_grid({.lmax = 4095}, named_grid(HEALFFT_GRID_GAUSS_LEGENDRE, 4096, 8192))}}));

// Arrays, tables and workspace, against those of a plan without MPI.
TEST_P(SixteenRanks, EachTakesLittleMoreThanItsShareOfMemory) {
  if (world_size() != 16) GTEST_SKIP() << "needs 16 ranks";
  const SplitPlan plan(backend(), spec());
  const std::optional<Plan> whole = world_rank() == 0 ? std::optional(Plan(backend(), spec())) : std::nullopt;
  for (const int64_t iterations : {0, 3}) {
    healfft_call call = healfft_default_call();
    call.iterations = iterations;
    size_t own = 0;
    size_t unsplit = 0;
    check(healfft_mpi_workspace_size(plan.get(), &call, &own));
    if (whole) check(healfft_workspace_size(whole->get(), &call, &unsplit));
    for (const int32_t key :
         {HEALFFT_QUERY_FORWARD_IN_BYTES, HEALFFT_QUERY_FORWARD_OUT_BYTES, HEALFFT_QUERY_PLAN_BYTES}) {
      own += plan.query(key);
      unsplit += whole ? whole->query(key) : 0;
    }
    EXPECT_LE(own / (sum_over_ranks(unsplit) / 16), 1.3) << iterations << " iterations";
  }
}

HEALFFT_SUITE(SmallCommunicators, on_both({{"scalar", {.nside = 4, .lmax = 9}}}));

TEST_P(SmallCommunicators, APartOfTheWorldThatIsThenFreed) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, -world_rank(), &half);
  const SplitPlan plan(backend(), spec(), {}, half);
  MPI_Comm_free(&half);
  expect_operators_match_one_process(plan);
  EXPECT_EQ(sum_over_ranks(std::ssize(plan.rings())), std::min(world_size(), 2) * spec().ring_count());
}

TEST_P(SmallCommunicators, AFortranHandleAndDefaultOptions) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  const TrafficWatch traffic;
  {
    healfft_mpi_plan* made = nullptr;
    check(healfft_mpi_plan_create_fortran(MPI_Comm_c2f(MPI_COMM_WORLD), &desc, nullptr, &made));
    const SplitPlan plan(backend(), spec(), made);
    EXPECT_EQ(traffic->open_communicators, 1);
    EXPECT_EQ(sum_over_ranks(std::ssize(plan.orders())), spec().lmax + 1);
    expect_operators_match_one_process(plan);
  }
  EXPECT_EQ(traffic->open_communicators, 0);
}

TEST_P(SmallCommunicators, UnusableOnesAreRefused) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  healfft_mpi_plan* plan = nullptr;
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_create(MPI_COMM_NULL, &desc, nullptr, &plan), {"MPI_COMM_NULL"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_create_fortran(MPI_Comm_c2f(MPI_COMM_NULL), &desc, nullptr, &plan),
                         {"MPI_COMM_NULL"}));
  EXPECT_TRUE(is_refusal(healfft_mpi_plan_create_fortran(int64_t{1} << 40, &desc, nullptr, &plan), {"comm"}));
  if (world_size() > 1) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm bridge = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank() % 2, 0, &bridge);
    EXPECT_TRUE(is_refusal(healfft_mpi_plan_create(bridge, &desc, nullptr, &plan), {"intercommunicator"}));
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&half);
  }
  EXPECT_EQ(plan, nullptr);
  healfft_mpi_plan_destroy(plan);
}

TEST_P(SmallCommunicators, NewerOptionsAreTakenUnlessTheySetMore) {
  const healfft_plan_desc desc = to_desc(spec(), backend());
  healfft_mpi_plan* made = nullptr;
  const Newer setting(healfft_mpi_default_options(), world_rank() == last_rank() ? 1 : 0);
  EXPECT_TRUE(is_refusal_everywhere(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, &setting.known, &made),
                                    {rank_name(last_rank()), "struct_size"}, HEALFFT_ERROR_UNSUPPORTED));
  const Newer plain(healfft_mpi_default_options(), 0);
  check(healfft_mpi_plan_create(MPI_COMM_WORLD, &desc, &plain.known, &made));
  expect_operators_match_one_process(SplitPlan(backend(), spec(), made));
}

}  // namespace
}  // namespace healfft_test
