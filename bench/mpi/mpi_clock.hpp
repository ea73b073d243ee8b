// The time that a transform spends inside MPI, taken through the profiling interface.
#pragma once

namespace bench {

// Since this process started.
double seconds_in_mpi();

}  // namespace bench
