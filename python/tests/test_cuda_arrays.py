import gc
import sys
import threading

import numpy as np
import pytest
from support import (
    HOLES,
    OPERATORS,
    SCATTERED,
    assert_close,
    case,
    gpu_library,
    normal,
    plan_through,
    random_alm,
    random_positions,
    torch_capture,
)

import healfft
from healfft import _native
from healfft._cuda import captures

pytestmark = pytest.mark.gpu


@pytest.fixture
def cupy():
    return gpu_library("cupy", lambda module: module.cuda.is_available())


@pytest.fixture
def torch():
    return gpu_library("torch", lambda module: module.cuda.is_available())


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", ["tqu_nested", "interpolated_images", "scattered_rings"])
def test_cupy_arrays_stay_on_the_gpu(cupy, rng, name, operator):
    arguments, x, expected = case(rng, name, operator, (4,))
    result = getattr(healfft, operator)(cupy.asarray(x)[::2], **arguments)
    assert isinstance(result, cupy.ndarray)
    assert_close(result.get(), expected[::2])


def test_a_grid_of_cupy_arrays_leaves_zeros_in_its_holes(cupy, rng):
    lists = SCATTERED.theta, SCATTERED.nphi, SCATTERED.phi0, SCATTERED.offsets, SCATTERED.weights
    grid = healfft.Grid(*map(cupy.asarray, lists), npix=SCATTERED.npix)
    assert grid == SCATTERED
    out = cupy.full(grid.shape, np.nan)
    healfft.Plan(grid, 3, device="cuda").inverse(cupy.asarray(normal(rng, 10, True)), out=out)
    assert np.flatnonzero(out.get() == 0).tolist() == HOLES


def test_cupy_images_take_factors_and_the_solver(cupy, rng):
    grid = healfft.Grid.equiangular("F1", 9, 18)
    gpu, cpu = (healfft.Plan(grid, 6, spin=2, device=device) for device in ("cuda", "cpu"))
    images, mask = normal(rng, (3, 2, 9, 18)), rng.uniform(0.5, 1, (9, 18))
    alm = gpu.forward(cupy.asarray(images), pixel_factors=cupy.asarray(mask))
    assert_close(alm.get(), cpu.forward(images, pixel_factors=mask))
    options = {"pixel_factors": mask, "damping": 0.5, "tolerance": 1e-13}
    assert_close(gpu.solve(cupy.asarray(images), **options).alm.get(), cpu.solve(images, **options).alm, 1e-11)


def test_cupy_options_and_spectra(cupy, rng):
    gpu, cpu = healfft.Plan(8, 12, device="cuda"), healfft.Plan(8, 12, device="cpu")
    maps, beam = normal(rng, 768), rng.random(13)
    out, workspace = cupy.empty(gpu.forward_out_shape, complex), cupy.empty(gpu.workspace_size(), np.uint8)
    assert gpu.forward(cupy.asarray(maps), out=out, workspace=workspace, l_factors=beam) is out
    assert_close(gpu.alm2cl(out).get(), cpu.alm2cl(cpu.forward(maps, l_factors=beam)))
    assert_close(gpu.synalm(cupy.asarray(beam), seed=3).get(), cpu.synalm(beam, seed=3))
    assert_close(gpu.solve(cupy.asarray(maps), tolerance=1e-14).alm.get(), cpu.solve(maps, tolerance=1e-14).alm)
    with pytest.raises(ValueError, match="on cuda:0, but the plan is on cpu"):
        cpu.inverse(out)


@pytest.mark.parametrize("holder", ["numpy", "cupy", "torch"])
@pytest.mark.parametrize("user", ["numpy", "cupy", "torch"])
def test_points_serve_arrays_of_any_library(cupy, torch, rng, holder, user):
    convert = {"numpy": np.asarray, "cupy": cupy.asarray, "torch": lambda a: torch.tensor(a).cuda()}
    plan, alm = healfft.Plan(lmax=9, transform="points", device="cuda"), random_alm(rng, 9)
    first, second = random_positions(rng, 2, 50)
    points = healfft.Points(plan, convert[holder](first))
    for positions in (first, second):
        values = plan.inverse(convert[user](alm), points=points)
        assert type(values) is type(convert[user](alm))
        assert_close(values.tolist(), plan_through(positions, lmax=9).inverse(alm))
        points.set(convert[user](second))


