#include "support/pixel_call.h"

#include <bit>
#include <cmath>

#include "support/device.h"

namespace healfft_test {
namespace {

#ifdef HEALFFT_TEST_CUDA
// In the global mode, a capture fails if the call synchronises or uses another stream.
healfft_status replay(const PixelCall::Function& function, cudaStream_t stream, const healfft_call& call) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  const healfft_status status = function(stream, &call);
  check_cuda(cudaStreamEndCapture(stream, &graph));
  check_cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  check_cuda(cudaGraphLaunch(executable, stream));
  check_cuda(cudaStreamSynchronize(stream));
  check_cuda(cudaGraphExecDestroy(executable));
  check_cuda(cudaGraphDestroy(graph));
  return status;
}
#endif

// Runs function(stream, word, call), with a word for the first bad point if one is wanted.
template <class Function>
void run_with_word(PixelCall& job, int64_t* first_bad, Function function) {
  const Array& word = job.array(Values{0.5});
  check(job.run([&](healfft_stream stream, const healfft_call* call) {
    return function(stream, first_bad == nullptr ? nullptr : address<int64_t>(word), call);
  }));
  if (first_bad != nullptr) *first_bad = integers_in(word)[0];
}

Shape shape_at(const Plan& plan, const Coordinates& points) {
  Shape shape = map_shape(plan.spec());
  shape.component_elements = points.count();
  return shape;
}

}  // namespace

std::vector<Style> each_style(int64_t batch, uint32_t flags) {
  const Call plain = {.flags = flags, .batch = batch};
  const Call awkward = {.flags = flags,
                        .batch = batch,
                        .in_gap = 3,
                        .out_gap = 1,
                        .workspace = Workspace::kNone,
                        .placement = {.misaligned = true}};
  return {{plain}, {awkward}, {from_host(awkward)}, {plain, true}};
}

Spec pixel_spec(int64_t nside, int32_t ordering, int32_t precision) {
  return {.transform = HEALFFT_TRANSFORM_NONE, .nside = nside, .precision = precision, .ordering = ordering};
}

Cases pixel_cases() {
  const auto with_field = [](Spec spec, int32_t field, int32_t spin) {
    spec.field = field;
    spec.spin = spin;
    spec.lmax = std::abs(spin);
    return spec;
  };
  return {{"nside1", pixel_spec(1)},
          {"ring_odd", pixel_spec(13)},
          {"nested_tqu", with_field(pixel_spec(8, HEALFFT_ORDER_NESTED), HEALFFT_FIELD_TQU, 2)},
          {"ring_spin1_f32", with_field(pixel_spec(6, HEALFFT_ORDER_RING, HEALFFT_F32), HEALFFT_FIELD_REAL, 1)},
          {"xy_complex", with_field(pixel_spec(5, HEALFFT_ORDER_XY_EAST_CLOCKWISE), HEALFFT_FIELD_COMPLEX, -3)}};
}

Coordinates Coordinates::random(int64_t count, int32_t kind, int32_t precision, bool is_interleaved, uint64_t seed) {
  Random random(seed);
  Values numbers;
  for (int64_t i = 0; i < count; ++i) {
    const double polar = std::pow(10, random.uniform(-7, -1));
    const double theta = i % 20 == 0 ? polar : i % 20 == 1 ? M_PI - polar : std::acos(random.uniform(-1, 1));
    const double phi = random.uniform(-8, 14);
    if (kind == HEALFFT_COORDINATES_THETA_PHI) numbers.insert(numbers.end(), {theta, phi});
    if (kind == HEALFFT_COORDINATES_LON_LAT) numbers.insert(numbers.end(), {phi / M_PI * 180, 90 - theta / M_PI * 180});
    if (kind != HEALFFT_COORDINATES_VECTOR) continue;
    const double length = std::pow(10, random.uniform(-1, 1) * (precision == HEALFFT_F32 ? 20 : 290));
    for (const auto part : reference::Direction{theta, phi}.vector())
      numbers.push_back(static_cast<double>(length * part));
  }
  return {kind, precision, is_interleaved, rounded(numbers, precision)};
}

