// One rank's part of an SHT that several share: a plan for each side, and the exchange between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "src/legendre/lowpass.hpp"
#include "src/split/exchange.hpp"
#include "src/split/shares.hpp"
#include "src/split/side_plans.hpp"
#include "src/transform/vector_algebra.hpp"

namespace healfft::core {

struct SplitSpec {
  PlanSpec whole;
  std::optional<std::vector<int32_t>> rings;  // this rank's; without a list, they are dealt
  std::optional<std::vector<int32_t>> orders;
  std::optional<bool> staged;                // without a choice, only where the transport cannot take the plan's memory
  std::optional<int64_t> least_round_bytes;  // of the exchange; a test forces several rounds with it
};

// What only a rank itself can work out, and so tells the others.
enum class RankFact { kDevice, kPlanBytes, kFlops, kSentBytes, kReceivedBytes, kStaged, kStagingBytes, kCount };

class SplitPlan {
 public:
  // This rank's own preparations. Once the ranks have agreed that all made them, complete() does the rest.
  SplitPlan(const Transport& transport, SplitSpec spec);
  SplitPlan(const SplitPlan&) = delete;
  SplitPlan& operator=(const SplitPlan&) = delete;
  ~SplitPlan();

  // Collective. Throws on every rank or on none.
  void complete(Agreement& agreement);

  const Transport& transport() const { return transport_; }
  const PlanSpec& spec() const { return spec_.whole; }
  // The whole grid and every order, with no stages.
  const Plan& whole() const { return whole_; }
  const Backend& backend() const { return whole_.backend(); }
  const VectorAlgebra& vectors() const { return vectors_; }

  const Holdings& rings() const { return rings_; }
  const Holdings& orders() const { return orders_; }
  const Shares& map_shares() const { return *map_shares_; }
  const Shares& alm_shares() const { return *alm_shares_; }
  int64_t fact(int32_t rank, RankFact which) const { return facts_[fact_index(rank, which)]; }

  // Null if this rank holds no rings, or no orders.
  const RingSidePlan* ring_side() const { return ring_side_.get(); }
  const OrderSidePlan* order_side() const { return order_side_.get(); }
  const Exchange& exchange() const { return *exchange_; }

  // The first is the same on every rank. If so, a rank with orders has the second.
  bool iterates_with_lowpass() const { return iterates_with_lowpass_; }
  const Lowpass* lowpass() const { return lowpass_.get(); }

  // Both are the same on every rank. Scattering and gathering go in pieces of piece_reals().
  int32_t items_per_pass() const { return items_per_pass_; }
  int32_t piece_reals() const;

  // Gives a call without a workspace one that the plan keeps, if the transport is to read it on a GPU: MPI shares
  // device memory through CUDA IPC, which refuses that of a stream-ordered pool.
  void supply_workspace(healfft_call& call, size_t bytes) const;

  Link link(Agreement& agreement, healfft_stream stream) const {
    return {agreement, backend(), *kernels_, stream, staging_};
  }

 private:
  static size_t fact_index(int32_t rank, RankFact which) {
    return static_cast<size_t>(rank) * static_cast<size_t>(RankFact::kCount) + static_cast<size_t>(which);
  }

  void settle_description(Agreement& agreement) const;
  void plan_sides();
  // Returns the most items that this rank would have in a pass.
  int64_t plan_exchange();
  void plan_lowpass(Agreement& agreement);
  void allocate_staging();
  void record_own_facts();

  Transport transport_;
  SplitSpec spec_;
  Plan whole_;
  Holdings rings_;
  Holdings orders_;
  LoadedKernels<SplitKernel> kernels_;
  VectorAlgebra vectors_;
  bool staged_;
  std::unique_ptr<Shares> map_shares_;
  std::unique_ptr<Shares> alm_shares_;
  std::unique_ptr<RingSidePlan> ring_side_;
  std::unique_ptr<OrderSidePlan> order_side_;
  std::unique_ptr<Exchange> exchange_;
  bool iterates_with_lowpass_ = false;
  std::unique_ptr<Lowpass> lowpass_;
  int32_t items_per_pass_ = 1;
  size_t staging_bytes_ = 0;
  std::byte* staging_ = nullptr;
  std::vector<int64_t> facts_;
  mutable Backend::Owned<> kept_workspace_;  // a plan runs one call at a time
  mutable size_t kept_bytes_ = 0;
};

}  // namespace healfft::core
