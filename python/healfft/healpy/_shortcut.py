"""The short way for the commonest argument: one set of coefficients in a plain complex128 array.

Below an lmax of a few hundred, a Job and a Plan's checks would take longer than the work.
"""

import functools
from typing import Any

import numpy as np

from .. import _native
from .._constants import COMPLEX_FILTER, F64
from .._core.cache import cached_plan
from .._core.spec import Spec, describe
from .._cuda.devices import HOST, backend_available
from .._native import Call, Handle, address_of
from ._arguments import Limits, limits_of_size, size_or_none
from ._arrays import Values, is_plain
from ._filters import filtered_zero_order

_COMPLEX = np.dtype(complex)
_CALL = Call()
_CALL_WITH_COMPLEX_FILTER = Call(flags=COMPLEX_FILTER)


@functools.lru_cache(maxsize=32)
def _spec(limits: Limits) -> Spec:
    return describe(None, *limits, F64, {"transform": "none"})


def _handle(limits: Limits) -> Handle:
    return cached_plan(_spec(limits), HOST).handle


def plain_limits(name: str, alm: Any, lmax: int | None, mmax: int | None) -> Limits | None:
    """The limits of `alm` if the functions here can take it, and else None."""
    if not (is_plain(alm, _COMPLEX) and backend_available("cpu")):
        return None
    return limits_of_size(name, len(alm), size_or_none("lmax", lmax), size_or_none("mmax", mmax))


def plain_filter(alm: Any, limits: Limits, factors: Values, inplace: bool) -> Values:
    """`factors` must be contiguous doubles, real or complex, up to lmax."""
    out: Values = alm if inplace else np.empty(len(alm), _COMPLEX)
    zero_order = filtered_zero_order(alm[: len(factors)], factors)
    call = _CALL_WITH_COMPLEX_FILTER if factors.dtype.kind == "c" else _CALL
    _native.almxfl(0, _handle(limits), address_of(alm), address_of(factors), address_of(out), call)
    out[: len(factors)] = zero_order
    return out


def plain_spectrum(alm: Any, limits: Limits) -> Values:
    spectrum = np.empty(limits.lmax + 1)
    _native.alm2cl(0, _handle(limits), address_of(alm), 0, address_of(spectrum), _CALL)
    return spectrum


def plain_resize(alm: Any, limits: Limits, wanted: Limits) -> Values:
    handle = _handle(wanted)  # It refuses limits that are too large, before they are allocated.
    out = np.empty(wanted.size, _COMPLEX)
    _native.resize_alm(0, handle, *limits, address_of(alm), address_of(out), _CALL)
    return out
