// What libhealfft_mpi calls in libhealfft. That keeps MPI out of libhealfft, and the kernels and the last error in it.
// It is no part of the API and may change with any release, so the two libraries must come from the same one.
#pragma once

#include <cstdint>

#include "healfft/healfft_mpi.h"
#include "src/split/collective.hpp"
#include "src/split/transport.hpp"

namespace healfft::capi {

// Raise the suffix with any change to this file or the two above.
inline constexpr char kSplitInterfaceVersion[] = HEALFFT_VERSION_STRING "/2";

// Each is the function of healfft_mpi.h with the same arguments, or the family that `function` picks from.
struct SplitInterface {
  healfft_status (*record_failure)(healfft_status status, const char* message);
  // `fault` is a failure that this rank met while it set up the transport, or null.
  healfft_status (*create)(const core::Transport& transport, core::Transport::Fault fault,
                           const healfft_plan_desc* desc, const healfft_mpi_options* options, healfft_mpi_plan** plan);
  // Returns the transport, for its supplier to free.
  core::Transport (*destroy)(healfft_mpi_plan* plan);
  healfft_status (*query)(const healfft_mpi_plan* plan, int32_t rank, int32_t key, int64_t* value);
  healfft_status (*rings)(const healfft_mpi_plan* plan, int32_t rank, int64_t* rings, int64_t capacity);
  healfft_status (*orders)(const healfft_mpi_plan* plan, int32_t rank, int64_t* orders, int64_t capacity);
  healfft_status (*indices)(const healfft_mpi_plan* plan, bool of_maps, int32_t rank, int64_t* indices,
                            int64_t capacity);
  healfft_status (*workspace_size)(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes);
  healfft_status (*transform)(core::Collective function, healfft_stream stream, const healfft_mpi_plan* plan,
                              const void* in, void* out, const healfft_call* call);
  decltype(&healfft_mpi_solve_workspace_size) solve_workspace_size;
  decltype(&healfft_mpi_solve) solve;
  decltype(&healfft_mpi_alm2cl) alm2cl;
  healfft_status (*scatter_or_gather)(core::Collective function, healfft_stream stream, const healfft_mpi_plan* plan,
                                      int32_t root, const void* in, void* out, const healfft_call* call);
};

}  // namespace healfft::capi

// Null, with the reason in healfft_last_error, unless `version` is this library's kSplitInterfaceVersion.
extern "C" const healfft::capi::SplitInterface* healfft_private_split_interface(const char* version);
