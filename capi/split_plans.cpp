// Making, querying and destroying split plans, and the interface through which libhealfft_mpi does so.
#include <algorithm>
#include <cstring>
#include <memory>

#include "capi/descriptions.hpp"
#include "capi/options.hpp"
#include "capi/sized_struct.hpp"
#include "capi/split_handle.hpp"
#include "src/transform/backend_choice.hpp"

namespace healfft::capi {
namespace {

using namespace core;

PlanSpec read_whole_desc(const healfft_plan_desc* desc) {
  PlanSpec spec = read_plan_desc(desc);
  require(spec.kind == PlanKind::kSht, "transform = {}, but only an SHT can be split", spec.facts().transform);
  require(!spec.is_complex(), "field = {} (COMPLEX) cannot be split", spec.field);
  require(spec.rings.empty(), "desc has ring_count = {}, but a rank's rings go in options", spec.rings.size());
  require(spec.orders.empty(), "desc has order_count = {}, but a rank's orders go in options", spec.orders.size());
  return spec;
}

// Nothing, if the library is to deal.
std::optional<std::vector<int32_t>> read_own_list(const char* name, const int64_t* list, const char* count_name,
                                                  int64_t count, int32_t lowest, int32_t highest) {
  checked_range(count_name, count, -1, highest + 1 - lowest);
  require(count != -1 || list == nullptr, "{} = -1 lets the library deal, but {} is not NULL", count_name, name);
  if (count == -1) return std::nullopt;
  return count == 0 ? std::vector<int32_t>{} : read_subset(name, list, count_name, count, lowest, highest);
}

SplitSpec read_split(const healfft_plan_desc* desc, const healfft_mpi_options* given) {
  SplitSpec split;
  split.whole = read_whole_desc(desc);
  if (given == nullptr) return split;
  const healfft_mpi_options options = read_struct("options", given);
  if (checked_choice("exchange", options.exchange, HEALFFT_MPI_EXCHANGE_STAGED) != HEALFFT_MPI_EXCHANGE_AUTO) {
    split.staged = options.exchange == HEALFFT_MPI_EXCHANGE_STAGED;
  }
  const std::optional<GridSpec>& grid = split.whole.grid;
  split.rings = read_own_list("rings", options.rings, "ring_count", options.ring_count, grid ? 0 : 1,
                              grid ? grid->ring_count() - 1 : ring_count(split.whole.nside));
  split.orders = read_own_list("orders", options.orders, "order_count", options.order_count, 0, split.whole.mmax);
  return split;
}

healfft_status create(const Transport& transport, Transport::Fault fault, const healfft_plan_desc* desc,
                      const healfft_mpi_options* options, healfft_mpi_plan** plan) {
  return profiled(name_of(Collective::kPlanCreate), [&] {
    Agreement agreement(transport, Collective::kPlanCreate);
    agreement.note(fault);
    std::unique_ptr<healfft_mpi_plan> made;
    agreement.attempt([&] {
      dereference("plan", plan);
      SplitSpec spec = read_split(desc, options);
      on_chosen_backend(spec.whole.backend, [&](int32_t chosen) {
        spec.whole.backend = chosen;
        made = std::make_unique<healfft_mpi_plan>(transport, spec);
      });
    });
    agreement.settle();
    made->complete(agreement);
    *plan = made.release();
  });
}

Transport destroy(healfft_mpi_plan* plan) {
  const Transport transport = plan->transport();
  delete plan;
  return transport;
}

int32_t checked_rank(const SplitPlan& plan, int32_t rank) {
  if (rank == HEALFFT_MPI_THIS_RANK) return plan.transport().rank;
  return checked_range("rank", rank, 0, plan.transport().ranks - 1);
}

int64_t value_of(const SplitPlan& plan, int32_t rank, int32_t key) {
  switch (key) {
    case HEALFFT_QUERY_FORWARD_IN_BYTES:
      return plan.map_shares().shape(rank).bytes(plan.spec().precision);
    case HEALFFT_QUERY_FORWARD_OUT_BYTES:
      return plan.alm_shares().shape(rank).bytes(plan.spec().precision);
    case HEALFFT_QUERY_PLAN_BYTES:
      return plan.fact(rank, RankFact::kPlanBytes);
    case HEALFFT_QUERY_DEVICE:
      return plan.fact(rank, RankFact::kDevice);
    case HEALFFT_QUERY_FLOPS:
      return plan.fact(rank, RankFact::kFlops);
    case HEALFFT_QUERY_BACKEND:
      return plan.spec().backend;
    case HEALFFT_MPI_QUERY_RING_COUNT:
      return std::ssize(plan.rings().of(rank));
    case HEALFFT_MPI_QUERY_ORDER_COUNT:
      return std::ssize(plan.orders().of(rank));
    case HEALFFT_MPI_QUERY_PIXEL_COUNT:
      return plan.map_shares().shape(rank).component_elements;
    case HEALFFT_MPI_QUERY_ALM_COUNT:
      return plan.alm_shares().shape(rank).component_elements;
    case HEALFFT_MPI_QUERY_SENT_BYTES:
      return plan.fact(rank, RankFact::kSentBytes);
    case HEALFFT_MPI_QUERY_RECEIVED_BYTES:
      return plan.fact(rank, RankFact::kReceivedBytes);
    case HEALFFT_MPI_QUERY_EXCHANGE:
      return plan.fact(rank, RankFact::kStaged) != 0 ? HEALFFT_MPI_EXCHANGE_STAGED : HEALFFT_MPI_EXCHANGE_DIRECT;
    case HEALFFT_MPI_QUERY_STAGING_BYTES:
      return plan.fact(rank, RankFact::kStagingBytes);
    case HEALFFT_MPI_QUERY_ITEMS_PER_PASS:
      return plan.items_per_pass();
    default:
      fail(HEALFFT_ERROR_INVALID_ARGUMENT, "key = {} is not a known value", key);
  }
}

healfft_status query(const healfft_mpi_plan* handle, int32_t rank, int32_t key, int64_t* value) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    dereference("value", value) = value_of(plan, checked_rank(plan, rank), key);
  });
}

