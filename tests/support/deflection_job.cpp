#include "support/deflection_job.h"

#include <stdexcept>

#include "support/device.h"

namespace healfft_test {
namespace {

double* doubles(const Array& array) { return reinterpret_cast<double*>(array.buffer().data()); }

}  // namespace

healfft_status invoke(const DeflectionArguments& arguments) {
  const auto& [stream, plan, deflection, positions, rotations, call] = arguments;
  return healfft_deflect(stream, plan, deflection, positions, rotations, &call);
}

DeflectionJob::DeflectionJob(const Plan& plan, View deflection, const Call& call)
    : plan_(plan),
      values_(deflection),
      deflection_(plan.backend(), {plan.spec().precision, 2 * plan.spec().pixel_count(), call.batch, call.in_gap},
                  call.placement),
      positions_(plan.backend(), {HEALFFT_F64, 2 * plan.spec().pixel_count(), call.batch, call.out_gap},
                 call.placement),
      rotations_(plan.backend(), {HEALFFT_F64, plan.spec().pixel_count(), call.batch}, call.placement) {
  deflection_.write(deflection);
  call_.flags = call.flags;
  call_.batch = call.batch;
  call_.in_stride = call.in_gap == 0 ? 0 : 2 * plan.spec().pixel_count() + call.in_gap;
  call_.out_stride = call.out_gap == 0 ? 0 : 2 * plan.spec().pixel_count() + call.out_gap;
}

DeflectionArguments DeflectionJob::arguments(healfft_stream stream) const {
  return {stream, plan_.get(), deflection_.buffer().data(), doubles(positions_), doubles(rotations_), call_};
}

PointList DeflectionJob::result(healfft_stream stream) const {
  synchronize(plan_.backend(), stream);
  if (!deflection_.holds(values_)) throw std::runtime_error("the deflection was written");
  return {positions_.read(), rotations_.read()};
}

PointList deflect(const Plan& plan, View deflection, const Call& call) {
  const DeflectionJob job(plan, deflection, call);
  check(invoke(job.arguments()));
  return job.result();
}

}  // namespace healfft_test
