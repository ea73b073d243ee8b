"""Reads numbers and lists of numbers. As in ducc0, the wrong kind of thing is a TypeError, and else a RuntimeError."""

import contextlib
import functools
import inspect
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._adapters.calls import Call, type_name
from .._arrays.arguments import integer, require_radians
from .._arrays.masks import without_mask
from .._arrays.spaces import Array, is_gpu_array

Integers = NDArray[np.int64]
Reals = NDArray[np.float64]


class ArgumentError(RuntimeError, ValueError):
    """ducc0's type, and the one by which install() tells it from a fault of the device."""


def with_arguments_of(
    model: Callable[..., Array], *, swapping: tuple[str, ...] = (), **fixed: Any
) -> Callable[[Callable[[Call], Array]], Callable[..., Array]]:
    """Gives a function of a Call the keyword arguments of `model`, less those that are `fixed`.

    For an adjoint, the input and the output trade places: `swapping` names them.
    """
    signature, renamed = inspect.signature(model), dict(zip(swapping, reversed(swapping), strict=True))
    kept = [each.replace(name=renamed.get(key, key)) for key, each in signature.parameters.items() if key not in fixed]
    signature = signature.replace(parameters=kept)
    defaults = {each.name: each.default for each in kept if each.default is not each.empty}

    def decorate(function: Callable[[Call], Array]) -> Callable[..., Array]:
        @functools.wraps(function)
        def public(**given: Any) -> Array:
            if (call := defaults | given).keys() != signature.parameters.keys():
                signature.bind(**given)  # It names what is missing or unknown.
            return function(call | fixed)

        vars(public)["__signature__"] = signature
        return public

    return decorate


def size(name: str, value: Any, lowest: int = 0) -> int:
    try:
        return integer(name, value, lowest)
    except ValueError as error:
        raise TypeError(str(error)) from None


def optional_size(name: str, value: Any) -> int | None:
    return None if value is None else size(name, value)


def stride(name: str, value: Any) -> int:
    return size(name, value, -(2**31))


def real(name: str, value: Any) -> float:
    number = value.item() if getattr(value, "shape", None) == () and not hasattr(value, "unit") else value
    if not isinstance(number, numbers.Real):
        raise TypeError(f"{name} = {value!r} is not a real number")
    return float(number)


def one_of(name: str, value: Any, names: tuple[str, ...]) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} = {value!r} is not a string")
    if value not in names:
        raise ArgumentError(f"{name} = {value!r} is not one of {', '.join(map(repr, names))}")
    return value


def _snapshot(name: str, values: Any, dtype: type, kinds: str, wanted: str) -> bytes:
    if type(values) is not np.ndarray:
        require_radians(name, values)
        if is_gpu_array(values):  # NumPy would guess floats for a list with a wrapped-around mstart.
            values = np.array(values.tolist(), type_name(values))
        values = np.asarray(without_mask(name, values))
    if values.dtype == object:
        raise TypeError(f"{name} is not an array of numbers")
    if values.ndim != 1 or (values.size and values.dtype.kind not in kinds):
        raise ArgumentError(f"{name} is {values.dtype} of shape {values.shape}, but must be {wanted} along one axis")
    contents: bytes = values.astype(dtype, copy=False).tobytes()
    return contents


def real_bytes(name: str, values: Any) -> bytes:
    """A list of doubles, as a key for caches: a list that was changed in place is then a new one."""
    return _snapshot(name, values, np.float64, "fiu", "real numbers")


def integer_bytes(name: str, values: Any) -> bytes:
    """The same for int64. Unsigned values wrap around, which is how ducc0 takes a negative mstart."""
    return _snapshot(name, values, np.int64, "iu", "integers")


def reals(contents: bytes) -> Reals:
    return np.frombuffer(contents, np.float64)


def integers(contents: bytes) -> Integers:
    return np.frombuffer(contents, np.int64)


@contextlib.contextmanager
def within_limits() -> Iterator[None]:
    """What the library refuses after ducc0's checks have passed is beyond its limits, not wrong."""
    try:
        yield
    except ValueError as error:
        raise NotImplementedError(str(error)) from None
