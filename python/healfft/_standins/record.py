"""What a record says of each thing that it replaces."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from .._adapters.calls import Call

NEVER = math.inf
ROUNDING = 1e-13


class Gain(NamedTuple):
    """Where healfft is quicker than the original: from these values of `size` on. bench/installed.py measures them."""

    size: Callable[[Call], float]  # It runs for every call, so it only looks at shapes.
    on_cpu: float
    on_gpu: float
    size_on_gpu: Callable[[Call], float] | None = None  # if something else counts there


class Replacement(NamedTuple):
    """A function, a method or a class. For a class, set `derives_class`; the other fields then do not apply.

    `ours` gets its arguments by name. The original gets the call if that or `prepare` raises NotImplementedError,
    TypeError, ValueError or OSError, or runs out of memory twice; so they must have written nothing by then. A call
    with GPU arrays goes straight to `ours`.
    """

    name: str  # such as "healpy.Rotator.rotate_map_pixel". A version that lacks it is left alone.
    ours: Callable[..., Any]
    gain: Gain | None = None
    prepare: Callable[[Call], None] | None = None  # Changes or refuses a call, so that it gets the original's result.
    differs_in: str | None = None  # such as "draws": only install(own=...) with this word serves it
    also_in: tuple[str, ...] = ()  # modules with a function object of their own for it
    derives_class: bool = False  # `ours` takes the Substitute, and returns a class that serves or passes on by itself


def same_names(place: str, ours: object, names: str, *how: Any, **more: Any) -> list[Replacement]:
    """For functions that have the same names in the module `place` and in `ours`."""
    return [Replacement(f"{place}.{name}", getattr(ours, name), *how, **more) for name in names.split()]


def refuse_if(condition: object, reason: str) -> None:
    if condition:
        raise NotImplementedError(reason)


def require_real(zero_order: Any) -> None:
    """healfft's rotation reads the imaginary parts at m = 0 as zero, and the originals do not."""
    refuse_if((abs(zero_order.imag) > ROUNDING * abs(zero_order.real)).any(), "alm is not real at m = 0")
