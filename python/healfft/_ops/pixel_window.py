"""HEALPix's pixel windows."""

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.arguments import integer
from .._constants import MAX_LMAX


def pixel_window(nside: int, lmax: int) -> NDArray[np.float64]:
    """Computes HEALPix's pixel windows, the factors by which averaging over pixels scales the coefficients of each l.

    They are computed on the CPU from the shapes of the pixels, so no file is needed. :doc:`/pixels` has their accuracy.

    Args:
        nside: HEALPix's resolution.
        lmax: The highest degree. It may exceed `4 * nside`, where HEALPix's tables end.

    Returns:
        A NumPy array of shape `(2, lmax + 1)`. The first row is for temperature. The second is for polarisation, and is
        0 below l = 2.

    Example:
        >>> temperature, polarisation = healfft.pixel_window(4, 8)
        >>> temperature[::4].round(2)
        array([1.  , 0.94, 0.81])
    """
    lmax = integer("lmax", lmax, 0, MAX_LMAX)
    windows = np.empty((2, lmax + 1))
    _native.pixel_window(integer("nside", nside, 1), lmax, _native.address_of(windows))
    return windows
