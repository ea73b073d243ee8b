"""healfft.install() under ducc0's names."""

import pickle

import ducc0
import healpy
import numpy as np
import pytest
from ducc0.sht.experimental import synthesis as imported_earlier
from ducc_calls import FUNCTIONS, TRANSFORMS, fewest_rings, healpix, random_call, unsigned
from support import assert_close, gpu_library, normal, random_alm

import healfft
from healfft._standins.records import ducc0 as record
from healfft.ducc import sht

MODULES = ducc0.sht, ducc0.sht.experimental
# In a dictionary, since install() replaces globals.
ORIGINALS = {(module, name): getattr(module, name) for module in MODULES for name in FUNCTIONS if hasattr(module, name)}


def replaced():
    return {key for key, original in ORIGINALS.items() if getattr(*key) is not original}


def name_of(device):
    return "cpu" if device == "cpu" else "cuda:0"


def scalar_call(rng):
    return {"alm": random_alm(rng, 5, axes=(1,)), "lmax": 5, "spin": 0, **healpix(2)}


@pytest.mark.versions
def test_both_modules_are_served_until_undone(device, rng):
    calls = [random_call(rng, name) for name in TRANSFORMS]
    with healfft.install(all_sizes=True) as installation:
        assert replaced() == ORIGINALS.keys()
        assert imported_earlier is ducc0.sht.experimental.synthesis
        for module in MODULES:
            for call in calls:
                call.check(module)
    assert not replaced()
    assert installation.calls == {f"ducc0.sht.{name}": {name_of(device): 2} for name in TRANSFORMS}
    assert installation.passed_on == {}


@pytest.mark.versions
def test_replacements_pickle():
    with healfft.install(all_sizes=True):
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
    with healfft.install(all_sizes=True, report=True) as installation:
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


@pytest.mark.versions
@pytest.mark.parametrize("theta", [float(np.float32(np.pi)), -2e-7, 3.1417])  # Further out, ducc0 gives NaN.
def test_past_a_pole_it_gives_duccs_values(device, rng, monkeypatch, theta):
    monkeypatch.setattr(record, "_POINTS_FOR_A_THREAD", 2)
    field = {"alm": random_alm(rng, 40, axes=(2,)), "lmax": 40, "spin": 1}
    rings = {"theta": np.array([1, theta]), "nphi": unsigned([3, 3]), "phi0": np.ones(2), "ringstart": unsigned([0, 3])}

    def evaluate():
        loc = np.array([[1, 1], [theta, 2]])
        return ducc0.sht.synthesis(**field, **rings), ducc0.sht.synthesis_general(**field, loc=loc, epsilon=1e-12)

    expected = evaluate()
    with healfft.install(all_sizes=True):
        for ours, theirs in zip(evaluate(), expected, strict=True):
            assert_close(ours, theirs, 1e-11)


@pytest.mark.versions
@pytest.mark.parametrize("geometry", ["CC", "F1", "GL", "DH"])
def test_analysis_of_too_few_pixels_gives_duccs_result(device, rng, geometry):
    options = {"map": normal(rng, (2, fewest_rings(geometry, 12), 15)), "lmax": 12, "spin": 2, "geometry": geometry}
    expected = ducc0.sht.analysis_2d(**options)
    with healfft.install(all_sizes=True) as installation:
        assert_close(ducc0.sht.analysis_2d(**options), expected)
    assert installation.calls.keys() == {"ducc0.sht.analysis_2d"}


@pytest.mark.versions
def test_the_solver_is_duccs_unless_healffts_is_asked_for(device, rng):
    problem = {"map": normal(rng, (1, 192)), "lmax": 9, "spin": 0, "maxiter": 2, "epsilon": 1e-9, **healpix(4)}
    theirs, ours = ducc0.sht.pseudo_analysis(**problem), sht.pseudo_analysis(**problem)
    for own, expected in ((), theirs), ("solvers", ours):
        with healfft.install(all_sizes=True, own=own):
            assert np.array_equal(ducc0.sht.pseudo_analysis(**problem)[0], expected[0])


@pytest.mark.versions
def test_imaginary_parts_at_m_0_turn_as_in_ducc(device, rng):
    alm = normal(rng, 21, True)
    expected = ducc0.sht.rotate_alm(alm, 5, 1, 2, 3)
    with healfft.install(all_sizes=True):
        assert_close(ducc0.sht.rotate_alm(alm, 5, 1, 2, 3), expected)


def test_a_tensor_on_the_host_gives_what_it_gives_in_ducc(rng):
    call = scalar_call(rng)
    call["alm"] = gpu_library("torch", bool).tensor(call["alm"])

    def outcome():
        try:
            return type(ducc0.sht.synthesis(**call))
        except TypeError as error:
            return type(error)

    expected = outcome()
    with healfft.install(all_sizes=True):
        assert outcome() is expected


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_small_call_goes_to_ducc(device, rng, name):
    calls = [random_call(rng, name) for _ in range(10)]
    with healfft.install() as installation:
        for call in calls:
            getattr(ducc0.sht, name)(**call.options, **call.arrays)
    assert installation.passed_on == {f"ducc0.sht.{name}": {"the original is as quick": 10}}


def test_a_bad_call_raises_duccs_own_error(rng):
    arguments = scalar_call(rng) | {"mmax": 6}
    with pytest.raises(RuntimeError) as theirs:
        ducc0.sht.synthesis(**arguments)
    with healfft.install(all_sizes=True) as installation, pytest.raises(RuntimeError) as ours:
        ducc0.sht.synthesis(**arguments)
    assert (ours.type, str(ours.value)) == (theirs.type, str(theirs.value))
    assert installation.calls == installation.passed_on == {}


@pytest.mark.gpu
def test_gpu_arrays_are_served_and_never_passed_on(rng):
    cupy = gpu_library("cupy", lambda module: module.cuda.is_available())
    arguments = scalar_call(rng)
    expected = ducc0.sht.synthesis(**arguments)
    arguments["alm"] = cupy.asarray(arguments["alm"])
    with healfft.install(all_sizes=True):
        assert_close(ducc0.sht.synthesis(**arguments).get(), expected)
        with pytest.raises(NotImplementedError, match="phi0"):
            ducc0.sht.synthesis(**arguments | {"phi0": np.full(7, 1e7)})
