// What a caller holds: a plan of some kind, and each family of light operations that suits it.
#pragma once

#include <memory>
#include <optional>
#include <tuple>

#include "capi/barrier.hpp"
#include "src/coupling/apodization.hpp"
#include "src/pixels/pixel_stage.hpp"
#include "src/spectra/coefficient_operations.hpp"
#include "src/spectra/map_operations.hpp"
#include "src/spectra/reordering.hpp"
#include "src/transform/plan.hpp"

namespace healfft::capi {

template <class... Family>
using OptionalOfEach = std::tuple<std::optional<Family>...>;

// A family is made from a Plan&. It says which plans it serves in `suits(spec)`, and in words in `kNeeds`.
using Families = OptionalOfEach<core::Apodization, core::CoefficientOperations, core::MapOperations, core::PixelStage,
                                core::Reordering>;

[[noreturn]] void refuse_plan(const core::PlanSpec& spec, const char* function, const char* needs);

}  // namespace healfft::capi

struct healfft_plan {
 public:
  explicit healfft_plan(const healfft::core::PlanSpec& spec);
  explicit healfft_plan(std::unique_ptr<healfft::core::Plan> plan);
  healfft_plan(const healfft_plan&) = delete;
  healfft_plan& operator=(const healfft_plan&) = delete;
  ~healfft_plan() { backend().wait_for_device(); }

  const healfft::core::Plan& plan() const { return *plan_; }
  const healfft::core::PlanSpec& spec() const { return plan_->spec(); }
  const healfft::core::Backend& backend() const { return plan_->backend(); }

  // Both refuse a plan that `function` cannot take.
  template <class Kind>
  const Kind& as(const char* function, const char* needs) const {
    const auto* kind = dynamic_cast<const Kind*>(plan_.get());
    if (kind == nullptr) healfft::capi::refuse_plan(spec(), function, needs);
    return *kind;
  }

  template <class Family>
  const Family& family(const char* function) const {
    const auto& held = std::get<std::optional<Family>>(families_);
    if (!held) healfft::capi::refuse_plan(spec(), function, Family::kNeeds);
    return *held;
  }

 private:
  std::unique_ptr<healfft::core::Plan> plan_;
  healfft::capi::Families families_;
};
