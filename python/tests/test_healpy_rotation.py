"""healfft.healpy.rotate_alm, and healpy's Rotator under install()."""

import healpy
import healpy_forms
import numpy as np
import pytest
from astropy import units
from support import assert_close, gpu_library, random_alm

import healfft
import healfft.healpy as hp

ANGLES = 0.4, 2.1, -5.0
WRITABLE = {
    name: form
    for name, form in (healpy_forms.ARRAYS | healpy_forms.COPIED_BY_HEALPY).items()
    if name not in ("list", "tuple", "objects")
}


def rotated(module, alm, *arguments, **options):
    alm = [row.copy() for row in alm] if isinstance(alm, list) else alm.copy()
    assert module.rotate_alm(alm, *arguments, **options) is None
    return alm


def matrix_of(psi, theta, phi):
    def about_z(angle):
        return np.array([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])

    return about_z(phi) @ about_z(theta)[[1, 2, 0]][:, [1, 2, 0]] @ about_z(psi)


@pytest.mark.parametrize(("lmax", "axes"), [(0, ()), (1, (2,)), (37, ()), (20, (3,)), (200, (1,))])
def test_angles(device, rng, lmax, axes):
    alm = random_alm(rng, lmax, axes=axes)
    for angles in (), (0.3,), (0, np.pi), rng.uniform(-6, 6, 3):
        assert_close(rotated(hp, alm, *angles), rotated(healpy, alm, *angles))
    assert_close(rotated(hp, alm, *ANGLES, lmax=lmax, mmax=lmax), rotated(healpy, alm, *ANGLES))


def test_a_matrix_replaces_the_angles(device, rng):
    alm = random_alm(rng, 20)
    for matrix in healpy.Rotator(coord="GC").mat, matrix_of(*ANGLES), np.eye(3), np.diag([-1.0, 1, -1]):
        assert_close(rotated(hp, alm, *ANGLES, matrix), rotated(healpy, alm, *ANGLES, matrix))
    for convert, tolerance in (np.ndarray.tolist, 1e-12), (np.float32, 2e-6):
        assert_close(rotated(hp, alm, matrix=convert(matrix_of(*ANGLES))), rotated(healpy, alm, *ANGLES), tolerance)


@pytest.mark.parametrize("theta", [0, 1e-15, 1e-11, 1e-7, np.pi - 1e-7, np.pi - 1e-13, np.pi])
def test_a_matrix_keeps_its_digits_near_a_pole(rng, theta):
    """healpy loses up to half of them."""
    alm, other = random_alm(rng, 20), matrix_of(*ANGLES)
    rounded = matrix_of(0.3, theta, 1.9) @ other @ other.T
    assert_close(rotated(hp, alm, matrix=rounded), rotated(healpy, alm, 0.3, theta, 1.9))


@pytest.mark.parametrize("form", WRITABLE)
def test_any_complex_array_is_written(device, rng, form):
    alm = random_alm(rng, 9, axes=(2,))
    expected, tolerance = rotated(healpy, alm, *ANGLES), 1e-7 if "single" in form else 1e-12
    whole, rows = WRITABLE[form](alm.copy()), tuple(WRITABLE[form](row.copy()) for row in alm)
    for given in whole, rows:
        hp.rotate_alm(given, *ANGLES)
        assert_close([np.asarray(row) for row in given], expected, tolerance)


def test_sets_of_different_sizes(device, rng):
    """healpy takes the first one's lmax for all."""
    sets = [random_alm(rng, lmax) for lmax in (7, 3, 12)]
    for ours, alm in zip(rotated(hp, sets, *ANGLES), sets, strict=True):
        assert_close(ours, rotated(healpy, alm, *ANGLES))


def test_masked_values_and_imaginary_parts_at_m_0_are_zero(device, rng):
    alm, mask = random_alm(rng, 5), np.arange(21) % 4 == 1
    expected, given = rotated(healpy, alm * ~mask, *ANGLES), np.ma.array(alm + 1j * (np.arange(21) < 6), mask=mask)
    hp.rotate_alm(given, *ANGLES)
    assert_close(given.data, expected)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_are_written(rng, library):
    module = gpu_library(library, lambda module: module.cuda.is_available())
    convert = module.asarray if library == "cupy" else lambda array: module.tensor(array, device="cuda")
    alm = random_alm(rng, 30, axes=(2,))
    expected = rotated(healpy, alm, *ANGLES)
    for given, tolerance in [
        (convert(alm), 1e-12),
        (convert(alm.T.copy()).T, 1e-12),
        ([convert(alm[0]), alm[1].copy()], 1e-12),
        (convert(alm.astype(np.complex64)), 1e-7),
    ]:
        hp.rotate_alm(given, *ANGLES)
        assert_close([row.tolist() for row in given], expected, tolerance)


