import warnings

import astropy.units as u
import healpy
import numpy as np
import pytest
from healpy_forms import ARRAYS, CONTAINERS, COPIED_BY_HEALPY, MASKED, READ_ONLY, read_only
from support import assert_close, normal, random_alm

import healfft
import healfft.healpy as hp
from healfft._arrays.masks import split_mask

NOT_ARRAYS = ("list", "tuple", "objects")
WRITABLE = {name: make for name, make in (ARRAYS | COPIED_BY_HEALPY).items() if name not in NOT_ARRAYS}


@pytest.fixture
def alms(rng):
    """Single precision holds them."""
    return random_alm(rng, 6, axes=(3,)).astype("c8").astype("c16")


def forms(make, alms):
    """The rows of one array, then arrays in each container."""
    yield make(alms.copy())
    for container in CONTAINERS.values():
        yield container([make(row.copy()) for row in alms])


def assert_holds(given, exact):
    """To the rounding of its own type."""
    held = np.array([np.asarray(row) for row in given])
    assert_close(held, exact, np.finfo("f4").eps if held.dtype.char == "F" else 1e-12)


@pytest.mark.parametrize("kind", WRITABLE)
def test_writes_to_any_complex_array(rng, alms, kind):
    fl = normal(rng, 5, True)
    given, expected = WRITABLE[kind](alms[0].copy()), healpy.almxfl(alms[0], fl)
    result = hp.almxfl(given, fl, inplace=True)
    assert type(result) is np.ndarray
    assert_close(result, expected)
    assert_holds([given], [expected])

    expected = healpy.smoothalm(alms, 0.3, inplace=False)
    for given in forms(WRITABLE[kind], alms):
        assert_close(list(hp.smoothalm(given, 0.3)), expected)
        assert_holds(given, expected)
    for given in forms(WRITABLE[kind], alms):
        assert_close(hp.alm2map(given, 4, fwhm=0.3, inplace=True), healpy.alm2map(expected, 4))
        assert_holds(given, expected)


@pytest.mark.parametrize("unit", [u.K, u.uK / u.K])
def test_a_quantity_keeps_its_unit(alms, unit):
    given = alms[0] * unit
    hp.almxfl(given, np.full(7, 2), inplace=True)
    assert given.unit == unit
    assert np.array_equal(given.value, 2 * alms[0])


@pytest.mark.parametrize("kind", [name for name in MASKED if name != "masked elements"])
def test_a_mask_stays(rng, alms, kind):
    hidden = rng.random(alms.shape) < 0.2
    expected = healpy.smoothalm(np.where(hidden, 0, alms), 0.3)
    given = MASKED[kind](alms, hidden.copy())
    assert_close(hp.smoothalm(given, 0.3), expected)
    data, mask = split_mask(given)
    assert np.array_equal(mask, hidden)
    assert_close(data, expected)


def test_like_healpy_it_leaves_real_arrays_and_lists(alms):
    ours, theirs = ([alms[0].copy(), alms[1].real.copy(), alms[2].tolist()] for _ in range(2))
    assert_close(hp.smoothalm(ours, 0.3), healpy.smoothalm(theirs, 0.3))
    assert_close(ours, theirs)


@pytest.mark.parametrize("kind", READ_ONLY)
def test_warns_and_writes_nothing_if_a_set_is_read_only(alms, kind):
    given, expected = [alms[0].copy(), alms[1].copy(), READ_ONLY[kind](alms[2].copy())], healpy.smoothalm(+alms, 0.3)
    with pytest.warns(RuntimeWarning, match="alms is read-only"):
        assert_close(hp.smoothalm(given, 0.3), expected)
    with pytest.warns(RuntimeWarning, match="alms is read-only"):
        assert_close(hp.alm2map(given, 4, fwhm=0.3, inplace=True), healpy.alm2map(expected, 4))
    with pytest.warns(RuntimeWarning, match="alm is read-only"):
        assert_close(hp.almxfl(given[2], np.full(7, 2), inplace=True), 2 * alms[2])
    assert np.array_equal(given, alms)


def test_one_array_given_twice(alms):
    t, e = alms[:2].copy()
    with pytest.warns(RuntimeWarning, match="one array twice"):
        assert_close(hp.smoothalm([t, t, e], 0.3), healpy.smoothalm(alms[[0, 0, 1]], 0.3))
    assert np.array_equal([t, e], alms[:2])
    hp.smoothalm([t, e, e], 0.3)
    assert_close([t, e], healpy.smoothalm(alms[:2], 0.3))


