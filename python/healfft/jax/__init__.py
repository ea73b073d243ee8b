"""Differentiable ring FFTs and spherical harmonic transforms for JAX, as XLA FFI calls on CUDA and the CPU."""

import jax

from .._autodiff.fields import Fields
from .._autodiff.lensing import Lensing
from .._autodiff.pixels import Orderings, Pixels
from .._autodiff.rotation import Rotations
from .._autodiff.spectra import Spectra
from ._library import JAX, alm_labels, transforms
from ._plans import release_plans
from ._s2fft import flm_forward, flm_inverse, healpix_fft, healpix_ifft

_spectra: Spectra[jax.typing.ArrayLike, jax.Array] = Spectra(JAX)
_pixels: Pixels[jax.typing.ArrayLike, jax.Array] = Pixels(JAX)
_orderings: Orderings[jax.typing.ArrayLike, jax.Array] = Orderings(JAX)
_fields: Fields[jax.typing.ArrayLike, jax.Array] = Fields(JAX)
_lensing: Lensing[jax.typing.ArrayLike, jax.Array] = Lensing(JAX)
_rotations: Rotations[jax.typing.ArrayLike, jax.Array] = Rotations(JAX)
reorder = _orderings.reorder
alm2cl, almxfl = _spectra.alm2cl, _spectra.almxfl
forward, forward_adjoint = transforms.forward, transforms.forward_adjoint
inverse, inverse_adjoint = transforms.inverse, transforms.inverse_adjoint
inverse_at, inverse_adjoint_at = transforms.inverse_at, transforms.inverse_adjoint_at
laplacian = transforms.laplacian
rotate_alm = _rotations.rotate_alm
lens, sort_points = _lensing.lens, _lensing.sort_points
cross_spectra, draw_fields = _fields.cross_spectra, _fields.draw_fields
find_pixels, pixel_positions, bin_points = _pixels.find_pixels, _pixels.pixel_positions, _pixels.bin_points
interpolate, interpolate_adjoint = _pixels.interpolate, _pixels.interpolate_adjoint
resize_map, rotate_map = _pixels.resize_map, _pixels.rotate_map
fit_dipole, remove_dipole = _pixels.fit_dipole, _pixels.remove_dipole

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
