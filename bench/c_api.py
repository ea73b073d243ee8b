"""A bare call of the C API, as a yardstick for the Python package. Arrays are addresses."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import byref, c_int32, c_int64, c_size_t, c_void_p, sizeof
from functools import partial
from typing import Any

import healfft  # noqa: F401 (it loads the library)

_LIBRARY = ctypes.CDLL("libhealfft.so.0")
_BACKENDS = {"cuda": 0, "cpu": 1}
_SHT = 0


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
    """In double precision, on the default stream."""

    def __init__(self, device: str, nside: int, lmax: int) -> None:
        fields = {"transform": _SHT, "nside": nside, "lmax": lmax, "backend": _BACKENDS[device]}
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
