// Making, querying and destroying plans.
#include "capi/descriptions.hpp"
#include "capi/options.hpp"
#include "capi/plan_handle.hpp"
#include "src/transform/backend_choice.hpp"

using namespace healfft::capi;
using namespace healfft::core;

namespace {

int64_t query(const Plan& plan, int32_t key) {
  switch (checked_choice("key", key, HEALFFT_QUERY_BACKEND)) {
    case HEALFFT_QUERY_FORWARD_IN_BYTES:
      return plan.shapes().forward_input.bytes(plan.spec().precision);
    case HEALFFT_QUERY_FORWARD_OUT_BYTES:
      return plan.shapes().forward_output.bytes(plan.spec().precision);
    case HEALFFT_QUERY_PLAN_BYTES:
      return static_cast<int64_t>(plan.plan_bytes());
    case HEALFFT_QUERY_DEVICE:
      return plan.backend().device();
    case HEALFFT_QUERY_BACKEND:
      return plan.spec().backend;
    default:
      return plan.flops();
  }
}

}  // namespace

HEALFFT_EXPORT healfft_status healfft_plan_create(const healfft_plan_desc* desc, healfft_plan** plan) {
  return profiled(__func__, [&] {
    healfft_plan*& result = dereference("plan", plan);
    PlanSpec spec = read_plan_desc(desc);
    on_chosen_backend(spec.backend, [&](int32_t chosen) {
      spec.backend = chosen;
      result = new healfft_plan(spec);
    });
  });
}

HEALFFT_EXPORT void healfft_plan_destroy(healfft_plan* plan) {
  const ProfilerRange range(__func__);
  delete plan;
}

HEALFFT_EXPORT healfft_status healfft_plan_query(const healfft_plan* plan, int32_t key, int64_t* value) {
  return guarded([&] { dereference("value", value) = query(dereference("plan", plan).plan(), key); });
}