def test_an_error_leaves_every_set_as_it_was(alms):
    first = alms[0].copy()
    with pytest.raises(ValueError, match="27 coefficients"):
        hp.smoothalm([first, alms[1, 1:]], 0.3)
    with pytest.raises(ValueError, match="27 coefficients"):
        hp.alm2map([first, alms[1, 1:]], 4, fwhm=0.3, pol=False, inplace=True)
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning, match="read-only"):
        hp.smoothalm([first, read_only(alms[1].copy())], 0.3)
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        hp.smoothalm([first, alms[1].astype("c8")], beam_window=[1e60])
    assert np.array_equal(first, alms[0])


@pytest.mark.parametrize(("value", "factor"), [(np.inf, 0.0), (1e-300, 1e-300), (1e300, 1e300)])
def test_no_floating_point_error_stops_it_between_sets(alms, value, factor):
    alms[1, 2], window = value, np.array([2, 2, factor, 2, 2, 2, 2])
    expected = healpy.smoothalm(alms, beam_window=window, inplace=False)
    for strictness in (warnings.catch_warnings(action="error"), np.errstate(all="raise")):
        given, alone = alms.copy(), alms[1].copy()
        with strictness:
            hp.smoothalm(given, beam_window=window)
            hp.almxfl(alone, window, inplace=True)
        assert np.array_equal([*given, alone], [*expected, expected[1]], equal_nan=True)


def test_a_filter_may_be_part_of_the_coefficients(alms):
    given = alms[0] + 1j
    expected = healpy.almxfl(given, given[:7])
    assert_close(hp.almxfl(given, given[:7], inplace=True), expected)


IN_PLACE = {
    "smoothalm": lambda given: healpy.smoothalm(given, 0.3),
    "its result again": lambda given: healpy.smoothalm(np.asarray(healpy.smoothalm(given, 0.3)), 0.3),
    "beam": lambda given: healpy.alm2map(given, 4, fwhm=0.3, inplace=True),
    "pixwin": lambda given: healpy.alm2map(given, 4, pixwin=True, inplace=True),
    "both": lambda given: healpy.alm2map(given, 4, fwhm=0.3, pixwin=True, inplace=True),
}


def assert_install_changes_nothing(call, make):
    ours, theirs = make(), make()
    expected = [np.array(call(theirs)) for _ in range(2)]
    with healfft.install(all_sizes=True), warnings.catch_warnings(action="error", category=RuntimeWarning):
        assert_close([np.array(call(ours)) for _ in range(2)], expected)
    assert_close(*(np.array([np.asarray(row) for row in given], complex) for given in (ours, theirs)))


@pytest.mark.parametrize("kind", WRITABLE)
def test_under_install_it_writes_only_where_healpy_does(healpix_tables, alms, kind):
    make = WRITABLE[kind]
    assert_install_changes_nothing(lambda given: healpy.almxfl(given, [2, 3, 4], inplace=True), lambda: make(+alms[0]))
    for call in IN_PLACE.values():
        assert_install_changes_nothing(call, lambda: make(+alms))
        assert_install_changes_nothing(call, lambda: [+alms[0], make(+alms[1]), +alms[2]])
        assert_install_changes_nothing(call, lambda: make(+alms[0]))


def test_under_install_a_read_only_set_that_healpy_copies_is_no_obstacle(alms):
    assert_install_changes_nothing(IN_PLACE["smoothalm"], lambda: [+alms[0], read_only(alms[1].astype("c8"))])


def test_under_install_healpys_quirks_stay(healpix_tables, rng, alms):
    assert_install_changes_nothing(IN_PLACE["beam"], lambda: [+alms[0], *[+alms[1]] * 2])
    assert_install_changes_nothing(lambda given: healpy.alm2map(given, 4, 6, 3, pixwin=True), lambda: alms[:, :22])
    assert_install_changes_nothing(lambda given: healpy.alm2map_spin(given, 4, 1, 6, 0), lambda: alms[1:])
    sky = np.where(rng.random(192) < 0.1, healpy.UNSEEN, 1.0)
    assert_install_changes_nothing(lambda given: healpy.smoothing(given, 0.3, nest=True), lambda: +sky)


def test_our_own_names_write_any_complex_array_while_installed(alms):
    given = alms[0].astype("c8")
    with healfft.install(all_sizes=True):
        hp.almxfl(given, np.full(7, 2), inplace=True)
    assert np.array_equal(given, 2 * alms[0])
