// The shift and normalise kernels around a cuFFT batch. Each reads one array and writes another.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/portable/grid/ring_shift.hpp"

namespace healfft::core {

enum class LineMove {
  kReadPixels,   // maps -> lines
  kWriteModes,   // lines -> modes
  kReadModes,    // modes -> lines
  kWritePixels,  // lines -> maps
  kFilter        // multiplies each entry of a line by that of its ring's filter
};

// Some fields of one group of rings.
template <class T>
struct LineBatch {
  RingJob job;
  RingTables<T> tables;
  const FftRing* rings;
  int32_t ring_count;
  int32_t length;
  int32_t first_field;
  int32_t fields;
  Complex<T>* lines;  // [field][ring][length]
  bool is_direct;
  bool is_simple;  // as each of its rings is
};

template <class T>
cudaError_t load_line_kernels(bool is_simple);

template <class T>
cudaError_t launch_line_move(cudaStream_t stream, LineMove move, const LineBatch<T>& batch);

}  // namespace healfft::core
