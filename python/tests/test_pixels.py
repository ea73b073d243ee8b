"""healfft's own pixel functions, for NumPy and CuPy, against healpy."""

import healpy
import numpy as np
import pytest
from astropy import units
from support import assert_close, gpu_library, normal, random_positions

import healfft

NSIDE, NPIX = 8, 768


@pytest.fixture(params=["cpu", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "cupy"))])
def run(request):
    """Calls a function with NumPy arrays on one back end, or with their copies in CuPy."""
    cupy = gpu_library("cupy", lambda module: module.cuda.is_available()) if request.param == "cupy" else None

    def call(function, x, *arguments, **options):
        if cupy is None:
            return function(x, *arguments, **options)
        result = function(cupy.asarray(x), *arguments, **options)
        assert isinstance(result, cupy.ndarray)
        return result.get()

    healfft.set_default_device("cpu" if request.param == "cpu" else "cuda")
    yield call
    healfft.set_default_device(None)


@pytest.mark.parametrize("ordering", ["ring", "nested"])
def test_pixels_and_their_centres(run, rng, ordering):
    at, nest = random_positions(rng, 5, 300), ordering == "nested"
    theta, phi = np.moveaxis(at, -1, 0)
    pixels = healpy.ang2pix(2048, theta, phi, nest)
    forms = {
        "theta_phi": (at, healpy.pix2ang(2048, pixels, nest)),
        "lon_lat": (np.degrees(np.stack([phi, np.pi / 2 - theta], -1)), healpy.pix2ang(2048, pixels, nest, True)),
        "vector": (
            3 * healpy.ang2vec(theta.ravel(), phi.ravel()).reshape(5, -1, 3),
            healpy.pix2vec(2048, pixels, nest),
        ),
    }
    for coordinates, (positions, centres) in forms.items():
        options = {"coordinates": coordinates, "ordering": ordering}
        assert np.array_equal(run(healfft.find_pixels, positions, 2048, **options), pixels)
        assert_close(run(healfft.pixel_positions, pixels, 2048, **options), np.stack(centres, -1), 1e-15)


def test_interpolation_its_adjoint_and_binning(run, rng):
    maps, at, values = normal(rng, (2, NPIX)), random_positions(rng, 4000), normal(rng, (2, 4000))
    neighbours, weights = healpy.get_interp_weights(NSIDE, *at.T)
    assert_close(run(healfft.interpolate, maps, at, NSIDE), healpy.get_interp_val(maps, *at.T))
    spread = [np.bincount(neighbours.ravel(), (weights * row).ravel(), NPIX) for row in values]
    assert_close(run(healfft.interpolate_adjoint, values, at, NSIDE), spread)
    pixels = healpy.ang2pix(NSIDE, *at.T)
    assert np.array_equal(run(healfft.interpolate, maps, at, NSIDE, method="nearest"), maps[:, pixels])
    binned = run(healfft.bin_points, values, at, NSIDE)
    assert_close(binned, [np.bincount(pixels, row, NPIX) for row in values])
    assert np.array_equal(run(healfft.bin_points, values, pixels, NSIDE, coordinates="pixel"), binned)


def test_resizing_rotating_and_dipoles(run, rng):
    maps, rotator = normal(rng, (3, NPIX)), healpy.Rotator(rot=[20, -50, 110])
    assert_close(run(healfft.rotate_map, maps, rotator.mat, NSIDE, field="tqu"), rotator.rotate_map_pixel(maps), 1e-11)
    maps[rng.random(maps.shape) < 0.3] = healfft.UNSEEN
    for nside, missing in ((2, "skipped"), (4, "spreads"), (32, "skipped")):
        expected = healpy.ud_grade(maps, nside, missing == "spreads", order_out="NESTED")
        resized = run(healfft.resize_map, maps, NSIDE, nside, new_ordering="nested", missing=missing)
        np.testing.assert_allclose(resized, expected, rtol=1e-14, atol=1e-15)
    rests, monopoles, dipoles = zip(*(healpy.remove_dipole(m, gal_cut=20, fitval=True) for m in maps), strict=True)
    assert_close(run(healfft.fit_dipole, maps, NSIDE, cut=np.radians(20)), np.column_stack([monopoles, dipoles]))
    rest = run(healfft.remove_dipole, maps, NSIDE, cut=np.radians(20))
    np.testing.assert_allclose(rest, [each.data for each in rests], rtol=0, atol=1e-13)


def test_a_bad_point_is_named_or_marked(run, rng):
    at = random_positions(rng, 50)
    at[[17, 40], 0] = 3.2
    with pytest.raises(ValueError, match="point 17"):
        run(healfft.find_pixels, at, NSIDE)
    with pytest.raises(ValueError, match="point 17"):
        run(healfft.interpolate, np.ones(NPIX), at, NSIDE)
    with pytest.raises(ValueError, match="point 1 "):
        run(healfft.pixel_positions, np.array([0, NPIX, -1]), NSIDE)
    assert np.flatnonzero(run(healfft.find_pixels, at, NSIDE, check=False) < 0).tolist() == [17, 40]


def test_arrays_as_users_hold_them(rng):
    maps, at = normal(rng, NPIX), random_positions(rng, 9)
    expected = healfft.interpolate(maps, at, NSIDE)
    assert np.array_equal(healfft.interpolate(maps.astype(">f8"), np.asfortranarray(at), NSIDE), expected)
    assert np.array_equal(healfft.interpolate(maps.tolist(), at * units.rad, NSIDE), expected)
    with pytest.raises(TypeError, match="must be in degrees"):
        healfft.find_pixels(at * units.rad, NSIDE, coordinates="lon_lat")
    with pytest.raises(TypeError, match="masked values"):
        healfft.interpolate(np.ma.masked_less(maps, 0), at, NSIDE)


@pytest.mark.parametrize("nside", [2, 16, 128])
def test_pixel_windows_match_healpixs_tables(data_folder, nside):
    expected = healpy.pixwin(nside, pol=True, lmax=4 * nside, datapath=data_folder / "healpix")
    np.testing.assert_allclose(healfft.pixel_window(nside, 4 * nside), expected, rtol=0, atol=1e-8)


def test_a_pixel_window_needs_no_table():
    """At low l it is that of a flat square pixel, to a part of the pixels' distortion."""
    temperature, polarisation = healfft.pixel_window(1000, 100)
    l, area = np.arange(101), 4 * np.pi / 12e6
    np.testing.assert_allclose(1 - temperature, l * (l + 1) * area / 24, rtol=0.1, atol=1e-13)
    assert polarisation[:3].tolist() == [0, 0, pytest.approx(1)]
    with pytest.raises(ValueError, match="lmax = -1"):
        healfft.pixel_window(4, -1)
