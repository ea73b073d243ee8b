#include "capi/plan_handle.hpp"

#include "src/transform/make_plan.hpp"

void healfft::capi::refuse_plan(const core::PlanSpec& spec, const char* function, const char* needs) {
  core::fail(HEALFFT_ERROR_INVALID_ARGUMENT, "{} needs {}, but this is {} (transform = {})", function, needs,
             spec.facts().name, spec.facts().transform);
}

healfft_plan::healfft_plan(const healfft::core::PlanSpec& spec) : healfft_plan(healfft::core::make_plan(spec)) {}

healfft_plan::healfft_plan(std::unique_ptr<healfft::core::Plan> plan) : plan_(std::move(plan)) {
  const auto add = [&]<class Family>(std::optional<Family>& held) {
    if (Family::suits(spec())) held.emplace(*plan_);
  };
  std::apply([&](auto&... each) { (add(each), ...); }, families_);
}
