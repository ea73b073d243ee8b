#include "src/split/split_plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <limits>
#include <string_view>
#include <utility>

#include "src/split/dealing.hpp"

namespace healfft::core {
namespace {

constexpr int64_t kUnknown = std::numeric_limits<int64_t>::max();
constexpr int64_t kMostPieceBytes = int64_t{4} << 20;
// Staging lasts as long as the plan, so only batch_hint takes it past this.
constexpr size_t kStagingAim = 16 * kMebibyte;

// They are slow to compute, and only the order side applies them.
PlanSpec without_ring_weights(PlanSpec spec) {
  spec.ring_weights = false;
  return spec;
}

template <class... T>
int64_t checksum_of(const std::vector<T>&... lists) {
  constexpr size_t kMultiplier = 0x9e3779b97f4a7c15;
  size_t sum = 0;
  const auto add = [&](const auto& list) {
    const std::string_view bytes(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
    sum = sum * kMultiplier + std::hash<std::string_view>{}(bytes);
  };
  (add(lists), ...);
  return static_cast<int64_t>(sum >> 2);
}

int64_t grid_term(const PlanSpec& spec) {
  if (!spec.grid) return 0;
  const GridSpec& grid = *spec.grid;
  return checksum_of(std::vector<int64_t>{grid.kind, grid.quadrature, grid.pixels, grid.drops_aliases ? 1 : 0},
                     grid.thetas, grid.lengths, grid.phi0s, grid.offsets, grid.weights, grid.mmaxes);
}

int64_t checksum_of_columns(const Geometry& geometry) {
  int64_t sum = 0;
  for (const Ring& ring : geometry.rings()) sum += int64_t{ring.number} * ring.columns;
  return sum;
}

// A checksum, where the caller gives the weights.
int64_t weights_term(const PlanSpec& spec) {
  if (spec.given_weights.empty()) return spec.ring_weights ? HEALFFT_WEIGHTS_RING : HEALFFT_WEIGHTS_UNIFORM;
  return checksum_of(spec.given_weights);
}

}  // namespace

SplitPlan::SplitPlan(const Transport& transport, SplitSpec spec)
    : transport_(transport),
      spec_(std::move(spec)),
      whole_(without_ring_weights(spec_.whole)),
      rings_("ring", whole_.geometry().rings().front().number, whole_.geometry().rings().back().number,
             spec_.rings ? *spec_.rings : deal_rings(whole_.geometry().grid(), transport.ranks, transport.rank),
             transport),
      orders_("order", 0, spec_.whole.mmax,
              spec_.orders ? *spec_.orders : deal_orders(spec_.whole, transport.ranks, transport.rank), transport),
      kernels_(whole_.load(&KernelLoader::load_split_kernels)),
      vectors_(whole_),
      staged_(spec_.staged.value_or(spec_.whole.backend != HEALFFT_BACKEND_CPU && !transport.takes_device_memory)),
      facts_(fact_index(transport.ranks, RankFact{}), kUnknown) {}

SplitPlan::~SplitPlan() { backend().wait_for_device(); }

void SplitPlan::complete(Agreement& agreement) {
  settle_description(agreement);
  rings_.pool(agreement);
  orders_.pool(agreement);

  int64_t items = 1;
  agreement.attempt([&] {
    plan_sides();
    items = plan_exchange();
  });
  plan_lowpass(agreement);
  agreement.take_minimum({&items, 1});
  items_per_pass_ = static_cast<int32_t>(items);
  agreement.attempt([&] {
    allocate_staging();
    record_own_facts();
  });
  agreement.settle();
  agreement.take_minimum(facts_);
}

void SplitPlan::settle_description(Agreement& agreement) const {
  const PlanSpec& spec = spec_.whole;
  agreement.settle({{"nside", spec.nside},
                    {"lmax", spec.lmax},
                    {"mmax", spec.mmax},
                    {"backend", spec.backend},
                    {"precision", spec.precision == Precision::kFloat ? HEALFFT_F32 : HEALFFT_F64},
                    {"field", spec.field},
                    {"spin", spec.spin},
                    {"alm_layout", spec.alm_layout},
                    {"weights", weights_term(spec)},
                    {"arithmetic", spec.asks_for_single}});
  // In two parts, since the longest settlement sets the size of every call's.
  agreement.settle({{"a checksum of the grid", grid_term(spec)},
                    {"ordering", spec.ordering},
                    {"ring_strategy", spec.ring_strategy},
                    {"batch_hint", spec.batch_hint},
                    {"the bits of radius", std::bit_cast<int64_t>(spec.radius)},
                    {"(ring_count >= 0)", spec_.rings.has_value()},
                    {"(order_count >= 0)", spec_.orders.has_value()},
                    // Ranks with different maths libraries could trim a ring differently.
                    {"a checksum of the rings' mode counts", checksum_of_columns(whole_.geometry())}});
}

void SplitPlan::plan_sides() {
  const BackendScope scope(backend());  // The sides then share this back end's context.
  PlanSpec of_orders = spec();
  of_orders.is_split = true;
  of_orders.ordering = HEALFFT_ORDER_RING;  // Other orders, and other layouts, are those of whole arrays alone.
  if (of_orders.alm_layout != HEALFFT_ALM_REAL_PACKED) of_orders.alm_layout = HEALFFT_ALM_M_MAJOR;
  PlanSpec of_rings = without_ring_weights(of_orders);
  std::ranges::copy(rings_.of(transport_.rank), std::back_inserter(of_rings.rings));
  std::ranges::copy(orders_.of(transport_.rank), std::back_inserter(of_orders.orders));
  if (!of_rings.rings.empty()) ring_side_ = std::make_unique<RingSidePlan>(of_rings);
  if (!of_orders.orders.empty()) order_side_ = std::make_unique<OrderSidePlan>(of_orders);
}

int64_t SplitPlan::plan_exchange() {
  const Geometry& geometry = whole_.geometry();
  const ExchangeLayout layout(spec(), geometry, rings_, orders_, transport_.rank, spec_.least_round_bytes);
  exchange_ = whole_.plan_part([&](const KernelLoader& /*loader*/, Backend& backend) {
    map_shares_ = std::make_unique<Shares>(Shares::of_maps(geometry, rings_, backend));
    alm_shares_ = std::make_unique<Shares>(Shares::of_coefficients(geometry, orders_, backend));
    return std::make_unique<Exchange>(spec(), layout, ring_side_ ? &ring_side_->geometry() : nullptr,
                                      order_side_ ? &order_side_->geometry() : nullptr, backend);
  });

  int64_t most = std::min<int64_t>(layout.most_items(), items_that_fit(whole_, 1, 1));
  if (ring_side_) most = std::min<int64_t>(most, items_that_fit(*ring_side_, ring_side_->side.item_bytes()));
  if (order_side_) most = std::min<int64_t>(most, items_that_fit(*order_side_, order_side_->side.item_bytes()));
  auto items = static_cast<int32_t>(most);
  const size_t staging_aim = std::max(kStagingAim, exchange_->staging_bytes(1));
  while (staged_ && items / 2 >= spec().batch_hint && exchange_->staging_bytes(items) > staging_aim) items /= 2;
  return items;
}

// Collective. The ranks choose as one plan would, unless the GPU of one of them lacks the kernels.
void SplitPlan::plan_lowpass(Agreement& agreement) {
  auto multiply_adds = static_cast<long double>(order_side_ ? order_side_->side.multiply_adds() : 0);
  agreement.take_sum({&multiply_adds, 1});
  int64_t is_chosen = Lowpass::suits(spec(), whole_.geometry(), static_cast<int64_t>(multiply_adds)) ? 1 : 0;
  agreement.attempt([&] {
    if (is_chosen == 0 || !order_side_) return;
    lowpass_ = order_side_->plan_part([&](const KernelLoader& loader, Backend& backend) {
      auto kernels = loader.load_lowpass_kernels();
      if (!kernels) return std::unique_ptr<Lowpass>();
      return std::make_unique<Lowpass>(order_side_->spec(), order_side_->geometry(), std::move(kernels), backend);
    });
    is_chosen = lowpass_ ? 1 : 0;
  });
  agreement.take_minimum({&is_chosen, 1});
  iterates_with_lowpass_ = is_chosen != 0;
}

int32_t SplitPlan::piece_reals() const {
  const int64_t item_reals = std::max(map_shares_->most_item_reals(), alm_shares_->most_item_reals());
  return static_cast<int32_t>(std::min(item_reals, kMostPieceBytes / static_cast<int64_t>(spec().real_bytes())));
}

void SplitPlan::allocate_staging() {
  if (!staged_ || transport_.ranks == 1) return;
  staging_bytes_ = std::max(exchange_->staging_bytes(items_per_pass_), piece_reals() * spec().real_bytes());
  staging_ = whole_.plan_part(
      [&](const KernelLoader& /*loader*/, Backend& backend) { return backend.allocate_pinned(staging_bytes_); });
}

void SplitPlan::supply_workspace(healfft_call& call, size_t bytes) const {
  if (call.workspace != nullptr || staged_ || spec().backend == HEALFFT_BACKEND_CPU) return;
  if (bytes > kept_bytes_) {
    kept_bytes_ = 0;
    kept_workspace_.reset();
    kept_workspace_ = backend().allocate_owned(bytes);
    kept_bytes_ = bytes;
  }
  call.workspace = kept_workspace_.get();
  call.workspace_bytes = kept_bytes_;
}

void SplitPlan::record_own_facts() {
  const auto own = [&](RankFact which) -> int64_t& { return facts_[fact_index(transport_.rank, which)]; };
  own(RankFact::kDevice) = backend().device();
  own(RankFact::kPlanBytes) = static_cast<int64_t>(backend().plan_bytes());
  own(RankFact::kFlops) = 0;
  for (const Plan* side : std::array<const Plan*, 2>{ring_side(), order_side()}) {
    if (side == nullptr) continue;
    own(RankFact::kPlanBytes) += static_cast<int64_t>(side->plan_bytes());
    own(RankFact::kFlops) += side->flops();
  }
  own(RankFact::kSentBytes) = exchange_->ring_side_bytes();
  own(RankFact::kReceivedBytes) = exchange_->order_side_bytes();
  own(RankFact::kStaged) = staged_ ? 1 : 0;
  own(RankFact::kStagingBytes) = static_cast<int64_t>(staging_bytes_);
}

}  // namespace healfft::core
