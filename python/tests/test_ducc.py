"""healfft.ducc.sht gives ducc0's results."""

import inspect
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ducc0
import numpy as np
import pytest
from astropy import units
from ducc_calls import (
    FUNCTIONS,
    GEOMETRIES,
    TRANSFORMS,
    alm_count,
    big_endian,
    fewest_rings,
    healpix,
    random_call,
    strided,
    unaligned,
    unsigned,
)
from support import assert_close, gpu_library, normal, random_alm

import healfft
from healfft._core import cache
from healfft.ducc import sht

each_transform = pytest.mark.parametrize("name", TRANSFORMS)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signatures_are_duccs(name):
    listed = re.sub(r": [^,=]+?(?= =|,|$)", "", re.match(r"\w+\((.*)\) ->", getattr(ducc0.sht, name).__doc__)[1])
    ours, theirs = inspect.signature(getattr(sht, name)), inspect.signature(eval(f"lambda {listed}: None"))
    assert [each.replace(annotation=each.empty) for each in ours.parameters.values()] == [*theirs.parameters.values()]
    assert getattr(sht.experimental, name) is getattr(sht, name)


def test_other_names_are_duccs_own():
    assert sht.maximum_safe_l is ducc0.sht.maximum_safe_l
    assert sht.experimental.alm2flm is ducc0.sht.experimental.alm2flm
    assert healfft.ducc.healpix is ducc0.healpix


