"""healpy keeps the calls of its pixel functions that are small, or whose result is a quirk of NumPy's."""

import functools
import importlib
import importlib.util
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from .._adapters.calls import Call, elements, holds_gpu_array
from .._arrays.spaces import is_gpu_array
from .._constants import MAX_NSIDE

Function = TypeVar("Function", bound=Callable[..., Any])

SMALLEST_SERVED = 2**16  # points or pixels; bench/installed.py measures it


class Served(NamedTuple):
    function: Callable[..., Any]  # It raises NotImplementedError for a call that is healpy's.
    size: Callable[[Call], float]


SERVED: dict[str, Served] = {}  # by the name in healpy


def largest(*names: str) -> Callable[[Call], float]:
    return lambda call: max(elements(call.get(name)) for name in names)


@functools.cache
def _has_healpy() -> bool:
    return importlib.util.find_spec("healpy") is not None


def shared_with_healpy(size: Callable[[Call], float], owner: str = "") -> Callable[[Function], Function]:
    """Makes a function of healfft.healpy, or a method of `owner`, and lists it for install()."""

    def decorate(function: Function) -> Function:
        path = [owner, function.__name__] if owner else [function.__name__]
        names = inspect.signature(function).parameters
        SERVED[".".join(path)] = Served(function, size)

        @functools.wraps(function)
        def either(*arguments: Any, **options: Any) -> Any:
            call = dict(zip(names, arguments, strict=False), **options)
            if not _has_healpy() or holds_gpu_array(call.values()):
                return function(*arguments, **options)
            if size(call) >= SMALLEST_SERVED:
                try:
                    return function(*arguments, **options)
                except (NotImplementedError, MemoryError):
                    pass
            healpys: Any = functools.reduce(getattr, path, importlib.import_module("healpy"))
            return healpys(*arguments, **options)

        return cast(Function, either)

    return decorate


def needs_healpy(condition: object, what: str) -> None:
    if condition:
        raise NotImplementedError(f"{what} needs healpy, and arrays in host memory")


def served_nside(nside: Any) -> int:
    needs_healpy(not isinstance(nside, int | np.integer), "an nside that is not one integer")
    needs_healpy(nside > MAX_NSIDE, f"an nside above {MAX_NSIDE}")
    return int(nside)


def is_plain_array(values: Any) -> bool:
    """NumPy's operations give any other kind of array, such as a table's column, a result of that kind."""
    return type(values) in (np.ndarray, np.memmap) or is_gpu_array(values)
