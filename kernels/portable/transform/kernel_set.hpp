// The light kernels of iteration and the solver, and those of a rotation.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/transform/rotation_sweeps.hpp"
#include "kernels/portable/transform/vector_sweeps.hpp"

namespace healfft::core {

struct VectorKernel : OneOf<CopyCoefficients<double>, CopyCoefficients<float>, CombineVectors<double>,
                            CombineVectors<float>, SumSquares<double>, SumSquares<float>> {
  using OneOf::OneOf;
};

struct RotationKernel : OneOf<FindDegreeScales, ScaleDegrees, FillOrderPhases, TurnAboutZ> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
