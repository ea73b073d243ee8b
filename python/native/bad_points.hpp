// healfft_points_set, alike on every back end: bad points give NaN, and only healfft_points_check names them.
#pragma once

#include <healfft/healfft.h>

#include <string_view>

namespace healfft::python {

// With a CPU plan or host arrays, the library fills the set and then reports its first bad point.
inline healfft_status set_any_points(healfft_stream stream, healfft_points* points, int32_t precision,
                                     const void* positions, const void* rotations, const healfft_call* call) {
  const healfft_status status = healfft_points_set(stream, points, precision, positions, rotations, call);
  const bool is_filled =
      status == HEALFFT_ERROR_INVALID_ARGUMENT && std::string_view(healfft_last_error()).starts_with("point ");
  return is_filled ? HEALFFT_SUCCESS : status;
}

}  // namespace healfft::python
