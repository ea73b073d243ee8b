// healfft_mpi.h for Python. libhealfft_mpi is loaded at its first use, so that nothing else needs an MPI.
#pragma once

#include <nanobind/nanobind.h>

namespace healfft::python {

void define_split_plans(nanobind::module_& module);

}  // namespace healfft::python