def test_a_bad_point_in_a_cupy_array_is_named_when_asked(cupy, rng):
    positions = random_positions(rng, 9)
    positions[4, 0] = -1
    points = healfft.Points(
        healfft.Plan(lmax=3, transform="points", device="cuda"), cupy.asarray(positions), check=False
    )
    with pytest.raises(ValueError, match="point 4 has"):
        points.check()


@pytest.mark.parametrize("nside", [4, SCATTERED])
def test_lensing_and_rotation_of_cupy_arrays(cupy, rng, nside):
    (potential, curl), alm = 0.02 * random_alm(rng, 6, axes=(2,)), random_alm(rng, 6, axes=(3,))
    on_host = healfft.Lens(potential, nside, 6, curl=curl, field="tqu", device="cpu")
    lens = healfft.Lens(cupy.asarray(potential), nside, 6, curl=cupy.asarray(curl), field="tqu")
    maps = lens.inverse(cupy.asarray(alm))
    assert_close(maps.get(), on_host.inverse(alm))
    assert_close(lens.inverse_adjoint(maps).get(), on_host.inverse_adjoint(maps.get()))
    turn = healfft.Plan(lmax=6, transform="rotation", device="cpu")
    assert_close(healfft.rotate_alm(cupy.asarray(alm), 1, 2, 3, 6).get(), turn.rotate_alm(alm, 1, 2, 3))


def test_other_cuda_arrays_come_through_dlpack(cupy, rng):
    jax = gpu_library("jax", lambda module: module.devices("cuda"))
    maps = normal(rng, 48).astype(np.float32)
    assert_close(healfft.forward(jax.device_put(maps, jax.devices("cuda")[0]), 2).get(), healfft.forward(maps, 2))


@pytest.mark.parametrize("first", ["cupy", "torch"])
@pytest.mark.parametrize("owner", ["jax", "other"])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_foreign_factors_outlive_the_work(cupy, torch, rng, first, owner, dtype):
    jax = gpu_library("jax", lambda module: module.devices("cuda"))
    maps, mask = normal(rng, 49152).astype(np.float32), rng.random(49152).astype(dtype)
    plan = healfft.Plan(64, dtype=np.float32, device="cuda")
    expected = plan.forward(maps, pixel_factors=2 * mask)
    ours, other = (cupy.asarray, lambda a: torch.tensor(a).cuda())[:: 1 if first == "cupy" else -1]
    x, theirs = ours(maps), jax.device_put(mask, jax.devices("cuda")[0]) if owner == "jax" else other(mask)
    torch.cuda.synchronize()
    stream = torch.cuda.Stream()  # It is non-blocking.
    for _ in range(3):
        factors = theirs * 2
        with torch.cuda.stream(stream), cupy.cuda.ExternalStream(stream.cuda_stream):
            torch.cuda._sleep(200_000_000)
            alm = plan.forward(x, pixel_factors=factors)
        del factors
        bystanders = [theirs * 0 for _ in range(8)]
        torch.cuda.synchronize()
        assert_close(cupy.from_dlpack(alm).get(), expected, 1e-6)
        del bystanders


def test_running_out_of_memory_gives_the_size():
    with pytest.raises(MemoryError, match=f"{2**45} bytes"):
        _native.Memory(healfft.Plan(1, device="cuda").handle, 2**45)


def test_a_stream_is_busy_until_its_work_is_done(torch):
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
    assert captures.is_busy(stream.cuda_stream)
    stream.synchronize()
    assert not captures.is_busy(stream.cuda_stream)


