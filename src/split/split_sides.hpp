// One pass of a split plan, as the sequences of sht_sequence.hpp take it. Whatever reaches the rings is collective, and
// failures go to the link's agreement.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "src/split/split_workspace.hpp"
#include "src/transform/transform_plan.hpp"

namespace healfft::core {

struct SplitSides {
  const SplitPlan& plan;
  const Link& link;
  int32_t items;
  SplitWorkspace workspace;
  std::span<int32_t> counts;  // scratch, with Exchange::kCountsPerRank values for each rank

  template <class Work>
  void on_orders(Work work) const {
    on(plan.order_side(), modes(), work);
  }
  std::byte* modes() const { return workspace.modes; }

  // `source` and `sink` give the view of this rank's maps and the operator's weighting, as an Operation does.
  template <class Source>
  void read_maps(const Source& source) const {
    on_rings(modes(), [&](const RingSide& rings, const Pass& pass) {
      rings.to_modes(pass, source.maps(pass.plan), pass.modes(), source.weighting());
    });
    cross(true, modes());
  }

  template <class Sink>
  void write_maps(std::byte* from, const Sink& sink) const {
    cross(false, from);
    on_rings(from, [&](const RingSide& rings, const Pass& pass) {
      rings.to_maps(pass, pass.modes(), sink.maps(pass.plan), sink.weighting());
    });
  }

  void alias(std::byte* memory, int32_t mmax) const {
    cross(false, memory);
    on_rings(memory, [&](const RingSide& rings, const Pass& pass) { rings.alias(pass, pass.modes(), mmax); });
    cross(true, memory);
  }

  template <class Work>
  void on_rings(std::byte* memory, Work work) const {
    on(plan.ring_side(), memory + plan.exchange().ring_modes_offset(items), work);
  }

  template <class SidePlan, class Work>
  void on(const SidePlan* own, std::byte* own_modes, Work work) const {
    if (own == nullptr) return;
    link.agreement().attempt(
        [&] { work(own->side, Pass{*own, link.stream(), items, {own_modes, workspace.scratch}}); });
  }

  void cross(bool to_orders, std::byte* memory) const {
    plan.exchange().cross(link, to_orders, {memory, workspace.blocks_for(memory), counts}, items);
  }
};

}  // namespace healfft::core
