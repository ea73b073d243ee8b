/**
 * @file
 * Allocating, copying and converting arrays in a plan's memory.
 *
 * A job of several steps is quicker if its arrays stay on the GPU between them. These functions keep them there without
 * a CUDA header. They work with a CPU plan too, so one program serves both back ends. They take every kind of plan.
 *
 * Those that wait for the stream refuse one that is being captured.
 */
#ifndef HEALFFT_C_MEMORY_H
#define HEALFFT_C_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#include "calls.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Allocates in the plan's memory, in stream order. It does not wait. The memory serves every plan of the same CUDA
 * context.
 *
 * @param bytes The size.
 * @param[out] memory The address, aligned to 256 bytes, or NULL if `bytes` is 0. Free it with healfft_free().
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(2, 2);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 *
 * double complex host_alm[6] = {5};
 * void *alm = NULL, *map = NULL;
 * healfft_allocate(NULL, plan, sizeof host_alm, &alm);
 * healfft_allocate(NULL, plan, 48 * sizeof(double), &map);
 * healfft_copy(NULL, plan, host_alm, alm, sizeof host_alm);
 * healfft_inverse(NULL, plan, alm, map, NULL);  // the map never leaves the GPU
 * healfft_forward(NULL, plan, map, alm, NULL);
 * healfft_copy(NULL, plan, alm, host_alm, sizeof host_alm);
 * assert(cabs(host_alm[0] - 5) < 1e-13);
 *
 * healfft_free(NULL, plan, map);
 * healfft_free(NULL, plan, alm);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_allocate(healfft_stream stream, const healfft_plan* plan, size_t bytes, void** memory);

/**
 * Frees memory in stream order. It does not wait.
 *
 * @param plan Any plan of the same CUDA context as the one that allocated the memory.
 * @param memory An address from healfft_allocate(), or NULL.
 */
healfft_status healfft_free(healfft_stream stream, const healfft_plan* plan, void* memory);

/** Waits until all work on the stream is done. */
healfft_status healfft_wait(healfft_stream stream, const healfft_plan* plan);

/**
 * Waits for the stream, copies bytes, and returns when they have arrived.
 *
 * @param in The source, in host memory of any kind or in the plan's memory.
 * @param[out] out The destination, also in either. It must not overlap `in`.
 * @param bytes The size.
 */
healfft_status healfft_copy(healfft_stream stream, const healfft_plan* plan, const void* in, void* out, size_t bytes);

/** The values of healfft_host_array::number_type: the type of the numbers on the host. */
enum {
  HEALFFT_NUMBER_F64 = 0, /**< `double`. */
  HEALFFT_NUMBER_F32 = 1, /**< `float`. */
  HEALFFT_NUMBER_I8 = 2,  /**< `int8_t`. */
  HEALFFT_NUMBER_U8 = 3,  /**< `uint8_t`. */
  HEALFFT_NUMBER_I16 = 4, /**< `int16_t`. */
  HEALFFT_NUMBER_U16 = 5, /**< `uint16_t`. */
  HEALFFT_NUMBER_I32 = 6, /**< `int32_t`. */
  HEALFFT_NUMBER_U32 = 7, /**< `uint32_t`. */
  HEALFFT_NUMBER_I64 = 8, /**< `int64_t`. */
  HEALFFT_NUMBER_U64 = 9  /**< `uint64_t`. */
};

/** The values of healfft_host_array::packed_type: the type of the numbers in the plan's memory. */
enum {
  HEALFFT_PACKED_AS_PLAN = 0, /**< The plan's precision. */
  HEALFFT_PACKED_F64 = 1,     /**< `double`. */
  HEALFFT_PACKED_F32 = 2,     /**< `float`. */
  HEALFFT_PACKED_I64 = 3      /**< `int64_t`, as for pixel numbers. It needs integers on the host, and no mask. */
};

/**
 * Numbers in host memory as your program holds them, such as a column of a FITS table. Start from
 * healfft_host_array_of(). In the plan's memory, the same numbers are `[rows][count]`, with no gaps.
 */
