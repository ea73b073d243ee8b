"""The input and the output of one call, and the job between them."""

import contextlib
import math
from typing import Any, Unpack

import numpy as np

from .._adapters.calls import Call
from .._adapters.job import Job
from .._arrays.spaces import NUMPY, Array, CuPySpace
from .._constants import F64
from .._core.plan import Plan
from .._core.spec import FORWARD_ADJOINT, INVERSE, Options, Pixelisation
from ._arguments import Integers, Reals, size, within_limits
from ._arrays import Form, read_input, read_output
from ._coefficients import Coefficients
from ._layout import progressions

NO_BATCH, OPTIONAL_BATCH, ONE_BATCH_AXIS = range(1), range(2), range(1, 2)


class Operands(contextlib.ExitStack):
    """Use it as a context around the work. It computes in the input's precision, unless it is `in_double`.

    The forms name their arguments. They are those of `operator` = INVERSE, so FORWARD reads the second.
    """

    def __init__(
        self, call: Call, first: Form, second: Form, batch: range, operator: int = INVERSE, in_double: bool = False
    ) -> None:
        super().__init__()
        source, target = (first, second) if operator in (INVERSE, FORWARD_ADJOINT) else (second, first)
        threads, out, self.operator = size("nthreads", call["nthreads"]), call[target.name], operator
        self.source = read_input(source, call[source.name], batch)
        self.job = Job([self.source.array], precision=F64 if in_double else self.source.precision, threads=threads)
        with contextlib.ExitStack() as scope:
            if isinstance(self.job.home, CuPySpace):  # CuPy writes arrays only on its current device.
                scope.enter_context(self.source.array.device)
            self.target = read_output(target, out, self.source)
            self.push(scope.pop_all())
        self.result = self.target.array if out is None else out

    def plan(self, pixels: Pixelisation, lmax: int | None, mmax: int, **options: Unpack[Options]) -> Plan:
        with within_limits():
            return self.job.plan(pixels, lmax, mmax, **options)

    def for_each_pixel(self, ring_values: Reals, lengths: Integers) -> Array:
        """Repeats the value of each ring, in the input's library."""
        values = self.job.home.take("ringfactor", ring_values, self.job.dtype(float))
        if self.job.home is NUMPY:
            return values.repeat(lengths)
        return values[progressions(self.job.home, np.arange(len(lengths)), lengths, 0)]

    def transform(self, pixels: Pixelisation, coefficients: Coefficients, **call: Any) -> Array:
        """Between coefficients and maps, or ring modes."""
        return self.run(self.plan(pixels, **coefficients.for_plan), l_factors=coefficients.l_factors, **call)

    def run(self, plan: Plan, **call: Any) -> Array:
        """The library itself moves packed host arrays to a GPU and back, a slice of the batch at a time."""
        job, batch = self.job, self.source.batch
        source, target = plan.arrays_at(call.get("points")).of(self.operator)
        if math.prod(batch) == 0:
            return self.result
        values, out, space = self.source.in_place(), self.target.in_place(), job.home
        if values is None or out is None or self.overlap(values, out):
            values, space = self.source.load(job), job.space
            out = None if job.crosses_bus or out is None or self.overlap(values, out) else out
        out = None if out is None else out.reshape(batch + target.shape)
        result = plan.apply(self.operator, space, values.reshape(batch + source.shape), out=out, **call)
        if out is None:
            self.target.store(job, result)
        return self.result

    def overlap(self, first: Array, second: Array) -> bool:
        """ducc0 can write over its input, which the library refuses."""
        distance = self.job.home.address(second) - self.job.home.address(first)
        return bool(-second.nbytes < distance < first.nbytes)
