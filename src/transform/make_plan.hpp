// Gives each kind of plan its class.
#pragma once

#include <memory>

#include "src/transform/plan.hpp"

namespace healfft::core {

std::unique_ptr<Plan> make_plan(const PlanSpec& spec);

}  // namespace healfft::core
