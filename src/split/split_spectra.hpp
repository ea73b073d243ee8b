// Spectra of split coefficients. Each rank measures its own orders, and the sums over the ranks go by way of the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/split/split_plan.hpp"

namespace healfft::core {

class SplitSpectra {
 public:
  static size_t workspace_bytes(const SplitPlan& plan, const healfft_call& call);

  // Takes the host memory for such a call.
  SplitSpectra(const SplitPlan& plan, const healfft_call& call);

  // Collective, once the ranks have agreed on the call. Failures go to the link's agreement. `other` may be null.
  void measure(const Link& link, const void* alm, const void* other, double* cl, const healfft_call& call,
               void* workspace);

 private:
  void measure_own(healfft_stream stream, const void* alm, const void* other, const healfft_call& call, double* sums);
  void write(healfft_stream stream, double* cl, const healfft_call& call);

  const SplitPlan& plan_;
  std::vector<double> values_;  // of the items that go together
  std::vector<long double> totals_;
};

}  // namespace healfft::core
