"""healpy's pixel functions, against healpy itself."""

import pickle
import subprocess
import sys

import healpy
import numpy as np
import pytest
from astropy import units
from astropy.table import Column
from support import gpu_library

import healfft
import healfft.healpy as hp
from healfft.healpy._delegation import SERVED, SMALLEST_SERVED

NSIDE, NPIX = 8, 768
ROTATORS = {
    "galactic": {"coord": "GC"},
    "euler": {"rot": [20, -50, 110], "eulertype": "X"},
    "both_inverted": {"rot": [3, 80], "coord": "EG", "inv": True},
}


def assert_same(actual, expected, tolerance=0.0):
    """In type, shape, mask and value."""
    assert type(actual) is type(expected)
    if isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, tolerance)
        return
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if np.ma.isMaskedArray(expected):
        assert np.array_equal(actual.mask, expected.mask)
        assert actual.fill_value == expected.fill_value
    actual, expected = np.asarray(actual), np.asarray(expected)
    if tolerance:
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


def compare(name, *arguments, tolerance=0.0, **options):
    """At any size, and without falling back on healpy."""
    with np.errstate(invalid="ignore"):
        expected = getattr(healpy, name)(*arguments, **options)
    assert_same(SERVED[name].function(*arguments, **options), expected, tolerance)


@pytest.fixture(params=["as_usual", "through_library_memory"])
def anywhere(request, device):
    if request.param == "through_library_memory":
        if device == "cuda":
            pytest.skip("that is the usual way there")
        request.getfixturevalue(request.param)
    return device


def angles(rng, *shape):
    return np.arccos(rng.uniform(-1, 1, shape)), rng.uniform(-7, 14, shape)


def sky(rng, *shape, dtype=float, unseen=0.0):
    maps = rng.normal(size=(*shape, NPIX)) + healpy.pix2vec(NSIDE, np.arange(NPIX))[0] + 3
    return np.where(rng.random(maps.shape) < unseen, healpy.UNSEEN, maps).astype(dtype)


@pytest.mark.parametrize(
    ("nside", "nest"), [(1, False), (6, False), (60, False), (64, True), (2048, False), (32768, True)]
)
def test_pixels_equal_healpys_on_a_lattice_of_quarter_degrees(device, nside, nest):
    lon, lat = np.arange(-90, 361, 0.25), np.arange(-90, 90.25, 0.25)[:, None]
    compare("ang2pix", nside, lon, lat, nest, lonlat=True)
    compare("ang2pix", nside, lon[::7].astype("f4"), lat.astype("f4"), nest, lonlat=True)
    theta, phi = np.broadcast_arrays(np.radians(90 - lat), np.radians(lon[::3]))
    compare("ang2pix", nside, theta, phi, nest)
    compare("vec2pix", nside, *healpy.ang2vec(theta.ravel(), phi.ravel()).T, nest)


@pytest.mark.parametrize(("nside", "nest"), [(1, True), (12, False), (64, True), (32768, False), (32768, True)])
def test_centres_have_healpys_bits(device, rng, nside, nest):
    ends = np.arange(min(12 * nside**2, 3000))
    pixels = np.r_[ends, 12 * nside**2 - 1 - ends, rng.integers(0, 12 * nside**2, 50_000)]
    for lonlat in (False, True):
        compare("pix2ang", nside, pixels, nest, lonlat)
    compare("pix2vec", nside, pixels, nest, tolerance=3e-16 if device == "cuda" else 0)


@pytest.mark.parametrize("nside", [3, 5, 8, 50, 64])
def test_corners_go_to_healpys_pixels(device, nside):
    """A GPU rounds its sines correctly, which the C library fails to do for one argument in 700."""
    for nest in {False, nside in (8, 64)}:
        for kind in ("ang", "vec"):
            corners = getattr(healpy, f"pix2{kind}")(nside, np.arange(12 * nside**2))
            ours, theirs = (
                f(2 * nside, *corners, nest) for f in (SERVED[f"{kind}2pix"].function, getattr(healpy, f"{kind}2pix"))
            )
            assert (ours != theirs).mean() <= (1 / 700 if device == "cuda" else 0)


