#include "mpi/mpi_clock.hpp"

#include <mpi.h>

#include "support/timer.hpp"

namespace {

double seconds = 0;

template <class Function, class... Args>
int timed(Function function, Args... args) {
  int result = MPI_SUCCESS;
  seconds += bench::wall_seconds([&] { result = function(args...); });
  return result;
}

}  // namespace

double bench::seconds_in_mpi() { return seconds; }

int MPI_Alltoallv(const void* sent, const int* sent_counts, const int* sent_starts, MPI_Datatype sent_type,
                  void* received, const int* received_counts, const int* received_starts, MPI_Datatype received_type,
                  MPI_Comm comm) {
  return timed(PMPI_Alltoallv, sent, sent_counts, sent_starts, sent_type, received, received_counts, received_starts,
               received_type, comm);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return timed(PMPI_Allreduce, in, out, count, type, op, comm);
}
