"""Where one call runs, and how its arrays get there and back: each crosses the bus at most once."""

import functools
import os
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.item import Shape
from .._arrays.library import LibraryArray, LibrarySpace
from .._arrays.session import Session
from .._arrays.spaces import NUMPY, Array, Space, check_cast, space_of
from .._constants import F64
from .._core.cache import cached_plan
from .._core.plan import Plan
from .._core.spec import Options, Pixelisation, describe_quickly
from .._cuda.devices import HOST, backend_available, resolve
from .blocks import blocks_of

Kind = type | np.dtype[Any]  # float or complex, in the job's precision, or else a type that is fixed
Mask = NDArray[np.bool_] | None

# While install() serves a call, its jobs add their devices to this.
devices_used: ContextVar[set[int] | None] = ContextVar("devices_used", default=None)

_DTYPES: dict[Kind, tuple[np.dtype[Any], ...]] = {  # by precision
    float: (np.dtype("f8"), np.dtype("f4")),
    complex: (np.dtype("c16"), np.dtype("c8")),
}


class Job:
    """On the GPU that holds any of `arrays`, and else on the default device.

    `home` is the caller's array library, and `space` holds the arrays between two steps. A `light` job makes one pass
    over host memory, which takes less time than a copy to the GPU would.
    """

    def __init__(
        self, arrays: Iterable[Array] = (), *, precision: int = F64, threads: int = 0, light: bool = False
    ) -> None:
        spaces = set(map(space_of, arrays)) - {NUMPY}
        if len(spaces) > 1:
            raise TypeError("the arrays of one call must not be on two GPUs, or be both CuPy's and PyTorch's")
        self.home, self.precision = spaces.pop() if spaces else NUMPY, precision
        is_placed = self.home.device != HOST or (light and backend_available("cpu"))
        self.device = self.home.device if is_placed else resolve(None)
        # A GPU plan's threads only copy and plan, which ducc0's default of one would slow down.
        self.threads = min(threads, os.cpu_count() or 1) if threads and self.device == HOST else 0
        if (devices := devices_used.get()) is not None:
            devices.add(self.device)

    @property
    def crosses_bus(self) -> bool:
        return self.home is NUMPY and self.device != HOST

    @functools.cached_property
    def space(self) -> Space:
        return LibrarySpace(self._handle) if self.crosses_bus else self.home

    @functools.cached_property
    def _handle(self) -> _native.Handle:
        return self.coefficient_plan(0).handle

    def plan(self, pixels: Pixelisation, lmax: int | None, mmax: int | None, **options: Unpack[Options]) -> Plan:
        spec = describe_quickly(pixels, lmax, mmax, self.precision, options | {"threads": self.threads})
        return cached_plan(spec, self.device, self.home.stream())

    def coefficient_plan(self, lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> Plan:
        options["transform"] = "none"
        return self.plan(None, lmax, mmax, **options)

    def session(self, plan: Plan, batch: Shape = ()) -> Session:
        """For a call of the library on the job's arrays."""
        session = Session(self.space, plan.handle)
        session.set_batch(batch)
        return session

    def dtype(self, kind: Kind) -> np.dtype[Any]:
        return kind if isinstance(kind, np.dtype) else _DTYPES[kind][self.precision]

    def empty(self, shape: Shape, kind: Kind) -> Array:
        return self.space.empty(shape, self.dtype(kind))

    def holds(self, array: Array, kind: Kind) -> bool:
        """Whether the job can read the array where it is."""
        if self.space is NUMPY:
            return NUMPY.is_readable(array, self.dtype(kind))
        return self.space.is_usable(array, self.dtype(kind))

    def load(self, name: str, array: Array, kind: Kind) -> Array:
        """As a packed array of the job, which may be the caller's memory."""
        if self.home is not NUMPY:
            return self.space.take(name, array, self.dtype(kind))
        return array if self.holds(array, kind) else self.fill(self.empty(array.shape, kind), name, array, kind)

    def fill(
        self, packed: Array, name: str, array: Array, kind: Kind, mask: Mask = None, masked_as: float = 0
    ) -> Array:
        """Copies an array of any strides and type into one of the job's."""
        dtype = self.dtype(kind)
        if self.home is not NUMPY:
            packed[...] = self.space.take(name, array, dtype).reshape(packed.shape)
            if mask is not None:
                packed[np.array(mask)] = masked_as
            return packed
        check_cast(name, array.dtype, dtype)
        if (blocks := blocks_of(array, dtype)) is None:
            return self.fill(packed, name, np.array(array, dtype, order="C"), kind, mask, masked_as)
        if mask is not None:
            mask = None if not any(mask.strides) and not mask.flat[:1].any() else np.ascontiguousarray(mask)
        for block, first in blocks:
            block.mask, block.fill = 0 if mask is None else _native.address_of(mask) + first, masked_as
            _native.convert(0, self._handle, block, self.space.address(packed) + first * dtype.itemsize)
        return packed

    def clear(self, row: Array) -> None:
        """Of real numbers."""
        self.fill(row, "zeros", np.broadcast_to(0.0, len(row)), float)

    def store(self, packed: Array, out: Array) -> None:
        """Writes a packed array of the job to one of the caller's, of the same size, with any strides and precision."""
        is_by_library = self.home is NUMPY and isinstance(packed, self.space.array_type)
        if not is_by_library or (blocks := blocks_of(out, packed.dtype)) is None:
            out[...] = self.result(packed).reshape(out.shape)
            return
        for block, first in blocks:
            _native.convert_back(0, self._handle, self.space.address(packed) + first * packed.dtype.itemsize, block)

    def result(self, array: Array) -> Array:
        """As the caller's kind of array."""
        return array.to_host() if isinstance(array, LibraryArray) else array
