"""Ring FFTs and spherical harmonic transforms on HEALPix, other grids and points, on CPUs and NVIDIA GPUs.

healfft.healpy has healpy's functions, and healfft.jax and healfft.torch have differentiable ones.
install() and `python -m healfft` put healfft under healpy's own names, for programs that import healpy.
"""

from . import _native
from ._cache import CacheInfo, cache_info, clear_cache, get_plan, set_cache_limit
from ._device import backend_available, default_device, set_default_device
from ._functions import forward, forward_adjoint, inverse, inverse_adjoint, inverse_adjoint_at, inverse_at, rotate_alm
from ._grid import Grid
from ._install import Installation, install, uninstall
from ._layout import AlmLabels, alm_labels
from ._lens import Lens, lens, lensed_points
from ._native import BackendUnavailableError
from ._plan import CallOptions, Deflected, Plan, Solution
from ._points import Points
from ._spec import Options

__version__ = _native.version()
UNSEEN = -1.6375e30

__all__ = [
    "UNSEEN",
    "AlmLabels",
    "BackendUnavailableError",
    "CacheInfo",
    "CallOptions",
    "Deflected",
    "Grid",
    "Installation",
    "Lens",
    "Options",
    "Plan",
    "Points",
    "Solution",
    "alm_labels",
    "backend_available",
    "cache_info",
    "clear_cache",
    "default_device",
    "forward",
    "forward_adjoint",
    "get_plan",
    "install",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "lens",
    "lensed_points",
    "rotate_alm",
    "set_cache_limit",
    "set_default_device",
    "uninstall",
]
