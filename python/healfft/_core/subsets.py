"""Lists of rings and of orders, held as runs. Plain Python, so that torch.compile can trace it."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._constants import MAX_MMAX

Subset = Sequence[int] | NDArray[np.integer[Any]] | None
Runs = tuple[int, ...]  # the first value, step and count of each run; none for a plan that lists nothing


def _entry(name: str, place: int, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        number = None
    if number is None or isinstance(value, bool):
        raise TypeError(f"{name}[{place}] = {value!r} is not an integer")
    if not 0 <= number <= MAX_MMAX:  # which is above every ring number too
        raise ValueError(f"{name}[{place}] = {number} is {'negative' if number < 0 else 'too large'}")
    return number


def _plain(value: Any) -> Any:
    """Python's own numbers, so that a boolean mask shows as one whichever library it is from."""
    return value if type(value) is int or not hasattr(value, "tolist") else value.tolist()


def _sequence(name: str, subset: Any) -> Sequence[Any]:
    if isinstance(subset, range):  # torch.compile may have made its bounds symbols.
        subset = range(operator.index(subset.start), operator.index(subset.stop), operator.index(subset.step))
    values = _plain(subset)
    if not isinstance(values, Sequence) or isinstance(values, (str, bytes)):
        raise TypeError(f"{name} = {subset!r} is not a sequence of integers")
    if not values:
        raise ValueError(f"{name} is empty; None means all of them")
    return values


def runs_of(name: str, subset: Any) -> Runs:
    """Equal lists give equal runs. The library judges their order and range."""
    if subset is None:
        return ()
    values = _sequence(name, subset)
    if isinstance(values, range):
        first, steps = _entry(name, 0, values[0]), (values[-1] - values[0]) // values.step
        last = _entry(name, steps, values[-1])
        return (first, 1, 1) if first == last else (first, values.step, steps + 1)
    runs: list[int] = []
    previous = 0
    for place, value in enumerate(values):
        number = _entry(name, place, _plain(value))
        if runs and (runs[-1] == 1 or runs[-2] == number - previous):
            runs[-2] = number - previous
            runs[-1] += 1
        else:
            runs += [number, 1, 1]
        previous = number
    return tuple(runs)


def _ranges(runs: Runs) -> list[range]:
    triples = zip(runs[::3], runs[1::3], runs[2::3], strict=True)
    return [range(first, first + (count - 1) * step + 1, step or 1) for first, step, count in triples]


def listed(runs: Runs) -> tuple[int, ...] | None:
    """The values of ascending runs."""
    return tuple(value for run in _ranges(runs) for value in run) if runs else None


def shown(runs: Runs) -> str:
    """Ascending runs as a Python expression."""
    return "[" + ", ".join(f"*{run}" if len(run) > 4 else str(list(run))[1:-1] for run in _ranges(runs)) + "]"
