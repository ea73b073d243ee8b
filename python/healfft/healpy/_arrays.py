"""Reads array arguments, in any form that healpy takes, without converting or stacking them."""

import numbers
from collections.abc import Mapping, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._adapters.job import Job
from .._arrays.masks import split_mask
from .._arrays.spaces import NUMPY, Array, as_numpy, is_complex, is_gpu_array, space_of

Values = NDArray[Any]


class Part(NamedTuple):
    """One of the caller's arrays."""

    owner: Any
    data: Array  # NumPy's, or CuPy's or PyTorch's on a GPU: the owner's memory where it has any, without units or mask
    mask: NDArray[np.bool_] | None

    @property
    def is_on_gpu(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    @property
    def is_writable(self) -> bool:
        return self.is_on_gpu or self.data.flags.writeable

    def rows(self) -> list["Part"]:
        if self.data.ndim == 1:
            return [self]
        return [Part(self.owner, row, None if self.mask is None else self.mask[i]) for i, row in enumerate(self.data)]

    def is_held_by(self, job: Job, kind: type) -> bool:
        return self.mask is None and job.holds(self.data, kind)

    def as_real(self, name: str) -> "Part":
        if not is_complex(self.data):
            return self
        if (self.data.imag if self.mask is None else self.data.imag[~self.mask]).any():
            raise TypeError(f"{name} has imaginary parts, but must be real: pass its .real")
        return self._replace(data=self.data.real)

    def on_host(self, name: str, dtype: type) -> Values:
        """For functions of l, which are short. Masked values are zero."""
        data = (self.as_real(name) if dtype is float else self).data
        if self.is_on_gpu:
            data = space_of(data).take(name, data, np.dtype(dtype))
            data = data.get() if hasattr(data, "get") else data.cpu()
        values: Values = NUMPY.take(name, data, np.dtype(dtype))
        return values if self.mask is None else np.where(self.mask, 0, values)


class Given(NamedTuple):
    """An argument: one array of one or two axes, or a sequence of arrays of one axis."""

    name: str
    parts: list[Part]
    lonely: bool  # whether it is one row, not a sequence of them

    @property
    def arrays(self) -> list[Array]:
        return [part.data for part in self.parts]

    @property
    def is_masked(self) -> bool:
        return any(part.mask is not None for part in self.parts)

    @property
    def is_ragged(self) -> bool:
        return len(self.parts) > 1 and len({tuple(part.data.shape) for part in self.parts}) > 1

    def rows(self) -> list[Part]:
        return [row for part in self.parts for row in part.rows()]

    def sets(self) -> list["Given"]:
        """Each row as an argument of its own."""
        return [self] if self.lonely else [Given(self.name, [row], True) for row in self.rows()]

    def groups(self) -> list["Given"]:
        """As few arguments as can each be one array."""
        return self.sets() if self.is_ragged else [self]

    @property
    def shape(self) -> tuple[int, ...]:
        """As one array."""
        if self.is_ragged:
            raise ValueError(f"the arrays in {self.name} differ in size: {[len(part.data) for part in self.parts]}")
        first = tuple(self.parts[0].data.shape)
        return first if self.lonely or len(first) == 2 else (len(self.parts), *first)

    def load(self, job: Job, kind: type, masked_as: float = 0, out: Array = None) -> Array:
        """As one packed array of the job, which may be the caller's memory unless `out` is given."""
        if out is None and len(self.parts) == 1 and self.parts[0].is_held_by(job, kind):
            return self.parts[0].data.reshape(self.shape)
        out = job.empty(self.shape, kind) if out is None else out
        for index, row in enumerate(self.rows()):
            data = (row.as_real(self.name) if kind is float else row).data
            job.fill(out if self.lonely else out[index], self.name, data, kind, row.mask, masked_as)
        return out


def rows_of(*arrays: Array) -> list[Array]:
    """Of each array in turn. One of a single axis is a row itself."""
    return [row for array in arrays for row in ([array] if array.ndim == 1 else array)]


def is_plain(values: Any, dtype: np.dtype[Any]) -> bool:
    """Whether it is NumPy's own array, of one axis and this type, which the library can read and write as it is."""
    return type(values) is np.ndarray and values.ndim == 1 and values.dtype == dtype and values.flags.carray


def _elements(values: Any) -> Any:
    """An array of objects is a container like any other."""
    return values.tolist() if type(values) is np.ndarray and values.dtype == object else values


def _holds_arrays(values: Any) -> bool:
    is_array = hasattr(values, "__array__") or hasattr(values, "__array_interface__") or hasattr(values, "__dlpack__")
    if is_array or isinstance(values, str | Mapping) or not isinstance(values, Sized) or len(values) == 0:
        return False
    first = next(iter(values))  # type: ignore[call-overload]
    return not isinstance(first, numbers.Number) and getattr(first, "ndim", None) != 0


def _part(name: str, owner: Any, most_axes: int) -> Part:
    if type(owner) is np.ndarray and owner.ndim == 1 and owner.dtype.kind in "fc":
        return Part(owner, owner, None)
    try:
        array, mask = split_mask(_elements(owner))
        if not is_gpu_array(array):
            array = as_numpy(array)
    except (TypeError, ValueError) as error:
        raise (TypeError if isinstance(error, TypeError) else ValueError)(f"cannot read {name}: {error}") from error
    if isinstance(array, np.ndarray):
        if array.dtype.kind == "V" and np.can_cast(array.dtype, float):  # bfloat16
            array = array.astype(float)
        if array.dtype.kind not in "biufc":
            raise TypeError(f"{name} must be an array of numbers, but holds {type(owner).__name__} of {array.dtype}")
    if not 1 <= array.ndim <= most_axes or (array.ndim == 2 and len(array) == 0):
        wanted = "an array of one axis, or a sequence of those"
        raise TypeError(f"{name} holds an array of shape {tuple(array.shape)}, but must be {wanted}")
    return Part(owner, array, mask)


def read_array(name: str, values: Any) -> Given:
    values = _elements(values)
    if _holds_arrays(values):
        return Given(name, [_part(name, row, 1) for row in values], False)
    part = _part(name, values, 2)
    return Given(name, [part], part.data.ndim == 1)


def read_optional_rows(name: str, values: Any) -> tuple[list[Part | None], bool]:
    """Rows of any sizes, of which some may be None, and whether it was one row, not a sequence of them."""
    values = _elements(values)
    if _holds_arrays(values):
        return [None if row is None else _part(name, row, 1) for row in values], False
    part = _part(name, values, 2)
    return [*part.rows()], part.data.ndim == 1
