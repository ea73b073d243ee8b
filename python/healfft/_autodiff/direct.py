"""Runs an operator at once, on the arrays of NumPy, CuPy or PyTorch. Its plan comes from the cache."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._arrays.item import DOUBLE, Shape
from .._arrays.session import Session
from .._arrays.spaces import NUMPY, Array, Space, dtype_name, shape_of, space_of
from .._core.cache import cached_plan
from .._core.spec import precision_for, precision_of
from .._cuda.devices import HOST, device_for
from .._ops.points import points_in, unpacked_points
from .fixed_points import FixedPoints
from .operators import CONSTANT, COUNT, FIRST_BAD, IN, NULL, NUMBERS, OUT, Call, checked
from .pixels import Pixels
from .transforms import Transforms

_INDEX = np.dtype(np.int64)


def run(call: Call, space: Space, device: int, x: Any, constants: Sequence[Any] = (), check: bool = False) -> Array:
    """The call has no mapped axes."""
    operator, _ = checked(call, shape_of(x), constants and [shape_of(each) for each in constants])
    spec, (function, *words), workspace, iterations, flags, numbers = operator.run
    plan = cached_plan(spec, device, space.stream())
    session = Session(space, plan.handle)
    x, out = session.input("the input", x, operator.source), session.output(None, operator.target)
    session.call.iterations = iterations
    session.call.flags |= flags
    meanings: dict[Any, Any] = {IN: x, OUT: out, NULL: None}
    if operator.role == "sorted_points":
        points = points_in(space, plan, constants[0], constants[1] if constants[1:] else None, check)
        session.share(points.memory)
        session.call.points = points.handle.address
    elif operator.role == "packed_points":
        unpacked = unpacked_points(session, plan, constants[-1], math.prod(operator.points), operator.set_format)
        session.call.points = unpacked.address
    elif operator.role == "batch_of_points":
        meanings[COUNT], session.call.batch = session.call.batch, 1
    elif constants:
        name, item = operator.constants[0]
        meanings |= {CONSTANT: session.take(name, constants[0], item.dtype), COUNT: math.prod(operator.points)}
        if operator.role == "pixel_factors":
            session.call.pixel_factors = session.address(meanings[CONSTANT])
    first_bad = None
    if FIRST_BAD in words:  # Without that word, the library names a bad point itself, but only in host memory.
        first_bad = meanings[FIRST_BAD] = None if check and space.device == HOST else space.empty((1,), _INDEX)
    if workspace:
        size_of, counts = getattr(_native, workspace[0]), tuple(map(meanings.get, workspace[1:], workspace[1:]))
        session.set_workspace(None, (lambda handle, options: size_of(handle, *counts, options)) if counts else size_of)
    if numbers:  # in host memory, whatever the space
        on_host = np.array(numbers, DOUBLE)
        meanings[NUMBERS] = NUMPY.address(on_host)
    for word in words:
        if type(word) is str and word not in meanings:
            array, _, offset = word.partition("+")
            meanings[word] = session.address(meanings[array]) + int(offset)
    session.run(getattr(_native, function), *map(meanings.get, words, words))
    if check and first_bad is not None and (index := first_bad.tolist()[0]) >= 0:
        raise ValueError(f"point {index} is beyond a pole, not finite, a vector of length 0 or a pixel that maps lack")
    return out


class Direct(Transforms[Array, Array], Pixels[Array, Array]):
    """A call takes its library from its input. Arrays in host memory go to the default device."""

    def take(self, name: str, x: Any) -> Array:
        return x

    def take_fixed(self, points: FixedPoints) -> Array:
        raise TypeError("fixed points are for healfft.jax and healfft.torch; a Plan takes healfft.Points")

    def precision(self, x: Array) -> int:
        return precision_for(x)

    def kind(self, x: Array) -> str:
        name = dtype_name(x if hasattr(x, "dtype") else np.asarray(x))
        return "c" if "complex" in name else "i" if "int" in name else "b" if "bool" in name else "f"

    def precision_of(self, dtype: Any) -> int:
        return precision_of(dtype)

    def shape(self, x: Array) -> Shape:
        return shape_of(x)

    def apply(self, call: Call, x: Array, constants: Sequence[Array] = (), check: bool | None = None) -> Array:
        space = space_of(x)
        return run(call, space, device_for(space.device), x, constants, check is None or check)


DIRECT = Direct()