Coordinates Coordinates::of_pixels(const Integers& pixels) {
  return {.kind = HEALFFT_COORDINATES_PIXEL, .numbers = as_bits(pixels)};
}

reference::Direction Coordinates::direction(int64_t index) const {
  using reference::kPi;
  const double* at = &numbers.at(index * axes());
  if (kind == HEALFFT_COORDINATES_VECTOR) return reference::Direction::of({at[0], at[1], at[2]});
  if (kind == HEALFFT_COORDINATES_LON_LAT) return {kPi / 2 - at[1] * kPi / 180, at[0] * kPi / 180};
  return {std::min<reference::Real>(at[0], kPi), at[1]};
}

PixelCall::PixelCall(const Plan& plan, const Style& style) : plan_(plan), style_(style) {
  call.flags = style.call.flags;
  call.batch = style.call.batch;
  if (!style.call.pixel_factors.empty())
    call.pixel_factors = address(array(style.call.pixel_factors, plan.spec().precision));
}

Array& PixelCall::input(View values, const Shape& shape, int32_t precision) {
  const int64_t gap = style_.call.in_gap;
  call.in_stride = gap == 0 ? 0 : shape.elements() + gap;
  const ArrayLayout layout{precision < 0 ? plan_.spec().precision : precision, shape.scalars(), call.batch,
                           gap * shape.element_scalars};
  arrays_.emplace_back(plan_.backend(), layout, style_.call.placement).write(values);
  return arrays_.back();
}

Array& PixelCall::output(const Shape& shape, int32_t precision) {
  const int64_t gap = style_.call.out_gap;
  call.out_stride = gap == 0 ? 0 : shape.elements() + gap;
  const ArrayLayout layout{precision < 0 ? plan_.spec().precision : precision, shape.scalars(), call.batch,
                           gap * shape.element_scalars};
  Array& out = arrays_.emplace_back(plan_.backend(), layout, style_.call.placement);
  if (!style_.call.initial_output.empty()) out.write(style_.call.initial_output);
  return out;
}

Array& PixelCall::array(int64_t scalars, int32_t precision) {
  return arrays_.emplace_back(plan_.backend(), ArrayLayout{precision, scalars}, style_.call.placement);
}

Array& PixelCall::array(View values, int32_t precision) {
  array(std::ssize(values), precision).write(values);
  return arrays_.back();
}

std::array<void*, 3> PixelCall::place(const Coordinates& points) {
  if (points.is_interleaved) return {address(array(points.numbers, points.precision))};
  std::array<void*, 3> addresses{};
  for (int64_t axis = 0; axis < points.axes(); ++axis) {
    Values column(points.count());
    for (int64_t i = 0; i < points.count(); ++i) column[i] = points.numbers[i * points.axes() + axis];
    addresses.at(axis) = address(array(column, points.precision));
  }
  return addresses;
}

void PixelCall::add_workspace(const std::function<healfft_status(const healfft_call* call, size_t* bytes)>& size) {
  if (style_.call.workspace == Workspace::kNone) return;
  check(size(&call, &call.workspace_bytes));
  workspace_.emplace(plan_.backend(), call.workspace_bytes, Placement{.misaligned = true}).clear();
  call.workspace = workspace_->data();
}

healfft_status PixelCall::run(const Function& function) {
  const Stream stream(plan_.backend());
#ifdef HEALFFT_TEST_CUDA
  if (style_.captured && plan_.backend() == HEALFFT_BACKEND_CUDA) return replay(function, stream.get(), call);
#endif
  const healfft_status status = function(stream.get(), &call);
  synchronize(plan_.backend(), stream.get());
  EXPECT_TRUE(!workspace_ || workspace_->guards_intact());
  return status;
}

Integers integers_in(const Array& array) {
  Integers integers;
  for (const double bits : array.read()) integers.push_back(std::bit_cast<int64_t>(bits));
  return integers;
}