POINT_FORMS = {
    "numbers": lambda theta, phi: (0.3, 2),
    "one_number": lambda theta, phi: (np.float64(1), phi),
    "lists": lambda theta, phi: (theta.tolist(), tuple(phi[0])),
    "floats": lambda theta, phi: (theta.astype("f4"), phi.astype("f4")),
    "table": lambda theta, phi: (np.stack([theta, phi], -1).astype(">f8")[..., 0], phi[::-1, ::-1]),
    "transposed": lambda theta, phi: (theta.T, phi.T),
    "outer": lambda theta, phi: (theta[:, :1, None], phi[0]),
    "integers": lambda theta, phi: (theta.astype("i4"), phi.astype("i8")),
    "empty": lambda theta, phi: (theta[:0], phi[:0]),
}


@pytest.mark.parametrize("form", POINT_FORMS)
def test_points_keep_healpys_types_and_broadcasting(anywhere, rng, form):
    theta, phi = POINT_FORMS[form](*angles(rng, 5, 7))
    compare("ang2pix", NSIDE, theta, phi)
    compare("ang2pix", np.int32(NSIDE), phi, theta, nest=True, lonlat=True)
    compare("vec2pix", NSIDE, theta, phi, -1)
    for maps in (sky(rng), sky(rng, 1, dtype=">f4"), list(sky(rng, 2)), sky(rng, 3) * 1j, np.arange(NPIX)):
        compare("get_interp_val", maps, theta, phi, tolerance=1e-12)
    compare("get_interp_val", sky(rng), phi, theta, nest=True, lonlat=True, tolerance=1e-12)


@pytest.mark.parametrize(
    "pixels", [5, [[1, 2], [3, 767]], np.arange(700, 0, -3, ">i2"), np.arange(6, dtype="u4")[:, None]]
)
def test_pixel_numbers_keep_healpys_types(anywhere, pixels):
    compare("pix2ang", NSIDE, pixels)
    compare("pix2vec", NSIDE, pixels, nest=True, tolerance=3e-16)


MAP_FORMS = {
    "double": lambda rng: sky(rng, unseen=0.3),
    "float": lambda rng: sky(rng, dtype="f4", unseen=0.3),
    "big_endian": lambda rng: sky(rng, dtype=">f4", unseen=0.3),
    "column": lambda rng: np.stack([sky(rng, unseen=0.8)] * 2, -1)[:, 1],
    "not_finite": lambda rng: np.choose(rng.integers(0, 12, NPIX).clip(0, 2), [np.nan, np.inf, sky(rng, unseen=0.5)]),
    "masked": lambda rng: healpy.ma(sky(rng, unseen=0.5)),
    "masked_nowhere": lambda rng: healpy.ma(sky(rng, dtype="f4")),
    "other_fill": lambda rng: np.ma.masked_array(sky(rng), rng.random(NPIX) < 0.3, fill_value=2),
    "rows": lambda rng: sky(rng, 3, unseen=0.3),
    "list": lambda rng: list(sky(rng, 2, dtype="f4", unseen=0.3)),
    "masked_rows": lambda rng: healpy.ma(sky(rng, 2, unseen=0.5)),
}


@pytest.mark.parametrize("form", MAP_FORMS)
def test_reorder_and_ud_grade(anywhere, rng, form):
    maps = MAP_FORMS[form](rng)
    tolerance = 1e-6 if np.asarray(maps).itemsize == 4 else 1e-14
    compare("reorder", maps, r2n=True)
    compare("reorder", maps, "nested", "Ring")
    for nside in (1, 4, 8, 32):
        compare("ud_grade", maps, nside, tolerance=tolerance)
        compare("ud_grade", maps, nside, True, "NESTED", "RING", tolerance=tolerance)
        compare("ud_grade", maps, nside, order_out="nest", power=-2, dtype=float, tolerance=tolerance)
        compare("ud_grade", maps, nside, dtype="f4", tolerance=1e-6)


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "i4", "u4", "c8", "c16"])
def test_reorder_keeps_other_types(anywhere, rng, dtype):
    compare("reorder", (rng.integers(0, 2**32, NPIX) * (rng.random(NPIX) < 0.7)).astype(dtype), n2r=True)


