// The description of coupling matrices, after checking.
#pragma once

#include <cstdint>
#include <vector>

#include "healfft/healfft.h"

namespace healfft::core {

// The rows or the columns.
struct CouplingAxis {
  int32_t degrees = 0;
  std::vector<int32_t> edges;  // empty if there are no bins

  int32_t length() const { return edges.empty() ? degrees : static_cast<int32_t>(edges.size()) - 1; }
};

struct CouplingSpec {
  CouplingAxis rows;
  CouplingAxis columns;
  int32_t spectrum_lmax = 0;
  int32_t spectrum_count = 1;
  std::vector<healfft_coupling_form> forms;

  int32_t form_count() const { return static_cast<int32_t>(forms.size()); }
  bool is_binned() const { return !rows.edges.empty() || !columns.edges.empty(); }
};

}  // namespace healfft::core
