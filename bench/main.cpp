#include "benchmarks.hpp"
#include "support/harness.hpp"

int main(int argc, char** argv) {
  for (const int32_t backend : {HEALFFT_BACKEND_CUDA, HEALFFT_BACKEND_CPU}) {
    if (!healfft::backend_available(backend)) continue;
    bench::add_transform_benchmarks(backend);  // First, since it times planning from cold.
    bench::add_point_benchmarks(backend);
    bench::add_pixel_benchmarks(backend);
    bench::add_spectra_benchmarks(backend);
    bench::add_coupling_benchmarks(backend);
  }
  return bench::run_benchmarks(argc, argv);
}
