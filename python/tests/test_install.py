"""healfft.install() and its undoing."""

import functools
import importlib.util
import inspect
import pickle
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import healpy
import numpy as np
import pytest
from support import assert_close, normal

import healfft
import healfft.healpy as hp
from healfft._standins import install as _install
from healfft._standins.served import note_device
from healfft.healpy import _own

# In a dictionary, since install() replaces globals.
ORIGINALS = {name: getattr(healpy, name) for name in _own.__all__}


@pytest.fixture(autouse=True)
def nothing_stays_installed():
    yield
    healfft.uninstall()


def replaced():
    return {name for name, original in ORIGINALS.items() if getattr(healpy, name) is not original}


def imported(monkeypatch, name, source):
    module = types.ModuleType(name)
    monkeypatch.setitem(sys.modules, name, module)
    exec(source, vars(module))
    return module


def test_healpys_names_give_our_results_until_undone(device, rng):
    maps = normal(rng, (3, 768))
    expected = healpy.anafast(maps)
    with healfft.install() as installation:
        assert replaced() == set(ORIGINALS)
        assert np.array_equal(healpy.anafast(maps), hp.anafast(maps))
        assert_close(healpy.sphtfunc.anafast(maps), expected)
    assert not replaced()
    assert np.array_equal(healpy.anafast(maps), expected)
    assert installation.calls == {"healpy.anafast": {"cpu" if device == "cpu" else "cuda:0": 2}}


def test_names_imported_before_and_meanwhile_are_replaced_and_restored(monkeypatch):
    source = "from healpy import anafast as spectra, rotate_alm\nfrom healpy.sphtfunc import *"
    early = imported(monkeypatch, "early", source)
    with healfft.install():
        late = imported(monkeypatch, "late", source)
        assert early.spectra is late.spectra is healpy.anafast is not ORIGINALS["anafast"]
        assert early.map2alm_spin is healpy.map2alm_spin is not ORIGINALS["map2alm_spin"]
    for module in (early, late):
        assert module.spectra is ORIGINALS["anafast"]
        assert all(getattr(module, name) is original for name, original in ORIGINALS.items())


def test_a_replacement_that_is_held_elsewhere_follows_the_installation():
    with healfft.install():
        held = functools.partial(healpy.almxfl, np.ones(3, complex), 2.0)
    assert list(held()) == [2, 0, 0]  # healfft refuses a bare number.
    with healfft.install(), pytest.raises(TypeError, match="fl"):
        held()


def test_lazy_modules_stay_unloaded(tmp_path, monkeypatch):
    (tmp_path / "lazy.py").write_text("raise AssertionError('loaded')")
    spec = importlib.util.spec_from_file_location("lazy", tmp_path / "lazy.py")
    module = importlib.util.module_from_spec(spec)
    importlib.util.LazyLoader(spec.loader).exec_module(module)
    monkeypatch.setitem(sys.modules, "lazy", module)
    monkeypatch.setitem(sys.modules, "blocked", None)
    healfft.install().uninstall()
    assert type(module) is not types.ModuleType


def test_installations_nest():
    outer = healfft.install(keep="pixwin")
    healpy.gauss_beam(0.1)
    with healfft.install(keep=["almxfl"]) as inner:
        assert replaced() == ORIGINALS.keys() - {"pixwin", "almxfl"}
        healpy.gauss_beam(0.1)
    inner.uninstall()
    assert replaced() == ORIGINALS.keys() - {"pixwin"}
    healpy.gauss_beam(0.1)
    assert (outer.calls, inner.calls) == ({"healpy.gauss_beam": {"cpu": 3}}, {"healpy.gauss_beam": {"cpu": 1}})


def test_one_uninstall_undoes_any_number_of_installs():
    healfft.install()
    healfft.install()
    for _ in range(2):
        healfft.uninstall()
        assert not replaced()


def test_an_exception_undoes_it():
    with pytest.raises(TypeError, match="5 pixels"), healfft.install() as installation:
        healpy.anafast(np.ones(5))
    assert not replaced()
    assert installation.calls == {}


def test_replacements_keep_healpys_signatures_and_pickle():
    with healfft.install():
        for name, original in ORIGINALS.items():
            function = getattr(healpy, name)
            assert inspect.signature(function) == inspect.signature(original)
            assert function.__doc__ == original.__doc__
            assert pickle.loads(pickle.dumps(function)) is function
        stored = pickle.dumps(healpy.anafast)
    assert pickle.loads(stored) is ORIGINALS["anafast"]


@pytest.mark.parametrize("keep", [("synalm", "synfast"), "synalm", ["synfast"]])
def test_keep_gives_healpys_sky(keep):
    def draw():
        np.random.seed(7)  # noqa: NPY002
        spectra = np.outer([2, 1, 1, 0.5], np.ones(24))
        return healpy.synalm(spectra, new=True), *healpy.synfast(spectra, 8, alm=True, new=True)

    alms, maps, maps_alms = draw()
    with healfft.install():
        assert not np.allclose(draw()[0], alms)
    with healfft.install(keep=keep) as installation:
        kept = draw()
    assert np.array_equal(kept[0], alms)
    assert np.array_equal(kept[2], maps_alms)
    assert_close(kept[1], maps)
    assert installation.calls.keys() == {"healpy.alm2map"}


def test_a_bad_keep_is_named_and_installs_nothing():
    with pytest.raises(ValueError, match=r"cannot keep 'read_map'.*anafast"):
        healfft.install(keep=["synalm", "read_map"])
    with pytest.raises(TypeError, match="keep = True"):
        healfft.install(keep=True)
    assert not replaced()


def test_the_report_is_printed_once_on_undoing(capsys):
    with healfft.install():
        healpy.gauss_beam(0.1)
    with healfft.install(report=True):
        healpy.almxfl(np.ones(3, complex), healpy.gauss_beam(0.1) * healpy.gauss_beam(0.2))
        assert capsys.readouterr() == ("", "")
    healfft.uninstall()
    out, err = capsys.readouterr()
    assert not out
    assert [" ".join(line.split()) for line in err.splitlines()] == [
        "healfft served 3 calls",
        "healpy.almxfl cpu 1",
        "healpy.gauss_beam cpu 2",
    ]


def test_concurrent_calls_are_each_counted_on_their_own_device(monkeypatch):
    notes = [[], ["cpu"], ["cuda:0"], ["cpu", "cuda:1", "cpu"]]
    all_inside = threading.Barrier(len(notes), timeout=60)

    def ours(devices):
        all_inside.wait()
        for device in devices:
            note_device(device)
        all_inside.wait()

    substitute = _install._substitute("package", "function", lambda devices: None, ours)
    monkeypatch.setattr(_install, "_substitutes", lambda: [substitute])
    with healfft.install() as installation, ThreadPoolExecutor(len(notes)) as pool:
        note_device("cuda:7")
        list(pool.map(substitute.replacement, notes))
    assert installation.calls == {"package.function": {"cpu": 2, "cuda:0": 1, "cuda:1": 1}}
