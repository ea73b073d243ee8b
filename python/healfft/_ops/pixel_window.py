"""HEALPix's pixel windows."""

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.arguments import integer
from .._constants import MAX_LMAX


def pixel_window(nside: int, lmax: int) -> NDArray[np.float64]:
    """The windows for temperature and for polarisation, as (2, lmax + 1). They are computed, and need no file."""
    lmax = integer("lmax", lmax, 0, MAX_LMAX)
    windows = np.empty((2, lmax + 1))
    _native.pixel_window(integer("nside", nside, 1), lmax, _native.address_of(windows))
    return windows
