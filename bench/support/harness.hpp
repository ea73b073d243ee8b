// Registers benchmarks with Google Benchmark, and prints one row for each.
#pragma once

#include <healfft/healfft.hpp>

#include <functional>
#include <string>

namespace bench {

// Amounts are for one call. Those left at zero are not printed.
struct Measurement {
  double seconds = 0;
  double pixels = 0;
  double bytes = 0;  // input read once and output written once
  double flops = 0;
  double plan_seconds = 0;
  double overhead_bytes = 0;    // plan and workspace
  double baseline_seconds = 0;  // the time to compare with
};

// Benchmarks run in the order added. Names that start with "huge/" run only when a filter asks for them.
void add_benchmark(const std::string& name, std::function<Measurement()> measure);
// The time of a benchmark that has run in this process, else 0.
double measured_seconds(const std::string& name);
// Runs those that the command line selects, and returns the exit status.
int run_benchmarks(int argc, char** argv);

struct TimedPlan {
  healfft::Plan plan;
  double seconds;
  bool first_in_process;  // on its back end
};

// Keeps only the latest plan: neighbouring benchmarks share it, and memory never holds two.
const TimedPlan& shared_plan(const healfft_plan_desc& desc);

// A large copy within the back end's memory, measured once.
const Measurement& copy_ceiling(int32_t backend);

}  // namespace bench
