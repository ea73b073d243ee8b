"""Differentiable ring FFTs and spherical harmonic transforms for PyTorch, as custom ops.

Precision and device follow the input.
"""

from ._modules import SHT, InverseSHT, InverseVectorSHT, VectorSHT
from ._operators import forward, forward_adjoint, inverse, inverse_adjoint, inverse_adjoint_at, inverse_at, rotate_alm
from ._reorder import reorder
from ._spectra import alm2cl, alm_labels, almxfl

__all__ = [
    "SHT",
    "InverseSHT",
    "InverseVectorSHT",
    "VectorSHT",
    "alm2cl",
    "alm_labels",
    "almxfl",
    "forward",
    "forward_adjoint",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "reorder",
    "rotate_alm",
]
