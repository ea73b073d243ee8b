// Places the arrays of a function on pixels, and runs it in each way that a program can.
#pragma once

#include <deque>
#include <functional>

#include "reference/pixels.h"
#include "support/suite.h"

namespace healfft_test {

using Integers = std::vector<int64_t>;

struct Style {
  Call call = {};
  bool captured = false;  // in a graph, if there is a GPU
};

// Plain; strided and misaligned, with no workspace; from the host; and captured.
std::vector<Style> each_style(int64_t batch = 1, uint32_t flags = 0);

// Plans with TRANSFORM_NONE, which between them have each kind of field, ordering and precision.
Cases pixel_cases();
Spec pixel_spec(int64_t nside, int32_t ordering = HEALFFT_ORDER_RING, int32_t precision = HEALFFT_F64);

// Points as a function takes them.
struct Coordinates {
  int32_t kind = HEALFFT_COORDINATES_THETA_PHI;
  int32_t precision = HEALFFT_F64;
  bool is_interleaved = false;
  Values numbers = {};  // [count][axes]

  // Uniform on the sphere but for a tenth near the poles, with longitudes of several turns.
  static Coordinates random(int64_t count, int32_t kind, int32_t precision, bool is_interleaved, uint64_t seed = 1);
  static Coordinates of_pixels(const Integers& pixels);

  int64_t axes() const { return kind == HEALFFT_COORDINATES_PIXEL ? 1 : kind == HEALFFT_COORDINATES_VECTOR ? 3 : 2; }
  int64_t count() const { return std::ssize(numbers) / axes(); }
  reference::Direction direction(int64_t index) const;
};

class PixelCall {
 public:
  using Function = std::function<healfft_status(healfft_stream stream, const healfft_call* call)>;

  PixelCall(const Plan& plan, const Style& style);

  // The call's batch, at its in_stride or out_stride. The precision is the plan's, unless one is given.
  Array& input(View values, const Shape& shape, int32_t precision = -1);
  Array& output(const Shape& shape, int32_t precision = -1);
  // Packed. Integers are the bits of doubles.
  Array& array(int64_t scalars, int32_t precision = HEALFFT_F64);
  Array& array(View values, int32_t precision = HEALFFT_F64);
  std::array<void*, 3> place(const Coordinates& points);
  void add_workspace(const std::function<healfft_status(const healfft_call* call, size_t* bytes)>& size);

  // Returns when it is done.
  healfft_status run(const Function& function);

  healfft_call call = healfft_default_call();

 private:
  const Plan& plan_;
  Style style_;
  std::deque<Array> arrays_;
  std::optional<Buffer> workspace_;
};

template <class T = void>
T* address(const Array& array) {
  return reinterpret_cast<T*>(array.buffer().data());
}

Integers integers_in(const Array& array);
Values as_bits(const Integers& integers);
// Exact in the precision.
Values rounded(Values values, int32_t precision);
// Of a result with a few roundings in the plan's precision, and the position of a point in doubles.
double pixel_error_bound(const Spec& spec);

// `first_bad` is null to have bad points refused.
Integers find_pixels(const Plan& plan, const Coordinates& points, const Style& style = {},
                     int64_t* first_bad = nullptr);
// No pixels means the first `count`. The result has the form of `form`.
Coordinates pixel_positions(const Plan& plan, const Integers& pixels, int64_t count, Coordinates form,
                            const Style& style = {}, int64_t* first_bad = nullptr);
Values interpolate(const Plan& plan, int32_t interpolation, const Coordinates& points, View maps,
                   const Style& style = {}, int64_t* first_bad = nullptr);
// No values means NULL. Under ACCUMULATE the maps start as the style's initial_output.
Values interpolate_adjoint(const Plan& plan, int32_t interpolation, const Coordinates& points, View values,
                           const Style& style = {}, int64_t* first_bad = nullptr);

}  // namespace healfft_test
