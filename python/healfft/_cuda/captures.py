"""Graph captures. Freeing GPU memory would spoil one, by its wait for the device, so that is put off.

A program cannot see to that itself, since the garbage collector may run at any time.
"""

import contextlib
import sys

from .. import _native
from .._constants import STREAM_IS_BUSY, STREAM_IS_CAPTURING

_held: list[object] = []


def is_busy(stream: int) -> bool:
    return bool(_native.stream_query(stream, STREAM_IS_BUSY))


def is_capturing(stream: int) -> bool:
    return bool(stream and _native.stream_query(stream, STREAM_IS_CAPTURING))  # A call on the CPU has stream 0 too.


def is_thread_capturing() -> bool:
    """On this thread's current stream of PyTorch or CuPy."""
    # Finalisers ask, so a library may be half imported or gone, or in a forked child. It is then not capturing.
    if sys.is_finalizing():
        return False
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    with contextlib.suppress(Exception):
        if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            return True
    with contextlib.suppress(Exception):
        return bool(cupy and is_capturing(cupy.cuda.get_current_stream().ptr))
    return False


def hold(owner: object) -> None:
    _held.append(owner)


def release_held() -> None:
    if _held and not is_thread_capturing():
        _held.clear()
