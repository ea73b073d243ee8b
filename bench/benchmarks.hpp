// One function for each file of benchmarks. Each is called once for each back end that is available.
#pragma once

#include <cstdint>

namespace bench {

void add_transform_benchmarks(int32_t backend);
void add_point_benchmarks(int32_t backend);
void add_pixel_benchmarks(int32_t backend);
void add_spectra_benchmarks(int32_t backend);
void add_coupling_benchmarks(int32_t backend);

}  // namespace bench
