// The functions behind SplitInterface, and the handle that they share.
#pragma once

#include "capi/barrier.hpp"
#include "capi/split_interface.hpp"
#include "src/split/split_plan.hpp"

struct healfft_mpi_plan final : healfft::core::SplitPlan {
  using SplitPlan::SplitPlan;
};

namespace healfft::capi {

healfft_status split_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);
healfft_status split_transform(core::Collective function, healfft_stream stream, const healfft_mpi_plan* plan,
                               const void* in, void* out, const healfft_call* call);
healfft_status split_solve_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);
healfft_status split_solve(healfft_stream stream, const healfft_mpi_plan* plan, const void* map, void* alm,
                           const healfft_call* call, const healfft_solve_options* options,
                           healfft_solve_report* reports);
healfft_status split_alm2cl(healfft_stream stream, const healfft_mpi_plan* plan, const void* alm, const void* other,
                            double* cl, const healfft_call* call);
healfft_status split_scatter_or_gather(core::Collective function, healfft_stream stream, const healfft_mpi_plan* plan,
                                       int32_t root, const void* in, void* out, const healfft_call* call);

}  // namespace healfft::capi
