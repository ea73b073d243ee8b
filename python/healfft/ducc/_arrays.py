"""A call's input or output: checked against what the transform needs, and read or written in packed order."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._adapters.calls import type_name
from .._adapters.job import Job
from .._arrays.masks import without_mask
from .._arrays.spaces import NUMPY, Array, Space, dtype_name, is_gpu_array, space_of
from .._core.spec import precision_of
from ._arguments import ArgumentError
from ._layout import Layout, whole_axis

_SMALLEST_PIECE_BYTES = 2**20  # NumPy packs smaller ones sooner than they cross the bus one by one.


class Form(NamedTuple):
    """What a transform needs of an array, after the axes of its batch."""

    name: str
    kind: type  # float or complex
    rows: tuple[int, ...]  # all axes but the last
    layout: Layout
    may_be_longer: bool = True

    @property
    def type_names(self) -> tuple[str, str]:
        """By precision."""
        return ("complex128", "complex64") if self.kind is complex else ("float64", "float32")

    def check_shape(self, shape: tuple[int, ...], batch: tuple[int, ...]) -> None:
        extent = self.layout.extent
        fits = len(shape) > 0 and (shape[-1] >= extent if self.may_be_longer else shape[-1] == extent)
        if shape[:-1] != batch + self.rows or not fits:
            wanted = ", ".join(map(str, (*batch, *self.rows, extent))) + (" or more" if self.may_be_longer else "")
            raise ArgumentError(f"{self.name} has shape {shape}, but this transform needs ({wanted})")


def exactly(name: str, kind: type, *shape: int) -> Form:
    """Of an array with this shape, and a value in each element."""
    return Form(name, kind, shape[:-1], whole_axis(shape[-1]), may_be_longer=False)


def adopt(name: str, given: Any) -> tuple[Array, Space]:
    """An array of NumPy, CuPy or PyTorch, in the caller's own memory if that is one of theirs."""
    if type(given) is not np.ndarray:
        given = without_mask(name, given)
        if is_gpu_array(given) or dtype_name(given).startswith("torch."):
            return given, space_of(given)
        given = np.asarray(given)
    if given.dtype == object:
        raise TypeError(f"{name} is not an array of numbers")
    return given, NUMPY


def _beside(pieces: list[NDArray[Any]], packed: Array) -> Iterator[tuple[NDArray[Any], Array]]:
    flat, first = packed.reshape((math.prod(packed.shape),)), 0
    for piece in pieces:
        yield piece, flat[first : first + piece.size]
        first += piece.size


class Operand(NamedTuple):
    form: Form
    array: Array
    space: Space
    dtype: np.dtype[Any]  # in this machine's byte order
    batch: tuple[int, ...]

    @property
    def precision(self) -> int:
        return precision_of(self.dtype)

    @property
    def packed_shape(self) -> tuple[int, ...]:
        return (*self.batch, *self.form.rows, self.form.layout.size)

    def with_layout(self, layout: Layout) -> "Operand":
        return self._replace(form=self.form._replace(layout=layout))

    def in_place(self) -> Array | None:
        """The values as one packed array, if that is how the caller holds them."""
        slices = self.form.layout.slices
        if len(slices) > 1 or slices[0][1].step != 1:
            return None
        view = self.array[..., slices[0][1]]
        is_packed = NUMPY.is_readable if self.space is NUMPY else self.space.is_usable
        return view if is_packed(view, self.dtype) else None

    def _pieces(self) -> list[NDArray[Any]] | None:
        """Parts of a host array that are the packed values end to end, unless they are many and small."""
        slices = self.form.layout.slices
        if self.space is not NUMPY:
            return None
        if len(slices) == 1:
            return [self.array[..., slices[0][1]]]
        if self.form.layout.size * self.dtype.itemsize < len(slices) * _SMALLEST_PIECE_BYTES:
            return None
        return [self.array[row][run] for row in np.ndindex(self.array.shape[:-1]) for _, run in slices]

    def load(self, job: Job) -> Array:
        """As a packed array of the job, which may be the caller's memory."""
        name, kind, pieces = self.form.name, self.form.kind, self._pieces() or [self.gather()]
        if len(pieces) == 1:
            return job.load(name, pieces[0], kind).reshape(self.packed_shape)
        packed = job.empty(self.packed_shape, kind)
        for piece, part in _beside(pieces, packed):
            job.fill(part, name, piece, kind)
        return packed

    def store(self, job: Job, packed: Array) -> None:
        if pieces := self._pieces():
            for piece, part in _beside(pieces, packed):
                job.store(part, piece)
        else:
            self.scatter(job.result(packed).reshape(self.packed_shape))

    def gather(self) -> Array:
        """As a packed array, which may be the caller's."""
        if (view := self.in_place()) is not None:
            return view
        packed = self.space.empty(self.packed_shape, self.dtype)
        for place, selection in self.form.layout.selections(self.space):
            packed[..., place] = self.array[..., selection]
        return packed

    def scatter(self, packed: Array) -> None:
        for place, selection in self.form.layout.selections(self.space):
            self.array[..., selection] = packed[..., place]


def read_input(form: Form, given: Any, batch_axes: range) -> Operand:
    array, space = adopt(form.name, given)
    names = form.type_names
    if type_name(array) not in names:
        raise ArgumentError(f"{form.name} is {type_name(array)}, but must be {' or '.join(names)}")
    shape, rank = tuple(array.shape), len(form.rows) + 1
    if len(shape) - rank not in batch_axes:
        wanted = " or ".join(str(rank + count) for count in batch_axes)
        raise ArgumentError(f"{form.name} has shape {shape}, but must have {wanted} axes")
    form.check_shape(shape, shape[:-rank])
    return Operand(form, array, space, np.dtype(type_name(array)), shape[:-rank])


def read_output(form: Form, given: Any, source: Operand) -> Operand:
    """A new array has zeros wherever the layout has no value."""
    name, layout, dtype = form.name, form.layout, np.dtype(wanted := form.type_names[source.precision])
    if layout.overlaps:
        raise NotImplementedError(f"{layout.arguments} put two results in one element of {name}")
    if given is None:
        array = source.space.empty((*source.batch, *form.rows, layout.extent), dtype)
        if layout.size < layout.extent:
            array[...] = 0
        return Operand(form, array, source.space, dtype, source.batch)
    array, space = adopt(name, given)
    if space is not source.space or not isinstance(given, space.array_type):
        raise TypeError(f"{name} must be an array of the same library and device as {source.form.name}")
    if type_name(array) != wanted:
        raise ArgumentError(
            f"{name} is {type_name(array)}, but must be {dtype} for {source.form.name} of {source.dtype}"
        )
    form.check_shape(tuple(array.shape), source.batch)
    if space is NUMPY and not array.flags.writeable:
        raise ValueError(f"{name} is read-only")
    strides = array.strides if hasattr(array, "strides") else array.stride()
    if 0 not in array.shape and any(step == 0 and count > 1 for step, count in zip(strides, array.shape, strict=True)):
        raise ArgumentError(f"{name} has a stride of 0, so it cannot hold the result")
    return Operand(form, array, space, dtype, source.batch)
