"""Runs an operator at once, on the arrays of NumPy, CuPy or PyTorch. Its plan comes from the cache."""

from collections.abc import Sequence
from typing import Any

from .. import _native
from .._arrays.item import Shape
from .._arrays.session import Session
from .._arrays.spaces import Array, Space, dtype_name, is_complex, shape_of, space_of
from .._core.cache import cached_plan
from .._core.spec import precision_for
from .._cuda.devices import device_for
from .._ops.points import points_in
from .library import Library
from .operators import IN, NULL, OUT, Call, checked


def run(
    call: Call,
    space: Space,
    device: int,
    x: Any,
    constants: Sequence[Any] = (),
    check: bool = False,
    l_factors: Array = None,
) -> Array:
    """The call has no mapped axes."""
    operator, batch = checked(call, shape_of(x), constants and [shape_of(each) for each in constants])
    spec, (function, *words), workspace, iterations, flags = operator.run
    plan = cached_plan(spec, device, space.stream())
    session = Session(space, plan.handle)
    session.set_batch(batch)
    x, out = session.take("the input", x, operator.source.dtype), session.output(None, operator.target)
    session.call.iterations, session.call.flags = iterations, session.call.flags | flags
    meanings = {IN: x, OUT: out, NULL: None}
    if operator.role == "sorted_points":
        points = points_in(space, plan, constants[0], constants[1] if constants[1:] else None, check)
        session.share(points.memory)
        session.call.points, session.call.l_factors = points.handle.address, session.address(l_factors)
    if workspace:
        session.set_workspace(None, getattr(_native, workspace[0]))
    session.run(getattr(_native, function), *[meanings.get(word, word) for word in words])
    return out


class Direct(Library[Array]):
    """A call takes its library from its input. Arrays in host memory go to the default device."""

    def take(self, name: str, x: Any) -> Array:
        return x

    def precision(self, x: Array) -> int:
        return precision_for(x)

    def kind(self, x: Array) -> str:
        return "c" if is_complex(x) else "i" if "int" in dtype_name(x) else "f"

    def shape(self, x: Array) -> Shape:
        return shape_of(x)

    def apply(self, call: Call, x: Array, constants: Sequence[Array] = (), check: bool | None = None) -> Array:
        space = space_of(x)
        return run(call, space, device_for(space.device), x, constants, check is None or check)
