// The tests' own use of MPI_COMM_WORLD. It bypasses the counters of traffic.h.
#pragma once

#include <mpi.h>

#include <string>

namespace healfft_test {

inline int world_rank() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int world_size() {
  int size = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

inline int last_rank() { return world_size() - 1; }

inline double sum_over_ranks(double value) {
  PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return value;
}

template <class Container>
Container from_rank(int rank, Container values) {
  size_t size = values.size();
  PMPI_Bcast(&size, sizeof size, MPI_BYTE, rank, MPI_COMM_WORLD);
  values.resize(size);
  PMPI_Bcast(values.data(), static_cast<int>(size * sizeof values[0]), MPI_BYTE, rank, MPI_COMM_WORLD);
  return values;
}

}  // namespace healfft_test
