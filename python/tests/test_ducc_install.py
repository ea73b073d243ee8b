"""healfft.install() under ducc0's names."""

import pickle

import ducc0
import healpy
import numpy as np
import pytest
from ducc0.sht.experimental import synthesis as imported_earlier
from ducc_calls import TRANSFORMS, healpix, random_call
from pixell import curvedsky, enmap
from support import assert_close, gpu_library, normal, random_alm

import healfft
from healfft.ducc import _job, _own

MODULES = ducc0.sht, ducc0.sht.experimental
# In a dictionary, since install() replaces globals.
ORIGINALS = {
    (module, name): getattr(module, name) for module in MODULES for name in _own.__all__ if hasattr(module, name)
}


def replaced():
    return {key for key, original in ORIGINALS.items() if getattr(*key) is not original}


def name_of(device):
    return "cpu" if device == "cpu" else "cuda:0"


def scalar_call(rng):
    return {"alm": random_alm(rng, 5, axes=(1,)), "lmax": 5, "spin": 0, **healpix(2)}


def test_both_modules_are_served_until_undone(device, rng):
    calls = [random_call(rng, name) for name in TRANSFORMS]
    with healfft.install() as installation:
        assert replaced() == ORIGINALS.keys()
        assert imported_earlier is ducc0.sht.experimental.synthesis
        for module in MODULES:
            for call in calls:
                call.check(module)
    assert not replaced()
    assert installation.calls == {f"ducc0.sht.{name}": {name_of(device): 2} for name in TRANSFORMS}
    assert installation.passed_on == {}


def test_replacements_pickle():
    with healfft.install():
        for key in ORIGINALS:
            assert pickle.loads(pickle.dumps(getattr(*key))) is getattr(*key)


def test_keep_takes_functions_and_packages():
    anafast = healpy.anafast
    with healfft.install(keep="synthesis"):
        assert ORIGINALS.keys() - replaced() == {(module, "synthesis") for module in MODULES}
    with healfft.install(keep="ducc0"):
        assert not replaced()
        assert healpy.anafast is not anafast
    with healfft.install(keep="healpy"):
        assert replaced() == ORIGINALS.keys()
        assert healpy.anafast is anafast


def test_what_healfft_cannot_serve_goes_to_ducc_and_is_reported(rng, capsys):
    served = scalar_call(rng)
    far_around = served | {"phi0": served["phi0"] + 1e7}
    points = {"alm": served["alm"], "lmax": 5, "spin": 0, "loc": rng.uniform(0, 3, (4, 2)), "epsilon": 1e-13}
    expected = ducc0.sht.synthesis(**far_around), ducc0.sht.synthesis_general(**points)
    with healfft.install(report=True) as installation:
        ducc0.sht.get_gridweights("CC", 5)
        assert np.array_equal(ducc0.sht.synthesis(**far_around), expected[0])
        for module in MODULES:
            assert np.array_equal(module.synthesis_general(**points), expected[1])
    (reason,) = installation.passed_on["ducc0.sht.synthesis"]
    assert "phi0" in reason
    assert [" ".join(line.split()) for line in capsys.readouterr().err.splitlines()] == [
        "healfft served 1 call",
        "ducc0.sht.get_gridweights cpu 1",
        "healfft passed on 3 calls",
        f"ducc0.sht.synthesis {reason} 1",
        "ducc0.sht.synthesis_general epsilon is below 2e-13, the least for complex128 2",
    ]


def test_a_call_that_does_not_fit_in_memory_goes_to_ducc(rng, monkeypatch):
    def fail(*arguments):
        raise MemoryError("out of memory")

    monkeypatch.setattr(_job, "cached_plan", fail)
    call = random_call(rng, "synthesis_2d")
    with healfft.install() as installation:
        call.check(ducc0.sht)
    assert (installation.calls, installation.passed_on) == ({}, {"ducc0.sht.synthesis_2d": {"out of memory": 1}})


def test_a_bad_call_raises_duccs_own_error(rng):
    arguments = scalar_call(rng) | {"mmax": 6}
    with pytest.raises(RuntimeError) as theirs:
        ducc0.sht.synthesis(**arguments)
    with healfft.install() as installation, pytest.raises(RuntimeError) as ours:
        ducc0.sht.synthesis(**arguments)
    assert (ours.type, str(ours.value)) == (theirs.type, str(theirs.value))
    assert installation.calls == installation.passed_on == {}


@pytest.mark.gpu
def test_gpu_arrays_are_served_and_never_passed_on(rng):
    cupy = gpu_library("cupy", lambda module: module.cuda.is_available())
    arguments = scalar_call(rng)
    expected = ducc0.sht.synthesis(**arguments)
    arguments["alm"] = cupy.asarray(arguments["alm"])
    with healfft.install():
        assert_close(ducc0.sht.synthesis(**arguments).get(), expected)
        with pytest.raises(NotImplementedError, match="phi0"):
            ducc0.sht.synthesis(**arguments | {"phi0": np.full(7, 1e7)})


@pytest.mark.parametrize(("real", "tolerance"), [(np.float64, 1e-12), (np.float32, 2e-6)])
@pytest.mark.parametrize(
    ("variant", "rows", "functions"),
    [
        ("CC", slice(None), ["synthesis_2d", "analysis_2d"]),
        ("fejer1", slice(None), ["synthesis_2d", "analysis_2d"]),
        ("fejer1", slice(20, 50), ["synthesis", "adjoint_synthesis"]),
    ],
)
def test_pixells_round_trip_on_a_car_map(device, rng, variant, rows, functions, real, tolerance):
    lmax, is_full_sky = 70, rows == slice(None)
    shape, wcs = enmap.fullsky_geometry(res=np.deg2rad(2), proj="car", variant=variant)
    alm = random_alm(rng, lmax, axes=(3,)).astype(np.result_type(real, "F"))
    alm[1:, [0, 1, lmax + 1]] = 0
    noise = normal(rng, (3, *shape))[:, rows].astype(real)

    def round_trip():
        sky = curvedsky.alm2map(alm, enmap.zeros((3, *shape), wcs, real)[:, rows], spin=[0, 2])
        slopes = curvedsky.alm2map(alm[0], enmap.zeros((2, *shape), wcs, real)[:, rows], deriv=True)
        return sky, slopes, *(curvedsky.map2alm(maps, lmax=lmax, spin=[0, 2], niter=1) for maps in (sky, sky + noise))

    expected = round_trip()
    with healfft.install() as installation:
        actual = round_trip()
    for ours, theirs in zip(actual, expected, strict=True):
        assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
        assert_close(ours, theirs, tolerance)
    if is_full_sky:
        assert_close(actual[2], alm, tolerance)
    assert installation.passed_on == {}
    for name in functions:
        assert installation.calls[f"ducc0.sht.{name}"].keys() == {name_of(device)}
