"""How long the plans of compiled programs last, and the command buffers that read them."""

import gc
import weakref

import healpy
import jax
import jax.export
import numpy as np
import pytest
from jax.experimental import serialize_executable
from support import assert_close, gpu_library, normal, random_alm, random_positions

import healfft
import healfft.jax as hj
from healfft import _native
from healfft._core import cache

jax.config.update("jax_enable_x64", True)

ALWAYS_CAPTURE = {"xla_gpu_graph_min_graph_size": 1}


@pytest.fixture(autouse=True)
def jax_device(device):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    with jax.default_device(jax.devices(device)[0]):
        yield jax.devices(device)[0]


def test_plans_are_released_and_made_again(device, rng):
    alm, function = random_alm(rng, 19), jax.jit(lambda x: hj.inverse(x, 9, 19))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(f"healfft_{device}")]
    export = jax.export.export(jax.jit(lambda x: hj.inverse(x, 10, 19)), platforms=[device], disabled_checks=unchecked)
    hj.release_plans()
    stored = jax.jit(export(alm).call).lower(alm).compile()  # It outlasts a release, and has no claim on a plan.
    for _ in range(2):
        results = function(alm), stored(alm)
        plan = weakref.ref(healfft.get_plan(9, 19))
        assert hj.release_plans() == 2
        assert plan() is None
        assert_close(results[0], healpy.alm2map(alm, 9))
        assert_close(results[1], healpy.alm2map(alm, 10))


@pytest.mark.versions
@pytest.mark.parametrize("how", ["call", "gradient"])
def test_calls_outside_jit_keep_to_the_limits_of_the_cache(monkeypatch, jax_device, rng, how):
    def run(grid):
        if how == "call":
            return hj.inverse(alm, grid, 2, alm_layout="real_packed")
        return jax.vjp(lambda x: hj.inverse(x, grid, 2, alm_layout="real_packed"), alm)[1](maps)[0]

    monkeypatch.setattr(cache, "_count_limit", 2)
    alm, maps, grids = normal(rng, 9), normal(rng, (3, 4)), [healfft.Grid(rng.random(3), 4) for _ in range(6)]
    run(grids[0]).block_until_ready()
    pinned, kept = healfft.cache_info().pinned, healfft.get_plan(grids[0], 2, alm_layout="real_packed")
    before = len(jax_device.client.live_executables()), len(_native.xla_descriptions())
    plans, results = [], []
    for grid in grids[1:]:
        results.append(run(grid))  # Nothing waits, so a plan may go before its call has run.
        plans.append(weakref.ref(healfft.get_plan(grid, 2, alm_layout="real_packed")))
        run(grids[0])
    for grid, result in zip(grids[1:], results, strict=True):
        matrix = healfft.Plan(grid, 2, alm_layout="real_packed").inverse(np.eye(9))
        assert_close(result, np.tensordot(alm, matrix, 1) if how == "call" else np.tensordot(matrix, maps))
    gc.collect()
    assert [plan() is not None for plan in plans] == [False] * 4 + [True]
    assert healfft.get_plan(grids[0], 2, alm_layout="real_packed") is kept
    assert healfft.cache_info().pinned == pinned
    assert len(jax_device.client.live_executables()) <= before[0] + (1 if how == "call" else 2)
    assert len(_native.xla_descriptions()) <= before[1] + 1


@pytest.mark.versions
@pytest.mark.parametrize("is_serialized", [False, True])
def test_an_executable_keeps_its_plan_until_it_goes(jax_device, rng, is_serialized):
    alm = random_alm(rng, 20)
    compiled = jax.jit(lambda x: hj.inverse(x, 9, 20)).lower(alm).compile(ALWAYS_CAPTURE)
    if is_serialized:
        stored, devices = serialize_executable.serialize(compiled), [jax_device]
        compiled = serialize_executable.deserialize_and_load(*stored, jax_device.client, devices)
    before, plan = np.array(compiled(alm)), weakref.ref(healfft.get_plan(9, 20))
    hj.release_plans()
    healfft.clear_cache()
    assert plan() is not None
    assert np.array_equal(compiled(alm), before)
    del compiled
    assert hj.release_plans() == 1
    assert plan() is None


@pytest.mark.parametrize("device", [pytest.param("cuda", marks=pytest.mark.gpu)], indirect=True)
def test_a_command_buffer_follows_its_arguments(rng):
    def values(module, maps, positions):
        alm = module.rotate_alm(module.forward(maps, 12, 22, iterations=1, field="tqu"), 1, 2, 3, 22, field="tqu")
        at_points = module.inverse_at(alm, positions, 22, field="tqu")
        return module.inverse(module.inverse_adjoint_at(at_points, positions, 22, field="tqu"), 12, 22, field="tqu")

    function = jax.jit(lambda *arrays: values(hj, *arrays), compiler_options=ALWAYS_CAPTURE)
    inputs = [(normal(rng, (2, 3, 1728)), random_positions(rng, 40_000)) for _ in range(3)]
    # All are alive at once, so each call has new addresses.
    on_gpu = jax.device_put(inputs)
    assert "healfft_cuda_graph" in function.lower(*on_gpu[0]).as_text()
    results = [function(*arrays) for arrays in on_gpu]
    hj.release_plans()
    results += [function(*arrays) for arrays in on_gpu]
    for arrays, result in zip(inputs * 2, results, strict=True):
        assert_close(result, values(healfft, *arrays))
