// The collective calls of a split plan: each checks and allocates, agrees with the other ranks, and only then works.
#include <algorithm>
#include <optional>
#include <vector>

#include "capi/analysis_checks.hpp"
#include "capi/array_checks.hpp"
#include "capi/options.hpp"
#include "capi/split_handle.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/split/scatter.hpp"
#include "src/split/split_operators.hpp"

namespace healfft::capi {
namespace {

using namespace core;

// What a call holds from its checks to its end.
class SplitCall {
 public:
  SplitCall(const SplitPlan& plan, Collective function, healfft_stream stream)
      : plan_(plan), agreement_(plan.transport(), function), link_(plan.link(agreement_, stream)) {}

  // check(call, array checks) returns the workspace that the call needs. Ranks pass through a batch together, so host
  // arrays are staged whole.
  template <class Check>
  void prepare(const healfft_call* given, Check check) {
    agreement_.attempt([&] {
      const healfft_call call = read_call(given);
      const Backend& backend = plan_.backend();
      scope_.emplace(backend);
      backend.check_stream(link_.stream());
      backend.check_can_wait(link_.stream());
      ArrayChecks arrays(plan_.spec(), backend, plan_.map_shares().shape(plan_.transport().rank), call);
      const size_t bytes = check(call, arrays);
      arrays.call_arrays();
      if (is_staged(plan_.spec(), call)) {
        staged_.emplace(backend, link_.stream(), arrays.arrays(), call.batch, call.batch, 0);
        staged_->upload_and_download(0, StagedArrays::kNoSlice);
      }
      placed_ = staged_ ? arrays.slice(*staged_, 0) : arrays.in_place();
      plan_.supply_workspace(placed_.call, bytes);
      workspace_.emplace(backend, link_.stream(), placed_.call, bytes);
    });
  }

  // Collective.
  void finish() {
    agreement_.attempt([&] {
      if (!staged_) return;
      plan_.backend().wait(link_.stream());
      staged_->upload_and_download(StagedArrays::kNoSlice, 0);
    });
    link_.finish();
  }

  void* at(ArrayIndex index) const { return placed_.at(index); }
  Agreement& agreement() { return agreement_; }
  const Link& link() const { return link_; }
  const healfft_call& options() const { return placed_.call; }
  void* workspace() const { return workspace_ ? workspace_->memory() : nullptr; }

 private:
  const SplitPlan& plan_;
  Agreement agreement_;
  Link link_;
  PlacedCall placed_{};
  std::optional<BackendScope> scope_;
  std::optional<StagedArrays> staged_;
  std::optional<BorrowedWorkspace> workspace_;
};

Operator operator_of(Collective function) {
  if (function == Collective::kForward) return Operator::kForward;
  if (function == Collective::kInverse) return Operator::kInverse;
  return function == Collective::kForwardAdjoint ? Operator::kForwardAdjoint : Operator::kInverseAdjoint;
}

}  // namespace

healfft_status split_workspace_size(const healfft_mpi_plan* handle, const healfft_call* given, size_t* bytes) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    const healfft_call call = read_call(given);
    dereference("bytes", bytes) = is_staged(plan.spec(), call) ? 0
                                                               : std::max(operator_workspace_bytes(plan, call),
                                                                          scatter_workspace_bytes(plan, call));
  });
}

healfft_status split_transform(Collective function, healfft_stream stream, const healfft_mpi_plan* handle,
                               const void* in, void* out, const healfft_call* given) {
  return profiled(name_of(function), [&] {
    const SplitPlan& plan = dereference("plan", handle);
    const Operator op = operator_of(function);
    const ItemShape map = plan.map_shares().shape(plan.transport().rank);
    const ItemShape alm = plan.alm_shares().shape(plan.transport().rank);
    std::vector<int32_t> counts;
    SplitCall call(plan, function, stream);
    ArrayIndex from{};
    ArrayIndex to{};
    call.prepare(given, [&](const healfft_call& options, ArrayChecks& arrays) {
      if (is_analysis(op)) check_analysis(plan.spec(), options);
      from = arrays.input("in", in, runs_forward(op) ? map : alm);
      to = arrays.output("out", out, runs_forward(op) ? alm : map);
      counts.resize(Exchange::kCountsPerRank * plan.transport().ranks);
      return operator_workspace_bytes(plan, options);
    });
    call.agreement().settle({{"batch", call.options().batch}, {"iterations", call.options().iterations}});
    apply(plan, call.link(), Operation(op, call.at(from), call.at(to), call.options()), call.workspace(), counts);
    call.finish();
  });
}

healfft_status split_scatter_or_gather(Collective function, healfft_stream stream, const healfft_mpi_plan* handle,
                                       int32_t root, const void* in, void* out, const healfft_call* given) {
  return profiled(name_of(function), [&] {
    const SplitPlan& plan = dereference("plan", handle);
    const int32_t rank = plan.transport().rank;
    const bool gather = function == Collective::kGatherMap || function == Collective::kGatherAlm;
    const bool of_maps = function == Collective::kScatterMap || function == Collective::kGatherMap;
    const Shares& shares = of_maps ? plan.map_shares() : plan.alm_shares();
    SplitCall call(plan, function, stream);
    ArrayIndex from{};
    ArrayIndex to{};
    call.prepare(given, [&](const healfft_call& options, ArrayChecks& arrays) {
      check_plain_call(name_of(function), options);
      checked_range("root", root, 0, plan.transport().ranks - 1);
      const ItemShape whole = rank == root ? shares.whole_shape() : ItemShape{};
      from = arrays.input(gather ? "share" : "whole", in, gather ? shares.shape(rank) : whole);
      to = arrays.output(gather ? "whole" : "share", out, gather ? whole : shares.shape(rank));
      return scatter_workspace_bytes(plan, options);
    });
    const healfft_call& options = call.options();
    call.agreement().settle({{"batch", options.batch}, {"root", root}});
    const Batch input{call.at(from), options.in_stride};
    const Batch output{call.at(to), options.out_stride};
    scatter_or_gather(plan, call.link(),
                      {shares, gather, root, gather ? output : input, gather ? input : output, options.batch},
                      call.workspace());
    call.finish();
  });
}

}  // namespace healfft::capi
