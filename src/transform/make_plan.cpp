#include "src/transform/make_plan.hpp"

#include "src/transform/one_stage_plans.hpp"
#include "src/transform/rotation_plan.hpp"

namespace healfft::core {

std::unique_ptr<Plan> make_plan(const PlanSpec& spec) {
  switch (spec.kind) {
    case PlanKind::kSht:
      return std::make_unique<ShtPlan>(spec);
    case PlanKind::kRingFft:
      return std::make_unique<RingFftPlan>(spec);
    case PlanKind::kLegendre:
      return std::make_unique<LegendrePlan>(spec);
    case PlanKind::kPoints:
      return std::make_unique<PointsPlan>(spec);
    case PlanKind::kRotation:
      return std::make_unique<RotationPlan>(spec);
    case PlanKind::kMapsAndCoefficients:
    case PlanKind::kCoefficients:
    case PlanKind::kCoupling:
      break;
  }
  return std::make_unique<Plan>(spec);
}

}  // namespace healfft::core
