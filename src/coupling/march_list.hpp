// Finds the fewest marches that give some forms, and uploads them with their tables.
#pragma once

#include <cstdint>

#include "kernels/portable/coupling/triangles.hpp"
#include "src/base/backend.hpp"
#include "src/coupling/coupling_spec.hpp"

namespace healfft::core {

struct MarchList {
  MarchExtent extent;
  const March* marches = nullptr;
  int32_t march_count = 0;
  int32_t planes = 0;
  bool has_restarts = false;
  const Matrix* matrices = nullptr;  // one for each form
};

MarchList list_marches(const CouplingSpec& spec, Backend& backend);

}  // namespace healfft::core
