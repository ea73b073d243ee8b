// The window that interpolates from the fine grid. Frequencies are in radians for each cell.
#pragma once

#include "kernels/portable/points/interpolation.hpp"
#include "src/base/points_spec.hpp"

namespace healfft::core {

// For frequencies up to pi / oversampling.
Window window_for(int32_t width, double oversampling);

// Its Fourier transform.
long double window_spectrum(const Window& window, long double frequency);
// How much more than a constant a frequency is enlarged, to make up for the window.
double window_gain(const Window& window, double frequency);

WindowTable window_table(const Window& window);

// The relative error of interpolating along both axes with that table, at the worst frequencies and place in a cell.
double window_error(const Window& window, double oversampling);

}  // namespace healfft::core
