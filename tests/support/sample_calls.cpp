#include "support/sample_calls.h"

#include "support/values.h"

namespace healfft_test {

Call bare_call(int64_t batch) {
  return {.batch = batch, .workspace = Workspace::kUninitialised, .placement = {.guarded = false}};
}

Call with_every_option(const Spec& spec) {
  Call call = bare_call(2);
  call.flags = HEALFFT_ACCUMULATE;
  call.in_gap = 1;
  call.out_gap = 3;
  call.placement.misaligned = true;
  call.workspace = Workspace::kNone;
  if (spec.is_rotation()) return call;
  if (spec.transform == HEALFFT_TRANSFORM_SHT) call.iterations = 1;
  if (spec.transform != HEALFFT_TRANSFORM_LEGENDRE) {
    call.flags |= HEALFFT_ZERO_UNSEEN | HEALFFT_PIXEL_FACTORS_PER_COMPONENT;
    call.pixel_factors = random_values(map_shape(spec).components * spec.pixel_count(), 5);
  }
  if (spec.transform != HEALFFT_TRANSFORM_RING_FFT) {
    call.flags |= HEALFFT_L_FACTORS_PER_COMPONENT;
    call.l_factors = random_values(coefficient_shape(spec).components * (spec.lmax + 1), 6);
  }
  return call;
}

}  // namespace healfft_test
