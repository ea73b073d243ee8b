"""Ring FFTs and spherical harmonic transforms on HEALPix and other grids of rings, on CPUs and NVIDIA GPUs.

healfft.healpy has healpy's functions, and healfft.jax and healfft.torch have differentiable ones.
install() and `python -m healfft` put healfft under healpy's own names, for programs that import healpy.
"""

from . import _native
from ._cache import CacheInfo, cache_info, clear_cache, get_plan, set_cache_limit
from ._device import backend_available, default_device, set_default_device
from ._functions import forward, forward_adjoint, inverse, inverse_adjoint
from ._grid import Grid
from ._install import Installation, install, uninstall
from ._native import BackendUnavailableError
from ._plan import CallOptions, Plan, Solution
from ._spec import Options

__version__ = _native.version()
UNSEEN = -1.6375e30

__all__ = [
    "UNSEEN",
    "BackendUnavailableError",
    "CacheInfo",
    "CallOptions",
    "Grid",
    "Installation",
    "Options",
    "Plan",
    "Solution",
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
    "set_cache_limit",
    "set_default_device",
    "uninstall",
]
