"""Arrays and timing in host memory and in GPU memory."""

import ctypes
import math
from typing import Any, Protocol

import numpy as np

from ..timing import Work, wall_seconds
from .cases import Array
from .parallel import full_of_nan


class Block(Protocol):
    """Owns memory that starts at `ptr`."""

    @property
    def ptr(self) -> int: ...


class Memory(Protocol):
    device: str
    stream: int

    def allocate(self, size: int) -> Block: ...
    def fill(self, address: int, byte: int, size: int) -> None: ...
    def copy(self, to: int, source: int, size: int) -> None:
        """Either side may be host memory. Returns when done."""

    def view(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        """An array that does not own its memory."""

    def clock(self, work: Work) -> float: ...


class HostBlock:
    def __init__(self, size: int) -> None:
        self.array = np.empty(size, np.uint8)
        self.ptr: int = self.array.ctypes.data


class Host:
    device = "cpu"
    stream = 0

    def allocate(self, size: int) -> Block:
        return HostBlock(size)

    def fill(self, address: int, byte: int, size: int) -> None:
        ctypes.memset(address, byte, size)

    def copy(self, to: int, source: int, size: int) -> None:
        ctypes.memmove(to, source, size)

    def view(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
        return np.ndarray(shape, dtype, memoryview(memory))

    def clock(self, work: Work) -> float:
        return wall_seconds(work)


class Gpu:
    device = "cuda"

    def __init__(self) -> None:
        import cupy

        self.cuda: Any = cupy.cuda
        self._stream = self.cuda.Stream()
        self._stream.use()
        self.stream: int = self._stream.ptr
        self._events = self.cuda.Event(), self.cuda.Event()

    def allocate(self, size: int) -> Block:
        # Not from CuPy's pool, which would keep memory that a later plan needs.
        block: Block = self.cuda.Memory(max(size, 1))
        return block

    def fill(self, address: int, byte: int, size: int) -> None:
        self.cuda.runtime.memsetAsync(address, byte, size, self.stream)

    def enqueue_copy(self, to: int, source: int, size: int) -> None:
        self.cuda.runtime.memcpyAsync(to, source, size, self.cuda.runtime.memcpyDefault, self.stream)

    def copy(self, to: int, source: int, size: int) -> None:
        self.enqueue_copy(to, source, size)
        self._stream.synchronize()

    def view(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        import cupy

        memory = self.cuda.UnownedMemory(address, math.prod(shape) * dtype.itemsize, None, self.cuda.Device().id)
        return cupy.ndarray(shape, dtype, self.cuda.MemoryPointer(memory, 0))

    def clock(self, work: Work) -> float:
        start, stop = self._events
        start.record(self._stream)
        work()
        stop.record(self._stream)
        stop.synchronize()
        return 1e-3 * float(self.cuda.get_elapsed_time(start, stop))


def upload(memory: Memory, array: Array) -> Block:
    array = np.ascontiguousarray(array)
    block = memory.allocate(array.nbytes)
    memory.copy(block.ptr, array.ctypes.data, array.nbytes)
    return block


def allocate_nan(memory: Memory, size: int) -> Block:
    block = memory.allocate(size)
    memory.fill(block.ptr, 0xFF, size)
    return block


def download(memory: Memory, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    array = full_of_nan(shape, dtype)
    memory.copy(array.ctypes.data, address, array.nbytes)
    return array
