// What a collective call of a split plan holds from its checks to its end. It checks and allocates, agrees with the
// other ranks, and only then works.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "capi/array_checks.hpp"
#include "capi/options.hpp"
#include "src/base/borrowed_workspace.hpp"
#include "src/split/split_plan.hpp"

namespace healfft::capi {

// How a CUDA plan takes host arrays.
enum class HostArrays : uint8_t {
  kStagedWhole,   // since ranks pass through a batch together
  kStagedByItem,  // for run_by_item()
  kLeftOnHost     // with a workspace there
};

class SplitCall {
 public:
  SplitCall(const core::SplitPlan& plan, core::Collective function, healfft_stream stream, HostArrays host_arrays)
      : plan_(plan),
        host_arrays_(host_arrays),
        agreement_(plan.transport(), function),
        link_(plan.link(agreement_, stream)) {}

  // check(call, array checks) returns the workspace that the call needs.
  template <class Check>
  void prepare(const healfft_call* given, Check check) {
    agreement_.attempt([&] {
      call_ = read_call(given);
      const core::Backend& backend = plan_.backend();
      scope_.emplace(backend);
      backend.check_stream(link_.stream());
      backend.check_can_wait(link_.stream());
      ArrayChecks& arrays =
          arrays_.emplace(plan_.spec(), backend, plan_.map_shares().shape(plan_.transport().rank), call_);
      const size_t bytes = check(call_, arrays);
      arrays.call_arrays();
      place(arrays, bytes);
    });
  }

  // Collective. Calls work(PlacedCall) for the batch, or for each item of it, as Agreement::attempt_together would.
  template <class Work>
  void run_by_item(Work work) {
    agreement_.attempt_together([&] {
      if (call_.batch == 0) return;
      if (!staged_ || !arrays_) return work(placed_);
      staged_->run([&](int64_t slice) { work(arrays_->slice(*staged_, slice)); });
    });
  }

  // Collective.
  void finish();

  void* at(ArrayIndex index) const { return placed_.at(index); }
  core::Agreement& agreement() { return agreement_; }
  const core::Link& link() const { return link_; }
  const healfft_call& options() const { return placed_.call; }
  void* workspace() const { return workspace_ ? workspace_->memory() : nullptr; }

 private:
  void place(const ArrayChecks& arrays, size_t workspace_bytes);

  const core::SplitPlan& plan_;
  HostArrays host_arrays_;
  core::Agreement agreement_;
  core::Link link_;
  healfft_call call_{};
  PlacedCall placed_{};
  std::optional<core::BackendScope> scope_;
  std::optional<ArrayChecks> arrays_;
  std::optional<core::StagedArrays> staged_;
  std::vector<std::byte> host_workspace_;
  std::optional<core::BorrowedWorkspace> workspace_;
};

}  // namespace healfft::capi
