import inspect
import warnings

import astropy.units as u
import healpy
import numpy as np
import pytest
from healpy_calls import HARMONIC_FUNCTIONS
from healpy_forms import CONTAINERS, REAL_MASKED
from support import assert_close, normal, random_alm

import healfft.healpy as hp


def check(name, *arguments, tolerance=1e-12, **options):
    actual, expected = (getattr(module, name)(*arguments, **options) for module in (hp, healpy))
    assert type(actual) is type(expected)
    assert np.asarray(actual).dtype == np.asarray(expected).dtype
    assert_close(actual, expected, tolerance)


@pytest.mark.parametrize("name", HARMONIC_FUNCTIONS)
def test_arguments_and_defaults_are_healpys(name):
    def parameters(module):
        return [(p.name, p.default, p.kind) for p in inspect.signature(getattr(module, name)).parameters.values()]

    assert parameters(hp) == parameters(healpy)


def test_other_names_are_healpys_own():
    assert hp.read_map is healpy.read_map
    assert not hasattr(hp, "no_such_function")


@pytest.mark.parametrize("iterations", [0, 3])
@pytest.mark.parametrize(("nside", "lmax", "mmax"), [(2, None, None), (32, 64, 20), (64, None, None), (256, 400, 300)])
def test_map2alm(device, rng, nside, lmax, mmax, iterations):
    maps = normal(rng, (3, 12 * nside**2))
    check("map2alm", maps, lmax, mmax, iterations)
    check("map2alm", maps[0], lmax, mmax, iterations)
    check("map2alm", maps[0], lmax, mmax, iterations, use_weights=True, tolerance=1e-9)


@pytest.mark.parametrize("name", ["map2alm", "anafast", "smoothing"])
def test_above_four_nside_it_gives_healpys_result_and_warning(device, rng, capfd, name):
    maps = normal(rng, (3, 192))
    getattr(hp, name)(maps, lmax=16)
    assert capfd.readouterr().out == ""
    expected, theirs = getattr(healpy, name)(maps, lmax=20), capfd.readouterr().out
    assert_close(getattr(hp, name)(maps, lmax=20), expected, 1e-11)
    assert 4 * capfd.readouterr().out == theirs != ""


@pytest.mark.parametrize("spin", [0, 1, 2, 3])
@pytest.mark.parametrize(("nside", "lmax", "mmax"), [(4, 11, None), (256, 400, 300)])
def test_spin_transforms(device, rng, nside, lmax, mmax, spin):
    check("map2alm_spin", list(normal(rng, (2, 12 * nside**2))), spin, lmax, mmax)
    check("alm2map_spin", list(random_alm(rng, lmax, mmax, (2,))), nside, spin, lmax, mmax)


@pytest.mark.parametrize(("nside", "lmax", "mmax"), [(3, 8, 8), (256, 400, 300)])
def test_alm2map(device, rng, nside, lmax, mmax):
    alms = random_alm(rng, lmax, mmax, (3,))
    check("alm2map", alms, nside, lmax, mmax)
    check("alm2map", alms[:2], nside, lmax, mmax, pol=False)
    check("alm2map_der1", alms[0], nside, lmax, mmax)


@pytest.mark.parametrize("beam", [{"fwhm": 0.2}, {"sigma": 0.1, "fwhm": 1}, {"fwhm": 0.2, "pol": False}])
def test_beams(device, rng, beam):
    alms, maps = random_alm(rng, 16, axes=(3,)), normal(rng, (3, 768))
    check("alm2map", alms, 8, **beam)
    check("smoothalm", alms, inplace=False, **beam)
    check("smoothing", maps, **beam)
    check("smoothing", maps[0], nest=True, lmax=12, mmax=5, iter=1, **beam)
    check("smoothing", maps, beam_window=rng.random(10))
    smoothed, copy = healpy.smoothalm(alms, inplace=False, **beam), alms.copy()
    assert hp.smoothalm(alms, **beam) is alms
    hp.alm2map(copy, 8, inplace=True, **beam)
    assert_close([alms, copy], [smoothed, smoothed])


