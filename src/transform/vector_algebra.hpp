// What iteration and the solver do with vectors, in the plan's arithmetic.
#pragma once

#include <cstdint>

#include "kernels/portable/transform/weighted_vector.hpp"
#include "src/legendre/legendre_stage.hpp"
#include "src/transform/plan.hpp"

namespace healfft::core {

class VectorAlgebra {
 public:
  explicit VectorAlgebra(Plan& plan) : spec_(plan.spec()), kernels_(plan.load(&KernelLoader::load_vector_kernels)) {}

  const Kernels<VectorKernel>& kernels() const { return *kernels_; }

  void copy(healfft_stream stream, const AlmViews& from, const AlmViews& to, int32_t items) const;
  // y = x_factor x + y_factor y
  void combine(healfft_stream stream, double x_factor, const WeightedVector& x, double y_factor, RealArray y) const;

 private:
  const PlanSpec& spec_;
  LoadedKernels<VectorKernel> kernels_;
};

}  // namespace healfft::core
