"""A Job copies NumPy arrays of any strides and type, to its own memory and back, without NumPy's help."""

import tracemalloc

import numpy as np
import pytest

from healfft._adapters.job import Job
from healfft._constants import F32, F64

VIEWS = {
    "whole": lambda a: a,
    "one element": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[:, :0],
    "a column": lambda a: a[..., 2],
    "two columns": lambda a: a[..., 1:3],
    "flipped": lambda a: a[:, ::-1, ::-1],
    "transposed": lambda a: a.T,
    "every other row": lambda a: a[:, ::2, :3],
    "small parts": lambda a: a.reshape(30, 20, 4)[:, :7:2, :3],
}
BROADCAST = {
    "a number": lambda a: np.broadcast_to(a[0, 0, 1], (5, 7)),
    "a row": lambda a: np.broadcast_to(a[0, :, 1], (5, 200)),
    "a repeated column": lambda a: np.broadcast_to(a[0, :2, :1], (2, 9)),
}
PACKED = {"i2": "i8", ">i8": "f4", "f2": "f8", ">f4": "f8", "f8": "f4", ">c16": "c8", "c8": "c16", "f4": "c16"}


def numbers(rng, dtype):
    parts = rng.integers(-99, 99, (2, 3, 200, 4))
    return (parts[0] + 1j * parts[1] if "c" in dtype else parts[0]).astype(dtype)


@pytest.mark.parametrize("view", VIEWS | BROADCAST)
def test_loading(through_library_memory, rng, view):
    for given, packed in PACKED.items():
        array, job = (VIEWS | BROADCAST)[view](numbers(rng, given)), Job(precision=rng.choice([F32, F64]))
        loaded = job.result(job.load("array", array, np.dtype(packed)))
        np.testing.assert_array_equal(loaded, array.astype(packed), strict=True)


@pytest.mark.parametrize("view", VIEWS)
def test_loading_with_a_mask(through_library_memory, rng, view):
    array, job = VIEWS[view](numbers(rng, "f4")), Job()
    mask = np.asarray(array > 50)
    loaded = job.fill(job.empty(array.shape, float), "array", array, float, mask, 0.5)
    assert np.array_equal(job.result(loaded), np.where(mask, 0.5, array))


@pytest.mark.parametrize("view", VIEWS)
def test_storing_leaves_the_other_elements(through_library_memory, rng, view):
    for packed, given in ("i8", "i8"), ("f8", ">f4"), ("f4", "f8"), ("c16", "c8"), ("c8", ">c16"), ("f8", "f2"):
        actual, values, job = numbers(rng, given), VIEWS[view](numbers(rng, packed)), Job()
        expected = actual.copy()
        VIEWS[view](expected)[...] = values
        job.store(job.load("values", values, np.dtype(packed)), VIEWS[view](actual))
        assert np.array_equal(actual, expected)


@pytest.mark.parametrize("view", ["a column", "two columns", "flipped"])
def test_numpy_copies_nothing(through_library_memory, view):
    array, job = VIEWS[view](np.ones((3, 10**5, 4), ">f4")), Job()
    job.clear(job.empty((1,), float))
    tracemalloc.start()
    job.store(job.load("array", array, float), array)
    job.load("array", np.broadcast_to(1, 10**6), float)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < array.nbytes / 20
