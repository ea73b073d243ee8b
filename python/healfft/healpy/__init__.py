"""healpy's harmonic functions, computed by healfft: `import healfft.healpy as hp`.

They run on healfft.default_device(). Any other name, such as read_map, is healpy's own, if that is installed.
"""

import importlib
from typing import Any

from .. import UNSEEN
from ._spectra import alm2cl, almxfl, gauss_beam, smoothalm
from ._synalm import synalm
from ._transforms import (
    alm2map,
    alm2map_der1,
    alm2map_spin,
    anafast,
    map2alm,
    map2alm_lsq,
    map2alm_spin,
    smoothing,
    synfast,
)

__all__ = [
    "UNSEEN",
    "alm2cl",
    "alm2map",
    "alm2map_der1",
    "alm2map_spin",
    "almxfl",
    "anafast",
    "gauss_beam",
    "map2alm",
    "map2alm_lsq",
    "map2alm_spin",
    "smoothalm",
    "smoothing",
    "synalm",
    "synfast",
]


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        healpy = importlib.import_module("healpy")
    except ImportError as error:
        raise AttributeError(f"{__name__} has no {name!r} of its own, and healpy is not installed") from error
    return getattr(healpy, name)
