"""healfft.mpi against one process. test_mpi.py runs this on every rank, with the device and libraries in variables."""

import copy
import functools
import importlib
import os
import signal

import numpy as np
import pytest
import test_docstrings
from mpi4py import MPI
from support import OPERATORS, SCATTERED, assert_close

import healfft
import healfft.mpi
from healfft._core.spec import name_of
from healfft._cuda.devices import resolve

COMM = MPI.COMM_WORLD
LAST = COMM.size - 1
IS_LAST = COMM.rank == LAST
LIBRARIES = os.environ["HEALFFT_TEST_LIBRARIES"].split()
several_ranks = pytest.mark.skipif(COMM.size == 1, reason="needs two ranks")

TRANSFORMS = {
    "scalar": {"nside": 8, "lmax": 20, "weights": "ring"},
    "tqu_f32": {"nside": 5, "lmax": 11, "mmax": 8, "field": "tqu", "dtype": np.float32},
    "nested_dense": {"nside": 4, "lmax": 9, "mmax": 7, "spin": 2, "ordering": "nested", "alm_layout": "dense"},
    "xy_l_major": {"nside": 3, "lmax": 7, "ordering": "xy_north_clockwise", "alm_layout": "l_major"},
    "idle_ranks": {"nside": 1, "lmax": 1, "alm_layout": "real_packed"},
    "interpolated": {"grid": healfft.Grid.equiangular("CC", 13, 24), "lmax": 11, "spin": 1},
    "few_rows": {"grid": healfft.Grid.gauss_legendre(3, 6), "lmax": 2, "field": "gradient", "spin": 1},
    "octahedral_winds": {"grid": healfft.Grid.octahedral(12), "lmax": 5, "field": "wind", "radius": 2.5},
    "holes": {"grid": SCATTERED, "lmax": 3, "spin": 2},
}


@functools.cache
def plans(name):
    return healfft.mpi.Plan(COMM, **TRANSFORMS[name]), healfft.Plan(**TRANSFORMS[name])


def moved(array, library, plan):
    if library == "torch":
        return importlib.import_module("torch").tensor(array, device=plan.device)
    if library == "cupy":
        importlib.import_module("cupy").cuda.Device(int(plan.device.removeprefix("cuda:"))).use()
    return importlib.import_module(library).asarray(array)


def on_host(array, library):
    assert type(array).__module__.partition(".")[0] == library
    return array.cpu().numpy() if library == "torch" else array.get() if library == "cupy" else array


def whole_arrays(whole, batch=(), seed=1):
    """The same on every rank."""
    maps = np.random.default_rng(seed).standard_normal(batch + whole.forward_in_shape).astype(whole.dtype)
    return maps, whole.inverse_adjoint(maps[..., ::-1])


def own_pixels(plan, maps):
    axes = len(plan.grid.shape) if plan.grid else 1
    return maps.reshape(*maps.shape[:-axes], -1)[..., plan.pixel_indices()]


def own_coefficients(plan, alm):
    axes = 2 if name_of(plan.spec, "alm_layout") == "dense" else 1
    return alm.reshape(*alm.shape[:-axes], -1)[..., plan.alm_indices()]


def assert_shares_close(plan, actual, expected, factor=1):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    error, norm = (COMM.allreduce(float(np.sum(np.abs(each) ** 2))) for each in (actual - expected, expected))
    assert np.sqrt(error / norm) <= factor * (1e-6 if plan.dtype == np.float32 else 1e-13)


@pytest.fixture(params=TRANSFORMS)
def both(request):
    return plans(request.param)


@pytest.fixture(params=LIBRARIES)
def library(request):
    return request.param


def test_the_ranks_hold_everything_once(both):
    plan, whole = both
    rings = range(whole.grid.nrings) if whole.grid else range(1, 4 * whole.nside)
    for own, of_rank, everything in (
        (plan.rings, plan.rings_of, rings),
        (plan.orders, plan.orders_of, range(plan.mmax + 1)),
    ):
        lists = COMM.allgather(own)
        assert lists == [of_rank(rank) for rank in range(COMM.size)]
        assert sorted(sum(lists, ())) == list(everything)
    assert plan.device.startswith(os.environ["HEALFFT_DEVICE"])
    assert (plan.nside, plan.grid, plan.lmax, plan.spin) == (whole.nside, whole.grid, whole.lmax, whole.spin)
    assert repr(plan).startswith(f"<rank {COMM.rank} of {COMM.size} in Plan(")
    assert plan.nbytes > 0
    assert COMM.allreduce(plan.flops) > 0