@pytest.mark.parametrize("options", [{}, {"nest": True, "gal_cut": 30}, {"bad": 2.0, "gal_cut": 12.5}], ids=str)
@pytest.mark.parametrize("form", [form for form in MAP_FORMS if "rows" not in form and form != "list"])
def test_monopole_and_dipole(anywhere, rng, form, options):
    m = MAP_FORMS[form](rng)
    if "bad" in options:
        m = np.where(healpy.mask_bad(m), options["bad"], m).astype(m.dtype)
    tolerance = 2e-6 if m.itemsize == 4 else 1e-13
    for name in ("monopole", "dipole"):
        compare(f"fit_{name}", m, **options, tolerance=tolerance)
        compare(f"remove_{name}", m, **options, tolerance=tolerance)
        compare(f"remove_{name}", m, **options, fitval=True, tolerance=tolerance)


@pytest.mark.parametrize("name", ["remove_monopole", "remove_dipole"])
@pytest.mark.parametrize("dtype", ["f8", ">f4"])
def test_without_copy_the_map_is_written(anywhere, rng, name, dtype):
    ours, theirs = (table[:, 0] for table in np.stack([sky(rng, 2, dtype=dtype, unseen=0.2).T] * 2).astype(dtype))
    results = SERVED[name].function(ours, copy=False), getattr(healpy, name)(theirs, copy=False)
    assert_same((results[0], ours), (results[1], theirs), 2e-6 if dtype == ">f4" else 1e-13)
    assert np.shares_memory(results[0], ours) == np.shares_memory(results[1], theirs)


@pytest.mark.parametrize("rotation", ROTATORS)
@pytest.mark.parametrize("rows", [(), (1,), (2,), (3,), (5,)])
def test_rotate_map_pixel(anywhere, rng, rotation, rows):
    rotator = healpy.Rotator(**ROTATORS[rotation])
    tolerance = 1e-11
    for maps in (sky(rng, *rows), sky(rng, *rows, dtype=">f4"), sky(rng, *rows) > 3):
        assert_same(
            SERVED["Rotator.rotate_map_pixel"].function(rotator, maps), rotator.rotate_map_pixel(maps), tolerance
        )


def test_the_rotator_and_what_is_made_of_it_use_healfft():
    rotator = hp.Rotator(coord="GC")
    for made in (rotator, rotator.get_inverse(), rotator * rotator, pickle.loads(pickle.dumps(rotator))):
        assert type(made) is hp.Rotator is hp.rotator.Rotator
    assert isinstance(healpy.Rotator(), hp.Rotator)
    assert np.array_equal((rotator * rotator).mat, (healpy.Rotator(coord="GC") * healpy.Rotator(coord="GC")).mat)


def large_calls(rng):
    """For each function, a call just large enough to be served, and its tolerance."""
    (theta, phi), m = angles(rng, SMALLEST_SERVED), rng.normal(size=12 * 128**2)
    fits = {f"{verb}_{name}": (m,) for verb in ("fit", "remove") for name in ("monopole", "dipole")}
    return fits | {
        "ang2pix": (128, theta, phi),
        "vec2pix": (128, theta, phi, phi),
        "pix2ang": (128, np.arange(SMALLEST_SERVED)),
        "pix2vec": (128, np.arange(SMALLEST_SERVED)),
        "get_interp_val": (m, theta, phi),
        "ud_grade": (m[:48], 128),
        "reorder": (m, "RING", "NESTED"),
    }


@pytest.mark.versions
def test_large_calls_are_served_under_either_name_and_small_ones_are_not(device, rng, monkeypatch):
    calls, rotator, maps = large_calls(rng), healpy.Rotator(rot=[10, 20, 30]), rng.normal(size=(3, 12 * 64**2))
    expected = {name: getattr(healpy, name)(*arguments) for name, arguments in calls.items()}
    rotated = rotator.rotate_map_pixel(maps)
    with healfft.install() as installation:
        for name, arguments in calls.items():
            assert_same(getattr(healpy.pixelfunc, name)(*arguments), expected[name], 1e-11)
        assert_same(rotator.rotate_map_pixel(maps), rotated, 1e-10)
        assert healpy.ang2pix(1, 0.1, 0.1) == 0
    places = dict.fromkeys(SERVED, healfft.default_device()) | dict.fromkeys(["ang2pix", "vec2pix", "pix2vec"], "cpu")
    assert installation.calls == {f"healpy.{name}": {place: 1} for name, place in places.items()}
    assert list(installation.passed_on) == ["healpy.ang2pix"]
    for name, arguments in calls.items():
        monkeypatch.setattr(healpy, name, lambda *_: "healpy's")
        assert_same(getattr(hp.pixelfunc, name)(*arguments), expected[name], 1e-11)
    assert hp.ang2pix(1, 0.1, 0.1) == hp.get_interp_val(np.ones(12 * 1024**2), *calls["ang2pix"][1:]) == "healpy's"


