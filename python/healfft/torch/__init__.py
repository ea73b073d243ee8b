"""Differentiable ring FFTs and spherical harmonic transforms for PyTorch, as custom ops.

Precision and device follow the input.
"""

import sys

from . import _stored_ops  # noqa: F401 (It defines them.)
from ._library import TORCH, alm_labels
from ._modules import SHT, InverseSHT, InverseVectorSHT, VectorSHT

# A saved model that holds one of the functions names these modules.
sys.modules.update({f"{__name__}.{name}": sys.modules[__name__] for name in ("_operators", "_reorder", "_spectra")})

alm2cl, almxfl = TORCH.alm2cl, TORCH.almxfl
forward, forward_adjoint = TORCH.forward, TORCH.forward_adjoint
inverse, inverse_adjoint = TORCH.inverse, TORCH.inverse_adjoint
inverse_at, inverse_adjoint_at = TORCH.inverse_at, TORCH.inverse_adjoint_at
laplacian, rotate_alm, reorder = TORCH.laplacian, TORCH.rotate_alm, TORCH.reorder
lens, sort_points = TORCH.lens, TORCH.sort_points
cross_spectra, draw_fields = TORCH.cross_spectra, TORCH.draw_fields
find_pixels, pixel_positions, bin_points = TORCH.find_pixels, TORCH.pixel_positions, TORCH.bin_points
interpolate, interpolate_adjoint = TORCH.interpolate, TORCH.interpolate_adjoint
resize_map, rotate_map = TORCH.resize_map, TORCH.rotate_map
fit_dipole, remove_dipole = TORCH.fit_dipole, TORCH.remove_dipole

__all__ = [
    "SHT",
    "InverseSHT",
    "InverseVectorSHT",
    "VectorSHT",
    "alm2cl",
    "alm_labels",
    "almxfl",
    "bin_points",
    "cross_spectra",
    "draw_fields",
    "find_pixels",
    "fit_dipole",
    "forward",
    "forward_adjoint",
    "interpolate",
    "interpolate_adjoint",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "laplacian",
    "lens",
    "pixel_positions",
    "remove_dipole",
    "reorder",
    "resize_map",
    "rotate_alm",
    "rotate_map",
    "sort_points",
]
