"""The functions that healfft computes. healfft.healpy, its sphtfunc and healfft.install() all go by this list."""

from ._rotation import rotate_alm
from ._spectra import alm2cl, almxfl, gauss_beam, resize_alm, smoothalm
from ._synalm import synalm
from ._tables import pixwin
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
    "pixwin",
    "resize_alm",
    "rotate_alm",
    "smoothalm",
    "smoothing",
    "synalm",
    "synfast",
]
