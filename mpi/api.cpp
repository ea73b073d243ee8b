// The functions of healfft_mpi.h. They add what only MPI can check, and leave the rest to libhealfft.
#include "capi/sized_struct.hpp"
#include "capi/split_interface.hpp"
#include "mpi/mpi_transport.hpp"

using namespace healfft::mpi;
using healfft::capi::SplitInterface;
using healfft::core::Collective;

namespace {

template <class Work>
healfft_status with_library(Work work) {
  const SplitInterface* library = healfft_private_split_interface(healfft::capi::kSplitInterfaceVersion);
  return library == nullptr ? HEALFFT_ERROR_UNSUPPORTED : work(*library);
}

template <class Work>
healfft_status with_mpi(Work work) {
  return with_library([&](const SplitInterface& library) {
    const Fault fault = check_mpi_is_running();
    return fault != nullptr ? library.record_failure(HEALFFT_ERROR_INVALID_ARGUMENT, fault) : work(library);
  });
}

healfft_status create(const SplitInterface& library, MPI_Comm comm, const healfft_plan_desc* desc,
                      const healfft_mpi_options* options, healfft_mpi_plan** plan) {
  if (const Fault fault = check_communicator(comm))
    return library.record_failure(HEALFFT_ERROR_INVALID_ARGUMENT, fault);
  healfft::core::Transport transport{};
  if (const Fault fault = open_transport(comm, transport)) {
    return library.record_failure(HEALFFT_ERROR_BACKEND_FAILURE, fault);
  }
  const Fault fault = prepare_all_to_all(transport);
  const healfft_status status = library.create(transport, fault, desc, options, plan);
  if (status != HEALFFT_SUCCESS) close_transport(transport);
  return status;
}

healfft_status transform(Collective function, healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                         void* out, const healfft_call* call) {
  return with_mpi([&](const auto& library) { return library.transform(function, stream, plan, in, out, call); });
}

healfft_status scatter_or_gather(Collective function, healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                 const void* in, void* out, const healfft_call* call) {
  return with_mpi(
      [&](const auto& library) { return library.scatter_or_gather(function, stream, plan, root, in, out, call); });
}

}  // namespace

void healfft_mpi_options_init(healfft_mpi_options* options, size_t size) {
  healfft_mpi_options defaults{};
  defaults.ring_count = -1;
  defaults.order_count = -1;
  healfft::capi::write_struct(defaults, options, size);
}

healfft_status healfft_mpi_plan_create(MPI_Comm comm, const healfft_plan_desc* desc, const healfft_mpi_options* options,
                                       healfft_mpi_plan** plan) {
  return with_mpi([&](const auto& library) { return create(library, comm, desc, options, plan); });
}

healfft_status healfft_mpi_plan_create_fortran(int64_t comm, const healfft_plan_desc* desc,
                                               const healfft_mpi_options* options, healfft_mpi_plan** plan) {
  return with_mpi([&](const auto& library) {
    const auto handle = static_cast<MPI_Fint>(comm);
    return create(library, handle == comm ? MPI_Comm_f2c(handle) : MPI_Comm{}, desc, options, plan);
  });
}

void healfft_mpi_plan_destroy(healfft_mpi_plan* plan) {
  if (plan == nullptr) return;
  with_library([&](const auto& library) {
    close_transport(library.destroy(plan));
    return HEALFFT_SUCCESS;
  });
}

healfft_status healfft_mpi_plan_query(const healfft_mpi_plan* plan, int32_t rank, int32_t key, int64_t* value) {
  return with_library([&](const auto& library) { return library.query(plan, rank, key, value); });
}

healfft_status healfft_mpi_plan_rings(const healfft_mpi_plan* plan, int32_t rank, int64_t* rings, int64_t capacity) {
  return with_library([&](const auto& library) { return library.rings(plan, rank, rings, capacity); });
}

healfft_status healfft_mpi_plan_orders(const healfft_mpi_plan* plan, int32_t rank, int64_t* orders, int64_t capacity) {
  return with_library([&](const auto& library) { return library.orders(plan, rank, orders, capacity); });
}

healfft_status healfft_mpi_plan_pixel_indices(const healfft_mpi_plan* plan, int32_t rank, int64_t* indices,
                                              int64_t capacity) {
  return with_library([&](const auto& library) { return library.indices(plan, true, rank, indices, capacity); });
}

healfft_status healfft_mpi_plan_alm_indices(const healfft_mpi_plan* plan, int32_t rank, int64_t* indices,
                                            int64_t capacity) {
  return with_library([&](const auto& library) { return library.indices(plan, false, rank, indices, capacity); });
}

healfft_status healfft_mpi_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes) {
  return with_library([&](const auto& library) { return library.workspace_size(plan, call, bytes); });
}

healfft_status healfft_mpi_forward(healfft_stream stream, const healfft_mpi_plan* plan, const void* in, void* out,
                                   const healfft_call* call) {
  return transform(Collective::kForward, stream, plan, in, out, call);
}

healfft_status healfft_mpi_inverse(healfft_stream stream, const healfft_mpi_plan* plan, const void* in, void* out,
                                   const healfft_call* call) {
  return transform(Collective::kInverse, stream, plan, in, out, call);
}

healfft_status healfft_mpi_forward_adjoint(healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                                           void* out, const healfft_call* call) {
  return transform(Collective::kForwardAdjoint, stream, plan, in, out, call);
}

healfft_status healfft_mpi_inverse_adjoint(healfft_stream stream, const healfft_mpi_plan* plan, const void* in,
                                           void* out, const healfft_call* call) {
  return transform(Collective::kInverseAdjoint, stream, plan, in, out, call);
}

healfft_status healfft_mpi_solve_workspace_size(const healfft_mpi_plan* plan, const healfft_call* call, size_t* bytes) {
  return with_library([&](const auto& library) { return library.solve_workspace_size(plan, call, bytes); });
}

healfft_status healfft_mpi_solve(healfft_stream stream, const healfft_mpi_plan* plan, const void* map, void* alm,
                                 const healfft_call* call, const healfft_solve_options* options,
                                 healfft_solve_report* reports) {
  return with_mpi([&](const auto& library) { return library.solve(stream, plan, map, alm, call, options, reports); });
}

healfft_status healfft_mpi_alm2cl(healfft_stream stream, const healfft_mpi_plan* plan, const void* alm,
                                  const void* other, double* cl, const healfft_call* call) {
  return with_mpi([&](const auto& library) { return library.alm2cl(stream, plan, alm, other, cl, call); });
}

healfft_status healfft_mpi_scatter_map(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                       const void* whole, void* share, const healfft_call* call) {
  return scatter_or_gather(Collective::kScatterMap, stream, plan, root, whole, share, call);
}

healfft_status healfft_mpi_gather_map(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                      const void* share, void* whole, const healfft_call* call) {
  return scatter_or_gather(Collective::kGatherMap, stream, plan, root, share, whole, call);
}

healfft_status healfft_mpi_scatter_alm(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                       const void* whole, void* share, const healfft_call* call) {
  return scatter_or_gather(Collective::kScatterAlm, stream, plan, root, whole, share, call);
}

healfft_status healfft_mpi_gather_alm(healfft_stream stream, const healfft_mpi_plan* plan, int32_t root,
                                      const void* share, void* whole, const healfft_call* call) {
  return scatter_or_gather(Collective::kGatherAlm, stream, plan, root, share, whole, call);
}
