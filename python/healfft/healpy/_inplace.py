"""Writes results over the caller's coefficients."""

import itertools
from typing import Any

import numpy as np

from .._arrays.spaces import Array, dtype_name, is_complex, space_of
from .._standins.served import is_installed_call
from .._warn import warn
from ._arrays import Given, Part
from ._job import Job


def _address(row: Part) -> int:
    return space_of(row.data).address(row.data)


def _is_writable(row: Part) -> bool:
    return row.is_on_gpu or bool(row.data.flags.writeable)


def _is_target(row: Part) -> bool:
    """Under install(), a program must find its arrays as healpy would leave them, and healpy copies all others."""
    if is_installed_call() and not row.is_on_gpu:
        return bool(row.data.dtype == complex and row.data.flags.c_contiguous)
    return is_complex(row.data)


def healpy_goes_on_with_a_copy(given: Given) -> bool:
    """Under install(): whether healpy's smoothalm would return a new array for these sets, even in place."""
    if not is_installed_call() or any(part.is_on_gpu for part in given.parts):
        return False
    if given.lonely:
        return not _is_target(given.parts[0])
    return not all(part.owner is part.data and part.data.ndim == 1 and _is_target(part) for part in given.parts)


def healpy_returns_a_view(given: Given) -> bool:
    """Under install(): whether healpy's result would share the memory of this one set, such as a Quantity."""
    return is_installed_call() and given.lonely and not given.parts[0].is_on_gpu and _is_target(given.parts[0])


def can_work_in_place(job: Job, rows: list[Part]) -> bool:
    """Whether the library can write straight over each row, and change no other by it."""
    if not all(job.holds(row, complex) and _is_writable(row) for row in rows):
        return False
    ranges = sorted((_address(row), row.data.nbytes) for row in rows)
    return all(start + size <= following for (start, size), (following, _) in itertools.pairwise(ranges))


def _obstacle(pairs: list[tuple[Part, Array]]) -> str | None:
    by_address: dict[int, Array] = {}
    for row, result in pairs:
        if not _is_writable(row):
            return "is read-only"
        first: Any = by_address.setdefault(_address(row), result)
        if first is not result and (first.shape != result.shape or not _are_equal(first, result)):
            return "holds one array twice, with different results"
    return None


def _are_equal(first: Array, second: Array) -> bool:
    return bool(((first == second) | ((first != first) & (second != second))).all())  # NaN equals NaN here.


def _rounded(row: Part, result: Array) -> Array:
    if row.is_on_gpu:
        return result
    on_host = Part(result, result, None).on_host("the result", complex)
    return on_host.astype(row.data.dtype, copy=False)  # An overflow can raise.


def write_rows(pairs: list[tuple[Part, Array]]) -> None:
    for row, result in [(row, _rounded(row, result)) for row, result in pairs]:
        row.data[...] = result  # Through the bare view, since a Quantity would convert units and a mask be lifted.
        space_of(row.owner).written(row.owner)


def write_back(given: Given, results: list[Array]) -> bool:
    """Writes each row that is a target, and returns whether nothing stood in the way."""
    rows = [row for part in given.parts for row in part.rows()]
    pairs = [(row, result) for row, result in zip(rows, results, strict=True) if _is_target(row)]
    if obstacle := _obstacle(pairs):
        warn(f"{given.name} {obstacle}, so it is left as it was: use the returned value, with inplace=False")
        return False
    write_rows(pairs)
    return True


def is_plain_double(given: Given) -> bool:
    """Whether it can stand for the result that was written to it."""
    return not healpy_goes_on_with_a_copy(given) and all(
        (type(part.owner) is np.ndarray and part.owner.dtype.char == "D")
        or (part.is_on_gpu and part.owner is part.data and dtype_name(part.data).endswith("complex128"))
        for part in given.parts
    )
