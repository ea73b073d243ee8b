"""healfft.ducc.sht at points, and its rotation. test_ducc.py has the random calls of the two transforms."""

import ducc0
import lenspyx
import numpy as np
import pytest
from astropy import units
from ducc_calls import big_endian, random_points, strided, unaligned, unsigned
from support import assert_close, gpu_library, normal, random_alm

import healfft
from healfft.ducc import sht

ANGLES = 0.4, 2.1, -5.0


@pytest.fixture(params=["numpy", "torch", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "cupy"))])
def library(request):
    """Functions that copy a NumPy array to it, and back."""
    if request.param == "numpy":
        return np.copy, np.asarray
    if request.param == "cupy":
        cupy = gpu_library("cupy", lambda module: module.cuda.is_available())
        return cupy.asarray, cupy.ndarray.get
    where = "cuda" if request.param == "cuda" else "cpu"
    torch = gpu_library("torch", lambda module: where == "cpu" or module.cuda.is_available())

    def to_numpy(tensor):
        assert tensor.device.type == where
        return tensor.cpu().numpy()

    return lambda array: torch.tensor(array, device=where), to_numpy


def check_tolerances(rng, lmax, spin, count, tolerances):
    options = {"lmax": lmax, "spin": spin, "loc": random_points(rng, count), "nthreads": 0}
    inputs = {"alm": random_alm(rng, lmax, axes=(2 if spin else 1,)), "map": normal(rng, (2 if spin else 1, count))}
    for name, key in ("synthesis_general", "alm"), ("adjoint_synthesis_general", "map"):
        expected = getattr(ducc0.sht, name)(**options, **{key: inputs[key]}, epsilon=3e-14)
        for epsilon in tolerances:
            actual = getattr(sht, name)(**options, **{key: inputs[key]}, epsilon=epsilon)
            assert_close(actual, expected, max(epsilon, 1e-15 * lmax * (2 if spin else 1)))


@pytest.mark.parametrize("spin", [0, 1, 2, 3])
def test_epsilon_bounds_the_error(device, rng, spin):
    check_tolerances(rng, 90, spin, 3000, [0.5, 1e-2, 1e-5, 1e-9, 1e-12])


@pytest.fixture
def large_plans_on_the_gpu():
    healfft.set_default_device("cuda")
    yield
    healfft.set_default_device(None)
    healfft.clear_cache()


@pytest.mark.gpu
@pytest.mark.parametrize("spin", [0, 2])
def test_points_at_lmax_4096(large_plans_on_the_gpu, rng, spin):
    check_tolerances(rng, 4096, spin, 10**6, [1e-4, 1e-7, 1e-10, 2e-13])


@pytest.mark.gpu
def test_rotation_at_lmax_4096(large_plans_on_the_gpu, rng):
    alm = random_alm(rng, 4096)
    assert_close(sht.rotate_alm(alm, 4096, *ANGLES, 0), ducc0.sht.rotate_alm(alm, 4096, *ANGLES, 0), 4.096e-12)


def scalar_call(rng):
    return {"alm": random_alm(rng, 6, axes=(1,)), "lmax": 6, "spin": 0, "loc": random_points(rng, 9), "epsilon": 1e-12}


@pytest.mark.parametrize(
    "convert",
    [
        strided,
        big_endian,
        unaligned,
        np.ndarray.tolist,
        np.float32,
        np.int16,
        np.longdouble,
        np.ma.array,
        lambda loc: loc * units.rad,
    ],
)
def test_loc_in_any_form(device, rng, convert):
    call = scalar_call(rng)
    loc = convert(call["loc"])
    expected = ducc0.sht.synthesis_general(**call | {"loc": np.array(loc, float)})
    assert_close(sht.synthesis_general(**call | {"loc": loc}), expected, 2e-12)


def test_single_precisions_pi_is_the_pole(device, rng):
    call = scalar_call(rng) | {"loc": np.array([[np.pi, 1]])}
    actual = sht.synthesis_general(**call | {"loc": np.float32(call["loc"])})
    assert_close(actual, ducc0.sht.synthesis_general(**call), 1e-6)


