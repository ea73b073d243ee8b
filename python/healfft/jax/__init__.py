"""Differentiable ring FFTs and spherical harmonic transforms for JAX, as XLA FFI calls on CUDA and the CPU."""

from ._operators import forward, forward_adjoint, inverse, inverse_adjoint, inverse_adjoint_at, inverse_at, rotate_alm
from ._plans import release_plans
from ._reorder import reorder
from ._s2fft import flm_forward, flm_inverse, healpix_fft, healpix_ifft
from ._spectra import alm2cl, alm_labels, almxfl

__all__ = [
    "alm2cl",
    "alm_labels",
    "almxfl",
    "flm_forward",
    "flm_inverse",
    "forward",
    "forward_adjoint",
    "healpix_fft",
    "healpix_ifft",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "release_plans",
    "reorder",
    "rotate_alm",
]
