// Runs healfft_deflect, as Job does a transform.
#pragma once

#include "support/plan.h"

namespace healfft_test {

// For tests to alter.
struct DeflectionArguments {
  healfft_stream stream;
  const healfft_plan* plan;
  const void* deflection;
  double* positions;
  double* rotations;
  healfft_call call;
};
healfft_status invoke(const DeflectionArguments& arguments);

class DeflectionJob {
 public:
  // `deflection` must outlive it.
  DeflectionJob(const Plan& plan, View deflection, const Call& call = {});

  DeflectionArguments arguments(healfft_stream stream = nullptr) const;
  // The whole batch. Waits for the stream; throws if the input or any guard was written.
  PointList result(healfft_stream stream = nullptr) const;

  Array& deflection() { return deflection_; }
  const Array& positions() const { return positions_; }
  const Array& rotations() const { return rotations_; }

 private:
  const Plan& plan_;
  View values_;
  Array deflection_;
  Array positions_;
  Array rotations_;
  healfft_call call_ = healfft_default_call();
};

PointList deflect(const Plan& plan, View deflection, const Call& call = {});

}  // namespace healfft_test
