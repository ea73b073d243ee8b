import importlib.metadata
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import astropy.units as u
import ducc0
import healpy
import numpy as np
import pytest
from support import OPERATORS, TRANSFORMS, assert_close, case, normal, random_alm

import healfft
from healfft import _native


@pytest.mark.parametrize("spin", [0, 1, 2, 3])
@pytest.mark.parametrize(("nside", "lmax", "mmax"), [(1, 4, 4), (5, 14, 3), (32, 95, 95), (256, 512, 300)])
def test_operators_match_ducc(device, rng, nside, lmax, mmax, spin):
    plan = healfft.Plan(nside, lmax, mmax, spin=spin)
    assert plan.device.startswith(device)
    options = {"lmax": lmax, "mmax": mmax, "spin": spin, **ducc0.healpix.Healpix_Base(nside, "RING").sht_info()}
    maps, alm = normal(rng, plan.forward_in_shape), random_alm(rng, lmax, mmax, (2,) if spin else ())
    synthesis = ducc0.sht.synthesis(alm=np.atleast_2d(alm), **options).reshape(maps.shape)
    adjoint = ducc0.sht.adjoint_synthesis(map=np.atleast_2d(maps), **options).reshape(alm.shape)
    area = np.pi / (3 * nside**2)
    assert_close(plan.inverse(alm), synthesis)
    assert_close(plan.inverse_adjoint(maps), adjoint)
    assert_close(plan.forward(maps), area * adjoint)
    assert_close(plan.forward_adjoint(alm), area * synthesis)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_shapes_have_the_sizes_that_the_library_expects(name):
    for dtype in (np.float32, np.float64):
        plan = healfft.Plan(dtype=dtype, **TRANSFORMS[name])
        items = plan.arrays_at(None)
        assert [item.size * item.dtype.itemsize for item in items] == [
            _native.plan_query(plan.handle, key) for key in (0, 1)
        ]


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", TRANSFORMS)
def test_functions_take_leading_axes_as_a_batch(device, rng, name, operator):
    arguments, x, expected = case(rng, name, operator, (2, 3))
    function = getattr(healfft, operator)
    assert_close(function(x, **arguments), expected)
    assert_close(function(x[1, 2], **arguments), expected[1, 2])
    assert function(x[:0], **arguments).shape == expected[:0].shape


def test_call_options(device, rng):
    plan = healfft.Plan(4, 8, field="tqu")
    maps, mask, beam = normal(rng, (3, 192)), rng.random((3, 192)), rng.random((3, 9))
    expected = plan.almxfl(plan.forward(maps * mask), beam)
    assert_close(plan.forward(maps, pixel_factors=mask, l_factors=beam), expected)
    assert_close(plan.forward(maps, pixel_factors=mask[0]), plan.forward(maps * mask[0]))
    out = expected.copy()
    assert plan.forward(maps, out=out, accumulate=True) is out
    assert_close(out, expected + plan.forward(maps))
    holed = np.where(mask < 0.3, healfft.UNSEEN, maps)
    assert_close(plan.forward(holed, zero_unseen=True), plan.forward(maps * (mask >= 0.3)))


def test_single_precision_follows_the_input(device, rng):
    maps = normal(rng, 192)
    alm = healfft.forward(maps.astype(">f4"), 4)
    assert alm.dtype == np.complex64
    assert_close(alm, healfft.forward(maps, 4), 1e-6)


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_half_precision_becomes_single(rng):
    torch = pytest.importorskip("torch")
    alm = torch.tensor(random_alm(rng, 5)).to(torch.complex32)
    maps = healfft.inverse(alm, 2)
    assert maps.dtype == torch.float32
    assert_close(maps, healfft.inverse(alm.to(torch.complex128), 2), 1e-6)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_complex_tensor_is_refused_by_its_type(dtype):
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match=f"is {dtype}, but must be real"):
        healfft.forward(torch.ones(12, dtype=getattr(torch, dtype)), 1)


