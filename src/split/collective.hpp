// The functions that all ranks call together.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace healfft::core {

enum class Collective : int32_t {
  kForward,
  kInverse,
  kForwardAdjoint,
  kInverseAdjoint,
  kScatterMap,
  kGatherMap,
  kScatterAlm,
  kGatherAlm,
  kSolve,
  kAlm2Cl,
  kPlanCreate
};

inline const char* name_of(Collective function) {
  constexpr std::array kNames{"healfft_mpi_forward",         "healfft_mpi_inverse",     "healfft_mpi_forward_adjoint",
                              "healfft_mpi_inverse_adjoint", "healfft_mpi_scatter_map", "healfft_mpi_gather_map",
                              "healfft_mpi_scatter_alm",     "healfft_mpi_gather_alm",  "healfft_mpi_solve",
                              "healfft_mpi_alm2cl",          "healfft_mpi_plan_create"};
  return kNames.at(static_cast<size_t>(function));
}

}  // namespace healfft::core
