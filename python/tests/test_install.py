"""healfft.install() and its undoing."""

import functools
import importlib.util
import inspect
import pickle
import sys
import threading
import types
import warnings
from concurrent.futures import ThreadPoolExecutor

import healpy
import numpy as np
import pytest
from healpy_calls import HARMONIC_FUNCTIONS
from support import assert_close, normal, random_alm

import healfft
import healfft.healpy as hp
from healfft._adapters import job
from healfft._cuda.devices import HOST
from healfft._standins import install as _install
from healfft._standins import records, substitute
from healfft._standins.record import NEVER, Gain, Replacement, refuse_if

pytestmark = pytest.mark.versions

# In a dictionary, since install() replaces globals.
ORIGINALS = {name: getattr(healpy, name) for name in HARMONIC_FUNCTIONS}
install = functools.partial(healfft.install, all_sizes=True)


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
    with install() as installation:
        assert replaced() == set(ORIGINALS)
        assert np.array_equal(healpy.anafast(maps), hp.anafast(maps))
        assert_close(healpy.sphtfunc.anafast(maps), expected)
    assert not replaced()
    assert np.array_equal(healpy.anafast(maps), expected)
    assert installation.calls == {"healpy.anafast": {"cpu" if device == "cpu" else "cuda:0": 2}}


def test_names_imported_before_and_meanwhile_are_replaced_and_restored(monkeypatch):
    source = "from healpy import anafast as spectra, rotate_alm\nfrom healpy.sphtfunc import *"
    early = imported(monkeypatch, "early", source)
    with install():
        late = imported(monkeypatch, "late", source)
        assert early.spectra is late.spectra is healpy.anafast is not ORIGINALS["anafast"]
        assert early.map2alm_spin is healpy.map2alm_spin is not ORIGINALS["map2alm_spin"]
    for module in (early, late):
        assert module.spectra is ORIGINALS["anafast"]
        assert all(getattr(module, name) is original for name, original in ORIGINALS.items())


def test_a_replacement_that_is_held_elsewhere_follows_the_installation():
    with install():
        held = functools.partial(healpy.gauss_beam, 0.1)
    before = substitute.counts.copy()
    assert np.array_equal(held(), healpy.gauss_beam(0.1))
    assert substitute.counts == before
    with install() as installation:
        held()
    assert installation.calls == {"healpy.gauss_beam": {"cpu": 1}}


def test_lazy_modules_stay_unloaded(tmp_path, monkeypatch):
    (tmp_path / "lazy.py").write_text("raise AssertionError('loaded')")
    spec = importlib.util.spec_from_file_location("lazy", tmp_path / "lazy.py")
    module = importlib.util.module_from_spec(spec)
    importlib.util.LazyLoader(spec.loader).exec_module(module)
    monkeypatch.setitem(sys.modules, "lazy", module)
    monkeypatch.setitem(sys.modules, "blocked", None)
    install().uninstall()
    assert type(module) is not types.ModuleType


def test_installations_nest():
    outer = install(keep="pixwin")
    healpy.gauss_beam(0.1)
    with install(keep=["almxfl"]) as inner:
        assert replaced() == ORIGINALS.keys() - {"pixwin", "almxfl"}
        healpy.gauss_beam(0.1)
    inner.uninstall()
    assert replaced() == ORIGINALS.keys() - {"pixwin"}
    healpy.gauss_beam(0.1)
    assert (outer.calls, inner.calls) == ({"healpy.gauss_beam": {"cpu": 3}}, {"healpy.gauss_beam": {"cpu": 1}})


def test_one_uninstall_undoes_any_number_of_installs():
    install()
    install()
    for _ in range(2):
        healfft.uninstall()
        assert not replaced()


def test_an_exception_undoes_it():
    with pytest.raises(TypeError, match="number of pixels"), install() as installation:
        healpy.anafast(np.ones(5))
    assert not replaced()
    assert installation.calls == {}


def test_replacements_keep_healpys_signatures_and_pickle():
    with install():
        for name, original in ORIGINALS.items():
            function = getattr(healpy, name)
            assert inspect.signature(function) == inspect.signature(original)
            assert function.__doc__ == original.__doc__
            assert pickle.loads(pickle.dumps(function)) is function
        stored = pickle.dumps(healpy.anafast)
    assert pickle.loads(stored) is ORIGINALS["anafast"]


def draw():
    np.random.seed(7)  # noqa: NPY002
    spectra = np.outer([2, 1, 1, 0.5], np.ones(24))
    alms, (maps, maps_alms) = healpy.synalm(spectra, new=True), healpy.synfast(spectra, 8, alm=True, fwhm=0.1, new=True)
    return maps, alms, maps_alms, np.random.random()  # noqa: NPY002


def test_a_seed_gives_healpys_sky_and_the_same_numbers_after_it(device):
    expected = draw()
    with install() as installation:
        for ours, theirs in zip(draw(), expected, strict=True):
            assert_close(ours, theirs)
    assert installation.calls.keys() == {"healpy.alm2map"}
    assert "own='draws'" in str(installation.passed_on["healpy.synfast"])


def test_healffts_own_draws_need_every_installation_to_ask():
    np.random.seed(7)  # noqa: NPY002
    ours, theirs = hp.synalm(np.outer([2, 1, 1, 0.5], np.ones(24)), new=True), draw()[1]
    with healfft.install(own="draws"):
        assert np.array_equal(draw()[1], ours)
        with healfft.install():
            assert np.array_equal(draw()[1], theirs)


def test_a_strict_program_is_not_stopped(rng):
    alm = 1e-300 * random_alm(rng, 5)
    with install() as installation, warnings.catch_warnings(), np.errstate(all="raise"):
        warnings.simplefilter("error", DeprecationWarning)
        healpy.map2alm(np.ones(48), verbose=False)
        healpy.rotate_alm(alm, 1, 2, 3)
    assert installation.calls.keys() == {"healpy.map2alm", "healpy.rotate_alm"}


