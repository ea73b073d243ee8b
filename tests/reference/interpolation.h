// QUADRATURE_INTERPOLATED as docs/algorithms.md defines it, by direct Fourier sums in theta.
#pragma once

#include "reference/stages.h"

namespace healfft_test::reference {

// Whether the plan's analysis interpolates, be that asked for or left to AUTO.
bool interpolates(const Spec& spec);

// The same plan on the Clenshaw-Curtis grid whose weights integrate the interpolant.
Spec integration_spec(const Spec& spec);

// Between the modes of the plan's rings and those of that grid's. Both add to their last argument.
void interpolate(const Spec& spec, const Modes& own, Modes& fine);
void interpolate_adjoint(const Spec& spec, const Modes& fine, Modes& own);

}  // namespace healfft_test::reference
