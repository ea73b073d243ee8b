"""Where one call runs, and how its arrays get there and back: each crosses the bus at most once."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from .. import _native
from .._arrays.library import LibraryArray, LibrarySpace
from .._arrays.spaces import NUMPY, Array, Space, space_of
from .._constants import F32, F64
from .._core.cache import cached_plan
from .._core.plan import Plan
from .._core.spec import Options, describe_quickly
from .._cuda.devices import HOST, backend_available, device_name, resolve
from .._standins.served import note_device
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
        self.space = gpu or (NUMPY if self.device == HOST else LibrarySpace(self._handle))
        note_device(device_name(self.device))

    @property
    def _handle(self) -> _native.Handle:
        return self.coefficient_plan(0).handle

    def plan(self, nside: int | None, lmax: int | None, mmax: int | None, **options: Unpack[Options]) -> Plan:
        spec = describe_quickly(nside, lmax, mmax, self._precision, options)
        spec = spec._replace(unchecked_analysis=int(0 < 4 * spec.nside < spec.lmax))
        return cached_plan(spec, self.device, self.space.stream())

    def coefficient_plan(self, lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> Plan:
        options["transform"] = "none"
        spec = describe_quickly(None, lmax, mmax, self._precision, options)
        return cached_plan(spec, self.device, self.result_space.stream())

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
        source = _native.HostArray(
            number_type=_NUMBER_TYPE_OF[data.dtype.str[1:]],
            data=_native.address_of(data),
            count=len(data),
            byte_stride=data.strides[0],
            is_complex=int(data.dtype.kind == "c"),
            swap_bytes=int(not data.dtype.isnative),
            mask=0 if mask is None else _native.address_of(mask),
            fill=masked_as,
        )
        _native.convert(0, self._handle, source, self.space.address(target))
