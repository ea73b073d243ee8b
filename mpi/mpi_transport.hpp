// The Transport of a split plan, over a private duplicate of a communicator.
#pragma once

#include <mpi.h>

#include "src/split/transport.hpp"

namespace healfft::mpi {

using Fault = core::Transport::Fault;

// Each says why it cannot be used, or returns null. They do not communicate.
Fault check_mpi_is_running();
Fault check_communicator(MPI_Comm comm);

// Collective. After a fault there is no transport.
Fault open_transport(MPI_Comm comm, core::Transport& transport);
// The rest of opening it. After a fault here, it can still carry that fault to the other ranks.
Fault prepare_all_to_all(core::Transport& transport);
// Collective, unless MPI has ended.
void close_transport(const core::Transport& transport);

}  // namespace healfft::mpi
