// The command line of healfft_mpi_bench.
#pragma once

#include <healfft/healfft_mpi.h>

#include <string>
#include <vector>

namespace bench {

struct Settings {
  healfft_plan_desc desc = healfft_sht_desc(2048, -1);
  healfft_mpi_options options = healfft_mpi_default_options();
  healfft_call call = healfft_default_call();
  int repeats = 5;
  bool unsplit = false;
};

// Throws with the usage if it cannot.
Settings read_settings(const std::vector<std::string>& arguments);

}  // namespace bench
