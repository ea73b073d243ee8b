"""Keeps GPU memory from being freed during a graph capture, which the wait for the device would spoil.

A program cannot see to that itself, since the garbage collector may run at any time.
"""

import contextlib
import sys

from . import _driver

_held: list[object] = []


def is_capturing() -> bool:
    """On this thread's current stream of PyTorch or CuPy."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    # Finalisers ask, so a library may be half imported or gone, or in a forked child. It is then not capturing.
    with contextlib.suppress(Exception):
        if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            return True
    with contextlib.suppress(Exception):
        return bool(cupy and _driver.is_capturing(cupy.cuda.get_current_stream().ptr))
    return False


def hold(owner: object) -> None:
    _held.append(owner)


def release_held() -> None:
    if _held and not is_capturing():
        _held.clear()
