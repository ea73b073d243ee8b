// The default split and the exchange's layout at sizes that no test could run. One process plays every rank.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "src/grid/described_grid.hpp"
#include "src/grid/healpix_grid.hpp"
#include "src/legendre/node_choice.hpp"
#include "src/split/dealing.hpp"
#include "src/split/exchange.hpp"
#include "src/transform/backend_choice.hpp"

namespace healfft::core {
namespace {

using List = std::vector<int32_t>;
using Lists = std::vector<List>;

PlanSpec spec_of(int32_t nside, int32_t lmax) {
  PlanSpec spec;
  spec.nside = nside;
  spec.lmax = spec.mmax = lmax;
  spec.backend = HEALFFT_BACKEND_CPU;
  return spec;
}

List deal_healpix_rings(const PlanSpec& spec, int32_t ranks, int32_t rank) {
  return deal_rings(healpix_grid(spec), ranks, rank);
}

template <class Deal>
Lists dealt(Deal deal, const PlanSpec& spec, int32_t ranks) {
  Lists lists(ranks);
  for (int32_t rank = 0; rank < ranks; ++rank) lists[rank] = deal(spec, ranks, rank);
  return lists;
}

template <class Size>
double most_over_mean(const Lists& lists, Size size) {
  std::vector<double> totals(lists.size());
  for (size_t rank = 0; rank < lists.size(); ++rank) {
    for (const int32_t number : lists[rank]) totals[rank] += size(number);
  }
  return std::ranges::max(totals) * std::ssize(totals) / std::reduce(totals.begin(), totals.end());
}

bool holds(const List& list, int32_t number) { return std::ranges::binary_search(list, number); }

// Over all the ranks in turn, the transport's minimum is a running one.
Holdings pooled(int32_t first, int32_t last, const Lists& lists) {
  static std::vector<int64_t> least;
  least.clear();
  Transport transport{};
  transport.ranks = static_cast<int32_t>(lists.size());
  transport.minimum = [](const Transport& own, int64_t* values, int32_t count) -> Transport::Fault {
    least.resize(count, std::numeric_limits<int64_t>::max());
    for (int32_t i = 0; i < count; ++i) values[i] = least[i] = std::min(values[i], least[i]);
    return own.rank + 1 < own.ranks ? "more ranks are to come" : nullptr;
  };
  for (;; ++transport.rank) {
    Holdings holdings("number", first, last, lists[transport.rank], transport);
    const Agreement agreement(transport, Collective::kPlanCreate);
    if (transport.rank + 1 == transport.ranks) return holdings.pool(agreement), holdings;
    EXPECT_THROW(holdings.pool(agreement), Error);
  }
}

TEST(Dealing, KeepsArraysAndWorkEven) {
  for (const auto& [nside, lmax, ranks] : {std::array{2048, 4096, 16}, {2048, 6143, 5}, {16384, 32768, 64}}) {
    SCOPED_TRACE(testing::Message() << "nside " << nside << ", " << ranks << " ranks");
    const PlanSpec spec = spec_of(nside, lmax);
    const Lists rings = dealt(deal_healpix_rings, spec, ranks);
    const Lists orders = dealt(deal_orders, spec, ranks);
    const auto quarter = [&](int32_t ring) { return ring_quarter(spec.nside, ring); };
    const auto degrees = [&](int32_t m) { return spec.lmax + 1.0 - m; };
    EXPECT_LE(most_over_mean(rings, quarter), 1.01);
    EXPECT_LE(most_over_mean(rings, [&](int32_t ring) { return quarter(ring) % spec.nside; }), 1.01) << "the caps";
    EXPECT_LE(most_over_mean(orders, degrees), 1.01);
    EXPECT_LE(most_over_mean(orders, [&](int32_t m) { return degrees(m) * degrees(m); }), 1.01);
    for (const List& own : rings) {
      EXPECT_TRUE(std::ranges::all_of(own, [&](int32_t ring) { return holds(own, 4 * spec.nside - ring); }));
    }
    for (const List& own : orders) {
      EXPECT_TRUE(std::ranges::all_of(own, [&](int32_t m) { return holds(own, m / 4 * 4); })) << "runs of four";
    }
  }
}

TEST(Dealing, KeepsPixelsAndModesEvenOnOtherGrids) {
  GridSpec reduced = regular_grid(HEALFFT_GRID_FEJER_1, 2560, 1);
  for (int32_t ring = 0; ring < 2560; ++ring) reduced.lengths[ring] = 20 + 4 * std::min(ring, 2559 - ring);
  for (const GridSpec& described : {regular_grid(HEALFFT_GRID_CLENSHAW_CURTIS, 4097, 8192), reduced}) {
    const RingGrid grid = described_grid(described);
    const Lists rings =
        dealt([&](const PlanSpec&, int32_t ranks, int32_t rank) { return deal_rings(grid, ranks, rank); }, {}, 16);
    EXPECT_LE(most_over_mean(rings, [&](int32_t ring) { return grid.rings[ring].length; }), 1.01);
    EXPECT_LE(most_over_mean(rings, [&](int32_t ring) { return grid.rings[ring].latitude.sine(); }), 1.02);
  }
}

TEST(Dealing, GivesFewOrdersOutSingly) {
  const PlanSpec spec = spec_of(16, 31);
  const Lists orders = dealt(deal_orders, spec, 16);
  for (const List& own : orders) EXPECT_EQ(own.size(), 2U);
  EXPECT_EQ(most_over_mean(orders, [](int32_t m) { return 32 - m; }), 1);
}

// Otherwise no test would resample a rank's share of the orders.
TEST(Dealing, EveryRankOfTheLargeCaseResamples) {
  PlanSpec spec = spec_of(640, 1024);
  std::vector<Latitude> rings;
  for (int32_t ring = 2 * spec.nside; ring > 0; --ring) rings.push_back(healpix_latitude(spec.nside, ring));
  for (const List& orders : dealt(deal_orders, spec, 5)) {
    spec.orders = orders;
    const auto backend = make_backend(spec);
    const LegendreTraits traits = backend->kernel_loader(spec)->load_legendre_kernels()->traits();
    EXPECT_TRUE(choose_nodes(spec, traits, Geometry(spec, healpix_grid(spec), *backend), rings).grid.has_value());
  }
}

void expect_countable(const PlanSpec& spec, const Lists& ring_lists, const Lists& order_lists) {
  const auto backend = make_backend(spec);
  const Geometry whole(spec, healpix_grid(spec), *backend);
  const Holdings rings = pooled(1, ring_count(spec.nside), ring_lists);
  const Holdings orders = pooled(0, spec.mmax, order_lists);
  const ExchangeLayout first(spec, whole, rings, orders, 0);
  const ExchangeLayout second(spec, whole, rings, orders, 1);
  int64_t modes = 0;
  for (const Ring& ring : whole.rings()) modes += ring.columns;
  int64_t bytes = 0;
  ASSERT_EQ(first.bands.size(), second.bands.size());
  for (size_t i = 0; i < first.bands.size(); ++i) {
    const auto& [ring_side, order_side] = first.bands[i];
    EXPECT_EQ(ring_side.sizes[1], second.bands[i].order_side.sizes[0]);
    EXPECT_EQ(order_side.sizes[1], second.bands[i].ring_side.sizes[0]);
    EXPECT_EQ(ring_side.own, order_side.own);
    modes -= ring_side.unpadded + second.bands[i].ring_side.unpadded;
    bytes += ring_side.others * first.bytes_per_mode * first.item_fields;
  }
  EXPECT_EQ(modes, 0);
  EXPECT_GT(bytes / 8, std::numeric_limits<int32_t>::max()) << "too many doubles for an int";
  EXPECT_GE(first.most_items(), 1);
  for (const BandLayout& band : first.bands) {
    const int64_t units = band.ring_side.others * first.bytes_per_mode * first.item_fields / kExchangeUnitBytes;
    EXPECT_LE(first.most_items() * units, std::numeric_limits<int32_t>::max());
  }
}

TEST(Exchange, TakesLittleMoreThanARanksShareOfTheModes) {
  constexpr int32_t kRanks = 16;
  for (const int32_t field : {HEALFFT_FIELD_REAL, HEALFFT_FIELD_TQU}) {
    PlanSpec spec = spec_of(2048, 4096);
    spec.field = field;
    spec.spin = field == HEALFFT_FIELD_TQU ? 2 : 0;
    const auto backend = make_backend(spec);
    const Geometry whole(spec, healpix_grid(spec), *backend);
    const Holdings rings = pooled(1, ring_count(spec.nside), dealt(deal_healpix_rings, spec, kRanks));
    const Holdings orders = pooled(0, spec.mmax, dealt(deal_orders, spec, kRanks));
    for (const int32_t rank : {0, kRanks - 1}) {
      PlanSpec of_rings = spec;
      PlanSpec of_orders = spec;
      of_rings.rings.assign(rings.of(rank).begin(), rings.of(rank).end());
      of_orders.orders.assign(orders.of(rank).begin(), orders.of(rank).end());
      const Geometry ring_side(of_rings, healpix_grid(of_rings), *backend);
      const Geometry order_side(of_orders, healpix_grid(of_orders), *backend);
      const Exchange exchange(spec, {spec, whole, rings, orders, rank}, &ring_side, &order_side, *backend);
      for (const int32_t items : {1, 16}) {
        const double share = 8.0 * items * spec.real_fields() * whole.mode_field_reals() / kRanks;
        EXPECT_LE(exchange.mode_bytes(items) + exchange.block_bytes(items), 1.35 * share);
      }
    }
  }
}

TEST(ExchangeLayout, CountsOfTheLargestTransformsFitAnInt) {
  for (PlanSpec spec : {spec_of(16384, 49151), spec_of(HEALFFT_MAX_NSIDE, HEALFFT_MAX_LMAX)}) {
    spec.field = HEALFFT_FIELD_TQU;
    spec.spin = 2;
    expect_countable(spec, dealt(deal_healpix_rings, spec, 2), dealt(deal_orders, spec, 2));
    // The worst split sends every mode in one block.
    expect_countable(spec, {deal_healpix_rings(spec, 1, 0), {}}, {{}, deal_orders(spec, 1, 0)});
  }
}

}  // namespace
}  // namespace healfft::core
