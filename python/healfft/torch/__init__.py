"""Differentiable spherical harmonic transforms, spectra and pixel operations for PyTorch, on CPUs and NVIDIA GPUs.

The functions work with `torch.autograd`, `torch.func`, `torch.vmap`, `torch.compile` and `torch.export`. They have
derivatives of any order, in reverse and forward mode. Each says in which arguments it is differentiable. Import this
module before you load a stored program that calls them. :doc:`/pytorch` covers DTensor, compilation and CUDA graphs.

All functions share these rules:

Inputs
    Arrays must be dense tensors, and may be strided, conjugated or negated views. A subclass of `Tensor` works too, but
    one with `__torch_dispatch__` has to pass the op `healfft::apply` on. Sparse and nested tensors raise a `TypeError`,
    as does a `MaskedTensor` with any masked value.

Device
    A call runs on the device of its first input, and moves its other tensors there.

Precision
    It follows the first input. `float64`, `complex128` and integers run in double precision. `float32`, `complex64` and
    narrower types, such as `bfloat16`, run in single precision.

Options
    Sizes and options are constants of a graph. A tensor that is traced or requires grad raises a `TypeError` there.
    Under `torch.compile`, give them as numbers, ranges, lists or tuples. A tensor or a NumPy array breaks the graph.

Grids
    A :class:`~healfft.Grid` is a constant too. Make it outside a compiled function, since making one breaks the graph.
    Its holes have zero gradient, and there is no derivative in its rings.

Gradients
    They count each stored coefficient once. So they differ from the `*_adjoint` functions, which count m > 0 twice.

Example:
    The sum of a map's pixels grows with its monopole, at the rate `npix / sqrt(4 pi)`.

    >>> import torch, healfft.torch
    >>> alm = torch.zeros(3, dtype=torch.complex64, requires_grad=True)
    >>> healfft.torch.inverse(alm, 2, 1).sum().backward()
    >>> round(float(alm.grad[0].real), 3)
    13.541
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