def test_small_calls_go_to_the_original_and_large_ones_do_not(device, rng):
    small, large = normal(rng, 48), normal(rng, 12 * 256**2)
    expected = healpy.map2alm(small)
    with healfft.install() as installation:
        assert np.array_equal(healpy.map2alm(small), expected)
        healpy.map2alm(large, iter=0)
    assert installation.passed_on == {"healpy.map2alm": {"the original is as quick": 1}}
    assert installation.calls == {"healpy.map2alm": {"cpu" if device == "cpu" else "cuda:0": 1}}


@pytest.mark.parametrize("failures", [1, 2])
@pytest.mark.parametrize("name", ["anafast", "rotate_alm", "smoothalm"])
def test_without_memory_it_drops_the_plans_and_tries_again_and_then_passes_on(device, rng, monkeypatch, name, failures):
    def arguments():
        sets = [random_alm(np.random.default_rng(lmax), lmax) for lmax in (5, 5 if name == "rotate_alm" else 6)]
        return (np.arange(48.0),) if name == "anafast" else (sets, 0.3, 0.4)

    def plan(spec, *place):
        if spec.lmax == (6 if name == "smoothalm" else 5) and len(cached) < failures:
            cached.append(healfft.cache_info().evictable)
            raise MemoryError("out of memory")
        return cached_plan(spec, *place)

    ours, theirs, cached, cached_plan = arguments(), arguments(), [], job.cached_plan
    expected = getattr(healpy, name)(*theirs)
    healfft.clear_cache()
    for lmax in range(10, 20):
        healfft.get_plan(1, lmax)
    monkeypatch.setattr(job, "cached_plan", plan)
    with install() as installation:
        actual = getattr(healpy, name)(*ours)
    assert_close(*(np.hstack(each) for each in ((actual, expected) if name == "anafast" else (ours[0], theirs[0]))))
    assert [count >= 10 for count in cached] == [True, False][:failures]
    assert installation.passed_on == ({f"healpy.{name}": {"out of memory": 1}} if failures == 2 else {})


def test_a_bad_keep_is_named_and_installs_nothing():
    with pytest.raises(ValueError, match=r"cannot keep 'read_map'.*anafast"):
        install(keep=["synalm", "read_map"])
    with pytest.raises(TypeError, match="keep = True"):
        install(keep=True)
    assert not replaced()


def test_the_report_is_printed_once_on_undoing(capsys):
    with install():
        healpy.gauss_beam(0.1)
    with install(report=True):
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


PACKAGE = """
def function(size, scale=2, newer=None): return "theirs"
class Class:
    def method(self, size): return "theirs"
class Replaced: pass
"""


class Ours:
    pass


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Installs a record for a package of this test's own, as a new file of records/ would be."""
    (tmp_path / "records").mkdir()
    (tmp_path / "records" / "package.py").touch()
    (tmp_path / "package.py").write_text(PACKAGE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(records, "__path__", [str(tmp_path / "records")])
    monkeypatch.setattr(_install, "_substitutes", {})

    def install_record(*replacements):
        importlib.import_module(f"{records.__name__}.package").REPLACEMENTS = replacements
        return importlib.import_module("package"), healfft.install()

    yield install_record
    healfft.uninstall()
    del sys.modules["package"], sys.modules[f"{records.__name__}.package"]


def test_a_record_replaces_functions_methods_and_classes(stand_in):
    package, installation = stand_in(
        Replacement("package.function", lambda size, scale=1: size * scale, Gain(lambda call: call["size"], 5, 5)),
        Replacement(
            "package.Class.method", lambda self, size: self, prepare=lambda call: refuse_if(call["size"], "no")
        ),
        Replacement(
            "package.Replaced", lambda _: type("Replaced", (Ours,), {"__module__": "package"}), derives_class=True
        ),
        Replacement("package.absent.function", print),
    )
    instance = package.Class()
    # The installed version's default counts, and so does an argument that only it has.
    assert [package.function(4), package.function(5), package.function(5, newer=1)] == ["theirs", 10, "theirs"]
    assert [instance.method(0), instance.method(size=1)] == [instance, "theirs"]
    assert isinstance(pickle.loads(pickle.dumps(package.Replaced())), Ours)
    with pytest.raises(TypeError, match="multiple values"):
        package.function(5, size=6)
    installation.uninstall()
    assert [package.function(5), instance.method(0), issubclass(package.Replaced, Ours)] == ["theirs", "theirs", False]
    assert installation.calls == {"package.function": {"cpu": 1}, "package.Class.method": {"cpu": 1}}
    assert installation.passed_on["package.Class.method"] == {"no": 1}


def test_the_least_size_is_that_of_the_device(stand_in, device):
    package, _ = stand_in(
        Replacement("package.function", lambda size: "ours", Gain(lambda call: call["size"], NEVER, 5))
    )
    assert [package.function(4), package.function(5)] == ["theirs", "theirs" if device == "cpu" else "ours"]


def test_concurrent_calls_are_each_counted_on_their_own_device(stand_in):
    notes = [[], [HOST], [0], [HOST, 1]]
    all_inside = threading.Barrier(len(notes), timeout=60)

    def ours(size):
        all_inside.wait()
        job.devices_used.get().update(size)
        all_inside.wait()

    package, installation = stand_in(Replacement("package.function", ours))
    with ThreadPoolExecutor(len(notes)) as pool:
        list(pool.map(package.function, notes))
    assert installation.calls == {"package.function": {"cpu": 2, "cuda:0": 1, "cuda:1": 1}}