def test_any_tensor_may_follow_a_numpy_array(rng):
    torch = pytest.importorskip("torch")
    plan, alm, maps = healfft.Plan(1, device="cpu"), random_alm(rng, 2), normal(rng, 12)
    assert_close(plan.alm2cl(alm, torch.tensor(alm.conj()).conj()), healpy.alm2cl(alm))
    for twos in torch.full((12,), -2j).conj().imag, torch.full((12,), 2, dtype=torch.bfloat16):
        assert_close(plan.forward(maps, pixel_factors=twos), 2 * plan.forward(maps))


def test_angles_may_have_the_unit_radians():
    plan = healfft.Plan(1, 4, device="cpu")
    assert_close(plan.gauss_beam(0.2 * u.rad), healpy.gauss_beam(0.2, 4))
    southward = np.outer([0.1, 0], np.ones(12)) * u.rad
    assert_close(plan.deflect(southward).positions[:, 0], healpy.pix2ang(1, np.arange(12))[0] + 0.1)


def test_solve_recovers_a_masked_sky(device, rng):
    plan, alm = healfft.Plan(8, 8), random_alm(rng, 8, axes=(2,))
    maps, mask = plan.inverse(alm), rng.random(768) < 0.7
    fit = plan.solve(maps * mask, pixel_factors=mask, tolerance=1e-14)
    assert_close(fit.alm, alm)
    assert fit.iterations.shape == (2,)
    restart = plan.solve(maps, start=alm)
    assert restart.converged.all()
    assert not restart.iterations.any()


def test_damping_gives_the_wiener_filter(device, rng):
    plan = healfft.Plan(4, 7, alm_layout="real_packed")
    data, weights, root = normal(rng, 192), 3 * (rng.random(192) < 0.7), 1 / np.arange(1, 9)
    matrix = weights[:, None] * plan.inverse(np.eye(64), l_factors=root).T
    expected = np.linalg.solve(matrix.T @ matrix + np.eye(64), matrix.T @ (weights * data))
    for preconditioner in ("auto", "none", "diagonal"):
        options = {"damping": 1, "preconditioner": preconditioner, "tolerance": 1e-14, "max_iterations": 500}
        assert_close(plan.solve(data, pixel_factors=weights, l_factors=root, **options).alm, expected)


def test_a_plan_pickled_by_the_first_release_opens(released_folder, rng):
    plan, alm = pickle.loads((released_folder / "plan.pickle").read_bytes()), random_alm(rng, 16, 12, (2,))
    assert repr(plan) == repr(healfft.Plan(8, 16, 12, spin=2, ordering="nested", device="cpu"))
    assert_close(plan.inverse(alm), healpy.reorder(healpy.alm2map_spin(alm, 8, 2, 16, 12), r2n=True))


def test_reorder_and_ring_statistics(device, rng):
    plan, maps = healfft.Plan(4, transform="none"), normal(rng, 192)
    assert np.array_equal(plan.reorder(maps, "nested"), healpy.reorder(maps, r2n=True))
    rings = np.split(maps, healpy.ringinfo(4, np.arange(2, 16))[0])
    assert_close(plan.ring_reduce(maps, "mean"), [ring.mean() for ring in rings])
    assert plan.ring_reduce(maps, "count").tolist() == [len(ring) for ring in rings]


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize(("source", "target"), [(0, 0), (0, 1), (1, 0)])
def test_reorder_writes_over_its_input_in_host_memory(device, rng, library, source, target):
    values = normal(rng, (3, 192))
    maps = pytest.importorskip(library).asarray(values.copy())
    out = maps[target : target + 2]
    assert healfft.Plan(4, transform="none").reorder(maps[source : source + 2], "nested", out=out) is out
    assert np.array_equal(out, healpy.reorder(values[source : source + 2], r2n=True))


