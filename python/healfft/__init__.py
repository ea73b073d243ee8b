"""Ring FFTs and spherical harmonic transforms on HEALPix, other grids and points, on CPUs and NVIDIA GPUs.

healfft.healpy has healpy's functions, and healfft.jax and healfft.torch have differentiable ones.
install() and `python -m healfft` put healfft under healpy's own names, for programs that import healpy.
"""

import sys

from . import _native
from ._arrays.spaces import Array
from ._autodiff.direct import Direct
from ._autodiff.fixed_points import FixedPoints
from ._autodiff.layout import AlmLabels, alm_labels
from ._autodiff.pixels import Pixels
from ._autodiff.transforms import Transforms
from ._constants import UNSEEN
from ._core.cache import CacheInfo, cache_info, clear_cache, get_plan, set_cache_limit
from ._core.grid import Grid
from ._core.plan import CallOptions, Deflected, Plan, Solution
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

_transforms: Transforms[Array, Array] = Transforms(Direct())
forward, forward_adjoint = _transforms.forward, _transforms.forward_adjoint
inverse, inverse_adjoint = _transforms.inverse, _transforms.inverse_adjoint
inverse_at, inverse_adjoint_at = _transforms.inverse_at, _transforms.inverse_adjoint_at
rotate_alm, laplacian = _transforms.rotate_alm, _transforms.laplacian
_pixels: Pixels[Array, Array] = Pixels(Direct())
find_pixels, pixel_positions, bin_points = _pixels.find_pixels, _pixels.pixel_positions, _pixels.bin_points
interpolate, interpolate_adjoint = _pixels.interpolate, _pixels.interpolate_adjoint
resize_map, rotate_map = _pixels.resize_map, _pixels.rotate_map
fit_dipole, remove_dipole = _pixels.fit_dipole, _pixels.remove_dipole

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
