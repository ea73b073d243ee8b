#pragma once

#include <nanobind/nanobind.h>

namespace healfft::python {

// Adds what healfft.jax needs to the native module.
void define_xla(nanobind::module_& module);

}  // namespace healfft::python
