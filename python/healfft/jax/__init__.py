"""Differentiable ring FFTs and spherical harmonic transforms for JAX, as XLA FFI calls on CUDA and the CPU."""

from ._library import JAX, alm_labels
from ._plans import release_plans
from ._s2fft import flm_forward, flm_inverse, healpix_fft, healpix_ifft

alm2cl, almxfl = JAX.alm2cl, JAX.almxfl
forward, forward_adjoint = JAX.forward, JAX.forward_adjoint
inverse, inverse_adjoint = JAX.inverse, JAX.inverse_adjoint
inverse_at, inverse_adjoint_at = JAX.inverse_at, JAX.inverse_adjoint_at
laplacian, rotate_alm, reorder = JAX.laplacian, JAX.rotate_alm, JAX.reorder
lens, sort_points = JAX.lens, JAX.sort_points
cross_spectra, draw_fields = JAX.cross_spectra, JAX.draw_fields
find_pixels, pixel_positions, bin_points = JAX.find_pixels, JAX.pixel_positions, JAX.bin_points
interpolate, interpolate_adjoint = JAX.interpolate, JAX.interpolate_adjoint
resize_map, rotate_map = JAX.resize_map, JAX.rotate_map
fit_dipole, remove_dipole = JAX.fit_dipole, JAX.remove_dipole

__all__ = [
    "alm2cl",
    "alm_labels",
    "almxfl",
    "bin_points",
    "cross_spectra",
    "draw_fields",
    "find_pixels",
    "fit_dipole",
    "flm_forward",
    "flm_inverse",
    "forward",
    "forward_adjoint",
    "healpix_fft",
    "healpix_ifft",
    "interpolate",
    "interpolate_adjoint",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "laplacian",
    "lens",
    "pixel_positions",
    "release_plans",
    "remove_dipole",
    "reorder",
    "resize_map",
    "rotate_alm",
    "rotate_map",
    "sort_points",
]
