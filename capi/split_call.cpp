#include "capi/split_call.hpp"

namespace healfft::capi {

using core::StagedArrays;

void SplitCall::place(const ArrayChecks& arrays, size_t workspace_bytes) {
  const core::Backend& backend = plan_.backend();
  placed_ = arrays.in_place();
  if (is_staged(plan_.spec(), call_)) {
    placed_.call.workspace = nullptr;
    if (host_arrays_ == HostArrays::kLeftOnHost) {
      backend.wait(link_.stream());  // Earlier work may still be writing them.
      host_workspace_.resize(workspace_bytes);
      placed_.call.workspace = host_workspace_.data();
      placed_.call.workspace_bytes = workspace_bytes;
    } else {
      const bool is_whole = host_arrays_ == HostArrays::kStagedWhole;
      const StagedArrays& staged =
          staged_.emplace(backend, link_.stream(), arrays.arrays(), call_.batch, is_whole ? call_.batch : 1, 0);
      if (is_whole) {
        staged.upload_and_download(0, StagedArrays::kNoSlice);
        placed_ = arrays.slice(staged, 0);
      }
    }
  }
  plan_.supply_workspace(placed_.call, workspace_bytes);
  workspace_.emplace(backend, link_.stream(), placed_.call, workspace_bytes);
}

void SplitCall::finish() {
  agreement_.attempt([&] {
    if (!staged_ || host_arrays_ != HostArrays::kStagedWhole) return;
    plan_.backend().wait(link_.stream());
    staged_->upload_and_download(StagedArrays::kNoSlice, 0);
  });
  link_.finish();
}

}  // namespace healfft::capi
