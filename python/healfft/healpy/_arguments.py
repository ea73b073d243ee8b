"""What healpy's arguments mean: numbers in any form that it takes, the sizes of maps and coefficients, and switches."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .._arrays.arguments import integer
from .._arrays.masks import split_mask
from .._warn import warn
from ._arrays import Given


def real(name: str, value: Any) -> float:
    """From a scalar, or from an array of one element."""
    if type(value) in (int, float) and math.isfinite(value):
        return float(value)
    data, mask = split_mask(value)
    if mask is not None and mask.any():
        raise ValueError(f"{name} is masked")
    try:
        if np.shape(data) == (1,):
            data = data[0]
        is_text_or_complex = isinstance(data, str | bytes) or "complex" in str(getattr(data, "dtype", ""))
        # float() refuses a Quantity with a unit, whose bare value would be a wrong angle.
        number = None if is_text_or_complex or np.shape(data) else float(data)
    except (TypeError, ValueError):
        number = None
    if number is None:
        raise TypeError(f"{name} = {value!r}, but must be one real number without a unit")
    if not math.isfinite(number):
        raise ValueError(f"{name} = {number} is not finite")
    return number


def truncated(name: str, value: Any) -> int:
    """healpy scripts often compute sizes in floating point, as in lmax=2.2 * nside."""
    return value if type(value) is int else int(real(name, value))


def count(name: str, value: Any) -> int:
    """A negative one is zero."""
    return integer(name, max(truncated(name, value), 0))


def size_or_none(name: str, value: Any) -> int | None:
    """A negative size asks for the default."""
    return None if value is None or real(name, value) < 0 else integer(name, truncated(name, value))


def read_nside(value: Any) -> int:
    if not real("nside", value).is_integer():
        raise TypeError(f"nside = {value!r} is not an integer")
    return integer("nside", truncated("nside", value), 1)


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


def read_limits(lmax: Any, mmax: Any, default: int, names: tuple[str, str] = ("lmax", "mmax")) -> Limits:
    """Those of a result. An mmax above lmax is cut down."""
    degree, order = size_or_none(names[0], lmax), size_or_none(names[1], mmax)
    degree = default if degree is None else degree
    return Limits(degree, degree if order is None else min(order, degree))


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
