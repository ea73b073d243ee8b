"""Arrays in a GPU's memory that the library allocates, for the steps of a job that starts and ends on the host."""

import math
import sys
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _captures, _native

Index = int | slice | EllipsisType


class Allocation:
    """Memory of a LibrarySpace, shared by an array and its parts."""

    __slots__ = ("handle", "memory", "space")

    def __init__(self, space: Any, handle: _native.Handle, memory: _native.Memory) -> None:
        self.space, self.handle, self.memory = space, handle, memory

    def __del__(self) -> None:
        if not sys.is_finalizing() and _captures.is_capturing():
            _captures.hold(Allocation(self.space, self.handle, self.memory))  # An object is finalised only once.
            return
        del self.memory  # The space may wait for this free, so it comes first.
        self.space.note_freed()


class LibraryArray:
    """Contiguous, and indexed on its first axis alone."""

    __slots__ = ("address", "allocation", "dtype", "shape")

    def __init__(self, allocation: Allocation, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.allocation, self.address, self.shape, self.dtype = allocation, address, shape, dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Index) -> "LibraryArray":
        if isinstance(index, EllipsisType):
            return self
        rows = range(len(self))[index]
        first, shape = (rows, self.shape[1:]) if isinstance(rows, int) else (rows.start, (len(rows), *self.shape[1:]))
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        return LibraryArray(self.allocation, self.address + first * row_bytes, shape, self.dtype)

    def __setitem__(self, index: Index, values: "LibraryArray | NDArray[Any]") -> None:
        """From an array of the same shape and type."""
        target = self[index]
        source = values if isinstance(values, LibraryArray) else np.ascontiguousarray(values)
        assert (source.shape, source.dtype) == (target.shape, target.dtype)
        address = source.address if isinstance(source, LibraryArray) else _native.address_of(source)
        self.allocation.handle.copy(address, target.address, target.nbytes)

    def to_host(self) -> NDArray[Any]:
        array = np.empty(self.shape, self.dtype)
        self.allocation.handle.copy(self.address, _native.address_of(array), self.nbytes)
        return array
