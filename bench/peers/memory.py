"""Arrays and timing in host memory and in GPU memory."""

import ctypes
import statistics
import time
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from .cases import Array
from .parallel import full_of_nan

Work = Callable[[], object]

SAMPLING_SECONDS = 0.1
MAX_SAMPLES = 101
LONG_CALL_SECONDS = 0.5


def wall_seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Work, clock: Callable[[Work], float] = wall_seconds) -> float:
    """The median after a warm-up. A call so long that warming up makes no difference is timed once."""
    first = clock(work)
    if first > LONG_CALL_SECONDS:
        return first
    samples = [clock(work)]
    while sum(samples) < SAMPLING_SECONDS and len(samples) < MAX_SAMPLES:
        samples.append(clock(work))
    return statistics.median(samples)


def median_call(call: Callable[[], Any]) -> tuple[float, Any]:
    """The median of up to seven calls after a warm-up, and the last result. Freeing results is not timed."""
    samples: list[float] = []
    while True:
        start = time.perf_counter()
        result = call()
        samples.append(time.perf_counter() - start)
        if samples[0] > 4 * LONG_CALL_SECONDS or len(samples) == 8 or sum(samples[1:]) > 4 * LONG_CALL_SECONDS:
            return statistics.median(samples[1:] or samples), result
        del result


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
