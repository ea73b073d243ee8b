// Whole arrays go out to the ranks' shares, and come back, bit for bit.
#include "mpi/split_plan.h"
#include "mpi/traffic.h"
#include "support/checks.h"
#include "support/sample_grids.h"
#include "support/suite.h"

namespace healfft_test {
namespace {

// With zeros where a DENSE layout has m > l.
Values triangle_of(const Spec& spec, Values alm) {
  const int64_t width = spec.max_order() + 1;
  for (int64_t i = 0; i < std::ssize(alm) && spec.layout == HEALFFT_ALM_DENSE; ++i) {
    if (i / 2 % width > i / 2 / width % (spec.lmax + 1)) alm[i] = 0;
  }
  return alm;
}

void expect_round_trip(const SplitPlan& plan, Kind kind, int root, const Call& options, Memory whole_memory) {
  SCOPED_TRACE(testing::Message() << "root " << root << (kind == Kind::kMap ? ", maps, " : ", a_lm, ") << options);
  const bool is_root = world_rank() == root;
  const Values values = random_values(options.batch * plan.whole_shape(kind).scalars(), 3);
  const Shape whole_shape = is_root ? plan.whole_shape(kind) : Shape{1, 0, 1};
  Call whole_options = options;
  whole_options.placement.memory = whole_memory;
  ShareArray whole(plan, whole_shape, whole_options, options.in_gap);
  const ShareArray share(plan, plan.share_shape(kind), options, options.out_gap);
  const ShareArray gathered(plan, whole_shape, whole_options, options.in_gap);
  if (is_root) whole.write(values);

  healfft_call call = healfft_default_call();
  call.flags = options.flags;
  call.batch = options.batch;
  call.in_stride = whole.stride();
  call.out_stride = share.stride();
  std::optional<Buffer> workspace;
  add_workspace(plan, options, call, workspace);
  const Stream stream(plan.backend());
  const auto scatter = kind == Kind::kMap ? healfft_mpi_scatter_map : healfft_mpi_scatter_alm;
  check(scatter(stream.get(), plan.get(), root, whole.pointer(), share.pointer(), &call));
  EXPECT_TRUE(share.holds(plan.share_of(kind, values)));

  std::swap(call.in_stride, call.out_stride);
  const auto gather = kind == Kind::kMap ? healfft_mpi_gather_map : healfft_mpi_gather_alm;
  check(gather(stream.get(), plan.get(), root, share.pointer(), gathered.pointer(), &call));
  const Values expected =
      kind == Kind::kMap ? with_holes_set(plan.spec(), values, 1, 0) : triangle_of(plan.spec(), values);
  EXPECT_TRUE(!is_root || (gathered.holds(expected) && whole.holds(values)));
  EXPECT_TRUE(!workspace || workspace->guards_intact());
}

void expect_round_trips(const SplitPlan& plan) {
  const Call strided = {.batch = 3, .in_gap = 2, .out_gap = 1 + world_rank(), .placement = {.misaligned = true}};
  for (const Kind kind : {Kind::kMap, Kind::kAlm}) {
    expect_round_trip(plan, kind, 0, {.workspace = Workspace::kNone}, Memory::kPinned);
    expect_round_trip(plan, kind, last_rank(), strided, Memory::kNative);
  }
}

HEALFFT_SUITE(
    SmallScatter,
    on_both(
        {{"idle_ranks", {.nside = 1, .lmax = 1}},
         {"tqu", {.nside = 20, .lmax = 70, .mmax = 50, .field = HEALFFT_FIELD_TQU, .spin = 2}},
         {"holes", on_grid({.lmax = 9, .spin = 1}, with_shuffled_offsets(scattered_grid({7, 1, 30, 12, 12, 5}), 40))},
         {"nested_dense",
          {.nside = 16,
           .lmax = 40,
           .mmax = 33,
           .spin = 2,
           .ordering = HEALFFT_ORDER_NESTED,
           .layout = HEALFFT_ALM_DENSE}},
         {"xy_l_major",
          {.nside = 5,
           .lmax = 12,
           .mmax = 9,
           .precision = HEALFFT_F32,
           .ordering = HEALFFT_ORDER_XY_EAST_CLOCKWISE,
           .layout = HEALFFT_ALM_L_MAJOR}},
         {"gradient", {.nside = 3, .lmax = 40, .field = HEALFFT_FIELD_GRADIENT, .spin = 1}},
         {"f32", {.nside = 9, .lmax = 17, .precision = HEALFFT_F32, .spin = 2, .layout = HEALFFT_ALM_REAL_PACKED}}}));

TEST_P(SmallScatter, RoundTrips) { expect_round_trips(SplitPlan(backend(), spec())); }

TEST_P(SmallScatter, IndicesSayWhereEachRanksShareLies) {
  const SplitPlan plan(backend(), spec());
  for (const Kind kind : {Kind::kMap, Kind::kAlm}) {
    const int64_t scalars = plan.whole_shape(kind).element_scalars;
    const Numbers places = plan.places(kind);
    Numbers own;
    for (size_t i = 0; i < places.size(); i += scalars) own.push_back(places[i] / scalars);
    const auto list = kind == Kind::kMap ? healfft_mpi_plan_pixel_indices : healfft_mpi_plan_alm_indices;
    for (int rank = 0; rank < world_size(); ++rank) {
      const Numbers expected = from_rank(rank, own);
      Numbers indices(expected.size());
      EXPECT_TRUE(is_refusal(list(plan.get(), rank, indices.data(), std::ssize(indices) - 1), {"capacity"}));
      check(list(plan.get(), rank, indices.data(), std::ssize(indices)));
      EXPECT_EQ(indices, expected);
    }
  }
}

TEST_P(SmallScatter, RoundTripsWithHostArraysOnSomeRanks) {
  const SplitPlan plan(backend(), spec());
  for (const bool root_has_them : {true, false}) {
    const Call plain = {.batch = 2, .in_gap = 3, .out_gap = 1};
    const Call call = (world_rank() % 2 == 0) == root_has_them ? from_host(plain) : plain;
    for (const Kind kind : {Kind::kMap, Kind::kAlm}) expect_round_trip(plan, kind, 0, call, call.placement.memory);
  }
}

TEST_P(SmallScatter, RoundTripsOnEitherPathWithARootThatHoldsNothing) {
  const Owner last = [](int64_t) { return last_rank(); };
  const TrafficWatch traffic({.cuda_aware = true});
  for (const int32_t exchange : {HEALFFT_MPI_EXCHANGE_DIRECT, HEALFFT_MPI_EXCHANGE_STAGED}) {
    TrafficWatch::reset();
    expect_round_trips(SplitPlan(backend(), spec(), {last, last, exchange}));
    if (backend() == HEALFFT_BACKEND_CPU) continue;
    EXPECT_EQ(traffic->pageable_buffers, 0);
    EXPECT_EQ(exchange == HEALFFT_MPI_EXCHANGE_DIRECT ? traffic->pinned_buffers : traffic->device_buffers, 0);
  }
}

// One component of a share takes several pieces.
HEALFFT_SUITE(LargeScatter, on_both({{"nside512", {.nside = 512, .lmax = 8}}}));

TEST_P(LargeScatter, RoundTrips) {
  expect_round_trip(SplitPlan(backend(), spec()), Kind::kMap, 0, {}, Memory::kNative);
}

}  // namespace
}  // namespace healfft_test
