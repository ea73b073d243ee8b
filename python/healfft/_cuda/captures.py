"""Graph captures. Freeing GPU memory would spoil one, by its wait for the device, so that is put off.

A program cannot see to that itself, since the garbage collector may run at any time.
"""

import contextlib
import sys
from collections.abc import Callable, Sequence

from .. import _native
from .._constants import STREAM_IS_BUSY, STREAM_IS_CAPTURING
from .devices import HOST, device_name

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


class HandleOwner:
    """Holds a plan of the library, and puts off its end during a capture."""

    def _open(self, description: "Sequence[int] | _native.CouplingDesc", device: int) -> None:
        if device != HOST:
            release_held()
        self.handle = _native.Handle(description, device)

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit the module's names may have gone, and if planning failed there is no handle.
        if not is_finalizing() and hasattr(self, "handle") and self.handle.device != HOST and is_thread_capturing():
            hold(self.handle)

    @property
    def device(self) -> str:
        """The device that the plan runs on, which is ``"cpu"`` or ``"cuda:N"``."""
        return device_name(self.handle.device)
