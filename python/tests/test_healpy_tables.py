"""HEALPix's tables: where they are found, what they hold, and what is said when they are missing or damaged."""

import os
import re
import subprocess
import sys
import warnings
from pathlib import Path
from urllib.error import URLError

import healpy
import numpy as np
import pytest
from astropy.io import fits
from astropy.utils import data
from support import assert_close, normal, random_alm

import healfft
import healfft.healpy as hp
from healfft.healpy._tables import pixel_weights, pixel_window, ring_weights

WINDOW = "pixel_window_functions/pixel_window_n0004.fits"
PIXEL_WEIGHTS = "full_weights/healpix_full_weights_nside_0004.fits"
RING_WEIGHTS = "weight_ring_n00004.fits"
# At nside 4: each reader, its file, and the shape of that file's columns.
READERS = [
    (pixel_window, WINDOW, (2, 17)),
    (pixel_weights, PIXEL_WEIGHTS, (1, 16)),
    (ring_weights, RING_WEIGHTS, (1, 8)),
]


def write_table(path, columns):
    path.parent.mkdir(exist_ok=True)
    columns = [fits.Column(f"C{i}", "D", array=column) for i, column in enumerate(columns)]
    fits.BinTableHDU.from_columns(columns, fits.Header({"NSIDE": 4})).writeto(path, overwrite=True)