@pytest.mark.parametrize("operator", OPERATORS)
def test_operators(both, library, operator):
    plan, whole = both
    maps, alm = whole_arrays(whole, (2, 1))
    reads_maps = operator in ("forward", "inverse_adjoint")
    given, own_input, own_output = (
        (maps, own_pixels, own_coefficients) if reads_maps else (alm, own_coefficients, own_pixels)
    )
    options = {"iterations": 1, "l_factors": np.linspace(1, 2, plan.lmax + 3)}
    expected = getattr(whole, operator)(given, pixel_factors=maps[0, 0], **options)
    share = moved(own_input(plan, given), library, plan)
    result = getattr(plan, operator)(share, pixel_factors=own_pixels(plan, maps[0, 0]), **options)
    assert_shares_close(plan, on_host(result, library), own_output(plan, expected))


def test_scatter_and_gather(both, library):
    plan, whole = both
    maps, alm = whole_arrays(whole, (3,))
    maps[whole.inverse(alm) == 0] = 0  # the holes
    for kind, array, own in ("map", maps, own_pixels), ("alm", alm, own_coefficients):
        scatter, gather = getattr(plan, f"scatter_{kind}"), getattr(plan, f"gather_{kind}")
        share = scatter(moved(array, library, plan) if IS_LAST else None, root=LAST)
        np.testing.assert_array_equal(on_host(share, library), own(plan, array), strict=True)
        gathered = gather(share)
        assert gathered is None if COMM.rank else np.array_equal(on_host(gathered, library), array)

        # The root's whole array stays on the host, wherever the others' shares are.
        out = None if COMM.rank == 0 else share
        assert scatter(2 * array, out=out) is out or out is None
        gathered = gather(own(plan, 2 * array) if COMM.rank == 0 else share, out=np.full_like(array, np.nan))
        assert COMM.rank or np.array_equal(gathered, 2 * array)


def test_a_drawn_and_filtered_sky_has_the_spectra_of_one_process(both, library):
    plan, whole = both
    cl = whole.alm2cl(whole_arrays(whole, (9,))[1]).mean(axis=0)
    expected, beam = whole.synalm(cl, seed=5, count=2), plan.gauss_beam(0.2)
    alm = plan.synalm(moved(cl, library, plan), seed=5, count=2)
    np.testing.assert_array_equal(on_host(alm, library), own_coefficients(plan, expected), strict=True)
    assert_close(on_host(plan.alm2cl(alm), library), whole.alm2cl(expected), 1e-14)
    cross = on_host(plan.alm2cl(alm, plan.almxfl(alm, beam)), library)
    assert_close(cross, whole.alm2cl(expected, whole.almxfl(expected, whole.gauss_beam(0.2))), 1e-14)


def test_laplacian(both):
    plan, whole = both
    alm = whole_arrays(whole)[1]
    assert plan.radius == whole.radius
    assert_shares_close(
        plan, plan.laplacian(own_coefficients(plan, alm), -1), own_coefficients(plan, whole.laplacian(alm, -1))
    )


def test_solve(both, library):
    plan, whole = both
    maps, alm = whole_arrays(whole, (2,))
    weights, options = 1 + maps[0] ** 2, {"damping": 3.0, "max_iterations": 3, "tolerance": 0}
    expected = whole.solve(maps, start=0.01 * alm, pixel_factors=weights, **options)
    own = {"start": own_coefficients(plan, 0.01 * alm), "pixel_factors": own_pixels(plan, weights)}
    solution = plan.solve(moved(own_pixels(plan, maps), library, plan), **own, **options)
    assert_shares_close(plan, on_host(solution.alm, library), own_coefficients(plan, expected.alm), 10)
    assert_close(solution.residual, expected.residual, 1e-5)
    assert COMM.allgather(solution.iterations.tolist()) == [solution.iterations.tolist()] * COMM.size


def test_analysis_is_exact_on_a_grid():
    plan, whole = plans("interpolated")
    alm = own_coefficients(plan, whole_arrays(whole)[1])
    assert plan.forward_in_shape == (2, len(plan.rings), 24)
    assert_shares_close(plan, plan.forward(plan.inverse(alm)), alm)


