"""A few bare calls of the C API, as yardsticks for the Python package. Arrays are addresses."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import byref, c_double, c_int32, c_int64, c_size_t, c_void_p, sizeof
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import healfft  # noqa: F401 (it loads the library)

_LIBRARY = ctypes.CDLL("libhealfft.so.0")
_BACKENDS = {"cuda": 0, "cpu": 1}
_SHT, _NO_TRANSFORM = 0, 3


class _Desc(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_int32),
        ("transform", c_int32),
        ("nside", c_int64),
        ("lmax", c_int64),
        ("mmax", c_int64),
        ("backend", c_int32),
        ("device_to_threads", c_int32 * 11),
        ("batch_hint", c_int64),
    )


class _Call(ctypes.Structure):
    _fields_ = (
        ("struct_size_to_iterations", c_int64 * 5),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("factors", c_void_p * 2),
    )


class _HostArray(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_int32),
        ("number_type", c_int32),
        ("data", c_void_p),
        ("count", c_int64),
        ("byte_stride", c_int64),
        ("is_complex", c_int32),
        ("swap_bytes", c_int32),
        ("mask", c_void_p),
        ("fill", c_double),
    )


def _check(status: int) -> None:
    if status:
        _LIBRARY.healfft_last_error.restype = ctypes.c_char_p
        raise RuntimeError(_LIBRARY.healfft_last_error().decode())


def _filled(struct: ctypes.Structure, init: Callable[..., None], **fields: int) -> Any:
    """A pointer to the struct, with its defaults and then `fields`."""
    init(byref(struct), c_size_t(sizeof(struct)))
    for name, value in fields.items():
        setattr(struct, name, value)
    return byref(struct)


class Plan:
    """In double precision, on the default stream. Without `lmax`, it only copies."""

    def __init__(self, device: str, nside: int = 1, lmax: int | None = None) -> None:
        transform = _NO_TRANSFORM if lmax is None else _SHT
        fields = {"transform": transform, "nside": nside, "lmax": lmax or 0, "backend": _BACKENDS[device]}
        self._plan = c_void_p()
        desc = _filled(_Desc(), _LIBRARY.healfft_plan_desc_init, **fields)
        _check(_LIBRARY.healfft_plan_create(desc, byref(self._plan)))
        weakref.finalize(self, _LIBRARY.healfft_plan_destroy, self._plan)

    def bound_forward(self, source: int, target: int, workspace: int, workspace_bytes: int) -> Callable[[], int]:
        """Tried once, so that what is returned need not look at the status."""
        call = _filled(_Call(), _LIBRARY.healfft_call_init, workspace=workspace, workspace_bytes=workspace_bytes)
        forward = partial(_LIBRARY.healfft_forward, None, self._plan, c_void_p(source), c_void_p(target), call)
        _check(forward())
        return forward

    def convert(self, source: NDArray[Any], target: int) -> None:
        """From a packed array of real or complex floats, in either byte order."""
        array = _filled(
            _HostArray(),
            _LIBRARY.healfft_host_array_init,
            number_type=int(np.finfo(source.dtype.type).bits == 32),
            data=source.ctypes.data,
            count=source.size,
            is_complex=source.dtype.kind == "c",
            swap_bytes=not source.dtype.isnative,
        )
        _check(_LIBRARY.healfft_convert(None, self._plan, array, c_void_p(target)))

    def copy(self, source: int, target: NDArray[Any]) -> None:
        addresses = c_void_p(source), c_void_p(target.ctypes.data)
        _check(_LIBRARY.healfft_copy(None, self._plan, *addresses, c_size_t(target.nbytes)))
