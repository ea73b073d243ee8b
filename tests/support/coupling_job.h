// A coupling plan, and one call of it with its arrays in place.
#pragma once

#include "support/plan.h"

namespace healfft_test {

struct CouplingCase {
  std::vector<healfft_coupling_form> forms;
  int64_t row_lmax = 0;
  int64_t column_lmax = 0;
  int64_t spectrum_lmax = 0;
  int64_t spectrum_count = 1;
  int32_t precision = HEALFFT_F64;
  int32_t threads = 0;
  std::vector<int64_t> row_edges = {};
  std::vector<int64_t> column_edges = {};
  Values row_factors = {};
  Values column_factors = {};

  // It points into this object.
  healfft_coupling_desc desc(int32_t backend) const;
  int64_t rows() const { return row_edges.empty() ? row_lmax + 1 : std::ssize(row_edges) - 1; }
  int64_t columns() const { return column_edges.empty() ? column_lmax + 1 : std::ssize(column_edges) - 1; }
};

class CouplingJob {
 public:
  CouplingJob(int32_t backend, const CouplingCase& given, View spectra, const Call& call = {});

  healfft_status enqueue(healfft_stream stream = nullptr);
  // Waits for the stream; throws if any guard was written.
  Values result(healfft_stream stream = nullptr) const;
  Values run() {
    check(enqueue());
    return result();
  }

  const healfft_plan* plan() const { return plan_.get(); }
  Array& spectra() { return spectra_; }
  Array& matrices() { return matrices_; }
  healfft_call& call() { return call_; }

 private:
  int32_t backend_;
  std::unique_ptr<healfft_plan, void (*)(healfft_plan*)> plan_{nullptr, healfft_plan_destroy};
  Array spectra_;
  Array matrices_;
  std::optional<Array> row_factors_;
  std::optional<Array> column_factors_;
  std::optional<Buffer> workspace_;
  healfft_call call_ = healfft_default_call();
};

}  // namespace healfft_test
