"""What the package asks the CUDA driver before it has a plan."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from typing import NamedTuple

_OUT_OF_MEMORY, _NOT_READY = 2, 600
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


class Gpu(NamedTuple):
    name: str
    architecture: str
    memory_bytes: int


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


def version() -> int:
    """Of the newest CUDA that the driver runs, as 1000 * major + 10 * minor."""
    number = c_int(0)
    _call("cuDriverGetVersion", byref(number))
    return number.value


def _gpu(ordinal: int) -> Gpu:
    device, major, minor, memory, name = c_int(0), c_int(0), c_int(0), c_size_t(0), ctypes.create_string_buffer(256)
    _call("cuDeviceGet", byref(device), ordinal)
    _call("cuDeviceGetName", name, len(name), device)
    _call("cuDeviceGetAttribute", byref(major), _CAPABILITY_MAJOR, device)
    _call("cuDeviceGetAttribute", byref(minor), _CAPABILITY_MINOR, device)
    _call("cuDeviceTotalMem_v2", byref(memory), device)
    return Gpu(name.value.decode(), f"sm_{major.value}{minor.value}", memory.value)


def gpus() -> list[Gpu]:
    count = c_int(0)
    _call("cuDeviceGetCount", byref(count))
    return [_gpu(ordinal) for ordinal in range(count.value)]


def is_capturing(stream: int) -> bool:
    if not stream:  # The legacy default stream cannot be captured.
        return False
    status = c_int(0)
    _call("cuStreamIsCapturing", c_void_p(stream), byref(status))
    return status.value != 0


def is_busy(stream: int) -> bool:
    """A thread with no context has no default stream, so that one counts as idle."""
    return bool(_library().cuStreamQuery(c_void_p(stream)) == _NOT_READY)
