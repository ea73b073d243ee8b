"""One call of the library: its arrays, which share a batch, its options, and what has to outlive it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _native
from .._constants import ACCUMULATE, HOST_ARRAYS
from .._cuda.captures import is_capturing
from .._cuda.devices import HOST, device_name
from .item import BYTE, Item, Shape, require_degrees
from .masks import without_mask
from .spaces import Array, CuPySpace, Space, cuda_ordinal, is_jax_tracer

_used_by_graphs: list[Array] = []


class Session:
    """Take the inputs, of which the first sets the batch; then the outputs; then run."""

    __slots__ = ("_arrays", "_foreign", "batch", "call", "handle", "space", "stream")

    def __init__(self, space: Space, handle: _native.Handle) -> None:
        self.space, self.handle, self.stream, self.call = space, handle, space.stream(), _native.Call()
        if space.device == HOST:
            self.call.flags = HOST_ARRAYS
        elif space.device != handle.device:
            places = device_name(space.device), device_name(handle.device)
            raise ValueError("the input is on {}, but the plan is on {}".format(*places))
        self.batch: Shape | None = None
        self._arrays: list[Array] = []
        self._foreign: list[Array] = []

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        """As a contiguous array of the space and this type."""
        if type(array) is not self.space.array_type:
            if is_jax_tracer(array):
                raise TypeError(f"{name} is traced by JAX, which only the functions of healfft.jax can take")
            array = without_mask(name, array)
            if not isinstance(array, self.space.array_type) and cuda_ordinal(array) is not None:
                self._foreign.append(array)
        return self.space.take(name, array, dtype)

    def set_batch(self, batch: Shape) -> None:
        self.batch, self.call.batch = batch, math.prod(batch)

    def input(self, name: str, array: Any, item: Item) -> Array:
        array = self.take(name, array, item.dtype)
        batch = item.batch_of(name, tuple(array.shape))
        if self.batch is None:
            self.set_batch(batch)
        elif batch != self.batch:
            raise ValueError(f"{name} has a batch of {batch}, but the first input has {self.batch}")
        return array

    def up_to_lmax(self, name: str, array: Any, item: Item) -> Array:
        """Functions of l, without the degrees that `item` lacks."""
        array, degrees = self.take(name, array, item.dtype), item.shape[-1]
        require_degrees(name, tuple(array.shape), degrees - 1)
        self._arrays.append(array)  # A captured graph would read it at each replay.
        return array if array.shape[-1] == degrees else array[..., :degrees]

    def factors(self, name: str, array: Any, item: Item, per_component: int = 0) -> int:
        """The address of factors that all components share, or else of each one's, which sets the flag."""
        if array is None:
            return 0
        array = self.take(name, array, item.dtype)
        if (shape := tuple(array.shape)) not in (item.component, item.shape):
            wanted = " or ".join(map(str, dict.fromkeys([item.component, item.shape])))
            raise ValueError(f"{name} has shape {shape}, but this plan needs {wanted}")
        self.call.flags |= 0 if shape == item.component else per_component
        return self.address(array)

    def output(self, out: Any, item: Item, accumulate: bool = False, name: str = "out") -> Array:
        """The caller's `out`, checked, or else a new array."""
        shape = (self.batch or ()) + item.shape
        if out is None:
            if accumulate:
                raise ValueError("accumulate=True needs an `out` to add to")
            return self.space.empty(shape, item.dtype)
        if type(out) is not self.space.array_type:
            without_mask(name, out)
        if not self.space.is_usable(out, item.dtype):
            raise TypeError(
                f"{name} must be a writable, contiguous {item.dtype} array of the input's library and device"
            )
        if out.shape != shape:
            raise ValueError(f"{name} has shape {tuple(out.shape)}, but the result has {shape}")
        self.call.flags |= ACCUMULATE if accumulate else 0
        self.space.written(out)
        return out

    def share(self, memory: Array) -> None:
        """For memory of the plan's device that an earlier call has filled, perhaps in another space."""
        is_foreign = self.space.device != HOST and not isinstance(memory, self.space.array_type)
        (self._foreign if is_foreign else self._arrays).append(memory)

    def set_workspace(self, workspace: Any, size_of: Callable[[_native.Handle, _native.Call], int]) -> None:
        """The caller's, or else a new one. The call's other options come first, since its size depends on them."""
        is_on_device = self.space.device == self.handle.device
        if workspace is None:
            size = size_of(self.handle, self.call) if is_on_device else 0  # Staging brings its own.
            workspace = self.space.empty((size,), BYTE)
        elif not (is_on_device and self.space.is_usable(workspace, BYTE)):
            place = device_name(self.handle.device)
            raise TypeError(f"workspace must be a contiguous uint8 array of the input's library, on {place}")
        self.call.workspace, self.call.workspace_bytes = self.address(workspace), workspace.nbytes

    def address(self, array: Array) -> int:
        """None is NULL."""
        if array is None:
            return 0
        self._arrays.append(array)
        return self.space.address(array)

    def run(self, function: Callable[..., Any], *arguments: Any, on: object = None, **after_call: Any) -> Any:
        """function(stream, plan, *arguments, call), with arrays as addresses. `on` takes the place of the plan."""
        given = [each if isinstance(each, (int, float)) else self.address(each) for each in arguments]
        result = function(self.stream, on or self.handle, *given, self.call, **after_call)
        self.finish()
        return result

    def finish(self) -> None:
        if is_capturing(self.stream):
            self.handle.is_kept = True
            _used_by_graphs.extend(self._foreign)
            # PyTorch gives a graph its own pool. CuPy would hand this memory out again between replays.
            if isinstance(self.space, CuPySpace):
                _used_by_graphs.extend(self._arrays)
        elif self._foreign:
            # Their owners know nothing of this stream, and may reuse or change them as soon as the call returns.
            _native.wait(self.stream, self.handle)
