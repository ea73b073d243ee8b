"""How the arrays of healfft.healpy travel: from the host without NumPy's help, and on a GPU without leaving it."""

import tracemalloc

import healpy
import numpy as np
import pytest
from support import assert_close, gpu_library, normal, random_alm

import healfft
import healfft.healpy as hp
from healfft._adapters.job import Job
from healfft._arrays.library import LibraryArray

NSIDE, LMAX = 128, 255
PIXELS = 12 * NSIDE**2
SPECTRA = np.array([[4.0], [2.0], [1.0], [0.5]]) * (np.arange(LMAX + 1) >= 2)
WINDOW = np.linspace(1, 0.5, LMAX + 1)


def fits_columns(maps):
    table = np.zeros(PIXELS, [(name, ">f4") for name in "TQU"] + [("flags", "u1")])
    for name, values in zip("TQU", maps, strict=True):
        table[name] = values
    return [table[name] for name in "TQU"]


MAP_FORMS = {
    "list": list,
    "fits_columns": fits_columns,
    "transposed": np.asfortranarray,
    "reversed": lambda maps: maps[:, ::-1],
    "integers": lambda maps: [maps[0] > 0, (9 * maps[1]).astype("i2"), (9 * maps[2]).astype(">i8")],
    "masked": lambda maps: np.ma.masked_array(maps.astype("f4"), maps > 1),
}


def plain(maps):
    return np.array([np.ma.filled(np.ma.asarray(row).astype(float), hp.UNSEEN) for row in maps])


@pytest.mark.parametrize("form", MAP_FORMS)
def test_large_maps_of_any_form(device, rng, form):
    maps = MAP_FORMS[form](normal(rng, (3, PIXELS)))
    assert_close(hp.map2alm(maps, LMAX, iter=1, gal_cut=20), healpy.map2alm(plain(maps), LMAX, iter=1, gal_cut=20))
    smooth, expected = hp.smoothing(maps, 0.1, lmax=LMAX, iter=0), healpy.smoothing(plain(maps), 0.1, lmax=LMAX, iter=0)
    seen = expected != hp.UNSEEN
    assert_close(np.asarray(smooth)[seen], expected[seen])
    assert (np.asarray(smooth)[~seen] == hp.UNSEEN).all()
    assert np.array_equal(np.ma.getmaskarray(smooth), ~seen)


# Each takes maps T, Q and U, coefficients T, E and B, and spectra.
CALLS = {
    "map2alm": lambda m, a, c: hp.map2alm(m, LMAX, gal_cut=10),
    "map2alm_spin": lambda m, a, c: hp.map2alm_spin(m[1:], 0, LMAX),
    "map2alm_lsq": lambda m, a, c: hp.map2alm_lsq(m, LMAX, LMAX, pol=False, maxiter=2)[0],
    "anafast": lambda m, a, c: hp.anafast(m, lmax=LMAX),
    "cross_anafast": lambda m, a, c: hp.anafast(m[:1], m[1:2], lmax=LMAX, alm=True)[2],
    "smoothing": lambda m, a, c: hp.smoothing(m, 0.1, lmax=LMAX, nest=True),
    "complex_smoothing": lambda m, a, c: hp.smoothing(m, beam_window=(1 + 1j) * WINDOW, lmax=LMAX),
    "alm2map": lambda m, a, c: hp.alm2map(a, NSIDE, fwhm=0.1),
    "alm2map_spin": lambda m, a, c: hp.alm2map_spin(a[1:], NSIDE, 1, LMAX),
    "alm2map_der1": lambda m, a, c: hp.alm2map_der1(a[0], NSIDE),
    "synfast": lambda m, a, c: hp.synfast(c, NSIDE, fwhm=0.1, new=True),
    "synfast_alm": lambda m, a, c: hp.synfast(c[:3], NSIDE, fwhm=0.1, new=True, pol=False, alm=True)[1],
    "synalm": lambda m, a, c: hp.synalm(c[0]),
    "alm2cl": lambda m, a, c: hp.alm2cl(a, lmax_out=9),
    "almxfl": lambda m, a, c: hp.almxfl(a[0], 1j * WINDOW),
    "smoothalm": lambda m, a, c: hp.smoothalm(a, 0.1, inplace=False),
    "resize_alm": lambda m, a, c: hp.resize_alm(a, LMAX, LMAX, 300, 100),
}


