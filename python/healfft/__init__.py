"""Spherical harmonic transforms on HEALPix, other grids and scattered points, on CPUs and NVIDIA GPUs.

There are two ways to run a transform. A :class:`Plan` is made once, and its methods then take arrays. Functions such
as :func:`forward` take the plan's arguments at each call, and find the plan in a cache (see :func:`get_plan`).

All functions and methods of this module follow these rules:

- They take NumPy, CuPy and PyTorch arrays, and return arrays of the same library as their first input. They record
  no gradients. :mod:`healfft.jax` and :mod:`healfft.torch` have the differentiable forms.
- Leading axes are a batch. :class:`Plan` explains the shapes of maps and coefficients.
- An input of another type, byte order or stride is converted. An `out` array must be exactly right.
- A function runs in single precision if its first input is `float32`, `complex64` or narrower, and otherwise in
  double. It runs on the GPU that holds that input, and otherwise on :func:`default_device`.
- With arrays on a GPU, a call only enqueues work on the current stream, unless its description says that it waits.
  With arrays in host memory, it returns when the result is ready. :doc:`/python` has the details.
- Angles are in radians, unless a description says otherwise.
- `healfft.UNSEEN` is -1.6375e30, the value that marks a missing pixel in HEALPix maps. A transform reads it as an
  ordinary number unless you pass `zero_unseen=True` to a plan's method.
- Bad input raises `ValueError` or `TypeError`. Masked values are a `TypeError` in any container, whether they come
  from NumPy, astropy, PyTorch, Dask or netCDF4: fill them, or use :mod:`healfft.healpy`. A failed allocation raises
  `MemoryError`, and a missing back end :class:`BackendUnavailableError`.

:mod:`healfft.healpy` has healpy's functions. :func:`install` and `python -m healfft` put healfft under the names of
healpy, ducc0, NaMaster and torch-harmonics, so that existing programs use it without a change.

Example:
    The only harmonic of a map of ones is the monopole, `sqrt(4 pi)`.

    >>> nside, lmax = 8, 4
    >>> alm = healfft.forward(np.ones(12 * nside**2), nside, lmax, iterations=3)
    >>> print(alm[0].real.round(4))
    3.5449
    >>> np.allclose(healfft.inverse(alm, nside, lmax), 1)
    True
"""

import sys

from . import _native
from ._autodiff.direct import DIRECT
from ._autodiff.fixed_points import FixedPoints
from ._autodiff.layout import AlmLabels, alm_labels
from ._constants import UNSEEN
from ._core.base_plan import CallOptions, Solution
from ._core.cache import CacheInfo, cache_info, clear_cache, get_plan, set_cache_limit
from ._core.grid import Grid
from ._core.plan import Deflected, Plan
from ._core.spec import Options
from ._cuda.devices import backend_available, default_device, set_default_device
from ._native import BackendUnavailableError
from ._ops.coupling import CouplingForm, CouplingPlan, apodize
from ._ops.fields import cross_spectra, draw_fields
from ._ops.lens import Lens, lens, lensed_points
from ._ops.pixel_window import pixel_window
from ._ops.points import Points
from ._ops.pseudo_cl import PseudoCl
from ._standins.install import Installation, install, uninstall

__version__ = _native.version()
# Stored pickles name these modules.
sys.modules.update(
    {f"{__name__}._{name}": sys.modules[f"{__name__}._core.{name}"] for name in ("grid", "plan", "spec")}
)

forward, forward_adjoint = DIRECT.forward, DIRECT.forward_adjoint
inverse, inverse_adjoint = DIRECT.inverse, DIRECT.inverse_adjoint
inverse_at, inverse_adjoint_at = DIRECT.inverse_at, DIRECT.inverse_adjoint_at
rotate_alm, laplacian = DIRECT.rotate_alm, DIRECT.laplacian
find_pixels, pixel_positions, bin_points = DIRECT.find_pixels, DIRECT.pixel_positions, DIRECT.bin_points
interpolate, interpolate_adjoint = DIRECT.interpolate, DIRECT.interpolate_adjoint
resize_map, rotate_map = DIRECT.resize_map, DIRECT.rotate_map
fit_dipole, remove_dipole = DIRECT.fit_dipole, DIRECT.remove_dipole

__all__ = [
    "UNSEEN",
    "AlmLabels",
    "BackendUnavailableError",
    "CacheInfo",
    "CallOptions",
    "CouplingForm",
    "CouplingPlan",
    "Deflected",
    "FixedPoints",
    "Grid",
    "Installation",
    "Lens",
    "Options",
    "Plan",
    "Points",
    "PseudoCl",
    "Solution",
    "alm_labels",
    "apodize",
    "backend_available",
    "bin_points",
    "cache_info",
    "clear_cache",
    "cross_spectra",
    "default_device",
    "draw_fields",
    "find_pixels",
    "fit_dipole",
    "forward",
    "forward_adjoint",
    "get_plan",
    "install",
    "interpolate",
    "interpolate_adjoint",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "laplacian",
    "lens",
    "lensed_points",
    "pixel_positions",
    "pixel_window",
    "remove_dipole",
    "resize_map",
    "rotate_alm",
    "rotate_map",
    "set_cache_limit",
    "set_default_device",
    "uninstall",
]