def test_phi_wraps(device, rng):
    call = scalar_call(rng)
    around = call["loc"] + np.outer(np.arange(-4, 5), [0, 2 * np.pi])
    assert_close(sht.synthesis_general(**call | {"loc": around}), ducc0.sht.synthesis_general(**call), 2e-12)


def test_loc_may_be_in_the_inputs_library_or_on_the_host(library, rng):
    (convert, to_numpy), call = library, scalar_call(rng)
    expected = ducc0.sht.synthesis_general(**call)
    for loc in call["loc"], convert(call["loc"]), convert(call["loc"].T.copy()).T:
        actual = sht.synthesis_general(**call | {"alm": convert(call["alm"]), "loc": loc})
        assert_close(to_numpy(actual), expected, 2e-12)
    call["loc"][7, 0] = 3.2
    with pytest.raises(RuntimeError, match="loc: point 7 "):
        sht.synthesis_general(**call | {"alm": convert(call["alm"]), "loc": convert(call["loc"])})


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"loc": np.ones((9, 3))}, RuntimeError, r"loc has shape \(9, 3\)"),
        ({"loc": np.ones(2)}, RuntimeError, r"loc has shape \(2,\)"),
        ({"loc": np.ones((0, 2))}, RuntimeError, "1 or more points"),
        ({"loc": np.ones((9, 2), complex)}, RuntimeError, "loc is complex128"),
        ({"loc": np.ones((8, 2))}, RuntimeError, r"map has shape \(1, 9\).*\(1, 8\)"),
        ({"loc": np.arange(18.0).reshape(9, 2)}, RuntimeError, "point 2 "),
        ({"loc": np.full((9, 2), [1, np.nan])}, RuntimeError, "point 0 "),
        ({"loc": np.ones((9, 2)) * units.deg}, TypeError, "loc is in deg"),
        ({"loc": list(np.ones((9, 2)) * units.deg)}, TypeError, "loc is in deg"),
        ({"mode": "DERIV1", "spin": 2}, NotImplementedError, "spin = 2, not 1"),
        ({"loc": np.ma.masked_all((9, 2))}, TypeError, "loc has masked values"),
        ({"alm": np.ones((1, 1, 28), complex)}, RuntimeError, "must have 2 axes"),
        ({"epsilon": 0}, RuntimeError, "epsilon = 0.0"),
        ({"epsilon": np.nan}, RuntimeError, "epsilon = nan"),
        ({"epsilon": "tight"}, TypeError, "epsilon"),
        ({"epsilon": 1e-13}, NotImplementedError, "epsilon is below 2e-13"),
        ({"lmax": 40000, "mmax": 0, "alm": np.ones((1, 40001), complex)}, NotImplementedError, "32768"),
    ],
)
def test_a_bad_call_is_named_and_writes_nothing(device, rng, change, error, message):
    values = np.full((1, 9), 7.0)
    with pytest.raises(error, match=message):
        sht.synthesis_general(**scalar_call(rng) | change, map=values)
    assert (values == 7).all()


def least_squares_problem(rng, spin, noise, mmax=8):
    options = {"lmax": 8, "mmax": mmax, "spin": spin, "loc": random_points(rng, 900)}
    values = ducc0.sht.synthesis_general(alm=random_alm(rng, 8, mmax, (2 if spin else 1,)), epsilon=3e-14, **options)
    return options | {"map": values + noise * normal(rng, values.shape), "maxiter": 200, "epsilon": 1e-10}


def check_least_squares(problem, convert=np.copy, to_numpy=np.asarray, tolerance=1e-9):
    def solve(module, convert):
        arrays = {key: convert(problem[key]) for key in problem.keys() & {"map", "alm", "loc"}}
        return module.pseudo_analysis_general(**problem | arrays)

    ours, theirs = solve(sht, convert), solve(ducc0.sht, np.copy)
    assert to_numpy(ours[0]).dtype == theirs[0].dtype
    assert_close(to_numpy(ours[0]), theirs[0], tolerance)
    assert list(map(type, ours[1:])) == list(map(type, theirs[1:]))
    assert ours[1] == theirs[1]
    assert ours[3] == pytest.approx(theirs[3], abs=problem["epsilon"])


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(("spin", "mmax"), [(0, 8), (1, 5), (2, 8)])
def test_pseudo_analysis_general(device, rng, spin, mmax, noise):
    check_least_squares(least_squares_problem(rng, spin, noise, mmax))