def arguments(rng):
    return fits_columns(normal(rng, (3, PIXELS))), list(random_alm(rng, LMAX, axes=(3,))), list(SPECTRA)


def seeded(name, *given):
    np.random.seed(5)  # noqa: NPY002
    return CALLS[name](*given)


@pytest.mark.parametrize("name", CALLS)
def test_numpy_allocates_only_the_result(through_library_memory, rng, name):
    given = arguments(rng)
    seeded(name, *given)
    tracemalloc.start()
    result = seeded(name, *given)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    others = {"cross_anafast": given[1][0].nbytes, "synfast_alm": 2 * 8 * PIXELS}.get(name, 0)
    assert peak < np.asarray(result).nbytes + others + 2 * PIXELS


@pytest.mark.parametrize(("name", "maps_up", "maps_down"), [("anafast", 3, 0), ("smoothing", 3, 3), ("synfast", 0, 3)])
def test_maps_cross_the_bus_once(through_library_memory, rng, monkeypatch, name, maps_up, maps_down):
    up, down = [], []
    fill, to_host = Job.fill, LibraryArray.to_host
    monkeypatch.setattr(Job, "fill", lambda job, to, *rest: (up.append(to.nbytes), fill(job, to, *rest))[1])
    monkeypatch.setattr(LibraryArray, "to_host", lambda array: (down.append(array.nbytes), to_host(array))[1])
    seeded(name, *arguments(rng))
    assert (round(sum(up) / (8 * PIXELS), 1), round(sum(down) / (8 * PIXELS), 1)) == (maps_up, maps_down)


@pytest.fixture(params=["cupy", "torch"])
def to_gpu(request):
    library = gpu_library(request.param, lambda module: module.cuda.is_available())
    return library.asarray if request.param == "cupy" else lambda array: library.tensor(array, device="cuda")


def to_host(array):
    return array.get() if hasattr(array, "get") else array.cpu().numpy()


@pytest.mark.gpu
@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_gpu_arrays_give_the_same_kind(rng, to_gpu, name, stacked):
    maps, alms, spectra = arguments(rng)
    given = np.array(maps, "f4"), np.array(alms), np.array(spectra)
    given[0][1, ::50] = hp.UNSEEN
    healfft.set_default_device("cpu")  # The arrays decide.
    try:
        expected = np.asarray(seeded(name, *given))
        on_gpu = [to_gpu(x) if stacked else [to_gpu(row) for row in x] for x in given]
        result = seeded(name, *on_gpu)
    finally:
        healfft.set_default_device(None)
    rows = result if isinstance(result, list) else [result]
    assert all(type(row) is type(to_gpu(WINDOW)) for row in rows)
    actual = np.array([to_host(row) for row in rows]).reshape(expected.shape)
    seen = expected != hp.UNSEEN
    assert_close(actual[seen], expected[seen], 1e-11)
    assert (actual[~seen] == hp.UNSEEN).all()
    assert all(np.array_equal(to_host(x[1]), host[1]) for x, host in zip(on_gpu, given, strict=True))


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["c16", "c8"])
def test_gpu_arrays_are_filtered_in_place(rng, to_gpu, dtype):
    alms = normal(rng, (3, 55), True).astype(dtype)
    given = to_gpu(alms)
    result = hp.smoothalm(given, beam_window=to_gpu(WINDOW))
    expected = healpy.smoothalm(alms.astype(complex), beam_window=WINDOW)
    assert (result is given) == (dtype == "c16")
    assert_close(to_host(result), expected)
    assert_close(to_host(given), expected, 1e-12 if dtype == "c16" else 1e-7)


@pytest.mark.gpu
def test_gpu_arrays_mix_with_the_hosts_but_not_with_another_librarys(rng):
    cupy, torch = (gpu_library(name, lambda module: module.cuda.is_available()) for name in ("cupy", "torch"))
    t, q, u = normal(rng, (3, 192))
    masked = np.ma.masked_array(q, q > 1)
    assert_close(hp.anafast([cupy.asarray(t), masked, u.astype(">f8")]).get(), hp.anafast([t, masked, u]))
    with pytest.raises(TypeError, match="both CuPy's and PyTorch's"):
        hp.anafast(cupy.asarray(t), torch.tensor(q, device="cuda"))
    with pytest.raises(ValueError, match=r"healfft\.torch"):
        hp.anafast(torch.tensor(q, device="cuda", requires_grad=True))


