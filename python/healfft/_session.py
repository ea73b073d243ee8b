"""The memory of one call: addresses for its arrays, and what has to outlive it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _driver, _native
from ._device import HOST, device_name
from ._masks import without_mask
from ._spaces import Array, CuPySpace, Space, cuda_ordinal

BYTE = np.dtype(np.uint8)
_HOST_ARRAYS = 16
_used_by_graphs: list[Array] = []


class Session:
    """Use it as a context around the library's call."""

    __slots__ = ("_arrays", "_foreign", "_handle", "_keep_plan", "flags", "space", "stream")

    def __init__(self, space: Space, device: int, handle: _native.Handle, keep_plan: Callable[[], object]) -> None:
        if space.device not in (device, HOST):
            raise ValueError(f"the input is on {device_name(space.device)}, but the plan is on {device_name(device)}")
        self.space = space
        self.stream = space.stream()
        self.flags = _HOST_ARRAYS if space.device == HOST else 0
        self._handle = handle
        self._keep_plan = keep_plan
        self._arrays: list[Array] = []
        self._foreign: list[Array] = []

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is not None:
            return
        if _driver.is_capturing(self.stream):
            self._keep_plan()
            _used_by_graphs.extend(self._foreign)
            # PyTorch gives a graph its own pool. CuPy would hand this memory out again between replays.
            if isinstance(self.space, CuPySpace):
                _used_by_graphs.extend(self._arrays)
        elif self._foreign:
            # Their owners know nothing of this stream, and may reuse or change them as soon as the call returns.
            self._handle.wait(self.stream)

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        """As a contiguous array of the space and this type."""
        if type(array) is not self.space.array_type:
            array = without_mask(name, array)
            if not isinstance(array, self.space.array_type) and cuda_ordinal(array) is not None:
                self._foreign.append(array)
        return self.space.take(name, array, dtype)

    def address(self, array: Array) -> int:
        self._arrays.append(array)
        return self.space.address(array)

    def share(self, memory: Array) -> None:
        """For memory of the plan's device that an earlier call has filled, perhaps in another space."""
        is_foreign = self.space.device != HOST and not isinstance(memory, self.space.array_type)
        (self._foreign if is_foreign else self._arrays).append(memory)

    def scratch(self, size: int) -> int:
        return self.address(self.space.empty((size,), BYTE))

    def output(
        self, out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], accumulate: bool = False, name: str = "out"
    ) -> Array:
        """The caller's `out`, checked, or else a new array."""
        if out is None:
            if accumulate:
                raise ValueError("accumulate=True needs an `out` to add to")
            return self.space.empty(shape, dtype)
        if type(out) is not self.space.array_type:
            without_mask(name, out)
        if not self.space.is_usable(out, dtype):
            raise TypeError(f"{name} must be a writable, contiguous {dtype} array of the input's library and device")
        if out.shape != shape:
            raise ValueError(f"{name} has shape {tuple(out.shape)}, but the result has {shape}")
        self.space.written(out)
        return out
