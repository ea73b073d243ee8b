/**
 * @file
 * Which back ends are available, and what CUDA reports about its driver, devices and streams.
 *
 * These functions need no plan. Those that ask CUDA return #HEALFFT_ERROR_BACKEND_UNAVAILABLE if the library has no
 * CUDA back end, or if there is no usable driver. A driver that is too old to use still reports its version.
 */
#ifndef HEALFFT_C_DEVICES_H
#define HEALFFT_C_DEVICES_H

#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Checks whether plans can be made on a back end.
 *
 * @param backend One of the `HEALFFT_BACKEND_` constants.
 * @return 1 if they can. Otherwise 0, and healfft_last_error() says why.
 */
int32_t healfft_backend_available(int32_t backend);

/** The keys of healfft_cuda_query(). */
enum {
  HEALFFT_CUDA_DRIVER_VERSION = 0, /**< The newest CUDA that the driver runs, as `1000 major + 10 minor`. */
  HEALFFT_CUDA_CUFFT_VERSION = 1,  /**< The version of cuFFT, as `1000 major + 100 minor + patch`. */
  HEALFFT_CUDA_DEVICE_COUNT = 2,   /**< The number of GPUs. */
  HEALFFT_CUDA_CURRENT_DEVICE = 3  /**< The ordinal of the GPU of this thread's context, or 0 if it has no context. */
};

/** The keys of healfft_device_query(). */
enum {
  HEALFFT_DEVICE_ARCHITECTURE = 0, /**< The compute capability, such as 90 for `sm_90`. */
  HEALFFT_DEVICE_MEMORY_BYTES = 1  /**< The size of all the GPU's memory, free or not. */
};

/** The keys of healfft_stream_query(). */
enum {
  HEALFFT_STREAM_IS_CAPTURING = 0, /**< Whether a graph is capturing the stream. */
  HEALFFT_STREAM_IS_BUSY = 1       /**< Whether the stream has work that is not done. Do not ask during a capture. */
};

/**
 * Reads one fact about CUDA on this machine.
 *
 * @param key One of the `HEALFFT_CUDA_` constants.
 * @param[out] value The fact.
 */
healfft_status healfft_cuda_query(int32_t key, int64_t* value);

/**
 * Reads one fact about a GPU.
 *
 * @param device Its CUDA ordinal, from 0.
 * @param key One of the `HEALFFT_DEVICE_` constants.
 * @param[out] value The fact.
 */
healfft_status healfft_device_query(int32_t device, int32_t key, int64_t* value);

/**
 * Asks a question about a CUDA stream. It does not wait.
 *
 * @param key One of the `HEALFFT_STREAM_` constants.
 * @param[out] value 1 for yes, or 0 for no.
 */
healfft_status healfft_stream_query(healfft_stream stream, int32_t key, int64_t* value);

/**
 * Reads the name of a GPU.
 *
 * @param device Its CUDA ordinal, from 0.
 * @param[out] name A string that lasts until this thread next calls this function or healfft_cufft_path().
 */
healfft_status healfft_device_name(int32_t device, const char** name);

/**
 * Reads the path of the file from which cuFFT was loaded.
 *
 * @param[out] path A string that lasts until this thread next calls this function or healfft_device_name().
 */
healfft_status healfft_cufft_path(const char** path);

#ifdef __cplusplus
}
#endif

#endif