def test_spectra_beams_and_draws(device):
    plan = healfft.Plan(1, 12, transform="none", field="tqu")
    cl = np.outer([4, 2, 1, 1, 0, 0], np.ones(13))
    alm = plan.synalm(cl, seed=5, count=3)
    assert np.array_equal(plan.synalm(cl, seed=5, first_item=2), alm[2])
    assert_close(plan.alm2cl(alm[0], alm[1]), healpy.alm2cl(alm[0], alm[1]))
    assert_close(plan.gauss_beam(0.2), healpy.gauss_beam(0.2, 12, pol=True).T[:3])
    assert plan.alm_index(5, 3) == healpy.Alm.getidx(12, 5, 3)
    cl[3, 7] = 9
    with pytest.raises(ValueError, match="semi-definite at l = 7"):
        plan.synalm(cl, seed=5)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "nside = 0", lambda p: healfft.Plan(0)),
        (TypeError, "lmax = 2.5", lambda p: healfft.Plan(2, 2.5)),
        (ValueError, "mmax = 9 exceeds", lambda p: healfft.Plan(2, 4, 9)),
        (ValueError, "field = 'qu'", lambda p: healfft.Plan(2, field="qu")),
        (TypeError, "unknown option 'nest'", lambda p: healfft.Plan(2, nest=True)),
        (ValueError, "dtype = int64", lambda p: healfft.Plan(2, dtype=int)),
        (ValueError, "device = 'gpu'", lambda p: healfft.Plan(2, device="gpu")),
        (ValueError, "takes mmax", lambda p: healfft.Plan(2, 4, transform="ring_fft")),
        (ValueError, r"\(47,\).*\(\.\.\., 48\)", lambda p: p.forward(np.ones(47))),
        (ValueError, r"shape \(\)", lambda p: p.forward(1.0)),
        (TypeError, "must be real", lambda p: p.forward(np.ones(48, complex))),
        (TypeError, "not a number", lambda p: p.forward(["a"] * 48)),
        (TypeError, "masked", lambda p: p.forward(np.ma.masked_less(np.arange(48), 3))),
        (ValueError, "iterations = -1", lambda p: p.forward(np.ones(48), iterations=-1)),
        (ValueError, "needs an `out`", lambda p: p.forward(np.ones(48), accumulate=True)),
        (TypeError, "out must be", lambda p: p.forward(np.ones(48), out=np.ones(21))),
        (ValueError, "out has shape", lambda p: p.forward(np.ones(48), out=np.ones(20, complex))),
        (ValueError, "l_factors has shape", lambda p: p.forward(np.ones(48), l_factors=[1])),
        (ValueError, "workspace_bytes = 1", lambda p: p.forward(np.ones(48), workspace=np.ones(1, np.uint8))),
        (TypeError, "deflection is in arcmin", lambda p: p.deflect(np.ones((2, 48)) * u.arcmin)),
        (TypeError, "fwhm is in arcmin", lambda p: p.gauss_beam(5 * u.arcmin)),
        (TypeError, "fwhm = '0.1' is not a real number", lambda p: p.gauss_beam("0.1")),
        (TypeError, "radius = 6371.0 km has a unit", lambda p: healfft.Plan(2, radius=6371 * u.km)),
        (ValueError, "other has a batch", lambda p: p.alm2cl(np.ones((2, 21)), np.ones(21))),
    ],
)
def test_bad_input_names_its_cause(error, message, call):
    with pytest.raises(error, match=message):
        call(healfft.Plan(2, device="cpu"))


@pytest.mark.parametrize("rows", [(), (3,)])
def test_spectra_and_filters_may_go_beyond_lmax(device, rng, rows):
    plan, alm = healfft.Plan(2, 4, field="tqu"), random_alm(rng, 4, axes=(2, 3))
    fl, cl = 1 + rng.random((*rows, 9)), rng.random((*rows, 6, 9)) + np.array([3, 3, 3, 0, 0, 0])[:, None]
    fl[..., 5:] = cl[..., 5:] = np.nan
    maps = plan.inverse(alm)
    for call in (
        lambda n: plan.almxfl(alm, fl[..., :n].tolist()),
        lambda n: plan.almxfl(alm, 1j * fl[..., :n]),
        lambda n: plan.inverse(alm, l_factors=fl[..., :n]),
        lambda n: plan.solve(maps, l_factors=fl[..., :n]).alm,
        lambda n: plan.synalm(cl[..., :n], seed=1),
    ):
        assert np.array_equal(call(9), call(5))
        with pytest.raises(ValueError, match=r"4,?\), but lmax = 4 needs at least 5"):
            call(4)


