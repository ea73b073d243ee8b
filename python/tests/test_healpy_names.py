"""healfft.healpy as a module: its submodules, `import *`, dir() and version, with and without healpy."""

import importlib
import subprocess
import sys

import healpy
import pytest
from healpy_calls import HARMONIC_FUNCTIONS

import healfft.healpy as hp

PIXEL_FUNCTIONS = {"ang2pix", "pix2ang", "vec2pix", "pix2vec", "get_interp_val", "ud_grade", "reorder"} | {
    f"{verb}_{name}" for verb in ("fit", "remove") for name in ("monopole", "dipole")
}


def starred(module):
    names = {}
    exec(f"from {module} import *", names)
    del names["__builtins__"]
    return names


def run(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("module", ["healpy", "healpy.sphtfunc", "healpy.pixelfunc"])
def test_import_star_gives_healpys_names_with_our_functions(module):
    ours, theirs = starred(f"healfft.{module}"), starred(module)
    assert ours.keys() == theirs.keys()
    own = {
        "healpy": {*HARMONIC_FUNCTIONS, *PIXEL_FUNCTIONS, "Rotator", "pixelfunc", "rotator", "sphtfunc"},
        "healpy.sphtfunc": set(HARMONIC_FUNCTIONS) - {"rotate_alm"},
        "healpy.pixelfunc": PIXEL_FUNCTIONS,
    }[module]
    assert ours.pop("UNSEEN") == theirs["UNSEEN"]
    assert {name for name in ours if ours[name] is not theirs[name]} == own
    assert all(ours[name] is getattr(hp, name) for name in own)


@pytest.mark.parametrize(("ours", "theirs"), [(hp, healpy), (hp.sphtfunc, healpy.sphtfunc)])
def test_dir_lists_healpys_public_names(ours, theirs):
    assert [name for name in dir(ours) if name[0] != "_"] == [name for name in dir(theirs) if name[0] != "_"]
    assert all(hasattr(ours, name) for name in dir(ours))
    assert getattr(ours, "__version__", None) == getattr(theirs, "__version__", None)
    assert ("__version__" in dir(ours)) == ("__version__" in dir(theirs))


@pytest.mark.parametrize("name", ["fitsfunc", "version", "utils", "utils.deprecation"])
def test_other_submodules_are_healpys_own(name):
    module = importlib.import_module(f"healfft.healpy.{name}")
    assert module is sys.modules[f"healpy.{name}"]
    assert module.__spec__.name == f"healpy.{name}"


def test_a_name_that_healpy_lacks_cannot_be_imported():
    with pytest.raises(ModuleNotFoundError, match=r"healfft\.healpy\.nothing"):
        importlib.import_module("healfft.healpy.nothing")
    with pytest.raises(ImportError, match="cannot import name 'nothing'"):
        from healfft.healpy import nothing  # noqa: F401


def test_healpy_is_imported_only_when_needed():
    script = """
import sys, healfft.healpy.sphtfunc
from healfft.healpy import anafast, sphtfunc
print(sphtfunc.anafast is anafast, {"healpy", "astropy"} & set(sys.modules))
from healfft.healpy.rotator import Rotator
import healfft.healpy.fitsfunc as fitsfunc
print(Rotator.__base__ is sys.modules["healpy"].Rotator, fitsfunc.__name__)
"""
    assert run(script) == ["True set()", "True healpy.fitsfunc"]


def test_our_own_names_work_without_healpy(monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("healpy.", "healfft.healpy.rotator"))]:
        monkeypatch.delitem(sys.modules, name)
    for name in [
        name
        for name, value in vars(hp).items()
        if getattr(value, "__name__", "").startswith(("healpy.", "healfft.healpy.rotator"))
    ]:
        monkeypatch.delitem(vars(hp), name)  # Other tests have imported these.
    monkeypatch.setitem(sys.modules, "healpy", None)
    assert starred("healfft.healpy").keys() == {
        *HARMONIC_FUNCTIONS,
        *PIXEL_FUNCTIONS,
        "UNSEEN",
        "pixelfunc",
        "sphtfunc",
    }
    assert starred("healfft.healpy.sphtfunc").keys() == {*HARMONIC_FUNCTIONS, "UNSEEN"} - {"rotate_alm"}
    assert "anafast" in dir(hp)
    assert hp.__version__ == healpy.__version__
    with pytest.raises(AttributeError, match="'Alm' of its own, and healpy is not installed"):
        _ = hp.sphtfunc.Alm
    with pytest.raises(ModuleNotFoundError, match="healpy"):
        importlib.import_module("healfft.healpy.rotator")
