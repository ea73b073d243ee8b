#include "mpi/mpi_transport.hpp"

#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <array>
#include <cstdio>

namespace healfft::mpi {
namespace {

using core::Blocks;
using core::Transport;

constexpr int kTag = 0;

// Fortran's handles are integers in every MPI.
MPI_Comm comm_of(const Transport& transport) { return MPI_Comm_f2c(static_cast<MPI_Fint>(transport.handles[0])); }
MPI_Datatype unit_of(const Transport& transport) { return MPI_Type_f2c(static_cast<MPI_Fint>(transport.handles[1])); }

Fault fault_of(const char* function, int result) {
  if (result == MPI_SUCCESS) return nullptr;
  thread_local std::array<char, MPI_MAX_ERROR_STRING + 64> message;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(result, cause.data(), &length);
  std::snprintf(message.data(), message.size(), "%s failed: %s", function, cause.data());
  return message.data();
}

bool is_cuda_aware() {
#if defined(MPIX_GPU_SUPPORT_CUDA)  // MPICH, where the other query can abort in a build without GPUs
  int supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported != 0;
#elif defined(MPIX_CUDA_AWARE_SUPPORT) && OMPI_MAJOR_VERSION >= 5  // Open MPI 4 only tells how it was built
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

Fault minimum(const Transport& transport, int64_t* values, int32_t count) {
  return fault_of("MPI_Allreduce",
                  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN, comm_of(transport)));
}

Fault sum(const Transport& transport, long double* values, int32_t count) {
  return fault_of("MPI_Allreduce",
                  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_LONG_DOUBLE, MPI_SUM, comm_of(transport)));
}

Fault broadcast(const Transport& transport, void* data, int32_t bytes, int32_t root) {
  return fault_of("MPI_Bcast", MPI_Bcast(data, bytes, MPI_BYTE, root, comm_of(transport)));
}

Fault all_to_all(const Transport& transport, const Blocks& sent, const Blocks& received) {
  // An MPI may refuse two buffers at one address, even if they are empty.
  std::array<char, 2> nothing{};
  const auto memory_of = [&](const Blocks& blocks, char* if_empty) {
    const int32_t last = transport.ranks - 1;
    return blocks.starts[last] + blocks.counts[last] == 0 ? if_empty : blocks.memory;
  };
  MPI_Datatype unit = unit_of(transport);
  return fault_of("MPI_Alltoallv", MPI_Alltoallv(memory_of(sent, &nothing[0]), sent.counts, sent.starts, unit,
                                                 memory_of(received, &nothing[1]), received.counts, received.starts,
                                                 unit, comm_of(transport)));
}

Fault send(const Transport& transport, const void* data, int32_t bytes, int32_t to) {
  return fault_of("MPI_Send", MPI_Send(data, bytes, MPI_BYTE, to, kTag, comm_of(transport)));
}

Fault receive(const Transport& transport, void* data, int32_t bytes, int32_t from) {
  return fault_of("MPI_Recv", MPI_Recv(data, bytes, MPI_BYTE, from, kTag, comm_of(transport), MPI_STATUS_IGNORE));
}

}  // namespace

Fault check_mpi_is_running() {
  int flag = 0;
  MPI_Finalized(&flag);
  if (flag != 0) return "MPI_Finalize has been called";
  MPI_Initialized(&flag);
  return flag == 0 ? "MPI_Init has not been called" : nullptr;
}

Fault check_communicator(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return "comm is MPI_COMM_NULL";
  // This is what Open MPI makes of an unknown Fortran handle, and it would abort on it.
  if (comm == MPI_Comm{}) return "comm is not a communicator";
  int is_inter = 0;
  if (const Fault fault = fault_of("MPI_Comm_test_inter", MPI_Comm_test_inter(comm, &is_inter))) return fault;
  return is_inter != 0 ? "comm is an intercommunicator" : nullptr;
}

Fault open_transport(MPI_Comm comm, Transport& transport) {
  MPI_Comm own = MPI_COMM_NULL;
  if (const Fault fault = fault_of("MPI_Comm_dup", MPI_Comm_dup(comm, &own))) return fault;
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  transport = {.rank = 0,
               .ranks = 0,
               .takes_device_memory = is_cuda_aware(),
               .handles = {MPI_Comm_c2f(own), MPI_Type_c2f(MPI_DATATYPE_NULL)},
               .minimum = minimum,
               .sum = sum,
               .broadcast = broadcast,
               .all_to_all = all_to_all,
               .send = send,
               .receive = receive};
  MPI_Comm_rank(own, &transport.rank);
  MPI_Comm_size(own, &transport.ranks);
  return nullptr;
}

Fault prepare_all_to_all(Transport& transport) {
  MPI_Datatype unit = MPI_DATATYPE_NULL;
  const int result = MPI_Type_contiguous(core::kExchangeUnitBytes, MPI_BYTE, &unit);
  if (result != MPI_SUCCESS) return fault_of("MPI_Type_contiguous", result);
  transport.handles[1] = MPI_Type_c2f(unit);
  return fault_of("MPI_Type_commit", MPI_Type_commit(&unit));
}

void close_transport(const Transport& transport) {
  if (check_mpi_is_running() != nullptr) return;
  MPI_Datatype unit = unit_of(transport);
  if (unit != MPI_DATATYPE_NULL) MPI_Type_free(&unit);
  MPI_Comm comm = comm_of(transport);
  MPI_Comm_free(&comm);
}

}  // namespace healfft::mpi