def test_threads_share_a_plan_that_survives_pickling(device, rng):
    plan, maps = pickle.loads(pickle.dumps(healfft.Plan(16, spin=2))), normal(rng, (8, 2, 3072))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(plan.forward, maps)), [plan.forward(item) for item in maps])


def test_another_thread_runs_during_a_transform(rng):
    plan, maps = healfft.Plan(64, device="cpu", threads=1), normal(rng, 49152)
    out, go, seen = np.zeros(plan.forward_out_shape, complex), threading.Event(), []
    watcher = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    watcher.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a call that gives up the GIL lets the watcher run.
    try:
        go.set()
        assert any(plan.forward(maps, out=out) is out and seen for _ in range(1000))
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_environment_chooses_the_device(monkeypatch):
    monkeypatch.delenv("HEALFFT_DEVICE", raising=False)
    assert healfft.default_device() == ("cuda:0" if healfft.backend_available("cuda") else "cpu")
    monkeypatch.setenv("HEALFFT_DEVICE", "cpu")
    assert healfft.Plan(1).device == "cpu"
    monkeypatch.setenv("HEALFFT_DEVICE", "tpu")
    with pytest.raises(ValueError, match="HEALFFT_DEVICE = 'tpu'"):
        healfft.Plan(1)


def test_needs_only_numpy_and_reports_a_missing_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = """
import sys
sys.modules.update(dict.fromkeys(["cupy", "healpy", "jax", "scipy", "torch"]))
import healfft, healfft.healpy as hp
assert abs(hp.map2alm([1] * 192, iter=0)[0] - 3.5449077018110318) < 1e-14
try:
    healfft.Plan(1, device="cuda")
except healfft.BackendUnavailableError:
    print(healfft.__version__)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == importlib.metadata.version("healfft")


def test_given_ring_weights_are_used_and_stored(device, rng):
    maps, weights = normal(rng, 48), np.array([0.5, -0.25, 0.125, 1])
    factors = np.repeat(1 + weights[[0, 1, 2, 3, 2, 1, 0]], [4, 8, 8, 8, 8, 8, 4])
    expected = healfft.Plan(2, 3).forward(maps, pixel_factors=factors)
    assert_close(healfft.forward(maps, 2, 3, ring_weights=weights), expected)
    assert_close(pickle.loads(pickle.dumps(healfft.Plan(2, 3, ring_weights=list(weights)))).forward(maps), expected)
    with pytest.raises(ValueError, match="3 values, but nside = 2 needs 4"):
        healfft.Plan(2, ring_weights=weights[:3])
    with pytest.raises(ValueError, match="WEIGHTS_RING"):
        healfft.Plan(2, ring_weights=weights, weights="uniform")


def test_resizing_marking_and_complex_filters(device, rng):
    plan, alm = healfft.Plan(2, 3, alm_layout="dense"), np.tril(normal(rng, (2, 6, 6), True))
    alm.imag[..., 0] = 0
    cut = plan.resize_alm(alm, 5)
    assert np.array_equal(cut, alm[:, :4, :4])
    assert_close(plan.almxfl(cut, [1j, 2j, 3j, 4j])[..., 1:], cut[..., 1:] * 1j * np.arange(1, 5)[:, None])

    maps, mask = normal(rng, 48), np.empty(48, np.uint8)
    maps[5] = healfft.UNSEEN
    marked = plan.mark_unseen(maps, plan.expand_pixel_weights(np.full(5, 0.5)), mask=mask)
    assert np.array_equal(marked, np.where(mask, healfft.UNSEEN, 1.5))
    assert np.flatnonzero(mask).tolist() == [5]
