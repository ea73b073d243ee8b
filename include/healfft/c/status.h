/**
 * @file
 * Statuses, error messages and the library's version.
 *
 * A function that can fail returns a #healfft_status, and healfft_last_error() then says why. The library never prints
 * and never ends the program.
 *
 * A function checks its arguments before it starts any work. So a call that is refused writes nothing, and the plan
 * stays usable. The exception is a bad point, which is found only as the positions are read: see healfft_points_set()
 * and healfft_find_pixels(). The C API sees only addresses, so it cannot tell that an array is too short.
 */
#ifndef HEALFFT_C_STATUS_H
#define HEALFFT_C_STATUS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The result of a function that can fail: #HEALFFT_SUCCESS, or one of the `HEALFFT_ERROR_` constants. */
typedef int32_t healfft_status;

/** The values of a #healfft_status. */
enum {
  /** The function did its work, or enqueued it. */
  HEALFFT_SUCCESS = 0,
  /** A value or a pointer is bad, two options do not combine, or the function does not take this kind of plan. */
  HEALFFT_ERROR_INVALID_ARGUMENT = 1,
  /**
   * The request makes sense, but this library cannot serve it. For example, a struct from a newer header sets a field
   * that the library does not know, or a call has no workspace on a GPU that has no stream-ordered allocator.
   */
  HEALFFT_ERROR_UNSUPPORTED = 2,
  /** An allocation failed, on the host or on the GPU. For a table or a workspace, the message has its size. */
  HEALFFT_ERROR_OUT_OF_MEMORY = 3,
  /**
   * The back end was not built, or there is no driver, GPU or cuFFT, or the process was forked after CUDA had started.
   */
  HEALFFT_ERROR_BACKEND_UNAVAILABLE = 4,
  /** healfft_call::workspace_bytes is less than the call needs. */
  HEALFFT_ERROR_WORKSPACE_TOO_SMALL = 5,
  /** CUDA, MPI or an FFT library reported an error. The output may be partly written. */
  HEALFFT_ERROR_BACKEND_FAILURE = 6,
  /** There is a bug in healfft. */
  HEALFFT_ERROR_INTERNAL = 7,
  /** The solver's healfft_solve_options::monitor asked it to stop. */
  HEALFFT_ERROR_INTERRUPTED = 8
};

/**
 * Describes a status in a few words, such as "invalid argument".
 *
 * @param status Any number.
 * @return A constant string. It is "unknown status" if the number is not a status.
 */
const char* healfft_status_string(healfft_status status);

/**
 * Explains the last failure on this thread. The message names the argument and its value.
 *
 * @return A string that lasts until the thread's next failure. It is empty before the first. A call that succeeds does
 * not clear it.
 *
 * @code
 * int64_t count = 0;
 * const healfft_status status = healfft_pixel_count(0, &count);
 * assert(status == HEALFFT_ERROR_INVALID_ARGUMENT);
 * assert(strcmp(healfft_last_error(), "nside = 0 is outside 1 ... 32768") == 0);
 * @endcode
 */
const char* healfft_last_error(void);

/**
 * Returns the version of the library that is loaded, as a constant string of the form "major.minor.patch".
 *
 * It may differ from #HEALFFT_VERSION_STRING, since every 0.x release has the soname `libhealfft.so.0`.
 */
const char* healfft_version(void);

#ifdef __cplusplus
}
#endif

#endif
