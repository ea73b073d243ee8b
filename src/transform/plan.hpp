// A plan: a back end, a geometry and the stages between maps, ring modes and coefficients. It never changes.
#pragma once

#include <cstdint>
#include <memory>

#include "src/base/backend.hpp"
#include "src/grid/geometry.hpp"
#include "src/grid/meridian_stage.hpp"
#include "src/grid/ring_stage.hpp"
#include "src/legendre/legendre_stage.hpp"
#include "src/legendre/lowpass.hpp"
#include "src/points/point_stage.hpp"

namespace healfft::core {

class Plan {
 public:
  explicit Plan(const PlanSpec& spec);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  const PlanSpec& spec() const { return spec_; }
  const Backend& backend() const { return *backend_; }
  const Geometry& geometry() const { return *geometry_; }
  const RingStage* ring_stage() const { return ring_stage_.get(); }
  const LegendreStage* legendre_stage() const { return legendre_stage_.get(); }
  // Null unless the quadrature is interpolated.
  const MeridianStage* meridian_stage() const { return meridian_stage_.get(); }
  // Null unless it is a points plan, whose other stages then work on its fine grid.
  const PointStage* point_stage() const { return point_stage_.get(); }
  // Null if the plan iterates with Legendre passes.
  const Lowpass* lowpass() const { return lowpass_.get(); }
  const Shapes& shapes() const { return geometry_->shapes(); }

  // Each is loaded only if the plan has the arrays, or the stage, that it serves.
  const Kernels<GridKernel>& grid_kernels() const { return *grid_kernels_; }
  const Kernels<VectorKernel>& vector_kernels() const { return *vector_kernels_; }
  const Kernels<SpectrumKernel>& spectrum_kernels() const { return *spectrum_kernels_; }
  const Kernels<RingStatisticKernel>& ring_statistic_kernels() const { return *ring_statistic_kernels_; }

  // How the stages store ring modes, unless the low-pass is to work on them.
  ModeStorage quickest_storage() const {
    return legendre_stage_ ? legendre_stage_->quickest_storage() : ModeStorage::kByRing;
  }
  ModeView mode_view(const Fields& modes, ModeStorage storage) const;
  int64_t mode_field_reals(ModeStorage storage) const;

  // The most batch items that go through the stages together.
  int32_t items_per_pass() const { return items_per_pass_; }
  size_t stage_scratch_bytes(int32_t items, ModeStorage storage) const;
  int64_t flops() const;
  Paths paths(int32_t items) const;

 private:
  int32_t choose_items_per_pass() const;

  PlanSpec spec_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Geometry> geometry_;
  LoadedKernels<GridKernel> grid_kernels_;
  LoadedKernels<VectorKernel> vector_kernels_;
  LoadedKernels<SpectrumKernel> spectrum_kernels_;
  LoadedKernels<RingStatisticKernel> ring_statistic_kernels_;
  std::unique_ptr<RingStage> ring_stage_;
  std::unique_ptr<LegendreStage> legendre_stage_;
  std::unique_ptr<MeridianStage> meridian_stage_;
  std::unique_ptr<Lowpass> lowpass_;
  std::unique_ptr<PointStage> point_stage_;
  int32_t items_per_pass_ = 1;
};

}  // namespace healfft::core
