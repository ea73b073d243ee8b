"""What the package asks the CUDA driver before it has a plan."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int, c_void_p

_OUT_OF_MEMORY, _NOT_READY = 2, 600


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libcuda.so.1")
    library.cuInit(0)  # Its failure shows in the next call.
    return library


def _call(function: str, *arguments: object) -> None:
    status = getattr(_library(), function)(*arguments)
    if status:
        text = c_char_p()
        _library().cuGetErrorString(status, byref(text))
        error = MemoryError if status == _OUT_OF_MEMORY else RuntimeError
        raise error(f"{function} failed: {text.value.decode() if text.value else status}")


def current_device() -> int:
    context, device = c_void_p(), c_int(0)
    _call("cuCtxGetCurrent", byref(context))
    if context:
        _call("cuCtxGetDevice", byref(device))
    return device.value


def is_capturing(stream: int) -> bool:
    if not stream:  # The legacy default stream cannot be captured.
        return False
    status = c_int(0)
    _call("cuStreamIsCapturing", c_void_p(stream), byref(status))
    return status.value != 0


def is_busy(stream: int) -> bool:
    """A thread with no context has no default stream, so that one counts as idle."""
    return bool(_library().cuStreamQuery(c_void_p(stream)) == _NOT_READY)
