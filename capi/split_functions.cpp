// The collective functions of a split plan, and their workspaces.
#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "capi/analysis_checks.hpp"
#include "capi/split_call.hpp"
#include "capi/split_handle.hpp"
#include "src/split/scatter.hpp"
#include "src/split/split_operators.hpp"
#include "src/split/split_solver.hpp"
#include "src/split/split_spectra.hpp"

namespace healfft::capi {
namespace {

using namespace core;

Operator operator_of(Collective function) {
  if (function == Collective::kForward) return Operator::kForward;
  if (function == Collective::kInverse) return Operator::kInverse;
  return function == Collective::kForwardAdjoint ? Operator::kForwardAdjoint : Operator::kInverseAdjoint;
}

// So that 0 and -0 agree.
int64_t bits_of(double value) { return std::bit_cast<int64_t>(value + 0.0); }

}  // namespace

healfft_status split_workspace_size(const healfft_mpi_plan* handle, const healfft_call* given, size_t* bytes) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    const healfft_call call = read_call(given);
    const size_t most = std::max({operator_workspace_bytes(plan, call), scatter_workspace_bytes(plan, call),
                                  SplitSpectra::workspace_bytes(plan, call)});
    dereference("bytes", bytes) = is_staged(plan.spec(), call) ? 0 : most;
  });
}

healfft_status split_solve_workspace_size(const healfft_mpi_plan* handle, const healfft_call* given, size_t* bytes) {
  return guarded([&] {
    const SplitPlan& plan = dereference("plan", handle);
    const healfft_call call = read_call(given);
    check_solve_call(call);
    dereference("bytes", bytes) = is_staged(plan.spec(), call) ? 0 : solve_workspace_bytes(plan, call);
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
    SplitCall call(plan, function, stream, HostArrays::kStagedWhole);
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

healfft_status split_solve(healfft_stream stream, const healfft_mpi_plan* handle, const void* map, void* alm,
                           const healfft_call* given, const healfft_solve_options* given_options,
                           healfft_solve_report* reports) {
  return profiled(name_of(Collective::kSolve), [&] {
    const SplitPlan& plan = dereference("plan", handle);
    const int32_t rank = plan.transport().rank;
    std::vector<int32_t> counts;
    SplitCall call(plan, Collective::kSolve, stream, HostArrays::kStagedByItem);
    healfft_solve_options options{};
    ArrayIndex from{};
    ArrayIndex to{};
    call.prepare(given, [&](const healfft_call& known, ArrayChecks& arrays) {
      check_solve_call(known);
      options = read_solve_options(given_options);
      from = arrays.input("map", map, plan.map_shares().shape(rank));
      to = arrays.output("alm", alm, plan.alm_shares().shape(rank), 0,
                         options.warm_start != 0 ? Access::kUpdate : Access::kWrite);
      counts.resize(Exchange::kCountsPerRank * plan.transport().ranks);
      return solve_workspace_bytes(plan, known);
    });
    call.agreement().settle(
        {{"batch", call.options().batch},
         {"warm_start", options.warm_start},
         {"max_iterations", options.max_iterations},
         {"the bits of tolerance", bits_of(options.tolerance)},
         {"the bits of damping", bits_of(options.damping)},
         {"preconditioner", options.preconditioner},
         {"(pixel_factors != NULL)", call.options().pixel_factors != nullptr, plan.ring_side() != nullptr},
         {"(l_factors != NULL)", call.options().l_factors != nullptr, plan.order_side() != nullptr}});
    call.run_by_item([&](const PlacedCall& placed) {
      solve(plan, call.link(),
            {stream, placed.at(from), placed.at(to), placed.call, options, placed.first_item, reports},
            call.workspace(), counts);
    });
    call.finish();
  });
}

healfft_status split_alm2cl(healfft_stream stream, const healfft_mpi_plan* handle, const void* alm, const void* other,
                            double* cl, const healfft_call* given) {
  return profiled(name_of(Collective::kAlm2Cl), [&] {
    const SplitPlan& plan = dereference("plan", handle);
    const ItemShape shape = plan.alm_shares().shape(plan.transport().rank);
    const bool is_cross = other != nullptr && other != alm;
    std::optional<SplitSpectra> spectra;
    SplitCall call(plan, Collective::kAlm2Cl, stream, HostArrays::kStagedWhole);
    ArrayIndex first{};
    ArrayIndex second{};
    ArrayIndex to{};
    call.prepare(given, [&](const healfft_call& options, ArrayChecks& arrays) {
      check_plain_call(name_of(Collective::kAlm2Cl), options, HEALFFT_ACCUMULATE);
      first = arrays.input("alm", alm, shape);
      second = is_cross ? arrays.input("other", other, shape) : first;
      to = arrays.output("cl", cl, plan.whole().shapes().spectra, sizeof(double));
      spectra.emplace(plan, options);
      return SplitSpectra::workspace_bytes(plan, options);
    });
    const healfft_call& options = call.options();
    call.agreement().settle(
        {{"batch", options.batch}, {"(other != NULL)", other != nullptr, options.batch > 0 && shape.elements() > 0}});
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the settlement throws unless it was made
    spectra->measure(call.link(), call.at(first), is_cross ? call.at(second) : nullptr,
                     static_cast<double*>(call.at(to)), options, call.workspace());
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
    SplitCall call(plan, function, stream, HostArrays::kLeftOnHost);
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
    const bool on_host = (options.flags & HEALFFT_HOST_ARRAYS) != 0;
    scatter_or_gather(plan, call.link(),
                      {shares, gather, root, gather ? output : input, gather ? input : output, options.batch, on_host},
                      call.workspace());
    call.finish();
  });
}

}  // namespace healfft::capi