Values as_bits(const Integers& integers) {
  Values bits;
  for (const int64_t integer : integers) bits.push_back(std::bit_cast<double>(integer));
  return bits;
}

Values rounded(Values values, int32_t precision) {
  if (precision == HEALFFT_F64) return values;
  const std::vector<float> floats(values.begin(), values.end());
  return {floats.begin(), floats.end()};
}

double pixel_error_bound(const Spec& spec) {
  return spec.precision == HEALFFT_F32 ? 2e-7 : 4e-15 * static_cast<double>(spec.nside);
}

Integers find_pixels(const Plan& plan, const Coordinates& points, const Style& style, int64_t* first_bad) {
  PixelCall job(plan, style);
  const std::array at = job.place(points);
  const Array& pixels = job.array(Values(points.count(), 0.5));
  run_with_word(job, first_bad, [&](healfft_stream stream, int64_t* word, const healfft_call* call) {
    return healfft_find_pixels(stream, plan.get(), points.kind, points.precision, points.count(), at[0], at[1], at[2],
                               address<int64_t>(pixels), word, call);
  });
  return integers_in(pixels);
}

Coordinates pixel_positions(const Plan& plan, const Integers& pixels, int64_t count, Coordinates form,
                            const Style& style, int64_t* first_bad) {
  PixelCall job(plan, style);
  const int64_t* listed = pixels.empty() ? nullptr : address<int64_t>(job.array(as_bits(pixels)));
  const int64_t each = form.is_interleaved ? form.axes() : 1;
  std::vector<const Array*> arrays;
  std::array<void*, 3> at{};
  for (int64_t axis = 0; axis < form.axes() / each; ++axis) {
    at.at(axis) = address(*arrays.emplace_back(&job.array(each * count, form.precision)));
  }
  run_with_word(job, first_bad, [&](healfft_stream stream, int64_t* word, const healfft_call* call) {
    return healfft_pixel_positions(stream, plan.get(), form.kind, form.precision, count, listed, at[0], at[1], at[2],
                                   word, call);
  });
  form.numbers.resize(count * form.axes());
  for (size_t axis = 0; axis < arrays.size(); ++axis) {
    const Values column = arrays[axis]->read();
    for (size_t i = 0; i < column.size(); ++i) form.numbers[i * arrays.size() + axis] = column[i];
  }
  return form;
}

Values interpolate(const Plan& plan, int32_t interpolation, const Coordinates& points, View maps, const Style& style,
                   int64_t* first_bad) {
  PixelCall job(plan, style);
  const std::array at = job.place(points);
  const Array& in = job.input(maps, map_shape(plan.spec()));
  const Array& out = job.output(shape_at(plan, points));
  run_with_word(job, first_bad, [&](healfft_stream stream, int64_t* word, const healfft_call* call) {
    return healfft_interpolate(stream, plan.get(), interpolation, points.kind, points.precision, points.count(), at[0],
                               at[1], at[2], address(in), address(out), word, call);
  });
  return out.read();
}

Values interpolate_adjoint(const Plan& plan, int32_t interpolation, const Coordinates& points, View values,
                           const Style& style, int64_t* first_bad) {
  PixelCall job(plan, style);
  const std::array at = job.place(points);
  const void* in = values.empty() ? nullptr : address(job.input(values, shape_at(plan, points)));
  const Array& out = job.output(map_shape(plan.spec()));
  job.add_workspace([&](const healfft_call* call, size_t* bytes) {
    return healfft_interpolate_workspace_size(plan.get(), points.count(), call, bytes);
  });
  run_with_word(job, first_bad, [&](healfft_stream stream, int64_t* word, const healfft_call* call) {
    return healfft_interpolate_adjoint(stream, plan.get(), interpolation, points.kind, points.precision, points.count(),
                                       at[0], at[1], at[2], in, address(out), word, call);
  });
  return out.read();
}

}  // namespace healfft_test
