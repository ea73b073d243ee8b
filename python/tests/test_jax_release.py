"""How long the plans of compiled programs last, and the command buffers that read them."""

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
