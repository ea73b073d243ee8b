"""Writes results over the caller's coefficients."""

import itertools
from typing import Any

import numpy as np

from .._adapters.calls import type_name
from .._adapters.job import Job
from .._arrays.spaces import Array, is_complex, is_gpu_array, space_of
from .._warn import warn
from ._arrays import Given, Part


def _address(row: Part) -> int:
    return space_of(row.data).address(row.data)


def can_work_in_place(job: Job, rows: list[Part]) -> bool:
    """Whether the library can write straight over each row, and change no other by it."""
    if not all(row.is_held_by(job, complex) and row.is_writable for row in rows):
        return False
    ranges = sorted((_address(row), row.data.nbytes) for row in rows)
    return all(start + size <= following for (start, size), (following, _) in itertools.pairwise(ranges))


def _obstacle(pairs: list[tuple[Part, Array]]) -> str | None:
    by_address: dict[int, Array] = {}
    for row, result in pairs:
        if not row.is_writable:
            return "is read-only"
        first: Any = by_address.setdefault(_address(row), result)
        if first is not result and (first.shape != result.shape or not _are_equal(first, result)):
            return "holds one array twice, with different results"
    return None


def _are_equal(first: Array, second: Array) -> bool:
    return bool(((first == second) | ((first != first) & (second != second))).all())  # NaN equals NaN here.


def _rounded(row: Part, result: Array) -> Array:
    """An overflow can raise, so this comes before any writing."""
    return result.astype("c8") if not is_gpu_array(result) and row.data.dtype.char == "F" else result


def write_row(job: Job, result: Array, row: Part) -> None:
    """Through the bare view, since a Quantity would convert units and a mask be lifted."""
    if is_gpu_array(result) and not row.is_on_gpu:
        result = Part(result, result, None).on_host("the result", complex)
    job.store(result, row.data)
    space_of(row.owner).written(row.owner)


def write_back(job: Job, given: Given, results: list[Array]) -> bool:
    """Writes each row of complex type, and returns whether nothing stood in the way."""
    pairs = [(row, result) for row, result in zip(given.rows(), results, strict=True) if is_complex(row.data)]
    if obstacle := _obstacle(pairs):
        warn(f"{given.name} {obstacle}, so it is left as it was: use the returned value, with inplace=False")
        return False
    for row, result in [(row, _rounded(row, result)) for row, result in pairs]:
        write_row(job, result, row)
    return True


def is_plain_double(given: Given) -> bool:
    """Whether it can stand for the result that was written to it."""
    return all(
        (type(part.owner) is np.ndarray and part.owner.dtype.char == "D")
        or (part.is_on_gpu and part.owner is part.data and type_name(part.data) == "complex128")
        for part in given.parts
    )