typedef struct healfft_host_array {
  /** The size of this struct, which healfft_host_array_init() sets. */
  uint32_t struct_size;
  /** One of the `HEALFFT_NUMBER_` constants. The default is #HEALFFT_NUMBER_F64. */
  int32_t number_type;
  /** The first element, at any alignment. */
  const void* data;
  /** The number of elements in a row. */
  int64_t count;
  /** The bytes from one element to the next, of either sign. The default, 0, means that there are no gaps. */
  int64_t byte_stride;
  /** 1 if an element is a complex number, both here and in the plan's memory. The default is 0. */
  int32_t is_complex;
  /** 1 if the numbers do not have this machine's byte order. FITS files are big-endian. The default is 0. */
  int32_t swap_bytes;
  /** NULL, or `[rows][count]` bytes in host memory. An element whose byte is not 0 is read as `fill`. */
  const uint8_t* mask;
  /** The value of a masked element. The default is #HEALFFT_UNSEEN. */
  double fill;
  /** The number of rows, for an array of two dimensions, such as a transposed one. The default, 0, means 1. */
  int64_t rows;
  /** The bytes from one row to the next, of either sign. With 0, the default, every row repeats the first. */
  int64_t row_byte_stride;
  /** One of the `HEALFFT_PACKED_` constants. The default is #HEALFFT_PACKED_AS_PLAN. */
  int64_t packed_type;
} healfft_host_array;

/**
 * Writes the defaults into a host array. This is for languages that cannot call the inline healfft_host_array_of().
 *
 * @param[out] array The struct to fill.
 * @param size Its size in bytes.
 */
void healfft_host_array_init(healfft_host_array* array, size_t size);

/**
 * Returns the description of one row of real numbers, with no gaps and no mask.
 *
 * @param number_type One of the `HEALFFT_NUMBER_` constants.
 * @param data The first number, in host memory.
 * @param count The length of the row.
 */
static inline healfft_host_array healfft_host_array_of(int32_t number_type, const void* data, int64_t count) {
  healfft_host_array array;
  healfft_host_array_init(&array, sizeof array);
  array.number_type = number_type;
  array.data = data;
  array.count = count;
  return array;
}

/**
 * Copies numbers from the host into the plan's memory. On the way it closes their gaps and converts their type. It
 * waits for the stream, and returns when they have arrived.
 *
 * @param in The numbers on the host.
 * @param[out] out `[rows][count]` elements of the type `in->packed_type`, in the plan's memory.
 *
 * @code
 * healfft_plan_desc desc = healfft_sht_desc(1, 0);
 * desc.backend = HEALFFT_BACKEND_AUTO;
 * healfft_plan* plan = NULL;
 * healfft_plan_create(&desc, &plan);
 *
 * const int16_t table[3][2] = {{1, 10}, {2, 20}, {3, 30}};
 * healfft_host_array column = healfft_host_array_of(HEALFFT_NUMBER_I16, &table[0][1], 3);
 * column.byte_stride = sizeof table[0];
 * void* packed = NULL;
 * healfft_allocate(NULL, plan, 3 * sizeof(double), &packed);
 * healfft_convert(NULL, plan, &column, packed);  // three doubles
 *
 * float floats[3] = {0};
 * const healfft_host_array back = healfft_host_array_of(HEALFFT_NUMBER_F32, floats, 3);
 * healfft_convert_back(NULL, plan, packed, &back);
 * assert(floats[2] == 30);
 * healfft_free(NULL, plan, packed);
 * healfft_plan_destroy(plan);
 * @endcode
 */
healfft_status healfft_convert(healfft_stream stream, const healfft_plan* plan, const healfft_host_array* in,
                               void* out);

/**
 * Copies numbers from the plan's memory to the host: the reverse of healfft_convert(). It waits for the stream, and
 * returns when they have arrived.
 *
 * @param in `[rows][count]` elements of the type `out->packed_type`, in the plan's memory.
 * @param out Where to write them. The function writes through `out->data`, and leaves the bytes between the elements
 * alone. The numbers must be doubles or floats, or `int64_t` if they come from #HEALFFT_PACKED_I64. A mask is refused,
 * and so are strides that make elements overlap.
 */
healfft_status healfft_convert_back(healfft_stream stream, const healfft_plan* plan, const void* in,
                                    const healfft_host_array* out);

#ifdef __cplusplus
}
#endif

#endif
