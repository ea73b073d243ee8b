#!/bin/sh
# Starts ranks on this machine alone, however few its cores, and even as root. Other MPIs ignore Open MPI's variables.
# Usage: [MPIEXEC=LAUNCHER] mpirun.sh RANKS PROGRAM [ARGUMENT]...
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
# Shared memory only, and without the permission to read another process that a container may withhold.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive
# The launcher gives each rank a terminal, and colours would hide skips from ctest.
export GTEST_COLOR=no
exec "${MPIEXEC:-mpiexec}" -n "$@"