def test_pseudo_analysis_general_in_single_precision(device, rng):
    problem = least_squares_problem(rng, 2, 0)
    check_least_squares(problem | {"map": np.float32(problem["map"]), "epsilon": 1e-5}, tolerance=1e-4)


def scattered_problem(rng):
    orders, guess = np.arange(9), random_alm(rng, 8, axes=(2,))
    guess[:, [0, 1, 9]] = 0
    layout = {"mstart": unsigned(44 - orders * (17 - orders) // 2), "lstride": -1}
    return least_squares_problem(rng, 2, 0.1) | layout | {"alm": guess[:, ::-1].copy(), "alm_contains_initial_guess": 1}


def test_pseudo_analysis_general_in_each_library(library, rng):
    check_least_squares(scattered_problem(rng), *library)


def test_pseudo_analysis_general_in_the_librarys_memory(through_library_memory, rng):
    check_least_squares(scattered_problem(rng))


def test_pseudo_analysis_general_starts_from_the_guess_and_stops_when_told(device, rng):
    problem = least_squares_problem(rng, 0, 0)
    alm, *outcome = sht.pseudo_analysis_general(**problem | {"maxiter": 2})
    assert outcome[:2] == [7, 2]
    misfit = problem["map"] - ducc0.sht.synthesis_general(alm=alm, lmax=8, spin=0, loc=problem["loc"], epsilon=1e-12)
    assert outcome[2] == pytest.approx(np.linalg.norm(misfit) / np.linalg.norm(problem["map"]))
    later = sht.pseudo_analysis_general(**problem | {"maxiter": 2}, alm=alm, alm_contains_initial_guess=True)
    assert later[0] is alm
    assert later[3] < outcome[2] / 3


def check_random_rotation(rng, convert=np.copy, to_numpy=np.asarray):
    lmax, axes = int(rng.integers(25)), tuple(rng.integers(1, 5, rng.integers(2)))
    limits = {name: int(rng.integers(lmax + 1)) for name in ("mmax_in", "mmax_out") if rng.random() < 0.4}
    angles = np.where(rng.random(3) < 0.3, rng.choice([0, np.pi], 3), rng.uniform(-7, 7, 3))
    alm = random_alm(rng, lmax, limits.get("mmax_in"), axes).astype(rng.choice(["complex128", "complex64"]))
    expected, given = ducc0.sht.rotate_alm(alm, lmax, *angles, **limits), convert(alm)
    out = [None, convert(np.full_like(expected, 7)), given][rng.integers(3 if alm.shape == expected.shape else 2)]
    result = sht.rotate_alm(given, lmax, *angles, int(rng.integers(3)), **limits, out=out)
    assert out is None or result is out
    assert out is given or np.array_equal(to_numpy(given), alm)
    assert to_numpy(result).dtype.name == expected.dtype.name
    assert to_numpy(result).shape == expected.shape
    # What a low mmax_out keeps may be little, so the error is held against the input.
    error = np.linalg.norm(to_numpy(result) - expected) / np.linalg.norm(alm)
    assert error <= (1e-12 if alm.dtype == complex else 2e-6)


@pytest.mark.parametrize("convert", [np.copy, strided, big_endian, unaligned])
def test_random_rotations(device, rng, convert):
    for _ in range(30):
        check_random_rotation(rng, convert)


def test_rotations_in_each_library(library, rng):
    for _ in range(30):
        check_random_rotation(rng, *library)


def test_rotations_in_the_librarys_memory(through_library_memory, rng):
    for convert in [np.copy] * 25 + [strided] * 5:
        check_random_rotation(rng, convert)


def check_weak_degrees(rng, convert=np.copy, to_numpy=np.asarray):
    l = healfft.alm_labels(60).l
    alm = (random_alm(rng, 60) * 10 ** (-l / 12)).astype("complex64")
    result = to_numpy(sht.rotate_alm(convert(alm), 60, *ANGLES))
    assert_close(result[l == 60], ducc0.sht.rotate_alm(alm.astype(complex), 60, *ANGLES)[l == 60], 1e-6)


def test_a_rotation_of_floats_keeps_weak_degrees(library, rng):
    check_weak_degrees(rng, *library)


def test_a_large_rotation_of_floats_in_the_librarys_memory(through_library_memory, rng):
    check_weak_degrees(rng)
    alm = random_alm(rng, 512).astype("complex64")  # Large enough to be stored in pieces.
    assert_close(sht.rotate_alm(alm, 512, *ANGLES), ducc0.sht.rotate_alm(alm, 512, *ANGLES), 2e-7)


def test_rotating_no_sets(device):
    assert sht.rotate_alm(np.zeros((0, 6), complex), 2, *ANGLES, mmax_out=0).shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"lmax": 3}, RuntimeError, r"alm has shape \(6,\).*\(10\)"),
        ({"alm": np.ones(6)}, RuntimeError, "alm is float64"),
        ({"alm": np.ones((1, 1, 6), complex)}, RuntimeError, "1 or 2 axes"),
        ({"mmax_in": 3}, RuntimeError, "mmax_in = 3 is above lmax = 2"),
        ({"mmax_out": 1}, RuntimeError, r"out has shape \(6,\)"),
        ({"theta": np.inf}, RuntimeError, "theta = inf is not finite"),
        ({"phi": 3 * units.deg}, TypeError, "phi"),
    ],
)
def test_a_bad_rotation_is_named_and_writes_nothing(change, error, message):
    out = np.full(6, 7j)
    with pytest.raises(error, match=message):
        sht.rotate_alm(**{"alm": np.ones(6, complex), "lmax": 2, "psi": 1, "theta": 1, "phi": 1} | change, out=out)
    assert (out == 7j).all()


