#include "support/plain_call.h"

#include <stdexcept>

#include "support/device.h"

namespace healfft_test {

ItemKind alm_kind(const Spec& spec, int64_t fields) {
  const Shape shape = coefficient_shape(spec);
  return {spec.precision, fields * shape.scalars(), shape.element_scalars};
}

Values PlainCall::run(int32_t backend, View input, View shared, const Call& call) const {
  Array from(backend, {in.precision, in.scalars, call.batch, call.in_gap * in.element_scalars}, call.placement);
  Array to(backend, {out.precision, out.scalars, call.batch, call.out_gap * out.element_scalars}, call.placement);
  Array common(backend, {shared_precision, std::ssize(shared)}, call.placement);
  from.write(input);
  if (!shared.empty()) common.write(shared);
  if (!call.initial_output.empty()) to.write(call.initial_output);
  healfft_call raw = healfft_default_call();
  raw.flags = call.flags;
  raw.batch = call.batch;
  raw.in_stride = call.in_gap == 0 ? 0 : in.scalars / in.element_scalars + call.in_gap;
  raw.out_stride = call.out_gap == 0 ? 0 : out.scalars / out.element_scalars + call.out_gap;
  check(function(from.buffer().data(), shared.empty() ? nullptr : common.buffer().data(), to.buffer().data(), &raw));
  synchronize(backend, nullptr);
  if (!from.holds(input) || !(shared.empty() || common.holds(shared))) throw std::runtime_error("an input was written");
  return to.read();
}

std::vector<Call> strided_calls() {
  const Call strided = {.batch = 2, .in_gap = 1, .out_gap = 3, .placement = {.misaligned = true}};
  return {strided, from_host(strided)};
}

Values nearest_floats(Values values) {
  for (double& value : values) value = static_cast<float>(value);
  return values;
}

}  // namespace healfft_test
