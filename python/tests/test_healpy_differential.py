"""Calls healpy and healfft.healpy with the same arguments, in forms drawn at random."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path

import healpy
import healpy_calls
import numpy as np
import pytest

import healfft.healpy as hp
from healfft._arrays.masks import split_mask
from healfft.healpy import _own

DRAWS = int(os.environ.get("HEALFFT_TEST_DRAWS", "100"))
DOCS = (Path(__file__).parents[2] / "docs" / "healpy.md").read_text()
RANDOM = ("synalm", "synfast")

pytestmark = pytest.mark.filterwarnings("ignore")  # healpy's own, on casts; ours have tests of their own.


def run(module, name, arguments, errors):
    """The result, or None if the call is refused."""
    np.random.seed(5)  # noqa: NPY002
    try:
        result = getattr(module, name)(**arguments)
    except errors:
        return None
    return result[:2] if name == "map2alm_lsq" else result  # The count of iterations may differ.


def leaves(value):
    """The rows, with anything masked as zero."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    is_sequence = isinstance(value, Sequence) and len(value) > 0
    if is_sequence and not np.isscalar(value[0]) and value[0] is not np.ma.masked:
        return [leaf for part in value if part is not None for leaf in leaves(part)]
    data, mask = split_mask(value)
    data = np.asarray(data).astype(complex)
    data = data if mask is None else np.where(mask, 0, data)
    return list(np.atleast_2d(np.where(healpy.mask_bad(data.real), 0, data)))


def assert_same_numbers(actual, expected, tolerance):
    actual, expected = leaves(actual), leaves(expected)
    assert [row.shape for row in actual] == [row.shape for row in expected]
    if actual:
        actual, expected = np.concatenate(actual), np.concatenate(expected)
        assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


def layout(value):
    if isinstance(value, list | tuple):
        return type(value), [layout(part) for part in value]
    if isinstance(value, np.ndarray):
        return type(value), value.shape, value.dtype.char
    return float if isinstance(value, float) else type(value)


def check_draw(name, actual, expected, plain):
    """The skies differ, so: the same coefficients are zero, and the form changes no bit of ours."""
    if name == "synalm" or plain["alm"]:
        ours, theirs = (result if name == "synalm" else result[1] for result in (actual, expected))
        assert np.array_equal(ours == 0, theirs == 0)
    assert_same_numbers(actual, run(hp, name, plain, ()), 0)


def check(name, call):
    """Returns whether healpy took the forms."""
    given, ours = ({key: form.make() for key, form in call.items()} for _ in range(2))
    plain = {key: copy.deepcopy(form.plain) for key, form in call.items()}
    theirs = run(healpy, name, given, Exception)
    rows = {form.row for form in call.values()} - {None}
    assert all(f"\n| {row} |" in DOCS for row in rows)
    meant = run(healpy, name, plain, Exception)
    if theirs is None and meant is None:
        assert run(hp, name, ours, (TypeError, ValueError)) is None
        return False
    actual, expected = run(hp, name, ours, ()), meant if theirs is None or rows else theirs
    tolerance = 1e-9 if plain.get("use_weights") else 1e-12
    if name in RANDOM:
        check_draw(name, actual, expected, plain)
    else:
        assert_same_numbers(actual, expected, tolerance)
    is_argument = any(actual is argument for argument in ours.values())
    if not is_argument and (name in RANDOM or (theirs is not None and not rows)):
        assert layout(actual) == layout(expected)
    if not plain.get("inplace"):
        for key in call.keys() & {"maps", "map1", "map_in", "alm", "alms", "alms1", "fl", "beam_window", "cls"}:
            if not isinstance(plain[key], bool):
                assert_same_numbers(ours[key], call[key].make(), 0)
    return theirs is not None


@pytest.mark.parametrize("name", sorted(set(_own.__all__) - {"pixwin", "rotate_alm"}))
def test_any_form_gives_healpys_result(device, name):
    taken, failures = 0, []
    for draw in range(DRAWS):
        call = getattr(healpy_calls, name)(np.random.default_rng([draw, *name.encode()]))
        try:
            taken += check(name, call)
        except Exception as error:
            labels = ", ".join(f"{key}={form.label}" for key, form in call.items())
            failures.append(f"draw {draw}: {labels}: {type(error).__name__}: {str(error)[:100]}")
    assert not failures, f"{len(failures)} calls differ:\n" + "\n".join(failures[:8])
    assert taken > DRAWS / 10