def test_other_threads_run_while_a_plan_is_destroyed(torch):
    plan, go, seen = healfft.Plan(8, device="cuda"), threading.Event(), []
    watcher = threading.Thread(target=lambda: (go.wait(), seen.append(True)))
    watcher.start()
    interval = sys.getswitchinterval()
    torch.cuda._sleep(500_000_000)
    sys.setswitchinterval(1000)  # Now only a call that gives up the GIL lets the watcher run.
    try:
        go.set()
        del plan
        assert seen
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


# A capture records only its own stream, so a right replay also shows that calls use the current one.
def test_a_cupy_graph_keeps_its_plan_and_workspace(cupy, rng):
    maps, x = normal(rng, 3072), cupy.zeros(3072)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        healfft.forward(x, 16, 21)
        stream.begin_capture()
        alm = healfft.forward(x, 16, 21)
        with pytest.raises(RuntimeError, match="before capturing"):
            healfft.forward(x, 16, 22)
        graph = stream.end_capture()
        healfft.clear_cache()
        gc.collect()
        bystander = cupy.full(healfft.get_plan(16, 21, device="cuda").workspace_size(), 7, np.uint8)
        x.set(maps)
        graph.launch()
        assert_close(alm.get(), healfft.Plan(16, 21, device="cpu").forward(maps))
        assert (bystander.get() == 7).all()


def test_a_cupy_graph_sets_points_and_keeps_them(cupy, rng):
    alm, positions = random_alm(rng, 12), random_positions(rng, 40)
    x, at = cupy.asarray(alm), cupy.zeros((40, 2))
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        healfft.inverse_at(x, at, 12)
        stream.begin_capture()
        values = healfft.inverse_at(x, at, 12, check=False)
        with pytest.raises(RuntimeError, match="make a Lens before capturing"):
            healfft.lensed_points(x, 2, 12)
        graph = stream.end_capture()
        healfft.clear_cache()
        gc.collect()
        at.set(positions)
        graph.launch()
        assert_close(values.get(), plan_through(positions, lmax=12).inverse(alm))


def plans_points_and_a_lens(rng):
    plan = healfft.Plan(lmax=12, transform="points", device="cuda")
    lens = healfft.Lens(0.01 * random_alm(rng, 5), SCATTERED, 5, device="cuda")
    lens.inverse(random_alm(rng, 5))
    return [healfft.Plan(4, device="cuda"), healfft.Points(plan, random_positions(rng, 40)), lens]


def test_garbage_does_not_spoil_a_torch_capture(torch, rng):
    x, graph, garbage = torch.ones(5, device="cuda"), torch.cuda.CUDAGraph(), plans_points_and_a_lens(rng)
    garbage.append(garbage)
    with torch_capture(graph):
        del garbage
        gc.collect()
        healfft.clear_cache()
        x *= 3
    graph.replay()
    assert x.tolist() == [3] * 5
    assert captures._held
    healfft.Plan(1, device="cuda")
    assert not captures._held


def test_garbage_does_not_spoil_a_cupy_capture(cupy, rng):
    x, garbage = cupy.ones(5), plans_points_and_a_lens(rng)
    x *= 2  # Compiles the kernel.
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        del garbage
        x *= 3
        stream.end_capture().launch()
        assert x.tolist() == [6] * 5
    assert captures._held
    healfft.clear_cache()
    assert not captures._held


def test_a_torch_graph_keeps_its_plan(torch, rng):
    import healfft.torch as ht

    maps, x, graph = normal(rng, 3072), torch.zeros(3072, dtype=torch.float64, device="cuda"), torch.cuda.CUDAGraph()
    ht.forward(x, 16, 23)
    with torch_capture(graph):
        alm = ht.forward(x, 16, 23)
    plan = healfft.get_plan(16, 23, device="cuda")
    healfft.clear_cache()
    assert healfft.get_plan(16, 23, device="cuda") is plan
    x.copy_(torch.tensor(maps))
    graph.replay()
    assert_close(alm.numpy(force=True), healfft.Plan(16, 23, device="cpu").forward(maps))
