#!/bin/sh
# Checks that libhealfft needs no MPI, and that libhealfft_mpi calls no MPI function beyond imported_symbols.txt.
# Usage: check_imports.sh LIBHEALFFT LIBHEALFFT_MPI
set -eu
mpi_functions() { nm --dynamic --undefined-only --portability "$1" | grep -oE '^P?MPIX?_\w+'; }

if mpi_functions "$1" || LC_ALL=C readelf --dynamic "$1" | grep 'NEEDED.*libmpi'; then
  echo "libhealfft must not need MPI" >&2
  exit 1
fi
mpi_functions "$2" | grep -qx MPI_Alltoallv
if mpi_functions "$2" | grep -vxFf "$(dirname "$0")/imported_symbols.txt"; then
  echo "these are not in imported_symbols.txt; if they communicate, traffic.cpp must count them too" >&2
  exit 1
fi
