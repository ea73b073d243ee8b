"""Reads arguments that are one number, in any form that healpy takes."""

import math
from typing import Any

import numpy as np

from .._arrays.arguments import integer
from .._arrays.masks import split_mask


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