def test_spectra_and_filters(device, rng):
    alms, maps = normal(rng, (2, 4, 45), True), normal(rng, (2, 3, 192))
    check("alm2cl", alms[0])
    check("alm2cl", *alms, lmax_out=5, nspec=7)
    check("alm2cl", alms[0, 0], mmax=4)
    for fl in (rng.random(4), rng.random(20), normal(rng, 9, True)):
        check("almxfl", alms[0, 0], fl)
    check("gauss_beam", 0.01)
    check("gauss_beam", 0.3, 1, True)
    check("anafast", maps[0])
    check("anafast", *maps, lmax=8, mmax=4, nspec=4)
    check("anafast", maps[0, :2], pol=False)
    for actual, expected in zip(hp.anafast(*maps, alm=True), healpy.anafast(*maps, alm=True), strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize(("lmax", "mmax"), [(0, None), (8, None), (8, 3)])
def test_a_plain_set_gives_the_bits_of_any_other_form(rng, lmax, mmax):
    alm, fl = random_alm(rng, lmax, mmax) + 1j, normal(rng, 12, True)
    for call in (
        lambda given: hp.almxfl(given, fl, mmax),
        lambda given: hp.almxfl(given, fl.real[:5], mmax),
        lambda given: hp.smoothalm(given, 0.2, mmax=mmax, inplace=False),
        lambda given: hp.alm2cl(given, mmax=mmax, lmax_out=6, nspec=4),
        lambda given: hp.resize_alm(given, lmax, mmax, 10, 2),
    ):
        np.testing.assert_array_equal(call(alm), call(alm.astype(">c16")), strict=True)


@pytest.mark.parametrize("form", [np.array, list])
def test_a_negative_lmax_out_keeps_the_degrees_in_resize_alm(rng, form):
    alm = random_alm(rng, 8)
    assert np.array_equal(hp.resize_alm(form(alm), 8, 8, -1, 3), healpy.resize_alm(alm, 8, 8, 8, 3))
    assert np.array_equal(hp.resize_alm(form(alm), 8, 8, -1, -1), alm)


def test_gauss_beam_goes_beyond_the_lmax_of_any_plan():
    check("gauss_beam", 1e-6, 10**6, True)


def test_synalm_warns_only_of_spectra_that_are_no_covariance():
    with warnings.catch_warnings(action="error"):
        first, second = hp.synalm([[4, 0, 4], [1, 0, 1], [2, 0, -2]], new=True)
    assert_close(first[:3], [2, 0, -2] * second[:3])
    with pytest.warns(RuntimeWarning, match="l = 2") as caught:
        hp.synalm([[4, 0, 4], [1, 0, 1], [2, 0, 2 + 1e-9]], new=True)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("degrees", [1, 20, 30, 60, 89])
def test_galactic_cut(rng, degrees):
    for nside in (8, 64, 128):
        maps = normal(rng, 12 * nside**2)
        if degrees < 89 or nside > 8:
            check("map2alm", maps, 8, gal_cut=degrees)
        else:
            assert not hp.map2alm(maps, 8, gal_cut=degrees).any()


@pytest.mark.parametrize(("shape", "pol"), [((768,), True), ((3, 768), True), ((2, 768), False)])
def test_least_squares(device, rng, shape, pol):
    maps = normal(rng, shape)
    (alm, residual, steps), expected = (m.map2alm_lsq(maps, 12, 12, pol, 1e-15, 50) for m in (hp, healpy))
    assert_close(alm, expected[0])
    assert_close(residual, expected[1])
    assert 0 < steps < 50


def test_takes_what_healpy_users_hold(device, rng):
    counts = rng.integers(-9, 9, (3, 192))
    expected = healpy.map2alm(counts.astype(float))
    wide = np.repeat(counts, 2, axis=1).astype(float)
    forms = counts, counts.tolist(), tuple(counts), counts.astype(">f4"), wide[:, ::2], np.asfortranarray(counts)
    for maps in forms:
        assert_close(hp.map2alm(maps), expected)
    assert_close(hp.alm2map(expected.astype(">c16"), 4), healpy.alm2map(expected, 4))


def test_unseen_and_masked_pixels(device, rng):
    values, hidden = normal(rng, (3, 192)), rng.random((3, 192)) < 0.2
    maps = np.where(hidden, hp.UNSEEN, values)
    expected, smoothed = healpy.map2alm(maps.copy()), healpy.smoothing(maps.copy(), 0.3)
    maps.flags.writeable = False
    for form in (maps, healpy.ma(maps), list(healpy.ma(maps)), np.ma.masked_array(values, hidden)):
        assert_close(hp.map2alm(form), expected)
        result = hp.smoothing(form, 0.3)
        assert np.ma.isMaskedArray(result) == (form is not maps)
        assert np.array_equal(np.ma.filled(result) == hp.UNSEEN, hidden)
        assert_close(result[~hidden], smoothed[~hidden])


@pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")
@pytest.mark.parametrize("kind", REAL_MASKED)
def test_masks_of_any_library_in_any_container(rng, kind):
    values, hidden = normal(rng, (3, 192)), rng.random((3, 192)) < [[0], [0], [0.2]]
    maps = np.where(hidden, hp.UNSEEN, values)
    expected, smoothed = healpy.map2alm(maps), healpy.smoothing(maps, 0.3)
    last = REAL_MASKED[kind](values[2], hidden[2])
    for form in (REAL_MASKED[kind](values, hidden), *(make([*values[:2], last]) for make in CONTAINERS.values())):
        assert_close(hp.map2alm(form), expected)
        result = hp.smoothing(form, 0.3)
        assert np.array_equal(result.mask, hidden)
        assert np.array_equal(result.data == hp.UNSEEN, hidden)
        assert_close(result.data[~hidden], smoothed[~hidden])


def test_wmap_gives_healpys_spectra(device, data_folder):
    maps = healpy.read_map(data_folder / "wmap_w_masked.fits", field=(0, 1, 2))
    assert np.count_nonzero(healpy.mask_bad(maps[0])) == 4686
    for actual, expected in zip(hp.anafast(maps, lmax=64), healpy.anafast(maps, lmax=64), strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize(
    ("spectra", "new", "by_diagonal"),
    [
        ([4], False, [4]),
        ([4, 1, 2], False, [4, 2, 1]),
        ([4, 1, 2, 3], False, [4, 2, 3, 1, 0, 0]),
        ([4, 2, 3, 1], True, [4, 2, 3, 1, 0, 0]),
        ([4, 1, -1, 2, 0.5, 3], False, [4, 2, 3, 1, 0.5, -1]),
        ([4, 2, 3, 1, 1, 0.5, None, -1, None, 0.7], True, [4, 2, 3, 1, 1, 0.5, 0, -1, 0, 0.7]),
    ],
)
@pytest.mark.parametrize("lowest", [0, 2])
def test_synalm_has_the_given_covariance(device, spectra, new, by_diagonal, lowest):
    l = np.arange(401)
    np.random.seed(1)  # noqa: NPY002
    alms = hp.synalm([None if value is None else value * (l >= lowest) for value in spectra], new=new)
    measured = np.average(healpy.alm2cl(alms), weights=2 * l + 1, axis=-1)
    assert np.abs(measured - by_diagonal).max() < 5 * 4 * np.sqrt(2) / 401  # 5 sigma of the largest
    assert alms[:, 0].all() == (lowest == 0)


def test_synfast_repeats_with_numpys_seed(device):
    def draw(seed):
        np.random.seed(seed)  # noqa: NPY002
        return hp.synfast(np.ones((4, 40)), 4, alm=True, fwhm=0.3, new=True)

    maps, alms = draw(1)
    assert_close(maps, healpy.alm2map(alms, 4, lmax=11))
    assert np.array_equal(maps, draw(1)[0])
    assert not np.array_equal(maps, draw(2)[0])
    with pytest.warns(RuntimeWarning, match="l = 1"):
        assert hp.synalm([1, -1, 1])[1] == 0


@pytest.mark.parametrize("sizes", [(4, 9, 9), (9, 4, 4), (None, 4, 9), (0, 4, 9), (20, 4, 4), (0, 4, 20)])
def test_spectra_of_unequal_length(rng, sizes):
    cls = [None if size is None else (1 + rng.random(size)) * (index != 1) for index, size in enumerate(sizes)]
    assert np.array_equal(hp.synalm(cls) == 0, healpy.synalm(cls) == 0)
    (maps, alms), (_, expected) = (module.synfast(cls, 4, alm=True, pol=False) for module in (hp, healpy))
    assert np.array_equal(alms == 0, expected == 0)
    assert_close(maps, healpy.alm2map(alms, 4, pol=False))


def test_synfast_with_few_orders():
    maps, alms = hp.synfast(np.ones((4, 9)) * [[1], [1], [1], [0]], 4, 8, 2.5, alm=True, fwhm=0.2, new=True)
    assert alms.shape == (3, 24)
    assert_close(maps, healpy.alm2map(alms, 4, 8, 2))


def test_sets_of_different_lmax_under_a_beam(device, rng):
    alms = [random_alm(rng, lmax) for lmax in (5, 8)]
    expected = [healpy.smoothalm(alm, 0.3, inplace=False) for alm in alms]
    results = hp.smoothalm(alms, 0.3, pol=False, inplace=False)
    assert_close(hp.alm2map(alms, 4, fwhm=0.3, pol=False, inplace=True), healpy.alm2map(expected, 4, pol=False))
    assert_close([np.concatenate(results), np.concatenate(alms)], [np.concatenate(expected)] * 2)


def test_complex_beam_window(device, rng):
    check("smoothing", normal(rng, (3, 192)), beam_window=normal(rng, 9, True))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (RuntimeError, "both set", lambda: hp.anafast(np.ones(48), use_weights=True, use_pixel_weights=True)),
        (ValueError, "map2", lambda: hp.anafast(np.ones(48), np.ones((3, 48)))),
        (ValueError, "6 coefficients", lambda: hp.resize_alm(np.ones(6), 3, 3, 2, 2)),
        (TypeError, "47 pixels", lambda: hp.map2alm(np.ones(47))),
        (ValueError, "pol=False", lambda: hp.map2alm(np.ones((2, 48)))),
        (ValueError, "differ in size", lambda: hp.map2alm([np.ones(48), np.ones(12)])),
        (ValueError, "7 coefficients", lambda: hp.alm2map(np.ones(7), 2)),
        (ValueError, "two arrays", lambda: hp.map2alm_spin(np.ones(48), 1)),
        (TypeError, "5 spectra", lambda: hp.synalm(np.ones((5, 3)))),
        (TypeError, "imaginary parts", lambda: hp.map2alm(np.full(48, 1j))),
        (TypeError, "fwhm = .* without a unit", lambda: hp.gauss_beam(5 * u.arcmin)),
        (TypeError, "one real number", lambda: hp.gauss_beam(np.ones((2, 1)))),
        (TypeError, "sigma = .* one real number", lambda: hp.smoothing(np.ones(48), sigma=np.complex128(1j))),
        (TypeError, "lmax = '4'", lambda: hp.map2alm(np.ones(48), "4")),
        (ValueError, "lmax is masked", lambda: hp.map2alm(np.ones(48), np.ma.masked_array([4], True))),
        (ValueError, "gal_cut = nan", lambda: hp.map2alm(np.ones(48), gal_cut=np.nan)),
        (TypeError, "nside = 2.5", lambda: hp.alm2map(np.ones(3), 2.5)),
        (TypeError, r"fl holds an array of shape \(\)", lambda: hp.almxfl(np.ones(3), 2)),
        (TypeError, "alm is empty", lambda: hp.almxfl([], [1])),
        (TypeError, "0 pixels", lambda: hp.map2alm([])),
        (TypeError, "maps must be an array of numbers", lambda: hp.map2alm([np.ones(48), None, None])),
        (ValueError, "differ in size", lambda: hp.alm2map([np.ones(6), np.ones(6), np.ones(10)], 2)),
        (ValueError, "lmax must be given", lambda: hp.synalm([[], [], []])),
        (ValueError, "not finite at l = 1", lambda: hp.synalm([1, np.nan])),
    ],
)
def test_refusals_name_the_cause_or_the_alternative(error, message, call):
    with pytest.raises(error, match=message):
        call()
