"""Reads arguments in the forms that healpy takes them."""

import math
import warnings
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import UNSEEN
from .._device import backend_available
from .._plan import Plan
from .._spaces import NUMPY, cuda_ordinal
from .._spec import Options, integer

Values = NDArray[Any]


def whole(name: str, value: Any) -> int:
    """healpy scripts often compute sizes in floating point, as in lmax=2.5 * nside."""
    return integer(name, int(value) if isinstance(value, float) and value.is_integer() else value)


def size_or_none(name: str, value: Any) -> int | None:
    """A negative size asks for the default."""
    return (
        None if value is None or (np.isscalar(value) and np.isreal(value) and np.less(value, 0)) else whole(name, value)
    )


def is_masked(values: Any) -> bool:
    return np.ma.isMaskedArray(values) or (
        isinstance(values, list | tuple) and len(values) > 0 and np.ma.isMaskedArray(values[0])
    )


def read(name: str, values: Any, dtype: type, masked_as: float = 0) -> Values:
    """One row or several, as a contiguous array that may share the argument's memory."""
    is_rows = isinstance(values, list | tuple) and len(values) > 0 and hasattr(values[0], "__len__")
    if is_rows:
        rows = [read(name, row, dtype, masked_as) for row in values]
        if len({row.shape for row in rows}) > 1:
            raise ValueError(f"the arrays in {name} differ in size: {[row.size for row in rows]}")
        values = np.stack(rows)
    elif cuda_ordinal(values) is not None:
        raise TypeError(f"{name} is on a GPU, but healfft.healpy takes host arrays: use healfft.Plan")
    elif np.ma.isMaskedArray(values):
        values = np.where(np.ma.getmaskarray(values), masked_as, NUMPY.take(name, values.data, np.dtype(dtype)))
    array: Values = NUMPY.take(name, values, np.dtype(dtype))
    if array.ndim not in (1, 2) or array.size == 0:
        raise TypeError(f"{name} has shape {array.shape}, but must be an array or a sequence of arrays, and not empty")
    return array


def read_maps(name: str, maps: Any) -> tuple[Values, int]:
    """The maps, with masked pixels as UNSEEN, and their nside."""
    array = read(name, maps, float, UNSEEN)
    nside = math.isqrt(array.shape[-1] // 12)
    if 12 * nside**2 != array.shape[-1]:
        raise TypeError(f"{name} has {array.shape[-1]} pixels, which is not 12 nside^2")
    return array, nside


class Alms(NamedTuple):
    values: Values
    lmax: int
    mmax: int


def read_alms(name: str, alms: Any, lmax: int | None, mmax: int | None) -> Alms:
    """The coefficients, and the limits that their size implies where none are given."""
    values = read(name, alms, complex)
    size, lmax, mmax = values.shape[-1], size_or_none("lmax", lmax), size_or_none("mmax", mmax)
    if lmax is not None:
        l = lmax
    elif mmax is None:
        l = (math.isqrt(8 * size + 1) - 3) // 2
    else:
        l = (size + mmax * (mmax + 1) // 2) // (mmax + 1) - 1
    m = l if mmax is None else mmax
    if m > l or size != (m + 1) * (2 * l + 2 - m) // 2:
        raise ValueError(f"{name} has {size} coefficients, which does not fit lmax = {lmax} and mmax = {mmax}")
    return Alms(values, l, m)


def is_polarised(name: str, values: Values, pol: bool) -> bool:
    if not pol or values.ndim == 1 or len(values) == 1:
        return False
    if len(values) != 3:
        raise ValueError(f"{name} has {len(values)} arrays, but pol=True needs 1 or 3; pol=False takes any number")
    return True


def padded(values: Values, size: int) -> Values:
    """Cut to `size` on the last axis, or filled up with zeros."""
    result = np.zeros((*values.shape[:-1], size), values.dtype)
    result[..., : values.shape[-1]] = values[..., :size]
    return result


def coefficient_plan(lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> Plan:
    """For one pass over host memory, which takes less time than a copy to the GPU would."""
    options["transform"] = "none"
    return Plan(1, lmax, mmax, device="cpu" if backend_available("cpu") else None, **options)


def check_weight_files(use_pixel_weights: bool, datapath: object) -> None:
    if use_pixel_weights:
        raise NotImplementedError(
            "use_pixel_weights needs HEALPix's data files: use use_weights=True, more iterations, or map2alm_lsq"
        )
    if datapath is not None:
        raise NotImplementedError("datapath is never read: leave it out, since use_weights=True computes ring weights")


def check_pixwin(pixwin: bool) -> None:
    if pixwin:
        raise NotImplementedError("pixwin needs HEALPix's data files: apply healpy.pixwin(nside) with almxfl instead")


def check_verbose(verbose: bool) -> None:
    if verbose is not True:
        warnings.warn("verbose is deprecated in healpy, and has no effect", DeprecationWarning, stacklevel=3)