def test_out_workspace_and_awkward_arrays(library):
    plan, whole = plans("scalar")
    maps, alm = whole_arrays(whole)
    maps[::5] = healfft.UNSEEN
    expected = own_coefficients(plan, alm + whole.forward(maps, zero_unseen=True))
    out = moved(own_coefficients(plan, alm), library, plan)
    share = np.repeat(own_pixels(plan, maps), 2).astype(">f8" if library == "numpy" else "f8")
    is_on_device = library != "numpy" or plan.device == "cpu"
    workspace = moved(np.empty(plan.workspace_size(), np.uint8), library, plan) if is_on_device else None
    options = {"out": out, "accumulate": True, "zero_unseen": True, "workspace": workspace}
    assert plan.forward(moved(share, library, plan)[::2], **options) is out
    assert_shares_close(plan, on_host(out, library), expected)
    assert plan.inverse(np.empty((0, *plan.forward_out_shape), complex)).shape == (0, *plan.forward_in_shape)


def test_a_callers_own_split_on_a_part_of_the_world():
    half = COMM.Split(COMM.rank % 2)
    rings, orders = np.arange(1 + half.rank, 32, half.size), range(21) if half.rank == 0 else []
    with healfft.mpi.Plan(half, 8, 20, weights="ring", rings=rings, orders=orders, exchange="staged") as plan:
        half.Free()
        whole = plans("scalar")[1]
        maps = whole_arrays(whole)[0]
        assert (plan.rings, plan.orders, plan.exchange) == (tuple(rings), tuple(orders), "staged")
        assert_shares_close(plan, plan.forward(own_pixels(plan, maps)), own_coefficients(plan, whole.forward(maps)))
    with pytest.raises(ValueError, match="closed"):
        plan.forward(own_pixels(plans("scalar")[0], maps))
    plan.close()


def test_a_closed_plan_says_so_and_still_describes_the_transform():
    plan = healfft.mpi.Plan(COMM, 1)
    plan.close()
    for name in ("rings", "orders", "exchange", "nbytes", "flops", "forward_in_shape", "forward_out_shape"):
        with pytest.raises(ValueError, match="the plan is closed"):
            getattr(plan, name)
    for method in (plan.pixel_indices, plan.alm_indices, plan.workspace_size, lambda: plan.rings_of(0)):
        with pytest.raises(ValueError, match="the plan is closed"):
            method()
    assert (plan.nside, plan.lmax) == (1, 2)
    assert "nside=1" in repr(plan)