@pytest.mark.parametrize(
    ("other", "options", "error", "message"),
    [
        (np.ones(6), {}, TypeError, "complex type"),
        ([1j] * 6, {}, TypeError, "complex type"),
        (healpy_forms.read_only(np.ones(6, complex)), {}, ValueError, "read-only"),
        (np.ones(7, complex), {}, ValueError, "7 coefficients"),
        (np.ones(9, complex), {"mmax": 2}, ValueError, "mmax = 2 is below lmax = 3"),
        (np.ones(6, complex), {"lmax": 3}, ValueError, "does not fit lmax = 3"),
        (np.ones(6, complex), {"phi": np.nan}, ValueError, "phi = nan"),
        (np.ones(6, complex), {"phi": 3 * units.deg}, TypeError, "without a unit"),
        (np.ones(6, complex), {"matrix": np.eye(2)}, ValueError, r"matrix has shape \(2, 2\)"),
        (np.ones(6, complex), {"matrix": np.full((3, 3), np.nan)}, ValueError, "matrix is not finite"),
        (np.ones(6, complex), {"matrix": 2 * np.eye(3)}, ValueError, "not a rotation"),
        (np.ones(6, complex), {"matrix": -np.eye(3)}, ValueError, "not a rotation"),
    ],
)
def test_a_bad_call_is_named_and_writes_nothing(device, other, options, error, message):
    first = np.ones(6, complex)
    with pytest.raises(error, match=message):
        hp.rotate_alm([first, other], theta=1, **options)
    assert (first == 1).all()


@pytest.mark.versions
def test_a_rotator_is_served_under_install(device, rng):
    alm, rotator = random_alm(rng, 25, axes=(3,)), healpy.Rotator(rot=(10, 20, 30), coord="EG")
    expected, (strided, theirs) = rotator.rotate_alm(alm), (np.asfortranarray(alm) for _ in range(2))
    rotator.rotate_alm(theirs, inplace=True)
    with healfft.install(all_sizes=True) as installation:
        assert_close(rotator.rotate_alm(alm), expected)
        assert_close(rotator.get_inverse().rotate_alm(expected), alm)
        rotator.rotate_alm(strided, inplace=True)
    assert_close(strided, theirs)
    assert installation.calls == {"healpy.rotate_alm": {"cpu" if device == "cpu" else "cuda:0": 2}}


def with_imaginary_zero_order(alm):
    return alm + 1j * (np.arange(len(alm)) < 3)


# Each makes the arguments of rotate_alm from a set.
QUIRKS = {
    "a rough matrix": lambda alm: {"alm": alm, "matrix": matrix_of(*ANGLES).round(3)},
    "a matrix of floats": lambda alm: {"alm": alm, "matrix": np.float32(matrix_of(*ANGLES))},
    "imaginary parts at m = 0": lambda alm: {"alm": with_imaginary_zero_order(alm)},
    "a set twice": lambda alm: {"alm": [alm, alm]},
    "read-only": lambda alm: {"alm": healpy_forms.read_only(alm)},
    "a mask": lambda alm: {"alm": np.ma.array(alm, mask=alm.real > 1)},
}


@pytest.mark.versions
@pytest.mark.parametrize("quirk", QUIRKS)
def test_under_install_healpy_gets_what_healfft_would_turn_otherwise(rng, quirk):
    alm = random_alm(rng, 8)
    ours, theirs = (QUIRKS[quirk](alm.copy()) for _ in range(2))
    healpy.rotate_alm(theta=1, **theirs)
    with healfft.install(all_sizes=True) as installation:
        healpy.rotate_alm(theta=1, **ours)
    assert_close(ours["alm"], theirs["alm"])
    assert installation.passed_on.keys() == {"healpy.rotate_alm"}


def test_each_degree_keeps_its_own_digits(device, rng):
    l = healfft.alm_labels(128).l
    alm = healpy.almxfl(random_alm(rng, 128), healpy.gauss_beam(np.radians(10), 128)) * (l != 7)
    alm[20] = np.nan
    expected = rotated(healpy, alm, *ANGLES)
    with healfft.install(all_sizes=True) as installation:
        actual = rotated(healpy, alm, *ANGLES)
    assert "healpy.rotate_alm" in installation.calls
    assert np.array_equal(np.isnan(actual), l == 20)
    assert not actual[l == 7].any()
    for degree in {*l} - {7, 20}:
        assert_close(actual[l == degree], expected[l == degree], 1e-11)