def test_it_runs_without_ducc():
    script = """
import sys
sys.modules["ducc0"] = None
from healfft.ducc import sht
print(sht.synthesis_2d(alm=[[2j + 3]], lmax=0, spin=0, geometry="GL", ntheta=1, nphi=1).item())
sht.sharpjob_d
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert float(done.stdout) == pytest.approx(3 / np.sqrt(4 * np.pi), rel=1e-14)
    assert "no 'sharpjob_d' of its own, and ducc0 is not installed" in done.stderr


@each_transform
def test_random_calls(device, rng, name):
    for _ in range(40):
        random_call(rng, name).check(sht)


@each_transform
@pytest.mark.parametrize("convert", [strided, big_endian, unaligned, lambda array: np.ma.array(array, copy=True)])
def test_arrays_in_any_form(device, rng, name, convert):
    for _ in range(5):
        random_call(rng, name).check(sht, convert)


@each_transform
def test_pieces_go_through_the_librarys_memory(through_library_memory, rng, name):
    for convert in [np.copy] * 12 + [strided, big_endian] * 2:
        random_call(rng, name).check(sht, convert)


@each_transform
@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_tensors_stay_where_they_are(rng, name, where):
    torch = gpu_library("torch", lambda module: where == "cpu" or module.cuda.is_available())
    for _ in range(15):
        call = random_call(rng, name)
        result = call.check(sht, lambda array: torch.tensor(array, device=where), lambda tensor: tensor.cpu().numpy())
        assert result.device.type == where


@each_transform
@pytest.mark.gpu
def test_cupy_arrays_stay_on_the_gpu(rng, name):
    cupy = gpu_library("cupy", lambda module: module.cuda.is_available())
    with cupy.cuda.Stream(non_blocking=True):
        for convert in [cupy.asarray] * 12 + [lambda array: cupy.asfortranarray(cupy.asarray(array))] * 3:
            random_call(rng, name).check(sht, convert, cupy.ndarray.get)
        for _ in range(5):
            call = random_call(rng, name)
            lists = {key: cupy.asarray(value) for key, value in call.options.items() if isinstance(value, np.ndarray)}
            call._replace(options=call.options | lists).check(sht, cupy.asarray, cupy.ndarray.get)


@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("spin", [0, 2])
def test_analysis_undoes_synthesis_from_as_few_rings_as_ducc_needs(device, rng, geometry, spin):
    lmax = 150
    options, ntheta = {"lmax": lmax, "spin": spin, "geometry": geometry}, fewest_rings(geometry, lmax)
    alm = random_alm(rng, lmax, axes=(2 if spin else 1,))
    alm[:, [0, 1, lmax + 1][: 3 * bool(spin)]] = 0
    maps = sht.synthesis_2d(alm=alm, ntheta=ntheta, nphi=2 * lmax + 1, **options)
    assert_close(maps, ducc0.sht.synthesis_2d(alm=alm, ntheta=ntheta, nphi=2 * lmax + 1, **options))
    assert_close(sht.analysis_2d(map=maps, **options), alm, 1e-15 * lmax * (2 if spin else 1))
    for module in (sht, ducc0.sht):
        with pytest.raises(RuntimeError, match="rings"):
            module.analysis_2d(map=maps[:, 1:], **options)


@pytest.mark.parametrize("geometry", ["CC", "F1", "MW", "MWflip"])
@pytest.mark.parametrize("ntheta", [25, 26, 27, 28, 29, 30, 61])
@pytest.mark.parametrize("spin", [0, 1])
def test_noise_on_many_rings_gets_duccs_quadrature(device, rng, geometry, ntheta, spin):
    """From 2 lmax + 2 rings on, ducc0 takes the weights on CC, but still interpolates on the others."""
    options = {"map": normal(rng, (1 + spin, ntheta, 30)), "lmax": 12, "spin": spin, "geometry": geometry}
    assert_close(sht.analysis_2d(**options), ducc0.sht.analysis_2d(**options))


@pytest.mark.parametrize("geometry", ["CC", "F1", "F2", "DH", "GL"])
@pytest.mark.parametrize("ntheta", [2, 3, 8, 33, 500])
def test_grid_weights(geometry, ntheta):
    weights = sht.get_gridweights(geometry, ntheta)
    assert_close(weights, ducc0.sht.get_gridweights(geometry, ntheta), 1e-14)
    weights[:] = 0  # pixell scales them in place.
    assert sht.get_gridweights(geometry, ntheta).sum() == pytest.approx(4 * np.pi)


@pytest.mark.parametrize(("geometry", "first"), [("MW", 1), ("MWflip", 0)])
def test_the_weights_that_ducc_lacks_integrate_polynomials(geometry, first):
    theta = np.pi * (2 * np.arange(9) + first) / 17
    integrals = sht.get_gridweights(geometry, 9) @ np.polynomial.legendre.legvander(np.cos(theta), 8)
    assert_close(integrals, 4 * np.pi * np.eye(9)[0], 1e-14)


def test_the_output_may_be_the_inputs_memory(device, rng):
    options, memory = {"lmax": 9, "spin": 0, **healpix(4)}, normal(rng, (1, 192))
    expected = ducc0.sht.adjoint_synthesis(map=memory, **options)
    assert_close(sht.adjoint_synthesis(map=memory, alm=memory.view(complex), **options)[:, :55], expected)


def test_a_ring_that_rounding_has_moved_past_a_pole_lies_on_it(device, rng):
    options = {"alm": random_alm(rng, 9, axes=(1,)), "lmax": 9, "spin": 0, **healpix(1)}
    expected = ducc0.sht.synthesis(**options | {"theta": np.array([0, 1, np.pi])})
    assert_close(sht.synthesis(**options | {"theta": np.array([-1e-7, 1, np.float32(np.pi)])}), expected)


def test_inputs_may_share_elements(device, rng):
    rings = {"theta": np.array([0.5, 2]), "nphi": unsigned([5, 7]), "phi0": np.zeros(2), "ringstart": unsigned([0, 2])}
    options = {"map": normal(rng, (1, 9)), "lmax": 6, "spin": 0, **rings}
    assert_close(sht.adjoint_synthesis(**options), ducc0.sht.adjoint_synthesis(**options))


def test_an_empty_batch(device):
    assert sht.synthesis(alm=np.zeros((0, 1, 6), complex), lmax=2, spin=0, **healpix(1)).shape == (0, 1, 12)


def test_lists_may_be_of_any_type(rng):
    options, rings = {"alm": random_alm(rng, 5, axes=(1,)), "lmax": 5, "spin": 0}, healpix(2)
    forms = {"theta": big_endian, "phi0": list, "nphi": lambda array: array.astype(np.int16), "ringstart": strided}
    converted = {key: convert(rings[key]) for key, convert in forms.items()}
    assert_close(sht.synthesis(**options, **converted), ducc0.sht.synthesis(**options, **rings))


def test_equal_lists_share_a_plan_and_a_changed_one_does_not(device, rng):
    options, rings = {"lmax": 7, "spin": 0}, healpix(3)
    rings["phi0"] += 0.1
    alm = random_alm(rng, 7, axes=(1,))
    healfft.clear_cache()
    maps = sht.synthesis(alm=alm, **options, **rings)
    sht.adjoint_synthesis(map=maps, **options, **{key: values.copy() for key, values in rings.items()})
    assert healfft.cache_info().evictable == 1
    for count, key in enumerate(["theta", "phi0"], 2):
        rings[key][5] += 1e-6
        assert_close(sht.synthesis(alm=alm, **options, **rings), ducc0.sht.synthesis(alm=alm, **options, **rings))
        assert healfft.cache_info().evictable == count


@pytest.mark.parametrize("nside", [1, 5, 64])
def test_healpixs_rings_get_its_plan(device, nside):
    healfft.clear_cache()
    sht.synthesis(alm=np.ones((1, 3), complex), lmax=1, spin=0, **healpix(nside))
    assert [spec.nside for spec, _ in cache._evictable()] == [nside]


def test_threads_with_different_grids(device, rng):
    calls = [random_call(rng, name) for name in list(TRANSFORMS) * 3]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda call: call.check(sht), calls * 2))


def least_squares_problem(rng, spin=0, batch=(), noise=0.0, **options):
    options |= {"lmax": 12, "spin": spin, **healpix(8)}
    alm = random_alm(rng, 12, options.get("mmax"), (*batch, 2 if spin else 1))
    maps = ducc0.sht.synthesis(alm=alm, **options)
    return options | {"map": maps + noise * normal(rng, maps.shape), "maxiter": 100, "epsilon": 1e-11}


def check_least_squares(problem, convert=np.copy, to_numpy=np.asarray):
    def solve(module, convert):
        return module.pseudo_analysis(
            **problem | {key: convert(problem[key]) for key in problem.keys() & {"map", "alm"}}
        )

    ours, theirs = solve(sht, convert), solve(ducc0.sht, np.copy)
    assert_close(to_numpy(ours[0]), theirs[0], 1e-9)
    assert list(map(type, ours[1:])) == list(map(type, theirs[1:]))
    assert ours[1] == theirs[1]
    assert ours[3] == pytest.approx(theirs[3], rel=1e-9, abs=1e-11)


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("options", [{}, {"spin": 2, "batch": (2,)}, {"spin": 1, "mmax": 7}])
@pytest.mark.parametrize("epsilon", [1e-11, 0])
def test_pseudo_analysis(device, rng, noise, options, epsilon):
    check_least_squares(least_squares_problem(rng, noise=noise, **options) | {"epsilon": epsilon})


def test_pseudo_analysis_undoes_a_synthesis_with_ring_factors(device, rng):
    """ducc0 is no reference here: its norm counts the factors once more, so it may not converge."""
    factors = -rng.uniform(1, 3, 31) * (np.arange(31) != 9)
    problem = least_squares_problem(rng, noise=0.3, ringfactor=factors)
    options = {key: problem[key] for key in problem.keys() - {"map", "maxiter", "epsilon"}}
    alm, reason, _, residual, _ = sht.pseudo_analysis(**problem)
    misfit = problem["map"] - ducc0.sht.synthesis(alm=alm, **options)
    slope, first_slope = (ducc0.sht.adjoint_synthesis(map=maps, **options) for maps in (misfit, problem["map"]))
    assert reason == 2
    assert np.linalg.norm(slope) < 1e-12 * np.linalg.norm(first_slope)
    is_used = factors.repeat(problem["nphi"].astype(int)) != 0
    assert residual == pytest.approx(np.linalg.norm(misfit[:, is_used]) / np.linalg.norm(problem["map"][:, is_used]))


def scattered_problem(rng):
    problem = least_squares_problem(rng, 2, (2,), 0.1, ringfactor=rng.choice([-1.0, 1.0], 31))
    orders, guess = np.arange(13), random_alm(rng, 12, axes=(2, 2))
    guess[..., [0, 1, 13]] = 0
    return problem | {
        "map": problem["map"][..., ::-1].repeat(2, -1),
        "ringstart": 1535 - 2 * problem["ringstart"],
        "pixstride": -2,
        "mstart": unsigned(90 - orders * (25 - orders) // 2),
        "lstride": -1,
        "alm": guess[..., ::-1].copy(),
        "alm_contains_initial_guess": True,
    }


def test_pseudo_analysis_in_the_librarys_memory(through_library_memory, rng):
    check_least_squares(scattered_problem(rng))


@pytest.mark.gpu
def test_pseudo_analysis_of_cupy_arrays(rng):
    cupy = gpu_library("cupy", lambda module: module.cuda.is_available())
    check_least_squares(scattered_problem(rng), cupy.asarray, cupy.ndarray.get)


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_pseudo_analysis_of_tensors(rng, where):
    torch = gpu_library("torch", lambda module: where == "cpu" or module.cuda.is_available())
    check_least_squares(scattered_problem(rng), lambda a: torch.tensor(a, device=where), lambda t: t.cpu().numpy())


def test_pseudo_analysis_says_why_it_stopped(device, rng):
    problem = least_squares_problem(rng)
    alm, reason, iterations, residual, _ = sht.pseudo_analysis(**problem | {"maxiter": 2})
    assert (reason, iterations) == ducc0.sht.pseudo_analysis(**problem | {"maxiter": 2})[1:3] == (7, 2)
    misfit = problem["map"] - ducc0.sht.synthesis(alm=alm, lmax=12, spin=0, **healpix(8))
    assert residual == pytest.approx(np.linalg.norm(misfit) / np.linalg.norm(problem["map"]))
    empty = problem | {"map": np.zeros((1, 768))}
    alm, *outcome = sht.pseudo_analysis(**empty)
    assert not alm.any()
    assert outcome == [0, 0, 0, 0]


def test_pseudo_analysis_in_single_precision(device, rng):
    problem = least_squares_problem(rng, 2)
    alm, reason, *_ = sht.pseudo_analysis(**problem | {"map": problem["map"].astype(np.float32), "epsilon": 1e-6})
    assert (alm.dtype, reason) == (np.complex64, 1)
    assert_close(alm, ducc0.sht.pseudo_analysis(**problem)[0], 2e-6)


def test_pseudo_analysis_of_floats_on_a_cut_sky(device, rng):
    rings = {key: values[:24] for key, values in healpix(8).items()}
    options = rings | {"lmax": 16, "spin": 0}
    maps = ducc0.sht.synthesis(alm=random_alm(rng, 16, axes=(1,)), **options).astype(np.float32)
    alm, reason, _, residual, _ = sht.pseudo_analysis(map=maps, **options, maxiter=2000, epsilon=1e-6)
    assert (alm.dtype, reason) == (np.complex64, 1)
    assert residual <= 1e-6
    assert_close(ducc0.sht.synthesis(alm=alm, **options), maps, 2e-6)


@pytest.mark.parametrize(("dtype", "tiny"), [("float32", 1e-40), ("float64", 1e-310)])
def test_pseudo_analysis_with_a_tiny_ring_factor(device, rng, dtype, tiny):
    problem = least_squares_problem(rng, noise=0.3, ringfactor=np.where(np.arange(31) == 9, 0, 1.0))
    problem["map"] = problem["map"].astype(dtype)
    expected = sht.pseudo_analysis(**problem)[0]
    problem["ringfactor"][9] = tiny
    assert_close(sht.pseudo_analysis(**problem)[0], expected, 1e-7)


def good_call():
    return {
        "alm": np.ones((1, alm_count(4)), complex),
        "map": np.full((1, 48), 7.0),
        "lmax": 4,
        "spin": 0,
        **healpix(2),
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alm": np.ones(15, complex)}, "must have 2 or 3 axes"),
        ({"alm": np.ones((1, 15))}, "alm is float64, but must be complex128 or complex64"),
        ({"alm": np.ones((1, 15), np.complex64)}, "map is float64, but must be float32"),
        ({"map": np.zeros((1, 47))}, r"needs \(1, 48 or more\)"),
        ({"spin": 2}, r"needs \(2, 15 or more\)"),
        ({"spin": -1}, "spin"),
        ({"lmax": 4.0}, "lmax"),
        ({"mmax": 5}, "mmax = 5 is above lmax = 4"),
        ({"mode": "GRAD_ONLY"}, "needs a spin above 0"),
        ({"mode": "curl"}, "mode = 'curl' is not one of"),
        ({"mstart": unsigned([0, 4]), "mmax": 2}, "mstart has 2 values"),
        ({"pixstride": -1}, "pixstride give an index that is negative"),
        ({"phi0": np.zeros(6)}, "phi0 has 6 values, but nphi has 7"),
        ({"ringfactor": np.ones(6)}, "ringfactor has 6 values, but there are 7 rings"),
        ({"nphi": np.full(7, 4.0)}, "nphi is float64"),
        ({"threads": 2}, "threads"),
    ],
)
def test_a_bad_call_is_named_and_raises_what_ducc_raises(change, message):
    with pytest.raises((TypeError, RuntimeError)) as theirs:
        ducc0.sht.synthesis(**good_call() | change)
    arguments = good_call() | change
    before = arguments["map"].copy()
    with pytest.raises(theirs.type, match=message):
        sht.synthesis(**arguments)
    assert np.array_equal(arguments["map"], before)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"theta": np.linspace(0, 4, 7)}, NotImplementedError, "ring 5"),
        ({"theta": np.array([1, 1, np.nan, 1, 1, 1, 1])}, NotImplementedError, "ring 2"),
        ({"phi0": np.array([0, 0, 0, np.inf, 0, 0, 0])}, NotImplementedError, "ring 3"),
        ({"ringstart": unsigned([0, 4, 12, 20, 27, 36, 44])}, NotImplementedError, "two results in one element of map"),
        ({"ringstart": unsigned([0, 4, 12, 20, 28, 36, 2**63 - 2])}, RuntimeError, "negative or too large"),
        ({"nphi": unsigned([4, 0, 8, 8, 8, 8, 4])}, RuntimeError, "nphi is 0 at ring 1"),
        ({"alm": np.ones((1, 14), complex)}, RuntimeError, r"alm has shape \(1, 14\).*\(1, 15 or more\)"),
        ({"lstride": -1}, RuntimeError, "mstart and lstride give an index that is negative"),
        ({"phi0": np.ones(7) * units.deg}, TypeError, "phi0 is in deg"),
        ({"phi0": [1 * units.deg] * 7}, TypeError, "phi0 is in deg"),
        ({"lmax": 2**30}, NotImplementedError, "lmax is above"),
        ({"alm": np.ma.masked_all((1, 15), complex)}, TypeError, "alm has masked values"),
        ({"map": np.broadcast_to(np.zeros(48), (1, 48))}, ValueError, "map is read-only"),
        ({"map": [[0.0] * 48]}, TypeError, "map must be an array"),
    ],
)
def test_what_it_cannot_serve_is_named(change, error, message):
    with pytest.raises(error, match=message):
        sht.synthesis(**good_call() | change)
