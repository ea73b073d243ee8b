"""Calls healpy and healfft.healpy with the same arguments, in forms drawn at random."""

import contextlib
import copy
import os
from collections.abc import Sequence

import healpy
import healpy_calls
import numpy as np
import pytest

import healfft
import healfft.healpy as hp
from healfft._arrays.masks import split_mask

DRAWS = int(os.environ.get("HEALFFT_TEST_DRAWS", "100"))
RANDOM = ("synalm", "synfast")
DRAWN = sorted(set(healpy_calls.HARMONIC_FUNCTIONS) - {"pixwin", "rotate_alm"})
ARRAY_ARGUMENTS = {"maps", "map1", "map_in", "alm", "alms", "alms1", "fl", "beam_window", "cls"}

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
        assert np.array_equal(np.isnan(actual), np.isnan(expected))
        assert np.linalg.norm(np.nan_to_num(actual - expected)) <= tolerance * np.linalg.norm(np.nan_to_num(expected))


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


def stated_differences(name):
    """A form's `row` quotes the words by which a docstring admits that healpy differs."""
    return " ".join((hp.__doc__ + getattr(hp, name).__doc__).split())


def check(name, call):
    """Returns whether healpy took the forms."""
    given, ours = ({key: form.make() for key, form in call.items()} for _ in range(2))
    plain = {key: copy.deepcopy(form.plain) for key, form in call.items()}
    theirs = run(healpy, name, given, Exception)
    rows = {form.row for form in call.values()} - {None}
    assert all(row in stated_differences(name) for row in rows)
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
        for key in call.keys() & ARRAY_ARGUMENTS:
            if not isinstance(plain[key], bool):
                assert_same_numbers(ours[key], call[key].make(), 0)
    return theirs is not None


def draws(name):
    return [getattr(healpy_calls, name)(np.random.default_rng([draw, *name.encode()])) for draw in range(DRAWS)]


def assert_none_fails(function, cases):
    """Each case starts with a call. Returns the results."""
    results, failures = [], []
    for call, *rest in cases:
        try:
            results.append(function(call, *rest))
        except Exception as error:
            labels = ", ".join(f"{key}={form.label}" for key, form in call.items())
            failures.append(f"{labels}: {type(error).__name__}: {str(error)[:100]}")
    assert not failures, f"{len(failures)} calls differ:\n" + "\n".join(failures[:8])
    return results


@pytest.mark.parametrize("name", DRAWN)
def test_any_form_gives_healpys_result(device, name):
    assert sum(assert_none_fails(lambda call: check(name, call), zip(draws(name)))) > DRAWS / 10


def outcome(name, call):
    """All that a program can see of a call: the result, the arguments afterwards, and which of them it shares."""
    given = {key: form.make() for key, form in call.items()}
    np.random.seed(5)  # noqa: NPY002
    result = getattr(healpy, name)(**given)
    arrays = [
        value for key, value in given.items() if key in ARRAY_ARGUMENTS and not isinstance(call[key].plain, bool | None)
    ]
    is_argument = [result is value for value in arrays]
    return result, arrays, is_argument, np.random.random()  # noqa: NPY002


def check_outcome(name, actual, expected):
    assert actual[2:] == expected[2:]
    assert layout(actual[0]) == layout(expected[0])
    if name == "map2alm_lsq":  # Rounding decides when it stops.
        actual, expected = ((each[0][:2], each[1]) for each in (actual, expected))
    for ours, theirs in zip([actual[0], *actual[1]], [expected[0], *expected[1]], strict=True):
        assert_same_numbers(ours, theirs, 1e-12)


# An older healpy draws from memory that it does not own, for some forms.
@pytest.mark.parametrize("name", [pytest.param(n, marks=() if n in RANDOM else pytest.mark.versions) for n in DRAWN])
def test_under_install_any_form_gives_what_healpy_gives_for_that_form(device, name):
    cases = []
    for call in draws(name):
        with contextlib.suppress(Exception):
            cases.append((call, outcome(name, call)))
    with healfft.install(all_sizes=True) as installation:
        assert_none_fails(lambda call, expected: check_outcome(name, outcome(name, call), expected), cases)
    assert (f"healpy.{name}" in installation.calls) == (name not in (*RANDOM, "map2alm_lsq"))
