// Missing pixels, pixel weights, deflection and the statistics of rings. Arguments have been checked.
#pragma once

#include <cstdint>

#include "src/transform/plan.hpp"

namespace healfft::core {

struct DeflectionShapes {
  explicit DeflectionShapes(int64_t pixels)
      : deflection{2, pixels}, motion{3, pixels}, positions{1, 2 * pixels}, rotations{1, pixels} {}

  ItemShape deflection;
  ItemShape motion;
  ItemShape positions;  // doubles, like the next
  ItemShape rotations;
};

class MapOperations {
 public:
  static constexpr const char* kNeeds = "a plan with maps";
  static bool suits(const PlanSpec& spec) { return spec.has(ArrayKind::kMaps); }

  explicit MapOperations(Plan& plan)
      : plan_(plan),
        kernels_(plan.load(&KernelLoader::load_grid_kernels)),
        statistic_kernels_(plan.load(&KernelLoader::load_ring_statistic_kernels)) {}

  void mark_unseen(healfft_stream stream, const void* map, void* out, uint8_t* mask, const healfft_call& call) const;
  ItemShape pixel_factor_shape() const { return {1, plan_.shapes().map.component_elements}; }
  void expand_pixel_weights(healfft_stream stream, const double* table, void* factors, const healfft_call& call) const;
  void deflect(healfft_stream stream, const void* deflection, double* positions, double* rotations,
               const healfft_call& call) const;
  void deflect_derivative(healfft_stream stream, bool is_adjoint, const void* deflection, const void* in, void* out,
                          const healfft_call& call) const;
  // `shape` is that of an item of complex values.
  void rotate_values(healfft_stream stream, int32_t spin, const ItemShape& shape, const void* angles, const void* in,
                     void* out, const healfft_call& call) const;
  void reduce_rings(healfft_stream stream, int32_t statistic, bool skip_unseen, const void* map, void* out,
                    const healfft_call& call) const;

 private:
  const Plan& plan_;
  LoadedKernels<GridKernel> kernels_;
  LoadedKernels<RingStatisticKernel> statistic_kernels_;
};

}  // namespace healfft::core
