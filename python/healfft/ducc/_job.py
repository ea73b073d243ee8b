"""Where one call runs, and how its values get there and back: each crosses the bus at most once."""

import contextlib
import math
import os
from typing import Any, Unpack

import numpy as np

from .. import _native
from .._arrays.library import LibraryArray, LibrarySpace
from .._arrays.spaces import NUMPY, Array, CuPySpace, Space
from .._constants import F64
from .._core.cache import cached_plan
from .._core.plan import Plan
from .._core.spec import Options, Pixelisation, describe_quickly
from .._cuda.devices import HOST, device_name, resolve
from .._ops.points import Points
from .._standins.served import note_device
from ._arguments import Integers, Reals, size, within_limits
from ._coefficients import Coefficients
from ._layout import progressions
from ._operand import Form, Operand, read_input, read_output

NO_BATCH, OPTIONAL_BATCH, ONE_BATCH_AXIS = range(1), range(2), range(1, 2)


class Job:
    """On the GPU that holds the input, and else on the default device. Use it as a context around the work.

    It computes in the input's precision, unless it is `in_double`: then `load` widens, and `store` rounds.
    """

    def __init__(
        self,
        source: Form,
        given: Any,
        target: Form,
        out: Any,
        nthreads: Any,
        batch_axes: range,
        in_double: bool = False,
    ) -> None:
        threads = size("nthreads", nthreads)
        self.source = read_input(source, given, batch_axes)
        self.space = self.source.space
        self.precision = F64 if in_double else self.source.precision
        # CuPy writes arrays only on its current device.
        self._device_scope = self.source.array.device if isinstance(self.space, CuPySpace) else contextlib.nullcontext()
        with self._device_scope:
            self.target = read_output(target, out, self.source)
        self.result = self.target.array if out is None else out
        self.device = resolve(None) if self.space.device == HOST else self.space.device
        # A GPU plan's threads only copy and plan, which ducc0's default of one would slow down.
        self._threads = min(threads, os.cpu_count() or 1) if self.device == HOST else 0
        note_device(device_name(self.device))

    def __enter__(self) -> "Job":
        self._device_scope.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._device_scope.__exit__(*exception)

    @property
    def crosses_bus(self) -> bool:
        return self.space is NUMPY and self.device != HOST

    def plan(self, pixels: Pixelisation, lmax: int | None, mmax: int, **options: Unpack[Options]) -> Plan:
        options["threads"] = self._threads
        with within_limits():
            spec = describe_quickly(pixels, lmax, mmax, self.precision, options)
            return cached_plan(spec, self.device, self.space.stream())

    def for_each_pixel(self, ring_values: Reals, lengths: Integers) -> Array:
        """Repeats the value of each ring, in the input's library."""
        values = self.space.take("ringfactor", ring_values, np.dtype(("float64", "float32")[self.precision]))
        if self.space is NUMPY:
            return values.repeat(lengths)
        return values[progressions(self.space, np.arange(len(lengths)), lengths, 0)]

    def transform(
        self, pixels: Pixelisation, coefficients: Coefficients, operator: int, pixel_factors: Array = None
    ) -> Array:
        """Between maps and coefficients."""
        plan = self.plan(pixels, coefficients.lmax, coefficients.mmax, **coefficients.options)
        return self.run(plan, operator, coefficients.l_factors, pixel_factors)

    def run(
        self,
        plan: Plan,
        operator: int,
        l_factors: Array = None,
        pixel_factors: Array = None,
        points: Points | None = None,
    ) -> Array:
        """The library itself moves packed host arrays to a GPU and back, a slice of the batch at a time."""
        batch, (source_item, target_item) = self.source.batch, plan.arrays_at(points).of(operator)
        if math.prod(batch) == 0:
            return self.result
        values, out = self.source.in_place(), self.target.in_place()
        is_in_pieces = self.crosses_bus and any(
            view is None and operand.pieces() for view, operand in ((values, self.source), (out, self.target))
        )
        space = self.resident_space(plan) if is_in_pieces else self.space
        if is_in_pieces or values is None:
            values = self.load(space, self.source)
        if out is not None and (is_in_pieces or self.overlap(values, out)):
            out = None
        result = plan.apply(
            operator,
            space,
            values.reshape(batch + source_item.shape),
            out=None if out is None else out.reshape(batch + target_item.shape),
            l_factors=l_factors,
            pixel_factors=pixel_factors,
            points=points,
        )
        if out is None:
            self.store(result)
        return self.result

    def resident_space(self, plan: Plan) -> Space:
        """One whose arrays stay on the plan's device."""
        return LibrarySpace(plan.handle) if self.crosses_bus else self.space

    def working_dtype(self, operand: Operand) -> np.dtype[Any]:
        return np.dtype(operand.form.type_names[self.precision])

    def load(self, space: Space, operand: Operand) -> Array:
        """As a packed array of `space`, which may be the caller's memory."""
        if operand.precision != self.precision:
            return space.take(operand.form.name, operand.gather(), self.working_dtype(operand))
        if space is self.space:
            return operand.gather()
        packed, first = space.empty((math.prod(operand.packed_shape),), operand.dtype), 0
        for piece in operand.pieces() or [operand.gather()]:
            packed[first : first + piece.size] = piece.reshape(-1)
            first += piece.size
        return packed

    def store(self, packed: Array) -> None:
        """Writes the result."""
        packed = packed.reshape(self.target.packed_shape)
        if not isinstance(packed, LibraryArray):
            self.target.scatter(packed)
        elif packed.dtype == self.target.dtype and (pieces := self.target.pieces()):
            address = packed.address
            for piece in pieces:
                _native.copy(0, packed.space.handle, address, _native.address_of(piece), piece.nbytes)
                address += piece.nbytes
        else:
            self.target.scatter(packed.to_host())

    def overlap(self, first: Array, second: Array) -> bool:
        """ducc0 can write over its input, which the library refuses."""
        distance = self.space.address(second) - self.space.address(first)
        return bool(-second.nbytes < distance < first.nbytes)