def test_ranks_share_out_their_node(monkeypatch):
    turns = []
    monkeypatch.setattr(healfft.mpi._plan, "resolve", lambda device, turn: turns.append(turn) or resolve(device))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)) if COMM.rank < 2 else {8 + COMM.rank})
    monkeypatch.delenv("OMP_NUM_THREADS")
    plan = healfft.mpi.Plan(COMM, 1)
    assert turns == [COMM.rank]
    assert plan.spec.threads == (8 // min(COMM.size, 2) if COMM.rank < 2 else 1)


class Unreadable:
    def __init__(self, error):
        self.error = error

    def __array__(self, *arguments, **options):
        raise self.error


@pytest.mark.parametrize(
    ("spoil", "kind", "words"),
    [
        (lambda plan, maps: plan.forward(maps[1:]), ValueError, "has shape"),
        (lambda plan, maps: plan.forward(1j * maps), TypeError, "must be real"),
        (lambda plan, maps: plan.forward(), TypeError, "missing 1 required"),
        (lambda plan, maps: plan.forward(maps, iteration=1), TypeError, "iteration"),
        (lambda plan, maps: plan.forward(maps, out=maps), TypeError, "out must be"),
        (lambda plan, maps: plan.forward(np.ma.masked_less(maps, 9)), TypeError, "masked"),
        (lambda plan, maps: plan.forward(Unreadable(MemoryError("full"))), MemoryError, "full"),
        (lambda plan, maps: plan.forward(Unreadable(KeyboardInterrupt())), KeyboardInterrupt, ""),
        (lambda plan, maps: plan.forward(Unreadable(OSError("no disk"))), (OSError, RuntimeError), "no disk"),
        (lambda plan, maps: plan.solve(maps, preconditioner="best"), ValueError, "best"),
        (lambda plan, maps: plan.scatter_map(None, root=LAST), TypeError, "whole"),
        (lambda plan, maps: plan.gather_map(maps, root=COMM.size), ValueError, "root"),
    ],
)
def test_an_error_on_one_rank_raises_on_all(spoil, kind, words):
    plan, whole = plans("scalar")
    maps = own_pixels(plan, whole_arrays(whole)[0])
    with pytest.raises(kind, match=f"rank {LAST}: .*{words}" if LAST else words or None) as caught:
        spoil(plan, maps) if IS_LAST else plan.forward(maps)
    assert len(set(COMM.allgather((caught.type.__name__, str(caught.value))))) == 1
    assert plan.forward(maps).shape == plan.forward_out_shape


@several_ranks
def test_calls_that_differ_raise_on_all():
    plan, whole = plans("scalar")
    whole_maps = whole_arrays(whole)[0]
    maps = own_pixels(plan, whole_maps)
    for call, words in [
        (lambda: plan.forward(maps, iterations=int(IS_LAST)), f"^iterations = 0 on rank 0, but 1 on rank {LAST}"),
        (lambda: plan.forward(np.stack([maps] * (1 + IS_LAST))), "batch = 1 on rank 0, but 2"),
        (lambda: plan.solve(maps, damping=float(IS_LAST)), "damping"),
        (lambda: (plan.solve if IS_LAST else plan.forward)(maps), rf"forward\(\), but rank {LAST} called solve"),
        (lambda: plan.synalm(np.ones(21), seed=1) if IS_LAST else plan.forward(maps), "synalm"),
        (lambda: plan.synalm(np.ones(21), seed=int(IS_LAST)), rf"seed=0, .* rank {LAST} called synalm\(seed=1"),
        (lambda: plan.synalm(np.ones(21) - 2 * IS_LAST, seed=1), f"rank {LAST}: .*positive semi-definite"),
        (lambda: plan.laplacian(np.ones(plan.forward_out_shape), 1 + IS_LAST), r"\(power=1\), but .*\(power=2\)"),
        (lambda: plan.scatter_map(whole_maps, root=int(IS_LAST)), rf"\(root=0\), but rank {LAST} .*\(root=1\)"),
        (lambda: plan.gather_map(maps, root=int(IS_LAST)), "root = 0 on rank 0, but 1"),
        (lambda: plan.scatter_map(whole_maps, out=maps[1:] if IS_LAST else None), f"rank {LAST}: out has shape"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    assert plan.forward(maps).shape == plan.forward_out_shape


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"lmax": 2.5}, TypeError, "not an integer"),
        ({"colour": "red"}, TypeError, "unknown option"),
        ({"device": "tpu"}, ValueError, "tpu"),
        ({"exchange": "post"}, ValueError, "post"),
        ({"rings": [1.5]}, TypeError, r"rings\[0\]"),
        ({"orders": [1, 0]}, ValueError, "ascend"),
        ({"transform": "legendre"}, ValueError, "only an SHT"),
        ({"field": "complex"}, ValueError, "cannot be split"),
        pytest.param({"lmax": 1}, ValueError, "lmax = 1 on rank", marks=several_ranks),
    ],
)
def test_a_bad_plan_on_one_rank_raises_on_all(options, kind, words):
    with pytest.raises(kind, match=words):
        healfft.mpi.Plan(COMM, 1, **(options if IS_LAST else {}))


def test_ctrl_c_on_one_rank_stops_a_solve_on_all():
    with healfft.mpi.Plan(COMM, 16, 63) as plan:
        maps = np.random.default_rng(COMM.rank).standard_normal((50, *plan.forward_in_shape))
        COMM.Barrier()
        if IS_LAST:
            signal.signal(signal.SIGPROF, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_PROF, 0.2)
        with pytest.raises(KeyboardInterrupt):
            plan.solve(maps, tolerance=0, max_iterations=1000)
        assert plan.forward(maps[0]).shape == plan.forward_out_shape


def test_ctrl_c_while_a_rank_waits_for_the_others_reaches_all(monkeypatch):
    class InterruptedOnce(MPI.Intracomm):
        is_pending = IS_LAST

        def Allreduce(self, *arguments):
            super().Allreduce(*arguments)
            if self.is_pending:
                self.is_pending = False
                signal.raise_signal(signal.SIGINT)

    plan, _ = plans("scalar")
    monkeypatch.setattr(plan._ranks, "comm", InterruptedOnce(plan._ranks.comm))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        plan.forward(np.ones(plan.forward_in_shape))
    assert plan.forward(np.ones(plan.forward_in_shape)).shape == plan.forward_out_shape


def test_the_docstrings_are_complete_and_their_examples_hold_on_any_ranks():
    objects = dict(test_docstrings.public_objects(healfft.mpi))
    test_docstrings.test_each_docstring_gives_the_arguments_and_the_result(objects)
    test_docstrings.test_the_examples_give_what_they_show(objects)


def test_what_is_refused_without_the_other_ranks():
    with pytest.raises(TypeError, match="not a communicator"):
        healfft.mpi.Plan(8, 20)
    with pytest.raises(ValueError, match="COMM_NULL"):
        healfft.mpi.Plan(MPI.COMM_NULL, 8)
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.deepcopy(plans("scalar")[0])
