// What every plan has: a description, a back end and a geometry. By itself it is a plan of TRANSFORM_NONE; each other
// kind is a class that adds its stages. A plan never changes, and its owner waits for the device before it goes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "src/base/backend.hpp"
#include "src/grid/geometry.hpp"
#include "src/transform/wind_factors.hpp"

namespace healfft::core {

class Plan {
 public:
  explicit Plan(PlanSpec spec);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  const PlanSpec& spec() const { return spec_; }
  const Backend& backend() const { return *backend_; }
  const Geometry& geometry() const { return geometry_; }
  const Shapes& shapes() const { return geometry_.shapes(); }
  // Null unless the field is a wind.
  const double* wind_factors(WindScale scale) const {
    return wind_factors_ == nullptr ? nullptr : wind_factors_ + static_cast<int64_t>(scale) * (spec_.lmax + 1);
  }

  virtual Shapes call_shapes(const healfft_call& /*call*/) const { return shapes(); }
  // Enough for any of the operators of this kind of plan.
  virtual size_t workspace_bytes(const healfft_call& /*call*/) const { return 0; }
  virtual size_t plan_bytes() const { return backend_->plan_bytes(); }
  virtual int64_t flops() const { return 0; }
  virtual Paths paths(int32_t /*items*/) const { return {}; }

  // How a part of the plan is made: returns make(kernel loader, back end), once its work on the device is done.
  template <class Make>
  auto plan_part(Make make) {
    const BackendScope scope(*backend_);
    auto part = make(*backend_->kernel_loader(spec_), *backend_);
    backend_->wait(backend_->planning_stream());
    return part;
  }

  // A part that is one of the loader's sets.
  template <class Set>
  Set load(Set (KernelLoader::*set)() const) {
    return plan_part([&](const KernelLoader& loader, Backend& /*backend*/) { return (loader.*set)(); });
  }

 private:
  PlanSpec spec_;
  std::unique_ptr<Backend> backend_;
  Geometry geometry_;
  const double* wind_factors_ = nullptr;
};

}  // namespace healfft::core
