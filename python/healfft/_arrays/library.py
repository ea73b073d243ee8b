"""Arrays that the library allocates, for the steps on a GPU of a job that starts and ends on the host."""

import contextlib
import math
import sys
from collections.abc import Callable
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._cuda import captures
from .item import Shape
from .spaces import NUMPY, Array, OwnedArray, Space

Index = int | slice | EllipsisType


class LibrarySpace(Space):
    """It needs no GPU array library. Any plan of the device will do."""

    def __init__(self, handle: _native.Handle) -> None:
        self.device, self.array_type, self.handle = handle.device, LibraryArray, handle
        self._allocations = 0

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        if self.is_usable(array, dtype):
            return array
        host = NUMPY.take(name, array, dtype)
        copy = self.empty(host.shape, dtype)
        copy[...] = host
        return copy

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        return isinstance(array, LibraryArray) and array.dtype == dtype

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Array:
        memory = _native.Memory(self.handle, math.prod(shape) * dtype.itemsize)
        self._allocations += 1
        return LibraryArray(_Allocation(self, memory), memory.address, shape, dtype)

    def address(self, array: Array) -> int:
        return int(array.address)

    def note_freed(self) -> None:
        """Waits after the last free, since a CUDA pool gives memory back only at a synchronisation."""
        self._allocations -= 1
        # It fails in a forked child. A finaliser cannot raise, and a real fault shows in the next call.
        with contextlib.suppress(Exception):
            if self._allocations == 0:
                _native.wait(0, self.handle)


class _Allocation:
    """Shared by an array and its parts."""

    def __init__(self, space: LibrarySpace, memory: _native.Memory) -> None:
        self.space, self.memory = space, memory

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        is_running = not is_finalizing()  # At exit the module's names may have gone.
        if is_running and captures.is_thread_capturing():
            captures.hold(_Allocation(self.space, self.memory))  # An object is finalised only once.
            return
        del self.memory  # The space may wait for this free, so it comes first.
        if is_running:
            self.space.note_freed()


class LibraryArray(OwnedArray):
    """Contiguous, and indexed on its first axis alone."""

    def __init__(self, allocation: _Allocation, address: int, shape: Shape, dtype: np.dtype[Any]) -> None:
        self._allocation, self.address, self.shape, self.dtype = allocation, address, shape, dtype
        self.space: LibrarySpace = allocation.space
        self.ndim, self.nbytes = len(shape), math.prod(shape) * dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Index) -> "LibraryArray":
        if isinstance(index, EllipsisType):
            return self
        rows = range(len(self))[index]
        first, shape = (rows, self.shape[1:]) if isinstance(rows, int) else (rows.start, (len(rows), *self.shape[1:]))
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        return LibraryArray(self._allocation, self.address + first * row_bytes, shape, self.dtype)

    def __setitem__(self, index: Index, values: "LibraryArray | NDArray[Any]") -> None:
        """From an array of the same shape and type."""
        target = self[index]
        source = values if isinstance(values, LibraryArray) else np.ascontiguousarray(values)
        assert (source.shape, source.dtype) == (target.shape, target.dtype)
        address = source.address if isinstance(source, LibraryArray) else _native.address_of(source)
        _native.copy(0, self.space.handle, address, target.address, target.nbytes)

    def reshape(self, shape: Shape) -> "LibraryArray":
        assert math.prod(shape) == math.prod(self.shape)
        return LibraryArray(self._allocation, self.address, shape, self.dtype)

    def to_host(self) -> NDArray[Any]:
        array = np.empty(self.shape, self.dtype)
        _native.copy(0, self.space.handle, self.address, _native.address_of(array), self.nbytes)
        return array
