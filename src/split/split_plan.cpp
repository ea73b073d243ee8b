#include "src/split/split_plan.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <string_view>
#include <utility>

#include "src/grid/healpix_grid.hpp"
#include "src/split/dealing.hpp"
#include "src/transform/backend_choice.hpp"

namespace healfft::core {
namespace {

constexpr int64_t kUnknown = std::numeric_limits<int64_t>::max();
constexpr int64_t kMostPieceBytes = int64_t{4} << 20;
// Staging lasts as long as the plan, so only batch_hint takes it past this.
constexpr int64_t kStagingAim = int64_t{16} << 20;

Geometry whole_geometry(const PlanSpec& spec, Backend& backend) {
  const BackendScope scope(backend);
  return {spec, healpix_grid(spec), backend};
}

int64_t checksum_of_columns(const Geometry& geometry) {
  int64_t sum = 0;
  for (const Ring& ring : geometry.rings()) sum += int64_t{ring.number} * ring.columns;
  return sum;
}

// A checksum, where the caller gives the weights.
int64_t weights_term(const PlanSpec& spec) {
  const std::vector<double>& weights = spec.given_weights;
  if (weights.empty()) return spec.ring_weights ? HEALFFT_WEIGHTS_RING : HEALFFT_WEIGHTS_UNIFORM;
  const std::string_view bytes(reinterpret_cast<const char*>(weights.data()), weights.size() * sizeof(double));
  return static_cast<int64_t>(std::hash<std::string_view>{}(bytes) >> 2);
}

}  // namespace

SplitPlan::SplitPlan(const Transport& transport, SplitSpec spec)
    : transport_(transport),
      spec_(std::move(spec)),
      rings_("ring", 1, ring_count(spec_.whole.nside),
             spec_.rings ? *spec_.rings : deal_rings(spec_.whole, transport.ranks, transport.rank), transport),
      orders_("order", 0, spec_.whole.mmax,
              spec_.orders ? *spec_.orders : deal_orders(spec_.whole, transport.ranks, transport.rank), transport),
      backend_(make_backend(spec_.whole)),
      staged_(spec_.staged.value_or(spec_.whole.backend != HEALFFT_BACKEND_CPU && !transport.takes_device_memory)),
      whole_(whole_geometry(spec_.whole, *backend_)),
      facts_(fact_index(transport.ranks, RankFact{}), kUnknown) {}

SplitPlan::~SplitPlan() { backend_->wait_for_device(); }

void SplitPlan::complete(Agreement& agreement) {
  settle_description(agreement);
  rings_.pool(agreement);
  orders_.pool(agreement);

  int64_t items = 1;
  agreement.attempt([&] { items = plan_stages(); });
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
  agreement.settle({{"ring_strategy", spec.ring_strategy},
                    {"batch_hint", spec.batch_hint},
                    {"(ring_count >= 0)", spec_.rings.has_value()},
                    {"(order_count >= 0)", spec_.orders.has_value()},
                    // Ranks with different maths libraries could trim a ring differently.
                    {"a checksum of the rings' mode counts", checksum_of_columns(whole_)}});
}

int64_t SplitPlan::plan_stages() {
  // The sides then share this back end's context.
  const BackendScope scope(*backend_);
  kernels_ = backend_->kernel_loader(spec())->load_split_kernels();
  map_shares_ = std::make_unique<Shares>(Shares::of_maps(whole_, rings_, *backend_));
  alm_shares_ = std::make_unique<Shares>(Shares::of_coefficients(whole_, orders_, *backend_));
  plan_sides();
  const ExchangeLayout layout(spec(), whole_, rings_, orders_, transport_.rank);
  exchange_ = std::make_unique<Exchange>(spec(), layout, ring_side_ ? &ring_side_->geometry() : nullptr,
                                         order_side_ ? &order_side_->geometry() : nullptr, *backend_);
  backend_->wait(backend_->planning_stream());

  int64_t items = layout.most_items();
  if (ring_side_) items = std::min<int64_t>(items, items_that_fit(*ring_side_, ring_side_->side.item_bytes()));
  if (order_side_) items = std::min<int64_t>(items, items_that_fit(*order_side_, order_side_->side.item_bytes()));
  const int64_t item_bytes = exchange_->ring_side_bytes() + exchange_->order_side_bytes();
  if (staged_ && item_bytes > 0) items = std::min(items, std::max(spec().batch_hint, kStagingAim / item_bytes));
  return items;
}

void SplitPlan::plan_sides() {
  PlanSpec of_rings = spec();
  of_rings.is_split = true;
  PlanSpec of_orders = of_rings;
  of_rings.ring_weights = false;  // the order side applies them
  std::ranges::copy(rings_.of(transport_.rank), std::back_inserter(of_rings.rings));
  std::ranges::copy(orders_.of(transport_.rank), std::back_inserter(of_orders.orders));
  if (!of_rings.rings.empty()) ring_side_ = std::make_unique<RingSidePlan>(of_rings);
  if (!of_orders.orders.empty()) order_side_ = std::make_unique<OrderSidePlan>(of_orders);
}

int32_t SplitPlan::piece_reals() const {
  const int64_t item_reals = std::max(map_shares_->most_item_reals(), alm_shares_->most_item_reals());
  return static_cast<int32_t>(std::min(item_reals, kMostPieceBytes / static_cast<int64_t>(spec().real_bytes())));
}

void SplitPlan::allocate_staging() {
  if (!staged_ || transport_.ranks == 1) return;
  const BackendScope scope(*backend_);
  staging_bytes_ = std::max<size_t>(items_per_pass_ * (exchange_->ring_side_bytes() + exchange_->order_side_bytes()),
                                    piece_reals() * spec().real_bytes());
  staging_ = backend_->allocate_pinned(staging_bytes_);
}

void SplitPlan::supply_workspace(healfft_call& call, size_t bytes) const {
  if (call.workspace != nullptr || staged_ || spec().backend == HEALFFT_BACKEND_CPU) return;
  if (bytes > kept_bytes_) {
    kept_bytes_ = 0;
    kept_workspace_.reset();
    kept_workspace_ = backend_->allocate_owned(bytes);
    kept_bytes_ = bytes;
  }
  call.workspace = kept_workspace_.get();
  call.workspace_bytes = kept_bytes_;
}

void SplitPlan::record_own_facts() {
  const auto own = [&](RankFact which) -> int64_t& { return facts_[fact_index(transport_.rank, which)]; };
  own(RankFact::kDevice) = backend_->device();
  own(RankFact::kPlanBytes) = static_cast<int64_t>(backend_->plan_bytes());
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