void write_list(const char* name, std::span<const int32_t> list, int64_t* target, int64_t capacity) {
  require(capacity >= std::ssize(list), "capacity = {}, but the rank holds {} {}", capacity, list.size(), name);
  if (!list.empty()) std::ranges::copy(list, &dereference(name, target));
}

healfft_status list_rings(const healfft_mpi_plan* handle, int32_t rank, int64_t* rings, int64_t capacity) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    write_list("rings", plan.rings().of(checked_rank(plan, rank)), rings, capacity);
  });
}

healfft_status list_orders(const healfft_mpi_plan* handle, int32_t rank, int64_t* orders, int64_t capacity) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    write_list("orders", plan.orders().of(checked_rank(plan, rank)), orders, capacity);
  });
}

healfft_status list_indices(const healfft_mpi_plan* handle, bool of_maps, int32_t rank, int64_t* indices,
                            int64_t capacity) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    const Shares& shares = of_maps ? plan.map_shares() : plan.alm_shares();
    const int64_t count = shares.shape(checked_rank(plan, rank)).component_elements;
    require(capacity >= count, "capacity = {}, but the rank holds {} elements of a component", capacity, count);
    if (count > 0) shares.write_indices(checked_rank(plan, rank), &dereference("indices", indices));
  });
}

constexpr SplitInterface kInterface{.record_failure = record_failure,
                                    .create = create,
                                    .destroy = destroy,
                                    .query = query,
                                    .rings = list_rings,
                                    .orders = list_orders,
                                    .indices = list_indices,
                                    .workspace_size = split_workspace_size,
                                    .transform = split_transform,
                                    .solve_workspace_size = split_solve_workspace_size,
                                    .solve = split_solve,
                                    .alm2cl = split_alm2cl,
                                    .scatter_or_gather = split_scatter_or_gather};

}  // namespace
}  // namespace healfft::capi

using namespace healfft::capi;

HEALFFT_EXPORT const SplitInterface* healfft_private_split_interface(const char* version) {
  const healfft_status status = guarded([&] {
    if (std::strcmp(&dereference("version", version), kSplitInterfaceVersion) == 0) return;
    healfft::core::fail(HEALFFT_ERROR_UNSUPPORTED, "libhealfft_mpi is version {}, but libhealfft is version {}",
                        version, kSplitInterfaceVersion);
  });
  return status == HEALFFT_SUCCESS ? &kInterface : nullptr;
}
