// Reads a caller's numbers of any type, byte order and strides as packed ones, and writes them back.
#pragma once

#include "healfft/healfft.h"
#include "src/base/host_copy.hpp"

namespace healfft::core {

// On the host, and in the plan's memory.
size_t element_bytes(const healfft_host_array& array);
size_t packed_number_bytes(const healfft_host_array& array);

// `array` has been checked. Its byte_stride and rows are not 0, and its packed_type is not AS_PLAN.
HostCopy converting_copy(Direction direction, const healfft_host_array& array, void* device);

}  // namespace healfft::core