def check_installed(program, device, calls, tolerance):
    expected = program()
    with healfft.install(all_sizes=True) as installation:
        actual = program()
    for ours, theirs in zip(actual, expected, strict=True):
        assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
        assert_close(ours, theirs, tolerance)
    where = "cpu" if device == "cpu" else "cuda:0"
    assert installation.calls == {f"ducc0.{name}": {where: count} for name, count in calls.items()}
    assert installation.passed_on == {}


@pytest.mark.parametrize(
    ("geometry", "fields", "deflections", "epsilon", "dtype"),
    [
        (("healpix", {"nside": 32}), 3, 2, 1e-7, np.complex128),
        (("gl", {"lmax": 70}), 2, 1, 1e-11, np.complex128),
        (("healpix", {"nside": 16}), 3, 1, 1e-5, np.complex64),
    ],
)
def test_lenspyx_lenses_under_install(device, rng, geometry, fields, deflections, epsilon, dtype):
    alm, deflection = random_alm(rng, 64, axes=(fields,)).astype(dtype), 1e-3 * random_alm(rng, 64, axes=(deflections,))

    def lens():
        return lenspyx.alm2lenmap(alm, list(deflection), geometry, epsilon, nthreads=2)

    calls = {"sht.synthesis": 1, "sht.synthesis_general": 2, "misc.get_deflected_angles": 1, "misc.lensing_rotate": 1}
    check_installed(lens, device, calls, 2 * epsilon)  # Each may be off by epsilon.


def test_pixell_rotates_and_evaluates_under_install(device, rng):
    curvedsky = pytest.importorskip("pixell.curvedsky")
    alm, positions = random_alm(rng, 30, axes=(3,)), rng.uniform(-1.5, 1.5, (2, 5, 40))

    def evaluate():
        rotated = curvedsky.rotate_alm(alm, *ANGLES)
        return rotated, curvedsky.alm2map_pos(rotated, positions)

    check_installed(evaluate, device, {"sht.rotate_alm": 3, "sht.synthesis_general": 2}, 2e-10)