@pytest.mark.parametrize("nest", [False, True])
def test_under_install_every_corner_goes_to_healpys_pixel(device, nest):
    def at_twice_the_nside():
        centres = np.arange(12 * 256**2)
        angles, vectors = healpy.pix2ang(256, centres), healpy.pix2vec(256, centres)
        return healpy.ang2pix(512, *angles, nest), healpy.vec2pix(512, *vectors, nest), *angles, *vectors

    expected = at_twice_the_nside()
    with healfft.install() as installation:
        assert np.array_equal(at_twice_the_nside(), expected)
    assert len(installation.calls) == 4


@pytest.mark.versions
def test_what_only_healpy_can_do_goes_to_it(rng):
    (theta, phi), m = angles(rng, SMALLEST_SERVED), rng.normal(size=12 * 128**2)
    calls = [
        ("ang2pix", 2**20, theta, phi),
        ("ang2pix", np.full(len(phi), 4), theta, phi),
        ("ang2pix", 4, np.ma.masked_less(theta, 1), phi),
        ("ang2pix", 4, Column(theta), Column(phi)),
        ("ang2pix", 4, phi.astype("f4"), theta, False, True),
        ("get_interp_val", healpy.ma(np.where(m > 2, healpy.UNSEEN, m)), theta, phi),
        ("get_interp_val", m * units.K, theta, phi),
        ("ud_grade", m > 0, 16),
        ("ud_grade", (9 * m).astype(int), 16),
        ("reorder", (1e18 * m).astype(int), "RING", "NEST"),
        ("reorder", m, "RING", "RING"),
    ]
    for name, *arguments in calls:
        expected = getattr(healpy, name)(*arguments)
        assert_same(getattr(hp, name)(*arguments), expected)
        with healfft.install(all_sizes=True) as installation:
            assert_same(getattr(healpy, name)(*arguments), expected)
        assert f"healpy.{name}" in installation.passed_on


def test_a_bad_point_is_named_and_under_install_is_healpys_to_judge(device, rng):
    (theta, phi), pixels = angles(rng, SMALLEST_SERVED), np.zeros(SMALLEST_SERVED, int)
    theta[[700, 9000]], pixels[[41, 9000]] = 4, 12
    with pytest.raises(ValueError, match="index 700"):
        hp.ang2pix(1, theta, phi)
    with pytest.raises(ValueError, match="index 700"):
        hp.get_interp_val(np.ones(12), theta, phi)
    with pytest.raises(ValueError, match="index 41"):
        hp.pix2vec(1, pixels)
    with healfft.install(), pytest.raises(ValueError, match="THETA is out of range"):
        healpy.ang2pix(1, theta, phi)


def test_they_need_no_healpy():
    script = """
import sys; sys.modules["healpy"] = None
import numpy as np, healfft.healpy as hp
print(hp.ang2pix(2, *hp.pix2ang(2, 17)), hp.ud_grade(np.arange(48.0), 1, order_in="NESTED")[1])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "17 5.5\n"


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_stay_there(rng, library):
    xp = gpu_library(library, lambda module: module.cuda.is_available())
    upload = xp.asarray if library == "cupy" else lambda array: xp.tensor(array, device="cuda")

    def download(result):
        if isinstance(result, tuple | list):
            return np.hstack([download(part) for part in result])
        assert hasattr(result, "__cuda_array_interface__")
        return np.ravel(result.tolist())

    def flat(result):
        return np.hstack([flat(part) for part in result]) if isinstance(result, tuple | list) else np.ravel(result)

    for name, arguments in (large_calls(rng) | {"ang2pix": (8, 1.0, np.linspace(0, 6, 9))}).items():
        on_gpu = [upload(each) if isinstance(each, np.ndarray) else each for each in arguments]
        expected = flat(getattr(healpy, name)(*arguments))
        np.testing.assert_allclose(download(getattr(hp, name)(*on_gpu)), expected, rtol=0, atol=1e-11)
    maps, rotator = sky(rng, 3), hp.Rotator(rot=[10, 20, 30])
    expected = flat(rotator.rotate_map_pixel(maps))
    np.testing.assert_allclose(download(rotator.rotate_map_pixel(upload(maps))), expected, rtol=0, atol=1e-11)
