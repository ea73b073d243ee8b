// Spectra, filters, beams, draws and ring statistics as plain loops in long double, from the manual.
#pragma once

#include <array>

#include "support/spectra_call.h"

namespace healfft_test::reference {

std::array<uint32_t, 4> philox(std::array<uint32_t, 4> counter, std::array<uint32_t, 2> key);

// Draws need positive definite spectra, and rings no NaN.
Values result_of(const Spec& spec, const SpectraCall& call);

}  // namespace healfft_test::reference