def output_of(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_suite_is_offline():
    assert data.conf.allow_internet is False
    assert output_of("from astropy.utils import data; print(data.conf.allow_internet)") == "False"


@pytest.mark.parametrize("nside", [2, 32, 512])
@pytest.mark.parametrize("lmax", [None, 0, 7, 10000])
@pytest.mark.parametrize("pol", [False, True])
def test_pixwin_is_healpys(healpix_tables, nside, lmax, pol):
    expected = healpy.pixwin(nside, pol, lmax)
    for datapath in (None, healpix_tables, str(healpix_tables)):
        actual = hp.pixwin(nside, pol, lmax, datapath)
        assert type(actual) is type(expected)
        assert np.array_equal(actual, expected)


def test_pixwin_returns_the_callers_own_arrays(healpix_tables):
    hp.pixwin(4)[:] = 0
    hp.pixwin(4, pol=True)[1][:] = 0
    assert np.array_equal(hp.pixwin(4, pol=True), healpy.pixwin(4, pol=True))


def test_the_window_is_the_one_that_alm2map_applies(healpix_tables, rng):
    alms, window = random_alm(rng, 15, axes=(3,)), pixel_window(4)
    assert window.shape == (2, 12)
    windowed = [healpy.almxfl(alm, window[row]) for alm, row in zip(alms, (0, 1, 1), strict=True)]
    assert_close(healpy.alm2map(windowed, 4), healpy.alm2map(alms, 4, pixwin=True))


@pytest.mark.parametrize("nside", [32, 256])
def test_pixel_weights_are_the_files(healpix_tables, nside):
    expected = fits.getdata(healpix_tables / f"full_weights/healpix_full_weights_nside_{nside:04d}.fits").field(0)
    assert np.array_equal(pixel_weights(nside), expected)
    assert np.array_equal(pixel_weights(nside, healpix_tables), expected)


def test_ring_weights_are_those_that_healpy_applies_to_t_q_and_u(tmp_path, rng):
    write_table(tmp_path / RING_WEIGHTS, normal(rng, (3, 8)))
    maps, ring = normal(rng, (3, 192)), healpy.pix2ring(4, np.arange(192))
    weights = 1 + ring_weights(4, tmp_path)[np.minimum(ring, 16 - ring) - 1]
    expected = healpy.map2alm(maps, iter=0, use_weights=True, datapath=str(tmp_path))
    assert_close(healpy.map2alm(maps * weights, iter=0), expected)


def test_cells_of_many_values_are_read_in_order():
    cells = fits.getdata(Path(healpy.sphtfunc.DATAPATH, "weight_ring_n01024.fits")).field(0)
    assert cells.shape == (2, 1024)
    assert np.array_equal(ring_weights(1024, healpy.sphtfunc.DATAPATH), np.concatenate(cells))


@pytest.mark.parametrize(("read", "name", "shape"), READERS)
def test_tables_are_native_contiguous_and_read_only(tmp_path, read, name, shape):
    write_table(tmp_path / name, np.ones(shape))
    table = read(4, tmp_path)
    assert table.dtype == np.float64
    assert table.flags.c_contiguous
    assert not table.flags.writeable


def test_a_table_is_kept_in_memory_until_its_file_changes(tmp_path):
    path = tmp_path / RING_WEIGHTS
    for value in (1, 2, 3):
        write_table(path, np.full((1, 8), value))
        assert ring_weights(4, tmp_path)[0] == value
    for value in (4, 5):
        write_table(path, np.full((1, 8), value))
        os.utime(path, (value, value))
        assert ring_weights(4, tmp_path)[0] == value
        assert np.shares_memory(ring_weights(4, tmp_path), ring_weights(4, tmp_path))


def test_healpys_folder_comes_before_the_cache(healpix_tables, tmp_path, monkeypatch):
    write_table(tmp_path / WINDOW, np.full((2, 17), 0.5))
    monkeypatch.setattr(healpy, "__file__", str(tmp_path / "__init__.py"))
    monkeypatch.setattr(healpy.__spec__, "origin", healpy.__file__)
    assert list(hp.pixwin(4)) == list(healpy.pixwin(4)) == [0.5] * 12


@pytest.mark.parametrize(
    ("read", "name", "kind", "healpys_call"),
    [
        (pixel_window, WINDOW, ValueError, lambda path: healpy.pixwin(4, datapath=path)),
        (pixel_weights, PIXEL_WEIGHTS, RuntimeError, lambda path: analyse(use_pixel_weights=True, datapath=path)),
        (ring_weights, RING_WEIGHTS, OSError, lambda path: analyse(use_weights=True, datapath=path)),
    ],
)
def test_a_table_missing_from_datapath_raises_healpys_type(healpix_tables, tmp_path, read, name, kind, healpys_call):
    with pytest.raises(kind):
        healpys_call(str(tmp_path))
    with pytest.raises(kind, match=re.escape(f"{tmp_path / name} is missing")):
        read(4, tmp_path)


def analyse(**options):
    return healpy.map2alm(np.ones(192), **options)


@pytest.mark.parametrize(
    ("read", "name", "shape", "nside", "kind"),
    [(*READERS[0], 4, URLError), (pixel_weights, PIXEL_WEIGHTS.replace("04", "32"), (1, 800), 32, RuntimeError)],
)
def test_the_advice_for_a_table_that_cannot_be_downloaded_works(tmp_path, monkeypatch, read, name, shape, nside, kind):
    monkeypatch.setenv("ASTROPY_CACHE_DIR", str(tmp_path))
    with pytest.raises(kind, match=re.escape(f"put it at {Path(healpy.__file__).parent / name}")) as caught:
        read(nside)
    write_table(tmp_path / "copy.fits", np.full(shape, 0.25))
    url = re.search(r"import_file_to_cache\('(.*?)'", str(caught.value))[1]
    data.import_file_to_cache(url, str(tmp_path / "copy.fits"))
    assert np.all(read(nside) == 0.25)


@pytest.mark.parametrize("nside", [16, 48])
def test_without_published_pixel_weights_it_warns_and_iterates(device, rng, nside):
    maps = normal(rng, 12 * nside**2)
    for name in ("map2alm", "anafast", "smoothing"):
        with pytest.warns(RuntimeWarning, match=f"without pixel weights: nside = {nside}") as caught:
            actual = getattr(hp, name)(maps, use_pixel_weights=True)
        assert [warning.filename for warning in caught] == [__file__]
        assert_close(actual, getattr(healpy, name)(maps, use_pixel_weights=True))


@pytest.mark.parametrize("nside", [16, 32])
def test_under_install_a_map_rotates_without_pixel_weights(device, rng, caplog, nside):
    maps, rotator = normal(rng, 12 * nside**2), healpy.Rotator(coord="GC")
    expected = rotator.rotate_map_alms(maps)
    caplog.clear()
    with healfft.install(all_sizes=True) as installation, warnings.catch_warnings(action="error"):
        assert_close(rotator.rotate_map_alms(maps), expected)
    assert "healpy.map2alm" in installation.calls
    assert [(record.name, record.levelname) for record in caplog.records] == [("healpy", "WARNING")]
    assert "without pixel weights" in caplog.text


@pytest.mark.versions
def test_the_pixel_windows_that_an_older_healpy_ships(tmp_path, monkeypatch):
    if (Path(healpy.sphtfunc.DATAPATH) / Path(WINDOW).name).exists():
        expected = healpy.pixwin(4, pol=True)
    else:
        expected = np.full((2, 12), 0.5)
        write_table(tmp_path / "data" / Path(WINDOW).name, np.full((2, 17), 0.5))
        monkeypatch.setattr(healpy.__spec__, "origin", str(tmp_path / "__init__.py"))
    assert np.array_equal(hp.pixwin(4, pol=True), expected)
    with healfft.install() as installation:
        assert np.array_equal(healpy.pixwin(4, pol=True), expected)
    assert "healpy.pixwin" in installation.calls


def test_pixel_weights_are_used_if_found_and_required_if_published(tmp_path, monkeypatch):
    monkeypatch.setenv("ASTROPY_CACHE_DIR", str(tmp_path))
    write_table(tmp_path / "own.fits", np.full((1, 16), 0.25))
    data.import_file_to_cache(healpy.sphtfunc.DATAURL + PIXEL_WEIGHTS, str(tmp_path / "own.fits"))
    assert np.all(pixel_weights(4) == 0.25)
    with pytest.raises(RuntimeError, match="could not be downloaded"):
        pixel_weights(8192)
    with pytest.warns(RuntimeWarning, match="nside = 16384"):
        assert pixel_weights(16384) is None


DAMAGE = {
    "short": (lambda path, shape: write_table(path, np.ones((shape[0], 7))), "it has 7 values"),
    "long": (lambda path, shape: write_table(path, np.ones((shape[0], 33))), "it has 33 values"),
    "nan": (lambda path, shape: write_table(path, np.full(shape, np.nan)), "not finite"),
    "truncated": (lambda path, shape: path.write_bytes(path.read_bytes()[: 2 * 2880 + 16]), ""),
    "empty": (lambda path, shape: path.write_bytes(b""), ""),
    "text": (lambda path, shape: path.write_text("<html>Not found</html>"), ""),
    "image": (lambda path, shape: fits.writeto(path, np.ones(shape), overwrite=True), ""),
}


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyUserWarning")
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("read", "name", "shape"), READERS)
def test_a_damaged_table_is_named(tmp_path, read, name, shape, damage):
    spoil, cause = DAMAGE[damage]
    write_table(tmp_path / name, np.ones(shape))
    spoil(tmp_path / name, shape)
    with pytest.raises(OSError, match=f"of nside 4 from {re.escape(str(tmp_path / name))}: .*{cause}"):
        read(4, tmp_path)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="nside"):
        hp.pixwin(0)
    with pytest.raises(TypeError, match="datapath = 3"):
        hp.pixwin(4, datapath=3)


def test_tables_need_astropy_but_not_healpy(healpix_tables, monkeypatch):
    expected = healpy.pixwin(4)
    monkeypatch.setitem(sys.modules, "healpy", None)
    assert np.array_equal(hp.pixwin(4), expected)
    monkeypatch.setitem(sys.modules, "astropy.utils.data", None)
    with pytest.raises(ImportError, match="pip install astropy"):
        hp.pixwin(4)
