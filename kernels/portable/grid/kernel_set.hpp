// The light kernels on maps and ring modes.
#pragma once

#include "kernels/portable/base/kernel_set.hpp"
#include "kernels/portable/grid/copy_tiles.hpp"
#include "kernels/portable/grid/deflection.hpp"
#include "kernels/portable/grid/drop_orders.hpp"
#include "kernels/portable/grid/holes.hpp"
#include "kernels/portable/grid/meridians.hpp"
#include "kernels/portable/grid/pixel_sweeps.hpp"
#include "kernels/portable/grid/ring_sweeps.hpp"
#include "kernels/portable/grid/rotate_values.hpp"

namespace healfft::core {

struct GridKernel : OneOf<FillRingTables, AliasModes<double>, AliasModes<float>, DropOrders<double>, DropOrders<float>,
                          ConvertComplexModes<double>, ConvertComplexModes<float>, CopyTiles<float>, CopyTiles<double>,
                          ClearHoles, MarkUnseen, ExpandPixelWeights, Deflect, DeflectDerivative, RotateValues> {
  using OneOf::OneOf;
};

struct MeridianKernel
    : OneOf<GatherMeridians<float>, GatherMeridians<double>, ScatterMeridians<float>, ScatterMeridians<double>> {
  using OneOf::OneOf;
};

}  // namespace healfft::core
