import gc

import numpy as np
import pytest
from support import OPERATORS, assert_close, case, gpu_library, normal

import healfft

pytestmark = pytest.mark.gpu


@pytest.fixture
def cupy():
    return gpu_library("cupy", lambda module: module.cuda.is_available())


@pytest.fixture
def torch():
    return gpu_library("torch", lambda module: module.cuda.is_available())


@pytest.mark.parametrize("operator", OPERATORS)
def test_cupy_arrays_stay_on_the_gpu(cupy, rng, operator):
    arguments, x, expected = case(rng, "tqu_nested", operator, (4,))
    result = getattr(healfft, operator)(cupy.asarray(x)[::2], **arguments)
    assert isinstance(result, cupy.ndarray)
    assert_close(result.get(), expected[::2])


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


def test_other_cuda_arrays_come_through_dlpack(cupy, rng):
    jax = gpu_library("jax", lambda module: module.devices("cuda"))
    maps = normal(rng, 48).astype(np.float32)
    assert_close(healfft.forward(jax.device_put(maps, jax.devices("cuda")[0]), 2).get(), healfft.forward(maps, 2))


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


def test_a_torch_graph_keeps_its_plan(torch, rng):
    import healfft.torch as ht

    maps, x, graph = normal(rng, 3072), torch.zeros(3072, dtype=torch.float64, device="cuda"), torch.cuda.CUDAGraph()
    ht.forward(x, 16, 23)
    with torch.cuda.graph(graph):
        alm = ht.forward(x, 16, 23)
    plan = healfft.get_plan(16, 23, device="cuda")
    healfft.clear_cache()
    assert healfft.get_plan(16, 23, device="cuda") is plan
    x.copy_(torch.tensor(maps))
    graph.replay()
    assert_close(alm.numpy(force=True), healfft.Plan(16, 23, device="cpu").forward(maps))
