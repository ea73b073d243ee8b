"""What healpy's arguments mean: maps, coefficients and switches."""

import functools
import math
from typing import NamedTuple

from .._warn import warn
from ._arrays import Given
from ._numbers import size_or_none


def nside_of(maps: Given) -> int:
    pixels = maps.shape[-1]
    nside = math.isqrt(pixels // 12)
    if nside == 0 or 12 * nside**2 != pixels:
        raise TypeError(f"{maps.name} has {pixels} pixels, which is not 12 nside^2")
    return nside


class Limits(NamedTuple):
    lmax: int
    mmax: int

    @property
    def size(self) -> int:
        return (self.mmax + 1) * (2 * self.lmax + 2 - self.mmax) // 2


def limits_of(alms: Given, lmax: int | None, mmax: int | None) -> Limits:
    return limits_of_size(alms.name, alms.shape[-1], size_or_none("lmax", lmax), size_or_none("mmax", mmax))


@functools.lru_cache(maxsize=64)
def limits_of_size(name: str, size: int, lmax: int | None, mmax: int | None) -> Limits:
    """Those that the size implies, where none are given."""
    if size == 0:
        raise TypeError(f"{name} is empty")
    l = (math.isqrt(8 * size + 1) - 3) // 2 if lmax is None else lmax
    m = l if mmax is None else min(mmax, l)
    if lmax is None and m == mmax:
        l = (size + m * (m + 1) // 2) // (m + 1) - 1
    if size != Limits(l, m).size:
        raise ValueError(f"{name} has {size} coefficients, which does not fit lmax = {lmax} and mmax = {mmax}")
    return Limits(l, m)


def is_polarised(name: str, shape: tuple[int, ...], pol: bool) -> bool:
    if not pol or len(shape) == 1 or shape[0] == 1:
        return False
    if shape[0] != 3:
        raise ValueError(f"{name} has {shape[0]} arrays, but pol=True needs 1 or 3; pol=False takes any number")
    return True


def check_verbose(verbose: bool) -> None:
    if verbose is not True:
        warn("verbose is deprecated in healpy, and has no effect", DeprecationWarning)