@pytest.mark.parametrize("nside", [32, 64])
def test_weights_and_windows_are_healpys(device, rng, healpix_tables, nside):
    maps, lmax = normal(rng, (3, 12 * nside**2)), 3 * nside // 2
    maps[0, ::9] = hp.UNSEEN
    for options in (
        {"use_pixel_weights": True},
        {"use_pixel_weights": True, "datapath": str(healpix_tables), "gal_cut": 15, "pol": False},
        {"use_weights": True, "datapath": str(healpix_tables)},
        {"datapath": "ignored"},
    ):
        assert_close(hp.map2alm(maps, lmax, **options), healpy.map2alm(maps, lmax, **options))
    options = {"fwhm": 0.1, "lmax": lmax, "use_pixel_weights": True, "nest": True}
    assert_close(hp.smoothing(maps[1], **options), healpy.smoothing(maps[1], **options))

    for pol in (True, False):
        ours = random_alm(rng, 3 * nside + 4, axes=(3,))
        theirs, options = list(ours.copy()), {"pixwin": True, "fwhm": 0.02, "pol": pol, "inplace": True}
        assert_close(hp.alm2map(ours, nside, **options), healpy.alm2map(theirs, nside, **options))
        assert_close(ours, theirs)
    sky, alm = hp.synfast(SPECTRA, nside, new=True, pixwin=True, alm=True)
    assert_close(sky, healpy.alm2map(alm, nside))
    np.random.seed(1)  # noqa: NPY002
    unsmoothed = hp.synalm(SPECTRA, 3 * nside - 1, new=True)
    np.random.seed(1)  # noqa: NPY002
    assert_close(hp.synfast(SPECTRA, nside, new=True, pixwin=True), healpy.alm2map(unsmoothed, nside, pixwin=True))


def test_the_pixel_window_where_healpy_misapplies_it(device, rng, healpix_tables):
    sky, alms = hp.synfast(SPECTRA, 32, new=True, fwhm=0.05, pixwin=True, alm=True)
    assert_close(sky, healpy.alm2map(alms, 32))
    alm = random_alm(rng, 64, 20)
    expected = healpy.alm2map(healpy.almxfl(alm, healpy.pixwin(32), mmax=20), 32, 64, 20)
    assert_close(hp.alm2map(alm, 32, 64, 20, pixwin=True), expected)


def test_a_filter_converts_straight_into_its_result(rng):
    alm = random_alm(rng, LMAX).astype("c8")
    hp.almxfl(alm, WINDOW)
    tracemalloc.start()
    result = hp.almxfl(alm, WINDOW)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.1 * result.nbytes


def test_ring_weights_come_from_the_datapath(device, rng, healpix_tables, tmp_path):
    from astropy.io import fits

    with fits.open(healpix_tables / "weight_ring_n00032.fits") as table:
        table[1].data.field(0)[...] *= 1.5
        table.writeto(tmp_path / "weight_ring_n00032.fits")
    maps, options = normal(rng, (3, 12288)), {"lmax": 40, "use_weights": True, "datapath": str(tmp_path)}
    assert_close(hp.anafast(maps, **options), healpy.anafast(maps, **options))
    assert not np.allclose(hp.map2alm(maps, iter=0, **options), hp.map2alm(maps, 40, iter=0, use_weights=True), 1e-5, 0)


@pytest.mark.parametrize("dtype", ["c16", "c8", "f8"])
def test_resize_alm_keeps_the_type(rng, dtype):
    alms = normal(rng, (2, 40), dtype != "f8").astype(dtype)
    for limits in ((5, 5), (12, 3), (12, 12)):
        for given in (alms, alms[0]):
            actual, expected = hp.resize_alm(given, 9, 4, *limits), healpy.resize_alm(given, 9, 4, *limits)
            assert type(actual) is type(expected)
            np.testing.assert_array_equal(actual, expected, strict=True)
