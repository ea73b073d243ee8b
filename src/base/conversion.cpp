#include "src/base/conversion.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/portable/base/host_device.hpp"

namespace healfft::core {
namespace {

template <class Visit>
auto with_number_type(int32_t number_type, Visit visit) {
  switch (number_type) {
    case HEALFFT_NUMBER_F32:
      return visit(float{});
    case HEALFFT_NUMBER_I8:
      return visit(int8_t{});
    case HEALFFT_NUMBER_U8:
      return visit(uint8_t{});
    case HEALFFT_NUMBER_I16:
      return visit(int16_t{});
    case HEALFFT_NUMBER_U16:
      return visit(uint16_t{});
    case HEALFFT_NUMBER_I32:
      return visit(int32_t{});
    case HEALFFT_NUMBER_U32:
      return visit(uint32_t{});
    case HEALFFT_NUMBER_I64:
      return visit(int64_t{});
    case HEALFFT_NUMBER_U64:
      return visit(uint64_t{});
    default:
      return visit(double{});
  }
}

template <class Number>
Number read(const std::byte* at) {
  Number number;
  std::memcpy(&number, at, sizeof number);
  return number;
}

template <class Number>
Number read_swapped(const std::byte* at) {
  const auto as_number = [](auto bits) { return read<Number>(reinterpret_cast<const std::byte*>(&bits)); };
  if constexpr (sizeof(Number) == 2) return as_number(__builtin_bswap16(read<uint16_t>(at)));
  if constexpr (sizeof(Number) == 4) return as_number(__builtin_bswap32(read<uint32_t>(at)));
  if constexpr (sizeof(Number) == 8) return as_number(__builtin_bswap64(read<uint64_t>(at)));
  return read<Number>(at);
}

// Numbers that are evenly spaced both on the host and in a piece of the packed array.
struct Run {
  std::byte* host;
  int64_t byte_stride;
  int64_t first;
  int64_t step;
  int64_t count;
};

template <class Number, class Packed>
void read_run(const Run& run, bool swap, std::byte* piece) {
  constexpr auto kSize = static_cast<int64_t>(sizeof(Number));
  const auto [from, stride, first, step, count] = run;
  Packed* to = reinterpret_cast<Packed*>(piece) + first;
  // NOLINTBEGIN(bugprone-signed-char-misuse): an I8 is a number
  if (swap) {
    for (int64_t i = 0; i < count; ++i) to[i * step] = static_cast<Packed>(read_swapped<Number>(from + i * stride));
  } else if (stride != kSize || step != 1) {
    for (int64_t i = 0; i < count; ++i) to[i * step] = static_cast<Packed>(read<Number>(from + i * stride));
  } else if constexpr (std::is_same_v<Number, Packed>) {
    std::memcpy(to, from, count * kSize);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<Packed>(read<Number>(from + i * kSize));
  }
  // NOLINTEND(bugprone-signed-char-misuse)
}

template <class Number, class Packed>
void write_run(const Run& run, bool swap, std::byte* piece) {
  const auto [to, stride, first, step, count] = run;
  const Packed* from = reinterpret_cast<const Packed*>(piece) + first;
  if (std::is_same_v<Number, Packed> && !swap && stride == sizeof(Number) && step == 1) {
    std::memcpy(to, from, count * sizeof(Number));
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    auto number = static_cast<Number>(from[i * step]);
    if (swap) number = read_swapped<Number>(reinterpret_cast<const std::byte*>(&number));
    std::memcpy(to + i * stride, &number, sizeof number);
  }
}

using MoveRun = void (*)(const Run& run, bool swap, std::byte* piece);

template <class Packed>
MoveRun mover_for(Direction direction, int32_t number_type) {
  if (direction == Direction::kUpload) {
    return with_number_type(number_type, [](auto number) -> MoveRun { return read_run<decltype(number), Packed>; });
  }
  if constexpr (std::is_integral_v<Packed>) {
    return write_run<Packed, Packed>;
  } else {
    return number_type == HEALFFT_NUMBER_F32 ? write_run<float, Packed> : write_run<double, Packed>;
  }
}

// Calls move(Run) for the elements from `first` up to `end`. Short rows go by columns, a block at a time, so that each
// line of the cache is fetched once.
template <class Move>
void for_each_run(const healfft_host_array& array, int64_t first, int64_t end, Move move) {
  constexpr int64_t kShortestRow = 16;
  constexpr int64_t kBlock = 1024;
  const int64_t parts = 1 + array.is_complex;
  const auto size = static_cast<int64_t>(element_bytes(array));
  const auto move_elements = [&](int64_t element, int64_t byte_stride, int64_t step, int64_t count) {
    std::byte* host = static_cast<std::byte*>(const_cast<void*>(array.data)) +
                      element / array.count * array.row_byte_stride + element % array.count * array.byte_stride;
    const int64_t place = (element - first) * parts;
    if (byte_stride == size && step == 1) return move(Run{host, size / parts, place, 1, count * parts});
    for (int64_t part = 0; part < parts; ++part) {
      move(Run{host + part * size / parts, byte_stride, place + part, step * parts, count});
    }
  };
  const bool is_by_columns = array.count < kShortestRow;
  for (int64_t start = first, stop = 0; start < end; start = stop) {
    stop = std::min(end, is_by_columns ? start + kBlock : (start / array.count + 1) * array.count);
    if (!is_by_columns) {
      move_elements(start, array.byte_stride, 1, stop - start);
      continue;
    }
    for (int64_t element = start; element < std::min(stop, start + array.count); ++element) {
      move_elements(element, array.row_byte_stride, array.count, ceil_div(stop - element, array.count));
    }
  }
}

template <class Real>
void fill_masked(const healfft_host_array& array, int64_t first, int64_t count, std::byte* piece) {
  const int64_t parts = 1 + array.is_complex;
  const uint8_t* mask = array.mask + first;
  auto* to = reinterpret_cast<Real*>(piece);
  for (int64_t part = 0; part < parts; ++part) {
    const auto fill = static_cast<Real>(part == 0 ? array.fill : 0);
    for (int64_t i = 0; i < count; ++i) to[i * parts + part] = mask[i] != 0 ? fill : to[i * parts + part];
  }
}

}  // namespace

size_t element_bytes(const healfft_host_array& array) {
  return (1 + array.is_complex) * with_number_type(array.number_type, [](auto number) { return sizeof number; });
}

size_t packed_number_bytes(const healfft_host_array& array) {
  return array.packed_type == HEALFFT_PACKED_F32 ? sizeof(float) : sizeof(double);
}

HostCopy converting_copy(Direction direction, const healfft_host_array& array, void* device) {
  const bool is_float = array.packed_type == HEALFFT_PACKED_F32;
  MoveRun move = (is_float ? mover_for<float> : mover_for<double>)(direction, array.number_type);
  if (array.packed_type == HEALFFT_PACKED_I64) move = mover_for<int64_t>(direction, array.number_type);
  const size_t element = (1 + array.is_complex) * packed_number_bytes(array);
  return {direction, static_cast<std::byte*>(device), array.rows * array.count * element,
          [=](size_t offset, std::span<std::byte> piece) {
            const auto first = static_cast<int64_t>(offset / element);
            const auto count = static_cast<int64_t>(piece.size() / element);
            for_each_run(array, first, first + count,
                         [&](const Run& run) { move(run, array.swap_bytes != 0, piece.data()); });
            if (array.mask == nullptr) return;
            (is_float ? fill_masked<float> : fill_masked<double>)(array, first, count, piece.data());
          }};
}

}  // namespace healfft::core
