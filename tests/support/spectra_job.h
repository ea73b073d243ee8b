// Runs a SpectraCall through the C API, as Job does a transform.
#pragma once

#include "support/plan.h"
#include "support/spectra_call.h"

namespace healfft_test {

// For tests to alter.
struct SpectraArguments {
  Function function;
  healfft_stream stream;
  const healfft_plan* plan;
  const void* in;
  const void* second;
  void* out;
  healfft_call call;
  double fwhm;
  healfft_synalm_options draw;
  int32_t* status;
  int32_t statistic;
  int32_t skip_unseen;
};
healfft_status invoke(const SpectraArguments& arguments);

class SpectraJob {
 public:
  SpectraJob(const Plan& plan, SpectraCall call);

  SpectraArguments arguments(healfft_stream stream = nullptr) const;
  // Waits for the stream; throws if an input or any guard was written. Integers come as doubles.
  Values result(healfft_stream stream = nullptr) const;
  // After result().
  std::vector<int32_t> status() const;

  void set_input(const Values& input);
  Array& output() { return output_; }

 private:
  const Plan& plan_;
  SpectraCall call_;
  Array input_;
  Array second_;
  Array output_;
  Buffer status_;
};

Values run(const Plan& plan, const SpectraCall& call);

// Against the long-double loops of reference/spectra.h.
void expect_matches_reference(const Plan& plan, const SpectraCall& call);

}  // namespace healfft_test
