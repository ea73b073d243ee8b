"""Differentiable ring FFTs and spherical harmonic transforms for PyTorch, as custom ops.

Precision and device follow the input.
"""

import sys

import torch

from .._autodiff.fields import Fields
from .._autodiff.lensing import Lensing
from .._autodiff.pixels import Orderings, Pixels
from .._autodiff.rotation import Rotations
from .._autodiff.spectra import Spectra
from . import _stored_ops  # noqa: F401 (It defines them.)
from ._library import TORCH, alm_labels, transforms
from ._modules import SHT, InverseSHT, InverseVectorSHT, VectorSHT

# A saved model that holds one of the functions names these modules.
sys.modules.update({f"{__name__}.{name}": sys.modules[__name__] for name in ("_operators", "_reorder", "_spectra")})

_spectra: Spectra[torch.Tensor, torch.Tensor] = Spectra(TORCH)
_pixels: Pixels[torch.Tensor, torch.Tensor] = Pixels(TORCH)
_orderings: Orderings[torch.Tensor, torch.Tensor] = Orderings(TORCH)
_fields: Fields[torch.Tensor, torch.Tensor] = Fields(TORCH)
_lensing: Lensing[torch.Tensor, torch.Tensor] = Lensing(TORCH)
_rotations: Rotations[torch.Tensor, torch.Tensor] = Rotations(TORCH)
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
