"""Where one call runs, and how its arrays get there and back: each crosses the bus at most once."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from .. import _native
from .._cache import cached_plan, plan_without_tables
from .._device import HOST, backend_available, device_name, resolve
from .._library_array import LibraryArray
from .._plan import Plan
from .._served import note_device
from .._spaces import NUMPY, Array, LibrarySpace, Space, space_of
from .._spec import F32, F64, Options, describe_quickly
from ._arrays import Given, Part

# Each one's place is its HEALFFT_NUMBER_*.
_NUMBER_TYPES = ("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")
_NUMBER_TYPE_OF = {name: place for place, name in enumerate(_NUMBER_TYPES)} | {"c16": 0, "c8": 1, "b1": 3}
_DTYPES: dict[int, dict[type, np.dtype[Any]]] = {
    F32: {float: np.dtype("f4"), complex: np.dtype("c8")},
    F64: {float: np.dtype("f8"), complex: np.dtype("c16")},
}


def _space_of_gpu_parts(parts: Iterable[Part]) -> Space | None:
    spaces = {space_of(part.data) for part in parts if part.is_on_gpu}
    if len(spaces) > 1:
        raise TypeError("the arrays of one call must not be on two GPUs, or be both CuPy's and PyTorch's")
    return spaces.pop() if spaces else None


class Job:
    """On the GPU that holds any of `parts`, and else on the default device.

    A `light` job makes one pass over host memory, which takes less time than a copy to the GPU would.
    """

    def __init__(self, parts: Iterable[Part] = (), *, light: bool = False, precision: int = F64) -> None:
        gpu = _space_of_gpu_parts(parts)
        self.device = gpu.device if gpu else HOST if light and backend_available("cpu") else resolve(None)
        self._precision = precision
        self._dtypes = _DTYPES[precision]
        self.result_space = gpu or NUMPY
        self.space = gpu or (NUMPY if self.device == HOST else LibrarySpace(self.device, self._handle))
        note_device(device_name(self.device))

    @property
    def _handle(self) -> _native.Handle:
        return self.coefficient_plan(0)._handle

    def plan(self, nside: int | None, lmax: int | None, mmax: int | None, **options: Unpack[Options]) -> Plan:
        spec = describe_quickly(nside, lmax, mmax, self._precision, options)
        return cached_plan(spec, self.device, self.space.stream())

    def coefficient_plan(self, lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> Plan:
        options["transform"] = "none"
        spec = describe_quickly(1, lmax, mmax, self._precision, options)
        return plan_without_tables(spec, self.device, self.result_space.stream())

    def empty(self, shape: tuple[int, ...], kind: type) -> Array:
        return self.space.empty(shape, self._dtypes[kind])

    def holds(self, part: Part, kind: type) -> bool:
        """Whether the job can work on the part where it is."""
        dtype = self._dtypes[kind]
        if self.space is NUMPY:
            return part.mask is None and NUMPY.is_readable(part.data, dtype)
        return part.mask is None and self.space.is_usable(part.data, dtype)

    def load(self, given: Given, kind: type, masked_as: float = 0, zeroed: range = range(0)) -> Array:
        """As one contiguous array of the job, which may be the caller's memory. Columns in `zeroed` become zero."""
        shape = given.shape
        if len(given.parts) == 1 and not zeroed and self.holds(given.parts[0], kind):
            return given.parts[0].data.reshape(shape)
        return self.load_into(self.empty(shape, kind), given, kind, masked_as, zeroed)

    def load_into(
        self, loaded: Array, given: Given, kind: type, masked_as: float = 0, zeroed: range = range(0)
    ) -> Array:
        """The same, but always a copy, in an array of the job."""
        shape = given.shape
        for index, row in enumerate(row for part in given.parts for row in part.rows()):
            source = row.as_real(given.name) if kind is float else row
            target = loaded if len(shape) == 1 else loaded[index]
            for start, stop in ((0, zeroed.start), (zeroed.stop, shape[-1])):
                if start < stop:
                    self._fill(target[start:stop], given.name, source.cut(start, stop), kind, masked_as)
            if zeroed:
                self.clear(target[zeroed.start : zeroed.stop])
        return loaded

    def clear(self, row: Array) -> None:
        if isinstance(row, LibraryArray):
            self._convert(row, np.zeros(len(row), np.uint8), None, 0)
        else:
            row[...] = 0

    def result(self, array: Array) -> Array:
        """As the caller's kind of array."""
        return array.to_host() if isinstance(array, LibraryArray) else array

    def _fill(self, target: Array, name: str, source: Part, kind: type, masked_as: float) -> None:
        data, dtype = source.data, self._dtypes[kind]
        if self.result_space is not NUMPY:
            target[...] = self.space.take(name, data, dtype)
            if source.mask is not None:
                target[np.array(source.mask)] = masked_as
            return
        is_exotic = data.dtype.str[1:] not in _NUMBER_TYPE_OF
        if is_exotic or data.strides == (0,) or (kind is complex and data.dtype.kind != "c"):
            data = np.array(data, dtype)
        self._convert(target, data, source.mask, masked_as)

    def _convert(self, target: Array, data: Any, mask: Any, masked_as: float) -> None:
        if mask is not None:
            mask = None if mask.strides == (0,) and not mask[0] else np.ascontiguousarray(mask)
        form = _NUMBER_TYPE_OF[data.dtype.str[1:]], _native.address_of(data), len(data), data.strides[0]
        marks = 0 if mask is None else _native.address_of(mask)
        source = *form, data.dtype.kind == "c", not data.dtype.isnative, marks, masked_as
        self._handle.convert(source, self.space.address(target))
